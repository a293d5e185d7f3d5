//! Adds the runtime to a manifest's dependencies, and leaves the rest as it is written.

use repair_syntax::source::{Edit, layout};
use toml_edit::{DocumentMut, InlineTable, Item, value};

const RUNTIME: &str = "contracts-runtime";

/// How a package is to depend on the runtime.
#[derive(Debug, Clone, Copy)]
pub struct Dependency<'a> {
    /// Its folder; if none, it comes from the registry.
    pub path: Option<&'a str>,
    /// Whether the package may be built without the standard library.
    pub is_no_std: bool,
}

impl Dependency<'_> {
    /// The edit that adds it to `manifest`. `None` if it is there, or that is no manifest.
    pub fn edit(self, manifest: &str) -> Option<Edit> {
        let mut document: DocumentMut = manifest.parse().ok()?;
        let before = document.to_string();
        let entry = document.entry("dependencies");
        let table = entry.or_insert(toml_edit::table()).as_table_like_mut()?;
        if table.contains_key(RUNTIME) {
            return None;
        }
        let is_sorted = table.iter().map(|(name, _)| name).is_sorted();
        table.insert(RUNTIME, self.item());
        if is_sorted {
            table.sort_values();
        }
        // The library writes its own line endings, so only the lines that differ are taken from it.
        let after = document.to_string();
        let [old, new] = [&before, &after].map(|it| it.lines().collect::<Vec<_>>());
        let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let backwards = old[head..].iter().rev().zip(new[head..].iter().rev());
        let tail = backwards.take_while(|(a, b)| a == b).count();
        let lengths = || manifest.split_inclusive('\n').map(str::len);
        let offset = |lines| lengths().take(lines).sum::<usize>();
        let (start, newline) = (offset(head), layout::newline(manifest));
        let begins_line = start == 0 || manifest[..start].ends_with('\n');
        let opening = if begins_line { "" } else { newline };
        let added = new[head..new.len() - tail].join(newline);
        let text = format!("{opening}{added}{newline}");
        Some(Edit::replace(start..offset(old.len() - tail), text))
    }

    fn item(self) -> Item {
        let version = concat!(
            env!("CARGO_PKG_VERSION_MAJOR"),
            ".",
            env!("CARGO_PKG_VERSION_MINOR")
        );
        let mut table = InlineTable::new();
        match self.path {
            None if !self.is_no_std => return value(version),
            None => table.insert("version", version.into()),
            Some(path) => table.insert("path", path.into()),
        };
        if self.is_no_std {
            table.insert("default-features", false.into());
        }
        value(table)
    }
}

#[cfg(test)]
mod tests {
    use repair_syntax::source::apply;

    use super::*;

    #[test]
    fn the_line_joins_the_others_in_the_manifests_own_style() {
        let dependency = Dependency {
            path: Some("../rt"),
            is_no_std: true,
        };
        let line = r#"contracts-runtime = { path = "../rt", default-features = false }"#;
        for expected in [
            "[package]\nname = 'a'«\n\n[dependencies]\nNEW\n»",
            "[dependencies]\r\nanyhow = '1' # why\r\n«NEW\r\n»log   = '1'\r\n\r\n[features]\r\n",
            "[dependencies]\nz = '1'\na = '1'\n«NEW\n»",
            "[package]\n\n«[dependencies]\nNEW\n\n»[dependencies.log]\nversion = '1'\n",
        ] {
            let (head, rest) = expected.split_once('«').unwrap();
            let (new, tail) = rest.split_once('»').unwrap();
            let before = [head, tail].concat();
            let after = apply(&before, dependency.edit(&before).as_slice());
            assert_eq!(after, [head, &new.replace("NEW", line), tail].concat());
            assert_eq!(dependency.edit(&after), None);
        }
    }
}
