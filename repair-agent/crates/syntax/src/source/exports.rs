//! What a library shows to its users, and by which paths.
//!
//! Re-exports are matched by their last segments, and not resolved. The compiler checks the result.

use super::declared::Import;
use super::{Declared, Owner, Program, Ty};

impl Program {
    /// The structs and enums of `library`.
    pub fn types_of<'a>(&'a self, library: &'a str) -> impl Iterator<Item = &'a Declared> {
        let types = self.items.types.iter();
        types.filter(move |ty| ty.module.first().is_some_and(|name| name == library))
    }

    /// Every impl of a trait.
    pub fn impls(&self) -> &[Owner] {
        &self.items.impls
    }

    /// What the `use` items bring in.
    pub fn imports(&self) -> &[Import] {
        &self.items.imports
    }

    /// Whether an `extern` block declares a function called `name`.
    pub fn is_foreign(&self, name: &str) -> bool {
        self.items.foreign.iter().any(|it| it == name)
    }

    /// `ty` with the aliases in it spelled out. One with parameters counts only as the whole type.
    pub fn unaliased(&self, ty: &Ty) -> Ty {
        let own = || {
            let (alias, meaning) = self.items.aliases.iter().find(|(it, _)| {
                let count = it.arguments().len();
                it.head() == ty.head() && count > 0 && count == ty.arguments().len()
            })?;
            let is_own = ty.referent().is_none() && !ty.is_standard();
            is_own.then(|| meaning.substitute(&alias.bindings(ty)))
        };
        let whole = ty.standard_result().or_else(own);
        whole.as_ref().unwrap_or(ty).substitute(&self.items.aliases)
    }

    /// The shortest path by which a user of `library` can name its item called `name`.
    pub fn path_to(&self, library: &str, name: &str) -> Option<String> {
        let public = self.items.public.iter();
        public
            .filter(|item| item[0] == library && item.last().is_some_and(|last| last == name))
            .filter_map(|item| self.public_path(item))
            .min_by_key(String::len)
    }

    /// The shortest public path of the item that is declared at `item`.
    pub fn public_path(&self, item: &[String]) -> Option<String> {
        self.public_path_within(item, 6)
    }

    fn public_path_within(&self, item: &[String], depth: usize) -> Option<String> {
        let (name, module) = item.split_last()?;
        if module.is_empty() {
            return Some(name.clone());
        }
        let is_public = self.items.public.iter().any(|it| it == item);
        let depth = depth.checked_sub(1).filter(|_| is_public)?;
        let imports = self.imports().iter();
        let exports = imports.filter(|it| it.is_public && it.module.first() == item.first());
        let homes = exports.filter_map(|export| match (&export.name, export.path.split_last()?) {
            (None, (last, _)) => module.contains(last).then_some((&export.module[..], name)),
            (Some(alias), (last, before)) => {
                let is_ours = before.last().is_none_or(|parent| {
                    module.contains(parent) || ["self", "super", "crate"].contains(&parent.as_str())
                });
                (last == name && is_ours).then_some((&export.module[..], alias))
            }
        });
        let paths = homes.chain([(module, name)]).filter_map(|(home, name)| {
            Some(format!("{}::{name}", self.public_path_within(home, depth)?))
        });
        paths.min_by_key(|path| path.matches("::").count())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_are_named_through_public_modules_and_re_exports() {
        let program = Program::of(
            "pub mod open { pub struct A; struct Private; }
             mod closed { pub struct B; pub struct C; pub struct Kept; pub mod inner { pub fn d() {} } }
             mod all { pub enum E {} }
             pub use closed::{B, C as Renamed, inner}; pub use self::all::*; use closed::Kept;",
        );
        let path = |name| program.path_to("subject", name);
        assert_eq!(path("A").unwrap(), "subject::open::A");
        assert_eq!(path("B").unwrap(), "subject::B");
        assert_eq!(path("C").unwrap(), "subject::Renamed");
        assert_eq!(path("d").unwrap(), "subject::inner::d");
        assert_eq!(path("E").unwrap(), "subject::E");
        assert_eq!((path("Private"), path("Kept")), (None, None));
    }
}
