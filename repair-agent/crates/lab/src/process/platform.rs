//! All that differs between operating systems.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};
use std::{fs, io};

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
        let mut ruleset = Ruleset::default().handle_access(writes)?;
        if !has_tcp {
            ruleset = ruleset.handle_access(AccessNet::from_all(ABI::V4))?;
        }
        let rules = path_beneath_rules(writable, writes);
        ruleset.create()?.add_rules(rules)?.restrict_self()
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

/// Has the system's shell run `line`.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(command.arg("/C"), line);
    #[cfg(not(windows))]
    command.args(["-c", line]);
    command
}

/// Makes `command` start a group, which can be killed with all that it has started.
///
/// On Windows it is a job, which the system kills when this process ends.
pub fn grouped(command: Command) -> CommandWrap {
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command
        .wrap(process_wrap::std::KillOnDrop)
        .wrap(process_wrap::std::JobObject);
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

/// The longest wait before the clock and Ctrl-C are looked at again.
const LONGEST_WAIT: Duration = Duration::from_millis(10);

/// The end of a process, as something to wait for.
pub struct End {
    #[cfg(target_os = "linux")]
    handle: Option<rustix::fd::OwnedFd>,
}

impl End {
    /// That of the child `id`.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub fn of(id: u32) -> Self {
        #[cfg(target_os = "linux")]
        use rustix::process::{Pid, PidfdFlags, pidfd_open};

        Self {
            #[cfg(target_os = "linux")]
            handle: Pid::from_raw(id.cast_signed())
                .and_then(|it| pidfd_open(it, PidfdFlags::empty()).ok()),
        }
    }

    /// Returns when the process ends, or sooner. Where the system does not tell, the pause grows with its `age`.
    pub fn wait(&self, age: Duration) {
        #[cfg(target_os = "linux")]
        if let Some(handle) = &self.handle {
            use rustix::event::{PollFd, PollFlags, poll};

            // A signal may cut it short.
            let _ = poll(
                &mut [PollFd::new(handle, PollFlags::IN)],
                LONGEST_WAIT.try_into().ok().as_ref(),
            );
            return;
        }
        std::thread::sleep((age / 16).clamp(Duration::from_micros(150), LONGEST_WAIT));
    }
}

/// How long the process `id` has kept the processors busy, where the system tells.
pub fn cpu_time(id: u32) -> Option<Duration> {
    // The name of the program, which may have spaces, is in parentheses. Linux counts 100 ticks a second.
    let status = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let times = status.rsplit_once(") ")?.1.split(' ').skip(11).take(4);
    let ticks: u64 = times.filter_map(|it| it.parse::<u64>().ok()).sum();
    Some(Duration::from_millis(ticks * 10))
}

/// Kills the process group `id`, if it is still there.
#[cfg(unix)]
pub fn kill_group(id: i32) {
    use rustix::process::{Pid, Signal, kill_process_group};

    if let Some(group) = Pid::from_raw(id) {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// Jobs need no one to kill them.
#[cfg(windows)]
pub fn kill_group(_: i32) {}

/// Makes `link` point to `target`.
#[cfg(unix)]
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Makes `link` lead to `target`. Symbolic links need a privilege here, so a file may have to be copied.
#[cfg(windows)]
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    /// A larger file beside a workspace is more likely a download than a part of its build.
    const MOST_COPIED: u64 = 16 << 20;

    if !target.is_file() {
        return junction::create(target, link);
    }
    match std::os::windows::fs::symlink_file(target, link) {
        Err(_) if target.metadata()?.len() <= MOST_COPIED => fs::copy(target, link).map(drop),
        linked => linked,
    }
}

/// Copies a file, also one that is read-only, and gives the copy `time` as that of its last change.
pub fn copy_dated(from: &Path, to: &Path, time: SystemTime) -> io::Result<()> {
    fs::copy(from, to)?;
    let mut options = fs::File::options();
    #[cfg(windows)]
    {
        const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
        std::os::windows::fs::OpenOptionsExt::access_mode(&mut options, FILE_WRITE_ATTRIBUTES);
    }
    options.read(true).open(to)?.set_modified(time)
}
