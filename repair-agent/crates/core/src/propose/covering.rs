//! Says which strategy could have proposed a change, where there is no build and no test run.
//!
//! The strategies themselves answer. They get the types that the source declares, and the most favourable
//! assumptions in place of the rest: each of a few types for what is unknown, and the change's own conditions
//! as what set the failing runs apart.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::{Itertools, chain};
use repair_model::candidate::Candidate;
use repair_model::evidence::Types;
use repair_model::fault::Symptom;
use repair_model::findings::FaultKind;
use repair_syntax::patterns::PatternSet;
use repair_syntax::source::diff::{self, Action};
use repair_syntax::source::{
    Edit, FunctionId, Kind, Node, Program, SiteId, Ty, apply, expr, tokens, type_of,
};

use super::experiments::angelic;
use super::from_failure::patterns;
use super::{Donors, FaultContext, SiteContext, Twins, nodes};
use crate::diagnose::{Model, Profile};

const GUESSES: [&str; 5] = ["usize", "bool", "i32", "&str", "f64"];
/// No candidate takes more actions than this.
const MOST_ACTIONS: usize = 12;
const MOST_DONORS: usize = 6;

/// The first strategy with a candidate that turns the file `old` of `program` into `new`.
pub fn covering(
    program: &Program,
    patterns: &PatternSet,
    old: Node<'_>,
    new: Node<'_>,
) -> Option<&'static str> {
    let script =
        Some(diff::script(old, new)).filter(|it| (1..=MOST_ACTIONS).contains(&it.len()))?;
    let places = script.iter().map(|it| it.place()).collect_vec();
    let functions = places.iter().map(|&place| program.function_around(place));
    let functions: Vec<_> = functions.unique().collect::<Option<_>>()?;
    let own_sites = functions.iter().flat_map(|&it| program.sites_of(it));
    let twins = Twins::new(program, own_sites.map(|(site, _)| site));
    // From the first function that changes to the last, since all else is the same.
    let stretch = |root: Node<'_>| {
        let nth = |id: FunctionId| {
            let mut all = nodes::of_kind(old, Kind::Function);
            let position = all.position(|node| node.id() == program[id].node)?;
            nodes::of_kind(root, Kind::Function).nth(position)
        };
        Some(nth(functions[0])?.range().start..nth(*functions.last()?)?.range().end)
    };
    let before = stretch(old)?;
    let text = old.file.text.get(before.clone())?;
    let wanted = new.file.text.get(stretch(new)?)?;
    let growth = byte_checksum(wanted) - byte_checksum(text);
    let growth_by =
        |edit: &Edit| byte_checksum(&edit.text) - byte_checksum(&text[edit.range.clone()]);
    let makes_change = |candidate: &Candidate| {
        edits_within(candidate, &before).is_some_and(|edits| {
            edits.iter().map(growth_by).sum::<i64>() == growth
                && same_code(&apply(text, &edits), wanted)
        })
    };
    let covers = |candidate: &Candidate| {
        makes_change(candidate)
            || (script.len() > 1 && twins.extend(candidate).iter().any(makes_change))
    };
    let added = script.iter().filter_map(|it| it.new_node()).collect_vec();
    let donors = donors(program, functions[0], &added);
    let declared = type_of(program, places[0]);
    for guess in chain!(declared, GUESSES.map(Ty::new)).unique() {
        let types = &Types::assuming(program, donors.iter().copied(), &guess);
        let donors = &Donors::among(program, types, donors.iter().copied());
        let model = &Model::default();
        for site in sites(program, &script) {
            let context = FaultContext {
                test: added.first().copied(),
                ..FaultContext::new(types, model, donors, patterns)
            };
            let candidates = assumed(program, site, context, &added);
            if let Some(found) = candidates.into_iter().find(covers) {
                return Some(found.strategy);
            }
        }
    }
    None
}

/// The edits of `candidate` in order, counted from the start of `stretch`, if they lie in it and do not overlap.
fn edits_within(candidate: &Candidate, stretch: &Range<usize>) -> Option<Vec<Edit>> {
    let shifted = |edit: &Edit| {
        let start = edit.range.start.checked_sub(stretch.start)?;
        let range = start..edit.range.end - stretch.start;
        (edit.range.end <= stretch.end).then(|| Edit::replace(range, &edit.text))
    };
    let mut edits: Vec<_> = candidate.edits().map(shifted).collect::<Option<_>>()?;
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let are_apart = edits.is_sorted_by(|a, b| a.range.end <= b.range.start);
    are_apart.then_some(edits)
}

/// The candidates at `site`, if all evidence speaks for the code that was `added`.
fn assumed(
    program: &Program,
    site: SiteId,
    context: FaultContext<'_>,
    added: &[Node<'_>],
) -> Vec<Candidate> {
    let bare = SiteContext::new(program, site, context);
    let parts = added.iter().flat_map(|&node| {
        node.ancestors()
            .take_while(|&outer| expr::is_expression(outer) && outer.kind() != Kind::Block)
            .chain(node.descendants())
    });
    let parts = parts.unique_by(|it| it.id()).collect_vec();
    let predicates = parts.iter().filter(|&&it| {
        let read = bare.read(it);
        (read.ty.is("bool") || expr::is_comparison(it.label()) || it.label().starts_with("is_"))
            && bare.synthesiser().may_build(&read)
    });
    let profile = Profile::assuming(bare.background.clone(), predicates.copied());
    let symptom = Symptom {
        kind: FaultKind::Assertion,
        message: "did not panic".to_owned(),
        place: None,
        stack: vec![site],
        breach: None,
    };
    let context = FaultContext {
        symptom: Some(&symptom),
        profile: Some(&profile),
        ..context
    };
    let mut ctx = SiteContext::new(program, site, context);
    let statements = added.first().into_iter().flat_map(|it| it.ancestors());
    ctx.favoured = statements
        .take_while_inclusive(|it| it.parent_kind() != Some(Kind::Block))
        .last()
        .map_or("", Node::text);
    [
        super::candidates(&ctx),
        patterns::assumed(&ctx),
        angelic::assumed(&ctx, &parts),
    ]
    .concat()
}

/// A sum of the bytes that `same_code` heeds. It rules a candidate out without a look at the whole function.
fn byte_checksum(code: &str) -> i64 {
    let is_heeded = |byte: &u8| byte.is_ascii_graphic() && !b",;".contains(byte);
    code.bytes().filter(is_heeded).map(i64::from).sum()
}

/// The `;` of a block's last statement is a matter of taste.
fn same_code(candidate: &str, wanted: &str) -> bool {
    let plain = |text| {
        tokens::of(text)
            .tuple_windows()
            .filter(|&pair| pair != (";", "}"))
            .map(|(token, _)| token)
    };
    plain(candidate).eq(plain(wanted))
}

/// The sites at which the first actions of `script` may have been proposed.
fn sites(program: &Program, script: &[Action<'_>]) -> Vec<SiteId> {
    let near = script.iter().take(3).flat_map(|&action| {
        let node = action.place();
        let beside = chain!(node.previous(), node.next());
        let beside = beside.filter(|sibling| sibling.parent_kind() == Some(Kind::Block));
        let is_inner = matches!(action, Action::Update { .. });
        let around = beside.chain(node.parent()).filter(move |_| !is_inner);
        // An `else` is proposed at the statement that follows it.
        let behind = node
            .parent()
            .filter(|_| node.kind() == Kind::If)
            .and_then(Node::next);
        chain!([node], around, behind)
    });
    let sites = near.flat_map(|node| chain!(program.site_at(node), program.site_around(node)));
    sites.unique().collect()
}

/// `own`, and the functions that could have lent the code that was `added`.
fn donors(program: &Program, own: FunctionId, added: &[Node<'_>]) -> Vec<FunctionId> {
    let names = added
        .iter()
        .flat_map(|it| it.descendants())
        .filter_map(|it| expr::callee_name(it).or(Some(it.label())));
    let names = names.filter(|it| !it.is_empty()).unique().collect_vec();
    let others = program.functions().filter(|&(id, _)| id != own);
    let lenders = others.filter_map(|(id, function)| {
        let body = program.node(function.body).text();
        let shared = names.iter().filter(|&name| body.contains(name)).count();
        let is_kin = function.owner_name() == program[own].owner_name();
        (shared > 0).then_some((Reverse(shared), !is_kin, id))
    });
    let likeliest = lenders.sorted().take(MOST_DONORS).map(|(.., id)| id);
    chain!([own], likeliest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{candidates_with_evidence, patched};

    /// The types written for its variables stand for what only the compiler knows.
    const SHELF: &str = "
const LIMIT: usize = 8;
enum Side { Left, Right }
struct Shelf { slots: Vec<u8>, used: usize, free: usize, is_sorted: bool }
impl Shelf {
    fn new(slots: Vec<u8>) -> Self { let free = slots.len(); Self { slots, used: 0, free, is_sorted: true } }
    fn tidy(&mut self) { self.is_sorted = true; }
    fn peek(&self, back: usize) -> Option<u8> { if back >= self.used { return None; } find(back) }
    fn take(&mut self, count: usize, side: Side, mark: char) -> Option<u8> {
        let first: usize = start(count);
        let last: usize = end(count, first);
        let is_new: bool = fresh();
        if first < last && is_new { self.used += 1; note(Side::Left); }
        for at in first..last {
            if mark == '-' { break; }
            self.slots.push(self.slots[at].min(7));
        }
        self.free = (last - first * 2) as u8 as usize;
        Some(self.slots[last] / find(first).unwrap())
    }
}";

    fn verdict(before: &str, after: &str) -> Option<&'static str> {
        let [before, after] = [before, after].map(Program::of);
        let [old, new] = [&before, &after].map(|it| it.files().next().unwrap().root());
        covering(&before, PatternSet::shared(), old, new)
    }

    #[test]
    fn what_a_strategy_proposes_with_types_and_evidence_is_covered_without_them() {
        let typed = Program::of(SHELF);
        let untyped = |text: &str| {
            text.replace("first: usize =", "first =")
                .replace("last: usize =", "last =")
                .replace(": bool =", " =")
        };
        let mut random = fastrand::Rng::with_seed(9);
        let before = untyped(SHELF);
        let by_strategy = candidates_with_evidence(&typed, "take")
            .into_iter()
            .into_group_map_by(|it| it.strategy);
        assert!(by_strategy.len() >= 14, "{:?}", by_strategy.keys());
        let samples = by_strategy
            .into_iter()
            .sorted_by_key(|it| it.0)
            .flat_map(|(_, all)| random.choose_multiple(all, 8));
        let changes = samples
            .map(|it| (untyped(&patched(&typed, &it)), it))
            .filter(|(after, _)| !tokens::same(after, &before));
        let missed = changes.filter(|(after, _)| verdict(&before, after).is_none());
        let missed = missed.map(|(_, it)| format!("{}: {}", it.strategy, it.summary));
        assert_eq!(missed.collect_vec(), [""; 0]);
    }

    #[test]
    fn a_bom_accents_and_line_endings_change_no_candidate_and_survive_each() {
        let results = |text: &str| {
            let program = Program::of(text);
            let all = candidates_with_evidence(&program, "take");
            all.iter().map(|fix| patched(&program, fix)).collect_vec()
        };
        let saved = |text: &str| format!("\u{feff}// Étagère 🦀{text}").replace('\n', "\r\n");
        let expected = results(SHELF).iter().map(|it| saved(it)).collect_vec();
        assert!(expected.len() > 200);
        itertools::assert_equal(results(&saved(SHELF)), expected);
    }

    #[test]
    fn what_no_strategy_can_write_is_not_covered() {
        let replacing = |old, new| verdict(SHELF, &SHELF.replacen(old, new, 1));
        assert_eq!(replacing("first < last", "first <= last"), Some("operator"));
        assert_eq!(replacing("first < last", "first < 4096"), None);
        assert_eq!(replacing(".min(7)", ".pow(7)"), None);
        assert_eq!(replacing("free: usize", "free: u64"), None);
        for (old, added, strategy) in [
            ("&& is_new", "&& count != self.free", Some("condition")),
            ("&& is_new", "&& is_prime(count)", None),
            (
                "self.used += 1;",
                "self.is_sorted = false;",
                Some("statement"),
            ),
            ("self.used += 1;", "self.rebuild(count);", None),
        ] {
            let after = SHELF.replacen(old, &format!("{old} {added}"), 1);
            assert_eq!(verdict(SHELF, &after), strategy, "{added}");
        }
    }
}
