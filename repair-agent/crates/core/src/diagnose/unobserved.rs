//! Says which suspect code could not be observed, and why.

use itertools::Itertools;
use repair_model::evidence::Evidence;
use repair_model::fault::Fault;
use repair_syntax::source::{Form, Function, Program};

/// So many functions are named for each reason.
const MOST_NAMED: usize = 3;

/// One sentence for each reason for which suspects of `faults` took no probes.
pub fn notes(program: &Program, evidence: &Evidence, faults: &[Fault]) -> Vec<String> {
    let sites = faults.iter().flat_map(Fault::by_suspicion);
    let functions = sites.map(|site| program[site].function);
    let unobserved = functions.filter(|it| evidence.probes.unobserved.contains(it));
    let titled = unobserved.map(|it| (reason(&program[it]), format!("`{}`", program[it].title())));
    let groups = titled.unique().into_group_map().into_iter().sorted();
    let note = |(reason, titles): (&str, Vec<String>)| {
        let mut named = titles.iter().take(MOST_NAMED).join(", ");
        if titles.len() > MOST_NAMED {
            named += &format!(" and {} more", titles.len() - MOST_NAMED);
        }
        format!(
            "{named} could not be observed, as {reason}; names tell which tests reach such code"
        )
    };
    groups.map(note).collect()
}

fn reason(function: &Function) -> &'static str {
    match function.form {
        Form::BareMacro => {
            "a probe could change the meaning of a macro that is not one plain block"
        }
        _ if function.may_be_constant() => {
            "a constant or a contract needs the code to stay `const`"
        }
        _ => "the code does not compile with probes in it",
    }
}
