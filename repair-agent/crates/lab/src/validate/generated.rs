//! Has the candidates that pass the tests meet the generated sequences.

use std::sync::{Arc, Mutex};

use itertools::Itertools;
use repair_model::compiler::Texts;
use repair_model::error::Result;
use repair_model::evidence::Hunk;
use repair_model::generated::{BaselineOutcomes, Comparison};
use repair_model::verdict::Verdict;

use super::Validator;
use crate::explore::{Driver, DriverBuilder};
use crate::locked;
use crate::observe::Probing;

/// The generated sequences on one build.
pub struct Challenge<'a> {
    validator: &'a Validator<'a>,
    driver: Option<Driver<'a>>,
    /// What they do on the user's source, as far as a schema with no candidate on does the same.
    agreed: Mutex<Option<BaselineOutcomes>>,
}

impl<'a> Validator<'a> {
    /// What the generated sequences do with `texts` in place, if there are any.
    pub fn generated_calls_with(&self, texts: &Texts) -> Result<Option<Arc<Comparison>>> {
        let (builder, mut verdict) = (self.driver_builder(), Verdict::default());
        if self.generated.is_some() {
            builder.build(texts, &[])?;
            Challenge::new(self, builder).face(&[], &mut verdict)?;
        }
        Ok(verdict.generated)
    }

    /// Replays them with the hunks undone that broke the tests, so that the old code judges what candidates do.
    pub fn consult_old_code(&self) -> Result<()> {
        let hunks = self
            .evidence
            .regressions
            .values()
            .flat_map(|it| &it.undoing);
        let hunks = hunks.unique().cloned().collect_vec();
        if !hunks.is_empty()
            && let Some(calls) = self.generated_calls_with(&Hunk::undone(self.program, &hunks))?
        {
            self.old_calls.get_or_init(|| calls);
        }
        Ok(())
    }

    /// A builder whose driver can replay the generated sequences, if there are any.
    pub(super) fn driver_builder(&self) -> DriverBuilder<'a> {
        DriverBuilder::new(self.lab, self.generated.map(|(it, _)| it.api.clone()))
    }
}

impl<'a> Challenge<'a> {
    /// On the last build of `builder`.
    pub fn new(validator: &'a Validator<'a>, builder: DriverBuilder<'a>) -> Self {
        Self {
            validator,
            driver: builder.finish().1,
            agreed: Mutex::default(),
        }
    }

    /// Adds a comparison to `verdict`, whose candidate `arms` switch on. With none, it is plain source.
    pub fn face(&self, arms: &[usize], verdict: &mut Verdict) -> Result<()> {
        let &Validator {
            program,
            faults,
            generated,
            ..
        } = self.validator;
        let (Some((corpus, _)), Some(driver)) = (generated, &self.driver) else {
            return Ok(());
        };
        let replay = |active: &[usize]| {
            driver.replay(&corpus.sequences, &Probing::switching(active).variables())
        };
        let outcomes = replay(arms)?;
        let mut agreed = locked(&self.agreed);
        if agreed.is_none() && !arms.is_empty() {
            *agreed = Some(corpus.baseline.agreeing_with(replay(&[])?));
        }
        let baseline = agreed.as_ref().unwrap_or(&corpus.baseline);
        let cured = verdict.cured.iter().map(|&fault| &faults[fault]);
        let targets: Vec<_> = cured.filter_map(|fault| fault.signature.clone()).collect();
        let mut comparison = baseline.compare(program, outcomes, &targets);
        if let Some(old) = self.validator.old_calls.get() {
            comparison.hold_to(old);
        }
        verdict.generated = Some(comparison.into());
        Ok(())
    }
}
