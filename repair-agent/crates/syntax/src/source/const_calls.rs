//! Which `const fn`s and macros the compiler evaluates, as far as the names in the source tell.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::{Itertools, chain};

use super::{File, Function, FunctionId, Kind, Node, Program, tokens};

/// The calls among the functions that a constant can use: `const fn`s, and the rules of macros.
#[derive(Debug, Default)]
pub struct ConstCalls {
    /// Those that a constant, a static, a type or a `const` block calls.
    pub evaluated: Vec<FunctionId>,
    callees: BTreeMap<FunctionId, Vec<FunctionId>>,
}

impl ConstCalls {
    /// Those of `program`.
    pub fn of(program: &Program) -> Self {
        let usable = program.functions().filter(|(_, it)| it.may_be_constant());
        let by_name = usable.into_group_map_by(|(_, it)| it.name.as_str());
        if by_name.is_empty() {
            return Self::default();
        }
        let nodes = program.files().map(File::root).flat_map(Node::descendants);
        let inline = nodes.filter(|it| matches!(it.kind(), Kind::Constant | Kind::Type));
        let defined = program.definitions().map(|(_, text)| text);
        let contexts = chain!(defined, inline.map(Node::text)).filter(|it| it.contains('('));
        let callees = by_name.values().flatten().map(|&(id, function)| {
            let body = program.node(function.body).text();
            (id, called(&by_name, body))
        });
        Self {
            evaluated: contexts.flat_map(|text| called(&by_name, text)).collect(),
            callees: callees.collect(),
        }
    }

    /// `functions`, and all that they may call.
    pub fn with_callees(&self, mut functions: Vec<FunctionId>) -> BTreeSet<FunctionId> {
        let mut all = BTreeSet::new();
        while let Some(function) = functions.pop() {
            if all.insert(function) {
                functions.extend(self.callees.get(&function).into_iter().flatten());
            }
        }
        all
    }

    /// `functions`, and all that may call them.
    pub fn with_callers(&self, mut functions: BTreeSet<FunctionId>) -> BTreeSet<FunctionId> {
        loop {
            let known = functions.len();
            for (&caller, callees) in &self.callees {
                if callees.iter().any(|it| functions.contains(it)) {
                    functions.insert(caller);
                }
            }
            if functions.len() == known {
                return functions;
            }
        }
    }
}

/// The functions of `by_name` that `text` seems to call.
fn called(by_name: &HashMap<&str, Vec<(FunctionId, &Function)>>, text: &str) -> Vec<FunctionId> {
    let tokens = tokens::spanned(text).map(|(_, token)| token).collect_vec();
    let mut called = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let namesakes = by_name.get(token).into_iter().flatten();
        let meant = namesakes.filter(|(_, it)| is_call(it, &tokens[..at], &tokens[at + 1..]));
        called.extend(meant.map(|&(id, _)| id));
    }
    called
}

/// Whether the name of `function` is a call of it, between the tokens `before` and `after`.
fn is_call(function: &Function, before: &[&str], after: &[&str]) -> bool {
    if function.is_macro() {
        return after.first() == Some(&"!");
    }
    let has_arguments = matches!(after, ["(", ..] | [":", ":", "<", ..]);
    let owner = function.owner_name();
    has_arguments
        && match before {
            [.., ".", "."] => owner.is_none(),
            [.., "."] => function.receiver.is_some(),
            [.., "Self" | ">", ":", ":"] => owner.is_some(),
            [.., ty, ":", ":"] if ty.starts_with(char::is_uppercase) => owner == Some(ty),
            _ => owner.is_none(),
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FUNCTIONS: &str = "
        const fn leaf() -> usize { 1 }
        const fn top() -> usize { twice!(1) }
        macro_rules! twice { ($n:expr) => { $n * leaf() } }
        impl A { const fn new() -> A { A } const fn size(&self) -> usize { 2 } }
        impl B { const fn new() -> B { B } }";

    fn titles(program: &Program, functions: BTreeSet<FunctionId>) -> String {
        functions.iter().map(|&it| program[it].title()).join(" ")
    }

    #[test]
    fn what_a_constant_calls_is_evaluated_with_all_below_it() {
        for (user, expected) in [
            ("fn f() { top(); }", ""),
            ("/// As `top()`.\nconst N: Vec<u8> = Vec::new();", ""),
            ("const N: usize = top();", "leaf top twice!"),
            ("static S: usize = A::new().size();", "A::new A::size"),
            ("impl B { const ONE: B = B::new(); }", "B::new"),
            ("enum E { V = leaf() as isize }", "leaf"),
            ("fn f() { [0; leaf()]; }", "leaf"),
            ("#[test] fn t() { const { leaf() }; }", "leaf"),
        ] {
            let program = Program::of(&format!("{FUNCTIONS}\n{user}"));
            let calls = ConstCalls::of(&program);
            let evaluated = calls.with_callees(calls.evaluated.clone());
            assert_eq!(titles(&program, evaluated), expected, "{user}");
        }
    }

    #[test]
    fn callers_are_found_through_macros() {
        let program = Program::of(FUNCTIONS);
        let leaf = program.functions().map(|(id, _)| id).take(1).collect();
        let callers = ConstCalls::of(&program).with_callers(leaf);
        assert_eq!(titles(&program, callers), "leaf top twice!");
    }
}
