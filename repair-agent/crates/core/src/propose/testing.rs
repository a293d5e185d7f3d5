//! Lets a strategy's tests give it text, and get text back.

use itertools::Itertools;
use repair_model::candidate::Candidate;
use repair_model::evidence::{Point, Probes, Sample, Term, Types, Visit, terms};
use repair_model::fault::{Breach, Fault, Symptom};
use repair_model::findings::FaultKind;
use repair_syntax::patterns::PatternSet;
use repair_syntax::source::{FunctionId, Kind, Node, Program, SiteId, apply, expr};

use super::{Donors, FaultContext, Proposal, SiteContext, Strategy, candidates};
use crate::diagnose::{Mismatch, Model};

/// What `strategy` makes of `text` at the site around `at`: each result on one line, likeliest first.
pub fn results(strategy: Strategy, text: &str, at: &str) -> Vec<String> {
    let program = Program::of(text);
    run(strategy, &program, site_around(&program, at), None)
}

/// The same, where the failing run has read each of `values` as the site's first variable.
pub fn results_with_values(
    strategy: Strategy,
    text: &str,
    at: &str,
    values: &[&str],
) -> Vec<String> {
    let program = Program::of(text);
    let visit = |value: &&str| Visit {
        point: Point::Site(site_around(&program, at)),
        step: 0,
        depth: 1,
        is_entry: true,
        values: vec![(0, (*value).to_owned())],
    };
    let trail = values.iter().map(visit).collect_vec();
    let (types, (model, donors, patterns)) = (Types::of_all(&program), Default::default());
    let context = FaultContext {
        trail: &trail,
        ..FaultContext::new(&types, &model, &donors, &patterns)
    };
    let proposals = strategy(&SiteContext::new(
        &program,
        site_around(&program, at),
        context,
    ));
    proposals.iter().map(|it| apply(text, &it.edits)).collect()
}

/// The same, where the call `call` broke the precondition `conjunct`.
pub fn results_after_breach(
    strategy: Strategy,
    text: &str,
    at: &str,
    call: &str,
    conjunct: &str,
) -> Vec<String> {
    let program = Program::of(text);
    let (call, conjunct) = (program.find(call), program.find(conjunct));
    let breach = Breach {
        call: Some(call.id()),
        ..breach_of(conjunct, program.function_around(conjunct).unwrap())
    };
    let symptom = Symptom {
        kind: FaultKind::Precondition,
        breach: Some(breach),
        ..panic_at(program.site_around(call).unwrap(), call, "")
    };
    let site = site_around(&program, at);
    run(strategy, &program, site, Some(&symptom))
}

/// The same at the end of the last function, which broke `clause` on its way out.
pub fn results_at_exit(strategy: Strategy, text: &str, clause: &str) -> Vec<String> {
    let program = Program::of(text);
    let (site, at) = program.sites().last().unwrap();
    let breach = Breach {
        blames_body: true,
        ..breach_of(program.find(clause), at.function)
    };
    let symptom = Symptom {
        kind: FaultKind::Postcondition,
        message: String::new(),
        place: None,
        stack: Vec::new(),
        breach: Some(breach),
    };
    run(strategy, &program, site, Some(&symptom))
}

/// The same, where `operation` panicked with `message`.
pub fn results_after_panic(
    strategy: Strategy,
    text: &str,
    at: &str,
    operation: &str,
    message: &str,
) -> Vec<String> {
    let program = Program::of(text);
    let failing = site_around(&program, operation);
    let symptom = panic_at(failing, program.find(operation), message);
    let site = site_around(&program, at);
    run(strategy, &program, site, Some(&symptom))
}

fn panic_at(site: SiteId, operation: Node<'_>, message: &str) -> Symptom {
    Symptom {
        message: message.to_owned(),
        place: Some((operation.file.id, operation.range())),
        ..Fault::at(site).symptom
    }
}

/// A test's own call of `function` that breaks its precondition `clause`.
pub fn breach_of(clause: Node<'_>, function: FunctionId) -> Breach {
    Breach {
        clause: clause.id(),
        conjunct: clause.id(),
        function,
        blames_body: false,
        call: None,
    }
}

/// Whether one of `results` contains `code`.
pub fn offers(results: &[String], code: &str) -> bool {
    results.iter().any(|result| result.contains(code))
}

/// Fails, and shows `results`, unless one of them contains `code`.
#[track_caller]
pub fn assert_offers(results: &[String], code: &str) {
    assert!(offers(results, code), "no `{code}` in {results:#?}");
}

fn site_around(program: &Program, text: &str) -> SiteId {
    program.site_around(program.find(text)).unwrap()
}

/// The first function called `name`.
pub fn function_named(program: &Program, name: &str) -> FunctionId {
    let (function, _) = program.functions().find(|(_, it)| it.name == name).unwrap();
    function
}

fn run(
    strategy: Strategy,
    program: &Program,
    site: SiteId,
    symptom: Option<&Symptom>,
) -> Vec<String> {
    let test = program.test_named("t").map(|it| program.node(it.body));
    // To read the patterns takes longer than any other strategy's tests.
    let (none, is_patterns) = (
        PatternSet::default(),
        std::ptr::fn_addr_eq(strategy, super::patterns::propose as Strategy),
    );
    let patterns = if is_patterns {
        PatternSet::shared()
    } else {
        &none
    };
    let mut proposals = at_site(program, site, symptom, test, patterns, strategy);
    proposals.sort_by(|a, b| b.prior.total_cmp(&a.prior));
    let result = |proposal: &Proposal| {
        let text = apply(&program[program[site].node.file].text, &proposal.edits);
        assert!(syn::parse_file(&text).is_ok(), "{text}");
        expr::one_line(&text)
    };
    proposals.iter().map(result).collect()
}

/// The candidates in the function `name`, as if each operation had panicked.
pub fn candidates_with_evidence(program: &Program, name: &str) -> Vec<Candidate> {
    let suite = Program::of("fn t() { g(\"+\") }");
    let test = Some(suite.find("g(\"+\")"));
    let mut all = Vec::new();
    for (site, at) in program.sites_of(function_named(program, name)) {
        for node in program.own_nodes(site).chain([program.node(at.node)]) {
            let message = match (node.kind(), node.label()) {
                (_, "-") => "attempt to subtract with overflow",
                (Kind::Index, _) => "the len is 1 but the index is 1",
                (Kind::Statement | Kind::Let | Kind::Block, _) | (_, "unwrap") => {
                    "called `Option::unwrap()` on a `None` value"
                }
                _ => continue,
            };
            let symptom = panic_at(site, node, message);
            all.extend(at_site(
                program,
                site,
                Some(&symptom),
                test,
                PatternSet::shared(),
                candidates,
            ));
        }
    }
    let key = |it: &Candidate| (it.strategy, it.parts.clone());
    all.into_iter().unique_by(key).collect()
}

/// Probes for the terms at the start of each function.
pub fn entry_probes(program: &Program) -> Probes {
    let (types, mut probes) = (Types::of_all(program), Probes::default());
    for site in program.functions().filter_map(|(id, _)| program.entry(id)) {
        probes.record(program, site, terms::at(program, &types, site));
    }
    probes
}

/// The terms at the start of the function called `name`.
pub fn entry_terms(program: &Program, name: &str) -> Vec<(Term, bool)> {
    let entry = program.entry(function_named(program, name)).unwrap();
    entry_probes(program).terms(entry).to_vec()
}

/// A sample in which those of `terms` that `row` names have its values.
pub fn state(terms: &[(Term, bool)], row: &[(&str, i128)]) -> Sample {
    let position = |name| terms.iter().position(|(term, _)| term.code.text == name);
    let entry = |&(name, value)| (position(name).unwrap(), value);
    Sample {
        step: 0,
        values: row.iter().map(entry).collect(),
    }
}

/// The only file of `program`, with `candidate` applied.
pub fn patched(program: &Program, candidate: &Candidate) -> String {
    let mut edits = candidate.edits().cloned().collect_vec();
    edits.sort_by_key(|it| it.range.start);
    apply(&program.files().next().unwrap().text, &edits)
}

/// Calls `action` with the context of the site around the last `at` in a function's body.
pub fn with_context<T>(
    program: &Program,
    at: &str,
    action: impl FnOnce(&SiteContext<'_>) -> T,
) -> T {
    at_site(
        program,
        site_around(program, at),
        None,
        None,
        &PatternSet::default(),
        action,
    )
}

fn at_site<T>(
    program: &Program,
    site: SiteId,
    symptom: Option<&Symptom>,
    test: Option<Node<'_>>,
    patterns: &PatternSet,
    action: impl FnOnce(&SiteContext<'_>) -> T,
) -> T {
    let (types, model) = (&Types::of_all(program), &Model::default());
    let donors = &Donors::new(program, types, program.files().map(|it| it.id));
    let mismatches = symptom
        .map(|it| Mismatch::all(program, it))
        .unwrap_or_default();
    let context = FaultContext {
        mismatches: &mismatches,
        symptom,
        test,
        ..FaultContext::new(types, model, donors, patterns)
    };
    action(&SiteContext::new(program, site, context))
}
