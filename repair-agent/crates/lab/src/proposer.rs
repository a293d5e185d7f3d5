//! Runs the program that the user has named to propose patches.

use std::time::Duration;

use repair_model::error::Result;

use crate::process::{self, platform};
use crate::{Ending, Lab, Limits};

/// A model on the user's own processor is slow.
const LEAST_TIME: Duration = Duration::from_secs(300);

impl Lab<'_> {
    /// What the shell `command` prints when it reads `brief`, or else how it failed.
    ///
    /// It is the user's own program, and so runs where they stand and is not confined.
    pub fn consult(&self, command: &str, brief: &str) -> Result<Result<String, String>> {
        let time = self.settings.budget.max(LEAST_TIME);
        let finished = process::filter(platform::shell(command), brief, Limits::within(time))?;
        let complaint = finished
            .stderr
            .trim_end()
            .lines()
            .last()
            .unwrap_or_default();
        Ok(match finished.ending {
            Ending::Exited(0) => Ok(finished.stdout),
            Ending::Exited(status) => Err(format!("it ended with status {status}: {complaint}")),
            Ending::Killed => Err(format!("it was killed: {complaint}")),
            Ending::TimedOut => Err(format!("it gave no answer in {} s", time.as_secs())),
        })
    }
}
