//! The library as its users see it, one module per feature.

mod records;
