//! What code woven for `infer` calls: the values around each call of a function, and how it ended.
//!
//! `Calls::read` reads the lines that it writes.

use std::cell::RefCell;
use std::fmt::Write as _;
use std::fs::File;
use std::io::Write as _;
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::OnceLock;

use crate::executor::FUEL;
use crate::sites::{self, PROBING};

/// Names the file that the lines are added to.
pub const CALLS_FILE: &str = "CARGO_REPAIR_CALLS";
/// Says how many calls a process records.
pub const MOST_CALLS: &str = "CARGO_REPAIR_MOST_CALLS";
/// The line between two generated sequences.
pub const NEW_SEQUENCE: &str = "-\n";

/// How many calls are recorded inside one outermost call.
const MOST_NESTED: usize = 8;

thread_local! {
    static OPEN: RefCell<Open> = RefCell::default();
}

/// The calls under way in a thread.
#[derive(Default)]
struct Open {
    /// The type that each belongs to.
    owners: Vec<Option<usize>>,
    nested: usize,
    first_step: u64,
    /// Those that have ended. They are written with the outermost, so that threads do not mix.
    lines: String,
}

/// A running function. Dropping it records the call.
pub struct CallGuard {
    subject: usize,
    /// `o` for the outermost call, `i` inside a call of the same type, or else `n`.
    nesting: char,
    /// `None` if it is not recorded.
    values: Option<String>,
    is_open: bool,
}

/// Opens a call of the function `subject`, of the type `owner`.
pub fn call(subject: usize, owner: Option<usize>) -> CallGuard {
    let mut call = CallGuard {
        subject,
        nesting: 'n',
        values: None,
        is_open: false,
    };
    let Some((_, left)) = output().filter(|_| !PROBING.get() && !std::thread::panicking()) else {
        return call;
    };
    let _ = OPEN.try_with(|open| {
        let open = &mut *open.borrow_mut();
        if open.owners.is_empty() {
            (call.nesting, open.nested, open.first_step) = ('o', 0, sites::steps());
            call.values = (left.load(Relaxed) > 0).then(String::new);
        } else if open.nested < MOST_NESTED && left.load(Relaxed) > 0 {
            open.nested += 1;
            call.values = Some(String::new());
            if owner.is_some() && open.owners.contains(&owner) {
                call.nesting = 'i';
            }
        }
        open.owners.push(owner);
        call.is_open = true;
    });
    call
}

impl CallGuard {
    /// Records the value of a variable, unless reading it panics in this state.
    pub fn ask(&mut self, variable: usize, read: &dyn Fn() -> i128) {
        if let Some(values) = &mut self.values {
            PROBING.set(true);
            if let Ok(value) = panic::catch_unwind(AssertUnwindSafe(read)) {
                let _ = write!(values, " {variable}={value}");
            }
            PROBING.set(false);
        }
    }
}

impl Drop for CallGuard {
    fn drop(&mut self) {
        let Some((mut file, left)) = output().filter(|_| self.is_open) else {
            return;
        };
        let _ = OPEN.try_with(|open| {
            let open = &mut *open.borrow_mut();
            open.owners.pop();
            if let Some(values) = &self.values {
                let ending = match std::thread::panicking() {
                    false => "returned",
                    true if sites::steps().saturating_sub(open.first_step) > FUEL / 2 => "stopped",
                    true => "panicked",
                };
                let (subject, nesting) = (self.subject, self.nesting);
                let _ = writeln!(open.lines, "{subject} {nesting} {ending}{values}");
                left.fetch_sub(1, Relaxed);
            }
            if open.owners.is_empty() {
                let _ = file.write_all(std::mem::take(&mut open.lines).as_bytes());
            }
        });
    }
}

/// Stands for a function's result type, which woven code cannot always spell.
pub struct ResultType<T>(PhantomData<T>);

/// One whose type is yet to be inferred.
pub fn returns<T>() -> ResultType<T> {
    ResultType(PhantomData)
}

impl<T> ResultType<T> {
    /// Settles the type, in a `return` that never runs.
    pub fn settle(&self) -> T {
        unreachable!("woven code guards this with `if false`")
    }

    /// Runs the function's body, whose `return` and `?` then end here.
    pub fn run(self, body: impl FnOnce() -> T) -> T {
        body()
    }
}

/// Marks that the calls which follow are made on other objects.
pub(super) fn new_sequence() {
    if let Some((mut file, _)) = output() {
        let _ = file.write_all(NEW_SEQUENCE.as_bytes());
    }
}

/// The file, and how many more calls it takes.
fn output() -> Option<(&'static File, &'static AtomicIsize)> {
    static OUTPUT: OnceLock<Option<(File, AtomicIsize)>> = OnceLock::new();
    let open = || {
        let path = std::env::var_os(CALLS_FILE)?;
        let most = std::env::var(MOST_CALLS).ok()?.parse().ok()?;
        let file = File::options().create(true).append(true).open(path).ok()?;
        Some((file, AtomicIsize::new(most)))
    };
    let (file, left) = OUTPUT.get_or_init(open).as_ref()?;
    Some((file, left))
}
