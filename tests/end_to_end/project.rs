//! A package in a temporary folder, and the result of running the tool on it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use itertools::Itertools;
use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

pub struct Project {
    folder: TempDir,
}

/// What a process printed, and how it ended.
pub struct ProcessOutput {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A target folder with the runtime in it.
fn built_runtime() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("runtime");
        let mut command = Command::new(env!("CARGO"));
        command.args(["build", "--target-dir"]).arg(&folder);
        Project::sources_of("examples/leaderboard")
            .run(command, &["--package=contracts-runtime"], "")
            .exits(0);
        folder
    });
    &FOLDER
}

impl Project {
    pub fn empty() -> Self {
        // The space and the accent are there to be in every path.
        Self {
            folder: TempDir::with_prefix("dépôt ").unwrap(),
        }
    }

    /// A library whose `lib.rs` is `source`.
    pub fn library(source: &str) -> Self {
        let project = Self::empty();
        let manifest = "[package]\nname = \"subject\"\nedition = \"2021\"\n[workspace]\n";
        project.write("Cargo.toml", manifest);
        project.write("src/lib.rs", source);
        project
    }

    /// A copy of the tree at `path` in the repository.
    pub fn copy_of(path: &str) -> Self {
        let project = Self::sources_of(path);
        let manifest = fs::read_to_string(project.root().join("Cargo.toml"));
        if manifest.is_ok_and(|it| it.contains("contracts-runtime")) {
            return project.with_runtime_built();
        }
        project
    }

    fn sources_of(path: &str) -> Self {
        let project = Self::empty();
        let runtime = format!("'{}'", repository().join("contracts-runtime").display());
        let mut files = files(&repository().join(path));
        // With no lock, all projects choose the same versions, and one build of the runtime serves them.
        files.remove("Cargo.lock");
        for (name, text) in files {
            let text = text.replace("\"../../contracts-runtime\"", &runtime);
            project.write(&name, &text);
        }
        project
    }

    /// A copy of the tree `name` in `tests/fixtures`.
    pub fn fixture(name: &str) -> Self {
        Self::copy_of(&format!("tests/fixtures/{name}"))
    }

    /// Starts the target folder with the runtime and its dependencies, which take most of a test's time to build.
    pub fn with_runtime_built(self) -> Self {
        let (built, target) = (built_runtime(), self.root().join("target"));
        for entry in WalkDir::new(built).into_iter().map(Result::unwrap) {
            let copy = target.join(entry.path().strip_prefix(built).unwrap());
            if entry.file_type().is_dir() {
                fs::create_dir_all(copy).unwrap();
            } else {
                fs::copy(entry.path(), &copy).unwrap();
                // Cargo judges freshness by these times.
                let time = entry.metadata().unwrap().modified().unwrap();
                let file = fs::File::options().write(true).open(copy).unwrap();
                file.set_modified(time).unwrap();
            }
        }
        self
    }

    pub fn root(&self) -> PathBuf {
        self.folder.path().join("package")
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn append(&self, name: &str, text: &str) {
        self.write(name, &(self.read(name) + text));
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root().join(name)).unwrap()
    }

    /// Every file outside `target`.
    pub fn files(&self) -> BTreeMap<String, String> {
        files(&self.root())
    }

    pub fn repair(&self, arguments: &[&str]) -> ProcessOutput {
        self.piped(arguments, "")
    }

    /// The faults that the tool prints as JSON. It must exit with `status`.
    #[track_caller]
    pub fn faults(&self, arguments: &[&str], status: i32) -> Vec<Value> {
        let output = self.repair(&[arguments, &["--format=json"]].concat());
        output.exits(status).faults()
    }

    /// Asserts that the tool ends in a usage error that has these `words`.
    #[track_caller]
    pub fn refuses(&self, arguments: &[&str], words: &str) {
        self.repair(arguments).exits(2).complains(&[words]);
    }

    pub fn piped(&self, arguments: &[&str], input: &str) -> ProcessOutput {
        self.run(self.tool(), arguments, input)
    }

    /// Starts the tool and does not wait for it.
    pub fn start(&self, arguments: &[&str]) -> Child {
        self.spawn(self.tool(), arguments)
    }

    /// The command that starts the tool.
    pub fn tool(&self) -> Command {
        Command::new(env!("CARGO_BIN_EXE_cargo-repair"))
    }

    pub fn git_apply(&self, diff: &Value) {
        let git = Command::new("git");
        self.run(git, &["apply", "-"], text(diff)).exits(0);
    }

    pub fn git(&self, arguments: &[&str]) {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(["-c", "user.name=test", "-c", "user.email="]);
        self.run(git, arguments, "").exits(0);
    }

    pub fn cargo_test(&self) -> ProcessOutput {
        self.cargo(&["test"])
    }

    pub fn cargo(&self, arguments: &[&str]) -> ProcessOutput {
        self.run(Command::new(env!("CARGO")), arguments, "")
    }

    /// Runs `script`, with `program` as its `$0`.
    #[cfg(unix)]
    pub fn shell(&self, script: &str, program: &Path) -> ProcessOutput {
        let arguments = ["-c", script, program.to_str().unwrap()];
        self.run(Command::new("sh"), &arguments, "")
    }

    /// Runs `command` in the package, with `input` on its standard input.
    pub fn run(&self, command: Command, arguments: &[&str], input: &str) -> ProcessOutput {
        let mut child = self.spawn(command, arguments);
        let stdin = child.stdin.as_mut().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        ProcessOutput::of(child)
    }

    /// Starts `command` in the package.
    pub fn spawn(&self, mut command: Command, arguments: &[&str]) -> Child {
        fs::create_dir_all(self.root()).unwrap();
        command
            .args(arguments)
            .current_dir(self.root())
            .env_remove("CARGO_TARGET_DIR")
            .env_remove("CARGO_PROFILE_DEV_INCREMENTAL")
            .env_remove("RUST_BACKTRACE")
            .env_remove("CARGO_REPAIR_PROPOSER")
            .env("NO_COLOR", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }
}

impl ProcessOutput {
    /// Waits for `child`.
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard output has each of `parts`.
    #[track_caller]
    pub fn prints(&self, parts: &[&str]) {
        assert_contains(&self.stdout, parts);
    }

    /// Asserts that standard error has each of `parts`.
    #[track_caller]
    pub fn complains(&self, parts: &[&str]) {
        assert_contains(&self.stderr, parts);
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn faults(&self) -> Vec<Value> {
        items(&self.json()["faults"]).to_vec()
    }
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[track_caller]
pub fn text(string: &Value) -> &str {
    string.as_str().unwrap()
}

#[track_caller]
pub fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

/// The lines that a fix adds, trimmed and joined by spaces.
pub fn added(fix: &Value) -> String {
    let lines = text(&fix["diff"]).lines();
    let body = lines.filter(|line| !line.starts_with("+++"));
    let added = body.filter_map(|line| line.strip_prefix('+'));
    added.map(str::trim).join(" ")
}

/// `text` as an editor on Windows would save it.
pub fn with_bom_and_crlf(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

fn files(root: &Path) -> BTreeMap<String, String> {
    let entries = WalkDir::new(root).into_iter();
    let mut files = BTreeMap::new();
    for entry in entries.filter_entry(|entry| entry.file_name() != "target") {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let name = path.strip_prefix(root).unwrap().to_str().unwrap();
            let name = name.replace(std::path::MAIN_SEPARATOR, "/");
            files.insert(name, fs::read_to_string(&path).unwrap());
        }
    }
    files
}
