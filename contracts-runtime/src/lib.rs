//! Preconditions, postconditions and invariants for Rust.
//!
//! ```
//! use contracts_runtime::{ensure, invariant, query, require};
//!
//! struct Tank {
//!     litres: u32,
//! }
//!
//! #[invariant(self.litres <= 100, "within capacity")]
//! impl Tank {
//!     #[query]
//!     pub fn is_empty(&self) -> bool {
//!         self.litres == 0
//!     }
//!
//!     #[require(litres <= self.litres, "enough left")]
//!     #[ensure(self.litres == old(self.litres) - litres)]
//!     pub fn drain(&mut self, litres: u32) {
//!         self.litres -= litres;
//!     }
//! }
//!
//! let mut tank = Tank { litres: 40 };
//! tank.drain(40);
//! assert!(tank.is_empty());
//! ```
//!
//! A call checks the invariant and the preconditions, takes the `old` values, runs the body, and then
//! checks the invariant and the postconditions. While a clause runs, no other contract is checked.
//!
//! Clauses are checked where `debug_assertions` is on. Elsewhere they are type-checked and evaluate
//! nothing, so **memory safety must never rest on a contract**.
//!
//! # Features
//!
//! - `std` (default): policies, the handler and repair hooks. Without it the crate is `no_std`.
//! - `trace` (default): `CONTRACTS_TRACE=DIR` records calls and violations as JSON Lines.
//! - `always`: checks every clause in release builds too. Meant for applications.
//! - `tracing`: each violation is an event with the target `contracts`.

#![no_std]
#![forbid(unsafe_code)]
// The expansion is the same under every feature, so the smaller builds ignore part of what it passes.
#![cfg_attr(not(feature = "trace"), allow(dead_code))]

#[cfg(any(feature = "std", feature = "serde"))]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod call;
mod class;
#[cfg(feature = "tracing")]
mod event;
mod flow;
#[cfg_attr(feature = "std", path = "guard/thread.rs")]
#[cfg_attr(not(feature = "std"), path = "guard/global.rs")]
mod guard;
mod kind;
#[cfg(feature = "std")]
mod limit;
mod macros;
mod made;
mod marks;
mod name;
#[cfg(feature = "std")]
mod observe;
#[cfg(feature = "std")]
mod policy;
mod probe;
#[cfg(any(feature = "std", feature = "serde"))]
#[doc(hidden)]
pub mod records;
#[cfg_attr(feature = "std", path = "report/full.rs")]
#[cfg_attr(not(feature = "std"), path = "report/bare.rs")]
mod report;
mod sample;
mod table;
#[cfg_attr(not(feature = "trace"), path = "trace/off.rs")]
mod trace;
mod unstated;
#[cfg(feature = "std")]
mod violation;

pub use kind::Kind;
pub use macros::*;
#[cfg(feature = "std")]
pub use {
    limit::set_report_limit,
    policy::{Policy, set_handler, set_policy, with_policy},
    violation::Violation,
};

/// What the macros expand to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use core::convert::From;
    pub use core::option::Option::{None, Some};
    pub use core::pin::pin;
    pub use core::result::Result::{Err, Ok};

    pub use contracts_macros::__member;
    #[cfg(feature = "trace")]
    pub use inventory::submit;

    pub use crate::call::{Call, Duty};
    pub use crate::class::Access::{Absent, Exclusive, Shared};
    pub use crate::class::{Class, ClassOf, Snapshot, pinned};
    pub use crate::flow::{Branch, WriteTheReturnOutsideTheMacro, diverge, fail, never, run};
    pub use crate::kind::Kind;
    pub use crate::made::made;
    pub use crate::probe::{IfDebug, Seen, probe};
    pub use crate::sample::is_due;
    pub use crate::table::{Message, Site, Table};
    #[cfg(feature = "trace")]
    pub use crate::trace::Registered;
    pub use crate::unstated::Unstated;
    pub use crate::{__enabled as enabled, __register as register};
}
