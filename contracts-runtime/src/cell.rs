//! Reads and writes a `Cell` in one instruction, in unoptimized builds too.
//!
//! There `Cell::get` and `Cell::set` are calls, and dereferencing a raw pointer adds two checks. A
//! `transmute` to a reference has neither cost.

/// `$cell.get()`, for a `Cell<$ty>`.
macro_rules! get {
    ($cell:expr, $ty:ty) => {{
        #[expect(clippy::transmute_ptr_to_ref)]
        // SAFETY: A `Cell<T>` is laid out as its `T`, and nothing writes to it while this reference lives.
        unsafe {
            *core::mem::transmute::<*const core::cell::Cell<$ty>, &$ty>(&raw const $cell)
        }
    }};
}

/// `$cell.set($value)`, for a `Cell<$ty>` whose type has no destructor.
macro_rules! set {
    ($cell:expr, $ty:ty, $value:expr) => {{
        #[expect(clippy::transmute_ptr_to_ref)]
        // SAFETY: A `Cell<T>` is laid out as its `T`, and lends out no reference to it. This one is taken
        // after `$value` is evaluated, and ends with the assignment.
        unsafe {
            *core::mem::transmute::<*const core::cell::Cell<$ty>, &mut $ty>(&raw const $cell) = $value;
        }
    }};
}

pub(crate) use {get, set};
