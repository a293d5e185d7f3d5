use circular_list::Circular;

fn list(items: &str) -> Circular<char> {
    let mut list = Circular::make(4);
    items.chars().for_each(|item| list.extend(item));
    list
}

fn text(mut list: Circular<char>) -> String {
    let mut text = String::new();
    for _ in 0..list.count() {
        text.push(*list.item());
        list.forth();
    }
    text
}

#[test]
fn a_copy_wraps_around() {
    let mut letters = list("ABCD");
    letters.forth();
    letters.forth();
    assert_eq!(text(letters.duplicate(3)), "CDA");
}

#[test]
fn a_copy_has_no_item_twice() {
    assert_eq!(text(list("AB").duplicate(5)), "AB");
}

#[test]
fn copies_an_empty_list() {
    list("").duplicate(2);
}
