//! The reasoning of `history --replay`: which commits are past fixes, and how a repair compares with one.

mod comparison;
mod past_fix;
mod record;

pub use comparison::{RealFix, carried};
pub use past_fix::PastFix;
pub use record::{
    Attempt, Choice, FirstPatch, Likeness, Lineup, Loss, Obstacle, Replay, Replays, Rival,
};
