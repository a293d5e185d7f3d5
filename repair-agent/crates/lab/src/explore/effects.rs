//! Finds the functions that may reach files, processes, the network or foreign code.
//!
//! Calls are followed by name, which errs on the side of leaving a function out.

use std::collections::{HashMap, HashSet};

use repair_syntax::source::{Function, FunctionId, Kind, Node, Program, expr};

const MODULES: [&str; 6] = ["fs", "process", "libc", "os", "nix", "winapi"];
/// The futures of these crates do not run without them.
const RUNTIMES: [&str; 3] = ["tokio", "async_std", "smol"];
const NAMES: [&str; 15] = [
    "File",
    "OpenOptions",
    "Command",
    "TcpStream",
    "TcpListener",
    "UdpSocket",
    "UnixStream",
    "UnixListener",
    "to_socket_addrs",
    "stdin",
    "sleep",
    "set_var",
    "remove_var",
    "set_current_dir",
    "asm",
];

/// The functions with such an effect, each with the name through which it has it.
pub fn find(program: &Program) -> HashMap<FunctionId, String> {
    let mut found = reaching(program, &|it| RUNTIMES.contains(&it));
    found.retain(|&id, _| program[id].is_async);
    found.extend(reaching(program, &is_marked));
    found
}

/// The functions that may reach a path with a segment that `is_marked`, each with that path.
fn reaching(program: &Program, is_marked: &dyn Fn(&str) -> bool) -> HashMap<FunctionId, String> {
    let imports = program.imports().iter();
    let imported: HashSet<_> = imports
        .filter(|import| import.path.iter().any(|segment| is_marked(segment)))
        .filter_map(|import| import.name.as_deref())
        .collect();
    let leads_out =
        |name: &str| is_marked(name) || imported.contains(name) || program.is_foreign(name);
    let is_effect = |node: &Node<'_>| {
        let is_call = node.parent_kind() == Some(Kind::Call) || node.text().contains("::");
        match node.kind() {
            Kind::Path if is_call => node.text().split("::").any(leads_out),
            Kind::MethodCall | Kind::Macro => NAMES.contains(&node.label()),
            _ => false,
        }
    };
    let mut functions = Vec::from_iter(program.functions());
    functions.retain(|(_, it)| (!it.is_test || it.is_law) && !program.is_in_build_tool(it));
    let nodes = |function: &Function| program.node(function.body).descendants();
    let direct = functions
        .iter()
        .filter_map(|&(id, it)| Some((id, expr::one_line(nodes(it).find(is_effect)?.text()))));
    let mut found: HashMap<_, _> = direct.collect();
    let ids = functions.iter().map(|&(id, _)| id);
    let mut fresh: Vec<_> = ids.filter(|id| found.contains_key(id)).collect();
    while let Some(callee) = fresh.pop() {
        for &(id, function) in &functions {
            if !found.contains_key(&id)
                && nodes(function).any(|node| may_call(node, function, &program[callee]))
            {
                found.insert(id, found[&callee].clone());
                fresh.push(id);
            }
        }
    }
    // To drop an object is a call too.
    let drops = found
        .iter()
        .filter(|(id, _)| program[**id].name == "drop")
        .map(|(&id, why)| (program[id].owner_name(), why.clone()));
    for (owner, why) in drops.collect::<Vec<_>>() {
        for &(id, function) in &functions {
            if owner.is_some_and(|name| function.output.as_str().contains(name)) {
                found.insert(id, why.clone());
            }
        }
    }
    found
}

/// Whether a path with this `segment` leads out of the program.
fn is_marked(segment: &str) -> bool {
    MODULES.contains(&segment) || NAMES.contains(&segment) || segment.ends_with("_sys")
}

fn may_call(node: Node<'_>, caller: &Function, callee: &Function) -> bool {
    let mut segments = node.text().rsplit("::").filter(|it| !it.starts_with('<'));
    let is_of_trait = matches!(&callee.owner, Some(owner) if owner.of_trait.is_some());
    match (node.kind(), callee.owner_name()) {
        (Kind::MethodCall, _) => callee.receiver.is_some() && node.label() == callee.name,
        (Kind::Path, _) if segments.next() != Some(&callee.name) => false,
        (Kind::Path, None) => true,
        (Kind::Path, owner) => segments.next().is_some_and(|ty| {
            Some(ty) == owner || (ty == "Self" && caller.owner_name() == owner) || is_of_trait
        }),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn effects_are_followed_through_imports_calls_and_drops() {
        let program = Program::of(
            r#"use std::fs::remove_file as erase;
               extern "C" { fn abs(n: i32) -> i32; }
               fn direct() { std::process::exit(1) }
               fn renamed(p: &str) { erase(p); }
               fn foreign() { unsafe { abs(1) }; }
               fn passed(v: &[&str]) { v.iter().for_each(renamed) }
               async fn waits() { tokio::task::yield_now().await }
               fn queue() { tokio::sync::mpsc::channel::<u8>(1); }
               fn pure(process: u8) -> Vec<u8> { Vec::new() }
               impl Log { fn new() -> Self { Log } fn save(&self) { File::create("x"); } fn end(&self) { self.save() } }
               impl Drop for Log { fn drop(&mut self) { self.end() } }"#,
        );
        let found = find(&program);
        let clean = program.functions().filter(|it| !found.contains_key(&it.0));
        let clean: Vec<_> = clean.map(|(_, it)| it.title()).collect();
        assert_eq!(clean, ["queue", "pure"]);
    }
}
