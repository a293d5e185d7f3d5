//! Reads the reports to merge, and tells whether they belong together.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use itertools::Itertools;
use repair_model::error::{Error, Result};
use repair_model::options::Shard;

use crate::report::document::Document;
use crate::report::text::list;

/// More missing shards than this are counted and not named.
const MOST_NAMED: usize = 8;

/// The report of one run.
#[derive(Debug)]
pub struct Report {
    /// As the user named it.
    pub path: PathBuf,
    /// Its contents.
    pub document: Document,
}

impl Report {
    /// The fingerprint of each source file by its path, if it has them.
    pub fn sources(&self) -> Option<&BTreeMap<String, String>> {
        let shard = self.document.shard.as_ref();
        shard.map(|it| &it.sources).filter(|it| !it.is_empty())
    }

    /// The refusal to merge it with `other`, which had another text in `file`.
    pub fn differs_from(&self, other: &Self, file: &str) -> Error {
        Error::Usage(format!(
            "`{}` and `{}` are from different sources: `{file}` differs",
            self.path.display(),
            other.path.display()
        ))
    }

    fn shard(&self) -> Option<Shard> {
        self.document.shard.as_ref().map(|it| it.id)
    }
}

/// The distinct reports at `paths`, in an order that does not depend on theirs.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Report>> {
    let mut reports = BTreeMap::new();
    for path in paths.iter().cloned() {
        let json = fs::read(&path)
            .map_err(|error| Error::Usage(format!("cannot read `{}`: {error}", path.display())))?;
        let document = Document::parse(&path, &json)?;
        let report = Report { path, document };
        reports.insert((report.shard(), report.document.to_json()), report);
    }
    Ok(reports.into_values().collect())
}

/// Refuses `reports` that do not belong together. Gives their notes, and one on what is missing.
pub fn compare(reports: &[Report]) -> Result<Vec<String>> {
    let known = reports.iter().filter_map(|it| Some((it, it.sources()?)));
    for ((first, ours), (second, theirs)) in known.tuple_windows() {
        let mut files = ours.keys().chain(theirs.keys());
        if let Some(file) = files.find(|&it| ours.get(it) != theirs.get(it)) {
            return Err(first.differs_from(second, file));
        }
    }
    let shards = Vec::from_iter(reports.iter().filter_map(|it| Some((it, it.shard()?))));
    let mut pairs = shards.iter().tuple_windows();
    if let Some(((first, ours), (second, theirs))) = pairs.find(|(a, b)| a.1.of != b.1.of) {
        return Err(Error::Usage(format!(
            "`{}` is shard {ours} and `{}` is shard {theirs}: they are from different searches",
            first.path.display(),
            second.path.display()
        )));
    }

    let mut notes = notes(reports);
    // A run whose tests all pass reads no source, so it has no fingerprints to compare.
    if reports.iter().any(|it| it.sources().is_some()) {
        let passing = shards.iter().filter(|(it, _)| it.sources().is_none());
        notes.extend(passing.map(|(_, shard)| {
            format!("the tests passed in shard {shard}: it had another source, or they are flaky")
        }));
    }
    notes.extend(missing(&shards.iter().map(|&(_, it)| it).collect_vec()));
    Ok(notes)
}

/// Each note once, with the name of its report unless all have it.
fn notes(reports: &[Report]) -> Vec<String> {
    let all_have = |note| {
        reports
            .iter()
            .all(|report| report.document.notes.contains(note))
    };
    let all = reports.iter().flat_map(|report| {
        let notes = report.document.notes.iter();
        notes.map(move |note| match report.shard() {
            _ if all_have(note) => note.clone(),
            Some(shard) => format!("in shard {shard}, {note}"),
            None => format!("in `{}`, {note}", report.path.display()),
        })
    });
    all.unique().collect()
}

fn missing(present: &[Shard]) -> Option<String> {
    let of = present.first()?.of;
    let all = (1..=of).map(|number| Shard { number, of });
    let what = match &all.filter(|it| !present.contains(it)).collect_vec()[..] {
        [] => return None,
        [only] => format!("shard {only} is"),
        many if many.len() > MOST_NAMED => format!("{} of {of} shards are", many.len()),
        few => format!("shards {} are", list(few)),
    };
    Some(format!(
        "{what} missing, so there may be more faults or better fixes"
    ))
}
