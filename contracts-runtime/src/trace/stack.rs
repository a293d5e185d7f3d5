//! The call stack at a violation.

use std::path::Path;
use std::string::ToString;
use std::{format, vec::Vec};

use backtrace::{Backtrace, BacktraceFrame, BacktraceSymbol};

use crate::records::{Frame, Location};

const FRAME_LIMIT: usize = 64;

/// The user's frames, innermost first, down to the start of the thread or test.
pub(super) fn capture() -> Vec<Frame> {
    // Naming the frames takes half a second in a debug build, so the standard library's switch holds here too.
    if std::env::var_os("RUST_LIB_BACKTRACE").is_some_and(|value| value == "0") {
        return Vec::new();
    }

    Backtrace::new()
        .frames()
        .iter()
        .flat_map(BacktraceFrame::symbols)
        .filter_map(frame)
        .take_while(|frame| !frame.function.contains("__rust_begin_short_backtrace"))
        .skip_while(|frame| !is_ours(frame))
        .filter(|frame| !is_ours(frame))
        .take(FRAME_LIMIT)
        .collect()
}

fn is_ours(frame: &Frame) -> bool {
    // With line tables only, some frames have a bare name, and then the file must tell.
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let path = frame.function.trim_start_matches('<');
    path.starts_with("contracts_runtime::")
        || path.starts_with("backtrace::")
        || frame
            .location
            .as_ref()
            .is_some_and(|at| Path::new(&at.file).starts_with(sources))
}

fn frame(symbol: &BacktraceSymbol) -> Option<Frame> {
    let place = symbol.filename().zip(symbol.lineno());
    Some(Frame {
        function: format!("{:#}", symbol.name()?),
        location: place.map(|(file, line)| Location {
            file: file.display().to_string(),
            line,
        }),
    })
}
