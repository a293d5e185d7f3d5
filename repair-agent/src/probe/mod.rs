//! The probe crate, which woven code and drivers call as `__repair`.
//!
//! The agent carries these files as text and compiles them with the user's toolchain, so they use the
//! standard library alone. It compiles them into itself too, to share `wire`, `excuse` and `shrink`.

#![allow(dead_code, unused_imports, reason = "generated code calls it")]

mod arguments;
pub mod calls;
mod driver;
pub mod excuse;
mod explorer;
mod force;
mod machine;
mod random;
pub mod shrink;
mod sites;
pub mod wire;

pub use arguments::{Arguments, Hidden, Shown, Visible, leak};
pub use driver::{HUNG, drive};
pub use excuse::Excuse;
pub use explorer::has_large_number;
pub use force::{Force, force};
pub use machine::Operation;
pub use sites::{KEPT_ENTRIES, enter, hit, pick, state, step};
