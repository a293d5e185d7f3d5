//! The user's workspace, as cargo describes it.

pub mod additions;
pub mod lock;
mod lookup;
mod manifests;
mod patch;
pub mod scratch;
pub mod seed;
mod sources;

use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{Metadata, MetadataCommand, Package, Target};
use repair_model::error::{Error, IoContext, Result};
use repair_model::options::Selection;
use serde_json::{Value, json};

use crate::process::{self, Limits};

/// A workspace and the package that the user stands in.
#[derive(Debug)]
pub struct Workspace {
    /// The folder of the workspace's manifest.
    pub root: PathBuf,
    /// Where results go: `repair` in the target folder.
    pub output: PathBuf,
    pub(crate) metadata: Metadata,
    /// The manifest that cargo would start from.
    pub(crate) manifest: PathBuf,
    /// The names of the packages whose tests are selected.
    selected: Vec<String>,
}

impl Workspace {
    /// Finds the workspace as cargo would, without writing to it.
    pub fn locate(selection: &Selection) -> Result<Self> {
        let mut locate = cargo();
        locate.args(["locate-project", "--message-format=plain"]);
        if let Some(path) = &selection.manifest_path {
            locate.arg("--manifest-path").arg(path);
        }
        let manifest = PathBuf::from(answer(locate)?.trim_end());
        let manifest = dunce::canonicalize(&manifest).during("find", &manifest)?;

        let mut describe = cargo();
        describe.args(["metadata", "--no-deps", "--format-version=1"]);
        describe.arg("--manifest-path").arg(&manifest);
        describe.args(selection.config.iter().map(|it| format!("--config={it}")));
        if let Some(folder) = &selection.target_dir {
            describe.env("CARGO_TARGET_DIR", folder);
        }
        let metadata = MetadataCommand::parse(answer(describe)?)
            .map_err(|error| Error::Failed(format!("cannot read `cargo metadata`: {error}")))?;
        let is_among = |specs: &[String], package: &Package| {
            specs.iter().any(|spec| names(spec, &package.name))
        };
        let mut selected = metadata.workspace_packages();
        match &selection.packages[..] {
            _ if selection.workspace => selected.retain(|it| !is_among(&selection.exclude, it)),
            [] => selected = metadata.workspace_default_packages(),
            specs => selected.retain(|it| is_among(specs, it)),
        }
        Ok(Self {
            selected: selected.iter().map(|it| it.name.to_string()).collect(),
            root: metadata.workspace_root.clone().into(),
            output: metadata.target_directory.join("repair").into(),
            metadata,
            manifest,
        })
    }

    /// The `repair` tables in the metadata of the package and of the workspace.
    pub fn configuration(&self) -> [&Value; 2] {
        let package = match self.selected().collect::<Vec<_>>()[..] {
            [only] => &only.metadata["repair"],
            _ => &Value::Null,
        };
        [package, &self.metadata.workspace_metadata["repair"]]
    }

    /// The keys by which cargo's messages name the package and the target that hold the file at `path`.
    pub fn origin_of(&self, path: &str) -> Value {
        let Some(package) = self.package_of(path).or(self.selected().next()) else {
            return Value::Null;
        };
        let file = self.root.join(path);
        let is_root = |target: &&Target| target.src_path == file;
        let is_above = |target: &&Target| {
            target
                .src_path
                .parent()
                .is_some_and(|it| file.starts_with(it))
        };
        let targets = || package.targets.iter().filter(|it| !it.is_custom_build());
        let target = targets().find(is_root).or_else(|| targets().find(is_above));
        json!({
            "package_id": package.id,
            "manifest_path": package.manifest_path,
            "target": target.or(package.targets.first()),
        })
    }

    /// What cargo itself prints in the message `format` as it builds the tests, with the user's own paths.
    pub fn compiler_messages(&self, selection: &Selection, format: &str) -> Result<String> {
        let mut command = cargo();
        command.args(["test", "--no-run", "--message-format", format]);
        command.arg("--manifest-path").arg(&self.manifest);
        command.arg("--target-dir").arg(self.target_folder());
        command
            .args(selection.package_flags())
            .args(selection.build_flags());
        // Cargo cannot build doc tests without running them.
        command.args(selection.targets.flags().iter().filter(|it| *it != "--doc"));
        Ok(process::capture(command, Limits::NONE)?.stdout)
    }

    /// Where cargo builds.
    pub fn target_folder(&self) -> PathBuf {
        self.metadata.target_directory.clone().into()
    }

    /// The packages whose tests are selected.
    pub(crate) fn selected(&self) -> impl Iterator<Item = &Package> {
        let packages = self.metadata.packages.iter();
        packages.filter(|it| self.selected.contains(&it.name))
    }

    /// `path` from the root, with `/` between its parts, if it lies inside.
    pub fn relative(&self, path: &Path) -> Option<String> {
        slashed(path.strip_prefix(&self.root).ok()?)
    }
}

/// A relative path with `/` between its parts.
pub(crate) fn slashed(path: &Path) -> Option<String> {
    let parts: Option<Vec<_>> = path.iter().map(|part| part.to_str()).collect();
    Some(parts?.join("/"))
}

/// The cargo that started us, or else the one on the path.
pub(crate) fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.env("CARGO_TERM_COLOR", "never");
    command.env("GIT_OPTIONAL_LOCKS", "0");
    command
}

/// Where cargo keeps its own configuration, its caches and its locks.
pub(crate) fn cargo_home() -> Option<PathBuf> {
    let given = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    given.or_else(|| Some(std::env::home_dir()?.join(".cargo")))
}

/// Cargo's complaint, without the word that our own report starts with.
pub(crate) fn complaint(stderr: &str) -> String {
    let (_, words) = stderr.split_once("error: ").unwrap_or(("", stderr));
    words.trim_end().to_owned()
}

fn answer(command: Command) -> Result<String> {
    let finished = process::capture(command, Limits::NONE)?;
    if finished.passed() {
        Ok(finished.stdout)
    } else {
        Err(Error::Usage(complaint(&finished.stderr)))
    }
}

/// Whether a package specification, such as `age*` or `path+file:///ages#0.1.0`, names the member `name`.
///
/// This only finds the members' configuration and libraries. Cargo itself selects the tests.
fn names(spec: &str, name: &str) -> bool {
    let is_version = |part: &str| part.starts_with(|first: char| first.is_ascii_digit());
    let pattern = spec.rsplit(['#', '@', ':', '/']).find(|it| !is_version(it));
    pattern.is_some_and(|it| glob::Pattern::new(it).unwrap_or_default().matches(name))
}

#[test]
fn a_specification_names_a_package_in_each_of_cargos_forms() {
    for spec in [
        "ages",
        "a?e*",
        "ages@0.1",
        "path+file:///a/ages#0.1.0",
        "file:///a#ages@0.1.0",
    ] {
        assert!(names(spec, "ages") && !names(spec, "a"), "{spec}");
    }
}
