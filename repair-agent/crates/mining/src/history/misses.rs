//! Names small changes, so that those of one kind can be counted.

use itertools::Itertools;
use repair_syntax::source::diff::{self, Action};
use repair_syntax::source::{Kind, Node};

use super::ingredients::literal_kind;
use super::matching::is_in_body;

/// A small change is one kind of action, at most this often.
const MOST_ACTIONS: usize = 3;
const MOST_NODES: usize = 30;

/// What the change from `old` to `new` does, if it is small and lies in the bodies of functions.
pub fn name(old: Node<'_>, new: Node<'_>) -> Option<String> {
    let script = diff::script(old, new);
    let mut nodes = script
        .iter()
        .flat_map(|it| [it.old_node(), it.new_node()])
        .flatten();
    let is_small = |node: Node<'_>| node.descendants().count() <= MOST_NODES && is_in_body(node);
    let name = script.iter().copied().map(of_action).all_equal_value().ok();
    name.filter(|_| script.len() <= MOST_ACTIONS && nodes.all(is_small))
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
        Kind::Literal => literal_kind(node.text()),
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
    let letters = word.trim_start_matches('`');
    let begins_with_vowel = letters.starts_with(['a', 'e', 'i', 'o']);
    format!("{} {word}", if begins_with_vowel { "an" } else { "a" })
}
