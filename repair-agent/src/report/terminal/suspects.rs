//! The suspects of a fault: each one's line, and why it is suspect.

use annotate_snippets::renderer::{
    DEFAULT_EMPHASIS_STYLE as BOLD, DEFAULT_LINE_NUM_STYLE as GUTTER,
    DEFAULT_WARNING_STYLE as TITLE,
};
use itertools::Itertools;
use repair_model::findings::Suspect;

use crate::report::text::one_line;

const MOST_SHOWN: usize = 3;

/// The first few of `suspects`; only the first, if the fault `is_settled` by a likely fix.
pub fn suspects(suspects: &[Suspect], is_settled: bool) -> String {
    let shown = &suspects[..suspects.len().min(if is_settled { 1 } else { MOST_SHOWN })];
    let width = shown
        .iter()
        .map(|it| it.line.to_string().len())
        .max()
        .unwrap_or(0);
    let draw = |(suspect, rank): (&Suspect, usize)| {
        let [file, function, code, why] = [
            &suspect.file,
            &suspect.function,
            &suspect.code,
            &suspect.why,
        ]
        .map(|it| one_line(it));
        let line = suspect.line;
        let title = format!(
            "{TITLE}suspect {rank}{TITLE:#}{BOLD}: `{function}`{BOLD:#}, at {file}:{line}\n"
        );
        // A merged report has no source.
        let code =
            (!code.is_empty()).then(|| format!("{GUTTER}{line:>width$} |{GUTTER:#} {code}\n"));
        format!(
            "{title}{}{:width$} {GUTTER}={GUTTER:#} {why}\n",
            code.unwrap_or_default(),
            ""
        )
    };
    shown.iter().zip(1..).map(draw).join("")
}
