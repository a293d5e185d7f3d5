//! The doc comments and `doc` attributes of a file, item by item. It reads tokens, so macros hide nothing.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// A file with its name from the workspace root.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub path: String,
    pub text: Arc<str>,
}

/// What a file holds that bears on doc tests.
#[derive(Default)]
pub struct Outline {
    /// The file itself, then its modules and its items with docs.
    pub items: Vec<Item>,
    /// The calls of macros outside any other macro.
    pub calls: Vec<Call>,
}

/// Something that can have docs.
#[derive(Clone, Default)]
pub struct Item {
    pub fragments: Vec<Fragment>,
    /// Its words and its `$` signs, outside brackets. The file itself has none.
    pub head: Vec<String>,
    /// For `mod name;`, where its file may be, from the folder of this file's modules.
    pub files: Vec<String>,
    /// The name of the `macro_rules!` around it.
    pub definition: Option<String>,
    /// The index of the call around it.
    pub call: Option<usize>,
    /// Where among the fragments a macro's body puts the attributes that it is given.
    pub gap: Option<usize>,
}

/// A call of a macro.
pub struct Call {
    pub name: String,
    pub line: usize,
}

/// One doc comment or `doc` attribute.
#[derive(Clone)]
pub struct Fragment {
    pub source: Source,
    pub line: usize,
    pub range: Range<usize>,
    pub value: Value,
    /// The predicates of the `cfg_attr`s around it, without spaces.
    pub conditions: Vec<String>,
}

/// An expression that gives a string at compile time.
#[derive(Clone)]
pub enum Value {
    Text(String),
    /// A macro such as `concat!`, with its arguments.
    Macro(String, Vec<Value>),
    /// A macro's `$name`.
    Variable(String),
    Unknown,
}

impl Outline {
    /// The outline of `source`, which is empty if that is not Rust.
    pub fn of(source: &Source) -> Rc<Self> {
        thread_local! {
            // A file may have hundreds of tests, and they are asked for in a row.
            static LAST: RefCell<Option<(Source, Rc<Outline>)>> = const { RefCell::new(None) };
        }
        LAST.with_borrow_mut(|last| {
            last.take_if(|(known, _)| known != source);
            let read = || (source.clone(), Rc::new(Self::read(source)));
            last.get_or_insert_with(read).1.clone()
        })
    }

    fn read(source: &Source) -> Self {
        let mut outline = Self::default();
        if repair_syntax::source::limits::check(&source.text).is_ok()
            && let Ok(stream) = source.text.parse()
        {
            let tokens = trees(stream);
            outline.items.push(Item {
                fragments: inner_docs(source, &tokens),
                ..Item::default()
            });
            outline.walk(source, &tokens, &Item::default(), "");
        }
        outline
    }

    /// `blank` has the macros around `tokens`, and `folder` the inline modules.
    fn walk(&mut self, source: &Source, mut tokens: &[TokenTree], blank: &Item, folder: &str) {
        while !tokens.is_empty() {
            let (mut item, mut path) = (blank.clone(), None);
            loop {
                tokens = match tokens {
                    [hash, bang, TokenTree::Group(_), rest @ ..]
                        if is(hash, '#') && is(bang, '!') =>
                    {
                        rest
                    }
                    [hash, TokenTree::Group(group), rest @ ..] if is(hash, '#') => {
                        let meta = trees(group.stream());
                        path = path.or(module_path(&meta));
                        item.fragments.extend(docs(source, group, &meta));
                        rest
                    }
                    [dollar, TokenTree::Group(group), _, rest @ ..]
                        if is(dollar, '$') && is_attribute(&trees(group.stream())) =>
                    {
                        item.gap = Some(item.fragments.len());
                        rest
                    }
                    _ => break,
                };
            }
            let is_last = |at: &usize| {
                is(&tokens[*at], ';')
                    || body(&tokens[*at]).is_some()
                    || tokens.get(at + 1).is_some_and(|next| is(next, '#'))
            };
            let end = (0..tokens.len()).find(is_last);
            let (head, rest) = tokens.split_at(end.map_or(tokens.len(), |last| last + 1));
            tokens = rest;
            let words = (head.iter()).filter(|it| matches!(it, TokenTree::Ident(_)) || is(it, '$'));
            item.head = words.map(|it| it.to_string().replace("r#", "")).collect();
            let module = match &item.head[..] {
                [.., keyword, name] if keyword == "mod" => Some(name.clone()),
                _ => None,
            };
            let mut inside = folder.to_owned();
            match (head.last().and_then(body), module) {
                (Some(body), module) => {
                    (item.fragments).extend(inner_docs(source, &trees(body.stream())));
                    inside.extend(module.map(|name| path.unwrap_or(name) + "/"));
                }
                (None, Some(name)) => {
                    let usual = [format!("{name}.rs"), format!("{name}/mod.rs")];
                    let files = path.map_or(usual.into(), |path| vec![path]);
                    item.files = files.iter().map(|it| format!("{folder}{it}")).collect();
                }
                (None, None) => {}
            }
            if !item.head.is_empty() && (!item.fragments.is_empty() || !item.files.is_empty()) {
                self.items.push(item);
            }
            for (at, token) in head.iter().enumerate() {
                if let TokenTree::Group(group) = token {
                    let blank = self.enter(&head[..at], blank);
                    self.walk(source, &trees(group.stream()), &blank, &inside);
                }
            }
        }
    }

    /// What `blank` becomes inside the brackets that follow `before`.
    fn enter(&mut self, before: &[TokenTree], blank: &Item) -> Item {
        let mut blank = blank.clone();
        match before {
            [.., TokenTree::Ident(rules), _, TokenTree::Ident(name)] if rules == "macro_rules" => {
                blank.definition = Some(name.to_string());
            }
            [.., TokenTree::Ident(name), bang]
                if is(bang, '!') && blank.call.is_none() && blank.definition.is_none() =>
            {
                blank.call = Some(self.calls.len());
                self.calls.push(Call {
                    name: name.to_string(),
                    line: name.span().start().line,
                });
            }
            _ => {}
        }
        blank
    }
}

/// The docs in the inner attributes with which `tokens` begin.
fn inner_docs(source: &Source, tokens: &[TokenTree]) -> Vec<Fragment> {
    let attributes = tokens.chunks(3).map_while(|attribute| match attribute {
        [hash, bang, TokenTree::Group(group)] if is(hash, '#') && is(bang, '!') => Some(group),
        _ => None,
    });
    (attributes.flat_map(|it| docs(source, it, &trees(it.stream())))).collect()
}

/// The docs that `meta` gives, which is all or a part of `attribute`.
fn docs(source: &Source, attribute: &Group, meta: &[TokenTree]) -> Vec<Fragment> {
    match meta {
        [TokenTree::Ident(name), _, expression @ ..] if name == "doc" && !expression.is_empty() => {
            vec![Fragment {
                source: source.clone(),
                line: name.span().start().line,
                range: name.span().byte_range().start..attribute.span().byte_range().end,
                value: value(expression),
                conditions: Vec::new(),
            }]
        }
        [TokenTree::Ident(name), TokenTree::Group(list)] if name == "cfg_attr" => {
            let list = trees(list.stream());
            let mut parts = list.split(|it| is(it, ','));
            let condition = parts.next().unwrap_or_default().iter().join("");
            let mut all = parts
                .flat_map(|it| docs(source, attribute, it))
                .collect_vec();
            for fragment in &mut all {
                fragment.conditions.push(condition.replace(' ', ""));
            }
            all
        }
        _ => Vec::new(),
    }
}

fn value(expression: &[TokenTree]) -> Value {
    match expression {
        [TokenTree::Literal(literal)] => match syn::Lit::new(literal.clone()) {
            syn::Lit::Str(text) => Value::Text(text.value()),
            syn::Lit::Char(letter) => Value::Text(letter.value().into()),
            _ => Value::Text(literal.to_string()),
        },
        [dollar, name] if is(dollar, '$') => Value::Variable(name.to_string()),
        [.., TokenTree::Ident(name), bang, TokenTree::Group(list)] if is(bang, '!') => {
            let list = trees(list.stream());
            let arguments = list.split(|it| is(it, ',')).filter(|it| !it.is_empty());
            Value::Macro(name.to_string(), arguments.map(value).collect())
        }
        _ => Value::Unknown,
    }
}

fn module_path(meta: &[TokenTree]) -> Option<String> {
    match (meta.first()?, value(meta.get(2..)?)) {
        (TokenTree::Ident(name), Value::Text(path)) if name == "path" => Some(path),
        _ => None,
    }
}

fn is_attribute(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [hash, _] if is(hash, '#'))
}

fn body(token: &TokenTree) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group),
        _ => None,
    }
}

fn is(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(it) if it.as_char() == sign)
}

fn trees(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}
