//! Where patched and generated code may write, and whether it may use the network.

use std::path::PathBuf;

use super::platform;
use crate::error::Result;

/// The rights of a process.
#[derive(Debug, Clone)]
pub struct Sandbox {
    /// The folders that it may write to; `None` for all.
    pub writable: Option<Vec<PathBuf>>,
    /// Whether it may listen and connect.
    pub has_tcp: bool,
}

impl Sandbox {
    /// The same, with one more writable folder.
    pub fn with(mut self, folder: Option<PathBuf>) -> Self {
        self.writable
            .iter_mut()
            .for_each(|folders| folders.extend(folder.clone()));
        self
    }

    /// Calls `start` on a thread with these rights, which the processes that it starts inherit.
    pub fn confine<T: Send>(&self, start: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let Some(writable) = &self.writable else {
            return start();
        };
        let confined = || platform::restrict_thread(writable, self.has_tcp).and_then(|()| start());
        std::thread::scope(|scope| scope.spawn(confined).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
