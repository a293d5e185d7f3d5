//! A run that is stopped, killed, starved or doubled loses nothing and leaves nothing behind.

use std::fs;
use std::path::Path;
use std::process::Child;
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::project::{ProcessOutput, Project, added};

const JSON: [&str; 3] = ["--format", "json", "--no-explore"];

/// A library with one fault. Once that is fixed, its test starts a child and waits for as long as `hold` exists.
fn project() -> Project {
    let project = Project::library("");
    let gate = project.root().join("target");
    project.write("target/hold", "");
    project.write(
        "src/lib.rs",
        &format!(
            "pub fn is_adult(age: u8) -> bool {{\n    age > 18\n}}\n\n\
             #[test]\nfn adult() {{\n\
                 assert_eq!([17, 18, 40].map(is_adult), [false, true, true]);\n\
                 let gate = std::path::Path::new({gate:?});\n\
                 if gate.join(\"hold\").exists() {{\n\
                     let mut child = std::process::Command::new(\"sleep\").arg(\"60\").spawn().unwrap();\n\
                     let ids = format!(\"{{}} {{}} \", std::process::id(), child.id());\n\
                     std::fs::write(gate.join(\"held\"), ids).unwrap();\n\
                     child.wait().unwrap();\n\
                 }}\n}}\n"
        ),
    );
    project
}

/// Starts a run, and returns when a candidate holds. Also gives the ids of that test and its child.
fn held(project: &Project) -> (Child, Vec<String>) {
    let tool = project.start(&[&JSON[..], &["--apply", "--no-sandbox"]].concat());
    let ids = || fs::read_to_string(project.root().join("target/held")).unwrap_or_default();
    eventually(|| ids().ends_with(' '));
    fs::remove_file(project.root().join("target/hold")).unwrap();
    (tool, ids().split_whitespace().map(str::to_owned).collect())
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    assert!((0..25_000).any(|_| {
        sleep(Duration::from_millis(2));
        holds()
    }));
}

fn is_gone(id: &str) -> bool {
    let status = fs::read_to_string(format!("/proc/{id}/status"));
    status.map_or(true, |it| it.contains("zombie"))
}

fn scratch(project: &Project) -> std::path::PathBuf {
    std::env::temp_dir().join(project.read("target/repair/.scratch"))
}

#[track_caller]
fn assert_fixed(output: ProcessOutput) {
    assert_eq!(added(&output.exits(3).faults()[0]["fixes"][0]), "age >= 18");
}

#[test]
fn ctrl_c_ends_every_child_reports_the_fault_and_applies_nothing() {
    let project = project();
    let before = project.files();
    let (tool, children) = held(&project);
    kill_process(Pid::from_child(&tool), Signal::INT).unwrap();
    let output = ProcessOutput::of(tool).exits(130);
    assert_eq!(output.faults()[0]["tests"][0], "adult");
    assert!(project.read("target/repair/report.json").contains("adult"));
    assert!(children.iter().all(|it| is_gone(it)), "{children:?}");
    assert!(!scratch(&project).exists());
    assert_eq!(project.files(), before);
}

#[test]
fn a_kill_ends_every_child_and_the_next_run_clears_up() {
    let project = project();
    let before = project.files();
    let (mut tool, children) = held(&project);
    tool.kill().unwrap();
    tool.wait().unwrap();
    eventually(|| children.iter().all(|id| is_gone(id)));
    let left = scratch(&project);
    assert!(left.exists());
    assert_eq!(project.files(), before);
    assert_fixed(project.repair(&JSON));
    assert!(!left.exists());
}

#[test]
fn a_fix_is_applied_to_files_that_changed_meanwhile_only_if_it_still_holds() {
    for (edge, status) in [(18, 2), (17, 0)] {
        let project = project();
        let (tool, children) = held(&project);
        let test = format!("#[test] fn young() {{ assert!(!subject::is_adult({edge})); }}");
        project.write("tests/new.rs", &test);
        let sleeper = Pid::from_raw(children[1].parse().unwrap()).unwrap();
        // The run may have ended it already.
        let _ = kill_process(sleeper, Signal::KILL);
        ProcessOutput::of(tool).exits(status);
        let is_applied = !project.read("src/lib.rs").contains("age > 18\n");
        assert_eq!(is_applied, status == 0);
    }
}

#[test]
fn two_runs_at_once_take_turns() {
    let project = project();
    fs::remove_file(project.root().join("target/hold")).unwrap();
    let outputs = [project.start(&JSON), project.start(&JSON)].map(ProcessOutput::of);
    assert!(outputs.iter().any(|it| it.stderr.contains("Waiting")));
    outputs.into_iter().for_each(assert_fixed);
    project.repair(&["apply", "1.1"]).exits(0);
}

#[test]
fn writes_that_fail_leave_the_sources_and_the_last_report_whole() {
    let project = project();
    fs::remove_file(project.root().join("target/hold")).unwrap();
    let padding = "// A line that makes the file longer than the limit.\n".repeat(2_000);
    project.append("src/lib.rs", &padding);
    assert_fixed(project.repair(&JSON));
    let state = || (project.files(), project.read("target/repair/report.json"));
    let before = state();

    // A limit on the size of files fails a write as a full disk does, and needs no rights.
    let tool = Path::new(env!("CARGO_BIN_EXE_cargo-repair"));
    for arguments in ["apply 1.1", "--apply"] {
        let script = format!("trap '' XFSZ; ulimit -f 64; exec \"$0\" {arguments}");
        project.shell(&script, tool).exits(1).complains(&["lib.rs"]);
        assert_eq!(state(), before);
    }
    assert_fixed(project.repair(&JSON));
}

#[test]
fn a_build_that_runs_out_of_space_is_not_blamed_on_the_package() {
    let project = Project::library("");
    let script = "fn main() { std::fs::write(\"/dev/full\", \"x\").unwrap() }";
    project.write("build.rs", script);
    let output = project.repair(&[]).exits(1);
    output.complains(&["no space is left"]);
}
