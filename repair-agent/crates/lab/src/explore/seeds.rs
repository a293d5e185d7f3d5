//! Reads the user's tests as call sequences, for exploration to start from.
//!
//! A reading may be rough: what it cannot tell is drawn at random, and an invalid call is skipped.

use std::collections::HashMap;
use std::iter::zip;

use repair_model::generated::Sequence;
use repair_probe::wire::{Step, Token};
use repair_syntax::source::{Kind, Node, NodeId, expr, scope};
use syn::Lit;

use super::Api;
use super::operation::{Operation, ResultKind};
use super::shape::ValueShape;

const LONGEST: usize = 40;
/// How often the body of a loop is read.
const ROUNDS: usize = 3;

/// Reads one test, and holds its calls so far.
struct SeedReader<'a> {
    api: &'a Api,
    steps: Sequence,
    /// For a call or a binding: the step that made its object, and the name of its type.
    objects: HashMap<NodeId, (usize, &'a str)>,
}

impl Api {
    /// The calls of this library in the body of a test.
    pub(super) fn seed(&self, body: Node<'_>) -> Sequence {
        let mut reader = SeedReader {
            api: self,
            steps: Vec::new(),
            objects: HashMap::new(),
        };
        reader.visit(body);
        reader.steps
    }
}

impl<'a> SeedReader<'a> {
    fn visit(&mut self, node: Node<'_>) {
        let is_loop = matches!(node.kind(), Kind::For | Kind::While);
        let rounds = if is_loop { ROUNDS } else { 1 };
        for _ in 0..rounds {
            node.children().for_each(|child| self.visit(child));
        }
        if let (Kind::Let, Some((pattern, value))) = (node.kind(), node.operands()) {
            self.objects
                .extend(pattern.child(0).map(Node::id).zip(self.object(value)));
        } else if let Some(name) = expr::callee_name(node).filter(|_| self.steps.len() < LONGEST) {
            self.call(node, name);
        }
    }

    fn call(&mut self, node: Node<'_>, name: &str) -> Option<()> {
        let callees = usize::from(node.kind() == Kind::Call);
        let arguments: Vec<_> = node.children().skip(callees).collect();
        let first = node.child(0)?;
        let receiver = self.object(first);
        let fits = |operation: &Operation| {
            let title = operation.title.as_str();
            let (owner, own) = title.rsplit_once("::").unwrap_or(("", title));
            let is_owner = match node.kind() {
                Kind::MethodCall => receiver.is_some_and(|(_, ty)| ty == owner),
                _ => first.text().contains(owner) || operation.call.starts_with('<'),
            };
            let has_arity = operation.parameters.len() == arguments.len();
            operation.compiles && !operation.is_implicit() && own == name && is_owner && has_arity
        };
        let position = self.api.operations.iter().position(fits)?;
        let operation = &self.api.operations[position];
        let (id, mut tokens) = (self.steps.len(), Vec::new());
        for (shape, argument) in operation.parameters.iter().zip(arguments) {
            if self.read(shape, argument, &mut tokens).is_none() {
                break;
            }
        }
        self.steps.push(Step {
            id,
            operation: position,
            tokens,
        });
        if let ResultKind::Object(ty, _) = &operation.result {
            self.objects.insert(node.id(), (id, ty));
        }
        Some(())
    }

    /// Adds the tokens of `node`; `None` if not even their number is known.
    fn read(&self, shape: &ValueShape, node: Node<'_>, tokens: &mut Vec<Token>) -> Option<()> {
        let node = bare(node);
        let is_negative = node.kind() == Kind::Unary && node.label() == "-";
        let unsigned = if is_negative { node.child(0)? } else { node };
        let literal = syn::parse_str(unsigned.text()).ok();
        // A token of the wrong kind asks for a random value.
        let token = match (shape, literal) {
            (ValueShape::Object(..), _) => self
                .object(node)
                .map_or(Token::Number(0), |(id, _)| Token::Object(id)),
            (ValueShape::Number(ty, _), Some(Lit::Int(it))) if ty.is_integer() => {
                Token::Number(it.base10_parse::<i128>().ok()? * if is_negative { -1 } else { 1 })
            }
            // Tests fill containers with whatever is handy, and drivers with integers.
            (ValueShape::Number(..) | ValueShape::Character, Some(Lit::Char(it))) => {
                Token::Number(u32::from(it.value()).into())
            }
            (ValueShape::Text | ValueShape::Bytes, Some(Lit::Str(it))) => Token::Text(it.value()),
            (ValueShape::Bytes, Some(Lit::ByteStr(it))) => {
                Token::Text(it.value().into_iter().map(char::from).collect())
            }
            (ValueShape::List(item), _) if matches!(node.kind(), Kind::Macro | Kind::Other) => {
                tokens.push(Token::Number(node.children().count() as i128));
                let mut items = node.children();
                return items.try_for_each(|child| self.read(item, child, tokens));
            }
            (ValueShape::List(_), _) => return None,
            (ValueShape::Forms(_), _) => {
                return match shape.only_parts()? {
                    [part] => self.read(part, node, tokens),
                    parts if parts.len() == node.children().count() => zip(parts, node.children())
                        .try_for_each(|(part, child)| self.read(part, child, tokens)),
                    _ => None,
                };
            }
            _ => Token::Object(0),
        };
        tokens.push(token);
        Some(())
    }

    fn object(&self, node: Node<'_>) -> Option<(usize, &'a str)> {
        let node = bare(node);
        let source = match node.kind() {
            Kind::Path => scope::resolve(node)?,
            _ => node,
        };
        self.objects.get(&source.id()).copied()
    }
}

/// `node` without what only lends, unwraps or converts it.
fn bare(node: Node<'_>) -> Node<'_> {
    let passes_on = match node.kind() {
        Kind::MethodCall => matches!(
            node.label(),
            "unwrap" | "expect" | "into" | "to_string" | "to_owned" | "to_vec"
        ),
        kind => matches!(kind, Kind::Paren | Kind::Reference | Kind::Try),
    };
    node.child(0).filter(|_| passes_on).map_or(node, bare)
}

#[cfg(test)]
mod tests {
    use repair_syntax::source::Program;

    use super::*;

    #[test]
    fn a_straight_test_reads_back_as_itself() {
        let text = r#"
            pub struct Log(Vec<i64>);
            impl Log {
                pub fn open(name: &str) -> Option<Self> {}
                pub fn add(&mut self, range: Range<i64>, more: Vec<u16>) {}
                pub fn join(&mut self, other: &Self) -> bool {}
            }
            #[test] fn t() {
                let mut a = Log::open("x").unwrap();
                a.add(-1..5, vec![7, 8]);
                assert!(a.join(&Log::open("y").unwrap()));
            }"#;
        let (api, program) = (Api::of(text), Program::of(text));
        let steps = api.seed(program.node(program.test_named("t").unwrap().body));
        let expected = r#"let mut log = Log::open("x").unwrap(); log.add(-1..5, vec![7, 8]); let log_2 = Log::open("y").unwrap(); log.join(&log_2)"#;
        assert_eq!(api.phrase(&steps), expected);
    }
}
