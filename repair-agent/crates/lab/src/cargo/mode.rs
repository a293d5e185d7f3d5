//! How source is compiled: under which lints, and with which incremental cache.

use std::sync::atomic::Ordering;

use repair_model::compiler::Diagnostic;

use super::helper;
use crate::Lab;

/// A cache makes a first build almost twice as slow. That pays only in a workspace with more bytes of Rust than this.
const LARGE: u64 = 400_000;

/// The lints that only a candidate's own code sets off.
const OF_CANDIDATES: [&str; 3] = [
    "arithmetic_overflow",
    "overflowing_literals",
    "unconditional_panic",
];

/// What is compiled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// The user's source, or a fix, under the user's lints.
    Plain,
    /// Source with generated code in some functions, which no lint may stop.
    Woven,
    /// The same in all functions, so that no cache helps, and one would be spoiled.
    Everywhere,
}

impl Lab<'_> {
    /// Whether the workspace has so much code that what a build can reuse matters.
    pub fn is_large(&self) -> bool {
        self.scratch.rust_bytes() > LARGE
    }

    /// What the wrapper of rustc is told for a build in `mode`.
    ///
    /// To cap lints empties a cache. So woven builds share that of the plain ones until a lint objects.
    pub(super) fn wrapper_variables(&self, mode: Mode) -> Vec<(&'static str, &'static str)> {
        let is_cached = self.is_large() && mode != Mode::Everywhere;
        let is_capped = mode != Mode::Plain && !self.shares_cache(mode);
        let variables = [
            (mode != Mode::Plain).then_some((helper::WOVEN, "1")),
            is_capped.then_some((helper::CAPPED, "1")),
            is_cached.then_some((helper::CACHED, "1")),
        ];
        variables.into_iter().flatten().collect()
    }

    /// Caps the lints of woven builds from now on.
    pub(super) fn cap_lints(&self) {
        self.caps_lints.store(true, Ordering::Relaxed);
    }

    /// Whether a build in `mode` that had `errors` was stopped by a lint that should not count.
    pub(super) fn lint_objects(&self, mode: Mode, errors: &[Diagnostic]) -> bool {
        let is_lint = |code: &str| code.starts_with(|first: char| first.is_ascii_lowercase());
        let mut codes = errors.iter().map(|it| it.code.as_str());
        self.shares_cache(mode) && codes.any(|it| is_lint(it) && !OF_CANDIDATES.contains(&it))
    }

    fn shares_cache(&self, mode: Mode) -> bool {
        mode == Mode::Woven && self.is_large() && !self.caps_lints.load(Ordering::Relaxed)
    }
}
