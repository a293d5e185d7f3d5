//! The candidates that wait to be judged, likeliest first.

use std::collections::HashSet;

use rayon::prelude::*;
use repair_model::candidate::{Candidate, edits_by_file};
use repair_model::options::Shard;
use repair_syntax::source::{Edit, FileId, Program, apply_within, expr, tokens};

use crate::rank;

/// A candidate, with its prior weighed by how suspect its site is.
#[derive(Debug, Clone)]
pub struct Entry {
    /// The change.
    pub candidate: Candidate,
    /// About how likely it is to be right, before any test.
    pub weight: f64,
    /// How many were queued before it, in all shards together.
    pub arrival: usize,
}

/// Holds each distinct change once, if it could be shown.
pub struct Queue<'a> {
    program: &'a Program,
    /// The seed decides among equals, so that another seed tries another order.
    random: fastrand::Rng,
    /// What each entry so far makes of the code.
    seen: HashSet<Vec<(FileId, usize, String)>>,
    /// Heaviest first.
    waiting: Vec<Entry>,
    /// Those that other shards judge.
    elsewhere: Vec<Entry>,
    shard: Shard,
}

impl<'a> Queue<'a> {
    /// Holds the part of `weighed` that falls to `shard`.
    ///
    /// All shards propose these alike. Later ones grow out of a shard's own holes and edits, so they are not split.
    pub fn new(
        program: &'a Program,
        weighed: Vec<(f64, Candidate)>,
        seed: u64,
        shard: Shard,
    ) -> Self {
        let mut queue = Self {
            program,
            random: fastrand::Rng::with_seed(seed),
            seen: HashSet::new(),
            waiting: Vec::new(),
            elsewhere: Vec::new(),
            shard,
        };
        queue.extend(weighed);
        let all = std::mem::take(&mut queue.waiting).into_iter();
        (queue.waiting, queue.elsewhere) = all.partition(|it| it.candidate.falls_to(shard));
        queue
    }

    /// How many were ever this shard's to judge.
    pub fn total(&self) -> usize {
        self.seen.len() - self.elsewhere.len()
    }

    /// Those that other shards judge, heaviest first.
    pub fn elsewhere(&self) -> &[Entry] {
        &self.elsewhere
    }

    /// Whether this shard is the one to judge `candidate`.
    pub fn owns(&self, candidate: &Candidate) -> bool {
        candidate.falls_to(self.shard)
    }

    /// How many wait that weigh more than `weight`.
    pub fn above(&self, weight: f64) -> usize {
        self.waiting.partition_point(|it| it.weight > weight)
    }

    /// Takes out up to `count` of the heaviest.
    pub fn take(&mut self, count: usize) -> Vec<Entry> {
        let count = count.min(self.waiting.len());
        self.waiting.drain(..count).collect()
    }

    /// Drops the lightest, as many as together weigh less than `weight`.
    pub fn drop_lightest(&mut self, mut weight: f64) {
        while let Some(last) = self.waiting.pop_if(|it| it.weight < weight) {
            weight -= last.weight;
        }
    }

    /// Puts back `entries` that were taken out.
    pub fn restore(&mut self, entries: Vec<Entry>) {
        self.waiting.splice(..0, entries);
        self.waiting.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    }

    /// Adds candidates that are already weighed.
    pub fn extend(&mut self, mut weighed: Vec<(f64, Candidate)>) {
        weighed.retain(|&(weight, _)| weight >= rank::LEAST_ODDS);
        self.random.shuffle(&mut weighed);
        weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
        let codes = weighed.par_iter().map(|(_, it)| self.changed_code(it));
        let codes: Vec<_> = codes.collect();
        for ((weight, candidate), code) in weighed.into_iter().zip(codes) {
            let arrival = self.seen.len();
            if self.seen.insert(code) {
                self.waiting.push(Entry {
                    candidate,
                    weight,
                    arrival,
                });
            }
        }
        self.waiting.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    }

    /// The changed functions without their white space, so that edits which come to the same run once.
    fn changed_code(&self, candidate: &Candidate) -> Vec<(FileId, usize, String)> {
        let program = self.program;
        let of_file = |(file, edits): (FileId, Vec<Edit>)| {
            let changed = program[file].covering(&expr::extent(&edits));
            let function = program.function_around(changed);
            let around = function.map_or(changed, |id| program.node(program[id].node));
            let text = apply_within(&around.file.text, around.range(), &edits);
            let code = tokens::spanned(&text).map(|(_, token)| token).collect();
            (file, around.range().start, code)
        };
        let files = edits_by_file(&candidate.parts);
        files.into_iter().map(of_file).collect()
    }
}
