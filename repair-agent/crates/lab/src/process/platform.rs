//! All that differs between operating systems.

use std::path::PathBuf;
use std::process::Command;

use process_wrap::std::CommandWrap;
use repair_model::error::Result;

use super::Limits;

/// The folder of the null device and the terminal, to which a confined process may still write.
pub const DEVICES: &str = "/dev";

/// Keeps this thread, and all that it starts, from writing outside `writable`, and from TCP unless it
/// `has_tcp`: as far as the kernel's Landlock can.
#[cfg(target_os = "linux")]
pub fn restrict_thread(writable: &[PathBuf], has_tcp: bool) -> Result<()> {
    use landlock::{
        ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
        path_beneath_rules,
    };

    let writes = AccessFs::from_write(ABI::V4);
    let restrict = || -> Result<_, RulesetError> {
        let ruleset = Ruleset::default().handle_access(writes)?;
        let ruleset = if has_tcp {
            ruleset
        } else {
            ruleset.handle_access(AccessNet::from_all(ABI::V4))?
        };
        ruleset
            .create()?
            .add_rules(path_beneath_rules(writable, writes))?
            .restrict_self()
    };
    restrict().map(drop).map_err(|error| {
        repair_model::error::Error::Failed(format!("cannot confine a process: {error}"))
    })
}

/// Nothing is confined here.
#[cfg(not(target_os = "linux"))]
pub fn restrict_thread(_: &[PathBuf], _: bool) -> Result<()> {
    Ok(())
}

/// Makes `command` start a group, which can be killed with all that it has started.
pub fn grouped(command: Command) -> CommandWrap {
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    command
}

/// Caps the CPU time and the memory of the process `id`.
#[cfg(target_os = "linux")]
pub fn limit(id: u32, limits: Limits) {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let process = Pid::from_raw(id.cast_signed()).expect("a child's id is positive");
    let caps = [
        (Resource::Cpu, limits.cpu.map(|cpu| cpu.as_secs() + 1)),
        (Resource::Data, limits.memory),
        (Resource::Core, Some(0)),
    ];
    for (resource, cap) in caps.into_iter().filter(|(_, cap)| cap.is_some()) {
        let (current, maximum) = (cap, cap);
        // This fails when the process has ended, or is held to a lower limit already.
        let _ = prlimit(Some(process), resource, Rlimit { current, maximum });
    }
}

/// Only the wall clock limits a process here.
#[cfg(not(target_os = "linux"))]
pub fn limit(_: u32, _: Limits) {}

#[cfg(unix)]
pub use std::os::unix::fs::symlink;

/// Makes `link` point to `target`.
#[cfg(windows)]
pub fn symlink(
    target: impl AsRef<std::path::Path>,
    link: impl AsRef<std::path::Path>,
) -> std::io::Result<()> {
    if target.as_ref().is_dir() {
        std::os::windows::fs::symlink_dir(target, link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    }
}
