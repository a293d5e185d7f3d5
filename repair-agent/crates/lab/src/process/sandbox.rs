//! Where patched and generated code may write, and whether it may use the network.

use std::path::{Path, PathBuf};

use repair_model::error::Result;

use super::platform;

/// The rights of a process.
#[derive(Debug, Clone)]
pub struct Sandbox {
    /// The folders that it may write to; `None` for all.
    pub writable: Option<Vec<PathBuf>>,
    /// Whether it may listen and connect.
    pub has_tcp: bool,
}

impl Sandbox {
    /// The same, but writes may go to all that is there beside `protected` and beside the folders above it.
    pub fn all_but(mut self, protected: &Path) -> Self {
        for folder in protected.ancestors() {
            let siblings = folder.parent().and_then(|it| it.read_dir().ok());
            let siblings = siblings.into_iter().flatten().flatten();
            // A link may lead to the protected folder, or above it.
            let real = siblings.filter_map(|it| it.path().canonicalize().ok());
            let apart = real.filter(|it| !it.starts_with(protected) && !protected.starts_with(it));
            if let Some(writable) = &mut self.writable {
                writable.extend(apart);
            }
        }
        self
    }

    /// The same, with one more writable folder.
    pub fn with(mut self, folder: Option<PathBuf>) -> Self {
        if let Some(writable) = &mut self.writable {
            writable.extend(folder);
        }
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::TcpListener;
    use std::process::Command;

    use landlock::{AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr};

    use super::*;
    use crate::{Limits, process};

    #[test]
    fn writes_and_tcp_are_confined_where_the_kernel_can() {
        let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        let is_enforced = strict.handle_access(AccessNet::BindTcp).is_ok();
        let [inside, outside] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let sandbox = Sandbox {
            writable: Some(vec![inside.path().into()]),
            has_tcp: false,
        };
        let touch = |folder: &tempfile::TempDir| {
            let mut command = Command::new("touch");
            command.arg(folder.path().join("file"));
            let sandbox = sandbox.clone().with(Some("/dev".into()));
            let finished = sandbox.confine(|| process::silently(command, Limits::NONE));
            finished.unwrap().passed()
        };
        let listens = || TcpListener::bind("127.0.0.1:0").is_ok();
        assert!(touch(&inside));
        assert!(!is_enforced || !touch(&outside));
        assert_eq!(sandbox.confine(|| Ok(listens())).unwrap(), !is_enforced);
        assert!(listens(), "only the confined thread is held");
    }
}
