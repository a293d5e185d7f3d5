//! Builds a driver in the same call of cargo as the tests.

use std::cell::RefCell;
use std::ffi::OsString;

use repair_model::compiler::{Diagnostic, Texts};
use repair_model::error::Result;

use super::{Api, Driver};
use crate::cargo::STOP;
use crate::{Lab, LibraryTarget, Mode, Target};

/// Builds test binaries from woven source, and beside them a driver if it has an API.
///
/// Operations that the compiler refuses go to the API's `skipped`.
pub struct DriverBuilder<'a> {
    lab: &'a Lab<'a>,
    api: RefCell<Option<Api>>,
    driver: RefCell<Option<Driver<'a>>>,
}

impl<'a> DriverBuilder<'a> {
    /// One for `api`.
    pub fn new(lab: &'a Lab<'a>, api: Option<Api>) -> Self {
        Self {
            lab,
            api: api.into(),
            driver: None.into(),
        }
    }

    /// The library that its driver calls.
    pub fn library(&self) -> Option<LibraryTarget> {
        self.api.borrow().as_ref().map(|it| it.library.clone())
    }

    /// Builds `targets` from `texts` that have probes everywhere, with `variables` for those that run meanwhile.
    ///
    /// The driver is only checked, on a core that would be idle, so that its real build need not be repeated.
    pub(crate) fn rehearse(
        &self,
        texts: &Texts,
        targets: &[&Target],
        variables: &[(&str, OsString)],
    ) -> Result<Vec<Diagnostic>> {
        let (lab, mut api) = (self.lab, self.api.borrow_mut());
        let mut command = lab.build_command(targets, variables);
        let Some(api) = api.as_mut() else {
            return Ok(lab.run_build(command, texts, Mode::Everywhere)?.errors);
        };
        let source = api.source();
        let stopped = format!("{source}fn stop() {STOP}\n");
        command.arg(lab.add_driver(&api.library, &stopped)?);
        let built = lab.run_build(command, texts, Mode::Everywhere)?;
        api.refuse_blamed(&source, built.all_errors());
        Ok(built.errors)
    }

    /// Builds `targets` and the driver from `texts`. The errors are not the driver's.
    pub fn build(&self, texts: &Texts, targets: &[&Target]) -> Result<Vec<Diagnostic>> {
        let (lab, mut api) = (self.lab, self.api.borrow_mut());
        self.driver.take();
        let Some(api) = api.as_mut().filter(|it| it.size() > 0) else {
            return match targets {
                [] => Ok(Vec::new()),
                _ => lab.build(texts, Mode::Woven, targets),
            };
        };
        loop {
            let (source, before) = (api.source(), api.live());
            let mut command = lab.build_command(targets, &[]);
            command.arg(lab.add_driver(&api.library, &source)?);
            let mut built = lab.run_build(command, texts, Mode::Woven)?;
            api.refuse_blamed(&source, built.all_errors());
            if let Some(Ok(launch)) = built.sides.remove(&api.library.driver_name()) {
                self.driver.replace(Some(Driver::keep(lab, launch)?));
            }
            if !built.errors.is_empty() || api.size() == 0 || api.live() == before {
                return Ok(built.errors);
            }
        }
    }

    /// The API, and the driver of the last build if that had one.
    pub fn finish(self) -> (Option<Api>, Option<Driver<'a>>) {
        (self.api.into_inner(), self.driver.into_inner())
    }
}
