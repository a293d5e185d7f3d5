//! Looks at a value of any type, without demanding a bound of it.
//!
//! Each layer of a probe has a method only if the value has some trait, and dereferences to the next
//! layer. Method lookup then picks the most telling view that the type allows.

use core::fmt::Debug;
use core::ops::Deref;

/// What a probe saw.
#[derive(Clone, Copy)]
pub enum Seen<'a> {
    /// A `bool`.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A float.
    Float(f64),
    /// A string or a collection.
    Length(usize, Option<&'a dyn Debug>),
    /// Something else that can be printed.
    Debug(&'a dyn Debug),
    /// Nothing.
    Opaque,
}

/// Wraps `value` for a call of `see`.
pub fn probe<T: ?Sized>(value: &T) -> IfScalar<'_, T> {
    IfScalar(IfPrintableLength(IfLength(IfDebug(value))))
}

macro_rules! layers {
    ($($layer:ident => $next:ident,)*) => {$(
        /// A layer of a [`probe`].
        pub struct $layer<'a, T: ?Sized>($next<'a, T>);

        impl<'a, T: ?Sized> Deref for $layer<'a, T> {
            type Target = $next<'a, T>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    )*};
}

layers! {
    IfScalar => IfPrintableLength,
    IfPrintableLength => IfLength,
    IfLength => IfDebug,
}

/// The layer of a [`probe`] that holds the value. A call of `debug` starts here, to compile faster.
pub struct IfDebug<'a, T: ?Sized>(pub &'a T);

/// The last layer of a [`probe`].
pub struct Opaque;

impl<T: ?Sized> Deref for IfDebug<'_, T> {
    type Target = Opaque;

    fn deref(&self) -> &Opaque {
        &Opaque
    }
}

impl<T: ?Sized + Scalar> IfScalar<'_, T> {
    /// The number or boolean.
    pub fn see(&self) -> Seen<'_> {
        self.value().seen()
    }
}

impl<T: ?Sized + Length + Debug> IfPrintableLength<'_, T> {
    /// The length and the contents.
    pub fn see(&self) -> Seen<'_> {
        Seen::Length(self.value().length(), self.debug())
    }
}

impl<T: ?Sized + Length> IfLength<'_, T> {
    /// The length.
    pub fn see(&self) -> Seen<'_> {
        Seen::Length(self.value().length(), None)
    }
}

impl<T: ?Sized> IfDebug<'_, T> {
    fn value(&self) -> &T {
        self.0
    }
}

impl<T: ?Sized + Debug> IfDebug<'_, T> {
    /// The printable value.
    pub fn see(&self) -> Seen<'_> {
        Seen::Debug(&self.0)
    }

    /// The printable value. Unlike `see`, this asks little of a type that is still being inferred.
    pub fn debug(&self) -> Option<&dyn Debug> {
        Some(&self.0)
    }
}

impl Opaque {
    /// Nothing.
    pub fn see(&self) -> Seen<'_> {
        Seen::Opaque
    }

    /// Nothing.
    pub fn debug(&self) -> Option<&dyn Debug> {
        None
    }
}

/// A number or a boolean, or a reference to one.
pub trait Scalar {
    /// The value.
    fn seen(&self) -> Seen<'_>;
}

macro_rules! scalars {
    ($($($ty:ty),* => |$value:ident| $seen:expr;)*) => {$($(
        impl Scalar for $ty {
            fn seen(&self) -> Seen<'_> {
                let $value = self;
                $seen
            }
        }
    )*)*};
}

scalars! {
    bool => |value| Seen::Bool(*value);
    f32 => |value| Seen::Float((*value).into());
    f64 => |value| Seen::Float(*value);
    i8, i16, i32, i64, u8, u16, u32, u64 => |value| Seen::Int((*value).into());
    i128 => |value| Seen::Int(*value);
    isize, u128, usize => |value| i128::try_from(*value).map_or(Seen::Debug(value), Seen::Int);
}

impl<T: ?Sized + Scalar> Scalar for &T {
    fn seen(&self) -> Seen<'_> {
        T::seen(self)
    }
}

impl<T: ?Sized + Scalar> Scalar for &mut T {
    fn seen(&self) -> Seen<'_> {
        T::seen(self)
    }
}

/// A string or a standard collection, or a reference to one.
pub trait Length {
    /// Its `len()`.
    fn length(&self) -> usize;
}

macro_rules! lengths {
    ($([$($generics:tt)*] $ty:ty,)*) => {$(
        impl<$($generics)*> Length for $ty {
            fn length(&self) -> usize {
                self.len()
            }
        }
    )*};
}

lengths! {
    [] str,
    [T] [T],
    [T, const N: usize] [T; N],
}

#[cfg(feature = "std")]
lengths! {
    [] std::string::String,
    [T] std::vec::Vec<T>,
    [T] std::collections::VecDeque<T>,
    [T] std::collections::BinaryHeap<T>,
    [T] std::collections::BTreeSet<T>,
    [K, V] std::collections::BTreeMap<K, V>,
    [T, S] std::collections::HashSet<T, S>,
    [K, V, S] std::collections::HashMap<K, V, S>,
}

impl<T: ?Sized + Length> Length for &T {
    fn length(&self) -> usize {
        T::length(self)
    }
}

impl<T: ?Sized + Length> Length for &mut T {
    fn length(&self) -> usize {
        T::length(self)
    }
}
