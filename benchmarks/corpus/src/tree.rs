//! Lays a case out as a package in a temporary folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use cargo_metadata::MetadataCommand;
use tempfile::{NamedTempFile, TempDir};

use crate::case::{Case, Origin, Release};
use crate::{files, manifest, process};

/// A faulty package with its failing tests and without its oracle, built and committed to git.
pub struct Tree(TempDir);

impl Tree {
    /// Writes the package of `case` and builds its tests, as its user would have.
    pub fn lay_out(case: &Case) -> Result<Self> {
        let tree = Self::empty()?;
        match &case.origin {
            Origin::Published(release) => tree.write_release(release)?,
            Origin::Seeded(_) => tree.write_seeded(case)?,
        }
        if case.adds_contract {
            tree.add_contract(case)?;
        }
        tree.commit(case)?;
        Ok(tree)
    }

    /// A repository with no files.
    pub fn empty() -> Result<Self> {
        let folder = TempDir::with_prefix("corpus-").context("cannot make a temporary folder")?;
        let tree = Self(folder);
        process::output(&mut tree.git(&["init", "--quiet"]))?;
        Ok(tree)
    }

    /// Adds the failing tests of `case`, builds, and records the state that `reset` returns to.
    pub fn commit(&self, case: &Case) -> Result<()> {
        files::copy(&case.folder.join("repro.rs"), &self.path("tests/repro.rs"))?;
        files::write(&self.path(".gitignore"), "/target\n")?;
        // Patches have to apply to the line endings that the crate was published with.
        files::write(&self.path(".gitattributes"), "* -text\n")?;
        process::output(self.cargo(&["test", "--no-run"]).args(&case.test_args))?;
        process::output(&mut self.git(&["add", "--all"]))?;
        process::output(&mut self.git(&["commit", "--quiet", "--message=Faulty"]))?;
        Ok(())
    }

    /// The path of a file in the package.
    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    /// A command that runs in the package.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        process::command(program, self.0.path())
    }

    /// A cargo command that runs in the package.
    pub fn cargo(&self, arguments: &[&str]) -> Command {
        let mut command = self.command("cargo");
        command.args(arguments);
        command
    }

    /// Applies a unified diff, and says whether it applied.
    pub fn apply(&self, diff: &str) -> Result<bool> {
        let patch = NamedTempFile::new().context("cannot make a temporary file")?;
        files::write(patch.path(), diff)?;
        let finished = process::run(self.git(&["apply"]).arg(patch.path()), process::PATIENCE)?;
        Ok(finished.passed())
    }

    /// Whether a file below `folder` has been edited, added or removed.
    pub fn has_changes_in(&self, folder: &str) -> Result<bool> {
        let changes = process::output(&mut self.git(&["status", "--porcelain", "--", folder]))?;
        Ok(!changes.is_empty())
    }

    /// Undoes every change, and keeps the build.
    pub fn reset(&self) -> Result<()> {
        process::output(&mut self.git(&["reset", "--quiet", "--hard"]))?;
        process::output(&mut self.git(&["clean", "--quiet", "--force", "-d"]))?;
        Ok(())
    }

    fn write_release(&self, release: &Release) -> Result<()> {
        let Release { name, version, .. } = release;
        let source =
            download(release).with_context(|| format!("cannot download {name} {version}"))?;
        files::copy_all(&source, self.0.path())?;
        let file = self.path("Cargo.toml");
        let edited = manifest::standalone(&files::read(&file)?, release.drop_dev_deps)
            .with_context(|| format!("cannot parse the manifest of {name} {version}"))?;
        files::write(&file, edited)
    }

    fn write_seeded(&self, case: &Case) -> Result<()> {
        let library = case.library();
        let name = library.file_name().context("the library has no name")?;
        let runtime = files::project().join("contracts-runtime");
        let manifest = manifest::with_contracts(&name.to_string_lossy(), &runtime);
        files::write(&self.path("Cargo.toml"), manifest)?;
        files::copy(&library.join("lib.rs"), &self.path("src/lib.rs"))?;
        files::copy(&library.join("suite.rs"), &self.path("tests/suite.rs"))?;
        process::output(self.git(&["apply"]).arg(case.folder.join("fault.diff")))?;
        Ok(())
    }

    fn add_contract(&self, case: &Case) -> Result<()> {
        let (file, runtime) = (
            self.path("Cargo.toml"),
            files::project().join("contracts-runtime"),
        );
        files::write(
            &file,
            manifest::with_runtime(&files::read(&file)?, &runtime)?,
        )?;
        process::output(self.git(&["apply", "--unidiff-zero"]).arg(case.contract()))?;
        Ok(())
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut command = self.command("git");
        // The user's settings could sign commits, run hooks or mend the whitespace of patches.
        command
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args(["-c", "user.name=corpus", "-c", "user.email="])
            .args(arguments);
        command
    }
}

/// The folder in which cargo keeps the source of `release`.
fn download(release: &Release) -> Result<PathBuf> {
    let folder = TempDir::with_prefix("corpus-").context("cannot make a temporary folder")?;
    let folder = folder.path();
    files::write(&folder.join("Cargo.toml"), manifest::depending_on(release))?;
    files::write(&folder.join("src/lib.rs"), "")?;
    let mut cargo = process::command("cargo", folder);
    let json = process::output(cargo.args(["metadata", "--format-version=1"]))?;
    MetadataCommand::parse(json)?
        .packages
        .iter()
        .find(|package| {
            package.name == release.name && package.version.to_string() == release.version
        })
        .and_then(|package| package.manifest_path.parent())
        .map(PathBuf::from)
        .context("cargo does not list it among the packages")
}
