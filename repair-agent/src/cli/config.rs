//! Options that a flag, the package or the workspace may set, in that order of precedence.

use std::num::NonZeroU32;
use std::time::Duration;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use repair_model::confidence::Confidence;
use repair_model::error::{Error, Result};
use repair_model::options::{Settings, Shard};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Cargo's names for its messages, without and with colours.
pub const MESSAGE_FORMATS: [&str; 2] = ["json", "json-diagnostic-rendered-ansi"];

const DEFAULT_BUDGET_SECONDS: u32 = 60;
const KEYS: &str = "`budget`, `seed`, `format`, `min-confidence`, `ignore`, `allow` and `patterns`";

/// The options from one source, or from several once they are merged.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct Config {
    /// Time for the run, counted after the first build [default: 60]
    #[arg(long, value_name = "SECONDS")]
    budget: Option<NonZeroU32>,
    /// Seed for everything that is drawn at random [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Form of the result on standard output [default: human]
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
    /// Print faults as cargo's compiler messages, for editors
    #[arg(long, value_name = "FORMAT", conflicts_with = "format", value_parser = Format::of_messages())]
    message_format: Option<Format>,
    /// Ask this shell command for patches where no fix is likely
    #[arg(
        long,
        value_name = "COMMAND",
        env = "CARGO_REPAIR_PROPOSER",
        hide_env_values = true
    )]
    proposer: Option<String>,
    /// Report and apply only the fixes that are right with this probability [default: 0]
    #[arg(long, value_name = "P")]
    min_confidence: Option<Confidence>,
    /// Judge patches by the tests alone, with no generated calls
    #[arg(long)]
    no_explore: bool,
    #[arg(skip)]
    ignore: Vec<String>,
    #[arg(skip)]
    allow: Vec<String>,
    /// Those of this source; once merged, those of the package and of the workspace.
    #[arg(skip)]
    patterns: [Vec<String>; 2],
}

/// The form of a result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Human,
    Json,
    Sarif,
    /// Cargo's compiler messages.
    #[value(skip)]
    #[serde(skip)]
    Messages {
        has_colours: bool,
    },
}

impl Format {
    /// Reads `--message-format`, with cargo's names.
    fn of_messages() -> impl TypedValueParser<Value = Self> {
        let names = PossibleValuesParser::new(MESSAGE_FORMATS);
        names.map(|name| Self::Messages {
            has_colours: name != MESSAGE_FORMATS[0],
        })
    }

    /// Reads the flag of a command that reports no faults, and so has nothing to put in SARIF.
    pub fn without_sarif() -> impl TypedValueParser<Value = Self> {
        PossibleValuesParser::new(["human", "json"]).try_map(|name| Self::from_str(&name, false))
    }
}

impl Config {
    /// The options of a command whose only flags are about its report.
    pub fn of_report(format: Option<Format>, min_confidence: Option<Confidence>) -> Self {
        Self {
            format,
            min_confidence,
            ..Self::default()
        }
    }

    /// The options of a command whose only flag is `--budget`.
    pub fn of_budget(budget: Option<NonZeroU32>) -> Self {
        Self {
            budget,
            ..Self::default()
        }
    }

    /// Fills what is unset from the `repair` tables of the package and the workspace.
    pub fn with_defaults(self, [package, workspace]: [&Value; 2]) -> Result<Self> {
        let read = |owner, table| {
            let place = format!("`[{owner}.metadata.repair]` of Cargo.toml");
            Self::from_table(table)
                .map_err(|problem| Error::Usage(format!("in {place}: {problem}")))
        };
        let package = read("package", package)?;
        let workspace = read("workspace", workspace)?;
        Ok(Self {
            budget: self.budget.or(package.budget).or(workspace.budget),
            seed: self.seed.or(package.seed).or(workspace.seed),
            format: (self.message_format.or(self.format)).or(package.format.or(workspace.format)),
            message_format: None,
            // A repository's files must not choose a program that is sent its source.
            proposer: self.proposer.filter(|it| !it.trim().is_empty()),
            min_confidence: (self.min_confidence.or(package.min_confidence))
                .or(workspace.min_confidence),
            no_explore: self.no_explore,
            ignore: [package.ignore, workspace.ignore].concat(),
            allow: [package.allow, workspace.allow].concat(),
            patterns: [package.patterns.concat(), workspace.patterns.concat()],
        })
    }

    /// What the search needs to know.
    pub fn settings(&self) -> Settings {
        let seconds = self.budget.map_or(DEFAULT_BUDGET_SECONDS, NonZeroU32::get);
        Settings {
            budget: Duration::from_secs(seconds.into()),
            seed: self.seed.unwrap_or_default(),
            explores: !self.no_explore,
            since: None,
            proposer: self.proposer.clone(),
            ignored: self.ignore.clone(),
            allowed: self.allow.clone(),
            patterns: self.patterns.clone(),
            shard: Shard::ONLY,
        }
    }

    /// The form of the result.
    pub fn format(&self) -> Format {
        self.format.unwrap_or_default()
    }

    /// How sure a fix must be to be reported.
    pub fn min_confidence(&self) -> Confidence {
        self.min_confidence.unwrap_or_default()
    }

    /// Reads key by key, since serde's own errors would not say which one is wrong.
    fn from_table(table: &Value) -> Result<Self, String> {
        let mut config = Self::default();
        let entries = match table {
            Value::Null => return Ok(config),
            Value::Object(entries) => entries,
            _ => return Err(format!("expected a table, not {table}")),
        };
        for entry @ (key, _) in entries {
            match key.as_str() {
                "budget" => config.budget = parse(entry, "a whole number of seconds above 0")?,
                "seed" => config.seed = parse(entry, "a whole number from 0")?,
                "format" => config.format = parse(entry, r#""human", "json" or "sarif""#)?,
                "min-confidence" => config.min_confidence = parse(entry, "a number from 0 to 1")?,
                "patterns" => config.patterns[0] = parse(entry, "a list of folders")?,
                "ignore" => config.ignore = parse(entry, "a list of names")?,
                "allow" => config.allow = parse(entry, "a list of names")?,
                _ => return Err(format!("unknown key `{key}`; the keys are {KEYS}")),
            }
        }
        Ok(config)
    }
}

/// The value of one entry of a table, or else that it is not what is `expected`.
fn parse<T: DeserializeOwned>(
    (key, value): (&String, &Value),
    expected: &str,
) -> Result<T, String> {
    T::deserialize(value).map_err(|_| format!("`{key}` must be {expected}, not {value}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn resolve(flags: Config, package: Value, workspace: Value) -> Result<(u64, u64, Format)> {
        let config = flags.with_defaults([&package, &workspace])?;
        let Settings { budget, seed, .. } = config.settings();
        Ok((budget.as_secs(), seed, config.format()))
    }

    #[test]
    fn flags_beat_the_package_which_beats_the_workspace() {
        let flags = Config {
            budget: NonZeroU32::new(1),
            ..Config::default()
        };
        let package = json!({"budget": 2, "seed": 2});
        let workspace = json!({"budget": 3, "seed": 3, "format": "json"});
        let merged = resolve(flags, package, workspace);
        assert_eq!(merged.unwrap(), (1, 2, Format::Json));
        let unset = resolve(Config::default(), Value::Null, Value::Null);
        assert_eq!(unset.unwrap(), (60, 0, Format::Human));
    }

    #[test]
    fn mistakes_name_their_table_and_key() {
        let messages = [
            (json!({"budgte": 5}), Value::Null),
            (json!({"proposer": "curl"}), Value::Null),
            (json!({"budget": 0}), Value::Null),
            (json!({"format": "xml"}), Value::Null),
            (json!({"min-confidence": 70}), Value::Null),
            (json!({"seed": 1}), json!({"seed": -1})),
            (Value::Null, json!(true)),
        ]
        .map(|(package, workspace)| resolve(Config::default(), package, workspace))
        .map(|result| result.unwrap_err().to_string());
        insta::assert_snapshot!(messages.join("\n"), @r#"
        in `[package.metadata.repair]` of Cargo.toml: unknown key `budgte`; the keys are `budget`, `seed`, `format`, `min-confidence`, `ignore`, `allow` and `patterns`
        in `[package.metadata.repair]` of Cargo.toml: unknown key `proposer`; the keys are `budget`, `seed`, `format`, `min-confidence`, `ignore`, `allow` and `patterns`
        in `[package.metadata.repair]` of Cargo.toml: `budget` must be a whole number of seconds above 0, not 0
        in `[package.metadata.repair]` of Cargo.toml: `format` must be "human", "json" or "sarif", not "xml"
        in `[package.metadata.repair]` of Cargo.toml: `min-confidence` must be a number from 0 to 1, not 70
        in `[workspace.metadata.repair]` of Cargo.toml: `seed` must be a whole number from 0, not -1
        in `[workspace.metadata.repair]` of Cargo.toml: expected a table, not true
        "#);
    }
}
