//! The crate's own code as material for fixes, and how to move a piece of it to another site.

use std::collections::HashMap;

use itertools::Itertools;
use repair_model::evidence::{Term, Types};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{FileId, Function, FunctionId, Kind, Node, NodeId, Program, Ty, scope};

use crate::propose::SiteContext;

/// Longer code is too particular to its place to be missing elsewhere.
const MOST_NODES: usize = 24;
/// The most ways in which the variables of one donor are mapped.
const MOST_MAPPINGS: usize = 4;

/// The short statements and expressions of each file.
#[derive(Debug, Default)]
pub struct Donors(HashMap<FileId, Vec<Donor>>);

/// A statement or an expression.
#[derive(Debug)]
pub(crate) struct Donor {
    pub node: NodeId,
    pub function: FunctionId,
    /// The variables that it takes from its surroundings, with their types where those are known.
    pub variables: Vec<(String, Option<Ty>)>,
}

impl Donors {
    /// Gathers those of `files`.
    pub fn new(program: &Program, types: &Types, files: impl IntoIterator<Item = FileId>) -> Self {
        Self::under(
            program,
            types,
            files.into_iter().unique().map(|it| program[it].root()),
        )
    }

    /// Gathers those of `functions` alone.
    pub fn among(
        program: &Program,
        types: &Types,
        functions: impl Iterator<Item = FunctionId>,
    ) -> Self {
        Self::under(
            program,
            types,
            functions.map(|it| program.node(program[it].node)),
        )
    }

    fn under<'a>(program: &Program, types: &Types, roots: impl Iterator<Item = Node<'a>>) -> Self {
        let is_material = |node: &Node<'_>| match node.kind() {
            Kind::Statement => node.text().ends_with([';', '}']),
            Kind::Index | Kind::Call | Kind::MethodCall | Kind::Binary | Kind::Unary => true,
            _ => false,
        };
        let donor = |node: Node<'_>| {
            let function = program
                .function_around(node)
                .filter(|_| program.site_around(node).is_some())?;
            let declared = |binding: Node<'_>| {
                let mut parameters = program[function].parameters.iter();
                parameters
                    .find(|(name, _)| name.as_deref() == Some(binding.label()))
                    .map(|(_, ty)| ty)
            };
            let variables = scope::free(node).into_iter().map(|it| {
                (
                    it.label().to_owned(),
                    types.of(it).or(declared(it)).cloned(),
                )
            });
            Some(Donor {
                node: node.id(),
                function,
                variables: variables.collect(),
            })
        };
        let nodes = roots
            .flat_map(Node::descendants)
            .filter(|it| is_material(it) && it.descendants().count() <= MOST_NODES);
        Self(nodes.filter_map(donor).into_group_map_by(|it| it.node.file))
    }
}

impl<'a> SiteContext<'a> {
    /// The donors in the site's file, each with its node and how closely its function is related, up to 1.
    pub(crate) fn donors(&self) -> impl Iterator<Item = (&'a Donor, Node<'a>, f64)> {
        let donors = self.donors.0.get(&self.node.file.id).into_iter().flatten();
        donors.map(|it| {
            (
                it,
                self.program.node(it.node),
                kinship(self.function, &self.program[it.function]),
            )
        })
    }

    /// `donor` in the variables of the site, each with how likely that mapping is. `fixed` settles one of them.
    pub(crate) fn transplants(
        &self,
        donor: &Donor,
        fixed: Option<(&str, &Code)>,
    ) -> Vec<(Code, f64)> {
        let is_kin = self.program[donor.function].owner_name() == self.function.owner_name();
        let choices = |(name, ty): &(String, Option<Ty>)| -> Vec<(Code, f64)> {
            let variables = || {
                self.terms
                    .iter()
                    .filter(|it| it.depth == 0 && !it.code.text.starts_with('*'))
            };
            let fits = |other: &Ty| ty.as_ref().is_some_and(|it| it.fits(other));
            let is_same = |it: &&Term| {
                it.code.text == *name
                    && if name == "self" {
                        is_kin
                    } else {
                        ty.is_none() || fits(&it.ty)
                    }
            };
            match (fixed, variables().find(is_same)) {
                (Some((hole, code)), _) if hole == name => vec![(code.clone(), 1.0)],
                (_, Some(same)) => vec![(same.code.clone(), 1.0)],
                _ => {
                    let alike = variables()
                        .filter(|it| name != "self" && fits(&it.ty))
                        .take(3)
                        .collect_vec();
                    alike
                        .iter()
                        .map(|it| (it.code.clone(), 0.6 / alike.len() as f64))
                        .collect()
                }
            }
        };
        let write = |mapping: Vec<(Code, f64)>| {
            let rewrite = |node: Node<'_>| {
                let position = donor
                    .variables
                    .iter()
                    .position(|(name, _)| node.kind() == Kind::Path && node.text() == name)?;
                Some(mapping[position].0.clone())
            };
            (
                Code::rewritten(self.program.node(donor.node), &rewrite),
                mapping.iter().map(|(_, it)| it).product(),
            )
        };
        let mappings = donor
            .variables
            .iter()
            .map(choices)
            .multi_cartesian_product();
        mappings
            .filter(|it| it.iter().map(|(code, _)| &code.text).all_unique())
            .take(MOST_MAPPINGS)
            .map(write)
            .collect()
    }
}

/// Twins such as `peek` and `peek_mut` are nearly as close as a function is to itself.
fn kinship(own: &Function, other: &Function) -> f64 {
    let words = |it: &Function| {
        it.name
            .split('_')
            .filter(|it| it.len() > 2)
            .map(str::to_owned)
            .collect_vec()
    };
    let are_twins = words(own).iter().any(|it| words(other).contains(it));
    match (own.owner_name() == other.owner_name(), are_twins) {
        _ if own.node == other.node => 1.0,
        (true, true) => 0.9,
        (true, false) | (false, true) => 0.5,
        (false, false) => 0.15,
    }
}

/// The field of `self` that `statement` assigns to, or calls a method on.
pub(crate) fn written(statement: Node<'_>) -> Option<&str> {
    statement
        .descendants()
        .filter(|&it| expr::is_written(it))
        .find(|it| it.child(0).is_some_and(|base| base.text() == "self"))
        .map(Node::label)
}
