//! The roles of clauses.

use core::fmt;

/// The role of a clause.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Kind {
    /// `#[require]`.
    Precondition,
    /// `#[ensure]`.
    Postcondition,
    /// `#[invariant]`, on a type or a loop.
    Invariant,
    /// `check!`.
    #[default]
    Check,
}

impl Kind {
    /// In the order in which a table numbers them.
    pub(crate) const ALL: [Self; 4] = [
        Self::Precondition,
        Self::Postcondition,
        Self::Invariant,
        Self::Check,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Precondition => "precondition",
            Self::Postcondition => "postcondition",
            Self::Invariant => "invariant",
            Self::Check => "check",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// When an invariant is checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Moment {
    /// Before the body of a method.
    Entry,
    /// After the body of a method or constructor.
    Exit,
    /// Around an iteration of a loop.
    Loop,
}
