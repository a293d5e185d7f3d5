use contracts_runtime::{ensure, law, require};

#[require(n > 0, sample = 0)]
fn never_sampled(n: u8) -> u8 { n }

#[require(n > 0, or_err)]
const fn constant(n: u8) -> Result<u8, ()> { Ok(n) }

#[ensure(ret.is_ok(), or_err)]
fn too_late() -> Result<(), ()> { Ok(()) }

#[law]
fn hidden() -> bool { true }

#[law]
pub fn counts() -> u8 { 0 }

fn main() {}
