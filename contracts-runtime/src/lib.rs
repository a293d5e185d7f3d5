//! Contracts for Rust.

#![no_std]

#[cfg(any(feature = "std", feature = "serde"))]
extern crate alloc;

#[cfg(any(feature = "std", feature = "serde"))]
#[doc(hidden)]
pub mod records;
