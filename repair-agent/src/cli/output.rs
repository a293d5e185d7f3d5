//! The standard streams.

#![expect(clippy::disallowed_methods, reason = "this file prints")]

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use clap::ColorChoice;
use repair_model::error::{Error, Result};

use crate::report::terminal;

/// Sets the colours of both streams. `auto` heeds the terminal and `NO_COLOR`.
pub fn use_color(choice: ColorChoice) {
    let choice = match choice {
        ColorChoice::Auto => anstream::ColorChoice::Auto,
        ColorChoice::Always => anstream::ColorChoice::Always,
        ColorChoice::Never => anstream::ColorChoice::Never,
    };
    choice.write_global();
}

/// Prints styled text on standard output.
pub fn print(text: &str) -> Result<()> {
    write(anstream::stdout(), text)
}

/// Prints data on standard output, byte for byte.
pub fn print_data(text: &str) -> Result<()> {
    write(io::stdout(), text)
}

/// Prints styled text on standard error, whose failure there is no way to report.
pub fn print_aside(text: &str) {
    let _ = write(anstream::stderr(), text);
}

/// Prints `error` on standard error.
pub fn print_error(error: &Error) {
    print_aside(&terminal::error(error));
}

fn write(mut stream: impl Write, text: &str) -> Result<()> {
    match stream.write_all(text.as_bytes()).and(stream.flush()) {
        // A reader that has seen enough, such as `head`, changes nothing about the result.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot print the result: {error}")))
        }
        _ => Ok(()),
    }
}

/// `path` as it is shown: from `root`, if it lies there.
pub fn short_path<'a>(path: &'a Path, root: &Path) -> Cow<'a, str> {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy()
}

/// Whether someone can be asked a question.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closed_pipe_is_no_error_but_a_full_stream_is() {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        assert!(write(writer, "text").is_ok());
        assert!(write(&mut [0; 2][..], "text").is_err());
    }
}
