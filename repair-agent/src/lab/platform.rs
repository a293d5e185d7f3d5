//! All that differs between operating systems.

use std::path::PathBuf;

pub use imp::{isolate, kill_group, limit, symlink};

use crate::error::Result;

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
    restrict()
        .map(drop)
        .map_err(|error| crate::error::Error::Failed(format!("cannot confine a process: {error}")))
}

/// Nothing is confined here.
#[cfg(not(target_os = "linux"))]
pub fn restrict_thread(_: &[PathBuf], _: bool) -> Result<()> {
    Ok(())
}

#[cfg(unix)]
mod imp {
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::{Child, Command};

    use rustix::process::{Pid, Signal, kill_process_group};

    use crate::lab::Limits;

    /// Makes the process the leader of a new group.
    pub fn isolate(command: &mut Command) {
        command.process_group(0);
    }

    /// Kills the process and all that it started.
    pub fn kill_group(child: &mut Child) {
        // This fails when the group has ended by itself.
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }

    /// Caps the process's CPU time and memory.
    #[cfg(target_os = "linux")]
    pub fn limit(child: &Child, limits: Limits) {
        use rustix::process::{Resource, Rlimit, prlimit};

        let seconds = limits.cpu.map(|cpu| cpu.as_secs() + 1);
        let caps = [
            (Resource::Cpu, seconds),
            (Resource::Data, limits.memory),
            (Resource::Core, Some(0)),
        ];
        for (resource, cap) in caps.into_iter().filter(|(_, cap)| cap.is_some()) {
            // This fails when the process has ended, or is held to a lower limit already.
            let _ = prlimit(
                Some(Pid::from_child(child)),
                resource,
                Rlimit {
                    current: cap,
                    maximum: cap,
                },
            );
        }
    }

    /// Only the wall clock limits a process here.
    #[cfg(not(target_os = "linux"))]
    pub fn limit(_: &Child, _: Limits) {}

    /// Makes `link` point to `target`.
    pub fn symlink(target: &Path, link: &Path) -> std::io::Result<()> {
        std::os::unix::fs::symlink(target, link)
    }
}

#[cfg(windows)]
mod imp {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    use std::os::windows::process::CommandExt;
    use std::path::Path;
    use std::process::{Child, Command};

    use crate::lab::Limits;

    /// Makes the process the leader of a new group.
    pub fn isolate(command: &mut Command) {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
    }

    /// Kills the process, but not what it started.
    pub fn kill_group(child: &mut Child) {
        let _ = child.kill();
    }

    /// Only the wall clock limits a process here.
    pub fn limit(_: &Child, _: Limits) {}

    /// Makes `link` point to `target`.
    pub fn symlink(target: &Path, link: &Path) -> std::io::Result<()> {
        if target.is_dir() {
            symlink_dir(target, link)
        } else {
            symlink_file(target, link)
        }
    }
}
