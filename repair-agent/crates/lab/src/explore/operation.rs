//! One function as a driver calls it: the text of the call, its arguments, and its result.

use itertools::Itertools;
use repair_probe::Excuse;
use repair_syntax::source::{Function, Reach, Receiver, Ty};

use super::instances::{Bindings, Instances};
use super::panics;
use super::shape::{self, Access, Shape};
use super::shaper::Shaper;

/// The traits whose methods a test can call with a dot, and no import.
const IN_PRELUDE: [&str; 8] = [
    "Clone",
    "PartialEq",
    "PartialOrd",
    "Ord",
    "Iterator",
    "DoubleEndedIterator",
    "ExactSizeIterator",
    "Extend",
];

/// One function, with its type parameters chosen.
#[derive(Debug, Clone)]
pub(super) struct Operation {
    pub title: String,
    /// The call, with `$0`, `$1` and so on for its arguments.
    pub call: String,
    pub parameters: Vec<Shape>,
    pub result: Returns,
    pub excuses: Vec<Excuse>,
    /// Whether its first argument has a `len`.
    pub has_length: bool,
    /// `false` once the compiler has refused it. It keeps its place, so that sequences stay valid.
    pub compiles: bool,
}

/// What a driver does with a result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Returns {
    /// It joins the pool: the name of its type, and that of the `Option` or `Result` around it.
    Object(String, Option<String>),
    Integer,
    Truth,
    /// Its items are taken.
    Iterator,
    /// It would show a type's private state, which a right fix may change.
    Opaque,
    Nothing,
    Other,
}

impl Operation {
    /// Whether the call is written with a dot behind its first argument.
    pub fn is_method(&self) -> bool {
        self.call.starts_with("$0.")
    }

    /// Whether it takes only `&self`, and makes no object.
    pub fn is_observer(&self) -> bool {
        matches!(self.parameters[..], [Shape::Object(_, Access::Shared)])
            && !matches!(self.result, Returns::Object(..))
    }
}

/// The operation for `function` under `bindings`, or why there is none.
pub(super) fn operation(
    instances: Instances<'_>,
    function: &Function,
    bindings: Bindings,
) -> Result<Operation, String> {
    let written: Vec<_> = function.parameters.iter().map(|(_, ty)| ty).collect();
    let bindings = instances.bind(
        &function.generics,
        &[&written[..], &[&function.output]].concat(),
        bindings,
    );
    let owner = function
        .owner
        .as_ref()
        .map(|owner| instances.concrete(&owner.ty, &bindings));
    let receiver = function
        .receiver
        .zip(owner.as_ref())
        .map(|(receiver, ty)| match receiver {
            Receiver::Shared => Ty::new(&format!("&{ty}")),
            Receiver::Mutable => Ty::new(&format!("&mut {ty}")),
            Receiver::Owned => ty.clone(),
        });
    let of_trait = function.owner.as_ref().and_then(|it| it.of_trait.as_ref());
    let is_display = of_trait.is_some_and(|it| it.head() == "Display");
    let names = |ty: &Ty, generic: &Ty| ty.substitute(&[(generic.clone(), Ty::new("_"))]) != *ty;
    let is_generic = |ty: &Ty| {
        ty.as_str().contains("impl ") || function.generics.iter().any(|it| names(ty, &it.name))
    };
    let types = written
        .iter()
        .filter(|_| !is_display)
        .map(|ty| (instances.concrete(ty, &bindings), is_generic(ty)));
    let types: Vec<_> = receiver
        .map(|ty| (ty, false))
        .into_iter()
        .chain(types)
        .collect();
    let shape = |(ty, is_explicit): &(Ty, bool)| {
        Shaper {
            instances,
            is_explicit: *is_explicit,
        }
        .parameter(ty)
    };
    let parameters: Vec<_> = types
        .iter()
        .map(shape)
        .try_collect()
        .map_err(|ty| format!("no value of `{ty}` can be made"))?;

    let unnamed = |name| format!("`{name}` cannot be named");
    let spell = |ty: &Ty| instances.spell(ty).map_err(unnamed);
    let mut name = function.name.clone();
    if function
        .generics
        .iter()
        .any(|generic| !written.iter().any(|ty| names(ty, &generic.name)))
    {
        let chosen = function
            .generics
            .iter()
            .map(|it| spell(&instances.concrete(&it.name, &bindings)));
        name += &format!("::<{}>", chosen.try_collect::<_, Vec<_>, _>()?.join(", "));
    }
    let all = shape::holes(parameters.len());
    let has_dot = function.receiver.is_some()
        && matches!(parameters[0], Shape::Object(..))
        && owner.as_ref().is_some_and(|it| it.referent().is_none())
        && of_trait.is_none_or(|it| {
            is_display
                || (IN_PRELUDE.contains(&it.head())
                    && it.arguments().len() <= usize::from(it.head() == "Extend"))
        });
    let call = match (&owner, of_trait) {
        _ if is_display && has_dot => "$0.to_string()".to_owned(),
        _ if is_display => "ToString::to_string($0)".to_owned(),
        _ if has_dot => format!(
            "$0.{name}({})",
            all.trim_start_matches("$0").trim_start_matches(", ")
        ),
        (Some(ty), Some(of_trait)) => {
            let of_trait = if of_trait.arguments().is_empty() {
                of_trait.clone()
            } else {
                instances.concrete(of_trait, &bindings)
            };
            format!(
                "<{} as {}>::{name}({all})",
                spell(ty)?,
                instances
                    .spell_as(&of_trait.substitute(&[(Ty::new("Self"), ty.clone())]), true)
                    .map_err(unnamed)?
            )
        }
        (Some(ty), None) => format!("{}::{name}({all})", spell(ty)?.replacen('<', "::<", 1)),
        (None, _) => {
            let path = instances.program.public_path(&function.path());
            format!(
                "{}{}({all})",
                path.unwrap_or_default(),
                &name[function.name.len()..]
            )
        }
    };
    let output = match (&owner, function.output.as_str()) {
        _ if is_display => Ty::new("String"),
        (Some(ty), "Self::Output") => ty.clone(),
        (_, opaque) if opaque.starts_with("impl ") => function.output.clone(),
        _ => instances.concrete(&function.output, &bindings),
    };
    let lends = parameters
        .iter()
        .any(|it| matches!(it, Shape::Object(_, Access::Shared | Access::Mutable)));
    let has_length = has_dot
        && owner.as_ref().is_some_and(|ty| {
            instances
                .program
                .methods(ty)
                .any(|it| it.name == "len" && it.reach == Reach::World)
        });
    Ok(Operation {
        title: function.title(),
        call,
        parameters,
        result: returns(instances, &output, lends),
        excuses: panics::excuses(&function.docs),
        has_length,
        compiles: true,
    })
}

/// What to do with an `output`, of a call that may have been lent an object.
fn returns(instances: Instances<'_>, output: &Ty, lends: bool) -> Returns {
    let wrapper = ["Option", "Result"]
        .into_iter()
        .find(|&it| output.referent().is_none() && output.head() == it);
    let inner = wrapper
        .and_then(|_| output.arguments().into_iter().next())
        .unwrap_or_else(|| output.clone());
    let own = instances.declared(&inner);
    let impls = instances
        .program
        .impls()
        .iter()
        .filter(|it| it.ty.head() == output.head());
    let iterates = impls
        .filter_map(|it| it.of_trait.as_ref())
        .any(|it| it.is("Iterator"))
        || output.as_str().ends_with("::IntoIter")
        || (output.as_str().starts_with("impl ") && output.head().ends_with("Iterator"))
        || (own.is_none()
            && ["Iter", "IterMut", "IntoIter", "Chars", "Drain"].contains(&output.head()));
    let has_methods = instances.program.methods(&inner).any(|it| {
        it.receiver.is_some()
            && it.reach == Reach::World
            && it.owner.as_ref().is_some_and(|it| it.of_trait.is_none())
    });
    let is_object = instances.is_object(&inner);
    let can_stay = inner.referent().is_none()
        && !(lends && (own.is_some_and(|it| it.borrows) || inner.as_str().contains('&')));
    match () {
        () if iterates && output.referent().is_none() && !(can_stay && has_methods) => {
            Returns::Iterator
        }
        () if is_object && can_stay => {
            Returns::Object(inner.head().to_owned(), wrapper.map(str::to_owned))
        }
        () if is_object && has_methods => Returns::Opaque,
        () if output.is("()") => Returns::Nothing,
        () if output.is_integer() => Returns::Integer,
        () if output.is("bool") => Returns::Truth,
        () => Returns::Other,
    }
}

/// The operations that `#[derive]` gives.
pub(super) fn derived(instances: Instances<'_>) -> Vec<Operation> {
    let mut operations = Vec::new();
    for declared in instances.program.types_of(instances.library) {
        let ty = instances.canonical(declared);
        let Some(spelled) = instances
            .spell(&ty)
            .ok()
            .filter(|_| instances.is_object(&ty))
        else {
            continue;
        };
        for derive in &declared.derives {
            let (name, call, parameters) = match derive.as_str() {
                "Default" => (
                    "default",
                    format!("{}::default()", spelled.replacen('<', "::<", 1)),
                    Vec::new(),
                ),
                "Clone" => (
                    "clone",
                    "$0.clone()".to_owned(),
                    vec![Shape::Object(spelled.clone(), Access::Shared)],
                ),
                _ => continue,
            };
            let (title, result) = (
                format!("{}::{name}", ty.head()),
                Returns::Object(ty.head().to_owned(), None),
            );
            operations.push(Operation {
                title,
                call,
                parameters,
                result,
                excuses: Vec::new(),
                has_length: false,
                compiles: true,
            });
        }
    }
    operations
}
