//! The static description of the clauses of one function, type, loop or `check!`.

use core::fmt::Arguments;
use core::panic::Location;
use core::sync::atomic::AtomicU8;

use crate::kind::Kind;
use crate::name::Name;

/// One condition.
pub struct Clause {
    /// Its role.
    pub kind: Kind,
    /// Its label, or the empty string.
    pub label: &'static str,
    /// The condition as written.
    pub text: &'static str,
    /// The line on which it starts.
    pub line: u32,
    /// Whether this build checks it.
    pub enabled: bool,
}

impl Clause {
    pub(crate) fn label(&self) -> Option<&'static str> {
        Some(self.label).filter(|label| !label.is_empty())
    }
}

/// A group of clauses, and where they stand.
pub struct Site {
    /// The clauses, in the order of the source.
    pub clauses: &'static [Clause],
    /// The source file.
    pub file: &'static str,
    /// The line of the signature, if the function is `#[track_caller]`.
    pub tracked: Option<u32>,
    /// The path of an item declared at the site. An attribute cannot see the impl around its
    /// function, but the compiler spells it out in this path.
    pub path: fn() -> &'static str,
    /// Panics at the site, where a panic raised from here would be located at the function's caller.
    pub raise: fn(Arguments<'_>) -> !,
    /// One bit for each kind of clause that the trace already lists as reached.
    pub reached: AtomicU8,
}

impl Site {
    pub(crate) fn name(&self) -> Name {
        Name::around((self.path)())
    }

    /// Returns `location` if it really is a call of this function.
    pub(crate) fn caller(
        &self,
        location: &'static Location<'static>,
    ) -> Option<&'static Location<'static>> {
        // A call through a pointer or a vtable is attributed to the function's own signature.
        let signature = (self.file, self.tracked?);
        ((location.file(), location.line()) != signature).then_some(location)
    }
}

/// Returns a function that names `item`, since a constant cannot call `type_name` itself.
pub const fn path_of<T>(_item: &T) -> fn() -> &'static str {
    core::any::type_name::<T>
}

/// Panics at the caller. A call of this compiles faster than a `panic!` at every site.
#[track_caller]
pub fn raise(message: Arguments<'_>) -> ! {
    panic!("{message}")
}

/// Declares the static [`Site`] `$name`.
#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    (
        $name:ident $file:literal $tracked:expr,
        $($kind:ident $label:literal $text:literal $line:literal $always:literal)*
    ) => {
        fn __raise(message: ::core::fmt::Arguments<'_>) -> ! {
            $crate::__private::raise(message)
        }
        static $name: $crate::__private::Site = $crate::__private::Site {
            clauses: &[$($crate::__private::Clause {
                kind: $crate::__private::Kind::$kind,
                label: $label,
                text: $text,
                line: $line,
                enabled: $always | $crate::__enabled!(),
            }),*],
            file: $file,
            tracked: $tracked,
            path: $crate::__private::path_of(&__raise),
            raise: __raise,
            reached: ::core::sync::atomic::AtomicU8::new(0),
        };
    };
}

/// Whether the calling crate checks clauses that lack `always`.
#[cfg(not(feature = "always"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __enabled {
    () => {
        ::core::cfg!(debug_assertions)
    };
    ($item:item) => {
        #[cfg(debug_assertions)]
        $item
    };
}

/// Whether the calling crate checks clauses that lack `always`.
#[cfg(feature = "always")]
#[doc(hidden)]
#[macro_export]
macro_rules! __enabled {
    () => {
        true
    };
    ($item:item) => {
        $item
    };
}
