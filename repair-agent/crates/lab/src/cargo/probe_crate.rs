//! Compiles the probe crate, once for each toolchain.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use repair_model::error::{Error, IoContext, Result};
use repair_probe::SOURCE;

use super::helper::PROBE_CRATE;
use crate::process::{self, Limits};

/// Where the compiled crate is, or will be.
#[derive(Debug)]
pub struct ProbeCrate {
    pub folder: PathBuf,
    /// What `rustc -vV` says.
    version: String,
}

impl ProbeCrate {
    /// It takes seconds to compile, so it is kept in the user's cache, or failing that in `target`.
    pub fn locate(target: &Path) -> Result<Self> {
        let mut command = rustc();
        command.arg("-vV");
        let version = process::capture(command, Limits::NONE)?.stdout;
        let name = format!(
            "probe-{:016x}",
            BuildHasherDefault::<DefaultHasher>::default().hash_one((&version, SOURCE))
        );
        let cached = dirs::cache_dir().map(|cache| cache.join("cargo-repair").join(&name));
        let folder = cached
            .filter(|it| fs::create_dir_all(it).is_ok())
            .unwrap_or_else(|| target.join(name));
        fs::create_dir_all(&folder).during("create", &folder)?;
        Ok(Self { folder, version })
    }

    /// The compiler's own target.
    pub fn host(&self) -> &str {
        self.version
            .lines()
            .find_map(|line| line.strip_prefix("host: "))
            .unwrap_or_default()
    }

    /// Compiles it unless it is there, with its source in `temporary`.
    pub fn install(&self, temporary: &Path) -> Result<()> {
        let name = format!("lib{PROBE_CRATE}.rlib");
        let (library, source) = (self.folder.join(&name), temporary.join("probe"));
        if library.exists() {
            return Ok(());
        }
        fs::create_dir(&source).during("create", &source)?;
        for (name, text) in SOURCE {
            fs::write(source.join(name), text).during("write", source.join(name))?;
        }
        let output = tempfile::tempdir_in(&self.folder).during("write to", &self.folder)?;
        let mut command = rustc();
        command.args([
            "--edition=2024",
            "--crate-type=rlib",
            "-Copt-level=2",
            "--cap-lints=allow",
            "--crate-name",
            PROBE_CRATE,
        ]);
        command
            .arg("--out-dir")
            .arg(output.path())
            .arg(source.join("lib.rs"));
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

fn rustc() -> Command {
    Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
}
