//! The values of any expressions at one point, while one test runs.

use std::ffi::OsString;
use std::time::Duration;

use repair_model::compiler::must_build;
use repair_model::error::Result;
use repair_model::evidence::TestId;
use repair_probe::TOLD;
use repair_syntax::source::{Program, Site, Weave};

use crate::{Finished, Lab, Limits, Mode, Suite};

/// What a test showed.
pub struct Inspection {
    /// For each visit of the point, each value as `Debug` writes it.
    pub visits: Vec<Vec<String>>,
    /// The test's process.
    pub finished: Finished,
}

/// Runs `test` for at most `time`, and evaluates `expressions` whenever it comes to `point`.
pub fn inspect(
    lab: &Lab<'_>,
    program: &Program,
    (suite, test): (&Suite, TestId),
    point: Site,
    expressions: &[String],
    time: Duration,
) -> Result<Inspection> {
    let tell = |(at, code)| {
        let value = format!("__repair::Shown(&&({code})).debug()");
        (
            format!(
                "if let Some(__telling) = __repair::telling() {{ __telling.tell({at}, {value}); }}"
            ),
            None,
        )
    };
    let mut weave = Weave::<()>::new(program);
    weave.at(point, expressions.iter().enumerate().map(tell).collect());
    must_build(&lab.build(
        &weave.finish().texts,
        Mode::Woven,
        &suite.targets_of([test]),
    )?)?;

    let path = lab.temporary().join("told");
    let variables = [(TOLD, OsString::from(&path))];
    let finished = suite.capture(test, &variables, Limits::for_test(time))?;
    // A test that never comes to the point leaves no file.
    let told = std::fs::read_to_string(&path).unwrap_or_default();
    let _ = std::fs::remove_file(&path);
    let mut visits: Vec<Vec<String>> = Vec::new();
    for (position, value) in told.lines().filter_map(|line| line.split_once(' ')) {
        match visits.last_mut() {
            Some(visit) if position != "0" => visit.push(value.to_owned()),
            _ => visits.push(vec![value.to_owned()]),
        }
    }
    Ok(Inspection { visits, finished })
}
