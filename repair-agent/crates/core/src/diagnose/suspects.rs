//! Ranks the sites that a fault's tests reach, from coverage, the stack and contract blame.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use repair_model::evidence::{Evidence, Run};
use repair_model::fault::Symptom;
use repair_syntax::source::{FunctionId, Kind, Node, Program, SiteId, expr};

use super::{flow, passing_generated};

/// Each suspect costs a round of all strategies, and a fault of a large program can reach thousands.
const MOST_SUSPECTS: usize = 500;
/// Slow builds leave time for a wave or two, and for types and values only where the suspects are.
const MOST_FRUGAL_SUSPECTS: usize = 100;

/// How suspect each site is, from 0 to 1.
pub fn rank(
    program: &Program,
    evidence: &Evidence,
    symptom: &Symptom,
    runs: &[&Run],
    generated: &[&Run],
) -> BTreeMap<SiteId, f64> {
    let Some(recording) = runs.iter().find_map(|run| run.recording.as_ref()) else {
        return BTreeMap::new();
    };
    let visits = recording.visits.iter();
    let by_recency = visits.sorted_by_key(|&(_, latest)| Reverse(latest));
    let clues = Clues::new(program, symptom, runs[0]);
    let is_other = |run: &&Run| runs.iter().all(|own| own.test != run.test);
    let others = evidence.failing().filter(is_other).collect_vec();
    let suspicion = |site, recency| {
        spectrum(evidence, runs, site)
            * common_cause(&others, site)
            * generated_spectrum(evidence, generated, site)
            * clues.nearness(site, recency)
    };
    let seen = by_recency.enumerate().map(|(age, (&site, _))| {
        let recency = 0.4 + 0.6 / (1.0 + age as f64 / 25.0);
        (site, suspicion(site, recency))
    });
    let assumed = recording.assumed.iter().map(|(&site, &odds)| {
        let odds = if symptom.stack.contains(&site) {
            1.0
        } else {
            odds
        };
        (site, odds * suspicion(site, 1.0))
    });
    let most = if evidence.is_frugal {
        MOST_FRUGAL_SUSPECTS
    } else {
        MOST_SUSPECTS
    };
    // What is only assumed crowds out nothing that was seen.
    let suspects = [worst_of(seen, most), worst_of(assumed, most / 2)].concat();
    let scores = suspects.iter().map(|it| it.1);
    let worst = scores.fold(f64::MIN_POSITIVE, f64::max);
    let scaled = suspects.into_iter().map(|(site, it)| (site, it / worst));
    scaled.collect()
}

fn worst_of(suspects: impl Iterator<Item = (SiteId, f64)>, most: usize) -> Vec<(SiteId, f64)> {
    let sorted = suspects.sorted_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    sorted.take(most).collect()
}

/// Like Ochiai's measure, but passing tests count for less: a bug that lasted is one that they run.
fn spectrum(evidence: &Evidence, runs: &[&Run], site: SiteId) -> f64 {
    let passing = evidence.passing().filter(|run| run.visits(site)).count() as f64;
    share(runs, site).powi(3) / (1.0 + passing).powf(0.35)
}

/// One cause is likelier than two, so a site counts for more if the tests of other faults run it too.
///
/// One of the `others` alone does not outweigh what the failure itself says.
fn common_cause(others: &[&Run], site: SiteId) -> f64 {
    let reaching = others.iter().filter(|run| run.visits(site)).count();
    (3 + reaching) as f64 / (3 + others.len()) as f64
}

/// Generated sequences count for less than tests: one may fail alike for another reason, and one that
/// passes may still be wrong.
fn generated_spectrum(evidence: &Evidence, failing: &[&Run], site: SiteId) -> f64 {
    let passing = passing_generated(evidence).collect_vec();
    if failing.is_empty() {
        1.0
    } else {
        (0.5 + 0.5 * share(failing, site)) * (1.0 - 0.2 * share(&passing, site))
    }
}

/// The share of `runs` that visit `site`.
fn share(runs: &[&Run], site: SiteId) -> f64 {
    runs.iter().filter(|run| run.visits(site)).count() as f64 / runs.len().max(1) as f64
}

/// What the failure itself says of where the fault is.
struct Clues<'a> {
    program: &'a Program,
    symptom: &'a Symptom,
    /// The functions that the failing line of the test calls, or that the test is named after.
    asserted: HashSet<&'a str>,
    /// The functions that the test calls.
    called: HashSet<&'a str>,
    /// The functions that contracts call. To change one is to change the specification.
    specifying: HashSet<&'a str>,
    /// Whether `Debug` runs only to put a failed assertion into words, as the test formats nothing.
    is_debug_idle: bool,
    /// Where the values come from that the failing statements read.
    sources: BTreeMap<SiteId, f64>,
}

impl<'a> Clues<'a> {
    fn new(program: &'a Program, symptom: &'a Symptom, run: &'a Run) -> Self {
        let callees = |node: Node<'a>| node.descendants().filter_map(expr::callee_name);
        let test = program
            .test_named(&run.name)
            .map(|it| program.node(it.body));
        let called: HashSet<_> = test.into_iter().flat_map(callees).collect();
        let place = symptom.place.as_ref();
        let line = place.and_then(|(file, range)| {
            let mut around = program[*file].covering(range).ancestors();
            around.find(|node| matches!(node.kind(), Kind::Statement | Kind::Let))
        });
        let is_namesake = |name: &&str| name.len() > 3 && run.name.contains(name);
        let namesakes = called.iter().copied().filter(is_namesake);
        let asserted = line.into_iter().flat_map(callees).chain(namesakes);
        let nodes = program.files().flat_map(|file| file.root().descendants());
        let clauses = nodes.filter(|it| it.kind() == Kind::Clause);
        let mut sources = BTreeMap::new();
        for (&frame, depth) in symptom.stack.iter().take(2).zip(0..) {
            let recording = run.recording.iter();
            for (site, directness) in recording.flat_map(|it| flow::sources(program, it, frame)) {
                let known: &mut f64 = sources.entry(site).or_default();
                *known = known.max(directness * 0.6_f64.powi(depth));
            }
        }
        Self {
            program,
            symptom,
            sources,
            is_debug_idle: symptom.stack.is_empty()
                && symptom.message.starts_with("assertion `left")
                && !symptom.message.contains("left: \"")
                && test.is_some_and(|it| !it.text().contains("?}")),
            asserted: asserted.collect(),
            specifying: clauses.flat_map(callees).collect(),
            called,
        }
    }

    fn nearness(&self, site: SiteId, recency: f64) -> f64 {
        let function = self.program[site].function;
        let name = self.program[function].name.as_str();
        let breach = self.symptom.breach.as_ref();
        let blamed = breach.filter(|it| it.blames_body).map(|it| it.function);
        let by_name = match () {
            () if self.asserted.contains(name) => 1.0,
            () if self.called.contains(name) => 0.7,
            () => 0.5,
        };
        let nearness = if blamed == Some(function) {
            1.0
        } else if blamed.is_some() {
            (0.15 * recency).max(0.3 * self.on_stack(site, function, recency))
        } else if self.symptom.stack.is_empty() {
            by_name * recency
        } else {
            let as_source = self.sources.get(&site).copied().unwrap_or(0.0);
            (0.25 * by_name * recency)
                .max(self.on_stack(site, function, recency))
                .max(as_source)
        };
        let is_specification = self.specifying.contains(name) && blamed != Some(function);
        let owner = self.program[function].owner.as_ref();
        let of_trait = owner.and_then(|it| it.of_trait.as_ref());
        let is_debug = of_trait.is_some_and(|it| it.head() == "Debug");
        if is_debug && self.is_debug_idle {
            0.02 * nearness
        } else if is_specification {
            0.2 * nearness
        } else {
            nearness
        }
    }

    /// Most for the failing statement, less for the rest of its function, and less again outwards.
    fn on_stack(&self, site: SiteId, function: FunctionId, recency: f64) -> f64 {
        let node = |site: SiteId| self.program.node(self.program[site].node);
        let is_site = |around: Node<'_>| around == node(site) && around.kind() != Kind::Block;
        let within = |at: SiteId| match () {
            () if at == site => 1.0,
            () if node(at).ancestors().any(is_site) => 0.8,
            () => 0.4 + 0.35 * recency,
        };
        let frames = self.symptom.stack.iter().unique().zip(0..);
        frames
            .filter(|(at, _)| self.program[**at].function == function)
            .map(|(&at, depth)| 0.6_f64.powi(depth) * within(at))
            .fold(0.0, f64::max)
    }
}
