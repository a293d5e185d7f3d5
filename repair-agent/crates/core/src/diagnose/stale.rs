//! Tests that a deliberate change has left behind: the signs of one, and what its assertion would now say.

use itertools::{Itertools, chain};
use repair_model::candidate::Part;
use repair_model::evidence::{Hunk, Regression};
use repair_model::fault::Symptom;
use repair_syntax::source::{Edit, Kind, Node, Program, expr, hunks, tokens};

use super::assertion::{Assertion, Side};

/// What shows that a change was meant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Intent {
    /// It gives only a text or a constant another value, which nobody does in passing.
    Data,
    /// This test came with it, and fails without it.
    Test(String),
    /// The docs of the code changed with it.
    Docs,
}

impl Intent {
    /// That of the change behind `regression`, if there is a sign of any.
    pub fn of(program: &Program, regression: &Regression) -> Option<Self> {
        let undoing = &regression.undoing;
        let docs = |text: &str| {
            Vec::from_iter(
                text.lines()
                    .map(str::trim)
                    .filter(|it| it.starts_with("///"))
                    .map(str::to_owned),
            )
        };
        let mut documenting = regression
            .change
            .iter()
            .filter(|it| docs(&it.undo.text) != docs(it.text(program)));
        let is_about_undoing = |hunk: &Hunk| {
            let items = program[hunk.file].root().descendants();
            let mut functions = items.filter(|it| it.kind() == Kind::Function && hunk.touches(*it));
            functions.any(|function| undoing.iter().any(|it| it.touches(function)))
        };
        if !undoing.is_empty() && regression.breaking.iter().all(|it| is_data(program, it)) {
            Some(Self::Data)
        } else if let Some(test) = &regression.needed_by {
            Some(Self::Test(test.clone()))
        } else {
            documenting.any(is_about_undoing).then_some(Self::Docs)
        }
    }

    /// It in words.
    pub fn sentence(&self) -> String {
        let sign = match self {
            Self::Data => "it only gives a text or a constant another value".to_owned(),
            Self::Test(name) => format!("`{name}` came with it and fails without it"),
            Self::Docs => "the function's docs changed with it".to_owned(),
        };
        format!("the change looks deliberate, as {sign}; so the test may be stale")
    }
}

/// Whether `hunk` only puts strings in place of strings, or literals in place of a constant's.
fn is_data(program: &Program, hunk: &Hunk) -> bool {
    let mut definitions = program.definition_places();
    let is_constant = definitions.any(|(_, file, range)| hunk.overlaps(*file, range));
    let is_value = |text: &str| {
        let token = tokens::of(text).exactly_one().unwrap_or_default();
        token.contains('"')
            || (is_constant && token.starts_with(|it: char| it.is_ascii_digit() || it == '\''))
    };
    let text = hunk.text(program);
    let edits = hunks::token_edits(&hunk.undo.text, text);
    edits
        .iter()
        .all(|it| is_value(&it.text) && is_value(&text[it.range.clone()]))
}

/// Edits with which the `test` that shows `symptom` might expect what it now gets, best first.
pub fn updates(program: &Program, symptom: &Symptom, test: Option<Node<'_>>) -> Vec<Part> {
    let Some(assertion) = Assertion::of(program, symptom) else {
        return Vec::new();
    };
    let oriented = assertion.oriented();
    let [left, right] = assertion.sides;
    let [found, expected] = oriented.unwrap_or([left, right]);
    let written = oriented.map(|_| expected.code);
    let swapped = |scope: Node<'_>| (scope.file.id, swapped(scope, expected.value, found.value));
    let whole = written.map(|it| (it.file.id, Some(vec![rewritten(expected, found.value)])));
    let all = chain!(written.map(swapped), test.map(swapped), whole);
    let parts = all.filter_map(|(file, edits)| {
        Some(Part {
            file,
            edits: edits?,
        })
    });
    parts.unique().collect()
}

/// The edits that turn the tokens by which `expected` differs from `found`, if `scope` has each just once.
fn swapped(scope: Node<'_>, expected: &str, found: &str) -> Option<Vec<Edit>> {
    let [expected, found] = [expected, found].map(|it| tokens::of(it).collect_vec());
    let swap = |(old, new): (&&str, &&str)| {
        let is_old = |token: &str| {
            token == *old || expr::integer(token).is_some_and(|it| it.to_string() == *old)
        };
        let places = tokens::spanned(scope.text()).filter(|(_, token)| is_old(token));
        let (at, token) = places.exactly_one().ok()?;
        let start = scope.range().start + at;
        Some(Edit::replace(start..start + token.len(), *new))
    };
    let pairs = expected.iter().zip(&found).filter(|(old, new)| old != new);
    let edits: Vec<_> = pairs.map(swap).collect::<Option<_>>()?;
    let edits = edits
        .into_iter()
        .sorted_by_key(|it| it.range.start)
        .collect_vec();
    let is_sound = expected.len() == found.len() && edits.iter().map(|it| &it.range).all_unique();
    (is_sound && !edits.is_empty()).then_some(edits)
}

/// Writes `found` for all of the `expected` side, as the same kind of list.
fn rewritten(expected: Side<'_>, found: &str) -> Edit {
    let mut leads = ["vec!", "&"].into_iter().filter(|_| found.starts_with('['));
    let lead = leads.find(|it| expected.code.text().starts_with(it));
    Edit::replace(
        expected.code.range(),
        [lead.unwrap_or_default(), found].concat(),
    )
}

#[cfg(test)]
mod tests {
    use repair_model::fault::Fault;
    use repair_model::findings::FaultKind;
    use repair_syntax::source::{SiteId, apply};

    use super::*;

    #[test]
    fn an_assertion_gets_the_value_that_it_now_meets_in_the_form_that_it_has() {
        for (body, left, right, expected) in [
            (
                "assert_eq!(f(9), Some(Money::new(1_190)));",
                "Some(Money { cents: 1200 })",
                "Some(Money { cents: 1190 })",
                "assert_eq!(f(9), Some(Money::new(1200)));",
            ),
            (
                "assert_eq!(\"é\".to_owned(), f(9));",
                "\"é\"",
                "\"a\\n\"",
                "assert_eq!(\"a\\n\".to_owned(), f(9));",
            ),
            (
                "assert_eq!(f(1), vec![1]);",
                "[1, 2]",
                "[1]",
                "assert_eq!(f(1), vec![1, 2]);",
            ),
            (
                "let sum = 7; assert_eq!(f(1), sum);",
                "8",
                "7",
                "let sum = 8; assert_eq!(f(1), sum);",
            ),
            ("let sum = 7; assert_eq!(f(7), sum);", "8", "7", ""),
        ] {
            let program = Program::of(&format!("#[test] fn t() {{ {body} }}"));
            let (assertion, test) = (program.find("assert_eq!"), program.find("fn t"));
            let symptom = Symptom {
                kind: FaultKind::Assertion,
                message: format!(
                    "assertion `left == right` failed\n  left: {left}\n right: {right}"
                ),
                place: Some((assertion.file.id, assertion.range())),
                ..Fault::at(SiteId(0)).symptom
            };
            let first = updates(&program, &symptom, Some(test)).into_iter().next();
            let text = first.map(|it| apply(&test.file.text, &it.edits));
            let expected =
                (!expected.is_empty()).then(|| format!("#[test] fn t() {{ {expected} }}"));
            assert_eq!(text, expected);
        }
    }

    #[test]
    fn new_data_and_new_docs_are_signs_of_intent_and_new_logic_is_none() {
        let old = "const RATE: u8 = 19;\n\n/// Adds.\nfn f() {\n\n    g(\"a\", n < 2);\n}\n";
        for (changes, expected) in [
            (&[("19", "20")][..], Some(Intent::Data)),
            (&[("\"a\"", "\"b\"")], Some(Intent::Data)),
            (&[("< 2", "< 3")], None),
            (&[("\"a\", n <", "\"b\", n <=")], None),
            (
                &[("< 2", "< 3"), ("Adds.", "Adds more.")],
                Some(Intent::Docs),
            ),
        ] {
            let new = changes
                .iter()
                .fold(old.to_owned(), |text, (from, to)| text.replace(from, to));
            let program = Program::of(&new);
            let change = Hunk::all(&program, program.find("fn f").file.id, old);
            let breaking = change.iter().filter(|it| it.is_code).cloned().collect_vec();
            let regression = Regression {
                undoing: breaking.clone(),
                breaking,
                change,
                ..Regression::default()
            };
            assert_eq!(Intent::of(&program, &regression), expected, "{new}");
        }
    }
}
