//! Reporting without `std`: there is nowhere to keep operands, so a false clause panics at once.

use core::fmt::{self, Debug};
use core::panic::Location;

use crate::call::Origin;
use crate::class::{Access, ClassOf, Subject};
use crate::kind::{Kind, Moment};
use crate::table::Clause;

/// Panics because `clause` is false.
#[track_caller]
pub(crate) fn note<'a>(
    clause: Clause,
    _conjunct: &'static str,
    operands: impl Iterator<Item = (&'static str, &'a dyn Debug)> + Clone,
) {
    let site = clause.site;
    let message = fmt::from_fn(|f| {
        write!(f, "{} violated in `{}`", clause.kind, site.name())?;
        if let Some(label) = clause.label {
            write!(f, ": {label}")?;
        }
        write!(f, "\n   clause: {}", clause.text)?;
        for (name, value) in operands.clone() {
            write!(f, "\n    value: {name} = {value:?}")?;
        }
        write!(f, "\n   stated: {}:{}", site.file(), clause.line)
    });
    if clause.kind == Kind::Precondition {
        panic!("{message}");
    }
    site.raise(format_args!("{message}"))
}

pub(crate) fn violated(_: Origin, _: &dyn Subject, _: Option<Moment>, _: bool) {
    unreachable!("`note` has panicked");
}

pub(crate) fn broken<T: ?Sized>(
    _: Origin,
    _: ClassOf<T>,
    _: Access<'_, T>,
    _: Moment,
    _: &Location<'_>,
) {
    unreachable!("`note` has panicked");
}
