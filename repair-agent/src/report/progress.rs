//! Progress on standard error: a bar on a terminal, cargo's status lines elsewhere.

#![expect(clippy::disallowed_methods, reason = "this file prints")]

use std::io::{self, Write};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use repair_model::findings::Event;

use super::text::one_line;

const VERB: Style = AnsiColor::BrightGreen.on_default().bold();
const UNCOUNTED: &str = "{prefix} {elapsed:>3} {wide_msg}";
const COUNTED: &str = "{prefix} {elapsed:>3} [{bar:25}] {pos}/{len}: {wide_msg}";

/// Shows the events of a run, from any thread. Dropping it clears the bar.
pub struct Progress {
    bar: ProgressBar,
}

impl Progress {
    /// Starts the clock. Nothing shows before the first event.
    pub fn start() -> Self {
        Self {
            bar: ProgressBar::no_length(),
        }
    }

    /// Shows `event`.
    pub fn show(&self, event: Event) {
        match event {
            Event::Stage(verb, subject) if self.bar.is_hidden() => print(verb, &subject),
            Event::Answer(verb, subject) => self.bar.suspend(|| print(verb, &subject)),
            Event::Compiled(_) => {}
            Event::Stage(verb, subject) => {
                self.bar.set_style(layout(UNCOUNTED));
                self.bar.unset_length();
                self.bar.set_prefix(styled(verb));
                self.bar.set_message(one_line(&subject));
                self.bar.enable_steady_tick(Duration::from_millis(100));
            }
            Event::Progress { done, total } => {
                let was_uncounted = self.bar.length().is_none();
                self.bar.set_length(total as u64);
                self.bar.set_position(done as u64);
                if was_uncounted {
                    self.bar.set_style(layout(COUNTED));
                }
            }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn print(verb: &str, subject: &str) {
    // A closed standard error is no reason to stop a run.
    let line = format!("{} {}\n", styled(verb), one_line(subject));
    let _ = anstream::stderr().write_all(line.as_bytes());
}

/// The bar writes past `anstream`, so the choice of colour is made here.
fn styled(verb: &str) -> String {
    match AutoStream::choice(&io::stderr()) {
        ColorChoice::Never => format!("{verb:>12}"),
        _ => format!("{VERB}{verb:>12}{VERB:#}"),
    }
}

fn layout(template: &str) -> ProgressStyle {
    let style = ProgressStyle::with_template(template).expect("the templates are well formed");
    style.progress_chars("=> ")
}
