//! Picks from the evidence on a fault the little that a page can show. It runs nothing.

use std::collections::BTreeSet;

use itertools::Itertools;
use repair_model::evidence::{Evidence, Run, Sample, Term};
use repair_model::fault::Fault;
use repair_model::findings::{Insight, Place, Reading, ShadedFunction, States};
use repair_syntax::source::{FunctionId, Program, SiteId, SiteKind};

use super::{Profiles, passing_generated};
use crate::trace_summary::StateMachine;

const MOST_FUNCTIONS: usize = 4;
const MOST_MACHINES: usize = 2;
const MOST_FAILING: usize = 3;
const MOST_PASSING: usize = 4;

/// A sample, with the name of its run.
type NamedSample<'a> = (&'a str, &'a Sample);

/// What was seen of `fault`, whose functions are suspect in the order of their `leaders`.
pub fn of(
    program: &Program,
    evidence: &Evidence,
    fault: &Fault,
    leaders: &[SiteId],
    profiles: &Profiles,
) -> Insight {
    let functions = leaders
        .iter()
        .take(MOST_FUNCTIONS)
        .map(|&site| program[site].function);
    let profiled = || fault.by_suspicion().filter(|it| profiles.contains_key(it));
    // The site that the explanation speaks of; or else one at which some value tells the runs apart.
    let explained = profiled().filter(|it| !profiles[it].causes.is_empty());
    let at = |site| states(program, evidence, fault, site);
    let is_telling = |states: &States| states.readings[0].is_telling;
    let fallback = || profiled().filter_map(at).find_or_first(is_telling);
    let states = explained.filter_map(at).next().or_else(fallback);
    let traces = || evidence.runs.iter().map(|run| &run.trace);
    let first_run = fault.runs(evidence).take(1);
    let machines = first_run.flat_map(|run| StateMachine::around(&run.trace, traces()));
    let diagrams = machines.take(MOST_MACHINES).map(|it| it.small_diagram());
    Insight {
        functions: functions.map(|it| shaded(program, fault, it)).collect(),
        states,
        machines: diagrams.collect(),
    }
}

fn shaded(program: &Program, fault: &Fault, function: FunctionId) -> ShadedFunction {
    let node = program.node(program[function].node);
    // The end of a block has no code to shade.
    let sites = program
        .sites_of(function)
        .filter(|(_, it)| it.kind != SiteKind::End)
        .filter_map(|(site, _)| Some((program.offset(site), *fault.suspects.get(&site)?)));
    ShadedFunction {
        title: program[function].title(),
        place: Place::new(node.file, node.range()),
        sites: sites.collect(),
    }
}

/// The last state of each failing run at `site`, and the passing states that come nearest to the first.
fn states(program: &Program, evidence: &Evidence, fault: &Fault, site: SiteId) -> Option<States> {
    let failing = named(fault.runs(evidence), fault.generated_runs(evidence))
        .filter_map(|(name, run)| Some((name, run.samples(site).last()?)))
        .collect_vec();
    let passing = named(evidence.passing(), passing_generated(evidence))
        .flat_map(|(name, run)| run.samples(site).iter().map(move |sample| (name, sample)))
        .collect_vec();

    let first = &failing.first()?.1.values;
    let distance = |(_, sample): &&NamedSample| {
        first
            .iter()
            .filter(|&(term, value)| sample.values.get(term) != Some(value))
            .count()
    };
    let shown_failing = distinct(&failing).take(MOST_FAILING).collect_vec();
    let nearest = distinct(&passing).sorted_by_cached_key(distance);
    let shown_passing = nearest.take(MOST_PASSING).collect_vec();

    let reading = |(at, (term, _)): (usize, &(Term, bool))| {
        let value = |(_, sample): &NamedSample| sample.values.get(&at).copied();
        let seen = |samples: &[NamedSample]| BTreeSet::from_iter(samples.iter().filter_map(value));
        let (bad, good) = (seen(&failing), seen(&passing));
        let shown = shown_failing.iter().chain(&shown_passing).copied();
        let texts = shown.map(|sample| value(sample).map(|number| term.written(number)));
        Reading {
            term: term.code.text.clone(),
            values: texts.map(Option::unwrap_or_default).collect(),
            is_telling: !good.is_empty() && bad.is_disjoint(&good),
        }
    };
    let terms = evidence.probes.terms(site).iter().enumerate();
    let readings = terms.filter(|(at, _)| first.contains_key(at)).map(reading);
    let names = |samples: &[&NamedSample]| samples.iter().map(|named| named.0.to_owned()).collect();
    let (file, offset) = (program.node(program[site].node).file, program.offset(site));
    let states = States {
        place: Place::new(file, offset..offset),
        readings: readings.sorted_by_key(|it| !it.is_telling).collect(),
        failing: names(&shown_failing),
        passing: names(&shown_passing),
        recorded: passing.len(),
    };
    (!states.readings.is_empty()).then_some(states)
}

/// The runs of `tests` and then the `generated` ones, each with what a page calls it.
fn named<'a>(
    tests: impl Iterator<Item = &'a Run>,
    generated: impl Iterator<Item = &'a Run>,
) -> impl Iterator<Item = (&'a str, &'a Run)> {
    let tests = tests.map(|run| (run.name.as_str(), run));
    tests.chain(generated.map(|run| ("generated calls", run)))
}

fn distinct<'a>(samples: &'a [NamedSample<'a>]) -> impl Iterator<Item = &'a NamedSample<'a>> {
    samples.iter().unique_by(|(_, sample)| &sample.values)
}
