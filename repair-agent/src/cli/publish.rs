//! How findings go out: saved, printed in the chosen format, and opened in a browser.

use std::path::Path;

use repair_lab::Workspace;
use repair_model::error::Result;
use repair_model::findings::Findings;
use repair_model::options::Selection;

use super::config::Format;
use super::{apply, output};
use crate::report::{RepairRecord, html, messages, sarif, terminal};

/// Where findings go.
pub struct Outlet<'a> {
    /// The one that the user stands in or has named.
    pub workspace: Option<&'a Workspace>,
    /// What `apply` must be told too, to find the results.
    pub selection: &'a Selection,
    /// The form on standard output.
    pub format: Format,
    /// Whether to replace the workspace's record.
    pub saves: bool,
    /// Whether to say how the fixes are applied.
    pub suggests: bool,
    /// Whether to open the page.
    pub opens: bool,
}

impl Outlet<'_> {
    /// Sends `findings` out, and gives their record.
    pub fn publish(&self, findings: &Findings) -> Result<RepairRecord> {
        let record = RepairRecord::new(findings);
        let command = apply::command_line(self.selection);
        // Saved first, so that a script can act on what it reads; but a failure to save must not
        // cost the user the result.
        let saved = self.workspace.filter(|_| self.saves).map(|workspace| {
            let name = workspace.root.file_name().unwrap_or_default();
            let title = name.to_string_lossy();
            let page = html::page(&title, findings, &record.document, &command);
            record.save(&workspace.output, &page)
        });
        match self.format {
            Format::Human => {
                let hint = (matches!(saved, Some(Ok(_))) && self.suggests).then_some(&*command);
                output::print(&terminal::run(findings, &record, hint))?;
            }
            Format::Json => output::print_data(&record.document.to_json())?,
            Format::Messages { has_colours } => {
                let origin = |path: &str| {
                    self.workspace
                        .map(|it| it.origin_of(path))
                        .unwrap_or_default()
                };
                output::print_data(&messages::to_json(findings, &record, has_colours, origin))?;
            }
            Format::Sarif => {
                let folder = self.workspace.and_then(|it| within_repository(&it.root));
                output::print_data(&sarif::to_json(findings, folder.unwrap_or(Path::new(""))))?;
            }
        }
        let page = saved
            .transpose()?
            .filter(|_| self.opens && !findings.is_interrupted);
        // The exit status is about the faults, which a missing browser does not change.
        if let Some(Err(error)) = page.as_deref().map(repair_lab::open_in_browser) {
            output::print_aside(&terminal::note(&error.to_string()));
        }
        Ok(record)
    }
}

/// The way to `root` from the top of its git repository, if it is in one.
fn within_repository(root: &Path) -> Option<&Path> {
    let top = root.ancestors().find(|it| it.join(".git").exists())?;
    root.strip_prefix(top).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples::tree;

    #[test]
    fn a_workspace_may_lie_below_the_top_of_its_repository() {
        let top = tree(&[(".git/HEAD", "")]);
        for folder in ["", "crates/a"] {
            let root = top.path().join(folder);
            assert_eq!(within_repository(&root), Some(Path::new(folder)));
        }
    }
}
