//! Compiles the probe crate, once for each toolchain.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use repair_model::error::{Error, IoContext, Result};
use repair_probe::SOURCE;

use super::config::CargoConfig;
use super::helper::PROBE_CRATE;
use crate::process::{self, Limits};

/// Where the compiled crate is, or will be.
#[derive(Debug)]
pub struct ProbeCrate {
    pub folder: PathBuf,
}

impl ProbeCrate {
    /// It takes seconds to compile, so it is kept in the user's cache, or failing that in `target`.
    pub fn locate(rustc: &Path, target: &Path) -> Result<Self> {
        let mut command = Command::new(rustc);
        command.arg("-vV");
        let version = process::capture(command, Limits::NONE)?.stdout;
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((&version, SOURCE));
        let name = format!("probe-{hash:016x}");
        let cached = dirs::cache_dir().map(|cache| cache.join("cargo-repair").join(&name));
        let folder = cached
            .filter(|it| fs::create_dir_all(it).is_ok())
            .unwrap_or_else(|| target.join(name));
        fs::create_dir_all(&folder).during("create", &folder)?;
        Ok(Self { folder })
    }

    /// Compiles it for the host and for each platform of `config`, unless it is there. Its source goes to `temporary`.
    pub fn install(&self, config: &CargoConfig, temporary: &Path) -> Result<()> {
        let mut platforms = config.platforms.iter().map(|it| Some(&**it)).chain([None]);
        platforms.try_for_each(|it| self.install_for(&config.rustc, it, temporary))
    }

    fn install_for(&self, rustc: &Path, platform: Option<&str>, temporary: &Path) -> Result<()> {
        let folder = self.folder.join(platform.unwrap_or_default());
        let name = format!("lib{PROBE_CRATE}.rlib");
        let (library, source) = (folder.join(&name), temporary.join("probe"));
        if library.exists() {
            return Ok(());
        }
        for folder in [&folder, &source] {
            fs::create_dir_all(folder).during("create", folder)?;
        }
        for (name, text) in SOURCE {
            fs::write(source.join(name), text).during("write", source.join(name))?;
        }
        let output = tempfile::tempdir_in(&self.folder).during("write to", &self.folder)?;
        let mut command = Command::new(rustc);
        command.args(platform.map(|it| format!("--target={it}")));
        command.args(["--edition=2021", "--crate-type=rlib", "-Copt-level=2"]);
        command.args(["--cap-lints=allow", "--crate-name", PROBE_CRATE]);
        command.arg("--out-dir").arg(output.path());
        command.arg(source.join("lib.rs"));
        let finished = process::capture(command, Limits::NONE)?;
        if !finished.passed() {
            return Err(Error::Failed(format!(
                "this toolchain cannot build the probes:\n{}",
                finished.stderr
            )));
        }
        // Another run may have got there first, and built on its copy since.
        if library.exists() {
            Ok(())
        } else {
            fs::rename(output.path().join(name), &library).during("write", &library)
        }
    }
}
