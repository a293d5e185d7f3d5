//! Whether a function's `Panics` section covers a panic. It excuses only the condition that it names.

/// One condition that a `Panics` section names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Excuse {
    /// An argument is at or past the receiver's length.
    AtLength,
    /// An argument is past the receiver's length.
    PastLength,
    /// A start lies behind its end.
    Reversed,
    /// An argument is zero.
    Zero,
    /// The receiver or an argument is empty.
    Empty,
    /// A number or a capacity overflows.
    Overflow,
    /// Any panic at all.
    Always,
    /// Something that cannot be checked.
    Other,
}

/// What the docs make of a panic.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PanicDocStatus {
    /// They name no condition that held.
    #[default]
    Undocumented,
    /// They name one that may have held.
    Unsure,
    /// They name one that held.
    Excused,
}

impl PanicDocStatus {
    /// In the order of their numbers.
    pub const ALL: [Self; 3] = [Self::Undocumented, Self::Unsure, Self::Excused];
}

/// What is known of a call before it is made.
#[derive(Debug, Default)]
pub struct Facts {
    /// The receiver's length, if it has one.
    pub length: Option<usize>,
    /// The integers among the arguments, in order.
    pub numbers: Vec<i128>,
    /// Whether a string or a list among them is empty.
    pub has_empty: bool,
    /// Whether there is an object among them, whose state the rest does not show.
    pub has_object: bool,
}

/// What `excuses` make of a panic with `message`, in a call with `facts`.
pub fn doc_status(excuses: &[Excuse], facts: &Facts, message: &str) -> PanicDocStatus {
    let (length, numbers) = (facts.length, &facts.numbers);
    let greatest = numbers.iter().copied().max();
    let unless_hidden = |holds: bool| (holds || !facts.has_object).then_some(holds);
    let holds = |excuse: &Excuse| match excuse {
        Excuse::AtLength => length.map(|length| greatest >= Some(length as i128)),
        Excuse::PastLength => length.map(|length| greatest > Some(length as i128)),
        Excuse::Reversed => Some(numbers.windows(2).any(|pair| pair[0] > pair[1])),
        Excuse::Zero => unless_hidden(numbers.contains(&0) || message.contains("zero")),
        Excuse::Empty => length
            .map(|length| length == 0 || facts.has_empty)
            .or(unless_hidden(facts.has_empty)),
        Excuse::Overflow if message.contains("overflow") || message.contains("capacity") => {
            Some(true)
        }
        Excuse::Overflow => unless_hidden(false),
        Excuse::Always => Some(true),
        Excuse::Other => None,
    };
    let statuses = excuses.iter().map(|excuse| match holds(excuse) {
        Some(true) => PanicDocStatus::Excused,
        Some(false) => PanicDocStatus::Undocumented,
        None => PanicDocStatus::Unsure,
    });
    statuses.max().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::Excuse::*;
    use super::PanicDocStatus::*;
    use super::*;

    #[test]
    fn only_the_named_condition_excuses() {
        for (excuses, length, number, expected) in [
            (&[AtLength][..], Some(3), 3, Excused),
            (&[AtLength], Some(3), 2, Undocumented),
            (&[PastLength], Some(3), 3, Undocumented),
            (&[AtLength], None, 9, Unsure),
            (&[Zero], None, 0, Excused),
            (&[Zero], None, 1, Undocumented),
            (&[Zero, Other], None, 1, Unsure),
            (&[Empty], Some(1), 0, Undocumented),
            (&[], Some(0), 0, Undocumented),
        ] {
            let facts = Facts {
                length,
                numbers: vec![number],
                ..Facts::default()
            };
            let status = doc_status(excuses, &facts, "index out of bounds");
            assert_eq!(status, expected, "{excuses:?} {facts:?}");
        }
    }
}
