//! Lowers `syn`'s tree into ours, and collects the file's items on the way.

use std::ops::Range;

use proc_macro2::{Group, Ident, Span};
use quote::ToTokens;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{
    Attribute, BinOp, Block, Expr, ImplItem, Item, ItemMacro, Meta, Pat, Signature, Stmt,
    Visibility, parse_quote,
};

use super::declared::{self, Generic};
use super::items::{self, Constant, Context, Items, Owner};
use super::modules::Submodule;
use super::tree::NodeData;
use super::{
    ClauseKind, FileId, Form, Function, Kind, NodeId, Reach, Ty, edition2015, limits, macros,
};

/// Parses `text`, adds what it declares to `items`, and gives its nodes and submodules.
pub fn lower(
    file: FileId,
    text: &str,
    mut context: Context,
    items: &mut Items,
) -> syn::Result<(Vec<NodeData>, Vec<Submodule>)> {
    limits::check(text).map_err(|cause| syn::Error::new(Span::call_site(), cause))?;
    let code = text.trim_start_matches('\u{feff}');
    let as_2015 = || syn::parse2(edition2015::modernised(code.parse().ok()?)).ok();
    let parsed = syn::parse_file(text).or_else(|error| as_2015().ok_or(error))?;
    let bom = text.len() - code.len();
    context.is_test |= items::mark_test_code(&parsed.attrs);
    let mut lowering = Lowering {
        file,
        // `syn` counts from behind a BOM and a shebang.
        shift: bom + parsed.shebang.as_ref().map_or(0, String::len),
        nodes: Vec::new(),
        open: None,
        items,
        submodules: Vec::new(),
        modules: Vec::new(),
        is_quoting: false,
        context,
    };
    lowering.node_at(Kind::File, 0..text.len(), 0..0, |this| {
        parsed.items.iter().for_each(|item| this.visit_item(item));
    });
    Ok((lowering.nodes, lowering.submodules))
}

struct Lowering<'a> {
    file: FileId,
    shift: usize,
    nodes: Vec<NodeData>,
    open: Option<usize>,
    items: &'a mut Items,
    submodules: Vec<Submodule>,
    /// The folders of the inline modules that are open.
    modules: Vec<String>,
    /// Whether this is inside `quote!`, where an item declares nothing.
    is_quoting: bool,
    context: Context,
}

impl Lowering<'_> {
    fn node(
        &mut self,
        kind: Kind,
        span: Span,
        label: Option<Span>,
        children: impl FnOnce(&mut Self),
    ) -> NodeId {
        let label = label.map_or(0..0, |it| self.bytes(it));
        self.node_at(kind, self.bytes(span), label, children)
    }

    fn bytes(&self, span: Span) -> Range<usize> {
        let Range { start, end } = span.byte_range();
        start + self.shift..end + self.shift
    }

    fn node_at(
        &mut self,
        kind: Kind,
        range: Range<usize>,
        label: Range<usize>,
        children: impl FnOnce(&mut Self),
    ) -> NodeId {
        let index = self.nodes.len();
        let parent = self.open.replace(index);
        self.nodes.push(NodeData {
            kind,
            range,
            label,
            parent,
            end: 0,
        });
        children(self);
        self.nodes[index].end = self.nodes.len();
        self.open = parent;
        NodeId {
            file: self.file,
            index,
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

    fn pattern(&mut self, pattern: &Pat) {
        self.node(Kind::Pattern, pattern.span(), None, |this| {
            visit::visit_pat(this, pattern)
        });
    }

    fn in_pattern(&self) -> bool {
        self.open
            .is_some_and(|open| matches!(self.nodes[open].kind, Kind::Pattern | Kind::Binding))
    }
}

impl<'ast> Visit<'ast> for Lowering<'_> {
    fn visit_item(&mut self, item: &'ast Item) {
        if self.is_quoting {
            return visit::visit_item(self, item);
        }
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
                        value: super::expr::integer(&it.expr.to_token_stream().to_string()),
                        reach: Reach::of(&it.vis),
                    });
                }
            }
        }
    }

    fn visit_impl_item(&mut self, item: &'ast ImplItem) {
        match item {
            _ if self.is_quoting => visit::visit_impl_item(self, item),
            ImplItem::Fn(it) => self.function(it.span(), &it.attrs, &it.vis, &it.sig, &it.block),
            ImplItem::Const(it) => self.define(&it.ident, self.bytes(it.span())),
            _ => {}
        }
    }

    fn visit_trait_item(&mut self, item: &'ast syn::TraitItem) {
        if self.is_quoting {
            visit::visit_trait_item(self, item);
        } else if let syn::TraitItem::Fn(it) = item
            && let Some(block) = &it.default
        {
            self.function(it.span(), &it.attrs, &Visibility::Inherited, &it.sig, block);
        } else if let syn::TraitItem::Const(it) = item {
            self.define(&it.ident, self.bytes(it.span()));
        }
    }

    fn visit_block(&mut self, block: &'ast Block) {
        let span = block.brace_token.span.join();
        self.node(Kind::Block, span, None, |this| {
            visit::visit_block(this, block)
        });
    }

    fn visit_stmt(&mut self, statement: &'ast Stmt) {
        let kind = match statement {
            Stmt::Item(item) => return self.visit_item(item),
            Stmt::Local(_) => Kind::Let,
            Stmt::Expr(..) | Stmt::Macro(_) => Kind::Statement,
        };
        self.node(kind, statement.span(), None, |this| {
            visit::visit_stmt(this, statement)
        });
    }

    fn visit_expr(&mut self, expr: &'ast Expr) {
        match expr {
            Expr::Block(it) if it.label.is_none() => self.visit_block(&it.block),
            Expr::Macro(it) => self.visit_macro(&it.mac),
            Expr::Repeat(it) => {
                self.node(Kind::Other, it.span(), None, |this| {
                    this.visit_expr(&it.expr);
                    this.node(Kind::Constant, it.len.span(), None, |_| {});
                });
            }
            _ => {
                let (kind, label) = classify(expr);
                self.node(kind, expr.span(), label, |this| match expr {
                    Expr::Path(_) | Expr::Const(_) => {}
                    _ => visit::visit_expr(this, expr),
                });
            }
        }
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        let name = call.path.segments.last().map(|last| &last.ident);
        let label = name.map(Ident::span);
        if name.is_some_and(|name| macros::is_quoting(&name.to_string())) {
            let outer = std::mem::replace(&mut self.is_quoting, true);
            self.node(Kind::Macro, call.span(), label, |this| {
                for statement in &macros::quoted(&call.tokens) {
                    this.visit_stmt(statement);
                }
            });
            self.is_quoting = outer;
            return;
        }
        let mut arguments = macros::arguments(&call.tokens);
        if name.is_some_and(|name| name.to_string().ends_with("matches")) {
            arguments.truncate(1);
        }
        self.node(Kind::Macro, call.span(), label, |this| {
            for argument in &arguments {
                this.visit_expr(argument);
            }
        });
    }

    fn visit_arm(&mut self, arm: &'ast syn::Arm) {
        self.node(Kind::Arm, arm.span(), None, |this| {
            match &arm.pat {
                Pat::Guard(guarded) => {
                    this.pattern(&guarded.pat);
                    this.visit_expr(&guarded.guard);
                }
                plain => this.pattern(plain),
            }
            this.visit_expr(&arm.body);
        });
    }

    fn visit_field_value(&mut self, field: &'ast syn::FieldValue) {
        let name = Some(field.member.span());
        self.node(Kind::FieldValue, field.span(), name, |this| {
            this.visit_expr(&field.expr)
        });
    }

    fn visit_pat(&mut self, pattern: &'ast Pat) {
        if self.in_pattern() {
            visit::visit_pat(self, pattern)
        } else {
            self.pattern(pattern)
        }
    }

    fn visit_pat_ident(&mut self, binding: &'ast syn::PatIdent) {
        // Only names can tell a unit variant or a constant from a new variable.
        if !binding.ident.to_string().starts_with(char::is_uppercase) {
            let name = Some(binding.ident.span());
            self.node(Kind::Binding, binding.span(), name, |this| {
                visit::visit_pat_ident(this, binding);
            });
        }
    }

    fn visit_receiver(&mut self, receiver: &'ast syn::Receiver) {
        let name = Some(receiver.self_token.span);
        self.node(Kind::Binding, receiver.span(), name, |_| {});
    }

    fn visit_type(&mut self, ty: &'ast syn::Type) {
        self.node(Kind::Type, ty.span(), None, |_| {});
    }

    // What stands in these is no operand of the node around them.
    fn visit_attribute(&mut self, _: &'ast Attribute) {}
    fn visit_path(&mut self, _: &'ast syn::Path) {}
    fn visit_return_type(&mut self, _: &'ast syn::ReturnType) {}
    fn visit_angle_bracketed_generic_arguments(
        &mut self,
        _: &'ast syn::AngleBracketedGenericArguments,
    ) {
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

fn classify(expr: &Expr) -> (Kind, Option<Span>) {
    let kind = match expr {
        Expr::Assign(it) => return (Kind::Assign, Some(it.eq_token.span)),
        Expr::Binary(it) if assigns(it.op) => return (Kind::Assign, Some(it.op.span())),
        Expr::Binary(it) => return (Kind::Binary, Some(it.op.span())),
        Expr::Field(it) => return (Kind::Field, Some(it.member.span())),
        Expr::MethodCall(it) => return (Kind::MethodCall, Some(it.method.span())),
        Expr::Range(it) => return (Kind::Range, Some(it.limits.span())),
        Expr::Unary(it) => return (Kind::Unary, Some(it.op.span())),
        Expr::Break(_) => Kind::Break,
        Expr::Call(_) => Kind::Call,
        Expr::Cast(_) => Kind::Cast,
        Expr::Closure(_) => Kind::Closure,
        Expr::Const(_) => Kind::Constant,
        Expr::Continue(_) => Kind::Continue,
        Expr::ForLoop(_) => Kind::For,
        Expr::If(_) => Kind::If,
        Expr::Index(_) => Kind::Index,
        Expr::Let(_) => Kind::Matches,
        Expr::Lit(_) => Kind::Literal,
        Expr::Loop(_) => Kind::Loop,
        Expr::Match(_) => Kind::Match,
        Expr::Paren(_) => Kind::Paren,
        Expr::Path(_) => Kind::Path,
        Expr::Reference(_) => Kind::Reference,
        Expr::Return(_) => Kind::Return,
        Expr::Struct(_) => Kind::Struct,
        Expr::Try(_) => Kind::Try,
        Expr::Tuple(_) => Kind::Tuple,
        Expr::While(_) => Kind::While,
        _ => Kind::Other,
    };
    (kind, None)
}

fn assigns(op: BinOp) -> bool {
    use BinOp::*;
    matches!(
        op,
        AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_) | RemAssign(_)
    ) || matches!(op, BitXorAssign(_) | BitAndAssign(_) | BitOrAssign(_))
        || matches!(op, ShlAssign(_) | ShrAssign(_))
}
