//! Laws for pairs of functions of which one may undo the other.

use heck::ToSnakeCase;
use itertools::{Itertools, iproduct};
use repair_syntax::source::Ty;

use super::instances::Instances;
use super::laws::{Basis, implements, law, on_places};
use super::operation::Operation;
use super::shape::{self, Access, ValueShape};

/// More pairs than this fit by their types only by chance.
const MOST_PAIRS: usize = 12;

/// `there` turns a value into text, bytes or a number, and `back` takes that and gives such a value.
struct Pair<'a> {
    there: &'a Operation,
    back: &'a Operation,
    /// The type of the value, if it is one of the library's.
    own: Option<Ty>,
    /// The method that tests what is in the result of `back`, if that can fail.
    unwrapping: Option<&'static str>,
}

/// Those among `operations`.
pub(super) fn of(instances: Instances<'_>, operations: &[&Operation]) -> Vec<Operation> {
    let pairs = iproduct!(operations, operations)
        .filter_map(|(there, back)| Pair::of(instances, there, back));
    let laws = |pair: Pair<'_>| {
        [
            pair.of_any_value(instances),
            pair.of_parsed_value(instances),
        ]
    };
    pairs.take(MOST_PAIRS).flat_map(laws).flatten().collect()
}

impl<'a> Pair<'a> {
    fn of(instances: Instances<'_>, there: &'a Operation, back: &'a Operation) -> Option<Self> {
        let ([start], [middle]) = (&there.inputs[..], &back.inputs[..]) else {
            return None;
        };
        let (code, result) = (there.output.as_ref()?, back.output.as_ref()?);
        let (end, unwrapping) = match result.head() {
            "Option" => (result.arguments().first()?, Some("is_some_and")),
            "Result" => (result.arguments().first()?, Some("is_ok_and")),
            _ => (result, None),
        };
        let value = owned(start);
        let is_own = instances.declared(&value).is_some();
        // Most numbers only tell something of a value, as `len` does, and most constructors take one.
        let is_number = is_own && code.is_integer() && back.name().contains("from");
        let is_code = code.is("String") || code.is("Vec<u8>") || is_number;
        let fits = is_code && *code == owned(middle) && *end == value && there.title != back.title;
        let can_compare = !is_own || implements(instances, &value, "PartialEq");
        let is_taken = matches!(
            there.parameters[..],
            [ValueShape::Object(_, Access::Moved | Access::Mutable)]
        );
        (fits && can_compare && !is_taken).then(|| Self {
            there,
            back,
            own: is_own.then_some(value),
            unwrapping,
        })
    }

    /// That every value comes back. Many types have values that their text leaves out on purpose.
    fn of_any_value(&self, instances: Instances<'_>) -> Option<Operation> {
        let [first, second] = self.words().map(|it| it[0].clone());
        let owner = self.own.as_ref().map_or("", Ty::head);
        let name = format!("{owner} {second} undoes {first}").to_snake_case();
        if instances.program.functions().any(|(_, it)| it.name == name) {
            return None;
        }
        let ty = instances
            .spell(self.own.as_ref().unwrap_or(&self.there.inputs[0]))
            .ok()?;
        let body = self.condition(instances, "value");
        let function = format!("pub fn {name}(value: {ty}) -> bool {{\n    {body}\n}}");
        let basis = match self.own {
            Some(_) if self.unwrapping.is_some() => Basis::Guessed,
            _ => Basis::Usual(self.words().into()),
        };
        let (condition, parameters) = (
            self.condition(instances, "$0"),
            self.there.parameters.clone(),
        );
        Some(Operation {
            definition: Some((
                name,
                function.replace(&format!("{}::", instances.library), "crate::"),
            )),
            ..law(
                &self.there.title,
                &self.statement(),
                &condition,
                parameters,
                basis,
            )
        })
    }

    /// That a value which `back` has made comes back.
    fn of_parsed_value(&self, instances: Instances<'_>) -> Option<Operation> {
        self.own.as_ref().and(self.unwrapping)?;
        let inner = self.condition(instances, "value");
        let condition = format!("{}.into_iter().all(|value| {inner})", self.back.call);
        let basis = Basis::Usual(self.words().into());
        Some(law(
            &self.back.title,
            &self.statement(),
            &condition,
            self.back.parameters.clone(),
            basis,
        ))
    }

    /// That the `value` comes back.
    fn condition(&self, instances: Instances<'_>, value: &str) -> String {
        let sign = if self.back.inputs[0].referent().is_some() {
            "&"
        } else {
            ""
        };
        let code = shape::fill(&on_places(self.there), &[value.to_owned()]);
        let back = shape::fill(&self.back.call, &[format!("{sign}{code}")]);
        let condition = match self.unwrapping {
            Some(method) => format!("{back}.{method}(|back| back == {value})"),
            None => format!("{back} == {value}"),
        };
        let may_be_nan = match &self.own {
            Some(ty) => !implements(instances, ty, "Eq"),
            None => self.there.inputs[0].is_float(),
        };
        if may_be_nan {
            format!("{value}.ne(&{value}) || {condition}")
        } else {
            condition
        }
    }

    fn statement(&self) -> String {
        let [first, second] = self.words();
        format!("`{}` undoes `{}`", second[0], first[0])
    }

    /// The words by which a test calls each of the two.
    fn words(&self) -> [Vec<String>; 2] {
        [self.there, self.back].map(|it| {
            let words = match it.name() {
                "fmt" => vec!["to_string", "format"],
                "from_str" => vec!["from_str", "parse"],
                name => vec![name],
            };
            words.into_iter().map_into().collect()
        })
    }
}

fn owned(ty: &Ty) -> Ty {
    match ty.peeled() {
        it if it.is("str") => Ty::new("String"),
        it if it.is("[u8]") => Ty::new("Vec<u8>"),
        it => it,
    }
}
