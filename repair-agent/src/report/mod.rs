//! Findings as their readers want them: diagnostics, JSON, patches, and edited sources.
//!
//! Nothing here knows how a fault was found or a fix validated.

mod apply;
mod atomic;
mod blocks;
mod diff;
mod document;
mod drawing;
pub mod history;
pub mod inferred;
mod progress;
mod recognize;
mod record;
#[cfg(test)]
pub mod samples;
mod save;
pub mod terminal;
mod text;

pub use apply::{applied, apply};
pub use document::{FaultEntry, FixEntry};
pub use drawing::save_drawings;
pub use progress::Progress;
pub use record::Record;
pub use save::{append, save_test};
