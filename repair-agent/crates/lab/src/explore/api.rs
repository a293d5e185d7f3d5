//! A library's public functions, as operations that a driver can call.

use itertools::Itertools;
use repair_model::options::Settings;
use repair_syntax::source::{Function, Program, Reach, Ty};

use super::instances::{Bindings, Instances};
use super::operation::{Operation, derived, operation};
use super::shape::ValueShape;
use super::{effects, laws};
use crate::LibraryTarget;

/// The traits whose methods are not called by name.
const UNCALLED: [&str; 7] = [
    "Drop", "Debug", "Hash", "Error", "Deref", "DerefMut", "Future",
];

/// What can be called in one library, and what cannot.
#[derive(Debug, Clone)]
pub struct Api {
    /// The library.
    pub library: LibraryTarget,
    /// The title of each public function that is left out, and why.
    pub skipped: Vec<(String, String)>,
    pub(super) operations: Vec<Operation>,
}

impl Api {
    /// Reads the API of `library`.
    pub fn read(program: &Program, library: &LibraryTarget, settings: &Settings) -> Self {
        let instances = Instances {
            program,
            library: &library.name,
        };
        let effects = effects::find(program);
        let public = program.functions().filter(|(_, function)| {
            let is_ours = function.module.first() == Some(&library.name);
            is_ours && (!function.is_test || function.is_law) && function.reach == Reach::World
        });
        let (mut operations, mut skipped) = (Vec::new(), Vec::new());
        for (id, function) in public {
            let refusal = refusal(function, effects.get(&id), settings);
            let owners = owners(instances, function);
            if function.is_law && owners.is_empty() {
                skipped.push((
                    function.title(),
                    "no public path leads to the law".to_owned(),
                ));
            }
            for bindings in owners {
                let callable = || operation(instances, function, bindings);
                match refusal.clone().map_or_else(callable, Err) {
                    Ok(operation) => operations.push(operation),
                    Err(reason) => skipped.push((function.title(), reason)),
                }
            }
        }
        let is_allowed = |Operation { title, .. }: &Operation| {
            let owner = title.split("::").next().unwrap_or_default();
            let destructor = format!("{owner}::drop");
            !is_listed(&settings.ignored, title, Some(owner))
                && effects.keys().all(|&id| program[id].title() != destructor)
        };
        operations.extend(derived(instances).into_iter().filter(is_allowed));
        // A law calls methods that have no operation, such as `hash`.
        let is_harmless = |law: &Operation| {
            let owner = law.title.split("::").next();
            let mut of_traits = effects.keys().filter_map(|&id| program[id].owner.as_ref());
            !of_traits.any(|it| it.of_trait.is_some() && Some(it.ty.head()) == owner)
        };
        let laws = laws::of(instances, &operations).into_iter();
        operations.extend(laws.filter(is_allowed).filter(is_harmless));
        let code = |operation: &Operation| {
            let readers = operation.parameters.iter().map(ValueShape::reader).join("");
            (operation.call.clone(), readers)
        };
        Self {
            library: library.clone(),
            skipped,
            operations: operations.into_iter().unique_by(code).collect(),
        }
    }

    /// How many functions it calls.
    pub fn size(&self) -> usize {
        self.titles().count()
    }

    /// The title of the function that the operation at `position` calls.
    pub fn title(&self, position: usize) -> &str {
        &self.operations[position].title
    }

    /// How many operations compile, as far as is known. That includes the laws.
    pub(super) fn live(&self) -> usize {
        self.operations.iter().filter(|it| it.compiles).count()
    }

    /// The round trips that may hold: each one's position, a name, and a function of that name that states it.
    pub fn round_trips(&self) -> impl Iterator<Item = (usize, &str, &str)> {
        self.operations
            .iter()
            .enumerate()
            .filter_map(|(position, it)| {
                let (name, text) = it.definition.as_ref()?;
                Some((position, &**name, &**text))
            })
    }

    /// The titles of the functions that it calls, by the position of their operations.
    pub fn titles(&self) -> impl Iterator<Item = (usize, &str)> {
        let all = self.operations.iter().enumerate();
        let calls = all.filter(|(_, it)| it.compiles && !it.is_implicit());
        calls.map(|(position, it)| (position, &*it.title))
    }

    /// Takes the operation at `position` out, for the compiler's `message`. It keeps its place.
    pub(super) fn refuse(&mut self, position: usize, message: &str) {
        let operation = &mut self.operations[position];
        if std::mem::take(&mut operation.compiles) && !operation.is_implicit() {
            let reason = format!("the call does not compile: {message}");
            self.skipped.push((operation.title.clone(), reason));
        }
    }
}

/// Why `function` must not be called. Its `effect` is the name through which it leaves the program.
fn refusal(function: &Function, effect: Option<&String>, settings: &Settings) -> Option<String> {
    let is_in = |list| is_listed(list, &function.title(), function.owner_name());
    match effect {
        _ if is_in(&settings.ignored) => Some("the configuration ignores it".to_owned()),
        _ if is_in(&settings.allowed) => None,
        _ if function.is_unsafe => Some("it is unsafe".to_owned()),
        _ => effect.map(|name| format!("it may reach outside the program, through `{name}`")),
    }
}

/// Whether `list` names a function, by its `title` or by its `owner`.
fn is_listed(list: &[String], title: &str, owner: Option<&str>) -> bool {
    list.iter().any(|it| it == title || Some(&**it) == owner)
}

/// For each instance of the function's impl that a user can name: `Self` and the impl's parameters.
fn owners(instances: Instances<'_>, function: &Function) -> Vec<Bindings> {
    let Some(owner) = &function.owner else {
        let path = instances.program.public_path(&function.path());
        return Vec::from_iter(path.map(|_| Vec::new()));
    };
    let ty = &owner.ty;
    let is_callable = |name: &str| {
        name == "Display" || (!UNCALLED.contains(&name) && instances.spell(&Ty::new(name)).is_ok())
    };
    let bound_to = |chosen| vec![(ty.clone(), chosen)];
    let choices = match &owner.of_trait {
        Some(of_trait) if !is_callable(of_trait.head()) => Vec::new(),
        // A macro's parameter is most often an integer type.
        _ if ty.as_str().starts_with('_') => ["i32", "u64"].map(Ty::new).map(bound_to).into(),
        Some(of_trait) if of_trait == ty => {
            Vec::from_iter(instances.implementor(ty.head()).map(bound_to))
        }
        _ => vec![Vec::new()],
    };
    choices
        .into_iter()
        .map(|bindings| instances.bind(&owner.generics, &[ty], bindings))
        .filter(|bindings| instances.spell(&instances.concrete(ty, bindings)).is_ok())
        .collect()
}

#[cfg(test)]
impl Api {
    /// The API of a library of one file.
    pub fn of(text: &str) -> Self {
        let library = LibraryTarget {
            name: "subject".to_owned(),
            folder: String::new(),
            is_2015: false,
        };
        let settings = Settings {
            shard: repair_model::options::Shard::ONLY,
            budget: Default::default(),
            seed: 0,
            since: None,
            proposer: None,
            explores: true,
            ignored: vec!["dull".to_owned()],
            patterns: Default::default(),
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
        let expected = [
            "<[i32; 4] as subject::Store>::size($0)",
            "$0.keep($1)",
            "subject::parse::<i32>($0)",
            pile,
        ];
        assert_eq!(calls, expected);
        let closures = api.operations[1].parameters[1].reader();
        assert!(closures.contains("(|x| *x % 2 == 0) as fn(&i32) -> bool"));
    }

    #[test]
    fn a_method_that_a_macro_writes_for_an_unknown_type_does_not_stop_the_others() {
        let api = Api::of(
            "macro_rules! reader { ($name:ident) => (pub fn $name(&self) -> u8 { 0 }); } pub fn plain() {}",
        );
        assert!(api.titles().any(|(_, title)| title == "plain"));
    }

    #[test]
    fn what_is_left_out_has_its_reason() {
        let api = Api::of(
            "pub unsafe fn raw() {} pub unsafe fn chosen() {} pub fn dull() {} fn private() {}
             pub fn save() { std::fs::write(1) } pub fn odd(it: &dyn Any) {}",
        );
        let say = |(title, reason): &(String, String)| format!("{title}: {reason}");
        let expected = [
            "raw: it is unsafe",
            "dull: the configuration ignores it",
            "save: it may reach outside the program, through `std::fs::write`",
            "odd: no value of `dyn Any` can be made",
        ];
        assert_eq!(api.skipped.iter().map(say).collect_vec(), expected);
        assert_eq!(api.titles().collect_vec(), [(0, "chosen")]);
    }
}
