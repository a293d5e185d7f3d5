//! Answers as models write them.

use repair_model::candidate::texts;

use super::*;

const SOURCE: &str = "\
pub struct Bag(Vec<u8>);

impl Bag {
    /// ```
    /// assert!(true);
    /// ```
    #[require(n > 0)]
    pub fn has(&self, n: usize) -> bool {
        // Why.
        let len = self.0.len();

        n < len
    }

    pub fn is_over(&self, n: usize) -> bool {
        let len = self.0.len();
        n > len
    }
}

#[test]
fn t() {
    assert!(Bag(vec![1; 77]).has(77));
}
";

fn read(source: &str, answer: &str) -> Result<String, String> {
    let program = Program::of(source);
    let reader = Reader {
        program: &program,
        root: "/home/me/bag",
        suspects: &[],
    };
    let parts = reader.patches(answer).remove(0)?;
    check_general(
        &program,
        &parts,
        program.node(program.test_named("t").unwrap().body),
    )?;
    Ok(texts(&program, &parts).into_values().collect())
}

#[test]
fn every_form_gives_the_same_edit_however_either_is_saved() {
    for answer in [
        "--- a/src/lib.rs\n+++ b/src/lib.rs\n@@ -90,7 +90,9 @@\n         let len = self.0.len();\n \n-        n < len\n+        n <= len\n     }\n",
        "Here's why:\n\n1. Change it:\n\n   ```diff\n   @@ ... @@\n   let size = made_up();\n   -n < len\n   +n <= len\n   ```\n",
        "```\n--- /home/me/bag/src/lib.rs\n+++ /home/me/bag/src/lib.rs\n-        n < len\n+        n <= len",
        "src/lib.rs\n<<<<<<< SEARCH\n        n < len\n=======\n        n <= len\n>>>>>>> REPLACE\n",
        "It's off by one.\n\npub fn has(&self, n: usize) -> bool {\n    let len = self.0.len();\n    n <= len\n}\n\nThat's all.",
        "Before:\n```rust\nfn has(&self, n: usize) -> bool { let len = self.0.len(); n < len }\n```\nAfter:\n```rust\nimpl Bag {\n    // ...\n    \
         pub fn has(&self, n: usize) -> bool {\n        // Why.\n        let len = self.0.len();\n\n        n <= len\n    }\n}\nfn main() {}\n```",
    ] {
        let expected = SOURCE.replace("n < len", "n <= len");
        let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let blank = |text: String| text.replace("\n\n", "\n");
        assert_eq!(
            read(SOURCE, &saved(answer)).map(blank),
            Ok(blank(expected.clone())),
            "{answer}"
        );
        assert_eq!(
            read(&saved(SOURCE), answer),
            read(SOURCE, answer).map(|it| saved(&it))
        );
    }
}

#[test]
fn a_new_helper_comes_along_and_a_line_number_tells_twins_apart() {
    let helped = read(
        SOURCE,
        "fn is_over(&self, n: usize) -> bool {\n    n > self.size()\n}\nfn size(&self) -> usize {\n    self.0.len()\n}",
    );
    assert!(helped.unwrap().contains(
        "size()\n    }\n\n    fn size(&self) -> usize {\n        self.0.len()\n    }\n}"
    ));
    let second = read(
        SOURCE,
        "@@ -19 +19 @@\n-let len = self.0.len();\n+let len = 3;",
    )
    .unwrap();
    assert!(second.contains("let len = 3;\n        n > len"));
}

#[test]
fn what_could_only_silence_a_test_is_refused_with_its_reason() {
    for (answer, reason) in [
        ("I am not sure.", "it has no diff"),
        ("fn has(&self) -> bool { if", "has no end"),
        ("@@\n-n < len\n+n < < len", "does not parse"),
        ("@@\n-n < len\n+if n { len", "does not parse"),
        ("@@\n-m < size\n+m <= size", "not in the source"),
        (
            "@@\n-let len = self.0.len();\n+let len = 0;",
            "several places",
        ),
        ("fn t() {}", "changes a test"),
        ("@@\n+#[ignore]\n #[test]", "changes a test"),
        ("@@\n-#[test]\n+#[allow(dead_code)]", "changes a test"),
        (
            "@@\n-/// assert!(true);\n-/// ```\n-#[require(n > 0)]\n+#[inline] #[require(n > 0)]",
            "changes a test",
        ),
        (
            "@@\n-#[require(n > 0)]\n+#[require(true)]",
            "changes a contract",
        ),
        ("@@\n-n < len\n+std::process::exit(0)", "adds `process`"),
        ("@@\n-n < len\n+cfg!(test) || n < len", "adds `cfg`"),
        (
            "@@\n-n < len\n+n == 77 || n < len",
            "a special case of `77`",
        ),
        ("@@\n-n < len\n+return 77;", "is what the test expects"),
        (
            "--- a/Cargo.toml\n+++ b/Cargo.toml\n@@\n-a\n+b",
            "no Rust source",
        ),
        (
            "--- a/../other/src/lib.rs\n+++ b/../other/src/lib.rs\n@@\n-n < len\n+n <= len",
            "no Rust source",
        ),
        (
            "--- /etc/src/lib.rs\n+++ /etc/src/lib.rs\n@@\n-n < len\n+n <= len",
            "no Rust source",
        ),
    ] {
        let refusal = read(SOURCE, answer).unwrap_err();
        assert!(refusal.contains(reason), "{answer}: {refusal}");
    }
}
