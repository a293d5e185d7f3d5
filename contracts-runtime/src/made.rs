//! Finds the new object in a constructor's result, whose type may be spelled as an alias.

use core::marker::PhantomData;
use core::ops::Deref;

use crate::class::{Access, ClassOf};

/// `made(class, &result).get(&result)` is the `T` in an `Option<T>` or a `Result<T, _>`. For any other
/// type, method lookup falls back to nothing.
pub fn made<T: ?Sized, R>(_: ClassOf<T>, _: &R) -> IfWraps<T, R> {
    IfWraps(Unknown(PhantomData), PhantomData)
}

/// See [`made`].
pub struct IfWraps<T: ?Sized, R>(Unknown<T>, PhantomData<R>);

/// See [`made`].
pub struct Unknown<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized, R> Deref for IfWraps<T, R> {
    type Target = Unknown<T>;

    fn deref(&self) -> &Unknown<T> {
        &self.0
    }
}

impl<T: ?Sized, R: Wraps<T>> IfWraps<T, R> {
    /// The new object, if there is one.
    pub fn get<'a>(&self, result: &'a R) -> Access<'a, T> {
        result.get().map_or(Access::Absent, Access::Shared)
    }

    /// The same, for hooks to repair.
    pub fn get_mut<'a>(&self, result: &'a mut R) -> Option<&'a mut T> {
        result.get_mut()
    }
}

impl<T: ?Sized> Unknown<T> {
    /// Nothing.
    pub fn get<'a, R>(&self, _: &'a R) -> Access<'a, T> {
        Access::Absent
    }

    /// Nothing.
    pub fn get_mut<'a, R>(&self, _: &'a mut R) -> Option<&'a mut T> {
        None
    }
}

/// A result that may hold a `T`.
pub trait Wraps<T: ?Sized> {
    /// The `T`, if it holds one.
    fn get(&self) -> Option<&T>;
    /// The same, mutably.
    fn get_mut(&mut self) -> Option<&mut T>;
}

impl<T> Wraps<T> for Option<T> {
    fn get(&self) -> Option<&T> {
        self.as_ref()
    }

    fn get_mut(&mut self) -> Option<&mut T> {
        self.as_mut()
    }
}

impl<T, E> Wraps<T> for Result<T, E> {
    fn get(&self) -> Option<&T> {
        self.as_ref().ok()
    }

    fn get_mut(&mut self) -> Option<&mut T> {
        self.as_mut().ok()
    }
}
