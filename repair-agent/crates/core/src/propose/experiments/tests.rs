use std::collections::BTreeMap;

use repair_model::evidence::{Evidence, Failure, Recording, Run};
use repair_model::experiment::{Constraint, Hole};
use repair_model::findings::FaultKind;
use repair_model::generated::{SampledCall, Signature};
use repair_probe::wire::{CallOutcome, Crash};
use repair_syntax::patterns::PatternSet;
use repair_syntax::source::{Program, SiteId};

use super::*;
use crate::diagnose::Diagnosis;
use crate::diagnose::tests::test_run;
use crate::propose::testing::{breach_of, entry_probes, entry_terms, function_named, state};

/// Calls `peek` with small numbers. It fails beyond `len`, and at `len` unless the clause is waived.
struct FakeLab<'a>(&'a Program);

impl FakeLab<'_> {
    fn calls(&self, sites: &[SiteId], slack: i128) -> Vec<Vec<SampledCall>> {
        let terms = entry_terms(self.0, "peek");
        let call = |(n, len)| {
            let state = state(&terms, &[("n", n), ("len", len)]);
            let outcome = if n < len + slack {
                CallOutcome::Returned(String::new())
            } else {
                CallOutcome::Failed(Crash::default())
            };
            let states = sites.iter().map(|&site| (site, state.clone())).collect();
            vec![SampledCall {
                title: "peek".to_owned(),
                outcome,
                states,
            }]
        };
        itertools::iproduct!(0..6, 0..6).map(call).collect()
    }
}

impl Instruments for FakeLab<'_> {
    fn has_contracts(&self, _: &str) -> bool {
        true
    }
    fn knows(&self, _: &Signature) -> bool {
        false
    }
    fn rerun_waiving(&self, _: usize, runs: Vec<&Run>) -> Result<Vec<Run>> {
        let passing = |_| test_run(None, Recording::parse(""));
        Ok(runs.iter().map(passing).collect())
    }
    fn explore_waiving(&self, _: usize, sites: &[SiteId]) -> Result<Vec<Vec<SampledCall>>> {
        Ok(self.calls(sites, 1))
    }
    fn sample_states(&self, sites: &[SiteId]) -> Result<Vec<Vec<SampledCall>>> {
        Ok(self.calls(sites, 0))
    }
    fn force(&self, _: &[&Hole], _: Instant) -> Result<BTreeMap<usize, Constraint>> {
        unreachable!("no hole is forced on the build with the probes")
    }
}

#[test]
fn a_violated_precondition_is_widened_or_passed_on_to_the_caller() {
    let program = &Program::of(
        "#[require(n < len)] fn take(len: usize, n: usize) { g(); }
        pub fn peek(len: usize, n: usize) { take(len, n); }",
    );
    let breach = breach_of(program.find("n < len"), function_named(program, "take"));
    let caller = program.entry(function_named(program, "peek")).unwrap();
    let mut evidence = Evidence {
        probes: entry_probes(program),
        ..Evidence::default()
    };
    evidence.probes.allow_waiving(breach.conjunct);
    let recording = Recording::parse(&format!("visited {} 1\n", caller.0));
    let abort = Failure::Abort(String::new());
    evidence.runs.push(test_run(Some(abort), recording));
    let mut diagnosis = Diagnosis::new(program, &evidence);
    let fault = &mut diagnosis.faults[0];
    (fault.symptom.kind, fault.symptom.breach) = (FaultKind::Precondition, Some(breach));
    fault.signature = Some(Signature::of(program, &Crash::default()));
    let ctx = ExperimentContext {
        suspects: &SuspectSites::new(&diagnosis, PatternSet::shared()),
        instruments: &FakeLab(program),
        shard: Shard::ONLY,
        weight_to_beat: 0.0,
        deadline: Instant::now(),
    };
    let summary = |lead| match lead {
        Lead::Judged(candidate, _) => candidate.summary,
        other => format!("{other:?}"),
    };
    let leads = run(Phase::OnProbes, &ctx).unwrap();
    assert_eq!(
        leads.into_iter().map(summary).collect_vec(),
        [
            "require `n <= len` in `peek`, and relax `n < len` to `n <= len` in the contract of `take`",
            "require `n < len` in `peek`",
        ]
    );
}
