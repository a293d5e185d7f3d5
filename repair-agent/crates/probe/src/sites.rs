//! What woven code calls: visits, the call stack, and the switches of a schema.
//!
//! `Recording::parse` reads the lines that it writes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::File;
use std::io::Write as _;
use std::ops::Range;
use std::panic;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::samples::{self, Purpose};
use crate::trail;

/// A site's samples beyond this many replace the last one, which is then always the latest.
const KEPT_SAMPLES: usize = 48;
/// Only the first so many calls that a test makes into the code are recorded.
pub const KEPT_ENTRIES: usize = 200;
const KEPT_STATES: usize = 20_000;
const KEPT_PANICS: u64 = 64;
const KEPT_FRAMES: usize = 64;

struct Environment {
    output: Option<std::ffi::OsString>,
    /// The arms of a schema that take the place of the original code.
    active: Vec<u32>,
    /// The sites of which every visit is written down, with the call of the driver that it lies in.
    watched: Vec<usize>,
    /// The number of steps after which the test counts as endless.
    fuel: u64,
    /// The number of steps after which it counts as passed.
    enough: u64,
    /// How many visits of each site are sampled.
    samples: u64,
    /// The steps at which every visit is sampled, besides.
    finale: Range<u64>,
    /// How many of the latest visits are kept in order.
    trail: usize,
    /// For each site: its visits, and the step of the latest.
    sites: Vec<[AtomicU64; 2]>,
}

struct Recorded {
    visited: Vec<usize>,
    samples: BTreeMap<usize, Vec<String>>,
    entries: usize,
    states: usize,
    lines: String,
}

static STEPS: AtomicU64 = AtomicU64::new(0);
/// The step at which a driver's current call is unwound.
static LAST_STEP: AtomicU64 = AtomicU64::new(0);
/// Which sites have followed which, hashed; how many such pairs there are; and the latest site.
static EDGES: [AtomicBool; 1 << 16] = {
    #[allow(clippy::declare_interior_mutable_const)] // Each item is meant to be a copy.
    const UNSEEN: AtomicBool = AtomicBool::new(false);
    [UNSEEN; 1 << 16]
};
static EDGE_COUNT: AtomicUsize = AtomicUsize::new(0);
static PREVIOUS: AtomicUsize = AtomicUsize::new(0);
static RECORDED: Mutex<Recorded> = Mutex::new(Recorded {
    visited: Vec::new(),
    samples: BTreeMap::new(),
    entries: 0,
    states: 0,
    lines: String::new(),
});

thread_local! {
    /// Set while a probe calls the user's code, which must then leave no mark.
    pub(super) static PROBING: Cell<bool> = const { Cell::new(false) };
    /// The site that each open frame is at, outermost first.
    static STACK: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// Stands for a running function or closure.
pub struct Frame(usize);

/// Opens a frame that is at `site`.
pub fn enter(site: usize) -> Frame {
    step();
    trail::ENTERED.set(!PROBING.get());
    Frame(with_stack(|stack| {
        stack.push(site);
        stack.len() - 1
    }))
}

impl Frame {
    /// Asks for the state in which a test calls into the code, which is when this frame is the first.
    pub fn entry(&self, site: usize) -> bool {
        let is_wanted = self.0 == 0 && !PROBING.get() && recorded().entries < KEPT_ENTRIES;
        is_wanted && samples::begin(site, Purpose::Entry)
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        with_stack(|stack| stack.truncate(self.0));
    }
}

/// Counts a visit of a `site` that has no values.
pub fn visit(site: usize) {
    if hit(site) {
        samples::sample(&[], &[]);
    }
}

/// Counts a visit of `site`, and says whether its values are wanted. If so, `sample` must follow.
pub fn hit(site: usize) -> bool {
    if PROBING.get() {
        return false;
    }
    with_stack(|stack| stack.last_mut().map(|top| *top = site).is_some());
    let now = step();
    let Some([visits, latest]) = environment().sites.get(site) else {
        return false;
    };
    trail::add("site", site, now);
    let earlier = count(visits) - 1;
    let edge = &EDGES[(PREVIOUS.load(Relaxed) * 251 + site) % EDGES.len()];
    PREVIOUS.store(site + 1, Relaxed);
    if !edge.load(Relaxed) {
        edge.store(true, Relaxed);
        EDGE_COUNT.fetch_add(1, Relaxed);
    }
    latest.store(now, Relaxed);
    if earlier == 0 {
        recorded().visited.push(site);
    }
    // A process that is killed, or overflows its stack, cannot write at its end.
    if now >= 256 && now.is_power_of_two() {
        flush();
    }
    if environment().watched.contains(&site) {
        return state(site);
    }
    let is_wanted = earlier < environment().samples || environment().finale.contains(&now);
    is_wanted && samples::begin(site, Purpose::Visit(now))
}

/// Asks for the values at `site`, however often it has been visited.
pub fn state(site: usize) -> bool {
    !PROBING.get() && recorded().states < KEPT_STATES && samples::begin(site, Purpose::State)
}

/// Records what became of the expression whose state was recorded last.
pub(super) fn record_forced(original: i128, value: i128) {
    let _ = writeln!(recorded().lines, "forced 0 0 0={original} 1={value}");
}

/// The active arm among `first..=last`, or 0 for the original code.
pub fn pick(first: u32, last: u32) -> u32 {
    step();
    let mut active = environment().active.iter().copied();
    active.find(|arm| (first..=last).contains(arm)).unwrap_or(0)
}

/// Records the `values` at one visit of `site`.
pub(super) fn record_sample(site: usize, purpose: Purpose, values: &str) {
    let mut recorded = recorded();
    match purpose {
        Purpose::Visit(step) => {
            let samples = recorded.samples.entry(site).or_default();
            samples.truncate(KEPT_SAMPLES - 1);
            samples.push(format!("sample {site} {step}{values}\n"));
        }
        Purpose::Entry => {
            recorded.entries += 1;
            let _ = writeln!(recorded.lines, "entry {site} 0{values}");
        }
        Purpose::State => {
            recorded.states += 1;
            let call = crate::executor::CALLS.load(Relaxed);
            let _ = writeln!(recorded.lines, "state {site} {call}{values}");
        }
    }
}

/// Counts a step, and stops a test that has used up its fuel, or has run for long enough.
pub fn step() -> u64 {
    if PROBING.get() {
        return 0;
    }
    let now = count(&STEPS);
    if now == LAST_STEP.load(Relaxed) && !std::thread::panicking() {
        panic!("{}", crate::wire::ENDLESS);
    }
    if now == environment().fuel {
        record_stack("endless", 0);
        flush();
        std::process::abort();
    }
    if now == environment().enough {
        std::process::exit(0);
    }
    now
}

/// Makes the code panic once it has taken `steps` more.
pub(super) fn allow_steps(steps: u64) {
    LAST_STEP.store(STEPS.load(Relaxed) + steps, Relaxed);
    PREVIOUS.store(0, Relaxed);
}

/// The steps so far.
pub(super) fn steps() -> u64 {
    STEPS.load(Relaxed)
}

/// How many of the latest visits the trail keeps.
pub(super) fn kept_visits() -> usize {
    environment().trail
}

/// How many frames are open.
pub(super) fn depth() -> usize {
    with_stack(|stack| stack.len())
}

/// The site that the innermost frame is at.
pub(super) fn current() -> Option<usize> {
    with_stack(|stack| stack.last().copied())
}

/// Grows whenever one site follows another for the first time.
pub(super) fn edges() -> usize {
    EDGE_COUNT.load(Relaxed)
}

/// The visits of all `sites` so far.
pub(super) fn visits(sites: &[usize]) -> u64 {
    sites
        .iter()
        .filter_map(|&site| environment().sites.get(site))
        .map(|[visits, _]| visits.load(Relaxed))
        .sum()
}

/// Adds one. Threads may lose a count, which matters less than the cost of a locked addition.
fn count(counter: &AtomicU64) -> u64 {
    let count = counter.load(Relaxed) + 1;
    counter.store(count, Relaxed);
    count
}

fn environment() -> &'static Environment {
    static ENVIRONMENT: OnceLock<Environment> = OnceLock::new();
    ENVIRONMENT.get_or_init(|| {
        let text = |name: &str| std::env::var(format!("CARGO_REPAIR_{name}")).unwrap_or_default();
        let number = |name: &str| text(name).parse().unwrap_or(0);
        install_hooks();
        Environment {
            output: std::env::var_os("CARGO_REPAIR_OUTPUT"),
            active: list(&text("ACTIVE")),
            watched: list(&text("WATCHED")),
            fuel: number("FUEL"),
            enough: number("ENOUGH"),
            samples: number("SAMPLES"),
            finale: number("FINALE_START")..number("FINALE_END"),
            trail: number("TRAIL") as usize,
            sites: (0..number("SITES")).map(|_| Default::default()).collect(),
        }
    })
}

fn list<T: std::str::FromStr>(text: &str) -> Vec<T> {
    text.split(',').filter_map(|it| it.parse().ok()).collect()
}

fn install_hooks() {
    extern "C" {
        fn atexit(callback: extern "C" fn()) -> std::ffi::c_int;
    }
    extern "C" fn at_exit() {
        flush();
    }
    static PANICS: AtomicU64 = AtomicU64::new(0);

    // SAFETY: this is the signature that C gives it, and the callback lives as long as the process.
    unsafe { atexit(at_exit) };
    if std::thread::panicking() {
        return;
    }
    let standard = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !PROBING.get() {
            if PANICS.fetch_add(1, Relaxed) < KEPT_PANICS {
                record_stack("panic", info.location().map_or(0, panic::Location::line));
                flush();
            }
            standard(info);
        }
    }));
}

fn record_stack(cause: &str, line: u32) {
    let sites: String = with_stack(|stack| {
        let innermost = stack.iter().rev().take(KEPT_FRAMES);
        innermost.map(|site| format!(" {site}")).collect()
    });
    let _ = writeln!(
        recorded().lines,
        "{cause} {line} {}{sites}",
        STEPS.load(Relaxed)
    );
}

/// Appends what has happened since the last call.
fn flush() {
    let (mut recorded, environment) = (recorded(), environment());
    let Some(path) = &environment.output else {
        return;
    };
    let mut text = std::mem::take(&mut recorded.lines);
    text.extend(
        std::mem::take(&mut recorded.samples)
            .into_values()
            .flatten(),
    );
    trail::write_out(&mut text);
    for &site in &recorded.visited {
        let [_, latest] = &environment.sites[site];
        let _ = writeln!(text, "visited {site} {}", latest.load(Relaxed));
    }
    let _ = writeln!(text, "steps 0 {}", STEPS.load(Relaxed));
    let file = File::options().create(true).append(true).open(path);
    let _ = file.and_then(|mut file| file.write_all(text.as_bytes()));
}

fn with_stack<T: Default>(action: impl FnOnce(&mut Vec<usize>) -> T) -> T {
    // The stack is gone while a thread's last destructors run.
    STACK
        .try_with(|stack| action(&mut stack.borrow_mut()))
        .unwrap_or_default()
}

fn recorded() -> MutexGuard<'static, Recorded> {
    RECORDED.lock().unwrap_or_else(PoisonError::into_inner)
}
