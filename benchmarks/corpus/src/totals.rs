//! Adds outcomes up.

use std::fmt;
use std::time::Duration;

use crate::judge::Verdict;

/// The verdicts on some cases.
#[derive(Debug, Default)]
pub struct Totals {
    /// How many are `first`.
    pub first: usize,
    /// How many are `broken`.
    pub broken: usize,
    wrong: usize,
    none: usize,
    /// The tool's time on each case that is `first` or `top3`.
    fixed: Vec<Duration>,
}

impl Totals {
    /// Counts a case on which the tool ran for `time`.
    pub fn add(&mut self, verdict: &Verdict, time: Duration) {
        match verdict {
            Verdict::First | Verdict::Top3 => self.fixed.push(time),
            Verdict::Wrong => self.wrong += 1,
            Verdict::None => self.none += 1,
            Verdict::Broken(_) => self.broken += 1,
        }
        self.first += usize::from(*verdict == Verdict::First);
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            first,
            broken,
            wrong,
            none,
            fixed,
        } = self;
        let top3 = fixed.len();
        let cases = top3 + wrong + none + broken;
        write!(
            f,
            "cases {cases}, first {first}, top3 {top3}, wrong {wrong}, none {none}, broken {broken}"
        )?;
        if let Some(time) = median(fixed.clone()) {
            let seconds = time.as_secs_f64();
            write!(f, ", median {seconds:.1} s over the cases fixed")?;
        }
        Ok(())
    }
}

fn median(mut times: Vec<Duration>) -> Option<Duration> {
    times.sort();
    let last = times.len().checked_sub(1)?;
    Some((times[last / 2] + times[last.div_ceil(2)]) / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_is_the_middle_or_the_mean_of_two() {
        let of = |seconds: &[u64]| {
            let times = seconds.iter().copied().map(Duration::from_secs);
            median(times.collect()).map(|time| time.as_secs_f64())
        };
        assert_eq!(of(&[]), None);
        assert_eq!(of(&[7]), Some(7.0));
        assert_eq!(of(&[9, 1, 2]), Some(2.0));
        assert_eq!(of(&[9, 1, 3, 2]), Some(2.5));
    }

    #[test]
    fn top3_includes_first_and_only_fixed_cases_are_timed() {
        let mut totals = Totals::default();
        for (verdict, seconds) in [
            (Verdict::First, 2),
            (Verdict::Top3, 5),
            (Verdict::Wrong, 60),
            (Verdict::None, 60),
            (Verdict::None, 60),
            (Verdict::Broken("a crash".into()), 60),
        ] {
            totals.add(&verdict, Duration::from_secs(seconds));
        }
        assert_eq!(
            totals.to_string(),
            "cases 6, first 1, top3 2, wrong 1, none 2, broken 1, median 3.5 s over the cases fixed"
        );
    }
}
