//! The user's workspace, as cargo describes it.

pub mod additions;
pub mod lock;
mod lookup;
mod manifests;
pub mod scratch;
mod sources;

use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{Metadata, MetadataCommand, Package};
use repair_model::error::{Error, IoContext, Result};
use repair_model::options::Selection;
use serde_json::Value;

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
        let manifest = manifest.canonicalize().during("find", &manifest)?;

        let mut describe = cargo();
        describe
            .args([
                "metadata",
                "--no-deps",
                "--format-version=1",
                "--manifest-path",
            ])
            .arg(&manifest);
        let metadata = MetadataCommand::parse(answer(describe)?)
            .map_err(|error| Error::Failed(format!("cannot read `cargo metadata`: {error}")))?;
        let selected = match &selection.packages[..] {
            _ if selection.workspace => metadata.workspace_packages(),
            [] => metadata.workspace_default_packages(),
            specs => {
                let is_named = |package: &&Package| {
                    specs
                        .iter()
                        .any(|spec| spec.split('@').next() == Some(&package.name))
                };
                metadata.packages.iter().filter(is_named).collect()
            }
        };
        Ok(Self {
            selected: selected
                .iter()
                .map(|package| package.name.to_string())
                .collect(),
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

    /// The packages whose tests are selected.
    pub(crate) fn selected(&self) -> impl Iterator<Item = &Package> {
        self.metadata
            .packages
            .iter()
            .filter(|package| self.selected.contains(&package.name))
    }

    /// `path` from the root, with `/` between its parts, if it lies inside.
    pub(crate) fn relative(&self, path: &Path) -> Option<String> {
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
    command
        .env("CARGO_TERM_COLOR", "never")
        .env("GIT_OPTIONAL_LOCKS", "0");
    command
}

/// Cargo's complaint, without the word that our own report starts with.
pub(crate) fn complaint(stderr: &str) -> String {
    let from_error = stderr
        .find("error: ")
        .map_or(stderr, |at| &stderr[at + "error: ".len()..]);
    from_error.trim_end().to_owned()
}

fn answer(command: Command) -> Result<String> {
    let finished = process::capture(command, Limits::NONE)?;
    if finished.passed() {
        Ok(finished.stdout)
    } else {
        Err(Error::Usage(complaint(&finished.stderr)))
    }
}
