//! Which names a piece of code must mention to have any chance of running a function.

use std::collections::HashSet;

use super::{File, Form, FunctionId, Kind, Node, Program, Ty, expr};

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
        let mut names = HashSet::new();
        let mut open: Vec<_> = functions.into_iter().map(|id| &self[id]).collect();
        let all = self.items.functions.iter();
        let mut rest: Vec<_> = all.filter(|it| !it.is_test).collect();
        let is_own_trait = |name: &str| {
            let declaration = format!("trait {name}");
            self.files().any(|file| file.text.contains(&declaration))
        };
        while !open.is_empty() {
            for function in open.drain(..) {
                let of_trait = function.owner.as_ref().and_then(|it| it.of_trait.as_ref());
                match of_trait.map(Ty::head) {
                    Some("Display" | "Debug") => names.extend(FORMATTERS),
                    Some(name) if !is_own_trait(name) => return None,
                    // What a macro or a build script gives goes by other names.
                    _ if function.form != Form::Plain => return None,
                    _ if self.is_in_build_tool(function) => return None,
                    _ => _ = names.insert(function.name.as_str()),
                }
            }
            open.extend(rest.extract_if(.., |caller| {
                expr::words(self.node(caller.body).text()).any(|word| names.contains(word))
            }));
        }
        let nodes = self.files().map(File::root).flat_map(Node::descendants);
        let mut items = nodes.filter(|it| it.kind() == Kind::Item);
        (!items.any(|it| passes_on(it, &names))).then_some(names)
    }
}

/// Whether `item` lets other code use one of `names` under another name.
fn passes_on(item: Node<'_>, names: &HashSet<&str>) -> bool {
    let lines = item.text().lines();
    let code = lines.filter(|it| !it.trim_start().starts_with("//"));
    let mut words = code.flat_map(expr::words);
    let renames = |word| matches!(word, "macro_rules" | "static" | "const" | "as");
    item.child(0).is_none() && words.clone().any(renames) && words.any(|it| names.contains(it))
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
            let (id, _) = program
                .functions()
                .find(|(_, function)| function.name == name)?;
            let names = program.names_leading_to([id])?;
            Some(names.into_iter().sorted().join(" "))
        };
        assert_eq!(names("inner").unwrap(), "inner outer");
        assert_eq!(names("part").unwrap(), "own part");
        assert_eq!((names("step"), names("hidden")), (None, None));
    }
}
