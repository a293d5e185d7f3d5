//! The few values of cargo's configuration that the lab overrides, and so must carry out itself.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_config2::Config;
use heck::ToShoutySnakeCase;
use itertools::chain;
use repair_model::error::{Error, Result};
use repair_model::options::Selection;
use toml_edit::{DocumentMut, Item};

/// What cargo would use, given its files, the environment and `--config`.
#[derive(Debug)]
pub struct CargoConfig {
    /// The compiler.
    pub rustc: PathBuf,
    /// What runs doc tests.
    pub rustdoc: PathBuf,
    /// What wraps the compiler for the workspace's members.
    pub wrapper: Option<PathBuf>,
    /// The platforms to build for. With none, it is the host.
    pub platforms: Vec<String>,
    /// For each of those and the host: the program and the arguments that stand before a test binary, if any.
    pub runners: BTreeMap<String, Vec<OsString>>,
    /// Those of them that `--config` gives, which no variable overrides, as they are written.
    pub given_runners: BTreeMap<String, Item>,
}

/// The values of `--config`, the last first, for a cargo that runs in `folder`.
struct Given<'a> {
    tables: Vec<DocumentMut>,
    folder: &'a Path,
}

impl CargoConfig {
    /// As it is for a cargo that runs in `folder`.
    pub fn load(folder: &Path, selection: &Selection) -> Result<Self> {
        // Cargo has taken them already, for its metadata.
        let parse = |value: &String| {
            let text = fs::read_to_string(folder.join(value));
            text.as_ref().unwrap_or(value).parse().ok()
        };
        let tables = selection.config.iter().rev().filter_map(parse).collect();
        let given = Given { tables, folder };
        let files = Config::load_with_cwd(folder).map_err(unreadable)?;
        let build = files.build.clone();
        let mut platforms = match given.get(&["build", "target"]) {
            _ if !selection.platforms.is_empty() => selection.platforms.clone(),
            Some(item) => words(item),
            None => (build.target.iter().flatten())
                .map(|it| it.triple().to_owned())
                .collect(),
        };
        let host = files.host_triple().map_err(unreadable)?.to_owned();
        for platform in platforms.iter_mut().filter(|it| *it == "host-tuple") {
            platform.clone_from(&host);
        }
        let (mut runners, mut given_runners) = (BTreeMap::new(), BTreeMap::new());
        for platform in chain!([host], platforms.clone()) {
            let item = given.get(&["target", &platform, "runner"]);
            let runner = match item.map(words).as_deref() {
                Some([program, arguments @ ..]) => {
                    let arguments = arguments.iter().map(OsString::from);
                    chain!([given.program(program).into()], arguments).collect()
                }
                _ => match files.runner(&platform).map_err(unreadable)? {
                    Some(runner) => chain!([runner.path.into()], runner.args).collect(),
                    None => Vec::new(),
                },
            };
            given_runners.extend(item.map(|it| (platform.clone(), it.clone())));
            runners.insert(platform, runner);
        }
        let tool = |name, configured| given.tool(name, configured).unwrap_or(name.into());
        Ok(Self {
            rustc: tool("rustc", build.rustc),
            rustdoc: tool("rustdoc", build.rustdoc),
            wrapper: given.tool("rustc-workspace-wrapper", build.rustc_workspace_wrapper),
            platforms,
            runners,
            given_runners,
        })
    }
}

impl Given<'_> {
    fn get(&self, keys: &[&str]) -> Option<&Item> {
        let mut tables = self.tables.iter().map(DocumentMut::as_item);
        tables.find_map(|table| keys.iter().try_fold(table, |item, key| item.get(key)))
    }

    /// A variable such as `RUSTC` comes before `--config`, and that before the files.
    fn tool(&self, key: &str, configured: Option<PathBuf>) -> Option<PathBuf> {
        let has_variable = std::env::var_os(key.to_shouty_snake_case()).is_some();
        let given = self.get(&["build", key]).and_then(Item::as_str);
        let given = given.filter(|_| !has_variable).map(|it| self.program(it));
        given.or(configured).filter(|it| !it.as_os_str().is_empty())
    }

    /// A bare name is sought on the path.
    fn program(&self, name: &str) -> PathBuf {
        if name.contains(std::path::is_separator) {
            self.folder.join(name)
        } else {
            name.into()
        }
    }
}

/// A list, or a string of words.
fn words(item: &Item) -> Vec<String> {
    let values = item.as_array().into_iter().flatten();
    let listed = values.filter_map(|it| it.as_str());
    let split = item.as_str().into_iter().flat_map(str::split_whitespace);
    listed.chain(split).map(str::to_owned).collect()
}

fn unreadable(error: cargo_config2::Error) -> Error {
    Error::Usage(format!("cannot read cargo's configuration: {error}"))
}

#[test]
fn a_runner_is_found_in_every_form() {
    let in_file = "target.'cfg(target_os = \"wasi\")'.runner = 'wasmtime run'";
    let inline = "target.wasm32-wasip1.runner = 'nice -n 1'";
    for (given, expected) in [
        (None, "wasmtime run"),
        (Some(inline), "nice -n 1"),
        (Some("more.toml"), "node --wasi"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join(".cargo")).unwrap();
        fs::write(folder.path().join(".cargo/config.toml"), in_file).unwrap();
        let more = "[target.wasm32-wasip1]\r\nrunner = ['node', '--wasi']";
        fs::write(folder.path().join("more.toml"), more).unwrap();
        let selection = Selection {
            platforms: vec!["wasm32-wasip1".into()],
            config: Vec::from_iter(given.map(String::from)),
            ..Selection::default()
        };
        let config = CargoConfig::load(folder.path(), &selection).unwrap();
        assert_eq!(config.runners["wasm32-wasip1"].join(" ".as_ref()), expected);
    }
}
