//! What a patch from outside must not do. Each of these could make a test pass with nothing mended.

use itertools::Itertools;
use repair_model::candidate::Part;
use repair_syntax::source::{Edit, File, Kind, Node, Production, Program, apply, tokens};

/// With these, code can end a test early, tell that it is being tested, or give an assertion another meaning.
const SUSPICIOUS: [&str; 5] = [
    "process",
    "cfg",
    "cfg_attr",
    "macro_rules",
    "CARGO_MANIFEST_DIR",
];

/// Refuses sorted `edits` that overlap.
pub fn check_apart(edits: &[Edit]) -> Result<(), String> {
    let are_apart = edits.is_sorted_by(|a, b| a.range.end <= b.range.start);
    are_apart
        .then_some(())
        .ok_or_else(|| "two of its parts change the same lines".to_owned())
}

/// Refuses `edits` of `file` that change more than the code which is tested.
pub fn check(program: &Program, file: &File, edits: &[Edit]) -> Result<(), String> {
    check_apart(edits)?;
    let (path, after) = (&file.path, apply(&file.text, edits));
    let mut functions = program
        .functions()
        .filter(|(_, it)| it.node.file == file.id);
    if functions.any(|(_, it)| {
        it.module
            .first()
            .is_some_and(|it| it.starts_with("build_script_"))
    }) {
        return Err(format!("it changes the build script `{path}`"));
    }
    let patched = Program::lone(&after)
        .map_err(|error| format!("`{path}` does not parse with it: {error}"))?;
    let [old, new] = [&*file.text, &after].map(Production::of);
    if file.is_test || old.rest() != new.rest() || examples(&file.text) != examples(&after) {
        return Err(format!(
            "it changes a test in `{path}`; the tests say what is right"
        ));
    }
    let patched_files = patched.files().flat_map(|it| promises(&patched, it));
    if patched_files.collect_vec() != promises(program, file) {
        return Err(format!("it changes a contract or a law in `{path}`"));
    }
    let added = tokens::surplus(&new.tokens(), &old.tokens());
    match added
        .iter()
        .find(|it| SUSPICIOUS.contains(&it.trim_matches('"')))
    {
        Some(word) => Err(format!(
            "it adds `{word}`, which a fix from outside may not"
        )),
        None => Ok(()),
    }
}

/// The tokens of the clauses and the laws in `file`.
fn promises<'a>(program: &'a Program, file: &'a File) -> Vec<&'a str> {
    let is_promise = |node: &Node<'_>| match node.kind() {
        Kind::Function => program
            .functions()
            .any(|(_, it)| it.is_law && it.node == node.id()),
        kind => kind == Kind::Clause || (kind == Kind::Macro && node.label() == "check"),
    };
    let nodes = file.root().descendants().filter(is_promise);
    nodes.flat_map(|it| tokens::of(it.text())).collect()
}

/// The lines of the doc tests in `text`.
fn examples(text: &str) -> Vec<&str> {
    let docs = text.lines().filter_map(|it| {
        it.trim()
            .strip_prefix("///")
            .or(it.trim().strip_prefix("//!"))
    });
    let mut is_inside = false;
    let is_example = |line: &&str| {
        let is_fence = line.trim_start().starts_with("```");
        is_inside ^= is_fence;
        is_inside || is_fence
    };
    docs.filter(is_example).collect()
}

/// Refuses `parts` that fit the failing `test` and little else, by a literal of that test which the code does not have.
pub fn check_general(program: &Program, parts: &[Part], test: Node<'_>) -> Result<(), String> {
    let given = test
        .descendants()
        .filter(|it| it.kind() == Kind::Literal)
        .map(Node::text);
    let given = given
        .filter(|it| !["0", "1", "\"\"", "true", "false"].contains(it))
        .collect_vec();
    for part in parts {
        let known = Production::of(&program[part.file].text).tokens();
        let added = part.edits.iter().flat_map(|it| tokens::of(&it.text));
        let runs = ["{", "{"]
            .into_iter()
            .chain(added)
            .chain(["}", "}"])
            .tuple_windows();
        for (a, b, literal, c, d) in
            runs.filter(|(_, _, it, _, _)| given.contains(it) && !known.contains(it))
        {
            if (a, b) == ("=", "=") || (c == "=" && ["=", ">"].contains(&d)) {
                return Err(format!(
                    "it makes a special case of `{literal}`, which comes from the test"
                ));
            }
            let is_wrapped = b == "(" && ["Some", "Ok", "from"].contains(&a) && c == ")";
            if is_wrapped || (["{", "return"].contains(&b) && ["}", ";", "."].contains(&c)) {
                return Err(format!(
                    "its result `{literal}` is what the test expects, and is not worked out"
                ));
            }
        }
    }
    Ok(())
}
