//! What the user asked for, after flags and configuration are merged.

use std::path::PathBuf;
use std::time::Duration;

/// Cargo's own flags: which packages, targets and tests to work on, and how to build them.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct Selection {
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Package to test
    #[arg(short, long = "package", value_name = "SPEC")]
    pub packages: Vec<String>,
    /// Test all packages in the workspace
    #[arg(long)]
    pub workspace: bool,
    /// Test only the library's unit tests
    #[arg(long)]
    pub lib: bool,
    /// Test only this integration test
    #[arg(long = "test", value_name = "NAME")]
    pub tests: Vec<String>,
    /// Features to activate, separated by spaces or commas
    #[arg(short = 'F', long)]
    pub features: Vec<String>,
    /// Activate all features
    #[arg(long)]
    pub all_features: bool,
    /// Do not activate the `default` feature
    #[arg(long)]
    pub no_default_features: bool,
    /// Run without the network
    #[arg(long)]
    pub offline: bool,
    /// Require that Cargo.lock is up to date
    #[arg(long)]
    pub locked: bool,
    /// Number of parallel jobs [default: one per core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
    /// Let tests and generated calls write anywhere and use the network
    #[arg(long)]
    pub no_sandbox: bool,
    /// Run only tests whose names contain one of these
    #[arg(last = true, value_name = "FILTER")]
    pub filters: Vec<String>,
}

/// How one run searches.
#[derive(Debug, Clone)]
pub struct Settings {
    /// Time for the run, counted after the first build.
    pub budget: Duration,
    /// Decides everything that is drawn at random.
    pub seed: u64,
    /// Whether a repair run makes generated calls.
    pub explores: bool,
    /// The functions that generated calls leave out.
    pub ignored: Vec<String>,
    /// The functions that they include although those are unsafe or reach outside the program.
    pub allowed: Vec<String>,
    /// The folders of panic patterns that the package names, and those that the workspace does.
    pub patterns: [Vec<String>; 2],
}
