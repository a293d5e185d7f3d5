//! Doc tests rewritten as ordinary tests, which can be observed and share one binary.

use std::collections::BTreeSet;
use std::ops::Range;

use repair_model::compiler::Diagnostic;
use repair_syntax::source::expr;

use super::code::DocCode;
use crate::LibraryTarget;

/// The stand-ins for some doc tests of one library.
#[derive(Debug, Clone)]
pub struct StandIns {
    /// Their file, from the workspace root.
    pub path: String,
    /// Its text.
    pub(crate) source: String,
    /// The tests.
    pub tests: Vec<StandIn>,
}

/// An ordinary test with the code of a doc test.
#[derive(Debug, Clone)]
pub struct StandIn {
    /// Its name, which is no part of any other's.
    pub name: String,
    /// The name of the doc test.
    pub doc_test: String,
    /// The doc test's code.
    pub code: DocCode,
    /// Its place in the file.
    range: Range<usize>,
    /// Where each line of the code starts in the file.
    starts: Vec<usize>,
}

impl StandIns {
    /// Rewrites those of `tests` that are meant to run, each given with its name.
    pub(crate) fn write(
        library: &LibraryTarget,
        path: String,
        tests: &[(String, DocCode)],
    ) -> Self {
        let tests = tests.iter().filter(|(_, code)| code.is_plain());
        let lines = tests.clone().flat_map(|(_, code)| code.code());
        let crates: BTreeSet<_> = lines.filter_map(crate_in).chain([&*library.name]).collect();
        // Only the root of a crate can import macros so.
        let imports = crates.into_iter().filter(|&it| it != "std");
        let imports = imports.map(|it| format!("#[macro_use] extern crate {it};\n"));
        let mut all = Self {
            path,
            source: imports.collect(),
            tests: Vec::new(),
        };
        tests.for_each(|(name, code)| all.add(library, name, code));
        all
    }

    /// The names of the doc tests whose stand-ins have one of `errors` in them.
    pub(crate) fn blamed(&self, errors: &[Diagnostic]) -> Vec<String> {
        let spans = errors.iter().flat_map(|it| &it.spans);
        let spans = spans.filter(|it| it.path == self.path);
        let tests = spans.filter_map(|it| self.at(it.offset));
        tests.map(|it| it.doc_test.clone()).collect()
    }

    /// The test at `offset` in the file.
    pub fn at(&self, offset: usize) -> Option<&StandIn> {
        self.tests.iter().find(|it| it.range.contains(&offset))
    }

    fn add(&mut self, library: &LibraryTarget, doc_test: &str, code: &DocCode) {
        // The diagnosis takes a test's name as a hint at what it tests.
        let item = doc_test.split(" (line ").next().unwrap_or_default();
        let item = expr::words(item).last().unwrap_or_default();
        let name = format!("doc_{}_{}_{item}_", library.name, self.tests.len());
        let has_main = code.code().any(|it| it.contains("fn main("));
        let last = code.code().map(str::trim).rfind(|it| !it.is_empty());
        let (output, end) = match () {
            () if code.is_marked("should_panic") => ("", if has_main { "main();" } else { "" }),
            () if has_main => ("-> impl (::std::process::Termination)", "main()"),
            () if last.is_some_and(|it| it.ends_with("(())")) => {
                ("-> ::std::result::Result<(), impl (::std::fmt::Debug)>", "")
            }
            () => ("", ""),
        };
        let (start, mut starts) = (self.source.len(), Vec::new());
        if code.is_marked("should_panic") {
            self.source += "#[should_panic] ";
        }
        self.source += &format!("#[test] fn {name}() {output} {{\n");
        for line in code.code() {
            starts.push(self.source.len());
            let is_for_root = crate_in(line).is_some()
                || line.trim() == "#[macro_use]"
                || line.trim_start().starts_with("#![");
            self.source += if is_for_root { "" } else { line };
            self.source.push('\n');
        }
        self.source += &format!("{end}}}\n");
        self.tests.push(StandIn {
            name,
            doc_test: doc_test.to_owned(),
            code: code.clone(),
            range: start..self.source.len(),
            starts,
        });
    }
}

impl StandIn {
    /// Where `range` of the stand-ins' file lies in the doc test's file: its fence, if outside its code.
    pub fn original(&self, range: &Range<usize>) -> Range<usize> {
        // A line with escapes in it is not the text that is compiled, so all of it stands for each part.
        let shift = |offset: usize, is_end: bool| {
            let row = self.starts.iter().rposition(|&start| start <= offset)?;
            let (line, code) = (&self.code.lines[row], self.code.code().nth(row)?);
            let within = Some(offset - self.starts[row]).filter(|&at| at <= code.len())?;
            Some(match () {
                () if self.code.text[line.clone()] == *code => line.start + within,
                () if is_end => line.end,
                () => line.start,
            })
        };
        match (shift(range.start, false), shift(range.end, true)) {
            (Some(start), Some(end)) if start <= end => start..end,
            _ => self.code.fence.clone(),
        }
    }
}

/// What `line` names, if it is an `extern crate` item.
fn crate_in(line: &str) -> Option<&str> {
    let item = line.trim().trim_start_matches("#[macro_use]").trim_start();
    item.strip_prefix("extern crate ")?.strip_suffix(';')
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn written(fence: &str, code: &str) -> StandIns {
        let library = LibraryTarget {
            name: "subject".to_owned(),
            folder: String::new(),
            is_2015: false,
        };
        let lines = code.lines().map(|it| format!("/// {it}\n")).join("");
        let code = DocCode::of(&format!("/// ```{fence}\n{lines}/// ```"), 1).unwrap();
        let name = "src/lib.rs - Set<T>::f (line 1)".to_owned();
        StandIns::write(&library, String::new(), &[(name, code)])
    }

    #[test]
    fn a_stand_in_ends_as_its_doc_test_would() {
        for (fence, code, expected) in [
            ("", "a();", "#[test] fn doc_subject_0_f_() { a(); }"),
            ("rust,should_panic", "a();", "#[should_panic] #[test]"),
            ("", "a()?;\n# Ok::<(), E>(())", "-> ::std::result::Result"),
            ("", "fn main() { a() }", "fn main() { a() } main()}"),
            (
                "",
                "#![allow(x)]\n#[macro_use]\nextern crate b;\na();",
                "extern crate b; #[macro_use] extern crate subject; #[test] fn doc_subject_0_f_() { a(); }",
            ),
        ] {
            let source = written(fence, code).source.split_whitespace().join(" ");
            assert!(source.contains(expected), "{source}");
        }
        assert!(written("no_run", "a();").tests.is_empty());
    }

    #[test]
    fn a_place_in_a_stand_in_is_found_in_the_comment() {
        let all = written("", "# a();\nb(é,\n  c);");
        let original = |text: &str| {
            let start = all.source.find(text).unwrap();
            let test = all.at(start).unwrap();
            &test.code.text[test.original(&(start..start + text.len()))]
        };
        assert_eq!(original("a()"), "a()");
        assert_eq!(original("b(é,\n  c)"), "b(é,\n///   c)");
        assert_eq!(original("doc_subject"), "```");
    }
}
