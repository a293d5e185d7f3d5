use triangle::{Triangle, classify};

#[test]
fn a_side_with_no_length() {
    assert_eq!(classify(-1, -1, -1), Triangle::Invalid);
}

#[test]
fn three_equal_sides() {
    assert_eq!(classify(1, 1, 1), Triangle::Equilateral);
}

#[test]
fn the_first_two_sides_equal() {
    assert_eq!(classify(2, 2, 3), Triangle::Isosceles);
}

#[test]
fn the_last_two_sides_equal() {
    assert_eq!(classify(3, 2, 2), Triangle::Isosceles);
}

#[test]
fn the_outer_sides_equal() {
    assert_eq!(classify(2, 3, 2), Triangle::Isosceles);
}

#[test]
fn no_sides_equal() {
    assert_eq!(classify(2, 3, 4), Triangle::Scalene);
    assert_eq!(classify(4, 3, 2), Triangle::Scalene);
}
