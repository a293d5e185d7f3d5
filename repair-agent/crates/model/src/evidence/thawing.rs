//! Decides which `const fn`s take probes.
//!
//! Most are never evaluated while compiling. In woven code those lose their `const`: they are *thawed*.

use std::collections::BTreeSet;

use repair_syntax::source::{
    ConstCalls, Form, Function, FunctionId, Kind, Program, Weave, expr, tokens,
};

use super::Probes;
use crate::compiler::Diagnostic;

/// What rustc says of a call that a constant cannot make.
pub(super) const NOT_CONST: &str = "E0015";

impl Probes {
    /// Takes the probes out of the functions that the source shows to be unfit for them.
    pub(super) fn freeze_by_names(&mut self, program: &Program) {
        let calls = ConstCalls::of(program);
        let constants = program.functions().filter(|(_, it)| it.is_const);
        let checked = constants.filter(|(_, it)| has_contract(program, it));
        let mut frozen = calls.evaluated.clone();
        frozen.extend(checked.map(|(id, _)| id));
        let bare = program
            .functions()
            .filter(|(_, it)| it.form == Form::BareMacro);
        bare.for_each(|(id, _)| _ = self.give_up(id));
        self.freeze(program, &calls, frozen);
    }

    /// Gives `const` back to the functions that `errors` name, or to all if they name none that is known,
    /// as with an alias. Says whether any was thawed.
    pub(super) fn freeze_named(&mut self, program: &Program, errors: &[&Diagnostic]) -> bool {
        let paths = errors.iter().filter_map(|it| it.message.split('`').nth(1));
        let names: BTreeSet<_> = paths.filter_map(last_name).collect();
        let is_named = |id: &FunctionId| names.contains(program[*id].name.as_str());
        let mut frozen: Vec<_> = self.thawed.iter().copied().filter(is_named).collect();
        if frozen.is_empty() {
            frozen.extend(&self.thawed);
        }
        let has_thawed = !frozen.is_empty();
        self.freeze(program, &ConstCalls::of(program), frozen);
        has_thawed
    }

    /// Keeps `functions` and all that they call fit for a constant, and thaws what the other probes need.
    pub(super) fn freeze(
        &mut self,
        program: &Program,
        calls: &ConstCalls,
        functions: Vec<FunctionId>,
    ) {
        for function in calls.with_callees(functions) {
            self.give_up(function);
            self.frozen.insert(function);
        }
        let probed = self.functions.iter().copied();
        let probed = probed.filter(|&it| program[it].may_be_constant());
        self.thawed = calls.with_callers(probed.collect());
        (self.thawed).retain(|&it| program[it].is_const && !self.frozen.contains(&it));
    }

    /// Comments the `const` out of the thawed functions.
    pub fn weave_thaw<T: Clone>(&self, program: &Program, weave: &mut Weave<'_, T>) {
        for &function in &self.thawed {
            let node = program.node(program[function].node);
            let start = node.range().start;
            let head = tokens::spanned(&node.file.text[start..node.label_range().start]);
            if let Some((at, keyword)) = head.filter(|&(_, token)| token == "const").last() {
                let [open, close] = ["/*", "*/"].map(|it| vec![(it.to_owned(), None)]);
                let range = start + at..start + at + keyword.len();
                weave.wrap(node.file.id, range, open, close);
            }
        }
    }
}

/// Whether `function` or its impl has a clause. Without `const`, more of those would be checked.
fn has_contract(program: &Program, function: &Function) -> bool {
    let around = program.node(function.node).ancestors().take(2);
    let mut parts = around.flat_map(|it| it.children());
    parts.any(|it| it.kind() == Kind::Clause)
}

/// The function's name in a path such as `Stack::<T>::new::<4>`.
fn last_name(path: &str) -> Option<&str> {
    let mut depth = 0;
    let outside = tokens::of(path).filter(|&token| {
        depth += i32::from(token == "<") - i32::from(token == ">");
        depth == 0
    });
    outside.flat_map(expr::words).last()
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use itertools::Itertools;

    use super::*;
    use crate::compiler::Texts;

    const TEXT: &str = "
        const fn low() -> u8 { 1 }
        pub const unsafe fn high() -> u8 { low() }
        const fn free() -> u8 { 2 }
        const fn used() -> u8 { 3 }
        #[require(n > 0)] const fn checked(n: u8) -> u8 { n }
        const USED: u8 = used();";

    /// The names of the functions that have lost their `const` in `texts`.
    fn thawed(texts: &Texts) -> String {
        let rests = texts["src/lib.rs"].split("/*const*/").skip(1);
        let name = |rest| expr::words(rest).find(|word| !["unsafe", "fn"].contains(word));
        rests.filter_map(name).join(" ")
    }

    #[test]
    fn the_compiler_has_the_last_word_on_what_is_thawed() {
        for (refused, expected, expected_builds) in [
            (None, "low high free", 1),
            (Some("m::S::<T>::high::<Vec<u8>>"), "free", 2),
            (Some("alias"), "", 2),
        ] {
            let program = Program::of(&format!("{TEXT} fn plain() {{}}"));
            let (mut probes, builds) = (Probes::everywhere(&program), Cell::new(0));
            let build = |texts: &Texts| {
                builds.set(builds.get() + 1);
                let error = refused.map(|path| Diagnostic {
                    code: NOT_CONST.to_owned(),
                    message: format!("cannot call non-const function `{path}` in constants"),
                    rendered: String::new(),
                    spans: Vec::new(),
                });
                let is_thawed = thawed(texts).contains("high");
                Ok(Vec::from_iter(error.filter(|_| is_thawed)))
            };
            probes.build(&program, &build).unwrap();
            let found = (thawed(&probes.texts(&program)), builds.get());
            assert_eq!(found, (expected.to_owned(), expected_builds));
        }
    }

    #[test]
    fn the_const_caller_of_a_probed_function_is_thawed_with_it() {
        let program = Program::of(TEXT);
        let probes =
            Probes::everywhere(&program).narrowed(&program, |it| program[it].name == "low");
        assert_eq!(thawed(&probes.texts(&program)), "low high");
    }
}
