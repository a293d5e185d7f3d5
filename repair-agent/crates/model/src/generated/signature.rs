//! Tells whether two failures are the same fault.

use repair_probe::wire::Crash;
use repair_syntax::source::{Program, SiteId};

/// What makes two failures the same fault, even in different builds.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signature {
    /// The start of the message, without the values in it.
    headline: String,
    /// The function that failed, or that broke a precondition.
    function: Option<String>,
}

impl Signature {
    /// That of a failure with `message`, whose innermost frame was at `site`.
    pub fn new(program: &Program, message: &str, site: Option<SiteId>) -> Self {
        let line = message.lines().next().unwrap_or_default();
        let is_violation = line.contains(" violated in `");
        let headline = if is_violation {
            line
        } else {
            line.split(|c: char| c.is_ascii_digit() || "`;".contains(c))
                .next()
                .unwrap_or(line)
        };
        let site = site.filter(|_| !is_violation || line.starts_with("precondition"));
        Self {
            headline: headline.to_owned(),
            function: site.map(|site| program[program[site].function].title()),
        }
    }

    /// Whether it is one of `others`. A build without frames cannot tell the function.
    pub fn is_among<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> bool {
        let agrees = |other: &Self| {
            let functions = self.function.as_ref().zip(other.function.as_ref());
            self.headline == other.headline && functions.is_none_or(|(a, b)| a == b)
        };
        others.into_iter().any(agrees)
    }

    /// That of a generated call's crash.
    pub fn of(program: &Program, crash: &Crash) -> Self {
        Self::new(program, &crash.message, crash.site.map(SiteId))
    }
}
