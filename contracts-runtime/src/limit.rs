//! Holds back the reports of a clause that keeps failing.

use core::time::Duration;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::table::Clause;

static LIMIT: Mutex<Option<Limit>> = Mutex::new(None);

struct Limit {
    reports: u32,
    period: Duration,
    windows: HashMap<Clause, Window>,
}

/// A clause's current period.
struct Window {
    start: Instant,
    reported: u32,
    held_back: u64,
}

/// Reports each clause at most `reports` times in a `period`. By default there is no limit.
///
/// Hooks still run, and a violation that panics is always reported. The next report of a clause says
/// how many were [held back](crate::Violation::held_back).
///
/// ```
/// use contracts_runtime::{Policy, check, set_handler, set_report_limit, with_policy};
/// use std::time::Duration;
///
/// let (sender, receiver) = std::sync::mpsc::channel();
/// set_handler(move |_| sender.send(()).unwrap());
/// set_report_limit(2, Duration::from_secs(3600));
/// with_policy(Policy::Observe, || (0..100).for_each(|n| check!(n < 0)));
/// assert_eq!(receiver.try_iter().count(), 2);
/// ```
pub fn set_report_limit(reports: u32, period: Duration) {
    // Dropped after the lock is released, since the allocator may violate a contract.
    let _previous = lock().replace(Limit {
        reports,
        period,
        windows: HashMap::new(),
    });
}

/// If a violation of `clause` may be reported, how many were held back since the last that was.
pub(crate) fn admit(clause: Clause) -> Option<u64> {
    (lock().as_mut()).map_or(Some(0), |limit| limit.admit(clause, Instant::now()))
}

fn lock() -> MutexGuard<'static, Option<Limit>> {
    LIMIT.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Limit {
    fn admit(&mut self, clause: Clause, now: Instant) -> Option<u64> {
        let window = self.windows.entry(clause).or_insert(Window {
            start: now,
            reported: 0,
            held_back: 0,
        });
        if now - window.start >= self.period {
            (window.start, window.reported) = (now, 0);
        }
        if window.reported < self.reports {
            window.reported += 1;
            return Some(core::mem::take(&mut window.held_back));
        }
        window.held_back += 1;
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::{Site, Table};

    #[test]
    fn each_clause_has_its_own_period_and_count() {
        const TEXT: &str = "\x1d3\x1f1\x1f0\x1f\x1fa\x1d3\x1f2\x1f0\x1f\x1fb";
        static TABLE: Table = Table::new(TEXT, true, &(), |_, message| message.raise());
        let clause = |position| Site::new(&TABLE, 0).clauses().nth(position).unwrap();
        let mut limit = Limit {
            reports: 2,
            period: Duration::from_secs(60),
            windows: HashMap::new(),
        };
        let start = Instant::now();
        let answers = [
            (0, 0),
            (0, 1),
            (0, 2),
            (1, 3),
            (0, 59),
            (0, 60),
            (0, 61),
            (0, 62),
        ]
        .map(|(position, at)| limit.admit(clause(position), start + Duration::from_secs(at)));
        let expected = [
            Some(0),
            Some(0),
            None,
            Some(0),
            None,
            Some(2),
            Some(0),
            None,
        ];
        assert_eq!(answers, expected);
    }
}
