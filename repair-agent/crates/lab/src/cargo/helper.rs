//! The parts that this binary plays beside being the command.
//!
//! For cargo it is the wrapper of rustc. It is also the runner of tests and rustdoc, and as those it only
//! says how it was started.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use super::launch::Launch;
use crate::process::reaper::{self, REAPER};

/// Set for cargo, to the folder of the probe crate.
pub const PROBE_FOLDER: &str = "CARGO_REPAIR_PROBE_FOLDER";
/// Set for cargo while the source has generated code in it.
pub const WOVEN: &str = "CARGO_REPAIR_WOVEN";
/// Set for cargo, to the user's own wrapper of rustc, if they have one.
pub const USER_WRAPPER: &str = "CARGO_REPAIR_WRAPPER";
/// Set for cargo, to the real rustdoc.
pub const USER_RUSTDOC: &str = "CARGO_REPAIR_RUSTDOC";
/// The first argument when cargo calls us as a runner. The platform follows, then the binary.
pub const RUNNER: &str = "__describe-launch";
/// The name by which generated code calls the probe crate. It also starts the names of added targets.
pub const PROBE_CRATE: &str = "__repair";

/// Does the work of a helper if this process is one, and gives the status to exit with.
pub fn act_as_helper() -> Option<ExitCode> {
    let arguments = Vec::from_iter(env::args_os().skip(1));
    let succeeded = match &arguments[..] {
        [role] if role == REAPER => {
            reaper::reap(io::stdin().lock());
            true
        }
        [role, platform, binary, ..] if role == RUNNER => {
            describe(Some(binary.into()), platform.to_str()?, &[]).is_ok()
        }
        [first, rest @ ..] => {
            let probe = env::var_os(PROBE_FOLDER)?;
            if !first.as_encoded_bytes().starts_with(b"-") {
                succeeds(compiler(first, rest.to_vec(), probe.as_ref()))
            } else if arguments.iter().any(|it| it == "--test-run-directory") {
                describe(None, "", &arguments).is_ok()
            } else {
                // A build script has asked for rustdoc.
                let mut rustdoc = Command::new(env::var_os(USER_RUSTDOC)?);
                rustdoc.args(arguments);
                succeeds(rustdoc)
            }
        }
        [] => return None,
    };
    Some(ExitCode::from(u8::from(!succeeded)))
}

fn succeeds(mut command: Command) -> bool {
    command.status().is_ok_and(|status| status.success())
}

/// Flags given here, unlike `RUSTFLAGS`, do not make cargo rebuild the dependencies.
fn compiler(rustc: &OsString, mut arguments: Vec<OsString>, probe: &Path) -> Command {
    let is_woven = env::var_os(WOVEN).is_some();
    let is_ours = env::var("CARGO_CRATE_NAME").is_ok_and(|it| it.starts_with(PROBE_CRATE));
    // To cap lints empties the incremental cache, so plain and woven builds each keep their own.
    let is_cache = |it: &&mut OsString| it.as_encoded_bytes().starts_with(b"incremental=");
    if is_woven && let Some(cache) = arguments.iter_mut().find(is_cache) {
        cache.push("-woven");
    }
    let platform = arguments.iter().skip_while(|it| *it != "--target").nth(1);
    let wrapper = env::var_os(USER_WRAPPER);
    let mut command = Command::new(wrapper.as_ref().unwrap_or(rustc));
    command.args(wrapper.and(Some(rustc))).args(&arguments);
    command.args(["-Cdebuginfo=0", "-Cstrip=debuginfo", "-L"]);
    command.arg(probe.join(platform.cloned().unwrap_or_default()));
    command.args((is_woven || is_ours).then_some("--cap-lints=allow"));
    if is_woven {
        command.args(["--extern", PROBE_CRATE]);
    }
    command
}

#[expect(
    clippy::disallowed_methods,
    reason = "the lab reads this among cargo's messages"
)]
fn describe(binary: Option<PathBuf>, platform: &str, words: &[OsString]) -> io::Result<()> {
    let launch = Launch {
        binary,
        platform: platform.to_owned(),
        words: words.to_vec(),
        folder: env::current_dir()?,
        environment: env::vars_os().collect(),
    };
    writeln!(io::stdout(), "{}", serde_json::to_string(&launch)?)
}
