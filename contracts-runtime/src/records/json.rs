//! Writes records as JSON.
//!
//! `serde_json` would do, but linking it adds `PartialEq` impls that break type inference in the
//! user's crate, as in `assert_eq!(bytes, [])`.

use alloc::{string::String, vec::Vec};
use core::fmt::{self, Formatter, Write};

use super::{
    Binding, Call, Clause, Frame, Header, Kind, Location, Moment, Record, Repair, Sample, Value,
    Violation,
};

impl fmt::Display for Record {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (tag, body): (_, Option<&dyn Object>) = match self {
            Self::Header(header) => ("header", Some(header)),
            Self::Clause(clause) => ("clause", Some(clause)),
            Self::Reached(clause) => ("reached", Some(clause)),
            Self::Call(call) => ("call", Some(call)),
            Self::Violation(violation) => ("violation", Some(violation)),
            Self::Repair(repair) => ("repair", Some(repair)),
            Self::Truncated => ("truncated", None),
            Self::Unknown => ("unknown", None),
        };
        write!(f, r#"{{"record":"{tag}""#)?;
        if let Some(body) = body {
            f.write_char(',')?;
            body.write_members(f)?;
        }
        f.write_char('}')
    }
}

trait Json {
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result;
}

trait Object {
    fn write_members(&self, f: &mut Formatter<'_>) -> fmt::Result;
}

macro_rules! objects {
    ($($name:ident { $first:ident $(, $field:ident)* })*) => {$(
        impl Object for $name {
            fn write_members(&self, f: &mut Formatter<'_>) -> fmt::Result {
                // Exhaustive, so that a new field cannot be left out of the file.
                let Self { $first $(, $field)* } = self;
                f.write_str(concat!('"', stringify!($first), "\":"))?;
                $first.write(f)?;
                $(
                    f.write_str(concat!(",\"", stringify!($field), "\":"))?;
                    $field.write(f)?;
                )*
                Ok(())
            }
        }

        impl Json for $name {
            fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.write_char('{')?;
                self.write_members(f)?;
                f.write_char('}')
            }
        }
    )*};
}

objects! {
    Header { version, program, process }
    Clause { kind, function, label, text, file, line }
    Call { type_name, function, test, nested, entry, exit, panicked, count, samples }
    Sample { arguments, entry, exit, result }
    Violation { function, clause, conjunct, operands, queries, moment, caller, test, stack }
    Repair { function, clause, hook, queries, test }
    Binding { name, value }
    Location { file, line }
    Frame { function, location }
}

macro_rules! scalars {
    ($($name:ty),*) => {$(
        impl Json for $name {
            fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
                write!(f, "{self}")
            }
        }
    )*};
}

scalars!(bool, u32, u64);

impl Json for str {
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for c in self.chars() {
            match c {
                '"' | '\\' => write!(f, "\\{c}")?,
                ..' ' => write!(f, "\\u{:04x}", u32::from(c))?,
                _ => f.write_char(c)?,
            }
        }
        f.write_char('"')
    }
}

impl Json for String {
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.as_str().write(f)
    }
}

impl<T: Json> Json for Option<T> {
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Some(value) => value.write(f),
            None => f.write_str("null"),
        }
    }
}

impl<T: Json> Json for Vec<T> {
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('[')?;
        for (index, item) in self.iter().enumerate() {
            if index > 0 {
                f.write_char(',')?;
            }
            item.write(f)?;
        }
        f.write_char(']')
    }
}

impl Json for Value {
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_literal = match *self {
            Self::Text(ref text) => return text.write(f),
            Self::Bool(_) => true,
            Self::Int(value) => i64::try_from(value).is_ok() || u64::try_from(value).is_ok(),
            Self::Float(value) => value.is_finite(),
        };
        if is_literal {
            write!(f, "{self}")
        } else {
            write!(f, "\"{self}\"")
        }
    }
}

impl Json for Kind {
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.name().write(f)
    }
}

impl Json for Moment {
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entry => "entry",
            Self::Exit => "exit",
            Self::Loop => "loop",
        }
        .write(f)
    }
}
