use itertools::Itertools;
use regex::{Captures, Regex};
use repair_model::findings::{Arrow, Diagram, Place, Reading, Reproducer, ShadedFunction};

use super::*;
use crate::report::samples::{change, fault, findings};

fn html(findings: &Findings) -> String {
    let document = Document::new(findings);
    page("demo", findings, &document, "cargo repair apply")
}

fn captures(html: &str, pattern: &str) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let words = |groups: Captures<'_>| {
        let matched = groups.iter().skip(1).flatten();
        matched.map(|group| group.as_str()).join(" ")
    };
    pattern.captures_iter(html).map(words).collect()
}

fn arrow(ends: (usize, usize), call: &str, is_failing: bool) -> Arrow {
    let calls = vec![(call.to_owned(), is_failing)];
    Arrow { ends, calls }
}

/// A run with something of every kind to show, and `word` in each text of it.
fn full_of(word: &str) -> Findings {
    let (text, own) = (format!("/* {word} */ x\n"), || word.to_owned());
    let mut fault = fault(&text, "x", [change(word, &text, &[("x", word)])]);
    fault.message = format!("{word}\n{word}");
    (fault.place.path, fault.label) = (own(), Some(own()));
    (fault.tests, fault.explanation) = (vec![own()], vec![format!("`{word}`")]);
    fault.link = Some(format!("https://example.org/{word}"));
    fault.reproducer = Some(Reproducer {
        folder: own(),
        name: own(),
        text: text.clone(),
    });
    let fix = &mut fault.fixes[0];
    (fix.summary, fix.strategy, fix.evidence) = (own(), own(), vec![own()]);
    let insight = Insight {
        functions: vec![ShadedFunction {
            title: own(),
            place: fault.place.clone(),
            sites: vec![(0, 1.0)],
        }],
        states: Some(States {
            place: fault.place.clone(),
            failing: vec![own()],
            passing: vec![own()],
            recorded: 1,
            readings: vec![Reading {
                term: own(),
                values: vec![own(), String::new()],
                is_telling: true,
            }],
        }),
        machines: vec![Diagram {
            name: own(),
            states: vec![vec![own()], vec![own()]],
            arrows: vec![arrow((0, 1), word, true)],
            total: 1,
        }],
    };
    Findings {
        notes: vec![own()],
        insights: [(own(), insight)].into(),
        ..findings([fault])
    }
}

#[test]
fn text_stays_text() {
    let attack = "</pre><img\tsrc='a'\tb=\"c\">&lt;\x1b\0\u{9b}\u{202e}\u{200f}";
    let hostile = html(&full_of(attack));
    let plain = html(&full_of("harmless"));
    let markup = |html| captures(html, r#"<(/?\w+)|\s([\w-]+)=["']"#);
    assert_eq!(markup(&hostile), markup(&plain));
    let escaped = hostile.matches("&#38;lt;␛␀���").count();
    assert_eq!(escaped, plain.matches("harmless").count());
    assert!(!hostile.contains(['\x1b', '\0', '\u{9b}', '\u{202e}', '\u{200f}']));
}

#[test]
fn the_page_loads_nothing_and_links_only_to_the_web() {
    let mut findings = full_of("word");
    findings.faults[0].link = Some("javascript:alert(1)".into());
    let html = html(&findings);
    assert!(html.contains("default-src 'none'") && !html.contains("<script"));
    let targets = captures(&html, r#"(?:href="|src="|url\()(.)"#);
    assert_eq!(targets.into_iter().unique().collect_vec(), ["#"]);
}

#[test]
fn a_long_function_shows_its_worst_lines_shaded() {
    let steps = "step();\r\n".repeat(200);
    let text = format!("\u{feff}fn f() {{\r\n{steps}}}\r\nfails");
    let mut findings = findings([fault(&text, "fails", [])]);
    let start_of = |line: usize| text.match_indices('\n').nth(line - 2).unwrap().0 + 1;
    let suspect = ShadedFunction {
        title: "f".into(),
        place: Place {
            range: 3..start_of(202),
            ..findings.faults[0].place.clone()
        },
        sites: [(2, 0.9), (99, 0.01), (100, 1.0), (100, 0.2), (101, 0.5)]
            .map(|(line, it)| (start_of(line), it))
            .into(),
    };
    let insight = Insight {
        functions: vec![suspect],
        ..Insight::default()
    };
    findings.insights.insert("works".into(), insight);
    let html = html(&findings);
    let shaded = captures(&html, r#"shade-([1-5])"><th>(\d+)"#);
    assert_eq!(shaded, ["1 99", "5 100", "3 101"]);
    let numbers = captures(&html, r"<th>(\d+)</th>");
    let expected = (200..=203).chain(80..120).map(|it| it.to_string());
    assert_eq!(numbers, expected.collect_vec());
}

#[test]
fn carets_stand_under_the_failure() {
    let fault = fault("\u{feff}\té = f(x,\r\n y);", "f(x,\r\n y)", []);
    let html = html(&findings([fault]));
    assert_eq!(captures(&html, r"<td>(\s*\^+)"), ["\t    ^^^^"]);
}

#[test]
fn a_diff_marks_what_changes_within_a_line() {
    let text = "a\nif é < b {\nc\n";
    let fix = change("x.rs", text, &[("< b", "!= è")]);
    let html = html(&findings([fault(text, "c", [fix])]));
    let marked = captures(&html, r#"class="changed">(.*?)</"#);
    assert_eq!(marked, ["&#60; b", "!= è"]);
}

#[test]
fn only_the_failing_path_is_marked() {
    let diagram = Diagram {
        name: "Door".into(),
        states: vec![vec!["open".into()], vec!["!open".into()]],
        arrows: vec![
            arrow((0, 1), "close", false),
            arrow((1, 0), "force", true),
            arrow((0, 0), "look", false),
        ],
        total: 5,
    };
    let svg = Figure::of(&diagram).to_string();
    let failing = captures(&svg, r#"<text class="failing".*?>(.*?)<"#);
    assert_eq!(failing, ["▸ force"]);
    assert_eq!(svg.matches(r#"<path class="failing""#).count(), 1);
    assert!(svg.contains("↻ look"), "{svg}");
    assert!(svg.contains("transitions of 5"), "{svg}");
}

#[test]
fn machines_of_any_shape_show_every_call() {
    let mut random = fastrand::Rng::with_seed(0);
    for size in (1..=6).cycle().take(60) {
        let pairs = (0..size)
            .cartesian_product(0..size)
            .filter(|&it| it == (0, 0) || random.bool());
        let arrows = Vec::from_iter(pairs.map(|ends| arrow(ends, "call", ends.0 == 0)));
        let total = arrows.len();
        let diagram = Diagram {
            name: "T".into(),
            states: vec![vec!["state".into()]; size],
            arrows,
            total,
        };
        let svg = Figure::of(&diagram).to_string();
        assert_eq!(svg.matches("call</text>").count(), total);
        assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
    }
}
