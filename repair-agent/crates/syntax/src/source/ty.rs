//! Types as trees, in one spelling, so that what rustc prints agrees with what the source says.
//!
//! They only filter candidates; the compiler has the last word.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use quote::ToTokens;
use regex::{Captures, Regex};

use crate::regex;

/// A type. The source often leaves out the modules that rustc names, so `==` ignores them, and [`Ty::fits`] does not.
#[derive(Clone)]
pub struct Ty(Arc<Tree>);

struct Tree {
    /// Without modules, lifetimes or optional spaces.
    text: String,
    /// The same with its modules.
    qualified: String,
    referent: Option<Ty>,
    arguments: Vec<Ty>,
}

const UNSIGNED: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "usize"];
const SIGNED: [&str; 6] = ["i8", "i16", "i32", "i64", "i128", "isize"];
const OPEN_INTEGER: &str = "{integer}";
const STANDARD: [&str; 5] = ["std", "core", "alloc", "io", "fmt"];
const RELATIVE: [&str; 3] = ["crate", "self", "super"];
const COLLECTIONS: [&str; 10] = [
    "Vec",
    "VecDeque",
    "String",
    "str",
    "HashMap",
    "HashSet",
    "BTreeMap",
    "BTreeSet",
    "BinaryHeap",
    "LinkedList",
];

static MODULE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:::)?\b[a-z_][a-z0-9_]*::"));

impl Ty {
    /// Parses `text`, as the source or rustc writes it.
    ///
    /// That need not be Rust: rustc has `{integer}`, and closures by their place.
    pub fn new(text: &str) -> Self {
        static NOISE: LazyLock<Regex> =
            LazyLock::new(|| regex(r"\b(mut|dyn|impl|const)\b\s*|'\w+\s*,?|\s+"));
        let text = NOISE.replace_all(text, |found: &Captures<'_>| {
            let keyword = found.get(1);
            keyword.map_or(String::new(), |word| format!("{} ", word.as_str()))
        });
        Self::parse(&text.replace("<>", ""))
    }

    /// `bool`.
    pub fn boolean() -> Self {
        static BOOLEAN: LazyLock<Ty> = LazyLock::new(|| Ty::new("bool"));
        BOOLEAN.clone()
    }

    /// One that nothing has, and so stands for a type that is not known.
    pub fn unknown() -> Self {
        static UNKNOWN: LazyLock<Ty> = LazyLock::new(|| Ty::new("{unknown}"));
        UNKNOWN.clone()
    }

    fn parse(qualified: &str) -> Self {
        let referent = (qualified.strip_prefix("&mut ")).or(qualified.strip_prefix('&'));
        let referent = referent.map(Self::parse);
        Self(Arc::new(Tree {
            text: MODULE.replace_all(qualified, "").into_owned(),
            qualified: qualified.to_owned(),
            arguments: match &referent {
                Some(inner) => inner.arguments().to_vec(),
                None => enclosed(qualified).into_iter().map(Self::parse).collect(),
            },
            referent,
        }))
    }

    pub(super) fn of(ty: &impl ToTokens) -> Self {
        Self::new(&ty.to_token_stream().to_string())
    }

    /// How it is spelled without its modules.
    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// Whether it is spelled `text`.
    pub fn is(&self, text: &str) -> bool {
        self.as_str() == text
    }

    /// What it refers to, if it is a reference.
    pub fn referent(&self) -> Option<Self> {
        self.0.referent.clone()
    }

    /// What is left behind all references.
    pub fn peeled(&self) -> Self {
        self.referent()
            .map_or_else(|| self.clone(), |inner| inner.peeled())
    }

    /// Whether it is `&mut`.
    pub fn is_mutable_reference(&self) -> bool {
        self.as_str().starts_with("&mut ")
    }

    /// Its name without references or arguments: `Vec` for `&Vec<u8>`.
    pub fn head(&self) -> &str {
        match &self.0.referent {
            Some(inner) => inner.head(),
            None => self.as_str().split('<').next().unwrap_or_default(),
        }
    }

    /// The modules that are written in front of its name.
    fn modules(&self) -> Vec<&str> {
        if let Some(inner) = &self.0.referent {
            return inner.modules();
        }
        let path = self.0.qualified.split(['<', '(', '[', ' ']).next();
        let mut segments = Vec::from_iter(path.unwrap_or_default().split("::"));
        segments.pop();
        segments.retain(|it| it.starts_with(char::is_lowercase));
        segments
    }

    /// Whether its path shows that it is, or refers to, a type of the standard library.
    pub fn is_standard(&self) -> bool {
        self.modules()
            .first()
            .is_some_and(|it| STANDARD.contains(it))
    }

    /// The type arguments, the elements of a tuple, or the element of a slice or an array.
    pub fn arguments(&self) -> &[Self] {
        &self.0.arguments
    }

    /// Its parameters, each with the argument that `instance` has in its place.
    pub fn bindings(&self, instance: &Self) -> Vec<(Self, Self)> {
        let pairs = self.arguments().iter().zip(instance.arguments());
        pairs.map(|(a, b)| (a.clone(), b.clone())).collect()
    }

    /// Replaces each name in `pairs` by its partner.
    pub fn substitute(&self, pairs: &[(Self, Self)]) -> Self {
        static PATH: LazyLock<Regex> = LazyLock::new(|| regex(r"\w+(::\w+)*"));
        let replaced = PATH.replace_all(&self.0.qualified, |path: &Captures<'_>| {
            let name = MODULE.replace_all(&path[0], "");
            let pair = pairs.iter().find(|(it, _)| it.is(&name));
            pair.map_or(&path[0], |(_, ty)| &ty.0.qualified).to_owned()
        });
        Self::parse(&replaced)
    }

    /// The `Result` that it stands for, if it is that of `io` or of `fmt`.
    pub(super) fn standard_result(&self) -> Option<Self> {
        let modules = self.modules();
        let module = modules.last().filter(|it| ["io", "fmt"].contains(it))?;
        let value = self.arguments().first().map_or("()", |it| &it.0.qualified);
        (self.head() == "Result").then(|| Self::parse(&format!("Result<{value},{module}::Error>")))
    }

    /// Whether it is a primitive integer.
    pub fn is_integer(&self) -> bool {
        self.is_unsigned() || SIGNED.contains(&self.as_str()) || self.is(OPEN_INTEGER)
    }

    /// Whether it is a primitive integer without a sign.
    pub fn is_unsigned(&self) -> bool {
        UNSIGNED.contains(&self.as_str())
    }

    /// Its width, given that it is an integer.
    pub fn bits(&self) -> u32 {
        self.as_str()[1..].parse().unwrap_or(usize::BITS)
    }

    /// Its values, if it is an integer of a known width, as far as an `i128` holds them.
    pub fn range(&self) -> Option<RangeInclusive<i128>> {
        let spare = (self.is_integer() && !self.is(OPEN_INTEGER)).then(|| 128 - self.bits())?;
        Some(match self.is_unsigned() {
            true => 0..=i128::MAX >> spare.saturating_sub(1),
            false => i128::MIN >> spare..=i128::MAX >> spare,
        })
    }

    /// The integer of the same sign and twice its width, if there is one.
    pub fn doubled(&self) -> Option<Self> {
        let family = if self.is_unsigned() { UNSIGNED } else { SIGNED };
        let position = family.iter().position(|it| self.is(it))?;
        let wider = if self.as_str().ends_with("size") {
            family.get(4)
        } else {
            family[..5].get(position + 1)
        };
        wider.map(|it| Self::parse(it))
    }

    /// Whether it is `f32` or `f64`.
    pub fn is_float(&self) -> bool {
        matches!(self.as_str(), "f32" | "f64" | "{float}")
    }

    /// Whether it is an integer, `bool` or `char`: what a probe can record.
    pub fn is_scalar(&self) -> bool {
        self.is_integer() || self.is("bool") || self.is("char")
    }

    /// Whether it is or refers to a `str` or a `String`.
    pub fn is_text(&self) -> bool {
        matches!(self.peeled().as_str(), "str" | "String")
    }

    /// Whether it is a slice, an array, or one of the standard library's types with a `len`.
    pub fn is_collection(&self) -> bool {
        self.head().starts_with('[') || COLLECTIONS.contains(&self.head())
    }

    /// Whether a value of this type can stand where one of `wanted` stood.
    pub fn fits(&self, wanted: &Self) -> bool {
        let open = self.is(OPEN_INTEGER) || wanted.is(OPEN_INTEGER);
        (self == wanted && !self.is_namesake_of(wanted))
            || (open && self.is_integer() && wanted.is_integer())
    }

    /// Whether modules tell it from `other`, which is spelled alike. A re-export may leave some out.
    fn is_namesake_of(&self, other: &Self) -> bool {
        if self.0.qualified == other.0.qualified {
            return false;
        }
        let (ours, theirs) = (self.modules(), other.modules());
        let is_within = |short: &[&str], long: &[&str]| {
            let is_root = |it: &str| STANDARD[..3].contains(&it) || RELATIVE.contains(&it);
            short.iter().all(|it| is_root(it) || long.contains(it))
        };
        let may_be_one = self.is_standard() == other.is_standard()
            && (is_within(&ours, &theirs) || is_within(&theirs, &ours));
        let mut pairs = self.arguments().iter().zip(other.arguments());
        !(ours.is_empty() || theirs.is_empty() || may_be_one)
            || pairs.any(|(a, b)| a.is_namesake_of(b))
    }
}

/// The parts between the first brackets of `text`, without the length of an array.
fn enclosed(text: &str) -> Vec<&str> {
    let (mut depth, mut start, mut parts) = (0_usize, 0, Vec::new());
    for (at, sign) in text.match_indices(['<', '(', '[', '>', ')', ']', ',', ';']) {
        match (sign, depth) {
            ("<" | "(" | "[", 0) => (depth, start) = (1, at + 1),
            ("<" | "(" | "[", _) => depth += 1,
            _ if depth == 0 || text[..=at].ends_with("->") => {}
            (_, 1) => {
                parts.extend((start < at).then(|| &text[start..at]));
                start = at + 1;
                if sign != "," {
                    break;
                }
            }
            ("," | ";", _) => {}
            _ => depth -= 1,
        }
    }
    parts
}

impl PartialEq for Ty {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Ty {}

impl Ord for Ty {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Ty {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Ty {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.qualified)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn source_and_compiler_spellings_agree() {
        for (written, printed) in [
            ("& 'a mut Vec < T >", "&mut std::vec::Vec<T>"),
            (
                ":: core :: option :: Option < & 'static str >",
                "Option<&str>",
            ),
            ("Stream < 'a >", "Stream<'_>"),
            ("Iter < 'a , K , V >", "map::Iter<'_, K, V>"),
        ] {
            assert_eq!(Ty::new(written), Ty::new(printed));
        }
        assert_ne!(Ty::new("&mut T"), Ty::new("&T"));
    }

    #[test]
    fn modules_tell_namesakes_apart_where_both_are_known() {
        for (one, other, expected) in [
            ("io::Error", "fmt::Error", false),
            (
                "Result<u8, io::Error>",
                "Result<u8, std::fmt::Error>",
                false,
            ),
            ("&crate::Error", "&std::io::Error", false),
            ("lexer::Token", "crate::parser::Token", false),
            ("io::Error", "std::io::Error", true),
            ("core::fmt::Error", "std::fmt::Error", true),
            ("Error", "std::io::Error", true),
            ("crate::Error", "error::Error", true),
            (
                "std::collections::HashMap<K, V>",
                "std::collections::hash_map::HashMap<K, V>",
                true,
            ),
        ] {
            assert_eq!(Ty::new(one).fits(&Ty::new(other)), expected, "{one}");
        }
    }

    #[test]
    fn arguments_split_at_the_top_level_only() {
        let arguments = |text| Vec::from_iter(Ty::new(text).arguments().iter().map(Ty::to_string));
        assert_eq!(arguments("&Map<(u8, u8), Vec<T>>"), ["(u8,u8)", "Vec<T>"]);
        assert_eq!(arguments("[u8; 4]"), ["u8"]);
        assert_eq!(arguments("Result<fn() -> u8, E>"), ["fn()->u8", "E"]);
        assert!(arguments("()").is_empty());
    }
}
