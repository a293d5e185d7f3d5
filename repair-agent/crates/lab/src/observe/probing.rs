//! Tells the probes what to do in one run, and reads back what they wrote.

use std::ffi::OsString;
use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use repair_model::error::{IoContext, Result};
use repair_model::evidence::{Recording, Trace};
use repair_probe::Force;
use repair_syntax::source::{Program, SiteId};

use crate::Lab;

/// An environment variable.
type EnvVar = (&'static str, OsString);

/// What the probes are to do in one run.
#[derive(Debug, Clone, Default)]
pub struct Probing<'a> {
    /// The arms of the schema to switch on.
    pub active: &'a [usize],
    /// The number of steps after which the run is stopped.
    pub fuel: Option<u64>,
    /// The number of steps after which it counts as passed.
    pub enough: Option<u64>,
    /// The number of sites in the program, if visits are to be counted.
    pub sites: usize,
    /// How many visits of each site to sample.
    pub samples: u64,
    /// The steps at which to sample every visit, besides.
    pub finale: Range<u64>,
    /// How many of the latest visits to keep in order.
    pub trail: usize,
    /// The sites whose visits are all recorded, as states.
    pub watched: &'a [SiteId],
    /// What becomes of the evaluations of a hole.
    pub forced: &'a [Force],
}

impl Probing<'_> {
    /// Counts all visits, and records the values at the first `samples` of each site.
    pub fn everything(program: &Program, samples: u64) -> Self {
        Self {
            sites: program.sites().count(),
            samples,
            ..Self::default()
        }
    }

    /// The same, and keeps a trail: a long one of a run that `fails`, as the cause may lie far back.
    pub fn following(program: &Program, samples: u64, fails: bool) -> Self {
        Self {
            trail: if fails { 20_000 } else { 1_500 },
            ..Self::everything(program, samples)
        }
    }

    /// Switches the arms `active` on, and asks for nothing else.
    pub fn switching(active: &[usize]) -> Probing<'_> {
        Probing {
            active,
            ..Probing::default()
        }
    }

    /// Calls `run` with the environment for a recorded process.
    pub fn record<T>(
        &self,
        lab: &Lab<'_>,
        run: impl FnOnce(&[EnvVar]) -> Result<T>,
    ) -> Result<(T, Recording)> {
        let path = fresh_path(lab);
        let mut variables = self.variables();
        variables.push(("CARGO_REPAIR_OUTPUT", path.clone().into()));
        let result = run(&variables)?;
        // A test that reaches no probe leaves no file.
        let text = fs::read_to_string(&path).unwrap_or_default();
        let _ = fs::remove_file(&path);
        Ok((result, Recording::parse(&text)))
    }

    /// The same, with the contracts' trace on.
    pub fn trace<T>(
        &self,
        lab: &Lab<'_>,
        run: impl FnOnce(&[EnvVar]) -> Result<T>,
    ) -> Result<(T, Recording, Trace)> {
        let folder = fresh_path(lab);
        fs::create_dir(&folder).during("create", &folder)?;
        let (result, recording) = self.record(lab, |variables| {
            // The probes keep the stack, at no cost.
            let tracing = [
                ("CONTRACTS_TRACE", folder.clone().into()),
                ("RUST_LIB_BACKTRACE", "0".into()),
            ];
            run(&[variables, &tracing].concat())
        })?;
        Ok((result, recording, super::trace::read(&folder)?))
    }

    /// The variable that switches the arms `active` on.
    pub fn switch(active: &[usize]) -> EnvVar {
        ("CARGO_REPAIR_ACTIVE", active.iter().join(",").into())
    }

    /// The environment that tells the probes so.
    pub fn variables(&self) -> Vec<EnvVar> {
        let (fuel, enough) = (self.fuel.unwrap_or(0), self.enough.unwrap_or(0));
        let watched = self.watched.iter().map(|site| site.0).join(",");
        let forced = self.forced.iter().map(Force::encode).join(",");
        vec![
            Self::switch(self.active),
            ("CARGO_REPAIR_FUEL", fuel.to_string().into()),
            ("CARGO_REPAIR_ENOUGH", enough.to_string().into()),
            ("CARGO_REPAIR_SITES", self.sites.to_string().into()),
            ("CARGO_REPAIR_SAMPLES", self.samples.to_string().into()),
            (
                "CARGO_REPAIR_FINALE_START",
                self.finale.start.to_string().into(),
            ),
            (
                "CARGO_REPAIR_FINALE_END",
                self.finale.end.to_string().into(),
            ),
            ("CARGO_REPAIR_TRAIL", self.trail.to_string().into()),
            ("CARGO_REPAIR_WATCHED", watched.into()),
            ("CARGO_REPAIR_FORCED", forced.into()),
            // Without optimisation, a frame holds the locals of all its arms and probes.
            ("RUST_MIN_STACK", (32 << 20).to_string().into()),
        ]
    }
}

fn fresh_path(lab: &Lab<'_>) -> PathBuf {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let number = RUNS.fetch_add(1, Ordering::Relaxed);
    lab.temporary().join(format!("run-{number}"))
}
