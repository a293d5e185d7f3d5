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
        // A plain build of one candidate cannot run without it.
        let idle = || driver.replay(&corpus.sequences, &Probing::default().variables());
        let agreed = (!arms.is_empty())
            .then(idle)
            .transpose()?
            .map(|it| corpus.baseline.agreeing_with(it));
        let baseline = agreed.as_ref().unwrap_or(&corpus.baseline);
        verdicts.par_iter_mut().try_for_each(|(key, verdict)| {
            let probing = Probing {
                active: arms.get(key).map_or(&[], Vec::as_slice),
                ..Probing::default()
            };
            let targets: Vec<_> = verdict
                .cured
                .iter()
                .filter_map(|&fault| self.faults[fault].signature.clone())
                .collect();
            let outcomes = driver.replay(&corpus.sequences, &probing.variables())?;
            verdict.generated = Some(baseline.compare(self.program, outcomes, &targets).into());
            Ok(())
        })
    }
}
