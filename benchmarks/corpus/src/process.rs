//! Runs programs under a time limit, each in a process group that ends with it.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use process_wrap::std::{ChildWrapper, CommandWrap};

/// The limit on a step that only a broken machine makes endless, such as a build.
pub const PATIENCE: Duration = Duration::from_secs(1800);

/// With these set, builds would share a folder, or git would act on another repository.
const REDIRECTIONS: [&str; 6] = [
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_BUILD_BUILD_DIR",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
];

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// A program that has ended.
pub struct Finished {
    /// Its status, or `None` if it was stopped at its limit.
    pub status: Option<ExitStatus>,
    /// How long it ran.
    pub time: Duration,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Finished {
    /// Whether it exited with status 0.
    pub fn passed(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// Its exit code, if it exited by itself.
    pub fn code(&self) -> Option<i32> {
        self.status?.code()
    }

    /// How it ended, in words.
    pub fn ending(&self) -> String {
        match self.status {
            Some(status) => status.to_string(),
            None => format!("stopped after {:.0?}", self.time),
        }
    }
}

/// Passes Ctrl-C on to the running program, which the terminal's signal does not reach.
pub fn catch_interrupts() -> Result<()> {
    ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed)).context("cannot catch Ctrl-C")
}

/// A command that acts on `folder` alone.
pub fn command(program: impl AsRef<Path>, folder: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(folder).env("RUST_BACKTRACE", "0");
    for variable in REDIRECTIONS {
        command.env_remove(variable);
    }
    command
}

/// The standard output of a command that has to succeed.
pub fn output(command: &mut Command) -> Result<String> {
    let finished = run(command, PATIENCE)?;
    if !finished.passed() {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
        let (line, ending) = (words.join(" "), finished.ending());
        bail!("`{line}` failed ({ending}):\n{}", finished.stderr.trim());
    }
    Ok(finished.stdout)
}

/// Runs a command to its end, or for `limit` at most.
pub fn run(command: &mut Command, limit: Duration) -> Result<Finished> {
    // Files cannot fill up as pipes do, so nothing has to read while the program runs.
    let scratch = || tempfile::tempfile().context("cannot make a temporary file");
    let (stdout, stderr) = (scratch()?, scratch()?);
    let start = Instant::now();
    command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    let mut child = spawn_group(command)
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let interrupted = || INTERRUPTED.load(Ordering::Relaxed);
    let status = wait_while(&mut *child, || start.elapsed() < limit && !interrupted())?;
    let time = start.elapsed();
    if status.is_none() {
        #[cfg(unix)]
        interrupt(&mut *child)?;
        // This fails only if the group has ended already.
        let _ = child.start_kill();
        child.wait()?;
    }
    ensure!(!interrupted(), "interrupted");
    Ok(Finished {
        status,
        time,
        stdout: text(stdout)?,
        stderr: text(stderr)?,
    })
}

/// Starts a process group, or on Windows a job.
fn spawn_group(command: &mut Command) -> io::Result<Box<dyn ChildWrapper>> {
    let mut group = CommandWrap::from(std::mem::replace(command, Command::new("")));
    #[cfg(unix)]
    group.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    group.wrap(process_wrap::std::JobObject);
    let child = group.spawn();
    *command = group.into_command();
    child
}

/// Gives `child` some time to end the groups that it started itself. A job on Windows holds those too.
#[cfg(unix)]
fn interrupt(child: &mut dyn ChildWrapper) -> io::Result<()> {
    const SIGINT: i32 = 2;
    const GRACE: Duration = Duration::from_secs(3);

    let start = Instant::now();
    // This fails only if the group has ended already.
    let _ = child.signal(SIGINT);
    wait_while(child, || start.elapsed() < GRACE).map(drop)
}

fn wait_while(
    child: &mut dyn ChildWrapper,
    is_patient: impl Fn() -> bool,
) -> io::Result<Option<ExitStatus>> {
    loop {
        match child.try_wait() {
            Ok(None) if is_patient() => std::thread::sleep(Duration::from_millis(5)),
            result => return result,
        }
    }
}

fn text(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_stopped_at_its_limit() {
        let start = Instant::now();
        let finished = run(Command::new("sleep").arg("60"), Duration::from_millis(20)).unwrap();
        assert_eq!(finished.status, None);
        assert!(start.elapsed() < Duration::from_secs(30));
    }

    #[test]
    fn a_failure_names_the_command_and_its_complaint() {
        let error = output(Command::new("sh").args(["-c", "echo no >&2; exit 7"])).unwrap_err();
        assert_eq!(
            error.to_string(),
            "`sh -c echo no >&2; exit 7` failed (exit status: 7):\nno"
        );
    }
}
