//! The scratch copy of a workspace.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::io::ErrorKind::PermissionDenied;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use repair_model::compiler::Texts;
use repair_model::error::{Error, IoContext, Result};
use tempfile::TempDir;
use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{DocumentMut, Item, KeyMut};
use walkdir::{DirEntry, WalkDir};

use super::slashed;
use crate::process::platform;
use crate::{Workspace, locked};

/// Relative paths can lead this many folders above the workspace, or to the top of its repository.
const FOLDERS_ABOVE: usize = 3;

/// A copy of the workspace in a temporary folder.
#[derive(Debug)]
pub struct Scratch {
    folder: TempDir,
    /// The copy of the workspace's root.
    pub root: PathBuf,
    /// Where cargo runs: the copy of the user's working folder, so that the relative paths in their
    /// configuration lead into the copy.
    pub working_folder: PathBuf,
    changed: Mutex<BTreeMap<String, Changed>>,
    /// The files that have a change which outlasts a build, each as it was before, if it was there.
    lasting: Mutex<BTreeMap<PathBuf, Option<Vec<u8>>>>,
    /// How the user's files were when they were copied.
    stamps: Stamps,
}

/// How a workspace's files are at one time. It differs once a file has come, gone or changed.
#[derive(Debug, PartialEq, Eq)]
pub struct Stamps(Vec<Stamp>);

impl Workspace {
    /// Those of now.
    pub fn stamps(&self) -> Result<Stamps> {
        Ok(stamps(&entries(self, &self.output)?))
    }
}

/// The path of a file, its length, and when it was last changed.
type Stamp = (PathBuf, u64, Option<SystemTime>);

/// A file that differs from the user's.
#[derive(Debug)]
struct Changed {
    /// `None` if they have no such file.
    original: Option<Vec<u8>>,
    current: String,
}

impl Scratch {
    /// Copies every file of the workspace into `folder`, ignored ones too: the build may need them.
    ///
    /// The copy's own target folder leads to `target`, as tests may use the one that `cargo test` leaves.
    pub fn copy(workspace: &Workspace, folder: TempDir, target: &Path) -> Result<Self> {
        let real_folder = dunce::canonicalize(&folder).during("find", &folder)?;
        let base = real_folder.join("tree");
        let current = dunce::canonicalize(".").during("find", ".")?;
        let top = top_of_surroundings(&workspace.root, &current);
        let mirrored = |path: &Path| Some(base.join(path.strip_prefix(top).ok()?));
        let root = mirror_surroundings(&workspace.root, top, &base)?;
        let entries = entries(workspace, folder.path())?;
        let stamps = stamps(&entries);
        for entry in entries {
            let (from, kind) = (entry.path(), entry.file_type());
            let to = root.join(from.strip_prefix(&workspace.root).unwrap_or(from));
            if kind.is_dir() && entry.depth() > 0 && is_linked(from) {
                platform::link(from, &to).during("link to", from)?;
            } else if kind.is_dir() {
                fs::create_dir_all(&to).during("create", &to)?;
            } else if entry.file_name() == "Cargo.lock" && from.is_file() {
                // Cargo would write through a link, and cannot write to a copy that is read-only.
                replace(&to, &fs::read(from).during("read", from)?)?;
            } else if kind.is_symlink() {
                relink(from, &to, &workspace.root, &root)?;
            } else if kind.is_file() {
                // With its old time, cargo would take the last run's patched build for one of this file.
                match platform::copy_dated(from, &to, SystemTime::now()) {
                    // What the user cannot read, their tests cannot either.
                    Err(_)
                        if fs::File::open(from).is_err_and(|it| it.kind() == PermissionDenied) =>
                    {
                        continue;
                    }
                    copied => copied.during("copy", from)?,
                }
                if entry.file_name() == "Cargo.toml" {
                    anchor_paths(from, &to, &workspace.root)?;
                }
            }
        }
        let own_target = workspace.metadata.target_directory.as_std_path();
        for path in [own_target, &workspace.root.join("target")] {
            let is_used = path.starts_with(&workspace.root) && path.exists();
            if let Some(link) =
                mirrored(path).filter(|it| is_used && it.symlink_metadata().is_err())
            {
                platform::link(target, &link).during("link to", target)?;
            }
        }
        let working_folder = mirrored(&current).filter(|it| it.is_dir());
        Ok(Self {
            working_folder: working_folder.unwrap_or_else(|| current.clone()),
            folder,
            root,
            changed: Mutex::default(),
            lasting: Mutex::default(),
            stamps,
        })
    }

    /// Whether a file of `workspace` has come, gone or changed since it was copied.
    pub fn is_outdated(&self, workspace: &Workspace) -> bool {
        !entries(workspace, self.temporary()).is_ok_and(|it| stamps(&it) == self.stamps)
    }

    /// The length of all Rust files together.
    pub fn rust_bytes(&self) -> u64 {
        let stamps = self.stamps.0.iter();
        let of_rust = stamps.filter(|(path, ..)| path.extension().is_some_and(|it| it == "rs"));
        of_rust.map(|(_, length, _)| length).sum()
    }

    /// A folder beside the copy.
    pub fn temporary(&self) -> &Path {
        self.folder.path()
    }

    /// The name of the real file behind `path`, unless that lies outside the copy.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        let real = dunce::canonicalize(self.root.join(path)).ok()?;
        slashed(real.strip_prefix(&self.root).ok()?)
    }

    /// Whether a file called `name` would lie in the copy, and not behind a link that leads out of it.
    pub fn would_hold(&self, name: &str) -> bool {
        let mut folders = Path::new(name).ancestors().skip(1);
        let nearest = folders.find(|it| self.root.join(it).symlink_metadata().is_ok());
        nearest.is_some_and(|it| self.name_of(it).is_some())
    }

    /// The texts that were laid out last.
    pub fn texts(&self) -> Texts {
        let text = |(name, file): (&String, &Changed)| (name.clone(), file.current.clone());
        locked(&self.changed).iter().map(text).collect()
    }

    /// Notes how the file at `path` is, before a change that only [`restore`](Self::restore) undoes.
    pub fn remember(&self, path: &Path) {
        let mut lasting = locked(&self.lasting);
        lasting
            .entry(path.to_owned())
            .or_insert_with(|| fs::read(path).ok());
    }

    /// Undoes all changes.
    pub fn restore(&self) -> Result<()> {
        self.lay_out(&Texts::new())?;
        let lasting = std::mem::take(&mut *locked(&self.lasting));
        lasting
            .into_iter()
            .try_for_each(|(path, original)| put_back(&path, original))
    }

    /// Gives the files in `texts` those texts, and all others what the user has.
    ///
    /// A file that already has its text is left alone, so that cargo does not rebuild for it.
    pub fn lay_out(&self, texts: &Texts) -> Result<()> {
        let mut changed = locked(&self.changed);
        for (name, file) in changed.extract_if(.., |name, _| !texts.contains_key(name)) {
            put_back(&self.root.join(name), file.original)?;
        }
        for (name, text) in texts {
            let path = self.root.join(name);
            if changed.get(name).is_some_and(|it| it.current == *text) {
                continue;
            }
            let unchanged = || Changed {
                original: fs::read(&path).ok(),
                current: String::new(),
            };
            let file = changed.entry(name.clone()).or_insert_with(unchanged);
            let folder = path.parent().unwrap_or(&self.root);
            fs::create_dir_all(folder).during("create", folder)?;
            replace(&path, text.as_bytes())?;
            file.current.clone_from(text);
        }
        Ok(())
    }
}

fn put_back(path: &Path, original: Option<Vec<u8>>) -> Result<()> {
    match original {
        Some(bytes) => replace(path, &bytes),
        None => fs::remove_file(path).during("remove", path),
    }
}

/// Writes a new file at `path`, so that neither a link nor a read-only file is in the way.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let _ = fs::remove_file(path);
    fs::write(path, bytes).during("write", path)
}

/// Whether the copy only leads to `folder`: git's data, or a cache such as a Python environment.
fn is_linked(folder: &Path) -> bool {
    folder.ends_with(".git") || folder.join("CACHEDIR.TAG").exists()
}

/// All that the user can read in the workspace, but for builds, the folder `scratch`, and what is in linked folders.
fn entries(workspace: &Workspace, scratch: &Path) -> Result<Vec<DirEntry>> {
    let is_build = |path: &Path| {
        let has_tag = || path.join("CACHEDIR.TAG").exists();
        let is_cargos = || path.ends_with("target") || path.join(".rustc_info.json").exists();
        path == workspace.metadata.target_directory || (has_tag() && is_cargos())
    };
    let is_wanted = |entry: &DirEntry| {
        let path = entry.path();
        let is_inside_link = entry.depth() > 1 && path.parent().is_some_and(is_linked);
        entry.depth() == 0 || !(is_build(path) || path == scratch || is_inside_link)
    };
    let is_denied =
        |error: &walkdir::Error| error.io_error().map(io::Error::kind) == Some(PermissionDenied);
    let walk = WalkDir::new(&workspace.root).sort_by_file_name();
    let entries = walk.into_iter().filter_entry(is_wanted);
    let readable: Result<_, _> = entries
        .filter(|it| !it.as_ref().is_err_and(is_denied))
        .collect();
    readable.map_err(|error| Error::Failed(format!("cannot copy the workspace: {error}")))
}

fn stamps(entries: &[DirEntry]) -> Stamps {
    let stamp = |entry: &DirEntry| {
        let file = fs::metadata(entry.path()).ok().filter(Metadata::is_file)?;
        Some((entry.path().to_owned(), file.len(), file.modified().ok()))
    };
    Stamps(entries.iter().filter_map(stamp).collect())
}

/// The highest folder above `root` that a build started in `current` may look into.
fn top_of_surroundings<'a>(root: &'a Path, current: &Path) -> &'a Path {
    let repository = root.ancestors().find(|folder| folder.join(".git").exists());
    let configures = |folder: &&Path| {
        let names = [".cargo", "rust-toolchain", "rust-toolchain.toml"];
        let mut paths = names.iter().map(|name| folder.join(name));
        *folder == current || paths.any(|path| path.exists() && !is_cargo_home(&path))
    };
    let near = root.ancestors().take(FOLDERS_ABOVE + 1);
    let configured = root.ancestors().filter(configures);
    let above = near.chain(repository).chain(configured);
    above.min_by_key(|it| it.as_os_str().len()).unwrap_or(root)
}

fn is_cargo_home(path: &Path) -> bool {
    let home = super::cargo_home().and_then(|it| dunce::canonicalize(it).ok());
    home.is_some() && home == dunce::canonicalize(path).ok()
}

/// Links to what surrounds `root` from `top` down, for paths such as `include_str!("../../x")`,
/// and says where under `base` the copy of `root` belongs.
fn mirror_surroundings(root: &Path, top: &Path, base: &Path) -> Result<PathBuf> {
    let (mut real, mut mirror) = (top.to_owned(), base.to_owned());
    for step in root.strip_prefix(top).unwrap_or(Path::new("")) {
        fs::create_dir_all(&mirror).during("create", &mirror)?;
        for sibling in fs::read_dir(&real).into_iter().flatten().flatten() {
            let (path, name) = (sibling.path(), sibling.file_name());
            // Cargo reads the configuration in its home anyway, and must not find it twice.
            if name != step && !(name == ".cargo" && is_cargo_home(&path)) {
                // Without the right to link, Windows has to copy files, and some above are the system's.
                if let Err(error) = platform::link(&path, &mirror.join(name)) {
                    log::debug!("cannot link to {}: {error}", path.display());
                }
            }
        }
        real.push(step);
        mirror.push(step);
    }
    Ok(mirror)
}

/// Recreates the link `from`. One that leads into the workspace then leads into the copy.
fn relink(from: &Path, to: &Path, workspace: &Path, copy: &Path) -> Result<()> {
    let target = dunce::canonicalize(from)
        .or_else(|_| fs::read_link(from))
        .during("read", from)?;
    let target = target
        .strip_prefix(workspace)
        .map_or(target.clone(), |inside| copy.join(inside));
    platform::link(&target, to).during("link to", &target)
}

/// Makes absolute each `path` in a manifest that leads out of the workspace.
fn anchor_paths(manifest: &Path, copy: &Path, workspace: &Path) -> Result<()> {
    struct Anchor<'a> {
        folder: &'a Path,
        workspace: &'a Path,
        changed: bool,
    }

    impl VisitMut for Anchor<'_> {
        fn visit_table_like_kv_mut(&mut self, key: KeyMut<'_>, item: &mut Item) {
            if let ("path", Some(path)) = (key.get(), item.as_str())
                && Path::new(path).is_relative()
                && let Ok(real) = dunce::canonicalize(self.folder.join(path))
                && let (false, Some(real)) = (real.starts_with(self.workspace), real.to_str())
            {
                *item = toml_edit::value(real);
                self.changed = true;
            }
            visit_mut::visit_table_like_kv_mut(self, key, item);
        }
    }

    // A manifest that cannot be read is a fixture, or else cargo will say what is wrong with it.
    let Some(mut document) = read_manifest(manifest) else {
        return Ok(());
    };
    let mut anchor = Anchor {
        folder: manifest.parent().unwrap_or(workspace),
        workspace,
        changed: false,
    };
    anchor.visit_document_mut(&mut document);
    if anchor.changed {
        replace(copy, document.to_string().as_bytes())
    } else {
        Ok(())
    }
}

/// The manifest at `path`, if it is TOML.
pub fn read_manifest(path: &Path) -> Option<DocumentMut> {
    fs::read_to_string(path).ok()?.parse().ok()
}
