//! Whatever `cargo test` is told and however it is configured, the tool sees the same tests fail.

use crate::project::{Project, assert_contains};

const SLIP: &str = "pub fn may_vote(age: u32) -> bool { age > 18 }\n";
const EDGE: &str = "assert_eq!([17, 18, 40].map(may_vote), [false, true, true]);";

/// Asserts that `cargo test` fails with `arguments`, and passes once the tool has applied its fix.
#[track_caller]
fn assert_mends(project: &Project, arguments: &[&str]) {
    let test = || project.cargo(&[&["test"], arguments].concat());
    assert_contains(&test().exits(101).stdout, &["test result: FAILED"]);
    let own = ["--apply", "--no-explore"];
    project.repair(&[&own, arguments].concat()).exits(0);
    test().exits(0);
}

fn member(project: &Project, name: &str, settings: &str, source: &str) {
    let package = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    project.write(&format!("{name}/Cargo.toml"), &(package + settings));
    project.write(&format!("{name}/src/lib.rs"), source);
}

fn host() -> String {
    let version = Project::empty().cargo(&["-vV"]).stdout;
    let line = version.lines().find_map(|it| it.strip_prefix("host: "));
    line.unwrap().to_owned()
}

#[test]
fn each_member_keeps_its_own_settings_and_a_patch_leads_to_the_copy() {
    let project = Project::empty();
    let members = "['ages', 'polls', 'bindings', 'plugin', 'draft']";
    let manifest = format!("[workspace]\nresolver = '2'\nmembers = {members}");
    project.write("Cargo.toml", &manifest);
    let patch = "patch.crates-io.ages.path = 'ages'\nnet.offline = true";
    project.write(".cargo/config.toml", patch);
    member(&project, "ages", "", SLIP);
    let test = format!("#[test] fn edge() {{ use ages::may_vote; {EDGE} }}");
    let gated = "[dependencies]\nages = '0.1'\n[features]\nextra = []\n\
                 [[test]]\nname = 'gated'\nrequired-features = ['extra']";
    member(&project, "polls", gated, &test);
    project.write("polls/tests/gated.rs", "compile_error!(\"left out\");");
    let foreign_docs = "//! ```\n//! int age;\n//! ```";
    member(&project, "bindings", "[lib]\ndoctest = false", foreign_docs);
    let broken_test = "#[test] fn broken() { absent() }";
    member(&project, "plugin", "[lib]\ntest = false", broken_test);
    member(&project, "draft", "", "compile_error!(\"not yet\");");
    assert_mends(&project, &["--workspace", "--exclude", "dra*"]);
}

#[test]
fn flags_have_cargos_meaning_and_words_after_dashes_libtests() {
    let project = Project::library("#[test] #[ignore] fn edge() { panic!() }");
    let source = format!(
        "#[cfg(not(debug_assertions))] {SLIP} fn main() {{}}\n\
         #[test] #[ignore] fn edge() {{ assert_eq!(env!(\"REGION\"), \"north\"); {EDGE} }}\n\
         #[test] #[ignore] fn edge_too() {{ panic!() }}"
    );
    project.write("src/bin/vote.rs", &source);
    let line = format!(
        "--release --bin vote --target {} --target-dir ../out --config env.REGION='north' -- -q --ignored --exact edge",
        host()
    );
    assert_mends(&project, &Vec::from_iter(line.split(' ')));
    assert!(!project.root().join("target").exists());
    project.refuses(&["--lib", "--", "--no-such-option"], "no-such-option");
}

#[cfg(unix)]
#[test]
fn the_users_runner_wrapper_and_variables_reach_tests_and_generated_calls() {
    let project = Project::library(&format!(
        "/// ```\n/// subject::configured();\n/// ```\n\
         pub fn configured() {{ assert_eq!(option_env!(\"WRAPPED\"), Some(\"yes\")); assert_eq!(setting(), \"yes\"); }}\n\
         fn setting() -> String {{ std::env::var(\"RUN\").unwrap() }}\n\
         {SLIP}#[test] fn edge() {{ configured(); {EDGE} }}\n\
         #[test] fn exports() {{ std::fs::write(concat!(env!(\"ROOT\"), \"/export.txt\"), \"\").unwrap(); }}"
    ));
    let allowance = "[package.metadata.repair]\nallow = ['configured']";
    project.append("Cargo.toml", allowance);
    project.write("wrap", "#!/bin/sh\nWRAPPED=yes exec \"$@\"");
    project.shell("chmod +x $0", "wrap".as_ref()).exits(0);
    let config = format!(
        "build.rustc-workspace-wrapper = './wrap'\ntarget.{}.runner = 'env RUN=yes'\n\
         env.ROOT = {{ value = '', relative = true }}",
        host()
    );
    project.write(".cargo/config.toml", &config);
    project.repair(&["--apply", "--no-explore"]).exits(0);
    assert!(project.read("src/lib.rs").contains("age >= 18"));
    let shown = project.repair(&["explore", "--budget=1"]).exits(0).stdout;
    assert!(!shown.contains("not called"), "{shown}");
    assert!(!project.root().join("export.txt").exists());
}

#[test]
fn a_test_of_formatting_does_not_see_what_the_tool_adds() {
    let project = Project::library(&format!(
        "/// ```\n/// use subject::*; {EDGE}\n/// ```\n{SLIP}\
         #[test] fn tidy() {{ let mut cargo = std::process::Command::new(env!(\"CARGO\"));\n\
         assert!(cargo.args([\"fmt\", \"--check\"]).status().unwrap().success()); }}"
    ));
    project.cargo(&["fmt"]).exits(0);
    project.repair(&["--apply"]).exits(0);
    project.cargo_test().exits(0);
}

#[test]
fn to_explore_nothing_is_no_success() {
    Project::library("pub const LEAST: u32 = 18;").refuses(&["explore"], "no call could be made");
}

#[test]
fn doc_tests_fail_where_rustdoc_says_so() {
    let example = |code: &str| format!("/// ```\n/// use subject::*; {code}\n/// ```\n");
    let project = Project::library(&(example(EDGE) + SLIP));
    project.write(".cargo/config.toml", "term.quiet = true");
    assert_mends(&project, &["--doc", "-p", "sub*"]);

    let lint = "#![doc(test(attr(deny(deprecated))))]\n";
    let (many, old) = (example("").repeat(9), example("old();"));
    let source = format!("{lint}{many}{old}#[deprecated] pub fn old() {{}}");
    project.write("src/lib.rs", &source);
    let faults = project.faults(&[], 4);
    assert_eq!(faults[0]["tests"][0], "src/lib.rs - old (line 29)");

    let source = "#[cfg(doctest)] #[doc = include_str!(\"absent.md\")] struct ReadMe;";
    project.write("src/lib.rs", source);
    let output = project.repair(&[]).exits(4);
    output.prints(&["rustdoc cannot run", "absent.md"]);
}

#[test]
fn tests_that_pass_under_cargo_are_no_faults_and_not_flaky() {
    let shares_a_file = |lock: &str| {
        let test = |name| {
            format!(
                "#[test] fn {name}() {{ {lock} std::fs::write(\"target/ledger\", \"{name}\").unwrap();\n\
                 std::thread::sleep(std::time::Duration::from_millis(200));\n\
                 assert_eq!(std::fs::read_to_string(\"target/ledger\").unwrap(), \"{name}\"); }}\n"
            )
        };
        ["a", "b"].map(test).concat()
    };
    let assert_steady = |project: &Project| {
        let shown = project.repair(&["--lib", "-j2"]).exits(0).stdout;
        assert_contains(&shown, &["2 tests"]);
        assert!(!shown.contains("flaky"), "{shown}");
    };
    let lock = "static LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());\n";
    let project = Project::library(&(shares_a_file("let _lock = LOCK.lock();") + lock));
    assert_steady(&project);
    project.write("src/lib.rs", &shares_a_file(""));
    project.write(".cargo/config.toml", "env.RUST_TEST_THREADS = '1'");
    assert_steady(&project);
}

#[cfg(unix)]
#[test]
fn tests_may_read_a_cache_look_at_backtraces_and_write_outside() {
    let outside = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let file = outside.path().join("file");
    let write = format!("std::fs::write({file:?}, \"\").unwrap();");
    let project = Project::library(&format!(
        "//! ```\n//! {write}\n//! ```\n#[test] fn writes() {{ {write} }}\n\
         #[test] fn reads() {{ std::fs::read(\".venv/CACHEDIR.TAG\").unwrap(); }}\n\
         #[test] fn traces() {{ assert_eq!(std::env::var(\"RUST_BACKTRACE\").unwrap(), \"full\"); }}"
    ));
    project.write(".venv/CACHEDIR.TAG", "");
    let config = "env.RUST_BACKTRACE = { value = 'full', force = true }";
    project.write(".cargo/config.toml", config);
    let shown = project.repair(&[]).exits(0).stdout;
    assert!(!shown.contains("`traces`"), "{shown}");
    assert!(!shown.contains("flaky"), "{shown}");
}

#[test]
fn tests_that_share_a_process_fare_as_they_do_under_cargo() {
    let project = Project::library(&format!(
        "use std::sync::atomic::{{AtomicBool, Ordering::SeqCst}};\n\
         static IS_READY: AtomicBool = AtomicBool::new(false);\n{SLIP}\
         #[test] fn a_prepares() {{ IS_READY.store(true, SeqCst); }}\n\
         #[test] fn b_relies() {{ assert!(IS_READY.load(SeqCst)); }}\n\
         #[test] fn c_suffers() {{ if IS_READY.load(SeqCst) {{ {EDGE} }} }}"
    ));
    let output = project.repair(&["--no-explore", "--", "--test-threads", "1"]);
    output.exits(3).prints(&[
        "age >= 18",
        "`b_relies` passes under `cargo test` but not alone",
        "`c_suffers` fails only beside the other tests",
    ]);
}
