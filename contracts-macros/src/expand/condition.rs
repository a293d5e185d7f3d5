//! Turns clauses into a boolean expression that leaves a note when it is false.
//!
//! The expression keeps the `&&` and `||` of the source, so every operand is evaluated once, as lazily
//! as written, and its temporaries are dropped when they would have been.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary};

use super::olds::Rewriter;
use super::table::Site;
use super::{Runtime, local};
use crate::errors::Errors;
use crate::syntax::clause::{Clause, Kind};
use crate::syntax::reads::{Reads, called, ungrouped};
use crate::syntax::text;

/// Where the clauses stand.
#[derive(Clone, Default)]
pub struct Scope {
    /// Without one, as in a `const fn`, a false clause leaves no note.
    pub site: Option<Site>,
    /// Whether the code can run in a build that checks only the clauses marked `always`.
    pub gated: bool,
    /// The variables that a message may show, because no clause can have moved them.
    pub variables: Vec<Ident>,
    /// Whether it may show the fields of `self`.
    pub fields: bool,
    /// A variable whose uses must all resolve to this binding, whichever macro wrote them.
    pub binding: Option<Ident>,
}

/// Clauses, ready to be placed.
#[derive(Default)]
pub struct Conditions {
    /// One expression per clause.
    pub tests: Vec<TokenStream>,
    /// Declares the slots of the `old` values.
    pub declare_olds: TokenStream,
    /// Fills them.
    pub take_olds: TokenStream,
}

impl Conditions {
    /// Lowers those of a site's `clauses` that are of one `kind`.
    pub fn new(clauses: &[Clause], kind: Kind, scope: &Scope, errors: &mut Errors) -> Self {
        let numbered = clauses.iter().enumerate();
        Self::of(
            numbered.filter(|(_, clause)| clause.kind == kind),
            scope,
            errors,
        )
    }

    /// Lowers `clauses`, each with its position at its site.
    pub fn of<'a>(
        clauses: impl IntoIterator<Item = (usize, &'a Clause)>,
        scope: &Scope,
        errors: &mut Errors,
    ) -> Self {
        let mut conditions = Self::default();
        for (index, clause) in clauses {
            let allows_old = clause.kind == Kind::Postcondition;
            let rewriter = Rewriter::new(allows_old, scope.binding.as_ref(), errors);
            let mut lowering = Lowering {
                scope,
                index,
                rewriter,
            };
            let mut test = lowering.clause(&clause.condition, Some(&clause.text));
            // A `const fn` cannot draw, and checks every call.
            let gate = match clause.sample.filter(|_| scope.site.is_some()) {
                Some(period) => {
                    Some(quote!((::core::cfg!(debug_assertions) || #Runtime::is_due(#period))))
                }
                None => (scope.gated && !clause.always).then(|| quote!(#Runtime::enabled!())),
            };
            if lowering.rewriter.has_olds() {
                let slot = local(&format!("__olds{index}"));
                let (value, test_with_olds) = lowering.rewriter.guard(&slot, &test);
                let declare = quote!(let mut #slot = #Runtime::None;);
                let take = match gate {
                    Some(gate) => quote!(if #gate { #slot = #value; }),
                    None => quote!(#slot = #value;),
                };
                conditions.declare_olds.extend(declare);
                conditions.take_olds.extend(take);
                test = test_with_olds;
            } else if let Some(gate) = gate {
                test = quote!((!#gate || #test));
            }
            conditions.tests.push(test);
        }
        conditions
    }

    /// Whether all hold. Evaluation stops at the first that does not, and their temporaries end here.
    pub fn all(&self) -> TokenStream {
        self.and(&quote!(true))
    }

    /// Whether all hold, and then `last`.
    pub fn and(&self, last: &TokenStream) -> TokenStream {
        let tests = &self.tests;
        quote!(#(#tests &&)* #last)
    }
}

struct Lowering<'a> {
    scope: &'a Scope,
    index: usize,
    rewriter: Rewriter<'a>,
}

/// An operand of the top-level `&&`, as a message shows it.
struct Conjunct {
    text: String,
    /// Names and references to show beside the operands of a comparison.
    context: Vec<(String, TokenStream)>,
}

impl Lowering<'_> {
    /// Lowers `expr`, whose text may be `known`.
    fn clause(&mut self, expr: &Expr, known: Option<&String>) -> TokenStream {
        if self.scope.site.is_none() {
            return self.rewriter.rewrite(expr);
        }
        if let Expr::Binary(binary) = ungrouped(expr)
            && let BinOp::And(_) = binary.op
        {
            let (left, right) = (
                self.clause(&binary.left, None),
                self.clause(&binary.right, None),
            );
            return quote!((#left && #right));
        }
        let context = if comparison(expr).is_some() {
            Vec::new()
        } else {
            self.context(expr)
        };
        let text = (known.cloned()).unwrap_or_else(|| text::as_written(expr.to_token_stream()));
        self.noted(expr, &Conjunct { text, context })
    }

    fn context(&self, expr: &Expr) -> Vec<(String, TokenStream)> {
        let reads = Reads::of([expr]);
        let is_read = |name: &&Ident| reads.find(*name).is_some();
        let variables = self.scope.variables.iter().filter(is_read);
        let fields = reads.fields.iter().filter(|_| self.scope.fields);
        (variables.map(ToTokens::to_token_stream))
            .chain(fields.map(|field| self.rewriter.rebind(field.to_token_stream())))
            .map(|place| (place.to_string().replace(' ', ""), quote!(&#place)))
            .collect()
    }

    /// Lowers an expression whose being false makes the whole clause false.
    fn noted(&mut self, expr: &Expr, conjunct: &Conjunct) -> TokenStream {
        if let Some([premise, conclusion]) = called(expr, "implies").as_deref() {
            let open = self.rewriter.open_implication(premise);
            let conclusion = self.noted(conclusion, conjunct);
            return self.rewriter.close_implication(open, &conclusion);
        }
        if let Some(binary) = comparison(expr) {
            return self.compared(binary, conjunct);
        }
        if let Expr::Binary(binary) = ungrouped(expr)
            && let op @ (BinOp::And(_) | BinOp::Or(_)) = &binary.op
        {
            let left = match op {
                BinOp::And(_) => self.noted(&binary.left, conjunct),
                _ => self.rewriter.rewrite(&binary.left),
            };
            let right = self.noted(&binary.right, conjunct);
            return quote!((#left #op #right));
        }
        let test = self.rewriter.rewrite(expr);
        let note = self.note(conjunct, Vec::new());
        quote!((#test || #note))
    }

    /// Lowers a comparison. Its operands are borrowed once, to be compared and then shown.
    fn compared(&mut self, binary: &ExprBinary, conjunct: &Conjunct) -> TokenStream {
        let (mut shown, mut borrows) = (Vec::new(), Vec::new());
        let [left, right] =
            [("__left", &binary.left), ("__right", &binary.right)].map(|(name, side)| {
                let value = self.rewriter.rewrite(side);
                if is_literal(side) {
                    return value;
                }
                let tokens = side.to_token_stream();
                let name = Ident::new(name, Span::mixed_site().located_at(tokens.span()));
                shown.push((
                    text::one_line(&text::as_written(tokens)),
                    name.to_token_stream(),
                ));
                borrows.push((name.clone(), value));
                quote!(*#name)
            });
        let (op, note) = (&binary.op, self.note(conjunct, shown));
        let test = quote!(#left #op #right || #note);
        let borrowed = borrows.into_iter().rev().fold(
            test,
            |test, (name, value)| quote!(match &#value { #name => #test }),
        );
        quote!((#borrowed))
    }

    fn note(&self, conjunct: &Conjunct, mut shown: Vec<(String, TokenStream)>) -> TokenStream {
        for entry in &conjunct.context {
            if shown.iter().all(|(name, _)| *name != entry.0) {
                shown.push(entry.clone());
            }
        }
        let site = self.scope.site.as_ref().expect("`clause` has checked");
        site.note(self.index, &conjunct.text, &shown)
    }
}

fn comparison(expr: &Expr) -> Option<&ExprBinary> {
    use BinOp::{Eq, Ge, Gt, Le, Lt, Ne};
    let Expr::Binary(binary) = ungrouped(expr) else {
        return None;
    };
    matches!(binary.op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_)).then_some(binary)
}

/// Whether the text of an operand already tells its value.
fn is_literal(expr: &Expr) -> bool {
    match ungrouped(expr) {
        Expr::Lit(_) => true,
        Expr::Unary(unary) => is_literal(&unary.expr),
        Expr::Array(array) => array.elems.iter().all(is_literal),
        Expr::Path(path) => path.path.is_ident("None"),
        _ => false,
    }
}
