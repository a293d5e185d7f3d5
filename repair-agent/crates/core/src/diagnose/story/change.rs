//! Which recent change has broken the test.

use repair_model::evidence::Hunk;

use super::Scene;

const MOST_NAMED: usize = 4;

/// The sentence, if the fault is a regression.
pub fn sentence(scene: &Scene<'_>) -> Option<String> {
    let regression = scene.fault.regression(scene.evidence)?;
    let (since, breaking, undoing) = (&regression.since, &regression.breaking, &regression.undoing);
    let name = |hunks: &[Hunk]| Hunk::positions(scene.program, hunks);
    let all = regression.change.iter().filter(|it| it.is_code).count();
    let which = match (all, breaking.len()) {
        (1, _) => format!(
            "the one change to the code since then is at {}",
            name(breaking)
        ),
        (_, 1) => format!(
            "the {all} changes since then narrow down to the one at {}",
            name(breaking)
        ),
        (_, ..=MOST_NAMED) => format!(
            "the {all} changes since then narrow down to those at {}",
            name(breaking)
        ),
        (_, many) => format!("of the {all} changes since then, {many} could not be ruled out"),
    };
    let undo = match undoing.len() {
        0 => String::new(),
        1 if undoing == breaking => ", and it passes with that undone".to_owned(),
        _ if undoing == breaking => ", and it passes with those undone".to_owned(),
        few if few <= MOST_NAMED => format!(", and it passes with {} undone", name(undoing)),
        many => format!(", and it passes with {many} changes undone"),
    };
    Some(format!(
        "`{}` passed at {since}; {which}{undo}",
        regression.test
    ))
}
