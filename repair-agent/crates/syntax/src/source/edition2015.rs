//! Reads the 2015 edition, in which rustc still accepts what `syn` does not.

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, TokenStream, TokenTree};

/// `tokens` in today's syntax. What is added takes the span of the token behind it.
pub fn modernised(tokens: TokenStream) -> TokenStream {
    let mut result: Vec<TokenTree> = Vec::new();
    // How deep in angle brackets the head of a function is, while its parameters are awaited.
    let mut head: Option<usize> = None;
    let mut tokens = tokens.into_iter().peekable();
    while let Some(tree) = tokens.next() {
        let previous = result.last().map(ToString::to_string).unwrap_or_default();
        let next = tokens.peek();
        match &tree {
            TokenTree::Ident(name) if name == "fn" && matches!(next, Some(TokenTree::Ident(_))) => {
                head = Some(0)
            }
            TokenTree::Ident(name)
                if name == "async"
                    || name == "await"
                    || (name == "try" && !next.is_some_and(|it| is_punct(it, '!'))) =>
            {
                result.push(Ident::new_raw(&name.to_string(), name.span()).into());
                continue;
            }
            TokenTree::Ident(name) if ["Fn", "FnMut", "FnOnce"].iter().any(|it| name == it) => {
                let has_lifetime = matches!(&result[..], [.., tick, _] if is_punct(tick, '\''));
                if has_lifetime || ["&", "mut", "const", "<", "(", "="].contains(&previous.as_str())
                {
                    result.push(Ident::new("dyn", name.span()).into());
                }
            }
            TokenTree::Group(group) => {
                let mut inner = modernised(group.stream());
                if group.delimiter() == Delimiter::Parenthesis
                    && head.take_if(|depth| *depth == 0).is_some()
                {
                    inner = with_names(inner);
                }
                let mut modern = Group::new(group.delimiter(), inner);
                modern.set_span(group.span());
                result.push(modern.into());
                continue;
            }
            _ => head = head.map(|depth| angle_depth(depth, &previous, &tree)),
        }
        result.push(tree);
    }
    result.into_iter().collect()
}

/// Puts `_:` in front of each of `parameters` that is only a type.
fn with_names(parameters: TokenStream) -> TokenStream {
    let (mut result, mut parameter) = (TokenStream::new(), Vec::new());
    let (mut depth, mut previous) = (0, String::new());
    for tree in parameters {
        (depth, previous) = (angle_depth(depth, &previous, &tree), tree.to_string());
        let ends = depth == 0 && is_punct(&tree, ',');
        parameter.push(tree);
        if ends {
            result.extend(with_name(std::mem::take(&mut parameter)));
        }
    }
    result.extend(with_name(parameter));
    result
}

fn with_name(mut parameter: Vec<TokenTree>) -> Vec<TokenTree> {
    let mut runs = parameter.chunk_by(|a, b| is_punct(a, ':') == is_punct(b, ':'));
    let has_name = runs.any(|run| is_punct(&run[0], ':') && run.len() % 2 == 1);
    let needs_none = |tree: &TokenTree| tree.to_string() == "self" || is_punct(tree, '.');
    if !has_name
        && !parameter.iter().any(needs_none)
        && let Some(span) = parameter.first().map(TokenTree::span)
    {
        let mut colon = Punct::new(':', Spacing::Alone);
        colon.set_span(span);
        parameter.splice(..0, [Ident::new("_", span).into(), colon.into()]);
    }
    parameter
}

fn angle_depth(depth: usize, previous: &str, tree: &TokenTree) -> usize {
    match () {
        () if is_punct(tree, '<') => depth + 1,
        () if is_punct(tree, '>') && previous != "-" => depth.saturating_sub(1),
        () => depth,
    }
}

fn is_punct(tree: &TokenTree, mark: char) -> bool {
    matches!(tree, TokenTree::Punct(it) if it.as_char() == mark)
}

#[cfg(test)]
mod tests {
    use crate::source::Program;

    #[test]
    fn code_of_the_2015_edition_keeps_its_sites() {
        let program = Program::of(
            "\u{feff}trait Codec {
                fn encode(self, &mut [u8], Map<a::K, V>) -> usize;
                fn decode<F: Fn(u8) -> u8>(&[u8], named: ::std::u8::T) -> Self;
            }
            fn each(async: u8, visit: &mut FnMut(u8), last: Box<Fn() -> u8>) -> Result<u8, E> {
                match try!(read(async)) { 0...9 => Ok(1), _ => Ok(2) }
            }",
        );
        let nodes = program.sites().map(|(_, site)| program.node(site.node));
        let sites: Vec<_> = nodes.map(|node| node.text()).collect();
        assert_eq!(sites[1..], ["Ok(1)", "Ok(2)"]);
    }
}
