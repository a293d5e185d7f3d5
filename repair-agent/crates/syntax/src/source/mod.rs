//! The user's code as data: syntax trees, items, sites, scopes and edits.
//!
//! Nothing here reads a file or runs a test.

pub mod anchor;
mod callers;
mod code;
mod const_calls;
mod declared;
pub mod diff;
mod edit;
mod edition2015;
mod exports;
pub mod expr;
pub mod hunks;
pub mod idioms;
pub mod imports;
mod items;
pub mod layout;
pub mod leftovers;
pub mod limits;
mod lower;
mod macros;
mod modules;
mod production;
mod program;
pub mod scope;
mod sites;
mod test_places;
pub mod tokens;
mod tree;
mod ty;
mod typing;
mod weave;

pub use const_calls::ConstCalls;
pub use declared::{Declared, Generic, Variant};
pub use edit::{Edit, apply, apply_within};
pub use items::{ClauseKind, Constant, Form, Function, Owner, Reach, Receiver};
pub use modules::Origin;
pub use production::Production;
pub use program::{FunctionId, Program};
pub use sites::{MarkId, Site, SiteId, SiteKind};
pub use tree::{File, FileId, Kind, Node, NodeId};
pub use ty::Ty;
pub use typing::type_of;
pub use weave::{Piece, Weave, Woven};
