//! The compiler's errors, with their places in the scratch copy.

use std::path::Path;

use cargo_metadata::Message;
use cargo_metadata::diagnostic::{self, DiagnosticLevel, DiagnosticSpan};
use repair_model::compiler::{Diagnostic, Span};

use crate::workspace::scratch::Scratch;

/// The errors among cargo's JSON messages.
pub(crate) fn errors(messages: &str, scratch: &Scratch) -> Vec<Diagnostic> {
    let diagnostics =
        Message::parse_stream(messages.as_bytes()).filter_map(|message| match message {
            Ok(Message::CompilerMessage(message)) => Some(message.message),
            _ => None,
        });
    let is_error = |raw: &diagnostic::Diagnostic| {
        matches!(raw.level, DiagnosticLevel::Error | DiagnosticLevel::Ice)
    };
    let convert = |mut error: diagnostic::Diagnostic| {
        error.spans.sort_by_key(|span| !span.is_primary);
        let places = error
            .spans
            .iter()
            .flat_map(with_call_sites)
            .filter_map(|span| {
                let path = scratch.name_of(Path::new(&span.file_name))?;
                Some(Span {
                    path,
                    offset: span.byte_start as usize,
                })
            });
        Diagnostic {
            spans: places.collect(),
            code: error.code.map(|code| code.code).unwrap_or_default(),
            rendered: error.rendered.unwrap_or_default(),
            message: error.message,
        }
    };
    diagnostics.filter(is_error).map(convert).collect()
}

/// `span`, then the calls of the macros that it came from.
fn with_call_sites(span: &DiagnosticSpan) -> impl Iterator<Item = &DiagnosticSpan> {
    std::iter::successors(Some(span), |span| {
        span.expansion.as_ref().map(|expansion| &expansion.span)
    })
}
