//! The manual's commands are taken, its links lead somewhere, and its output is real.

use std::fs;
use std::path::PathBuf;

use itertools::Itertools;
use regex::Regex;

use crate::project::{Project, repository};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(repository().join("docs")).unwrap();
    let paths = docs.map(|it| it.unwrap().path());
    let with_text = |path| (fs::read_to_string(&path).unwrap(), path);
    let pages = paths.chain([repository().join("README.md")]).map(with_text);
    pages.map(|(text, path)| (path, text)).collect()
}

/// The code blocks of `page` whose language matches the pattern `language`.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    let block = Regex::new(&format!(r"(?s)```(?:{language})\n(.*?)```")).unwrap();
    let found = block.captures_iter(&text);
    found.map(|it| it[1].to_owned()).collect()
}

/// Asserts that `output` has the lines of the first block of output in `page`.
#[track_caller]
pub fn assert_shows(page: &str, output: &str) {
    assert_has_lines(&blocks(page, "text|console")[0], output);
}

/// Asserts that `output` has the lines of `block`, in their order.
///
/// Only counts of calls may differ, since the clock decides how many are generated.
#[track_caller]
fn assert_has_lines(block: &str, output: &str) {
    let counts =
        Regex::new(r"(?:\d+ of )?\d+ (generated|distinct|recorded|passing|failing)").unwrap();
    let [block, output] = [block, output].map(|it| counts.replace_all(it, "N $1").into_owned());
    let mut lines = output.lines();
    for line in block.lines().filter(|it| !it.starts_with(['$', '…'])) {
        assert!(lines.any(|it| it == line), "no `{line}` in:\n{output}");
    }
}

#[test]
fn every_command_is_understood() {
    let command = Regex::new(r"cargo repair((?: +[\w./=:-]+)*)(?: *[`#>|\n])").unwrap();
    let pages = pages();
    let all = pages.iter().flat_map(|it| command.captures_iter(&it.1));
    // Capitals stand for a value, and prose names some commands without their operand.
    let all = all.map(|it| it[1].trim().to_owned()).unique();
    let whole = all
        .filter(|it| !it.contains(char::is_uppercase))
        .collect_vec();
    assert!(whole.len() >= 15, "{whole:?}");
    for words in whole {
        let run = Project::empty().repair(&words.split_whitespace().collect_vec());
        assert!(!run.stderr.contains("--help"), "{words}: {}", run.stderr);
    }
}

#[test]
fn every_flag_is_described() {
    let manual = pages().into_iter().map(|it| it.1).join("");
    let help = |command: &[&str]| Project::empty().repair(command).exits(0).stdout;
    let main = help(&["-h"]);
    let (command, flag) = (r"(?m)^  ([a-z]+)  ", r"(?m)^ +(?:-\w, )?(--[a-z-]+)");
    let [command, flag] = [command, flag].map(|it| Regex::new(it).unwrap());
    let commands = command.captures_iter(&main).map(|it| it[1].to_owned());
    let helps = commands
        .filter(|it| it != "help")
        .map(|it| help(&[&it, "-h"]));
    let helps = helps.chain([main.clone()]).join("");
    let flags = flag.captures_iter(&helps).map(|it| it[1].to_owned());
    let flags = flags.unique().collect_vec();
    assert!(flags.len() >= 20, "{flags:?}");
    let missing = flags.iter().filter(|it| !manual.contains(*it));
    assert_eq!(missing.collect_vec(), [""; 0]);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        let is_dropped = |letter: char| !letter.is_alphanumeric() && !" -_".contains(letter);
        words.replace(is_dropped, "").replace(' ', "-")
    };
    for (page, text) in pages() {
        for found in link.captures_iter(&text) {
            let target = match &found[1] {
                "" => page.clone(),
                path => page.with_file_name(path),
            };
            let has = |name: regex::Match| {
                let text = fs::read_to_string(&target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                headings.any(|line| anchor(line) == name.as_str())
            };
            let leads = target.exists() && found.get(2).is_none_or(has);
            assert!(leads, "{}: {}", page.display(), &found[0]);
        }
    }
}

#[test]
fn the_readme_shows_a_real_run() {
    let run = Project::copy_of("examples/sorted-set").repair(&[]).exits(3);
    assert_shows("README.md", &run.stdout);
}

#[test]
fn the_tutorial_can_be_followed() {
    let [code, toml, shown] = ["rust", "toml", "text"].map(|it| blocks("docs/tutorial.md", it));
    let project = Project::library(&code[0]).with_runtime_built();
    let run = project.repair(&[]).exits(3);
    assert_has_lines(&shown[0], &run.stdout);
    assert_has_lines(&shown[1], &run.stdout);
    project.git(&["apply", "target/repair/patches/2.1.patch"]);

    let runtime = format!("'{}'", repository().join("contracts-runtime").display());
    let dependency = toml[0].replace("\"../cargo-repair/contracts-runtime\"", &runtime);
    project.write("Cargo.toml", &(project.read("Cargo.toml") + &dependency));
    let source = project.read("src/lib.rs");
    project.write("src/lib.rs", &source.replace("impl Tank {\n", &code[1]));
    let run = project.repair(&[]).exits(3);
    assert_has_lines(&shown[2], &run.stdout);
}

#[test]
fn the_page_on_traces_shows_a_real_trace() {
    let folder = repository().join("contracts-runtime/tests/library/traces");
    let run = Project::empty().repair(&["trace", folder.to_str().unwrap()]);
    assert_shows("docs/trace.md", &run.exits(0).stdout);
}
