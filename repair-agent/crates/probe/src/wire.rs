//! Call sequences and their outcomes, and the text in which driver and agent exchange them.

use std::fmt::Write as _;

use crate::excuse::PanicDocStatus;

/// The message of a call that was stopped for taking too many steps.
pub const ENDLESS: &str = "the call does not end";

/// The first of the numbers that stand for extreme floats.
pub const EXTREME_FLOATS: i128 = 1 << 20;

/// One choice among those that make up a call's arguments.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Token {
    /// An integer, a character, a length, a variant, or a `float`.
    Number(i128),
    /// A string, or bytes as the characters below 256.
    Text(String),
    /// The object that the step with this id made.
    Object(usize),
}

/// One call.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Step {
    /// Names what it makes. It stays the same when earlier steps are removed.
    pub id: usize,
    /// The operation's place in the driver's table.
    pub operation: usize,
    /// The arguments.
    pub tokens: Vec<Token>,
}

/// How a call ended.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum CallOutcome {
    /// It returned this, as far as that can be shown.
    Returned(String),
    /// It could not be made, or its own precondition refused it.
    Invalid,
    /// It panicked, did not end, or killed the process.
    Failed(Crash),
}

/// How the message of a broken law begins. The title of a function follows, and a backquote.
pub const LAW: &str = "law violated in `";

/// The function that `message` blames, if it is that of a broken law.
pub fn law_in(message: &str) -> Option<&str> {
    message.strip_prefix(LAW)?.split('`').next()
}

/// A call that failed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Crash {
    /// The panic's message.
    pub message: String,
    /// The panic's file; empty if there was no panic.
    pub file: String,
    /// The panic's line.
    pub line: usize,
    /// The site that the innermost frame was at.
    pub site: Option<usize>,
    /// What the called function's docs say of it.
    pub doc_status: PanicDocStatus,
}

impl Crash {
    /// Equal for crashes that are one fault within one build.
    pub fn key(&self) -> String {
        match self.message.lines().next() {
            Some(headline) if self.is_violation() => {
                format!("{headline} {} {}", self.file, self.line)
            }
            // Where an endless call is stopped is chance.
            Some(ENDLESS) => ENDLESS.to_owned(),
            _ => {
                let is_excused = self.doc_status == PanicDocStatus::Excused;
                format!("{} {} {:?} {is_excused}", self.file, self.line, self.site)
            }
        }
    }

    /// The function that it blames, if a law raised it.
    pub fn law(&self) -> Option<&str> {
        law_in(&self.message)
    }

    /// Whether a contract or a law raised it.
    pub fn is_violation(&self) -> bool {
        let headline = self.message.lines().next().unwrap_or_default();
        headline.contains(" violated in `")
    }

    /// Whether it only says that more memory was asked for than there is.
    pub fn is_exhaustion(&self) -> bool {
        self.message.ends_with("capacity overflow")
            || self.message.starts_with("memory allocation of")
    }
}

/// The float that a number stands for: so many quarters, or for a few large ones, an extreme.
pub fn float(number: i128) -> f64 {
    let extremes = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e30, -0.0];
    let extreme = usize::try_from(number - EXTREME_FLOATS)
        .ok()
        .and_then(|at| extremes.get(at));
    extreme.copied().unwrap_or(number as f64 / 4.0)
}

/// Has a form that fits on part of a line.
pub trait Wire: Sized {
    /// That form.
    fn encode(&self) -> String;
    /// The reverse.
    fn decode(text: &str) -> Option<Self>;
}

impl Wire for String {
    fn encode(&self) -> String {
        let mut text = Self::new();
        for c in self.chars() {
            if c.is_control() || " ;|%".contains(c) {
                let _ = write!(text, "%{:02x}", u32::from(c));
            } else {
                text.push(c);
            }
        }
        text
    }

    fn decode(text: &str) -> Option<Self> {
        let mut parts = text.split('%');
        let mut decoded = parts.next()?.to_owned();
        for part in parts {
            decoded.push(u8::from_str_radix(part.get(..2)?, 16).ok()?.into());
            decoded.push_str(&part[2..]);
        }
        Some(decoded)
    }
}

impl Wire for Step {
    fn encode(&self) -> String {
        let mut text = format!("{} {}", self.id, self.operation);
        for token in &self.tokens {
            let _ = match token {
                Token::Number(number) => write!(text, " n{number}"),
                Token::Text(string) => write!(text, " t{}", string.encode()),
                Token::Object(id) => write!(text, " o{id}"),
            };
        }
        text
    }

    fn decode(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        let (id, operation) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        let token = |word: &str| match (word.get(..1)?, word.get(1..)?) {
            ("n", number) => number.parse().ok().map(Token::Number),
            ("t", string) => String::decode(string).map(Token::Text),
            (_, id) => id.parse().ok().map(Token::Object),
        };
        Some(Self {
            id,
            operation,
            tokens: words.map(token).collect::<Option<_>>()?,
        })
    }
}

impl Wire for CallOutcome {
    fn encode(&self) -> String {
        match self {
            Self::Returned(value) => format!("returned {}", value.encode()),
            Self::Invalid => "invalid".to_owned(),
            Self::Failed(crash) => {
                let (message, file) = (crash.message.encode(), crash.file.encode());
                let site = crash.site.map_or("-".to_owned(), |site| site.to_string());
                let (line, doc_status) = (crash.line, crash.doc_status as usize);
                format!("failed {message} {file} {line} {site} {doc_status}")
            }
        }
    }

    fn decode(text: &str) -> Option<Self> {
        Some(match text.split(' ').collect::<Vec<_>>()[..] {
            ["returned", value] => Self::Returned(String::decode(value)?),
            ["invalid"] => Self::Invalid,
            ["failed", message, file, line, site, doc_status] => Self::Failed(Crash {
                message: String::decode(message)?,
                file: String::decode(file)?,
                line: line.parse().ok()?,
                site: site.parse().ok(),
                doc_status: *PanicDocStatus::ALL.get(doc_status.parse::<usize>().ok()?)?,
            }),
            _ => return None,
        })
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn encode(&self) -> String {
        self.iter().map(|item| item.encode() + ";").collect()
    }

    fn decode(text: &str) -> Option<Self> {
        text.split_terminator(';').map(T::decode).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_survives_the_wire_on_one_line() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let alphabet = [
                'a', ' ', ';', '|', '%', '\n', '\r', '\u{85}', 'é', '🦀', '2',
            ];
            let text: String = (0..random.usize(..8))
                .map(|_| random.choice(alphabet).unwrap())
                .collect();
            let tokens = vec![
                Token::Text(text.clone()),
                Token::Number(random.i128(..)),
                Token::Object(3),
            ];
            let steps = vec![Step {
                id: 1,
                operation: 2,
                tokens,
            }];
            let crash = Crash {
                message: text.clone(),
                doc_status: PanicDocStatus::Unsure,
                ..Crash::default()
            };
            let outcomes = vec![
                CallOutcome::Returned(text),
                CallOutcome::Invalid,
                CallOutcome::Failed(crash),
            ];
            assert!(!(steps.encode() + &outcomes.encode()).contains(['\n', '|']));
            assert_eq!(Vec::decode(&steps.encode()), Some(steps));
            assert_eq!(Vec::decode(&outcomes.encode()), Some(outcomes));
        }
    }
}
