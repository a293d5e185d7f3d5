//! The runtime as a dependency: of the scratch copy, and in the patch.

use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use repair_lab::{Lab, LibraryTarget};
use repair_mining::infer::manifest::Dependency;
use repair_model::error::{Error, IoContext, Result};
use repair_model::findings::Change;
use repair_syntax::source::{File, Program};

/// Where the runtime comes from.
pub struct Runtime {
    workspace: PathBuf,
    /// Its folder, and whether the user named that by a relative path.
    folder: Option<(PathBuf, bool)>,
}

impl Runtime {
    pub fn new(workspace: &Path, folder: Option<&Path>) -> Result<Self> {
        let find = |folder: &Path| {
            let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
            let manifest: toml_edit::DocumentMut = manifest.parse().unwrap_or_default();
            let package = manifest.get("package");
            let name = package.and_then(|table| table.get("name")?.as_str());
            if name != Some("contracts-runtime") {
                return Err(Error::Usage(format!(
                    "`--runtime-path` must name the folder of the package `contracts-runtime`, and `{}` is not",
                    folder.display()
                )));
            }
            let absolute = folder.canonicalize().during("find", folder)?;
            Ok((absolute, folder.is_relative()))
        };
        Ok(Self {
            folder: folder.map(find).transpose()?,
            workspace: workspace.canonicalize().during("find", workspace)?,
        })
    }

    /// Makes the copy of `library` depend on it.
    pub fn install(&self, lab: &Lab<'_>, program: &Program, library: &LibraryTarget) -> Result<()> {
        let path = self.folder.as_ref().map(|(it, _)| it.to_string_lossy());
        let dependency = Dependency {
            path: path.as_deref(),
            is_no_std: is_no_std(lab, program, library),
        };
        lab.edit_manifest(library, |text| dependency.edit(text))
    }

    /// The same for the user's manifest, unless that has the dependency.
    pub fn change(
        &self,
        lab: &Lab<'_>,
        program: &Program,
        library: &LibraryTarget,
    ) -> Result<Option<Change>> {
        let path = match &self.folder {
            Some((folder, true)) => Some(relative(&self.workspace.join(&library.folder), folder)),
            Some((folder, false)) => Some(folder.to_string_lossy().into_owned()),
            None => None,
        };
        let dependency = Dependency {
            path: path.as_deref(),
            is_no_std: is_no_std(lab, program, library),
        };
        let before = lab.manifest(library)?;
        Ok(dependency.edit(&before).map(|edit| Change {
            path: library.manifest_path(),
            before: before.into(),
            edits: vec![edit],
        }))
    }

    /// Explains `error`, which came of the first build with the dependency.
    pub fn explain(&self, error: Error) -> Error {
        let Error::Build(complaint) = error else {
            return error;
        };
        let remedy = match self.folder {
            _ if complaint.contains("--locked") => {
                "; a new dependency changes `Cargo.lock`, so leave out `--locked`"
            }
            None => "; `--runtime-path DIR` takes it from a folder",
            Some(_) => "",
        };
        Error::Usage(format!(
            "cargo cannot add `contracts-runtime`{remedy}\n\n{complaint}"
        ))
    }
}

/// The file at which `library` starts.
pub fn root<'a>(lab: &Lab<'_>, program: &'a Program, library: &LibraryTarget) -> Option<&'a File> {
    program.file(&lab.root_of(library)?)
}

/// Whether it is `no_std` under any choice of features.
fn is_no_std(lab: &Lab<'_>, program: &Program, library: &LibraryTarget) -> bool {
    let file = root(lab, program, library).and_then(|it| syn::parse_file(&it.text).ok());
    let mut attributes = file.into_iter().flat_map(|it| it.attrs);
    attributes.any(|attribute| match attribute.meta {
        syn::Meta::List(list) if list.path.is_ident("cfg_attr") => {
            let mut tokens = list.tokens.into_iter();
            tokens.any(|token| token.to_string() == "no_std")
        }
        meta => meta.path().is_ident("no_std"),
    })
}

/// The way from the folder `from` to `to`, as a manifest spells it.
fn relative(from: &Path, to: &Path) -> String {
    let pairs = from.components().zip(to.components());
    let shared = pairs.take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let steps = up.chain(to.components().skip(shared));
    steps.map(|it| it.as_os_str().to_string_lossy()).join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_starts_at_the_packages_folder() {
        let way = |from: &str, to: &str| relative(from.as_ref(), to.as_ref());
        assert_eq!(way("/a/b/member/", "/a/c/runtime"), "../../c/runtime");
        assert_eq!(way("/a/", "/a/runtime"), "runtime");
    }
}
