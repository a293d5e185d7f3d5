//! The `main` of a driver: reads its orders from a file, and appends its answers to another.
//!
//! Both hold lines of a word, a space and the rest. The orders are `seed`, `number`, `text`, `focus`,
//! `start`, `tame`, `known`, `calls`, `millis`, `samples` and `journal` for an exploration, or `replay`s.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::str::FromStr;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::excuse::PanicDocStatus;
use crate::executor::{Executor, Operation, CALLS, FUEL};
use crate::explorer::{fresh_id, Explorer};
use crate::random::Random;
use crate::wire::{CallOutcome, Step, Wire, ENDLESS};

/// The exit status after a call that took too long in code that counts no steps.
pub const HUNG: i32 = 97;
/// An exploration ends once nothing was new for this many calls, plus as many as came before.
const SATURATION: u64 = 600_000;
const PATIENCE: Duration = Duration::from_millis(1_500);

/// Runs the orders in the file that the first argument names, with answers going to the second.
pub fn drive(operations: &[Operation]) {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let orders = Orders(fs::read_to_string(&paths[0]).expect("the agent wrote the orders"));
    let mut answers = File::create(&paths[1]).expect("the agent's folder is writable");
    let mut answer = |line: String| {
        let written = answers.write_all((line + "\n").as_bytes());
        written.expect("there is room for answers");
    };
    std::thread::spawn(watch);

    let mut random = Random::new(orders.one("seed"));
    random.numbers = orders.all("number").collect();
    random.texts = orders.words("text").filter_map(String::decode).collect();
    if let Some(journal) = orders.words("journal").next() {
        let executor = Executor::new(operations, random, File::create(journal).ok(), false);
        let explorer = Explorer::new(executor, orders.all("focus").collect());
        return explore(explorer, &orders, &mut answer);
    }
    let mut executor = Executor::new(operations, random, None, true);
    executor.fuel = 4 * FUEL;
    for steps in orders.words("replay").filter_map(Vec::<Step>::decode) {
        let ran = executor.replay(&steps);
        let outcomes: Vec<_> = ran.into_iter().map(|(_, outcome)| outcome).collect();
        // A patch that loops tends to do so in every sequence, and need not be given long each time.
        if matches!(outcomes.last(), Some(CallOutcome::Failed(crash)) if crash.message == ENDLESS) {
            executor.fuel = (executor.fuel / 2).max(FUEL / 8);
        }
        answer(format!("outcomes {}", outcomes.encode()));
    }
    executor.reset();
}

fn explore(mut explorer: Explorer<'_>, orders: &Orders, answer: &mut dyn FnMut(String)) {
    let (start, time) = (Instant::now(), Duration::from_millis(orders.one("millis")));
    let (most_calls, most_samples): (u64, u64) = (orders.one("calls"), orders.one("samples"));
    let mut tame: HashSet<usize> = orders.all("tame").collect();
    for &operation in &tame {
        explorer.tallies[operation].is_tame = true;
    }
    explorer.seeds = orders.words("start").filter_map(Vec::decode).collect();
    // For each fault: how often it was met, and the least excused status that it was reported with.
    let known = orders.words("known").filter_map(String::decode);
    let mut met: HashMap<_, _> = known
        .map(|key| (key, (u64::MAX / 2, PanicDocStatus::Undocumented)))
        .collect();
    let (mut samples, mut reported) = (0, 0);
    let (mut called, mut failed) = (HashSet::new(), HashSet::new());
    // How much is known, and after how many calls it last grew.
    let mut progress = (0, 0);
    while explorer.calls < most_calls && start.elapsed() < time {
        let walk = explorer.walk();
        for step in &walk.steps {
            if called.insert(step.operation) {
                answer(format!("called {}", step.operation));
            }
        }
        if let (Some(_), Some(step)) = (&walk.crash, walk.steps.last()) {
            if failed.insert(step.operation) {
                answer(format!("failed {}", step.operation));
            }
        }
        // Samples are spread over the run, since its later sequences go deeper.
        let is_due =
            samples < most_samples && samples * (most_calls / most_samples) <= explorer.calls;
        let seen = walk.crash.as_ref().map(|crash| {
            let entry = met.entry(crash.key());
            let (count, doc_status) = entry.or_insert((0, PanicDocStatus::Excused));
            *count += 1;
            let earlier = std::mem::replace(doc_status, crash.doc_status.min(*doc_status));
            (*count, earlier)
        });
        if walk.is_in_focus && seen.map_or(is_due, |(count, _)| count <= most_samples / 10) {
            samples += u64::from(seen.is_none());
            let observations = explorer.observations(fresh_id(&walk.steps)).encode();
            answer(format!("sample {}{observations}", walk.steps.encode()));
        }
        if let (Some(crash), Some((count, doc_status))) = (&walk.crash, seen) {
            let is_excess =
                (crash.message == ENDLESS || crash.is_exhaustion()) && explorer.tame(&walk.steps);
            // Another start may shrink to less, so each fault is tried a few times.
            let is_news = crash.doc_status < doc_status
                || (crash.doc_status != PanicDocStatus::Excused && [8, 64].contains(&count));
            if is_excess && crash.message == ENDLESS {
                met.remove(&crash.key());
            } else if is_news {
                if let Some((steps, crash)) = explorer.shrink(walk.steps, crash) {
                    let outcome = CallOutcome::Failed(crash);
                    answer(format!("fault {}|{}", steps.encode(), outcome.encode()));
                }
            }
        }
        for (operation, tally) in explorer.tallies.iter().enumerate() {
            if tally.is_tame && tame.insert(operation) {
                answer(format!("tame {operation}"));
            }
        }
        let novelty = explorer.novelty() + met.len();
        if std::mem::replace(&mut progress.0, novelty) != novelty {
            progress.1 = explorer.calls;
        } else if explorer.calls > SATURATION + 2 * progress.1 {
            answer("saturated ".to_owned());
            break;
        }
        if explorer.calls - reported > 2_000 {
            answer(format!("calls {}", explorer.calls - reported));
            reported = explorer.calls;
        }
        // With nothing that can be called, no walk makes a call.
        if explorer.calls == 0 && start.elapsed() > PATIENCE {
            break;
        }
    }
    answer(format!("calls {}", explorer.calls - reported));
    explorer.executor.reset();
}

fn watch() {
    loop {
        let before = CALLS.load(Relaxed);
        std::thread::sleep(PATIENCE);
        if CALLS.load(Relaxed) == before {
            std::process::exit(HUNG);
        }
    }
}

struct Orders(String);

impl Orders {
    fn words<'a>(&'a self, word: &'a str) -> impl Iterator<Item = &'a str> {
        let lines = self.0.lines();
        lines.filter_map(move |line| line.strip_prefix(word)?.strip_prefix(' '))
    }

    fn all<'a, T: FromStr>(&'a self, word: &'a str) -> impl Iterator<Item = T> + 'a {
        self.words(word).filter_map(|rest| rest.parse().ok())
    }

    fn one<T: FromStr + Default>(&self, word: &str) -> T {
        self.all(word).next().unwrap_or_default()
    }
}
