//! Lowers `syn`'s tree into ours.

mod declarations;

use std::ops::Range;

use proc_macro2::{Ident, Span};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Block, Expr, ImplItem, Item, Pat, Stmt, TraitItem};

use super::items::{self, Context, Items};
use super::modules::Submodule;
use super::tree::NodeData;
use super::{FileId, Kind, NodeId, edition2015, limits, macros};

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
            visit::visit_item(self, item)
        } else {
            self.item(item)
        }
    }

    fn visit_impl_item(&mut self, item: &'ast ImplItem) {
        if self.is_quoting {
            visit::visit_impl_item(self, item)
        } else {
            self.impl_item(item)
        }
    }

    fn visit_trait_item(&mut self, item: &'ast TraitItem) {
        if self.is_quoting {
            visit::visit_trait_item(self, item)
        } else {
            self.trait_item(item)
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
