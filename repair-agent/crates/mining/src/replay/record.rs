//! What the replay of past fixes showed.

use std::collections::BTreeSet;

use repair_core::rank::features::Features;
use repair_model::confidence::Confidence;
use repair_syntax::source::Edit;
use serde::{Deserialize, Serialize};

/// The past fixes of a range, replayed.
#[derive(Debug, Default)]
pub struct Replays {
    /// Newest first.
    pub replays: Vec<Replay>,
    /// How many commits the range has.
    pub scanned: usize,
    /// Remarks on the whole.
    pub notes: Vec<String>,
}

impl Replays {
    /// Those that came to a repair.
    pub fn attempts(&self) -> impl Iterator<Item = (&Replay, &Attempt)> {
        let replays = self.replays.iter();
        replays.filter_map(|it| Some((it, it.attempt.as_ref().ok()?)))
    }
}

/// One commit, replayed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Replay {
    /// Its hash.
    pub id: String,
    /// Its subject.
    pub subject: String,
    /// The file that it fixes, from the top of the repository.
    pub path: String,
    /// The repair, or why there was none.
    pub attempt: Result<Attempt, Obstacle>,
    /// Wall time.
    pub seconds: f64,
}

/// Why a commit cannot be replayed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Obstacle {
    /// The commit does not build today.
    NoBuild,
    /// Its tests cannot be run, or one of its doc tests fails.
    NoPass,
    /// Its tests do not compile without its change.
    NewApi,
    /// They pass without it too.
    NoFailure,
}

/// A repair of the parent, held against the real fix.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attempt {
    /// What `--apply` would have written.
    pub first: Option<FirstPatch>,
    /// The stage that lost the real fix, unless the first patch is right.
    pub loss: Option<Loss>,
    /// Every candidate that passed the tests.
    pub rivals: Vec<Rival>,
    /// What the model knew of the first fault's suspects, if the real fix is in a function.
    #[serde(default)]
    pub lineup: Option<Lineup>,
}

/// The suspects of one fault, held against the real fix.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lineup {
    /// The functions that its test reaches.
    pub functions: Vec<Choice>,
    /// For each of those that is faulty: the statements that it reaches.
    pub statements: Vec<Vec<Choice>>,
}

/// One function or statement.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Choice {
    /// Whether the real fix changes it.
    #[serde(rename = "faulty", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_faulty: bool,
    /// Its features in hundredths, which keeps thousands of them short.
    #[serde(rename = "x")]
    hundredths: Vec<i32>,
}

impl Choice {
    /// One with `features`.
    pub fn new(is_faulty: bool, features: &[f64]) -> Self {
        let hundredths = features.iter().map(|it| (it * 100.0).round() as i32);
        Self {
            is_faulty,
            hundredths: hundredths.collect(),
        }
    }

    /// Its features.
    pub fn features(&self) -> Vec<f64> {
        self.hundredths
            .iter()
            .map(|&it| f64::from(it) / 100.0)
            .collect()
    }
}

/// The first fixes of all faults together.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FirstPatch {
    /// What they do.
    pub summary: String,
    /// That of the least sure.
    pub confidence: Confidence,
    /// How they compare with the real fix.
    pub likeness: Likeness,
}

/// A candidate that passed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rival {
    /// What it does, in one sentence.
    pub summary: String,
    /// Its edits, each with its file.
    pub edits: Vec<(String, Edit)>,
    /// The faults that it cures, by position.
    pub cures: BTreeSet<usize>,
    /// Whether it was shown first for one of them.
    pub is_first: bool,
    /// How it compares with the real fix.
    pub likeness: Likeness,
    /// What the model knew of it.
    pub features: Features,
}

/// How a patch compares with the real fix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Likeness {
    /// It has the same tokens.
    SameCode,
    /// Generated calls show the bug, and neither they nor a test tell the two apart.
    SameBehaviour,
    /// Nothing tells them apart, but no generated call shows the bug either.
    Undecided,
    /// A test or a generated call tells them apart.
    Different,
}

impl Likeness {
    /// Whether a patch that compares so was shown to be right.
    pub fn is_right(self) -> bool {
        matches!(self, Self::SameCode | Self::SameBehaviour)
    }
}

/// The stage that lost a real fix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    /// Its place was not suspect enough.
    Localisation,
    /// No strategy writes it.
    SearchSpace,
    /// It was queued, and the search ended before its turn.
    Budget,
    /// A right patch passed, and was not shown first.
    Ranking,
}

impl Attempt {
    /// One in which no candidate passed, for `loss`.
    pub fn lost(loss: Loss) -> Self {
        Self {
            first: None,
            loss: Some(loss),
            rivals: Vec::new(),
            lineup: None,
        }
    }

    /// How its first patch compares, if it has one.
    pub fn likeness(&self) -> Option<Likeness> {
        self.first.as_ref().map(|it| it.likeness)
    }

    /// Whether its first patch is right.
    pub fn is_right(&self) -> bool {
        self.likeness().is_some_and(Likeness::is_right)
    }

    /// Takes the first patch for a different one, as a later test has shown it to be.
    pub fn refute_first(&mut self) {
        let rivals = self.rivals.iter_mut().filter(|it| it.is_first);
        let first = self.first.iter_mut().map(|it| &mut it.likeness);
        for likeness in first.chain(rivals.map(|it| &mut it.likeness)) {
            *likeness = Likeness::Different;
        }
    }

    /// Lets what passed overrule the loss, which until now names the stage that the real fix's own code reached.
    pub fn settle_loss(&mut self) {
        if self.is_right() {
            self.loss = None;
        } else if self.rivals.iter().any(|it| it.likeness.is_right()) {
            self.loss = Some(Loss::Ranking);
        }
    }
}
