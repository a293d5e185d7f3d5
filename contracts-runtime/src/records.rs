//! The lines of a trace file.
//!
//! A [`Record`] displays as one line of JSON. With the `serde` feature it also deserializes, skipping
//! unknown keys and mapping unknown kinds of record to [`Record::Unknown`].

mod json;
mod value;

use alloc::{string::String, vec::Vec};

pub use crate::kind::{Kind, Moment};
pub use value::Value;

/// The version of the format, as stated by each file's [`Header`].
pub const VERSION: u32 = 1;

/// One line of a trace.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(tag = "record", rename_all = "snake_case"))]
pub enum Record {
    /// The first line.
    Header(Header),
    /// A clause that is compiled into the program, whether or not it ever runs.
    Clause(Clause),
    /// A clause that was evaluated at least once.
    Reached(Clause),
    /// Calls that made the same transition.
    Call(Call),
    /// A clause that was false.
    Violation(Violation),
    /// A hook that restored an invariant.
    Repair(Repair),
    /// The file reached its size limit, and later calls are missing.
    Truncated,
    /// A kind of record from a later version.
    #[cfg_attr(feature = "serde", serde(other))]
    Unknown,
}

/// Says which process wrote the file, and in which format.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default))]
pub struct Header {
    /// The format's [`VERSION`].
    pub version: u32,
    /// The file name of the executable.
    pub program: String,
    /// The process id.
    pub process: u32,
}

/// A condition in the source.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default))]
pub struct Clause {
    /// Its role.
    pub kind: Kind,
    /// Where it is stated: `Type::method`, `function`, or `Type` for a type's invariant.
    pub function: String,
    /// Its label.
    pub label: Option<String>,
    /// The condition as written.
    pub text: String,
    /// The source file, as `file!()` gives it.
    pub file: String,
    /// The line on which the condition starts.
    pub line: u32,
}

/// The calls of one function, in one test, from one abstract state to another.
///
/// The same transition may stand on several lines: add their counts and join their samples.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default))]
pub struct Call {
    /// The type that the function belongs to, without path or generics.
    pub type_name: Option<String>,
    /// `Type::method` or `function`.
    pub function: String,
    /// The name of the thread, which the test harness sets to the name of the test.
    pub test: Option<String>,
    /// Whether another public call on the same object was under way.
    pub nested: bool,
    /// The boolean and enum queries at entry. Empty for a constructor.
    pub entry: Vec<Binding>,
    /// The same at exit, or of a constructor's result. `None` if the object could not be read.
    pub exit: Option<Vec<Binding>>,
    /// Whether the call ended in a panic, a violation included.
    pub panicked: bool,
    /// How many calls this line stands for.
    pub count: u64,
    /// A few of those calls in detail.
    pub samples: Vec<Sample>,
}

/// The values of one call that are not part of the abstract state.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default))]
pub struct Sample {
    /// The arguments. The length of a collection `items` is named `items.len()`.
    pub arguments: Vec<Binding>,
    /// The numeric queries at entry.
    pub entry: Vec<Binding>,
    /// The numeric queries at exit.
    pub exit: Vec<Binding>,
    /// The result, named `ret` or `ret.len()`.
    pub result: Option<Binding>,
}

/// A clause that was false, and the circumstances.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default))]
pub struct Violation {
    /// The function that was running, as `Type::method` or `function`.
    pub function: String,
    /// The clause.
    pub clause: Clause,
    /// The operand of the clause's top-level `&&` that was false, or else the whole clause.
    pub conjunct: String,
    /// The values of the conjunct's operands, named by their source text.
    pub operands: Vec<Binding>,
    /// All queries of the object, named by their methods (`is_empty`).
    pub queries: Vec<Binding>,
    /// When an invariant was found broken.
    pub moment: Option<Moment>,
    /// The call of `function`, where known.
    pub caller: Option<Location>,
    /// The name of the thread.
    pub test: Option<String>,
    /// The call stack, innermost frame first, without the frames of this crate.
    pub stack: Vec<Frame>,
}

/// A run of `#[repair]` hooks that restored an invariant. It follows its [`Violation`].
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default))]
pub struct Repair {
    /// The function that found the invariant broken.
    pub function: String,
    /// The clause that was false.
    pub clause: Clause,
    /// The hook after which the invariant held.
    pub hook: String,
    /// The queries after the repair.
    pub queries: Vec<Binding>,
    /// The name of the thread.
    pub test: Option<String>,
}

/// A value with its name.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize))]
pub struct Binding {
    /// A parameter, a query or the text of an operand.
    pub name: String,
    /// Its value.
    pub value: Value,
}

/// A line of source.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default))]
pub struct Location {
    /// The path, as the compiler recorded it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
}

/// One frame of a call stack.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default))]
pub struct Frame {
    /// The demangled path of the function, or its bare name if the debug information has no more.
    pub function: String,
    /// Known only if the program has line tables. The path is usually absolute.
    pub location: Option<Location>,
}
