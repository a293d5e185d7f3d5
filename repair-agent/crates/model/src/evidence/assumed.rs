//! The coverage of code that leaves no mark in a test's run: it ran in the build, or took no probes.
//!
//! Names tie it to the tests. They lead from a test and the functions that it was seen in, through
//! constants, types and more such code.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::{Itertools, chain};
use repair_syntax::source::{Function, FunctionId, Program, SiteId, expr, tokens};

use super::{Probes, Run};

/// How likely a test is to depend on code that it leads to by names.
pub const NAMED: f64 = 0.5;
/// The same for any other code that ran in the build. A build script's output has no name to follow.
const UNNAMED: f64 = 0.15;

/// Gives each of `runs` the sites that it is assumed to depend on.
pub fn assume<'r>(program: &Program, probes: &Probes, runs: impl Iterator<Item = &'r mut Run>) {
    if probes.unobserved.is_empty() && probes.in_build.is_empty() {
        return;
    }
    let graph = NameGraph::new(program, probes);
    let mut named_in = HashMap::new();
    for run in runs {
        let Some(recording) = &mut run.recording else {
            continue;
        };
        let mut starts = graph.named_in(test_text(program, &run.name), false);
        let visited = recording.visits.keys().map(|&it| program[it].function);
        for function in visited.dedup() {
            let text = program.node(program[function].node).text();
            let named = named_in.entry(function);
            starts.extend(&*named.or_insert_with(|| graph.named_in(text, false)));
        }
        let named = graph.functions_from(starts);
        let in_build = probes.in_build.iter().map(|&site| {
            let is_named = named.contains(&program[site].function);
            (site, if is_named { NAMED } else { UNNAMED })
        });
        let unobserved = named.intersection(&probes.unobserved);
        let unobserved = unobserved.flat_map(|&it| program.sites_of(it));
        let mut assumed: BTreeMap<SiteId, f64> =
            chain!(in_build, unobserved.map(|(site, _)| (site, NAMED))).collect();
        assumed.retain(|site, _| !recording.visits.contains_key(site));
        recording.assumed = assumed;
    }
}

/// The function or the macro call that declares the test called `name`.
fn test_text<'a>(program: &'a Program, name: &str) -> &'a str {
    let place = program.test_place(name);
    place.map_or("", |(file, range)| program[file].covering(&range).text())
}

/// The items through which names are followed, and which of them each one mentions.
struct NameGraph<'a> {
    items: Vec<Item<'a>>,
    by_name: HashMap<&'a str, Vec<usize>>,
    mentions: Vec<Vec<usize>>,
}

struct Item<'a> {
    name: &'a str,
    text: &'a str,
    function: Option<FunctionId>,
    /// Whether it lies in a procedural macro or a build script.
    is_in_tool: bool,
    /// Whether only that tool's own code can name it.
    is_hidden: bool,
}

impl<'a> NameGraph<'a> {
    fn new(program: &'a Program, probes: &Probes) -> Self {
        let definitions = program.definitions().map(|(name, text)| Item {
            name,
            text,
            function: None,
            is_in_tool: false,
            is_hidden: false,
        });
        let unseen = program.functions().filter(|&(id, function)| {
            function.is_test || probes.unobserved.contains(&id) || probes.ran_in_build(program, id)
        });
        let functions = unseen.map(|(id, function)| {
            let is_in_tool = program.is_in_build_tool(function);
            let exported = macro_name(program, function);
            Item {
                name: exported.unwrap_or(&function.name),
                text: program.node(function.node).text(),
                function: Some(id),
                is_in_tool,
                is_hidden: is_in_tool && exported.is_none(),
            }
        });
        let items = chain!(definitions, functions).collect_vec();
        let mut graph = Self {
            by_name: items.iter().map(|it| it.name).zip(0..).into_group_map(),
            items,
            mentions: Vec::new(),
        };
        let mentions = |item: &Item<'_>| graph.named_in(item.text, item.is_in_tool);
        graph.mentions = graph.items.iter().map(mentions).collect();
        graph
    }

    /// The items that `text` mentions, by position.
    fn named_in(&self, text: &str, is_in_tool: bool) -> Vec<usize> {
        let words = tokens::spanned(text).flat_map(|(_, token)| {
            // A format string may name a constant.
            let is_code = !token.starts_with('"') || token.contains('{');
            expr::words(if is_code { token } else { "" })
        });
        let named = words.filter_map(|it| self.by_name.get(it)).flatten();
        let visible = named.filter(|&&it| is_in_tool || !self.items[it].is_hidden);
        visible.copied().unique().collect()
    }

    /// The functions among the items `open`, and among all that those lead to.
    fn functions_from(&self, mut open: Vec<usize>) -> BTreeSet<FunctionId> {
        let mut reached = HashSet::new();
        while let Some(item) = open.pop() {
            if reached.insert(item) {
                open.extend(&self.mentions[item]);
            }
        }
        let items = reached.into_iter().map(|it| &self.items[it]);
        items.filter_map(|it| it.function).collect()
    }
}

/// The name by which other crates use `function`, if it is a procedural macro.
fn macro_name<'a>(program: &'a Program, function: &'a Function) -> Option<&'a str> {
    let node = program.node(function.node);
    let before_name = node.range().start..node.label_range().start;
    let head = node.file.text.get(before_name)?;
    let mut tokens = tokens::of(head);
    match tokens.find(|it| it.starts_with("proc_macro"))? {
        "proc_macro_derive" => tokens.nth(1),
        _ => Some(&function.name),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use repair_syntax::source::Origin;

    use super::*;
    use crate::evidence::{Recording, TestId, TestOutcome, Trace};

    const LIBRARY: &str = "
        const fn limit() -> u8 { step() } const fn step() -> u8 { 1 } const fn apart() -> u8 { 2 }
        const LIMIT: u8 = limit(); const APART: u8 = apart();
        macro_rules! adult { ($age:expr) => { $age > 18 } }
        #[derive(Shown)] struct Point;
        fn seen() -> u8 { LIMIT }
        fn helper_of_no_one() { adult!(1); }
        #[test] fn plain() { render(); }
        #[test] fn derived() { Point.show(); }
        quickcheck! { fn generated(age: u8) -> bool { adult!(age) } }";
    const MACROS: &str = "
        #[proc_macro_derive(Shown)] pub fn derive(input: T) -> T { render(input) }
        fn render(input: T) -> T { input }
        fn idle() { never() }";

    /// The titles of the functions that `test` is assumed to depend on; the doubtful ones have a `?`.
    fn assumed(test: &str, visits_seen: bool) -> String {
        let mut program = Program::of(LIBRARY);
        let origin = Origin {
            paths: Vec::new(),
            module: vec!["tool".to_owned()],
            is_test: false,
            owns_folder: true,
        };
        program.add("tool/lib.rs", MACROS, &origin).unwrap();
        program.mark_build_tool("tool");
        let entry = |name: &str| {
            let mut functions = program.functions();
            let (id, _) = functions.find(|(_, other)| other.name == name).unwrap();
            program.entry(id).unwrap()
        };
        let mut probes = Probes::everywhere(&program);
        probes.in_build = ["derive", "render"].map(entry).into();
        let visits = visits_seen.then(|| (entry("seen"), 1));
        let mut run = Run {
            test: TestId(0),
            name: test.to_owned(),
            outcome: TestOutcome {
                time: Duration::ZERO,
                failure: None,
            },
            recording: Some(Recording {
                visits: visits.into_iter().collect(),
                ..Recording::default()
            }),
            trace: Trace::default(),
        };
        assume(&program, &probes, [&mut run].into_iter());
        let title = |(site, odds): (SiteId, f64)| {
            program[program[site].function].title() + if odds < NAMED { "?" } else { "" }
        };
        let assumed = run.recording.unwrap().assumed;
        assumed.into_iter().map(title).join(" ")
    }

    #[test]
    fn names_lead_from_a_test_and_what_it_ran_to_the_code_that_left_no_mark() {
        for (test, visits_seen, expected) in [
            ("plain", false, "derive? render?"),
            ("plain", true, "limit step derive? render?"),
            ("derived", false, "derive render"),
            ("generated", false, "adult! derive? render?"),
        ] {
            assert_eq!(assumed(test, visits_seen), expected, "{test}");
        }
    }
}
