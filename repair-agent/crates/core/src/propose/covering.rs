//! Says which strategy could have proposed a change, where there is no build and no test run.
//!
//! The strategies themselves answer. They get the types that the source declares, and the most favourable
//! assumptions in place of the rest: each of a few types for what is unknown, and the change's own conditions
//! as what set the failing runs apart.

use itertools::Itertools;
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
use super::{Donors, FaultContext, SiteContext, Twins};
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
    let functions: Vec<_> = places
        .iter()
        .map(|&it| program.function_around(it))
        .unique()
        .collect::<Option<_>>()?;
    let twins = Twins::new(
        program,
        functions
            .iter()
            .flat_map(|&it| program.sites_of(it))
            .map(|(site, _)| site),
    );
    // From the first function that changes to the last, since all else is the same.
    let stretch = |root: Node<'_>| {
        let position = |id: FunctionId| {
            old.descendants()
                .filter(|it| it.kind() == Kind::Function)
                .position(|it| it.id() == program[id].node)
        };
        let nth = |id| {
            root.descendants()
                .filter(|it| it.kind() == Kind::Function)
                .nth(position(id)?)
        };
        Some(nth(functions[0])?.range().start..nth(*functions.last()?)?.range().end)
    };
    let (before, after) = (stretch(old)?, stretch(new)?);
    let (text, wanted) = (
        old.file.text.get(before.clone())?,
        new.file.text.get(after)?,
    );
    let growth = byte_checksum(wanted) - byte_checksum(text);
    let is_it = |candidate: &Candidate| {
        let edits = candidate
            .parts
            .iter()
            .flat_map(|it| &it.edits)
            .sorted_by_key(|it| (it.range.start, it.range.end));
        let shifted = edits.map(|it| {
            Some(Edit::replace(
                it.range.start.checked_sub(before.start)?..it.range.end - before.start,
                &it.text,
            ))
        });
        let fits = |edits: &Vec<Edit>| {
            edits.is_sorted_by(|a, b| a.range.end <= b.range.start)
                && edits.iter().all(|it| it.range.end <= text.len())
                && growth
                    == edits
                        .iter()
                        .map(|it| byte_checksum(&it.text) - byte_checksum(&text[it.range.clone()]))
                        .sum::<i64>()
        };
        shifted
            .collect::<Option<Vec<_>>>()
            .filter(fits)
            .is_some_and(|edits| same_code(&apply(text, &edits), wanted))
    };
    let added = script.iter().filter_map(|it| it.new_node()).collect_vec();
    let donors = donors(program, functions[0], &added);
    let guesses = type_of(program, places[0])
        .into_iter()
        .chain(GUESSES.map(Ty::new))
        .unique();
    for guess in guesses {
        let types = &Types::assuming(program, donors.iter().copied(), &guess);
        let (donors, model) = (
            &Donors::among(program, types, donors.iter().copied()),
            &Model::default(),
        );
        for site in sites(program, &script) {
            let context = FaultContext {
                types,
                model,
                donors,
                patterns,
                symptom: None,
                test: added.first().copied(),
                profile: None,
            };
            let is_repeated =
                |it: &Candidate| script.len() > 1 && twins.extend(it).is_some_and(|it| is_it(&it));
            if let Some(found) = assumed(program, site, context, &added)
                .iter()
                .find(|it| is_it(it) || is_repeated(it))
            {
                return Some(found.strategy);
            }
        }
    }
    None
}

/// The candidates at `site`, if all evidence speaks for the code that was `added`.
fn assumed(
    program: &Program,
    site: SiteId,
    context: FaultContext<'_>,
    added: &[Node<'_>],
) -> Vec<Candidate> {
    let bare = SiteContext::new(program, site, context);
    let parts = added.iter().flat_map(|&it| {
        it.ancestors()
            .take_while(|&it| expr::is_expression(it) && it.kind() != Kind::Block)
            .chain(it.descendants())
    });
    let parts = parts.unique_by(|it| it.id()).collect_vec();
    let profile = Profile::assuming(
        bare.background.clone(),
        parts
            .iter()
            .copied()
            .filter(|&it| angelic::is_predicate(&bare, it)),
    );
    let symptom = Symptom {
        kind: FaultKind::Assertion,
        message: "did not panic".to_owned(),
        place: None,
        stack: vec![site],
        breach: None,
    };
    let ctx = SiteContext::new(
        program,
        site,
        FaultContext {
            symptom: Some(&symptom),
            profile: Some(&profile),
            ..context
        },
    );
    [
        super::candidates(&ctx),
        patterns::assumed(&ctx),
        angelic::assumed(&ctx, &parts),
    ]
    .concat()
}

/// A sum of the bytes that `same_code` heeds. It rules a candidate out without a look at the whole function.
fn byte_checksum(code: &str) -> i64 {
    let bytes = code
        .bytes()
        .filter(|it| it.is_ascii_graphic() && !b",;".contains(it));
    bytes.map(i64::from).sum()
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
        let (node, is_inner) = (action.place(), matches!(action, Action::Update { .. }));
        let beside = [node.previous(), node.next()]
            .into_iter()
            .flatten()
            .filter(move |it| !is_inner && it.parent_kind() == Some(Kind::Block));
        [node]
            .into_iter()
            .chain(beside)
            .chain(node.parent().filter(|_| !is_inner))
    });
    near.flat_map(|it| [program.site_at(it), program.site_around(it)])
        .flatten()
        .unique()
        .collect()
}

/// `own`, and the functions that could have lent the code that was `added`.
fn donors(program: &Program, own: FunctionId, added: &[Node<'_>]) -> Vec<FunctionId> {
    let names = added
        .iter()
        .flat_map(|it| it.descendants())
        .filter_map(|it| expr::callee_name(it).or(Some(it.label())));
    let names = names.filter(|it| !it.is_empty()).unique().collect_vec();
    let shared = |body: &str| names.iter().filter(|it| body.contains(**it)).count();
    let others = program
        .functions()
        .filter(|&(id, _)| id != own)
        .map(|(id, it)| {
            (
                shared(program.node(it.body).text()),
                it.owner_name() == program[own].owner_name(),
                id,
            )
        });
    let likeliest = others
        .filter(|it| it.0 > 0)
        .sorted_by_key(|&(shared, is_kin, id)| (usize::MAX - shared, !is_kin, id));
    [own]
        .into_iter()
        .chain(likeliest.take(MOST_DONORS).map(|(.., id)| id))
        .collect()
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
        covering(
            &before,
            PatternSet::shared(),
            before.files().next().unwrap().root(),
            after.files().next().unwrap().root(),
        )
    }

    #[test]
    fn what_a_strategy_proposes_with_types_and_evidence_is_covered_without_them() {
        let typed = Program::of(SHELF);
        let untyped = |text: &str| {
            text.replace("first: usize =", "first =")
                .replace("last: usize =", "last =")
                .replace(": bool =", " =")
        };
        let (mut random, before) = (
            fastrand::Rng::with_seed(9),
            untyped(&typed.files().next().unwrap().text),
        );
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
        assert_eq!(
            missed
                .map(|(_, it)| format!("{}: {}", it.strategy, it.summary))
                .collect_vec(),
            [""; 0]
        );
    }

    #[test]
    fn a_bom_accents_and_line_endings_change_no_candidate_and_survive_each() {
        let results = |text: &str| {
            let program = Program::of(text);
            let all = candidates_with_evidence(&program, "take");
            all.iter().map(|it| patched(&program, it)).collect_vec()
        };
        let saved = |text: &str| format!("\u{feff}// Étagère 🦀{text}").replace('\n', "\r\n");
        let expected = results(SHELF).iter().map(|it| saved(it)).collect_vec();
        assert!(expected.len() > 200);
        itertools::assert_equal(results(&saved(SHELF)), expected);
    }

    #[test]
    fn what_no_strategy_can_write_is_not_covered() {
        for (old, new, strategy) in [
            ("first < last", "first <= last", Some("operator")),
            (
                "&& is_new",
                "&& is_new && count != self.free",
                Some("angelic"),
            ),
            ("&& is_new", "&& is_new && is_prime(count)", None),
            ("first < last", "first < 4096", None),
            (
                "self.used += 1;",
                "self.used += 1; self.is_sorted = false;",
                Some("reuse"),
            ),
            (
                "self.used += 1;",
                "self.used += 1; self.rebuild(count);",
                None,
            ),
            (".min(7)", ".pow(7)", None),
            ("free: usize", "free: u64", None),
        ] {
            assert_eq!(
                verdict(SHELF, &SHELF.replacen(old, new, 1)),
                strategy,
                "{new}"
            );
        }
    }
}
