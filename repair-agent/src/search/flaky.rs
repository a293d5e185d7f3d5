//! What a report says of flaky tests.

use crate::findings::Findings;
use crate::lab::Suite;

const SET_ASIDE: &str = "is flaky and was set aside: it both fails and passes on the same source";

/// The names of the tests that have been set aside. One with a steady namesake also has its binary's flag.
pub fn names(suite: &Suite) -> Vec<String> {
    let (flaky, steady): (Vec<_>, Vec<_>) = suite.ids().partition(|&it| suite.is_flaky(it));
    let name = |test| match &suite[test].name {
        name if steady.iter().any(|&it| suite[it].name == *name) => {
            format!("{} {name}", suite.flag_of(test))
        }
        name => name.clone(),
    };
    flaky.into_iter().map(name).collect()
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
