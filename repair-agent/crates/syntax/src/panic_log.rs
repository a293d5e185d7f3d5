//! Reads the panics in what a program printed, as a terminal, a test runner or a CI service passed it on.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::regex;

/// What the runtime says of a stack overflow, which is no panic and has no place.
const OVERFLOW: &str = "has overflowed its stack";
/// How the line after a program's first panic begins.
const HINT: &str = "note: run with `RUST_BACKTRACE";

static HEAD: LazyLock<Regex> = LazyLock::new(|| {
    let head = format!(r"thread '(.*?)' (?:\([0-9]+\) )?(?:panicked at (.*)|{OVERFLOW})");
    regex(&head)
});

/// A panic, as the standard hook prints it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Panic {
    /// The file, as the compiler recorded it.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column from 1, if that is known: in display width, but in bytes for a frame of a backtrace.
    pub column: Option<usize>,
    /// The payload.
    pub message: String,
}

/// A panic with what was printed around it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Logged {
    /// The name of its thread, which for a test is the test's.
    pub thread: String,
    /// The panic itself.
    pub panic: Panic,
    /// The places in its backtrace, innermost first, without messages.
    pub frames: Vec<Panic>,
}

/// Where a log breaks off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    /// It has the end of a panic, and no beginning.
    Start,
    /// It ends before the place of its last panic is complete.
    Head,
    /// It ends before the line with the last panic's message does.
    Message,
}

/// Where `log` is cut short, if that shows.
pub fn cut(log: &str) -> Option<Cut> {
    static PART_OF_HEAD: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"(^|\s)thread '[^'\s]*('( \([0-9]*\)?)?( p[acdeikn]*( at?)?| has[a-z ]*)?)?$")
    });
    let log = anstream::adapter::strip_str(log.trim_start_matches('\u{feff}')).to_string();
    let head = HEAD.find_iter(&log).last();
    let tail = &log[head.map_or(0, |it| it.end())..];
    if PART_OF_HEAD.is_match(tail.trim_end()) {
        return Some(Cut::Head);
    }
    let Some(head) = head else {
        return log.contains(HINT).then_some(Cut::Start);
    };
    let is_closed = tail.contains(HINT) || tail.contains("stack backtrace:");
    let line = log[..head.start()].rfind('\n').map_or(0, |at| at + 1);
    let Some(Logged { panic, .. }) = panics(&log[line..]).pop() else {
        let is_quoted = head.as_str().contains("panicked at '");
        return (!is_closed && (is_quoted || tail.trim().is_empty())).then_some(Cut::Head);
    };
    let follows_head = head.as_str().trim_end().ends_with(':');
    if follows_head && panic.column.is_none() && tail.trim().is_empty() {
        return Some(Cut::Head);
    }
    let last = panic.message.lines().last().unwrap_or_default();
    let is_open =
        tail.trim().is_empty() || !last.is_empty() && tail.trim_end_matches(' ').ends_with(last);
    (follows_head && is_open && !is_closed).then_some(Cut::Message)
}

/// The left and the right value in the `message` of a failed `assert_eq!`.
pub fn compared(message: &str) -> Option<[&str; 2]> {
    let (_, sides) = message
        .strip_prefix("assertion `left == right`")?
        .split_once("\n  left: ")?;
    sides.split_once("\n right: ").map(Into::into)
}

/// The panics in `log`, in order.
pub fn panics(log: &str) -> Vec<Logged> {
    let log = anstream::adapter::strip_str(log.trim_start_matches('\u{feff}')).to_string();
    let lines: Vec<_> = log.lines().map(|it| it.trim_end_matches('\r')).collect();
    let head = |at: usize| Some((at, HEAD.captures(lines[at])?));
    let heads = (0..lines.len()).filter_map(head).collect_vec();
    let ends = heads.iter().skip(1).map(|(at, _)| *at).chain([lines.len()]);
    let read = |((at, head), end): (&(usize, regex::Captures<'_>), usize)| {
        let lead = &lines[*at][..head.get_match().start()];
        let below = lines[at + 1..end].iter();
        let body = below.map(|line| without_lead(line, lead)).collect_vec();
        let panic = match head.get(2) {
            Some(rest) => panic(rest.as_str(), &body)?,
            None => Panic {
                message: format!("thread '{}' {OVERFLOW}", &head[1]),
                ..Panic::default()
            },
        };
        let backtrace = body
            .iter()
            .skip_while(|line| line.trim() != "stack backtrace:")
            .skip(1)
            .take_while(|line| line.starts_with(' '));
        let frames = backtrace.filter_map(|line| place(line.trim_start().strip_prefix("at ")?));
        Some(Logged {
            thread: head[1].to_owned(),
            panic,
            frames: frames.collect(),
        })
    };
    heads.iter().zip(ends).filter_map(read).collect()
}

/// `line` without a timestamp or a margin of the same form as `lead`, which stands before the panic's first line.
fn without_lead<'a>(line: &'a str, lead: &str) -> &'a str {
    let form = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "0");
    match line.split_at_checked(lead.len()) {
        Some((front, rest)) if form(front) == form(lead) => rest,
        _ if form(line.trim_end()) == form(lead.trim_end()) => "",
        _ => line,
    }
}

/// Since Rust 1.73 the place comes first. Before that it followed the quoted message.
fn panic(rest: &str, body: &[&str]) -> Option<Panic> {
    static END: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"^(note: run with `RUST_BACKTRACE|stack backtrace:|---- .* ----$|failures:$|test result: |error: (test|process) |test \S+ \.\.\. (ok|FAILED))",
        )
    });
    let mut lines = body.iter().copied().take_while(|it| !END.is_match(it));
    let Some(quoted) = rest.strip_prefix('\'') else {
        return Some(Panic {
            message: lines.join("\n").trim_end().to_owned(),
            ..place(rest.trim_end().strip_suffix(':')?)?
        });
    };
    let mut earlier = String::new();
    for line in [quoted].into_iter().chain(lines) {
        if let Some((last, rest)) = line.rsplit_once("', ")
            && let Some(place) = place(rest)
        {
            let message = earlier + last;
            return Some(Panic { message, ..place });
        }
        earlier = earlier + line + "\n";
    }
    None
}

fn place(text: &str) -> Option<Panic> {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| regex(r"^(.+?):([0-9]+)(?::([0-9]+))?$"));
    let parts = PLACE.captures(text.trim_end())?;
    Some(Panic {
        file: parts[1].to_owned(),
        line: parts[2].parse().ok()?,
        column: parts.get(3).and_then(|it| it.as_str().parse().ok()),
        message: String::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str = "noise

thread 'a::b' (71) panicked at src/é x.rs:3:9:
first
  left: 1
stack backtrace:
   0: core::panicking::panic
             at /rustc/59807616e/library/core/src/panicking.rs:80:14
   1: app::f
             at ./src/lib.rs:12:5
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.

thread '<unnamed>' panicked at C:\\p\\lib.rs:10:1:
second

failures:
    a::b
thread 'main' panicked at 'old, 'quoted', and
long', src/main.rs:2:5
thread 'deep' (9) has overflowed its stack
";

    #[test]
    fn each_form_gives_its_place_its_whole_message_and_nothing_else() {
        let found = panics(PLAIN);
        let seen = found.iter().map(|Logged { thread, panic, .. }| {
            let place = format!("{}|{}|{:?}", panic.file, panic.line, panic.column);
            format!("{thread}|{place}|{}", panic.message)
        });
        assert_eq!(
            seen.collect_vec(),
            [
                "a::b|src/é x.rs|3|Some(9)|first\n  left: 1",
                "<unnamed>|C:\\p\\lib.rs|10|Some(1)|second",
                "main|src/main.rs|2|Some(5)|old, 'quoted', and\nlong",
                "deep||0|None|thread 'deep' has overflowed its stack",
            ]
        );
        let lines = found[0].frames.iter().map(|frame| frame.line);
        assert_eq!(lines.collect_vec(), [80, 12]);
    }

    #[test]
    fn what_a_terminal_or_a_service_adds_makes_no_difference() {
        let dressings: [fn(usize, &str) -> String; 5] = [
            |_, line| format!("{line}\r\n"),
            |_, line| format!("\u{1b}[1;31m{line}\u{1b}[0m\n"),
            |_, line| format!("    {line}\n"),
            |at, line| format!("test\tRun it\t2026-03-01T10:00:{at:02}.1234567Z {line}\r\n"),
            |at, line| format!("[10:00:{at:02}] {line}").trim_end().to_owned() + "\n",
        ];
        for dress in dressings {
            let lines = PLAIN.lines().enumerate();
            let log: String = lines.map(|(at, line)| dress(at, line)).collect();
            assert_eq!(panics(&format!("\u{feff}{log}")), panics(PLAIN), "{log}");
        }
    }

    #[test]
    fn a_log_that_breaks_off_in_a_panic_is_known_as_cut() {
        let head = "thread 'main' (7) panicked at src/main.rs:2:10:";
        let log = format!("{head}\nno luck\n{HINT}=1`");
        let message_end = log.find("\nnote").unwrap();
        for end in "thread '".len()..=message_end {
            let expected = if end < head.len() {
                Cut::Head
            } else {
                Cut::Message
            };
            for before in ["", PLAIN] {
                let log = format!("{before}{}", &log[..end]);
                assert_eq!(cut(&log), Some(expected), "{log}");
            }
        }
        assert_eq!(cut("thread 'main' panicked at 'no lu"), Some(Cut::Head));
        assert_eq!(cut(&log[head.len()..]), Some(Cut::Start));
        for whole in [PLAIN, &log, &log[..=message_end], "all is well", ""] {
            assert_eq!(cut(whole), None, "{whole}");
        }
    }

    #[test]
    fn a_damaged_log_gives_only_panics_that_it_holds() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let log: String = PLAIN.chars().filter(|_| random.usize(..60) > 0).collect();
            for Logged { thread, panic, .. } in panics(&log) {
                assert!(log.contains(&thread) && log.contains(&panic.file), "{log}");
            }
        }
    }
}
