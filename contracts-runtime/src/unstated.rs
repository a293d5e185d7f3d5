//! Words the error of a bare `#[invariant]` that has no invariant to apply.

/// No type implements it, so it is only ever seen in that error.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no invariant in reach; state one on its least-bounded inherent impl, \
               with `#[invariant(true)]` if it has only queries",
    label = "this applies an invariant that is stated elsewhere"
)]
pub trait StatesAnInvariant {}

/// What the compiler finds when the type lacks the inherent constant of the same name.
pub trait Unstated {
    /// Never evaluated.
    const __INVARIANT_STATED_ON_AN_INHERENT_IMPL: () = ();
}

impl<T: ?Sized + StatesAnInvariant> Unstated for T {}
