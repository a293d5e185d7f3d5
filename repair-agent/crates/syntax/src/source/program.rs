//! All parsed files of a workspace, and the ways to look things up in them.

use std::collections::{HashMap, HashSet};
use std::ops::{Index, Range};

use super::items::{Constant, Context, Items, Reach};
use super::lower::lower;
use super::modules::{Origin, locate};
use super::{
    ClauseKind, Declared, File, FileId, Function, Kind, MarkId, Node, NodeId, Site, SiteId,
    SiteKind, Ty, Variant, scope, sites,
};

/// A function's place in its `Program`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(usize);

/// The parsed source of a workspace.
#[derive(Debug, Default)]
pub struct Program {
    files: Vec<File>,
    pub(super) items: Items,
    sites: Vec<Site>,
    marks: Vec<Site>,
    function_at: HashMap<NodeId, FunctionId>,
    site_at: HashMap<NodeId, SiteId>,
    roots: HashMap<String, String>,
    build_tools: HashSet<String>,
}

impl Program {
    /// A library whose only file is `text`.
    pub fn lone(text: &str) -> syn::Result<Self> {
        let mut program = Self::default();
        let origin = Origin {
            paths: Vec::new(),
            module: vec!["subject".to_owned()],
            is_test: false,
            owns_folder: true,
        };
        program.add("src/lib.rs", text, &origin).map(|_| program)
    }

    /// Parses one more file, and says where its submodules are.
    pub fn add(&mut self, path: &str, text: &str, origin: &Origin) -> syn::Result<Vec<Origin>> {
        let (id, known) = (FileId(self.files.len()), self.items.functions.len());
        let context = Context {
            owner: None,
            module: origin.module.clone(),
            is_test: origin.is_test,
        };
        let (nodes, submodules) = lower(id, text, context, &mut self.items)?;
        self.files.push(File {
            id,
            path: path.to_owned(),
            text: text.into(),
            is_test: origin.is_test,
            nodes,
        });
        for (index, function) in self.items.functions.iter().enumerate().skip(known) {
            self.function_at.insert(function.node, FunctionId(index));
            let body = self.files[id.0].node(function.body.index);
            for site in sites::of(FunctionId(index), function, body) {
                // Tests have no sites, so no fix can edit one.
                if !function.is_test {
                    self.site_at.insert(site.node, SiteId(self.sites.len()));
                    self.sites.push(site);
                } else if sites::is_mark(&site, body.file) {
                    self.marks.push(site);
                }
            }
        }
        let origins = submodules.iter().map(|module| locate(module, path, origin));
        Ok(origins.collect())
    }

    /// All files.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.files.iter()
    }

    /// The root of the first file, which is all of a `lone` program.
    pub(crate) fn root(&self) -> Node<'_> {
        self.files[0].root()
    }

    /// Notes that the target called `name` starts from the file at `path`.
    pub fn name_root(&mut self, name: &str, path: &str) {
        self.roots.insert(name.to_owned(), path.to_owned());
    }

    /// The root file of the target called `name`.
    pub(super) fn root_of(&self, name: &str) -> Option<&File> {
        self.file(self.roots.get(name)?)
    }

    /// Notes that the crate called `name` is a procedural macro or a build script.
    pub fn mark_build_tool(&mut self, name: &str) {
        self.build_tools.insert(name.to_owned());
    }

    /// Whether `function` belongs to a procedural macro or a build script.
    pub fn is_in_build_tool(&self, function: &Function) -> bool {
        let home = function.module.first();
        home.is_some_and(|it| self.build_tools.contains(it))
    }

    /// The name and the text of each constant, static and type, those of tests included.
    pub fn definitions(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.items.definitions.iter();
        all.map(|(name, file, range)| (name.as_str(), &self[*file].text[range.clone()]))
    }

    /// The name and the place of each.
    pub fn definition_places(&self) -> impl Iterator<Item = &(String, FileId, Range<usize>)> {
        self.items.definitions.iter()
    }

    /// Where in its file `site` is.
    pub fn offset(&self, site: SiteId) -> usize {
        self[site].offset(&self[self[site].node.file])
    }

    /// The file at `path`.
    pub fn file(&self, path: &str) -> Option<&File> {
        self.files.iter().find(|file| file.path == path)
    }

    /// The node that `id` names.
    pub fn node(&self, id: NodeId) -> Node<'_> {
        self[id.file].node(id.index)
    }

    /// All functions, tests included.
    pub fn functions(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        let functions = self.items.functions.iter().enumerate();
        functions.map(|(index, function)| (FunctionId(index), function))
    }

    /// The innermost function around `node`.
    pub fn function_around(&self, node: Node<'_>) -> Option<FunctionId> {
        let function = node.ancestors().find(|it| it.kind() == Kind::Function)?;
        self.function_at.get(&function.id()).copied()
    }

    /// What `function` stands in: for a method, its impl.
    pub fn holder(&self, function: &Function) -> Option<NodeId> {
        self.node(function.node).parent().map(Node::id)
    }

    /// The methods of the type that `ty` is or refers to.
    pub fn methods(&self, ty: &Ty) -> impl Iterator<Item = &Function> {
        let functions = self.items.functions.iter();
        // A crate may implement its traits for a standard type, or have a type of the same name.
        let is_namesake =
            ty.is_standard() && self.items.types.iter().any(|it| it.ty.head() == ty.head());
        functions
            .filter(move |it| !it.is_test && !is_namesake && it.owner_name() == Some(ty.head()))
    }

    /// `part`, a type in the signature of `method`, as it is when called on a `ty`.
    pub fn instantiate(&self, part: &Ty, method: &Function, ty: &Ty) -> Ty {
        match &method.owner {
            Some(owner) => self.resolve(part, &owner.ty, ty),
            None => self.resolve(part, ty, ty),
        }
    }

    /// The fields of the struct or tuple that `ty` is or refers to, as far as `file` may use them.
    pub fn fields(&self, ty: &Ty, file: FileId) -> Vec<(String, Ty)> {
        if ty.head().starts_with('(') {
            let elements = ty.arguments().iter().cloned().enumerate();
            return elements.map(|(at, ty)| (at.to_string(), ty)).collect();
        }
        let named = self.declarations(ty).filter(|it| !it.is_enum);
        let Some(declared) = named.min_by_key(|it| it.file != file) else {
            return Vec::new();
        };
        let fields = declared.variants[0].fields.iter();
        fields
            .filter(|it| self.may_use(file, it.reach, declared.file))
            .map(|it| (it.name.clone(), self.resolve(&it.ty, &declared.ty, ty)))
            .collect()
    }

    /// Who may use the field `name` of the struct that `ty` is or refers to.
    pub fn reach_of_field(&self, ty: &Ty, name: &str) -> Option<Reach> {
        let declared = self.declarations(ty).find(|it| !it.is_enum)?;
        let mut fields = declared.variants[0].fields.iter();
        fields.find(|it| it.name == name).map(|it| it.reach)
    }

    /// Whether code in `user` seems free to use an item of `reach` that stands in `home`.
    pub fn may_use(&self, user: FileId, reach: Reach, home: FileId) -> bool {
        let home = self[home].path.trim_end_matches(".rs");
        let roots = ["/mod", "/lib", "/main"]
            .iter()
            .find_map(|root| home.strip_suffix(root));
        let inner = self[user].path.strip_prefix(roots.unwrap_or(home));
        reach != Reach::Module || inner.is_some_and(|rest| rest == ".rs" || rest.starts_with('/'))
    }

    /// The constants that `file` declares.
    pub fn constants(&self, file: FileId) -> impl Iterator<Item = &Constant> {
        let constants = self.items.constants.iter();
        constants.filter(move |constant| constant.node.file == file)
    }

    /// The conditions of the invariants of the type called `name`.
    pub fn invariants(&self, name: &str) -> impl Iterator<Item = Node<'_>> {
        let invariants = self.items.invariants.iter();
        let stated = invariants.filter(move |(owner, _)| owner == name);
        stated.filter_map(|&(_, clause)| self.node(clause).child(0))
    }

    /// The conditions of the clauses of one `kind` on `function`.
    pub fn clauses(&self, function: &Function, kind: ClauseKind) -> impl Iterator<Item = Node<'_>> {
        self.node(function.node)
            .children()
            .filter(|it| it.kind() == Kind::Clause)
            .filter(move |it| ClauseKind::named(it.label()) == Some(kind))
            .filter_map(|it| it.child(0))
    }

    /// Whether statements can be added at the end of `block`, as it gives no value.
    pub fn has_end_site(&self, block: Node<'_>) -> bool {
        self.site_at(block).is_some()
    }

    /// The variants of the enum that `ty` is or refers to.
    pub fn variants(&self, ty: &Ty) -> &[Variant] {
        let declared = self.declarations(ty).find(|it| it.is_enum);
        declared.map_or(&[], |it| &it.variants)
    }

    /// The traits that the struct or enum derives which `ty` is or refers to.
    pub fn derives(&self, ty: &Ty) -> Option<&[String]> {
        Some(&self.declarations(ty).next()?.derives)
    }

    /// All sites, grouped by function.
    pub fn sites(&self) -> impl Iterator<Item = (SiteId, &Site)> {
        let sites = self.sites.iter().enumerate();
        sites.map(|(index, site)| (SiteId(index), site))
    }

    /// The sites of one function, in the order of the source.
    pub fn sites_of(&self, function: FunctionId) -> impl Iterator<Item = (SiteId, &Site)> {
        let first = self.sites.partition_point(|site| site.function < function);
        self.sites()
            .skip(first)
            .take_while(move |(_, site)| site.function == function)
    }

    /// The marks of one function of a test, in the order of the source.
    pub fn marks_of(&self, function: FunctionId) -> impl Iterator<Item = (MarkId, &Site)> {
        let first = self.marks.partition_point(|mark| mark.function < function);
        let marks = (first..).map(MarkId).zip(&self.marks[first..]);
        marks.take_while(move |(_, mark)| mark.function == function)
    }

    /// The site that every call of `function` comes to first. A test has none.
    pub fn entry(&self, function: FunctionId) -> Option<SiteId> {
        self.sites_of(function).next().map(|(site, _)| site)
    }

    /// The site that `node` is; for a block, the one at its end.
    pub fn site_at(&self, node: Node<'_>) -> Option<SiteId> {
        self.site_at.get(&node.id()).copied()
    }

    /// The site that evaluates `node`.
    pub fn site_around(&self, node: Node<'_>) -> Option<SiteId> {
        node.ancestors()
            .take_while(|it| it.kind() != Kind::Function)
            .filter(|it| it.kind() != Kind::Block)
            .find_map(|it| self.site_at(it))
    }

    /// The bindings in scope at `site`, nearest first.
    pub fn scope(&self, site: SiteId) -> Vec<Node<'_>> {
        let node = self.node(self[site].node);
        if self[site].kind == SiteKind::End {
            scope::at_end(node)
        } else {
            scope::before(node)
        }
    }

    /// The nodes that a site evaluates itself, leaving out those of the sites inside it.
    pub fn own_nodes(&self, site: SiteId) -> impl Iterator<Item = Node<'_>> {
        let nodes = self.node(self[site].node).descendants();
        nodes.filter(move |&node| self.site_around(node) == Some(site))
    }

    /// The structs and enums with the name of `ty`.
    fn declarations(&self, ty: &Ty) -> impl Iterator<Item = &Declared> {
        let types = self.items.types.iter();
        types.filter(|declared| declared.ty.head() == ty.head() && !ty.is_standard())
    }

    fn resolve(&self, part: &Ty, generic: &Ty, concrete: &Ty) -> Ty {
        self.unaliased(&part.substitute(&generic.bindings(concrete)))
    }
}

impl Index<FileId> for Program {
    type Output = File;

    fn index(&self, id: FileId) -> &File {
        &self.files[id.0]
    }
}

impl Index<FunctionId> for Program {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.items.functions[id.0]
    }
}

impl Index<SiteId> for Program {
    type Output = Site;

    fn index(&self, id: SiteId) -> &Site {
        &self.sites[id.0]
    }
}

impl Index<MarkId> for Program {
    type Output = Site;

    fn index(&self, id: MarkId) -> &Site {
        &self.marks[id.0]
    }
}

/// For the tests of all crates.
impl Program {
    /// A library of one file.
    pub fn of(text: &str) -> Self {
        Self::lone(text).unwrap()
    }

    /// The innermost node around the last place where `text` stands.
    pub fn find(&self, text: &str) -> Node<'_> {
        let start = self.files[0].text.rfind(text);
        let start = start.unwrap_or_else(|| panic!("no `{text}`"));
        self.files[0].covering(&(start..start + text.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Form;

    #[test]
    fn the_code_of_a_macro_has_sites_and_the_name_that_is_written() {
        for (rule, expected) in [
            ("{ $a > 1 }", Some(("m!", Form::BareMacro))),
            ("( let b = $a > 1; f(b); )", Some(("m!", Form::BareMacro))),
            ("{{ f($a > 1) }}", Some(("m!", Form::BlockMacro))),
            ("{{ $(f($a > 1);)* }}", Some(("m!", Form::BareMacro))),
            ("{ $v fn $f() { $a > 1 } }", Some(("$f", Form::MadeUp))),
            ("{ fn _f() { $a > 1 } }", Some(("_f", Form::Plain))),
            (
                "{ impl $t { fn f() { $a > 1 } } }",
                Some(("$t::f", Form::Plain)),
            ),
            ("{ const C: bool = $a > 1; }", None),
        ] {
            let program = Program::of(&format!("macro_rules! m {{ ($v:vis) => {rule}; }}"));
            let site = program.site_around(program.find("$a > 1"));
            let function = site.map(|it| &program[program[it].function]);
            let found = function.map(|it| (it.title(), it.form));
            let expected = expected.map(|(it, form)| (it.into(), form));
            assert_eq!(found, expected, "{rule}");
        }
        let checking = Program::of("macro_rules! assert_near { ($a:expr) => { assert!($a > 1) } }");
        assert_eq!(checking.sites().count(), 0);
    }

    #[test]
    fn quoted_code_belongs_to_the_site_that_quotes_it() {
        let program = Program::of(
            "fn f() -> T { quote! { #[inline] impl #name { fn g() -> bool { #(#all;)* #age > 18 } } } }",
        );
        let comparison = program.find("#age > 18");
        assert_eq!(comparison.kind(), Kind::Binary);
        assert_eq!(program.site_around(comparison), Some(SiteId(0)));
        assert_eq!(program.functions().count(), 1);
        assert_eq!(program.sites().count(), 1);
    }

    #[test]
    fn only_a_mutable_borrow_is_a_write() {
        let program = Program::of("fn f() { g(&mutex, &mut count) }");
        let is_written = |name| crate::source::expr::is_written(program.find(name));
        assert_eq!(["mutex", "count"].map(is_written), [false, true]);
    }

    #[test]
    fn a_column_counts_display_width() {
        // Each width is what `Location::column` gave.
        for (lead, width) in [
            ("x\t", 5),
            ("漢😀", 4),
            ("e\u{301}\u{200b}", 1),
            ("\u{1}\u{202a}", 2),
        ] {
            let program = Program::of(&format!("fn f() {{\n/*{lead}*/g()\n}}"));
            let call = program.find("g()");
            assert_eq!(call.file.offset_of(2, 5 + width), Some(call.range().start));
        }
    }

    #[test]
    fn ranges_survive_a_bom_a_shebang_crlf_and_accents() {
        for head in ["", "\u{feff}", "#!/bin/run\r\n", "\u{feff}// é\r\n"] {
            let program = Program::of(&format!("{head}fn f(é: u8) -> u8 {{\r\n    é + 1\r\n}}"));
            let sum = program.find("é + 1");
            assert_eq!((sum.kind(), sum.label()), (Kind::Binary, "+"));
            let line = sum.file.line_of(sum.range().start);
            assert_eq!(sum.file.offset_of(line, 7), Some(sum.label_range().start));
        }
    }

    #[test]
    fn test_code_has_no_sites() {
        let program = Program::of(
            "#[cfg(not(test))] fn a() { 1; } #[test] fn b() { 2; }
             #[cfg(all(unix, test))] mod m { fn c() { 3; } }",
        );
        assert!(program.site_around(program.find("1")).is_some());
        assert!(program.site_around(program.find("2")).is_none());
        assert!(program.site_around(program.find("3")).is_none());
    }

    #[test]
    fn functions_inside_macro_rules_have_sites() {
        let program = Program::of(
            "macro_rules! m { ($($t:ty),*) => { $(impl T for $t { fn f(&self) -> $t { $t::MAX - 1 } })* } }",
        );
        let difference = program.find("$t::MAX - 1");
        assert_eq!(difference.kind(), Kind::Binary);
        assert!(program.site_around(difference).is_some());
    }

    #[test]
    fn fields_take_the_type_arguments_and_aliases() {
        let program = Program::of("type Id = u32; struct S<'a, T> { items: Vec<&'a T>, id: Id }");
        let fields = program.fields(&Ty::new("&mut S<'_, char>"), FileId(0));
        let expected = [("items", "Vec<&char>"), ("id", "u32")];
        assert_eq!(fields, expected.map(|(it, ty)| (it.into(), Ty::new(ty))));
    }
}
