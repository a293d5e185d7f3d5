//! Weaves probes into the source, and drops those that the compiler refuses.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, chain};
use repair_syntax::source::{
    ConstCalls, Function, FunctionId, NodeId, Program, SiteId, Weave, Woven, expr,
};

use super::borrows::{self, body_around};
use super::sampling::{self, Probed, Reader, Tag};
use super::thawing::NOT_CONST;
use super::{Term, Types, shown};
use crate::compiler::{Diagnostic, Texts};
use crate::error::{Error, Result};

/// After this many builds, a function that still has an error loses all its value probes.
const PATIENT_ROUNDS: usize = 4;
/// In a tag, this stands for all that a site shows, and for no term.
const SHOWN: usize = usize::MAX;

/// Which functions count their visits, and which values they record.
#[derive(Debug, Clone, Default)]
pub struct Probes {
    /// The functions whose sites are counted.
    pub functions: BTreeSet<FunctionId>,
    /// The functions that can take no probes.
    pub unobserved: BTreeSet<FunctionId>,
    /// The sites that were visited while the tests were built.
    pub in_build: BTreeSet<SiteId>,
    /// The functions that each failing test calls in its own process.
    pub in_tests: BTreeSet<FunctionId>,
    /// The `const fn`s that are woven without their `const`.
    pub(super) thawed: BTreeSet<FunctionId>,
    /// The `const fn`s and macros that must stay fit for a constant.
    pub(super) frozen: BTreeSet<FunctionId>,
    /// For each site, its terms and whether each is recorded.
    values: BTreeMap<SiteId, Vec<(Term, bool)>>,
    /// The sites that show what they read, each with the code that does so.
    showing: BTreeMap<SiteId, String>,
    /// The functions of tests whose marks are recorded.
    marked: BTreeSet<FunctionId>,
    /// The parts of clauses that can be switched off.
    waivers: Vec<NodeId>,
}

impl Probes {
    /// Counts visits in those of `functions` that can call a probe, and are no part of a build tool.
    pub fn counting(program: &Program, functions: impl IntoIterator<Item = FunctionId>) -> Self {
        let is_wanted = |&id: &FunctionId| !program.is_in_build_tool(&program[id]);
        Self::new(program, functions.into_iter().filter(is_wanted))
    }

    /// Counts visits in all functions that can call a probe.
    pub fn everywhere(program: &Program) -> Self {
        Self::new(program, program.functions().map(|(id, _)| id))
    }

    fn new(program: &Program, functions: impl Iterator<Item = FunctionId>) -> Self {
        let mut probes = Self {
            functions: functions.filter(|&id| !program[id].is_test).collect(),
            ..Self::default()
        };
        probes.freeze_by_names(program);
        probes
    }

    /// The same, with probes only in the functions that it `keeps`.
    pub fn narrowed(&self, program: &Program, keeps: impl Fn(FunctionId) -> bool) -> Self {
        let mut probes = self.clone();
        probes.functions.retain(|&it| keeps(it));
        probes.freeze(program, &ConstCalls::of(program), Vec::new());
        probes
    }

    /// Whether `function` was seen to run in the build.
    pub(super) fn ran_in_build(&self, program: &Program, function: FunctionId) -> bool {
        let entry = program.entry(function);
        entry.is_some_and(|site| self.in_build.contains(&site))
    }

    /// Whether a build may call `function`, in a procedural macro or a build script.
    pub fn may_run_in_build(&self, program: &Program, function: FunctionId) -> bool {
        program.is_in_build_tool(&program[function]) || self.ran_in_build(program, function)
    }

    /// Whether `function` does its work while compiling, so that a switch in it would not compile or come too late.
    pub fn is_compile_time(&self, program: &Program, function: FunctionId) -> bool {
        let is_probed = self.functions.contains(&function);
        (program[function].may_be_constant() && !is_probed)
            || (self.ran_in_build(program, function) && !self.in_tests.contains(&function))
    }

    /// Takes the probes out of `function`, and says whether it had any.
    pub(super) fn give_up(&mut self, function: FunctionId) -> bool {
        let had_probes = self.functions.remove(&function);
        self.unobserved.extend(had_probes.then_some(function));
        had_probes
    }

    /// Also records the scalars among `terms` at `site`.
    pub fn record(&mut self, program: &Program, site: SiteId, terms: Vec<Term>) {
        let readable = borrows::readable(program, &terms, site);
        let probed = terms.into_iter().zip(readable).map(|(term, is_readable)| {
            let is_probed = term.ty.is_scalar() && is_readable;
            (term, is_probed)
        });
        self.values.insert(site, probed.collect());
    }

    /// Also records the values that `site` reads, as text.
    pub fn show(&mut self, program: &Program, types: &Types, site: SiteId) {
        let function = &program[program[site].function];
        // In the middle of unsafe code, a value may be unfit to be looked at.
        if !function.is_macro() && !program.node(function.node).text().contains("unsafe") {
            self.showing
                .insert(site, shown::record(program, types, site));
        }
    }

    /// Also records the marks of tests and their helpers, but for those of the tests named `passing`.
    pub fn follow_tests<'a>(&mut self, program: &Program, passing: impl Iterator<Item = &'a str>) {
        let passing = passing.filter_map(|name| program.test_named(name));
        let passing: BTreeSet<_> = passing.map(|it| it.node).collect();
        // A test's own impl may be its allocator, which a probe would call again.
        let is_plain = |it: &Function| {
            !it.may_be_constant() && it.owner.as_ref().is_none_or(|it| it.of_trait.is_none())
        };
        let tests = program
            .functions()
            .filter(|(_, it)| it.is_test && is_plain(it));
        let followed = tests.filter(|(_, it)| !passing.contains(&it.node));
        self.marked = followed.map(|(id, _)| id).collect();
    }

    /// Lets runs switch off `conjunct`, a part of a clause.
    pub fn allow_waiving(&mut self, conjunct: NodeId) {
        if !self.waivers.contains(&conjunct) {
            self.waivers.push(conjunct);
        }
    }

    /// The arm that switches `conjunct` off, if there is one.
    pub fn waiver(&self, conjunct: NodeId) -> Option<usize> {
        let position = self.waivers.iter().position(|&it| it == conjunct)?;
        Some(position + 1)
    }

    /// The terms at `site`, each with whether its value is recorded. Samples use their positions.
    pub fn terms(&self, site: SiteId) -> &[(Term, bool)] {
        self.values.get(&site).map_or(&[], Vec::as_slice)
    }

    /// How many values are recorded.
    pub fn values(&self) -> usize {
        let terms = self.values.values().flatten();
        terms.filter(|(_, is_probed)| *is_probed).count()
    }

    /// The source with the probes in it.
    pub fn texts(&self, program: &Program) -> Texts {
        self.weave(program).texts
    }

    /// Calls `build` until it succeeds, with as many of the probes as will compile.
    pub fn build(
        &mut self,
        program: &Program,
        build: &dyn Fn(&Texts) -> Result<Vec<Diagnostic>>,
    ) -> Result<()> {
        for round in 1.. {
            let woven = self.weave(program);
            let errors = build(&woven.texts)?;
            let Some(first) = errors.first() else { break };
            if !self.retreat(program, &woven, &errors, round) {
                return Err(Error::Failed(format!(
                    "the package does not build with probes in it:\n{}",
                    first.rendered
                )));
            }
        }
        Ok(())
    }

    /// Weaves what a schema needs of `function`: a frame, the state in which a test calls it, and a
    /// step for each round of a loop.
    pub fn weave_entry<T: Clone>(
        &self,
        program: &Program,
        function: FunctionId,
        weave: &mut Weave<'_, T>,
    ) {
        let body = program.node(program[function].body);
        if has_frame(&program[function])
            && let Some(site) = program.entry(function)
        {
            let record = self.sampling(program, site, "__frame.entry");
            weave.prefix(body, vec![(frame(site) + &record, None)]);
        }
        weave_steps(program, function, weave);
    }

    /// An `i128` that is `original` unless a run forces it. Each evaluation is recorded, with the values at `site`.
    pub fn forced(&self, program: &Program, site: SiteId, original: &str) -> String {
        let record = self.sampling(program, site, "__repair::before_force");
        format!("__repair::force({{ {record} ({original}) as i128 }})")
    }

    /// A statement that records the values at `site`, if the function `sampler` asks for them.
    fn sampling(&self, program: &Program, site: SiteId, sampler: &str) -> String {
        let pieces = sampling::record(program, &self.probed(site).collect_vec(), &[]);
        let record: String = pieces.into_iter().map(|(text, _)| text).collect();
        format!("if {sampler}({}) {{ {record} }};", site.0)
    }

    fn weave(&self, program: &Program) -> Woven<Tag> {
        let mut weave = Weave::new(program);
        self.weave_thaw(program, &mut weave);
        for (&conjunct, arm) in self.waivers.iter().zip(1..) {
            let open = vec![(format!("(__repair::pick({arm}, {arm}) != 0 || "), None)];
            let close = vec![(")".to_owned(), None)];
            weave.wrap(conjunct.file, program.node(conjunct).range(), open, close);
        }
        for &function in &self.functions {
            self.weave_sites(program, function, &mut weave);
        }
        for &function in &self.marked {
            weave_marks(program, function, &mut weave);
        }
        weave.finish()
    }

    fn weave_sites(&self, program: &Program, function: FunctionId, weave: &mut Weave<'_, Tag>) {
        let own = program.node(program[function].body);
        let body_of = |site: SiteId| {
            let body = body_around(program.node(program[site].node));
            body.filter(|_| has_frame(&program[function]))
        };
        let sites = program.sites_of(function).map(|(it, _)| it).collect_vec();
        // A closure would have to capture a shared reader, and only a parameter is there from the start.
        let direct = sites.iter().filter(|&&it| body_of(it) == Some(own));
        let terms = direct.flat_map(|&site| self.probed(site));
        let is_parameter = |root| !own.holds(&program.node(root).range());
        let shared = Reader::all(terms.filter(|(_, term)| is_parameter(term.root)));
        let mut opened = BTreeSet::new();
        for site in sites {
            let body = body_of(site);
            let readers = if body == Some(own) { &shared[..] } else { &[] };
            if let Some(body) = body.filter(|body| opened.insert(body.id())) {
                let declarations = readers.iter().flat_map(|it| it.declaration(program));
                weave.prefix(body, chain!([(frame(site), None)], declarations).collect());
            }
            let (terms, number) = (self.probed(site).collect_vec(), site.0);
            let visit = format!("__repair::visit({number});");
            let pieces = if program[function].is_macro() {
                // The caller's frame stays at the caller's site.
                vec![(format!("{{ {} {visit} }};", frame(site)), None)]
            } else if terms.is_empty() && !self.showing.contains_key(&site) {
                vec![(visit, None)]
            } else {
                let open = (format!("if __repair::hit({number}) {{ "), None);
                let shown = self.showing.get(&site);
                let shown = shown.map(|code| (code.clone(), Some((site, SHOWN))));
                let record = sampling::record(program, &terms, readers);
                chain!([open], shown, record, [("};".to_owned(), None)]).collect()
            };
            weave.at_site(site, pieces);
        }
    }

    fn probed(&self, site: SiteId) -> impl Iterator<Item = Probed<'_>> {
        let terms = self.terms(site).iter().enumerate();
        let probed = terms.filter(|(_, (_, is_probed))| *is_probed);
        probed.map(move |(position, (term, _))| ((site, position), term))
    }

    /// Drops what `errors` speak against, and says whether there was anything to drop.
    fn retreat(
        &mut self,
        program: &Program,
        woven: &Woven<Tag>,
        errors: &[Diagnostic],
        round: usize,
    ) -> bool {
        let function_at = |error: &Diagnostic| {
            let spans = error.spans.iter();
            let near = spans.filter_map(|span| woven.origin(program, &span.path, span.offset));
            let mut functions = near.filter_map(|node| program.function_around(node));
            functions.find(|id| !program[*id].is_macro() || self.functions.contains(id))
        };
        let blamed = errors.iter().map(function_at).collect_vec();
        // In a macro that has probes, it is those that a constant cannot call.
        let calls = errors.iter().zip(&blamed).filter(|(error, function)| {
            error.code == NOT_CONST && function.is_none_or(|id| !program[id].is_macro())
        });
        let calls = calls.map(|(error, _)| error).collect_vec();
        if !calls.is_empty() && self.freeze_named(program, &calls) {
            return true;
        }
        let (mut dropped, mut suspects) = (false, BTreeSet::new());
        for (error, function) in errors.iter().zip(blamed) {
            let mut spans = error.spans.iter();
            let blamed = spans.find_map(|span| woven.tag(&span.path, span.offset));
            match blamed.filter(|_| round <= PATIENT_ROUNDS) {
                Some(&(site, SHOWN)) => dropped |= self.hide(program, program[site].function),
                Some(&(site, index)) => {
                    self.drop_value(program, site, index, &error.code);
                    dropped = true;
                }
                None => suspects.extend(function),
            }
        }
        for function in suspects {
            let had_values = self
                .values
                .iter_mut()
                .filter(|(site, _)| program[**site].function == function)
                .flat_map(|(_, terms)| terms)
                .fold(false, |any, (_, on)| std::mem::take(on) || any);
            let had_extras = self.hide(program, function) | self.marked.remove(&function);
            dropped |= had_values || had_extras || self.give_up(function);
        }
        dropped
            || !std::mem::take(&mut self.waivers).is_empty()
            || self.freeze_named(program, &[])
            || !std::mem::take(&mut self.marked).is_empty()
    }

    /// Makes `function` show nothing, and says whether it did.
    fn hide(&mut self, program: &Program, function: FunctionId) -> bool {
        let before = self.showing.len();
        self.showing
            .retain(|&it, _| program[it].function != function);
        self.showing.len() < before
    }

    /// The compiler reports only the first use of a moved value, and a bad term once per reader.
    fn drop_value(&mut self, program: &Program, site: SiteId, index: usize, code: &str) {
        let culprit = self.terms(site)[index].0.clone();
        let is_gone = matches!(
            code,
            "E0282" | "E0381" | "E0382" | "E0499" | "E0505" | "E0506" | "E0597" | "E0716"
        );
        let is_lent = matches!(code, "E0502" | "E0503");
        let function = program[site].function;
        let later = self.values.range_mut(site..);
        for (&at, terms) in later.take_while(|(it, _)| program[**it].function == function) {
            for (term, is_probed) in terms.iter_mut().filter(|(it, _)| it.root == culprit.root) {
                let is_same = term.code == culprit.code;
                let is_refused = match is_lent {
                    true => at == site && (is_same || term.is_observed),
                    false => is_gone || is_same,
                };
                *is_probed &= !is_refused;
            }
        }
    }
}

fn weave_marks(program: &Program, function: FunctionId, weave: &mut Weave<'_, Tag>) {
    let frame = "let __frame = __repair::enter_test();".to_owned();
    weave.prefix(program.node(program[function].body), vec![(frame, None)]);
    for (mark, &point) in program.marks_of(function) {
        weave.at(point, vec![(format!("__repair::mark({});", mark.0), None)]);
    }
}

/// Weaves a step into each round of the loops of `function`, so that an endless one can be stopped.
pub fn weave_steps<T: Clone>(program: &Program, function: FunctionId, weave: &mut Weave<'_, T>) {
    let nodes = program.node(program[function].body).descendants();
    for node in nodes.filter(|&it| expr::is_loop(it) && !expr::is_quoted(it)) {
        if program.function_around(node) == Some(function)
            && let Some(block) = node.children().last()
        {
            weave.prefix(block, vec![("__repair::step();".to_owned(), None)]);
        }
    }
}

/// A frame that lived across an `await` would not nest with the others, and a macro runs in that of its caller.
fn has_frame(function: &Function) -> bool {
    !function.is_async && !function.is_macro()
}

fn frame(site: SiteId) -> String {
    format!("let __frame = __repair::enter({});", site.0)
}
