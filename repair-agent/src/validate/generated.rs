//! Has the candidates that pass the tests meet the generated sequences.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{Judge, Verdict};
use crate::error::Result;
use crate::explore::Driver;
use crate::lab::Texts;
use crate::observe::Probing;

impl Judge<'_> {
    /// Adds a comparison to each of `verdicts`, whose candidates are switched on in `texts` by `arms`.
    pub(super) fn challenge(
        &self,
        texts: &Texts,
        arms: &BTreeMap<usize, Vec<usize>>,
        verdicts: &mut BTreeMap<usize, Verdict>,
    ) -> Result<()> {
        let Some(corpus) = self.corpus.filter(|_| !verdicts.is_empty()) else {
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
            .map(|it| corpus.standard.agreeing_with(it));
        let standard = agreed.as_ref().unwrap_or(&corpus.standard);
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
            verdict.generated = Some(standard.compare(self.program, outcomes, &targets).into());
            Ok(())
        })
    }
}
