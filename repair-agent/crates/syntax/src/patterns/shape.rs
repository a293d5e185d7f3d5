//! Matches a pattern's shapes against code, by structure.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::message::Words;
use super::snippet::{Snippet, wildcard};
use crate::source::expr::{self, unparenthesised};
use crate::source::{Kind, Node, NodeId, Ty, tokens};

/// Gives the type of an expression, where that is known.
pub type Typing<'a> = &'a dyn Fn(Node<'_>) -> Option<Ty>;

/// The code in which a panic arises.
#[derive(Debug)]
pub struct Shape {
    /// The operation that panics.
    pub operation: Snippet,
    /// Other code that the same function must hold.
    pub context: Vec<Snippet>,
    /// For some wildcards, the types that they may have.
    pub types: BTreeMap<String, Vec<String>>,
    /// For some, how they may be spelled.
    pub names: BTreeMap<String, Vec<String>>,
}

/// How a shape lies on some code.
#[derive(Debug, Clone, Default)]
pub struct Match<'a> {
    /// The code of the operation, then that of each context.
    pub roots: Vec<Node<'a>>,
    /// The code of each node of the shape, by the place of its snippet in `roots` and by its id.
    pub nodes: BTreeMap<(usize, NodeId), Node<'a>>,
    /// What each wildcard stands for.
    pub words: Words,
    /// How many restrictions on types could not be checked.
    pub doubts: i32,
}

struct Matcher<'a> {
    shape: &'a Shape,
    typing: Typing<'a>,
}

impl Shape {
    /// How it lies on the function around `operation`, if it does. The nearest context counts.
    pub fn at<'a>(&self, operation: Node<'a>, typing: Typing<'_>) -> Option<Match<'a>> {
        let operation = unparenthesised(operation);
        let matcher = Matcher {
            shape: self,
            typing,
        };
        let mut found = matcher.root(&self.operation, operation, Match::default())?;
        for context in &self.context {
            let mut around = operation.ancestors();
            let function = around.find(|it| it.kind() == Kind::Function)?;
            let distance = |node: &Node<'_>| {
                let bytes = node.range().start.abs_diff(operation.range().start);
                (!node.holds(&operation.range()), bytes)
            };
            let nodes = function.descendants().filter(|it| it.kind() != Kind::Paren);
            let mut nodes = nodes.sorted_by_key(distance);
            found = nodes.find_map(|node| matcher.root(context, node, found.clone()))?;
        }
        Some(found)
    }

    /// How much it says: of two shapes that match, the one that says more describes the scenario better.
    pub fn detail(&self) -> usize {
        let snippets = [&self.operation].into_iter().chain(&self.context);
        let nodes = snippets.flat_map(|it| it.only().descendants());
        nodes.filter(|it| wildcard(it.text()).is_none()).count() + self.names.len()
    }
}

/// How the code that a wildcard stands for is written where it is used.
pub fn spelling(node: Node<'_>) -> &str {
    let name = node
        .descendants()
        .take(2)
        .find(|it| it.kind() == Kind::Binding && it.range().start == node.range().start);
    name.filter(|_| matches!(node.kind(), Kind::Pattern | Kind::Binding))
        .map_or(node.text(), Node::label)
}

impl Matcher<'_> {
    fn root<'a>(
        &self,
        snippet: &Snippet,
        code: Node<'a>,
        mut found: Match<'a>,
    ) -> Option<Match<'a>> {
        found.roots.push(code);
        self.unify(snippet.only(), code, found)
    }

    fn unify<'a>(
        &self,
        shape: Node<'_>,
        code: Node<'a>,
        mut found: Match<'a>,
    ) -> Option<Match<'a>> {
        let (shape, code) = (unparenthesised(shape), unparenthesised(code));
        let key = (found.roots.len() - 1, shape.id());
        found.nodes.insert(key, code);
        if let Some(name) = wildcard(shape.text()) {
            return self.bind(name, spelling(code), self.typed(name, code, found)?);
        }
        let shapes = shape.children().collect_vec();
        let codes = code.children().collect_vec();
        match (shape.kind(), code.kind()) {
            (Kind::Binary, Kind::Binary | Kind::Assign) => self.operation(shape, code, found),
            (ours, theirs) if ours != theirs => None,
            // `{ .. }` is a block around the operation, and `{}` is any block.
            (Kind::Block, _) => {
                (shapes.is_empty() || code.holds(&found.roots[0].range())).then_some(found)
            }
            (Kind::Literal, _) => {
                let value =
                    |literal: Node<'_>| expr::scalar(literal.text()).map(|(_, value)| value);
                let is_equal = value(shape).is_some_and(|it| Some(it) == value(code));
                (is_equal || shape.text() == code.text()).then_some(found)
            }
            (Kind::Path, _) => {
                let prefix = code.text().strip_suffix(shape.text())?;
                (prefix.is_empty() || prefix.ends_with("::")).then_some(found)
            }
            (Kind::Range, _) => self.range(shape, code, found),
            (Kind::MethodCall | Kind::Macro, _) => {
                let (name, arguments) = plain_call(code);
                let found = match wildcard(shape.label()) {
                    Some(method) => self.bind(method, name, found)?,
                    None => Some(found).filter(|_| shape.label() == name)?,
                };
                self.list(&shapes, &codes[..arguments], found)
            }
            (Kind::Call, _) => self.list(&shapes, &codes, found),
            // What a shape leaves out here, an `else` or the arms, may be anything.
            (Kind::If | Kind::Match, _) => self.list(&shapes, codes.get(..shapes.len())?, found),
            _ => self
                .list(&shapes, &codes, found)
                .filter(|_| tokens::own(shape) == tokens::own(code)),
        }
    }

    /// A last `..` among `shapes` stands for any further arguments.
    fn list<'a>(
        &self,
        shapes: &[Node<'_>],
        codes: &[Node<'a>],
        found: Match<'a>,
    ) -> Option<Match<'a>> {
        let (shapes, codes) = match shapes.split_last() {
            Some((last, others)) if last.text() == ".." => (others, codes.get(..others.len())?),
            _ => (shapes, codes),
        };
        let found = Some(found).filter(|_| shapes.len() == codes.len())?;
        let unify = |found, (&shape, &code)| self.unify(shape, code, found);
        shapes.iter().zip(codes).try_fold(found, unify)
    }

    /// `a += b` holds `a + b`; `b > a` is `a < b`, and `b + a` is `a + b`.
    fn operation<'a>(
        &self,
        shape: Node<'_>,
        code: Node<'a>,
        found: Match<'a>,
    ) -> Option<Match<'a>> {
        let ((left, right), (first, second)) = (shape.operands()?, code.operands()?);
        let is_assignment = code.kind() == Kind::Assign;
        let operator = if is_assignment {
            code.label().strip_suffix('=')?
        } else {
            code.label()
        };
        let mirrored = match operator {
            "<" => ">",
            ">" => "<",
            "<=" => ">=",
            ">=" => "<=",
            "+" | "*" | "==" | "!=" if !is_assignment => operator,
            _ => "",
        };
        let orders = [(operator, [first, second]), (mirrored, [second, first])].into_iter();
        orders
            .filter(|(it, _)| *it == shape.label())
            .find_map(|(_, codes)| self.list(&[left, right], &codes, found.clone()))
    }

    /// `..n` is `0..n`.
    fn range<'a>(
        &self,
        shape: Node<'_>,
        code: Node<'a>,
        mut found: Match<'a>,
    ) -> Option<Match<'a>> {
        fn ends(range: Node<'_>) -> (Option<Node<'_>>, Option<Node<'_>>) {
            let is_start = |it: &Node<'_>| it.range().start < range.label_range().start;
            let end = range.children().find(|it| !is_start(it));
            (range.children().find(is_start), end)
        }
        let ((start, end), (from, to)) = (ends(shape), ends(code));
        found = match (start, from) {
            _ if shape.label() != code.label() => return None,
            (Some(start), Some(from)) => self.unify(start, from, found)?,
            (Some(start), None) if start.text() != "0" => {
                self.bind(wildcard(start.text())?, "0", found)?
            }
            (None, Some(from)) if from.text() != "0" => return None,
            _ => found,
        };
        self.list(end.as_slice(), to.as_slice(), found)
    }

    fn bind<'a>(&self, name: &str, text: &str, mut found: Match<'a>) -> Option<Match<'a>> {
        let fits = |spelling: &String| match spelling.as_str() {
            "literal" => expr::scalar(text).is_some(),
            _ => tokens::same(spelling, text),
        };
        let allowed = self.shape.names.get(name);
        let is_allowed = allowed.is_none_or(|names| names.iter().any(fits));
        let entry = found.words.entry(name.to_owned());
        let known = entry.or_insert_with(|| text.to_owned());
        let [known, text] = [known.as_str(), text].map(|it| it.trim_start_matches(['&', '*']));
        (is_allowed && tokens::same(known, text)).then_some(found)
    }

    fn typed<'a>(&self, name: &str, code: Node<'_>, mut found: Match<'a>) -> Option<Match<'a>> {
        let Some(allowed) = self.shape.types.get(name) else {
            return Some(found);
        };
        let ty = (self.typing)(code).map(|it| it.peeled());
        match ty.filter(|it| !it.is("{integer}")) {
            Some(ty) => allowed.iter().any(|it| is_of(&ty, it)).then_some(found),
            None => {
                found.doubts += 1;
                Some(found)
            }
        }
    }
}

/// The name of a call in its plainest spelling, and how many of its children that keeps.
fn plain_call(call: Node<'_>) -> (&str, usize) {
    match call.label() {
        "expect" => ("unwrap", 1),
        "get" if call.child(1).is_some_and(|it| it.text() == "0") => ("first", 1),
        name => {
            let name = name.strip_prefix("debug_").unwrap_or(name);
            (name, call.children().count())
        }
    }
}

fn is_of(ty: &Ty, class: &str) -> bool {
    match class {
        "integer" => ty.is_integer(),
        "unsigned" => ty.is_unsigned(),
        "signed" => ty.is_integer() && !ty.is_unsigned(),
        "slice" => ty.head().starts_with('['),
        name => ty.head() == name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Program;

    fn words(operation: &str, context: &[&str], body: &str, at: &str) -> Option<String> {
        let parse = |text| Snippet::shape(text).unwrap();
        let shape = Shape {
            operation: parse(operation),
            context: context.iter().copied().map(parse).collect(),
            types: [("text".into(), vec!["str".into()])].into(),
            names: [("take".into(), vec!["pop".into(), "first".into()])].into(),
        };
        let program = Program::of(&format!("fn f(s: &str, v: &[u8]) {{ {body} }}"));
        let found = shape.at(program.find(at), &crate::source::scope::written_type)?;
        let words = found.words.iter();
        Some(words.map(|(name, text)| format!("{name}={text}")).join(" "))
    }

    #[test]
    fn equivalent_spellings_match() {
        for (shape, code, expected) in [
            ("$a.len() - 1", "(self.v.len()) - 1_usize", "a=self.v"),
            ("$a - $b", "n -= 2", "a=n b=2"),
            ("$a + 1", "1 + n", "a=n"),
            ("$a < $b", "x > y", "a=y b=x"),
            (
                "$a.$take().unwrap()",
                "v.get(0).expect(\"some\")",
                "a=v take=first",
            ),
            ("$text[$from..$to]", "s[..n]", "from=0 text=s to=n"),
            (
                "assert!($a, ..)",
                "debug_assert!(n > 0, \"{}\", n)",
                "a=n > 0",
            ),
            (
                "Duration::from_secs($a)",
                "std::time::Duration::from_secs(n)",
                "a=n",
            ),
        ] {
            let found = words(shape, &[], code, code);
            assert_eq!(found.as_deref(), Some(expected), "{code}");
        }
    }

    #[test]
    fn sets_and_repeated_wildcards_refuse() {
        for (shape, code) in [
            ("$a.$take().unwrap()", "v.last().unwrap()"),
            ("$text[$at]", "v[0]"),
            ("$a[$a.len()]", "v[s.len()]"),
            ("$a - 1", "1 - n"),
        ] {
            assert_eq!(words(shape, &[], code, code), None, "{code}");
        }
    }

    #[test]
    fn a_context_shares_the_wildcards_and_may_have_to_enclose() {
        let context = ["for $i in 0..=$end { .. }"];
        let in_body = |body| words("$a[$i]", &context, body, "v[k]");
        let enclosed = in_body("for k in 0..=n { g(v[k]); }");
        assert_eq!(enclosed.unwrap(), "a=v end=n i=k");
        assert_eq!(in_body("for k in 0..=n {} g(v[k]);"), None);
        assert_eq!(in_body("for j in 0..=n { g(v[k]); }"), None);
    }
}
