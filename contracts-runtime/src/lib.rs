//! Contracts for Rust.
