//! Generated calls: reads a library's public API, builds a driver for it, and runs call sequences.
//!
//! It knows nothing of fixes, and reads the user's tests only for seeds.

mod api;
mod census;
mod compare;
mod corpus;
mod driver;
mod effects;
mod exploration;
mod generate;
mod instances;
mod literals;
mod operation;
mod panics;
mod reproducer;
mod seeds;
mod shape;
mod shaper;
mod signature;

pub use api::Api;
pub use census::{Call, census};
pub use compare::{Comparison, Difference, Standard};
pub use corpus::{Corpus, watch};
pub use driver::{Driver, Effort};
pub use exploration::{Exploration, Found};
pub use signature::Signature;

use crate::probe::wire::Step;

/// Calls that are made one after another, on a pool of objects that starts empty.
pub type Sequence = Vec<Step>;
