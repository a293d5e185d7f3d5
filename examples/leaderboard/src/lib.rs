//! A row of numbered places, and a fault left in on purpose.
//!
//! As in section 3.7 of the AutoFix-E paper, [`Leaderboard::demote`] calls `put_i_th` with a position
//! outside its linear precondition. Run `cargo repair` here to have it brought into range.

use contracts_runtime::{ensure, invariant, query, require};

/// Names in order of merit, numbered from 1.
#[derive(Debug, Clone)]
pub struct Leaderboard {
    names: Vec<String>,
}

#[invariant(self.count() >= 1, "someone leads")]
impl Leaderboard {
    /// A board with these names, the leader first.
    #[require(!names.is_empty(), "some names")]
    pub fn new(names: &[&str]) -> Self {
        let names = names.iter().map(|&name| name.to_owned()).collect();
        Self { names }
    }

    /// The number of places.
    #[query]
    pub fn count(&self) -> usize {
        self.names.len()
    }

    /// The name at place `i`.
    #[require(i >= 1 && i <= self.count(), "valid place")]
    pub fn i_th(&self, i: usize) -> &str {
        &self.names[i - 1]
    }

    /// Moves the leader to place `i`; those in between move up.
    #[require(i >= 1 && i <= self.count(), "valid place")]
    #[ensure(self.i_th(i) == old(self.i_th(1).to_owned()), "put there")]
    pub fn put_i_th(&mut self, i: usize) {
        self.names[..i].rotate_left(1);
    }

    /// Sends the leader down by `places`, or as far as the board goes.
    #[ensure(self.count() == old(self.count()), "nobody lost")]
    pub fn demote(&mut self, places: u8) {
        let place = 1 + usize::from(places);
        self.put_i_th(place);
    }
}
