//! The last test fails until the library is repaired.

use calendar::{Date, days_in_month, is_leap_year};

#[test]
fn leap_years_skip_most_centuries() {
    let leap = [1900, 2000, 2023, 2024].map(is_leap_year);
    assert_eq!(leap, [false, true, false, true]);
}

#[test]
fn months_have_their_lengths() {
    let lengths = Vec::from_iter((1..=12).filter_map(|month| days_in_month(2023, month)));
    assert_eq!(lengths, [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]);
    assert_eq!(days_in_month(2024, 2), Some(29));
}

#[test]
fn there_are_twelve_months() {
    assert_eq!(Date::new(2024, 0, 5), None);
    assert_eq!(Date::new(2024, 13, 5), None);
}

#[test]
fn days_count_from_one() {
    assert_eq!(Date::new(2024, 6, 0), None);
    assert!(Date::new(2024, 6, 1).is_some());
}

#[test]
fn no_day_follows_the_end_of_a_month() {
    assert_eq!(Date::new(2024, 1, 32), None);
    assert_eq!(Date::new(2024, 4, 31), None);
    assert_eq!(Date::new(2024, 2, 30), None);
    assert_eq!(Date::new(2023, 2, 29), None);
}

#[test]
fn ordinals_count_the_leap_day() {
    let ordinal = |text| Date::parse(text).map(Date::ordinal);
    assert_eq!(ordinal("2023-01-01"), Some(1));
    assert_eq!(ordinal("2023-03-01"), Some(60));
    assert_eq!(ordinal("2024-03-01"), Some(61));
    assert_eq!(ordinal("2024-12-30"), Some(365));
}

#[test]
fn malformed_text_is_no_date() {
    for text in ["", "2024-02", "2024-02-x", "2024-02-09-01"] {
        assert_eq!(Date::parse(text), None);
    }
}

#[test]
fn the_last_day_of_a_month_is_a_date() {
    for text in ["2024-01-31", "2024-02-29", "2023-02-28", "2024-04-30"] {
        assert!(Date::parse(text).is_some(), "{text} is refused");
    }
}
