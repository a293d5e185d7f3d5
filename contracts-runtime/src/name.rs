//! Short names of functions, cut out of the paths that `type_name` gives.

use core::fmt;

/// `Type::method`, `function`, or `Type` for the site of a type's invariant.
#[derive(Clone, Copy)]
pub(crate) struct Name {
    pub owner: Option<&'static str>,
    function: &'static str,
}

impl Name {
    /// Names the function that declares the item at `path`.
    pub fn around(path: &'static str) -> Self {
        let (mut parent, mut function, mut rest) = ("", "", path);
        while let Some((segment, tail)) = split_outside_brackets(rest, "::") {
            if !segment.starts_with('{') && segment != "__TABLE" {
                (parent, function) = (function, segment);
            }
            rest = tail;
        }
        // Modules and functions are in lower case, and impls in angle brackets.
        let is_type = parent.starts_with(|c: char| c == '<' || c.is_uppercase());
        let function = ["__checked_", "__body_"]
            .iter()
            .find_map(|prefix| function.strip_prefix(prefix))
            .unwrap_or(function);
        Self {
            owner: is_type.then(|| short_type(parent)),
            function,
        }
    }

    /// Reads `Type::method`, or `Type::` for the type itself.
    pub fn written(text: &'static str) -> Self {
        let (owner, function) = text.rsplit_once("::").unwrap_or((text, ""));
        Self {
            owner: Some(owner),
            function,
        }
    }

    /// Puts the implementing type, if there is one, in the place of a trait.
    pub fn on(self, implementor: Option<&'static str>) -> Self {
        Self {
            owner: implementor.map(short_type).or(self.owner),
            ..self
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.owner {
            Some(owner) if self.function.is_empty() => f.write_str(owner),
            Some(owner) => write!(f, "{owner}::{}", self.function),
            None => f.write_str(self.function),
        }
    }
}

/// Reduces `a::B<T>`, `<a::B as Trait>` or `<impl Trait for a::B>` to `B`.
fn short_type(mut text: &str) -> &str {
    if let Some(inner) = text
        .strip_prefix('<')
        .and_then(|text| text.strip_suffix('>'))
    {
        text = inner.trim_start_matches("impl ");
        text = split_outside_brackets(text, " for ").map_or(text, |(_, ty)| ty);
        text = split_outside_brackets(text, " as ").map_or(text, |(ty, _)| ty);
    }
    while let Some((_, tail)) = split_outside_brackets(text, "::") {
        text = tail;
    }
    match text.split_once('<') {
        Some((name, _)) if !name.contains(['(', '[']) => name,
        _ => text,
    }
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let (bytes, first) = (text.as_bytes(), separator.as_bytes()[0]);
    let (mut depth, mut index) = (0, 0);
    // Every violation comes through here, and iterators are slow in unoptimized builds.
    while index < bytes.len() {
        match bytes[index] {
            b'<' | b'(' | b'[' => depth += 1,
            b'>' if text[..index].ends_with('-') => {}
            b'>' | b')' | b']' => depth -= 1,
            byte if byte == first && depth == 0 && text[index..].starts_with(separator) => {
                return Some((&text[..index], &text[index + separator.len()..]));
            }
            _ => {}
        }
        index += 1;
    }
    None
}

#[cfg(all(test, feature = "std"))]
mod tests {
    use alloc::string::ToString;

    use super::Name;

    #[test]
    fn paths_lose_modules_generics_and_closures() {
        for (path, name) in [
            ("app::io::read::here", "read"),
            ("app::outer::inner::{{closure}}::here", "inner"),
            ("app::List<_>::push::here", "List::push"),
            (
                "<app::List<fn() -> a::B> as core::Clone>::clone::here",
                "List::clone",
            ),
            ("app::ops::<impl app::List<u8>>::sum::here", "List::sum"),
            (
                "app::<impl core::From<a::B> for app::List<T>>::from::here",
                "List::from",
            ),
            ("<[u8] as app::Shape>::__body_area::here", "[u8]::area"),
            ("app::List<_>::pop::__TABLE::here", "List::pop"),
        ] {
            assert_eq!(Name::around(path).to_string(), name);
        }
    }
}
