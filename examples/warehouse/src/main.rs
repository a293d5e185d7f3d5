//! A service that outlives a fault in its library, and leaves a trace that leads to the fix.

use std::time::Duration;

use contracts_runtime::{Policy, set_policy, set_report_limit};
use warehouse::Warehouse;

fn main() {
    set_policy(Policy::Repair);
    set_report_limit(1, Duration::from_secs(60));

    let mut warehouse = Warehouse::default();
    let mut refused = 0;
    for day in 1..=1000_u16 {
        let product = (day % 7) as u8;
        warehouse.receive(product, 10);
        refused += usize::from(warehouse.ship(product, (day % 23).into()).is_err());
        if day % 300 == 0 {
            warehouse.write_off(product, 3);
        }
    }
    let total = warehouse.total();
    println!("still running, with {total} items in stock and {refused} orders refused");
}
