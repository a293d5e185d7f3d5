use contracts_runtime::{invariant, query, repair, require};

struct Plain(u8);

impl Plain {
    #[query]
    fn outside(&self) -> u8 { self.0 }

    #[invariant(self.0 > 0)]
    fn on_a_method(&self) {}
}

#[invariant]
impl Plain {
    pub fn nothing_stated(&self) {}

    pub fn still_nothing(&self) {}
}

struct Stated(u8);

#[invariant(self.0 > 0)]
impl Stated {
    #[query]
    fn with_argument(&self, n: u8) -> u8 { n }

    #[repair]
    fn shared(&self) {}
}

#[invariant]
impl Stated {
    #[repair]
    fn elsewhere(&mut self) {}
}

#[invariant(self.0 < 9)]
impl Default for Stated {
    fn default() -> Self { Self(1) }
}

#[invariant(true)]
struct OnAStruct;

trait Unmarked {
    #[require(n > 0)]
    fn required(n: u8);
}

fn main() {}
