//! How cargo starts a test binary or rustdoc, so that the lab can start it alike without cargo.

use std::ffi::OsString;
use std::iter::repeat;
use std::path::PathBuf;
use std::process::Command;

use itertools::chain;
use serde::{Deserialize, Serialize};

use super::config::CargoConfig;
use super::helper::RUNNER;

/// A command, as cargo would have run it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Launch {
    /// The test binary; none for rustdoc.
    pub binary: Option<PathBuf>,
    /// The platform that the binary is for.
    pub platform: String,
    /// What stands before the binary: its runner. For rustdoc, the program and all arguments.
    pub words: Vec<OsString>,
    /// The working folder.
    pub folder: PathBuf,
    /// The whole environment.
    pub environment: Vec<(OsString, OsString)>,
}

impl Launch {
    /// The command, to which arguments and variables may be added.
    pub fn command(&self) -> Command {
        let binary = self.binary.iter().map(|it| it.as_os_str());
        let mut words = self.words.iter().map(OsString::as_os_str).chain(binary);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).current_dir(&self.folder);
        command.env_clear().envs(self.environment.iter().cloned());
        command
    }

    /// The argument that follows `flag`.
    pub fn value_of(&self, flag: &str) -> Option<&str> {
        let mut from_flag = self.words.iter().skip_while(|it| *it != flag);
        from_flag.nth(1)?.to_str()
    }

    /// Puts the user's runner, rustdoc and variables back where the lab's own, its `overrides`, stood in for them.
    pub(super) fn restore(&mut self, config: &CargoConfig, overrides: &[(OsString, OsString)]) {
        let runner = |platform: &str| config.runners.get(platform).cloned().unwrap_or_default();
        for (name, _) in overrides {
            self.environment.retain(|(other, _)| other != name);
            self.environment
                .extend(std::env::var_os(name).map(|it| (name.clone(), it)));
        }
        if self.binary.is_some() {
            self.words = runner(&self.platform);
            return;
        }
        let mut given = std::mem::take(&mut self.words).into_iter();
        self.words.push(config.rustdoc.clone().into());
        while let Some(word) = given.next() {
            match word.to_str() {
                Some("--test-runtool") => {
                    let platform = given.find(|it| it == RUNNER).and_then(|_| given.nth(1));
                    let runner = runner(&platform.unwrap_or_default().to_string_lossy());
                    let flags = chain!(["--test-runtool"], repeat("--test-runtool-arg"));
                    self.words
                        .extend(flags.zip(runner).flat_map(|(flag, it)| [flag.into(), it]));
                }
                // The lab reads the results as text, one line for each.
                Some("--error-format") => _ = given.next(),
                Some("--quiet") if self.words.last().is_some_and(|it| it == "--test-args") => {
                    _ = self.words.pop()
                }
                _ => self.words.push(word),
            }
        }
    }
}
