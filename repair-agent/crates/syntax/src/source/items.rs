//! What a file declares: functions, types, constants, contracts and modules.

use std::ops::Range;

use syn::{
    Attribute, Expr, FnArg, Lit, Meta, Pat, ReceiverKind, ReturnType, Signature, Type, Visibility,
};

use super::declared::{Declared, Generic, Import};
use super::{FileId, NodeId, Ty};

/// The declarations of one file, or of a whole program.
#[derive(Debug, Default)]
pub struct Items {
    /// Every function that has a body.
    pub functions: Vec<Function>,
    /// Structs and enums.
    pub types: Vec<Declared>,
    /// Constants outside functions and impls.
    pub constants: Vec<Constant>,
    /// Type aliases: the name with its parameters, and what it stands for.
    pub aliases: Vec<(Ty, Ty)>,
    /// The clauses on impls, each with the name of its type.
    pub invariants: Vec<(String, NodeId)>,
    /// Each impl of a trait.
    pub impls: Vec<Owner>,
    /// The public modules, types, traits and functions: the path of their module, then their name.
    pub public: Vec<Vec<String>>,
    /// What the `use` items bring in.
    pub imports: Vec<Import>,
    /// The functions that `extern` blocks declare.
    pub foreign: Vec<String>,
    /// Constants, statics and types, wherever they stand: the name, and the place of the whole.
    pub definitions: Vec<(String, FileId, Range<usize>)>,
}

/// A function, a method, or a rule of a macro that gives an expression or statements.
#[derive(Debug, Clone)]
pub struct Function {
    /// The whole item.
    pub node: NodeId,
    /// Its block.
    pub body: NodeId,
    /// Its own name.
    pub name: String,
    /// The impl or trait that it stands in.
    pub owner: Option<Owner>,
    /// How it takes `self`.
    pub receiver: Option<Receiver>,
    /// The other parameters: the name, if the pattern is one, and the type.
    pub parameters: Vec<(Option<String>, Ty)>,
    /// What it returns.
    pub output: Ty,
    /// Its type and const parameters.
    pub generics: Vec<Generic>,
    /// The path of its module, from the name of its library.
    pub module: Vec<String>,
    /// Its doc comment.
    pub docs: String,
    /// Who may call it.
    pub reach: Reach,
    /// Whether it is a `const fn`.
    pub is_const: bool,
    /// Whether it is an `async fn`.
    pub is_async: bool,
    /// Whether it is an `unsafe fn`.
    pub is_unsafe: bool,
    /// Whether it is marked `#[query]`.
    pub is_query: bool,
    /// Whether it is marked `#[repair]`.
    pub is_hook: bool,
    /// Whether it is marked `#[law]`.
    pub is_law: bool,
    /// Whether it is a test or a law, or only compiled for tests. No fix edits those.
    pub is_test: bool,
    /// How it is written.
    pub form: Form,
}

/// How a function is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// With `fn` and its name.
    Plain,
    /// With `fn` and a metavariable. Its `name` has `_` in place of the `$`.
    MadeUp,
    /// As a macro's rule that gives one block, with no repetition in it. Code can be woven into that.
    BlockMacro,
    /// As any other rule. It may stand for a place, a pattern, or variables of its caller.
    BareMacro,
}

/// The impl or trait around a method.
#[derive(Debug, Clone)]
pub struct Owner {
    /// The type of `Self`; for a trait's own method, the trait.
    pub ty: Ty,
    /// The trait that is implemented or declared.
    pub of_trait: Option<Ty>,
    /// The impl's type and const parameters.
    pub generics: Vec<Generic>,
}

/// What surrounds an item.
#[derive(Debug, Clone, Default)]
pub(super) struct Context {
    pub owner: Option<Owner>,
    pub module: Vec<String>,
    pub is_test: bool,
}

/// How a method takes `self`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Receiver {
    /// `&self`.
    Shared,
    /// `&mut self`.
    Mutable,
    /// By value, or through a pointer type.
    Owned,
}

/// Who may use an item.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Its module, and those inside that.
    Module,
    /// Some or all of its crate.
    Crate,
    /// Anyone who can name it.
    World,
}

impl Reach {
    pub(super) fn of(visibility: &Visibility) -> Self {
        match visibility {
            Visibility::Inherited => Self::Module,
            Visibility::Restricted(_) => Self::Crate,
            Visibility::Public(_) => Self::World,
        }
    }
}

/// A named constant.
#[derive(Debug)]
pub struct Constant {
    /// The item.
    pub node: NodeId,
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: Ty,
    /// Its value, if that is an integer literal.
    pub value: Option<i128>,
    /// Who may use it.
    pub reach: Reach,
}

/// The attributes that state a contract.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClauseKind {
    /// `#[require]`.
    Require,
    /// `#[ensure]`.
    Ensure,
    /// `#[invariant]`.
    Invariant,
}

impl ClauseKind {
    /// The kind that an attribute of this name states.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "require" | "requires" => Some(Self::Require),
            "ensure" | "ensures" => Some(Self::Ensure),
            "invariant" => Some(Self::Invariant),
            _ => None,
        }
    }
}

impl Function {
    /// Its name as messages give it: `Type::method`, `function` or `macro!`.
    pub fn title(&self) -> String {
        let name = match self.form {
            Form::Plain => self.name.clone(),
            Form::MadeUp => self.name.replacen('_', "$", 1),
            Form::BlockMacro | Form::BareMacro => format!("{}!", self.name),
        };
        let Some(owner) = &self.owner else {
            return name;
        };
        match (&owner.of_trait, owner.ty.head().strip_prefix('_')) {
            // In a macro the type is a parameter, and the trait says more.
            (Some(of_trait), Some(_)) => format!("{}::{name}", of_trait.head()),
            (None, Some(parameter)) => format!("${parameter}::{name}"),
            (_, None) => format!("{}::{name}", owner.ty.head()),
        }
    }

    /// Whether it is the rule of a macro.
    pub fn is_macro(&self) -> bool {
        matches!(self.form, Form::BlockMacro | Form::BareMacro)
    }

    /// Whether a constant can use it.
    pub fn may_be_constant(&self) -> bool {
        self.is_const || self.is_macro()
    }

    /// The path of its module, then its name.
    pub fn path(&self) -> Vec<String> {
        [&self.module[..], std::slice::from_ref(&self.name)].concat()
    }

    /// The name of the type that it belongs to.
    pub fn owner_name(&self) -> Option<&str> {
        self.owner.as_ref().map(|owner| owner.ty.head())
    }

    pub(super) fn new(
        [node, body]: [NodeId; 2],
        attributes: &[Attribute],
        visibility: &Visibility,
        signature: &Signature,
        context: &Context,
    ) -> Self {
        let owner = context.owner.clone();
        let resolve = |ty: &Type| match &owner {
            Some(owner) => Ty::of(ty).substitute(&[(Ty::new("Self"), owner.ty.clone())]),
            None => Ty::of(ty),
        };
        let parameters = signature.inputs.iter().filter_map(|input| match input {
            FnArg::Receiver(_) => None,
            FnArg::Typed(typed) => Some(match &*typed.pat {
                Pat::Ident(name) => (Some(name.ident.to_string()), resolve(&typed.ty)),
                _ => (None, resolve(&typed.ty)),
            }),
        });
        let has = |name| attributes.iter().any(|it| name_of(it) == name);
        Self {
            node,
            body,
            name: signature.ident.to_string(),
            generics: Generic::all(&signature.generics),
            module: context.module.clone(),
            docs: strings_of(attributes, "doc").collect::<Vec<_>>().join("\n"),
            receiver: signature.receiver().map(|receiver| match receiver.kind {
                ReceiverKind::Reference(_, _, None) => Receiver::Shared,
                ReceiverKind::Reference(_, _, Some(_)) => Receiver::Mutable,
                _ => Receiver::Owned,
            }),
            parameters: parameters.collect(),
            output: match &signature.output {
                ReturnType::Default => Ty::new("()"),
                ReturnType::Type(_, ty) => resolve(ty),
            },
            reach: match &owner {
                Some(owner) if owner.of_trait.is_some() => Reach::World,
                _ => Reach::of(visibility),
            },
            is_const: signature.constness.is_some(),
            is_async: signature.asyncness.is_some(),
            is_unsafe: matches!(signature.safety, syn::Safety::Unsafe(_)),
            is_query: has("query"),
            is_hook: has("repair"),
            is_law: has("law"),
            is_test: context.is_test || has("law") || mark_test_code(attributes),
            form: match signature.ident.span().source_text() {
                Some(written) if written.starts_with('$') => Form::MadeUp,
                _ => Form::Plain,
            },
            owner,
        }
    }
}

/// The last segment of an attribute's path.
pub(super) fn name_of(attribute: &Attribute) -> String {
    let last = attribute.path().segments.last();
    last.map(|segment| segment.ident.to_string())
        .unwrap_or_default()
}

/// The values of all `#[name = "…"]` among `attributes`.
pub(super) fn strings_of(attributes: &[Attribute], name: &str) -> impl Iterator<Item = String> {
    attributes.iter().filter_map(move |attribute| {
        if let Meta::NameValue(pair) = &attribute.meta
            && pair.path.is_ident(name)
            && let Expr::Lit(literal) = &pair.value
            && let Lit::Str(text) = &literal.lit
        {
            Some(text.value())
        } else {
            None
        }
    })
}

/// Whether `attributes` make their item a test, or keep it out of every other build.
pub(super) fn mark_test_code(attributes: &[Attribute]) -> bool {
    let marks = |attribute: &Attribute| match (name_of(attribute).as_str(), &attribute.meta) {
        ("cfg", Meta::List(list)) => list.parse_args().is_ok_and(|meta| needs_test(&meta)),
        (name, _) => name.ends_with("test") || matches!(name, "bench" | "quickcheck" | "test_case"),
    };
    attributes.iter().any(marks)
}

fn needs_test(predicate: &Meta) -> bool {
    type List = syn::punctuated::Punctuated<Meta, syn::Token![,]>;
    match predicate {
        Meta::Path(path) => path.is_ident("test"),
        Meta::List(list) if list.path.is_ident("all") => list
            .parse_args_with(List::parse_terminated)
            .is_ok_and(|all| all.iter().any(needs_test)),
        _ => false,
    }
}
