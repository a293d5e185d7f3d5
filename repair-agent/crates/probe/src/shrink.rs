//! Makes a failing sequence as small as it can be while it fails in the same way.

use crate::wire::{Step, Token};

/// Tries at most `attempts` smaller sequences. `still_fails` gives the steps that it really ran.
pub fn shrink(
    mut best: Vec<Step>,
    attempts: usize,
    mut still_fails: impl FnMut(&[Step]) -> Option<Vec<Step>>,
) -> Vec<Step> {
    let (mut next, mut misses) = (0, 0);
    let mut smaller = reductions(&best);
    for _ in 0..attempts {
        if misses >= smaller.len() {
            break;
        }
        next %= smaller.len();
        match still_fails(&smaller[next]).filter(|ran| size(ran) < size(&best)) {
            Some(ran) => (smaller, misses, best) = (reductions(&ran), 0, ran),
            None => (next, misses) = (next + 1, misses + 1),
        }
    }
    best
}

/// Less for a sequence that is easier to read.
pub fn size(steps: &[Step]) -> (usize, usize, u128) {
    let tokens = || steps.iter().flat_map(|step| &step.tokens);
    let weight = |token: &Token| match token {
        Token::Number(number) => number
            .unsigned_abs()
            .saturating_mul(2)
            .saturating_add(u128::from(*number < 0)),
        Token::Text(text) => 8 * text.len() as u128,
        Token::Object(id) => *id as u128,
    };
    let weight = tokens().map(weight).fold(0, u128::saturating_add);
    (steps.len(), tokens().count(), weight)
}

fn reductions(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut smaller = Vec::new();
    for width in [8, 2, 1] {
        let starts = (0..steps.len().saturating_sub(width)).step_by(width.div_ceil(2));
        smaller.extend(starts.map(|start| [&steps[..start], &steps[start + width..]].concat()));
    }
    for (index, step) in steps.iter().enumerate() {
        for (position, token) in step.tokens.iter().enumerate() {
            let mut edit = |change: &dyn Fn(&mut Vec<Token>)| {
                let mut copy = steps.to_vec();
                change(&mut copy[index].tokens);
                smaller.push(copy);
            };
            // The number may be a list's length, and its first item the one to lose.
            if let (&Token::Number(length @ 1..=63), true) =
                (token, position + 1 < step.tokens.len())
            {
                edit(&|tokens| {
                    _ = tokens.splice(position..position + 2, [Token::Number(length - 1)])
                });
            }
            for simpler in simpler_tokens(token) {
                edit(&|tokens| tokens[position] = simpler.clone());
            }
            // Equal arguments often have to stay equal.
            let tokens = steps.iter().flat_map(|step| &step.tokens);
            if tokens.filter(|&it| it == token).count() > 1 {
                for simpler in simpler_tokens(token) {
                    let mut copy = steps.to_vec();
                    replace_all(&mut copy, token, &simpler);
                    smaller.push(copy);
                }
            }
        }
    }
    smaller
}

/// Puts `new` in place of each token that equals `old`.
pub(super) fn replace_all(steps: &mut [Step], old: &Token, new: &Token) {
    let tokens = steps.iter_mut().flat_map(|step| &mut step.tokens);
    for token in tokens.filter(|it| *it == old) {
        *token = new.clone();
    }
}

fn simpler_tokens(token: &Token) -> Vec<Token> {
    let mut tokens: Vec<_> = match token {
        // Between small and huge lie the sizes that take long to allocate.
        &Token::Number(n) if n.unsigned_abs() > 1 << 20 => {
            [0, 1, 2, 100, 1_000].map(Token::Number).into()
        }
        &Token::Number(n) => {
            let (nearer, positive) = (n - n.signum(), n.saturating_abs());
            let numbers = [0, 1, n / 16, n / 2, n - n / 8, nearer, positive];
            numbers.map(Token::Number).into()
        }
        Token::Text(text) => {
            let chars: Vec<_> = text.chars().collect();
            let mut shorter = Vec::new();
            for width in [chars.len().div_ceil(2).max(1), 4, 1] {
                for start in (0..chars.len()).step_by(width).take(40) {
                    let kept = chars[..start]
                        .iter()
                        .chain(chars.iter().skip(start + width));
                    shorter.push(Token::Text(kept.collect()));
                }
            }
            shorter
        }
        &Token::Object(id) => (0..id.min(6)).map(Token::Object).collect(),
    };
    tokens.dedup();
    tokens.retain(|simpler| simpler != token);
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needless_steps_digits_and_characters_go() {
        let step = |id, number, text: &str| Step {
            id,
            operation: id % 2,
            tokens: vec![Token::Number(number), Token::Text(text.into())],
        };
        let steps = (0..20)
            .map(|id| step(id, 1_000_000, "some é text"))
            .collect();
        let fails = |step: &Step| matches!(&step.tokens[..], [Token::Number(37..), Token::Text(text)] if !text.is_ascii());
        let small = shrink(steps, 5_000, |steps| {
            steps.iter().any(fails).then(|| steps.to_vec())
        });
        assert_eq!(small, [step(19, 37, "é")]);
    }
}
