//! What source is too much to parse. The parser and all that walks its trees recurse, so depth is measured first.

use super::tokens;

/// The longest file, in MiB.
const MOST_MIB: usize = 16;
/// The deepest nesting, as `depths` counts it.
const MOST_DEPTH: usize = 2048;
/// A stack on which source of that depth is safe, in a debug build too. Only what is used of it takes memory.
pub const STACK: usize = 128 << 20;

/// The words that can begin an expression or a type inside another, with no bracket or operator.
const NESTING: [&str; 12] = [
    "as", "become", "box", "break", "dyn", "for", "if", "impl", "match", "return", "while", "yield",
];

/// Says which limit `text` is past, if any.
pub fn check(text: &str) -> Result<(), String> {
    if text.len() > MOST_MIB << 20 {
        return Err(format!("it is longer than {MOST_MIB} MiB"));
    }
    match depths(text).find(|&(_, depth)| depth > MOST_DEPTH) {
        Some((offset, _)) => {
            let line = text[..offset].matches('\n').count() + 1;
            Err(format!("line {line} is nested more than {MOST_DEPTH} deep"))
        }
        None => Ok(()),
    }
}

/// What a pair of brackets holds.
#[derive(Default)]
struct Level {
    /// The depth at its start, to which each of its statements and members returns.
    start: usize,
    /// The depths of what may be open lists of generic arguments or a closure's parameters, whose commas end less.
    lists: Vec<usize>,
}

/// For the offset of each token, how deep the tree can be there at most.
///
/// Each operator and bracket may add a level, until its statement, item or member of a list ends.
fn depths(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let is_word =
        |token: &str| token.starts_with(|c: char| c.is_alphanumeric() || "_\"'".contains(c));
    let (mut level, mut outer, mut depth) = (Level::default(), Vec::new(), 0);
    let (mut tokens, mut previous) = (tokens::spanned(text).peekable(), "");
    std::iter::from_fn(move || {
        let (offset, token) = tokens.next()?;
        let next = tokens.peek().map_or("", |it| it.1);
        match (std::mem::replace(&mut previous, token), token) {
            (_, "(" | "[" | "{") => {
                depth += 1;
                let inner = Level {
                    start: depth,
                    lists: Vec::new(),
                };
                outer.push(std::mem::replace(&mut level, inner));
            }
            (_, ")" | "]" | "}") => {
                depth = std::mem::replace(&mut level, outer.pop().unwrap_or_default()).start;
                let begins_anew =
                    (is_word(next) || next == "#") && !matches!(next, "else" | "as" | "in");
                if token == "}" && begins_anew {
                    level.lists.clear();
                    depth = level.start;
                }
            }
            (_, ";") | ("=", ">") => {
                level.lists.clear();
                depth = level.start;
            }
            (_, ",") => depth = level.lists.last().copied().unwrap_or(level.start),
            (before, _) => {
                depth += usize::from(!is_word(token) || NESTING.contains(&token));
                let follows_operand = matches!(before, ")" | "]")
                    || is_word(before)
                        && !NESTING.contains(&before)
                        && !matches!(before, "move" | "async" | "mut" | "in");
                match token {
                    "<" => level.lists.push(depth),
                    "|" if !follows_operand => level.lists.push(depth),
                    ">" if before != "-" => _ = level.lists.pop(),
                    _ => {}
                }
            }
        }
        Some((offset, depth))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Program, diff};

    /// Code around an expression, and around a type.
    const NESTS: [(&str, &str); 20] = [
        ("(", ")"),
        ("[1, ", "]"),
        ("{ a; ", " }"),
        ("f(a, ", ")"),
        ("m!(", ")"),
        ("S { a: ", " }"),
        ("!", ""),
        ("&mut ", ""),
        ("return ", ""),
        ("a = ", ""),
        ("- - |a, b| ", ""),
        ("move |a: A<B>, b| ", ""),
        ("", " + 1"),
        ("", ".f()"),
        ("", "?"),
        ("", " as u8"),
        ("if a { b } else ", ""),
        ("match a { 0 => b, _ => ", " }"),
        ("if ", " { b } else { c }"),
        ("loop { fn g() { ", " } }"),
    ];
    const TYPE_NESTS: [(&str, &str); 4] = [
        ("A<B, ", ">"),
        ("&", ""),
        ("A<fn() -> B, ", ">"),
        ("(", ",)"),
    ];

    fn nested(times: usize) -> impl Iterator<Item = String> {
        let around = move |(head, tail): (&str, &str), core| {
            format!("{}{core}{}", head.repeat(times), tail.repeat(times))
        };
        let bodies = NESTS.map(|it| format!("fn f() {{ let _ = {}; }}", around(it, "{ x }")));
        bodies
            .into_iter()
            .chain(TYPE_NESTS.map(|it| format!("fn f(_: {}) {{}}", around(it, "x"))))
    }

    fn deepest(text: &str) -> usize {
        depths(text).map(|it| it.1).max().unwrap_or(0)
    }

    #[test]
    fn each_kind_of_nesting_is_counted_and_refused() {
        for text in nested(MOST_DEPTH + 1) {
            let error = Program::lone(&format!("\n{text}")).unwrap_err().to_string();
            let start = &text[..60];
            assert_eq!(error, "line 2 is nested more than 2048 deep", "{start}");
        }
        let error = check(&" ".repeat((MOST_MIB << 20) + 1)).unwrap_err();
        assert!(error.contains("16 MiB"));
    }

    /// What a level takes of the stack does not depend on the depth, so a sixteenth of both shows it.
    #[test]
    fn the_deepest_source_fits_the_stack() {
        let parse = || {
            for kind in 0..NESTS.len() + TYPE_NESTS.len() {
                let texts = (1..).map(|times| nested(times).nth(kind).unwrap());
                let allowed = texts.take_while(|it| deepest(it) <= MOST_DEPTH / 16);
                let text = allowed.last().unwrap();
                let (old, new) = (Program::of(&text), Program::of(&text.replace('x', "y")));
                assert_eq!(diff::script(old.root(), new.root()).len(), 1, "{text}");
            }
        };
        let thread = std::thread::Builder::new().stack_size(STACK / 16);
        thread.spawn(parse).unwrap().join().unwrap();
    }

    #[test]
    fn length_is_not_depth() {
        for (head, member, tail) in [
            ("const T: &[u8] = &[", "A::B | f(-1), ", "];"),
            ("struct S {", "#[a] pub a: Map<u8, Vec<&u8>>, ", "}"),
            ("fn f() {", "if a < b { c.d(); } ", "}"),
            ("fn f() { match a {", "(0, _) if a < b => { c } ", "} }"),
            ("", "#[inline] fn f<T>() -> &T {} ", ""),
        ] {
            let text = format!("{head}{}{tail}", member.repeat(100));
            assert!(deepest(&text) < 20, "{member}");
        }
    }
}
