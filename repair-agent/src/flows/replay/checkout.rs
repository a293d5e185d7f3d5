//! One commit in a temporary folder, seen from the package that holds one of its files.

use std::fs;
use std::path::PathBuf;

use repair_lab::observe::baseline;
use repair_lab::{Lab, Workspace};
use repair_mining::replay::Obstacle;
use repair_model::error::{Error, IoContext, Result, unless_absent};
use repair_model::options::Selection;
use tempfile::TempDir;

use super::Replayer;

pub struct Checkout<'a> {
    replayer: &'a Replayer<'a>,
    file: PathBuf,
    selection: Selection,
    _folder: TempDir,
}

impl<'a> Checkout<'a> {
    /// The files of `commit`, among which is the one at `path`.
    pub fn new(replayer: &'a Replayer<'a>, commit: &str, path: &str) -> Result<Self> {
        let folder = TempDir::with_prefix("cargo-repair-replay-").during("create", "a folder")?;
        let top = replayer.repository.export(commit, folder.path())?;
        let file = top.join(path);
        let around = file.ancestors().take_while(|it| it.starts_with(&top));
        let manifest = around
            .map(|it| it.join("Cargo.toml"))
            .find(|it| it.is_file());
        Ok(Self {
            selection: Selection {
                manifest_path: manifest.or(Some(top.join("Cargo.toml"))),
                ..replayer.selection.clone()
            },
            replayer,
            file,
            _folder: folder,
        })
    }

    /// The text of its file, if the commit has that.
    pub fn read(&self) -> Result<Option<String>> {
        unless_absent(fs::read_to_string(&self.file)).during("read", &self.file)
    }

    /// Replaces it.
    pub fn write(&self, text: &str) -> Result<()> {
        fs::write(&self.file, text).during("write", &self.file)
    }

    /// Does `work` in a lab, given the file's path there. What old code does wrong is an obstacle, and no error.
    pub fn in_lab<T>(
        &self,
        work: impl FnOnce(&Lab<'_>, &str) -> Result<T>,
    ) -> Result<Result<T, Obstacle>> {
        let result = Workspace::locate(&self.selection).and_then(|workspace| {
            let lab = Lab::open(&workspace, &self.selection, self.replayer.settings, &|_| {})?;
            work(&lab, &workspace.relative(&self.file).unwrap_or_default())
        });
        match result.inspect_err(|error| log::debug!("{error}")) {
            Ok(it) => Ok(Ok(it)),
            Err(Error::Usage(_) | Error::Build(_)) => Ok(Err(Obstacle::NoBuild)),
            Err(Error::Failed(_) | Error::NoTests) => Ok(Err(Obstacle::NoPass)),
            Err(error) => Err(error),
        }
    }

    /// The names of the tests that fail, but for doc tests, which must pass.
    pub fn failing_tests(&self) -> Result<Result<Vec<String>, Obstacle>> {
        let run = self.in_lab(|lab, _| {
            let suite = lab.build_suite()?;
            if !lab.screened_doc_tests(&suite)?.all_pass() {
                return Ok(Err(Obstacle::NoPass));
            }
            let outcomes = baseline::run_steady(lab, &suite)?;
            let failing = suite.ids().filter(|it| outcomes[it.0].failure.is_some());
            Ok(Ok(failing.map(|it| suite[it].name.clone()).collect()))
        });
        Ok(run?.flatten())
    }

    /// Leaves out the tests that fail as it is, since old tests fail for reasons of their own.
    pub fn skip_failing_tests(&mut self) -> Result<Result<(), Obstacle>> {
        let failing = self.failing_tests()?;
        let arguments = &mut self.selection.test_arguments;
        Ok(failing.map(|names| {
            if arguments.is_empty() && !names.is_empty() {
                arguments.push("--exact".to_owned());
            }
            arguments.extend(names.into_iter().flat_map(|it| ["--skip".to_owned(), it]));
        }))
    }
}
