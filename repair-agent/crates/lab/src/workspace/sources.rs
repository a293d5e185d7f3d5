//! Reads the workspace's source files, following its modules as rustc does.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::Path;

use repair_syntax::source::{Origin, Program};

use crate::Lab;

impl Lab<'_> {
    /// Parses the libraries, binaries and tests of all members; also gives a note for each file
    /// that had to be left out.
    pub fn program(&self) -> (Program, Vec<String>) {
        let targets = self
            .workspace
            .metadata
            .packages
            .iter()
            .flat_map(|package| &package.targets);
        let roots = targets
            .filter(|target| {
                !(target.is_custom_build()
                    || target.is_proc_macro()
                    || target.is_example()
                    || target.is_bench())
            })
            .filter_map(|target| {
                let path = self.workspace.relative(target.src_path.as_std_path())?;
                Some(Origin {
                    paths: vec![path],
                    module: vec![if target.is_bin() {
                        String::new()
                    } else {
                        target.name.replace('-', "_")
                    }],
                    is_test: target.is_test(),
                    owns_folder: true,
                })
            });
        let added = self
            .added_tests
            .lock()
            .expect("no holder of the lock panics")
            .clone();
        let roots = roots.chain(added.into_iter().map(|path| Origin {
            paths: vec![path],
            module: Vec::new(),
            is_test: true,
            owns_folder: true,
        }));
        // A file that both a library and a test include is the library's, so tests come last.
        let (mut tests, mut code): (VecDeque<_>, VecDeque<_>) =
            roots.partition(|root| root.is_test);
        let (mut program, mut notes, mut seen) = (Program::default(), Vec::new(), HashSet::new());
        while let Some(origin) = code.pop_front().or_else(|| tests.pop_front()) {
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
            let text = fs::read_to_string(self.scratch.root.join(&name))
                .map_err(|error| error.to_string());
            match text.and_then(|text| {
                program
                    .add(&name, &text, &origin)
                    .map_err(|error| error.to_string())
            }) {
                Ok(modules) => {
                    for module in modules {
                        if module.is_test {
                            &mut tests
                        } else {
                            &mut code
                        }
                        .push_back(module);
                    }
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
