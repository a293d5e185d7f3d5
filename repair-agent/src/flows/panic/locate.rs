//! From a logged panic to the user's code.

use itertools::Itertools;
use repair_lab::Workspace;
use repair_syntax::panic_log::{Logged, Panic};
use repair_syntax::source::{File, Kind, Node, Origin, Program, expr};

/// Where a panic shows in the user's code.
pub struct PanicLocation<'a> {
    pub file: &'a File,
    pub line: usize,
    /// The operations that begin where the log says, then the others on that line.
    pub operations: [Vec<Node<'a>>; 2],
    /// Whether the panic itself names the place, and not only its backtrace.
    pub is_direct: bool,
}

impl PanicLocation<'_> {
    /// Whether its line calls a macro outside any function.
    pub fn is_item_macro(&self) -> bool {
        let Some(offset) = self.file.offset_of(self.line, 1) else {
            return false;
        };
        let line = self.file.text[offset..].lines().next().unwrap_or_default();
        let start = offset + line.len() - line.trim_start().len();
        let around = || self.file.covering(&(start..start + 1)).ancestors();
        line.contains('!') && around().all(|it| it.kind() != Kind::Function)
    }
}

/// The files that `panics` name, and those that declare the types in their signatures; and what could not be read.
pub fn program(workspace: &Workspace, panics: &[Logged]) -> (Program, Vec<String>) {
    let (mut program, mut notes) = (Program::default(), Vec::new());
    let topmost = panics.iter().flat_map(|it| places(workspace, it).take(2));
    let named = topmost.map(|(name, _)| name).unique().collect_vec();
    for name in &named {
        let text = workspace.read(name).map_err(|error| error.to_string());
        notes.extend(text.and_then(|text| add(&mut program, name, &text)).err());
    }
    let declarations = declarations(workspace, &program, panics);
    let neighbours = named.iter().flat_map(|it| workspace.neighbours(it));
    for name in neighbours.unique().filter(|it| !named.contains(it)) {
        if let Ok(text) = workspace.read(&name)
            && declarations.iter().any(|it| declares(&text, it))
        {
            // It would only have added some types.
            let _ = add(&mut program, &name, &text);
        }
    }
    (program, notes)
}

fn add(program: &mut Program, name: &str, text: &str) -> Result<(), String> {
    let mut parts = name.split('/');
    let origin = Origin {
        paths: Vec::new(),
        module: Vec::new(),
        is_test: parts.any(|it| matches!(it, "tests" | "tests.rs" | "benches")),
        owns_folder: true,
    };
    let added = program.add(name, text, &origin).map(drop);
    added.map_err(|error| format!("`{name}` cannot be parsed: {error}"))
}

/// `struct Name` and `enum Name`, for the own and the result type of each function that panicked.
fn declarations(workspace: &Workspace, program: &Program, panics: &[Logged]) -> Vec<String> {
    let locations = panics.iter().filter_map(|it| find(workspace, program, it));
    let ids = locations.filter_map(|it| program.function_around(*it.operations[1].first()?));
    let types = ids.flat_map(|id| {
        let owner = program[id].owner.iter().map(|owner| &owner.ty);
        owner.chain([&program[id].output])
    });
    let names = types.flat_map(|it| expr::words(it.as_str())).unique();
    names
        .flat_map(|it| [format!("struct {it}"), format!("enum {it}")])
        .collect()
}

fn declares(text: &str, declaration: &str) -> bool {
    let mut matches = text.match_indices(declaration);
    matches.any(|(at, _)| !text[at + declaration.len()..].starts_with(char::is_alphanumeric))
}

/// The innermost place of `logged` that lies in one of the user's functions, or else in one of their files.
pub fn find<'a>(
    workspace: &Workspace,
    program: &'a Program,
    logged: &Logged,
) -> Option<PanicLocation<'a>> {
    let locations = places(workspace, logged).filter_map(|(name, place)| {
        let file = program.file(&name)?;
        let is_direct = *place == logged.panic;
        Some(PanicLocation {
            file,
            line: place.line,
            operations: operations(file, place, is_direct),
            is_direct,
        })
    });
    let mut locations = locations.take(2).collect_vec();
    // A panic names the call of the macro that defines its function, and only the backtrace has the line in it.
    if let [first, _] = &locations[..]
        && first.operations[1].is_empty()
        && first.is_item_macro()
    {
        locations.remove(0);
    }
    locations.into_iter().next()
}

fn places<'a>(
    workspace: &Workspace,
    logged: &'a Logged,
) -> impl Iterator<Item = (String, &'a Panic)> {
    let all = [&logged.panic].into_iter().chain(&logged.frames);
    all.filter(|it| it.line > 0)
        .filter_map(|it| Some((workspace.file_named(&it.file)?, it)))
        .unique_by(|(name, it)| (name.clone(), it.line))
}

fn operations<'a>(file: &'a File, place: &Panic, is_direct: bool) -> [Vec<Node<'a>>; 2] {
    let Some(start) = file.offset_of(place.line, 1) else {
        return Default::default();
    };
    let line = start..start + file.text[start..].lines().next().map_or(0, str::len);
    // A panic points at the start of its operation, at the name of its method, or at its index.
    let marks = |node: Node<'_>| {
        let outer = expr::with_parentheses(node).map(|outer| outer.range().start);
        let inner = match node.kind() {
            Kind::MethodCall => Some(node.label_range().start),
            Kind::Index => node.child(0).map(|indexed| indexed.range().end),
            _ => None,
        };
        outer.chain(inner).collect_vec()
    };
    let on_line = (file.root().descendants())
        .filter(|it| it.range().start < line.end && line.start < it.range().end)
        .filter(|&it| it.kind() != Kind::Paren && expr::is_expression(it))
        .filter(|&node| marks(node).iter().any(|at| line.contains(at)))
        .collect_vec();
    let offset = match place.column {
        Some(column) if is_direct => file.offset_of(place.line, column),
        // A backtrace has its columns from the debug information, which counts bytes.
        column => column.and_then(|it| start.checked_add(it.checked_sub(1)?)),
    };
    let is_at_column = |&node: &Node<'_>| offset.is_some_and(|at| marks(node).contains(&at));
    let at_column = on_line.iter().copied().filter(is_at_column).collect();
    [at_column, on_line]
}
