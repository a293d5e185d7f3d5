//! Strategies that ask the [synthesiser](crate::synthesis) for new code, and the recorded values for its weight.

pub mod conditions;
pub mod holes;
mod material;
pub mod statements;
mod states;
pub mod steps;
pub mod values;

pub(crate) use states::States;

/// Divides `prior` by the weights of `choices`, leaves a part for what none of them is, and keeps the `most` likeliest.
pub(crate) fn shares<T>(
    choices: impl IntoIterator<Item = (T, f64)>,
    prior: f64,
    most: usize,
) -> Vec<(T, f64)> {
    let mut choices = Vec::from_iter(choices);
    choices.sort_by(|a, b| b.1.total_cmp(&a.1));
    choices.truncate(most);
    let total = 2.0 + choices.iter().map(|it| it.1).sum::<f64>();
    choices
        .into_iter()
        .map(|(it, weight)| (it, prior * weight / total))
        .collect()
}
