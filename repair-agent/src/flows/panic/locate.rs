//! From a logged panic to the user's code.

use itertools::Itertools;
use repair_lab::Workspace;
use repair_syntax::panic_log::{Logged, Panic};
use repair_syntax::source::{File, Kind, Node, Origin, Program, expr};

/// Where a panic shows in the user's code.
pub struct Spotted<'a> {
    pub file: &'a File,
    pub line: usize,
    /// The operations that begin where the log says, then the others on that line.
    pub operations: [Vec<Node<'a>>; 2],
    /// Whether the panic itself names the place, and not only its backtrace.
    pub is_direct: bool,
}

/// The files that `panics` name, and those that declare the types in their signatures; and what could not be read.
pub fn program(workspace: &Workspace, panics: &[Logged]) -> (Program, Vec<String>) {
    let (mut program, mut notes) = (Program::default(), Vec::new());
    let add = |program: &mut Program, name: &str, text: &str| {
        let is_test = name
            .split('/')
            .any(|it| matches!(it, "tests" | "tests.rs" | "benches"));
        let origin = Origin {
            paths: Vec::new(),
            module: Vec::new(),
            is_test,
            owns_folder: true,
        };
        program
            .add(name, text, &origin)
            .map(drop)
            .map_err(|error| format!("`{name}` cannot be parsed: {error}"))
    };
    let named = panics
        .iter()
        .flat_map(|it| places(workspace, it).take(2))
        .map(|(name, _)| name)
        .unique()
        .collect_vec();
    for name in &named {
        let text = workspace.read(name).map_err(|error| error.to_string());
        notes.extend(text.and_then(|text| add(&mut program, name, &text)).err());
    }
    let functions = panics.iter().filter_map(|it| {
        program.function_around(*find(workspace, &program, it)?.operations[1].first()?)
    });
    let types = functions.flat_map(|it| {
        program[it]
            .owner
            .iter()
            .map(|it| &it.ty)
            .chain([&program[it].output])
    });
    let declarations = types
        .flat_map(|it| expr::words(it.as_str()))
        .unique()
        .flat_map(|it| [format!("struct {it}"), format!("enum {it}")])
        .collect_vec();
    let others = named
        .iter()
        .flat_map(|it| workspace.neighbours(it))
        .unique()
        .filter(|it| !named.contains(it));
    for (name, text) in others.filter_map(|name| Some((name.clone(), workspace.read(&name).ok()?)))
    {
        let declares = |it: &String| {
            text.match_indices(it)
                .any(|(at, _)| !text[at + it.len()..].starts_with(char::is_alphanumeric))
        };
        if declarations.iter().any(declares) {
            // It would only have added some types.
            let _ = add(&mut program, &name, &text);
        }
    }
    (program, notes)
}

/// The innermost place of `logged` that lies in one of the user's functions, or else in one of their files.
pub fn find<'a>(
    workspace: &Workspace,
    program: &'a Program,
    logged: &Logged,
) -> Option<Spotted<'a>> {
    let spotted = places(workspace, logged).filter_map(|(name, place)| {
        let file = program.file(&name)?;
        Some(Spotted {
            file,
            line: place.line,
            operations: operations(file, place),
            is_direct: *place == logged.panic,
        })
    });
    let mut spotted = spotted.take(2).collect_vec();
    // A panic names the call of the macro that defines its function, and only the backtrace has the line in it.
    let calls_macro = |it: &Spotted<'_>| {
        it.operations[1].is_empty()
            && it
                .file
                .offset_of(it.line, 1)
                .is_some_and(|at| is_item_macro(it.file, at))
    };
    if spotted.len() > 1 && calls_macro(&spotted[0]) {
        spotted.remove(0);
    }
    spotted.into_iter().next()
}

/// Whether the line at `offset` calls a macro outside any function.
pub fn is_item_macro(file: &File, offset: usize) -> bool {
    let line = file.text[offset..].lines().next().unwrap_or_default();
    let start = offset + line.len() - line.trim_start().len();
    line.contains('!')
        && file
            .covering(&(start..start + 1))
            .ancestors()
            .all(|it| it.kind() != Kind::Function)
}

fn places<'a>(
    workspace: &Workspace,
    logged: &'a Logged,
) -> impl Iterator<Item = (String, &'a Panic)> {
    let all = [&logged.panic]
        .into_iter()
        .chain(&logged.frames)
        .filter(|it| it.line > 0);
    all.filter_map(|it| Some((workspace.file_named(&it.file)?, it)))
        .unique_by(|(name, it)| (name.clone(), it.line))
}

fn operations<'a>(file: &'a File, place: &Panic) -> [Vec<Node<'a>>; 2] {
    let Some(start) = file.offset_of(place.line, 1) else {
        return Default::default();
    };
    let line = start..start + file.text[start..].lines().next().map_or(0, str::len);
    // A panic points at the start of its operation, at the name of its method, or at its index.
    let marks = |node: Node<'_>| {
        let outer = expr::with_parentheses(node).map(|it| it.range().start);
        let inner = match node.kind() {
            Kind::MethodCall => Some(node.label_range().start),
            Kind::Index => node.child(0).map(|it| it.range().end),
            _ => None,
        };
        outer.chain(inner).collect_vec()
    };
    let nodes = file.root().descendants().filter(|it| {
        it.range().start < line.end && line.start < it.range().end && it.kind() != Kind::Paren
    });
    let on_line = nodes
        .filter(|&it| expr::is_expression(it) && marks(it).iter().any(|at| line.contains(at)))
        .collect_vec();
    let offset = place
        .column
        .and_then(|column| file.offset_of(place.line, column));
    [
        on_line
            .iter()
            .copied()
            .filter(|&it| offset.is_some_and(|at| marks(it).contains(&at)))
            .collect(),
        on_line,
    ]
}
