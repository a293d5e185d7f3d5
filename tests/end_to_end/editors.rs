//! Compiler messages, `watch`, and a real rust-analyzer.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};

use crate::project::{Project, items, text, with_bom_and_crlf};

const PATIENCE: Duration = Duration::from_secs(180);

const ADULT: &str = "\
pub fn is_adult(age: u8) -> bool {
    age > 18
}

#[test]
fn ages() {
    assert_eq!([17, 18, 19].map(is_adult), [false, true, true]);
}
";

/// A child that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// All that `read` gives, so that a test can stop waiting for it.
fn listen<T: Send + 'static>(read: impl Iterator<Item = T> + Send + 'static) -> Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || read.map(|it| sender.send(it)).all(|it| it.is_ok()));
    receiver
}

#[track_caller]
fn wait_for<T>(heard: &Receiver<T>, is_wanted: impl FnMut(&T) -> bool) -> T {
    let mut all = std::iter::from_fn(|| heard.recv_timeout(PATIENCE).ok());
    all.find(is_wanted).expect("it never came")
}

#[test]
fn a_fault_is_a_message_of_cargo_and_its_fix_outlives_a_reformatting() {
    let source = with_bom_and_crlf(ADULT);
    let project = Project::library(&source);
    let run = project.repair(&["--message-format=json"]).exits(3);
    let messages = cargo_metadata::Message::parse_stream(run.stdout.as_bytes());
    let [message, end] = messages.map(Result::unwrap).collect_array().unwrap();
    assert!(matches!(end, cargo_metadata::Message::BuildFinished(it) if !it.success));
    let cargo_metadata::Message::CompilerMessage(message) = message else {
        panic!("{message:?}");
    };
    assert_eq!(
        (&*message.target.name, message.message.spans[0].line_start),
        ("subject", 7)
    );

    let report: Value = project.read("target/repair/report.json").parse().unwrap();
    let edit = &report["faults"][0]["fixes"][0]["edits"][0];
    let [start, end] = ["start", "end"].map(|it| edit[it].as_u64().unwrap() as usize);
    let fixed = [&source[..start], text(&edit["text"]), &source[end..]].concat();
    assert_eq!(fixed, source.replace("age > 18", "age >= 18"));

    let moved = format!(
        "// Ages.\n{}",
        ADULT.replace("{\n    age > 18\n}", "{ age>18 }")
    );
    project.write("src/lib.rs", &moved);
    project.repair(&["apply", "1.1"]).exits(0);
    assert_eq!(
        project.read("src/lib.rs"),
        moved.replace("age>18", "age>=18")
    );
}

#[test]
fn watch_drops_a_stale_run_and_outlives_code_that_does_not_build() {
    let project = Project::library("#[test] fn waits() { std::thread::park() }");
    let mut watch = Running(project.start(&["watch", "--message-format=json"]));
    let lines =
        |stream: Box<dyn Read + Send>| listen(BufReader::new(stream).lines().map_while(Result::ok));
    let results = lines(Box::new(watch.0.stdout.take().unwrap()));
    let progress = lines(Box::new(watch.0.stderr.take().unwrap()));

    wait_for(&progress, |it| it.contains("Testing 1 test"));
    project.write("src/lib.rs", "fn half_typed(");
    wait_for(&progress, |it| it.contains("this run is dropped"));
    wait_for(&progress, |it| it.contains("does not build"));
    wait_for(&results, |it| it.contains("unclosed delimiter"));
    wait_for(&results, |it| it.contains(r#""success":false"#));
    project.write("src/lib.rs", ADULT);
    let first = wait_for(&results, |it| it.contains("compiler-message"));
    assert!(first.contains("fails `ages`"), "{first}");
    project.write("src/lib.rs", &ADULT.replace("age >", "age >="));
    wait_for(&results, |it| it.contains(r#""success":true"#));
}

fn uri(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b' ');
    format!(
        "file://{}",
        utf8_percent_encode(path.to_str().unwrap(), ESCAPED)
    )
}

fn read_message(stream: &mut impl BufRead) -> Option<Value> {
    let headers = stream
        .lines()
        .map_while(Result::ok)
        .take_while(|it| !it.is_empty());
    let length = headers
        .filter_map(|it| it.strip_prefix("Content-Length: ")?.parse().ok())
        .last()?;
    let mut body = vec![0; length];
    stream.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

#[test]
#[ignore = "needs `RUST_ANALYZER` to name that program"]
fn rust_analyzer_offers_the_fix_as_a_quick_fix() {
    let project = Project::copy_of("examples/sorted-set");
    project.cargo(&["test", "--no-run"]).exits(0);
    let program = std::env::var_os("RUST_ANALYZER").unwrap();
    let mut server = Running(project.spawn(Command::new(program), &[]));
    let (mut input, output) = server.0.stdin.take().zip(server.0.stdout.take()).unwrap();
    let _log = listen(
        BufReader::new(server.0.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok),
    );
    let mut output = BufReader::new(output);
    let heard = listen(std::iter::from_fn(move || read_message(&mut output)));
    let mut send = |id: Option<u8>, method: &str, params: Value| {
        let mut message = json!({ "jsonrpc": "2.0", "method": method, "params": params });
        id.into_iter().for_each(|id| message["id"] = json!(id));
        let body = message.to_string();
        write!(input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    };

    let command = [env!("CARGO_BIN_EXE_cargo-repair"), "--message-format=json"];
    let actions =
        json!({ "codeActionLiteralSupport": { "codeActionKind": { "valueSet": ["quickfix"] } } });
    send(
        Some(1),
        "initialize",
        json!({
            "rootUri": uri(&project.root()),
            "capabilities": { "textDocument": { "codeAction": actions } },
            // All else that it would load has no bearing on the fix.
            "initializationOptions": {
                "check": { "overrideCommand": command },
                "cargo": { "buildScripts": { "enable": false }, "sysroot": null },
                "procMacro": { "enable": false },
                "cachePriming": { "enable": false },
                "diagnostics": { "enable": false },
            },
        }),
    );
    wait_for(&heard, |it| it["id"] == 1 && it["method"].is_null());
    send(None, "initialized", json!({}));
    let shown = wait_for(&heard, |it| {
        it["params"]["diagnostics"]
            .to_string()
            .contains("precondition violated")
    });
    let file = &shown["params"]["uri"];
    let mut diagnostics = items(&shown["params"]["diagnostics"]).iter();
    let fault = diagnostics.find(|it| it["severity"] == 1).unwrap();
    assert_eq!(
        [&fault["source"], &fault["code"]],
        ["repair", "precondition"]
    );

    // The fix is offered where it would go, which is marked by a hint.
    let mut hints = items(&shown["params"]["diagnostics"]).iter();
    let hint = hints.find(|it| text(&it["message"]).starts_with("fix 1.1"));
    let hint = hint.unwrap_or_else(|| panic!("{shown:#}"));
    let question = json!({
        "textDocument": { "uri": file },
        "range": hint["range"],
        "context": { "diagnostics": [hint], "only": ["quickfix"] },
    });
    // The server declines a question while it is still loading.
    let answers = (2..100).map(|id| {
        send(Some(id), "textDocument/codeAction", question.clone());
        wait_for(&heard, |it| it["id"] == id && it["method"].is_null())
    });
    let answer = answers
        .into_iter()
        .find(|it| it["error"].is_null())
        .unwrap();
    let fix = items(&answer["result"])
        .iter()
        .find(|it| it["isPreferred"] == true)
        .unwrap_or_else(|| panic!("{answer:#}"));
    assert!(
        text(&fix["title"]).starts_with("fix 1.1 (likely): call `self.start()`"),
        "{fix}"
    );

    let mut source = project.read("src/lib.rs");
    for edit in items(&fix["edit"]["changes"][text(file)]).iter().rev() {
        let [start, end] = ["start", "end"].map(|end| {
            let [line, column] =
                ["line", "character"].map(|it| edit["range"][end][it].as_u64().unwrap() as usize);
            source
                .split_inclusive('\n')
                .take(line)
                .map(str::len)
                .sum::<usize>()
                + column
        });
        source.replace_range(start..end, text(&edit["newText"]));
    }
    project.write("src/lib.rs", &source);
    project.cargo_test().exits(0);
}
