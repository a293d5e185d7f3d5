//! The habits of `cargo nextest`: its filtersets, and a process for each test.

use std::collections::{BTreeMap, HashSet};

use cargo_metadata::Artifact;
use itertools::Itertools;
use repair_model::error::{Error, Result};
use repair_model::findings::{Event, Events};
use repair_model::options::Selection;
use serde::Deserialize;

use crate::{Lab, Limits, Workspace, process, workspace};

/// The tests that match some filtersets: each one's package, kind of target, target and name.
pub(crate) struct Chosen(HashSet<[String; 4]>);

/// What `cargo nextest list` prints.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Listing {
    rust_suites: BTreeMap<String, Binary>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Binary {
    package_name: String,
    kind: String,
    binary_name: String,
    #[serde(default)]
    testcases: BTreeMap<String, serde_json::Value>,
}

impl Chosen {
    /// Has nextest evaluate the user's filtersets, if there are any. It builds as it always does for them.
    pub fn ask(
        workspace: &Workspace,
        selection: &Selection,
        events: Events<'_>,
    ) -> Result<Option<Self>> {
        if selection.filtersets.is_empty() {
            return Ok(None);
        }
        events(Event::Stage("Listing", "the tests with nextest".into()));
        let mut command = workspace::cargo();
        command.args([
            "nextest",
            "list",
            "--message-format=json",
            "--run-ignored=all",
            "--manifest-path",
        ]);
        command
            .arg(&workspace.manifest)
            .arg("--target-dir")
            .arg(workspace.target_folder());
        command
            .args(selection.package_flags())
            .args(selection.targets.flags());
        let renamed = |flag: String| match flag.split_once('=') {
            Some(("--profile", name)) => format!("--cargo-profile={name}"),
            Some(("--jobs", count)) => format!("--build-jobs={count}"),
            _ => flag,
        };
        command.args(selection.build_flags().into_iter().map(renamed));
        command.args(
            selection
                .filtersets
                .iter()
                .map(|it| format!("--filterset={it}")),
        );
        let finished = process::capture(command, Limits::NONE)?;
        if !finished.passed() {
            let complaint = finished.stderr.trim_end();
            return Err(Error::Usage(format!(
                "`cargo nextest list` cannot evaluate the filterset:\n{complaint}"
            )));
        }
        let listing: Listing = serde_json::from_str(&finished.stdout)
            .map_err(|error| Error::Failed(format!("cannot read `cargo nextest list`: {error}")))?;
        let tests = listing.rust_suites.values().flat_map(|binary| {
            let matching = binary
                .testcases
                .iter()
                .filter(|(_, it)| it["filter-match"]["status"] == "matches");
            matching.map(|(name, _)| {
                [
                    &binary.package_name,
                    &binary.kind,
                    &binary.binary_name,
                    name,
                ]
                .map(String::clone)
            })
        });
        Ok(Some(Self(tests.collect())))
    }
}

impl Lab<'_> {
    /// Whether the test `name` in the binary `artifact` is one to work on. Those that the run has added are.
    pub(crate) fn is_chosen(&self, artifact: &Artifact, name: &str) -> bool {
        let Some(Chosen(tests)) = &self.chosen else {
            return true;
        };
        let target = &artifact.target;
        let path = self
            .scratch
            .name_of(target.src_path.as_std_path())
            .unwrap_or_default();
        let package = self
            .workspace
            .package_of(&path)
            .map(|it| it.name.to_string());
        let kind = target.kind.iter().map(ToString::to_string).join("");
        let kind = if kind.ends_with("lib") {
            "lib".to_owned()
        } else {
            kind
        };
        crate::locked(&self.added_tests).contains(&path)
            || tests.contains(&[
                package.unwrap_or_default(),
                kind,
                target.name.clone(),
                name.to_owned(),
            ])
    }

    /// Whether the user runs each test in a process of its own, so that it need not pass beside the others.
    pub(crate) fn runs_apart(&self) -> bool {
        self.chosen.is_some() || self.workspace.root.join(".config/nextest.toml").is_file()
    }
}
