//! Which names a piece of code must mention to have any chance of running a function.

use std::collections::HashSet;

use super::{Function, FunctionId, Kind, Node, Program, expr};

/// What calls `Display::fmt` and `Debug::fmt`, other than on the way to a panic that is certain by then.
const FORMATTERS: [&str; 14] = [
    "dbg",
    "eprint",
    "eprintln",
    "expect",
    "fmt",
    "format",
    "format_args",
    "panic",
    "print",
    "println",
    "should_panic",
    "to_string",
    "write",
    "writeln",
];

impl Program {
    /// The names of `functions` and of all that may call them. `None` if code can get there without a name,
    /// as it does through an operator or a loop.
    pub fn names_leading_to(
        &self,
        functions: impl IntoIterator<Item = FunctionId>,
    ) -> Option<HashSet<&str>> {
        let (mut open, mut names): (Vec<&Function>, _) = (
            functions.into_iter().map(|it| &self[it]).collect(),
            HashSet::new(),
        );
        let mut rest: Vec<_> = self
            .functions()
            .map(|(_, it)| it)
            .filter(|it| !it.is_test)
            .collect();
        while !open.is_empty() {
            for function in open.drain(..) {
                match function
                    .owner
                    .as_ref()
                    .and_then(|it| it.of_trait.as_ref())
                    .map(|it| it.head())
                {
                    Some("Display" | "Debug") => names.extend(FORMATTERS),
                    Some(name)
                        if !self
                            .files()
                            .any(|it| it.text.contains(&format!("trait {name}"))) =>
                    {
                        return None;
                    }
                    // A macro may make up the name.
                    _ if function.name.starts_with('_') => return None,
                    _ => _ = names.insert(function.name.as_str()),
                }
            }
            open.extend(rest.extract_if(.., |it| {
                expr::words(self.node(it.body).text()).any(|word| names.contains(word))
            }));
        }
        let mut items = self
            .files()
            .flat_map(|it| it.root().descendants())
            .filter(|it| it.kind() == Kind::Item);
        (!items.any(|it| passes_on(it, &names))).then_some(names)
    }
}

/// Whether `item` lets other code use one of `names` under another name.
fn passes_on(item: Node<'_>, names: &HashSet<&str>) -> bool {
    let code = item
        .text()
        .lines()
        .filter(|it| !it.trim_start().starts_with("//"));
    let mut words = code.flat_map(expr::words);
    item.child(0).is_none()
        && words
            .clone()
            .any(|it| matches!(it, "macro_rules" | "static" | "const" | "as"))
        && words.any(|it| names.contains(it))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn callers_count_and_what_is_called_without_a_name_rules_nothing_out() {
        let program = Program::of(
            "fn inner() {} fn outer() { items.map(inner); } fn apart() {}
            fn step() {} impl Iterator for It { fn next(&mut self) { step() } }
            fn hidden() {} macro_rules! shout { () => { $crate::hidden() } }
            fn part() {} trait Own { fn own(&self); } impl Own for It { fn own(&self) { part() } }",
        );
        let names = |name: &str| {
            let (id, _) = program.functions().find(|(_, it)| it.name == name).unwrap();
            program
                .names_leading_to([id])
                .map(|it| it.into_iter().sorted().join(" "))
        };
        assert_eq!(names("inner").unwrap(), "inner outer");
        assert_eq!(names("part").unwrap(), "own part");
        assert_eq!((names("step"), names("hidden")), (None, None));
    }
}
