//! A trace: its incidents, the coverage of its clauses, and its state machines.

use contracts_runtime::records::Clause;
use itertools::{Itertools, chain};
use repair_core::trace_summary::{Coverage, Incident, State, StateMachine, TraceSummary};
use repair_model::findings::count;

use super::{BOLD, ERROR, note};
use crate::report::text::one_line;

/// The whole of `summary`.
pub fn trace(summary: &TraceSummary) -> String {
    let mut sections = summary.incidents.iter().map(incident).collect_vec();
    if sections.is_empty() {
        sections.push(section("no violation", []));
    }
    sections.push(coverage(&summary.coverage));
    sections.extend(summary.machines.iter().map(machine));
    if summary.machines.is_empty() {
        let heading = "no state machine: no call has a boolean or enum `#[query]`";
        sections.push(section(heading, []));
    }
    if summary.is_truncated {
        let warning = "the trace reached its size limit, so later calls are missing";
        sections.push(note(warning));
    }
    sections.join("\n")
}

fn incident(incident: &Incident) -> String {
    let Clause { file, line, .. } = &incident.first.clause;
    let place = format!("{file}:{line}: `{}` is false", incident.conjunct());
    let lines = chain!([place], incident.circumstances(), [incident.tally()]);
    let headline = one_line(&incident.headline());
    format!("{ERROR}{headline}{ERROR:#}\n{}", indented(lines))
}

fn coverage(coverage: &Coverage) -> String {
    let line = |verdict: &str, clause: &Clause| {
        let Clause { kind, function, .. } = clause;
        let place = format!("{}:{}", clause.file, clause.line);
        let text = clause.text.split_whitespace().join(" ");
        format!("{verdict}: {place}: {kind} of `{function}`: `{text}`")
    };
    let never_reached = coverage.never_reached.iter();
    let never_reached = never_reached.map(|it| line("never reached", it));
    let never_true = coverage.never_true.iter().map(|it| line("never true", it));
    let heading = format!(
        "coverage: {} of {} reached",
        coverage.clauses - coverage.never_reached.len(),
        count(coverage.clauses, "clause")
    );
    section(&heading, never_reached.chain(never_true))
}

fn machine(machine: &StateMachine) -> String {
    let part = machine.abridged();
    let is_of_queries = |state: &&State| matches!(state, State::Queries(_));
    let mut states = Vec::from_iter(part.states());
    states.retain(is_of_queries);
    let name = |state: &State| match states.iter().position(|&other| other == state) {
        Some(index) => format!("S{}", index + 1),
        None => state.phrases().concat(),
    };
    let legend = states
        .iter()
        .map(|it| format!("{}: {}", name(it), it.phrases().join(", ")));
    let transitions = part.transitions.iter().map(|((from, to), methods)| {
        let methods = methods
            .iter()
            .map(|(name, count)| format!("{name} ×{count}"));
        format!("{} -> {}: {}", name(from), name(to), methods.format(", "))
    });
    let left_out = machine.transitions.len() - part.transitions.len();
    let rest =
        (left_out > 0).then(|| format!("… and {left_out} more, which only the DOT file holds"));
    let all_states = machine.states().into_iter().filter(is_of_queries);
    let heading = format!(
        "state machine of `{}`: {}, {}",
        machine.name,
        count(all_states.count(), "state"),
        count(machine.transitions.len(), "transition")
    );
    section(&heading, legend.chain(transitions).chain(rest))
}

fn section(heading: &str, lines: impl IntoIterator<Item = String>) -> String {
    format!("{BOLD}{}{BOLD:#}\n{}", one_line(heading), indented(lines))
}

fn indented(lines: impl IntoIterator<Item = String>) -> String {
    let indent = |line: String| format!("  {}\n", one_line(&line));
    lines.into_iter().map(indent).collect()
}

#[cfg(test)]
mod tests {
    use anstream::adapter::strip_str;
    use repair_model::evidence::Trace;

    use super::*;

    fn shown(summary: &TraceSummary) -> String {
        strip_str(&trace(summary)).to_string()
    }

    #[test]
    fn a_trace_of_version_1() {
        insta::assert_snapshot!(shown(&TraceSummary::of(&crate::report::samples::tank())), @"
        invariant violated in `Tank::fill`: within capacity
          src/main.rs:4: `self.litres <= 100` is false
          values: self.litres = 120
          queries: is_empty = false, level = High, litres = 120
          found at exit
          recorded once in `overflows`; repaired once by `spill`

        precondition violated in `Tank::drain`: enough left
          src/main.rs:12: `litres <= self.litres` is false
          values: litres = 1, self.litres = 0
          queries: is_empty = true, level = Low, litres = 0
          called from src/main.rs:21
          recorded once in `runs_dry`

        coverage: 4 of 4 clauses reached

        state machine of `Tank`: 2 states, 4 transitions
          S1: !is_empty, level = High
          S2: is_empty, level = Low
          (start) -> S2: new ×4
          S1 -> S2: drain ×3
          S2 -> S1: fill ×4
          S2 -> (panic): burst ×1, drain ×1

        note: the trace reached its size limit, so later calls are missing
        ");
    }

    #[test]
    fn a_big_machine_is_cut_short_and_its_text_is_inert() {
        let mut summary = TraceSummary::of(&Trace::default());
        let states = (0..20).map(|it| format!("\x1b[2J{it}"));
        let machine = StateMachine::complete("\x1b[2J", states);
        summary.machines.push(machine);
        let text = shown(&summary);
        for expected in [
            "`␛[2J`: 20 states, 400 transitions",
            ": ␛[2J19",
            "… and 352 more",
        ] {
            assert!(text.contains(expected), "{text}");
        }
    }
}
