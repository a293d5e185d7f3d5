//! Inferred contracts as a patch, and as JSON.

use std::fs;
use std::path::{Path, PathBuf};

use repair_mining::infer::{Attribute, Inference, ProposedClause};
use repair_model::error::{IoContext, Result, unless_absent};
use serde_json::json;

use super::document::VERSION;
use super::{atomic, diff};

const PATCH: &str = "infer.patch";

/// Replaces the patch in `folder`, and gives its path. With nothing to propose, none is left.
pub fn save(folder: &Path, inference: &Inference) -> Result<Option<PathBuf>> {
    let path = folder.join(PATCH);
    if !inference.changes.is_empty() {
        atomic::write(&path, &diff::unified(&inference.changes, &[]))?;
        return Ok(Some(path));
    }
    unless_absent(fs::remove_file(&path)).during("remove", &path)?;
    Ok(None)
}

/// The document that `--format json` prints.
pub fn to_json(inference: &Inference) -> String {
    let entry = |ProposedClause { clause, path, line }: &ProposedClause| {
        json!({
            "kind": clause.kind,
            "item": clause.item,
            "location": { "file": path, "line": line },
            "condition": (!clause.condition.is_empty()).then_some(&clause.condition),
            "evidence": clause.evidence,
        })
    };
    let (laws, contracts): (Vec<_>, Vec<_>) =
        (inference.proposals.iter()).partition(|it| it.clause.kind == Attribute::Law);
    let document = json!({
        "version": VERSION,
        "contracts": Vec::from_iter(contracts.into_iter().map(entry)),
        "laws": Vec::from_iter(laws.into_iter().map(entry)),
        "diff": diff::unified(&inference.changes, &[]),
        "notes": inference.notes,
    });
    format!("{document:#}\n")
}
