//! The types that the source itself shows, for where no compiler is asked.

use super::{Kind, Node, Program, Ty, expr, scope};

/// The type of a binding or an expression, if declarations settle it.
pub fn type_of(program: &Program, node: Node<'_>) -> Option<Ty> {
    let child = |position| type_of(program, node.child(position)?);
    match (node.kind(), node.label()) {
        (Kind::Binding, _) => of_binding(program, node),
        (Kind::Path, _) => match scope::resolve(node) {
            Some(binding) => of_binding(program, binding),
            None => program
                .constants(node.file.id)
                .find(|it| it.name == node.text())
                .map(|it| it.ty.clone()),
        },
        (Kind::Field, name) => {
            let mut fields = program.fields(&child(0)?, node.file.id).into_iter();
            fields.find_map(|(field, ty)| (field == name).then_some(ty))
        }
        (Kind::Cast, _) => Some(Ty::new(node.child(1)?.text())),
        (Kind::Unary, "*") => child(0)?.referent(),
        (Kind::Paren | Kind::Unary, _) | (Kind::Binary, "<<" | ">>") => child(0),
        (Kind::Binary, "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^") => child(0)
            .or_else(|| child(1))
            .map(|it| it.peeled())
            .filter(Ty::is_scalar),
        (Kind::Index, _) if node.child(1)?.kind() != Kind::Range => child(0)
            .filter(Ty::is_collection)?
            .arguments()
            .last()
            .cloned(),
        (Kind::MethodCall, "len" | "count" | "capacity") => Some(Ty::new("usize")),
        (Kind::MethodCall, name) => {
            let receiver = child(0)?;
            match program.methods(&receiver).find(|it| it.name == name) {
                Some(method) => Some(program.instantiate(&method.output, method, &receiver)),
                None => Some(receiver.peeled())
                    .filter(|it| it.is_integer() && matches!(name, "min" | "max" | "pow" | "abs")),
            }
        }
        (Kind::Call, _) => {
            let name = expr::callee_name(node)?;
            let mut functions = program.functions().map(|(_, function)| function);
            functions
                .find(|it| it.owner.is_none() && it.generics.is_empty() && it.name == name)
                .map(|it| it.output.clone())
        }
        _ => None,
    }
}

fn of_binding(program: &Program, binding: Node<'_>) -> Option<Ty> {
    if binding.label() == "self" {
        let owner = program[program.function_around(binding)?].owner.as_ref()?;
        let receiver = binding.text().trim_end_matches("self");
        let borrow = receiver.trim_start_matches("mut ");
        return Some(Ty::new(&format!("{borrow}{}", owner.ty)));
    }
    let source = || {
        let pattern = binding.parent().filter(|it| it.text() == binding.text())?;
        let source = pattern.next()?;
        match (pattern.parent_kind()?, source.kind()) {
            (Kind::Let, _) => type_of(program, source),
            (Kind::For, Kind::Range) => source.children().find_map(|it| type_of(program, it)),
            _ => None,
        }
    };
    scope::written_type(binding).or_else(source)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_follow_declarations_and_stop_where_those_do() {
        let program = Program::of(
            "struct S { bytes: Vec<u8> }
            impl S { fn f(&self, by: &i32) { let n = self.bytes.len(); for i in 0..n { g(self.bytes[i], 1 + by, i, h(i)); } } }",
        );
        let ty = |text| type_of(&program, program.find(text));
        assert_eq!(ty("self.bytes[i]"), Some(Ty::new("u8")));
        assert_eq!(ty("1 + by"), Some(Ty::new("i32")));
        assert_eq!(ty("i"), Some(Ty::new("usize")));
        assert_eq!(ty("h(i)"), None);
    }
}
