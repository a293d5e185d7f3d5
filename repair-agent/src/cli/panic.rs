//! `cargo repair panic`: from a panic message to suggestions, and from a fix to a pattern.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use repair_model::error::{Error, Result};
use repair_syntax::panic_log::panics;

use super::output;
use super::status::Status;
use super::task::Options;
use crate::flows::Request;
use crate::report::{self, terminal};

/// A longer log is refused.
const MOST_MIB: u64 = 256;

const EXAMPLES: &str = "\
Examples:
  cargo run 2>&1 | cargo repair panic            Explain a panic and suggest patches
  cargo repair panic --no-check ci.log           The same from a file, at once
  cargo repair panic --learn before.rs after.rs  Make a pattern of a fix";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A log with a panic in it [default: standard input]
    file: Option<PathBuf>,
    /// Show suggestions without compiling them
    #[arg(long)]
    no_check: bool,
    /// Add the fix from BEFORE to AFTER to your patterns; FILE may give its panic
    #[arg(long, num_args = 2, value_names = ["BEFORE", "AFTER"], conflicts_with = "no_check")]
    learn: Option<Vec<PathBuf>>,
    #[command(flatten)]
    options: Options,
}

/// Runs the command.
pub fn run(arguments: Arguments) -> Result<Status> {
    let options = arguments.options;
    let given = arguments.file.as_deref().map(read).transpose()?;
    if let Some([before, after]) = arguments.learn.as_deref() {
        return learn(&read(before)?, &read(after)?, given.as_deref(), options);
    }
    let log = &match given {
        Some(log) => log,
        None if io::stdin().is_terminal() => {
            return Err(Error::Usage(
                "name a log, or pipe one in: `cargo run 2>&1 | cargo repair panic`".to_owned(),
            ));
        }
        None => text(io::stdin(), "standard input")?,
    };
    let compiles = !arguments.no_check;
    let published = options.run(Request::Panic { log, compiles }, true)?;
    Ok(Status::of_run(&published.findings, false))
}

fn learn(before: &str, after: &str, log: Option<&str>, options: Options) -> Result<Status> {
    let (workspace, settings) = options.resolve()?;
    // A question often quotes its panic.
    let logged = panics(log.unwrap_or(before));
    let message = logged.first().map(|it| it.panic.message.as_str());
    let lesson = workspace
        .patterns(&settings)?
        .learn(before, after, message)
        .map_err(|problem| Error::Usage(format!("nothing can be learned: {problem}")))?;
    let name = &lesson.name;
    let what = if lesson.is_new {
        "is a draft: give it your own words, and a link"
    } else {
        "has one more example"
    };
    match workspace.folders(&settings.patterns).first() {
        Some(folder) => {
            let path = folder.join(format!("{name}.toml"));
            report::append(&path, &lesson.text)?;
            let path = output::short_path(&path, &workspace.root);
            output::print(&terminal::saved(&path))?;
            output::print(&terminal::note(&format!("the pattern `{name}` {what}")))?;
        }
        None => {
            output::print_data(&lesson.text)?;
            let advice = format!(
                "save this as `{name}.toml` in a folder, and name that as `patterns` in `[package.metadata.repair]`"
            );
            output::print_aside(&terminal::note(&advice));
        }
    }
    Ok(Status::Success)
}

fn read(path: &Path) -> Result<String> {
    let name = format!("`{}`", path.display());
    let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
    text(file, &name)
}

fn text(source: impl Read, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let length = source.take((MOST_MIB << 20) + 1).read_to_end(&mut bytes);
    if length.map_err(|error| unreadable(name, &error))? as u64 > MOST_MIB << 20 {
        let problem = format!("{name} is longer than {MOST_MIB} MiB: pass the part with the panic");
        return Err(Error::Usage(problem));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn unreadable(name: &str, error: &io::Error) -> Error {
    Error::Usage(format!("cannot read {name}: {error}"))
}
