//! Names small changes, so that those of one kind can be counted.

use itertools::Itertools;
use repair_syntax::source::diff::{self, Action};
use repair_syntax::source::{Kind, Node};

use super::ingredients::class;

/// A small change is one kind of action, at most this often.
const MOST_ACTIONS: usize = 3;
const MOST_NODES: usize = 30;

/// What the change from `old` to `new` does, if it is small and lies in the bodies of functions.
pub fn name(old: Node<'_>, new: Node<'_>) -> Option<String> {
    let script = diff::script(old, new);
    let nodes = || {
        script
            .iter()
            .flat_map(|it| it.old_node().into_iter().chain(it.new_node()))
    };
    let is_small = |it: Node<'_>| {
        it.descendants().count() <= MOST_NODES && it.ancestors().any(|it| it.kind() == Kind::Block)
    };
    let name = script
        .iter()
        .map(|&it| of_action(it))
        .all_equal_value()
        .ok();
    name.filter(|_| script.len() <= MOST_ACTIONS && nodes().all(is_small))
}

fn of_action(action: Action<'_>) -> String {
    match action {
        Action::Insert { new, .. } => format!("insert {}", noun(new)),
        Action::Delete { old } => format!("delete {}", noun(old)),
        Action::Move { old, .. } => format!("move {}", noun(old)),
        Action::Update { old, .. } if old.kind() == Kind::MethodCall => {
            "call another method".to_owned()
        }
        Action::Update { old, .. } => format!("change {}", noun(old)),
        Action::Replace { old, new } if diff::kept(new, old).is_some() => {
            format!("wrap code in {}", noun(new))
        }
        Action::Replace { old, new } if diff::kept(old, new).is_some() => {
            format!("take code out of {}", noun(old))
        }
        Action::Replace { old, new } => format!("replace {} by {}", noun(old), noun(new)),
    }
}

fn noun(node: Node<'_>) -> String {
    let word = match node.kind() {
        Kind::Statement => return node.child(0).map_or("a statement".to_owned(), noun),
        Kind::Literal => class(node.text()),
        Kind::Path => "name",
        Kind::Binary | Kind::Unary => "operation",
        Kind::Assign => "assignment",
        Kind::MethodCall => "method call",
        Kind::Call => "call",
        Kind::Macro => "macro call",
        Kind::Let => "`let`",
        Kind::If => "`if`",
        Kind::Try => "`?`",
        Kind::Return => "`return`",
        Kind::Match => "`match`",
        Kind::Arm => "match arm",
        Kind::Pattern | Kind::Binding => "pattern",
        Kind::Type => "type",
        Kind::Cast => "cast",
        Kind::Reference => "borrow",
        Kind::Field => "field",
        Kind::Item => "item",
        _ => "expression",
    };
    format!(
        "{} {word}",
        if word
            .trim_start_matches('`')
            .starts_with(['a', 'e', 'i', 'o'])
        {
            "an"
        } else {
            "a"
        }
    )
}
