//! The same mistake in several places: repeats a candidate's edits in code that reads alike.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use repair_model::candidate::{Candidate, Part};
use repair_model::findings::count;
use repair_syntax::source::{Edit, Kind, Node, Program, SiteId, expr, scope};

use super::donors::kinship;
use crate::propose::is_local;

/// Shorter code is alike by chance.
const LEAST_TOKENS: usize = 5;
const MOST_TWINS: usize = 3;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\w+|\S").expect("the pattern is valid"));

/// The one-line expressions and statements at some sites, by their number of tokens.
#[derive(Debug)]
pub struct Twins<'a> {
    program: &'a Program,
    by_length: HashMap<usize, Vec<Tokens<'a>>>,
}

#[derive(Debug)]
struct Tokens<'a> {
    node: Node<'a>,
    ranges: Vec<Range<usize>>,
}

impl<'a> Twins<'a> {
    /// Looks for twins at `sites` only.
    pub fn new(program: &'a Program, sites: impl Iterator<Item = SiteId>) -> Self {
        let nodes = sites.flat_map(|site| program.own_nodes(site));
        let tokens = nodes.filter_map(Tokens::of);
        let by_length = tokens.into_group_map_by(|it| it.ranges.len());
        Self { program, by_length }
    }

    /// `candidate` with its edits made in the twins of the code that it changes, if that has any.
    pub fn extend(&self, candidate: &Candidate) -> Option<Candidate> {
        let [Part { file, edits }] = &candidate.parts[..] else {
            return None;
        };
        let mut innermost = self.program[*file].covering(&expr::extent(edits));
        if innermost.kind() == Kind::Block {
            innermost = self.program.node(self.program[candidate.site].node);
        }
        let own = innermost
            .ancestors()
            .take_while(|it| it.kind() != Kind::Block)
            .find_map(Tokens::of)?;
        let others = self.by_length.get(&own.ranges.len())?.iter();
        let others = others.filter(|it| it.node.kind() == own.node.kind() && it.node != own.node);
        let twins = others
            .filter_map(|other| Some((other.node, own.carry(edits, other)?)))
            .collect_vec();
        if twins.is_empty() || twins.len() > MOST_TWINS {
            return None;
        }
        // Who is wrong about one half of a condition is wrong about the other.
        let site = |node| self.program.site_around(node);
        let is_one_site = twins.iter().all(|&(twin, _)| site(twin) == site(own.node));
        // A copy in a related function has the slips of its original, but a wrong name is what it failed to change.
        let function = |node: Node<'_>| {
            self.program
                .function_around(node)
                .map(|it| &self.program[it])
        };
        let is_copy = |&(twin, _): &(Node<'_>, _)| {
            let kinship = function(twin)
                .zip(function(own.node))
                .map(|(a, b)| kinship(a, b));
            twin.text() == own.node.text() && kinship >= Some(0.9)
        };
        let is_shared = (is_one_site || twins.iter().all(is_copy)) && !is_local(candidate.strategy);
        let likeness = if is_shared { 1.2 } else { 0.5 };
        let places = count(twins.len(), "other place");
        let added = twins.iter().map(|(node, edits)| Part {
            file: node.file.id,
            edits: edits.clone(),
        });
        Some(Candidate {
            parts: candidate.parts.iter().cloned().chain(added).collect(),
            prior: candidate.prior * likeness,
            summary: format!("{}, and likewise in {places}", candidate.summary),
            ..candidate.clone()
        })
    }
}

impl<'a> Tokens<'a> {
    fn of(node: Node<'a>) -> Option<Self> {
        let start = node.range().start;
        let text = Some(node.text()).filter(|it| !it.contains('\n'))?;
        let ranges = TOKEN
            .find_iter(text)
            .map(|it| start + it.start()..start + it.end())
            .collect_vec();
        (ranges.len() >= LEAST_TOKENS).then_some(Self { node, ranges })
    }

    fn words(&self) -> impl Iterator<Item = &'a str> {
        let text = &self.node.file.text;
        self.ranges.iter().map(|range| &text[range.clone()])
    }

    /// `edits` as they are in `other`, if that is the same code with at most two names changed throughout.
    fn carry(&self, edits: &[Edit], other: &Self) -> Option<Vec<Edit>> {
        let pairs = self.words().zip(other.words()).unique().collect_vec();
        let renamed: BTreeMap<_, _> = pairs.iter().copied().filter(|(a, b)| a != b).collect();
        let is_name = |word: &str| word.starts_with(char::is_alphabetic);
        let names = pairs.iter().filter(|(it, _)| is_name(it)).count();
        // Names that differ in one word are as good as the same: `MIN_X` and `MIN_Y`.
        let strangers = renamed
            .iter()
            .filter(|(a, b)| !a.split('_').any(|word| b.split('_').contains(&word)));
        let is_twin = pairs.iter().map(|(it, _)| it).all_unique()
            && renamed.len() <= 2
            && strangers.count() <= names / 2
            && renamed.iter().all(|(a, b)| is_name(a) && is_name(b));
        if !is_twin {
            return None;
        }
        let offset = |at: usize| {
            let (start, theirs) = (self.node.range().start, other.node.range().start);
            // An insertion in front of a statement stands at the start of its line.
            if let Some(indent) = self.node.file.text.get(at..start) {
                return other.node.file.text[..theirs]
                    .ends_with(indent)
                    .then(|| theirs - indent.len());
            }
            let mut pairs = self.ranges.iter().zip(&other.ranges);
            pairs.find_map(|(a, b)| {
                (a.start == at)
                    .then_some(b.start)
                    .or((a.end == at).then_some(b.end))
            })
        };
        let carry = |edit: &Edit| {
            let text = TOKEN.replace_all(&edit.text, |word: &Captures<'_>| {
                let word = &word[0];
                renamed.get(word).copied().unwrap_or(word).to_owned()
            });
            let range = offset(edit.range.start)?..offset(edit.range.end)?;
            Some(Edit::replace(range, text))
        };
        let carried: Vec<_> = edits.iter().map(carry).collect::<Option<_>>()?;
        let names_at = |node| Vec::from_iter(scope::before(node).into_iter().map(Node::label));
        let (ours, theirs) = (names_at(self.node), names_at(other.node));
        let fits = |edit: &Edit| {
            expr::words(&edit.text).all(|word| theirs.contains(&word) || !ours.contains(&word))
        };
        carried.iter().all(fits).then_some(carried)
    }
}

#[cfg(test)]
mod tests {
    use repair_syntax::source::layout;

    use super::*;
    use crate::propose::testing::patched;

    fn extended(text: &str, at: &str, edit: impl Fn(Node<'_>) -> Edit) -> Option<String> {
        let program = Program::of(text);
        let mut candidate = Candidate::replacing(&program, at, "");
        candidate.parts[0].edits = vec![edit(program.find(at))];
        let twins = Twins::new(&program, program.sites().map(|(site, _)| site));
        twins.extend(&candidate).map(|it| patched(&program, &it))
    }

    #[test]
    fn an_operator_changes_in_both_halves_and_in_nothing_less_alike() {
        let text = "fn f() -> bool { a.x < b.x && a.y < b.y && a.z < c.w }";
        let widen = |node: Node<'_>| Edit::replace(node.label_range(), "<=");
        assert_eq!(
            extended(text, "a.x < b.x", widen).unwrap(),
            "fn f() -> bool { a.x <= b.x && a.y <= b.y && a.z < c.w }"
        );
    }

    #[test]
    fn a_guard_takes_the_names_of_the_twin() {
        let text = "fn f() {\n    total.x /= rows;\n}\nfn g() {\n    total.x /= cols;\n}";
        let guard = |node: Node<'_>| layout::insert_before(node, "assert!(rows > 0);");
        let found = extended(text, "total.x /= rows;", guard).unwrap();
        assert!(found.ends_with("    assert!(cols > 0);\n    total.x /= cols;\n}"));
    }
}
