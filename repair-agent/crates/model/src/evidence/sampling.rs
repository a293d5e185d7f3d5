//! The code that records the values at a site.
//!
//! There is much of it, so it is shaped to compile quickly. A site's plain values are one array. An observer
//! may panic, and so needs a closure to be called in: a *reader*, which the sites of a function share if they can.

use itertools::Itertools;
use repair_probe::UNWANTED;
use repair_syntax::source::{NodeId, Piece, Program, SiteId, tokens};

use super::Term;

/// The site of a term, and its position among the terms there.
pub(super) type Tag = (SiteId, usize);

/// A term whose value is recorded.
pub(super) type Probed<'a> = (Tag, &'a Term);

/// A closure that calls the observers of one variable, each by its position.
pub(super) struct Reader<'a> {
    root: NodeId,
    terms: Vec<Probed<'a>>,
}

impl<'a> Reader<'a> {
    /// One for each variable whose observers are among `terms`.
    pub fn all(terms: impl Iterator<Item = Probed<'a>>) -> Vec<Self> {
        let observed = terms.filter(|(_, term)| term.is_observed).collect_vec();
        let roots = observed.iter().map(|(_, term)| term.root).unique();
        let reader = |root| {
            let own = observed.iter().filter(|(_, term)| term.root == root);
            let terms = own.unique_by(|(_, term)| &term.code.text);
            let terms = terms.copied().collect();
            Self { root, terms }
        };
        roots.map(reader).collect()
    }

    /// The statement that gives it a name, for the sites that follow.
    pub fn declaration(&self, program: &Program) -> Vec<Piece<Tag>> {
        let root = program.node(self.root).label();
        let open = format!("let {} = __repair::reader(&{root}, ", self.name(program));
        let ends = [(open, Some(self.terms[0].0)), (");".to_owned(), None)];
        let [open, close] = ends.map(|it| vec![it]);
        [open, self.closure(program), close].concat()
    }

    fn name(&self, program: &Program) -> String {
        let root = program.node(self.root).label();
        format!("__read_{}", root.trim_start_matches("r#"))
    }

    fn closure(&self, program: &Program) -> Vec<Piece<Tag>> {
        let root = program.node(self.root).label();
        let mut pieces = vec![("|__it, __at| match __at {".to_owned(), None)];
        for (position, (tag, term)) in self.terms.iter().enumerate() {
            let mut code = term.code.text.clone();
            if let Some((at, _)) = tokens::spanned(&term.code.text).find(|(_, it)| *it == root) {
                code.replace_range(at..at + root.len(), "(*__it)");
            }
            pieces.push((format!(" {position} => {code} as i128,"), Some(*tag)));
        }
        pieces.push((" _ => 0 }".to_owned(), None));
        pieces
    }
}

/// The statements that record `terms`, which are those of one site. The `declared` readers are in scope there.
pub(super) fn record(
    program: &Program,
    terms: &[Probed<'_>],
    declared: &[Reader<'_>],
) -> Vec<Piece<Tag>> {
    let mut pieces = Vec::new();
    for own in Reader::all(terms.iter().copied()) {
        let shared = declared.iter().find(|it| it.root == own.root);
        let wanted = shared.unwrap_or(&own).terms.iter().map(|(_, term)| {
            let same = own.terms.iter().find(|(_, it)| it.code == term.code);
            same.map_or(usize::from(UNWANTED), |((_, position), _)| *position)
        });
        let (wanted, root) = (bytes(wanted), program.node(own.root).label());
        let call = format!("__repair::ask({wanted}, &{root}, ");
        pieces.push((call, Some(own.terms[0].0)));
        match shared {
            Some(reader) => pieces.push((reader.name(program), None)),
            None => pieces.extend(own.closure(program)),
        }
        pieces.push((");".to_owned(), None));
    }
    let plain = terms.iter().filter(|(_, term)| !term.is_observed);
    let positions = bytes(plain.clone().map(|((_, position), _)| *position));
    pieces.push((format!("__repair::sample({positions}, &["), None));
    pieces.extend(plain.map(|(tag, term)| (format!("{} as i128,", term.code.text), Some(*tag))));
    pieces.push(("]);".to_owned(), None));
    pieces
}

/// A literal, which costs the compiler less than an array.
fn bytes(positions: impl Iterator<Item = usize>) -> String {
    let escapes = positions.format_with("", |it, write| write(&format_args!("\\x{it:02x}")));
    format!("b\"{escapes}\"")
}
