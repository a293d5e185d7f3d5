//! The path of the runtime, under the name that the user's manifest gives it.

use std::cell::RefCell;
use std::env;
use std::ffi::OsString;

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

/// Expands to `::contracts_runtime::__private`.
pub struct Runtime;

thread_local! {
    /// A package and its name for the runtime. An editor expands many packages in one process.
    static FOUND: RefCell<Option<(Option<OsString>, String)>> = const { RefCell::new(None) };
}

impl ToTokens for Runtime {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let package = env::var_os("CARGO_MANIFEST_DIR");
        let name = FOUND.with_borrow_mut(|found| {
            found.take_if(|(asked, _)| *asked != package);
            let (_, name) = found.get_or_insert_with(|| match crate_name("contracts-runtime") {
                Ok(FoundCrate::Name(name)) => (package, name),
                Ok(FoundCrate::Itself) | Err(_) => (package, "contracts_runtime".into()),
            });
            Ident::new(name, Span::call_site())
        });
        tokens.extend(quote!(::#name::__private));
    }
}
