//! A precondition that asks too much: the smallest widening that runs without it support.

mod episodes;
pub(crate) mod widenings;

pub(super) use episodes::run;

use itertools::{Itertools, chain};
use repair_model::candidate::{Candidate, Effect};
use repair_model::evidence::{Probes, Sample};
use repair_model::fault::Breach;
use repair_syntax::logic::{Formula, Sum, Theory};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Node, Program};

use crate::diagnose::Background;
use crate::synthesis::{self, Expression, Synthesiser};

/// A widening counts as supported once this many generated calls in it were fine.
const LEAST_SUPPORT: usize = 3;
/// Terms and comparisons of two may stand in a clause; sums are too easily a coincidence.
const MOST_COST: f64 = 2.2;

/// A test or a generated sequence, run with the clause switched off.
#[derive(Debug)]
pub struct Episode {
    /// The states in which it entered the clause's function, each with who made the call.
    pub calls: Vec<(Sample, Caller)>,
    /// Whether it failed, or is a test that expects a refusal.
    pub is_bad: bool,
}

/// Who made a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// A failing test, itself or through the crate.
    Test,
    /// The crate's own code, within a generated call.
    Crate,
    /// The generator, or a test that means to be refused.
    Stranger,
}

/// What the episodes say of a precondition.
#[derive(Debug)]
pub enum Weakening {
    /// This cures the fault.
    Whole(Candidate),
    /// With this, some calls that the crate makes are still rightly refused.
    Partial(Candidate),
    /// No widening admits the calls that are needed and none that fail.
    Refuted,
    /// The clause speaks of values that were not recorded.
    Unknown,
}

/// The calls that the clause forbade.
struct Region {
    calls: Vec<Call>,
    /// For each episode.
    is_bad: Vec<bool>,
}

/// One call of the clause's function.
struct Call {
    /// Its row in the table.
    row: usize,
    episode: usize,
    caller: Caller,
}

/// Judges the precondition of `breach` by `episodes`.
pub fn propose(
    program: &Program,
    probes: &Probes,
    breach: &Breach,
    episodes: &[Episode],
) -> Weakening {
    let entry = program.entry(breach.function);
    let terms = entry.map_or(&[][..], |site| probes.terms(site));
    let (mut rows, mut calls) = (Vec::new(), Vec::new());
    for (episode, Episode { calls: made, .. }) in episodes.iter().enumerate() {
        for &(ref state, caller) in made {
            let row = rows.len();
            calls.push(Call {
                row,
                episode,
                caller,
            });
            rows.push(synthesis::row(state));
        }
    }
    let leaves = synthesis::leaves(terms.iter().map(|it| &it.0), |term| {
        Some(if term.is_call || term.depth == 0 {
            1.0
        } else {
            1.15
        })
    });
    let constants = program.constants(breach.conjunct.file);
    let synthesiser = Synthesiser::new(chain(
        leaves,
        constants.map(|it| synthesis::constant(it, 1.1)),
    ));
    let value = |name: &str, row: usize| synthesiser.leaf(name)?.value(&rows[row]).ok();
    let background = Background::new(program, terms.iter().map(|(term, _)| term));
    let truths = |code: &Code| {
        let formula = background.read(&code.text);
        (0..rows.len())
            .map(|row| formula.evaluate(&|name| value(name, row)))
            .collect::<Option<Vec<_>>>()
    };
    let conjunct = program.node(breach.conjunct);
    let old = Code::of(conjunct);
    let Some(allowed) = truths(&old).filter(|it| it.contains(&false)) else {
        return Weakening::Unknown;
    };
    calls.retain(|call| !allowed[call.row]);
    let is_bad = episodes.iter().map(|it| it.is_bad).collect();
    let region = Region { calls, is_bad };

    let values = |operand: Node<'_>| {
        let text = expr::one_line(operand.text());
        region
            .needed()
            .filter_map(|row| value(&text, row))
            .collect()
    };
    let edits = widenings::of(conjunct, &values).into_iter();
    let edits = edits.filter_map(|code| Some((truths(&code)?, code)));
    let judge = |it: Expression| {
        let holds: Option<Vec<_>> = rows
            .iter()
            .map(|row| Some(it.value(row).ok()? == 1))
            .collect();
        Some((holds.filter(|it| region.admits(it))?, it.code))
    };
    let conditions = synthesiser
        .conditions(MOST_COST, &[])
        .into_iter()
        .filter_map(judge)
        .collect_vec();
    let rewrites = conditions.iter().filter(|(_, code)| {
        let (theory, new) = (&background.theory, background.read(&code.text));
        theory.implies(&background.read(&old.text), &new) && !theory.decides(&new)
    });
    let edit = edits
        .filter(|(holds, _)| region.admits(holds))
        .chain(rewrites.cloned())
        .min_by_key(|(holds, _)| region.fine(holds).count());
    let disjunct = conditions
        .iter()
        .find(|(holds, _)| region.fine(holds).count() < region.calls.len());
    let (holds, weaker, is_singled_out) = match (edit, disjunct) {
        (Some((holds, code)), _) => (holds, code, true),
        // Where no forbidden call fails, the clause is a matter of policy, and runs cannot say where it ends.
        (None, Some((holds, code))) => (
            holds.clone(),
            old.binary("||", code),
            region.failures().next().is_some(),
        ),
        (None, None) => return Weakening::Refuted,
    };

    let runs = region.fine(&holds).count();
    let is_supported =
        region.fine(&holds).filter(|&by| by != Caller::Test).count() >= LEAST_SUPPORT;
    let (effect, prior) = if is_supported && is_singled_out {
        (Effect::Admits { runs }, 0.5)
    } else {
        (Effect::Relaxes { runs }, 0.02)
    };
    let unsigned = terms.iter().filter(|(it, _)| it.ty.is_unsigned());
    let at_least_zero = |name| Formula::compare(&Sum::term(name), ">=", &Sum::number(0));
    let facts = unsigned.filter_map(|(term, _)| at_least_zero(&term.code.text));
    let types = Theory(facts.collect());
    let weaker = Some(&weaker).filter(|it| !types.decides(&background.read(&it.text)));
    let is_partial = region
        .failures()
        .any(|calls| calls.iter().all(|call| call.caller != Caller::Stranger));
    match widenings::candidate(program, breach, weaker, effect, prior) {
        Some(candidate) if is_partial => Weakening::Partial(candidate),
        Some(candidate) => Weakening::Whole(candidate),
        None => Weakening::Refuted,
    }
}

impl Region {
    /// The rows of the calls that the crate and its tests make, and that were fine.
    fn needed(&self) -> impl Iterator<Item = usize> {
        let own = self.calls.iter().filter(|it| it.caller != Caller::Stranger);
        own.filter(|it| !self.is_bad[it.episode]).map(|it| it.row)
    }

    /// The calls of each bad episode, of which at least one is to blame.
    fn failures(&self) -> impl Iterator<Item = &[Call]> {
        let episodes = self.calls.chunk_by(|a, b| a.episode == b.episode);
        episodes.filter(|calls| self.is_bad[calls[0].episode])
    }

    /// Whether a condition that `holds` so lets in all that is needed, and stops every bad episode.
    fn admits(&self, holds: &[bool]) -> bool {
        let is_stopped = |calls: &[Call]| calls.iter().any(|call| !holds[call.row]);
        self.needed().next().is_some()
            && self.needed().all(|row| holds[row])
            && self.failures().all(is_stopped)
    }

    /// The callers of the fine calls that it lets in.
    fn fine(&self, holds: &[bool]) -> impl Iterator<Item = Caller> {
        let is_fine = |call: &&Call| holds[call.row] && !self.is_bad[call.episode];
        self.calls.iter().filter(is_fine).map(|call| call.caller)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{breach_of, entry_probes, patched, state};

    /// What becomes of `clause`, if the crate makes the calls `own`, and the body fails on `bad`.
    fn weakened(clause: &str, own: fn(i128, i128) -> bool, bad: fn(i128, i128) -> bool) -> String {
        let program = Program::of(&format!(
            "use contracts_runtime::require;\n#[require({clause})]\nfn f(len: usize, n: usize) {{ g(); }}"
        ));
        let (probes, (function, _)) = (entry_probes(&program), program.functions().next().unwrap());
        let terms = probes.terms(program.entry(function).unwrap());
        let episode = |(n, len)| {
            let caller = if own(n, len) {
                Caller::Crate
            } else {
                Caller::Stranger
            };
            Episode {
                calls: vec![(state(terms, &[("n", n), ("len", len)]), caller)],
                is_bad: bad(n, len),
            }
        };
        let episodes = itertools::iproduct!(0..6, 0..6).map(episode).collect_vec();
        let clause = program.find(clause);
        let breach = Breach {
            conjunct: expr::chain(clause, "&&")[0].id(),
            ..breach_of(clause, function)
        };
        let shown = |fix: &Candidate| {
            let text = patched(&program, fix).replace("use contracts_runtime::require;\n", "use; ");
            let head = text.split("fn f").next().unwrap().trim();
            match fix.effect {
                Effect::Admits { .. } => head.to_owned(),
                _ => format!("unsupported {head}"),
            }
        };
        match propose(&program, &probes, &breach, &episodes) {
            Weakening::Whole(it) => shown(&it),
            Weakening::Partial(it) => format!("partial {}", shown(&it)),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn an_edit_is_preferred_to_a_disjunct() {
        let found = weakened("n < len", |n, len| n == 0 && len == 0, |n, len| n > len);
        assert_eq!(found, "use; #[require(n <= len)]");
        let found = weakened("n < len", |n, _| n == 0, |n, len| n > 0 && n >= len);
        assert_eq!(found, "unsupported use; #[require(n < len || n == 0)]");
    }

    #[test]
    fn what_the_type_guarantees_is_removed_with_its_import() {
        assert_eq!(weakened("n >= 1", |n, _| n == 0, |_, _| false), "");
        let found = weakened("n > 0 && len < 9", |n, _| n == 0, |_, _| false);
        assert_eq!(found, "use; #[require(len < 9)]");
    }

    #[test]
    fn a_clause_is_not_dropped_to_silence_it() {
        assert_eq!(weakened("n != len", |_, _| true, |_, _| false), "Refuted");
        let found = weakened("n < len", |n, len| n == len, |n, len| n >= len);
        assert_eq!(found, "Refuted");
        assert_eq!(weakened("is_even(n)", |_, _| true, |_, _| false), "Unknown");
    }

    #[test]
    fn calls_of_the_crate_that_fail_without_the_clause_stay_refused() {
        let found = weakened("n < len", |_, _| true, |n, len| n > len);
        assert_eq!(found, "partial use; #[require(n <= len)]");
    }
}
