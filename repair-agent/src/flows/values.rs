//! The values of expressions at one line, in one test.

use itertools::Itertools;
use repair_lab::observe::inspect::{self, Inspection};
use repair_lab::{Lab, Suite};
use repair_model::error::{Error, Result};
use repair_model::evidence::TestId;
use repair_syntax::source::{File, Kind, Program, Site, SiteKind};

/// What is asked.
pub struct Question<'a> {
    /// The test's name, or the end of its path.
    pub test: &'a str,
    pub file: &'a str,
    pub line: usize,
    pub expressions: &'a [String],
}

/// Runs the test, with the expressions in front of the statement at the line. Also gives the line at which that begins.
pub fn run(lab: &Lab<'_>, question: &Question<'_>) -> Result<(usize, Inspection)> {
    if question.expressions.is_empty() {
        return Err(Error::Usage("name at least one expression".to_owned()));
    }
    for code in question.expressions {
        syn::parse_str::<syn::Expr>(code)
            .map_err(|error| Error::Usage(format!("`{code}` is no expression: {error}")))?;
    }
    let (program, _) = lab.program();
    let file = lab
        .workspace
        .file_named(question.file)
        .and_then(|it| program.file(&it));
    let file = file.ok_or_else(|| {
        Error::Usage(format!(
            "`{}` is no Rust source of this workspace",
            question.file
        ))
    })?;
    let (line, point) = point_at(&program, file, question.line).ok_or_else(|| {
        Error::Usage(format!(
            "line {} of `{}` is not in the body of a function",
            question.line, file.path
        ))
    })?;
    let suite = lab.build_suite()?;
    let test = test_named(&suite, question.test)?;
    lab.announce("Observing", &*suite[test].name);
    let time = lab.settings.budget / 4;
    Ok((
        line,
        inspect::inspect(
            lab,
            &program,
            (&suite, test),
            point,
            question.expressions,
            time,
        )?,
    ))
}

fn test_named(suite: &Suite, name: &str) -> Result<TestId> {
    let is_whole = |it: &TestId| suite[*it].name == name;
    let fitting = suite
        .ids()
        .filter(|it| is_whole(it) || suite[*it].name.ends_with(&format!("::{name}")));
    match fitting.max_set_by_key(is_whole)[..] {
        [only] => Ok(only),
        [] => Err(Error::Usage(format!(
            "there is no test `{name}`; a doc test cannot be watched"
        ))),
        [first, ..] if is_whole(&first) => Ok(first),
        ref several => {
            let names = several.iter().map(|&it| &suite[it].name).join("`, `");
            Err(Error::Usage(format!("say which test: `{names}`")))
        }
    }
}

/// The outermost point that begins on `line`, with its line. Or else the innermost one around it, or the next.
fn point_at(program: &Program, file: &File, line: usize) -> Option<(usize, Site)> {
    let lines = |site: &Site| {
        let range = program.node(site.node).range();
        let [first, last] = [range.start, range.end - 1].map(|it| file.line_of(it));
        if site.kind == SiteKind::End {
            last..=last
        } else {
            first..=last
        }
    };
    let holds = |node| {
        let range = program.node(node).range();
        (file.line_of(range.start)..=file.line_of(range.end - 1)).contains(&line)
    };
    let functions = program
        .functions()
        .filter(|(_, it)| it.node.file == file.id && holds(it.node));
    let points = functions.flat_map(|(id, _)| {
        let marks = program.marks_of(id).map(|(_, it)| *it);
        program.sites_of(id).map(|(_, it)| *it).chain(marks)
    });
    let points = points.map(|it| (lines(&it), it)).collect_vec();
    let has_block = |site: &Site| {
        program
            .node(site.node)
            .descendants()
            .any(|it| it.kind() == Kind::Block)
    };
    let beginning = points.iter().find(|(lines, _)| *lines.start() == line);
    let around = || {
        points
            .iter()
            .rfind(|(lines, site)| lines.contains(&line) && !has_block(site))
    };
    let next = || {
        points
            .iter()
            .filter(|(lines, _)| *lines.start() > line)
            .min_by_key(|(lines, _)| *lines.start())
    };
    let (lines, point) = beginning.or_else(around).or_else(next)?;
    Some((*lines.start(), *point))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_means_its_statement_or_else_the_next() {
        let program = Program::of(
            "fn f() {\n a(1,\n 2);\n if b {\n\n c();\n }\n}\n\n#[test] fn t() {\n d();\n}",
        );
        let file = program.files().next().unwrap();
        let lines = (1..=11).map(|line| point_at(&program, file, line).map_or(0, |it| it.0));
        assert_eq!(lines.collect_vec(), [2, 2, 2, 4, 6, 6, 7, 8, 0, 11, 11]);
    }
}
