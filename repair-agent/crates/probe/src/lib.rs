//! What woven code and drivers call as `__repair`.
//!
//! The agent carries these files as text and compiles them with the user's toolchain, so they use the
//! standard library alone, as it was in Rust 1.75. It links to them too, to share
//! `wire`, `excuse` and `shrink`.
//!
//! This crate is an implementation detail of `cargo repair`. Any release may change its API.

mod arguments;
pub mod calls;
mod driver;
pub mod excuse;
mod executor;
mod explorer;
mod force;
mod random;
mod samples;
pub mod shrink;
mod sites;
mod told;
mod trail;
pub mod wire;

pub use arguments::{leak, Arguments, Shown};
pub use driver::{drive, HUNG};
pub use excuse::Excuse;
pub use executor::{block_on, Operation};
pub use explorer::has_large_number;
pub use force::{before_force, force, Force, MOST_EVALUATIONS};
pub use samples::{ask, reader, sample, UNWANTED};
pub use sites::{enter, hit, pick, state, step, visit, KEPT_ENTRIES};
pub use told::{telling, MOST_TOLD, TOLD};
pub use trail::{enter_test, mark, show};

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!($name))),*] };
}

/// The name and the text of each file of this crate.
pub const SOURCE: &[(&str, &str)] = files! {
    "lib.rs" "arguments.rs" "calls.rs" "driver.rs" "excuse.rs" "executor.rs" "explorer.rs" "force.rs" "random.rs" "samples.rs" "shrink.rs" "sites.rs" "told.rs" "trail.rs" "wire.rs"
};
