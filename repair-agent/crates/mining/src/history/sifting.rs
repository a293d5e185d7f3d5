//! Rules most changes out by their tokens, since to parse a file costs many times more.

use repair_syntax::source::tokens;

use super::Reason;

/// No system writes more tokens than this in one patch.
const MOST_ADDED: usize = 200;

/// Why no system can turn the tokens `before` into the different ones `after`, if the tokens show that.
pub fn obstacle(before: &[&str], after: &[&str]) -> Option<Reason> {
    let (head, tail) = tokens::common_ends(before, after);
    let [old, new] = [before, after].map(|it| &it[head..it.len() - tail]);
    if tokens::surplus(new, old).len() > MOST_ADDED {
        return Some(Reason::Large);
    }
    let changes_outline = outline(before).ne(outline(after));
    changes_outline.then_some(Reason::Declarations)
}

/// The `tokens` that lie in no function's body.
fn outline<'a>(tokens: &[&'a str]) -> impl Iterator<Item = &'a str> {
    // Whether a signature is being read, the brackets that are open in it, and the braces that are open in its body.
    let (mut is_signature, mut brackets, mut braces) = (false, 0, 0);
    let next = tokens.iter().skip(1).map(Some).chain([None]);
    tokens.iter().zip(next).filter_map(move |(&token, next)| {
        let was_outside = braces == 0;
        match token {
            "{" if braces > 0 || is_signature => (is_signature, braces) = (false, braces + 1),
            "}" if braces > 0 => braces -= 1,
            "fn" if was_outside && next != Some(&"(") => (is_signature, brackets) = (true, 0),
            "[" => brackets += 1,
            "]" => brackets -= 1,
            ";" if brackets == 0 => is_signature = false,
            _ => {}
        }
        was_outside.then_some(token)
    })
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn only_a_small_change_in_a_body_gets_through() {
        let before = "trait T { fn a(); const N: u8 = 1; } struct S { f: fn() } fn g(v: [u8; 2]) { if x { h(3); } }";
        let long = format!("h({})", "y + ".repeat(150));
        for (old, new, reason) in [
            ("h(3)", "h(4)", None),
            ("h(3)", &long, Some(Reason::Large)),
            ("= 1", "= 2", Some(Reason::Declarations)),
            ("f: fn()", "f: u8", Some(Reason::Declarations)),
            ("u8; 2", "u8; 3", Some(Reason::Declarations)),
        ] {
            let after = before.replace(old, new);
            let [before, after] = [before, &after].map(|it| tokens::of(it).collect_vec());
            assert_eq!(obstacle(&before, &after), reason, "{new}");
        }
    }
}
