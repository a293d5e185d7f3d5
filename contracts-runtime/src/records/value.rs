//! The values that a trace holds.

use alloc::string::String;
use core::fmt;

/// An observed value.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// A `bool`.
    Bool(bool),
    /// An integer. One that needs more than 64 bits is read back as [`Value::Text`].
    Int(i128),
    /// A float. One that is not finite is read back as [`Value::Text`].
    Float(f64),
    /// The `Debug` form of anything else.
    Text(String),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(value) => f.write_str(value),
        }
    }
}

// Not derived, because an untagged enum cannot hold an `i128`.
#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Value {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        #[serde(untagged)]
        enum Scalar {
            Bool(bool),
            Signed(i64),
            Unsigned(u64),
            Float(f64),
            Text(String),
        }

        Ok(match Scalar::deserialize(deserializer)? {
            Scalar::Bool(value) => Self::Bool(value),
            Scalar::Signed(value) => Self::Int(value.into()),
            Scalar::Unsigned(value) => Self::Int(value.into()),
            Scalar::Float(value) => Self::Float(value),
            Scalar::Text(value) => Self::Text(value),
        })
    }
}
