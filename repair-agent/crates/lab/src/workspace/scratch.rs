//! The scratch copy of a workspace, and the first contents of its target folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use repair_model::compiler::Texts;
use repair_model::error::{Error, IoContext, Result};
use tempfile::TempDir;
use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{DocumentMut, Item, KeyMut};
use walkdir::{DirEntry, WalkDir};

use super::slashed;
use crate::Workspace;
use crate::process::platform;

/// Relative paths can lead this many folders above the workspace, or to the top of its repository.
const FOLDERS_ABOVE: usize = 3;

/// A copy of the workspace in a temporary folder.
#[derive(Debug)]
pub struct Scratch {
    folder: TempDir,
    /// The copy of the workspace's root.
    pub root: PathBuf,
    changed: Mutex<BTreeMap<String, Changed>>,
}

/// A file that differs from the user's.
#[derive(Debug)]
struct Changed {
    /// `None` if they have no such file.
    original: Option<Vec<u8>>,
    current: String,
}

impl Scratch {
    /// Copies every file of the workspace into `folder`, ignored ones too: the build may need them.
    pub fn copy(workspace: &Workspace, folder: TempDir) -> Result<Self> {
        let base = folder
            .path()
            .canonicalize()
            .during("find", &folder)?
            .join("tree");
        let root = mirror_surroundings(&workspace.root, &base)?;
        let is_wanted = |entry: &DirEntry| {
            let path = entry.path();
            entry.depth() == 0
                || !(path == workspace.metadata.target_directory
                    || path == folder.path()
                    || path.join("CACHEDIR.TAG").exists())
        };
        let mut entries = WalkDir::new(&workspace.root)
            .into_iter()
            .filter_entry(is_wanted);
        while let Some(entry) = entries.next() {
            let entry = entry
                .map_err(|error| Error::Failed(format!("cannot copy the workspace: {error}")))?;
            let (from, kind) = (entry.path(), entry.file_type());
            let to = root.join(from.strip_prefix(&workspace.root).unwrap_or(from));
            if kind.is_dir() && entry.file_name() == ".git" {
                entries.skip_current_dir();
                platform::symlink(from, &to).during("link to", from)?;
            } else if kind.is_dir() {
                fs::create_dir_all(&to).during("create", &to)?;
            } else if entry.file_name() == "Cargo.lock" && from.is_file() {
                // Cargo would write through a link, and cannot write to a copy that is read-only.
                replace(&to, &fs::read(from).during("read", from)?)?;
            } else if kind.is_symlink() {
                relink(from, &to, &workspace.root, &root)?;
            } else if kind.is_file() {
                fs::copy(from, &to).during("copy", from)?;
                if entry.file_name() == "Cargo.toml" {
                    anchor_paths(from, &to, &workspace.root)?;
                }
            }
        }
        Ok(Self {
            folder,
            root,
            changed: Mutex::default(),
        })
    }

    /// A folder beside the copy.
    pub fn temporary(&self) -> &Path {
        self.folder.path()
    }

    /// The name of the real file behind `path`, unless that lies outside the copy.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        slashed(
            self.root
                .join(path)
                .canonicalize()
                .ok()?
                .strip_prefix(&self.root)
                .ok()?,
        )
    }

    /// The texts that were laid out last.
    pub fn texts(&self) -> Texts {
        let changed = self.changed.lock().expect("no holder of the lock panics");
        let text = |(name, file): (&String, &Changed)| (name.clone(), file.current.clone());
        changed.iter().map(text).collect()
    }

    /// Gives the files in `texts` those texts, and all others what the user has.
    ///
    /// A file that already has its text is left alone, so that cargo does not rebuild for it.
    pub fn lay_out(&self, texts: &Texts) -> Result<()> {
        let mut changed = self.changed.lock().expect("no holder of the lock panics");
        for (name, Changed { original, .. }) in
            changed.extract_if(.., |name, _| !texts.contains_key(name))
        {
            let path = self.root.join(name);
            match original {
                Some(bytes) => replace(&path, &bytes)?,
                None => fs::remove_file(&path).during("remove", &path)?,
            }
        }
        for (name, text) in texts {
            let path = self.root.join(name);
            let unchanged = || Changed {
                original: fs::read(&path).ok(),
                current: String::new(),
            };
            let current = &mut changed
                .entry(name.clone())
                .or_insert_with(unchanged)
                .current;
            if current != text {
                replace(&path, text.as_bytes())?;
                current.clone_from(text);
            }
        }
        Ok(())
    }
}

/// Starts `target` with the dependencies that the user has built, which then need no second build.
///
/// Sharing the folder itself would leave patched code in it, to be taken for the user's.
pub fn seed_target(workspace: &Workspace, target: &Path) -> Result<()> {
    let metadata = &workspace.metadata;
    let built = metadata
        .build_directory
        .as_ref()
        .unwrap_or(&metadata.target_directory)
        .as_std_path();
    fs::create_dir_all(target).during("create", target)?;
    let is_test_binary = |path: &Path| {
        path.parent().is_some_and(|folder| folder.ends_with("deps"))
            && path
                .extension()
                .is_none_or(|ending| ending == "exe" || ending == "o")
    };
    // Dependency lists come last: a copy that is cut short then only causes a rebuild.
    let folders =
        ["deps", "build", ".fingerprint"].map(|name| WalkDir::new(built.join("debug").join(name)));
    for entry in folders.into_iter().flatten().flatten() {
        let from = entry.path();
        let to = target.join(from.strip_prefix(built).unwrap_or(from));
        if entry.file_type().is_dir() {
            fs::create_dir_all(&to).during("create", &to)?;
        } else if entry.file_type().is_file() && !is_test_binary(from) {
            // Cargo judges freshness by these times.
            let copy = fs::copy(from, &to).and_then(|_| fs::metadata(from)?.modified());
            copy.and_then(|time| File::open(&to)?.set_modified(time))
                .during("copy", from)?;
        }
    }
    Ok(())
}

/// Writes a new file at `path`, so that neither a link nor a read-only file is in the way.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let _ = fs::remove_file(path);
    fs::write(path, bytes).during("write", path)
}

/// Links to what surrounds `root`, for paths such as `include_str!("../../x")`,
/// and says where under `base` the copy of `root` belongs.
fn mirror_surroundings(root: &Path, base: &Path) -> Result<PathBuf> {
    let repository = root.ancestors().find(|folder| folder.join(".git").exists());
    let above = root.ancestors().take(FOLDERS_ABOVE + 1).chain(repository);
    let top = above.min_by_key(|it| it.as_os_str().len()).unwrap_or(root);
    let (mut real, mut mirror) = (top.to_owned(), base.to_owned());
    for step in root.strip_prefix(top).unwrap_or(Path::new("")) {
        fs::create_dir_all(&mirror).during("create", &mirror)?;
        for sibling in fs::read_dir(&real).into_iter().flatten().flatten() {
            if sibling.file_name() != step {
                platform::symlink(sibling.path(), mirror.join(sibling.file_name()))
                    .during("link to", sibling.path())?;
            }
        }
        real.push(step);
        mirror.push(step);
    }
    Ok(mirror)
}

/// Recreates the link `from`. One that leads into the workspace then leads into the copy.
fn relink(from: &Path, to: &Path, workspace: &Path, copy: &Path) -> Result<()> {
    let target = from
        .canonicalize()
        .or_else(|_| fs::read_link(from))
        .during("read", from)?;
    let target = target
        .strip_prefix(workspace)
        .map_or(target.clone(), |inside| copy.join(inside));
    platform::symlink(&target, to).during("link to", &target)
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
                && let Ok(real) = self.folder.join(path).canonicalize()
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
