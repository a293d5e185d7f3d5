use std::fs;
use std::process::Command;

use super::*;
use crate::process::{self, Limits};

/// A library whose tests are laid out in every way. Most call a function named as their item is.
const FILES: [(&str, &str); 7] = [
    ("lib.rs", include_str!("layouts.txt")),
    ("Cargo.toml", ""),
    ("example.rs", "z();\n"),
    (
        "guide.md",
        "# T\n\n```\nfenced();\n```\n\n    indented();\n",
    ),
    (
        "m.rs",
        "// c\n\n\n//! Inner\n//!\n//! ```\n//! m();\n//! ```\n",
    ),
    ("r.rs", "\n\n//! ```\n//! r2();\n//! ```\n"),
    (
        "macros.rs",
        "macro_rules! far { ($n:ident) => {\n/// Text\n///\n///     y();\npub fn $n() {}\n} }",
    ),
];

#[test]
fn each_name_that_rustdoc_gives_leads_to_its_code() {
    let expected = "fenced indented a b b2 c d e e2 f g g2 fenced indented h fenced indented j j2 k m n o p \
                    fenced indented fenced indented r r2 s s2 fenced indented fenced indented v \
                    fenced indented w x y z";
    for (edition, newline) in [("2021", "\n"), ("2024", "\n"), ("2021", "\r\n")] {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in FILES {
            let has_bom = newline == "\r\n" && name == "lib.rs";
            let bom = if has_bom { "\u{feff}" } else { "" };
            let text = format!("{bom}{}{newline}", text.lines().join(newline));
            fs::write(folder.path().join(name), text).unwrap();
        }
        let mut rustdoc = Command::new("rustdoc");
        rustdoc.args(["--test", "lib.rs", "--test-args=--list"]);
        rustdoc.args(["--edition", edition]).current_dir(&folder);
        rustdoc.env("CARGO_MANIFEST_DIR", folder.path());
        let listed = process::capture(rustdoc, Limits::NONE).unwrap().stdout;
        let read = |path: &str| {
            let text = fs::read_to_string(folder.path().join(path)).ok()?;
            Some((path.to_owned(), text.into()))
        };
        let mut called = Vec::new();
        for name in listed.lines().filter_map(|it| it.strip_suffix(": test")) {
            // Its name has the first of two included files, and nothing leads to the second.
            let is_lost = name.starts_with("guide.md - q") && origin(name).unwrap().1 > 7;
            let Some(found) = DocCode::find(name, &read) else {
                assert!(is_lost, "{edition}: {name}");
                continue;
            };
            let code = found.code().join("|");
            let function = code.split('(').next().unwrap().to_owned();
            let item = name.split(' ').nth(2).unwrap();
            let is_own = function.len() > 2 || function.starts_with(item);
            assert!(is_own, "{name}: {code}");
            if !matches!(&*function, "j" | "z") {
                assert_eq!(found.text[found.lines[0].clone()], code, "{name}");
            }
            called.push(function);
        }
        if edition == "2024" {
            called.extend(["fenced", "indented"].map(String::from));
        }
        called.sort();
        assert_eq!(called, expected.split(' ').sorted().collect_vec());
    }
}

#[test]
fn code_is_read_as_rustdoc_compiles_it() {
    for (text, expected) in [
        ("/// ```\n/// a(\n///   é);\n/// ```", Some("a(|  é);")),
        ("\u{feff}//! ~~~\r\n//! a();\r\n//! ~~~\r\n", Some("a();")),
        (
            "/// ```\n/// # a();\n/// #\n///\n/// #[b]\n/// ## c\n/// ```",
            Some(" a();|||#[b]|# c"),
        ),
        ("/// ````\n/// ```\n/// ````", Some("```")),
        (r#"#[doc = "```\na(\"\\n\");\n```"]"#, Some(r#"a("\n");"#)),
        ("/// ```\n#[doc = made!()]\n/// ```", None),
        ("/// ```\n#[cfg_attr(a, doc = \"a();\")]\n/// ```", None),
        ("/// ```\n/// a();\n/// ```\nfn other() {}", None),
    ] {
        let found = DocCode::of(text, 1).map(|it| it.code().join("|"));
        assert_eq!(found.as_deref(), expected, "{text}");
    }
}

#[test]
fn an_edition_or_an_inner_attribute_is_for_the_crate() {
    let blocks = [
        "rust,edition2018\n/// a();",
        "\n/// # #![deny(x)]",
        "\n/// #[a]",
    ];
    let found = blocks.map(|it| DocCode::of(&format!("/// ```{it}\n/// ```"), 1).unwrap());
    let have_attributes = found.map(|it| it.has_crate_attributes());
    assert_eq!(have_attributes, [true, true, false]);
}
