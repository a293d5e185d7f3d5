//! Laws that need no annotation, as operations that assert them.
//!
//! They are chosen by what the source seems to implement. One that does not compile is dropped in silence.

use itertools::Itertools;
use repair_probe::Excuse;
use repair_probe::wire::LAW;
use repair_syntax::source::{Declared, Ty};

use super::instances::Instances;
use super::operation::{Operation, ResultKind};
use super::round_trips;
use super::shape::{self, Access, ValueShape};

/// Why a law should hold.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Basis {
    /// The user has marked a function `#[law]`.
    Stated,
    /// The docs of a standard trait, or of the function, promise it.
    Promised,
    /// It is usual. One test must use a word of each list, and the law must hold for what the tests do.
    Usual(Vec<Vec<String>>),
    /// The types allow it. That it fails is no fault.
    Guessed,
}

/// A law of the standard traits: those that it needs, the method to blame, what it says, and its code.
type Row = (&'static str, &'static str, &'static str, &'static str);

const OF_TRAITS: [Row; 8] = [
    (
        "PartialEq",
        "eq",
        "`a == b` and `b == a` agree",
        "($0 == $1) == ($1 == $0)",
    ),
    (
        "PartialEq Eq Clone",
        "clone",
        "a clone equals its original",
        "$0.clone() == $0",
    ),
    (
        "PartialEq Eq Hash",
        "hash",
        "equal values have equal hashes",
        "$0 != $1 || hash_of(&$0) == hash_of(&$1)",
    ),
    (
        "PartialEq PartialOrd",
        "partial_cmp",
        "the order agrees with `==`",
        "($0 == $1) == ($0 <= $1 && $0 >= $1)",
    ),
    (
        "PartialOrd",
        "partial_cmp",
        "`a < b` and `b > a` agree",
        "($0 < $1) == ($1 > $0)",
    ),
    (
        "PartialOrd",
        "partial_cmp",
        "the order is transitive",
        "!($0 <= $1 && $1 <= $2) || $0 <= $2",
    ),
    (
        "PartialOrd Ord",
        "cmp",
        "`cmp` agrees with `partial_cmp`",
        "PartialOrd::partial_cmp(&$0, &$1) == Some(Ord::cmp(&$0, &$1))",
    ),
    (
        "Iterator Clone",
        "size_hint",
        SIZE_HINT,
        "keeps_size_hint($0.clone())",
    ),
];
const SIZE_HINT: &str = "`size_hint` and `len` agree with what is yielded";

const OPERATORS: [(&str, &str); 8] = [
    ("Add", "+"),
    ("Sub", "-"),
    ("Mul", "*"),
    ("Div", "/"),
    ("Rem", "%"),
    ("BitAnd", "&"),
    ("BitOr", "|"),
    ("BitXor", "^"),
];

/// The laws of a library whose functions are `operations`.
pub(super) fn of(instances: Instances<'_>, operations: &[Operation]) -> Vec<Operation> {
    let plain = operations
        .iter()
        .filter(|it| it.law.is_none() && !it.is_async);
    let plain = plain.collect_vec();
    let types = instances.program.types_of(instances.library);
    let mut laws = types
        .flat_map(|it| of_type(instances, it, &plain))
        .collect_vec();
    for operation in &plain {
        laws.extend(of_iterator(instances, operation));
        laws.extend(of_panics_section(operation));
    }
    laws.extend(round_trips::of(instances, &plain));
    laws
}

/// An operation that asserts `condition`, in which each object is a place.
pub(super) fn law(
    title: &str,
    statement: &str,
    condition: &str,
    parameters: Vec<ValueShape>,
    basis: Basis,
) -> Operation {
    Operation {
        title: title.to_owned(),
        call: format!("assert!({condition}, \"{LAW}{title}`: {statement}\")"),
        places: parameters.len(),
        parameters,
        // The function's own operation shows its panics, and knows which are documented.
        excuses: vec![Excuse::Always],
        law: Some(basis),
        ..Operation::EMPTY
    }
}

/// Whether the library has an impl of the trait `name` for `ty`, other than a derived one.
fn writes(instances: Instances<'_>, ty: &Ty, name: &str) -> bool {
    let mut impls = instances.program.impls().iter();
    impls.any(|it| it.ty.head() == ty.head() && it.of_trait.as_ref().map(Ty::head) == Some(name))
}

pub(super) fn implements(instances: Instances<'_>, ty: &Ty, name: &str) -> bool {
    let derives = instances.program.derives(ty).unwrap_or_default();
    derives.iter().any(|it| it == name) || writes(instances, ty, name)
}

fn of_type(
    instances: Instances<'_>,
    declared: &Declared,
    operations: &[&Operation],
) -> Vec<Operation> {
    let ty = &instances.canonical(declared);
    let Some(spelled) = instances.spell(ty).ok().filter(|_| instances.is_object(ty)) else {
        return Vec::new();
    };
    let title = |method: &str| format!("{}::{method}", ty.head());
    let law = |method: &str, statement: &str, condition: &str, basis| {
        let count = (0..)
            .take_while(|at| condition.contains(&format!("${at}")))
            .count();
        let objects = vec![ValueShape::Object(spelled.clone(), Access::Shared); count];
        law(&title(method), statement, condition, objects, basis)
    };
    let has_all = |traits: &str| traits.split(' ').all(|it| implements(instances, ty, it));
    let mut laws = Vec::new();
    for (traits, method, statement, condition) in OF_TRAITS {
        // A trait's method has docs of its own where its author means something else by it.
        let is_redefined =
            (instances.program.methods(ty)).any(|it| it.name == method && !it.docs.is_empty());
        // Derived impls keep their promises to each other.
        if !is_redefined
            && has_all(traits)
            && traits
                .split(' ')
                .any(|it| it != "Eq" && writes(instances, ty, it))
        {
            laws.push(law(method, statement, condition, Basis::Promised));
        }
    }
    let usual = || Basis::Usual(Vec::new());
    let has = |method| {
        operations
            .iter()
            .any(|it| it.title == title(method) && it.is_observer())
    };
    if has("len") && has("is_empty") {
        let condition = "$0.is_empty() == ($0.len() == 0)";
        laws.push(law(
            "is_empty",
            "`is_empty` agrees with `len`",
            condition,
            usual(),
        ));
    }
    if has("len") && has("iter") {
        let condition = "$0.len() > 1000 || $0.iter().take(1001).count() == $0.len()";
        laws.push(law(
            "len",
            "`len` agrees with what `iter` yields",
            condition,
            usual(),
        ));
    }
    if has("len") && has_all("Eq Clone IntoIterator FromIterator") {
        let condition =
            format!("$0.len() > 1000 || $0.clone().into_iter().collect::<{spelled}>() == $0");
        laws.push(law(
            "from_iter",
            "collecting its items gives an equal value",
            &condition,
            usual(),
        ));
    }
    for (name, sign) in OPERATORS {
        if has_all(&format!("Eq Clone {name} {name}Assign")) {
            let method = format!("{}_assign", name.to_lowercase());
            let condition = format!(
                "{{ let mut it = $0.clone(); it {sign}= $1.clone(); it == $0.clone() {sign} $1.clone() }}"
            );
            let statement = format!("`{sign}=` agrees with `{sign}`");
            laws.push(law(&method, &statement, &condition, usual()));
        }
    }
    laws
}

/// The call of `operation`, for a template in which each object is a place.
pub(super) fn on_places(operation: &Operation) -> String {
    let argument = |(at, shape): (usize, &ValueShape)| match shape {
        ValueShape::Object(_, Access::Shared) if at >= operation.places => format!("&${at}"),
        ValueShape::Object(_, Access::Mutable) if at >= operation.places => format!("&mut ${at}"),
        _ => format!("${at}"),
    };
    let arguments = operation.parameters.iter().enumerate().map(argument);
    shape::fill(&operation.call, &arguments.collect_vec())
}

/// Those of an iterator of the library's own that `operation` returns.
fn of_iterator(instances: Instances<'_>, operation: &Operation) -> Vec<Operation> {
    let Operation {
        title,
        parameters,
        output: Some(output),
        ..
    } = operation
    else {
        return Vec::new();
    };
    if operation.result != ResultKind::Iterator || !writes(instances, output, "Iterator") {
        return Vec::new();
    }
    let call = on_places(operation);
    let law = |statement, condition: String| {
        law(
            title,
            statement,
            &condition,
            parameters.clone(),
            Basis::Promised,
        )
    };
    let mut laws = vec![law(SIZE_HINT, format!("keeps_size_hint({call})"))];
    if operation.is_observer() && writes(instances, output, "DoubleEndedIterator") {
        let condition = format!("ends_meet({call}, {call})");
        laws.push(law(
            "`next_back` yields what `next` does, from the other end",
            condition,
        ));
    }
    laws
}

/// That a method panics for an index past the length, if its docs say so.
fn of_panics_section(operation: &Operation) -> Option<Operation> {
    let is_bound = |it: &Excuse| matches!(it, Excuse::AtLength | Excuse::PastLength);
    let is_index = |it: &ValueShape| matches!(it, ValueShape::Number(ty, _) if ty.is("usize"));
    let index = operation
        .parameters
        .iter()
        .positions(is_index)
        .exactly_one()
        .ok()?;
    let [ValueShape::Object(ty, _), others @ ..] = &operation.parameters[..] else {
        return None;
    };
    (operation.has_length && operation.excuses.iter().any(is_bound)).then(|| {
        let call = on_places(operation).replacen("$0", "it", 1);
        // A panic may leave the object broken, so the law uses it up.
        let parameters = [&[ValueShape::Object(ty.clone(), Access::Moved)], others].concat();
        // The end is a place to insert or split at, but there is no item to give.
        let gives_item = others.len() == 1
            && !matches!(
                operation.result,
                ResultKind::Nothing | ResultKind::Object(..) | ResultKind::Iterator
            );
        let is_strict = gives_item
            && operation.excuses.contains(&Excuse::AtLength)
            && !operation.name().starts_with("split");
        let within = if is_strict { "<" } else { "<=" };
        let condition =
            format!("${index} {within} $0.len() || panics($0, |it| {{ let _ = {call}; }})");
        let statement = "it panics for an index out of bounds, as its docs say";
        law(
            &operation.title,
            statement,
            &condition,
            parameters,
            Basis::Promised,
        )
    })
}

#[cfg(test)]
mod tests {
    use crate::explore::Api;

    fn laws(text: &str) -> Vec<String> {
        let laws = Api::of(text)
            .operations
            .into_iter()
            .filter(|it| it.law.is_some());
        laws.map(|it| it.call).collect()
    }

    const BAG: &str = "pub struct Bag(Vec<u8>); impl Bag { pub fn new() -> Self {} }";

    #[test]
    fn derived_impls_are_trusted_until_one_beside_them_is_written_out() {
        assert!(laws(&format!("#[derive(Clone, PartialEq, Eq, Hash)] {BAG}")).is_empty());
        let found = laws(&format!(
            "#[derive(Hash)] {BAG} impl PartialEq for Bag {{}} impl Eq for Bag {{}}"
        ));
        insta::assert_snapshot!(found.join("\n"), @r#"
        assert!(($0 == $1) == ($1 == $0), "law violated in `Bag::eq`: `a == b` and `b == a` agree")
        assert!($0 != $1 || hash_of(&$0) == hash_of(&$1), "law violated in `Bag::hash`: equal values have equal hashes")
        "#);
    }

    #[test]
    fn a_method_with_docs_of_its_own_makes_its_own_promises() {
        let with = |docs| {
            laws(&format!(
                "{BAG} impl PartialEq for Bag {{ {docs} fn eq(&self, other: &Self) -> bool {{}} }}"
            ))
        };
        assert_eq!(
            (with("").len(), with("/** Whether it is a part. */").len()),
            (1, 0)
        );
    }

    #[test]
    fn functions_whose_types_fit_make_a_round_trip() {
        let found = laws(
            "pub fn encode(bytes: &[u8]) -> String {} pub fn decode(text: &str) -> Option<Vec<u8>> {}
             pub fn width(text: &str) -> usize {}",
        );
        insta::assert_snapshot!(found.join("\n"), @r#"assert!(subject::decode(&subject::encode($0)).is_some_and(|back| back == $0), "law violated in `encode`: `decode` undoes `encode`")"#);
    }

    #[test]
    fn a_number_stands_for_a_value_only_where_one_is_made_from_it() {
        let found = laws(
            "#[derive(PartialEq, Eq)] pub struct Set(u8);
             impl Set { pub fn bits(&self) -> u8 {} pub fn from_bits(n: u8) -> Self {} pub fn with_room(n: u8) -> Self {} }",
        );
        assert!(
            found.len() == 1 && found[0].contains("`from_bits` undoes `bits`"),
            "{found:?}"
        );
    }

    #[test]
    fn an_item_is_out_of_bounds_at_the_length_and_a_place_to_insert_only_past_it() {
        let docs = "\n/// Panics if `at` is out of bounds.\n";
        let found = laws(&format!(
            "{BAG} impl Bag {{ pub fn len(&self) -> usize {{}}
             {docs} pub fn take(&mut self, at: usize) -> u8 {{}} {docs} pub fn put(&mut self, at: usize, item: u8) {{}} }}"
        ));
        assert!(
            found[0]
                .starts_with("assert!($1 < $0.len() || panics($0, |it| { let _ = it.take($1); })")
        );
        assert!(found[1].starts_with("assert!($1 <= $0.len() ||"));
    }

    #[test]
    fn a_stated_law_is_called_as_it_is_if_it_can_be_named() {
        let text = "#[law] pub fn holds(n: u8) -> bool {} #[law] pub fn asserts(n: u8) {}
                    mod hidden { #[law] pub fn lost() {} }";
        let expected = [
            r#"assert!(subject::holds($0), "law violated in `holds`")"#,
            "subject::asserts($0)",
        ];
        assert_eq!(laws(text), expected);
        assert_eq!(Api::of(text).skipped[0].0, "lost");
    }
}
