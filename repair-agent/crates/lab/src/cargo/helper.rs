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
/// Set for cargo while no lint may stop a build.
pub const CAPPED: &str = "CARGO_REPAIR_CAPPED";
/// Set for cargo if rustc is to keep its incremental cache.
pub const CACHED: &str = "CARGO_REPAIR_CACHED";
/// Set for cargo, to the user's own wrapper of rustc, if they have one.
pub const USER_WRAPPER: &str = "CARGO_REPAIR_WRAPPER";
/// Set for cargo, to the real rustdoc.
pub const USER_RUSTDOC: &str = "CARGO_REPAIR_RUSTDOC";
/// The first argument when cargo calls us as a runner. The platform follows, then the binary.
pub const RUNNER: &str = "__describe-launch";
/// The name by which generated code calls the probe crate. It also starts the names of added targets.
pub const PROBE_CRATE: &str = "__repair";
/// Starts the name of a *side target*: an added one whose errors do not stop the build of the others.
pub const SIDE: &str = "__repair_side";

/// Whether `target` names a side target.
pub fn is_side(target: &str) -> bool {
    target.starts_with(SIDE)
}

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
                let name = env::var("CARGO_CRATE_NAME").unwrap_or_default();
                let status = compiler(first, rest.to_vec(), &name, probe.as_ref()).status();
                // With status 1, rustc has said what is wrong, and cargo passes that on.
                status.is_ok_and(|it| it.success() || (is_side(&name) && it.code() == Some(1)))
            } else if arguments.iter().any(|it| it == "--test-run-directory") {
                describe(None, "", &arguments).is_ok()
            } else {
                // A build script has asked for rustdoc.
                let mut rustdoc = Command::new(env::var_os(USER_RUSTDOC)?);
                rustdoc.args(arguments);
                rustdoc.status().is_ok_and(|status| status.success())
            }
        }
        [] => return None,
    };
    Some(ExitCode::from(u8::from(!succeeded)))
}

/// Flags given here, unlike `RUSTFLAGS`, do not make cargo rebuild the dependencies.
fn compiler(rustc: &OsString, mut arguments: Vec<OsString>, name: &str, probe: &Path) -> Command {
    let [is_woven, is_capped, is_cached] =
        [WOVEN, CAPPED, CACHED].map(|it| env::var_os(it).is_some());
    let is_cache =
        |it: &[OsString]| it[0] == "-C" && it[1].as_encoded_bytes().starts_with(b"incremental=");
    match arguments.windows(2).position(is_cache) {
        Some(at) if !is_cached => _ = arguments.drain(at..at + 2),
        // To cap lints empties a cache, so those builds keep their own.
        Some(at) if is_capped => arguments[at + 1].push("-capped"),
        _ => {}
    }
    let platform = arguments.iter().skip_while(|it| *it != "--target").nth(1);
    let wrapper = env::var_os(USER_WRAPPER);
    let mut command = Command::new(wrapper.as_ref().unwrap_or(rustc));
    command.args(wrapper.and(Some(rustc))).args(&arguments);
    command.args(["-Cdebuginfo=0", "-Cstrip=debuginfo", "-L"]);
    command.arg(probe.join(platform.cloned().unwrap_or_default()));
    command.args((is_capped || name.starts_with(PROBE_CRATE)).then_some("--cap-lints=allow"));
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
