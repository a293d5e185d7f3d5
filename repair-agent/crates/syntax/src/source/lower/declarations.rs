//! Collects what a file declares: functions, clauses, modules, constants and the rules of macros.

use std::ops::Range;

use proc_macro2::{Group, Ident, Span};
use quote::ToTokens;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{
    Attribute, Block, Expr, ImplItem, Item, ItemMacro, Meta, Signature, Stmt, TraitItem,
    Visibility, parse_quote,
};

use super::Lowering;
use crate::source::declared::{self, Generic};
use crate::source::items::{self, Constant, Owner};
use crate::source::modules::Submodule;
use crate::source::{ClauseKind, Form, Function, Kind, NodeId, Reach, Ty, expr, macros};

impl Lowering<'_> {
    pub(super) fn item(&mut self, item: &Item) {
        if !self.context.is_test {
            declared::collect(item, self.file, &self.context.module, self.items);
        }
        match item {
            Item::Fn(it) => self.function(it.span(), &it.attrs, &it.vis, &it.sig, &it.block),
            Item::Impl(block) => {
                let owner = Owner {
                    ty: Ty::of(&block.self_ty),
                    of_trait: block.trait_.as_ref().map(|(path, _)| Ty::of(path)),
                    generics: Generic::all(&block.generics),
                };
                if owner.of_trait.is_some() && !self.context.is_test {
                    self.items.impls.push(owner.clone());
                }
                self.node(Kind::Impl, block.span(), None, |this| {
                    for clause in this.clauses(&block.attrs) {
                        let name = owner.ty.head().to_owned();
                        this.items.invariants.push((name, clause));
                    }
                    this.within(&block.attrs, Some(owner), |this| {
                        for item in &block.items {
                            this.visit_impl_item(item);
                        }
                    });
                });
            }
            _ => {
                let called = match item {
                    Item::Macro(call) if call.ident.is_none() => Some(call.mac.path.span()),
                    _ => None,
                };
                let node = self.node(Kind::Item, item.span(), called, |this| {
                    this.declaration(item)
                });
                if let Some(name) = defined_name(item) {
                    self.define(name, self.nodes[node.index].range.clone());
                }
                if let (Item::Const(it), false) = (item, self.context.is_test) {
                    self.items.constants.push(Constant {
                        node,
                        name: it.ident.to_string(),
                        ty: Ty::of(&it.ty),
                        value: expr::integer(&it.expr.to_token_stream().to_string()),
                        reach: Reach::of(&it.vis),
                    });
                }
            }
        }
    }

    pub(super) fn impl_item(&mut self, item: &ImplItem) {
        match item {
            ImplItem::Fn(it) => self.function(it.span(), &it.attrs, &it.vis, &it.sig, &it.block),
            ImplItem::Const(it) => self.define(&it.ident, self.bytes(it.span())),
            _ => {}
        }
    }

    pub(super) fn trait_item(&mut self, item: &TraitItem) {
        if let TraitItem::Fn(it) = item
            && let Some(block) = &it.default
        {
            self.function(it.span(), &it.attrs, &Visibility::Inherited, &it.sig, block);
        } else if let TraitItem::Const(it) = item {
            self.define(&it.ident, self.bytes(it.span()));
        }
    }

    /// Runs `inner` with the context that `attributes` and `owner` give it.
    fn within(
        &mut self,
        attributes: &[Attribute],
        owner: Option<Owner>,
        inner: impl FnOnce(&mut Self),
    ) {
        let outer = self.context.clone();
        self.context.owner = owner;
        self.context.is_test |= items::mark_test_code(attributes);
        inner(self);
        self.context = outer;
    }

    fn clauses(&mut self, attributes: &[Attribute]) -> Vec<NodeId> {
        let clause = |attribute: &Attribute| {
            ClauseKind::named(&items::name_of(attribute))?;
            let Meta::List(list) = &attribute.meta else {
                return None;
            };
            let condition = macros::arguments(&list.tokens).into_iter().next()?;
            let name = list.path.segments.last().map(Spanned::span);
            Some(self.node(Kind::Clause, attribute.span(), name, |this| {
                this.visit_expr(&condition)
            }))
        };
        attributes.iter().filter_map(clause).collect()
    }

    fn function(
        &mut self,
        span: Span,
        attributes: &[Attribute],
        vis: &Visibility,
        sig: &Signature,
        block: &Block,
    ) {
        let (context, mut index) = (self.context.clone(), 0);
        self.within(attributes, None, |this| {
            let node = this.node(Kind::Function, span, Some(sig.ident.span()), |this| {
                this.clauses(attributes);
                for input in &sig.inputs {
                    this.node(Kind::Pattern, input.span(), None, |this| {
                        this.visit_fn_arg(input)
                    });
                }
                index = this.nodes.len();
                this.visit_block(block);
            });
            let body = NodeId { index, ..node };
            let function = Function::new([node, body], attributes, vis, sig, &context);
            this.items.functions.push(function);
        });
    }

    fn module(&mut self, module: &syn::ItemMod) {
        let name = syn::ext::IdentExt::unraw(&module.ident).to_string();
        let path = items::strings_of(&module.attrs, "path").next();
        match &module.content {
            Some((_, content)) => {
                self.context.module.push(name.clone());
                self.modules.push(path.unwrap_or(name));
                content.iter().for_each(|item| self.visit_item(item));
                self.modules.pop();
            }
            None => self.submodules.push(Submodule {
                within: self.modules.clone(),
                module: [&self.context.module[..], std::slice::from_ref(&name)].concat(),
                name,
                path,
                is_test: self.context.is_test,
            }),
        }
    }

    /// The body of a rule of the macro `name`: functions for a module or an impl, or code of its own.
    fn transcriber(&mut self, name: &Ident, body: &Group) {
        let tokens = body.stream();
        if let Some(content) = macros::sequence::<Item>(&tokens) {
            content.iter().for_each(|item| self.visit_item(item));
        } else if let Some(content) = macros::sequence::<ImplItem>(&tokens) {
            content.iter().for_each(|item| self.visit_impl_item(item));
        // To change an assertion is to change the tests that use it.
        } else if !name.to_string().contains("assert")
            && let Ok(statements) = Block::parse_within.parse2(tokens)
        {
            self.rule(name, body.span(), &statements);
        }
    }

    /// A rule that gives `statements`, as a function without parameters.
    fn rule(&mut self, name: &Ident, span: Span, statements: &[Stmt]) {
        let repeats = span.source_text().is_none_or(|it| it.contains("$("));
        let block = match statements {
            [Stmt::Expr(Expr::Block(only), None)] if only.label.is_none() => Some(&only.block),
            _ => None,
        };
        let index = self.nodes.len() + 1;
        let body = |this: &mut Self| match block {
            Some(block) => this.visit_block(block),
            None => {
                this.node(Kind::Block, span, None, |this| {
                    for statement in statements {
                        this.visit_stmt(statement);
                    }
                });
            }
        };
        let node = self.node(Kind::Function, span, Some(name.span()), body);
        let nodes = [node, NodeId { index, ..node }];
        let signature = parse_quote!(fn rule() -> _);
        let private = Visibility::Inherited;
        self.items.functions.push(Function {
            name: name.to_string(),
            form: match block {
                Some(_) if !repeats => Form::BlockMacro,
                _ => Form::BareMacro,
            },
            ..Function::new(nodes, &[], &private, &signature, &self.context)
        });
    }

    fn define(&mut self, name: &Ident, whole: Range<usize>) {
        let definition = (name.to_string(), self.file, whole);
        self.items.definitions.push(definition);
    }

    fn declaration(&mut self, item: &Item) {
        match item {
            Item::Mod(module) => self.within(&module.attrs, None, |this| this.module(module)),
            Item::Trait(declared) => {
                let ty = Ty::new(&declared.ident.to_string());
                let owner = Owner {
                    of_trait: Some(ty.clone()),
                    ty,
                    generics: Vec::new(),
                };
                self.within(&declared.attrs, Some(owner), |this| {
                    for item in &declared.items {
                        this.visit_trait_item(item);
                    }
                });
            }
            Item::Macro(ItemMacro {
                ident: Some(name),
                attrs,
                mac,
                ..
            }) => self.within(attrs, None, |this| {
                for body in macros::transcribers(&mac.tokens) {
                    this.transcriber(name, &body);
                }
            }),
            _ => {}
        }
    }
}

/// The name of `item`, if it is a constant, a static or a type.
fn defined_name(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(it) => Some(&it.ident),
        Item::Enum(it) => Some(&it.ident),
        Item::Static(it) => Some(&it.ident),
        Item::Struct(it) => Some(&it.ident),
        Item::Type(it) => Some(&it.ident),
        _ => None,
    }
}
