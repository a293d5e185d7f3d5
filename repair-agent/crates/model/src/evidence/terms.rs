//! Terms: the expressions that can be read at a site without changing anything.
//!
//! Probes record their values, explanations speak of them, and fixes are built from them.

use repair_syntax::source::expr::Code;
use repair_syntax::source::{
    ClauseKind, Function, Kind, Node, NodeId, Program, Receiver, SiteId, Ty,
};

use super::Types;

/// The most terms at one site; those nearest to a variable are kept. A probe names each with one byte.
const MOST: usize = 96;

/// The most variants of an enum that become terms.
const MOST_STATES: usize = 6;

/// A variable, or a field or a query reached from one.
#[derive(Debug, Clone)]
pub struct Term {
    /// How it is written.
    pub code: Code,
    /// Its type.
    pub ty: Ty,
    /// The binding that it starts from.
    pub root: NodeId,
    /// How many fields and calls lie between that and it.
    pub depth: usize,
    /// Whether it ends in a call, and so is a value and not a place.
    pub is_call: bool,
    /// Whether it calls an observer of the program's own, which may panic.
    pub is_observed: bool,
}

impl Term {
    /// A `value` of it as Rust writes it. The probes record booleans and characters as numbers.
    pub fn written(&self, value: i128) -> String {
        let character = u32::try_from(value).ok().and_then(char::from_u32);
        match (self.ty.peeled().as_str(), character) {
            ("bool", _) => (value != 0).to_string(),
            ("char", Some(it)) => format!("{it:?}"),
            _ => value.to_string(),
        }
    }
}

/// The terms at `site`, shortest first.
pub fn at(program: &Program, types: &Types, site: SiteId) -> Vec<Term> {
    let variable = |binding: Node<'_>| {
        Some(Term {
            code: Code::atom(binding.label()),
            ty: types.of(binding)?.clone(),
            root: binding.id(),
            depth: 0,
            is_call: false,
            is_observed: false,
        })
    };
    let scope = program.scope(site);
    let mut terms: Vec<_> = scope.into_iter().filter_map(variable).collect();
    let current = &program[program[site].function];
    let mut next = 0;
    while let Some(term) = terms.get(next).filter(|_| terms.len() < MOST) {
        terms.extend(parts(program, current, &term.clone()));
        next += 1;
    }
    terms.truncate(MOST);
    terms
}

/// Whether `method` looks like a query: it takes only `&self`, has no precondition, and seems to have no effect.
pub fn is_observer(program: &Program, method: &Function) -> bool {
    const EFFECTS: [&str; 14] = [
        "lock",
        "read",
        "write",
        "borrow_mut",
        "set",
        "replace",
        "store",
        "swap",
        "fetch",
        "send",
        "recv",
        "wait",
        "println",
        "eprintln",
    ];
    let has_effect = |node: Node<'_>| {
        let verb = node.label().split('_').next().unwrap_or_default();
        matches!(node.kind(), Kind::MethodCall | Kind::Macro)
            && (EFFECTS.contains(&node.label()) || verb == "fetch")
    };
    let is_total = program.clauses(method, ClauseKind::Require).count() == 0;
    method.is_query
        || (method.receiver == Some(Receiver::Shared)
            && method.parameters.is_empty()
            && is_total
            && !(method.is_unsafe || method.is_async || method.output.is("()"))
            && !program.node(method.body).descendants().any(has_effect))
}

/// Whether `method` is a command that a fix may call: it takes only `&mut self`.
pub fn is_command(method: &Function) -> bool {
    method.receiver == Some(Receiver::Mutable)
        && method.parameters.is_empty()
        && !(method.is_unsafe || method.is_async || method.is_test || method.name == "drop")
}

/// The terms that are one step further than `term`.
fn parts(program: &Program, current: &Function, term: &Term) -> Vec<Term> {
    if term.depth > 2 {
        return Vec::new();
    }
    let part = |code, ty, is_call| Term {
        code,
        ty,
        root: term.root,
        depth: term.depth + 1,
        is_call,
        is_observed: term.is_observed,
    };
    let call = |name: &str, ty| part(term.code.dot(&format!("{name}()")), ty, true);
    let mut parts = Vec::new();
    for variant in program.variants(&term.ty).iter().take(MOST_STATES) {
        let mut pattern = format!("{}::{}", term.ty.head(), variant.name);
        if !variant.fields.is_empty() {
            pattern += " { .. }";
        }
        let code = Code::atom(format!("matches!({}, {pattern})", term.code.text));
        parts.push(part(code, Ty::new("bool"), true));
    }
    if term.is_call {
        if term.ty.as_str().starts_with('(') {
            for (position, ty) in term.ty.arguments().iter().cloned().enumerate() {
                parts.push(part(term.code.dot(&position.to_string()), ty, true));
            }
        }
        return parts;
    }
    if let Some(referent) = term.ty.referent().filter(Ty::is_scalar) {
        parts.push(Term {
            depth: term.depth,
            ..part(Code::atom(format!("*{}", term.code.text)), referent, false)
        });
    }
    if term.ty.is_collection() {
        parts.push(call("len", Ty::new("usize")));
        parts.push(call("is_empty", Ty::new("bool")));
    } else if term.ty.is_float() {
        parts.extend(["is_nan", "is_finite"].map(|it| call(it, Ty::new("bool"))));
    } else if term.ty.head() == "Option" {
        parts.push(call("is_none", Ty::new("bool")));
    }
    if term.depth < 2 {
        let fields = program.fields(&term.ty, current.node.file).into_iter();
        parts.extend(fields.map(|(name, ty)| part(term.code.dot(&name), ty, false)));
        let observers = program.methods(&term.ty).filter(|&method| {
            let is_recursive = method.node == current.node && term.code.text == "self";
            !is_recursive
                && program.may_use(current.node.file, method.reach, method.node.file)
                && is_observer(program, method)
                && meets_bounds(current, method, &term.ty)
        });
        parts.extend(observers.map(|it| Term {
            is_observed: true,
            ..call(&it.name, program.instantiate(&it.output, it, &term.ty))
        }));
    }
    parts
}

/// Whether, within `current`, the type parameters in `ty` have the bounds that the impl of `method` asks for.
///
/// A probe that does not compile costs a whole build.
fn meets_bounds(current: &Function, method: &Function, ty: &Ty) -> bool {
    let Some(owner) = &method.owner else {
        return true;
    };
    let of_impl = current.owner.iter().flat_map(|it| &it.generics);
    let in_scope: Vec<_> = current.generics.iter().chain(of_impl).collect();
    let mut pairs = owner.ty.bindings(ty).into_iter();
    pairs.all(|(parameter, argument)| {
        let asked = owner.generics.iter().filter(|own| own.name == parameter);
        let asked = asked.flat_map(|generic| &generic.bounds);
        let given = || in_scope.iter().filter(|generic| generic.name == argument);
        let bounds = || given().flat_map(|generic| &generic.bounds);
        let has = |bound: &Ty| bounds().any(|known| known.head() == bound.head());
        given().next().is_none() || asked.filter(|bound| !bound.is("Sized")).all(has)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms_at(program: &Program, text: &str) -> impl Iterator<Item = Term> {
        let site = program.site_around(program.find(text)).unwrap();
        at(program, &Types::of_all(program), site).into_iter()
    }

    #[test]
    fn terms_reach_fields_lengths_and_queries_but_no_effects() {
        let program = Program::of(
            "struct S { items: Vec<u8>, next: Cell<u8> }
             impl S {
                 fn full(&self) -> bool { true }
                 #[require(self.full())] fn last(&self) -> u8 { 0 }
                 fn fresh(&self) -> u8 { self.next.replace(0) }
                 fn f(&mut self, n: &usize) { HERE; }
             }",
        );
        let scalars = terms_at(&program, "HERE").filter(|it| it.ty.is_scalar());
        let names = scalars.map(|it| it.code.text).collect::<Vec<_>>().join(" ");
        let expected = "*n self.full() self.items.len() self.items.is_empty()";
        assert_eq!(names, expected);
    }

    #[test]
    fn a_query_of_a_more_demanding_impl_is_no_term() {
        let program = Program::of(
            "impl<T> Bag<T> { fn size(&self) -> usize { 0 } fn plain(&self) { a(); } }
            impl<U: Ord> Bag<U> { fn is_sorted(&self) -> bool { true } fn ordered(&self) { b(); } }",
        );
        let names = |text| Vec::from_iter(terms_at(&program, text).map(|term| term.code.text));
        assert_eq!(names("a()"), ["self", "self.size()"]);
        assert_eq!(names("b()"), ["self", "self.size()", "self.is_sorted()"]);
    }
}
