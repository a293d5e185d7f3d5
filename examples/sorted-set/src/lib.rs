//! A sorted set with a cursor, and a fault left in on purpose.
//!
//! The fault is the one that opens the AutoFix-E paper: [`SortedSet::duplicate`] forgets that
//! the cursor may stand before the first item. Run `cargo repair` here to have it fixed.

use contracts_runtime::{ensure, invariant, query, require};

/// Distinct items in ascending order, with a cursor that walks over them.
///
/// The cursor's position is 0 before the first item, 1 on it, and `len() + 1` after the last.
#[derive(Debug, Clone)]
pub struct SortedSet<T> {
    items: Vec<T>,
    cursor: usize,
}

#[invariant(self.cursor <= self.items.len() + 1, "cursor in range")]
#[invariant(self.items.is_sorted_by(|a, b| a < b), "sorted and distinct")]
impl<T: Ord + Clone> SortedSet<T> {
    /// An empty set.
    #[ensure(ret.is_empty() && ret.before())]
    pub fn new() -> Self {
        Self {
            items: Vec::new(),
            cursor: 0,
        }
    }

    /// The number of items.
    #[query]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether there is no item.
    #[query]
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Whether the cursor is before the first item.
    #[query]
    pub fn before(&self) -> bool {
        self.cursor == 0
    }

    /// Whether the cursor is after the last item.
    #[query]
    pub fn after(&self) -> bool {
        self.cursor > self.items.len()
    }

    /// The position of the cursor.
    #[query]
    pub fn position(&self) -> usize {
        self.cursor
    }

    /// All items, in order.
    pub fn as_slice(&self) -> &[T] {
        &self.items
    }

    /// The items that the cursor has not yet passed.
    pub fn remaining(&self) -> &[T] {
        &self.items[self.cursor.saturating_sub(1)..]
    }

    /// The item under the cursor.
    #[require(!self.before() && !self.after(), "not off")]
    pub fn item(&self) -> &T {
        &self.items[self.cursor - 1]
    }

    /// Moves the cursor to the first item, or after the end if there is none.
    #[ensure(self.position() == 1, "at the start")]
    pub fn start(&mut self) {
        self.cursor = 1;
    }

    /// Moves the cursor one step towards the end.
    #[require(!self.after(), "not after")]
    #[ensure(self.position() == old(self.position()) + 1, "moved forth")]
    pub fn forth(&mut self) {
        self.cursor += 1;
    }

    /// Moves the cursor to `position`.
    #[require(position <= self.len() + 1, "valid position")]
    #[ensure(self.position() == position, "moved there")]
    pub fn go_to(&mut self, position: usize) {
        self.cursor = position;
    }

    /// Adds `item` and says whether it is new. The cursor stays with its item.
    #[ensure(self.len() == old(self.len()) + usize::from(ret), "grown if new")]
    #[ensure(self.before() == old(self.before()), "still before")]
    #[ensure(self.after() == old(self.after()), "still after")]
    pub fn insert(&mut self, item: T) -> bool {
        let Err(index) = self.items.binary_search(&item) else {
            return false;
        };
        self.items.insert(index, item);
        if index < self.cursor {
            self.cursor += 1;
        }
        true
    }

    /// A new set of the next `n` remaining items, or of all of them if there are fewer.
    #[ensure(self.position() == old(self.position()), "cursor unmoved")]
    #[ensure(ret.len() == n.min(self.remaining().len()), "as many as asked for")]
    #[ensure(self.remaining().starts_with(ret.as_slice()), "the next items")]
    pub fn duplicate(&mut self, n: usize) -> Self {
        let position = self.position();
        let mut copy = Self::new();
        while copy.len() < n && !self.after() {
            copy.insert(self.item().clone());
            self.forth();
        }
        self.go_to(position);
        copy
    }
}

impl<T: Ord + Clone> Default for SortedSet<T> {
    fn default() -> Self {
        Self::new()
    }
}
