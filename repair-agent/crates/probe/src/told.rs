//! Writes down the values that someone has asked to see.

use std::cell::Cell;
use std::fmt::Debug;
use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The variable that names the file. Each line has the position of an expression, and its value.
pub const TOLD: &str = "CARGO_REPAIR_TOLD";
/// How many values are written.
pub const MOST_TOLD: usize = 20_000;
const MOST_CHARACTERS: usize = 400;

static COUNT: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_TELLING: Cell<bool> = const { Cell::new(false) };
}

/// The right to evaluate one expression.
pub struct Telling(());

/// `None` if enough is told, or if an expression has led back to its own point.
pub fn telling() -> Option<Telling> {
    let is_due = !IS_TELLING.get() && COUNT.fetch_add(1, Relaxed) < MOST_TOLD;
    is_due.then(|| {
        IS_TELLING.set(true);
        Telling(())
    })
}

impl Telling {
    /// Writes the `value` of the expression at `position`.
    pub fn tell(&self, position: usize, value: Option<&dyn Debug>) {
        let text = value.map_or("(no Debug)".to_owned(), |it| {
            format!("{it:?}").replace('\n', " ")
        });
        let shown: String = text.chars().take(MOST_CHARACTERS).collect();
        let cut = if shown.len() < text.len() { "…" } else { "" };
        let path = std::env::var_os(TOLD).unwrap_or_default();
        if let Ok(mut file) = File::options().create(true).append(true).open(path) {
            let _ = file.write_all(format!("{position} {shown}{cut}\n").as_bytes());
        }
    }
}

impl Drop for Telling {
    fn drop(&mut self) {
        IS_TELLING.set(false);
    }
}
