//! A library's public functions, as operations that a driver can call.

use itertools::Itertools;

use super::instances::{Bindings, Instances};
use super::shape::{self, Access, Shape, Shaper};
use super::{effects, panics};
use crate::lab::Library;
use crate::options::Settings;
use crate::probe::Excuse;
use crate::source::{Function, Owner, Program, Reach, Receiver, Ty};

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
/// The traits whose methods are not called by name.
const UNCALLED: [&str; 7] = [
    "Drop", "Debug", "Hash", "Error", "Deref", "DerefMut", "Future",
];

/// What can be called in one library, and what cannot.
#[derive(Debug, Clone)]
pub struct Api {
    /// The library.
    pub library: Library,
    /// The title of each public function that is left out, and why.
    pub skipped: Vec<(String, String)>,
    pub(super) operations: Vec<Operation>,
}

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

impl Api {
    /// Reads the API of `library`.
    pub fn read(program: &Program, library: &Library, settings: &Settings) -> Self {
        let instances = Instances {
            program,
            library: &library.name,
        };
        let mut api = Self {
            library: library.clone(),
            skipped: Vec::new(),
            operations: Vec::new(),
        };
        let effects = effects::find(program);
        let is_public = |it: &Function| {
            !it.is_test && it.reach == Reach::World && it.module.first() == Some(&library.name)
        };
        for (id, function) in program.functions().filter(|(_, it)| is_public(it)) {
            let (title, owners) = (function.title(), owners(instances, function));
            let is_listed = |list: &[String]| {
                list.iter()
                    .any(|it| *it == title || Some(it.as_str()) == function.owner_name())
            };
            let refusal = match effects.get(&id) {
                _ if is_listed(&settings.ignored) => {
                    Some("the configuration ignores it".to_owned())
                }
                _ if function.is_async => Some("it is async".to_owned()),
                _ if is_listed(&settings.allowed) => None,
                _ if function.is_unsafe => Some("it is unsafe".to_owned()),
                effect => {
                    effect.map(|name| format!("it may reach outside the program, through `{name}`"))
                }
            };
            for bindings in owners {
                match refusal
                    .clone()
                    .map_or_else(|| operation(instances, function, bindings), Err)
                {
                    Ok(operation) => api.operations.push(operation),
                    Err(reason) => api.skipped.push((title.clone(), reason)),
                }
            }
        }
        api.operations
            .extend(derived(instances).into_iter().filter(|it| {
                let owner = it.title.split("::").next().unwrap_or_default();
                !settings
                    .ignored
                    .iter()
                    .any(|name| *name == it.title || name == owner)
                    && effects
                        .keys()
                        .all(|&id| program[id].title() != format!("{owner}::drop"))
            }));
        api.operations = api
            .operations
            .into_iter()
            .unique_by(|it| {
                (
                    it.call.clone(),
                    it.parameters.iter().map(Shape::reader).join(""),
                )
            })
            .collect();
        api
    }

    /// How many operations there are.
    pub fn size(&self) -> usize {
        self.operations.iter().filter(|it| it.compiles).count()
    }

    /// The title of the function that the operation at `position` calls.
    pub fn title(&self, position: usize) -> &str {
        &self.operations[position].title
    }

    /// The titles of all operations, by position.
    pub fn titles(&self) -> impl Iterator<Item = (usize, &str)> {
        self.operations
            .iter()
            .enumerate()
            .filter(|(_, it)| it.compiles)
            .map(|(position, it)| (position, it.title.as_str()))
    }
}

/// For each instance of the function's impl that a user can name: `Self` and the impl's parameters.
fn owners(instances: Instances<'_>, function: &Function) -> Vec<Bindings> {
    let Some(Owner {
        ty,
        of_trait,
        generics,
    }) = &function.owner
    else {
        let path = instances
            .program
            .public_path(&[&function.module[..], std::slice::from_ref(&function.name)].concat());
        return path.map(|_| Vec::new()).into_iter().collect();
    };
    let is_callable = |it: &Ty| {
        it.head() == "Display"
            || (!UNCALLED.contains(&it.head()) && instances.spell(&Ty::new(it.head())).is_ok())
    };
    let choices = match of_trait {
        Some(of_trait) if !is_callable(of_trait) => Vec::new(),
        // A macro's parameter is most often an integer type.
        _ if ty.as_str().starts_with('_') => ["i32", "u64"]
            .map(|it| vec![(ty.clone(), Ty::new(it))])
            .into(),
        Some(of_trait) if of_trait == ty => instances
            .implementor(ty.head())
            .map(|it| vec![(ty.clone(), it)])
            .into_iter()
            .collect(),
        _ => vec![Vec::new()],
    };
    let bound = choices
        .into_iter()
        .map(|bindings| instances.bind(generics, &[ty], bindings));
    bound
        .filter(|bindings| instances.spell(&instances.concrete(ty, bindings)).is_ok())
        .collect()
}

fn operation(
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
            let path = instances.program.public_path(
                &[&function.module[..], std::slice::from_ref(&function.name)].concat(),
            );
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
    let is_object = Shaper {
        instances,
        is_explicit: false,
    }
    .is_object(&inner);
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
fn derived(instances: Instances<'_>) -> Vec<Operation> {
    let mut operations = Vec::new();
    for declared in instances.program.types_of(instances.library) {
        let ty = instances.canonical(declared);
        let Some(spelled) = instances.spell(&ty).ok().filter(|_| {
            Shaper {
                instances,
                is_explicit: false,
            }
            .is_object(&ty)
        }) else {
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

#[cfg(test)]
impl Api {
    /// The API of a library of one file.
    pub fn of(text: &str) -> Self {
        let library = Library {
            name: "subject".to_owned(),
            folder: String::new(),
            is_2015: false,
        };
        let settings = Settings {
            budget: Default::default(),
            seed: 0,
            explores: true,
            ignored: vec!["dull".to_owned()],
            allowed: vec!["chosen".to_owned()],
        };
        Self::read(&Program::of(text), &library, &settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn type_parameters_are_chosen_to_fit_their_bounds() {
        let api = Api::of(
            "pub trait Store { fn size(&self) -> usize { 0 } } impl<T, const N: usize> Store for [T; N] {}
             #[derive(Default)] pub struct Pile<S: Store, H = RandomState>(S, H);
             impl<A: Store, B> Pile<A, B> { pub fn keep<F>(&mut self, f: F) where F: FnMut(&A::Item) -> bool {} }
             pub fn parse<T: Default>(text: impl AsRef<str>) -> T {}",
        );
        let calls: Vec<_> = api.operations.iter().map(|it| it.call.as_str()).collect();
        let pile = "subject::Pile::<[i32; 4], std::collections::hash_map::RandomState>::default()";
        assert_eq!(
            calls,
            [
                "<[i32; 4] as subject::Store>::size($0)",
                "$0.keep($1)",
                "subject::parse::<i32>($0)",
                pile
            ]
        );
        assert!(
            api.operations[1].parameters[1]
                .reader()
                .contains("(|x| *x % 2 == 0) as fn(&i32) -> bool")
        );
    }

    #[test]
    fn what_is_left_out_has_its_reason() {
        let api = Api::of(
            "pub unsafe fn raw() {} pub unsafe fn chosen() {} pub fn dull() {} pub async fn later() {} fn private() {}
             pub fn save() { std::fs::write(1) } pub fn odd(it: &dyn Any) {}",
        );
        let skipped: Vec<_> = api
            .skipped
            .iter()
            .map(|(title, reason)| format!("{title}: {reason}"))
            .collect();
        assert_eq!(
            skipped,
            [
                "raw: it is unsafe",
                "dull: the configuration ignores it",
                "later: it is async",
                "save: it may reach outside the program, through `std::fs::write`",
                "odd: no value of `dyn Any` can be made"
            ]
        );
        assert_eq!(api.titles().collect_vec(), [(0, "chosen")]);
    }
}
