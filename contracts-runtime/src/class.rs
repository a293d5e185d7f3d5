//! A type's invariant, queries and hooks, and the objects that they apply to.

use core::any::type_name;
use core::marker::PhantomData;
use core::ops::Deref;
use core::pin::Pin;
use core::ptr;

use crate::probe::Seen;
use crate::table::Site;

/// Receives the name and the function of one `#[repair]` hook.
type HookVisitor<'a, T> = &'a mut dyn FnMut(&'static str, fn(&mut T));

/// The type of the hidden associated constant. Unlike a reference, it has no lifetime to be checked.
pub type ClassOf<T> = fn() -> Class<T>;

/// What `#[invariant(..)]` knows about `T`.
pub struct Class<T: ?Sized> {
    /// The clauses.
    pub site: Option<Site>,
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

impl Class<()> {
    /// That of a function with no object.
    pub(crate) const NONE: Self = Self {
        site: None,
        enabled: false,
        check: |()| true,
        queries: |(), _| {},
        more_queries: None,
        hooks: |_| {},
    };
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

    /// That of `object`. One that `is_moving`, or is still being built, could be any of its type.
    #[inline(always)]
    pub(crate) fn of<T: ?Sized>(object: Option<&T>, is_moving: bool) -> Self {
        Self {
            extent: match is_moving {
                true => const { &Extent::of::<T>(true) },
                false => const { &Extent::of::<T>(false) },
            },
            address: match object {
                Some(object) => &raw const *object as *const () as usize,
                None => 0,
            },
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
    fn invariant(&self) -> Option<Site> {
        None
    }

    /// Runs the queries.
    fn query(&self, _: &mut dyn Snapshot) {}
}

impl Subject for () {}

/// A class with an object, or with `None` where that is out of reach.
pub(crate) struct Instance<'a, T: ?Sized>(pub ClassOf<T>, pub Option<&'a T>);

impl<T: ?Sized> Subject for Instance<'_, T> {
    fn is_present(&self) -> bool {
        // A function with no class has a state too, which is empty.
        self.1.is_some() || self.invariant().is_none()
    }

    fn is_consistent(&self) -> bool {
        self.1.is_none_or(self.0().check)
    }

    fn invariant(&self) -> Option<Site> {
        self.0().site
    }

    fn query(&self, snapshot: &mut dyn Snapshot) {
        let (class, Some(object)) = (self.0(), self.1) else {
            return;
        };
        (class.queries)(object, snapshot);
        if let Some(more_queries) = class.more_queries {
            more_queries(object, snapshot);
        }
    }
}

/// The object of a call. Only an exclusive one can be repaired.
pub enum Access<'a, T: ?Sized> {
    /// There is none, or it is out of reach.
    Absent,
    /// Hooks cannot run.
    Shared(&'a T),
    /// Hooks can run.
    Exclusive(&'a mut T),
}

impl<T: ?Sized> Access<'_, T> {
    #[inline(always)]
    pub(crate) fn get(&self) -> Option<&T> {
        match self {
            Self::Absent => None,
            Self::Shared(object) => Some(object),
            Self::Exclusive(object) => Some(object),
        }
    }

    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Access<'_, T> {
        match self {
            Self::Absent => Access::Absent,
            Self::Shared(object) => Access::Shared(object),
            Self::Exclusive(object) => Access::Exclusive(object),
        }
    }
}

/// `pinned(class).access(pin)` is exclusive if `T: Unpin`, and otherwise falls back to shared.
pub fn pinned<T: ?Sized>(_: ClassOf<T>) -> IfUnpin<T> {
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
