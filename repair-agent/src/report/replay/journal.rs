//! Keeps each replayed commit in a file, so that a replay goes on where it stopped.

use std::fs;
use std::path::{Path, PathBuf};

use repair_mining::replay::Replay;
use repair_model::error::{IoContext, Result, unless_absent};
use repair_model::findings::fingerprint;
use repair_model::options::{Selection, Settings};

use crate::report::atomic;

/// The results so far, for one release and one choice of options.
pub struct Journal {
    folder: PathBuf,
}

impl Journal {
    /// The one under `output` for replays with these `settings` and this `selection`.
    pub fn open(output: &Path, settings: &Settings, selection: &Selection) -> Result<Self> {
        // Where and how fast it builds makes no difference to a result.
        let selection = Selection {
            manifest_path: None,
            target_dir: None,
            jobs: None,
            ..selection.clone()
        };
        let version = env!("CARGO_PKG_VERSION");
        let name = fingerprint(&format!("{version} {settings:?} {selection:?}"));
        let folder = output.join("replay").join(name);
        fs::create_dir_all(&folder).during("create", &folder)?;
        Ok(Self { folder })
    }

    /// What is known of the commit `id`. A file that cannot be understood only costs the replay again.
    pub fn recall(&self, id: &str) -> Result<Option<Replay>> {
        let path = self.path(id);
        let bytes = unless_absent(fs::read(&path)).during("read", &path)?;
        Ok(bytes.and_then(|it| serde_json::from_slice(&it).ok()))
    }

    /// Adds `replay`.
    pub fn keep(&self, replay: &Replay) -> Result<()> {
        let text = serde_json::to_string(replay).expect("its keys are strings");
        atomic::write(&self.path(&replay.id), &text)
    }

    fn path(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.json"))
    }
}
