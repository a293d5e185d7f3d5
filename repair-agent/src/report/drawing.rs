//! State machines as DOT and SVG files.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use layout::backends::svg::SVGWriter;
use layout::core::format::RenderBackend;
use layout::gv::{DotParser, GraphBuilder};
use repair_core::trace_summary::StateMachine;
use repair_model::error::{IoContext, Result};
use repair_model::findings::Diagram;

use super::atomic;
use super::text::one_line;

const FOLDER: &str = "machines";
const LONGEST_FILE_STEM: usize = 48;

/// Replaces the drawings under `output` with those of `machines`, and gives their paths.
///
/// A DOT file holds the whole machine. An SVG file holds it abridged, which keeps the layout quick.
pub fn save_drawings(output: &Path, machines: &[StateMachine]) -> Result<Vec<PathBuf>> {
    let folder = output.join(FOLDER);
    if folder.exists() {
        fs::remove_dir_all(&folder).during("remove", &folder)?;
    }
    fs::create_dir_all(&folder).during("create", &folder)?;
    let mut paths = Vec::new();
    for (machine, stem) in machines.iter().zip(file_stems(machines)) {
        let whole = dot(&machine.diagram(), None);
        for (extension, text) in [("dot", whole), ("svg", svg(machine))] {
            let path = folder.join(format!("{stem}.{extension}"));
            atomic::write(&path, &text)?;
            paths.push(path);
        }
    }
    Ok(paths)
}

/// Names that are no paths, whatever the trace says, and that differ in more than case.
fn file_stems(machines: &[StateMachine]) -> impl Iterator<Item = String> {
    let mut uses = HashMap::new();
    machines.iter().map(move |machine| {
        let characters = machine.name.chars().take(LONGEST_FILE_STEM);
        let stem: String = characters
            .map(|c| if c.is_alphanumeric() { c } else { '_' })
            .collect();
        let count = uses.entry(stem.to_lowercase()).or_insert(0);
        *count += 1;
        match *count {
            1 if !is_device(&stem) => stem,
            number => format!("{stem}-{number}"),
        }
    })
}

/// Whether Windows keeps `stem` for a device, whatever its extension.
fn is_device(stem: &str) -> bool {
    matches!(
        stem.to_lowercase().as_bytes(),
        b"aux"
            | b"con"
            | b"nul"
            | b"prn"
            | [b'c', b'o', b'm', b'1'..=b'9']
            | [b'l', b'p', b't', b'1'..=b'9']
    )
}

/// Has `backend` draw `diagram`. A failing transition has a line that is wider than 1.
pub fn draw(diagram: &Diagram, caption: Option<String>, backend: &mut dyn RenderBackend) {
    let graph = DotParser::new(&dot(diagram, caption))
        .process()
        .expect("all labels are escaped");
    let mut builder = GraphBuilder::new();
    builder.visit_graph(&graph);
    builder.get().do_it(false, false, false, backend);
}

/// What a reader must know of a `diagram` that is not whole.
pub fn omission(diagram: &Diagram) -> Option<String> {
    let (shown, all) = (diagram.arrows.len(), diagram.total);
    (shown < all).then(|| format!("{shown} frequent transitions of {all}"))
}

fn dot(diagram: &Diagram, caption: Option<String>) -> String {
    let states = diagram.states.iter().enumerate();
    let nodes =
        states.map(|(id, phrases)| format!("    s{id} [shape=box, label={}];\n", label(phrases)));
    let edges = diagram.arrows.iter().map(|arrow| {
        let (from, to) = arrow.ends;
        let is_failing = arrow.calls.iter().any(|&(_, fails)| fails);
        let width = if is_failing { ", penwidth=2" } else { "" };
        let calls = label(arrow.calls.iter().map(|(call, _)| call));
        format!("    s{from} -> s{to} [label={calls}{width}];\n")
    });
    // As a node, since the layout draws no label of a graph.
    let caption = caption.map(|it| format!("    caption [shape=box, label={}];\n", label([it])));
    let body = nodes.chain(edges).chain(caption).join("");
    format!("digraph {{\n{body}}}\n")
}

/// A quoted string that shows `lines` as they are.
fn label(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let escape = |line: &str| one_line(line).replace('\\', r"\\").replace('"', r#"\""#);
    let mut lines = lines.into_iter().map(|it| escape(it.as_ref()));
    format!("\"{}\"", lines.join(r"\n"))
}

fn svg(machine: &StateMachine) -> String {
    let (diagram, mut writer) = (machine.small_diagram(), SVGWriter::new());
    draw(&diagram, omission(&diagram), &mut writer);
    writer.finalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine(name: &str, state: &str) -> StateMachine {
        StateMachine::complete(name, [state.to_owned()].into_iter())
    }

    #[test]
    fn text_stays_text() {
        let machine = machine("T", "\"];<b>&\\n\0\n\x1b\u{202e}\u{ffff}");
        assert!(dot(&machine.diagram(), None).contains(r#"label="\"];<b>&\\n␀ ␛��"];"#));
        assert!(svg(&machine).contains(r">&quot;];&lt;b&gt;&amp;\n␀ ␛��<"));
    }

    #[test]
    fn a_big_drawing_says_what_it_leaves_out() {
        let machine = StateMachine::complete("Big", (0..20).map(|it| it.to_string()));
        assert_eq!(dot(&machine.diagram(), None).matches("->").count(), 400);
        assert!(svg(&machine).contains("48 frequent transitions of 400"));
    }

    #[test]
    fn drawings_stay_in_their_folder_and_replace_earlier_ones() {
        let output = tempfile::tempdir().unwrap();
        save_drawings(output.path(), &[machine("Old", "a")]).unwrap();
        let machines = ["../Up", "Io", "IO", "Aux"].map(|name| machine(name, "a"));
        save_drawings(output.path(), &machines).unwrap();
        let files = fs::read_dir(output.path().join(FOLDER)).unwrap();
        let names = files.map(|it| it.unwrap().file_name().into_string().unwrap());
        assert_eq!(
            names.sorted().join(" "),
            "Aux-1.dot Aux-1.svg IO-2.dot IO-2.svg Io.dot Io.svg ___Up.dot ___Up.svg"
        );
    }
}
