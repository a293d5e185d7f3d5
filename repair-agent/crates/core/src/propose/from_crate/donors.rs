//! The crate's own code as material for fixes, and how to move a piece of it to another site.

use std::collections::HashMap;

use itertools::Itertools;
use repair_model::evidence::Types;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{FileId, Function, FunctionId, Kind, Node, NodeId, Program, Ty, scope};

use crate::propose::{SiteContext, nodes};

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
        let roots = files.into_iter().unique().map(|it| program[it].root());
        Self::under(program, types, roots)
    }

    /// Gathers those of `functions` alone.
    pub fn among(
        program: &Program,
        types: &Types,
        functions: impl Iterator<Item = FunctionId>,
    ) -> Self {
        let roots = functions.map(|it| program.node(program[it].node));
        Self::under(program, types, roots)
    }

    fn under<'a>(program: &Program, types: &Types, roots: impl Iterator<Item = Node<'a>>) -> Self {
        let is_material = |node: &Node<'_>| match node.kind() {
            Kind::Statement => node.text().ends_with([';', '}']),
            Kind::Index | Kind::Call | Kind::MethodCall | Kind::Binary | Kind::Unary => true,
            _ => false,
        };
        let donor = |node: Node<'_>| {
            program.site_around(node)?;
            let function = program.function_around(node)?;
            let variables = scope::free(node).into_iter().map(|binding| {
                let mut parameters = program[function].parameters.iter();
                let parameter =
                    parameters.find(|(name, _)| name.as_deref() == Some(binding.label()));
                let ty = types.of(binding).or(parameter.map(|(_, ty)| ty));
                (binding.label().to_owned(), ty.cloned())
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
        donors.map(|donor| {
            let kinship = kinship(self.function, &self.program[donor.function]);
            (donor, self.program.node(donor.node), kinship)
        })
    }

    /// `donor` in the variables of the site, each with how likely that mapping is.
    pub(crate) fn transplants(&self, donor: &Donor) -> impl Iterator<Item = (Code, f64)> {
        let choices =
            move |(name, ty): &(String, Option<Ty>)| self.stand_ins(donor, name, ty.as_ref());
        let write = |mapping: Vec<(Code, f64)>| {
            let rewrite = |node: Node<'_>| {
                let mut names = donor.variables.iter().map(|(name, _)| name);
                let position =
                    names.position(|name| node.kind() == Kind::Path && node.text() == name)?;
                Some(mapping[position].0.clone())
            };
            let code = Code::rewritten(self.program.node(donor.node), &rewrite);
            (code, mapping.iter().map(|(_, share)| share).product())
        };
        let choices = donor.variables.iter().map(choices);
        choices
            .multi_cartesian_product()
            .filter(|mapping| mapping.iter().map(|(code, _)| &code.text).all_unique())
            .take(MOST_MAPPINGS)
            .map(write)
    }

    /// The variables of the site that could stand for the variable `name` of `donor`, each with how likely that is.
    fn stand_ins(&self, donor: &Donor, name: &str, ty: Option<&Ty>) -> Vec<(Code, f64)> {
        let is_kin = self.program[donor.function].owner_name() == self.function.owner_name();
        let terms = self.terms.iter();
        let variables = terms.filter(|it| it.depth == 0 && !it.code.text.starts_with('*'));
        let same = variables.clone().find(|term| match name {
            _ if term.code.text != name => false,
            "self" => is_kin,
            _ => ty.is_none_or(|ty| ty.fits(&term.ty)),
        });
        if let Some(same) = same {
            return vec![(same.code.clone(), 1.0)];
        }
        let alike =
            variables.filter(|term| name != "self" && ty.is_some_and(|ty| ty.fits(&term.ty)));
        let alike = alike.take(3).collect_vec();
        let share = 0.6 / alike.len() as f64;
        alike.iter().map(|it| (it.code.clone(), share)).collect()
    }
}

/// Twins such as `peek` and `peek_mut` are nearly as close as a function is to itself.
pub(super) fn kinship(own: &Function, other: &Function) -> f64 {
    let mut words = own.name.split('_').filter(|word| word.len() > 2);
    let are_twins = words.any(|word| other.name.split('_').contains(&word));
    match (own.owner_name() == other.owner_name(), are_twins) {
        _ if own.node == other.node => 1.0,
        (true, true) => 0.9,
        (true, false) | (false, true) => 0.5,
        (false, false) => 0.15,
    }
}

/// The field of `self` that `statement` assigns to, or calls a method on.
pub(crate) fn written(statement: Node<'_>) -> Option<&str> {
    let mut places = statement.descendants().filter(|&it| expr::is_written(it));
    Some(places.find(|&it| nodes::has_base(it, "self"))?.label())
}

/// The fields of `self` that the statements of `body` write.
pub(crate) fn all_written(body: Node<'_>) -> Vec<&str> {
    let statements = nodes::of_kind(body, Kind::Statement);
    statements.filter_map(written).collect()
}
