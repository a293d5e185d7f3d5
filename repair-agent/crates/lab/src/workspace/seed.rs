//! The first contents of the lab's target folder.

use std::fs;
use std::path::Path;

use repair_model::error::{IoContext, Result};
use walkdir::WalkDir;

use crate::Lab;
use crate::process::platform;

impl Lab<'_> {
    /// Starts each folder that cargo will build into with the dependencies that the user has built there.
    ///
    /// Sharing their folder would leave patched code in it, to be taken for the user's.
    pub(crate) fn seed_target(&self) -> Result<()> {
        let metadata = &self.workspace.metadata;
        let built = metadata.build_directory.as_ref();
        let built = built.unwrap_or(&metadata.target_directory).as_std_path();
        let profile = match self.selection.profile.as_deref() {
            None if self.selection.release => "release",
            None | Some("dev" | "test") => "debug",
            Some("bench") => "release",
            Some(name) => name,
        };
        let platforms = self.config.platforms.iter().map(String::as_str);
        for folder in platforms.chain([""]).map(|it| Path::new(it).join(profile)) {
            if !self.target.join(&folder).exists() {
                copy_dependencies(&built.join(&folder), &self.target.join(&folder))?;
            }
        }
        Ok(())
    }
}

fn copy_dependencies(built: &Path, target: &Path) -> Result<()> {
    let is_test_binary = |path: &Path| {
        path.parent().is_some_and(|folder| folder.ends_with("deps"))
            && path
                .extension()
                .is_none_or(|ending| ending == "exe" || ending == "o")
    };
    // Dependency lists come last: a copy that is cut short then only causes a rebuild.
    let folders = ["deps", "build", ".fingerprint"].map(|name| WalkDir::new(built.join(name)));
    for entry in folders.into_iter().flatten().flatten() {
        let from = entry.path();
        let to = target.join(from.strip_prefix(built).unwrap_or(from));
        if entry.file_type().is_dir() {
            fs::create_dir_all(&to).during("create", &to)?;
        } else if entry.file_type().is_file() && !is_test_binary(from) {
            // Cargo judges freshness by these times.
            let time = fs::metadata(from).and_then(|it| it.modified());
            time.and_then(|it| platform::copy_dated(from, &to, it))
                .during("copy", from)?;
        }
    }
    Ok(())
}
