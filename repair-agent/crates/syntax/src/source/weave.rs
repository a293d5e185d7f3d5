//! Weaves generated code into files, and remembers which bytes of the result came from where.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::{File, FileId, Kind, Node, Program, Site, SiteId, SiteKind, expr};

/// A piece of generated code. One with a tag can be blamed for a compiler error.
pub type Piece<T> = (String, Option<T>);

/// Code to put around ranges of a program's files. Ranges may nest, but must not cross.
#[derive(Debug)]
pub struct Weave<'a, T> {
    program: &'a Program,
    wraps: BTreeMap<FileId, Vec<Wrap<T>>>,
}

#[derive(Debug)]
struct Wrap<T> {
    range: Range<usize>,
    open: Vec<Piece<T>>,
    close: Vec<Piece<T>>,
}

/// The files with their generated code.
#[derive(Debug)]
pub struct Woven<T> {
    /// The new text of each file that changed, by path.
    pub texts: BTreeMap<String, String>,
    maps: BTreeMap<String, SourceMap<T>>,
}

#[derive(Debug)]
struct SourceMap<T> {
    file: FileId,
    /// For each stretch of the new text: where it starts, the original offset there, and its tag.
    stretches: Vec<(usize, usize, Option<T>)>,
}

impl<'a, T: Clone> Weave<'a, T> {
    /// A weave that changes nothing yet.
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            wraps: BTreeMap::new(),
        }
    }

    /// Puts `open` and `close` around `range`. Of two equal ranges, the earlier is the outer.
    pub fn wrap(
        &mut self,
        file: FileId,
        range: Range<usize>,
        open: Vec<Piece<T>>,
        close: Vec<Piece<T>>,
    ) {
        let wraps = self.wraps.entry(file).or_default();
        wraps.push(Wrap { range, open, close });
    }

    /// Runs `statements` in front of the expression or block `node`, in one block with it.
    pub fn prefix(&mut self, node: Node<'_>, mut statements: Vec<Piece<T>>) {
        statements.insert(0, ("{ ".to_owned(), None));
        let close = vec![(" }".to_owned(), None)];
        self.wrap(node.file.id, node.range(), statements, close);
    }

    /// Runs `statements` whenever control comes to `site`.
    pub fn at_site(&mut self, site: SiteId, statements: Vec<Piece<T>>) {
        self.at(self.program[site], statements);
    }

    /// The same for a `point` that is a site or a mark.
    pub fn at(&mut self, point: Site, mut statements: Vec<Piece<T>>) {
        let node = self.program.node(point.node);
        match point.kind {
            SiteKind::Expression => return self.prefix(node, statements),
            SiteKind::Statement => {}
            SiteKind::End => statements.insert(0, (";".to_owned(), None)),
        }
        // Once `#[cfg]` has struck out what follows it, such a statement is its block's value.
        let may_be_value =
            |it: Node<'_>| it.text().starts_with("#[cfg") && !it.text().ends_with(';');
        let before = if node.kind() == Kind::Block {
            node.children().last()
        } else {
            node.previous()
        };
        if !before.is_some_and(|it| may_be_value(it) || expr::diverges(it)) {
            let at = point.offset(node.file);
            self.wrap(node.file.id, at..at, statements, Vec::new());
        }
    }

    /// Writes the files.
    pub fn finish(self) -> Woven<T> {
        let (mut texts, mut maps) = (BTreeMap::new(), BTreeMap::new());
        for (file, mut wraps) in self.wraps {
            let File { path, text, .. } = &self.program[file];
            wraps.sort_by_key(|wrap| (wrap.range.start, Reverse(wrap.range.end)));
            let mut splicer = Splicer {
                original: text,
                done: 0,
                text: String::new(),
                stretches: Vec::new(),
            };
            let mut open: Vec<&Wrap<T>> = Vec::new();
            for wrap in &wraps {
                while let Some(ended) = open.pop_if(|outer| outer.range.end <= wrap.range.start) {
                    splicer.put(ended.range.end, &ended.close);
                }
                splicer.put(wrap.range.start, &wrap.open);
                open.push(wrap);
            }
            for ended in open.iter().rev() {
                splicer.put(ended.range.end, &ended.close);
            }
            splicer.put(text.len(), &[]);
            let stretches = splicer.stretches;
            texts.insert(path.clone(), splicer.text);
            maps.insert(path.clone(), SourceMap { file, stretches });
        }
        Woven { texts, maps }
    }
}

impl<T> Woven<T> {
    /// The tag of the piece at `offset` in the new text of `path`.
    pub fn tag(&self, path: &str, offset: usize) -> Option<&T> {
        self.stretch(path, offset)?.1.2.as_ref()
    }

    /// A node of the original near `offset` in the new text of `path`: it lies in the same function.
    pub fn origin<'a>(&self, program: &'a Program, path: &str, offset: usize) -> Option<Node<'a>> {
        let (map, &(start, original, _)) = self.stretch(path, offset)?;
        let next = map.stretches.iter().find(|stretch| stretch.0 > offset);
        let at = (original + offset - start).min(next.map_or(usize::MAX, |stretch| stretch.1));
        Some(program[map.file].covering(&(at..at)))
    }

    #[expect(clippy::type_complexity, reason = "a private pair of borrows")]
    fn stretch(
        &self,
        path: &str,
        offset: usize,
    ) -> Option<(&SourceMap<T>, &(usize, usize, Option<T>))> {
        let map = self.maps.get(path)?;
        let behind = map.stretches.partition_point(|stretch| stretch.0 <= offset);
        Some((map, map.stretches.get(behind.checked_sub(1)?)?))
    }
}

struct Splicer<'a, T> {
    original: &'a str,
    done: usize,
    text: String,
    stretches: Vec<(usize, usize, Option<T>)>,
}

impl<T: Clone> Splicer<'_, T> {
    /// Copies the original up to `offset`, then adds `pieces`.
    fn put(&mut self, offset: usize, pieces: &[Piece<T>]) {
        self.stretches.push((self.text.len(), self.done, None));
        self.text.push_str(&self.original[self.done..offset]);
        self.done = offset;
        for (text, tag) in pieces {
            self.stretches.push((self.text.len(), offset, tag.clone()));
            self.text.push_str(text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_site_takes_its_code_and_gives_back_its_tag() {
        let program = Program::of("fn f() { while a { match b { 0 => c, _ => {} } } }");
        let mut weave = Weave::new(&program);
        for (id, _) in program.sites() {
            weave.at_site(id, vec![(format!("p{};", id.0), Some(id))]);
        }
        let woven = weave.finish();
        let text = &woven.texts["src/lib.rs"];
        assert_eq!(
            text,
            "fn f() { p0;while { p1;a } { p2;match b { 0 => { p3;c }, _ => {;p4;} } ;p5;} ;p6;}"
        );
        let probe = text.find("p3").unwrap();
        assert_eq!(woven.tag("src/lib.rs", probe), Some(&SiteId(3)));
        let b = text.find("b {").unwrap();
        assert_eq!(woven.tag("src/lib.rs", b), None);
        assert_eq!(woven.origin(&program, "src/lib.rs", b).unwrap().text(), "b");
    }
}
