//! Findings as their readers want them: diagnostics, JSON, SARIF, a page, patches, and edited sources.
//!
//! Nothing here knows how a fault was found or a fix validated.

pub mod agent;
mod apply;
mod atomic;
mod blocks;
mod diff;
mod document;
mod drawing;
pub mod history;
pub mod html;
pub mod inferred;
mod lock;
mod merge;
pub mod messages;
mod patch;
mod progress;
mod record;
pub mod replay;
#[cfg(test)]
pub mod samples;
pub mod sarif;
mod save;
pub mod terminal;
mod text;
mod timings;
mod totals;

pub use apply::{applied, apply, apply_changes, check_applies};
pub use diff::unified;
pub use document::{FaultEntry, FixEntry};
pub use drawing::save_drawings;
pub use lock::RecordLock;
pub use merge::merge;
pub use progress::Progress;
pub use record::RepairRecord;
pub use save::{append, save_test};
pub use timings::Timings;
