//! What a report says of flaky tests.

use crate::findings::Findings;
use crate::lab::Suite;

const SET_ASIDE: &str = "is flaky and was set aside: it both fails and passes on the same source";

/// The names of the tests that have been set aside.
pub fn names(suite: &Suite) -> Vec<String> {
    let flaky = suite.ids().filter(|&it| suite.is_flaky(it));
    flaky.map(|it| suite[it].name.clone()).collect()
}

/// Notes the `flaky` tests, and takes them out of `findings` with the faults that only they showed.
pub fn set_aside(findings: &mut Findings, flaky: &[String]) {
    findings.faults.retain_mut(|fault| {
        let had_tests = !fault.tests.is_empty();
        fault.tests.retain(|it| !flaky.contains(it));
        !had_tests || !fault.tests.is_empty()
    });
    let note = |name| format!("`{name}` {SET_ASIDE}");
    findings.notes.extend(flaky.iter().map(note));
}

/// Whether `findings` name a flaky test.
pub fn is_noted(findings: &Findings) -> bool {
    findings.notes.iter().any(|it| it.ends_with(SET_ASIDE))
}
