//! A long-running service that survives a corrupted index, and logs what it did.
//!
//! Run it with `cargo run -p contracts-runtime --example self_repair`.

use std::collections::BTreeMap;

use contracts_runtime::{Policy, invariant, query, repair, set_handler, set_policy};

/// Stock by product, with a running total that must agree with it.
#[derive(Default)]
struct Warehouse {
    stock: BTreeMap<&'static str, u64>,
    total: u64,
}

#[invariant(self.total == self.stock.values().sum::<u64>(), "total agrees with the stock", always)]
impl Warehouse {
    #[query]
    pub fn total(&self) -> u64 {
        self.total
    }

    pub fn receive(&mut self, product: &'static str, count: u64) {
        *self.stock.entry(product).or_default() += count;
        self.total += count;
    }

    /// The fault: a caller can change the stock behind the total's back.
    pub fn stock_mut(&mut self) -> &mut BTreeMap<&'static str, u64> {
        &mut self.stock
    }

    #[repair]
    fn recount(&mut self) {
        self.total = self.stock.values().sum();
    }
}

fn main() {
    set_policy(Policy::Repair);
    set_handler(|violation| println!("{violation}"));

    let mut warehouse = Warehouse::default();
    for day in 1..=1000 {
        warehouse.receive(if day % 2 == 0 { "bolts" } else { "nuts" }, 10);
        if day == 400 {
            warehouse.stock_mut().remove("nuts");
        }
    }
    println!("still running, with {} items in stock", warehouse.total());
}
