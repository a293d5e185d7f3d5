//! Has the candidates that pass the tests meet the generated sequences.

use std::collections::BTreeMap;

use rayon::prelude::*;
use repair_model::compiler::Texts;
use repair_model::error::Result;
use repair_model::verdict::Verdict;

use super::Validator;
use crate::explore::Driver;
use crate::observe::Probing;

impl Validator<'_> {
    /// Adds a comparison to each of `verdicts`, whose candidates are switched on in `texts` by `arms`.
    pub(super) fn challenge(
        &self,
        texts: &Texts,
        arms: &BTreeMap<usize, Vec<usize>>,
        verdicts: &mut BTreeMap<usize, Verdict>,
    ) -> Result<()> {
        let Some((corpus, _)) = self.generated.filter(|_| !verdicts.is_empty()) else {
            return Ok(());
        };
        let Some(driver) = Driver::build(self.lab, &mut corpus.api.clone(), texts)? else {
            return Ok(());
        };
        let replay = |active: &[usize]| {
            driver.replay(&corpus.sequences, &Probing::switching(active).variables())
        };
        // A plain build of one candidate cannot run without it.
        let idle = (!arms.is_empty()).then(|| replay(&[])).transpose()?;
        let agreed = idle.map(|outcomes| corpus.baseline.agreeing_with(outcomes));
        let baseline = agreed.as_ref().unwrap_or(&corpus.baseline);
        verdicts.par_iter_mut().try_for_each(|(key, verdict)| {
            let cured = verdict.cured.iter().map(|&fault| &self.faults[fault]);
            let targets: Vec<_> = cured.filter_map(|fault| fault.signature.clone()).collect();
            let outcomes = replay(arms.get(key).map_or(&[], Vec::as_slice))?;
            verdict.generated = Some(baseline.compare(self.program, outcomes, &targets).into());
            Ok(())
        })
    }
}
