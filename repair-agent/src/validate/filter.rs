//! The compile filter: builds a schema, and takes out of it what the compiler refuses.

use std::collections::{BTreeMap, BTreeSet};

use super::Judge;
use super::schema::{self, Schema, Width};
use crate::error::Result;
use crate::lab::{Diagnostic, Mode, Target, TestId};
use crate::propose::Candidate;
use crate::source::FunctionId;

/// Some errors hide others. A function that has type errors for this many builds has its candidates checked in copies.
const CLONING_ROUND: usize = 3;
/// If it has them for this many, its switches widen.
const PATIENT_ROUNDS: usize = 6;

/// The candidates that are still in, by their keys.
pub type Field<'a> = BTreeMap<usize, (&'a Candidate, Width)>;

impl Judge<'_> {
    /// Builds `targets` from a schema of `field`, which loses the candidates that do not compile.
    ///
    /// Those that no switch can hold stay in the field, but not in the schema.
    pub(super) fn build_schema(
        &self,
        field: &mut Field<'_>,
        targets: &[&Target],
    ) -> Result<Schema> {
        let (mut round, mut rounds_of_types) = (0, 0);
        loop {
            let held = field
                .iter()
                .map(|(&key, &(candidate, width))| (key, candidate, width));
            let schema = schema::weave(self.program, &self.evidence.probes, held);
            if schema.arms.is_empty() {
                return Ok(schema);
            }
            let errors = self.lab.build(&schema.woven.texts, Mode::Woven, targets)?;
            if errors.is_empty() {
                return Ok(schema);
            }
            round += 1;
            let before = field.clone();
            if self.sift(field, &schema, &errors, round) {
                let refused = before.iter().filter(|(key, _)| !field.contains_key(key));
                let refused =
                    refused.inspect(|(_, (it, _))| log::trace!("does not compile: {}", it.summary));
                let functions = refused
                    .map(|(_, (it, _))| self.program[it.site].function)
                    .collect();
                let has_type_errors = !errors.iter().all(is_borrow_error);
                rounds_of_types += usize::from(has_type_errors);
                if has_type_errors && rounds_of_types == CLONING_ROUND {
                    self.sift_by_clones(field, &functions, targets)?;
                }
            } else {
                // Nothing in it is to blame, so a schema cannot be had.
                field
                    .values_mut()
                    .for_each(|(_, width)| *width = Width::Alone);
            }
        }
    }

    /// A schema of `field` that can run `tests`: `schema` itself, if the targets `built` from it hold them all.
    pub(super) fn extend_schema(
        &self,
        schema: Schema,
        field: &mut Field<'_>,
        built: &[&Target],
        tests: impl IntoIterator<Item = TestId>,
    ) -> Result<Schema> {
        let targets = self.suite.targets_of(tests);
        if targets
            .iter()
            .all(|&target| built.iter().any(|&it| std::ptr::eq(it, target)))
        {
            Ok(schema)
        } else {
            self.build_schema(field, &targets)
        }
    }

    /// Drops or widens the candidates that `errors` point at, and says whether there were any.
    fn sift(
        &self,
        field: &mut Field<'_>,
        schema: &Schema,
        errors: &[Diagnostic],
        round: usize,
    ) -> bool {
        let function_of = |candidate: &Candidate| self.program[candidate.site].function;
        let (mut refused, mut widened, mut tangled) = (
            BTreeSet::new(),
            BTreeSet::new(),
            BTreeSet::<FunctionId>::new(),
        );
        for error in errors {
            let mut arms = error
                .spans
                .iter()
                .filter_map(|span| schema.woven.tag(&span.path, span.offset));
            // A value that one arm moves and a later one uses says nothing against either alone.
            let arm = arms
                .next()
                .filter(|&first| !is_borrow_error(error) || arms.all(|it| it == first));
            match arm {
                // An arm of another type than the original may yet be right for the code after it.
                Some(&key) if error.message.contains("arms have incompatible types") => {
                    _ = widened.insert(key)
                }
                Some(&key) => _ = refused.insert(key),
                None => {
                    let near = error.spans.iter().filter_map(|span| {
                        schema.woven.origin(self.program, &span.path, span.offset)
                    });
                    tangled.extend(
                        near.filter_map(|node| self.program.function_around(node))
                            .take(1),
                    );
                }
            }
        }
        let blamed = refused
            .iter()
            .chain(&widened)
            .filter_map(|key| field.get(key));
        let blamed: BTreeSet<_> = blamed
            .map(|(candidate, _)| function_of(candidate))
            .collect();
        // An error outside all arms mostly follows from one inside, and goes when that does.
        tangled.retain(|function| !blamed.contains(function));
        if round == PATIENT_ROUNDS {
            tangled.extend(blamed);
        }
        // Only the first such arm of a switch is reported, and where the type is a closure's, all differ.
        let sites: Vec<_> = widened
            .iter()
            .filter_map(|key| field.get(key))
            .map(|&(it, width)| (it.site, width))
            .collect();
        let alike = field
            .iter()
            .filter(|(_, (it, width))| round > 1 && sites.contains(&(it.site, *width)));
        widened.extend(alike.map(|(&key, _)| key));
        let (mut changed, before) = (false, field.len());
        field.retain(|key, _| !refused.contains(key));
        for (key, (candidate, width)) in field.iter_mut() {
            if (widened.contains(key) || tangled.contains(&function_of(candidate)))
                && *width != Width::Alone
            {
                *width = if *width == Width::Narrow {
                    Width::Body
                } else {
                    Width::Alone
                };
                changed = true;
            }
        }
        changed || field.len() < before
    }
}

/// Whether the borrow checker raised `error`. It reports all that it finds, once the types are right.
fn is_borrow_error(error: &Diagnostic) -> bool {
    let codes = [
        "E0381", "E0382", "E0384", "E0499", "E0502", "E0503", "E0505", "E0506", "E0507", "E0515",
        "E0594", "E0596", "E0597", "E0621", "E0716",
    ];
    codes.contains(&error.code.as_str()) || error.message.starts_with("lifetime may not")
}
