//! What cargo's messages say of a build.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;

use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{Artifact, Message};
use repair_model::compiler::Diagnostic;

use super::launch::Launch;
use super::{diagnostics, helper};
use crate::Lab;

/// What came of a build.
#[derive(Debug, Default)]
pub(crate) struct Built {
    /// None means success, whatever has become of the side targets.
    pub errors: Vec<Diagnostic>,
    /// The test binaries that cargo would have run, in its order.
    pub binaries: Vec<(Artifact, Launch)>,
    /// Its calls of rustdoc: one for each library with doc tests.
    pub rustdocs: Vec<Launch>,
    /// The side targets that cargo got to, by name.
    pub sides: BTreeMap<String, Result<Launch, Vec<Diagnostic>>>,
}

impl Built {
    /// The errors of all targets.
    pub fn all_errors(&self) -> impl Iterator<Item = &Diagnostic> {
        let of_sides = self.sides.values().filter_map(|it| it.as_ref().err());
        self.errors.iter().chain(of_sides.flatten())
    }

    fn add_error(&mut self, target: String, error: Diagnostic) {
        if !helper::is_side(&target) {
            self.errors.push(error);
        } else if let Err(errors) = self.sides.entry(target).or_insert(Err(Vec::new())) {
            errors.push(error);
        }
    }

    fn add_launch(&mut self, artifacts: &[Artifact], launch: Launch) {
        let binary = launch.binary.as_deref();
        let is_launched = |it: &&Artifact| it.executable.as_deref().map(AsRef::as_ref) == binary;
        match binary.and(artifacts.iter().find(is_launched)) {
            Some(Artifact { target, .. }) if helper::is_side(&target.name) => {
                self.sides.entry(target.name.clone()).or_insert(Ok(launch));
            }
            Some(artifact) => self.binaries.push((artifact.clone(), launch)),
            None => self.rustdocs.push(launch),
        }
    }
}

impl Lab<'_> {
    /// Reads the `output` of a cargo that had the lab's `overrides` in its environment.
    pub(super) fn read_messages(&self, output: &str, overrides: &[(OsString, OsString)]) -> Built {
        let (mut built, mut artifacts) = (Built::default(), Vec::new());
        for message in Message::parse_stream(output.as_bytes()).flatten() {
            match message {
                Message::CompilerMessage(it)
                    if let DiagnosticLevel::Error | DiagnosticLevel::Ice = it.message.level =>
                {
                    let error = diagnostics::convert(it.message, &self.scratch);
                    built.add_error(it.target.name, error);
                }
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::TextLine(line)
                    if let Ok(mut launch) = serde_json::from_str::<Launch>(&line) =>
                {
                    launch.restore(&self.config, overrides);
                    launch.environment.retain(|(name, _)| {
                        // A test that counts on one of these finds the lab's folder in it.
                        let is_ours = name == "CARGO_TARGET_DIR" || name == "CARGO_BUILD_BUILD_DIR";
                        !is_ours || env::var_os(name).is_some()
                    });
                    built.add_launch(&artifacts, launch);
                }
                _ => {}
            }
        }
        built
    }
}
