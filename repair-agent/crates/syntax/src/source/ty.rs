//! Types, as text in one spelling, so that what rustc prints equals what the source says.
//!
//! They only filter candidates; the compiler has the last word.

use std::fmt;
use std::sync::LazyLock;

use quote::ToTokens;
use regex::{Captures, Regex};

use crate::regex;

/// A type without module paths, lifetimes or optional spaces.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ty(String);

const UNSIGNED: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "usize"];
const SIGNED: [&str; 6] = ["i8", "i16", "i32", "i64", "i128", "isize"];
const OPEN_INTEGER: &str = "{integer}";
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

impl Ty {
    /// Normalises `text`.
    pub fn new(text: &str) -> Self {
        static NOISE: LazyLock<Regex> =
            LazyLock::new(|| regex(r"'\w+\s*,?|(?:::\s*)?\b[a-z_][a-z0-9_]*\s*::"));
        static SPACES: LazyLock<Regex> =
            LazyLock::new(|| regex(r"\b(mut|dyn|impl|const)\b\s*|\s+"));
        let text = NOISE.replace_all(text, "");
        let text = SPACES.replace_all(&text, |found: &Captures<'_>| {
            let keyword = found.get(1);
            keyword.map_or(String::new(), |word| format!("{} ", word.as_str()))
        });
        Self(text.replace("<>", ""))
    }

    pub(super) fn of(ty: &impl ToTokens) -> Self {
        Self::new(&ty.to_token_stream().to_string())
    }

    /// How it is spelled.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it is spelled `text`.
    pub fn is(&self, text: &str) -> bool {
        self.0 == text
    }

    /// What it refers to, if it is a reference.
    pub fn referent(&self) -> Option<Self> {
        let inner = self.0.strip_prefix('&')?;
        Some(Self(inner.strip_prefix("mut ").unwrap_or(inner).to_owned()))
    }

    /// What is left behind all references.
    pub fn peeled(&self) -> Self {
        self.referent()
            .map_or_else(|| self.clone(), |inner| inner.peeled())
    }

    /// Whether it is `&mut`.
    pub fn is_mutable_reference(&self) -> bool {
        self.0.starts_with("&mut ")
    }

    /// Its name without references or arguments: `Vec` for `&Vec<u8>`.
    pub fn head(&self) -> &str {
        let mut text = self.0.as_str();
        while let Some(inner) = text.strip_prefix("&mut ").or(text.strip_prefix('&')) {
            text = inner;
        }
        text.split('<').next().unwrap_or(text)
    }

    /// The type arguments, the elements of a tuple, or the element of a slice or an array.
    pub fn arguments(&self) -> Vec<Self> {
        let peeled = self.peeled().0;
        let Some(open) = peeled.find(['<', '(', '[']) else {
            return Vec::new();
        };
        let (mut depth, mut start, mut arguments) = (0_usize, open + 1, Vec::new());
        for (at, c) in peeled.char_indices().filter(|&(at, _)| at >= open) {
            match c {
                '<' | '(' | '[' => depth += 1,
                '>' if peeled[..at].ends_with('-') => {}
                '>' | ')' | ']' | ',' | ';' if depth == 1 => {
                    arguments.extend((start < at).then(|| Self(peeled[start..at].to_owned())));
                    start = at + 1;
                    if c != ',' {
                        break;
                    }
                }
                '>' | ')' | ']' => depth -= 1,
                _ => {}
            }
        }
        arguments
    }

    /// Replaces each name in `pairs` by its partner.
    pub fn substitute(&self, pairs: &[(Self, Self)]) -> Self {
        static WORD: LazyLock<Regex> = LazyLock::new(|| regex(r"\w+(::\w+)*"));
        let replaced = WORD.replace_all(&self.0, |word: &Captures<'_>| {
            let pair = pairs.iter().find(|(name, _)| name.is(&word[0]));
            pair.map_or(&word[0], |(_, ty)| &ty.0).to_owned()
        });
        Self(replaced.into_owned())
    }

    /// Whether it is a primitive integer.
    pub fn is_integer(&self) -> bool {
        self.is_unsigned() || SIGNED.contains(&self.0.as_str()) || self.is(OPEN_INTEGER)
    }

    /// Whether it is a primitive integer without a sign.
    pub fn is_unsigned(&self) -> bool {
        UNSIGNED.contains(&self.0.as_str())
    }

    /// Its width, given that it is an integer.
    pub fn bits(&self) -> u32 {
        self.0[1..].parse().unwrap_or(usize::BITS)
    }

    /// The integer of the same sign and twice its width, if there is one.
    pub fn doubled(&self) -> Option<Self> {
        let family = if self.is_unsigned() { UNSIGNED } else { SIGNED };
        let position = family.iter().position(|it| self.is(it))?;
        let wider = if self.0.ends_with("size") {
            family.get(4)
        } else {
            family[..5].get(position + 1)
        };
        wider.map(|it| Self((*it).to_owned()))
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
        self == wanted || (open && self.is_integer() && wanted.is_integer())
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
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
    fn arguments_split_at_the_top_level_only() {
        let arguments = |text| Vec::from_iter(Ty::new(text).arguments().into_iter().map(|ty| ty.0));
        assert_eq!(arguments("&Map<(u8, u8), Vec<T>>"), ["(u8,u8)", "Vec<T>"]);
        assert_eq!(arguments("[u8; 4]"), ["u8"]);
        assert_eq!(arguments("Result<fn() -> u8, E>"), ["fn()->u8", "E"]);
        assert!(arguments("()").is_empty());
    }
}
