//! The violations and runtime repairs of a trace, grouped by function and clause.

use std::collections::{BTreeMap, BTreeSet};

use contracts_runtime::records::{Binding, Moment, Value, Violation};
use itertools::Itertools;
use repair_model::evidence::Trace;

const MOST_NUMBERS: usize = 32;
/// What may follow the clause in a panic message.
const KEYS: [&str; 6] = [
    "false:", "value:", "values:", "queries:", "found:", "stated:",
];

/// One clause that one function found false, any number of times.
#[derive(Debug, Clone)]
pub struct Incident {
    /// The first time.
    pub first: Violation,
    /// How many times the trace holds.
    pub count: usize,
    /// How often each hook restored the clause.
    pub hooks: BTreeMap<String, usize>,
    /// The threads in which it happened, which a test harness names after the tests.
    pub threads: BTreeSet<String>,
    /// The integers among the operands, queries and arguments of the first time.
    pub numbers: Vec<i128>,
}

impl Incident {
    /// Those of `trace`, in the order in which they first happened.
    pub fn all(trace: &Trace) -> Vec<Self> {
        let mut incidents = Vec::new();
        for violation in &trace.violations {
            let incident = Self::entry(&mut incidents, violation, trace);
            incident.count += 1;
            incident.threads.extend(violation.test.clone());
        }
        for repair in &trace.repairs {
            // It stands in for the violation, should the trace lack that.
            let violation = Violation {
                function: repair.function.clone(),
                clause: repair.clause.clone(),
                test: repair.test.clone(),
                ..Violation::default()
            };
            let incident = Self::entry(&mut incidents, &violation, trace);
            *incident.hooks.entry(repair.hook.clone()).or_default() += 1;
            incident.count = incident.count.max(incident.hooks.values().sum());
            incident.threads.extend(violation.test);
        }
        incidents
    }

    /// The first line of its panic message.
    pub fn headline(&self) -> String {
        let label = self.first.clause.label.iter().map(|it| format!(": {it}"));
        self.opening() + &label.collect::<String>()
    }

    /// What the trace knows of the first time, one phrase each.
    pub fn circumstances(&self) -> Vec<String> {
        let first = &self.first;
        let values = |heading, values: &[Binding]| {
            let pair = |Binding { name, value }: &Binding| format!("{name} = {value}");
            let mut pairs = values.iter().map(pair);
            (!values.is_empty()).then(|| format!("{heading}: {}", pairs.join(", ")))
        };
        let moment = match first.moment {
            Some(Moment::Entry) => Some("found at entry, so earlier code broke it"),
            Some(Moment::Exit) => Some("found at exit"),
            Some(Moment::Loop) | None => None,
        };
        let caller = first.caller.as_ref();
        let phrases = [
            values("values", &first.operands),
            values("queries", &first.queries),
            moment.map(str::to_owned),
            caller.map(|it| format!("called from {}:{}", it.file, it.line)),
        ];
        phrases.into_iter().flatten().collect()
    }

    /// How often it happened, where, and which hooks stepped in.
    pub fn tally(&self) -> String {
        let times = |count: usize| match count {
            1 => "once".to_owned(),
            _ => format!("{count} times"),
        };
        let threads = match self.threads.iter().collect_vec()[..] {
            [] => String::new(),
            [only] => format!(" in `{only}`"),
            [first, second] => format!(" in `{first}` and `{second}`"),
            [first, ref others @ ..] => format!(" in `{first}` and {} other threads", others.len()),
        };
        let repairs = |(hook, &count)| format!("; repaired {} by `{hook}`", times(count));
        let hooks = self.hooks.iter().map(repairs).format("");
        format!("recorded {}{threads}{hooks}", times(self.count))
    }

    /// The part of the clause that was false.
    pub fn conjunct(&self) -> &str {
        match self.first.conjunct.as_str() {
            "" => &self.first.clause.text,
            conjunct => conjunct,
        }
    }

    /// Whether `text` is its clause, however that is formatted.
    pub(crate) fn is_about(&self, text: &str) -> bool {
        bare(text) == bare(&self.first.clause.text)
    }

    /// Whether a panic with `message` is the same function finding the same clause false.
    pub fn is_told_by(&self, message: &str) -> bool {
        self.is_stated_in(message, &self.opening())
    }

    /// Whether it is any method of the type finding the same invariant false. That of a sampled clause, or of a
    /// check at entry, is seldom the method that broke it.
    pub fn is_caused_by(&self, message: &str) -> bool {
        let owner = &self.first.clause.function;
        self.is_stated_in(message, &format!("invariant violated in `{owner}::"))
    }

    fn is_stated_in(&self, message: &str, opening: &str) -> bool {
        // A clause may span lines. It ends where the next key of the message begins.
        let is_key = |line: &str| KEYS.iter().any(|key| line.trim_start().starts_with(key));
        let Some((headline, rest)) = message.split_once("\n   clause: ") else {
            return false;
        };
        headline.starts_with(opening)
            && self.is_about(&rest.lines().take_while(|line| !is_key(line)).join(" "))
    }

    fn opening(&self) -> String {
        let (kind, function) = (&self.first.clause.kind, &self.first.function);
        format!("{kind} violated in `{function}`")
    }

    /// The incident that `violation` belongs to, added if it is new.
    fn entry<'a>(
        incidents: &'a mut Vec<Self>,
        violation: &Violation,
        trace: &Trace,
    ) -> &'a mut Self {
        // Not by file and line, in which the traces of two builds may differ.
        let known = incidents.iter().position(|incident| {
            incident.first.function == violation.function
                && incident.first.clause.kind == violation.clause.kind
                && incident.is_about(&violation.clause.text)
        });
        let position = known.unwrap_or_else(|| {
            incidents.push(Self {
                first: violation.clone(),
                count: 0,
                hooks: BTreeMap::new(),
                threads: BTreeSet::new(),
                numbers: numbers(violation, trace),
            });
            incidents.len() - 1
        });
        &mut incidents[position]
    }
}

/// The integers of `violation`, then the arguments of its thread's calls, those that panicked first.
fn numbers(violation: &Violation, trace: &Trace) -> Vec<i128> {
    let calls = trace.calls.iter().filter(|it| it.test == violation.test);
    let arguments = calls
        .sorted_by_key(|it| (!it.panicked, it.function != violation.function))
        .flat_map(|it| &it.samples)
        .flat_map(|it| &it.arguments);
    let own = violation.operands.iter().chain(&violation.queries);
    let integers = own.chain(arguments).filter_map(|bound| match bound.value {
        Value::Int(number) => Some(number),
        _ => None,
    });
    integers.unique().take(MOST_NUMBERS).collect()
}

fn bare(text: &str) -> String {
    text.split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_are_counted_even_from_another_build() {
        let mut trace = crate::trace_summary::tank();
        let mut moved = trace.violations[1].clone();
        (moved.clause.line, moved.test) = (99, Some("main".into()));
        trace.violations.push(moved);
        // The repair alone must do.
        trace.violations.remove(0);
        let incidents = Incident::all(&trace);
        assert_eq!(
            incidents.iter().map(Incident::tally).collect_vec(),
            [
                "recorded 2 times in `main` and `runs_dry`",
                "recorded once in `overflows`; repaired once by `spill`"
            ]
        );
        assert_eq!(incidents[1].numbers, [120, 0]);
    }

    #[test]
    fn a_panic_matches_by_function_and_whole_clause() {
        let incident = &Incident::all(&crate::trace_summary::tank())[0];
        for (function, clause, expected) in [
            ("Tank::fill", "self.litres <= 100", true),
            ("Tank::fill", "self.litres\n    <= 100", true),
            ("Tank::fill", "self.litres <= 1000", false),
            ("Tank::fill_up", "self.litres <= 100", false),
        ] {
            let message = format!(
                "invariant violated in `{function}`\n   clause: {clause}\n   stated: a.rs:1"
            );
            assert_eq!(incident.is_told_by(&message), expected, "{message}");
        }
    }
}
