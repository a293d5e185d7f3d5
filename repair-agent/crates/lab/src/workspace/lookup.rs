//! Finds single files of the workspace without a copy of it: those that a log names, and the user's patterns.

use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::Package;
use itertools::{Itertools, iproduct};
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
        let packages = self.selected().chain(&self.metadata.packages);
        let mut folders = packages.filter_map(folder_of).collect_vec();
        let is_from_package = logged.starts_with("./") && self.selected().count() == 1;
        folders.insert(usize::from(is_from_package), &self.root);
        let mut parts = logged.split('/').collect_vec();
        parts.retain(|it| !matches!(*it, "" | "."));
        let tails =
            (0..parts.len().saturating_sub(1).max(1)).map(|skipped| parts[skipped..].join("/"));
        let mut paths = iproduct!(tails, &folders).map(|(tail, folder)| folder.join(tail));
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
        let Some(folder) = self.package_of(name).and_then(folder_of) else {
            return Vec::new();
        };
        let entries = WalkDir::new(folder.join("src")).sort_by_file_name();
        let files = entries.into_iter().flatten();
        let names = files.filter_map(|it| self.relative(it.path()));
        names.filter(|it| it.ends_with(".rs")).collect()
    }

    /// The innermost package around the file `name`.
    pub(crate) fn package_of(&self, name: &str) -> Option<&Package> {
        let file = self.root.join(name);
        let holds =
            |package: &&Package| folder_of(package).is_some_and(|folder| file.starts_with(folder));
        let holders = self.metadata.packages.iter().filter(holds);
        holders.max_by_key(|it| it.manifest_path.as_str().len())
    }

    /// The folders that the configuration of the package and of the workspace name, the package's first.
    pub fn folders(&self, [of_package, of_workspace]: &[Vec<String>; 2]) -> Vec<PathBuf> {
        let package = self.selected().next().and_then(folder_of);
        let package = package.unwrap_or(&self.root);
        let own = of_package.iter().map(|it| package.join(it));
        let shared = of_workspace.iter().map(|it| self.root.join(it));
        own.chain(shared).collect()
    }

    /// The built-in patterns, then the workspace's, then the package's.
    pub fn patterns(&self, settings: &Settings) -> Result<PatternSet> {
        let mut patterns = PatternSet::built_in();
        for folder in self.folders(&settings.patterns).iter().rev() {
            for (path, text) in toml_files(folder)? {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                patterns.add(&name, &text).map_err(|problem| {
                    let path = path.display();
                    Error::Usage(format!("the pattern `{path}` cannot be used: {problem}"))
                })?;
            }
        }
        Ok(patterns)
    }
}

fn folder_of(package: &Package) -> Option<&Path> {
    package.manifest_path.as_std_path().parent()
}

/// The TOML files in `folder`, each with its text.
fn toml_files(folder: &Path) -> Result<Vec<(PathBuf, String)>> {
    let unreadable = |path: &Path, error| {
        let path = path.display();
        Error::Usage(format!("cannot read the patterns in `{path}`: {error}"))
    };
    let entries = fs::read_dir(folder).map_err(|error| unreadable(folder, error))?;
    let paths = entries.flatten().map(|it| it.path());
    let paths = paths.filter(|it| it.extension() == Some("toml".as_ref()));
    let with_text = |path: PathBuf| {
        let text = fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?;
        Ok((path, text))
    };
    paths.sorted().map(with_text).collect()
}
