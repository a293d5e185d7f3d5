//! The compiler's errors, with their places in the scratch copy.

use std::path::Path;

use cargo_metadata::diagnostic::{self, DiagnosticSpan};
use repair_model::compiler::{Diagnostic, Span};

use crate::workspace::scratch::Scratch;

/// `error`, with the spans that lie in `scratch`, the primary ones first.
pub(super) fn convert(mut error: diagnostic::Diagnostic, scratch: &Scratch) -> Diagnostic {
    error.spans.sort_by_key(|span| !span.is_primary);
    let place = |span: &DiagnosticSpan| {
        let path = scratch.name_of(Path::new(&span.file_name))?;
        let offset = span.byte_start as usize;
        Some(Span { path, offset })
    };
    let spans = error.spans.iter().flat_map(with_call_sites);
    Diagnostic {
        spans: spans.filter_map(place).collect(),
        code: error.code.map(|code| code.code).unwrap_or_default(),
        rendered: error.rendered.unwrap_or_default(),
        message: error.message,
    }
}

/// `span`, then the calls of the macros that it came from.
fn with_call_sites(span: &DiagnosticSpan) -> impl Iterator<Item = &DiagnosticSpan> {
    std::iter::successors(Some(span), |span| {
        span.expansion.as_ref().map(|expansion| &expansion.span)
    })
}
