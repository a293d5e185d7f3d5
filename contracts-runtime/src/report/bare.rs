//! Reporting without `std`: there is nowhere to keep operands, so a false clause panics at once.

use core::fmt::{self, Debug};
use core::panic::Location;

use crate::call::Origin;
use crate::class::{Access, Class, Subject};
use crate::kind::{Kind, Moment};
use crate::site::Site;

/// Panics because clause `index` of `site` is false.
#[cold]
#[track_caller]
pub fn note(
    site: &'static Site,
    index: usize,
    _conjunct: &'static str,
    operands: &[(&'static str, Option<&dyn Debug>)],
) {
    let clause = &site.clauses[index];
    let message = fmt::from_fn(|f| {
        write!(f, "{} violated in `{}`", clause.kind, site.name())?;
        if let Some(label) = clause.label() {
            write!(f, ": {label}")?;
        }
        write!(f, "\n   clause: {}", clause.text)?;
        for (name, value) in operands {
            if let Some(value) = value {
                write!(f, "\n    value: {name} = {value:?}")?;
            }
        }
        write!(f, "\n   stated: {}:{}", site.file, clause.line)
    });
    if clause.kind == Kind::Precondition {
        panic!("{message}");
    }
    (site.raise)(format_args!("{message}"))
}

pub(crate) fn violated(_: Origin, _: &dyn Subject, _: Option<Moment>, _: bool) {
    unreachable!("`note` has panicked");
}

pub(crate) fn broken<T: ?Sized>(
    _: Origin,
    _: &Class<T>,
    _: &mut Access<'_, T>,
    _: Moment,
    _: &Location<'_>,
) {
    unreachable!("`note` has panicked");
}
