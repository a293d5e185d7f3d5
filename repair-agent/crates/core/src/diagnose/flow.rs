//! Follows the values that a failing statement reads back to where they were written.

use std::collections::{BTreeMap, HashSet};

use repair_model::evidence::Recording;
use repair_syntax::source::{Kind, Node, Program, SiteId, expr, scope};

/// The visited sites that `failing` takes its values from, each with how directly, up to 1.
///
/// It goes by names, so it sees a field as one place however many objects have it.
pub fn sources(program: &Program, recording: &Recording, failing: SiteId) -> BTreeMap<SiteId, f64> {
    let visited = || recording.visits.keys().copied();
    let mut sources = BTreeMap::from([(failing, 1.0)]);
    let (mut fields, mut callees, mut open) = (HashSet::new(), HashSet::new(), vec![failing]);
    while let Some(site) = open.pop() {
        let nodes = || program.own_nodes(site);
        let read = nodes().filter(|it| it.kind() == Kind::Field);
        fields.extend(read.map(Node::label));
        callees.extend(nodes().filter_map(expr::callee_name));
        let variables: Vec<_> = nodes()
            .filter(|it| it.kind() == Kind::Path && it.text() != "self")
            .filter_map(scope::resolve)
            .collect();
        let sets = |node: Node<'_>| {
            let is_assigned = node.kind() == Kind::Path && expr::is_written(node);
            let binding = is_assigned.then(|| scope::resolve(node)).flatten();
            variables.contains(&binding.unwrap_or(node))
        };
        let own = visited().filter(|&it| program[it].function == program[failing].function);
        let setters = own.filter(|&it| program.own_nodes(it).any(sets));
        open.extend(setters.filter(|&it| sources.insert(it, 0.9).is_none()));
    }
    // A function that changes one of the fields may also be the one that forgot to change another.
    let writes = |site: SiteId| {
        program.own_nodes(site).any(|node| {
            node.kind() == Kind::Field && fields.contains(node.label()) && expr::is_written(node)
        })
    };
    let writers: HashSet<_> = visited()
        .filter(|&it| writes(it))
        .map(|it| program[it].function)
        .collect();
    for site in visited() {
        let function = program[site].function;
        let directness = match () {
            () if writes(site) => 0.6,
            () if callees.contains(program[function].name.as_str()) => 0.45,
            () if writers.contains(&function) => 0.35,
            () => continue,
        };
        sources.entry(site).or_insert(directness);
    }
    sources
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_index_leads_to_the_call_that_wrote_it() {
        let program = Program::of(
            "impl Ring {
                fn skip(&mut self) { log(); self.head += 2; }
                fn rename(&mut self) { self.name = 1; }
                fn offset(&self) -> usize { 3 }
                fn front(&self) -> u8 { let at = self.head + self.offset(); let other = 5; self.slots[at] }
            }",
        );
        let recording = Recording {
            visits: program.sites().map(|(site, _)| (site, 1)).collect(),
            ..Recording::default()
        };
        let site = |text| program.site_around(program.find(text)).unwrap();
        let sources = sources(&program, &recording, site("self.slots[at]"));
        let directness = |text| sources.get(&site(text)).copied();
        let found = ["let at", "self.head += 2", "3", "log()"].map(directness);
        assert_eq!(found, [0.9, 0.6, 0.45, 0.35].map(Some));
        assert_eq!(["let other", "self.name = 1"].map(directness), [None; 2]);
    }
}
