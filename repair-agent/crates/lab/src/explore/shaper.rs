//! Finds the shape of a type: the ways in which a value of it can be made.

use itertools::Itertools;
use repair_syntax::source::{Declared, Ty, Variant};

use super::instances::Instances;
use super::shape::{Access, Form, Shape, holes};

/// How deep values may nest, which also ends recursive types.
const DEEPEST: usize = 4;

/// Makes shapes for the types of one library.
pub struct Shaper<'a> {
    pub instances: Instances<'a>,
    /// Whether the parameter is generic, so that a test cannot leave a literal's type to inference.
    pub is_explicit: bool,
}

impl Shaper<'_> {
    /// The shape of a parameter of type `ty`, or the part of it for which no value can be made.
    pub fn parameter(&self, ty: &Ty) -> Result<Shape, Ty> {
        match ty
            .referent()
            .filter(|it| it.referent().is_none() && self.instances.is_object(it))
        {
            Some(object) => {
                let access = if ty.is_mutable_reference() {
                    Access::Mutable
                } else {
                    Access::Shared
                };
                Ok(Shape::Object(self.spell(&object)?, access))
            }
            None => self.value(ty, 0),
        }
    }

    fn value(&self, ty: &Ty, depth: usize) -> Result<Shape, Ty> {
        let depth = Some(depth + 1)
            .filter(|&it| it <= DEEPEST)
            .ok_or_else(|| ty.clone())?;
        let arguments = ty.arguments();
        let inner = |ty: &Ty| self.value(ty, depth);
        let first = || inner(arguments.first().ok_or_else(|| ty.clone())?);
        let number = |name| Shape::Number(Ty::new(name), false);
        if let Some(referent) = ty.referent() {
            return self.reference(&referent, ty.is_mutable_reference(), depth);
        }
        if let Some(declared) = self.instances.declared(ty) {
            return self.own(ty, declared, depth);
        }
        Ok(match ty.head() {
            _ if ty.is_integer() || ty.is("f32") || ty.is("f64") => {
                Shape::Number(ty.clone(), self.is_explicit)
            }
            "char" => Shape::Character,
            "bool" => Shape::Forms(vec![form("false", []), form("true", [])]),
            "String" => twofold("$0", "String::from($0)", Shape::Text),
            "Cow" if ty.is("Cow<str>") => twofold("$0.into()", "$0.into()", Shape::Text),
            "Vec" if ty.is("Vec<u8>") => twofold("$0", "$0.to_vec()", Shape::Bytes),
            "Vec" if self.is_explicit => twofold(
                "$0",
                &format!("<{}>::from($0)", self.spell(ty)?),
                Shape::List(first()?.into()),
            ),
            "Vec" => twofold("$0", "vec!$0", Shape::List(first()?.into())),
            "IntoIter" => single(
                "$0.into_iter()",
                [inner(&Ty::new(
                    &ty.as_str().replacen("IntoIter", "Vec", 1),
                ))?],
            ),
            "VecDeque" | "HashSet" | "BTreeSet" => single(
                "$0.into_iter().collect()",
                [inner(&Ty::new(&format!("Vec<{}>", arguments[0])))?],
            ),
            "Option" => Shape::Forms(
                [
                    Some(form("None", [])),
                    first().ok().map(|it| form("Some($0)", [it])),
                ]
                .into_iter()
                .flatten()
                .collect(),
            ),
            "RandomState" => single("std::collections::hash_map::RandomState::new()", []),
            "Box" => single("Box::new($0)", [first()?]),
            "Range" => single("$0..$1", [first()?, first()?]),
            "RangeInclusive" => single("$0..=$1", [first()?, first()?]),
            "Duration" => single("std::time::Duration::from_millis($0)", [number("u64")]),
            "NonZeroUsize" => single(
                "std::num::NonZeroUsize::MIN.saturating_add($0)",
                [number("usize")],
            ),
            "Ipv4Addr" => single(
                "std::net::Ipv4Addr::new($0, $1, $2, $3)",
                vec![number("u8"); 4],
            ),
            "Ipv6Addr" => single(
                "std::net::Ipv6Addr::new($0, $1, 0, 0, 0, 0, $2, $3)",
                vec![number("u16"); 4],
            ),
            head if head.starts_with("fn(") => self.closure(ty),
            head if head.starts_with('(') => {
                let comma = if arguments.len() == 1 { "," } else { "" };
                single(
                    &format!("({}{comma})", holes(arguments.len())),
                    arguments.iter().map(inner).try_collect::<_, Vec<_>, _>()?,
                )
            }
            _ => {
                let length = ty
                    .as_str()
                    .strip_suffix(']')
                    .and_then(|it| it.rsplit_once(';')?.1.parse().ok());
                let length = length.filter(|&it| it <= 32).ok_or_else(|| ty.clone())?;
                single(&format!("[{}]", holes(length)), vec![first()?; length])
            }
        })
    }

    fn reference(&self, referent: &Ty, is_mutable: bool, depth: usize) -> Result<Shape, Ty> {
        let sign = if is_mutable { "&mut " } else { "&" };
        let is_slice = referent.as_str().starts_with('[') && !referent.as_str().contains(';');
        let slice = format!("{sign}__repair::leak($0)[..]");
        Ok(match referent.as_str() {
            "str" if !is_mutable => twofold("__repair::leak($0).as_str()", "$0", Shape::Text),
            "[u8]" if is_mutable => twofold(&slice, "&mut $0.to_vec()[..]", Shape::Bytes),
            "[u8]" => twofold(
                &slice,
                if self.is_explicit { "&$0[..]" } else { "$0" },
                Shape::Bytes,
            ),
            _ if is_slice => twofold(
                &slice,
                &format!("{sign}$0{}", if self.is_explicit { "[..]" } else { "" }),
                Shape::List(self.value(&referent.arguments()[0], depth)?.into()),
            ),
            _ => {
                // Behind a reference, nothing coerces to what is wanted.
                let shaper = Shaper {
                    is_explicit: self.is_explicit || referent.referent().is_some(),
                    ..*self
                };
                let in_test = if referent.head().starts_with("Range") {
                    format!("{sign}($0)")
                } else {
                    format!("{sign}$0")
                };
                twofold(
                    &format!("{sign}*__repair::leak($0)"),
                    &in_test,
                    shaper.value(referent, depth)?,
                )
            }
        })
    }

    /// One of the library's own types: an object, or a literal of one of its variants.
    fn own(&self, ty: &Ty, declared: &Declared, depth: usize) -> Result<Shape, Ty> {
        if self.instances.is_object(ty) {
            let is_copy = declared.derives.iter().any(|it| it == "Copy");
            return Ok(Shape::Object(
                self.spell(ty)?,
                if is_copy {
                    Access::Copied
                } else {
                    Access::Moved
                },
            ));
        }
        let path = self.spell(&Ty::new(ty.head()))?;
        let bindings = declared
            .ty
            .arguments()
            .into_iter()
            .zip(ty.arguments())
            .collect();
        let literal = |Variant { name, fields }: &Variant| {
            let parts = fields
                .iter()
                .map(|field| self.value(&self.instances.concrete(&field.ty, &bindings), depth));
            let body = match fields.first() {
                None => String::new(),
                Some(field) if field.name == "0" => format!("({})", holes(fields.len())),
                Some(_) => format!(
                    " {{ {} }}",
                    fields
                        .iter()
                        .enumerate()
                        .map(|(at, it)| format!("{}: ${at}", it.name))
                        .join(", ")
                ),
            };
            let separator = if declared.is_enum { "::" } else { "" };
            Some(form(
                &format!("{path}{separator}{name}{body}"),
                parts.try_collect::<_, Vec<_>, _>().ok()?,
            ))
        };
        let forms: Vec<_> = declared.variants.iter().filter_map(literal).collect();
        if forms.is_empty() {
            Err(ty.clone())
        } else {
            Ok(Shape::Forms(forms))
        }
    }

    /// A few closures that capture nothing: constant ones, and one that looks at an integer.
    fn closure(&self, ty: &Ty) -> Shape {
        let inputs = ty.arguments();
        let output = ty
            .as_str()
            .rsplit_once(")->")
            .map_or("()", |(_, output)| output);
        let looked_at = inputs.iter().rposition(|it| {
            it.peeled().is_integer() && it.referent().is_none_or(|it| it.is_integer())
        });
        let names = |used| {
            (0..inputs.len())
                .map(|at| if Some(at) == used { "x" } else { "_" })
                .join(", ")
        };
        let constants = match output {
            "bool" => &["true", "false"][..],
            "()" => &["()"],
            _ if Ty::new(output).is_integer() => &["0", "1"],
            _ => &["Default::default()"],
        };
        let constants = constants
            .iter()
            .map(|body| format!("|{}| {body}", names(None)));
        let parity = looked_at.filter(|_| output == "bool").map(|at| {
            format!(
                "|{}| {}x % 2 == 0",
                names(Some(at)),
                if inputs[at].referent().is_some() {
                    "*"
                } else {
                    ""
                }
            )
        });
        let pointer = self.spell(ty).ok();
        let closure = |text: String| {
            let in_driver = pointer
                .as_ref()
                .map_or(text.clone(), |pointer| format!("({text}) as {pointer}"));
            Form {
                in_driver,
                in_test: text,
                parts: Vec::new(),
            }
        };
        Shape::Forms(
            parity
                .into_iter()
                .chain(constants)
                .take(if pointer.is_some() { 3 } else { 1 })
                .map(closure)
                .collect(),
        )
    }

    fn spell(&self, ty: &Ty) -> Result<String, Ty> {
        self.instances.spell(ty).map_err(|_| ty.clone())
    }
}

fn form(template: &str, parts: impl Into<Vec<Shape>>) -> Form {
    Form {
        in_driver: template.to_owned(),
        in_test: template.to_owned(),
        parts: parts.into(),
    }
}

fn single(template: &str, parts: impl Into<Vec<Shape>>) -> Shape {
    Shape::Forms(vec![form(template, parts)])
}

fn twofold(in_driver: &str, in_test: &str, part: Shape) -> Shape {
    Shape::Forms(vec![Form {
        in_driver: in_driver.to_owned(),
        in_test: in_test.to_owned(),
        parts: vec![part],
    }])
}
