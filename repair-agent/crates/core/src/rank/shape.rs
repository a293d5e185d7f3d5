//! What an edit does to the tokens around it, and how usual the result is in the crate.

use std::collections::HashSet;

use itertools::Itertools;
use repair_model::candidate::{Candidate, Part};
use repair_syntax::source::{File, Kind, Production, Program, Reach, apply_within, expr, tokens};

/// Enough tokens to hold an operator and its neighbours.
const PHRASE: usize = 4;
const JUMPS: [&str; 3] = ["return", "break", "continue"];

/// The runs of a few tokens that occur in some files, outside their tests.
#[derive(Debug, Default)]
pub struct Phrases<'a>(HashSet<[&'a str; PHRASE]>);

impl<'a> Phrases<'a> {
    /// Those of `files`.
    pub fn of(files: impl Iterator<Item = &'a File>) -> Self {
        let of_file = |file: &'a File| {
            let tokens = Production::of(&file.text).tokens();
            tokens.array_windows().copied().collect_vec()
        };
        Self(files.flat_map(of_file).collect())
    }
}

/// The lines that a candidate changes, without it and with it.
pub(super) struct Rewrite<'a> {
    before: Vec<&'a str>,
    after: Vec<String>,
}

/// The difference between their tokens.
pub(super) struct Shape<'a> {
    /// The tokens that there are more of.
    pub added: Vec<&'a str>,
    /// Those that there are fewer of.
    pub removed: Vec<&'a str>,
    /// The share of the new phrases that the crate has already.
    pub familiar: f64,
}

impl<'a> Rewrite<'a> {
    pub fn of(program: &'a Program, candidate: &Candidate) -> Self {
        let lines = |Part { file, edits }: &Part| {
            let (text, extent) = (&*program[*file].text, expr::extent(edits));
            let start = text[..extent.start].rfind('\n').map_or(0, |at| at + 1);
            let end = text[extent.end..].find('\n');
            let lines = start..end.map_or(text.len(), |at| extent.end + at);
            (&text[lines.clone()], apply_within(text, lines, edits))
        };
        let (before, after) = candidate.parts.iter().map(lines).unzip();
        Self { before, after }
    }

    pub fn shape(&self, phrases: &Phrases<'_>) -> Shape<'_> {
        let old = self.before.iter().flat_map(|it| tokens::of(it));
        let new = self.after.iter().flat_map(|it| tokens::of(it));
        let (old, new) = (old.collect_vec(), new.collect_vec());
        let kept: HashSet<_> = old.array_windows::<PHRASE>().collect();
        let fresh = new
            .array_windows()
            .filter(|it| !kept.contains(it))
            .collect_vec();
        let familiar = fresh.iter().filter(|it| phrases.0.contains(**it)).count();
        Shape {
            familiar: familiar as f64 / fresh.len().max(1) as f64,
            added: tokens::surplus(&new, &old),
            removed: tokens::surplus(&old, &new),
        }
    }
}

impl Shape<'_> {
    pub fn adds_exit(&self) -> bool {
        self.added.iter().any(|it| JUMPS.contains(it))
    }

    /// Whether it takes away a jump or an error.
    pub fn drops_exit(&self) -> bool {
        let is_exit = |it: &&str| JUMPS.contains(it) || matches!(*it, "Err" | "?");
        self.removed.iter().any(is_exit)
    }

    /// Whether it takes away the last use of a variable or a constant, of which the compiler would then warn.
    pub fn orphans(&self, program: &Program, candidate: &Candidate) -> bool {
        let function = program.node(program[program[candidate.site].function].node);
        let is_orphaned = |(name, gone): (&&str, usize)| {
            let is_variable = function
                .descendants()
                .any(|it| it.kind() == Kind::Binding && it.label() == *name);
            let is_constant = || {
                program
                    .constants(function.file.id)
                    .any(|it| it.name == *name && it.reach == Reach::Module)
            };
            let home = if is_variable {
                function.text()
            } else if is_constant() {
                &function.file.text
            } else {
                ""
            };
            *name != "self" && expr::words(home).filter(|it| it == name).count() == gone + 1
        };
        let names = self
            .removed
            .iter()
            .filter(|it| it.starts_with(char::is_alphabetic));
        names.counts().into_iter().any(is_orphaned)
    }

    /// Whether it only turns a truth value round.
    pub fn inverts(&self) -> bool {
        let changed = self.added.iter().chain(&self.removed).copied();
        let changed = changed.sorted().collect_vec();
        changed.len() <= 2 && (changed.contains(&"!") || changed == ["false", "true"])
    }

    /// Whether it takes away a panic, or brings in an operation that has none.
    pub fn softens(&self) -> bool {
        let is_panic = |it: &&str| {
            matches!(*it, "unwrap" | "expect" | "panic" | "unreachable") || it.contains("assert")
        };
        let is_lenient = |it: &&str| {
            let families = ["saturating_", "wrapping_", "checked_", "unwrap_or"];
            families.iter().any(|family| it.starts_with(family))
                || matches!(*it, "min" | "max" | "get")
        };
        self.removed.iter().any(is_panic) || self.added.iter().any(is_lenient)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_is_described_by_its_tokens() {
        let program = Program::of(
            "fn peer() { g(at <= len); }\nfn f(n: u8) {\n g(n);\n g(at < len);\n g(a == b);\n g(o.unwrap());\n g(r?);\n}",
        );
        let phrases = Phrases::of(program.files());
        for (old, new, expected) in [
            ("at < len", "at <= len", "+1 -0 familiar"),
            ("at < len", "at > len", "+1 -1"),
            ("a == b", "a != b", "+1 -1 inverts"),
            ("a == b", "return", "+1 -4 adds_exit"),
            ("o.unwrap()", "o.unwrap_or(0)", "+2 -1 softens"),
            ("r?", "r", "+0 -1 drops_exit"),
            ("g(n)", "g(0)", "+1 -1 orphans"),
        ] {
            let candidate = Candidate::replacing(&program, old, new);
            let rewrite = Rewrite::of(&program, &candidate);
            let it = rewrite.shape(&phrases);
            let flags = [
                (it.familiar == 1.0, " familiar"),
                (it.inverts(), " inverts"),
                (it.adds_exit(), " adds_exit"),
                (it.drops_exit(), " drops_exit"),
                (it.softens(), " softens"),
                (it.orphans(&program, &candidate), " orphans"),
            ];
            let flags = flags.iter().filter(|it| it.0).map(|it| it.1).join("");
            assert_eq!(
                format!("+{} -{}{flags}", it.added.len(), it.removed.len()),
                expected
            );
        }
    }
}
