use contracts_runtime::{ensure, invariant, query};

struct Draft(u8);

#[invariant(self.0 > 0)]
impl Draft {
    #[query]
    #[ensure(ret > 0)]
    pub fn get(&self) -> u8 {
        let doubled = self.0 * ;
        doubled
    }
}

fn main() {
    Draft(1).get();
}
