//! The reports for browsers and for CI.
