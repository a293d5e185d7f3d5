//! Drafts a pattern from a question and its answer, or finds the pattern that they are an example of.

use itertools::Itertools;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, value};

use super::{Example, PatchContext, Pattern, PatternSet, file};
use crate::source::diff::{self, Action};
use crate::source::expr::{self, Code};
use crate::source::{Kind, Node, Ty, scope, tokens};

/// What a pair of snippets adds to a `PatternSet`.
#[derive(Debug)]
pub struct Lesson {
    /// The name of its pattern.
    pub name: String,
    /// Whether that pattern is new.
    pub is_new: bool,
    /// The text to add to the end of the pattern's file, which is a whole file if there is none yet.
    pub text: String,
}

impl PatternSet {
    /// Learns from the code `before` a fix and `after` it. `message` is that of the panic, if it is known.
    pub fn learn(
        &self,
        before: &str,
        after: &str,
        message: Option<&str>,
    ) -> Result<Lesson, String> {
        let example = Example::parse(before, after)?;
        if diff::script(example.before.root(), example.after.root()).is_empty() {
            return Err("`before` and `after` are the same code".to_owned());
        }
        let clean = |text: &str| {
            let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
            value(format!("{}\n", text.trim_end()))
        };
        let table = Table::from_iter([("before", clean(before)), ("after", clean(after))]);
        let examples = ArrayOfTables::from_iter([table]);
        let with_example = |mut document: DocumentMut| {
            document.insert("example", Item::ArrayOfTables(examples.clone()));
            document.to_string()
        };
        // A shape such as `$a.$b()` fits much code, so without a message only one that says more counts.
        let is_meant = |pattern: &&Pattern| match message {
            Some(message) => {
                !pattern.messages.is_empty() && pattern.match_message(message).is_some()
            }
            None => pattern.shape.detail() > 0,
        };
        let meant = self.0.iter().filter(is_meant);
        let known = meant.filter(|it| teaches(&example, it));
        if let Some(pattern) = known.max_by_key(|it| (it.shape.detail(), it.examples.len())) {
            return Ok(Lesson {
                name: pattern.name.clone(),
                is_new: false,
                text: with_example(DocumentMut::new()),
            });
        }
        let mut drafts = suspects(&example).into_iter().map(|operation| {
            let stem = expr::callee_name(operation)
                .map_or_else(|| format!("{:?}", operation.kind()), str::to_owned);
            let name = (1..)
                .map(|number| format!("{}-{number}", heck::AsKebabCase(&stem)))
                .find(|name| self.0.iter().all(|pattern| pattern.name != *name))
                .expect("some number is free");
            Lesson {
                name,
                is_new: true,
                text: with_example(draft(operation, message)),
            }
        });
        let works = |lesson: &Lesson| {
            let pattern = file::read(&lesson.name, &lesson.text, None);
            pattern.is_ok_and(|pattern| teaches(&example, &pattern))
        };
        drafts.find(works).ok_or_else(|| {
            "the change cannot be tied to one operation: cut both snippets down to the fix"
                .to_owned()
        })
    }
}

/// Whether `pattern` lets the fix of `example` be carried over, if only to the example itself.
fn teaches(example: &Example, pattern: &Pattern) -> bool {
    example.matched(&pattern.shape).is_some_and(|own| {
        let output = Ty::new(example.before.output_at(own.roots[0]));
        let exits = ["return None", "return Err(error)", "continue", "break"];
        let setting = PatchContext {
            typing: &scope::written_type,
            exits: exits.map(|exit| (exit.to_owned(), 1.0)).into(),
            output: Some(&output),
        };
        !example.patches(&pattern.shape, &own, &setting).is_empty()
    })
}

/// The operations that may have panicked: around what the fix changes, or in the statement behind what it adds.
fn suspects(example: &Example) -> Vec<Node<'_>> {
    let mut near = Vec::new();
    for action in diff::script(example.before.root(), example.after.root()) {
        if let Action::Insert { gap, .. } = action {
            near.extend(gap.next.into_iter().flat_map(Node::descendants));
        } else if let Some(old) = action.old_node() {
            near.extend(old.ancestors().chain(old.descendants()));
        }
    }
    let is_function = |name: &str| name.starts_with(char::is_lowercase);
    near.retain(|&node| match node.kind() {
        Kind::Call => expr::callee_name(node).is_some_and(is_function),
        Kind::Binary => !expr::is_comparison(node.label()),
        kind => matches!(kind, Kind::MethodCall | Kind::Index),
    });
    near
}

fn draft(operation: Node<'_>, message: Option<&str>) -> DocumentMut {
    let is_open = |it: Node<'_>| it.parent() == Some(operation) && !expr::is_callee(it);
    let parts = operation.children().filter(|&it| is_open(it)).collect_vec();
    let shape = Code::rewritten(operation, &|node| {
        let is_same = |part: &Node<'_>| is_open(node) && tokens::same(part.text(), node.text());
        let position = parts.iter().position(is_same)?;
        let is_plain = |c: char| c.is_ascii_lowercase() || c == '_';
        let is_name = node.kind() == Kind::Path && node.text().chars().all(is_plain);
        let letter = ('a'..='z').cycle().nth(position)?;
        Some(Code::atom(if is_name {
            format!("${}", node.text())
        } else {
            format!("$part_{letter}")
        }))
    });
    // The words in front of the first value are what stays the same from one panic to the next.
    let ends_words = |c: char| c.is_ascii_digit() || c == '\n' || c == '$';
    let fragment = message.and_then(|it| it.split(ends_words).next());
    let fragment = fragment.map(str::trim).filter(|it| !it.is_empty());
    let scenario = "a call panicked in a way that has been fixed before";
    let shape = expr::one_line(&shape.text);
    DocumentMut::from(Table::from_iter([
        ("version", value(file::VERSION.cast_signed())),
        ("scenario", value(scenario)),
        ("explanation", value(format!("`{shape}` panicked"))),
        ("link", value("")),
        ("messages", value(Array::from_iter(fragment))),
        ("shape", value(shape)),
    ]))
}
