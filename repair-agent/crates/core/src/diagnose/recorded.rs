//! Explains an incident from its record alone, which may come from another machine or an older source.

use std::cmp::Reverse;

use repair_model::fault::Symptom;
use repair_model::findings::Finding;
use repair_syntax::source::{Kind, Node, Program, expr};

use crate::trace_summary::Incident;

/// The fault that `incident` is, at its clause if `program` still has that.
pub fn finding(program: &Program, incident: &Incident) -> Finding {
    let recorded = &incident.first.clause;
    let (text, file, line) = (&recorded.text, &recorded.file, recorded.line);
    let clause = clause(program, incident);
    let symptom = Symptom {
        kind: recorded.kind.into(),
        message: format!("{}\n   clause: {text}", incident.headline()),
        place: clause.map(|it| (it.file.id, it.range())),
        stack: Vec::new(),
        breach: None,
    };
    let is_false = format!("`{}` is false", expr::one_line(incident.conjunct()));
    let mut explanation = vec![is_false];
    explanation.extend(incident.circumstances());
    explanation.push(incident.tally());
    explanation.extend(clause.is_none().then(|| {
        format!("the clause, recorded at {file}:{line}, is not in this source: it has changed since, or belongs to another package")
    }));
    Finding {
        explanation,
        ..Finding::of(program, &symptom)
    }
}

/// The clause with the recorded text and function that is nearest to the recorded path and line.
pub fn clause<'a>(program: &'a Program, incident: &Incident) -> Option<Node<'a>> {
    let recorded = &incident.first.clause;
    let is_in_function = |node: Node<'_>| {
        let function = program.function_around(node);
        let name = function.map(|id| program[id].name.as_str());
        name.is_none() || name == recorded.function.rsplit("::").next()
    };
    let distance = |node: &Node<'_>| {
        let recorded_parts = recorded.file.rsplit(['/', '\\']);
        let parts = node.file.path.rsplit('/').zip(recorded_parts);
        let shared = parts.take_while(|(a, b)| a == b).count();
        let line = node.file.line_of(node.range().start);
        (Reverse(shared), line.abs_diff(recorded.line as usize))
    };
    program
        .files()
        .flat_map(|file| file.root().descendants())
        .filter(|node| matches!(node.kind(), Kind::Clause | Kind::Macro))
        .filter_map(|holder| holder.child(0))
        .filter(|&condition| incident.is_about(condition.text()) && is_in_function(condition))
        .min_by_key(distance)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clause_is_found_where_it_has_moved_and_missed_once_it_has_changed() {
        let mut incident = Incident::all(&crate::trace_summary::tank()).remove(1);
        incident.first.clause.file = r"C:\ci\tank\src\main.rs".to_owned();
        for (function, condition, is_there) in [
            ("drain", "litres<=self.litres", true),
            ("drain", "litres < self.litres", false),
            ("leak", "litres <= self.litres", false),
        ] {
            let program = Program::of(&format!(
                "impl Tank {{ #[require({condition})] fn {function}(&mut self, litres: u32) {{}} }}"
            ));
            let found = finding(&program, &incident);
            let (place, explanation) = (found.place, found.explanation.join("\n"));
            assert_eq!(&place.text[place.range] == condition, is_there);
            assert_eq!(explanation.contains("is not in this source"), !is_there);
            assert!(explanation.contains("values: litres = 1, self.litres = 0"));
            assert!(explanation.contains("called from src/main.rs:21"));
        }
    }
}
