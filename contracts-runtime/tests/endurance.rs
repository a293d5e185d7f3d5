//! The trace and the hooks under load: threads, processes, a kill, and millions of calls.
//!
//! The trace belongs to a process, so each test starts this binary again on one of the workloads.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, fs, thread};

use contracts_runtime::records::{Call, Record};
use contracts_runtime::{Policy, invariant, query, repair, set_handler, with_policy};

/// Unoptimized, ten million traced calls take most of a minute. `cargo test --release` makes them all.
const MANY: u64 = if cfg!(debug_assertions) {
    1_000_000
} else {
    10_000_000
};

#[derive(Default)]
struct Dial(u64);

#[invariant(self.0 != u64::MAX, "in range", always)]
impl Dial {
    #[query]
    pub fn is_even(&self) -> bool {
        self.0.is_multiple_of(2)
    }

    pub fn turn(&mut self) {
        self.0 += 1;
    }

    #[repair]
    fn reset(&mut self) {
        self.0 = 0;
    }
}

/// Has a new abstract state at every call, which is the worst case for a trace.
struct Ticket(u64);

#[invariant(self.0 != u64::MAX, always)]
impl Ticket {
    #[query]
    pub fn serial(&self) -> Option<u64> {
        Some(self.0)
    }

    pub fn renew(&mut self) {
        self.0 += 1;
    }
}

#[test]
#[ignore = "a workload for the other tests"]
fn workload() {
    let number = |name| env::var(name).map_or(1, |value| value.parse::<u64>().unwrap());
    let work = move || match number("CALLS") {
        0 => (0..u64::MAX - 1).for_each(|serial| Ticket(serial).renew()),
        calls => (0..calls).for_each(|position| Dial(position).turn()),
    };
    let workers: Vec<_> = (0..number("THREADS"))
        .map(|_| thread::spawn(work))
        .collect();
    for worker in workers {
        worker.join().unwrap();
    }
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    for line in status.lines().filter(|line| line.starts_with("VmHWM")) {
        eprintln!("{line}");
    }
}

/// Starts the workload; with no `calls` it never ends.
fn start(folder: &Path, threads: u64, calls: u64) -> Child {
    Command::new(env::current_exe().unwrap())
        .args(["--exact", "workload", "--ignored", "--nocapture"])
        .env("CONTRACTS_TRACE", folder)
        .env("THREADS", threads.to_string())
        .env("CALLS", calls.to_string())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn files(folder: &Path) -> Vec<String> {
    let read =
        |entry: std::io::Result<fs::DirEntry>| fs::read_to_string(entry.unwrap().path()).unwrap();
    fs::read_dir(folder).unwrap().map(read).collect()
}

/// The calls on the whole lines of `text`, every one of which must be a record.
fn calls(text: &str) -> Vec<Call> {
    let lines = text
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'));
    let call = |line| match serde_json::from_str(line).unwrap() {
        Record::Call(call) => Some(call),
        _ => None,
    };
    lines.filter_map(call).collect()
}

fn total(text: &str) -> u64 {
    calls(text).iter().map(|call| call.count).sum()
}

#[test]
fn processes_and_their_threads_lose_no_call() {
    let folder = tempfile::tempdir().unwrap();
    let children: Vec<_> = (0..6).map(|_| start(folder.path(), 8, 1_000)).collect();
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    let texts = files(folder.path());
    let totals: Vec<_> = texts.iter().map(|text| total(text)).collect();
    assert_eq!(totals, [8_000; 6]);
}

#[test]
fn a_kill_while_writing_leaves_every_whole_line_readable() {
    let folder = tempfile::tempdir().unwrap();
    let mut child = start(folder.path(), 4, 0);
    while files(folder.path()).concat().len() < 200_000 {
        let is_running = child.try_wait().unwrap().is_none();
        assert!(is_running, "the workload ended by itself");
        thread::sleep(Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(total(&files(folder.path())[0]) > 100);
}

#[test]
fn many_calls_take_little_space_and_no_more_memory_than_a_thousand() {
    let run = |calls| {
        let folder = tempfile::tempdir().unwrap();
        let output = start(folder.path(), 1, calls).wait_with_output().unwrap();
        let text = files(folder.path()).concat();
        assert_eq!(total(&text), calls);
        assert!(text.len() < 32 << 10, "{} bytes", text.len());
        let peak = String::from_utf8(output.stderr).unwrap();
        peak.split_whitespace()
            .nth(1)
            .map(|kilobytes| kilobytes.parse::<u64>().unwrap())
    };
    // Only Linux tells a process its peak.
    if let (Some(few), Some(many)) = (run(1_000), run(MANY)) {
        assert!(many < few + 2_048, "{few} kB grew to {many} kB");
    }
}

#[test]
fn many_threads_repair_one_shared_object() {
    static REPAIRS: AtomicUsize = AtomicUsize::new(0);
    set_handler(|violation| {
        assert_eq!(violation.repaired_by(), Some("reset"));
        REPAIRS.fetch_add(1, Ordering::Relaxed);
    });
    let dial = Mutex::new(Dial::default());
    let corrupt_and_use = || {
        let mut dial = dial.lock().unwrap();
        dial.0 = u64::MAX;
        dial.turn();
        assert_eq!(dial.0, 1);
    };
    thread::scope(|scope| {
        for _ in 0..16 {
            scope
                .spawn(|| with_policy(Policy::Repair, || (0..200).for_each(|_| corrupt_and_use())));
        }
    });
    assert_eq!(REPAIRS.load(Ordering::Relaxed), 16 * 200);
}
