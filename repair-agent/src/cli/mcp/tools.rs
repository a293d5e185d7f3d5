//! What each tool takes, does and says. The comments on the fields are what an agent reads.

use itertools::Itertools;
use repair_core::answers::Reader;
use repair_lab::{Lab, interrupt};
use repair_model::candidate::changes;
use repair_model::error::{Error, Result};
use repair_model::findings::{Change, Findings, Suspect, count};
use repair_model::options::Selection;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use crate::cli::apply;
use crate::flows::values::{self, Question};
use crate::flows::{self, Request};
use crate::report::{self, RecordLock, RepairRecord, agent};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Diagnose {
    /// Run only the tests with this in their names. Fixes are then judged by those alone.
    filter: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Values {
    /// The name of one test, as `diagnose` gives it.
    test: String,
    /// A source file or a test's file, from the workspace root.
    file: String,
    /// From 1. The expressions are evaluated just before the statement on this line.
    line: usize,
    /// Rust expressions that are valid there, such as `self.items.len()` or `&buffer[..n]`. They are borrowed, not moved.
    expressions: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Judge {
    /// A unified diff, whose line numbers may be wrong or missing, or each changed function in full.
    /// It may not change tests, contracts, manifests or build scripts.
    patch: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Apply {
    /// Such as `1.1` from the latest `diagnose`, or `p1` from `judge_patch`.
    id: String,
}

/// A call of one tool.
pub enum Call {
    Diagnose(Diagnose),
    Values(Values),
    Judge(Judge),
    Explore,
    Apply(Apply),
}

/// What later calls refer to.
#[derive(Default)]
pub struct Memory {
    /// The latest diagnosis. Another command may have replaced its record on disk.
    record: Option<RepairRecord>,
    suspects: Vec<Suspect>,
    /// The patches that were judged, each with the number of its faults. The first is `p1`.
    patches: Vec<(Vec<Change>, usize)>,
}

impl Call {
    /// The tests that it works on, where the server was `given` some.
    pub fn selection(&self, given: &Selection) -> Selection {
        let mut selection = given.clone();
        if let Self::Diagnose(Diagnose {
            filter: Some(filter),
        }) = self
        {
            selection
                .test_arguments
                .extend(filter.split_whitespace().map_into());
        }
        selection
    }

    /// Makes it, and gives its answer.
    pub fn make(&self, lab: &Lab<'_>, memory: &mut Memory) -> Result<String> {
        match self {
            Self::Diagnose(_) => diagnose(lab, memory),
            Self::Values(Values {
                test,
                file,
                line,
                expressions,
            }) => {
                let (line, seen) = values::run(
                    lab,
                    &Question {
                        test,
                        file,
                        line: *line,
                        expressions,
                    },
                )?;
                Ok(agent::values(line, expressions, &seen))
            }
            Self::Judge(Judge { patch }) => judge(lab, memory, patch),
            Self::Explore => Ok(agent::faults(&whole(
                lab,
                Request::Explore { fixes: false },
            )?)),
            Self::Apply(Apply { id }) => write(lab, memory, id),
        }
    }
}

/// The findings for `request`, unless it was cut short.
fn whole(lab: &Lab<'_>, request: Request<'_>) -> Result<Findings> {
    let findings = flows::run_in(lab, request)?;
    interrupt::check().map(|()| findings)
}

fn diagnose(lab: &Lab<'_>, memory: &mut Memory) -> Result<String> {
    let findings = whole(lab, Request::Repair)?;
    memory.suspects = findings
        .faults
        .iter()
        .flat_map(|it| it.suspects.clone())
        .collect();
    memory.record = Some(RepairRecord::new(&findings));
    Ok(agent::faults(&findings))
}

fn judge(lab: &Lab<'_>, memory: &mut Memory, text: &str) -> Result<String> {
    let (program, root) = (&lab.program().0, &lab.workspace.root.to_string_lossy());
    let reader = Reader {
        program,
        root,
        suspects: &memory.suspects,
    };
    let parts = reader.patches(text).remove(0);
    let parts =
        parts.map_err(|reason| Error::Usage(format!("the patch is not taken, as {reason}")))?;
    let laid_out = |change| lab.workspace.laid_out(&change).unwrap_or(change);
    let changes = changes(program, &parts)
        .into_iter()
        .map(laid_out)
        .collect_vec();
    let diff = report::unified(&changes, &[]);
    let findings = whole(lab, Request::Check(&diff))?;
    memory.patches.push((changes, findings.faults.len()));
    Ok(agent::verdict(
        &format!("p{}", memory.patches.len()),
        &diff,
        &findings,
    ))
}

fn write(lab: &Lab<'_>, memory: &Memory, id: &str) -> Result<String> {
    let workspace = lab.workspace;
    let number = id
        .strip_prefix('p')
        .and_then(|it| it.parse::<usize>().ok()?.checked_sub(1));
    if let Some((changes, faults)) = number.and_then(|it| memory.patches.get(it)) {
        let _lock = RecordLock::take(&workspace.output)?;
        report::apply_changes(&workspace.root, id, changes)?;
        let files = changes.iter().map(|it| &it.path).join(", ");
        return Ok(match *faults {
            0 => format!("applied {id} to {files}"),
            _ => format!(
                "applied {id} to {files}, though it was judged to have {}",
                count(*faults, "fault")
            ),
        });
    }
    let unknown = || {
        Error::Usage(format!(
            "no fix `{id}`: call `diagnose` or `judge_patch` first"
        ))
    };
    apply::write(
        memory.record.as_ref().ok_or_else(unknown)?,
        workspace,
        &[id],
    )
}
