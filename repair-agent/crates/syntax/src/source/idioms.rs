//! Writes new code as people do, and as clippy asks: `a > b` and not `a - 1 >= b`.

use std::ops::Range;

use super::expr::{self, Code};
use super::{Edit, File, Kind, Node, Program, apply, apply_within};

/// `edits` of `file`, with each expression that they touch in its plainest form.
pub fn tidied(file: &File, edits: &[Edit]) -> Vec<Edit> {
    let tidy = |edit: &Edit| {
        let is_operation = |it: &Node<'_>| {
            matches!(
                it.kind(),
                Kind::Binary | Kind::Unary | Kind::Paren | Kind::Range | Kind::Literal
            )
        };
        let changed = file.covering(&edit.range);
        let around = changed.ancestors().skip(1).take_while(is_operation).last();
        let whole = around
            .or(Some(changed).filter(is_operation))
            .map_or(edit.range.clone(), Node::range);
        let is_alone = edits
            .iter()
            .all(|it| it == edit || it.range.end < whole.start || whole.end < it.range.start);
        let edited = apply_within(&file.text, whole.clone(), std::slice::from_ref(edit));
        let start = edit.range.start - whole.start;
        let plain = plainer(&edited, start..start + edit.text.len()).filter(|_| is_alone)?;
        Some(Edit::replace(whole, plain))
    };
    edits
        .iter()
        .map(|it| tidy(it).unwrap_or_else(|| it.clone()))
        .collect()
}

/// `code`, which is an expression or statements, if there is a plainer way to write its `new` part.
fn plainer(code: &str, new: Range<usize>) -> Option<String> {
    const HEAD: &str = "fn f() {";
    let signs = [".len() ", " 1", "!(", "!!", ".is_none()", ".is_some()"];
    if !signs.iter().any(|it| code.contains(it)) {
        return None;
    }
    let program = Program::lone(&format!("{HEAD}{code}\n}}")).ok()?;
    let file = program.files().next()?;
    let (start, end) = (HEAD.len() + new.start, HEAD.len() + new.end);
    let is_new = |it: &Node<'_>| it.range().start <= end && start <= it.range().end;
    let mut nodes = file.root().descendants().filter(is_new);
    let edit = nodes.find_map(|node| Some(plain(node)?.replacing(node)))?;
    let rewritten = edit.range.start - HEAD.len();
    let rewritten = rewritten..rewritten + edit.text.len();
    let text = apply(&file.text, &[edit]);
    let code = &text[HEAD.len()..text.len() - "\n}".len()];
    Some(plainer(code, rewritten).unwrap_or_else(|| code.to_owned()))
}

fn plain(node: Node<'_>) -> Option<Code> {
    let first = expr::unparenthesised(node.child(0)?);
    match (node.kind(), node.label()) {
        (Kind::Unary, "!") => match (first.kind(), first.label()) {
            (Kind::MethodCall, "is_none") => Some(Code::of(first.child(0)?).dot("is_some()")),
            (Kind::MethodCall, "is_some") => Some(Code::of(first.child(0)?).dot("is_none()")),
            // The other comparisons have no opposite for floats.
            (Kind::Binary, "==" | "!=") | (Kind::Unary, "!") => {
                Some(expr::negation(first, &|_| None))
            }
            _ => None,
        },
        (Kind::Binary, "+" | "-") => {
            let ((_, outer), (rest, inner)) = (offset(node), offset(first));
            (outer != 0 && outer == -inner).then(|| Code::of(rest))
        }
        (Kind::Binary, operator) if expr::is_comparison(operator) => {
            comparison(first, operator, node.child(1)?)
        }
        (Kind::Range, "..=") => match offset(node.child(1)?) {
            (end, -1) => Some(Code {
                text: format!("{}..{}", node.child(0)?.text(), Code::of(end).text),
                ..Code::of(node)
            }),
            _ => None,
        },
        (Kind::If, _)
            if first.label() == "is_none"
                && node.child(2).is_none()
                && node.parent_kind() == Some(Kind::Statement) =>
        {
            let only_leaves = expr::one_line(node.child(1)?.text()) == "{ return None; }";
            only_leaves.then(|| {
                Code::atom(format!(
                    "{};",
                    Code::of(first.child(0).unwrap_or(first))
                        .dot("as_ref()")
                        .tried()
                        .text
                ))
            })
        }
        _ => None,
    }
}

fn comparison(left: Node<'_>, operator: &str, right: Node<'_>) -> Option<Code> {
    if left.kind() == Kind::MethodCall && left.label() == "len" && left.child(1).is_none() {
        let is_empty = Code::of(left.child(0)?).dot("is_empty()");
        match (operator, right.text()) {
            ("==" | "<=", "0") | ("<", "1") => return Some(is_empty),
            ("!=" | ">", "0") | (">=", "1") => return Some(is_empty.negated()),
            _ => {}
        }
    }
    let ((a, ours), (b, theirs)) = (offset(left), offset(right));
    let operator = match (operator, ours - theirs) {
        (_, 0) if ours != 0 => operator,
        ("<=", 1) => "<",
        (">=", -1) => ">",
        (">", 1) => ">=",
        ("<", -1) => "<=",
        _ => return None,
    };
    Some(Code::of(a).binary(operator, &Code::of(b)))
}

/// `node` as something with 1, -1 or 0 added to it.
fn offset(node: Node<'_>) -> (Node<'_>, i8) {
    let node = expr::unparenthesised(node);
    match (node.kind(), node.label(), node.operands()) {
        (Kind::Binary, "+", Some((rest, one))) if one.text() == "1" => (rest, 1),
        (Kind::Binary, "-", Some((rest, one))) if one.text() == "1" => (rest, -1),
        _ => (node, 0),
    }
}

#[test]
fn an_edit_takes_the_plainest_form_and_leaves_the_rest_alone() {
    for (code, new, expected) in [
        ("a - 1 >= X", "b - 1", "a >= b"),
        ("ok && X <= b", "a + 1", "ok && a < b"),
        ("X + 1", "n - 1", "n"),
        ("v.len() > X", "0", "!v.is_empty()"),
        ("!X", "(a == b)", "a != b"),
        ("(0..=X).sum()", "n - 1", "(0..n).sum()"),
        ("X", "if a.is_none() { return None; } b", "a.as_ref()?; b"),
        ("a + 1 < X", "b", "a + 1 < b"),
        ("i < X && v.len() > 0", "n + 1", "i <= n && v.len() > 0"),
        ("m.len(key) > X", "0", "m.len(key) > 0"),
        ("g(v.len() == 0, X)", "\"é\"", "g(v.len() == 0, \"é\")"),
    ] {
        let program = Program::of(&format!("fn f() {{ {code} }}"));
        let node = program.find("X");
        let edits = tidied(node.file, &[Edit::replace(node.range(), new)]);
        assert_eq!(
            apply(&node.file.text, &edits),
            format!("fn f() {{ {expected} }}")
        );
    }
}
