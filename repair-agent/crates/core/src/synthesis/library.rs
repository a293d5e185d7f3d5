//! The signatures of what can be applied: the standard library's, from `library.txt`, and the crate's own.

use std::sync::LazyLock;

use itertools::{Itertools, chain};
use repair_syntax::source::expr::{Code, Precedence};
use repair_syntax::source::{Edit, Function, Kind, Node, Program, Receiver, Ty, Variant};

/// The standard iterators that rustc names, besides those that begin with `Split`.
const ITERATORS: &str = "Bytes Chain CharIndices Chars Chunks Cloned Copied Drain Enumerate Filter FilterMap \
    FlatMap IntoIter Iter IterMut Keys Lines Map Peekable Range RangeInclusive Rev Skip SkipWhile Take \
    TakeWhile Values Windows Zip";
/// What each later spelling of a line costs more, and what a function of the crate costs.
const LATER: f64 = 0.2;
const OWN: f64 = 0.3;

static LIBRARY: LazyLock<Vec<Family>> = LazyLock::new(|| {
    let lines = include_str!("library.txt").lines();
    let entries = lines.filter(|it| !it.is_empty() && !it.starts_with('#'));
    entries
        .map(|it| Family::read(it).expect("each line has five columns"))
        .collect()
});

/// One line of the library.
struct Family {
    is_command: bool,
    receivers: Vec<&'static str>,
    operands: Vec<Ty>,
    result: Ty,
    cost: Option<f64>,
    spellings: Vec<&'static str>,
}

/// An operator, a method, a function or a variant, for operands of known types.
#[derive(Debug, Clone)]
pub struct Signature {
    /// An operator, or code with a `$` for each operand but a receiver.
    pub spelling: String,
    pub has_receiver: bool,
    /// Whether it changes its receiver.
    pub is_command: bool,
    /// Whether it is the standard library's, and so may have a known meaning.
    pub is_standard: bool,
    pub operands: Vec<Ty>,
    /// What the crate calls its operands.
    pub names: Vec<Option<String>>,
    pub result: Ty,
    pub cost: f64,
}

impl Family {
    fn read(line: &'static str) -> Option<Self> {
        let (receivers, operands, result, cost, spellings) =
            line.split('|').map(str::trim).collect_tuple()?;
        Some(Self {
            is_command: receivers.starts_with("mut "),
            receivers: receivers.trim_start_matches("mut ").split(' ').collect(),
            operands: operands.split_whitespace().map(Ty::new).collect(),
            result: Ty::new(result),
            cost: cost.parse().ok(),
            spellings: spellings.split(' ').collect(),
        })
    }

    fn accepts(&self, ty: &Ty) -> bool {
        let (ty, head) = (ty.peeled(), ty.head());
        self.receivers.iter().any(|&class| match class {
            "_" => true,
            "Number" => ty.is_integer() || ty.is_float(),
            "Integer" => ty.is_integer(),
            "Unsigned" => ty.is_unsigned(),
            "Signed" => (ty.is_integer() && !ty.is_unsigned()) || ty.is_float(),
            "Float" => ty.is_float(),
            "Pointer" => head.starts_with('*'),
            "Text" => ty.is_text(),
            "Collection" => ty.is_collection() && !head.starts_with(['[', 's']),
            "List" => head.starts_with(['[', 'V']) && ty.is_collection(),
            "Map" | "Set" => ty.is_collection() && head.ends_with(class),
            "Iterator" => is_iterator(&ty),
            _ => head == class,
        })
    }
}

/// Whether a method called `name` is ever added.
pub fn knows(name: &str) -> bool {
    let added = LIBRARY
        .iter()
        .filter(|it| it.cost.is_some())
        .flat_map(|it| &it.spellings);
    added
        .filter_map(|it| it.split_once('('))
        .any(|it| it.0 == name)
}

/// Whether `ty` seems to be an iterator.
pub fn is_iterator(ty: &Ty) -> bool {
    let head = ty.head();
    ITERATORS.split(' ').contains(&head) || head.starts_with("Split") || head.ends_with("Iterator")
}

impl Signature {
    /// The standard library's for a `receiver`.
    pub fn standard(receiver: &Ty) -> Vec<Self> {
        static NAMES: LazyLock<[Ty; 3]> = LazyLock::new(|| ["Self", "T", "U"].map(Ty::new));
        let meanings = chain([receiver.peeled()], receiver.arguments().iter().cloned());
        let bindings = NAMES.iter().cloned().zip(meanings).collect_vec();
        let mut signatures = Vec::new();
        for family in LIBRARY
            .iter()
            .filter(|it| it.cost.is_some() && it.accepts(receiver))
        {
            let operands = family
                .operands
                .iter()
                .map(|it| it.substitute(&bindings))
                .collect_vec();
            let result = family.result.substitute(&bindings);
            signatures.extend(
                family
                    .spellings
                    .iter()
                    .zip(0..)
                    .map(|(&spelling, later)| Self {
                        spelling: spelling.to_owned(),
                        has_receiver: true,
                        is_command: family.is_command,
                        is_standard: true,
                        operands: operands.clone(),
                        names: Vec::new(),
                        result: result.clone(),
                        cost: family.cost.unwrap_or_default() + LATER * f64::from(later),
                    }),
            );
        }
        signatures
    }

    /// That of `function` as `path` names it, or as a method of `owner` if there is no path.
    pub fn of_function(
        program: &Program,
        function: &Function,
        owner: &Ty,
        path: Option<&str>,
    ) -> Self {
        let concrete = |ty: &Ty| program.instantiate(ty, function, owner);
        let holes = function.parameters.iter().map(|_| "$").join(",");
        Self {
            spelling: format!("{}({holes})", path.unwrap_or(&function.name)),
            has_receiver: path.is_none(),
            is_command: function.receiver == Some(Receiver::Mutable),
            is_standard: false,
            operands: function
                .parameters
                .iter()
                .map(|(_, ty)| concrete(ty))
                .collect(),
            names: function.parameters.iter().map(|it| it.0.clone()).collect(),
            result: concrete(&function.output),
            cost: OWN,
        }
    }

    /// That of a `variant` of the enum `ty`.
    pub fn of_variant(ty: &Ty, variant: &Variant) -> Self {
        let fields = || variant.fields.iter();
        let holes = match fields().next() {
            None => String::new(),
            Some(first) if first.name == "0" => format!("({})", fields().map(|_| "$").join(",")),
            Some(_) => format!(
                " {{ {} }}",
                fields().map(|it| format!("{}: $", it.name)).join(",")
            ),
        };
        Self {
            spelling: format!("{}::{}{holes}", ty.head(), variant.name),
            has_receiver: false,
            is_command: false,
            is_standard: false,
            operands: fields().map(|it| it.ty.clone()).collect(),
            names: fields().map(|it| Some(it.name.clone())).collect(),
            result: ty.clone(),
            cost: 0.0,
        }
    }

    /// The operator, or the name of a standard method. The crate's own `min` may mean anything, and so keeps its `(`.
    pub fn name(&self) -> &str {
        match self.spelling.split_once('(') {
            Some((name, _)) if self.is_standard => name,
            _ => &self.spelling,
        }
    }
}

/// The code for a `spelling` with its `operands`, on a `receiver` if it has one.
pub fn write(spelling: &str, receiver: Option<&Code>, operands: &[Code]) -> Code {
    let pieces = spelling.split('$').map(|it| it.replace(',', ", "));
    let filled = pieces
        .interleave(operands.iter().map(|it| it.text.clone()))
        .join("");
    match (receiver, operands) {
        (None, _) => Code::atom(filled),
        (Some(it), _) if spelling.starts_with('[') => {
            Code::atom(it.at(Precedence::TIGHT) + &filled)
        }
        (Some(it), [right]) if !spelling.contains('(') => it.binary(spelling, right),
        (Some(it), _) => it.dot(&filled),
    }
}

/// Another way to write a call or an operation, which is easily taken for it.
pub struct Respelling {
    pub edit: Edit,
    /// Both spellings, without their operands.
    pub old: String,
    pub new: String,
    /// How many spellings they are among, and how alike they look, up to 1.
    pub family: usize,
    pub likeness: f64,
}

/// Those of `node`, whose parts have the types `ty`.
pub fn respellings<'a>(node: Node<'a>, ty: &dyn Fn(Node<'a>) -> Option<&'a Ty>) -> Vec<Respelling> {
    let mut found = Vec::new();
    let families = LIBRARY
        .iter()
        .filter(|it| it.spellings.len() > 1 && !node.label().is_empty());
    for (family, &own) in families.flat_map(|it| it.spellings.iter().map(move |own| (it, own))) {
        let Some((first, receiver, operands)) = operands(node, own) else {
            continue;
        };
        // Other types take the standard library's names too, but not its operators and chains.
        let is_plain = |it: &str| it.matches('(').count() == 1;
        let known =
            ty(receiver).map(|it| (family.accepts(it), it.is_standard() || it.is_collection()));
        let others = family
            .spellings
            .iter()
            .filter(|&&it| it != own && it.contains('('));
        for (&other, rank) in others.zip(0..) {
            let is_alike = is_plain(own) && is_plain(other);
            if !known.map_or(is_alike, |(accepts, is_standard)| {
                accepts || (is_alike && !is_standard)
            }) {
                continue;
            }
            let edit = match node.kind() {
                Kind::Binary => write(other, Some(&Code::of(receiver)), &operands).replacing(node),
                _ => Edit::replace(
                    first.label_range().start..node.range().end,
                    write(other, None, &operands).text,
                ),
            };
            let name = |it: &str| {
                if is_alike {
                    it.split('(').next().unwrap_or(it).to_owned()
                } else {
                    it.replace('$', "…")
                }
            };
            found.push(Respelling {
                edit,
                old: name(own),
                new: name(other),
                family: family.spellings.len(),
                likeness: 0.85_f64.powi(rank) * if is_alike { 1.0 } else { 0.7 },
            });
        }
    }
    found
}

/// The first stage of `node`, the receiver of that and the other operands, if it is written as `spelling`.
fn operands<'a>(node: Node<'a>, spelling: &str) -> Option<(Node<'a>, Node<'a>, Vec<Code>)> {
    let (mut first, mut receiver, mut operands) = (node, node, Vec::new());
    for stage in spelling.rsplit('.') {
        let (name, wanted) = stage.split_once('(').unwrap_or((stage, "$"));
        if !matches!(receiver.kind(), Kind::MethodCall | Kind::Binary) || receiver.label() != name {
            return None;
        }
        let wanted = wanted.trim_end_matches(')').split_terminator(',');
        for pair in wanted.zip_longest(receiver.children().skip(1)) {
            match pair.both()? {
                ("$", given) => operands.push(Code::of(given)),
                (fixed, given) if fixed == given.text() => {}
                _ => return None,
            }
        }
        (first, receiver) = (receiver, receiver.child(0)?);
    }
    Some((first, receiver, operands))
}

#[test]
fn each_spelling_has_a_hole_for_each_operand_and_reads_as_rust() {
    for family in LIBRARY.iter() {
        let operands = vec![Code::atom("b"); family.operands.len()];
        for spelling in &family.spellings {
            let holes = spelling.matches('$').count() + usize::from(!spelling.contains(['(', '[']));
            assert_eq!(holes, operands.len(), "{spelling}");
            let code = write(spelling, Some(&Code::atom("a")), &operands);
            assert!(
                syn::parse_str::<syn::Expr>(&code.text).is_ok(),
                "{spelling}"
            );
        }
    }
}
