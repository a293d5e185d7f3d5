//! Where the files of a crate's modules are.

/// How a file comes to be part of a crate.
#[derive(Debug, Clone)]
pub struct Origin {
    /// Where it may be, relative to the workspace root; the first path that exists counts.
    pub paths: Vec<String>,
    /// The path of its module, from the name of its crate.
    pub module: Vec<String>,
    /// Whether only tests compile it.
    pub is_test: bool,
    /// Whether its submodules lie beside it, as for a crate root, and not in a folder of its name.
    pub owns_folder: bool,
}

/// A `mod name;` whose items are in another file.
#[derive(Debug)]
pub struct Submodule {
    /// The inline modules around it, outermost first.
    pub within: Vec<String>,
    /// Its name.
    pub name: String,
    /// Its path, from the name of its library.
    pub module: Vec<String>,
    /// Its `#[path]`.
    pub path: Option<String>,
    /// Whether only tests compile it.
    pub is_test: bool,
}

/// Follows the rules of the Reference's chapter on module source filenames.
pub(super) fn locate(module: &Submodule, parent: &str, origin: &Origin) -> Origin {
    let beside = &parent[..parent.rfind('/').map_or(0, |slash| slash + 1)];
    let mut folder = if origin.owns_folder || parent.ends_with("/mod.rs") {
        beside.to_owned()
    } else {
        format!("{}/", parent.trim_end_matches(".rs"))
    };
    folder.extend(module.within.iter().map(|inline| format!("{inline}/")));
    let name = &module.name;
    let paths = match &module.path {
        Some(path) if module.within.is_empty() => vec![format!("{beside}{path}")],
        Some(path) => vec![format!("{folder}{path}")],
        None => vec![
            format!("{folder}{name}.rs"),
            format!("{folder}{name}/mod.rs"),
        ],
    };
    Origin {
        paths,
        module: module.module.clone(),
        is_test: module.is_test,
        owns_folder: module.path.is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Program;

    #[test]
    fn submodules_are_found_where_rustc_looks() {
        let text = r#"mod a; #[path = "x.rs"] mod b; #[cfg(test)] mod inner { mod c; }"#;
        let origin = Origin {
            paths: Vec::new(),
            module: Vec::new(),
            is_test: false,
            owns_folder: false,
        };
        let found = Program::default().add("src/top.rs", text, &origin).unwrap();
        let firsts: Vec<_> = found.iter().map(|it| &it.paths[0]).collect();
        assert_eq!(firsts, ["src/top/a.rs", "src/x.rs", "src/top/inner/c.rs"]);
        let are_tests: Vec<_> = found.iter().map(|it| it.is_test).collect();
        assert_eq!(are_tests, [false, false, true]);
    }
}
