//! Brings the contract macros into a module, where a person would have put the line.

use itertools::Itertools;
use syn::{Item, ItemUse, UseTree, Visibility};

use super::layout::{self, newline, own_indent};
use super::{Edit, Kind, Node};

const RUNTIME: &str = "contracts_runtime";
const STANDARD: [&str; 3] = ["std", "core", "alloc"];
const OWN: [&str; 3] = ["crate", "self", "super"];

/// The edit that makes `names` of `contracts_runtime` usable in the module around `node`.
///
/// It extends the module's `use` of that crate if there is one. `None` if nothing is lacking.
pub fn import_edit(node: Node<'_>, names: &[&str]) -> Option<Edit> {
    let is_module = |outer: &Node<'_>| match outer.kind() {
        Kind::Item => matches!(syn::parse_str(outer.text()), Ok(Item::Mod(_))),
        kind => kind == Kind::File,
    };
    let module = node.ancestors().find(is_module)?;
    let imports = module.children().filter_map(UseItem::read).collect_vec();
    let ours = || imports.iter().filter(|it| it.root == RUNTIME);
    let present = ours().flat_map(UseItem::members).collect_vec();
    let has = |name| present.contains(&name) || present.contains(&"*");
    let lacking = names.iter().copied().filter(|&it| !has(it)).collect_vec();
    if lacking.is_empty() {
        return None;
    }
    if let Some(import) = ours().find(|it| it.is_private && !it.members().is_empty()) {
        let line = line([import.members(), lacking].concat());
        return Some(Edit::replace(import.node.range(), line));
    }
    // Imports further down belong to the code around them.
    let first_code = module.children().find(|it| !is_preamble(*it));
    let leading = imports.iter().filter(|import| {
        import.is_private
            && first_code.is_none_or(|code| import.node.range().end <= code.range().start)
    });
    let (standard, rest): (Vec<_>, Vec<_>) = leading.partition(|it| STANDARD.contains(&&*it.root));
    let (own, foreign): (Vec<_>, Vec<_>) =
        rest.into_iter().partition(|it| OWN.contains(&&*it.root));
    let line = line(lacking);
    if let Some(later) = foreign.iter().find(|it| *it.root > *RUNTIME) {
        Some(above(later.node, &line, 1))
    } else if let Some(last) = foreign.last() {
        Some(below(last.node, &line, 1))
    } else if let Some(last) = standard.last() {
        Some(below(last.node, &line, 2))
    } else {
        let next = own.first().map(|it| it.node).or(first_code)?;
        Some(above(next, &line, 2))
    }
}

/// The edit that takes `name` out of the import of the runtime in the file of `node`.
pub fn removal(node: Node<'_>, name: &str) -> Option<Edit> {
    let mut imports = node.file.root().descendants().filter_map(UseItem::read);
    let import =
        imports.find(|it| it.root == RUNTIME && it.is_private && it.members().contains(&name))?;
    let mut rest = import.members();
    rest.retain(|&member| member != name);
    Some(if rest.is_empty() {
        layout::remove(import.node)
    } else {
        Edit::replace(import.node.range(), line(rest))
    })
}

/// A `use` that holds in every build.
struct UseItem<'a> {
    node: Node<'a>,
    /// The first segment of its path.
    root: String,
    is_private: bool,
}

impl<'a> UseItem<'a> {
    fn read(node: Node<'a>) -> Option<Self> {
        let item: ItemUse = (node.kind() == Kind::Item)
            .then(|| syn::parse_str(node.text()).ok())
            .flatten()?;
        let root = match &item.tree {
            UseTree::Path(it) => &it.ident,
            UseTree::Name(it) => &it.ident,
            _ => return None,
        };
        item.attrs.is_empty().then(|| Self {
            node,
            root: root.to_string(),
            is_private: matches!(item.vis, Visibility::Inherited),
        })
    }

    /// What it takes from the runtime, as written; nothing unless that is a flat list.
    fn members(&self) -> Vec<&'a str> {
        let rest = self.node.text().split_once(RUNTIME).map_or("", |it| it.1);
        let list = rest.trim_matches(|c: char| c.is_whitespace() || ":{};".contains(c));
        if list.contains(['{', '/']) {
            return Vec::new();
        }
        let members = list.split(',').map(str::trim);
        members.filter(|it| !it.is_empty()).collect()
    }
}

fn is_preamble(node: Node<'_>) -> bool {
    node.kind() == Kind::Item
        && match syn::parse_str(node.text()) {
            Ok(Item::Mod(module)) => module.content.is_none(),
            item => matches!(item, Ok(Item::Use(_) | Item::ExternCrate(_))),
        }
}

/// In rustfmt's order, which has lower case first.
fn line(names: Vec<&str>) -> String {
    let names = names.into_iter().unique();
    let names = names.sorted_by_key(|it| (*it != "self", it.starts_with(char::is_uppercase), *it));
    match &names.collect_vec()[..] {
        [only] => format!("use {RUNTIME}::{only};"),
        all => format!("use {RUNTIME}::{{{}}};", all.join(", ")),
    }
}

/// Puts `line` and `breaks` line breaks in front of `item` and its comments.
pub fn above(item: Node<'_>, line: &str, breaks: usize) -> Edit {
    let (text, start) = (&*item.file.text, item.range().start);
    let Some(indent) = own_indent(item) else {
        return Edit::insert(start, format!("{line} "));
    };
    let earlier = text[..start - indent.len()].split_inclusive('\n').rev();
    let comments = earlier
        .take_while(|it| it.trim_start().starts_with("//") && !it.trim_start().starts_with("//!"));
    let at = start - indent.len() - comments.map(str::len).sum::<usize>();
    let breaks = newline(text).repeat(breaks);
    Edit::insert(at, format!("{indent}{line}{breaks}"))
}

fn below(item: Node<'_>, line: &str, breaks: usize) -> Edit {
    let (text, end) = (&*item.file.text, item.range().end);
    let rest = text[end..].lines().next().unwrap_or_default();
    let ends_line = rest.trim().is_empty() || rest.trim_start().starts_with("//");
    let breaks = newline(text).repeat(breaks);
    match own_indent(item).filter(|_| ends_line) {
        Some(indent) => Edit::insert(end + rest.len(), format!("{breaks}{indent}{line}")),
        None => Edit::insert(end, format!(" {line}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Program, apply};

    fn imported(text: &str) -> String {
        let edit = import_edit(Program::of(text).find("fn f() {}"), &["require"]);
        apply(text, edit.as_slice())
    }

    #[test]
    fn an_import_of_the_runtime_is_extended_unless_it_has_the_name() {
        for (before, after) in [
            ("ensure", "{ensure, require}"),
            ("{\n    Policy, query,\n}", "{query, require, Policy}"),
            ("require as pre", "{require, require as pre}"),
            ("{require, ensure}", "{require, ensure}"),
            ("*", "*"),
        ] {
            let file = |list| format!("use contracts_runtime::{list};\nfn f() {{}}");
            assert_eq!(imported(&file(before)), file(after));
        }
    }

    #[test]
    fn a_new_line_goes_between_the_standard_imports_and_the_crates_own() {
        for expected in [
            "//! Docs.\n\n«NEW\n\n»// Why.\n/// Docs.\nfn f() {}",
            "use std::fmt; // why«\r\n\r\nNEW»\r\n\r\nuse crate::a;\r\nfn f() {}",
            "use anyhow::a;\n«NEW\n»use serde::b;\nfn f() {}",
            "use anyhow::a;«\nNEW»\nfn f() {}\nuse serde::b;",
            "mod a;\n\n«NEW\n\n»use crate::a::b;\nfn f() {}",
            "\u{feff}«NEW\n\n»fn f() {}",
            "#[cfg(test)]\nuse contracts_runtime::require;\n«NEW\n\n»fn f() {}",
            "use contracts_runtime::require;\nmod m {\n«\tNEW\n\n»\tfn f() {}\n}",
            "mod m { «NEW »fn f() {} }",
        ] {
            let (head, rest) = expected.split_once('«').unwrap();
            let (new, tail) = rest.split_once('»').unwrap();
            let new = new.replace("NEW", "use contracts_runtime::require;");
            let text = imported(&[head, tail].concat());
            assert_eq!(text, [head, &new, tail].concat());
        }
    }
}
