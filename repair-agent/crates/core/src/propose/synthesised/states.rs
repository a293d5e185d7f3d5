//! What the values that tests brought to a site say of an edit, with no build.

use itertools::{Itertools, chain};
use repair_model::evidence::Sample;
use repair_syntax::source::{Kind, Node, apply_within, expr};

use crate::propose::{Proposal, SiteContext};
use crate::synthesis::{self, Expression, Undefined};

/// How many distinct states of each kind are looked at.
const MOST_STATES: usize = 48;

/// The distinct states in which tests came to a site.
#[derive(Debug, Default)]
pub(crate) struct States {
    failing: Vec<Vec<Option<i128>>>,
    passing: Vec<Vec<Option<i128>>>,
}

impl States {
    pub fn new<'a>(
        failing: impl Iterator<Item = &'a Sample>,
        passing: impl Iterator<Item = &'a Sample>,
    ) -> Self {
        fn rows<'a>(samples: impl Iterator<Item = &'a Sample>) -> Vec<Vec<Option<i128>>> {
            let distinct = samples.unique_by(|it| &it.values).take(MOST_STATES);
            distinct.map(synthesis::row).collect()
        }
        Self {
            failing: rows(failing),
            passing: rows(passing),
        }
    }

    /// Whether the value of `expression` is known where a test fails.
    pub fn know(&self, expression: &Expression) -> bool {
        self.failing
            .iter()
            .any(|it| expression.value(it) != Err(Undefined::Unknown))
    }

    /// How much they speak for `new` in place of `old`; 1 if they say nothing.
    ///
    /// A fix must change some value of a failing test, and seldom changes those of the passing ones.
    pub fn support(&self, old: &Expression, new: &Expression) -> f64 {
        let tally = |rows: &[Vec<_>]| {
            let pairs = rows.iter().map(|it| [old.value(it), new.value(it)]);
            let known = pairs.filter(|it| !it.contains(&Err(Undefined::Unknown)));
            known.fold((0.0_f64, 0.0), |(all, kept), [a, b]| {
                (all + 1.0, kept + f64::from(u8::from(a == b)))
            })
        };
        match tally(&self.failing) {
            (0.0, _) => 1.0,
            // Not every visit is recorded.
            (all, kept) if all == kept => (0.02 * all).min(0.5),
            _ => match tally(&self.passing) {
                (all, kept) if all == kept => 1.2 + 2.0 * all.ln_1p(),
                (all, kept) => 0.7 + 0.25 * kept / all,
            },
        }
    }
}

impl<'a> SiteContext<'a> {
    /// Weighs each of `proposals` that changes a calculation by what it does to the recorded values of that.
    pub(crate) fn weigh_by_values(&self, proposals: &mut [Proposal]) {
        let file = self.node.file;
        let changes = proposals.iter_mut().filter_map(|proposal| {
            let (whole, old) = self.calculation(file.covering(&expr::extent(&proposal.edits)))?;
            let text = apply_within(&file.text, whole.range(), &proposal.edits);
            Some((proposal, old, text))
        });
        let changes = changes.collect_vec();
        let texts = changes
            .iter()
            .map(|(_, old, text)| (text.as_str(), &old.ty));
        let news = self.synthesiser().read_texts(&texts.collect_vec());
        for ((proposal, old, _), new) in changes.into_iter().zip(news) {
            // Most edits that pass the tests spare their values, so that says little of which is right.
            proposal.prior *= self.states.support(&old, &new).sqrt().min(1.5);
        }
    }

    /// The largest calculation around `node` whose values are known.
    fn calculation(&self, node: Node<'a>) -> Option<(Node<'a>, Expression)> {
        let is_operation =
            |it: &Node<'_>| matches!(it.kind(), Kind::Binary | Kind::Unary | Kind::Paren);
        let around = chain([node], node.ancestors().skip(1).take_while(is_operation));
        let around = around.filter(|&it| expr::is_expression(it) && it.kind() != Kind::Block);
        let read = around.map(|it| (it, self.read(it)));
        read.filter(|(_, it)| self.states.know(it) && !it.is_constant())
            .last()
    }
}

#[test]
fn values_speak_for_what_changes_only_the_failing_runs() {
    use repair_syntax::source::{Ty, expr::Code};

    let variable = |name, at| Expression::opaque(Code::atom(name), Ty::new("u8"), 1.0).recorded(at);
    let states = States {
        failing: vec![[1, 1, 2, 2].map(Some).into()],
        passing: vec![[5, 5, 5, 6].map(Some).into()],
    };
    let [idle, apt, disturbing, unknown] =
        [1, 2, 3, 4].map(|at| states.support(&variable("old", 0), &variable("new", at)));
    assert!(idle < disturbing && disturbing < unknown && unknown < apt);
}
