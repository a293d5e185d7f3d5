//! The user's browser.

use std::env;
use std::path::Path;

use repair_model::error::{IoContext, Result};

/// Shows the file at `path` in the program that `BROWSER` names, or else in the system's choice.
pub fn open_in_browser(path: &Path) -> Result<()> {
    let opened = match env::var("BROWSER") {
        Ok(browser) if !browser.is_empty() => open::with_detached(path, browser),
        _ => open::that_detached(path),
    };
    opened.during("start a browser for", path)
}
