//! Writes the source of a driver, in Rust that every edition accepts.

use itertools::Itertools;
use repair_model::compiler::Diagnostic;

use super::operation::{Operation, ResultKind};
use super::shape::{self, Access, ValueShape};
use super::{Api, helpers};

/// The lines in front of the first operation's.
const HEAD_LINES: usize = 2;
/// The most items taken from a returned iterator, which may be endless.
pub(super) const MOST_ITEMS: usize = 64;

impl Api {
    /// The driver. Each operation stands on a line of its own, so that an error's line tells which it is.
    pub(super) fn source(&self) -> String {
        let entries = self.operations.iter().map(entry).join("\n");
        let helpers = helpers::named_in(&entries, &helpers::OF_LAWS).concat();
        format!(
            "extern crate __repair; extern crate {};\nfn main() {{ __repair::drive(&[\n{entries}\n]) }}\n{helpers}",
            self.library.name
        )
    }

    /// Takes out the operations that `errors` point at in `source`.
    pub(super) fn refuse_blamed<'a>(
        &mut self,
        source: &str,
        errors: impl Iterator<Item = &'a Diagnostic>,
    ) {
        let path = self.library.driver_path();
        for error in errors {
            let mut spans = error.spans.iter().filter(|span| span.path == path);
            if let Some(position) = spans.find_map(|span| self.operation_at(source, span.offset)) {
                self.refuse(position, &error.message);
            }
        }
    }

    /// The position of the operation at `offset` in `source`.
    fn operation_at(&self, source: &str, offset: usize) -> Option<usize> {
        let line = source.get(..offset)?.matches('\n').count();
        line.checked_sub(HEAD_LINES)
            .filter(|&position| position < self.operations.len())
    }
}

fn entry(operation: &Operation) -> String {
    let type_id = |ty: &str| format!("Some(std::any::TypeId::of::<{ty}>())");
    let (subject, body) = match operation.parameters.first() {
        _ if !operation.compiles => (type_id("()"), "None".to_owned()),
        Some(ValueShape::Object(ty, _)) => (type_id(ty), body(operation)),
        _ => ("None".to_owned(), body(operation)),
    };
    let path = |excuse| format!("__repair::Excuse::{excuse:?}");
    format!(
        "{{ fn call(a: &mut __repair::Arguments) -> Option<()> {{ {body} }} \
         __repair::Operation {{ name: {:?}, subject: {subject}, is_observer: {}, is_law: {}, excuses: &[{}], call }} }},",
        operation.name(),
        operation.is_observer() && operation.law.is_none(),
        operation.law.is_some(),
        operation.excuses.iter().map(path).join(", "),
    )
}

fn body(operation: &Operation) -> String {
    let parameters = operation.parameters.iter().enumerate();
    let read = |(at, shape): (usize, &ValueShape)| format!("let mut x{at} = {};", shape.reader());
    let reads = parameters.clone().map(read).join(" ");
    let arguments = parameters.map(|(at, shape)| match shape {
        ValueShape::Object(_, Access::Shared | Access::Mutable) if at < operation.places => {
            format!("(*x{at})")
        }
        ValueShape::Object(_, Access::Shared) => format!("&*x{at}"),
        ValueShape::Object(_, Access::Mutable) => format!("&mut *x{at}"),
        _ => format!("x{at}"),
    });
    let call = shape::fill(&operation.call, &arguments.collect_vec());
    let length = if operation.has_length && !operation.excuses.is_empty() {
        "a.length(x0.len());"
    } else {
        ""
    };
    let show = "a.show(__repair::Shown(&r).debug());";
    let result = match &operation.result {
        ResultKind::Object(_, None) => "a.keep(r);".to_owned(),
        ResultKind::Object(_, Some(_)) => format!("let r = r.map(|it| a.keep(it)); {show}"),
        ResultKind::Integer => format!("a.number_returned(r as i128); {show}"),
        ResultKind::Truth => format!("a.truth_returned(r); {show}"),
        ResultKind::Iterator => format!("for r in r.take({MOST_ITEMS}) {{ {show} }}"),
        ResultKind::Opaque | ResultKind::Nothing => String::new(),
        ResultKind::Other => show.to_owned(),
    };
    let call = if operation.is_async {
        format!("__repair::{call}?")
    } else {
        call
    };
    format!("{reads} {length} a.begin(); {{ let r = {call}; {result} }} Some(())")
}
