//! A failed `assert_eq!`: the code and the value of each side, and which of them is expected.

use repair_model::fault::Symptom;
use repair_model::findings::FaultKind;
use repair_syntax::panic_log;
use repair_syntax::source::{Kind, Node, Program, expr};

/// One operand.
#[derive(Debug, Clone, Copy)]
pub struct Side<'a> {
    pub code: Node<'a>,
    /// As `Debug` writes it.
    pub value: &'a str,
}

/// Both.
#[derive(Debug)]
pub struct Assertion<'a> {
    /// The left, then the right.
    pub sides: [Side<'a>; 2],
}

impl<'a> Assertion<'a> {
    /// The one that fails with `symptom`, if that is how a test fails.
    pub fn of(program: &'a Program, symptom: &'a Symptom) -> Option<Self> {
        let place = symptom.place.as_ref();
        let (file, range) = place.filter(|_| symptom.kind == FaultKind::Assertion)?;
        let call = program[*file].covering(range);
        let (left, right) = call.operands().filter(|_| call.label() == "assert_eq")?;
        let values = panic_log::compared(&symptom.message)?;
        let sides = [(left, values[0]), (right, values[1])];
        Some(Self {
            sides: sides.map(|(code, value)| Side { code, value }),
        })
    }

    /// What was found, then what was expected, if the code shows which is which.
    pub fn oriented(&self) -> Option<[Side<'a>; 2]> {
        let [left, right] = self.sides;
        match [left, right].map(|it| is_given(it.code)) {
            [false, true] => Some([left, right]),
            [true, false] => Some([right, left]),
            _ => None,
        }
    }
}

/// Whether `side` is called what is expected, or is written out with literals, variants and constructors.
fn is_given(side: Node<'_>) -> bool {
    let is_computed = |node: Node<'_>| match node.kind() {
        Kind::Path => {
            let name = node.text().rsplit("::").next().unwrap_or_default();
            let constructs = expr::is_callee(node) && matches!(name, "new" | "from");
            name.starts_with(char::is_lowercase) && !constructs
        }
        Kind::MethodCall => !(node.label().starts_with("to_") || node.label() == "into"),
        _ => false,
    };
    side.text().contains("expected") || !side.descendants().any(is_computed)
}
