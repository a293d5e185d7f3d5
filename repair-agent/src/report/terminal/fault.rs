//! A fault: where it shows, and the evidence.

use annotate_snippets::renderer::DEFAULT_LINE_NUM_STYLE as GUTTER;
use annotate_snippets::{
    Annotation, AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet, Title,
};
use itertools::Itertools;
use repair_model::findings::{Finding, Findings, Place, TaskKind};

use crate::report::document::FaultEntry;
use crate::report::text::{BOM, inert, line_end, line_index, line_start, list, one_line, position};

const MAX_MESSAGE_LINES: usize = 10;
const MAX_TESTS: usize = 4;

/// The whole diagnostic.
pub fn fault(id: &str, finding: &Finding, run: &Findings) -> String {
    let details = details(finding).into_iter();
    let explanation = finding.explanation.iter().map(|sentence| inert(sentence));
    let notes = details.chain(tests(&finding.tests)).chain(explanation);
    let reproducer = finding.reproducer.as_ref();
    let test = reproducer.map(|it| format!("this test shows it:\n{}", inert(it.text.trim_end())));
    let link = finding
        .link
        .iter()
        .map(|it| format!("see {}", one_line(it)));
    let update = finding.updated_test.as_ref().map(|it| {
        let (file, line, text) = (one_line(&it.file), it.line, inert(it.text.trim_start()));
        format!("if the change is right, {file}:{line} would now read:\n{text}")
    });
    let is_unsolved = finding.fixes.is_empty() && update.is_none() && run.sought_fixes();
    let no_fix = Level::HELP.message("no fix was found for this fault");
    let Place { path, text, range } = &finding.place;
    let source: Option<Element> = match run.task {
        TaskKind::Panic if text.is_empty() => None,
        // Away from the source, a report gives no more than the position.
        TaskKind::Merge if range.is_empty() => {
            let (line, column) = position(text, range.start);
            let origin = Origin::path(one_line(path)).line(line).char_column(column);
            Some(origin.into())
        }
        _ => Some(snippet(finding).into()),
    };
    let group = title(id, &finding.message)
        .elements(source)
        .elements(notes.map(|note| Level::NOTE.message(note)))
        .elements(
            link.chain(test)
                .chain(update)
                .map(|help| Level::HELP.message(help)),
        )
        .elements(is_unsolved.then_some(no_fix));
    Renderer::styled().render(&[group]) + "\n"
}

/// Enough to recall a fault of an earlier run.
pub fn heading(fault: &FaultEntry) -> String {
    let title = Group::with_title(title(&fault.id, &fault.message));
    let title = Renderer::styled().render(&[title]);
    let (file, line) = (one_line(&fault.location.file), fault.location.line);
    format!("{title}\n {GUTTER}-->{GUTTER:#} {file}:{line}\n")
}

fn title(id: &str, message: &str) -> Title<'static> {
    let level = Level::ERROR.with_name(format!("fault {}", one_line(id)));
    level.primary_title(one_line(message.lines().next().unwrap_or_default()))
}

/// The lines of the fault's place. The renderer folds a long run of them.
fn snippet(finding: &Finding) -> Snippet<'static, Annotation<'static>> {
    let (text, range) = (&*finding.place.text, &finding.place.range);
    let marked = text[range.clone()].trim_end();
    let (start, end) = (range.start, range.start + marked.len());
    // Piece by piece, because making text inert moves its offsets.
    let lead = inert(text[line_start(text, start)..start].trim_start_matches(BOM));
    let marked = inert(marked.trim_start_matches(BOM));
    let tail = inert(&text[end..line_end(text, end)]);

    let span = AnnotationKind::Primary.span(lead.len()..lead.len() + marked.len());
    Snippet::source(lead + &marked + &tail)
        .path(one_line(&finding.place.path))
        .line_start(line_index(text, start) + 1)
        .annotation(span.label(finding.label.as_deref().map(one_line)))
}

/// What the message says after its first line.
fn details(finding: &Finding) -> Option<String> {
    // Of a violated contract, the snippet and its label show all but the values.
    let repeats = |line: &&str| {
        let keys = ["clause:", "false:", "stated:", "caller:"];
        keys.iter().any(|key| line.trim_start().starts_with(key))
    };
    let lines = finding.message.lines().skip(1);
    let lines = lines.filter(|line| finding.label.is_none() || !repeats(line));
    let lines = lines.filter(|line| !line.trim().is_empty()).collect_vec();
    let indent = |line: &&str| line.len() - line.trim_start_matches(' ').len();
    let margin = lines.iter().map(indent).min()?;
    let shown = lines.iter().map(|line| one_line(&line[margin..]));
    let more = |number| format!("… and {number} more lines");
    Some(abridge(shown, MAX_MESSAGE_LINES, more).join("\n"))
}

fn tests(names: &[String]) -> Option<String> {
    let quoted = names.iter().map(|name| format!("`{}`", one_line(name)));
    let shown = abridge(quoted, MAX_TESTS, |number| format!("{number} more tests"));
    (!names.is_empty()).then(|| format!("fails {}", list(shown)))
}

/// At most `limit` items, of which the last stands for all those left out.
fn abridge(
    items: impl ExactSizeIterator<Item = String>,
    limit: usize,
    more: impl FnOnce(usize) -> String,
) -> Vec<String> {
    if items.len() <= limit {
        return items.collect();
    }
    let rest = more(items.len() - (limit - 1));
    items.take(limit - 1).chain([rest]).collect()
}
