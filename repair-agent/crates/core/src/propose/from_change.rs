//! The code from before a regression as material: small pieces of it come back, and the rest of the change stays.

use std::collections::HashSet;
use std::ops::Range;

use itertools::{Itertools, chain};
use repair_model::candidate::{Candidate, Effect, Part};
use repair_model::evidence::{Hunk, Regression};
use repair_model::fault::Fault;
use repair_syntax::source::{Edit, File, Program, SiteId, SiteKind, expr, hunks, layout, tokens};

use super::Proposal;
use super::writing::quoted;

const NAME: &str = "restore";
/// To replace more new tokens than this is to give up the change, and not to mend it.
const MOST_REPLACED: usize = 10;
/// A new line is held against this many old ones, if they have this share of its tokens.
const MOST_VERSIONS: usize = 2;
const LEAST_LIKENESS: f64 = 0.6;
/// A new function may be long, and a change large.
const MOST_LINES: usize = 300;
const MOST_LOST: usize = 12;
/// Just enough to be shown, as a guess.
const LAST_RESORT: f64 = 0.005;

/// The candidates in the hunks that break the tests of `fault`.
pub fn candidates(program: &Program, fault: &Fault, regression: &Regression) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for hunk in &regression.breaking {
        let file = &program[hunk.file];
        let changed = fault.by_suspicion().filter(|&it| hunk.changes(program, it));
        let changed = changed.collect_vec();
        let proposals = chain!(
            pieces(program, regression, hunk),
            lost(program, regression, &changed)
        );
        for Proposal {
            edits,
            prior,
            summary,
            ..
        } in proposals
        {
            let own = program.site_around(file.covering(&expr::extent(&edits)));
            let own = own.filter(|it| fault.suspects.contains_key(it));
            let site = chain!(own, changed.iter().copied(), fault.by_suspicion()).next();
            let parts = vec![Part {
                file: file.id,
                edits,
            }];
            candidates.extend(site.map(|site| candidate(parts, site, prior, summary)));
        }
    }
    candidates
}

/// The plain undoing of the change behind `regression`, unless that is known to break another test.
pub fn reversal(program: &Program, fault: &Fault, regression: &Regression) -> Option<Candidate> {
    let (hunks, site) = (&regression.undoing, fault.by_suspicion().next()?);
    let places = Hunk::positions(program, hunks);
    let summary = format!("as a last resort, undo the change at {places}");
    let parts = hunks.iter().map(Hunk::part).collect();
    (!hunks.is_empty() && regression.needed_by.is_none())
        .then(|| candidate(parts, site, LAST_RESORT, summary))
}

fn candidate(parts: Vec<Part>, site: SiteId, prior: f64, summary: String) -> Candidate {
    Candidate {
        parts,
        site,
        effect: Effect::Code,
        strategy: NAME,
        prior,
        summary,
    }
}

/// Brings back one run of tokens: of the hunk's own old text, or of a like line that the change has moved.
fn pieces(program: &Program, regression: &Regression, hunk: &Hunk) -> Vec<Proposal> {
    let (file, text) = (&program[hunk.file], hunk.text(program));
    let olds = old_lines(regression).take(MOST_LINES).collect_vec();
    let mut versions = vec![(hunk.range().start, text, hunk.undo.text.as_str())];
    let mut start = hunk.range().start;
    for line in text.split_inclusive('\n').take(MOST_LINES) {
        let alike = olds.iter().map(|&old| (tokens::likeness(old, line), old));
        let alike = alike.filter(|it| it.0 >= LEAST_LIKENESS);
        let best = alike.k_largest_by(MOST_VERSIONS, |a, b| a.0.total_cmp(&b.0));
        versions.extend(best.map(|(_, old)| (start, line, old)));
        start += line.len();
    }
    let (declared, mut proposals) = (declared(program, regression), Vec::new());
    for (start, new, old) in versions {
        let edits = hunks::token_edits(old, new);
        // The one difference between two versions is likelier to be the slip than one of many.
        let prior = 0.1 + 0.3 / edits.len() as f64;
        for Edit { range, text } in edits {
            let replaced = tokens::of(&new[range.clone()]).count();
            let mut names = tokens::of(&new[range.clone()]);
            let gives_up =
                (text.trim().is_empty() && replaced > 2) || names.any(|it| declared.contains(it));
            let edit = Edit::replace(start + range.start..start + range.end, text);
            if replaced <= MOST_REPLACED && is_behaviour(program, file, &edit) {
                let summary = summary(file, &edit, &regression.since);
                proposals.push(Proposal::new(
                    [edit],
                    if gives_up { 0.03 } else { prior },
                    summary,
                ));
            }
        }
    }
    proposals
}

/// The names that the change brings in. To do without one is to give up a part of what was meant.
fn declared<'a>(program: &'a Program, regression: &'a Regression) -> HashSet<&'a str> {
    let names = |text: &'a str| {
        let pairs = tokens::of(text).filter(|it| *it != "mut").tuple_windows();
        pairs
            .filter_map(|(keyword, name)| matches!(keyword, "let" | "fn" | "const").then_some(name))
    };
    let olds: HashSet<_> = regression
        .change
        .iter()
        .flat_map(|it| names(&it.undo.text))
        .collect();
    let news = regression
        .change
        .iter()
        .flat_map(|it| names(it.text(program)));
    news.filter(|it| !olds.contains(it) && it.starts_with(char::is_alphabetic))
        .collect()
}

/// Whether `edit` lies in a body or a constant. To bring back half of a signature or a type never compiles.
fn is_behaviour(program: &Program, file: &File, edit: &Edit) -> bool {
    let node = file.covering(&edit.range);
    let body = program
        .function_around(node)
        .map(|it| program.node(program[it].body));
    let mut definitions = program.definition_places();
    let is_value = |range: &Range<usize>| {
        range.contains(&edit.range.start) && file.text[range.start..edit.range.end].contains(" =")
    };
    body.is_some_and(|it| it.holds(&edit.range))
        || definitions.any(|(_, home, range)| *home == file.id && is_value(range))
}

/// Puts a statement that the change has dropped in front of each of the `changed` sites.
fn lost(program: &Program, regression: &Regression, changed: &[SiteId]) -> Vec<Proposal> {
    let news = regression
        .change
        .iter()
        .flat_map(|it| it.text(program).lines());
    let news = news.map(str::trim).collect_vec();
    let is_statement = |line: &&str| {
        line.ends_with(';') && !line.starts_with(['.', '/']) && hunks::is_balanced(line)
    };
    let lost = old_lines(regression)
        .filter(is_statement)
        .filter(|it| !news.contains(it));
    let insert = |(line, &site): (&str, &SiteId)| {
        let node = program.node(program[site].node);
        let edits = match program[site].kind {
            SiteKind::Statement => vec![layout::insert_before(node, line)],
            SiteKind::End => layout::append(node, line),
            SiteKind::Expression => return None,
        };
        let summary = format!("put back {}, as at {}", quoted(line), regression.since);
        Some(Proposal::new(edits, 0.1, summary))
    };
    lost.take(MOST_LOST)
        .cartesian_product(changed)
        .filter_map(insert)
        .collect()
}

/// The lines of code that the change has taken out, those of the breaking hunks first.
fn old_lines(regression: &Regression) -> impl Iterator<Item = &str> {
    let hunks = chain!(&regression.breaking, &regression.change).filter(|it| it.is_code);
    hunks
        .flat_map(|it| it.undo.text.lines())
        .map(str::trim)
        .unique()
}

/// Says what `edit` does, with the words and operators whole that it changes a part of.
fn summary(file: &File, edit: &Edit, since: &str) -> String {
    let (text, range) = (&*file.text, edit.range.clone());
    let (new, is_space) = (&text[range.clone()], char::is_whitespace);
    let is_border = |it: char| is_space(it) || "()[]{},;".contains(it);
    let lead = text[..range.start].rsplit(is_border).next();
    let lead = lead.filter(|_| !(new.starts_with(is_space) && edit.text.starts_with(is_space)));
    let tail = text[range.end..].split(is_border).next();
    let tail = tail.filter(|_| !(new.ends_with(is_space) && edit.text.ends_with(is_space)));
    let whole = |middle| [lead.unwrap_or_default(), middle, tail.unwrap_or_default()].concat();
    match [new, &edit.text].map(whole) {
        [new, old] if new.trim().is_empty() => format!("put back {}, as at {since}", quoted(&old)),
        [new, old] if old.trim().is_empty() => format!("remove {}, as at {since}", quoted(&new)),
        [new, old] => format!(
            "replace {} with {}, as at {since}",
            quoted(&new),
            quoted(&old)
        ),
    }
}

#[cfg(test)]
mod tests {
    use repair_model::candidate::texts;

    use super::*;

    /// What is proposed where the `old` text has become `new`: each summary, with the text that it gives.
    fn proposed(old: &str, new: &str) -> Vec<(String, String)> {
        let program = Program::of(new);
        let change = Hunk::all(&program, program.find("fn f").file.id, old);
        let regression = Regression {
            since: "HEAD".to_owned(),
            breaking: change.clone(),
            change,
            ..Regression::default()
        };
        let fault = Fault {
            suspects: program.sites().map(|(site, _)| (site, 1.0)).collect(),
            ..Fault::at(SiteId(0))
        };
        let result = |it: Candidate| {
            (
                it.summary,
                texts(&program, &it.parts).into_values().join(""),
            )
        };
        candidates(&program, &fault, &regression)
            .into_iter()
            .map(result)
            .collect()
    }

    #[test]
    fn a_slip_in_moved_code_is_undone_and_the_move_stays() {
        let old = "fn f() {\n    a();\n    if n <= self.limit { b(); }\n}\n";
        let new = "fn g() {\n    if n < self.limit { b(); }\n}\nfn f() {\n    a();\n    g();\n}\n";
        let expected = (
            "replace `<` with `<=`, as at HEAD".to_owned(),
            new.replace('<', "<="),
        );
        assert!(proposed(old, new).contains(&expected));
    }

    #[test]
    fn a_statement_that_a_rewrite_has_lost_comes_back() {
        let old = "fn f() {\n    self.len -= 1;\n    old_way(1, 2);\n}\n";
        let new = "fn f() {\n    better();\n}\n";
        let mended = "fn f() {\n    self.len -= 1;\n    better();\n}\n";
        let expected = (
            "put back `self.len -= 1;`, as at HEAD".to_owned(),
            mended.to_owned(),
        );
        assert!(proposed(old, new).contains(&expected));
    }
}
