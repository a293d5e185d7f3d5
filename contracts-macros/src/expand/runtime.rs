//! The path of the runtime, under the name that the user's manifest gives it.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::Path;
use std::{env, fs};

use proc_macro2::{Ident, Punct, Spacing, Span, TokenStream};
use quote::{ToTokens, TokenStreamExt};
use toml::de::{DeTable, DeValue};

const PACKAGE: &str = "contracts-runtime";

/// Expands to `::contracts_runtime::__private`.
pub struct Runtime;

thread_local! {
    /// A package's folder and its name for the runtime. An editor expands many packages in one process.
    static FOUND: RefCell<(Option<OsString>, String)> = RefCell::new((None, crate_name(PACKAGE)));
}

impl Runtime {
    /// Finds the name for the package that is being compiled. Each expansion begins with this.
    pub fn locate() {
        let folder = env::var_os("CARGO_MANIFEST_DIR");
        if FOUND.with_borrow(|(known, _)| *known != folder) {
            let key = folder.as_ref().and_then(|folder| key(Path::new(folder)));
            FOUND.set((folder, crate_name(key.as_deref().unwrap_or(PACKAGE))));
        }
    }
}

impl ToTokens for Runtime {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let name = FOUND.with_borrow(|(_, name)| Ident::new(name, Span::call_site()));
        // Single tokens are gathered here, where a stream of them would be sent to the compiler and back.
        for segment in [name, Ident::new("__private", Span::call_site())] {
            tokens.append(Punct::new(':', Spacing::Joint));
            tokens.append(Punct::new(':', Spacing::Alone));
            tokens.append(segment);
        }
    }
}

fn crate_name(key: &str) -> String {
    key.replace('-', "_")
}

/// The key under which the package in `folder` depends on the runtime.
///
/// The crate `proc-macro-crate` does this too, but adds a sixth to a user's first build.
fn key(folder: &Path) -> Option<String> {
    let read = |folder: &Path| fs::read_to_string(folder.join("Cargo.toml")).ok();
    let text = read(folder)?;
    let manifest = parse(&text)?;
    let is_inherited = |key: &str| {
        let stated = manifest
            .get("package")
            .and_then(|package| package.get_ref().get("workspace"));
        let stated = stated.and_then(|path| path.get_ref().as_str());
        let start = folder.join(stated.unwrap_or_default());
        start.ancestors().filter_map(read).find_map(|text| {
            let root = parse(&text)?;
            let mut shared = dependencies(root.get("workspace")?.get_ref());
            Some(shared.any(|(name, value)| name == key && is_runtime(name, value)))
        })
    };
    let targets = manifest
        .get("target")
        .and_then(|it| it.get_ref().as_table());
    let targets = targets.into_iter().flat_map(DeTable::values);
    let owners = [&manifest]
        .into_iter()
        .chain(targets.map(|it| it.get_ref()));
    let mut all = owners.flat_map(dependencies);
    let (key, _) = all.find(|&(key, value)| match value.get("workspace") {
        Some(_) => is_inherited(key) == Some(true),
        None => is_runtime(key, value),
    })?;
    Some(key.to_owned())
}

fn parse(text: &str) -> Option<DeValue<'_>> {
    Some(DeValue::Table(DeTable::parse(text).ok()?.into_inner()))
}

fn dependencies<'a>(owner: &'a DeValue<'_>) -> impl Iterator<Item = (&'a str, &'a DeValue<'a>)> {
    let kinds = ["dependencies", "dev-dependencies", "build-dependencies"].into_iter();
    let tables = kinds.filter_map(|kind| owner.get(kind)?.get_ref().as_table());
    (tables.flatten()).map(|(key, value)| (&**key.get_ref(), value.get_ref()))
}

fn is_runtime(key: &str, dependency: &DeValue<'_>) -> bool {
    let package = dependency
        .get("package")
        .and_then(|it| it.get_ref().as_str());
    package.unwrap_or(key) == PACKAGE
}
