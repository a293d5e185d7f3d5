//! The static description of the clauses of one impl, function, loop or `check!`.
//!
//! A string compiles far faster than nested constants do, and is read only for a report or a trace.

use core::fmt::{Arguments, Debug};
use core::hash::{Hash, Hasher};
use core::panic::Location;
use core::ptr;

use crate::kind::Kind;
use crate::name::Name;
use crate::{report, trace};

// The macros write these, and keep them out of the user's text.
const SITE: char = '\x1e';
const CLAUSE: char = '\x1d';
const FIELD: char = '\x1f';

/// Some [`Site`]s.
pub struct Table {
    /// For each site: its function, its file, the line of a `#[track_caller]` signature, whether that
    /// attribute is there in every build, and its arguments. Then, for each of its clauses: the kind,
    /// the line, whether every build checks it, the label and the condition.
    text: &'static str,
    has_debug_assertions: bool,
    /// The path of an item declared beside the table. An attribute cannot see the impl around its
    /// function, but the compiler spells it out in this path.
    path: fn() -> &'static str,
    /// Panics at a site, where a panic raised from here would be located at the function's caller.
    raise: fn(u32, Message<'_>) -> !,
    pub(crate) index: trace::Index,
}

impl Table {
    /// `item` is `raise` before it becomes a pointer, since a constant cannot call `type_name` itself.
    pub const fn new<T>(
        text: &'static str,
        has_debug_assertions: bool,
        _item: &T,
        raise: fn(u32, Message<'_>) -> !,
    ) -> Self {
        Self {
            text,
            has_debug_assertions,
            path: core::any::type_name::<T>,
            raise,
            index: trace::Index::new(),
        }
    }

    /// Notes why a clause is false, and gives `false`. `text` has the positions of the site and of the
    /// clause, the conjunct, and the names of the `operands`.
    #[inline]
    #[cfg_attr(not(feature = "std"), track_caller)]
    pub fn note<const N: usize>(
        &'static self,
        text: &'static str,
        operands: [Option<&dyn Debug>; N],
    ) -> bool {
        self.note_slowly(text, &operands);
        false
    }

    #[cold]
    #[cfg_attr(not(feature = "std"), track_caller)]
    fn note_slowly(&'static self, text: &'static str, operands: &[Option<&dyn Debug>]) {
        let mut parts = text.split(FIELD);
        let [site, clause, conjunct] = core::array::from_fn(|_| parts.next().unwrap_or_default());
        let mut clauses = Site::new(self, number(site)).clauses();
        let clause = clauses.nth(number(clause) as usize);
        let shown = (parts.zip(operands)).filter_map(|(name, value)| Some((name, (*value)?)));
        report::note(clause.expect("the site has it"), conjunct, shown);
    }

    pub(crate) fn sites(&'static self) -> impl Iterator<Item = Site> {
        (self.text.split(SITE).zip(0..)).map(move |(_, position)| Site::new(self, position))
    }
}

/// The text of a panic.
pub struct Message<'a>(Arguments<'a>);

impl Message<'_> {
    /// Panics at the caller. A call of this compiles faster than a `panic!` for every site.
    #[track_caller]
    pub fn raise(self) -> ! {
        panic!("{}", self.0)
    }
}

/// A function, a type, a loop or a `check!`, with its clauses.
#[derive(Clone, Copy)]
pub struct Site {
    pub(crate) table: &'static Table,
    pub(crate) position: u32,
}

impl Site {
    /// The one at `position` in `table`.
    #[inline(always)]
    pub const fn new(table: &'static Table, position: u32) -> Self {
        Self { table, position }
    }

    pub(crate) fn name(self) -> Name {
        match self.head() {
            ["", ..] => Name::around((self.table.path)()),
            [written, ..] => Name::written(written),
        }
    }

    pub(crate) fn file(self) -> &'static str {
        self.head()[1]
    }

    /// The names of the arguments that a trace records.
    pub(crate) fn arguments(self) -> impl Iterator<Item = &'static str> {
        self.head()[4].split_whitespace()
    }

    /// Returns `location` if it really is a call of this function.
    pub(crate) fn caller(
        self,
        location: &'static Location<'static>,
    ) -> Option<&'static Location<'static>> {
        let [_, file, line, in_every_build, _] = self.head();
        let is_tracked =
            !line.is_empty() && (in_every_build == "1" || self.table.has_debug_assertions);
        // A call through a pointer or a vtable is attributed to the function's own signature.
        (is_tracked && (location.file(), location.line()) != (file, number(line)))
            .then_some(location)
    }

    /// The clauses, in the order of the source.
    pub(crate) fn clauses(self) -> impl Iterator<Item = Clause> {
        let checks_all = self.table.has_debug_assertions || cfg!(feature = "always");
        let clause = move |(position, text)| {
            let [kind, line, always, label, text] = fields(text);
            Clause {
                site: self,
                position,
                kind: Kind::ALL[number(kind) as usize],
                label: Some(label).filter(|label| !label.is_empty()),
                text,
                line: number(line),
                enabled: checks_all || always == "1",
            }
        };
        self.text().split(CLAUSE).skip(1).enumerate().map(clause)
    }

    /// Panics, with this site as the location.
    pub(crate) fn raise(self, message: Arguments<'_>) -> ! {
        (self.table.raise)(self.position, Message(message))
    }

    fn head(self) -> [&'static str; 5] {
        fields(self.text().split(CLAUSE).next().unwrap_or_default())
    }

    fn text(self) -> &'static str {
        let mut sites = self.table.text.split(SITE);
        sites.nth(self.position as usize).unwrap_or_default()
    }
}

impl PartialEq for Site {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.table, other.table) && self.position == other.position
    }
}

impl Eq for Site {}

impl Hash for Site {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (ptr::from_ref(self.table), self.position).hash(hasher);
    }
}

/// One condition.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Clause {
    pub site: Site,
    /// Among those of its site.
    pub position: usize,
    pub kind: Kind,
    pub label: Option<&'static str>,
    /// The condition as written.
    pub text: &'static str,
    /// The line on which it starts.
    pub line: u32,
    /// Whether this build checks it.
    pub enabled: bool,
}

fn fields<const N: usize>(text: &str) -> [&str; N] {
    let mut fields = text.split(FIELD);
    core::array::from_fn(|_| fields.next().unwrap_or_default())
}

fn number(text: &str) -> u32 {
    text.parse().expect("the macros write a number here")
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
