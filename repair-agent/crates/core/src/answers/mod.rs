//! Patches from outside: the brief that asks for them, and reading them as language models write them.

mod brief;
mod diffs;
mod functions;
mod refusals;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use repair_model::candidate::{Part, edits_by_file};
use repair_model::findings::Suspect;
use repair_syntax::source::{Edit, FileId, Program, apply, hunks, tokens};

pub use brief::{Attempt, brief};
pub use refusals::check_general;

/// Some edits, or why they are not taken.
pub type Patch = Result<Vec<Part>, String>;

/// Reads answers about one program.
pub struct Reader<'a> {
    /// The source.
    pub program: &'a Program,
    /// The folder that its paths start from.
    pub root: &'a str,
    /// Of two places that fit alike, the one nearer to these is meant.
    pub suspects: &'a [Suspect],
}

impl Reader<'_> {
    /// The patches in `answer`; at least one. Several blocks of code are tried as one patch, and then each alone.
    pub fn patches(&self, answer: &str) -> Vec<Patch> {
        let answer = answer.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let patches = blocks(&answer).into_iter().map(|it| self.block(&it));
        // A block that changes nothing quotes the code as it is.
        let mut patches = patches
            .filter(|it| !it.as_ref().is_ok_and(Vec::is_empty))
            .unique()
            .collect_vec();
        if patches.len() > 1 {
            let whole = patches.iter().cloned().flatten_ok().collect();
            patches.insert(0, whole);
        }
        if patches.is_empty() {
            return vec![Err(
                "it has no diff, and no whole function that differs from one in the source"
                    .to_owned(),
            )];
        }
        let checked = |patch: Patch| {
            let parts = patch?;
            for (file, edits) in edits_by_file(&parts) {
                refusals::check(self.program, &self.program[file], &edits)?;
            }
            Ok(parts)
        };
        patches.into_iter().map(checked).collect()
    }

    fn block(&self, text: &str) -> Patch {
        let edits = match diffs::hunks(text) {
            hunks if hunks.is_empty() => functions::edits(self.program, text),
            hunks => hunks.iter().map(|it| it.edits(self)).flatten_ok().collect(),
        };
        let mut parts = Vec::new();
        for (file, mut edits) in edits?
            .into_iter()
            .into_group_map()
            .into_iter()
            .sorted_by_key(|it| it.0)
        {
            edits.sort_by_key(|it| (it.range.start, it.range.end));
            refusals::check_apart(&edits)?;
            parts.extend(self.least(file, &edits).map(|edit| Part {
                file,
                edits: vec![edit],
            }));
        }
        Ok(parts)
    }

    /// The lines whose code `edits` change. The author's layout and comments stay on the others.
    fn least(&self, file: FileId, edits: &[Edit]) -> impl Iterator<Item = Edit> {
        let before = &self.program[file].text;
        let after = apply(before, edits);
        // Hunks keep brackets balanced. What does not is passed on whole, to be refused for its syntax.
        let least = if hunks::is_balanced(&after) {
            hunks::undoing(&after, before)
        } else {
            edits.to_vec()
        };
        least
            .into_iter()
            .filter(|it| !tokens::same(&before[it.range.clone()], &it.text))
    }
}

/// The fenced blocks of `answer`, or else all of it.
fn blocks(answer: &str) -> Vec<String> {
    let (mut blocks, mut is_open) = (Vec::<String>::new(), false);
    // A fence in a bare patch belongs to a doc comment that it quotes.
    let is_bare = ["--- ", "diff --git ", "@@"]
        .iter()
        .any(|it| answer.trim_start().starts_with(it));
    for event in Parser::new(answer).filter(|_| !is_bare) {
        match (event, blocks.last_mut()) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))), _) => {
                is_open = true;
                blocks.push(String::new());
            }
            (Event::End(TagEnd::CodeBlock), _) => is_open = false,
            (Event::Text(text), Some(block)) if is_open => block.push_str(&text),
            _ => {}
        }
    }
    if blocks.is_empty() {
        vec![answer.to_owned()]
    } else {
        blocks
    }
}

/// The white space that `line` begins with.
fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// `line` with the indentation `to` in place of `from`.
fn indented(line: &str, from: &str, to: &str) -> String {
    match line.strip_prefix(from) {
        _ if line.trim().is_empty() => String::new(),
        Some(rest) => [to, rest].concat(),
        None => line.to_owned(),
    }
}
