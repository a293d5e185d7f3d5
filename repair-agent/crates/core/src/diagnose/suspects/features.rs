//! The numbers that describe a function, and a statement in it, to the model of where a fault lies.
//!
//! `docs/diagnosis.md` has their table. A change to one outdates the numbers that the model was fitted on.

use std::collections::{BTreeMap, HashSet};

use itertools::{Itertools, chain};
use repair_model::evidence::{Evidence, Run};
use repair_model::fault::Fault;
use repair_syntax::panic_log;
use repair_syntax::source::{FunctionId, Kind, Node, Program, Reach, SiteId, SiteKind, expr};

use super::words::Words;
use super::{Clues, Passing};
use crate::diagnose::trail::{Distance, Slice};
use crate::rank::features::{flag, scale};

/// The features of a site. A function has the first `SHARED` too, each with the greatest value among its sites.
pub const STATEMENT: [&str; 19] = [
    "statement.failing",
    "statement.other_faults",
    "statement.generated",
    "statement.rare",
    "statement.direct",
    "statement.near",
    "statement.fails",
    "statement.on_stack",
    "statement.new_turn",
    "statement.new_value",
    "statement.named",
    "statement.in_time",
    "statement.seen",
    "statement.cures",
    "statement.cures_best",
    "statement.last",
    "statement.operators",
    "statement.branches",
    "statement.end",
];
const SHARED: usize = 15;

/// The features of a function.
pub const FUNCTION: [&str; SHARED + 11] = [
    "function.failing",
    "function.other_faults",
    "function.generated",
    "function.rare",
    "function.direct",
    "function.near",
    "function.fails",
    "function.on_stack",
    "function.new_turn",
    "function.new_value",
    "function.named",
    "function.in_time",
    "function.seen",
    "function.cures",
    "function.cures_best",
    "function.rarely_called",
    "function.cures_alone",
    "function.logic",
    "function.public",
    "function.beside_test",
    "function.owner_named",
    "function.name_named",
    "function.words_of_test",
    "function.words_of_difference",
    "function.broke_contract",
    "function.specifies",
];

/// What stands for the distance of a site that the failure does not depend on, and of one that left no mark.
const FAR: Distance = Distance {
    detours: 5,
    links: 32,
};
const UNKNOWN: Distance = Distance {
    detours: 1,
    links: 6,
};

const MOST_OTHERS: usize = 50;

/// Some sites, each with its features.
type Sites = Vec<(SiteId, Vec<f64>)>;

/// One fault, and all that is known around it.
#[derive(Clone, Copy)]
pub(in crate::diagnose) struct Scene<'a> {
    /// The source.
    pub program: &'a Program,
    /// What was seen of it.
    pub evidence: &'a Evidence,
    /// What the passing tests do.
    pub passing: &'a Passing,
    /// The fault, whose suspects do not count.
    pub fault: &'a Fault,
    /// The run of it that is followed.
    pub run: &'a Run,
    /// What that run's failure depends on.
    pub slice: &'a Slice<'a>,
    /// The sites at which a change has made its tests pass, that of the likeliest change first.
    pub cures: &'a [SiteId],
}

impl Scene<'_> {
    /// The clues of each function that the run reaches.
    pub fn clues(&self) -> Vec<Clues> {
        let (program, name) = (self.program, &self.run.name);
        let own_name = Words::of(name.rsplit("::").next().unwrap_or_default());
        let groups = self.sites(&own_name).into_iter();
        let groups = groups.chunk_by(|(site, _)| program[*site].function);
        let reached = groups.into_iter().map(|(id, it)| (id, it.collect_vec()));
        let reached = reached.collect_vec();

        let functions = || reached.iter().map(|&(id, _)| &program[id]);
        let names = functions().map(|it| Words::of(&it.name)).collect_vec();
        let bodies = functions().map(|it| Words::of(program.node(it.body).text()));
        let bodies = bodies.collect_vec();
        let test = program.test_named(name).map(|it| program.node(it.node));
        let sides = panic_log::compared(&self.fault.symptom.message).unwrap_or_default();
        let matches = [
            own_name.matches(names.iter()),
            Words::of(test.map_or("", Node::text)).matches(bodies.iter()),
            Words::of(sides[0])
                .apart_from(&Words::of(sides[1]))
                .matches(bodies.iter()),
        ];
        let own: HashSet<_> = functions().map(|it| it.name.as_str()).collect();
        let nodes = program.files().flat_map(|file| file.root().descendants());
        let clauses = nodes
            .filter(|it| it.kind() == Kind::Clause)
            .flat_map(Node::descendants);
        let specifying: HashSet<_> = clauses.filter_map(expr::callee_name).collect();
        let (home, path) = (program.test_place(name).map(|it| it.0), Words::of(name));
        let breach = self.fault.symptom.breach.as_ref();
        let blamed = breach.filter(|it| it.blames_body).map(|it| it.function);

        let clues = |(at, (id, sites)): (usize, &(FunctionId, Sites))| {
            let function = &program[*id];
            let greatest = |feature| {
                sites
                    .iter()
                    .map(|it| it.1[feature])
                    .fold(f64::MIN, f64::max)
            };
            let callers = sites.iter().map(|it| self.passing.tests_at(it.0)).max();
            let nodes = sites.iter().flat_map(|it| self.nodes(it.0));
            let alone = [
                -scale(callers.unwrap_or(0)),
                flag(
                    self.cures
                        .iter()
                        .map(|&it| program[it].function)
                        .all_equal_value()
                        == Ok(*id),
                ),
                scale(nodes.filter(|&it| is_logic(it, &own)).count()),
                flag(function.reach == Reach::World),
                flag(home == Some(function.node.file)),
                flag(Words::of(function.owner_name().unwrap_or_default()).meets(&path)),
            ];
            let of_contracts = [
                flag(blamed == Some(*id)),
                flag(blamed != Some(*id) && specifying.contains(function.name.as_str())),
            ];
            let of_words = matches.iter().map(|it| it[at].ln_1p());
            Clues {
                function: *id,
                features: chain!((0..SHARED).map(greatest), alone, of_words, of_contracts)
                    .collect(),
                sites: sites.clone(),
            }
        };
        reached.iter().enumerate().map(clues).collect()
    }

    /// The features of each site that the run reaches, whose test has the name `named`.
    fn sites(&self, named: &Words) -> BTreeMap<SiteId, Vec<f64>> {
        let &Self {
            program,
            evidence,
            fault,
            slice,
            ..
        } = self;
        let Some(recording) = &self.run.recording else {
            return BTreeMap::new();
        };
        let trail = slice.calls.trail;
        let points = trail
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((it.point.site()?, at)));
        let visits = points.into_group_map();
        // Where the failing statement of the test began.
        let failure = slice.failure.unwrap_or(0);
        let mut marks = (0..failure + 1)
            .filter(|&it| trail.get(it).is_some_and(|it| it.point.site().is_none()));
        let last_mark = marks.next_back().unwrap_or(0);
        let checked = slice.calls.checked(program);
        let passed: HashSet<_> = (0..checked).map(|it| slice.calls.turn(it)).collect();
        let tests = fault
            .runs(evidence)
            .filter(|it| it.recording.is_some())
            .collect_vec();
        let generated = fault.generated_runs(evidence).collect_vec();
        let others = evidence
            .failing()
            .filter(|it| !fault.tests.contains(&it.test));
        // A share needs only a sample, and a broken suite may have thousands.
        let stride = evidence.failing().count().div_ceil(MOST_OTHERS).max(1);
        let others = others.step_by(stride).collect_vec();
        let stack = &fault.symptom.stack;

        let features = |site: SiteId| {
            let visits = visits.get(&site).map_or(&[][..], Vec::as_slice);
            let assumed = recording
                .assumed
                .get(&site)
                .filter(|_| !stack.contains(&site));
            let distance = visits.iter().filter_map(|&it| slice.distance(it)).min();
            let distance = distance.unwrap_or(if recording.visits.contains_key(&site) {
                FAR
            } else {
                UNKNOWN
            });
            let share = |runs: &[&Run], doubt: f64| {
                let reaching = runs.iter().filter(|it| it.visits(site)).count();
                ((reaching as f64 + doubt) / (runs.len() as f64 + doubt)).ln()
            };
            let is_new = |&at: &usize| {
                let turn = slice.calls.turn(at);
                at >= checked && !self.passing.takes(&turn) && !passed.contains(&turn)
            };
            let passing = self.passing.tests_at(site);
            // A trail has no visit from after the panic, but may have lost early ones.
            let is_late =
                visits.is_empty() && recording.visits.get(&site) > trail.first().map(|it| &it.step);
            let nodes = self.nodes(site).collect_vec();
            let names = nodes.iter().map(|it| match it.kind() {
                Kind::Literal | Kind::Path | Kind::Pattern => it.text(),
                _ => it.label(),
            });
            vec![
                share(&tests, 0.0),
                share(&others, 1.0),
                share(&generated, 4.0),
                -scale(passing),
                -(distance.detours.min(FAR.detours) as f64),
                -scale(distance.links.min(FAR.links)),
                flag(stack.first() == Some(&site)),
                flag(stack.contains(&site)),
                flag(passing > 0 && visits.iter().any(is_new)),
                flag(self.passing.is_exceeded(self.run, site)),
                flag(Words::of(&names.format(" ").to_string()).meets(named)),
                -flag(is_late && !trail.is_empty()),
                assumed.map_or(0.0, |odds| odds.ln()),
                flag(self.cures.contains(&site)),
                flag(self.cures.first() == Some(&site)),
                flag(visits.last() >= Some(&last_mark)),
                scale(nodes.iter().filter(|&&it| is_operator(it)).count()),
                flag(
                    nodes
                        .iter()
                        .any(|it| matches!(it.kind(), Kind::If | Kind::Match | Kind::While)),
                ),
                flag(program[site].kind == SiteKind::End),
            ]
        };
        let reached = recording.visits.keys().chain(recording.assumed.keys());
        reached.map(|&site| (site, features(site))).collect()
    }

    fn nodes(&self, site: SiteId) -> impl Iterator<Item = Node<'_>> {
        let has_code = self.program[site].kind != SiteKind::End;
        has_code
            .then(|| self.program.own_nodes(site))
            .into_iter()
            .flatten()
    }
}

fn is_operator(node: Node<'_>) -> bool {
    use Kind::*;
    matches!(node.kind(), Binary | Unary | Cast | Range | Index)
        || (node.kind() == Assign && node.label() != "=")
}

/// Whether `node` can be wrong by itself, as the call of one of the functions `own` and a plain name hardly are.
fn is_logic(node: Node<'_>, own: &HashSet<&str>) -> bool {
    use Kind::*;
    is_operator(node)
        || matches!(
            node.kind(),
            If | Arm | While | For | Literal | Assign | Macro
        )
        || (node.kind() == MethodCall && !own.contains(node.label()))
}
