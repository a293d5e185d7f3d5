//! Which clauses a trace puts to the test.

use contracts_runtime::records::{Call, Clause, Kind};
use itertools::Itertools;
use repair_model::evidence::Trace;

/// The clauses that a trace says too little about, in the order of the source.
#[derive(Debug)]
pub struct Coverage {
    /// How many clauses there are in all.
    pub clauses: usize,
    /// Those that were never evaluated.
    pub never_reached: Vec<Clause>,
    /// The preconditions that were false each time.
    pub never_true: Vec<Clause>,
}

impl Coverage {
    /// That of `trace`.
    pub fn of(trace: &Trace) -> Self {
        let reached = trace.reached.iter().counts();
        let violated = trace.violations.iter().map(|it| &it.clause).counts();
        let is_never_true = |clause: &Clause| {
            let Some(&violations) = violated.get(clause) else {
                return false;
            };
            // Each violation lists its clause as reached, so a further mention is a call that got past it.
            let none_got_past = reached.get(clause).is_none_or(|&count| count <= violations);
            // Under `Observe` a call gets past a false clause too, and only the counts can tell.
            let is_own = |call: &&Call| call.function == clause.function;
            let counts = trace.calls.iter().filter(is_own).map(|call| call.count);
            let calls = counts.fold(0, u64::saturating_add);
            let all_violated = calls == violations as u64 && !trace.is_truncated;
            clause.kind == Kind::Precondition && (none_got_past || all_violated)
        };
        let all = trace.clauses.iter().chain(&trace.reached).unique();
        let all = all.sorted_by_key(|it| (&it.file, it.line)).collect_vec();
        let those = |is_wanted: &dyn Fn(&Clause) -> bool| {
            let wanted = all.iter().copied().filter(|clause| is_wanted(clause));
            wanted.cloned().collect()
        };
        Self {
            clauses: all.len(),
            never_reached: those(&|it| !reached.contains_key(it)),
            never_true: those(&is_never_true),
        }
    }
}

#[cfg(test)]
mod tests {
    use contracts_runtime::records::Violation;

    use super::*;

    #[test]
    fn a_precondition_is_never_true_unless_some_call_met_it() {
        let clause = Clause {
            kind: Kind::Precondition,
            ..Clause::default()
        };
        let violation = Violation {
            clause: clause.clone(),
            ..Violation::default()
        };
        // Mentions as reached, violations and calls; then whether it is never reached, and never true.
        for (case, reached, violations, calls, expected) in [
            ("never called", 0, 0, 0, [1, 0]),
            ("always met", 1, 0, 9, [0, 0]),
            ("met once", 3, 2, 3, [0, 0]),
            ("never met", 2, 2, 2, [0, 1]),
            ("more violations than a trace keeps", 16, 16, 99, [0, 1]),
            ("never met, but only observed", 3, 2, 2, [0, 1]),
        ] {
            let coverage = Coverage::of(&Trace {
                clauses: vec![clause.clone(); 2],
                reached: vec![clause.clone(); reached],
                violations: vec![violation.clone(); violations],
                calls: vec![Call {
                    count: calls,
                    ..Call::default()
                }],
                ..Trace::default()
            });
            let found = [coverage.never_reached.len(), coverage.never_true.len()];
            assert_eq!((coverage.clauses, found), (1, expected), "{case}");
        }
    }
}
