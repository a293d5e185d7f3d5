//! Asks the compiler for the types of variables and expressions.
//!
//! Each question is a cast that cannot succeed: `&(x) as ()`. The compiler checks casts after it has
//! inferred everything else, so its complaint names the final type.

use std::collections::BTreeSet;

use repair_model::error::Result;
use repair_model::evidence::{Types, is_worth_asking};
use repair_syntax::source::{Form, FunctionId, NodeId, Program, SiteId, Ty, Weave};

use crate::{Lab, Mode, Target};

/// The types in `functions`, as they are when `targets` are built.
pub fn ask(
    lab: &Lab<'_>,
    program: &Program,
    functions: &BTreeSet<FunctionId>,
    targets: &[&Target],
) -> Result<Types> {
    let (mut types, mut open) = (Types::default(), functions.clone());
    open.retain(|&function| program[function].form != Form::BareMacro);
    // A crate that fails to build keeps those that depend on it from being asked.
    while !open.is_empty() {
        let mut weave = Weave::new(program);
        for &function in &open {
            let mut asked = BTreeSet::new();
            for (site, _) in program.sites_of(function) {
                let subjects = subjects(program, site).filter(|(node, _)| asked.insert(*node));
                let questions =
                    subjects.map(|(node, text)| (format!("let _ = &({text}) as ();"), Some(node)));
                weave.at_site(site, questions.collect());
            }
        }
        let woven = weave.finish();
        let mut answered = BTreeSet::new();
        for error in lab.build(&woven.texts, Mode::Woven, targets)? {
            if let Some(span) = error.spans.first()
                && let Some(&node) = woven.tag(&span.path, span.offset)
                && let Some(ty) = error.message.strip_prefix("non-primitive cast: `&")
                && let Some(ty) = ty.strip_suffix("` as `()`")
            {
                types.learn(node, Ty::new(ty));
                answered.insert(node.file);
            }
        }
        if answered.is_empty() {
            break;
        }
        open.retain(|&function| !answered.contains(&program[function].node.file));
    }
    Ok(types)
}

/// The bindings in scope at `site` and the expressions that it evaluates, each with its text.
fn subjects(program: &Program, site: SiteId) -> impl Iterator<Item = (NodeId, &str)> {
    let bindings = program.scope(site).into_iter();
    let bindings = bindings.map(|binding| (binding.id(), binding.label()));
    let expressions = program.own_nodes(site).filter(|&it| is_worth_asking(it));
    bindings.chain(expressions.map(|node| (node.id(), node.text())))
}
