//! Items whose documentation shows their contracts.

use pact::{contract_trait, ensure, invariant, require};

/// Halves a number.
#[require(n.is_multiple_of(2), "even")]
#[ensure(ret * 2 == n)]
pub fn half(n: u8) -> u8 {
    n / 2
}

pub struct Gauge(u8);

#[invariant(self.0 != 0)]
impl Gauge {
    #[ensure(self.0 == level)]
    pub fn set(&mut self, level: u8) {
        self.0 = level;
    }
}

#[contract_trait]
pub trait Source {
    #[ensure(ret != 0)]
    fn level(&self) -> u8;
}

fn main() {}
