//! Violations as events of the `tracing` crate.

use tracing::{Level, event, event_enabled, field};

use crate::violation::Violation;

/// Emits `violation`, as an error if it `panics`. Says whether a subscriber wants it.
pub(crate) fn emit(violation: &Violation, panics: bool) -> bool {
    // The level of an event must be a constant.
    macro_rules! at {
        ($level:expr) => {{
            event!(
                target: "contracts",
                $level,
                kind = violation.kind().name(),
                function = violation.function(),
                label = violation.label(),
                clause = violation.clause(),
                file = violation.file(),
                line = violation.line(),
                caller = violation.caller().map(field::display),
                repaired_by = violation.repaired_by(),
                held_back = violation.held_back(),
                "{violation}"
            );
            event_enabled!(target: "contracts", $level)
        }};
    }
    if panics {
        at!(Level::ERROR)
    } else {
        at!(Level::WARN)
    }
}
