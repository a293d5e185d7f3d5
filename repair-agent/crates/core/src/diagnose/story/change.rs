//! Which recent change has broken the test.

use itertools::Itertools;
use repair_model::evidence::Hunk;
use repair_model::findings::count;

use super::Scene;

const MOST_NAMED: usize = 4;

/// The sentence, if the fault is a regression.
pub fn sentence(scene: &Scene<'_>) -> Option<String> {
    let regression = scene.fault.regression(scene.evidence)?;
    let (since, breaking, undoing) = (&regression.since, &regression.breaking, &regression.undoing);
    let name = |hunks: &[Hunk]| match hunks.len() {
        ..=MOST_NAMED => hunks
            .iter()
            .map(|it| it.position(scene.program))
            .join(" and "),
        many => format!("{} and {} more", hunks[0].position(scene.program), many - 1),
    };
    let all = regression.change.iter().filter(|it| it.is_code).count();
    let which = match (all, breaking.len()) {
        (1, _) => format!(
            "the one change to the code since then is at {}",
            name(breaking)
        ),
        (_, 1) => format!(
            "of the {all} changes since then, the one at {} breaks it",
            name(breaking)
        ),
        _ => format!(
            "the {} since then narrow down to those at {}",
            count(all, "change"),
            name(breaking)
        ),
    };
    let undo = match () {
        () if undoing.is_empty() => String::new(),
        () if undoing == breaking => ", and it passes with that undone".to_owned(),
        () => format!(", and it passes with {} undone", name(undoing)),
    };
    Some(format!(
        "`{}` passes at {since}; {which}{undo}",
        regression.test
    ))
}
