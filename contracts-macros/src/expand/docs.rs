//! Shows an item's clauses in its documentation.

use quote::quote;
use syn::Attribute;

use crate::syntax::clause::{Clause, Kind};
use crate::syntax::{attr, text};

/// A "Contracts" section. Only rustdoc sees it, so it neither raises nor silences a lint on the docs.
pub fn section(clauses: &[Clause]) -> Option<Attribute> {
    if clauses.is_empty() {
        return None;
    }
    let mut section = String::from("\n# Contracts\n\n```text\n");
    for clause in clauses {
        section += match clause.kind {
            Kind::Precondition | Kind::Refusal => "require ",
            Kind::Postcondition => "ensure ",
            Kind::Invariant | Kind::Check => "invariant ",
        };
        section += &text::one_line(&clause.text);
        if let Some(label) = &clause.label {
            section += "  // ";
            section += &text::one_line(label);
        }
        section += "\n";
    }
    section += "```";
    Some(attr::conditional(quote!(doc, doc = #section)))
}
