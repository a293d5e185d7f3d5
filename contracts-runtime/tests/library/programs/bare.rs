//! Prints a violation found by the runtime without its `std` feature.

#![deny(warnings)]

use pact::{invariant, query, repair};

struct Pair(u8, u8);

#[invariant(self.0 == self.1, "equal")]
impl Pair {
    #[query]
    pub fn left(&self) -> u8 {
        self.0
    }

    pub fn advance(&mut self) {
        self.0 += 1;
        self.1 = self.left().min(2);
    }

    #[repair]
    fn align(&mut self) {
        self.1 = self.0;
    }
}

fn main() {
    let mut pair = Pair(1, 1);
    pair.advance();
    let payload = std::panic::catch_unwind(move || pair.advance()).unwrap_err();
    print!("{}", payload.downcast::<String>().unwrap());
}
