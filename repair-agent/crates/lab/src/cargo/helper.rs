//! The two parts that this binary plays for cargo: a wrapper of rustc, and a runner of tests.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use serde::{Deserialize, Serialize};

/// Set for cargo, to the folder of the probe crate.
pub const PROBE_FOLDER: &str = "CARGO_REPAIR_PROBE_FOLDER";
/// Set for cargo while the source has generated code in it.
pub const WOVEN: &str = "CARGO_REPAIR_WOVEN";
/// The first argument when cargo calls us as a runner.
pub const RUNNER: &str = "__describe-launch";
/// The name by which generated code calls the probe crate. It also starts the names of added targets.
pub const PROBE_CRATE: &str = "__repair";

/// How cargo starts a test binary, which can then be started the same way without cargo.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Launch {
    /// The binary.
    pub program: PathBuf,
    /// The working folder.
    pub folder: PathBuf,
    /// The environment.
    pub environment: BTreeMap<String, String>,
}

/// Does the work of a helper if cargo called us as one, and gives the status to exit with.
pub fn act_as_helper() -> Option<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    let first = arguments.next()?;
    let succeeded = if first == RUNNER {
        describe_launch(arguments.next()?.into()).is_ok()
    } else {
        let probe = env::var_os(PROBE_FOLDER)?;
        let is_compiler = Path::new(&first)
            .file_stem()?
            .to_string_lossy()
            .contains("rustc");
        is_compiler.then(|| compile(first, arguments.collect(), probe.as_ref()))?
    };
    Some(if succeeded {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Flags given here, unlike `RUSTFLAGS`, do not make cargo rebuild the dependencies.
fn compile(rustc: OsString, mut arguments: Vec<OsString>, probe: &Path) -> bool {
    let is_woven = env::var_os(WOVEN).is_some();
    let is_ours = env::var("CARGO_CRATE_NAME").is_ok_and(|it| it.starts_with(PROBE_CRATE));
    // To cap lints empties the incremental cache, so plain and woven builds each keep their own.
    let is_cache = |it: &&mut OsString| it.as_encoded_bytes().starts_with(b"incremental=");
    if is_woven && let Some(cache) = arguments.iter_mut().find(is_cache) {
        cache.push("-woven");
    }
    let mut command = Command::new(rustc);
    command
        .args(arguments)
        .args(["-Cdebuginfo=0", "-Cstrip=debuginfo", "-L"])
        .arg(probe)
        .args((is_woven || is_ours).then_some("--cap-lints=allow"));
    if is_woven {
        command.args(["--extern", PROBE_CRATE]);
    }
    command.status().is_ok_and(|status| status.success())
}

#[expect(
    clippy::disallowed_methods,
    reason = "cargo hears its runner on standard output"
)]
fn describe_launch(program: PathBuf) -> std::io::Result<()> {
    let environment = env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        .filter(|(name, _)| ![PROBE_FOLDER, "RUSTC_WORKSPACE_WRAPPER"].contains(&name.as_str()))
        .filter(|(name, _)| {
            !["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].contains(&name.as_str())
        });
    let launch = Launch {
        program,
        folder: env::current_dir()?,
        environment: environment.collect(),
    };
    writeln!(std::io::stdout(), "{}", serde_json::to_string(&launch)?)
}
