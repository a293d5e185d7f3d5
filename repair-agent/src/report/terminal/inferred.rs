//! Inferred contracts: each item with its clauses, and what speaks for them.

use annotate_snippets::renderer::{
    DEFAULT_ADDITION_STYLE as ADDED, DEFAULT_EMPHASIS_STYLE as BOLD,
    DEFAULT_LINE_NUM_STYLE as GUTTER,
};
use itertools::Itertools;
use repair_mining::infer::{Attribute, Inference, ProposedClause};
use repair_model::findings::count;

use super::note;
use crate::report::text::inert;

/// A whole run. `patch` is the path at which its patch was saved.
pub fn inferred(inference: &Inference, patch: Option<&str>) -> String {
    let proposals = &inference.proposals;
    let items = proposals
        .chunk_by(|a, b| (a.clause.node, &a.clause.item) == (b.clause.node, &b.clause.item));
    let is_query = |proposal: &ProposedClause| proposal.clause.kind == Attribute::Query;
    let (queries, items): (Vec<_>, Vec<_>) = items.partition(|item| item.iter().all(is_query));
    let mut sections = items.into_iter().map(item).collect_vec();
    if !queries.is_empty() {
        let names = queries.iter().map(|it| inert(&it[0].clause.item));
        let names = names.format(", ");
        sections.push(format!("{ADDED}#[query]{ADDED:#} on {names}\n"));
    }
    let mut end = inference.notes.iter().map(|it| note(it)).join("");
    let (calls, seconds) = (inference.calls, inference.seconds);
    if proposals.is_empty() {
        return end
            + &format!("no contract to propose after {calls} generated calls, {seconds:.1} s.\n");
    }
    end += &note(
        "these clauses describe what the code does, bugs included: read each before you keep it",
    );
    let counts = [
        (Attribute::Invariant, "invariant"),
        (Attribute::Precondition, "precondition"),
        (Attribute::Postcondition, "postcondition"),
        (Attribute::Query, "query"),
    ]
    .map(|(kind, noun)| {
        let of_kind = proposals
            .iter()
            .filter(|proposal| proposal.clause.kind == kind);
        count(of_kind.count(), noun)
    });
    let laws = proposals
        .iter()
        .filter(|it| it.clause.kind == Attribute::Law)
        .count();
    let mut counts = counts
        .into_iter()
        .chain((laws > 0).then(|| count(laws, "law")));
    let (counts, tests) = (counts.join(", "), count(inference.tests, "test"));
    end += &format!("{counts}; {tests} and {calls} generated calls, {seconds:.1} s.\n");
    if let Some(patch) = patch.map(inert) {
        end += &format!("Apply with `git apply {patch}` at the workspace root.\n");
    }
    sections.push(end);
    sections.join("\n")
}

fn item(proposals: &[ProposedClause]) -> String {
    let ProposedClause { clause, path, line } = &proposals[0];
    let (item, path) = (inert(&clause.item), inert(path));
    let head = format!("{BOLD}{item}{BOLD:#} {GUTTER}-->{GUTTER:#} {path}:{line}\n");
    let lines = proposals.iter().map(|ProposedClause { clause, .. }| {
        let attribute = clause
            .attribute(clause.name())
            .lines()
            .map(inert)
            .join("\n  ");
        let evidence = inert(&clause.evidence);
        format!("  {ADDED}{attribute}{ADDED:#}\n    {GUTTER}={GUTTER:#} {evidence}\n")
    });
    head + &lines.collect::<String>()
}
