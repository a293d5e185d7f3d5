//! Finds the shape of a type: the ways in which a value of it can be made.

use std::iter::zip;

use itertools::Itertools;
use repair_syntax::source::{Declared, Ty, Variant};

use super::instances::Instances;
use super::shape::{Access, ValueForm, ValueShape, holes};

/// How deep values may nest, which also ends recursive types.
const DEEPEST: usize = 4;

/// Makes shapes for the types of one library.
struct Shaper<'a> {
    instances: Instances<'a>,
    /// Whether the parameter is generic, so that a test cannot leave a literal's type to inference.
    is_explicit: bool,
}

/// The shape of a parameter of type `ty`, or the part of it for which no value can be made.
pub fn parameter(instances: Instances<'_>, ty: &Ty, is_explicit: bool) -> Result<ValueShape, Ty> {
    let shaper = Shaper {
        instances,
        is_explicit,
    };
    let is_object = |ty: &Ty| ty.referent().is_none() && instances.is_object(ty);
    match ty.referent().filter(is_object) {
        Some(object) if ty.is_mutable_reference() => shaper.object(&object, Access::Mutable),
        Some(object) => shaper.object(&object, Access::Shared),
        None => shaper.value(ty, 0),
    }
}

impl Shaper<'_> {
    fn object(&self, ty: &Ty, access: Access) -> Result<ValueShape, Ty> {
        Ok(ValueShape::Object(self.spell(ty)?, access))
    }

    fn value(&self, ty: &Ty, depth: usize) -> Result<ValueShape, Ty> {
        if depth >= DEEPEST {
            return Err(ty.clone());
        }
        let depth = depth + 1;
        let arguments = ty.arguments();
        let inner = |ty: &Ty| self.value(ty, depth);
        let first = || inner(arguments.first().ok_or_else(|| ty.clone())?);
        let number = |name| ValueShape::Number(Ty::new(name), false);
        if let Some(referent) = ty.referent() {
            return self.reference(&referent, ty.is_mutable_reference(), depth);
        }
        if let Some(declared) = self.instances.declared(ty) {
            return self.own(ty, declared, depth);
        }
        Ok(match ty.head() {
            _ if ty.is_integer() || ty.is_float() => {
                ValueShape::Number(ty.clone(), self.is_explicit)
            }
            "char" => ValueShape::Character,
            "bool" => ValueShape::Forms(vec![form("false", []), form("true", [])]),
            "String" => twofold("$0", "String::from($0)", ValueShape::Text),
            "Cow" if ty.is("Cow<str>") => twofold("$0.into()", "$0.into()", ValueShape::Text),
            "Vec" if ty.is("Vec<u8>") => twofold("$0", "$0.to_vec()", ValueShape::Bytes),
            "Vec" if self.is_explicit => {
                let in_test = format!("<{}>::from($0)", self.spell(ty)?);
                twofold("$0", &in_test, ValueShape::List(first()?.into()))
            }
            "Vec" => twofold("$0", "vec!$0", ValueShape::List(first()?.into())),
            "IntoIter" => {
                let vector = Ty::new(&ty.as_str().replacen("IntoIter", "Vec", 1));
                single("$0.into_iter()", [inner(&vector)?])
            }
            "VecDeque" | "HashSet" | "BTreeSet" => {
                let vector = Ty::new(&format!(
                    "Vec<{}>",
                    arguments.first().ok_or_else(|| ty.clone())?
                ));
                single("$0.into_iter().collect()", [inner(&vector)?])
            }
            "Option" => match first() {
                Ok(value) => ValueShape::Forms(vec![form("None", []), form("Some($0)", [value])]),
                Err(_) => single("None", []),
            },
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
                let parts: Vec<_> = arguments.iter().map(inner).try_collect()?;
                single(&format!("({}{comma})", holes(parts.len())), parts)
            }
            _ => {
                let length = array_length(ty).filter(|&length| length <= 32);
                let length = length.ok_or_else(|| ty.clone())?;
                single(&format!("[{}]", holes(length)), vec![first()?; length])
            }
        })
    }

    fn reference(&self, referent: &Ty, is_mutable: bool, depth: usize) -> Result<ValueShape, Ty> {
        let sign = if is_mutable { "&mut " } else { "&" };
        let is_slice = referent.as_str().starts_with('[') && !referent.as_str().contains(';');
        let slice = format!("{sign}__repair::leak($0)[..]");
        Ok(match referent.as_str() {
            "str" if !is_mutable => twofold("__repair::leak($0).as_str()", "$0", ValueShape::Text),
            "[u8]" if is_mutable => twofold(&slice, "&mut $0.to_vec()[..]", ValueShape::Bytes),
            "[u8]" if self.is_explicit => twofold(&slice, "&$0[..]", ValueShape::Bytes),
            "[u8]" => twofold(&slice, "$0", ValueShape::Bytes),
            _ if is_slice => {
                let item = self.value(&referent.arguments()[0], depth)?;
                let whole = if self.is_explicit { "[..]" } else { "" };
                let in_test = format!("{sign}$0{whole}");
                twofold(&slice, &in_test, ValueShape::List(item.into()))
            }
            _ => {
                // Behind a reference, nothing coerces to what is wanted.
                let shaper = Shaper {
                    is_explicit: self.is_explicit || referent.referent().is_some(),
                    ..*self
                };
                let is_range = referent.head().starts_with("Range");
                let in_test = format!("{sign}{}", if is_range { "($0)" } else { "$0" });
                let in_driver = format!("{sign}*__repair::leak($0)");
                twofold(&in_driver, &in_test, shaper.value(referent, depth)?)
            }
        })
    }

    /// One of the library's own types: an object, or a literal of one of its variants.
    fn own(&self, ty: &Ty, declared: &Declared, depth: usize) -> Result<ValueShape, Ty> {
        if self.instances.is_object(ty) {
            if declared.derives.iter().any(|it| it == "Copy") {
                return self.object(ty, Access::Copied);
            }
            return self.object(ty, Access::Moved);
        }
        let path = self.spell(&Ty::new(ty.head()))?;
        let bindings = declared.ty.bindings(ty);
        let part = |ty: &Ty| self.value(&self.instances.concrete(ty, &bindings), depth);
        let separator = if declared.is_enum { "::" } else { "" };
        let literal = |Variant { name, fields }: &Variant| {
            let parts = fields.iter().map(|field| part(&field.ty));
            let parts: Vec<_> = parts.try_collect().ok()?;
            let mut named = zip(0.., fields).map(|(at, field)| format!("{}: ${at}", field.name));
            let body = match fields.first() {
                None => String::new(),
                Some(field) if field.name == "0" => format!("({})", holes(fields.len())),
                Some(_) => format!(" {{ {} }}", named.join(", ")),
            };
            Some(form(&format!("{path}{separator}{name}{body}"), parts))
        };
        let forms: Vec<_> = declared.variants.iter().filter_map(literal).collect();
        if forms.is_empty() {
            Err(ty.clone())
        } else {
            Ok(ValueShape::Forms(forms))
        }
    }

    /// A few closures that capture nothing: constant ones, and one that looks at an integer.
    fn closure(&self, ty: &Ty) -> ValueShape {
        let inputs = ty.arguments();
        let signature = ty.as_str().rsplit_once(")->");
        let output = signature.map_or("()", |(_, output)| output);
        let looked_at = inputs.iter().rposition(|input| {
            input.peeled().is_integer() && input.referent().as_ref().is_none_or(Ty::is_integer)
        });
        let closure = |used: Option<usize>, body: &str| {
            let mut names = (0..inputs.len()).map(|at| if Some(at) == used { "x" } else { "_" });
            format!("|{}| {body}", names.join(", "))
        };
        let constants = match output {
            "bool" => &["true", "false"][..],
            "()" => &["()"],
            _ if Ty::new(output).is_integer() => &["0", "1"],
            _ => &["Default::default()"],
        };
        let constants = constants.iter().map(|body| closure(None, body));
        let parity = looked_at.filter(|_| output == "bool").map(|at| {
            let star = inputs[at].referent().map_or("", |_| "*");
            closure(Some(at), &format!("{star}x % 2 == 0"))
        });
        let closures = parity.into_iter().chain(constants);
        // No two closures have one type, so there is a choice only among pointers.
        let Ok(pointer) = self.spell(ty) else {
            return ValueShape::Forms(closures.take(1).map(|text| form(&text, [])).collect());
        };
        let cast = |text: String| ValueForm {
            in_driver: format!("({text}) as {pointer}"),
            ..form(&text, [])
        };
        ValueShape::Forms(closures.take(3).map(cast).collect())
    }

    fn spell(&self, ty: &Ty) -> Result<String, Ty> {
        self.instances.spell(ty).map_err(|_| ty.clone())
    }
}

fn array_length(ty: &Ty) -> Option<usize> {
    let (_, length) = ty.as_str().strip_suffix(']')?.rsplit_once(';')?;
    length.parse().ok()
}

fn form(template: &str, parts: impl Into<Vec<ValueShape>>) -> ValueForm {
    ValueForm {
        in_driver: template.to_owned(),
        in_test: template.to_owned(),
        parts: parts.into(),
    }
}

fn single(template: &str, parts: impl Into<Vec<ValueShape>>) -> ValueShape {
    ValueShape::Forms(vec![form(template, parts)])
}

fn twofold(in_driver: &str, in_test: &str, part: ValueShape) -> ValueShape {
    ValueShape::Forms(vec![ValueForm {
        in_driver: in_driver.to_owned(),
        ..form(in_test, [part])
    }])
}
