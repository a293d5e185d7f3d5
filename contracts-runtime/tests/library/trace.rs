//! What depends on the environment: the trace, and the policy's variable.
//!
//! Each test runs `scenario` in a child process.

use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

use contracts_runtime::records::{Binding, Call, Moment, Record, VERSION};
use contracts_runtime::{ensure, invariant, query, repair, require};

struct Inbox(Vec<String>);

#[invariant(self.0.len() <= 2, "room")]
impl Inbox {
    #[query]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[query]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[require(letter != "forbidden")]
    #[ensure(ret == self.len(), "counted")]
    pub fn post(&mut self, letter: &str) -> usize {
        self.0.push(letter.into());
        self.0.len().min(2)
    }

    #[require(!self.is_empty(), "never called")]
    #[expect(dead_code)]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[repair]
    fn drop_oldest(&mut self) {
        self.0.remove(0);
    }
}

#[test]
#[ignore = "the other tests of this module run it, and it ends in a violation"]
fn scenario() {
    for _ in 0..1000 {
        Inbox(Vec::new()).post("secret");
    }
    let mut inbox = Inbox(vec![String::new(); 2]);
    inbox.post("third");
    inbox.post("forbidden");
}

fn run(folder: &Path, variables: &[(&str, &str)]) -> Output {
    Command::new(env::current_exe().unwrap())
        .args(["--exact", "trace::scenario", "--ignored", "--nocapture"])
        .env_remove("CONTRACTS_POLICY")
        .env_remove("CONTRACTS_TRACE_VALUES")
        .env("CONTRACTS_TRACE", folder)
        .envs(variables.iter().copied())
        .output()
        .unwrap()
}

fn record(variables: &[(&str, &str)]) -> (Output, String, Vec<Record>) {
    let folder = tempfile::tempdir().unwrap();
    let output = run(folder.path(), variables);
    let files: Vec<_> = fs::read_dir(&folder).unwrap().map(Result::unwrap).collect();
    assert_eq!(files.len(), 1);
    let text = fs::read_to_string(files[0].path()).unwrap();
    let records = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    (output, text, records)
}

macro_rules! all {
    ($records:expr, $kind:ident) => {
        $records.iter().filter_map(|record| match record {
            Record::$kind(found) => Some(found),
            _ => None,
        })
    };
}

fn shown(bindings: &[Binding]) -> String {
    let shown: Vec<_> = bindings
        .iter()
        .map(|Binding { name, value }| format!("{name}={value}"))
        .collect();
    shown.join(" ")
}

#[test]
fn repeated_transitions_are_counted_on_few_lines() {
    let (_, _, records) = record(&[]);
    assert!(matches!(&records[0], Record::Header(header) if header.version == VERSION));
    let calls: Vec<&Call> = all!(records, Call)
        .filter(|call| shown(&call.entry) == "is_empty=true")
        .collect();
    assert_eq!(calls.iter().map(|call| call.count).sum::<u64>(), 1000);
    assert!(calls.len() < 20);

    let (call, sample) = (calls[0], &calls[0].samples[0]);
    assert_eq!(call.function, "Inbox::post");
    assert_eq!(call.test.as_deref(), Some("trace::scenario"));
    assert_eq!(shown(call.exit.as_ref().unwrap()), "is_empty=false");
    assert_eq!(shown(&sample.arguments), "letter.len()=6");
    assert_eq!(shown(&sample.entry), "len=0");
    assert_eq!(shown(&sample.exit), "len=1");
    assert_eq!(shown(sample.result.as_slice()), "ret=1");
}

#[test]
fn clauses_that_never_ran_are_listed_but_not_reached() {
    let (_, _, records) = record(&[]);
    let listed: Vec<_> = all!(records, Clause)
        .filter_map(|clause| clause.label.as_deref())
        .collect();
    let reached: Vec<_> = all!(records, Reached)
        .filter_map(|clause| clause.label.as_deref())
        .collect();
    assert!(listed.contains(&"never called") && !reached.contains(&"never called"));
    assert!(reached.contains(&"counted") && reached.contains(&"room"));
}

#[test]
fn a_violation_has_its_moment_and_its_stack() {
    let (output, _, records) = record(&[]);
    assert!(!output.status.success());
    let violation = all!(records, Violation).next().unwrap();
    assert_eq!(violation.function, "Inbox::post");
    assert_eq!(violation.clause.function, "Inbox");
    assert_eq!(violation.moment, Some(Moment::Exit));
    assert_eq!(shown(&violation.operands), "self.0.len()=3");
    let stack = &violation.stack;
    assert!(stack[0].function.contains("post"), "{stack:?}");
    let source = include_str!("trace.rs").lines().collect::<Vec<_>>();
    let line = stack[0].location.as_ref().unwrap().line as usize;
    assert!(source[line - 1].contains("fn post"), "{stack:?}");
    assert!(stack[1].function.contains("scenario"), "{stack:?}");
    assert!(all!(records, Call).any(|call| call.panicked));
}

#[test]
fn the_environment_chooses_the_policy_and_repairs_are_traced() {
    let (output, _, records) = record(&[("CONTRACTS_POLICY", "repair")]);
    let repair = all!(records, Repair).next().unwrap();
    assert_eq!(repair.hook, "drop_oldest");
    assert_eq!(shown(&repair.queries), "is_empty=false len=2");

    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.contains("repaired: by `drop_oldest`"), "{stderr}");
    let violation = all!(records, Violation).last().unwrap();
    let caller = violation.caller.as_ref().unwrap();
    let blame = format!("panicked at {}:{}:", caller.file, caller.line);
    assert!(stderr.contains(&blame), "{stderr}");
}

#[test]
fn text_is_recorded_only_on_request() {
    let observe = ("CONTRACTS_POLICY", "observe");
    let (_, private, _) = record(&[observe]);
    assert!(!private.contains("secret") && !private.contains(r#""value":"\"forbidden"#));
    let (_, open, _) = record(&[observe, ("CONTRACTS_TRACE_VALUES", "1")]);
    assert!(open.contains("secret") && open.contains(r#""value":"\"forbidden"#));
}

#[test]
fn an_unwritable_folder_gives_one_warning_and_no_failure() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let output = run(file.path(), &[("CONTRACTS_POLICY", "observe")]);
    assert!(output.status.success());
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(stderr.matches("cannot write the contract trace").count(), 1);
}
