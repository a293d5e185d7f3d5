//! Writes call sequences as Rust that a person would not mind reading.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToSnakeCase;
use itertools::{Itertools, chain};
use repair_model::error::Result;
use repair_model::findings::Finding;
use repair_model::generated::Sequence;
use repair_probe::wire::{Step, Token};
use repair_syntax::source::expr;

use super::generate::MOST_ITEMS;
use super::operation::ResultKind;
use super::shape::{self, Access, ValueShape};
use super::{Api, helpers};
use crate::{Lab, LibraryTarget};

impl Api {
    /// A whole file for `tests/`, with one test for each name and sequence.
    pub fn test_file(&self, tests: &[(&str, &[Step])]) -> String {
        let test = |(name, steps): &(&str, &[Step])| {
            let statements = self.statements(steps).into_iter();
            let body: String = statements.map(|line| format!("    {line}\n")).collect();
            format!("#[test]\nfn {name}() {{\n{body}}}\n")
        };
        self.with_imports(&tests.iter().map(test).join("\n"))
    }

    /// A whole file with a test that leads to the last of `steps`, and leaves its assertion to the user.
    ///
    /// The `remark` on that step stands above it.
    pub fn unfinished_test(&self, steps: &[Step], remark: &str) -> String {
        let mut lines = self.statements(&self.needed(steps));
        let last = lines.pop().unwrap_or_default();
        lines.push(format!("// {}", expr::one_line(remark)));
        lines.push(last.replacen("let _ = ", "let result = ", 1));
        lines.push("todo!(\"assert what is right\");".to_owned());
        let (name, body) = (self.test_name(steps), lines.join("\n    "));
        self.with_imports(&format!(
            "#[test]\nfn {name}_is_right() {{\n    {body}\n}}\n"
        ))
    }

    fn with_imports(&self, tests: &str) -> String {
        let (tests, imports) = self.shortened(tests);
        let all = [&helpers::OF_LAWS[..], &[helpers::EXECUTOR]].concat();
        let helpers = helpers::named_in(&tests, &all).into_iter().map_into();
        let LibraryTarget { name, is_2015, .. } = &self.library;
        let declaration = is_2015.then(|| format!("extern crate {name};\n"));
        let imports = (!imports.is_empty())
            .then(|| imports.iter().map(|path| format!("use {path};\n")).join(""));
        chain!(declaration, imports, [tests], helpers).join("\n")
    }

    /// The steps that lead to the last of `steps`, on one line.
    pub fn phrase(&self, steps: &[Step]) -> String {
        let statements = self.statements(&self.needed(steps));
        let mut bare = statements
            .iter()
            .map(|it| it.trim_start_matches("let _ = "));
        self.shortened(bare.join(" ").trim_end_matches(';')).0
    }

    /// The last of `steps`, and those that make or may change what it takes.
    fn needed(&self, steps: &[Step]) -> Sequence {
        let (mut involved, mut needed) = (BTreeSet::new(), Vec::new());
        for step in steps.iter().rev() {
            let may_change = !self.operations[step.operation].is_observer()
                && objects(step).any(|id| involved.contains(&id));
            if needed.is_empty() || involved.contains(&step.id) || may_change {
                involved.extend(objects(step));
                needed.insert(0, step.clone());
            }
        }
        needed
    }

    /// Whether `steps` have a token for each of their arguments. A driver makes up those that are missing, but a test cannot.
    pub fn can_write(&self, steps: &[Step]) -> bool {
        steps.iter().all(|step| {
            let mut tokens = step.tokens.iter();
            let mut parameters = self.operations[step.operation].parameters.iter();
            parameters.all(|it| it.write(&mut tokens, &mut |_, _| String::new()).is_some())
        })
    }

    /// A name for a test that ends in the last of `steps`.
    pub fn test_name(&self, steps: &[Step]) -> String {
        let title = steps.last().map_or("calls", |it| self.title(it.operation));
        title.to_snake_case()
    }

    fn statements(&self, steps: &[Step]) -> Vec<String> {
        let mut names = BTreeMap::<usize, String>::new();
        // For each object that a call takes: whether one takes it by `&mut`.
        let mut uses = BTreeMap::<usize, bool>::new();
        let mut calls = Vec::new();
        for step in steps {
            let operation = &self.operations[step.operation];
            let mut tokens = step.tokens.iter();
            let argument = |(position, parameter): (usize, &ValueShape)| {
                let mut name = |id, access| {
                    *uses.entry(id).or_default() |= access == Access::Mutable;
                    let sign = match access {
                        _ if position < operation.places => "",
                        Access::Shared => "&",
                        Access::Mutable => "&mut ",
                        Access::Moved | Access::Copied => "",
                    };
                    format!("{sign}{}", names.get(&id).map_or("_", String::as_str))
                };
                parameter.write(&mut tokens, &mut name).unwrap_or_default()
            };
            let arguments = operation.parameters.iter().enumerate().map(argument);
            calls.push(shape::fill(&operation.call, &arguments.collect_vec()));
            if let ResultKind::Object(ty, _) = &operation.result {
                let name = variable_names(ty).find(|name| !names.values().contains(name));
                names.extend(name.map(|name| (step.id, name)));
            }
        }
        let result = |step: &Step| &self.operations[step.operation].result;
        let statement = |(step, call): (&Step, String)| match result(step) {
            ResultKind::Object(_, wrapper) if uses.contains_key(&step.id) => {
                let unwrap = match wrapper.as_deref() {
                    None => "",
                    Some("Option") => ".unwrap()",
                    // The error may not implement `Debug`.
                    Some(_) => ".ok().unwrap()",
                };
                let mutability = if uses[&step.id] { "mut " } else { "" };
                format!("let {mutability}{} = {call}{unwrap};", names[&step.id])
            }
            ResultKind::Iterator => format!("{call}.take({MOST_ITEMS}).for_each(drop);"),
            ResultKind::Nothing => format!("{call};"),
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
        let code = pattern.replace_all(code, |found: &regex::Captures<'_>| {
            let path = found[0].to_owned();
            match found.get(1).map(|name| name.as_str().to_owned()) {
                Some(name) if *imports.entry(name.clone()).or_insert(path.clone()) == path => name,
                _ => path,
            }
        });
        (code.into_owned(), imports.into_values().collect())
    }
}

/// The objects that `step` takes.
fn objects(step: &Step) -> impl Iterator<Item = usize> {
    step.tokens.iter().filter_map(|token| match token {
        Token::Object(id) => Some(*id),
        _ => None,
    })
}

/// Names for variables of the type `ty`: `tag_list`, `tag_list_2` and so on.
fn variable_names(ty: &str) -> impl Iterator<Item = String> {
    let base = Some(ty.to_snake_case()).filter(|it| syn::parse_str::<syn::Ident>(it).is_ok());
    let base = base.unwrap_or("it".to_owned());
    let first = base.clone();
    chain!([first], (2..).map(move |count| format!("{base}_{count}")))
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
        let tests = self.named.iter().map(|(name, steps)| (&**name, &**steps));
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
        let step = |id, operation, tokens| Step {
            id,
            operation,
            tokens,
        };
        let parse = |id, text: &str| step(id, 0, vec![Token::Text(text.into())]);
        let lists = [0, 3].map(Token::Object);
        let modes = [2, 0, 1, u64::MAX.into()].map(Token::Number);
        let steps = [
            parse(0, "\"$0 subject::Mode\n"),
            parse(3, ""),
            parse(4, "unused"),
            step(5, 1, chain!(lists, modes).collect()),
            step(6, 2, vec![Token::Object(3)]),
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
        let cut_short = step(
            5,
            1,
            vec![Token::Object(0), Token::Object(3), Token::Number(1)],
        );
        assert!(api.can_write(&steps) && !api.can_write(&[cut_short]));
    }
}
