//! Sees to it that no process outlives a run that is killed.
//!
//! The *reaper* is this binary once more. It hears of each process group through a pipe, which the system
//! closes however the run ends, and then kills the groups that are left.

use std::collections::HashSet;
use std::io::{BufRead, Write};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::Mutex;

use repair_model::error::{IoContext, Result};

use super::platform;
use crate::locked;

/// The first argument of the reaper.
pub const REAPER: &str = "__reap";

static PIPE: Mutex<Option<ChildStdin>> = Mutex::new(None);

/// Starts the reaper, where the system needs one. `own_path` is that of this binary.
pub fn start(own_path: &Path) -> Result<()> {
    let mut pipe = locked(&PIPE);
    if cfg!(unix) && pipe.is_none() {
        let mut command = Command::new(own_path);
        command.arg(REAPER).stdin(Stdio::piped());
        command.stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own, it survives what kills ours.
        let mut reaper = platform::grouped(command).spawn().during("run", own_path)?;
        *pipe = reaper.stdin().take();
    }
    Ok(())
}

/// Tells the reaper whether the group `id` `is_alive`.
pub fn tell(id: u32, is_alive: bool) {
    if let Some(pipe) = &mut *locked(&PIPE) {
        // If someone has killed the reaper, the run can still go on.
        let _ = pipe.write_all(format!("{id} {is_alive}\n").as_bytes());
    }
}

/// The reaper's work.
pub fn reap(pipe: impl BufRead) {
    let mut alive = HashSet::new();
    for line in pipe.lines().map_while(Result::ok) {
        match line.split_once(' ') {
            Some((id, "true")) => alive.insert(id.to_owned()),
            Some((id, _)) => alive.remove(id),
            None => continue,
        };
    }
    let groups = alive.iter().filter_map(|id| id.parse().ok());
    groups.for_each(platform::kill_group);
}
