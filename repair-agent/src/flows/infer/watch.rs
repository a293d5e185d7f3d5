//! Records the calls that the tests and some explorations make.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use rayon::prelude::*;
use repair_lab::explore::{Api, Driver, Exploration, ExplorationPlan};
use repair_lab::{Lab, Limits, Mode, Suite};
use repair_mining::infer::{CallOrigin, Calls, Clause, Inference, Subjects};
use repair_model::error::Result;
use repair_model::evidence::{TestId, TestOutcome};
use repair_model::findings::count;
use repair_probe::calls::{CALLS_FILE, MOST_CALLS};
use repair_syntax::source::Program;

use super::dependency;

/// Explorations with a seed each; every other one has extreme numbers too.
const EXPLORATIONS: u64 = 4;
/// The most calls that are recorded of one test, and of one exploration.
const MOST_IN_TEST: usize = 2_000;
const MOST_IN_EXPLORATION: usize = 200_000;

/// What was seen.
#[derive(Default)]
pub struct Watched {
    pub calls: Calls,
    /// The titles of the functions that generated calls reached.
    pub reached: HashSet<String>,
    /// The round trips that held.
    pub laws: Vec<Clause>,
}

/// Weaves probes into `subjects`, and runs the tests and the explorations.
pub fn watch(
    lab: &Lab<'_>,
    program: &Program,
    suite: &Suite,
    outcomes: &[TestOutcome],
    subjects: &mut Subjects,
    inference: &mut Inference,
) -> Result<Watched> {
    let libraries = lab.libraries();
    let targets = suite.targets_of(suite.ids());
    let texts = subjects.weave(program, &|texts| {
        // Most probes that fail do so in a library, which builds sooner than its tests.
        let build = |library| lab.build_library(library, texts);
        let errors: Vec<_> = libraries.iter().map(build).flatten_ok().try_collect()?;
        if errors.is_empty() && !targets.is_empty() {
            return lab.build(texts, Mode::Woven, &targets);
        }
        Ok(errors)
    })?;

    let mut watched = Watched::default();
    let passing = suite.ids().filter(|it| outcomes[it.0].failure.is_none());
    let tests = passing.collect_vec().into_par_iter().map(|test: TestId| {
        let log = CallLog::new(lab, &format!("test-{}", test.0), MOST_IN_TEST);
        let limits = Limits::for_test(outcomes[test.0].time * 10 + Duration::from_secs(3));
        suite.run(test, &log.variables, limits)?;
        Ok((origin(program, &suite[test].name), log.take()))
    });
    for (origin, text) in tests.collect::<Result<Vec<_>>>()? {
        watched.calls.read(subjects, origin, &text);
    }

    for library in libraries.iter().filter(|_| lab.settings.explores) {
        let mut api = Api::read(program, library, lab.settings);
        let Some(driver) = Driver::build(lab, &mut api, &texts)? else {
            let name = &library.name;
            inference.notes.push(format!(
                "the evidence for `{name}` is the tests alone, as no public function can be called"
            ));
            continue;
        };
        let functions = count(api.size(), "function");
        lab.announce("Exploring", format!("{functions} of `{}`", library.name));
        let explorations = (0..EXPLORATIONS).into_par_iter().map(|number| {
            let log = CallLog::new(lab, &format!("exploration-{number}"), MOST_IN_EXPLORATION);
            let plan = ExplorationPlan {
                is_tame: number % 2 == 0,
                ..plan(lab, &api, number)
            };
            let driver = driver.with_variables(&log.variables);
            Ok((driver.explore(program, &api, &plan)?, log.take()))
        });
        let mut all = Exploration::default();
        for (made, text) in explorations.collect::<Result<Vec<_>>>()? {
            watched.calls.read(subjects, CallOrigin::Generated, &text);
            all = all.merge(made);
        }
        inference.calls += all.calls;
        let called = api.titles().filter(|(it, _)| all.called.contains(it));
        watched
            .reached
            .extend(called.map(|(_, title)| title.to_owned()));
        for (position, name, function) in api.round_trips() {
            if let Some(root) = dependency::root(lab, program, library)
                && all.always_returned(position)
            {
                watched
                    .laws
                    .push(Clause::law(root.root().id(), name, function));
            }
        }
    }
    Ok(watched)
}

/// The exploration of this `number`. Its count of calls, unlike a time, is the same on every machine.
pub fn plan(lab: &Lab<'_>, api: &Api, number: u64) -> ExplorationPlan<'static> {
    ExplorationPlan {
        seed: lab.settings.seed ^ (number << 48),
        time: (lab.settings.budget / 10).max(Duration::from_secs(1)),
        calls: (1_000 * api.size() as u64).clamp(10_000, 50_000),
        is_tame: true,
        focus: &[],
        samples: 0,
        examples: &[],
    }
}

fn origin(program: &Program, test: &str) -> CallOrigin {
    let name = test.rsplit("::").next();
    let mut tests = program
        .functions()
        .filter(|(_, it)| it.is_test && Some(&*it.name) == name);
    let expects_words = tests.any(|(_, function)| {
        let attribute = program
            .node(function.node)
            .text()
            .split_once("#[should_panic");
        attribute.is_some_and(|(_, rest)| !rest.starts_with(']'))
    });
    if expects_words {
        CallOrigin::TestOfMessage
    } else {
        CallOrigin::Test
    }
}

/// A file for the probes to write to.
struct CallLog {
    path: PathBuf,
    variables: [(&'static str, OsString); 2],
}

impl CallLog {
    fn new(lab: &Lab<'_>, name: &str, most: usize) -> Self {
        let path = lab.temporary().join(format!("calls-{name}"));
        let variables = [
            (CALLS_FILE, path.clone().into()),
            (MOST_CALLS, most.to_string().into()),
        ];
        Self { path, variables }
    }

    /// A process that reaches no probe leaves no file.
    fn take(self) -> String {
        let text = fs::read_to_string(&self.path).unwrap_or_default();
        let _ = fs::remove_file(&self.path);
        text
    }
}
