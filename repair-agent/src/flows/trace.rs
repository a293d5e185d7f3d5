//! `cargo repair trace` with no folder: records the tests.

use std::fs;

use itertools::Itertools;
use rayon::prelude::*;
use repair_lab::observe::trace;
use repair_lab::{Lab, Limits};
use repair_model::error::{Error, IoContext, Result};
use repair_model::evidence::Trace;
use repair_model::findings::count;

/// Runs each selected test with the trace on. Gives the trace, and remarks on the run.
pub fn run(lab: &Lab<'_>) -> Result<(Trace, Vec<String>)> {
    let suite = lab.build_suite()?;
    let tests = suite.ids().collect_vec();
    if tests.is_empty() {
        return Err(Error::Usage(
            "no tests to record: name a folder that holds a trace".into(),
        ));
    }
    let all = count(tests.len(), "test");
    lab.announce("Recording", all.clone());
    let folder = lab.temporary().join("trace");
    fs::create_dir(&folder).during("create", &folder)?;
    let variables = [("CONTRACTS_TRACE", folder.clone().into())];
    let fails = |test| {
        let finished = suite.run(test, &variables, Limits::for_test(lab.settings.budget))?;
        Ok(usize::from(!finished.passed()))
    };
    let failed = tests.into_par_iter().map(fails).sum::<Result<usize>>()?;
    let trace = trace::read(&folder)?;
    if trace.processes == 0 {
        return Err(Error::Usage(
            "the tests left no trace: they must run code that has contracts, \
             with the `trace` feature of `contracts-runtime` on"
                .into(),
        ));
    }
    let note =
        (failed > 0).then(|| format!("{failed} of {all} failed; `cargo repair` explains why"));
    Ok((trace, Vec::from_iter(note)))
}
