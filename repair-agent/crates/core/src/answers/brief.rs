//! All that a proposer is sent, as Markdown.

use itertools::Itertools;
use repair_model::findings::Suspect;
use repair_syntax::source::{Node, Program, layout};

use crate::diagnose::Diagnosis;

const MOST_FUNCTIONS: usize = 4;
/// The most lines of one piece of code, and of one message.
const MOST_LINES: usize = 150;
const MOST_MESSAGE_LINES: usize = 25;

const TASK: &str = "\
# A failing test in a Rust package

Find the bug behind this failure and fix it, for all inputs and with a small change. Answer with a unified diff, or \
with each changed function in full, in a fenced block. Do not change tests, contracts, manifests or build scripts.
";

/// A patch that was turned down.
pub struct Attempt {
    /// What the proposer printed.
    pub answer: String,
    /// Why, as a clause such as "it does not compile", with the counterexample.
    pub objection: String,
}

/// That for the fault at `position`, after the `earlier` attempts.
pub fn brief(diagnosis: &Diagnosis<'_>, position: usize, earlier: &[Attempt]) -> String {
    let (program, fault) = (diagnosis.program, &diagnosis.faults[position]);
    let account = diagnosis.account(&[position], &[]);
    let story = account
        .explanation
        .iter()
        .map(|it| format!("- {it}\n"))
        .join("");
    let message = fenced("text", &fault.symptom.message, MOST_MESSAGE_LINES);
    let mut sections = vec![
        TASK.to_owned(),
        format!("## The failure\n\n{message}\n{story}"),
    ];
    let mut tests = fault
        .runs(diagnosis.evidence)
        .filter_map(|it| program.test_named(&it.name));
    sections.extend(
        tests
            .next()
            .map(|it| format!("## The test\n\n{}", code(program.node(it.node)))),
    );

    let functions = account
        .suspects
        .iter()
        .filter_map(|it| Some((it, item_of(program, it)?)));
    let functions = functions
        .unique_by(|(_, node)| node.id())
        .take(MOST_FUNCTIONS)
        .collect_vec();
    for (
        Suspect {
            file,
            line,
            function,
            why,
            code: text,
        },
        node,
    ) in &functions
    {
        let text = text.trim();
        sections.push(format!(
            "## Suspect: `{function}` in {file}\n\nLine {line}, `{text}`: {why}\n\n{}",
            code(*node)
        ));
    }
    let owners = functions
        .iter()
        .filter_map(|(it, _)| Some(it.function.split_once("::")?.0));
    for owner in owners.unique() {
        let definitions = program
            .definitions()
            .filter(|(name, _)| *name == owner)
            .map(|(_, text)| text);
        let text = definitions
            .chain(program.invariants(owner).map(Node::text))
            .join("\n");
        sections.extend((!text.is_empty()).then(|| {
            format!(
                "## The type `{owner}`\n\n{}",
                fenced("rust", &text, MOST_LINES)
            )
        }));
    }
    for Attempt { answer, objection } in earlier {
        let [answer, objection] = [(answer, MOST_LINES), (objection, MOST_MESSAGE_LINES)]
            .map(|(it, most)| fenced("text", it, most));
        sections.push(format!(
            "## An earlier answer\n\n{answer}\nIt was turned down, as\n\n{objection}"
        ));
    }
    sections.join("\n")
}

/// The function or the constant that holds `suspect`.
fn item_of<'a>(program: &'a Program, suspect: &Suspect) -> Option<Node<'a>> {
    let file = program.file(&suspect.file)?;
    let line = file.line_range(suspect.line);
    let meets = |node: &Node<'_>| {
        node.file.id == file.id && node.range().start < line.end && line.start < node.range().end
    };
    let functions = program.functions().map(|(_, it)| it.node);
    let items = functions.chain(program.constants(file.id).map(|it| it.node));
    items.map(|it| program.node(it)).find(meets)
}

/// `node` with its docs and contracts.
fn code(node: Node<'_>) -> String {
    fenced("rust", &layout::unindented(node, node.text()), MOST_LINES)
}

/// `text` in a fence that nothing in it can close.
fn fenced(language: &str, text: &str, most: usize) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let cut = if text.lines().count() > most {
        "\n…"
    } else {
        ""
    };
    format!(
        "{fence}{language}\n{}{cut}\n{fence}\n",
        text.trim_end().lines().take(most).join("\n")
    )
}
