//! Finds single files of the workspace without a copy of it: those that a log names, and the user's patterns.

use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::Package;
use itertools::Itertools;
use repair_model::error::{Error, IoContext, Result};
use repair_model::options::Settings;
use repair_syntax::patterns::PatternSet;
use walkdir::WalkDir;

use crate::Workspace;

/// A path with one of these in it leads into the standard library or a dependency.
const FOREIGN: [&str; 5] = [
    "/rustc/",
    "/rustlib/src/",
    "/registry/src/",
    "/git/checkouts/",
    "/rust/deps/",
];

impl Workspace {
    /// The file that `logged` names, from the root. It may have been built on another machine or system.
    pub fn file_named(&self, logged: &str) -> Option<String> {
        let logged = logged.replace('\\', "/");
        let is_library = logged.starts_with("library/") && !self.root.join(&logged).is_file();
        if is_library || FOREIGN.iter().any(|it| logged.contains(it)) {
            return None;
        }
        if Path::new(&logged).is_absolute() && Path::new(&logged).is_file() {
            return self.relative(&Path::new(&logged).canonicalize().ok()?);
        }
        // A backtrace names files from the folder that the program ran in, which for a test is its package's.
        let packages = self
            .selected()
            .chain(&self.metadata.packages)
            .filter_map(|it| it.manifest_path.parent());
        let mut folders = packages.map(|it| it.as_std_path()).collect_vec();
        folders.insert(
            if logged.starts_with("./") && self.selected().count() == 1 {
                1
            } else {
                0
            },
            &self.root,
        );
        let parts = logged
            .split('/')
            .filter(|it| !matches!(*it, "" | "."))
            .collect_vec();
        let tails =
            (0..parts.len().saturating_sub(1).max(1)).map(|skipped| parts[skipped..].join("/"));
        let mut paths = tails
            .cartesian_product(&folders)
            .map(|(tail, folder)| folder.join(tail));
        paths.find_map(|path| {
            self.relative(&path.canonicalize().ok().filter(|real| real.is_file())?)
        })
    }

    /// The text of the file at `name`, from the root.
    pub fn read(&self, name: &str) -> Result<String> {
        fs::read_to_string(self.root.join(name)).during("read", name)
    }

    /// The Rust files under `src` in the package of the file `name`.
    pub fn neighbours(&self, name: &str) -> Vec<String> {
        let folders = self
            .package_of(name)
            .and_then(|it| it.manifest_path.parent())
            .map(|it| it.join("src"));
        let entries = folders
            .into_iter()
            .flat_map(|it| WalkDir::new(it).sort_by_file_name())
            .flatten();
        entries
            .filter_map(|it| self.relative(it.path()))
            .filter(|it| it.ends_with(".rs"))
            .collect()
    }

    /// The innermost package around the file `name`.
    pub(crate) fn package_of(&self, name: &str) -> Option<&Package> {
        let file = self.root.join(name);
        let holders = self.metadata.packages.iter().filter(|package| {
            package
                .manifest_path
                .parent()
                .is_some_and(|folder| file.starts_with(folder))
        });
        holders.max_by_key(|it| it.manifest_path.as_str().len())
    }

    /// The folders that the configuration of the package and of the workspace name, the package's first.
    pub fn folders(&self, [of_package, of_workspace]: &[Vec<String>; 2]) -> Vec<PathBuf> {
        let package = self
            .selected()
            .next()
            .and_then(|it| it.manifest_path.parent())
            .map_or(&*self.root, |it| it.as_std_path());
        of_package
            .iter()
            .map(|it| package.join(it))
            .chain(of_workspace.iter().map(|it| self.root.join(it)))
            .collect()
    }

    /// The built-in patterns, then the workspace's, then the package's.
    pub fn patterns(&self, settings: &Settings) -> Result<PatternSet> {
        let mut patterns = PatternSet::built_in();
        for folder in self.folders(&settings.patterns).iter().rev() {
            for (path, text) in toml_files(folder)? {
                let added = patterns.add(
                    &path.file_stem().unwrap_or_default().to_string_lossy(),
                    &text,
                );
                added.map_err(|problem| {
                    Error::Usage(format!(
                        "the pattern `{}` cannot be used: {problem}",
                        path.display()
                    ))
                })?;
            }
        }
        Ok(patterns)
    }
}

/// The TOML files in `folder`, each with its text.
fn toml_files(folder: &Path) -> Result<Vec<(PathBuf, String)>> {
    let unreadable = |path: &Path, error| {
        Error::Usage(format!(
            "cannot read the patterns in `{}`: {error}",
            path.display()
        ))
    };
    let entries = fs::read_dir(folder)
        .map_err(|error| unreadable(folder, error))?
        .flatten()
        .map(|it| it.path());
    let paths = entries
        .filter(|path| path.extension() == Some("toml".as_ref()))
        .sorted();
    paths
        .map(|path| {
            Ok((
                path.clone(),
                fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?,
            ))
        })
        .collect()
}
