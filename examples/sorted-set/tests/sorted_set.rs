//! The last two tests fail until `duplicate` is repaired.

use sorted_set::SortedSet;

/// The set of 10, 20, 30 and 40, with its cursor at `position`.
fn tens(position: usize) -> SortedSet<u32> {
    let mut set = SortedSet::new();
    for item in [30, 10, 40, 20] {
        set.insert(item);
    }
    set.go_to(position);
    set
}

#[test]
fn a_new_set_is_empty() {
    let set = SortedSet::<u32>::new();
    assert!(set.is_empty() && set.before() && !set.after());
}

#[test]
fn items_are_sorted_and_distinct() {
    let mut set = tens(0);
    assert!(set.insert(25));
    assert!(!set.insert(30));
    assert_eq!(set.as_slice(), [10, 20, 25, 30, 40]);
}

#[test]
fn the_cursor_stays_with_its_item() {
    let mut set = tens(2);
    for item in [15, 25] {
        set.insert(item);
        assert_eq!(*set.item(), 20);
    }
}

#[test]
fn the_cursor_visits_every_item() {
    let mut set = tens(0);
    let mut seen = Vec::new();
    set.start();
    while !set.after() {
        seen.push(*set.item());
        set.forth();
    }
    assert_eq!(seen, [10, 20, 30, 40]);
}

#[test]
fn start_rewinds() {
    let mut set = tens(5);
    set.start();
    assert_eq!(*set.item(), 10);
}

#[test]
fn the_start_of_an_empty_set_is_after_its_end() {
    let mut set = SortedSet::<u32>::new();
    set.start();
    assert!(set.after());
}

#[test]
#[should_panic(expected = "not off")]
fn there_is_no_item_before_the_start() {
    tens(0).item();
}

#[test]
fn copies_from_the_first_item() {
    assert_eq!(tens(1).duplicate(3).as_slice(), [10, 20, 30]);
}

#[test]
fn copies_from_the_middle() {
    let mut set = tens(2);
    assert_eq!(set.duplicate(2).as_slice(), [20, 30]);
    assert_eq!(*set.item(), 20);
}

#[test]
fn copies_no_further_than_the_end() {
    assert_eq!(tens(3).duplicate(9).as_slice(), [30, 40]);
}

#[test]
fn copies_nothing_from_after_the_end() {
    assert!(tens(5).duplicate(2).is_empty());
}

#[test]
fn copies_nothing_when_asked_for_nothing() {
    assert!(tens(2).duplicate(0).is_empty());
}

#[test]
fn copies_from_before_the_start() {
    let mut set = tens(0);
    assert_eq!(set.duplicate(2).as_slice(), [10, 20]);
    assert!(set.before());
}

#[test]
fn copies_a_new_set() {
    assert!(SortedSet::<u32>::new().duplicate(2).is_empty());
}
