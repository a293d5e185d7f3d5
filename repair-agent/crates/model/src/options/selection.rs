//! The flags that `cargo test` has too. They are handed to cargo, which gives them their meaning.

use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Which packages, targets and tests to work on, and how to build them.
#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "As for `cargo test`")]
pub struct Selection {
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Package to test
    #[arg(short, long = "package", value_name = "SPEC")]
    pub packages: Vec<String>,
    /// Test all packages in the workspace
    #[arg(long, alias = "all")]
    pub workspace: bool,
    /// Leave a package out of `--workspace`
    #[arg(long, value_name = "SPEC")]
    pub exclude: Vec<String>,
    /// Which targets of those packages.
    #[command(flatten)]
    pub targets: Targets,
    /// Test only what matches this filterset of nextest, which must be installed
    #[arg(short = 'E', long = "filterset", value_name = "EXPR")]
    pub filtersets: Vec<String>,
    /// Features to activate, separated by spaces or commas
    #[arg(short = 'F', long)]
    pub features: Vec<String>,
    /// Activate all features
    #[arg(long)]
    pub all_features: bool,
    /// Do not activate the `default` feature
    #[arg(long)]
    pub no_default_features: bool,
    /// Build with the `release` profile
    #[arg(short, long, conflicts_with = "profile")]
    pub release: bool,
    /// Build with this profile
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// Build for this platform
    #[arg(long = "target", value_name = "TRIPLE")]
    pub platforms: Vec<String>,
    /// Directory for builds and reports
    #[arg(long, value_name = "DIR")]
    pub target_dir: Option<PathBuf>,
    /// Override a value of cargo's configuration
    #[arg(long, value_name = "KEY=VALUE|PATH")]
    pub config: Vec<String>,
    /// Run without the network
    #[arg(long)]
    pub offline: bool,
    /// Require that Cargo.lock is up to date
    #[arg(long)]
    pub locked: bool,
    /// Both `--locked` and `--offline`
    #[arg(long)]
    pub frozen: bool,
    /// All tests run anyway, so this changes nothing
    #[arg(long, hide = true)]
    pub no_fail_fast: bool,
    /// Number of parallel jobs [default: one per core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Let tests and generated calls write anywhere and use the network
    #[arg(long, help_heading = None)]
    pub no_sandbox: bool,
    /// Arguments for the test binaries: filters, `--exact`, `--skip`, `--ignored` and so on
    #[arg(last = true, value_name = "ARGS")]
    pub test_arguments: Vec<String>,
}

/// The choice of targets. With none, cargo makes its own.
#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
pub struct Targets {
    /// Test only the library's unit tests
    #[arg(long)]
    lib: bool,
    /// Test only this binary
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// Test all binaries
    #[arg(long)]
    bins: bool,
    /// Test only this integration test
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// Test all targets that have `test = true`
    #[arg(long)]
    tests: bool,
    /// Test only this example
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// Test all examples
    #[arg(long)]
    examples: bool,
    /// Test only this benchmark
    #[arg(long, value_name = "NAME")]
    bench: Vec<String>,
    /// Test all targets that have `bench = true`
    #[arg(long)]
    benches: bool,
    /// Test all targets, but no doc tests
    #[arg(long)]
    all_targets: bool,
    /// Test only the documentation
    #[arg(long)]
    doc: bool,
}

impl Selection {
    /// The flags that choose packages.
    pub fn package_flags(&self) -> Vec<String> {
        let lists = [("package", &self.packages[..]), ("exclude", &self.exclude)];
        flags(&[("workspace", self.workspace)], &lists)
    }

    /// The flags that say how to build.
    pub fn build_flags(&self) -> Vec<String> {
        let jobs = self.jobs.map(|it| it.to_string());
        let switches = [
            ("all-features", self.all_features),
            ("no-default-features", self.no_default_features),
            ("release", self.release),
            ("offline", self.offline),
            ("locked", self.locked),
            ("frozen", self.frozen),
        ];
        let lists = [
            ("features", &self.features[..]),
            ("profile", self.profile.as_slice()),
            ("target", &self.platforms),
            ("config", &self.config),
            ("jobs", jobs.as_slice()),
        ];
        flags(&switches, &lists)
    }
}

impl Targets {
    /// The flags that make this choice.
    pub fn flags(&self) -> Vec<String> {
        let switches = [
            ("lib", self.lib),
            ("bins", self.bins),
            ("tests", self.tests),
            ("examples", self.examples),
            ("benches", self.benches),
            ("all-targets", self.all_targets),
            ("doc", self.doc),
        ];
        let lists = [
            ("bin", &self.bin[..]),
            ("test", &self.test),
            ("example", &self.example),
            ("bench", &self.bench),
        ];
        flags(&switches, &lists)
    }
}

fn flags(switches: &[(&str, bool)], lists: &[(&str, &[String])]) -> Vec<String> {
    let given = switches.iter().filter(|(_, is_on)| *is_on);
    let mut flags: Vec<_> = given.map(|(name, _)| format!("--{name}")).collect();
    for (name, values) in lists {
        flags.extend(values.iter().map(|value| format!("--{name}={value}")));
    }
    flags
}
