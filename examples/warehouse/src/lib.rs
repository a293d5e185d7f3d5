//! Stock by product, with a running total that must agree with it.

use std::collections::BTreeMap;

use contracts_runtime::{invariant, query, repair, require};

#[derive(Default)]
pub struct Warehouse {
    stock: BTreeMap<u8, u64>,
    total: u64,
}

#[derive(Debug, PartialEq)]
pub struct OutOfStock;

// The sum reads every product, so a release build checks it only now and then.
#[invariant(self.total == self.stock.values().sum::<u64>(), "total agrees with the stock", sample = 20)]
impl Warehouse {
    #[query]
    pub fn total(&self) -> u64 {
        self.total
    }

    pub fn in_stock(&self, product: u8) -> u64 {
        self.stock.get(&product).copied().unwrap_or(0)
    }

    pub fn receive(&mut self, product: u8, count: u16) {
        *self.stock.entry(product).or_default() += u64::from(count);
        self.total += u64::from(count);
    }

    #[require(count <= self.in_stock(product), "enough in stock", or_err = OutOfStock)]
    pub fn ship(&mut self, product: u8, count: u64) -> Result<(), OutOfStock> {
        *self.stock.entry(product).or_default() -= count;
        self.total -= count;
        Ok(())
    }

    /// Takes damaged goods out of stock.
    pub fn write_off(&mut self, product: u8, damaged: u64) {
        let count = damaged.min(self.in_stock(product));
        *self.stock.entry(product).or_default() -= count;
    }

    #[repair]
    fn recount(&mut self) {
        self.total = self.stock.values().sum();
    }
}
