use contracts_runtime::{invariant, query};

struct Plain(u8);

#[invariant]
impl Plain {
    #[query]
    pub fn level(&self) -> u8 { self.0 }
}

fn main() {}
