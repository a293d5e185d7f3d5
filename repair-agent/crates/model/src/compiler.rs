//! What goes into a build, and the errors that come out.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::error::{Error, Result};

/// New texts for some of the workspace's files, by path.
pub type Texts = BTreeMap<String, String>;

/// One error.
#[derive(Debug, Clone)]
pub struct Diagnostic {
    /// Such as `E0308`, or the name of a denied lint.
    pub code: String,
    /// Its headline.
    pub message: String,
    /// As rustc would print it.
    pub rendered: String,
    /// Its places in the workspace, the primary ones first.
    pub spans: Vec<Span>,
}

/// Where a place in an error begins.
#[derive(Debug, Clone)]
pub struct Span {
    /// Relative to the workspace root.
    pub path: String,
    /// A byte offset into the file as it was compiled, its BOM and CRs counted.
    pub offset: usize,
}

/// Fails with the compiler's words, if there are any `errors`.
pub fn must_build(errors: &[Diagnostic]) -> Result<()> {
    if errors.is_empty() {
        return Ok(());
    }
    // A library is built twice, with and without its unit tests, and says the same both times.
    let rendered = errors.iter().map(|it| &it.rendered).unique().join("");
    Err(Error::Build(rendered.trim_end().to_owned()))
}
