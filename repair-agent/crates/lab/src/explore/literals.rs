//! The literals in a package's code, tests and doc comments, as seeds for generated arguments.

use itertools::Itertools;
use repair_syntax::source::{Kind, Node, Program};
use syn::Lit;

const MOST: usize = 400;
const LONGEST: usize = 200;

/// Numbers and texts.
#[derive(Debug, Clone, Default)]
pub struct Literals {
    pub numbers: Vec<i128>,
    pub texts: Vec<String>,
}

impl Literals {
    /// Those of the files under `folder`. The ones in `favourites` are drawn about as often as all others.
    pub fn of(program: &Program, folder: &str, favourites: &[Node<'_>]) -> Self {
        let files = program.files().filter(|file| file.path.starts_with(folder));
        let is_message = |node: &Node<'_>| {
            node.parent()
                .is_some_and(|it| it.kind() == Kind::Macro && it.label() != "vec")
        };
        let mut all = Self::read(
            files
                .flat_map(|file| file.root().descendants())
                .filter(|it| !is_message(it)),
        );
        let quoted = program.functions().flat_map(|(_, it)| {
            it.docs
                .lines()
                .flat_map(|line| line.split('"').skip(1).step_by(2))
        });
        all.texts
            .extend(quoted.unique().take(MOST / 4).map(str::to_owned));
        let favoured = Self::read(favourites.iter().flat_map(|node| node.descendants()));
        all.numbers
            .extend(favoured.numbers.iter().cycle().take(all.numbers.len()));
        all.texts
            .extend(favoured.texts.iter().cycle().take(all.texts.len()).cloned());
        all
    }

    fn read<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Self {
        let mut found = Self::default();
        for text in nodes
            .filter(|node| node.kind() == Kind::Literal)
            .map(Node::text)
            .filter(|it| it.len() <= LONGEST)
            .unique()
        {
            match syn::parse_str(text) {
                Ok(Lit::Int(it)) => found.numbers.extend(it.base10_parse::<i128>()),
                Ok(Lit::Str(it)) => found.texts.push(it.value()),
                Ok(Lit::ByteStr(it)) => found
                    .texts
                    .push(String::from_utf8_lossy(&it.value()).into_owned()),
                Ok(Lit::Char(it)) => found.texts.push(it.value().into()),
                Ok(Lit::Byte(it)) => found.texts.push(char::from(it.value()).into()),
                _ => {}
            }
        }
        // An even sample, since tables of data would otherwise crowd out the tests.
        found.numbers = found
            .numbers
            .iter()
            .step_by(found.numbers.len() / MOST + 1)
            .copied()
            .collect();
        found.texts = found
            .texts
            .iter()
            .step_by(found.texts.len() / MOST + 1)
            .cloned()
            .collect();
        found
    }
}
