//! Laws: those of the standard traits, those that a user states, and those that `infer` proposes.

use itertools::Itertools;

use crate::project::{Project, added, assert_contains, repository, text};

const TRAITS: &str = r#"
#[derive(Clone, Debug, Default, Hash)]
pub struct Tag(String);

impl Tag {
    pub fn new(name: &str) -> Self { Self(name.to_owned()) }
    pub fn len(&self) -> usize { self.0.len() }
    pub fn is_empty(&self) -> bool { self.0.trim().is_empty() }
    pub fn countdown(&self) -> Countdown { Countdown(self.0.len()) }
}

impl PartialEq for Tag {
    fn eq(&self, other: &Self) -> bool { self.0.eq_ignore_ascii_case(&other.0) }
}

impl Eq for Tag {}

pub struct Countdown(usize);

impl Iterator for Countdown {
    type Item = usize;
    fn next(&mut self) -> Option<usize> { self.0 = self.0.checked_sub(1)?; Some(self.0) }
    fn size_hint(&self) -> (usize, Option<usize>) { (self.0 + 1, None) }
}
"#;

#[test]
fn explore_reports_broken_promises_and_the_conventions_that_tests_bear_out() {
    let project = Project::library(TRAITS);
    let explore = |name: &str| {
        let test =
            format!("#[test] fn t() {{ subject::Tag::new({name:?}); subject::Tag::new(\"A\"); }}");
        project.write("tests/tags.rs", &test);
        let faults = project.faults(&["explore", "--budget", "4"], 4);
        let blamed = faults
            .iter()
            .map(|it| text(&it["message"]).split('`').nth(1).unwrap());
        (blamed.sorted().join(" "), faults)
    };
    // To this test, a blank tag is empty.
    assert_eq!(explore(" ").0, "Tag::countdown Tag::hash");
    let (blamed, faults) = explore("a");
    assert_eq!(blamed, "Tag::countdown Tag::hash Tag::is_empty");
    for (number, fault) in faults.iter().enumerate() {
        assert_eq!(fault["location"]["file"], "src/lib.rs");
        project.write(
            &format!("tests/found_{number}.rs"),
            text(&fault["reproducer"]),
        );
    }
    let tested = project.cargo(&["test", "--no-fail-fast"]).exits(101);
    assert_eq!(tested.stdout.matches("law violated in").count(), 3);
}

const CODEC: &str = "
pub fn pack(number: u8) -> String {
    format!(\"{number:02x}\")
}

pub fn unpack(text: &str) -> Option<u8> {
    u8::from_str_radix(text, 16).ok()
}
";

#[test]
fn infer_proposes_a_round_trip_as_a_law_which_then_finds_a_slip_and_judges_its_fixes() {
    let project = Project::library(CODEC).with_runtime_built();
    project.write(
        "tests/one.rs",
        "#[test] fn one() { assert_eq!(subject::pack(1), \"01\"); }",
    );
    let runtime = repository().join("contracts-runtime");
    let arguments = [
        "infer",
        "--format=json",
        "--runtime-path",
        runtime.to_str().unwrap(),
    ];
    let inferred = project.repair(&arguments).exits(0).json();
    assert_eq!(inferred["laws"][0]["item"], "unpack_undoes_pack");
    project.git_apply(&inferred["diff"]);

    project.write(
        "src/lib.rs",
        &project.read("src/lib.rs").replace("text, 16", "text, 17"),
    );
    let faults = project.faults(&["explore", "--fix", "--budget", "20"], 3);
    assert_contains(
        text(&faults[0]["message"]),
        &["law violated in `unpack_undoes_pack`"],
    );
    assert_eq!(
        added(&faults[0]["fixes"][0]),
        "u8::from_str_radix(text, 16).ok()"
    );
}
