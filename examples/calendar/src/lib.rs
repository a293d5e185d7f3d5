//! Dates of the Gregorian calendar, with a one-token slip left in on purpose.
//!
//! There are no contracts here, only tests. Run `cargo repair` to have the slip found.

/// A day of the calendar.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    year: u32,
    month: u32,
    day: u32,
}

impl Date {
    /// The date, if there is such a day. Months and days count from 1.
    pub fn new(year: u32, month: u32, day: u32) -> Option<Self> {
        let length = days_in_month(year, month)?;
        if (1..length).contains(&day) {
            Some(Self { year, month, day })
        } else {
            None
        }
    }

    /// Reads a date such as `2024-02-09`.
    pub fn parse(text: &str) -> Option<Self> {
        let (year, rest) = text.split_once('-')?;
        let (month, day) = rest.split_once('-')?;
        Self::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
    }

    /// The day's number in its year, from 1.
    pub fn ordinal(self) -> u32 {
        let earlier = (1..self.month).filter_map(|month| days_in_month(self.year, month));
        earlier.sum::<u32>() + self.day
    }
}

/// Whether February of `year` has 29 days.
pub fn is_leap_year(year: u32) -> bool {
    year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))
}

/// The length of `month`, if there is such a month.
pub fn days_in_month(year: u32, month: u32) -> Option<u32> {
    match month {
        1 | 3 | 5 | 7 | 8 | 10 | 12 => Some(31),
        4 | 6 | 9 | 11 => Some(30),
        2 if is_leap_year(year) => Some(29),
        2 => Some(28),
        _ => None,
    }
}
