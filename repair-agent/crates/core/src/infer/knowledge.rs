//! What types, definitions and stated contracts already say, so that no clause repeats it.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use repair_model::evidence::Term;
use repair_syntax::logic::{Formula, Theory};
use repair_syntax::source::expr::Code;
use repair_syntax::source::{ClauseKind, NodeId, Program, Ty};

use super::subjects::{Class, Moment, Subject, Subjects, Variable};
use crate::diagnose::Background;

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
        let objects = subject
            .objects
            .iter()
            .filter(|it| !subjects.classes[it.class].state.is_empty());
        let named = objects
            .map(|it| (root(&subject.variables[it.first]), it.class))
            .collect_vec();
        let objects = named
            .iter()
            .map(|(name, class)| (name.clone(), &subjects.classes[*class].ty));
        let variables = subject.variables.iter().collect_vec();
        let mut known = Self::new(program, function.node, &objects.collect_vec(), &variables);
        let inferred = named.iter().flat_map(|(name, class)| {
            invariants[*class]
                .iter()
                .map(move |it| it.replace("self.", &format!("{name}.")))
        });
        let inferred = inferred.map(|it| known.read(&it)).collect_vec();
        known.facts.extend(inferred);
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
        let mut wanted: HashSet<_> = premise
            .names()
            .into_iter()
            .chain(conclusion.names())
            .collect();
        let asked = wanted.clone();
        for names in self.facts.iter().map(Formula::names) {
            if names
                .iter()
                .any(|it| asked.contains(it) && self.truths.contains(*it))
            {
                wanted.extend(names);
            }
        }
        let is_near = |fact: &&Formula| {
            let mut names = fact.names().into_iter();
            names.all(|it| !self.truths.contains(it) || wanted.contains(it))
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
            let premises = kept.iter().map(|it| it.0.as_str()).collect_vec();
            // The solver may give up on all premises together, and not on one.
            let mut choices = premises.chunks(1).chain([&premises[..]]);
            choices.any(|it| self.implies(it, clause))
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
        };
        let mut terms = objects
            .iter()
            .map(|(name, ty)| term(name, ty))
            .collect_vec();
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
        facts.retain(|fact| fact.names().iter().all(|it| names.contains(*it)));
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
    let prefix = if variable.moment == Moment::Entry {
        "old_"
    } else {
        ""
    };
    format!("{prefix}{}", variable.root)
}
