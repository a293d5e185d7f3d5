//! Reads a repository's history with the `git` program, and never writes to the repository or its checkout.

mod revision;

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use repair_model::commit::{Commit, Touched};
use repair_model::error::{Error, IoContext, Result};

use crate::process::{self, Limits};

pub use revision::Revision;

/// The repository around the working folder.
#[derive(Debug)]
pub struct Repository {
    /// Whether its history is cut off.
    pub is_shallow: bool,
}

/// The commits of a range, newest first.
#[derive(Debug)]
pub struct Log(Stream);

/// Gives the contents of files by their hashes.
#[derive(Debug)]
pub struct Blobs(Stream);

#[derive(Debug)]
struct Stream {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Repository {
    /// Finds it as git does.
    pub fn open() -> Result<Self> {
        match answer(&["rev-parse", "--is-shallow-repository"])? {
            Ok(word) => Ok(Self {
                is_shallow: word == "true",
            }),
            Err(complaint) => Err(Error::Usage(format!(
                "`history` needs a git repository: {complaint}"
            ))),
        }
    }

    /// How many commits `range` has; `None` if it is `HEAD` and nothing has been committed.
    pub fn count(&self, range: &str) -> Result<Option<usize>> {
        match answer(&["rev-list", "--count", "--end-of-options", range, "--"])? {
            Ok(count) => Ok(count.parse().ok()),
            Err(_) if range == "HEAD" && answer(&["rev-parse", "--verify", "HEAD"])?.is_err() => {
                Ok(None)
            }
            Err(complaint) => Err(Error::Usage(format!(
                "`{range}` is no range of commits: {complaint}"
            ))),
        }
    }

    /// Walks `range`.
    pub fn log(&self, range: &str) -> Result<Log> {
        let walk = ["log", "--find-renames"];
        let format = ["-z", "--raw", "--no-abbrev", "--format=%H %P%x00%s"];
        // The user's configuration may say otherwise.
        let plain = [
            "--root",
            "--no-relative",
            "--no-show-signature",
            "--no-color",
            "--encoding=UTF-8",
            "--ignore-submodules=none",
        ];
        let range = ["--end-of-options", range, "--"];
        Stream::start(&[&walk[..], &format, &plain, &range].concat()).map(Log)
    }

    /// Writes the files of `commit` into the empty `folder`, and gives the top of them.
    ///
    /// It uses an index of its own, and runs no hook. `git archive` would leave out what is not to be published.
    pub fn export(&self, commit: &str, folder: &Path) -> Result<PathBuf> {
        let folder = dunce::canonicalize(folder).during("find", folder)?;
        let top = folder.join("source");
        fs::create_dir(&top).during("create", &top)?;
        let mut command = git(&[]);
        for key in ["sparseCheckout", "splitIndex", "fsmonitor", "autocrlf"] {
            command.args(["-c", &format!("core.{key}=false")]);
        }
        command.args(["-c", &format!("core.hooksPath={}", folder.display())]);
        command.args([
            "read-tree",
            "--reset",
            "-u",
            "--no-recurse-submodules",
            commit,
        ]);
        command.env("GIT_INDEX_FILE", folder.join("index"));
        command.env("GIT_WORK_TREE", &top);
        let finished = process::capture(command, Limits::NONE)?;
        if finished.passed() {
            Ok(top)
        } else {
            let complaint = finished.stderr.trim_end();
            Err(Error::Failed(format!(
                "cannot check out {commit}: {complaint}"
            )))
        }
    }

    /// Starts a reader of contents.
    pub fn blobs(&self) -> Result<Blobs> {
        Stream::start(&["cat-file", "--batch"]).map(Blobs)
    }
}

impl Log {
    /// The next commit, until there is none.
    pub fn next(&mut self) -> Result<Option<Commit>> {
        let commit = read_commit(&mut self.0.output).during("read from", "git")?;
        if commit.is_none() && !self.0.child.wait().during("wait for", "git")?.success() {
            return Err(Error::Failed(
                "git could not read the whole history; `git fsck` may say why".to_owned(),
            ));
        }
        Ok(commit)
    }
}

impl Blobs {
    /// The contents that `id` names; `None` if the clone lacks them, or they have more than `most` bytes.
    pub fn read(&mut self, id: &str, most: usize) -> Result<Option<Vec<u8>>> {
        let Stream { child, output } = &mut self.0;
        let mut exchange = || {
            let input = child.stdin.as_mut().expect("the input is piped");
            input.write_all(format!("{id}\n").as_bytes())?;
            let header = field(output, b'\n')?;
            let Some(Ok(length)) = header.rsplit(' ').next().map(str::parse::<usize>) else {
                return Ok(None);
            };
            let (mut contents, mut bytes) = (output.by_ref().take(length as u64), Vec::new());
            if length <= most {
                contents.read_to_end(&mut bytes)?;
            }
            io::copy(&mut contents, &mut io::sink())?;
            field(output, b'\n').map(|_| (length <= most).then_some(bytes))
        };
        exchange().during("read from", "git")
    }
}

impl Stream {
    fn start(arguments: &[&str]) -> Result<Self> {
        let mut command = git(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn().during("run", "git")?;
        let output = BufReader::new(child.stdout.take().expect("the output is piped"));
        Ok(Self { child, output })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn git(arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    // A partial clone would go to the network for each file that it lacks.
    command.args(arguments).env("GIT_NO_LAZY_FETCH", "1");
    command
}

/// What git prints, or else its complaint.
fn answer(arguments: &[&str]) -> Result<Result<String, String>> {
    let finished = process::capture(git(arguments), Limits::NONE)?;
    let headline = finished.stderr.lines().next().unwrap_or_default();
    Ok(if finished.passed() {
        Ok(finished.stdout.trim().to_owned())
    } else {
        Err(headline.trim_start_matches("fatal: ").to_owned())
    })
}

/// Reads the hashes, the subject, and then one `:mode mode hash hash status` with its paths for each file.
fn read_commit(input: &mut impl BufRead) -> io::Result<Option<Commit>> {
    let header = field(input, 0)?;
    let mut hashes = header.split_whitespace();
    let Some(id) = hashes.next() else {
        return Ok(None);
    };
    let mut commit = Commit {
        id: id.to_owned(),
        parents: hashes.count(),
        subject: field(input, 0)?,
        files: Vec::new(),
    };
    while matches!(input.fill_buf()?.first(), Some(b'\n' | b':')) {
        let entry = field(input, 0)?;
        let words: Vec<_> = entry.split_whitespace().collect();
        let blob = |at: usize| {
            let hash = *words.get(at)?;
            hash.contains(|digit| digit != '0').then(|| hash.to_owned())
        };
        let is_renamed = words.get(4).is_some_and(|it| it.starts_with('R'));
        let renamed_from = is_renamed.then(|| field(input, 0)).transpose()?;
        commit.files.push(Touched {
            renamed_from,
            path: field(input, 0)?,
            blobs: [blob(2), blob(3)],
        });
    }
    Ok(Some(commit))
}

fn field(input: &mut impl BufRead, end: u8) -> io::Result<String> {
    let mut bytes = Vec::new();
    input.read_until(end, &mut bytes)?;
    Ok(String::from_utf8_lossy(bytes.strip_suffix(&[end]).unwrap_or(&bytes)).into_owned())
}
