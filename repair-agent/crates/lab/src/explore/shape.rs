//! How a value of a type is made from tokens: as code in a driver, and as code in a test.

use itertools::Itertools;
use repair_probe::wire::{self, Token};
use repair_syntax::source::Ty;

/// The make-up of an argument.
#[derive(Debug, Clone, PartialEq)]
pub enum ValueShape {
    /// An integer or a float of this type, and whether a test must say so.
    Number(Ty, bool),
    Character,
    /// A `String` in a driver, and a literal in a test.
    Text,
    /// A `Vec<u8>` in a driver, and a literal in a test.
    Bytes,
    /// A `Vec` in a driver, and an array in a test.
    List(Box<ValueShape>),
    /// One of several expressions.
    Forms(Vec<ValueForm>),
    /// An object of the pool, of this type.
    Object(String, Access),
}

/// An expression in which `$0`, `$1` and so on stand for its parts.
#[derive(Debug, Clone, PartialEq)]
pub struct ValueForm {
    pub in_driver: String,
    pub in_test: String,
    pub parts: Vec<ValueShape>,
}

impl ValueForm {
    fn reader(&self) -> String {
        let parts = self.parts.iter().map(ValueShape::reader).collect_vec();
        fill(&self.in_driver, &parts)
    }
}

/// How a call takes an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Moved,
    Copied,
    Shared,
    Mutable,
}

impl ValueShape {
    /// The parts of its one form, if it has no other.
    pub fn only_parts(&self) -> Option<&[Self]> {
        match self {
            Self::Forms(forms) if forms.len() == 1 => Some(&forms[0].parts),
            _ => None,
        }
    }

    /// An expression that reads a value from the `Arguments` called `a`.
    pub fn reader(&self) -> String {
        match self {
            Self::Number(ty, _) if !ty.is_integer() => format!("(a.float() as {ty})"),
            Self::Number(ty, _) if ty.is("u128") => "(a.integer(0, i128::MAX) as u128)".to_owned(),
            Self::Number(ty, _) => {
                format!("(a.integer({ty}::MIN as i128, {ty}::MAX as i128) as {ty})")
            }
            Self::Character => "a.character()".to_owned(),
            Self::Text => "a.text()".to_owned(),
            Self::Bytes => "a.bytes()".to_owned(),
            Self::List(item) => format!("a.list(|a| Some({}))?", item.reader()),
            Self::Object(ty, Access::Moved) => format!("a.take::<{ty}>()?"),
            Self::Object(ty, Access::Copied) => format!("*a.lend::<{ty}>()?"),
            Self::Object(ty, _) => format!("a.lend::<{ty}>()?"),
            Self::Forms(forms) if forms.len() == 1 => format!("({})", forms[0].reader()),
            Self::Forms(forms) => {
                let arm = |(at, form): (usize, &ValueForm)| format!("{at} => {},", form.reader());
                let (count, arms) = (forms.len(), forms.iter().enumerate().map(arm).join(" "));
                format!("(match a.choice({count}) {{ {arms} _ => return None }})")
            }
        }
    }

    /// The value that `reader` makes of `tokens`, as a test would write it. `name` names an object.
    pub fn write(
        &self,
        tokens: &mut std::slice::Iter<'_, Token>,
        name: &mut dyn FnMut(usize, Access) -> String,
    ) -> Option<String> {
        if let Self::Forms(forms) = self {
            let form = match &forms[..] {
                [only] => only,
                _ => match tokens.next()? {
                    &Token::Number(chosen) => forms.get(chosen as usize)?,
                    _ => return None,
                },
            };
            let parts = form.parts.iter().map(|part| part.write(tokens, name));
            return Some(fill(&form.in_test, &parts.collect::<Option<Vec<_>>>()?));
        }
        Some(match (self, tokens.next()?) {
            (Self::Number(ty, is_explicit), &Token::Number(number)) => {
                write_number(ty, number, *is_explicit)
            }
            (Self::Character, &Token::Number(code)) => {
                format!("{:?}", char::from_u32(code as u32).unwrap_or_default())
            }
            (Self::Text, Token::Text(text)) => format!("{text:?}"),
            (Self::Bytes, Token::Text(text)) => {
                let bytes = text.chars().map(|it| it as u8).collect_vec();
                format!("b\"{}\"", bytes.escape_ascii())
            }
            (Self::List(item), &Token::Number(length)) => {
                let items: Option<Vec<_>> = (0..length).map(|_| item.write(tokens, name)).collect();
                format!("[{}]", items?.join(", "))
            }
            (&Self::Object(_, access), &Token::Object(id)) => name(id, access),
            _ => return None,
        })
    }
}

/// `template` with each `$n` replaced by part `n`. What a part itself holds is left alone.
pub fn fill(template: &str, parts: &[String]) -> String {
    let mut pieces = template.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = piece[..piece.len() - rest.len()].parse::<usize>().ok();
        text.extend(number.and_then(|at| parts.get(at)).map(String::as_str));
        text.push_str(rest);
    }
    text
}

/// `$0, $1, …`.
pub fn holes(count: usize) -> String {
    (0..count).map(|at| format!("${at}")).join(", ")
}

fn write_number(ty: &Ty, number: i128, is_explicit: bool) -> String {
    if !ty.is_integer() {
        return match wire::float(number) {
            float if float.is_nan() => format!("{ty}::NAN"),
            f64::INFINITY => format!("{ty}::INFINITY"),
            f64::NEG_INFINITY => format!("-{ty}::INFINITY"),
            float if is_explicit => format!("{float:?}_{ty}"),
            float => format!("{float:?}"),
        };
    }
    let bits = ty.bits() - u32::from(!ty.is_unsigned());
    match (9..127).contains(&bits).then(|| 1_i128 << bits) {
        Some(bound) if number == bound - 1 => format!("{ty}::MAX"),
        Some(bound) if number == -bound => format!("{ty}::MIN"),
        _ if is_explicit && !ty.is("i32") => format!("{number}_{ty}"),
        _ => number.to_string(),
    }
}
