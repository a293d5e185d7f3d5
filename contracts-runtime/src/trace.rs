//! The trace that `CONTRACTS_TRACE` asks for.

mod call;
mod open;
mod sink;
mod stack;
mod tally;

use core::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::string::{String, ToString};
use std::vec::Vec;

use once_cell::sync::OnceCell;

use crate::call::Origin;
use crate::class::Subject;
use crate::kind::Kind;
use crate::observe;
use crate::probe::Seen;
use crate::records::{self, Binding, Record, Value};
use crate::table::{Clause, Site, Table};
use crate::violation::Violation;

pub(crate) use call::OpenCall;
pub(crate) use open::{pop, push};
pub(crate) use sink::is_on;

/// An entry in the register of all tables, which lets a trace list the clauses that never ran.
pub struct Registered(pub &'static Table);

inventory::collect!(Registered);

/// Enters a table in the register, unless the build checks none of its clauses.
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($table:ident false) => {
        $crate::__enabled! { $crate::__register! { $table true } }
    };
    ($table:ident true) => {
        $crate::__private::submit! { $crate::__private::Registered(&$table) }
    };
}

/// What each traced call needs of its site, read once from the table.
pub(crate) struct Index(OnceCell<Vec<Entry>>);

struct Entry {
    arguments: Vec<&'static str>,
    /// One bit for each kind of clause that the trace already lists as reached.
    reached: AtomicU8,
}

impl Index {
    pub const fn new() -> Self {
        Self(OnceCell::new())
    }
}

fn entry(site: Site) -> &'static Entry {
    let read = |site: Site| Entry {
        arguments: site.arguments().collect(),
        reached: AtomicU8::new(0),
    };
    let table = site.table;
    &(table.index.0).get_or_init(|| table.sites().map(read).collect())[site.position as usize]
}

/// Begins to observe a call.
#[cold]
pub(crate) fn open(
    origin: Origin,
    nested: bool,
    outermost: bool,
    subject: &dyn Subject,
    arguments: &[Seen<'_>],
) {
    push(OpenCall::new(origin, nested, outermost, subject, arguments));
}

/// Observes the return of the innermost call.
#[cold]
pub(crate) fn returned(subject: &dyn Subject, result: Seen<'_>) {
    if let Some(mut call) = pop() {
        call.returned(subject, result);
        push(call);
    }
}

/// Records, once, that the clauses of one kind at `site` were evaluated.
#[cold]
pub(crate) fn reach(site: Site, kind: Kind) {
    let (reached, bit) = (&entry(site).reached, 1 << kind as u8);
    if reached.load(Relaxed) & bit == 0 && reached.fetch_or(bit, Relaxed) & bit == 0 {
        for clause in checked(site).filter(|clause| clause.kind == kind) {
            sink::write(&Record::Reached(describe(clause)));
        }
    }
}

pub(crate) fn violation(violation: &Violation) {
    let evidence = &violation.evidence;
    if !is_on() || !tally::admits_event(evidence.clause, false) {
        return;
    }
    // The clauses of a kind run in order, up to the first that is false.
    for clause in checked(evidence.clause.site) {
        if clause.kind == violation.kind() && clause.position <= evidence.clause.position {
            sink::write(&Record::Reached(describe(clause)));
        }
    }
    let shareable = |value: &Value| sink::shows_values() || !matches!(value, Value::Text(_));
    sink::write(&Record::Violation(records::Violation {
        function: violation.function.clone(),
        clause: describe(evidence.clause),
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
            clause: describe(evidence.clause),
            hook: hook.into(),
            queries: bindings(&observe::queries(subject)),
            test: test_name(),
        }));
    }
}

/// The clauses of `site` that this build checks.
fn checked(site: Site) -> impl Iterator<Item = Clause> {
    site.clauses().filter(|clause| clause.enabled)
}

fn describe(clause: Clause) -> records::Clause {
    records::Clause {
        kind: clause.kind,
        function: clause.site.name().to_string(),
        label: clause.label.map(String::from),
        text: clause.text.into(),
        file: clause.site.file().into(),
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
