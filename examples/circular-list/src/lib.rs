//! A list whose last item is followed by its first, after the example in AutoFix's *Fixing the Specification*.

use contracts_runtime::{ensure, invariant, query, require};

/// Items in a circle, with a cursor on one of them.
#[derive(Debug)]
pub struct Circular<T> {
    items: Vec<T>,
    cursor: usize,
}

#[invariant(self.is_empty() || self.cursor < self.count(), "cursor on an item")]
impl<T: Clone> Circular<T> {
    /// An empty list with space for `m` items. It grows when it needs more.
    #[require(m >= 1)]
    #[ensure(ret.is_empty())]
    pub fn make(m: usize) -> Self {
        Self {
            items: Vec::with_capacity(m),
            cursor: 0,
        }
    }

    /// The number of items.
    #[query]
    pub fn count(&self) -> usize {
        self.items.len()
    }

    /// Whether there is no item.
    #[query]
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The item at the cursor.
    #[require(!self.is_empty())]
    pub fn item(&self) -> &T {
        &self.items[self.cursor]
    }

    /// Adds a last item.
    #[ensure(self.count() == old(self.count()) + 1)]
    pub fn extend(&mut self, item: T) {
        self.items.push(item);
    }

    /// Moves the cursor to the next item, which after the last is the first.
    #[require(!self.is_empty())]
    pub fn forth(&mut self) {
        self.cursor = (self.cursor + 1) % self.count();
    }

    /// A new list of up to `n` items, starting with the one at the cursor.
    #[ensure(ret.count() == n.min(self.count()))]
    pub fn duplicate(&self, n: usize) -> Self {
        let mut copy = Self::make(self.count());
        let (before, from_cursor) = self.items.split_at(self.cursor);
        for item in from_cursor.iter().chain(before).take(n) {
            copy.extend(item.clone());
        }
        copy
    }
}
