//! Everything that one function must check, gathered from its attributes and validated.

pub mod refusals;

use proc_macro2::TokenStream;
use syn::{Path, Type, Visibility};

use crate::errors::Errors;
use crate::syntax::attr::{Name, Ours};
use crate::syntax::borrows::Afterwards;
use crate::syntax::clause::{Clause, Kind};
use crate::syntax::context::{Context, ImplKind, Owner};
use crate::syntax::item::Function;
use crate::syntax::reads::Reads;
use crate::syntax::signature::{self, Constructs, Receiver};

#[derive(Clone, Default)]
pub struct Contract {
    pub clauses: Vec<Clause>,
    pub membership: Option<Membership>,
    /// The name of `Self`, if the impl has told it.
    pub type_name: Option<String>,
    /// Items that keep the imports of the consumed attributes in use.
    pub markers: TokenStream,
}

/// A method's part in its type's invariant.
#[derive(Clone)]
pub struct Membership {
    /// An expression for the runtime's `Class` of the type.
    pub class: TokenStream,
    /// Whether another impl must state the invariant.
    pub is_bare: bool,
    /// Whether the invariant may have a clause that every build checks.
    pub may_always: bool,
    pub duty: Duty,
    pub receiver: Receiver,
    /// Whether `self` is checked, and snapshot, at exit.
    pub reads_self_at_exit: bool,
    pub constructs: Option<Constructs>,
}

/// It mirrors the runtime's `Duty`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Duty {
    /// Checks the invariant, if it is the outermost call.
    Check,
    /// Checks it at entry only, and forwards to a method with the duty [`Duty::Exit`].
    Entry,
    /// Holds the object, and checks it at exit only.
    Exit,
    /// Checks nothing, and keeps nested calls from checking a half-made or half-gone object.
    Shield,
    /// Only takes snapshots.
    Observe,
}

impl Duty {
    pub fn checks_entry(self) -> bool {
        matches!(self, Self::Check | Self::Entry)
    }

    pub fn checks_exit(self) -> bool {
        matches!(self, Self::Check | Self::Exit)
    }
}

/// A method's part in a `#[contract_trait]`.
pub enum TraitRole {
    Declares(Path),
    Inherits(Path),
}

impl Contract {
    /// Reads `attrs`, which stood on `function`. A clause with a mistake is reported and left out.
    pub fn gather(
        attrs: Vec<Ours>,
        owner: Option<&Owner>,
        function: &Function,
        errors: &mut Errors,
    ) -> (Self, Option<TraitRole>) {
        let mut contract = Self::default();
        let (members, attrs): (Vec<_>, Vec<_>) = attrs
            .into_iter()
            .partition(|attr| attr.name == Name::Member);

        let (mut told, mut role) = (None, None);
        for member in members {
            match errors.keep(syn::parse2(member.args)) {
                Some(Context::Invariant(found)) => told = Some(found),
                Some(Context::Declares(name)) => role = Some(TraitRole::Declares(name)),
                Some(Context::Inherits(path)) => role = Some(TraitRole::Inherits(path)),
                None => {}
            }
        }

        let (sig, owner) = (&function.sig, owner.or(told.as_deref()));
        for attr in &attrs {
            let kind = match attr.name {
                Name::Require => Kind::Precondition,
                Name::Ensure => Kind::Postcondition,
                _ => {
                    if let Some(message) = refusals::misuse(attr, sig, owner) {
                        errors.at(attr.span, message);
                    }
                    continue;
                }
            };
            let clause = Clause::parse(kind, attr.args.clone(), attr.span)
                .and_then(|clause| refusals::stale_reads(&clause, sig).map(|()| clause));
            contract.clauses.extend(errors.keep(clause));
        }

        contract.type_name = owner.map(|owner| signature::short_name(&owner.self_ty));
        let has = |name| attrs.iter().any(|attr| attr.name == name);
        contract.membership = owner
            .filter(|_| sig.constness.is_none())
            .and_then(|owner| {
                Membership::new(owner, function, has(Name::Repair), has(Name::Invariant))
            })
            .filter(|membership| membership.duty != Duty::Observe || !contract.clauses.is_empty());
        (contract, role)
    }

    pub fn clauses(&self, kind: Kind) -> impl Iterator<Item = &Clause> {
        self.clauses
            .iter()
            .filter(move |clause| clause.kind == kind)
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.clauses(kind).next().is_some()
    }

    /// What the postconditions read once the body has returned.
    pub fn read_at_exit(&self) -> Reads {
        let postconditions = self.clauses(Kind::Postcondition);
        Reads::of(postconditions.map(|clause| &clause.condition))
    }

    /// Whether the exit checks need `self`.
    pub fn keeps_self(&self) -> bool {
        self.read_at_exit().find("self").is_some()
            || (self.membership.as_ref()).is_some_and(|member| member.reads_self_at_exit)
    }

    pub fn is_empty(&self) -> bool {
        self.clauses.is_empty() && self.membership.is_none()
    }

    /// Whether anything is checked after the body.
    pub fn has_exit_checks(&self) -> bool {
        let checks_invariant = |membership: &Membership| {
            membership.duty.checks_exit()
                && (membership.reads_self_at_exit || membership.constructs.is_some())
        };
        self.has(Kind::Postcondition) || self.membership.as_ref().is_some_and(checks_invariant)
    }
}

impl Membership {
    /// Whether the method builds or moves an object, whose address then does not identify it.
    pub fn is_moving(&self) -> bool {
        self.receiver == Receiver::Consumed || self.constructs.is_some()
    }

    fn new(owner: &Owner, function: &Function, is_hook: bool, entry_only: bool) -> Option<Self> {
        let sig = &function.sig;
        // In `impl Trait for &Type`, `self` is a value that only leads to the object.
        let by_reference = matches!(signature::ungrouped(&owner.self_ty), Type::Reference(_));
        let receiver = match Receiver::of(sig) {
            Receiver::None => Receiver::None,
            _ if by_reference => Receiver::Consumed,
            receiver => receiver,
        };
        let constructs = Constructs::of(sig, &owner.self_ty).filter(|_| !by_reference);
        if receiver == Receiver::None && constructs.is_none() {
            return None;
        }
        let is_public =
            owner.kind == ImplKind::Trait || !matches!(function.vis, Visibility::Inherited);
        let duty = if is_hook || owner.kind == ImplKind::Drop {
            Duty::Shield
        } else if is_public {
            Duty::Check
        } else if matches!(receiver, Receiver::None | Receiver::Consumed) {
            Duty::Shield
        } else {
            Duty::Observe
        };
        Some(Self {
            class: owner.class.clone(),
            may_always: owner.may_always,
            is_bare: owner.kind != ImplKind::Stating,
            duty,
            receiver,
            reads_self_at_exit: !entry_only
                && !by_reference
                && Afterwards::of(sig) == Afterwards::Readable,
            constructs: constructs.filter(|_| !entry_only),
        })
    }
}
