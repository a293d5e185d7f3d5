//! The pattern file. `docs/panic.md` describes its keys.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;

use super::shape::Shape;
use super::snippet::Snippet;
use super::{Example, Pattern, message};

/// The version that this program writes, and the newest that it reads.
pub const VERSION: u64 = 1;

#[derive(Deserialize)]
struct Versioned {
    version: Option<u64>,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
struct PatternFile {
    #[serde(rename = "version")]
    _version: Option<u64>,
    scenario: String,
    explanation: String,
    link: String,
    messages: Vec<String>,
    shape: Option<String>,
    context: Vec<String>,
    types: BTreeMap<String, Vec<String>>,
    names: BTreeMap<String, Vec<String>>,
    example: Vec<ExampleFile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExampleFile {
    before: String,
    after: String,
    summary: Option<String>,
    caution: Option<String>,
    weight: Option<f64>,
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "only the live tests make the call")
    )]
    call: Option<String>,
}

/// Reads the file of the pattern `name`. One with no shape only adds examples to the `known` one.
pub fn read(name: &str, text: &str, known: Option<Pattern>) -> Result<Pattern, String> {
    let text = text.trim_start_matches('\u{feff}');
    let Versioned { version } = toml_edit::de::from_str(text).map_err(|error| error.to_string())?;
    if let Some(version) = version.filter(|&it| it > VERSION) {
        return Err(format!(
            "it has version {version}, from a newer `cargo repair`"
        ));
    }
    let file: PatternFile = toml_edit::de::from_str(text).map_err(|error| error.to_string())?;
    let mut pattern = match (&file.shape, known) {
        (Some(shape), _) => pattern(name, shape, &file)?,
        (None, Some(known)) => known,
        (None, None) => {
            return Err(format!(
                "it has no `shape`, and there is no pattern `{name}` to add its examples to"
            ));
        }
    };
    for (written, number) in file.example.into_iter().zip(1..) {
        let example = example(written, &pattern)
            .map_err(|problem| format!("in example {number}, {problem}"))?;
        pattern.examples.push(example);
    }
    Ok(pattern)
}

fn pattern(name: &str, shape: &str, file: &PatternFile) -> Result<Pattern, String> {
    if file.scenario.is_empty() {
        return Err("it has no `scenario`".to_owned());
    }
    let texts = file.context.iter().chain(&file.messages);
    let mut defined = message::names(shape).collect_vec();
    defined.extend(texts.flat_map(|text| message::names(text)));
    let restricted = file.types.keys().chain(file.names.keys());
    let mut used = message::names(&file.explanation).chain(restricted.map(String::as_str));
    if let Some(unknown) = used.find(|name| !defined.contains(name)) {
        return Err(format!(
            "`${unknown}` stands in no shape, context or message"
        ));
    }
    let parse = |text: &str| {
        Snippet::shape(text).map_err(|problem| format!("`{text}` is no shape: {problem}"))
    };
    Ok(Pattern {
        name: name.to_owned(),
        scenario: file.scenario.clone(),
        explanation: file.explanation.split_whitespace().join(" "),
        link: file.link.clone(),
        messages: file.messages.clone(),
        shape: Shape {
            operation: parse(shape)?,
            context: file.context.iter().map(|it| parse(it)).try_collect()?,
            types: file.types.clone(),
            names: file.names.clone(),
        },
        examples: Vec::new(),
    })
}

fn example(file: ExampleFile, pattern: &Pattern) -> Result<Example, String> {
    let weight = file.weight.unwrap_or(Example::USUAL_WEIGHT);
    if !(0.0..=1.0).contains(&weight) {
        return Err(format!(
            "`weight` must lie between 0 and 1, not at {weight}"
        ));
    }
    let example = Example {
        summary: file.summary,
        caution: file.caution,
        weight,
        #[cfg(test)]
        call: file.call,
        ..Example::parse(&file.before, &file.after)?
    };
    match example.matched(&pattern.shape) {
        Some(_) => Ok(example),
        None => Err("`before` does not have the pattern's shape".to_owned()),
    }
}
