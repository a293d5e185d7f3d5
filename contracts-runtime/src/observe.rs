//! Turns the user's values into owned ones, surviving queries and `Debug` impls that panic.

use core::fmt::{self, Debug, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{string::String, vec::Vec};

use crate::class::{Snapshot, Subject};
use crate::probe::Seen;
use crate::records::Value;

/// The most bytes kept of one value's `Debug` form.
const TEXT_LIMIT: usize = 200;

/// Values with their names.
pub(crate) type Values = Vec<(&'static str, Value)>;

/// Runs the user's code where its panic must not replace the event being reported.
pub(crate) fn contain<R>(code: impl FnOnce() -> R) -> Option<R> {
    catch_unwind(AssertUnwindSafe(code)).ok()
}

/// Runs all queries, leaving out those that panic.
pub(crate) fn queries(subject: &dyn Subject) -> Values {
    let mut collector = Collector::default();
    while contain(|| subject.query(&mut collector)).is_none() {
        collector.skip = collector.announced;
        collector.announced = 0;
    }
    collector.values
}

#[derive(Default)]
struct Collector {
    values: Values,
    current: &'static str,
    announced: usize,
    /// How many queries earlier attempts have run.
    skip: usize,
}

impl Snapshot for Collector {
    fn wants(&mut self, name: &'static str) -> bool {
        self.current = name;
        self.announced += 1;
        self.announced > self.skip
    }

    fn put(&mut self, seen: Seen<'_>) {
        self.values
            .extend(value(seen).map(|value| (self.current, value)));
    }
}

pub(crate) fn value(seen: Seen<'_>) -> Option<Value> {
    match seen {
        Seen::Bool(value) => Some(Value::Bool(value)),
        Seen::Int(value) => Some(Value::Int(value)),
        Seen::Float(value) => Some(Value::Float(value)),
        Seen::Debug(value) | Seen::Length(_, Some(value)) => text(value).map(Value::Text),
        Seen::Length(_, None) | Seen::Opaque => None,
    }
}

/// Reads an operand, telling numbers and booleans by their `Debug` form.
pub(crate) fn operand(value: &dyn Debug) -> Option<Value> {
    let text = text(value)?;
    let scalar = (text.parse().map(Value::Bool).ok())
        .or_else(|| text.parse().map(Value::Int).ok())
        .or_else(|| {
            text.parse()
                .map(Value::Float)
                .ok()
                .filter(|_| text.contains('.'))
        });
    Some(scalar.unwrap_or(Value::Text(text)))
}

fn text(value: &dyn Debug) -> Option<String> {
    let mut out = Bounded(String::new());
    if contain(|| write!(out, "{value:?}"))?.is_err() {
        out.0.push('…');
    }
    Some(out.0)
}

/// Fails once it is full, which also stops the formatting of a huge or cyclic value.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fits = text.floor_char_boundary(TEXT_LIMIT - self.0.len());
        self.0.push_str(&text[..fits]);
        if fits == text.len() {
            Ok(())
        } else {
            Err(fmt::Error)
        }
    }
}
