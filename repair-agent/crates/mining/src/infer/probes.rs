//! Weaves the probes that record calls, and drops those that the compiler refuses.

use std::collections::{BTreeMap, BTreeSet};

use repair_model::compiler::{Diagnostic, Texts};
use repair_model::error::{Error, Result};
use repair_syntax::source::{FunctionId, Program, Weave, Woven};

use super::subjects::{Moment, Subject, Subjects};

/// The compiler's errors for the use of a value that is moved or lent.
const MOVED_OR_LENT: [&str; 6] = ["E0382", "E0499", "E0501", "E0502", "E0503", "E0505"];

/// A watched function's place, and that of one of its variables.
type Probe = (usize, usize);

/// What is done about a function whose woven form does not compile.
#[derive(Clone, Copy, PartialEq)]
enum Retreat {
    /// Its body takes the parameters by `move`, as it must if the result borrows from a `&mut`.
    Moved,
    /// It is left as it is.
    Bare,
}

impl Subjects {
    /// Calls `build` until it succeeds, with as many probes as will compile, and gives that source.
    pub fn weave(
        &mut self,
        program: &Program,
        build: &dyn Fn(&Texts) -> Result<Vec<Diagnostic>>,
    ) -> Result<Texts> {
        let mut retreats = BTreeMap::new();
        loop {
            let woven = self.woven(program, &retreats);
            let errors = build(&woven.texts)?;
            let Some(first) = errors.first() else {
                return Ok(woven.texts);
            };
            let (mut has_retreated, mut suspects) = (false, BTreeSet::new());
            for error in &errors {
                let spans = || error.spans.iter();
                if let Some(&probe) = spans().find_map(|it| woven.tag(&it.path, it.offset)) {
                    self.drop_probe(probe, &error.code);
                    has_retreated = true;
                } else if let Some(function) = spans()
                    .filter_map(|it| woven.origin(program, &it.path, it.offset))
                    .find_map(|node| program.function_around(node))
                {
                    suspects.insert(function);
                }
            }
            for function in suspects {
                let next = match retreats.get(&function) {
                    None => Retreat::Moved,
                    Some(_) => Retreat::Bare,
                };
                has_retreated |= retreats.insert(function, next) != Some(next);
            }
            if !has_retreated {
                let heading = "the package does not build with probes in it";
                return Err(Error::Failed(format!("{heading}:\n{}", first.rendered)));
            }
        }
    }

    /// The compiler reports only the first use of a value that is moved or lent.
    fn drop_probe(&mut self, (subject, variable): Probe, code: &str) {
        let variables = &mut self.functions[subject].variables;
        let culprit = variables[variable].clone();
        let is_gone = MOVED_OR_LENT.contains(&code);
        for it in variables {
            let is_beside = it.root == culprit.root && it.moment == culprit.moment;
            it.is_read &= !(is_beside && (is_gone || it.path == culprit.path));
        }
    }

    fn woven(&self, program: &Program, retreats: &BTreeMap<FunctionId, Retreat>) -> Woven<Probe> {
        let is_bare = |function| retreats.get(&function) == Some(&Retreat::Bare);
        let mut weave = Weave::new(program);
        for (index, subject) in self.functions.iter().enumerate() {
            if is_bare(subject.function) {
                continue;
            }
            let body = program.node(program[subject.function].body);
            let call = format!("__repair::calls::call({index}, {:?})", subject.class);
            let mut open = vec![(format!("{{ let mut __call = {call};"), None)];
            open.extend(asks(index, subject, true));
            let capture = retreats.get(&subject.function).map_or("", |_| "move");
            let run = format!(
                "let __returns = __repair::calls::returns(); \
                 if false {{ return __returns.settle(); }} \
                 let __ret = __returns.run({capture} || "
            );
            open.push((run, None));
            let mut close = vec![(");".to_owned(), None)];
            close.extend(asks(index, subject, false));
            close.push(("__ret }".to_owned(), None));
            weave.wrap(body.file.id, body.range(), open, close);
        }
        // Visits steer the generated calls, and stop those that do not end.
        for (site, at) in program.sites() {
            if !program[at.function].is_const && !is_bare(at.function) {
                weave.at_site(site, vec![(format!("__repair::visit({});", site.0), None)]);
            }
        }
        weave.finish()
    }
}

fn asks(index: usize, subject: &Subject, at_entry: bool) -> Vec<(String, Option<Probe>)> {
    let variables = subject.variables.iter().enumerate();
    let due = variables.filter(|(_, it)| it.is_read && it.is_at_entry() == at_entry);
    due.map(|(position, variable)| {
        let prefix = match variable.moment {
            Moment::Result => "__",
            _ => "",
        };
        let text = variable.text();
        let ask = format!("__call.ask({position}, &|| {prefix}{text} as i128);");
        (ask, Some((index, position)))
    })
    .collect()
}
