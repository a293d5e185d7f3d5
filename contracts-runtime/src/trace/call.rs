//! Observes one call, from entry to exit.

use core::hash::{Hash, Hasher};
use std::boxed::Box;
use std::string::{String, ToString};
use std::{format, thread, vec::Vec};

use super::{bindings, entry, reach, sink, tally};
use crate::call::Origin;
use crate::class::Subject;
use crate::kind::Kind;
use crate::observe::{self, Values};
use crate::probe::Seen;
use crate::records::{self, Binding, Value};
use crate::report::holds_quietly;
use crate::table::Site;

/// A call under way. It is counted when dropped, however the call ends.
pub(crate) struct OpenCall(Option<Box<Observed>>);

struct Observed {
    transition: Transition,
    sample: Sample,
    /// Whether the call itself checks the invariant before each snapshot.
    outermost: bool,
    /// A call made by a destructor during unwinding has not itself panicked.
    was_panicking: bool,
}

impl OpenCall {
    #[cold]
    pub fn new(
        Origin { site, implementor }: Origin,
        nested: bool,
        outermost: bool,
        subject: &dyn Subject,
        arguments: &[Seen<'_>],
    ) -> Self {
        let names = entry(site).arguments.iter();
        let (entry, numbers) = snapshot(subject, outermost).unwrap_or_default();
        let arguments = (names.zip(arguments))
            .flat_map(|(name, &seen)| readings(name, seen))
            .collect();
        if outermost && let Some(invariant) = subject.invariant() {
            reach(invariant, Kind::Invariant);
        }
        Self(Some(Box::new(Observed {
            transition: Transition {
                site,
                implementor: implementor.map(|name| name()),
                nested,
                entry,
                exit: None,
                panicked: false,
            },
            sample: Sample {
                arguments,
                entry: numbers,
                exit: Vec::new(),
                result: None,
            },
            outermost,
            was_panicking: thread::panicking(),
        })))
    }

    #[inline]
    pub fn returned(&mut self, subject: &dyn Subject, result: Seen<'_>) {
        if let Some(call) = &mut self.0 {
            call.returned(subject, result);
        }
    }
}

impl Drop for OpenCall {
    #[inline]
    fn drop(&mut self) {
        if let Some(call) = self.0.take() {
            call.count();
        }
    }
}

impl Observed {
    #[cold]
    fn returned(&mut self, subject: &dyn Subject, result: Seen<'_>) {
        if let Some((state, numbers)) = snapshot(subject, self.outermost) {
            self.transition.exit = Some(state);
            self.sample.exit = numbers;
        }
        self.sample.result = readings("ret", result).last();
    }

    #[cold]
    fn count(mut self: Box<Self>) {
        self.transition.panicked = thread::panicking() && !self.was_panicking;
        tally::count(self.transition, self.sample);
    }
}

/// Splits the queries into the abstract state and the numbers.
fn snapshot(subject: &dyn Subject, checked: bool) -> Option<(State, Values)> {
    // Queries may rely on the invariant, which a nested or private call is free to find broken.
    if !subject.is_present() || !(checked || holds_quietly(|| subject.is_consistent())) {
        return None;
    }
    let mut numbers = observe::queries(subject);
    let is_state = |(_, value): &mut (_, Value)| matches!(value, Value::Bool(_) | Value::Text(_));
    let state = numbers.extract_if(.., is_state).collect();
    Some((State(state), numbers))
}

/// What the trace may show of an argument or a result: its length, then its value.
fn readings(name: &'static str, seen: Seen<'_>) -> impl Iterator<Item = Reading> {
    let (length, shareable) = match seen {
        Seen::Bool(_) | Seen::Int(_) | Seen::Float(_) => (None, true),
        Seen::Length(length, _) => (Some(length), sink::shows_values()),
        Seen::Debug(_) | Seen::Opaque => (None, sink::shows_values()),
    };
    let value = shareable.then(|| observe::value(seen)).flatten();
    let length = length.map(|length| Reading::Length(name, length));
    length
        .into_iter()
        .chain(value.map(|value| Reading::Value(name, value)))
}

/// What calls must share to be counted together.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Transition {
    site: Site,
    implementor: Option<&'static str>,
    nested: bool,
    entry: State,
    exit: Option<State>,
    panicked: bool,
}

impl Transition {
    pub fn record(
        &self,
        test: Option<String>,
        count: u64,
        sample: Option<&Sample>,
    ) -> records::Call {
        let name = self.site.name().on(self.implementor);
        records::Call {
            type_name: name.owner.map(String::from),
            function: name.to_string(),
            test,
            nested: self.nested,
            entry: bindings(&self.entry.0),
            exit: self.exit.as_ref().map(|state| bindings(&state.0)),
            panicked: self.panicked,
            count,
            samples: sample.map(Sample::record).into_iter().collect(),
        }
    }
}

/// Booleans and texts only, so equality is total.
#[derive(Default, PartialEq)]
struct State(Values);

impl Eq for State {}

impl Hash for State {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for (_, value) in &self.0 {
            match value {
                Value::Text(text) => text.hash(hasher),
                other => (*other == Value::Bool(true)).hash(hasher),
            }
        }
    }
}

/// The rest of what was seen of a call.
#[derive(PartialEq)]
pub(super) struct Sample {
    arguments: Vec<Reading>,
    entry: Values,
    exit: Values,
    result: Option<Reading>,
}

impl Sample {
    fn record(&self) -> records::Sample {
        records::Sample {
            arguments: self.arguments.iter().map(Reading::binding).collect(),
            entry: bindings(&self.entry),
            exit: bindings(&self.exit),
            result: self.result.as_ref().map(Reading::binding),
        }
    }
}

#[derive(PartialEq)]
enum Reading {
    Value(&'static str, Value),
    Length(&'static str, usize),
}

impl Reading {
    fn binding(&self) -> Binding {
        let (name, value) = match *self {
            Self::Value(name, ref value) => (name.into(), value.clone()),
            Self::Length(name, length) => (format!("{name}.len()"), Value::Int(length as i128)),
        };
        Binding { name, value }
    }
}
