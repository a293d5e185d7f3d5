//! Panic patterns, after Maestro (Mahajan and Prasad): each describes one way to panic, and has examples of its fix.
//!
//! A patch is an example's edit script, carried over to the user's code through the pattern that matches both.
//! Nothing here reads a file, or knows how a panic was seen.

mod correspondence;
mod file;
mod learn;
mod message;
mod shape;
mod snippet;
#[cfg(test)]
mod tests;
mod transfer;
mod writer;

use std::cmp::Reverse;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use itertools::Itertools;

pub use shape::Typing;
pub use writer::PatchContext;

use self::correspondence::Correspondence;
use self::shape::{Match, Shape};
use self::snippet::Snippet;
use crate::source::{Edit, Node, diff, expr, scope};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/patterns");

/// What a patch keeps of its weight for each restriction on a type that could not be checked.
const DOUBT: f64 = 0.8;

/// The built-in patterns, and the user's.
#[derive(Debug, Default)]
pub struct PatternSet(Vec<Pattern>);

/// One way to panic.
#[derive(Debug)]
pub struct Pattern {
    /// The name of its file, without `.toml`.
    pub name: String,
    /// What happens, in words that fit any code.
    pub scenario: String,
    /// A page that explains it; may be empty.
    pub link: String,
    explanation: String,
    /// A panic must have one of these in its message, if there are any.
    messages: Vec<String>,
    shape: Shape,
    examples: Vec<Example>,
}

#[derive(Debug)]
struct Example {
    before: Snippet,
    after: Snippet,
    summary: Option<String>,
    caution: Option<String>,
    /// About how often it is the right fix, where the pattern fits.
    weight: f64,
    #[cfg(test)]
    call: Option<String>,
}

/// A pattern that fits a panic and its code.
#[derive(Debug)]
pub struct Fit<'a> {
    /// The pattern.
    pub pattern: &'a Pattern,
    found: Match<'a>,
}

/// An example's fix, made to the user's code.
#[derive(Debug)]
pub struct Patch {
    /// In order, and without overlap.
    pub edits: Vec<Edit>,
    /// About how often it is the right one.
    pub weight: f64,
    /// What it does, if the example says so.
    pub summary: Option<String>,
    /// What to make sure of before taking it.
    pub caution: Option<String>,
    /// The statement by which it leaves early, if it does.
    pub exit: Option<String>,
}

impl PatternSet {
    /// The patterns that this program carries.
    pub fn built_in() -> Self {
        let mut patterns = Self::default();
        for file in BUILT_IN.files().sorted_by_key(|it| it.path()) {
            let stem = file.path().file_stem().unwrap_or_default();
            let name = stem.to_string_lossy();
            if let Err(problem) = patterns.add(&name, file.contents_utf8().unwrap_or_default()) {
                panic!("the built-in pattern `{name}` is wrong: {problem}");
            }
        }
        patterns
    }

    /// The built-in patterns, read once for all tests.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<PatternSet> = LazyLock::new(PatternSet::built_in);
        &SHARED
    }

    /// Adds the pattern file `text`, which replaces or extends a pattern of the same `name`.
    pub fn add(&mut self, name: &str, text: &str) -> Result<(), String> {
        let position = self.0.iter().position(|it| it.name == name);
        let known = position.map(|at| self.0.remove(at));
        self.0.push(file::read(name, text, known)?);
        Ok(())
    }

    /// The patterns that fit `message` and one of `operations`, the one that says most first.
    pub fn fits<'a>(
        &'a self,
        message: &str,
        operations: &[Node<'a>],
        typing: Typing<'_>,
    ) -> Vec<Fit<'a>> {
        let mut fits = Vec::new();
        for (&operation, pattern) in operations.iter().cartesian_product(&self.0) {
            if let Some((words, length)) =
                pattern.match_message(&as_from_unwrap(message, operation))
                && let Some(mut found) = pattern.shape.at(operation, typing)
            {
                found.words.extend(words);
                let detail = Reverse((length > 0, pattern.shape.detail(), length));
                fits.push((detail, Fit { pattern, found }));
            }
        }
        fits.sort_by_key(|(detail, fit)| (*detail, fit.found.doubts));
        fits.into_iter().map(|(_, fit)| fit).collect()
    }

    /// The patterns that fit one of `operations`, whatever its message was.
    pub fn fits_in_shape<'a>(
        &'a self,
        operations: &[Node<'a>],
        typing: Typing<'_>,
    ) -> Vec<Fit<'a>> {
        let pairs = operations.iter().cartesian_product(&self.0);
        let fits = pairs.filter_map(|(&operation, pattern)| {
            let found = pattern.shape.at(operation, typing)?;
            Some(Fit { pattern, found })
        });
        fits.collect()
    }

    /// The pattern for `message` that assumes least about the code.
    pub fn by_message(&self, message: &str) -> Option<&Pattern> {
        let matching = self.0.iter().filter_map(|pattern| {
            let (_, length) = pattern.match_message(message)?;
            (length > 0).then_some((pattern, length))
        });
        let least = matching.min_by_key(|(it, length)| (it.shape.detail(), Reverse(*length)));
        least.map(|(pattern, _)| pattern)
    }
}

impl Pattern {
    /// The values in `message` and the length of the fragment that it holds, if it is one of this pattern's.
    fn match_message(&self, message: &str) -> Option<(message::Words, usize)> {
        let mut fragments = self.messages.iter();
        let found = fragments.find_map(|it| Some((message::find(it, message)?, it.len())));
        found.or_else(|| self.messages.is_empty().then(Default::default))
    }
}

impl Example {
    const USUAL_WEIGHT: f64 = 0.3;

    fn parse(before: &str, after: &str) -> Result<Self, String> {
        let parse = |side, text| {
            Snippet::parse(text).map_err(|problem| format!("`{side}` cannot be read: {problem}"))
        };
        Ok(Self {
            before: parse("before", before)?,
            after: parse("after", after)?,
            summary: None,
            caution: None,
            weight: Self::USUAL_WEIGHT,
            #[cfg(test)]
            call: None,
        })
    }

    /// How `shape` lies on its `before`: where the fix changes something, if there is a choice.
    fn matched(&self, shape: &Shape) -> Option<Match<'_>> {
        let script = diff::script(self.before.root(), self.after.root());
        let places = script.iter().filter_map(|action| match *action {
            diff::Action::Insert { gap, .. } => gap.next,
            other => other.old_node(),
        });
        let places = places.collect_vec();
        let is_apart = |found: &Match<'_>| {
            let operation = found.roots[0];
            let touches = |place: &Node<'_>| {
                place.holds(&operation.range()) || operation.holds(&place.range())
            };
            !places.iter().any(touches)
        };
        let nodes = self.before.root().descendants();
        nodes
            .filter(|&it| expr::is_expression(it))
            .filter_map(|it| shape.at(it, &scope::written_type))
            .min_by_key(is_apart)
    }

    fn patches(&self, shape: &Shape, found: &Match<'_>, setting: &PatchContext<'_>) -> Vec<Patch> {
        let Some(own) = self.matched(shape) else {
            return Vec::new();
        };
        let weight = self.weight * self.likeness(&own, found, setting) * DOUBT.powi(found.doubts);
        let ties = Correspondence::new(&own, found);
        let patch = |(edits, way): (Vec<Edit>, writer::WayOut)| {
            let mut words = abridged_words(found);
            if let Some(exit) = &way.exit {
                words.insert("exit".to_owned(), expr::abridged(exit));
            }
            let say = |sentence: &Option<String>| message::fill(sentence.as_ref()?, &words);
            Patch {
                edits,
                weight: weight * way.share,
                summary: say(&self.summary),
                caution: say(&self.caution),
                exit: way.exit,
            }
        };
        let edits = transfer::edits(&self.before, &self.after, &ties, setting);
        edits.into_iter().map(patch).collect()
    }

    /// How like the user's code it is around the operation, from 0.85 to 1.
    fn likeness(&self, own: &Match<'_>, found: &Match<'_>, setting: &PatchContext<'_>) -> f64 {
        let (ours, theirs) = (own.roots[0], found.roots[0]);
        let in_loop = |node: Node<'_>| node.ancestors().any(expr::is_loop);
        let features = [
            setting.returns(self.before.output_at(ours)),
            in_loop(ours) == in_loop(theirs),
            ours.parent_kind() == theirs.parent_kind(),
        ];
        0.85 + 0.05 * features.into_iter().filter(|&it| it).count() as f64
    }
}

impl<'a> Fit<'a> {
    /// The code that panicked.
    pub fn operation(&self) -> Node<'a> {
        self.found.roots[0]
    }

    /// What happened, in the user's names.
    pub fn explanation(&self) -> Option<String> {
        message::fill(&self.pattern.explanation, &abridged_words(&self.found))
            .filter(|it| !it.is_empty())
    }

    /// The fixes of the pattern's examples, as far as they can be made here.
    pub fn patches(&self, setting: &PatchContext<'_>) -> Vec<Patch> {
        let examples = self.pattern.examples.iter();
        examples
            .flat_map(|it| it.patches(&self.pattern.shape, &self.found, setting))
            .collect()
    }
}

/// The wildcards' code as it is said in a sentence.
fn abridged_words(found: &Match<'_>) -> message::Words {
    let abridged = |(name, text): (&String, &String)| (name.clone(), expr::abridged(text));
    found.words.iter().map(abridged).collect()
}

/// `message` as `unwrap` would have put it, if `operation` is an `expect`.
fn as_from_unwrap(message: &str, operation: Node<'_>) -> String {
    let Some(argument) = operation.child(1).filter(|_| operation.label() == "expect") else {
        return message.to_owned();
    };
    let error = match syn::parse_str::<syn::LitStr>(argument.text()) {
        Ok(own) if !message.starts_with(&own.value()) => return message.to_owned(),
        Ok(own) => message[own.value().len()..].strip_prefix(": "),
        Err(_) => message.split_once(": ").map(|(_, error)| error),
    };
    match error {
        Some(error) => format!("called `Result::unwrap()` on an `Err` value: {error}"),
        None => "called `Option::unwrap()` on a `None` value".to_owned(),
    }
}
