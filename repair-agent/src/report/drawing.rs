//! State machines as DOT and SVG files.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use layout::backends::svg::SVGWriter;
use layout::gv::{DotParser, GraphBuilder};

use super::atomic;
use super::text::one_line;
use crate::digest::Machine;
use crate::error::{IoContext, Result};

const FOLDER: &str = "machines";
const LONGEST_FILE_STEM: usize = 48;

/// Replaces the drawings under `output` with those of `machines`, and gives their paths.
///
/// A DOT file holds the whole machine. An SVG file holds it abridged, which keeps the layout quick.
pub fn save_drawings(output: &Path, machines: &[Machine]) -> Result<Vec<PathBuf>> {
    let folder = output.join(FOLDER);
    if folder.exists() {
        fs::remove_dir_all(&folder).during("remove", &folder)?;
    }
    fs::create_dir_all(&folder).during("create", &folder)?;
    let mut paths = Vec::new();
    for (machine, stem) in machines.iter().zip(file_stems(machines)) {
        for (extension, text) in [("dot", dot(machine, None)), ("svg", svg(machine))] {
            let path = folder.join(format!("{stem}.{extension}"));
            atomic::write(&path, &text)?;
            paths.push(path);
        }
    }
    Ok(paths)
}

/// Names that are no paths, whatever the trace says, and that differ in more than case.
fn file_stems(machines: &[Machine]) -> impl Iterator<Item = String> {
    let mut uses = HashMap::new();
    machines.iter().map(move |machine| {
        let characters = machine.name.chars().take(LONGEST_FILE_STEM);
        let stem: String = characters
            .map(|c| if c.is_alphanumeric() { c } else { '_' })
            .collect();
        match *uses
            .entry(stem.to_lowercase())
            .and_modify(|it| *it += 1)
            .or_insert(1)
        {
            1 => stem,
            number => format!("{stem}-{number}"),
        }
    })
}

fn dot(machine: &Machine, caption: Option<String>) -> String {
    let ids: HashMap<_, _> = machine.states().into_iter().zip(0_usize..).collect();
    let nodes = machine.states().into_iter().map(|state| {
        format!(
            "    s{} [shape=box, label={}];\n",
            ids[state],
            label(state.phrases())
        )
    });
    let edges = machine.transitions.iter().map(|((from, to), methods)| {
        let methods = methods
            .iter()
            .map(|(name, count)| format!("{name} ×{count}"));
        format!(
            "    s{} -> s{} [label={}];\n",
            ids[from],
            ids[to],
            label(methods)
        )
    });
    // As a node, since the layout draws no label of a graph.
    let caption = caption.map(|it| format!("    caption [shape=box, label={}];\n", label([it])));
    format!(
        "digraph {{\n{}}}\n",
        nodes.chain(edges).chain(caption).format("")
    )
}

/// A quoted string that shows `lines` as they are.
fn label(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let escape = |line: &str| {
        // XML has no way to write the last two code points of the basic plane.
        let line = one_line(line).replace(['\u{fffe}', '\u{ffff}'], "�");
        line.replace('\\', r"\\").replace('"', r#"\""#)
    };
    format!(
        "\"{}\"",
        lines.into_iter().map(|it| escape(it.as_ref())).join(r"\n")
    )
}

fn svg(machine: &Machine) -> String {
    let part = machine.abridged();
    let (shown, all) = (part.transitions.len(), machine.transitions.len());
    let caption = (shown < all).then(|| format!("{shown} frequent transitions of {all}"));
    let source = dot(&part, caption);
    let graph = DotParser::new(&source)
        .process()
        .expect("all labels are escaped");
    let (mut builder, mut writer) = (GraphBuilder::new(), SVGWriter::new());
    builder.visit_graph(&graph);
    builder.get().do_it(false, false, false, &mut writer);
    writer.finalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine(name: &str, state: &str) -> Machine {
        Machine::complete(name, [state.to_owned()].into_iter())
    }

    #[test]
    fn text_stays_text() {
        let machine = machine("T", "\"];<b>&\\n\0\n");
        assert!(dot(&machine, None).contains(r#"label="\"];<b>&\\n␀ "];"#));
        assert!(svg(&machine).contains(r">&quot;];&lt;b&gt;&amp;\n␀ <"));
    }

    #[test]
    fn a_big_drawing_says_what_it_leaves_out() {
        let machine = Machine::complete("Big", (0..20).map(|it| it.to_string()));
        assert_eq!(dot(&machine, None).matches("->").count(), 400);
        assert!(svg(&machine).contains("48 frequent transitions of 400"));
    }

    #[test]
    fn drawings_stay_in_their_folder_and_replace_earlier_ones() {
        let output = tempfile::tempdir().unwrap();
        save_drawings(output.path(), &[machine("Old", "a")]).unwrap();
        let machines = ["../Up", "Io", "IO"].map(|name| machine(name, "a"));
        save_drawings(output.path(), &machines).unwrap();
        let files = fs::read_dir(output.path().join(FOLDER)).unwrap();
        let names = files.map(|it| it.unwrap().file_name().into_string().unwrap());
        assert_eq!(
            names.sorted().join(" "),
            "IO-2.dot IO-2.svg Io.dot Io.svg ___Up.dot ___Up.svg"
        );
    }
}
