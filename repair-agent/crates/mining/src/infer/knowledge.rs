//! What types, definitions and stated contracts already say, so that no clause repeats it.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use repair_core::diagnose::Background;
use repair_model::evidence::Term;
use repair_syntax::logic::{Formula, Theory};
use repair_syntax::source::expr::Code;
use repair_syntax::source::{ClauseKind, NodeId, Program, Ty};

use super::subjects::{Class, Moment, Object, Subject, Subjects, Variable};

/// The facts about some variables. A variable at entry is called `old_self.len()` in them.
pub struct Knowledge {
    background: Background,
    facts: Vec<Formula>,
    /// The postconditions that are there already.
    stated: Vec<Formula>,
    truths: HashSet<String>,
}

impl Knowledge {
    /// About `variables`, which are part of the state of `class`.
    pub fn of_class(program: &Program, class: &Class, variables: &[&Variable]) -> Self {
        let objects = [("self".to_owned(), &class.ty)];
        Self::new(program, class.impls[0], &objects, variables)
    }

    /// About the exit of `subject`, given the new `invariants` of each class.
    pub fn of_function(
        program: &Program,
        subjects: &Subjects,
        subject: &Subject,
        invariants: &[Vec<String>],
    ) -> Self {
        let function = &program[subject.function];
        let mut stateful = subject.objects.iter().collect_vec();
        stateful.retain(|it| !subjects.classes[it.class].state.is_empty());
        let name = |object: &Object| root(&subject.variables[object.first]);
        let typed = |object: &&Object| (name(object), &subjects.classes[object.class].ty);
        let objects = stateful.iter().map(typed).collect_vec();
        let variables = subject.variables.iter().collect_vec();
        let mut known = Self::new(program, function.node, &objects, &variables);
        for object in stateful {
            for invariant in &invariants[object.class] {
                known.assume(&invariant.replace("self.", &format!("{}.", name(object))));
            }
        }
        let stated = program.clauses(function, ClauseKind::Ensure);
        known.stated = stated.map(|it| known.read(it.text())).collect();
        known
    }

    /// Whether `conclusion` surely follows from `premises` and the facts.
    pub fn implies(&self, premises: &[&str], conclusion: &str) -> bool {
        let premises = premises.iter().map(|it| self.read(it));
        let premise = Formula::All(premises.chain(self.stated.clone()).collect());
        let conclusion = self.read(conclusion);
        // Each boolean query doubles the cases, so only those near the question take part.
        let mut asked: HashSet<_> = premise.names().into_iter().collect();
        asked.extend(conclusion.names());
        let mut wanted = asked.clone();
        let is_asked_truth = |name: &&str| asked.contains(name) && self.truths.contains(*name);
        for names in self.facts.iter().map(Formula::names) {
            if names.iter().any(is_asked_truth) {
                wanted.extend(names);
            }
        }
        let is_near = |fact: &&Formula| {
            let mut names = fact.names().into_iter();
            names.all(|name| !self.truths.contains(name) || wanted.contains(name))
        };
        Theory(self.facts.iter().filter(is_near).cloned().collect()).implies(&premise, &conclusion)
    }

    /// Adds `fact`.
    pub fn assume(&mut self, fact: &str) {
        self.facts.push(self.read(fact));
    }

    /// The first `most` of `candidates` that do not follow from the others that are kept.
    pub fn strongest<T>(&self, candidates: Vec<(String, T)>, most: usize) -> Vec<(String, T)> {
        let follows = |clause: &str, kept: &[(String, T)]| {
            let premises = kept.iter().map(|(text, _)| text.as_str()).collect_vec();
            // The solver may give up on all premises together, and not on one.
            let mut choices = premises.chunks(1).chain([&premises[..]]);
            choices.any(|chosen| self.implies(chosen, clause))
        };
        let mut kept: Vec<(String, T)> = Vec::new();
        for candidate in candidates {
            if kept.len() == most || follows(&candidate.0, &kept) {
                continue;
            }
            kept.push(candidate);
            for position in (0..kept.len() - 1).rev() {
                let earlier = kept.remove(position);
                if !follows(&earlier.0, &kept) {
                    kept.insert(position, earlier);
                }
            }
        }
        kept
    }

    fn new(
        program: &Program,
        near: NodeId,
        objects: &[(String, &Ty)],
        variables: &[&Variable],
    ) -> Self {
        let term = |text: &str, ty: &Ty| Term {
            code: Code::atom(text),
            ty: ty.clone(),
            root: near,
            depth: 0,
            is_call: false,
            is_observed: false,
        };
        let mut terms = Vec::from_iter(objects.iter().map(|(name, ty)| term(name, ty)));
        let (mut names, mut truths) = (HashSet::new(), HashSet::new());
        for variable in variables {
            let name = root(variable) + &variable.path;
            terms.push(term(&name, &variable.ty));
            if let Some(collection) = name.strip_suffix(".is_empty()") {
                terms.push(term(collection, &Ty::new("Vec")));
            }
            truths.extend(variable.is_bool().then(|| name.clone()));
            names.insert(name);
        }
        let mut background = Background::new(program, terms.iter());
        let mut facts = std::mem::take(&mut background.theory.0);
        facts.retain(|fact| fact.names().iter().all(|name| names.contains(*name)));
        Self {
            background,
            facts,
            stated: Vec::new(),
            truths,
        }
    }

    fn read(&self, clause: &str) -> Formula {
        static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [r"\bold\(((?:[^()]|\(\))+)\)", r"(^|[^\w.])([a-z_])"]
                .map(|it| Regex::new(it).expect("the pattern is valid"))
        });
        let [old, root] = &*PATTERNS;
        let clause = old.replace_all(clause, |found: &Captures<'_>| {
            match root.replace_all(&found[1], "${1}old_$2") {
                sum if sum.contains(' ') => format!("({sum})"),
                term => term.into_owned(),
            }
        });
        let clause = clause.replace("ret.is_none()", "!ret.is_some()");
        self.background
            .read(&clause.replace("ret.is_err()", "!ret.is_ok()"))
    }
}

fn root(variable: &Variable) -> String {
    match variable.moment {
        Moment::Entry => format!("old_{}", variable.root),
        _ => variable.root.clone(),
    }
}
