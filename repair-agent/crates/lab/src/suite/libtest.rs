//! The words after `--`, and what a test binary prints.

/// The options of libtest that only change what it prints, each with whether it takes a value.
const OUTPUT_OPTIONS: [(&str, bool); 8] = [
    ("--color", true),
    ("--format", true),
    ("--logfile", true),
    ("--no-capture", false),
    ("--nocapture", false),
    ("--quiet", false),
    ("--show-output", false),
    ("-q", false),
];

/// The user's arguments for test binaries, sorted by what they do.
#[derive(Debug, Default, PartialEq)]
pub struct TestArguments {
    /// Filters, and options such as `--exact` and `--skip`. Libtest itself gives them their meaning.
    pub filters: Vec<String>,
    /// `--ignored` or `--include-ignored`.
    pub ignored: Option<String>,
    /// `--test-threads`, if it is given.
    pub threads: Option<String>,
}

impl TestArguments {
    /// Sorts `words`.
    pub fn new(words: &[String]) -> Self {
        let (mut arguments, mut words) = (Self::default(), words.iter().cloned());
        while let Some(word) = words.next() {
            let (name, attached) = word
                .split_once('=')
                .map_or((&*word, None), |(name, value)| (name, Some(value)));
            let mut value = || attached.map(str::to_owned).or_else(|| words.next());
            match name {
                "--ignored" | "--include-ignored" => arguments.ignored = Some(word),
                "--test-threads" => arguments.threads = value(),
                _ if OUTPUT_OPTIONS.contains(&(name, true)) => _ = value(),
                _ if OUTPUT_OPTIONS.contains(&(name, false)) => {}
                _ => arguments.filters.push(word),
            }
        }
        arguments
    }

    /// The options that say how the chosen tests are run.
    pub fn options(&self) -> Vec<String> {
        let threads = self.threads.iter().map(|it| format!("--test-threads={it}"));
        self.ignored.iter().cloned().chain(threads).collect()
    }

    /// The filters and those options.
    pub fn all(&self) -> Vec<String> {
        [self.options(), self.filters.clone()].concat()
    }
}

/// The tests that `--list` has printed.
pub fn listed(output: &str) -> impl Iterator<Item = &str> {
    output.lines().filter_map(|line| {
        line.strip_suffix(": test")
            .or(line.strip_suffix(": benchmark"))
    })
}

/// The tests that the summary in `output` names as failed. `None` if the run did not come that far.
pub fn failed(output: &str) -> Option<Vec<&str>> {
    let (before, result) = output.rsplit_once("\ntest result: ")?;
    let (_, names) = before.rsplit_once("\nfailures:\n").unwrap_or_default();
    let names = names.lines().filter_map(|line| line.strip_prefix("    "));
    Some(names.filter(|_| result.starts_with("FAILED")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_that_only_change_the_output_are_dropped() {
        let words = "-q a --color never --format=terse --skip b --test-threads 1 --ignored --exact";
        let arguments = TestArguments::new(&Vec::from_iter(words.split(' ').map(String::from)));
        assert_eq!(
            arguments.all().join(" "),
            "--ignored --test-threads=1 a --skip b --exact"
        );
    }

    #[test]
    fn only_the_summary_names_failures() {
        let noise = "\nfailures:\n    printed by a test\n";
        let failure =
            format!("{noise}\nfailures:\n    a::b\n    c\n\ntest result: FAILED. 0 passed");
        assert_eq!(failed(&failure), Some(vec!["a::b", "c"]));
        let success = format!("{noise}\ntest result: ok. 1 passed");
        assert_eq!(failed(&success), Some(vec![]));
        assert_eq!(failed(noise), None);
    }
}
