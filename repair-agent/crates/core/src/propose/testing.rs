//! Lets a strategy's tests give it text, and get text back.

use itertools::Itertools;
use repair_model::candidate::Candidate;
use repair_model::evidence::{Probes, Sample, Term, Types, terms};
use repair_model::fault::{Breach, Symptom};
use repair_model::findings::FaultKind;
use repair_syntax::patterns::PatternSet;
use repair_syntax::source::{Kind, Node, Program, SiteId, apply, expr};

use super::{Donors, FaultContext, SiteContext, Strategy};
use crate::diagnose::Model;

/// What `strategy` makes of `text` at the site around `at`: each result on one line, likeliest first.
pub fn results(strategy: Strategy, text: &str, at: &str) -> Vec<String> {
    run(strategy, &Program::of(text), at, None)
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
        clause: conjunct.id(),
        conjunct: conjunct.id(),
        function: program.function_around(conjunct).unwrap(),
        blames_body: false,
        call: Some(call.id()),
    };
    let symptom = symptom_at(&program, call, Some(breach));
    run(strategy, &program, at, Some(&symptom))
}

/// The same at the end of the last function, which broke `clause` on its way out.
pub fn results_at_exit(strategy: Strategy, text: &str, clause: &str) -> Vec<String> {
    let program = Program::of(text);
    let (clause, (site, at)) = (program.find(clause), program.sites().last().unwrap());
    let breach = Breach {
        clause: clause.id(),
        conjunct: clause.id(),
        function: at.function,
        blames_body: true,
        call: None,
    };
    let symptom = Symptom {
        kind: FaultKind::Postcondition,
        message: String::new(),
        place: None,
        stack: Vec::new(),
        breach: Some(breach),
    };
    run_at(strategy, &program, site, Some(&symptom))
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
    let symptom = Symptom {
        message: message.to_owned(),
        ..symptom_at(&program, program.find(operation), None)
    };
    run(strategy, &program, at, Some(&symptom))
}

fn symptom_at(program: &Program, node: Node<'_>, breach: Option<Breach>) -> Symptom {
    Symptom {
        kind: if breach.is_some() {
            FaultKind::Precondition
        } else {
            FaultKind::Panic
        },
        message: String::new(),
        place: Some((node.file.id, node.range())),
        stack: vec![program.site_around(node).unwrap()],
        breach,
    }
}

/// Whether one of `results` contains `code`.
pub fn offers(results: &[String], code: &str) -> bool {
    results.iter().any(|result| result.contains(code))
}

fn run(strategy: Strategy, program: &Program, at: &str, symptom: Option<&Symptom>) -> Vec<String> {
    run_at(
        strategy,
        program,
        program.site_around(program.find(at)).unwrap(),
        symptom,
    )
}

fn run_at(
    strategy: Strategy,
    program: &Program,
    site: SiteId,
    symptom: Option<&Symptom>,
) -> Vec<String> {
    let node = program.node(program[site].node);
    let mut proposals = at_site(program, site, symptom, strategy);
    proposals.sort_by(|a, b| b.prior.total_cmp(&a.prior));
    let results = proposals
        .iter()
        .map(|proposal| apply(&node.file.text, &proposal.edits));
    results
        .inspect(|text| assert!(syn::parse_file(text).is_ok(), "{text}"))
        .map(|text| expr::one_line(&text))
        .collect()
}

/// The candidates in the function `name`, as if each operation had panicked.
pub fn candidates_with_evidence(program: &Program, name: &str) -> Vec<Candidate> {
    let (function, _) = program.functions().find(|(_, it)| it.name == name).unwrap();
    let messages = [
        "attempt to subtract with overflow",
        "the len is 1 but the index is 1",
        "called `Option::unwrap()` on a `None` value",
    ];
    let test = Program::of("fn t() { g(\"+\") }");
    let sites = program.sites_of(function).flat_map(|(site, _)| {
        program
            .own_nodes(site)
            .chain([program.node(program[site].node)])
            .map(move |it| (site, it))
    });
    let of_panic = |((site, node), message): ((SiteId, Node<'_>), &str)| {
        let symptom = Symptom {
            kind: FaultKind::Panic,
            message: message.to_owned(),
            place: Some((node.file.id, node.range())),
            stack: vec![site],
            breach: None,
        };
        let (types, model) = (&Types::of_all(program), &Model::default());
        let donors = &Donors::new(program, types, [node.file.id]);
        let context = FaultContext {
            types,
            model,
            donors,
            patterns: PatternSet::shared(),
            symptom: Some(&symptom),
            test: Some(test.find("g(\"+\")")),
            profile: None,
        };
        super::candidates(&SiteContext::new(program, site, context))
    };
    let failures = sites.filter(|(_, it)| {
        matches!(
            it.kind(),
            Kind::Index | Kind::Statement | Kind::Let | Kind::Block
        ) || matches!(it.label(), "-" | "unwrap")
    });
    let failures = failures.map(|(site, it)| {
        (
            (site, it),
            messages[if it.label() == "-" {
                0
            } else if it.kind() == Kind::Index {
                1
            } else {
                2
            }],
        )
    });
    failures
        .flat_map(of_panic)
        .unique_by(|it| (it.strategy, it.parts.clone()))
        .collect()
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
    let (function, _) = program.functions().find(|(_, it)| it.name == name).unwrap();
    entry_probes(program)
        .terms(program.entry(function).unwrap())
        .to_vec()
}

/// A sample for each of `rows`, which name some of `terms` and their values.
pub fn states<'a>(
    terms: &[(Term, bool)],
    rows: impl IntoIterator<Item = Vec<(&'a str, i128)>>,
) -> Vec<Sample> {
    let position = |name| {
        terms
            .iter()
            .position(|(it, _)| it.code.text == name)
            .unwrap()
    };
    let sample = |row: Vec<_>| Sample {
        step: 0,
        values: row
            .into_iter()
            .map(|(name, value)| (position(name), value))
            .collect(),
    };
    rows.into_iter().map(sample).collect()
}

/// The only file of `program`, with `candidate` applied.
pub fn patched(program: &Program, candidate: &Candidate) -> String {
    let mut edits: Vec<_> = candidate
        .parts
        .iter()
        .flat_map(|it| it.edits.clone())
        .collect();
    edits.sort_by_key(|it| it.range.start);
    apply(&program.files().next().unwrap().text, &edits)
}

/// Calls `action` with the spot around the last `at` in a function's body.
pub fn with_context<T>(
    program: &Program,
    at: &str,
    action: impl FnOnce(&SiteContext<'_>) -> T,
) -> T {
    at_site(
        program,
        program.site_around(program.find(at)).unwrap(),
        None,
        action,
    )
}

fn at_site<T>(
    program: &Program,
    site: SiteId,
    symptom: Option<&Symptom>,
    action: impl FnOnce(&SiteContext<'_>) -> T,
) -> T {
    let (types, model) = (&Types::of_all(program), &Model::default());
    let donors = &Donors::new(program, types, program.files().map(|it| it.id));
    action(&SiteContext::new(
        program,
        site,
        FaultContext {
            types,
            model,
            donors,
            patterns: PatternSet::shared(),
            symptom,
            test: program.test_named("t").map(|it| program.node(it.body)),
            profile: None,
        },
    ))
}
