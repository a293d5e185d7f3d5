//! The compile filter: builds a schema, and takes out of it what the compiler refuses.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::Judge;
use super::schema::{self, Schema, Width};
use crate::error::Result;
use crate::lab::{Diagnostic, Mode, Target, TestId};
use crate::propose::Candidate;
use crate::source::FunctionId;

/// Some errors hide others. After this many builds with type errors, candidates are checked in copies.
const PATIENT_ROUNDS: usize = 3;

/// The candidates that are still in, by their keys.
pub type Field<'a> = BTreeMap<usize, (&'a Candidate, Width)>;

/// What the errors of one build point at.
#[derive(Debug, Default)]
struct Blame {
    /// Arms with an error in them.
    refused: BTreeSet<usize>,
    /// Arms of another type than the original, which may yet be right for the code after them.
    retyped: BTreeSet<usize>,
    /// Functions with an error that no one arm answers for.
    tangled: BTreeSet<FunctionId>,
    /// Those of them where it is a type error. An arm may have changed a variable's type for all the others.
    poisoned: BTreeSet<FunctionId>,
}

impl Judge<'_> {
    /// Builds `targets` from a schema of `field`, which loses the candidates that do not compile.
    ///
    /// Those that no switch can hold stay in the field, but not in the schema. No build starts
    /// after `deadline`, when no arm would be tried: the schema is then empty.
    pub(super) fn build_schema(
        &self,
        field: &mut Field<'_>,
        targets: &[&Target],
        deadline: Instant,
    ) -> Result<Schema> {
        let short = self.cheap_to_clone(field);
        self.sift_by_clones(field, &short, targets)?;
        self.settle(field, targets, short, Some(deadline))
    }

    /// Builds schemas of `field` until one compiles. The functions `cloned` have been checked in copies.
    fn settle(
        &self,
        field: &mut Field<'_>,
        targets: &[&Target],
        mut cloned: BTreeSet<FunctionId>,
        deadline: Option<Instant>,
    ) -> Result<Schema> {
        let mut rounds = 0;
        loop {
            let is_due = deadline.is_none_or(|it| Instant::now() < it);
            let held = field
                .iter()
                .filter(|_| is_due)
                .map(|(&key, &(candidate, width))| (key, candidate, width));
            let schema = schema::weave(self.program, &self.evidence.probes, held);
            if schema.arms.is_empty() {
                return Ok(schema);
            }
            let errors = self.lab.build(&schema.woven.texts, Mode::Woven, targets)?;
            if errors.is_empty() {
                return Ok(schema);
            }
            rounds += usize::from(!errors.iter().all(is_borrow_error));
            let Blame {
                mut refused,
                retyped,
                mut tangled,
                poisoned,
            } = self.blame(&schema, &errors);
            let is_unsure = |it: &Candidate| {
                poisoned.contains(&self.function_of(it)) && !cloned.contains(&self.function_of(it))
            };
            refused.retain(|key| !is_unsure(field[key].0));
            let blamed: BTreeSet<_> = refused
                .iter()
                .chain(&retyped)
                .map(|key| self.function_of(field[key].0))
                .collect();
            // An error outside all arms mostly follows from one inside, and goes when that does.
            tangled.retain(|function| {
                !blamed.contains(function)
                    || (poisoned.contains(function) && !cloned.contains(function))
            });
            let before = measure(field);
            field.retain(|key, _| !refused.contains(key));
            self.widen_retyped(field, &retyped, rounds > 1);

            let stubborn = tangled
                .iter()
                .chain(blamed.iter().filter(|_| rounds >= PATIENT_ROUNDS));
            let fresh: BTreeSet<_> = stubborn.copied().filter(|&it| cloned.insert(it)).collect();
            self.sift_by_clones(field, &fresh, targets)?;
            if measure(field) == before {
                // Each compiles by itself, so they must be kept further apart; or else a schema cannot be had.
                let is_involved = |it: &Candidate| tangled.contains(&self.function_of(it));
                let has_culprits = field
                    .values()
                    .any(|&(it, width)| is_involved(it) && width != Width::Alone);
                for (_, width) in field
                    .values_mut()
                    .filter(|(it, _)| !has_culprits || is_involved(it))
                {
                    *width = if has_culprits && *width == Width::Narrow {
                        Width::Body
                    } else {
                        Width::Alone
                    };
                }
            }
        }
    }

    /// A schema of `field` that can run `tests`: `schema` itself, unless it would have to be compiled again.
    pub(super) fn extend_schema(
        &self,
        schema: Schema,
        field: &mut Field<'_>,
        built: &[&Target],
        tests: impl IntoIterator<Item = TestId>,
    ) -> Result<Schema> {
        let targets = self.suite.targets_of(tests);
        let is_new = |target: &&&Target| !built.iter().any(|&it| std::ptr::eq(it, **target));
        let new: Vec<_> = targets.iter().filter(is_new).copied().collect();
        let only_links = || built.iter().chain(&new).all(|it| it.is_integration_test());
        if new.is_empty()
            || (only_links()
                && self
                    .lab
                    .build(&schema.woven.texts, Mode::Woven, &new)?
                    .is_empty())
        {
            Ok(schema)
        } else {
            self.settle(field, &targets, BTreeSet::new(), None)
        }
    }

    fn blame(&self, schema: &Schema, errors: &[Diagnostic]) -> Blame {
        let mut blame = Blame::default();
        for error in errors {
            let spans = || error.spans.iter();
            let mut arms = spans().filter_map(|span| schema.woven.tag(&span.path, span.offset));
            // A value that one arm moves and a later one uses says nothing against either alone.
            match arms
                .next()
                .filter(|&first| !is_borrow_error(error) || arms.all(|it| it == first))
            {
                Some(&key) if error.message.contains("arms have incompatible types") => {
                    _ = blame.retyped.insert(key)
                }
                Some(&key) => _ = blame.refused.insert(key),
                None => {
                    let mut near = spans().filter_map(|span| {
                        schema.woven.origin(self.program, &span.path, span.offset)
                    });
                    let function = near.find_map(|node| self.program.function_around(node));
                    blame.tangled.extend(function);
                    blame
                        .poisoned
                        .extend(function.filter(|_| !is_borrow_error(error)));
                }
            }
        }
        blame
    }

    /// Gives the arms `retyped` their function's whole body, where only the signature binds their type.
    ///
    /// Only the first such arm of a switch is reported, and where the type is a closure's, all differ. So
    /// `with_neighbours`, the other arms at their sites go too.
    fn widen_retyped(
        &self,
        field: &mut Field<'_>,
        retyped: &BTreeSet<usize>,
        with_neighbours: bool,
    ) {
        let narrow = retyped
            .iter()
            .filter_map(|key| field.get(key))
            .filter(|(_, width)| *width == Width::Narrow);
        let sites: BTreeSet<_> = narrow
            .filter(|_| with_neighbours)
            .map(|(it, _)| it.site)
            .collect();
        field.retain(|key, (candidate, width)| match *width {
            Width::Narrow if retyped.contains(key) || sites.contains(&candidate.site) => {
                *width = Width::Body;
                true
            }
            Width::Body if retyped.contains(key) => {
                *width = Width::Alone;
                self.program[self.function_of(candidate)]
                    .output
                    .as_str()
                    .contains("impl ")
            }
            _ => true,
        });
    }

    pub(super) fn function_of(&self, candidate: &Candidate) -> FunctionId {
        self.program[candidate.site].function
    }
}

/// Changes whenever a candidate leaves `field` or widens.
fn measure(field: &Field<'_>) -> Vec<Width> {
    field.values().map(|&(_, width)| width).collect()
}

/// Whether the borrow checker raised `error`. It reports all that it finds, once the types are right.
fn is_borrow_error(error: &Diagnostic) -> bool {
    let codes = [
        "E0381", "E0382", "E0384", "E0499", "E0502", "E0503", "E0505", "E0506", "E0507", "E0515",
        "E0594", "E0596", "E0597", "E0621", "E0716",
    ];
    codes.contains(&error.code.as_str()) || error.message.starts_with("lifetime may not")
}
