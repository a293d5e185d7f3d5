//! Scores each repository's fixes with weights that were fitted on the other repositories alone.

use itertools::Itertools;
use repair_core::diagnose::suspects::features::{FUNCTION, STATEMENT};
use repair_core::rank::{LEAST_ODDS, Weights};
use repair_mining::replay::Loss;
use repair_model::confidence::{Certainty, Confidence};

use crate::data::{Example, Fix, Suspects};
use crate::{choice, regression};

/// A first patch: what the model said of it, and whether it is right.
type Prediction = (Confidence, bool);

/// The tables of `docs/benchmarks.md`.
pub fn report(fixes: &[Fix]) -> String {
    let repositories = fixes.iter().into_group_map_by(|it| it.repository);
    let (mut firsts, mut suggestions, mut losses) = (Vec::new(), Vec::new(), Vec::new());
    for (&repository, own) in &repositories {
        let weights = regression::fit(fixes.iter().filter(|it| it.repository != repository));
        for fix in own {
            let first = first(&weights, &fix.candidates);
            if !first.is_some_and(|(_, right)| right) {
                losses.push(fix.lost.unwrap_or(Loss::Ranking));
            }
            firsts.extend(first);
            let predict = |it: &Example| (weights.confidence(1.0, &it.features), it.right);
            suggestions.extend(fix.suggestion.as_ref().map(predict));
        }
    }
    let losses = losses.into_iter().sorted().dedup_with_count();
    format!(
        "{} fixes from {} repositories\n\nfirst patches\n{}\nlost in\n{}\nfirst suggestions for panics\n{}",
        fixes.len(),
        repositories.len(),
        calibration(&firsts),
        losses
            .map(|(count, loss)| format!("{count:6}  {loss:?}\n"))
            .join(""),
        calibration(&suggestions),
    )
}

/// How often the real fix lies in the first suspects.
pub fn of_suspects(all: &[Suspects]) -> String {
    let (mut functions, mut statements) = (Vec::new(), Vec::new());
    for (repository, own) in all.iter().into_group_map_by(|it| it.repository) {
        let weights = choice::fit(all.iter().filter(|it| it.repository != repository));
        for Suspects { lineup, .. } in own {
            let rank = choice::rank(&weights, &FUNCTION, &lineup.functions);
            functions.push(rank);
            let within = lineup
                .statements
                .iter()
                .map(|it| choice::rank(&weights, &STATEMENT, it));
            statements.extend(within.filter(Option::is_some));
        }
    }
    let row = |name: &str, ranks: &[Option<usize>]| {
        let within = |most: usize| ranks.iter().flatten().filter(|&&it| it <= most).count();
        format!(
            "  {name:33}{:5}{:7}{:13}\n",
            ranks.len(),
            within(1),
            within(3)
        )
    };
    format!(
        "suspects{:27}  all  first  first three\n{}{}",
        "",
        row("the faulty function", &functions),
        row("the faulty statement, within that", &statements),
    )
}

/// That of `candidates` which a run would show first.
fn first(weights: &Weights, candidates: &[Example]) -> Option<Prediction> {
    let weighed = candidates.iter().map(|it| (weights.odds(&it.features), it));
    let shown = weighed.filter(|&(odds, _)| odds >= LEAST_ODDS);
    let (_, best) = shown.min_by(|a, b| b.0.total_cmp(&a.0))?;
    Some((weights.confidence(1.0, &best.features), best.right))
}

fn calibration(predictions: &[Prediction]) -> String {
    let row = |name: String, own: Vec<&Prediction>| {
        let (count, right) = (own.len(), own.iter().filter(|it| it.1).count());
        let mean = |sum: f64| sum / count.max(1) as f64;
        let stated = mean(own.iter().fold(0.0, |sum, it| sum + it.0.value()));
        let observed = mean(right as f64);
        format!("  {name:9}{count:6}{right:7}{stated:8.2}{observed:10.2}\n")
    };
    let rows = [Certainty::Likely, Certainty::Possible, Certainty::Guess].map(|word| {
        let own = predictions.iter().filter(|it| it.0.certainty() == word);
        row(word.to_string(), own.collect())
    });
    let all = row("all".to_owned(), predictions.iter().collect());
    format!(
        "{:11} shown  right  stated  observed\n{}{all}",
        "",
        rows.concat()
    )
}
