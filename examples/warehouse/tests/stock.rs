use warehouse::{OutOfStock, Warehouse};

#[test]
fn ships_only_what_it_has() {
    let mut warehouse = Warehouse::default();
    warehouse.receive(1, 5);
    assert_eq!(warehouse.ship(1, 6), Err(OutOfStock));
    assert_eq!(warehouse.ship(1, 2), Ok(()));
    assert_eq!(warehouse.total(), 3);
}
