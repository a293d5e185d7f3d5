//! A package that pins an old Rust is built, observed and explored with it.

use crate::project::{Project, added, items};

#[test]
#[ignore = "needs rustup, and the folder of Rust 1.75 in OLD_RUST, which `.ci/toolchain 1.75.0` prints"]
fn a_package_that_pins_the_oldest_rust_is_repaired_with_it() {
    let folder = std::env::var("OLD_RUST").expect("OLD_RUST names a toolchain's folder");
    let project = Project::fixture("shelf");
    let manifest = project.read("Cargo.toml");
    let manifest = manifest.replace("\"2024\"", "\"2021\"\nversion = \"0.1.0\"");
    project.write("Cargo.toml", &manifest);
    let pin = format!("[toolchain]\npath = '{folder}'\n");
    project.write("rust-toolchain.toml", &pin);
    // With any other toolchain, this is a second fault.
    let is_pinned = r#"#[test] fn is_pinned() {
        let version = std::process::Command::new(env!("CARGO")).arg("-V").output().unwrap();
        assert!(version.stdout.starts_with(b"cargo 1.75."));
    }"#;
    project.write("tests/pinned.rs", is_pinned);

    let mut tool = project.tool();
    // These name the toolchain that runs this test, and would win over the pin.
    for variable in ["CARGO", "RUSTC", "RUSTDOC", "RUSTUP_TOOLCHAIN"] {
        tool.env_remove(variable);
    }
    let faults = project.run(tool, &["--format=json"], "").exits(3).faults();
    assert_eq!(faults.len(), 1, "{faults:?}");
    // Only generated calls refute the fix that would come before this one.
    let first = &items(&faults[0]["fixes"])[0];
    assert_eq!(added(first), "for place in 0..self.weights.len() {");
}
