//! The trace that `CONTRACTS_TRACE` asks for.

mod call;
mod open;
mod sink;
mod stack;
mod tally;

use core::sync::atomic::Ordering::Relaxed;
use std::string::{String, ToString};
use std::vec::Vec;

use crate::class::Subject;
use crate::kind::Kind;
use crate::observe;
use crate::records::{self, Binding, Record, Value};
use crate::site::{Clause, Site};
use crate::violation::Violation;

pub(crate) use call::OpenCall;
pub(crate) use open::{pop, push};
pub(crate) use sink::is_on;

/// An entry in the register of all sites, which lets a trace list the clauses that never ran.
pub struct Registered(pub &'static Site);

inventory::collect!(Registered);

/// Enters a site in the register, unless the build checks none of its clauses.
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($site:ident false) => {
        $crate::__enabled! { $crate::__register! { $site true } }
    };
    ($site:ident true) => {
        $crate::__private::submit! { $crate::__private::Registered(&$site) }
    };
}

/// Records, once, that the clauses of one kind at `site` were evaluated.
#[cold]
pub(crate) fn reach(site: &'static Site, kind: Kind) {
    let bit = 1 << kind as u8;
    if site.reached.load(Relaxed) & bit == 0 && site.reached.fetch_or(bit, Relaxed) & bit == 0 {
        for clause in clauses(site).filter(|clause| clause.kind == kind) {
            sink::write(&Record::Reached(clause));
        }
    }
}

pub(crate) fn violation(violation: &Violation) {
    let evidence = &violation.evidence;
    if !is_on() || !tally::admits_event(evidence.clause, false) {
        return;
    }
    // The clauses of a kind run in order, up to the first that is false.
    for clause in evidence.site.clauses {
        if clause.enabled && clause.kind == violation.kind() && clause.line <= violation.line() {
            sink::write(&Record::Reached(describe(evidence.site, clause)));
        }
    }
    let shareable = |value: &Value| sink::shows_values() || !matches!(value, Value::Text(_));
    sink::write(&Record::Violation(records::Violation {
        function: violation.function.clone(),
        clause: describe(evidence.site, evidence.clause),
        conjunct: evidence.conjunct.into(),
        operands: bindings(
            evidence
                .operands
                .iter()
                .filter(|(_, value)| shareable(value)),
        ),
        queries: bindings(&violation.queries),
        moment: violation.moment,
        caller: (violation.caller).map(|caller| records::Location {
            file: caller.file().into(),
            line: caller.line(),
        }),
        test: test_name(),
        stack: stack::capture(),
    }));
}

/// Records the repair of `violation`, if there was one.
pub(crate) fn repair(violation: &Violation, subject: &dyn Subject) {
    let evidence = &violation.evidence;
    if let Some(hook) = violation.repaired_by
        && is_on()
        && tally::admits_event(evidence.clause, true)
    {
        sink::write(&Record::Repair(records::Repair {
            function: violation.function.clone(),
            clause: describe(evidence.site, evidence.clause),
            hook: hook.into(),
            queries: bindings(&observe::queries(subject)),
            test: test_name(),
        }));
    }
}

/// The clauses of `site` that this build checks.
fn clauses(site: &'static Site) -> impl Iterator<Item = records::Clause> {
    site.clauses
        .iter()
        .filter(|clause| clause.enabled)
        .map(|clause| describe(site, clause))
}

fn describe(site: &Site, clause: &Clause) -> records::Clause {
    records::Clause {
        kind: clause.kind,
        function: site.name().to_string(),
        label: clause.label().map(String::from),
        text: clause.text.into(),
        file: site.file.into(),
        line: clause.line,
    }
}

fn bindings<'a>(values: impl IntoIterator<Item = &'a (&'static str, Value)>) -> Vec<Binding> {
    let binding = |(name, value): &(&str, Value)| Binding {
        name: (*name).into(),
        value: value.clone(),
    };
    values.into_iter().map(binding).collect()
}

fn test_name() -> Option<String> {
    std::thread::current().name().map(String::from)
}
