//! Picks a concrete type for each type parameter, and spells types as a user of the library would.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use repair_syntax::source::{Declared, Generic, Owner, Program, Reach, Ty};

/// The standard library's names that a driver may need, by module. The prelude's have none.
const STANDARD: [(&str, &str); 13] = [
    (
        "",
        "bool char str f32 f64 fn mut String Vec Option Box Clone Default PartialEq PartialOrd Ord From AsRef",
    ),
    (
        "",
        "Iterator DoubleEndedIterator ExactSizeIterator IntoIterator Extend",
    ),
    ("borrow", "Cow"),
    ("collections", "VecDeque HashMap HashSet BTreeMap BTreeSet"),
    ("collections::hash_map", "RandomState"),
    ("convert", "TryFrom"),
    ("iter", "FromIterator"),
    ("net", "Ipv4Addr Ipv6Addr"),
    ("num", "NonZeroUsize"),
    (
        "ops",
        "Range RangeInclusive Index IndexMut Add Sub Mul Div Rem Neg Not AddAssign SubAssign BitAnd BitOr BitXor",
    ),
    ("str", "FromStr"),
    ("time", "Duration"),
    ("vec", "IntoIter"),
];

/// The types of one library.
#[derive(Debug, Clone, Copy)]
pub struct Instances<'a> {
    pub program: &'a Program,
    pub library: &'a str,
}

/// Type parameters, and the types chosen for them.
pub type Bindings = Vec<(Ty, Ty)>;

impl<'a> Instances<'a> {
    /// The public struct or enum that `ty` is or refers to.
    pub fn declared(&self, ty: &Ty) -> Option<&'a Declared> {
        self.program.types_of(self.library).find(|declared| {
            let path = || [&declared.module[..], &[ty.head().to_owned()]].concat();
            declared.ty.head() == ty.head() && self.program.public_path(&path()).is_some()
        })
    }

    /// Whether values of `ty` come from earlier calls, and are not written out.
    pub fn is_object(&self, ty: &Ty) -> bool {
        let Some(declared) = self.declared(ty) else {
            return false;
        };
        let is_own = |ty: &Ty| ty.referent().is_none() && ty.head() == declared.ty.head();
        let is_made = self.program.functions().any(|(_, function)| {
            let output = &function.output;
            function.reach == Reach::World
                && !function.is_test
                && function.receiver.is_none()
                && (is_own(output) || output.arguments().first().is_some_and(is_own))
        });
        let fields = || declared.variants.iter().flat_map(|variant| &variant.fields);
        let is_open = declared.is_enum || fields().all(|field| field.reach == Reach::World);
        !is_open || (is_made && fields().next().is_some())
    }

    /// `ty` with paths in it, or the name that a driver cannot spell.
    pub fn spell(&self, ty: &Ty) -> Result<String, String> {
        self.spell_as(ty, false)
    }

    /// The same for a type, or if it `is_trait`, for a trait.
    pub fn spell_as(&self, ty: &Ty, is_trait: bool) -> Result<String, String> {
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\b[A-Za-z_]\w*").expect("the pattern is valid"));
        let mut unknown = None;
        let spelled = WORD.replace_all(ty.as_str(), |found: &Captures<'_>| {
            let word = &found[0];
            // A library may well have a type called `Index`, and implement the trait too.
            let is_trait = is_trait && found.get_match().start() == 0;
            let standard = STANDARD
                .iter()
                .find(|(_, names)| names.split(' ').any(|name| name == word));
            let own = self.program.path_to(self.library, word).filter(|_| {
                word.starts_with(char::is_uppercase)
                    && !(is_trait && self.declared(&Ty::new(word)).is_some())
            });
            own.unwrap_or_else(|| match standard {
                Some(("", _)) => word.to_owned(),
                Some((module, _)) => format!("std::{module}::{word}"),
                None if Ty::new(word).is_integer() => word.to_owned(),
                None => unknown.insert(word.to_owned()).clone(),
            })
        });
        let spelled = spelled
            .replace(',', ", ")
            .replace(';', "; ")
            .replace("->", " -> ");
        unknown.map_or(Ok(spelled), Err)
    }

    /// Chooses types for `generics`. One that stands as an argument of a library type in `uses` gets
    /// what that type always gets, so that the objects of all operations fit together.
    pub fn bind(&self, generics: &[Generic], uses: &[&Ty], mut bindings: Bindings) -> Bindings {
        // A bound may name another parameter, so those with the simplest bounds go first.
        let mut generics: Vec<_> = generics.iter().collect();
        let is_compound = |bound: &Ty| !bound.arguments().is_empty();
        generics.sort_by_key(|generic| generic.bounds.iter().any(is_compound));
        for generic in generics {
            let shared = uses
                .iter()
                .find_map(|ty| self.argument_for(&generic.name, ty));
            let ty = shared.unwrap_or_else(|| self.choose(generic, &bindings));
            bindings.push((generic.name.clone(), ty));
        }
        bindings
    }

    /// `ty` with `bindings` put in, and with something concrete for each `impl Trait` and associated type.
    pub fn concrete(&self, ty: &Ty, bindings: &Bindings) -> Ty {
        static ITEM: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\w+|<[^<>]*>)::Item\b").expect("the pattern is valid"));
        let ty = Ty::new(&ITEM.replace_all(ty.as_str(), "i32"));
        let ty = self.program.unaliased(&ty.substitute(bindings));
        let peeled = ty.peeled();
        let Some(bounds) = peeled.as_str().strip_prefix("impl ") else {
            return ty;
        };
        let generic = Generic {
            name: ty.clone(),
            bounds: bounds.split('+').map(Ty::new).collect(),
            default: None,
            is_const: false,
        };
        let chosen = self.choose(&generic, bindings);
        Ty::new(&ty.as_str().replace(peeled.as_str(), chosen.as_str()))
    }

    /// The one instance of `declared` that operations use.
    pub fn canonical(&self, declared: &Declared) -> Ty {
        let mut generics = declared.generics.clone();
        let methods = self.program.methods(&declared.ty);
        let owners = methods.filter_map(|method| method.owner.as_ref());
        for owner in owners.filter(|owner| owner.of_trait.is_none()) {
            for (generic, argument) in generics.iter_mut().zip(owner.ty.arguments()) {
                let stated = owner.generics.iter().filter(|it| it.name == *argument);
                generic
                    .bounds
                    .extend(stated.flat_map(|it| it.bounds.clone()));
            }
        }
        let bindings = self.bind(&generics, &[], Vec::new());
        declared.ty.substitute(&bindings)
    }

    /// A type that implements the library's own trait called `name`.
    pub fn implementor(&self, name: &str) -> Option<Ty> {
        static PARAMETER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(;)?\b_\w+").expect("the pattern is valid"));
        self.program.path_to(self.library, name)?;
        let is_concrete_impl = |owner: &&Owner| {
            let mut generics = owner.generics.iter();
            let is_blanket = generics.any(|generic| generic.name == owner.ty);
            !is_blanket && owner.of_trait.as_ref().map(Ty::head) == Some(name)
        };
        // What a macro's parameter stands for is a guess.
        let guess = |found: &Captures<'_>| if found.get(1).is_some() { ";4" } else { "i32" };
        let instance = |owner: &Owner| {
            let bind = |generic: &Generic| (generic.name.clone(), plainest(generic));
            let bindings: Bindings = owner.generics.iter().map(bind).collect();
            Ty::new(&PARAMETER.replace_all(owner.ty.substitute(&bindings).as_str(), guess))
        };
        let impls = self.program.impls().iter().filter(is_concrete_impl);
        impls
            .map(instance)
            .filter(|ty| self.spell(ty).is_ok())
            .min_by_key(|ty| !ty.is("i32"))
    }

    fn argument_for(&self, name: &Ty, ty: &Ty) -> Option<Ty> {
        let arguments = ty.arguments();
        let position = arguments.iter().position(|argument| argument == name);
        let own = position
            .zip(self.declared(ty))
            .and_then(|(at, it)| self.canonical(it).arguments().get(at).cloned());
        own.or_else(|| arguments.iter().find_map(|ty| self.argument_for(name, ty)))
    }

    fn choose(&self, generic: &Generic, bindings: &Bindings) -> Ty {
        let for_bound = |bound: &Ty| {
            let bound = self.concrete(bound, bindings);
            let arguments = bound.arguments();
            let first = arguments.first().map_or("i32", Ty::as_str);
            let name = bound.as_str().split(['<', '(']).next().unwrap_or_default();
            Some(match (name, first.trim_start_matches("Item=")) {
                ("Fn" | "FnMut" | "FnOnce", _) => format!("fn{}", &bound.as_str()[name.len()..]),
                ("AsRef" | "Into", "str" | "String" | "Cow<str>") => "&str".to_owned(),
                ("AsRef" | "AsMut", slice) if slice.starts_with('[') => {
                    format!("Vec<{}>", slice.trim_matches(['[', ']']))
                }
                ("AsRef" | "Into", target) => target.to_owned(),
                ("IntoIterator", item) => format!("Vec<{item}>"),
                ("Iterator" | "ExactSizeIterator" | "DoubleEndedIterator", item) => {
                    format!("IntoIter<{item}>")
                }
                ("RangeBounds", bound) => format!("Range<{bound}>"),
                ("Read" | "BufRead", _) => "&[u8]".to_owned(),
                ("Write", _) => "Vec<u8>".to_owned(),
                ("BuildHasher", _) => "RandomState".to_owned(),
                ("Unsigned", _) => "u32".to_owned(),
                ("Float" | "FloatCore", _) => "f64".to_owned(),
                _ => self.implementor(name)?.to_string(),
            })
        };
        let fitting = || Some(Ty::new(&generic.bounds.iter().find_map(for_bound)?));
        let chosen = generic.default.clone().or_else(fitting);
        chosen.unwrap_or_else(|| plainest(generic))
    }
}

/// What a parameter gets when nothing speaks for another choice.
fn plainest(generic: &Generic) -> Ty {
    Ty::new(if generic.is_const { "4" } else { "i32" })
}
