//! Turns new code into proposals: the edits, and the sentence that describes them.

use itertools::chain;
use repair_syntax::source::expr::{self, Code, Precedence};
use repair_syntax::source::{Kind, Node, SiteKind, layout};

use super::{Proposal, SiteContext};

impl SiteContext<'_> {
    /// The proposal to run `code` when control comes to the site, if statements can go there.
    pub(crate) fn insertion(&self, code: &str, prior: f64, summary: String) -> Option<Proposal> {
        let edits = match self.kind() {
            SiteKind::Statement => vec![layout::insert_before(self.node, code)],
            SiteKind::End => layout::append(self.node, code),
            SiteKind::Expression => return None,
        };
        Some(Proposal::new(edits, prior, summary))
    }

    /// The same, and as the `else` of an `if` that ends there.
    pub(crate) fn insertions(&self, code: &str, prior: f64, summary: String) -> Vec<Proposal> {
        let otherwise = self.as_else(code, 0.4 * prior, &summary);
        chain(self.insertion(code, prior, summary), otherwise).collect()
    }

    /// The proposal to run `code` where the `if` in front of the site, which has no `else`, does not apply.
    pub(crate) fn as_else(&self, code: &str, prior: f64, summary: &str) -> Option<Proposal> {
        let branch = self.previous()?.child(0)?;
        let (condition, block) = branch.operands()?;
        let is_open = branch.kind() == Kind::If && block.next().is_none() && !expr::diverges(block);
        let edit = is_open.then(|| layout::add_else(branch, code))?;
        Some(Proposal::new(
            [edit],
            prior,
            format!("{summary} unless {}", quoted(condition.text())),
        ))
    }
}

/// The proposal to write `code` in place of `node`.
pub(crate) fn replacement(node: Node<'_>, code: &Code, prior: f64) -> Proposal {
    let (new, old) = (quoted(&code.text), quoted(node.text()));
    let summary = format!("use {new} instead of {old}");
    rewrite(node, code, prior, summary)
}

/// The same for each of `choices`, which come with their priors.
pub(crate) fn replacements(
    node: Node<'_>,
    choices: impl IntoIterator<Item = (Code, f64)>,
) -> impl Iterator<Item = Proposal> {
    let choices = choices.into_iter();
    choices.map(move |(code, prior)| replacement(node, &code, prior))
}

/// A [`replacement`] with a summary of its own.
pub(crate) fn rewrite(node: Node<'_>, code: &Code, prior: f64, summary: String) -> Proposal {
    // What holds together by itself needs no parentheses.
    let whole = expr::with_parentheses(node)
        .last()
        .filter(|_| code.precedence == Precedence::TIGHT);
    Proposal::new(
        [code.replacing(whole.unwrap_or(node))],
        discounted(node, prior),
        summary,
    )
}

/// The proposal to join `test` to `condition` by `operator`.
pub(crate) fn further_test(
    condition: Node<'_>,
    operator: &str,
    test: &Code,
    prior: f64,
) -> Proposal {
    let summary = format!("also test {}", quoted(&test.text));
    let joined = Code::of(condition).binary(operator, test);
    rewrite(condition, &joined, prior, summary)
}

/// The summary of a change of one token within `context`.
pub(crate) fn substitution(new: &str, old: &str, context: Node<'_>) -> String {
    let context = quoted(context.text());
    format!("use `{new}` instead of `{old}` in {context}")
}

/// `prior`, lowered where changing `node` would more likely hide a symptom than cure it.
pub(crate) fn discounted(node: Node<'_>, prior: f64) -> f64 {
    if expr::is_asserted(node) {
        prior * 0.25
    } else {
        prior
    }
}

/// Code in a sentence.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", expr::abridged(text))
}
