//! The search spaces of eight repair systems, as change patterns with rules for their ingredients.
//!
//! They follow table 1 of "Longitudinal Analysis of the Applicability of Program Repair on Past Commits".
//! `docs/history.md` says how each was read for Rust.

use ChangeKind::*;
use Check::*;
use Entity::*;
use Rule::*;

/// One repair system.
#[derive(Debug)]
pub struct Space {
    pub name: &'static str,
    /// A change is in the space if it is an instance of one of these.
    pub patterns: &'static [ChangePattern],
}

/// Its name, what it does, to what, and what the new code must be made of.
#[derive(Debug)]
pub struct ChangePattern(pub &'static str, pub ChangeKind, pub Entity, pub Rule);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    Delete,
    Insert,
    Replace,
}

/// What is deleted, inserted or replaced.
#[derive(Debug, Clone, Copy)]
pub enum Entity {
    Statement,
    Expression,
    /// The condition of an `if`.
    Condition,
    /// That, or a part of it.
    InCondition,
    /// What the function returns.
    Returned,
    /// A condition or what is returned, or an operand of `&&` or `||` in one.
    Predicate,
    /// The type written for a variable.
    DeclaredType,
}

/// What the new code must be. Ingredients come from the same file.
#[derive(Debug, Clone, Copy)]
pub enum Rule {
    Anything,
    /// A copy of code in the file, in which these parts may have been swapped for others.
    Copy(&'static [Swap]),
    /// Made of operators and of the file's variables, fields, methods and literals.
    FromScope,
    /// One variable, field or literal, or a `KnownCall`.
    Term,
    /// A call of something that the file already calls, with variables and literals as its arguments.
    KnownCall,
    /// The old code with another binary operator.
    OtherOperator,
    /// The old code with a `!` or a `-` more or less.
    OtherSign,
    /// `true` or `false`.
    Truth,
    /// A `return`.
    Leaves,
    /// A type of the same kind with more bits.
    Wider,
    /// The old code without one operand of `&&` or `||`.
    DropsPredicate,
    /// The old code with one more, which is `FromScope`.
    AddsPredicate,
    /// The old statement, inside an `if` with this check.
    Guarded(Check),
    /// The same check for `Some`, with an `else` that returns or uses another value.
    GuardedOrElse,
    /// A check for `None` in front of a statement that unwraps it, which returns or sets it.
    SettlesNone,
    /// An `unwrap` turned into `?`, or into another value.
    AvoidsUnwrap,
}

/// What may differ between a copy and its original.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Swap {
    Variables,
    Literals,
    Methods,
}

/// The condition of a new `if`.
#[derive(Debug, Clone, Copy)]
pub enum Check {
    /// Any that is `FromScope`.
    Free,
    /// That what the statement unwraps is `Some`.
    IsSome,
    /// That an index in the statement lies within its collection.
    InRange,
}

const ANY_NAME: &[Swap] = &[Swap::Variables, Swap::Literals, Swap::Methods];

/// In the order of their names.
pub const SPACES: [Space; 8] = [
    Space {
        name: "arja",
        patterns: &[
            ChangePattern("remove a statement", Delete, Statement, Anything),
            ChangePattern("insert a statement", Insert, Statement, Copy(ANY_NAME)),
            ChangePattern("replace a statement", Replace, Statement, Copy(ANY_NAME)),
        ],
    },
    Space {
        name: "cardumen",
        patterns: &[ChangePattern(
            "replace an expression",
            Replace,
            Expression,
            Copy(&[Swap::Variables, Swap::Literals]),
        )],
    },
    Space {
        name: "elixir",
        patterns: &[
            ChangePattern("widen a type", Replace, DeclaredType, Wider),
            ChangePattern("change an operator", Replace, Expression, OtherOperator),
            ChangePattern("check for `None`", Replace, Statement, Guarded(IsSome)),
            ChangePattern("check an index", Replace, Statement, Guarded(InRange)),
            ChangePattern("remove a predicate", Replace, Predicate, DropsPredicate),
            ChangePattern("add a predicate", Replace, Predicate, AddsPredicate),
            ChangePattern("replace a call", Replace, Expression, KnownCall),
            ChangePattern("insert a call", Insert, Statement, KnownCall),
            ChangePattern("replace what is returned", Replace, Returned, Term),
        ],
    },
    Space {
        name: "genprog",
        patterns: &[
            ChangePattern("remove a statement", Delete, Statement, Anything),
            ChangePattern("insert a statement", Insert, Statement, Copy(&[])),
            ChangePattern("replace a statement", Replace, Statement, Copy(&[])),
        ],
    },
    Space {
        name: "jmutrepair",
        patterns: &[
            ChangePattern(
                "change a binary operator",
                Replace,
                InCondition,
                OtherOperator,
            ),
            ChangePattern("change a unary operator", Replace, InCondition, OtherSign),
        ],
    },
    Space {
        name: "kali",
        patterns: &[
            ChangePattern("remove a statement", Delete, Statement, Anything),
            ChangePattern("fix a condition", Replace, Condition, Truth),
            ChangePattern("insert a return", Insert, Statement, Leaves),
        ],
    },
    Space {
        name: "nopol",
        patterns: &[
            ChangePattern("replace a condition", Replace, Condition, FromScope),
            ChangePattern("add a precondition", Replace, Statement, Guarded(Free)),
        ],
    },
    Space {
        name: "npefix",
        patterns: &[
            ChangePattern("skip a statement", Replace, Statement, Guarded(IsSome)),
            ChangePattern(
                "return or use another value",
                Replace,
                Statement,
                GuardedOrElse,
            ),
            ChangePattern(
                "return or use another value",
                Replace,
                Expression,
                AvoidsUnwrap,
            ),
            ChangePattern("return or set the variable", Insert, Statement, SettlesNone),
        ],
    },
];
