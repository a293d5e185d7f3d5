//! Reads the workspace's source files, following its modules as rustc does.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::Path;

use cargo_metadata::{DependencyKind, Package, Target};
use repair_syntax::source::{Origin, Program};

use crate::{Lab, locked};

/// What a build script depends on if it compiles code of another language.
const NATIVE_BUILDERS: [&str; 3] = ["autotools", "cc", "cmake"];

impl Lab<'_> {
    /// Parses the libraries, binaries, build scripts and tests of all members; also gives a note for
    /// each file that had to be left out.
    pub fn program(&self) -> (Program, Vec<String>) {
        let (mut program, mut notes, mut seen) = (Program::default(), Vec::new(), HashSet::new());
        // A file that a library shares with a build script or a test is the library's, so those come later.
        let [mut code, mut scripts, mut tests] = [(); 3].map(|()| VecDeque::new());
        for package in &self.workspace.metadata.packages {
            for target in &package.targets {
                let Some(path) = self.workspace.relative(target.src_path.as_std_path()) else {
                    continue;
                };
                let origin = root(target, &path);
                // Flags may select the tests of an example or a benchmark.
                let has_tests =
                    target.test || target.is_test() || !self.selection.targets.flags().is_empty();
                if target.is_custom_build() && builds_native_code(package) {
                    notes.push(format!(
                        "no fix was sought in `{path}`, as each try would compile its native code again"
                    ));
                    continue;
                } else if target.is_custom_build() || target.is_proc_macro() {
                    program.mark_build_tool(&origin.module[0]);
                    scripts.push_back(origin);
                } else if !origin.is_test {
                    code.push_back(origin);
                } else if has_tests {
                    tests.push_back(origin);
                }
                if has_tests {
                    program.name_root(&target.name, &path);
                }
            }
        }
        let added = locked(&self.added_tests).clone();
        tests.extend(added.into_iter().map(|path| Origin {
            paths: vec![path],
            module: Vec::new(),
            is_test: true,
            owns_folder: true,
        }));
        while let Some(origin) = (code.pop_front())
            .or_else(|| scripts.pop_front())
            .or_else(|| tests.pop_front())
        {
            let mut paths = origin.paths.iter();
            let Some(path) = paths.find(|it| self.scratch.root.join(it).is_file()) else {
                continue;
            };
            let name = self.name_of(path);
            if name.is_none() && !origin.is_test {
                notes.push(format!(
                    "no fix was sought in `{path}`, which leads out of the workspace"
                ));
            }
            let Some(name) = name.filter(|name| seen.insert(name.clone())) else {
                continue;
            };
            let added = match fs::read_to_string(self.scratch.root.join(&name)) {
                Ok(text) => (program.add(&name, &text, &origin)).map_err(|it| it.to_string()),
                Err(error) => Err(error.to_string()),
            };
            match added {
                Ok(modules) => {
                    let (of_tests, others): (Vec<_>, Vec<_>) =
                        modules.into_iter().partition(|it| it.is_test);
                    tests.extend(of_tests);
                    code.extend(others);
                }
                Err(cause) => notes.push(format!(
                    "no fix was sought in `{name}`, which could not be read: {cause}"
                )),
            }
        }
        (program, notes)
    }

    /// The name in `Program` of a path that a test printed.
    pub fn name_of(&self, path: &str) -> Option<String> {
        self.scratch.name_of(Path::new(path))
    }
}

/// How the file at `path` starts `target`.
fn root(target: &Target, path: &str) -> Origin {
    Origin {
        paths: vec![path.to_owned()],
        module: vec![if target.is_bin() {
            String::new()
        } else {
            target.name.replace('-', "_")
        }],
        is_test: target.is_test() || target.is_example() || target.is_bench(),
        owns_folder: true,
    }
}

fn builds_native_code(package: &Package) -> bool {
    package.dependencies.iter().any(|dependency| {
        dependency.kind == DependencyKind::Build
            && NATIVE_BUILDERS.contains(&dependency.name.as_str())
    })
}
