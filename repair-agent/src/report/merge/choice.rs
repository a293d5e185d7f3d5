//! Chooses among the fixes of all reports as one run would have, and groups the faults by them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::convert::Infallible;

use itertools::Itertools;
use repair_core::rank::choose::{self, Choice};
use repair_model::findings::{CONTRAST, Change, Finding, Fix, FixKind, Reproducer};

use super::reports::Report;
use super::sources::Sources;
use crate::report::document::{self, FaultEntry, FixEntry};
use crate::report::text::list;

/// Failures by number. Reports group them into faults differently, each by the patches that it found.
type Failures = BTreeSet<usize>;

/// A fault as one report has it.
struct Sighting<'a> {
    report: usize,
    entry: &'a FaultEntry,
    failures: Failures,
    /// Its tests, each with the failure that it stands for.
    tests: Vec<(usize, &'a String)>,
}

/// A fix as one report has it.
struct Offer<'a> {
    sighting: &'a Sighting<'a>,
    fix: Fix,
}

impl Choice for Offer<'_> {
    fn kind(&self) -> FixKind {
        self.fix.kind
    }

    fn odds(&self) -> f64 {
        self.fix.rank.odds
    }

    fn cures(&self) -> &Failures {
        &self.sighting.failures
    }

    /// A report does not say how a fix behaves, so only its edits and its words can be compared.
    fn covers(&self, worse: &Self) -> bool {
        includes(&worse.fix, &self.fix) || worse.fix.summary == self.fix.summary
    }
}

/// The faults with their fixes, and what a reader must know of the first ones.
pub fn choose(reports: &[Report], sources: &Sources) -> (Vec<Finding>, Vec<String>) {
    let sightings = sightings(reports);
    let offers = sightings.iter().flat_map(|sighting| {
        let fixes = sighting.entry.fixes.iter();
        fixes.map(move |entry| Offer {
            sighting,
            fix: fix(entry, &reports[sighting.report], sources),
        })
    });
    let mut offers = offers.collect_vec();
    offers.sort_by_key(|it| Reverse(it.fix.rank));

    let order = || 0..offers.len();
    let picks = choose::firsts(Vec::new(), &offers, order(), |a, b| meet(&a.fix, &b.fix, 0));
    // A fix that clashes with a better one comes first only where its fault has no other.
    let picks = choose::firsts(picks, &offers, order(), |_, _| false);
    let all = sightings.iter().flat_map(|it| it.failures.clone());
    let (mut open, mut groups): (Failures, _) = (all.collect(), Vec::new());
    for pick in picks {
        let accept = |it: usize| Ok::<_, Infallible>(Some(&offers[it]));
        let Ok(shown) = choose::with_alternatives(&pick, &offers, order(), accept);
        open = &open - &pick.faults;
        groups.push((pick.faults, offers[pick.fix].sighting, shown));
    }
    let test_length = |it: &&Sighting| it.entry.reproducer.as_ref().map(String::len);
    for sighting in sightings.iter().sorted_by_key(test_length) {
        let unfixed = &sighting.failures & &open;
        if !unfixed.is_empty() {
            open = &open - &unfixed;
            groups.push((unfixed, sighting, Vec::new()));
        }
    }
    groups.sort_by(|a, b| a.0.cmp(&b.0));

    let firsts = (1..)
        .zip(&groups)
        .filter_map(|(id, (.., shown))| Some((id, *shown.first()?)));
    let remarks = remarks(&firsts.collect_vec(), &offers);
    let findings = groups.iter().map(|(failures, sighting, shown)| {
        // Where a better fix has taken part of a fault, another report may tell of just the rest.
        let mut all = [*sighting].into_iter().chain(&sightings);
        let exact = all.find(|other| other.failures == *failures);
        finding(exact.unwrap_or(sighting), failures, shown, &offers, sources)
    });
    (findings.collect(), remarks)
}

fn sightings(reports: &[Report]) -> Vec<Sighting<'_>> {
    // Generated tests get other names and numbers in each run, so their faults go by their place.
    let place = |entry: &FaultEntry| {
        let headline = entry.message.lines().next().unwrap_or_default();
        let words = headline.replace(char::is_numeric, "");
        format!("{:?} {words}", entry.location)
    };
    let entries = reports.iter().flat_map(|it| &it.document.faults);
    let generated = entries.filter(|it| it.reproducer.is_some() || it.tests.is_empty());
    let generated: HashSet<_> = generated.map(place).collect();

    let mut numbers = HashMap::new();
    let mut number = |key: (String, usize)| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    let mut sightings = Vec::new();
    for (report, Report { document, .. }) in reports.iter().enumerate() {
        // Tests of two binaries may share a name.
        let mut namesakes = HashMap::new();
        for entry in &document.faults {
            let whole = generated
                .get(&place(entry))
                .map(|it| number((it.clone(), 0)));
            let tests = entry.tests.iter().map(|test| {
                let nth = namesakes.entry(test).or_insert(0);
                *nth += 1;
                (whole.unwrap_or_else(|| number((test.clone(), *nth))), test)
            });
            let tests = tests.collect_vec();
            let failures = tests.iter().map(|&(it, _)| it).chain(whole).collect();
            sightings.push(Sighting {
                report,
                entry,
                failures,
                tests,
            });
        }
    }
    sightings
}

fn finding(
    sighting: &Sighting,
    failures: &Failures,
    shown: &[&Offer],
    offers: &[Offer],
    sources: &Sources,
) -> Finding {
    let entry = sighting.entry;
    let tests = sighting.tests.iter();
    let tests = tests.filter(|(failure, _)| failures.contains(failure));
    let fix = |offer: &&Offer| {
        let mut fix = offer.fix.clone();
        let is_sibling = |other: &&Offer| std::ptr::eq(other.sighting, offer.sighting);
        let its_first = offers.iter().find(is_sibling);
        if !its_first.is_some_and(|first| is_same(&first.fix, &shown[0].fix)) {
            fix.evidence.retain(|phrase| !phrase.starts_with(CONTRAST));
        }
        fix
    };
    // The test speaks of the first two fixes of its report.
    let own = offers
        .iter()
        .filter(|it| std::ptr::eq(it.sighting, sighting));
    let pairs = own.zip(shown).take(2);
    let has_own_leaders = pairs.filter(|(own, it)| is_same(&own.fix, &it.fix)).count() == 2;
    Finding {
        kind: entry.kind,
        message: entry.message.clone(),
        place: sources.place(&entry.location),
        label: None,
        tests: tests.map(|&(_, it)| it.clone()).collect(),
        explanation: entry.explanation.clone(),
        suspects: entry.suspects.clone(),
        updated_test: entry.updated_test.clone(),
        link: entry.link.clone(),
        reproducer: entry.reproducer.clone().map(|text| Reproducer {
            folder: String::new(),
            name: String::new(),
            text,
        }),
        fixes: shown.iter().map(fix).collect(),
        deciding_test: entry.deciding_test.clone().filter(|_| has_own_leaders),
    }
}

fn fix(entry: &FixEntry, report: &Report, sources: &Sources) -> Fix {
    let shard = report.document.shard.as_ref();
    let ties = shard.and_then(|it| it.ties.get(&entry.id));
    Fix {
        kind: entry.kind,
        strategy: entry.strategy.clone(),
        summary: entry.summary.clone(),
        evidence: entry.evidence.clone(),
        changes: sources.changes(&entry.diff),
        rank: document::rank(entry.score, ties.copied().unwrap_or_default()),
        confidence: entry.confidence,
    }
}

/// What holds for the first fixes of one run, and not for these `firsts`, each with the id of its fault.
fn remarks(firsts: &[(usize, &Offer)], offers: &[Offer]) -> Vec<String> {
    let leaders = offers
        .iter()
        .unique_by(|it| std::ptr::from_ref(it.sighting));
    let by_report = leaders.into_group_map_by(|it| it.sighting.report);
    let has_all = |leaders: &Vec<&Offer>| {
        let leads = |fix| leaders.iter().any(|leader| is_same(&leader.fix, fix));
        firsts.iter().all(|(_, first)| leads(&first.fix))
    };
    let mut remarks = Vec::new();
    if firsts.len() > 1 && !by_report.values().any(has_all) {
        remarks.push(format!(
            "fixes {} come from different runs and were never confirmed together: run the tests once they are applied",
            list(firsts.iter().map(|(id, _)| format!("{id}.1")))
        ));
    }
    for [(a, ours), (b, theirs)] in firsts.iter().array_combinations() {
        if meet(&ours.fix, &theirs.fix, 1) {
            remarks.push(format!("fixes {a}.1 and {b}.1 lie too close to apply together: apply one, then run `cargo repair` again"));
        }
    }
    remarks
}

/// Whether two fixes change the same lines, or with a `margin` of 1, lines that follow each other.
fn meet(ours: &Fix, theirs: &Fix, margin: usize) -> bool {
    let files = ours.changes.iter().cartesian_product(&theirs.changes);
    let mut edits = files
        .filter(|(a, b)| a.path == b.path)
        .flat_map(|(a, b)| a.edits.iter().cartesian_product(&b.edits));
    edits.any(|(a, b)| {
        let (a, b) = (&a.range, &b.range);
        a.start == b.start || a.start < b.end + margin && b.start < a.end + margin
    })
}

/// Whether `fix` makes all the edits of `part`.
fn includes(fix: &Fix, part: &Fix) -> bool {
    let covers = |ours: &Change, theirs: &Change| {
        ours.path == theirs.path && theirs.edits.iter().all(|edit| ours.edits.contains(edit))
    };
    part.changes
        .iter()
        .all(|theirs| fix.changes.iter().any(|ours| covers(ours, theirs)))
}

fn is_same(ours: &Fix, theirs: &Fix) -> bool {
    includes(ours, theirs) && includes(theirs, ours)
}
