//! Runs a driver, starting it again whenever a call kills it.

use std::ffi::OsString;
use std::fmt::Display;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use itertools::Itertools;
use repair_model::compiler::Texts;
use repair_model::error::{Error, IoContext, Result};
use repair_model::evidence::Probes;
use repair_model::generated::Sequence;
use repair_model::options::Settings;
use repair_probe::wire::{CallOutcome, Crash, ENDLESS, Step, Wire};
use repair_probe::{has_large_number, shrink};
use repair_syntax::source::{Node, Program, SiteId};

use super::literals::Literals;
use super::{Api, DriverBuilder, Exploration, FailingSequence};
use crate::cargo::launch::Launch;
use crate::{Ending, Finished, Lab, Limits, interrupt};

/// Arguments are leaked, so no one process explores for longer than this.
const LONGEST_ROUND: Duration = Duration::from_secs(15);
const MOST_SEEDS: usize = 300;
/// A replay that has died this often gives no outcome for its remaining sequences.
const MOST_DEATHS: usize = 3;

/// A built driver.
pub struct Driver<'a> {
    lab: &'a Lab<'a>,
    launch: Launch,
    variables: Vec<(&'static str, OsString)>,
}

/// How to explore.
#[derive(Debug, Clone)]
pub struct ExplorationPlan<'a> {
    /// Decides everything that is drawn.
    pub seed: u64,
    /// It stops after this long.
    pub time: Duration,
    /// It stops after this many calls.
    pub calls: u64,
    /// Whether to leave out large numbers, on which even right code may fail.
    pub is_tame: bool,
    /// Sequences that run one of these sites are favoured, and sampled.
    pub focus: &'a [SiteId],
    /// How many passing sequences to sample.
    pub samples: usize,
    /// The tests to start from, whose literals are favoured too; if none, all tests.
    pub examples: &'a [Node<'a>],
}

impl<'a> ExplorationPlan<'a> {
    /// A short exploration of the code at `focus`. Its count of calls, unlike a time, is the same on every machine.
    pub fn focused(settings: &Settings, focus: &'a [SiteId]) -> Self {
        Self {
            seed: settings.seed,
            time: (settings.budget / 12).max(Duration::from_secs(1)),
            calls: 20_000,
            is_tame: true,
            focus,
            samples: 200,
            examples: &[],
        }
    }
}

impl<'a> Driver<'a> {
    /// Builds a driver on source that counts its visits.
    pub fn counting(lab: &'a Lab<'a>, program: &Program, api: &mut Api) -> Result<Option<Self>> {
        let mut probes = Probes::counting(program, program.functions().map(|(id, _)| id));
        probes.build(program, &|texts| lab.build_library(&api.library, texts))?;
        Self::build(lab, api, &probes.texts(program))
    }

    /// Builds a driver on `texts`. Operations that the compiler refuses go to `api.skipped`.
    ///
    /// `None` if nothing is left to call.
    pub fn build(lab: &'a Lab<'a>, api: &mut Api, texts: &Texts) -> Result<Option<Self>> {
        let builder = DriverBuilder::new(lab, Some(api.clone()));
        builder.build(texts, &[])?;
        let (sifted, driver) = builder.finish();
        *api = sifted.expect("the builder was given one");
        Ok(driver)
    }

    /// The driver of `launch`, moved to where later builds leave it be.
    pub(super) fn keep(lab: &'a Lab<'a>, mut launch: Launch) -> Result<Self> {
        if let Some(binary) = &mut launch.binary {
            let name = format!("driver-{}", lab.builds());
            let extension = binary.extension().unwrap_or_default();
            let kept = lab.temporary().join(name).with_extension(extension);
            fs::rename(&binary, &kept)
                .or_else(|_| fs::copy(&binary, &kept).map(drop))
                .during("copy", &binary)?;
            *binary = kept;
        }
        Ok(Self {
            lab,
            launch,
            variables: Vec::new(),
        })
    }

    /// The same driver, with `variables` in its environment.
    pub fn with_variables(&self, variables: &[(&'static str, OsString)]) -> Self {
        Self {
            lab: self.lab,
            launch: self.launch.clone(),
            variables: variables.to_vec(),
        }
    }

    /// Two explorations side by side, with different seeds.
    pub fn explore_twice(
        &self,
        program: &Program,
        api: &Api,
        plan: &ExplorationPlan<'_>,
    ) -> Result<Exploration> {
        let other = ExplorationPlan {
            seed: !plan.seed,
            ..*plan
        };
        let explore = |plan| self.explore(program, api, plan);
        let (first, second) = rayon::join(|| explore(plan), || explore(&other));
        Ok(first?.merge(second?))
    }

    /// Grows sequences at random.
    pub fn explore(
        &self,
        program: &Program,
        api: &Api,
        plan: &ExplorationPlan<'_>,
    ) -> Result<Exploration> {
        let fixed = fixed_orders(program, api, plan);
        let mut exploration = Exploration::default();
        if plan.is_tame {
            exploration.tame = (0..api.operations.len()).collect();
        }
        let start = Instant::now();
        let sites = program.sites().count().to_string();
        let variables = [("CARGO_REPAIR_SITES", sites.into())];
        let mut deaths = 0;
        for round in 0_u64.. {
            let time = LONGEST_ROUND.min(plan.time.saturating_sub(start.elapsed()));
            if time.is_zero()
                || exploration.is_saturated
                || exploration.calls >= plan.calls
                || (plan.is_tame && deaths > MOST_DEATHS)
            {
                break;
            }
            let journal = self.file("journal");
            let orders = format!(
                "journal {}\nseed {}\nmillis {}\ncalls {}\nsamples {}\n{fixed}{}{}",
                journal.file_name().unwrap_or_default().display(),
                plan.seed.wrapping_add(round << 32),
                time.as_millis(),
                plan.calls - exploration.calls,
                plan.samples.saturating_sub(exploration.samples.len()),
                order_each("tame", &exploration.tame),
                order_each("known", exploration.found.keys().map(Wire::encode)),
            );
            let (finished, answers) = self.run(&orders, &variables, time)?;
            answers.iter().for_each(|line| _ = exploration.read(line));
            let Some(finished) = finished else { break };
            let journal = fs::read_to_string(&journal).unwrap_or_default();
            let last = journal.lines().next().and_then(Vec::decode);
            match last.filter(|_| !finished.passed()) {
                Some(steps) => self.examine_death(api, steps, &finished, &mut exploration)?,
                None if exploration.calls == 0 || !finished.passed() => break,
                None => {}
            }
            deaths += usize::from(!finished.passed());
        }
        Ok(exploration)
    }

    /// The outcomes of each sequence, up to its first failure; none for one that was not reached.
    pub fn replay(
        &self,
        sequences: &[Sequence],
        variables: &[(&str, OsString)],
    ) -> Result<Vec<Vec<CallOutcome>>> {
        let mut outcomes = Vec::new();
        for _ in 0..MOST_DEATHS {
            let remaining = &sequences[outcomes.len()..];
            let orders = order_each("replay", remaining.iter().map(Wire::encode));
            let (finished, answers) = self.run(&orders, variables, Duration::from_secs(10))?;
            let finished = finished.ok_or(Error::Interrupted)?;
            let replayed = answers.iter().filter_map(|it| it.strip_prefix("outcomes "));
            outcomes.extend(replayed.filter_map(Vec::decode));
            if outcomes.len() < sequences.len() {
                outcomes.push(vec![CallOutcome::Failed(death(&finished))]);
            }
            if outcomes.len() >= sequences.len() {
                break;
            }
        }
        outcomes.resize(sequences.len(), Vec::new());
        Ok(outcomes)
    }

    /// A death through a large number only tames its operation. Any other is a fault, if it recurs.
    fn examine_death(
        &self,
        api: &Api,
        steps: Sequence,
        finished: &Finished,
        exploration: &mut Exploration,
    ) -> Result<()> {
        let large = steps.iter().filter(|step| has_large_number(step));
        let large = large.map(|step| step.operation).collect_vec();
        let name = steps.last().map_or("", |step| api.title(step.operation));
        let crash = Crash {
            file: name.to_owned(),
            ..death(finished)
        };
        exploration.tame.extend(&large);
        if exploration.found.contains_key(&crash.key())
            || (!large.is_empty() && crash.message == ENDLESS)
        {
            return Ok(());
        }
        if crash.is_exhaustion() {
            exploration.add(FailingSequence { steps, crash });
            return Ok(());
        }
        let mut error = Ok(());
        let mut dies = |steps: &[Step]| match self.replay(&[steps.to_vec()], &[]) {
            Ok(outcomes) => {
                matches!(&outcomes[0][..], [CallOutcome::Failed(it)] if it.file.is_empty())
            }
            Err(cause) => {
                error = Err(cause);
                false
            }
        };
        if dies(&steps) {
            let attempts = if crash.message == ENDLESS { 2 } else { 40 };
            let without_steps = |smaller: &[_]| {
                (smaller.len() < steps.len() && dies(smaller)).then(|| smaller.to_vec())
            };
            let steps = shrink::shrink(steps.clone(), attempts, without_steps);
            exploration.add(FailingSequence { steps, crash });
        }
        error
    }

    /// How the driver ended, unless Ctrl-C ended it, and what it had answered by then.
    fn run(
        &self,
        orders: &str,
        variables: &[(&str, OsString)],
        time: Duration,
    ) -> Result<(Option<Finished>, Vec<String>)> {
        let (input, output) = (self.file("orders"), self.file("answers"));
        fs::write(&input, orders).during("write", &input)?;
        let limits = Limits {
            memory: Some(2 << 30),
            ..Limits::for_test(time + Duration::from_secs(5))
        };
        let files = [input.as_os_str(), output.as_os_str()];
        let variables = [variables, &self.variables].concat();
        let start = Instant::now();
        let finished = self.lab.run_driver(&self.launch, files, &variables, limits);
        let finished = interrupt::survive(finished)?;
        log::trace!("a driver ran for {:.2?}", start.elapsed());
        let answers = fs::read_to_string(&output).unwrap_or_default();
        let _ = [input, output].map(fs::remove_file);
        let lines = answers.split_inclusive('\n');
        let whole = lines.filter_map(|line| line.strip_suffix('\n'));
        Ok((finished, whole.map(str::to_owned).collect()))
    }

    fn file(&self, role: &str) -> PathBuf {
        static FILES: AtomicUsize = AtomicUsize::new(0);
        let number = FILES.fetch_add(1, Ordering::Relaxed);
        self.lab.temporary().join(format!("{role}-{number}"))
    }
}

/// The orders that are the same in each round: literals, the tests to start from, and the focus.
fn fixed_orders(program: &Program, api: &Api, plan: &ExplorationPlan<'_>) -> String {
    let literals = Literals::of(program, &api.library.folder, plan.examples);
    let mut tests = plan.examples.to_vec();
    if tests.is_empty() {
        let all = program.functions().filter(|(_, it)| it.is_test);
        tests.extend(all.map(|(_, test)| program.node(test.body)));
    }
    let seeds = tests.into_iter().map(|body| api.seed(body));
    let seeds = seeds.filter(|steps| !steps.is_empty()).take(MOST_SEEDS);
    order_each("number", literals.numbers)
        + &order_each("text", literals.texts.iter().map(Wire::encode))
        + &order_each("start", seeds.map(|steps| steps.encode()))
        + &order_each("focus", plan.focus.iter().map(|site| site.0))
}

/// One line of orders for each of `values`.
fn order_each(keyword: &str, values: impl IntoIterator<Item: Display>) -> String {
    let line = |value| format!("{keyword} {value}\n");
    values.into_iter().map(line).collect()
}

/// Why a driver died.
fn death(finished: &Finished) -> Crash {
    let mut lines = finished.stderr.lines();
    let allocation = lines.rfind(|line| line.starts_with("memory allocation of"));
    let message = match finished.ending {
        Ending::TimedOut | Ending::Exited(repair_probe::HUNG) => ENDLESS,
        _ if finished.stderr.contains("overflowed its stack") => "the call overflows its stack",
        _ => allocation.unwrap_or("the call ends the process"),
    };
    Crash {
        message: message.to_owned(),
        ..Crash::default()
    }
}
