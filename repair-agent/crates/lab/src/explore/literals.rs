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
        let takes_messages = |node: Node<'_>| node.kind() == Kind::Macro && node.label() != "vec";
        let nodes = files.flat_map(|file| file.root().descendants());
        let Self {
            mut numbers,
            mut texts,
        } = Self::read(nodes.filter(|it| !it.parent().is_some_and(takes_messages)));
        let docs = program.functions().flat_map(|(_, it)| it.docs.lines());
        let quoted = docs.flat_map(|line| line.split('"').skip(1).step_by(2));
        texts.extend(quoted.unique().take(MOST / 4).map(str::to_owned));
        let favoured = Self::read(favourites.iter().flat_map(|node| node.descendants()));
        numbers.extend(favoured.numbers.iter().cycle().take(numbers.len()));
        texts.extend(favoured.texts.iter().cycle().take(texts.len()).cloned());
        Self { numbers, texts }
    }

    fn read<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Self {
        let (mut numbers, mut texts) = (Vec::new(), Vec::new());
        let literals = nodes
            .filter(|it| it.kind() == Kind::Literal)
            .map(Node::text);
        for literal in literals.filter(|it| it.len() <= LONGEST).unique() {
            match syn::parse_str(literal) {
                Ok(Lit::Int(it)) => numbers.extend(it.base10_parse::<i128>()),
                Ok(Lit::Str(it)) => texts.push(it.value()),
                Ok(Lit::ByteStr(it)) => texts.push(String::from_utf8_lossy(&it.value()).into()),
                Ok(Lit::Char(it)) => texts.push(it.value().into()),
                Ok(Lit::Byte(it)) => texts.push(char::from(it.value()).into()),
                _ => {}
            }
        }
        Self {
            numbers: even_sample(numbers),
            texts: even_sample(texts),
        }
    }
}

/// At most `MOST` of `values`, evenly spread, since tables of data would otherwise crowd out the tests.
fn even_sample<T>(values: Vec<T>) -> Vec<T> {
    let step = values.len() / MOST + 1;
    values.into_iter().step_by(step).collect()
}
