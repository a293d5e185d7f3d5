//! Generated calls: reads a library's public API, builds a driver for it, and runs call sequences.
//!
//! It knows nothing of fixes, and reads the user's tests only for seeds.

mod api;
mod builder;
mod conventions;
mod corpus;
mod driver;
mod effects;
mod exploration;
mod generate;
mod helpers;
mod instances;
mod laws;
mod literals;
mod operation;
mod panics;
mod reproducer;
mod round_trips;
mod seeds;
mod shape;
mod shaper;
mod state_samples;

pub use api::Api;
pub use builder::DriverBuilder;
pub use corpus::{Corpus, watch};
pub use driver::{Driver, ExplorationPlan};
pub use exploration::{Exploration, FailingSequence};
pub use reproducer::Reproducers;
pub use state_samples::state_samples;
