//! Gives a build of its own to each candidate that no switch can hold.

use std::time::{Duration, Instant};

use repair_model::candidate::{Candidate, texts};
use repair_model::compiler::Texts;
use repair_model::error::Result;
use repair_model::evidence::weave_steps;
use repair_model::verdict::Wave;
use repair_syntax::source::{Program, Weave};

use super::filter::LiveCandidates;
use super::generated::Challenge;
use super::runner::TestRunner;
use super::{Validator, schema};
use crate::observe::Probing;
use crate::{Mode, Target};

/// A rebuild costs as much as some hundred arms, so a wave spends it on its likeliest few.
const REBUILDS_PER_WAVE: usize = 16;
/// Beside a schema, a candidate in compile-time code is tried only if it is among this many of the likeliest.
const URGENT: usize = 8;
/// A build that runs a candidate may take this many times the time and the steps of the build with the
/// probes, and what is spare.
const BUILD_FACTOR: u32 = 4;
const SPARE_TIME: Duration = Duration::from_secs(5);
const SPARE_STEPS: u64 = 2_000_000;

impl Validator<'_> {
    /// Tries the likeliest of `live`, which a schema has turned away.
    pub(super) fn rebuild_misfits(
        &self,
        live: &LiveCandidates<'_>,
        wave: &mut Wave,
        deadline: Instant,
    ) -> Result<()> {
        let alone = live.iter().take(REBUILDS_PER_WAVE);
        for (&key, &(candidate, _)) in alone.take_while(|_| Instant::now() < deadline) {
            self.rebuild(key, candidate, wave)?;
        }
        Ok(())
    }

    /// Tries the likeliest of `live`, which lie in compile-time code, until one passes. The rest are postponed.
    ///
    /// If the wave `has_others`, more cheap candidates may be waiting, and those go first.
    pub(super) fn rebuild_compile_time(
        &self,
        mut live: LiveCandidates<'_>,
        has_others: bool,
        wave: &mut Wave,
        deadline: Instant,
    ) -> Result<()> {
        if !has_others {
            let (before, unused) = (live.len(), |_: &_| Ok(Vec::new()));
            self.with_filter(&unused, |filter| {
                let short = filter.cheap_to_clone(&live);
                filter.sift_by_clones(&mut live, &short)
            })?;
            wave.refused += before - live.len();
        }
        for (position, (key, (candidate, _))) in live.into_iter().enumerate() {
            let is_due = position < REBUILDS_PER_WAVE && (!has_others || key < URGENT);
            if is_due && wave.verdicts.is_empty() && Instant::now() < deadline {
                self.rebuild(key, candidate, wave)?;
            } else {
                wave.postponed.insert(key);
            }
        }
        Ok(())
    }

    /// Whether `targets` build, though `texts` may make a build script or a macro panic or loop.
    fn builds_with_limits(&self, texts: &Texts, targets: &[&Target]) -> Result<bool> {
        let probing = Probing {
            fuel: Some(self.evidence.build_steps * u64::from(BUILD_FACTOR) + SPARE_STEPS),
            ..Probing::default()
        };
        let time = self.evidence.build_time * (BUILD_FACTOR + targets.len() as u32) + SPARE_TIME;
        let counting = |(path, text): (&String, &String)| {
            let counted = with_steps(text).unwrap_or_else(|| text.clone());
            (path.clone(), counted)
        };
        let texts = texts.iter().map(counting).collect();
        self.lab
            .builds_confined(&texts, targets, &probing.variables(), time)
    }

    fn rebuild(&self, key: usize, candidate: &Candidate, wave: &mut Wave) -> Result<()> {
        let texts = texts(self.program, &candidate.parts);
        let probes = &self.evidence.probes;
        let mut functions = schema::changed_functions(self.program, candidate);
        let runs_in_build = functions.any(|it| probes.may_run_in_build(self.program, it));
        let builds = |targets: &[&Target]| {
            if runs_in_build {
                self.builds_with_limits(&texts, targets)
            } else {
                self.builds(&texts, Mode::Plain, targets)
            }
        };
        if !builds(&self.failing_targets())? {
            wave.refused += 1;
            return Ok(());
        }
        wave.compiled += 1;
        wave.tested += 1;
        let runner = TestRunner::new(self, false);
        let (cured, advance) = runner.cured(candidate, &[])?;
        if cured.is_empty() {
            wave.advances
                .extend((advance > 0).then_some((key, advance)));
        } else if builds(&self.suite.targets_of(self.suite.ids()))?
            && let Some(mut verdict) = runner.verdict(candidate, &[], cured)?
        {
            let builder = self.driver_builder();
            builder.build(&texts, &[])?;
            Challenge::new(self, builder).face(&[], &mut verdict)?;
            wave.verdicts.insert(key, verdict);
        }
        Ok(())
    }
}

/// The file `text` with a step in each round of its loops, if it parses and has any.
fn with_steps(text: &str) -> Option<String> {
    let program = Program::lone(text).ok()?;
    let mut weave = Weave::<()>::new(&program);
    for (id, function) in program.functions() {
        if !function.is_test && !function.may_be_constant() {
            weave_steps(&program, id, &mut weave);
        }
    }
    weave.finish().texts.into_values().next()
}
