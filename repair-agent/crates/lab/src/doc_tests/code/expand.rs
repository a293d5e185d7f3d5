//! Does to an item's docs what the compiler does: loads modules, decides `cfg_attr` and expands macros.

use std::collections::HashSet;

use itertools::Itertools;

use super::Read;
use super::markdown::{Piece, Style};
use super::outline::{Fragment, Item, Outline, Source, Value};

/// Stands for text that only the compiler knows.
pub const UNKNOWN: char = '\u{fffc}';
/// Each predicate doubles the readings of an item's docs. Any further ones count as true.
const MOST_PREDICATES: usize = 6;

/// Reads the files that docs lead to.
#[derive(Clone, Copy)]
pub struct Files<'a>(pub Read<'a>);

impl Files<'_> {
    /// The file at `path`.
    pub fn source(self, path: &str) -> Option<Source> {
        self.0(path).map(|(path, text)| Source { path, text })
    }

    /// The file of `item`, if that is a `mod name;` in `parent`.
    pub fn module(self, parent: &Source, item: &Item) -> Option<Source> {
        let own = format!("{}/", parent.path.trim_end_matches(".rs"));
        let folders = [&own, folder(&parent.path)];
        let mut paths = folders.into_iter().cartesian_product(&item.files);
        paths.find_map(|(folder, file)| self.source(&format!("{folder}{file}")))
    }

    /// The items in the bodies of macros, in all files of the library around `source`.
    pub fn macro_items(self, source: &Source) -> Vec<Item> {
        let mut waiting = Vec::from_iter(self.above(source, "lib.rs"));
        let (mut seen, mut found) = (HashSet::new(), Vec::new());
        while let Some(file) = waiting.pop() {
            if seen.insert(file.path.clone()) {
                let items = &Outline::of(&file).items;
                waiting.extend(items.iter().filter_map(|it| self.module(&file, it)));
                found.extend(items.iter().filter(|it| it.definition.is_some()).cloned());
            }
        }
        found
    }

    /// The text of `fragment`. `own_name` is a macro's variable that names the item, with that name.
    pub fn piece(self, fragment: &Fragment, own_name: Option<(&str, &str)>) -> Piece {
        let Fragment { source, range, .. } = fragment;
        if let Some(included) = self.included(&fragment.value, source) {
            return whole(included);
        }
        Piece {
            text: self.text(&fragment.value, source, own_name),
            source: source.clone(),
            range: range.clone(),
            style: match source.text.as_bytes()[range.start..] {
                [b'/', b'/', ..] => Style::LineComment,
                [b'/', b'*', ..] => Style::BlockComment,
                _ => Style::Attribute,
            },
        }
    }

    fn text(self, value: &Value, source: &Source, own_name: Option<(&str, &str)>) -> String {
        let known = match value {
            Value::Text(text) => Some(text.clone()),
            Value::Macro(name, arguments) => match (name.as_str(), &arguments[..]) {
                ("concat", _) => {
                    let parts = arguments.iter().map(|it| self.text(it, source, own_name));
                    Some(parts.collect())
                }
                ("stringify", [Value::Variable(variable)]) => own_name
                    .filter(|(own, _)| own == variable)
                    .map(|(_, name)| name.to_owned()),
                _ => self.included(value, source).map(|it| whole(it).text),
            },
            _ => None,
        };
        known.unwrap_or(UNKNOWN.into())
    }

    /// The file that `value` names, if it is an `include_str!`.
    fn included(self, value: &Value, source: &Source) -> Option<Source> {
        let path = arguments_of(value, "include_str")?.first()?;
        let parts = arguments_of(path, "concat").unwrap_or(std::slice::from_ref(path));
        let mut path = folder(&source.path).to_owned();
        for part in parts {
            let manifest = || self.above(source, "Cargo.toml");
            match arguments_of(part, "env") {
                Some([Value::Text(name)]) if name == "CARGO_MANIFEST_DIR" => {
                    path = format!("{}.", folder(&manifest()?.path));
                }
                Some([Value::Text(name)]) if name == "CARGO_PKG_README" => {
                    let manifest: toml_edit::DocumentMut = manifest()?.text.parse().ok()?;
                    let named = manifest.get("package")?.get("readme");
                    path += named.and_then(|it| it.as_str()).unwrap_or("README.md");
                }
                _ => path += &self.text(part, source, None),
            }
        }
        self.source(&path)
    }

    /// The nearest file called `name` in the folders around `source`.
    fn above(self, source: &Source, name: &str) -> Option<Source> {
        let ends = source.path.rmatch_indices('/').map(|(at, _)| at + 1);
        (ends.chain([0])).find_map(|end| self.source(&format!("{}{name}", &source.path[..end])))
    }
}

/// All of a file, as `include_str!` gives it.
pub fn whole(source: Source) -> Piece {
    Piece {
        text: source.text.trim_start_matches('\u{feff}').to_owned(),
        range: 0..source.text.len(),
        source,
        style: Style::Attribute,
    }
}

/// What is left of `fragments` under each outcome of their `cfg_attr`s.
pub fn readings(fragments: &[Fragment]) -> Vec<Vec<&Fragment>> {
    let conditions = fragments.iter().flat_map(|it| &it.conditions);
    let predicates = conditions.map(|it| predicate(it).0).unique();
    let open = predicates.filter(|it| !matches!(*it, "doc" | "doctest" | "all()"));
    let reading = |off: Vec<&str>| {
        let holds = |condition: &String| {
            let (predicate, is_negated) = predicate(condition);
            off.contains(&predicate) == is_negated
        };
        let all = fragments.iter();
        all.filter(|fragment| fragment.conditions.iter().all(holds))
            .collect()
    };
    open.take(MOST_PREDICATES).powerset().map(reading).collect()
}

/// `condition` without a `not` around it, and whether it had one.
fn predicate(condition: &str) -> (&str, bool) {
    let negated = condition.strip_prefix("not(");
    (negated.and_then(|it| it.strip_suffix(')'))).map_or((condition, false), |it| (it, true))
}

fn arguments_of<'a>(value: &'a Value, name: &str) -> Option<&'a [Value]> {
    match value {
        Value::Macro(called, arguments) if called == name => Some(arguments),
        _ => None,
    }
}

fn folder(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}
