//! Writes call sequences as Rust that a person would not mind reading.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToSnakeCase;
use itertools::Itertools;
use repair_model::error::Result;
use repair_model::findings::Finding;
use repair_model::generated::Sequence;
use repair_probe::wire::{Step, Token};

use super::Api;
use super::generate::MOST_ITEMS;
use super::operation::Returns;
use super::shape::{self, Access};
use crate::Lab;

impl Api {
    /// A whole file for `tests/`, with one test for each name and sequence.
    pub fn test_file(&self, tests: &[(&str, &[Step])]) -> String {
        let test = |(name, steps): &(&str, &[Step])| {
            format!(
                "#[test]\nfn {name}() {{\n{}}}\n",
                self.statements(steps)
                    .iter()
                    .map(|it| format!("    {it}\n"))
                    .join("")
            )
        };
        let (tests, imports) = self.shortened(&tests.iter().map(test).join("\n"));
        let declaration = self
            .library
            .is_2015
            .then(|| format!("extern crate {};\n", self.library.name));
        let imports = (!imports.is_empty())
            .then(|| imports.iter().map(|path| format!("use {path};\n")).join(""));
        declaration
            .into_iter()
            .chain(imports)
            .chain([tests])
            .join("\n")
    }

    /// The steps that lead to the last of `steps`, on one line.
    pub fn phrase(&self, steps: &[Step]) -> String {
        let objects = |step: &Step| {
            step.tokens
                .iter()
                .filter_map(|it| {
                    if let Token::Object(id) = it {
                        Some(*id)
                    } else {
                        None
                    }
                })
                .collect_vec()
        };
        let (mut involved, mut needed) = (BTreeSet::new(), Vec::new());
        for step in steps.iter().rev() {
            let may_change = !self.operations[step.operation].is_observer()
                && objects(step).iter().any(|it| involved.contains(it));
            if needed.is_empty() || involved.contains(&step.id) || may_change {
                involved.extend(objects(step));
                needed.insert(0, step.clone());
            }
        }
        let line = self
            .statements(&needed)
            .iter()
            .map(|it| it.trim_start_matches("let _ = "))
            .join(" ");
        self.shortened(line.trim_end_matches(';')).0
    }

    /// A name for a test that ends in the last of `steps`.
    pub fn test_name(&self, steps: &[Step]) -> String {
        steps
            .last()
            .map_or("calls", |step| self.title(step.operation))
            .to_snake_case()
    }

    fn statements(&self, steps: &[Step]) -> Vec<String> {
        let (mut names, mut uses) = (
            BTreeMap::<usize, String>::new(),
            BTreeMap::<usize, bool>::new(),
        );
        let mut calls = Vec::new();
        for step in steps {
            let operation = &self.operations[step.operation];
            let mut tokens = step.tokens.iter();
            let arguments = operation
                .parameters
                .iter()
                .enumerate()
                .map(|(position, parameter)| {
                    let mut name = |id, access| {
                        *uses.entry(id).or_default() |= access == Access::Mutable;
                        let sign = match access {
                            _ if position == 0 && operation.is_method() => "",
                            Access::Shared => "&",
                            Access::Mutable => "&mut ",
                            Access::Moved | Access::Copied => "",
                        };
                        format!("{sign}{}", names.get(&id).map_or("_", String::as_str))
                    };
                    parameter.write(&mut tokens, &mut name).unwrap_or_default()
                });
            calls.push(shape::fill(&operation.call, &arguments.collect_vec()));
            if let Returns::Object(ty, _) = &operation.result {
                let base = Some(ty.to_snake_case())
                    .filter(|it| syn::parse_str::<syn::Ident>(it).is_ok())
                    .unwrap_or("it".to_owned());
                let mut choices = (1..).map(|count| {
                    if count == 1 {
                        base.clone()
                    } else {
                        format!("{base}_{count}")
                    }
                });
                let name = choices.find(|name| !names.values().contains(name));
                names.extend(name.map(|name| (step.id, name)));
            }
        }
        let statement = |(step, call): (&Step, String)| match (
            &self.operations[step.operation].result,
            uses.get(&step.id),
        ) {
            (Returns::Object(_, wrapper), Some(&is_changed)) => {
                let unwrap = match wrapper.as_deref() {
                    None => "",
                    Some("Option") => ".unwrap()",
                    // The error may not implement `Debug`.
                    Some(_) => ".ok().unwrap()",
                };
                format!(
                    "let {}{} = {call}{unwrap};",
                    if is_changed { "mut " } else { "" },
                    names[&step.id]
                )
            }
            (Returns::Iterator, _) => format!("{call}.take({MOST_ITEMS}).for_each(drop);"),
            (Returns::Nothing, _) => format!("{call};"),
            _ => format!("let _ = {call};"),
        };
        steps.iter().zip(calls).map(statement).collect()
    }

    /// `code` with the library's types and traits called by their own names, and the paths to import.
    fn shortened(&self, code: &str) -> (String, BTreeSet<String>) {
        // The first alternative steps over literals, whose text must stay as it is.
        let pattern = format!(
            r#"'"'|"(?:[^"\\]|\\.)*"|\b{}(?:::[a-z_]\w*)*::([A-Z]\w*)"#,
            self.library.name
        );
        let pattern = regex::Regex::new(&pattern).expect("a crate's name holds nothing special");
        let mut imports = BTreeMap::new();
        let code = pattern.replace_all(code, |found: &regex::Captures<'_>| match found.get(1) {
            Some(name)
                if *imports
                    .entry(name.as_str().to_owned())
                    .or_insert(found[0].to_owned())
                    == found[0] =>
            {
                name.as_str().to_owned()
            }
            _ => found[0].to_owned(),
        });
        (code.into_owned(), imports.into_values().collect())
    }
}

/// Reproducers that are to run among the user's tests while they are repaired.
pub struct Reproducers<'a> {
    api: &'a Api,
    named: Vec<(String, Sequence)>,
}

impl<'a> Reproducers<'a> {
    /// None yet.
    pub fn new(api: &'a Api) -> Self {
        Self {
            api,
            named: Vec::new(),
        }
    }

    /// Makes `steps` a test of `finding`.
    pub fn add(&mut self, steps: Sequence, finding: &mut Finding) {
        let name = format!("{}_{}", self.api.test_name(&steps), self.named.len() + 1);
        finding.tests.push(name.clone());
        self.named.push((name, steps));
    }

    /// Adds them to the scratch copy, as one test binary.
    pub fn install(self, lab: &Lab<'_>) -> Result<()> {
        if self.named.is_empty() {
            return Ok(());
        }
        let tests = self
            .named
            .iter()
            .map(|(name, steps)| (name.as_str(), &steps[..]));
        let file = self.api.test_file(&tests.collect_vec());
        lab.add_test(&self.api.library, "generated_by_repair", &file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sequence_reads_as_a_test_and_text_stays_text() {
        let api = Api::of(
            "pub enum Mode { Fast, Slow(u64) }
             pub struct TagList<T>(Vec<T>);
             impl<T> TagList<T> {
                 pub fn parse(text: &str) -> Option<Self> {}
                 pub fn absorb(&mut self, other: &Self, modes: &[Mode]) {}
                 pub fn tags(&self) -> impl Iterator<Item = u8> {}
             }",
        );
        let text = |id, text: &str| Step {
            id,
            operation: 0,
            tokens: vec![Token::Text(text.into())],
        };
        let numbers = [2, 0, 1, u64::MAX.into()].map(Token::Number);
        let steps = [
            text(0, "\"$0 subject::Mode\n"),
            text(3, ""),
            text(4, "unused"),
            Step {
                id: 5,
                operation: 1,
                tokens: [&[Token::Object(0), Token::Object(3)][..], &numbers].concat(),
            },
            Step {
                id: 6,
                operation: 2,
                tokens: vec![Token::Object(3)],
            },
        ];
        insta::assert_snapshot!(api.test_file(&[(&api.test_name(&steps), &steps)]), @r#"
        use subject::Mode;
        use subject::TagList;

        #[test]
        fn tag_list_tags() {
            let mut tag_list = TagList::<i32>::parse("\"$0 subject::Mode\n").unwrap();
            let tag_list_2 = TagList::<i32>::parse("").unwrap();
            let _ = TagList::<i32>::parse("unused");
            tag_list.absorb(&tag_list_2, &[Mode::Fast, Mode::Slow(u64::MAX)]);
            tag_list_2.tags().take(64).for_each(drop);
        }
        "#);
        assert!(!api.phrase(&steps).contains("unused"));
    }
}
