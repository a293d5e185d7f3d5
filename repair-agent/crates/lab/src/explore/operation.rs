//! One function as a driver calls it: the text of the call, its arguments, and its result.

use itertools::Itertools;
use repair_probe::Excuse;
use repair_probe::wire::LAW;
use repair_syntax::source::{Function, Reach, Receiver, Ty};

use super::instances::{Bindings, Instances};
use super::laws::Basis;
use super::shape::{self, Access, ValueShape};
use super::{panics, shaper};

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

/// The function that runs a future to its end: in a driver that of the probe crate, and in a test its own.
pub(super) const FINISH: &str = "block_on";

/// One function, with its type parameters chosen.
#[derive(Debug, Clone)]
pub(super) struct Operation {
    pub title: String,
    /// The call, with `$0`, `$1` and so on for its arguments.
    pub call: String,
    /// How many of its first arguments are written with no `&`, as the object before a dot is.
    pub places: usize,
    /// Whether it runs a future.
    pub is_async: bool,
    pub parameters: Vec<ValueShape>,
    /// The types of its parameters and of its result, if it calls a function.
    pub inputs: Vec<Ty>,
    pub output: Option<Ty>,
    pub result: ResultKind,
    /// Set if it asserts a law.
    pub law: Option<Basis>,
    /// For a round trip: a name, and the function of that name that states it in the library.
    pub definition: Option<(String, String)>,
    pub excuses: Vec<Excuse>,
    /// Whether its first argument has a `len`.
    pub has_length: bool,
    /// `false` once the compiler has refused it. It keeps its place, so that sequences stay valid.
    pub compiles: bool,
}

/// What a driver does with a result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum ResultKind {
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
    pub const EMPTY: Self = Self {
        title: String::new(),
        call: String::new(),
        places: 0,
        is_async: false,
        parameters: Vec::new(),
        inputs: Vec::new(),
        output: None,
        result: ResultKind::Nothing,
        law: None,
        definition: None,
        excuses: Vec::new(),
        has_length: false,
        compiles: true,
    };

    /// The own name of its function.
    pub fn name(&self) -> &str {
        self.title.rsplit("::").next().unwrap_or_default()
    }

    /// Whether it asserts a law that the user did not state.
    pub fn is_implicit(&self) -> bool {
        self.law.as_ref().is_some_and(|it| *it != Basis::Stated)
    }

    /// Whether all that it takes is objects to read.
    pub fn takes_only_objects(&self) -> bool {
        let is_read =
            |it: &ValueShape| matches!(it, ValueShape::Object(_, Access::Shared | Access::Copied));
        self.parameters.iter().all(is_read)
    }

    /// Whether it takes only `&self`, and makes no object.
    pub fn is_observer(&self) -> bool {
        matches!(self.parameters[..], [ValueShape::Object(_, Access::Shared)])
            && !matches!(self.result, ResultKind::Object(..))
    }
}

/// The operation for `function` under `bindings`, or why there is none.
pub(super) fn operation(
    instances: Instances<'_>,
    function: &Function,
    bindings: Bindings,
) -> Result<Operation, String> {
    let written: Vec<_> = function.parameters.iter().map(|(_, ty)| ty).collect();
    let uses = [&written[..], &[&function.output]].concat();
    let bindings = instances.bind(&function.generics, &uses, bindings);
    let concrete = |ty: &Ty| instances.concrete(ty, &bindings);
    let owner = function.owner.as_ref().map(|owner| concrete(&owner.ty));
    let of_trait = function.owner.as_ref().and_then(|it| it.of_trait.as_ref());
    let is_display = of_trait.is_some_and(|it| it.head() == "Display");
    let generics = || function.generics.iter().map(|generic| &generic.name);

    let shape = |ty: &Ty, is_generic| {
        shaper::parameter(instances, ty, is_generic)
            .map_err(|ty| format!("no value of `{ty}` can be made"))
    };
    let (mut parameters, mut inputs) = (Vec::new(), Vec::new());
    if let (Some(receiver), Some(ty)) = (function.receiver, &owner) {
        let receiver = match receiver {
            Receiver::Shared => Ty::new(&format!("&{ty}")),
            Receiver::Mutable => Ty::new(&format!("&mut {ty}")),
            Receiver::Owned => ty.clone(),
        };
        parameters.push(shape(&receiver, false)?);
        inputs.push(receiver);
    }
    for ty in written.iter().filter(|_| !is_display) {
        let is_generic = ty.as_str().contains("impl ") || generics().any(|it| mentions(ty, it));
        parameters.push(shape(&concrete(ty), is_generic)?);
        inputs.push(concrete(ty));
    }

    let unnamed = |name| format!("`{name}` cannot be named");
    let spell = |ty: &Ty| instances.spell(ty).map_err(unnamed);
    let turbofish = if generics().all(|generic| written.iter().any(|ty| mentions(ty, generic))) {
        String::new()
    } else {
        let chosen: Vec<_> = generics().map(|it| spell(&concrete(it))).try_collect()?;
        format!("::<{}>", chosen.join(", "))
    };
    let name = format!("{}{turbofish}", function.name);
    let all = shape::holes(parameters.len());
    let has_dot = function.receiver.is_some()
        && matches!(parameters[..], [ValueShape::Object(..), ..])
        && owner.as_ref().is_some_and(|it| it.referent().is_none())
        && (is_display || of_trait.is_none_or(is_in_prelude));
    let call = match (&owner, of_trait) {
        _ if is_display && has_dot => "$0.to_string()".to_owned(),
        _ if is_display => "ToString::to_string($0)".to_owned(),
        _ if has_dot => {
            let others = all.trim_start_matches("$0").trim_start_matches(", ");
            format!("$0.{name}({others})")
        }
        (Some(ty), Some(of_trait)) => {
            let of_trait = match of_trait.arguments()[..] {
                [] => of_trait.clone(),
                _ => concrete(of_trait),
            };
            let of_trait = of_trait.substitute(&[(Ty::new("Self"), ty.clone())]);
            let of_trait = instances.spell_as(&of_trait, true).map_err(unnamed);
            format!("<{} as {}>::{name}({all})", spell(ty)?, of_trait?)
        }
        (Some(ty), None) => format!("{}::{name}({all})", spell(ty)?.replacen('<', "::<", 1)),
        (None, _) => {
            let path = instances.program.public_path(&function.path());
            format!("{}{turbofish}({all})", path.unwrap_or_default())
        }
    };
    let call = if function.is_async {
        format!("{FINISH}({call})")
    } else {
        call
    };
    let output = match (&owner, function.output.as_str()) {
        _ if is_display => Ty::new("String"),
        (Some(ty), "Self::Output") => ty.clone(),
        (_, opaque) if opaque.starts_with("impl ") => function.output.clone(),
        _ => concrete(&function.output),
    };
    let is_lent = |shape: &_| {
        matches!(
            shape,
            ValueShape::Object(_, Access::Shared | Access::Mutable)
        )
    };
    let lends = parameters.iter().any(is_lent);
    let is_len = |method: &Function| method.name == "len" && method.reach == Reach::World;
    let has_length = has_dot && owner.is_some_and(|ty| instances.program.methods(&ty).any(is_len));
    let (call, result) = match result_kind(instances, &output, lends) {
        ResultKind::Truth if function.is_law && !function.is_async => (
            format!("assert!({call}, \"{LAW}{}`\")", function.title()),
            ResultKind::Nothing,
        ),
        result => (call, result),
    };
    Ok(Operation {
        title: function.title(),
        call,
        places: has_dot.into(),
        is_async: function.is_async,
        parameters,
        inputs,
        output: Some(output),
        result,
        law: function.is_law.then_some(Basis::Stated),
        excuses: panics::excuses(&function.docs),
        has_length,
        ..Operation::EMPTY
    })
}

/// Whether the type parameter `generic` stands in `ty`.
fn mentions(ty: &Ty, generic: &Ty) -> bool {
    ty.substitute(&[(generic.clone(), Ty::new("_"))]) != *ty
}

/// Whether a call with a dot finds the methods of this instance of a trait.
fn is_in_prelude(of_trait: &Ty) -> bool {
    let name = of_trait.head();
    IN_PRELUDE.contains(&name) && of_trait.arguments().len() <= usize::from(name == "Extend")
}

/// What to do with an `output`, of a call that may have been lent an object.
fn result_kind(instances: Instances<'_>, output: &Ty, lends: bool) -> ResultKind {
    let wrapper = ["Option", "Result"]
        .into_iter()
        .find(|&it| output.referent().is_none() && output.head() == it);
    let inner = wrapper
        .and_then(|_| output.arguments().first().cloned())
        .unwrap_or_else(|| output.clone());
    let own = instances.declared(&inner);
    let impls = instances.program.impls().iter();
    let impls = impls.filter(|it| it.ty.head() == output.head());
    let mut traits = impls.filter_map(|it| it.of_trait.as_ref());
    let iterates = traits.any(|it| it.is("Iterator"))
        || output.as_str().ends_with("::IntoIter")
        || (output.as_str().starts_with("impl ") && output.head().ends_with("Iterator"))
        || (own.is_none()
            && ["Iter", "IterMut", "IntoIter", "Chars", "Drain"].contains(&output.head()));
    let has_methods = instances.program.methods(&inner).any(|method| {
        let is_inherent = matches!(&method.owner, Some(owner) if owner.of_trait.is_none());
        is_inherent && method.receiver.is_some() && method.reach == Reach::World
    });
    let is_object = instances.is_object(&inner);
    let can_stay = inner.referent().is_none()
        && !(lends && (own.is_some_and(|it| it.borrows) || inner.as_str().contains('&')));
    match () {
        () if iterates && output.referent().is_none() && !(can_stay && has_methods) => {
            ResultKind::Iterator
        }
        () if is_object && can_stay => {
            ResultKind::Object(inner.head().to_owned(), wrapper.map(str::to_owned))
        }
        () if is_object && has_methods => ResultKind::Opaque,
        () if output.is("()") => ResultKind::Nothing,
        () if output.is_integer() => ResultKind::Integer,
        () if output.is("bool") => ResultKind::Truth,
        () => ResultKind::Other,
    }
}

/// The operations that `#[derive]` gives.
pub(super) fn derived(instances: Instances<'_>) -> Vec<Operation> {
    let mut operations = Vec::new();
    for declared in instances.program.types_of(instances.library) {
        let ty = instances.canonical(declared);
        let spelled = match instances.spell(&ty) {
            Ok(spelled) if instances.is_object(&ty) => spelled,
            _ => continue,
        };
        let path = spelled.replacen('<', "::<", 1);
        let receiver = ValueShape::Object(spelled, Access::Shared);
        for derive in &declared.derives {
            let (name, call, parameters) = match derive.as_str() {
                "Default" => ("default", format!("{path}::default()"), Vec::new()),
                "Clone" => ("clone", "$0.clone()".to_owned(), vec![receiver.clone()]),
                _ => continue,
            };
            operations.push(Operation {
                title: format!("{}::{name}", ty.head()),
                call,
                places: parameters.len(),
                parameters,
                result: ResultKind::Object(ty.head().to_owned(), None),
                ..Operation::EMPTY
            });
        }
    }
    operations
}
