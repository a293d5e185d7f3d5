//! The slow and sure compile filter: each candidate in a copy of its function that nothing calls.
//!
//! Within one function rustc reports only the first of some errors, such as a `return` of the wrong type,
//! so a schema may need a build for each. Copies show them all at once.

use std::collections::BTreeSet;

use itertools::Itertools;
use repair_model::candidate::{Candidate, Part};
use repair_model::error::Result;
use repair_syntax::source::{Edit, Form, FunctionId, Program, Weave, apply, layout};

use super::filter::{CompileFilter, LiveCandidates};
use super::schema;
use crate::cargo::STOP;

/// What rustc says of a method that its trait does not have. It checks the body all the same.
const NOT_IN_TRAIT: &str = "E0407";

/// Copies with up to this many nodes in all are checked sooner than a schema would fail twice.
const CHEAP_NODES: usize = 60_000;

impl CompileFilter<'_> {
    /// The shortest functions with candidates in `live`, as far as all their copies are cheap to check.
    pub(super) fn cheap_to_clone(&self, live: &LiveCandidates<'_>) -> BTreeSet<FunctionId> {
        let counts = live.values().counts_by(|(it, _)| self.function_of(it));
        let body = |function: FunctionId| self.program.node(self.program[function].body);
        let size = |function| body(function).descendants().count();
        let mut total = 0;
        let by_size = counts.into_iter().sorted_by_key(|&(id, _)| (size(id), id));
        let cheap = by_size.take_while(|&(function, count)| {
            total += size(function) * count;
            total <= CHEAP_NODES
        });
        cheap.map(|(function, _)| function).collect()
    }

    /// Whether each function that `candidate` edits is still Rust. The rule of a macro never was.
    pub(super) fn parses(&self, candidate: &Candidate) -> bool {
        let parts = schema::by_function(self.program, candidate).into_iter();
        let mut parts = parts.filter_map(|(function, part)| Some((function?, part)));
        parts.all(|(function, part)| {
            let is_rust = |part: &Part| {
                let copy = clone(self.program, function, part, 0);
                copy.is_none_or(|it| syn::parse_str::<syn::ImplItemFn>(&it).is_ok())
            };
            let untouched = Part {
                file: part.file,
                edits: Vec::new(),
            };
            self.program[function].form != Form::Plain || is_rust(&part) || !is_rust(&untouched)
        })
    }

    /// Takes the candidates that do not compile, in one of `functions`, out of `live`.
    pub(super) fn sift_by_clones(
        &self,
        live: &mut LiveCandidates<'_>,
        functions: &BTreeSet<FunctionId>,
    ) -> Result<()> {
        // A macro's rule cannot be copied, and each use of a macro would give a made-up name's copy the same name.
        let mut functions = functions.clone();
        functions.retain(|&it| self.program[it].form == Form::Plain);
        let Some(&first) = functions.first() else {
            return Ok(());
        };
        let mut weave = Weave::new(self.program);
        let body = self.program.node(self.program[first].body);
        weave.prefix(body, vec![(STOP.to_owned(), None)]);

        for (&key, (candidate, _)) in live.iter() {
            for (function, part) in schema::by_function(self.program, candidate) {
                if let Some(function) = function.filter(|it| functions.contains(it)) {
                    let end = self.program.node(self.program[function].node).range().end;
                    let copy =
                        clone(self.program, function, &part, key).map(|text| (text, Some(key)));
                    weave.wrap(part.file, end..end, Vec::from_iter(copy), Vec::new());
                }
            }
        }
        let woven = weave.finish();
        let errors = (self.check)(&woven.texts)?;
        for error in errors.iter().filter(|error| error.code != NOT_IN_TRAIT) {
            let mut spans = error.spans.iter();
            let key = spans.find_map(|span| woven.tag(&span.path, span.offset));
            if let Some((candidate, _)) = key.and_then(|it| live.remove(it)) {
                log::trace!("does not compile: {}: {}", candidate.summary, error.message);
            }
        }
        Ok(())
    }
}

/// `function` with `part` applied, under another name and without its attributes.
fn clone(program: &Program, function: FunctionId, part: &Part, key: usize) -> Option<String> {
    let node = program.node(program[function].node);
    let (mut start, name) = (layout::keyword(node), node.label_range());
    // A private method takes no check of the invariant, which is slow to expand.
    if node.file.text[start..].starts_with("pub ") {
        start += "pub ".len();
    }
    // A copy would also be compiled where the original is not.
    if node.file.text[node.range().start..start].contains("#[cfg") {
        return None;
    }
    let renamed = Edit::replace(name.clone(), format!("__{key}_{}", name.start));
    let edits = [renamed].into_iter().chain(part.edits.iter().cloned());
    let shift = |Edit { range, text }| {
        let range = range.start.checked_sub(start)?..range.end - start;
        Some(Edit::replace(range, text))
    };
    let edits: Vec<_> = edits.map(shift).collect::<Option<_>>()?;
    let original = &node.file.text[start..node.range().end];
    Some(format!(" {}", apply(original, &edits)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_has_the_edit_and_a_name_of_its_own() {
        let program = Program::of("/// Docs.\n#[require(n > 0)]\npub fn f(n: u8) -> u8 { n - 1 }");
        let (function, node) = (program.functions().next().unwrap().0, program.find("n - 1"));
        let part = Part {
            file: node.file.id,
            edits: vec![Edit::replace(node.label_range(), "+")],
        };
        let copy = clone(&program, function, &part, 7).unwrap();
        assert_eq!(copy, " fn __7_35(n: u8) -> u8 { n + 1 }");
    }
}
