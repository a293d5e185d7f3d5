//! Where a test stands in the source, also if a macro declares it or it has no harness.

use std::ops::Range;

use itertools::Itertools;

use super::{File, FileId, Function, Kind, Node, Program, tokens};

impl Program {
    /// The function of the test that libtest lists as `name`.
    pub fn test_named(&self, name: &str) -> Option<&Function> {
        let mut path = name.rsplit("::");
        let name = path.next()?;
        let functions = self.items.functions.iter();
        let mut namesakes = functions.filter(|it| it.is_test && !it.is_macro() && it.name == name);
        let is_there = |it: &&Function| it.module.iter().skip(1).rev().eq(path.clone());
        // A macro may put a test into a module that the source does not show.
        namesakes.clone().find(is_there).or(namesakes.next())
    }

    /// The word that best stands for the test called `name`.
    pub fn test_place(&self, name: &str) -> Option<(FileId, Range<usize>)> {
        // One function or macro call may give a whole module of cases.
        let shorter = |path: &&'_ str| path.rfind("::").map(|end| &name[..end]);
        let mut paths = std::iter::successors(Some(name), shorter);
        let declared = |path: &str| {
            let function = self.test_named(path).map(|test| self.node(test.node));
            let label = function.map(|node| (node.file.id, node.label_range()));
            let last = path.rsplit("::").next().unwrap_or(path);
            label.or_else(|| self.word_in_macro_call(|word| word == last))
        };
        self.main_of(name)
            .filter(|_| self.test_named(name).is_none())
            .or_else(|| paths.find_map(declared))
            // A macro may paste the name together.
            .or_else(|| self.word_in_macro_call(|word| word.len() > 2 && name.contains(word)))
    }

    /// The `main` of the target called `name`, or else the start of its root file.
    fn main_of(&self, name: &str) -> Option<(FileId, Range<usize>)> {
        let root = self.root_of(name)?.root();
        let main = root.children().find(|it| it.label() == "main");
        Some((root.file.id, main.map_or(0..0, Node::label_range)))
    }

    /// The longest word that `is_wanted` in a macro call that gives items; one behind `fn`, if there is a choice.
    fn word_in_macro_call(
        &self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Option<(FileId, Range<usize>)> {
        let nodes = self.files().map(File::root).flat_map(Node::descendants);
        let mut found = Vec::new();
        for item in nodes.filter(|it| it.kind() == Kind::Item && !it.label().is_empty()) {
            let arguments = item.label_range().end;
            let tokens = tokens::spanned(&item.file.text[arguments..item.range().end]);
            for ((_, before), (at, word)) in tokens.tuple_windows() {
                if is_wanted(word) {
                    let range = arguments + at..arguments + at + word.len();
                    found.push(((word.len(), before == "fn"), (item.file.id, range)));
                }
            }
        }
        let best = found.into_iter().rev().max_by_key(|&(merit, _)| merit);
        best.map(|(_, place)| place)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_told_from_its_namesake_by_its_module() {
        let program =
            Program::of("mod a { #[test] fn works() { 1 } } mod b { #[test] fn works() { 2 } }");
        let body = |name| program.node(program.test_named(name).unwrap().body).text();
        let bodies = ["a::works", "b::works", "made::works"].map(body);
        assert_eq!(bodies, ["{ 1 }", "{ 2 }", "{ 1 }"]);
    }

    #[test]
    fn a_test_without_a_function_of_its_name_still_has_a_place() {
        let text = "fn main() {}
            #[rstest] fn table(#[case] n: u8) {}
            mod tests { quickcheck! { fn other() -> bool { sorts(1) } fn sorts(v: u8) -> bool { true } } }
            cases! { empty: 0, short: 1, }";
        let mut program = Program::of(text);
        program.name_root("by-hand", "src/lib.rs");
        for (name, expected) in [
            ("by-hand", "main()"),
            ("table::case_1", "table("),
            ("tests::sorts", "sorts(v"),
            ("short", "short:"),
            ("parses_empty_input", "empty:"),
        ] {
            let (_, range) = program.test_place(name).unwrap();
            assert!(text[range.start..].starts_with(expected), "{name}");
        }
    }
}
