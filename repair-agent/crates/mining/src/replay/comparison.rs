//! Holds candidates against the fix that was really made.

use itertools::Itertools;
use repair_core::diagnose::suspects::Clues;
use repair_core::propose::SuspectSites;
use repair_model::candidate::{Part, texts};
use repair_syntax::source::{File, FunctionId, Kind, Node, Program, SiteId, diff, tokens};

use super::{Choice, Lineup, Loss};

/// Lines on either side of a patch by which it is found again in a later version.
const CONTEXT: usize = 2;

/// The fix that was made to one file of a program.
#[derive(Debug)]
pub struct RealFix<'a> {
    program: &'a Program,
    file: &'a File,
    fixed: &'a str,
    /// The functions that it changes.
    functions: Vec<FunctionId>,
    /// The sites that it changes, or adds code in front of.
    sites: Vec<SiteId>,
}

impl<'a> RealFix<'a> {
    /// The one that turns the file at `path` into `fixed`, if the program has that file.
    pub fn new(program: &'a Program, path: &str, fixed: &'a str) -> Option<Self> {
        let (file, after) = (program.file(path)?, Program::lone(fixed).ok()?);
        let script = diff::script(file.root(), after.files().next()?.root());
        // A new function says nothing of the one that it stands before.
        let changes = script
            .iter()
            .filter(|it| it.old_node().is_some() || it.place().kind() != Kind::Function);
        let places = changes.map(|it| it.place());
        let functions = places.clone().filter_map(|it| program.function_around(it));
        let sites = |place: Node<'_>| {
            let mut arm = place.descendants().filter(|_| place.kind() == Kind::Arm);
            [
                program.site_at(place).or(program.site_around(place)),
                arm.find_map(|it| program.site_at(it)),
            ]
        };
        Some(Self {
            program,
            file,
            fixed,
            functions: functions.filter(|&it| !program[it].is_test).collect(),
            sites: places.flat_map(sites).flatten().collect(),
        })
    }

    /// Whether `parts` together give the same code.
    pub fn is_made_by<'p>(&self, parts: impl IntoIterator<Item = &'p Part>) -> bool {
        let only = texts(self.program, parts).into_iter().exactly_one();
        only.is_ok_and(|(path, text)| path == self.file.path && tokens::same(&text, self.fixed))
    }

    /// The suspects with `clues`, each with whether it changes them. `None` if it changes no function.
    pub fn lineup(&self, clues: &[Clues]) -> Option<Lineup> {
        let is_faulty = |it: &Clues| self.functions.contains(&it.function);
        let statements = |it: &Clues| {
            let choice = |(site, features): &(SiteId, Vec<f64>)| {
                Choice::new(self.sites.contains(site), features)
            };
            it.sites.iter().map(choice).collect()
        };
        (!self.functions.is_empty()).then(|| Lineup {
            functions: clues
                .iter()
                .map(|it| Choice::new(is_faulty(it), &it.features))
                .collect(),
            statements: clues
                .iter()
                .filter(|it| is_faulty(it))
                .map(statements)
                .collect(),
        })
    }

    /// Whether `site` is in a function that it changes.
    fn is_near(&self, site: SiteId) -> bool {
        self.functions.contains(&self.program[site].function)
    }

    /// Which stage kept it from the tests, given that no candidate like it has passed them.
    pub fn loss(&self, suspects: &SuspectSites<'_>) -> Loss {
        let suspected = suspects.worst_first().filter(|&it| self.is_near(it));
        let suspected = suspected.collect_vec();
        if !self.functions.is_empty() && suspected.is_empty() {
            return Loss::Localisation;
        }
        let proposed = suspected.into_iter().flat_map(|it| suspects.all_at(it));
        let same = proposed
            .filter(|it| self.is_made_by(&it.parts))
            .collect_vec();
        match () {
            () if same.is_empty() => Loss::SearchSpace,
            () if same.iter().any(|it| suspects.is_worth_trying(it)) => Loss::Budget,
            () => Loss::Localisation,
        }
    }
}

/// `later` with the lines that differ between `from` and `to` changed likewise, if it has them just once.
pub fn carried(from: &str, to: &str, later: &str) -> Option<String> {
    let [old, new] = [from, to].map(|it| it.split_inclusive('\n').collect_vec());
    let (head, tail) = tokens::common_ends(&old, &new);
    let [head, tail] = [head, tail].map(|it| it.saturating_sub(CONTEXT));
    let [old, new] = [old, new].map(|it| it[head..it.len() - tail].concat());
    (later.matches(&old).count() == 1).then(|| later.replace(&old, &new))
}

#[cfg(test)]
mod tests {
    use repair_model::candidate::Candidate;

    use super::*;

    #[test]
    fn the_same_code_is_the_same_in_any_layout() {
        let program = Program::of("fn f() { g(a < b); }");
        let path = &program.files().next().unwrap().path;
        let real = RealFix::new(&program, path, "fn f() {\n g(a <= b,); // Ends.\n}").unwrap();
        let is_made_by = |new| real.is_made_by(&Candidate::replacing(&program, "a < b", new).parts);
        assert!(is_made_by("a <= b") && !is_made_by("a < b + 1"));
    }

    #[test]
    fn a_patch_is_carried_only_to_where_its_lines_still_stand() {
        let (from, to) = ("1\n2\n3\nold\n4\n", "1\n2\n3\nnew\n4\n");
        let moved = carried(from, to, "0\n2\n3\nold\n4\n5\n");
        assert_eq!(moved.unwrap(), "0\n2\n3\nnew\n4\n5\n");
        assert_eq!(carried(from, to, "2\n3\nother\n4\n"), None);
        assert_eq!(carried(from, to, &from.repeat(2)), None);
    }
}
