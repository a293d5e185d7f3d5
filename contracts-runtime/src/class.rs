//! A type's invariant, queries and hooks, and the objects that they apply to.

use core::any::type_name;
use core::marker::PhantomData;
use core::ops::Deref;
use core::pin::Pin;
use core::ptr;

use crate::probe::Seen;
use crate::site::Site;

/// Receives the name and the function of one `#[repair]` hook.
type HookVisitor<'a, T> = &'a mut dyn FnMut(&'static str, fn(&mut T));

/// What `#[invariant(..)]` knows about `T`, kept in a hidden associated constant.
pub struct Class<T: ?Sized> {
    /// The clauses.
    pub site: &'static Site,
    /// Whether this build checks any of them.
    pub enabled: bool,
    /// Evaluates the clauses.
    pub check: fn(&T) -> bool,
    /// Runs the queries of the impl that states the invariant.
    pub queries: fn(&T, &mut dyn Snapshot),
    /// Runs the queries of the calling method's impl, if that is another one.
    pub more_queries: Option<fn(&T, &mut dyn Snapshot)>,
    /// Lists the hooks in order.
    pub hooks: fn(HookVisitor<'_, T>),
}

impl<T: ?Sized> Class<T> {
    /// Whether the invariant holds.
    pub(crate) fn holds(&self, object: &T) -> bool {
        (self.check)(object)
    }

    /// The identity of `object`.
    #[inline(always)]
    pub fn object(&self, object: &T) -> Object {
        Object::of(object)
    }

    /// The identity of an object that is being built or moved, which could be any of its type.
    #[inline(always)]
    pub fn moving(&self, object: Option<&T>) -> Object {
        Object {
            extent: const { &Extent::of::<T>(true) },
            address: object.map_or(0, |object| self.object(object).address),
        }
    }

    /// Pairs the queries with an object, or with `None` where it is out of reach.
    #[inline]
    pub fn subject<'a>(&'a self, object: Option<&'a T>) -> Instance<'a, T> {
        Instance {
            class: self,
            object,
        }
    }
}

/// The identity of an object. The type is part of it, since a first field shares its parent's address.
#[derive(Clone, Copy)]
pub struct Object {
    extent: &'static Extent,
    address: usize,
}

/// The constant part of an [`Object`], set apart so that an object fits in two registers.
struct Extent {
    // `TypeId` would demand `'static`.
    type_name: fn() -> &'static str,
    whole_type: bool,
}

impl Extent {
    const fn of<T: ?Sized>(whole_type: bool) -> Self {
        Self {
            type_name: type_name::<T>,
            whole_type,
        }
    }
}

impl Object {
    pub(crate) const NONE: Self = Self {
        extent: &Extent::of::<()>(false),
        address: 0,
    };

    #[inline(always)]
    pub(crate) fn of<T: ?Sized>(object: &T) -> Self {
        Self {
            extent: const { &Extent::of::<T>(false) },
            address: &raw const *object as *const () as usize,
        }
    }

    /// Whether a call on `inner` is nested in a call on `self`.
    pub(crate) fn covers(self, inner: Self) -> bool {
        (self.extent.whole_type || self.address == inner.address)
            // One type may have several extents, but comparing addresses is the cheaper test.
            && (ptr::eq(self.extent, inner.extent)
                || (self.extent.type_name)() == (inner.extent.type_name)())
    }

    pub(crate) fn covers_its_type(self) -> bool {
        self.extent.whole_type
    }
}

/// Collects the results of queries.
pub trait Snapshot {
    /// Announces a query, and says whether to run it.
    fn wants(&mut self, name: &'static str) -> bool;
    /// Takes the result of the query last announced.
    fn put(&mut self, value: Seen<'_>);
}

/// The object of a call, with its type erased. A function without one passes `()`.
pub trait Subject {
    /// Whether the object can be read.
    fn is_present(&self) -> bool {
        true
    }

    /// Whether the invariant holds, so that the queries are safe to run.
    fn is_consistent(&self) -> bool {
        true
    }

    /// The clauses of its type's invariant.
    fn invariant(&self) -> Option<&'static Site> {
        None
    }

    /// Runs the queries.
    fn query(&self, _: &mut dyn Snapshot) {}
}

impl Subject for () {}

/// See [`Class::subject`].
pub struct Instance<'a, T: ?Sized> {
    class: &'a Class<T>,
    object: Option<&'a T>,
}

impl<T: ?Sized> Subject for Instance<'_, T> {
    fn is_present(&self) -> bool {
        self.object.is_some()
    }

    fn is_consistent(&self) -> bool {
        self.object.is_some_and(|object| self.class.holds(object))
    }

    fn invariant(&self) -> Option<&'static Site> {
        Some(self.class.site)
    }

    fn query(&self, snapshot: &mut dyn Snapshot) {
        let Some(object) = self.object else { return };
        (self.class.queries)(object, snapshot);
        if let Some(more_queries) = self.class.more_queries {
            more_queries(object, snapshot);
        }
    }
}

/// An object whose invariant is broken. Only an exclusive one can be repaired.
pub enum Access<'a, T: ?Sized> {
    /// Hooks cannot run.
    Shared(&'a T),
    /// Hooks can run.
    Exclusive(&'a mut T),
}

impl<T: ?Sized> Access<'_, T> {
    pub(crate) fn get(&self) -> &T {
        match self {
            Self::Shared(object) => object,
            Self::Exclusive(object) => object,
        }
    }
}

/// `pinned(class).access(pin)` is exclusive if `T: Unpin`, and otherwise falls back to shared.
pub fn pinned<T: ?Sized>(_: &Class<T>) -> IfUnpin<T> {
    IfUnpin(PhantomData)
}

/// See [`pinned`].
pub struct IfUnpin<T: ?Sized>(PhantomData<T>);

/// See [`pinned`].
pub struct Otherwise;

impl<T: ?Sized + Unpin> IfUnpin<T> {
    /// Unpins the object.
    pub fn access<'a>(&self, object: Pin<&'a mut T>) -> Access<'a, T> {
        Access::Exclusive(object.get_mut())
    }
}

impl<T: ?Sized> Deref for IfUnpin<T> {
    type Target = Otherwise;

    fn deref(&self) -> &Otherwise {
        &Otherwise
    }
}

impl Otherwise {
    /// Keeps the object from hooks, which could move it.
    pub fn access<'a, T: ?Sized>(&self, object: Pin<&'a mut T>) -> Access<'a, T> {
        Access::Shared(object.into_ref().get_ref())
    }
}
