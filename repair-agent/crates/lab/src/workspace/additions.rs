//! Additions to the scratch copy that last for the run: a driver, generated tests, someone's patch.

use std::ffi::{OsStr, OsString};
use std::fs;

use repair_model::compiler::{Diagnostic, Texts};
use repair_model::error::{Error, IoContext, Result};
use toml_edit::{Item, Table, value};

use super::scratch;
use crate::cargo::helper::{PROBE_CRATE, SIDE};
use crate::cargo::launch::Launch;
use crate::process::{self, Finished, Limits};
use crate::{Lab, Mode, locked};

/// The folder of added files in a package. It is hidden, as some tests look at all the source.
const ADDED: &str = ".cargo-repair";

/// The kinds of target that are added to a package.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Addition {
    /// Tests that join the suite.
    Test,
    /// Tests that are built only on request.
    Screen,
    /// The same, while they are built with all that `cargo test` builds.
    JoinedScreen,
    /// A program that is built only on request.
    Driver,
}

impl Addition {
    /// What selects the target `name` on cargo's command line.
    pub fn flag(self, name: &str) -> String {
        format!("--{}={name}", self.table())
    }

    /// `cargo test` leaves a benchmark alone, unless it has `test = true`.
    fn table(self) -> &'static str {
        if self == Self::Test { "test" } else { "bench" }
    }
}

/// A library whose API can be explored.
#[derive(Debug, Clone)]
pub struct LibraryTarget {
    /// The name by which code calls it.
    pub name: String,
    /// Its package's folder, from the workspace root: empty, or ending in `/`.
    pub folder: String,
    /// Whether its users need `extern crate`.
    pub is_2015: bool,
}

impl LibraryTarget {
    /// The file that holds its driver.
    pub fn driver_path(&self) -> String {
        self.added_path(&self.driver_name())
    }

    /// The file of the target `name` that is added to its package.
    pub(crate) fn added_path(&self, name: &str) -> String {
        format!("{}{ADDED}/{name}.rs", self.folder)
    }

    /// The name of its driver's target.
    pub(crate) fn driver_name(&self) -> String {
        format!("{SIDE}_driver_{}", self.name)
    }
}

impl Lab<'_> {
    /// The libraries of the selected packages, but for procedural macros.
    pub fn libraries(&self) -> Vec<LibraryTarget> {
        self.libraries_where(|it| it.is_lib() || it.is_rlib())
    }

    /// The library that starts at the file `root`.
    pub(crate) fn library_at(&self, root: &str) -> Option<LibraryTarget> {
        let root = self.workspace.root.join(root);
        self.libraries_where(|it| it.src_path == root).pop()
    }

    fn libraries_where(
        &self,
        is_wanted: impl Fn(&cargo_metadata::Target) -> bool,
    ) -> Vec<LibraryTarget> {
        let library = |package: &cargo_metadata::Package| {
            let target = package.targets.iter().find(|target| is_wanted(target))?;
            let manifest = package.manifest_path.as_std_path();
            let manifest = self.workspace.relative(manifest)?;
            let folder = manifest.strip_suffix("Cargo.toml")?.to_owned();
            // What is added to a folder that a link leads out to would land among the user's files.
            self.name_of(&folder)?;
            Some(LibraryTarget {
                name: target.name.replace('-', "_"),
                folder,
                is_2015: package.edition.as_str() == "2015",
            })
        };
        self.workspace.selected().filter_map(library).collect()
    }

    /// Whether the package that holds the file at `path` may state contracts.
    pub fn has_runtime(&self, path: &str) -> bool {
        let package = self.workspace.package_of(path);
        let mut dependencies = package.into_iter().flat_map(|it| &it.dependencies);
        dependencies.any(|dependency| {
            dependency.name == "contracts-runtime"
                && dependency.kind == cargo_metadata::DependencyKind::Normal
        })
    }

    /// Builds `library` alone, with `texts` in place. No errors means success.
    pub fn build_library(&self, library: &LibraryTarget, texts: &Texts) -> Result<Vec<Diagnostic>> {
        // Through a driver, it gets the features that it will have then.
        let flag = self.add_driver(library, "fn main() {}")?;
        let mode = if texts.is_empty() {
            Mode::Plain
        } else {
            Mode::Woven
        };
        Ok(self.build_with(texts, mode, [flag])?.errors)
    }

    /// Runs a driver as a test would be run, but it may write nowhere but in the run's own folder, and has no TCP.
    pub(crate) fn run_driver(
        &self,
        launch: &Launch,
        arguments: [&OsStr; 2],
        variables: &[(&str, OsString)],
        limits: Limits,
    ) -> Result<Finished> {
        let mut command = launch.command();
        command.args(arguments).current_dir(self.temporary());
        command.env("RUST_BACKTRACE", "0");
        command.envs(variables.iter().cloned());
        self.sandbox(false)
            .confine(|| process::capture_errors(command, limits))
    }

    /// Adds an integration test to the package of `library`.
    pub fn add_test(&self, library: &LibraryTarget, name: &str, source: &str) -> Result<()> {
        let name = format!("{PROBE_CRATE}_{name}_{}", library.name);
        self.add_target(library, Addition::Test, &name, source)
    }

    /// Gives the package of `library` a program with `source`, and gives the flag that selects it.
    pub(crate) fn add_driver(&self, library: &LibraryTarget, source: &str) -> Result<String> {
        let name = library.driver_name();
        self.add_target(library, Addition::Driver, &name, source)?;
        Ok(Addition::Driver.flag(&name))
    }

    /// Gives the package of `library` a target `name`, with `source` in a file of that name.
    pub(crate) fn add_target(
        &self,
        library: &LibraryTarget,
        addition: Addition,
        name: &str,
        source: &str,
    ) -> Result<()> {
        let (kind, file) = (addition.table(), &format!("{ADDED}/{name}.rs"));
        let folder = self.scratch.root.join(&library.folder);
        let added = folder.join(ADDED);
        fs::create_dir_all(&added).during("create", &added)?;
        // A test may run `cargo fmt --check`, which follows the manifest.
        scratch::replace(
            &added.join("rustfmt.toml"),
            b"disable_all_formatting = true",
        )?;
        if fs::read_to_string(folder.join(file)).ok().as_deref() != Some(source) {
            scratch::replace(&folder.join(file), source.as_bytes())?;
        }
        if addition == Addition::Test {
            locked(&self.added_tests).insert(library.added_path(name));
        }
        let path = folder.join("Cargo.toml");
        self.scratch.remember(&path);
        let mut manifest = scratch::read_manifest(&path)
            .ok_or_else(|| Error::Failed(format!("cannot read `{}Cargo.toml`", library.folder)))?;
        let listed = manifest.remove(kind).map(Item::into_array_of_tables);
        // In the 2015 edition, to list one target stops the search for the others.
        if listed.is_none() && kind == "test" && manifest["package"].get("autotests").is_none() {
            manifest["package"]["autotests"] = value(true);
        }
        let mut targets = listed.and_then(Result::ok).unwrap_or_default();
        let is_ours = |target: &Table| target.get("name").and_then(Item::as_str) == Some(name);
        let is_tested = matches!(addition, Addition::Test | Addition::JoinedScreen);
        if targets
            .iter()
            .any(|it| is_ours(it) && it["test"].as_bool() == Some(is_tested))
        {
            return Ok(());
        }
        targets.retain(|it| !is_ours(it));
        targets.push(Table::from_iter([
            ("name", value(name)),
            ("path", value(file)),
            ("harness", value(addition != Addition::Driver)),
            ("test", value(is_tested)),
        ]));
        manifest.insert(kind, Item::ArrayOfTables(targets));
        scratch::replace(&path, manifest.to_string().as_bytes())
    }
}
