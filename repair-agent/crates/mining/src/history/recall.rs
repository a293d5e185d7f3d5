//! Holds the eight spaces to edits that are generated in each system's manner, on the probe crate's source.

use std::iter::{repeat_n, repeat_with};

use fastrand::Rng;
use repair_syntax::source::{Edit, Kind, apply, expr, layout, scope, tokens, type_of};

use super::*;

/// The share of its edits that each system's space must hold. It lies below the measured share, since that
/// moves with the source.
const LEAST_RECALL: [(&str, f64); SPACES.len()] = [
    ("arja", 0.95),
    ("cardumen", 0.9),
    ("elixir", 0.9),
    ("genprog", 0.95),
    ("jmutrepair", 0.95),
    ("kali", 0.95),
    ("nopol", 0.95),
    ("npefix", 0.95),
];
/// A system with just its least recall fails on at most this share of all samples.
const FALSE_ALARMS: f64 = 0.001;

/// Makes one edit as a system would, with `foreign` in place of an ingredient if there is one.
struct Mutator<'a> {
    program: &'a Program,
    random: Rng,
    foreign: Option<&'a str>,
}

impl<'a> Mutator<'a> {
    fn pick(&mut self, wanted: impl Fn(Node<'a>) -> bool) -> Option<Node<'a>> {
        let mut nodes = root(self.program).descendants().collect_vec();
        nodes.retain(|&it| wanted(it) && it.text().len() < 300 && matching::is_in_body(it));
        self.random.choice(nodes)
    }

    fn statement(&mut self) -> Option<Node<'a>> {
        self.pick(|it| it.kind() == Kind::Statement && it.text().ends_with(';'))
    }

    fn condition(&mut self) -> Option<Node<'a>> {
        self.pick(|node| {
            node.parent_kind() == Some(Kind::If) && node.previous().is_none() && !expr::binds(node)
        })
    }

    fn variable(&mut self, at: Node<'a>) -> Option<&'a str> {
        let own = self.random.choice(scope::before(at));
        self.foreign.or(own.map(Node::label))
    }

    /// One place where `code` uses a variable from outside it.
    fn free_use(&mut self, code: Node<'a>) -> Option<Node<'a>> {
        let is_free = |path| scope::resolve(path).is_some_and(|bound| !code.holds(&bound.range()));
        let mut uses = code.descendants().collect_vec();
        uses.retain(|&it| it.kind() == Kind::Path && is_free(it));
        self.random.choice(uses)
    }

    /// Whether the two are not declared to be of different types.
    fn may_be_alike(&self, one: Node<'a>, other: Node<'a>) -> bool {
        let types = [one, other].map(|it| type_of(self.program, it));
        types.iter().flatten().all_equal()
    }

    /// `donor` with one variable swapped for one at `target`.
    fn adapted(&mut self, donor: Node<'a>, target: Node<'a>) -> Option<String> {
        let used = self.free_use(donor)?;
        let other = self.random.choice(scope::before(target))?;
        let fits = used.parent_kind() != Some(Kind::FieldValue) && self.may_be_alike(used, other);
        let uses = donor
            .descendants()
            .filter(|it| it.kind() == Kind::Path && it.text() == used.text());
        fits.then(|| replaced(donor, uses, self.foreign.unwrap_or(other.label())))
    }

    fn edit(&mut self, system: &str) -> Option<Vec<Edit>> {
        let (statement, variant) = (self.statement()?, self.random.usize(..3));
        let replace = |node: Node<'_>, text: &str| vec![Edit::replace(node.range(), text)];
        Some(match (system, variant) {
            ("genprog" | "arja" | "kali", 0) if self.foreign.is_none() => {
                vec![layout::remove(statement)]
            }
            ("genprog" | "arja", _) => {
                let donor = self.statement()?;
                let code = match (system, self.foreign) {
                    ("genprog", None) => donor.text().to_owned(),
                    _ => self.adapted(donor, statement)?,
                };
                let kept = if variant == 1 { "" } else { statement.text() };
                replace(statement, &format!("{code} {kept}"))
            }
            ("kali", 1) => replace(self.condition()?, &self.random.bool().to_string()),
            ("kali", _) => vec![layout::insert_before(statement, "return;")],
            ("cardumen", _) => {
                let donor = self.pick(is_value)?;
                let target = self.pick(|it| is_value(it) && it.parent_kind() == Some(Kind::Let))?;
                let code = self.adapted(donor, target)?;
                self.may_be_alike(donor, target)
                    .then(|| replace(target, &code))?
            }
            ("jmutrepair", 0) => {
                let condition = self.condition()?;
                replace(condition, &expr::Code::of(condition).prefixed("!").text)
            }
            ("jmutrepair", _) | ("elixir", 0) if self.foreign.is_none() => {
                let mut parts = self.condition()?.descendants();
                let comparison = parts
                    .find(|it| it.kind() == Kind::Binary && expr::is_comparison(it.label()))?;
                let opposite = expr::opposite(comparison.label());
                vec![Edit::replace(comparison.label_range(), opposite)]
            }
            ("elixir", 1) => {
                let known =
                    self.pick(|it| it.kind() == Kind::MethodCall && it.children().count() == 2)?;
                let (receiver, argument) = (self.variable(statement)?, self.variable(statement)?);
                let call = format!("{receiver}.{}({argument});", known.label());
                vec![layout::insert_before(statement, &call)]
            }
            ("elixir", _) => {
                let condition = self.condition()?;
                let code = format!(
                    "({}) && {} > 0",
                    condition.text(),
                    self.variable(condition)?
                );
                replace(condition, &code)
            }
            ("nopol", 0) => {
                let condition = self.condition()?;
                replace(condition, &format!("{} > 0", self.variable(condition)?))
            }
            ("nopol", _) => {
                let (left, right) = (self.variable(statement)?, self.variable(statement)?);
                layout::wrap(
                    statement,
                    statement,
                    &format!("if {left} != {right} {{"),
                    "}",
                )
            }
            _ => panic!("no edits for `{system}`"),
        })
    }

    /// The source hardly ever unwraps, so this first makes it: the text before and after the fix.
    fn unwrapping(&mut self) -> Option<[String; 2]> {
        let statement = self.statement()?;
        let (used, other) = (self.free_use(statement)?, self.variable(statement)?);
        let with = |code: &str| replaced(statement, [used], code);
        let (option, old) = ("cache.get(0)", with("cache.get(0).unwrap()"));
        // The first two take no ingredient.
        let first = if self.foreign.is_some() { 2 } else { 0 };
        let new = match self.random.usize(first..5) {
            0 => format!("if {option}.is_some() {{ {old} }}"),
            1 => format!("if let Some(found) = {option} {{ {} }}", with("found")),
            2 => format!("if {option}.is_some() {{ {old} }} else {{ return {other}; }}"),
            3 => format!("if {option}.is_none() {{ return {other}; }} {old}"),
            _ => with(&format!("{option}.unwrap_or({other})")),
        };
        Some([old, new].map(|it| replaced(root(self.program), [statement], &it)))
    }

    /// Whether the space of `system` holds its edit. `None` if there is none, or it changes nothing or is not Rust.
    fn is_detected(&mut self, system: &str) -> Option<bool> {
        let found = if system == "npefix" {
            let [before, after] = self.unwrapping()?.map(|it| Program::lone(&it).ok());
            matches(&before?, &after?)
        } else {
            let before = root(self.program).text();
            let after =
                Some(apply(before, &self.edit(system)?)).filter(|it| !tokens::same(before, it))?;
            matches(self.program, &Program::lone(&after).ok()?)
        };
        Some(found.iter().any(|&(name, _)| name == system))
    }
}

fn is_value(node: Node<'_>) -> bool {
    use Kind::{Binary, Field, Index, MethodCall};
    matches!(node.kind(), Binary | MethodCall | Field | Index)
        && expr::is_expression(node)
        && !node.text().contains('{')
}

/// The text of `whole` with `code` in place of each of its `parts`.
fn replaced<'a>(whole: Node<'a>, parts: impl IntoIterator<Item = Node<'a>>, code: &str) -> String {
    let start = whole.range().start;
    let ranges = parts.into_iter().map(Node::range);
    let edits = ranges.map(|it| Edit::replace(it.start - start..it.end - start, code));
    apply(whole.text(), &edits.collect_vec())
}

/// How many of `count` generated edits of `system` are found in its space.
fn detected(files: &[Program], system: &str, foreign: Option<&str>, count: usize) -> usize {
    // A file is drawn by its length, so that no few lines of a short one decide the rate.
    let lines = |file| repeat_n(file, root(file).text().lines().count());
    let files = files.iter().flat_map(lines).collect_vec();
    let mut seeds = Rng::with_seed(0);
    let outcomes = repeat_with(|| {
        let (program, random) = (*seeds.choice(&files)?, seeds.fork());
        Mutator {
            program,
            random,
            foreign,
        }
        .is_detected(system)
    });
    outcomes.flatten().take(count).filter(|&it| it).count()
}

/// The most misses among `count` edits that chance explains, if each is found with the probability `recall`.
fn most_misses(count: usize, recall: f64) -> usize {
    // The binomial distribution, in logarithms since its terms underflow in a large sample.
    let (mut log_chance, mut at_most) = (count as f64 * recall.ln(), 0.0);
    for misses in 0..count {
        at_most += log_chance.exp();
        if at_most >= 1.0 - FALSE_ALARMS {
            return misses;
        }
        log_chance +=
            ((count - misses) as f64 / (misses + 1) as f64 * (1.0 - recall) / recall).ln();
    }
    count
}

#[test]
fn the_bound_is_a_quantile_of_the_binomial_distribution() {
    let bounds = [0, 1, 60, 500, 8000].map(|count| most_misses(count, 0.9));
    assert_eq!(bounds, [0, 1, 14, 72, 884]);
}

/// `docs/history.md` has the measured figures, and the command that gives them.
#[test]
#[expect(
    clippy::disallowed_methods,
    clippy::disallowed_macros,
    reason = "it is a measurement too"
)]
fn recall_is_high_and_foreign_ingredients_are_refused() {
    let count = std::env::var("EDITS").map_or(60, |it| it.parse().unwrap());
    let parsed = |&(_, text): &(_, &str)| Program::of(&Production::of(text).text());
    let files = repair_probe::SOURCE.iter().map(parsed).collect_vec();
    let mut failed = Vec::new();
    for (system, recall) in LEAST_RECALL {
        let found = detected(&files, system, None, count);
        let least = count - most_misses(count, recall);
        let takes_ingredients = !matches!(system, "kali" | "jmutrepair");
        let foreign = if takes_ingredients { count / 4 } else { 0 };
        let accepted = detected(&files, system, Some("not_in_the_file"), foreign);
        println!(
            "{system}: {found} of {count} found, {least} needed; {accepted} of {foreign} foreign accepted"
        );
        failed.extend((found < least || accepted > 0).then_some(system));
    }
    assert_eq!(failed, [""; 0]);
}
