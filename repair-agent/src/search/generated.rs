//! Generated calls around the faults of a repair run, and how to speak of what they did.

use std::time::Duration;

use itertools::Itertools;

use super::Run;
use crate::diagnose::{self, Fault};
use crate::error::Result;
use crate::explore::{self, Api, Corpus, Difference, Driver, Effort, Exploration, Sequence};
use crate::findings::{Event, Finding, Reproducer};
use crate::observe::Evidence;
use crate::probe::excuse::Standing;
use crate::probe::wire::Outcome;
use crate::source::{Program, SiteId};

/// For each of two explorations. Counts, unlike times, give the same sequences on every machine.
const CALLS: u64 = 20_000;
const SAMPLES: usize = 200;
/// How many passing and failing sequences are watched for the diagnosis.
const WATCHED: [usize; 2] = [24, 8];
const FUNCTIONS_IN_FOCUS: usize = 4;

/// The sequences that patches will face, and the driver that has the probes in it.
pub struct Generated<'a> {
    pub corpus: Corpus,
    pub driver: Driver<'a>,
}

/// Explores around `faults`, adds some runs to `evidence`, and gives the sequences that patches will
/// face; or else the reason why there are none.
pub fn around<'a>(
    run: &'a Run<'_>,
    program: &Program,
    evidence: &mut Evidence,
    faults: &[Fault],
) -> Result<Result<Generated<'a>, &'static str>> {
    let suspects = |fault: &Fault| {
        let functions = fault.by_suspicion().map(|site| program[site].function);
        functions.unique().take(FUNCTIONS_IN_FOCUS).collect_vec()
    };
    let functions = faults.iter().flat_map(suspects).unique().collect_vec();
    let focus = functions
        .iter()
        .filter_map(|&it| program.entry(it))
        .collect_vec();
    let libraries = run.lab.libraries();
    let home = functions.first().and_then(|&it| program[it].module.first());
    let Some(library) = libraries
        .iter()
        .find(|it| Some(&it.name) == home)
        .or(libraries.first())
    else {
        return Ok(Err("there is no library to call"));
    };
    (run.events)(Event::Stage("Exploring", "around the failure".into()));
    let mut api = Api::read(program, library, run.settings);
    let Some(driver) = Driver::build(&run.lab, &mut api, &evidence.probes.texts(program))? else {
        return Ok(Err("no public function can be called"));
    };
    let tests = evidence
        .failing()
        .filter_map(|it| program.test_named(&it.name));
    let examples = tests.map(|test| program.node(test.body)).collect_vec();
    let effort = Effort {
        examples: &examples,
        ..focused(run, &focus)
    };
    let exploration = twice(program, &api, &driver, &effort)?;
    if exploration.samples.is_empty() {
        return Ok(Err("no generated call reaches the suspect code"));
    }
    log::debug!(
        "{} calls gave {} sequences",
        exploration.calls,
        exploration.samples.len()
    );
    let corpus = Corpus::new(program, api, &driver, exploration)?;
    let targets = faults
        .iter()
        .filter_map(|fault| fault.signature.clone())
        .collect_vec();
    evidence.generated = corpus.watch(&run.lab, program, &driver, &targets, WATCHED)?;
    log::debug!("{} of them were watched", evidence.generated.len());
    Ok(Ok(Generated { corpus, driver }))
}

/// A short exploration of the code at `focus`.
pub fn focused<'a>(run: &Run<'_>, focus: &'a [SiteId]) -> Effort<'a> {
    let time = (run.settings.budget / 12).max(Duration::from_secs(1));
    Effort {
        seed: run.settings.seed,
        time,
        calls: CALLS,
        is_tame: true,
        focus,
        samples: SAMPLES,
        examples: &[],
    }
}

/// Two explorations side by side, with different seeds.
pub fn twice(
    program: &Program,
    api: &Api,
    driver: &Driver<'_>,
    effort: &Effort<'_>,
) -> Result<Exploration> {
    let other = Effort {
        seed: !effort.seed,
        ..effort.clone()
    };
    let (first, second) = rayon::join(
        || driver.explore(program, api, effort),
        || driver.explore(program, api, &other),
    );
    Ok(first?.merge(second?))
}

/// The fault in which `steps` end, with the test that shows it.
pub fn finding(
    run: &Run<'_>,
    program: &Program,
    api: &Api,
    driver: &Driver<'_>,
    steps: &Sequence,
    standing: Standing,
) -> Result<Option<Finding>> {
    let watched = explore::watch(&run.lab, program, driver, steps, true)?;
    if !watched.failed() {
        return Ok(None);
    }
    let mut finding = super::summary::finding(program, &diagnose::symptom(program, &watched));
    let (name, called) = (
        api.test_name(steps),
        steps.last().map_or("", |step| api.title(step.operation)),
    );
    if standing == Standing::Unsure {
        finding.explanation.push(format!(
            "possibly documented: `{called}` may panic, under a condition that cannot be checked"
        ));
    }
    let text = api.test_file(&[(&name, steps)]);
    finding.reproducer = Some(Reproducer {
        folder: api.library.folder.clone(),
        name,
        text,
    });
    Ok(Some(finding))
}

/// Says that some calls give one thing, and not another.
pub fn contrast(corpus: &Corpus, difference: &Difference) -> String {
    let say = |outcome: &Outcome| match outcome {
        Outcome::Returned(value) if value.is_empty() => "a normal return".to_owned(),
        Outcome::Returned(value) if value.chars().count() > 60 => {
            format!("`{}…`", value.chars().take(60).collect::<String>())
        }
        Outcome::Returned(value) => format!("`{value}`"),
        Outcome::Invalid => "a refusal".to_owned(),
        Outcome::Failed(_) => "a panic".to_owned(),
    };
    let calls = corpus.api.phrase(difference.steps(&corpus.sequences));
    let before = difference
        .before
        .iter()
        .map(|it| format!(", not {}", say(it)))
        .join("");
    format!("`{calls}` gives {}{before}", say(&difference.after))
}

/// Reproducers that are to run among the user's tests while they are repaired.
pub struct Tests<'a> {
    api: &'a Api,
    named: Vec<(String, Sequence)>,
}

impl<'a> Tests<'a> {
    pub fn new(api: &'a Api) -> Self {
        Self {
            api,
            named: Vec::new(),
        }
    }

    /// Makes `steps` a test of `finding`.
    pub fn add(&mut self, steps: Sequence, finding: &mut Finding) {
        let name = format!("{}_{}", self.api.test_name(&steps), self.named.len() + 1);
        finding.tests.push(name.clone());
        self.named.push((name, steps));
    }

    /// Adds them to the scratch copy, as one test binary.
    pub fn install(self, run: &Run<'_>) -> Result<()> {
        if self.named.is_empty() {
            return Ok(());
        }
        let tests = self
            .named
            .iter()
            .map(|(name, steps)| (name.as_str(), &steps[..]));
        let file = self.api.test_file(&tests.collect_vec());
        run.lab
            .add_test(&self.api.library, "generated_by_repair", &file)
    }
}
