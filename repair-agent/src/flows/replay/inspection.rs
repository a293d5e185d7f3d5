//! Holds every candidate that passed against the real fix, while the lab of their search still stands.

use itertools::Itertools;
use repair_core::rank::{ScoredFix, features, rivals};
use repair_mining::replay::{Attempt, FirstPatch, Likeness, Loss, RealFix, Rival};
use repair_model::confidence::Confidence;
use repair_model::error::Result;
use repair_model::generated::Comparison;

use crate::flows::repair::Searched;

/// What became of the fix that turns the file at `path` into `fixed`.
pub fn compare(searched: &Searched<'_>, path: &str, fixed: &str) -> Result<Attempt> {
    let (program, passing) = (searched.diagnosis.program, &searched.result.passing);
    let Some(real) = RealFix::new(program, path, fixed) else {
        // A file that is no part of the program is one in which nothing was looked for.
        return Ok(Attempt::lost(Loss::Localisation));
    };
    let calls = if passing
        .iter()
        .all(|it| real.is_made_by(&it.candidate.parts))
    {
        None
    } else {
        let texts = [(path.to_owned(), fixed.to_owned())].into();
        searched.validator.generated_calls_with(&texts)?
    };
    let yardstick = Yardstick {
        searched,
        real: &real,
        calls: calls.as_deref(),
    };
    Ok(Attempt {
        first: yardstick.first_patch(),
        lineup: real.lineup(
            &searched
                .diagnosis
                .clues(0, &searched.result.cures(program, &[0])),
        ),
        loss: Some(real.loss(searched.suspects)),
        rivals: passing.iter().map(|it| yardstick.rival(it)).collect(),
    })
}

/// The real fix, and what the generated calls of a search do with it.
struct Yardstick<'a> {
    searched: &'a Searched<'a>,
    real: &'a RealFix<'a>,
    calls: Option<&'a Comparison>,
}

impl Yardstick<'_> {
    fn likeness(&self, fix: &ScoredFix) -> Likeness {
        let leaves_faults = fix.verdict.cured.len() < self.searched.diagnosis.faults.len();
        match fix.verdict.generated.as_ref().zip(self.calls) {
            _ if self.real.is_made_by(&fix.candidate.parts) => Likeness::SameCode,
            _ if leaves_faults => Likeness::Different,
            Some((ours, real)) if ours.apart_from(real).is_some() => Likeness::Different,
            Some((_, real)) if real.is_exercised() => Likeness::SameBehaviour,
            _ => Likeness::Undecided,
        }
    }

    fn first_patch(&self) -> Option<FirstPatch> {
        let groups = self.searched.result.chosen.groups.iter();
        let firsts = groups.map(|(_, fixes)| &fixes[0]).collect_vec();
        let candidates = || firsts.iter().map(|it| &it.fix.candidate);
        let confidences = firsts.iter().map(|it| it.confidence.value());
        Some(FirstPatch {
            confidence: Confidence::new(confidences.reduce(f64::min)?),
            summary: candidates().map(|it| &it.summary).join(", and "),
            likeness: match firsts[..] {
                [only] => self.likeness(&only.fix),
                _ if self.real.is_made_by(candidates().flat_map(|it| &it.parts)) => {
                    Likeness::SameCode
                }
                _ if !self.searched.result.chosen.cures_all => Likeness::Different,
                // No generated call has met them together.
                _ => Likeness::Undecided,
            },
        })
    }

    fn rival(&self, fix: &ScoredFix) -> Rival {
        let Searched {
            diagnosis,
            suspects,
            result,
            ..
        } = self.searched;
        let (candidate, verdict) = (&fix.candidate, &fix.verdict);
        let edits = candidate
            .changes(diagnosis.program)
            .into_iter()
            .flat_map(|change| {
                let edits = change.edits.into_iter();
                edits.map(move |edit| (change.path.clone(), edit))
            });
        let mut firsts = result.chosen.groups.iter().map(|(_, fixes)| &fixes[0].fix);
        let mut features = suspects.features(candidate);
        features.extend(features::of_verdict(candidate, verdict, &diagnosis.faults));
        let passing = result.passing.iter().collect_vec();
        features.extend(rivals::features(fix, &passing, &diagnosis.faults));
        Rival {
            summary: candidate.summary.clone(),
            edits: edits.collect(),
            cures: verdict.cured.clone(),
            is_first: firsts.any(|it| it.candidate.parts == candidate.parts),
            likeness: self.likeness(fix),
            features,
        }
    }
}
