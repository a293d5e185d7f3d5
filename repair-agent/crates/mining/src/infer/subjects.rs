//! The functions that are watched, and the numbers and truths that can be read around their calls.

use itertools::Itertools;
use repair_core::synthesis::Expression;
use repair_model::evidence::terms;
use repair_syntax::source::expr::Code;
use repair_syntax::source::{
    Declared, Function, FunctionId, Kind, Node, NodeId, Program, Reach, Receiver, Ty, layout, scope,
};

/// The most queries of one type that are read; templates grow with the cube of their number.
const MOST_QUERIES: usize = 12;

/// All that is watched in some libraries.
#[derive(Debug, Default)]
pub struct Subjects {
    pub(super) classes: Vec<Class>,
    pub(super) functions: Vec<Subject>,
}

/// A type that has methods.
#[derive(Debug)]
pub struct Class {
    pub name: String,
    pub ty: Ty,
    pub library: String,
    /// Its inherent impls.
    pub impls: Vec<NodeId>,
    /// The one that states its invariant, or is fit to.
    pub home: Option<NodeId>,
    /// What can be read of one of its values, which is called `self` here.
    pub state: Vec<Variable>,
}

/// A watched function.
#[derive(Debug)]
pub struct Subject {
    pub function: FunctionId,
    pub class: Option<usize>,
    pub variables: Vec<Variable>,
    pub objects: Vec<Object>,
}

/// A stretch of a function's variables that is the state of a class.
#[derive(Debug)]
pub struct Object {
    pub class: usize,
    pub first: usize,
}

/// When a variable is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// At entry, and it is the same at exit.
    Always,
    /// At entry; a postcondition needs `old` for it.
    Entry,
    /// At exit, through a `&mut`.
    Exit,
    /// At exit, from the result.
    Result,
}

/// An integer or a boolean that can be read.
#[derive(Debug, Clone)]
pub struct Variable {
    /// `self`, a parameter or `ret`.
    pub root: String,
    /// What follows the root, such as `.len()`.
    pub path: String,
    pub ty: Ty,
    pub moment: Moment,
    /// Whether a caller can read it.
    pub is_public: bool,
    /// The method that it calls, if that is the library's own.
    pub query: Option<FunctionId>,
    /// Whether it has a probe; the compiler refuses some.
    pub is_read: bool,
}

impl Variable {
    /// How it is written at its own moment.
    pub fn text(&self) -> String {
        format!("{}{}", self.root, self.path)
    }

    /// It as a leaf of the synthesiser, where it is at `position` and the clause is checked `at_exit` or at entry.
    pub fn leaf(&self, position: usize, at_exit: bool) -> Expression {
        let text = match self.moment {
            Moment::Entry if at_exit => format!("old({})", self.text()),
            _ => self.text(),
        };
        Expression::opaque(Code::atom(text), self.ty.clone(), 1.0).recorded(position)
    }

    pub fn is_at_entry(&self) -> bool {
        matches!(self.moment, Moment::Always | Moment::Entry)
    }

    pub fn is_bool(&self) -> bool {
        self.ty.is("bool")
    }
}

impl Subjects {
    /// The types and functions of `libraries` that can take contracts.
    pub fn of(program: &Program, libraries: &[&str]) -> Self {
        let mut subjects = Self::default();
        for &library in libraries {
            let mut functions = program.functions().collect_vec();
            functions.retain(|(_, function)| {
                function.module.first().is_some_and(|name| name == library)
                    && is_plain(program, function)
            });
            // Methods find their type by its name alone.
            let names = program.types_of(library).map(|it| it.ty.head()).counts();
            let declared = program
                .types_of(library)
                .filter(|it| names[it.ty.head()] == 1);
            let classes = declared.filter_map(|it| Class::new(program, it, &functions));
            subjects.classes.extend(classes);
            for &(id, it) in &functions {
                if it.reach != Reach::Module && !(it.is_const || it.is_async || it.is_unsafe) {
                    subjects.functions.push(subjects.subject(program, id));
                }
            }
        }
        subjects
    }

    /// How many functions are watched.
    pub fn count(&self) -> usize {
        self.functions.len()
    }

    fn class_of(&self, function: &Function, ty: &Ty) -> Option<usize> {
        let is_it = |it: &Class| it.name == ty.head() && it.library == function.module[0];
        self.classes.iter().position(is_it)
    }

    fn subject(&self, program: &Program, id: FunctionId) -> Subject {
        let function = &program[id];
        let owner = function.owner.as_ref().map(|it| &it.ty);
        let mut subject = Subject {
            function: id,
            class: owner.and_then(|ty| self.class_of(function, ty)),
            variables: Vec::new(),
            objects: Vec::new(),
        };
        let mut add = |root: &str, ty: &Ty, moments: &[Moment]| {
            let (ty, class) = (program.unaliased(ty), self.class_of(function, ty));
            let parts = class.map_or_else(|| parts(&ty), |at| self.classes[at].state.clone());
            for &moment in moments {
                let first = subject.variables.len();
                let object = class.map(|class| Object { class, first });
                subject.objects.extend(object);
                subject.variables.extend(parts.iter().map(|part| Variable {
                    root: root.to_owned(),
                    moment,
                    is_read: part.query != Some(id),
                    ..part.clone()
                }));
            }
        };
        let both = [Moment::Entry, Moment::Exit];
        match function.receiver.zip(owner) {
            Some((Receiver::Shared, ty)) => add("self", ty, &[Moment::Always]),
            Some((Receiver::Mutable, ty)) => add("self", ty, &both),
            Some((Receiver::Owned, ty)) => add("self", ty, &[Moment::Entry]),
            None => {}
        }
        let bindings = scope::before(program.node(function.body));
        for (name, ty) in &function.parameters {
            let Some(name) = name.as_deref().filter(|&it| it != "ret") else {
                continue;
            };
            let is_copied = ty.referent().is_some() || program.unaliased(ty).is_scalar();
            let mut own = bindings.iter().filter(|it| it.label() == name);
            match is_copied && !own.any(|&it| scope::is_mutable(it)) {
                true if ty.is_mutable_reference() => add(name, ty, &both),
                true => add(name, ty, &[Moment::Always]),
                false => add(name, ty, &[Moment::Entry]),
            }
        }
        add("ret", &function.output, &[Moment::Result]);
        subject
    }
}

impl Class {
    fn new(
        program: &Program,
        declared: &Declared,
        functions: &[(FunctionId, &Function)],
    ) -> Option<Self> {
        let name = declared.ty.head();
        let methods = functions
            .iter()
            .filter(|(_, it)| it.owner_name() == Some(name));
        let holders = methods.clone().filter_map(|(_, it)| program.holder(it));
        let impls = holders.unique().collect_vec();
        let mut stated = program.invariants(name);
        let stating = stated.find_map(|it| it.parent()?.parent());
        let general = methods.clone().filter_map(|(_, method)| {
            let (owner, block) = (method.owner.as_ref()?, program.holder(method)?);
            let is_parameter = |ty: &Ty| owner.generics.iter().any(|generic| generic.name == *ty);
            let bounds: usize = owner
                .generics
                .iter()
                .map(|generic| generic.bounds.len())
                .sum();
            let is_conditional = program.node(block).text().starts_with("#[cfg");
            // An argument that is left out stands for its default alone.
            let free = owner.ty.arguments().iter().filter(|it| is_parameter(it));
            (free.count() == declared.generics.len() && !is_conditional).then_some((bounds, block))
        });
        let fields = declared.variants.iter().filter(|_| !declared.is_enum);
        let fields = fields.flat_map(|it| &it.fields).flat_map(|field| {
            let parts = parts(&program.unaliased(&field.ty)).into_iter();
            parts.map(|part| Variable {
                path: format!(".{}{}", field.name, part.path),
                is_public: field.reach == Reach::World,
                ..part
            })
        });
        let queries = methods.clone().filter_map(|&(id, method)| {
            let ty = program.unaliased(&method.output);
            (is_query(program, method) && (ty.is_integer() || ty.is("bool"))).then(|| Variable {
                query: Some(id),
                ..part(&format!(".{}()", method.name), ty)
            })
        });
        let queries = queries.unique_by(|it| it.path.clone()).take(MOST_QUERIES);
        (!impls.is_empty()).then(|| Self {
            name: name.to_owned(),
            ty: declared.ty.clone(),
            library: declared.module[0].clone(),
            home: stating.map(Node::id).or(general.min().map(|(_, it)| it)),
            impls,
            state: fields.chain(queries).collect(),
        })
    }
}

/// Whether `method` is public and could be marked `#[query]`.
pub fn is_query(program: &Program, method: &Function) -> bool {
    let is_deprecated = program.node(method.node).text().contains("#[deprecated");
    method.reach == Reach::World
        && method.generics.is_empty()
        && !is_deprecated
        && terms::is_observer(program, method)
}

/// Whether it is a free function or an inherent method, written out in a module.
fn is_plain(program: &Program, function: &Function) -> bool {
    let hides = |outer: Node<'_>| match outer.kind() {
        Kind::Item => outer.children().next().is_some() && is_macro(outer),
        kind => kind == Kind::Function,
    };
    let owner = function.owner.as_ref();
    !function.is_test
        && owner.is_none_or(|it| it.of_trait.is_none())
        && !program.node(function.node).ancestors().skip(1).any(hides)
}

fn is_macro(item: Node<'_>) -> bool {
    item.file.text[layout::keyword(item)..].starts_with("macro_rules")
}

/// What can be read of a value of a standard type.
fn parts(ty: &Ty) -> Vec<Variable> {
    let truth = |path| part(path, Ty::new("bool"));
    match ty.head() {
        _ if ty.is_integer() || ty.is("bool") => vec![part("", ty.clone())],
        // An array's length is in its type.
        _ if ty.is_collection() && !ty.as_str().contains(';') => {
            vec![part(".len()", Ty::new("usize")), truth(".is_empty()")]
        }
        "Option" => vec![truth(".is_some()")],
        "Result" => vec![truth(".is_ok()")],
        _ => Vec::new(),
    }
}

fn part(path: &str, ty: Ty) -> Variable {
    Variable {
        root: "self".to_owned(),
        path: path.to_owned(),
        ty,
        moment: Moment::Always,
        is_public: true,
        query: None,
        is_read: true,
    }
}
