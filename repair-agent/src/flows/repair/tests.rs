//! The decisions of a search, with a judge that reads the edits and builds nothing.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use itertools::Itertools;
use repair_core::propose::Queue;
use repair_core::propose::experiments::Lead;
use repair_model::candidate::Candidate;
use repair_model::error::Result;
use repair_model::fault::Fault;
use repair_model::options::Shard;
use repair_model::verdict::{Confirmation, Judge, PASSED_TEST, StillWanted, Verdict, Wave};
use repair_syntax::source::{Program, SiteId};

use super::search::{Search, SearchResult};
use super::shortlist::Confirmed;

/// Each edit renames one call. Only `a` and `b` stand on neighbouring lines.
const TEXT: &str = "fn f() {\n a();\n b();\n\n c();\n\n d();\n}";
const MINUTE: Duration = Duration::from_secs(60);

/// Judges a new name by its words. `cures0` cures fault 0, and so does `left` with `right`.
/// `unsound` fails its confirmation, and `jealous` does so beside another fix. `slow` waits unless it leads its wave.
#[derive(Default)]
struct ByName {
    tried: RefCell<usize>,
    confirmed: RefCell<usize>,
}

impl Judge for ByName {
    fn wave(&self, candidates: &[&Candidate], _: StillWanted<'_>, _: Instant) -> Result<Wave> {
        let mut wave = Wave::default();
        *self.tried.borrow_mut() += candidates.len();
        for (position, Candidate { summary, .. }) in candidates.iter().enumerate() {
            if position > 0 && summary.contains("slow") {
                wave.postponed.insert(position);
                continue;
            }
            let is_whole = summary.contains("left") && summary.contains("right");
            let cures = |fault: &usize| is_whole || summary.contains(&format!("cures{fault}"));
            let cured: BTreeSet<_> = (0..if is_whole { 1 } else { 2 }).filter(cures).collect();
            if !cured.is_empty() {
                wave.verdicts.insert(position, curing(cured));
            } else if summary.contains("left") {
                let is_half = summary.contains("half");
                wave.advances
                    .insert(position, if is_half { PASSED_TEST } else { 1 });
            }
        }
        Ok(wave)
    }

    fn confirm(&self, fixes: &[&Candidate], _: &BTreeSet<usize>) -> Result<Option<Confirmation>> {
        *self.confirmed.borrow_mut() += 1;
        let has = |word| fixes.iter().any(|fix| fix.summary.contains(word));
        let fails = has("unsound") || (fixes.len() > 1 && has("jealous"));
        Ok((!fails).then_some(Confirmation {
            refused: Vec::new(),
            passed: 1,
            leaves_no_failure: true,
        }))
    }
}

fn curing(cured: BTreeSet<usize>) -> Verdict {
    Verdict {
        cured,
        ..Verdict::default()
    }
}

/// The candidate that writes `name` for its own first letter.
fn candidate(name: &str) -> Candidate {
    Candidate::replacing(&Program::of(TEXT), &name[..1], name)
}

fn search(
    faults: usize,
    named: &[(&str, f64)],
    leads: Vec<Lead>,
    time: Duration,
) -> (SearchResult, ByName) {
    let (program, judge) = (Program::of(TEXT), ByName::default());
    let faults = vec![Fault::at(SiteId(99)); faults];
    let weighed = named
        .iter()
        .map(|&(name, weight)| (weight, candidate(name)));
    let queue = Queue::new(&program, weighed.collect(), 0, Shard::ONLY);
    let deadline = Instant::now() + time;
    let search = Search::new(&program, &faults, queue, &judge, &drop, deadline);
    (
        search
            .run(leads, &|_, _| Ok(Vec::new()), &|_| Ok(Vec::new()))
            .unwrap(),
        judge,
    )
}

/// The fixes of each group of faults, with `|` between the groups.
fn shown(SearchResult { chosen, .. }: &SearchResult) -> String {
    let names = |fixes: &[Confirmed]| fixes.iter().map(|fix| &fix.fix.candidate.summary).join(" ");
    let mut groups = chosen.groups.iter().map(|(_, fixes)| names(fixes));
    groups.join(" | ")
}

/// What a search with time to spare shows for so many `faults`.
fn best(faults: usize, named: &[(&str, f64)]) -> String {
    shown(&search(faults, named, Vec::new(), MINUTE).0)
}

#[test]
fn an_alternative_needs_a_tenth_of_the_odds_and_another_behaviour() {
    let named = [("a_cures0", 0.5), ("c_cures0", 0.1), ("d_cures0", 0.04)];
    assert_eq!(best(1, &named), "a_cures0 c_cures0");
    let named = [("a_cures0", 0.5), ("a_cures0_too", 0.4)];
    assert_eq!(best(1, &named), "a_cures0");
}

#[test]
fn a_postponed_candidate_is_tried_only_if_it_could_come_first() {
    let named = [("a", 0.5), ("b_slow", 0.4), ("c_cures0_slow", 0.3)];
    assert_eq!(best(1, &named), "c_cures0_slow");
    let named = [("a_cures0", 0.5), ("c_cures0_slow", 0.1)];
    assert_eq!(best(1, &named), "a_cures0");
}

#[test]
fn a_fix_must_be_confirmed_alone_and_beside_the_others() {
    let named = [("a_cures0_unsound", 0.5), ("c_cures0", 0.01)];
    assert_eq!(best(1, &named), "c_cures0");
    let jealous = ("c_cures1_jealous", 0.4);
    let named = [("a_cures0", 0.5), jealous, ("d_cures1", 0.01)];
    assert_eq!(best(2, &named), "a_cures0 | d_cures1");
}

#[test]
fn a_fix_that_cures_two_faults_makes_the_fix_of_one_needless() {
    let named = [("a_cures0", 0.5), ("c_cures0_cures1", 0.1)];
    assert_eq!(best(2, &named), "c_cures0_cures1");
}

#[test]
fn fixes_on_neighbouring_lines_become_one_patch() {
    let named = [("a_cures0", 0.5), ("b_cures1", 0.4)];
    assert_eq!(best(2, &named), "a_cures0, and b_cures1");
}

#[test]
fn a_second_edit_is_built_on_one_that_takes_the_test_further() {
    let named = [("a_left", 0.5), ("c_right", 0.4)];
    assert_eq!(best(1, &named), "a_left, and c_right");
}

#[test]
fn an_edit_that_makes_a_test_pass_is_built_on_before_the_unlikely_ones() {
    let names = (0..2000).map(|it| format!("d{it}")).collect_vec();
    let tried = |first| {
        let unlikely = names.iter().map(|it| (&**it, 0.01));
        let named = unlikely
            .chain([(first, 0.5), ("c_right", 0.4)])
            .collect_vec();
        let (result, judge) = search(1, &named, Vec::new(), MINUTE);
        assert_eq!(shown(&result), format!("{first}, and c_right"));
        judge.tried.take()
    };
    assert!(tried("a_left_half") < tried("a_left"));
}

#[test]
fn the_search_goes_on_only_while_a_waiting_candidate_could_come_first() {
    let names = (0..500).map(|it| format!("d{it}")).collect_vec();
    for (weight, tried) in [(0.5, 96), (0.05, 501)] {
        let mut named = names.iter().map(|it| (it.as_str(), 0.1)).collect_vec();
        named.push(("a_cures0", weight));
        let (result, judge) = search(1, &named, Vec::new(), MINUTE);
        assert_eq!((&*shown(&result), judge.tried.take()), ("a_cures0", tried));
    }
}

#[test]
fn a_search_with_no_fix_gives_up_once_the_rest_weighs_little() {
    let names = (0..2_000).map(|it| format!("d{it}")).collect_vec();
    for (light, expected) in [(0.05, "a_cures0"), (0.004, "")] {
        let weigh = |at| if at < 1_100 { 0.1 } else { light };
        let named = names.iter().enumerate();
        let mut named = named.map(|(at, it)| (&**it, weigh(at))).collect_vec();
        named.push(("a_cures0", light * 1.1));
        let (result, _) = search(1, &named, Vec::new(), MINUTE);
        assert_eq!((&*shown(&result), result.untried), (expected, 0));
    }
}

#[test]
fn one_build_confirms_the_first_fixes_of_all_faults() {
    let named = [("a_cures0", 0.5), ("d_cures1", 0.4)];
    let (result, judge) = search(2, &named, Vec::new(), MINUTE);
    assert_eq!(shown(&result), "a_cures0 | d_cures1");
    assert_eq!(judge.confirmed.take(), 1);
}

#[test]
fn a_last_resort_is_tried_only_for_a_fault_with_no_fix() {
    for (name, expected) in [("a_cures0", "a_cures0"), ("a_vain", "c_cures0")] {
        let leads = vec![Lead::LastResort(candidate("c_cures0"))];
        assert_eq!(shown(&search(1, &[(name, 0.5)], leads, MINUTE).0), expected);
    }
}

#[test]
fn a_spent_budget_starts_no_wave_and_gives_up_on_failing_confirmations() {
    let names = ["a_unsound", "b_unsound", "c_unsound", "d_unsound"];
    let leads = names.map(|it| Lead::Judged(candidate(it), curing([0].into())));
    let (result, judge) = search(1, &[("a_cures0", 0.9)], leads.into(), Duration::ZERO);
    assert_eq!((&*shown(&result), result.untried), ("", 1));
    assert_eq!((judge.tried.take(), judge.confirmed.take()), (0, 2));
}
