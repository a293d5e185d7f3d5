//! The manifests of laid-out packages. Each is its own workspace, wherever it lies.

use std::path::Path;

use anyhow::Result;
use toml::{Table, Value, toml};

use crate::case::Release;

/// For a package that exists only to make cargo download `release`.
pub fn depending_on(release: &Release) -> String {
    let mut manifest = toml! {
        [package]
        name = "download"
        edition = "2021"

        [workspace]
    };
    let exactly = Value::from(format!("={}", release.version));
    let dependencies = Table::from_iter([(release.name.clone(), exactly)]);
    manifest.insert("dependencies".into(), dependencies.into());
    manifest.to_string()
}

/// For a library that takes its contracts from the runtime in the folder `runtime`.
pub fn with_contracts(name: &str, runtime: &Path) -> String {
    let runtime = runtime.display().to_string();
    let manifest = toml! {
        [package]
        name = name
        version = "0.1.0"
        edition = "2021"

        [dependencies.contracts-runtime]
        path = runtime

        [workspace]
    };
    manifest.to_string()
}

/// `manifest`, with the runtime in the folder `runtime` as one more dependency.
pub fn with_runtime(manifest: &str, runtime: &Path) -> Result<String> {
    let path = Value::from(runtime.display().to_string());
    let text = format!("{manifest}\n[dependencies.contracts-runtime]\npath = {path}\n");
    Ok(text.parse::<Table>()?.to_string())
}

/// A published manifest, made to stand alone.
pub fn standalone(published: &str, drop_dev_deps: bool) -> Result<String> {
    let mut manifest: Table = published.parse()?;
    if drop_dev_deps {
        manifest.remove("dev-dependencies");
    }
    manifest.entry("workspace").or_insert(Table::new().into());
    Ok(manifest.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const PUBLISHED: &str = r#"
        [package]
        name = "shelf"
        [dev-dependencies.criterion]
        version = "0.3"
        [dependencies.either]
        version = "1"
        [dev-dependencies.rand]
        features = [
        "small_rng",
        ]
    "#;

    fn edited(text: &str, drop_dev_deps: bool) -> Table {
        standalone(text, drop_dev_deps).unwrap().parse().unwrap()
    }

    #[test]
    fn every_dev_dependency_is_dropped_and_nothing_else() {
        let expected = toml! {
            [package]
            name = "shelf"
            [dependencies.either]
            version = "1"
            [workspace]
        };
        assert_eq!(edited(PUBLISHED, true), expected);
    }

    #[test]
    fn dev_dependencies_stay_unless_the_case_drops_them() {
        let expected = format!("{PUBLISHED}\n[workspace]").parse().unwrap();
        assert_eq!(edited(PUBLISHED, false), expected);
    }

    #[test]
    fn a_workspace_table_is_kept() {
        let text = "[workspace]\nmembers = ['macros']";
        assert_eq!(edited(text, true), text.parse().unwrap());
    }

    #[test]
    fn the_path_of_the_runtime_is_quoted() {
        let path = r#"/a "b"\c"#;
        let manifest: Table = with_contracts("shelf", Path::new(path)).parse().unwrap();
        let written = &manifest["dependencies"]["contracts-runtime"]["path"];
        assert_eq!(written.as_str(), Some(path));
    }
}
