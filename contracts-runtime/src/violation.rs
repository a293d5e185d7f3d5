//! A false clause with its circumstances, and the message that states them.

use core::fmt;
use core::panic::Location;
use std::string::String;

use crate::kind::{Kind, Moment};
use crate::observe::Values;
use crate::table::Clause;

/// A clause that was false. It displays as the panic message.
#[derive(Clone)]
#[non_exhaustive]
pub struct Violation {
    pub(crate) function: String,
    pub(crate) evidence: Evidence,
    pub(crate) queries: Values,
    pub(crate) moment: Option<Moment>,
    pub(crate) caller: Option<&'static Location<'static>>,
    pub(crate) repaired_by: Option<&'static str>,
    pub(crate) held_back: u64,
}

/// What the evaluation of a false clause leaves behind.
#[derive(Clone)]
pub(crate) struct Evidence {
    pub clause: Clause,
    pub conjunct: &'static str,
    pub operands: Values,
}

impl Violation {
    /// The role of the clause.
    pub fn kind(&self) -> Kind {
        self.evidence.clause.kind
    }

    /// The function that was running, as `Type::method` or `function`.
    pub fn function(&self) -> &str {
        &self.function
    }

    /// The label of the clause.
    pub fn label(&self) -> Option<&'static str> {
        self.evidence.clause.label
    }

    /// The condition as written.
    pub fn clause(&self) -> &'static str {
        self.evidence.clause.text
    }

    /// The file that states the clause.
    pub fn file(&self) -> &'static str {
        self.evidence.clause.site.file()
    }

    /// The line on which the clause starts.
    pub fn line(&self) -> u32 {
        self.evidence.clause.line
    }

    /// The call of the function, where it is known.
    pub fn caller(&self) -> Option<&'static Location<'static>> {
        self.caller
    }

    /// The source text and the value of each operand that implements `Debug`.
    pub fn operands(&self) -> impl Iterator<Item = (&str, impl fmt::Display)> {
        self.evidence
            .operands
            .iter()
            .map(|(name, value)| (*name, value))
    }

    /// The name and the value of each query, before any repair.
    pub fn queries(&self) -> impl Iterator<Item = (&str, impl fmt::Display)> {
        self.queries.iter().map(|(name, value)| (*name, value))
    }

    /// The hook that restored the invariant, if one did.
    pub fn repaired_by(&self) -> Option<&'static str> {
        self.repaired_by
    }

    /// How many violations of the clause [the limit](crate::set_report_limit) has kept from being
    /// reported since the last that was.
    pub fn held_back(&self) -> u64 {
        self.held_back
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} violated in `{}`", self.kind(), self.function)?;
        if let Some(label) = self.label() {
            write!(f, ": {label}")?;
        }
        write!(f, "\n   clause: {}", self.clause())?;
        if self.evidence.conjunct != self.clause() {
            write!(f, "\n    false: {}", self.evidence.conjunct)?;
        }
        write_values(f, "\n   values: ", &self.evidence.operands)?;
        write_values(f, "\n  queries: ", &self.queries)?;
        match self.moment {
            Some(Moment::Entry) => f.write_str("\n    found: at entry")?,
            Some(Moment::Exit) => f.write_str("\n    found: at exit")?,
            Some(Moment::Loop) | None => {}
        }
        write!(f, "\n   stated: {}:{}", self.file(), self.line())?;
        if let Some(caller) = self.caller {
            write!(f, "\n   caller: {}:{}", caller.file(), caller.line())?;
        }
        if let Some(hook) = self.repaired_by {
            write!(f, "\n repaired: by `{hook}`")?;
        }
        if self.held_back > 0 {
            write!(f, "\nheld back: {} more", self.held_back)?;
        }
        Ok(())
    }
}

fn write_values(f: &mut fmt::Formatter<'_>, heading: &str, values: &Values) -> fmt::Result {
    for (index, (name, value)) in values.iter().enumerate() {
        match index {
            0 => write!(f, "{heading}{name} = {value}")?,
            _ => write!(f, ", {name} = {value}")?,
        }
    }
    Ok(())
}

impl fmt::Debug for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Violation")
            .field("kind", &self.kind())
            .field("function", &self.function)
            .field("label", &self.label())
            .field("clause", &self.clause())
            .field("operands", &self.evidence.operands)
            .field("queries", &self.queries)
            .field("repaired_by", &self.repaired_by)
            .finish_non_exhaustive()
    }
}

impl core::error::Error for Violation {}
