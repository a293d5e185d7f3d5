//! A library's public functions, as operations that a driver can call.

use itertools::Itertools;
use repair_model::options::Settings;
use repair_syntax::source::{Function, Owner, Program, Reach, Ty};

use super::effects;
use super::instances::{Bindings, Instances};
use super::operation::{Operation, derived, operation};
use super::shape::Shape;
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
        let path = instances.program.public_path(&function.path());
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
