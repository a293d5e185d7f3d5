//! Builds in which changed code runs: that of procedural macros and build scripts.

use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use itertools::Itertools;
use repair_model::compiler::Texts;
use repair_model::error::Result;

use crate::process::{self, Limits};
use crate::{Lab, Mode, Target, workspace};

impl Lab<'_> {
    /// Whether `targets` build from woven `texts` within `time`, with `variables` for the probes.
    ///
    /// The build runs a candidate, which may panic, loop or write anywhere, so it is treated as a test is.
    pub(crate) fn builds_confined(
        &self,
        texts: &Texts,
        targets: &[&Target],
        variables: &[(&str, OsString)],
        time: Duration,
    ) -> Result<bool> {
        let mut command = self.build_command(targets, variables);
        // Its errors are not read, so a lint could not be told from a candidate that fails.
        self.cap_lints();
        self.interpose(&mut command, Mode::Woven)?;
        self.scratch.lay_out(texts)?;
        let build = || process::capture(command, Limits::for_test(time));
        let sandbox = self.sandbox(true).with(workspace::cargo_home());
        let finished = sandbox.confine(build)?;
        self.count_compiler_run(finished.time);
        log::debug!("a confined build took {:.2?}", finished.time);
        log::trace!("{}", finished.stderr);
        Ok(finished.passed())
    }

    /// The cargo that builds `targets`, with `variables` for the probes that run meanwhile.
    pub(crate) fn build_command(
        &self,
        targets: &[&Target],
        variables: &[(&str, OsString)],
    ) -> Command {
        let mut command = self.cargo("test");
        command.args(targets.iter().flat_map(|it| &it.build_flags).unique());
        command.envs(variables.iter().cloned());
        command
    }
}
