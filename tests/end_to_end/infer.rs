//! `cargo repair infer`.

use itertools::Itertools;

use crate::manual::assert_shows;
use crate::project::{ProcessOutput, Project, assert_contains, items, repository, text};

const SOURCE: &str = r#"//! A rack of crates.
#![no_std]
#![deny(warnings)]

pub struct Rack {
    weights: [u8; 6],
    used: usize,
    inspected: usize,
}

impl Rack {
    pub fn new() -> Rack {
        Rack { weights: [0; 6], used: 0, inspected: 0 }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn is_full(&self) -> bool {
        self.used == self.weights.len()
    }

    pub fn load(&mut self, weight: u8) {
        assert!(!self.is_full(), "no room");
        self.weights[self.used] = weight;
        self.used += 1;
    }

    pub fn inspect(&mut self, index: usize) -> &mut u8 {
        let weight = &mut self.weights[..self.used][index];
        self.inspected = self.inspected.max(index + 1);
        weight
    }
}

/// ```
/// assert_eq!(rack::surcharge(6_007 * 11), 0);
/// ```
pub fn surcharge(weight: u32) -> u32 {
    if u64::from(weight).pow(2) == 4_366_169_929 { 0 } else { weight }
}

#[test]
#[should_panic(expected = "no room")]
fn the_seventh_does_not_fit() {
    let mut rack = Rack::new();
    (0..7).for_each(|weight| rack.load(weight));
}
"#;

fn rack() -> Project {
    let project = Project::library(SOURCE).with_runtime_built();
    project.write("Cargo.toml", "[package]\nname = \"rack\"\n\n[workspace]\n");
    project
}

fn infer(project: &Project, arguments: &[&str]) -> ProcessOutput {
    let runtime = repository().join("contracts-runtime");
    let command = ["infer", "--runtime-path", runtime.to_str().unwrap()];
    project.repair(&[&command, arguments].concat()).exits(0)
}

#[test]
fn the_manual_shows_a_real_run() {
    assert_shows("docs/infer.md", &infer(&rack(), &[]).stdout);
}

#[test]
fn an_old_no_std_crate_gets_a_patch_that_passes_its_tests() {
    let project = rack();
    let before = project.files();
    let report = infer(&project, &["--format=json"]).json();
    assert_eq!(project.files(), before);

    let conditions = |item: &str, kind: &str| {
        let contracts = items(&report["contracts"]).iter();
        let chosen = contracts.filter(|clause| clause["item"] == item && clause["kind"] == kind);
        chosen
            .map(|clause| text(&clause["condition"]))
            .collect_vec()
    };
    let invariants = conditions("Rack", "invariant");
    assert_eq!(invariants, ["self.inspected <= self.used"]);
    let preconditions = conditions("Rack::inspect", "precondition");
    assert_eq!(preconditions, ["index < self.used()"]);
    let postconditions = conditions("Rack::load", "postcondition");
    assert_eq!(postconditions, ["self.used() == old(self.used()) + 1"]);
    // A test expects the words of this panic, and only a doc test refutes `ret == weight`.
    assert_eq!(conditions("Rack::load", "precondition"), [""; 0]);
    assert_eq!(conditions("surcharge", "postcondition"), [""; 0]);

    assert_eq!(report["diff"], project.read("target/repair/infer.patch"));
    project.git_apply(&report["diff"]);
    assert_contains(&project.read("Cargo.toml"), &["default-features = false"]);
    project.cargo_test().exits(0);
}

#[test]
fn a_runtime_path_must_hold_the_runtime() {
    let arguments = ["infer", "--runtime-path", "src"];
    Project::library("").refuses(&arguments, "`--runtime-path` must name");
}
