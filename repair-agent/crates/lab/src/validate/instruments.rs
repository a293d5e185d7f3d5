//! Makes the runs that experiments ask for.

use std::collections::BTreeMap;
use std::time::Instant;

use rayon::prelude::*;
use repair_model::error::Result;
use repair_model::evidence::Run;
use repair_model::experiment::{Constraint, Hole, Instruments};
use repair_model::findings::count;
use repair_model::generated::{SampledCall, Signature};
use repair_syntax::source::SiteId;

use super::Validator;
use crate::explore::{self, Corpus, ExplorationPlan};
use crate::observe::{self, Probing};

impl Instruments for Validator<'_> {
    fn has_contracts(&self, path: &str) -> bool {
        self.lab.has_runtime(path)
    }

    fn knows(&self, signature: &Signature) -> bool {
        (self.generated).is_some_and(|(corpus, _)| corpus.baseline.knows(signature))
    }

    fn rerun_waiving(&self, waiver: usize, runs: Vec<&Run>) -> Result<Vec<Run>> {
        let watch = |run| observe::watch_again(self.lab, self.program, self.suite, run, &[waiver]);
        runs.into_par_iter().map(watch).collect()
    }

    fn explore_waiving(&self, waiver: usize, sites: &[SiteId]) -> Result<Vec<Vec<SampledCall>>> {
        let Self { lab, program, .. } = self;
        lab.announce("Exploring", "what the precondition forbids");
        let Some((Corpus { api, .. }, driver)) = self.generated else {
            return Ok(Vec::new());
        };
        let driver = driver.with_variables(&[Probing::switch(&[waiver])]);
        let plan = ExplorationPlan::focused(lab.settings, sites);
        let sequences = driver.explore_twice(program, api, &plan)?.into_sequences();
        explore::state_samples(lab, program, api, &driver, &sequences, sites)
    }

    fn sample_states(&self, sites: &[SiteId]) -> Result<Vec<Vec<SampledCall>>> {
        let Some((Corpus { api, sequences, .. }, driver)) = self.generated else {
            return Ok(Vec::new());
        };
        explore::state_samples(self.lab, self.program, api, driver, sequences, sites)
    }

    fn force(&self, holes: &[&Hole], deadline: Instant) -> Result<BTreeMap<usize, Constraint>> {
        let subject = format!("the values of {}", count(holes.len(), "expression"));
        self.lab.announce("Forcing", subject);
        self.constraints(holes, deadline)
    }
}
