use std::cell::Cell;

use pact::{Policy, invariant, repair, require, set_handler, set_policy};

thread_local!(static EVALUATED: Cell<u32> = const { Cell::new(0) });

#[require({ EVALUATED.set(EVALUATED.get() + 1); true }, sample = 100)]
fn costly() {}

#[require(n > 0, or_err = ())]
fn positive(n: u8) -> Result<u8, ()> {
    Ok(n)
}

struct Level(u8);

#[invariant(self.0 == 0, sample = 50)]
impl Level {
    pub fn touch(&mut self) {}

    #[repair]
    fn in_vain(&mut self) {}

    #[repair]
    fn reset(&mut self) {
        self.0 = 0;
    }
}

fn main() {
    (0..100_000).for_each(|_| costly());
    print!("{} {:?}", (EVALUATED.get() + 500) / 1000, positive(0));
    set_policy(Policy::Repair);
    set_handler(|violation| print!(" {:?}", violation.repaired_by()));
    let mut level = Level(1);
    (0..10_000).for_each(|_| level.touch());
}
