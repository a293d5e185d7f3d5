//! The declarations that make up an API: types, their parameters, public names and imports.

use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Fields, GenericParam, Generics, Item, Token, TypeParamBound, UseTree, Visibility,
    WherePredicate,
};

use super::items::{self, Items};
use super::{FileId, Reach, Ty};

/// A struct or an enum.
#[derive(Debug)]
pub struct Declared {
    /// Its name, with its type parameters.
    pub ty: Ty,
    /// The file that declares it.
    pub file: FileId,
    /// The path of its module.
    pub module: Vec<String>,
    /// Its type and const parameters.
    pub generics: Vec<Generic>,
    /// Whether it has a lifetime parameter.
    pub borrows: bool,
    /// The traits that it derives.
    pub derives: Vec<String>,
    /// Whether it is an enum.
    pub is_enum: bool,
    /// A struct has one, with no name.
    pub variants: Vec<Variant>,
}

/// One form of a type.
#[derive(Debug)]
pub struct Variant {
    /// Its name.
    pub name: String,
    /// Its fields.
    pub fields: Vec<Field>,
}

/// A field of a struct or a variant.
#[derive(Debug)]
pub struct Field {
    /// Its name or number.
    pub name: String,
    /// Its type.
    pub ty: Ty,
    /// Who may use it.
    pub reach: Reach,
}

/// A type or const parameter.
#[derive(Debug, Clone)]
pub struct Generic {
    /// Its name.
    pub name: Ty,
    /// Its trait bounds, those in the `where` clause too.
    pub bounds: Vec<Ty>,
    /// Its default.
    pub default: Option<Ty>,
    /// Whether it stands for a value.
    pub is_const: bool,
}

/// One name that a `use` brings in.
#[derive(Debug)]
pub struct Import {
    /// The module that it is brought into.
    pub module: Vec<String>,
    /// The path as written; for a glob, that of the module.
    pub path: Vec<String>,
    /// The name that it gets; `None` for a glob.
    pub name: Option<String>,
    /// Whether it is a `pub use`.
    pub is_public: bool,
}

impl Generic {
    pub(super) fn all(generics: &Generics) -> Vec<Self> {
        let traits = |bounds: &Punctuated<TypeParamBound, Token![+]>| {
            let traits = bounds.iter().filter_map(|bound| match bound {
                TypeParamBound::Trait(it) => Some(Ty::of(&it.path)),
                _ => None,
            });
            traits.collect::<Vec<_>>()
        };
        let where_clause = generics.where_clause.as_ref();
        let predicates = || where_clause.iter().flat_map(|clause| &clause.predicates);
        let generic = |parameter: &GenericParam| match parameter {
            GenericParam::Type(it) => {
                let name = Ty::of(&it.ident);
                let more = predicates().flat_map(|predicate| match predicate {
                    WherePredicate::Type(bounded) if Ty::of(&bounded.bounded_ty) == name => {
                        traits(&bounded.bounds)
                    }
                    _ => Vec::new(),
                });
                let bounds = traits(&it.bounds).into_iter().chain(more).collect();
                Some(Self {
                    bounds,
                    default: it.default.as_ref().map(|(_, ty)| Ty::of(ty)),
                    name,
                    is_const: false,
                })
            }
            GenericParam::Const(it) => Some(Self {
                name: Ty::of(&it.ident),
                bounds: Vec::new(),
                default: None,
                is_const: true,
            }),
            GenericParam::Lifetime(_) => None,
        };
        generics.params.iter().filter_map(generic).collect()
    }
}

/// Adds what `item`, which stands in `module`, declares.
pub(super) fn collect(item: &Item, file: FileId, module: &[String], items: &mut Items) {
    let declared = |name: &syn::Ident, generics: &Generics, attributes: &[Attribute], variants| {
        let parameters = generics.split_for_impl().1.to_token_stream();
        Declared {
            ty: Ty::new(&format!("{name}{parameters}")),
            file,
            module: module.to_vec(),
            generics: Generic::all(generics),
            borrows: generics.lifetimes().next().is_some(),
            derives: attributes.iter().flat_map(derived_traits).collect(),
            is_enum: matches!(item, Item::Enum(_)),
            variants,
        }
    };
    let (visibility, name) = match item {
        Item::Struct(it) => {
            let variants = vec![variant(String::new(), &it.fields)];
            let declared = declared(&it.ident, &it.generics, &it.attrs, variants);
            items.types.push(declared);
            (&it.vis, &it.ident)
        }
        Item::Enum(it) => {
            let lowered = |form: &syn::Variant| variant(form.ident.to_string(), &form.fields);
            let variants = it.variants.iter().map(lowered).collect();
            let declared = declared(&it.ident, &it.generics, &it.attrs, variants);
            items.types.push(declared);
            (&it.vis, &it.ident)
        }
        Item::Type(it) => {
            let parameters = it.generics.split_for_impl().1.to_token_stream();
            let alias = Ty::new(&format!("{}{parameters}", it.ident));
            items.aliases.push((alias, Ty::of(&it.ty)));
            (&it.vis, &it.ident)
        }
        Item::Fn(it) => (&it.vis, &it.sig.ident),
        Item::Mod(it) => (&it.vis, &it.ident),
        Item::Trait(it) => (&it.vis, &it.ident),
        Item::Use(it) => {
            let is_public = matches!(it.vis, Visibility::Public(_));
            let import = |(path, name)| Import {
                module: module.to_vec(),
                path,
                name,
                is_public,
            };
            let imports = leaves(&it.tree, &[]).into_iter().map(import);
            return items.imports.extend(imports);
        }
        Item::ForeignMod(block) => {
            let functions = block.items.iter().filter_map(|item| match item {
                syn::ForeignItem::Fn(it) => Some(it.sig.ident.to_string()),
                _ => None,
            });
            return items.foreign.extend(functions);
        }
        _ => return,
    };
    if matches!(visibility, Visibility::Public(_)) {
        items.public.push([module, &[name.to_string()]].concat());
    }
}

fn derived_traits(attribute: &Attribute) -> Vec<String> {
    if items::name_of(attribute) != "derive" {
        return Vec::new();
    }
    let paths = attribute.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated);
    let paths = paths.unwrap_or_default();
    paths.iter().map(|path| Ty::of(path).to_string()).collect()
}

fn variant(name: String, fields: &Fields) -> Variant {
    let field = |(member, field): (syn::Member, &syn::Field)| Field {
        name: member.to_token_stream().to_string(),
        ty: Ty::of(&field.ty),
        reach: Reach::of(&field.vis),
    };
    Variant {
        name,
        fields: fields.members().zip(fields).map(field).collect(),
    }
}

/// Each path in `tree`, with the name that it gets.
fn leaves(tree: &UseTree, prefix: &[String]) -> Vec<(Vec<String>, Option<String>)> {
    let path = |last: &syn::Ident| {
        if last == "self" && !prefix.is_empty() {
            prefix.to_vec()
        } else {
            [prefix, &[last.to_string()]].concat()
        }
    };
    match tree {
        UseTree::Path(it) => leaves(&it.tree, &path(&it.ident)),
        UseTree::Name(it) => vec![(path(&it.ident), path(&it.ident).pop())],
        UseTree::Rename(it) => vec![(path(&it.ident), Some(it.rename.to_string()))],
        UseTree::Glob(_) => vec![(prefix.to_vec(), None)],
        UseTree::Group(it) => it.items.iter().flat_map(|it| leaves(it, prefix)).collect(),
    }
}
