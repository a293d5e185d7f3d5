//! The user's code as data.

mod edit;

pub use edit::{Edit, apply};
