//! The compile filter: builds a schema, and takes out of it what the compiler refuses.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use itertools::{Itertools, chain};
use repair_model::candidate::Candidate;
use repair_model::compiler::{Diagnostic, Texts};
use repair_model::error::Result;
use repair_model::evidence::Probes;
use repair_syntax::source::{FunctionId, Program};

use super::schema::{self, Schema, Width};

/// Some errors hide others. After this many failed builds, candidates are checked in copies.
const PATIENT_ROUNDS: usize = 2;

/// The candidates that are still in, by their keys.
pub type LiveCandidates<'a> = BTreeMap<usize, (&'a Candidate, Width)>;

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

/// Compiles the workspace with these texts, and gives the errors.
pub type Build<'a> = &'a dyn Fn(&Texts) -> Result<Vec<Diagnostic>>;

/// Finds out which candidates compile, in as few builds as it can.
pub struct CompileFilter<'a> {
    pub program: &'a Program,
    pub probes: &'a Probes,
    /// For copies, which never run.
    pub check: Build<'a>,
    /// For schemas.
    pub build: Build<'a>,
}

/// Gives each of `candidates` its position as a key, and the narrowest switch that can hold it.
pub fn enter<'a>(
    program: &Program,
    candidates: impl Iterator<Item = &'a Candidate>,
) -> LiveCandidates<'a> {
    let entries = candidates.map(|it| (it, schema::least_width(program, it)));
    entries.enumerate().collect()
}

impl CompileFilter<'_> {
    /// Builds a schema of `live`, which loses the candidates that do not compile.
    ///
    /// Those that no switch can hold stay in `live`, but not in the schema. No build starts after
    /// `deadline`, when no arm would be tried: the schema is then empty.
    pub fn run(&self, live: &mut LiveCandidates<'_>, deadline: Instant) -> Result<Schema> {
        // One syntax error would hide all other errors.
        live.retain(|_, (candidate, _)| self.parses(candidate));
        let short = self.cheap_to_clone(live);
        self.sift_by_clones(live, &short)?;
        self.settle(live, short, Some(deadline))
    }

    /// Builds schemas of `live` until one compiles. The functions `cloned` have been checked in copies.
    fn settle(
        &self,
        live: &mut LiveCandidates<'_>,
        mut cloned: BTreeSet<FunctionId>,
        deadline: Option<Instant>,
    ) -> Result<Schema> {
        let mut rounds = 0;
        loop {
            let is_due = deadline.is_none_or(|it| Instant::now() < it);
            let held = live.iter().filter(|_| is_due);
            let held = held.map(|(&key, &(candidate, width))| (key, candidate, width));
            let schema = schema::weave(self.program, self.probes, held);
            if schema.arms.is_empty() {
                return Ok(schema);
            }
            let errors = (self.build)(&schema.woven.texts)?;
            if errors.is_empty() {
                return Ok(schema);
            }
            rounds += 1;
            let mut blame = self.blame(&schema, &errors);
            let function_at = |key: &usize| self.function_of(live[key].0);
            let unsure = &blame.poisoned - &cloned;
            blame
                .refused
                .retain(|key| !unsure.contains(&function_at(key)));
            let blamed = blame.refused.union(&blame.retyped);
            let blamed: BTreeSet<_> = blamed.map(function_at).collect();
            // Where each candidate compiles by itself, an error that no arm answers for comes of the schema.
            let entangled = &blame.tangled & &cloned;
            // Elsewhere it mostly follows from an error inside an arm, and goes when that does.
            let mut tangled = blame.tangled;
            tangled.retain(|function| !blamed.contains(function) || unsure.contains(function));
            let before = widths(live);
            live.retain(|key, _| !blame.refused.contains(key));
            self.widen_retyped(live, &blame.retyped);

            let stubborn = chain!(&tangled, blamed.iter().filter(|_| rounds >= PATIENT_ROUNDS));
            let fresh: BTreeSet<_> = stubborn.copied().filter(|&it| cloned.insert(it)).collect();
            self.sift_by_clones(live, &fresh)?;
            if widths(live) == before {
                self.separate(live, &tangled);
            } else if rounds >= PATIENT_ROUNDS {
                self.widen(live, &entangled);
            }
        }
    }

    /// Gives each candidate in `functions` a whole body of its own.
    fn widen(&self, live: &mut LiveCandidates<'_>, functions: &BTreeSet<FunctionId>) {
        for (candidate, width) in live.values_mut() {
            if functions.contains(&self.function_of(candidate)) {
                *width = Width::Body.max(*width);
            }
        }
    }

    /// Widens the candidates in the functions `tangled`: each compiles by itself, so they must be kept
    /// further apart. If there are none, a schema cannot be had.
    fn separate(&self, live: &mut LiveCandidates<'_>, tangled: &BTreeSet<FunctionId>) {
        let is_involved = |candidate: &Candidate| tangled.contains(&self.function_of(candidate));
        let mut held = live.values().filter(|(_, width)| *width != Width::Alone);
        let has_culprits = held.any(|(candidate, _)| is_involved(candidate));
        for (candidate, width) in live.values_mut() {
            match width {
                _ if has_culprits && !is_involved(candidate) => {}
                Width::Narrow if has_culprits => *width = Width::Body,
                _ => *width = Width::Alone,
            }
        }
    }

    fn blame(&self, schema: &Schema, errors: &[Diagnostic]) -> Blame {
        let mut blame = Blame::default();
        for error in errors {
            let is_borrow = is_borrow_error(error);
            let spans = || error.spans.iter();
            let mut arms = spans().filter_map(|span| schema.woven.tag(&span.path, span.offset));
            let first = arms.next();
            // A value that one arm moves and a later one uses says nothing against either alone.
            match first.filter(|&first| !is_borrow || arms.all(|arm| arm == first)) {
                Some(&key) if error.message.contains("arms have incompatible types") => {
                    _ = blame.retyped.insert(key)
                }
                Some(&key) => _ = blame.refused.insert(key),
                None => {
                    let near = spans().filter_map(|span| {
                        schema.woven.origin(self.program, &span.path, span.offset)
                    });
                    // An error in a macro may come from an arm there, or from one in its caller.
                    let functions = near.filter_map(|node| self.program.function_around(node));
                    for function in
                        functions.take_while_inclusive(|&it| self.program[it].is_macro())
                    {
                        blame.tangled.insert(function);
                        blame.poisoned.extend((!is_borrow).then_some(function));
                    }
                }
            }
        }
        blame
    }

    /// Gives the arms `retyped` their function's whole body, where only the signature binds their type.
    ///
    /// Only the first such arm of a switch is reported, and where the type is a closure's, all differ. So
    /// the other arms at their sites go too.
    fn widen_retyped(&self, live: &mut LiveCandidates<'_>, retyped: &BTreeSet<usize>) {
        let sites: BTreeSet<_> = retyped
            .iter()
            .filter_map(|key| live.get(key))
            .filter(|(_, width)| *width == Width::Narrow)
            .map(|(candidate, _)| candidate.site)
            .collect();
        live.retain(|key, (candidate, width)| match *width {
            Width::Narrow if retyped.contains(key) || sites.contains(&candidate.site) => {
                *width = Width::Body;
                true
            }
            Width::Body if retyped.contains(key) => {
                *width = Width::Alone;
                let function = &self.program[self.function_of(candidate)];
                function.output.as_str().contains("impl ")
            }
            _ => true,
        });
    }

    pub(super) fn function_of(&self, candidate: &Candidate) -> FunctionId {
        self.program[candidate.site].function
    }
}

/// Changes whenever a candidate leaves `live` or widens.
fn widths(live: &LiveCandidates<'_>) -> Vec<Width> {
    live.values().map(|&(_, width)| width).collect()
}

/// Whether the borrow checker raised `error`. It reports all that it finds, once the types are right.
fn is_borrow_error(error: &Diagnostic) -> bool {
    let codes = [
        "E0381", "E0382", "E0384", "E0499", "E0502", "E0503", "E0505", "E0506", "E0507", "E0515",
        "E0594", "E0596", "E0597", "E0621", "E0716",
    ];
    codes.contains(&error.code.as_str()) || error.message.starts_with("lifetime may not")
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use repair_model::compiler::Span;

    use super::*;

    /// Filters one candidate for each of `names`, with a compiler that has `message` for the first word `bad…`,
    /// or for `anywhere`. Gives the widths of those that are left, and the number of builds.
    fn filter(
        names: &[&str],
        message: &str,
        anywhere: fn(&str) -> bool,
    ) -> (Vec<(usize, Width)>, usize) {
        let program = Program::of("fn f() { let x = old; g(x); }");
        let candidate = |name: &&str| Candidate::replacing(&program, "old", name);
        let builds = Cell::new(0);
        let build = |texts: &Texts| {
            builds.set(builds.get() + 1);
            let (path, text) = texts.first_key_value().unwrap();
            let outside = text.find("g(x)").filter(|_| anywhere(text));
            let error = |offset| Diagnostic {
                code: String::new(),
                message: message.to_owned(),
                rendered: String::new(),
                spans: vec![Span {
                    path: path.clone(),
                    offset,
                }],
            };
            Ok(Vec::from_iter(text.find("bad").or(outside).map(error)))
        };
        let candidates: Vec<_> = names.iter().map(candidate).collect();
        let (mut live, probes) = (enter(&program, candidates.iter()), Probes::default());
        let filter = CompileFilter {
            program: &program,
            probes: &probes,
            check: &build,
            build: &build,
        };
        live.retain(|_, (candidate, _)| filter.parses(candidate));
        filter.settle(&mut live, BTreeSet::new(), None).unwrap();
        let left = live.iter().map(|(&key, &(_, width))| (key, width));
        (left.collect(), builds.get())
    }

    #[test]
    fn an_error_in_an_arm_drops_that_candidate_alone() {
        let (left, builds) = filter(&["a", "bad", "c"], "no such value", |_| false);
        assert_eq!(left, [(0, Width::Narrow), (2, Width::Narrow)]);
        assert_eq!(builds, 2);
    }

    #[test]
    fn a_candidate_that_is_not_rust_costs_no_build() {
        let (left, builds) = filter(&["bad < b < c", "a"], "no such value", |_| false);
        assert_eq!((left, builds), (vec![(1, Width::Narrow)], 1));
    }

    #[test]
    fn an_arm_of_another_type_widens_its_whole_site_before_it_is_dropped() {
        let message = "`match` arms have incompatible types";
        let (left, builds) = filter(&["a", "bad"], message, |_| false);
        assert_eq!(left, [(0, Width::Body)]);
        // Three schemas, and the check in copies that follows the second failure.
        assert_eq!(builds, 4);
    }

    #[test]
    fn candidates_that_compile_only_apart_get_a_build_each() {
        let has_switch = |text: &str| text.contains("pick(");
        let (left, _) = filter(&["a", "b"], "mismatched types", has_switch);
        assert_eq!(left, [(0, Width::Alone), (1, Width::Alone)]);
    }
}
