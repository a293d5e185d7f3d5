//! A commit of the user's repository.

/// One commit, and what it changes from its parent.
#[derive(Debug, Clone)]
pub struct Commit {
    /// Its full hash.
    pub id: String,
    /// How many parents it has.
    pub parents: usize,
    /// The first paragraph of its message, on one line.
    pub subject: String,
    /// None for a merge.
    pub files: Vec<Touched>,
}

/// A file that a commit changes.
#[derive(Debug, Clone)]
pub struct Touched {
    /// From the top of the repository; the new one if it was renamed.
    pub path: String,
    /// Its path before, if it was renamed.
    pub renamed_from: Option<String>,
    /// The hashes of its contents before and after; `None` where it does not exist.
    pub blobs: [Option<String>; 2],
}
