//! Replayed fixes, for people and as JSON.

mod journal;

use annotate_snippets::renderer::DEFAULT_EMPHASIS_STYLE as BOLD;
use itertools::Itertools;
use repair_mining::replay::{Attempt, Likeness, Loss, Obstacle, Replay, Replays};
use repair_model::findings::count;
use serde_json::json;

pub use journal::Journal;

use super::document::VERSION;
use super::history::{hash, section};
use super::terminal::note;
use super::text::one_line;

/// Each replayed fix, then the counts, as styled text.
pub fn to_text(all: &Replays) -> String {
    let commits = all
        .attempts()
        .map(|(replay, attempt)| commit(replay, attempt));
    let firsts = all.attempts().map(|(_, it)| it.likeness());
    let losses = all.attempts().filter_map(|(_, it)| it.loss);
    let obstacles = all
        .replays
        .iter()
        .filter_map(|it| it.attempt.as_ref().err());
    let right = all.attempts().filter(|(_, it)| it.is_right()).count();
    let totals = format!(
        "{}The first patch was right for {right} of {}, in {}.\n",
        all.notes.iter().map(|it| note(it)).join(""),
        count(all.attempts().count(), "replayed fix"),
        count(all.scanned, "commit"),
    );
    let sections = [
        section("replayed fixes", commits),
        section("the first patch", tally(firsts, likeness)),
        section("where the real fix was lost", tally(losses, loss)),
        section(
            "commits that could not be replayed",
            tally(obstacles.copied(), obstacle),
        ),
        Some(totals),
    ];
    sections.into_iter().flatten().join("\n")
}

fn commit(replay: &Replay, attempt: &Attempt) -> String {
    let patch = attempt.first.iter().map(|it| {
        let (summary, certainty) = (one_line(&it.summary), it.confidence.certainty());
        format!("    {summary} ({certainty})\n")
    });
    format!(
        "{} {}\n{}    {BOLD}{}{BOLD:#}{}\n",
        hash(&replay.id),
        one_line(&replay.subject),
        patch.format(""),
        likeness(attempt.likeness()),
        attempt
            .loss
            .iter()
            .map(|&it| format!("; {}", loss(it)))
            .join(""),
    )
}

/// One line for each value that occurs, with how often.
fn tally<T: Ord + Copy>(
    values: impl Iterator<Item = T>,
    phrase: fn(T) -> &'static str,
) -> impl Iterator<Item = String> {
    let counts = values.sorted().dedup_with_count();
    counts.map(move |(count, value)| format!("{count:6}  {}\n", phrase(value)))
}

fn likeness(likeness: Option<Likeness>) -> &'static str {
    match likeness {
        Some(Likeness::SameCode) => "the same code",
        Some(Likeness::SameBehaviour) => "the same behaviour",
        Some(Likeness::Undecided) => "other code, and nothing that could tell them apart",
        Some(Likeness::Different) => "different",
        None => "no patch",
    }
}

fn loss(loss: Loss) -> &'static str {
    match loss {
        Loss::Localisation => "localisation: its place was not suspect enough",
        Loss::SearchSpace => "search space: no strategy writes it",
        Loss::Budget => "budget: the search ended before its turn",
        Loss::Ranking => "ranking: it passed, and was not shown first",
    }
}

fn obstacle(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::NoBuild => "the commit does not build today",
        Obstacle::NoPass => "its tests cannot be run, or a doc test fails",
        Obstacle::NewApi => "its tests do not compile without its change",
        Obstacle::NoFailure => "its tests pass without its change",
    }
}

/// The document that `--format json` prints.
pub fn to_json(all: &Replays) -> String {
    let commit = |replay: &Replay| {
        let attempt = replay.attempt.as_ref();
        let first = attempt.ok().and_then(|it| it.first.as_ref());
        json!({
            "id": replay.id,
            "subject": replay.subject,
            "file": replay.path,
            "skipped": attempt.err(),
            "patch": first,
            "lost": attempt.ok().and_then(|it| it.loss),
            "seconds": replay.seconds,
        })
    };
    let document = json!({
        "version": VERSION,
        "scanned": all.scanned,
        "replays": all.replays.iter().map(commit).collect_vec(),
        "notes": all.notes,
    });
    format!("{document:#}\n")
}

#[cfg(test)]
mod tests {
    use anstream::adapter::strip_str;
    use repair_mining::replay::FirstPatch;
    use repair_model::confidence::Confidence;

    use super::*;

    #[test]
    fn each_fix_has_its_outcome_and_the_counts_follow() {
        let replay = |subject: &str, attempt| Replay {
            id: "0123456789abcdef".into(),
            subject: subject.into(),
            path: "src/lib.rs".into(),
            attempt,
            seconds: 1.0,
        };
        let attempt = |likeness: Option<_>, loss| {
            let first = likeness.map(|likeness| FirstPatch {
                summary: "use `<=`".into(),
                confidence: Confidence::new(0.8),
                likeness,
            });
            Ok(Attempt {
                lineup: None,
                first,
                loss,
                rivals: Vec::new(),
            })
        };
        let all = Replays {
            replays: vec![
                replay(
                    "Count 18 \u{1b}[31min",
                    attempt(Some(Likeness::SameCode), None),
                ),
                replay("Rewrite", attempt(None, Some(Loss::SearchSpace))),
                replay("Add a method", Err(Obstacle::NewApi)),
            ],
            scanned: 9,
            notes: Vec::new(),
        };
        insta::assert_snapshot!(strip_str(&to_text(&all)), @r"
        replayed fixes
        0123456789 Count 18 ␛[31min
            use `<=` (likely)
            the same code
        0123456789 Rewrite
            no patch; search space: no strategy writes it

        the first patch
             1  no patch
             1  the same code

        where the real fix was lost
             1  search space: no strategy writes it

        commits that could not be replayed
             1  its tests do not compile without its change

        The first patch was right for 1 of 2 replayed fixes, in 9 commits.
        ");
    }
}
