//! A uniform syntax tree over byte ranges.
//!
//! `syn`'s spans belong to one thread and its nodes know no parent, so each file is lowered once
//! into this form, and everything else works on it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// What a node is. The comments list its children, in order; `?` marks an optional one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Items.
    File,
    /// Clauses, then items.
    Impl,
    /// Clauses, parameter patterns, body?. The label is the name. A macro's rule that gives code is one too.
    Function,
    /// The condition of a contract attribute. The label is the attribute's name.
    Clause,
    /// An item that holds no code of its own, or a module. The label of a macro call is the macro's name.
    Item,
    /// Statements.
    Block,
    /// Pattern, initialiser?, `else` block?.
    Let,
    /// One expression, with or without `;`.
    Statement,
    /// Bindings, and the type if one is written.
    Pattern,
    /// A name that a pattern binds, which is the label.
    Binding,
    /// A type; it has no children.
    Type,
    /// Pattern, guard?, body.
    Arm,
    /// The value of a field in a struct literal. The label is the field.
    FieldValue,
    /// Left, right. The label is the operator, which may be `=` or `+=`.
    Assign,
    /// Left, right. The label is the operator.
    Binary,
    /// Value?.
    Break,
    /// Callee, arguments.
    Call,
    /// Operand, type.
    Cast,
    /// Patterns, body.
    Closure,
    /// No children.
    Continue,
    /// Base. The label is the field.
    Field,
    /// Pattern, iterable, block.
    For,
    /// Condition, block, alternative?.
    If,
    /// Base, index.
    Index,
    /// `let` in a condition: pattern, scrutinee.
    Matches,
    /// No children.
    Literal,
    /// Block.
    Loop,
    /// The arguments, if they read as expressions. The label is the name.
    Macro,
    /// Scrutinee, arms.
    Match,
    /// Receiver, arguments. The label is the method.
    MethodCall,
    /// The inner expression.
    Paren,
    /// No children.
    Path,
    /// Start?, end?. The label is `..` or `..=`.
    Range,
    /// Operand.
    Reference,
    /// Value?.
    Return,
    /// Field values, base?.
    Struct,
    /// Operand.
    Try,
    /// Elements.
    Tuple,
    /// Operand. The label is the operator.
    Unary,
    /// Condition, block.
    While,
    /// Code that is evaluated while compiling: a `const` block, or an array's length.
    Constant,
    /// Any other expression, with whatever it holds.
    Other,
}

/// A file's place in its `Program`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(super) usize);

/// Names a node without borrowing its file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId {
    /// The file that holds the node.
    pub file: FileId,
    pub(super) index: usize,
}

/// One parsed source file.
#[derive(Debug)]
pub struct File {
    /// Its place in the program.
    pub id: FileId,
    /// Relative to the workspace root, with `/` between its parts.
    pub path: String,
    /// Exactly as stored, with its BOM and line endings.
    pub text: Arc<str>,
    /// Whether only tests compile it.
    pub is_test: bool,
    /// In preorder, so the nodes under each one follow it without a gap.
    pub(super) nodes: Vec<NodeData>,
}

#[derive(Debug)]
pub(super) struct NodeData {
    pub kind: Kind,
    pub range: Range<usize>,
    pub label: Range<usize>,
    pub parent: Option<usize>,
    /// The index just past the last node under this one.
    pub end: usize,
}

impl File {
    /// The node for the whole file.
    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    /// The innermost node that holds all of `range`.
    pub fn covering(&self, range: &Range<usize>) -> Node<'_> {
        let mut node = self.root();
        while let Some(child) = node.children().find(|child| child.holds(range)) {
            node = child;
        }
        node
    }

    /// The line, counted from 1, that `offset` lies on.
    pub fn line_of(&self, offset: usize) -> usize {
        self.text[..offset].matches('\n').count() + 1
    }

    /// The code on `line`, counted from 1, without the white space around it; empty if there is no such line.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let Some(start) = self.offset_of(line, 1) else {
            return 0..0;
        };
        let rest = &self.text[start..];
        let text = rest.lines().next().unwrap_or_default().trim_end();
        start + text.len() - text.trim_start().len()..start + text.len()
    }

    /// The offset of a line and column as a panic gives them: from 1, in display width.
    pub fn offset_of(&self, line: usize, column: usize) -> Option<usize> {
        let body = self.text.trim_start_matches('\u{feff}');
        let before = body.split_inclusive('\n').take(line.checked_sub(1)?);
        let start = self.text.len() - body.len() + before.map(str::len).sum::<usize>();
        let mut reached = 1;
        let rest_of_line = self.text[start..].split_inclusive('\n').next()?;
        for (within, character) in rest_of_line.char_indices() {
            let width = display_width(character);
            if reached == column && width > 0 {
                return Some(start + within);
            }
            reached += width;
        }
        None
    }

    pub(super) fn node(&self, index: usize) -> Node<'_> {
        Node { file: self, index }
    }
}

/// The columns that rustc counts for `character`, wherever it stands.
fn display_width(character: char) -> usize {
    match character {
        '\t' => 4,
        // Rustc shows a sign for each control of the text's direction.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => 1,
        _ => unicode_width::UnicodeWidthChar::width(character).unwrap_or(1),
    }
}

/// A node, with the file that gives it its text and its neighbours.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    /// The file that holds it.
    pub file: &'a File,
    index: usize,
}

impl<'a> Node<'a> {
    /// A name for this node that borrows nothing.
    pub fn id(self) -> NodeId {
        NodeId {
            file: self.file.id,
            index: self.index,
        }
    }

    /// What it is.
    pub fn kind(self) -> Kind {
        self.data().kind
    }

    /// Its bytes in the file.
    pub fn range(self) -> Range<usize> {
        self.data().range.clone()
    }

    /// Its source text.
    pub fn text(self) -> &'a str {
        &self.file.text[self.range()]
    }

    /// The bytes of its operator or name; see `Kind`.
    pub fn label_range(self) -> Range<usize> {
        self.data().label.clone()
    }

    /// Its operator or name; empty where it has none.
    pub fn label(self) -> &'a str {
        &self.file.text[self.label_range()]
    }

    /// Whether `range` lies inside it.
    pub fn holds(self, range: &Range<usize>) -> bool {
        self.range().start <= range.start && range.end <= self.range().end
    }

    /// The node right above it.
    pub fn parent(self) -> Option<Self> {
        self.data().parent.map(|index| self.file.node(index))
    }

    /// The kind of the node right above it.
    pub fn parent_kind(self) -> Option<Kind> {
        self.parent().map(Self::kind)
    }

    /// Itself, then each node above it.
    pub fn ancestors(self) -> impl Iterator<Item = Self> + use<'a> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// The nodes right under it.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        let at = move |index| (index < self.data().end).then(|| self.file.node(index));
        std::iter::successors(at(self.index + 1), move |child| at(child.data().end))
    }

    /// The child at `position`, counted from 0.
    pub fn child(self, position: usize) -> Option<Self> {
        self.children().nth(position)
    }

    /// Its first two children.
    pub fn operands(self) -> Option<(Self, Self)> {
        self.child(0).zip(self.child(1))
    }

    /// Itself, then all nodes under it, in source order.
    pub fn descendants(self) -> impl DoubleEndedIterator<Item = Self> + use<'a> {
        (self.index..self.data().end).map(|index| self.file.node(index))
    }

    /// The sibling in front of it.
    pub fn previous(self) -> Option<Self> {
        let siblings = self.parent()?.children();
        siblings.take_while(|&sibling| sibling != self).last()
    }

    /// The sibling behind it.
    pub fn next(self) -> Option<Self> {
        let next = self.data().end;
        (next < self.parent()?.data().end).then(|| self.file.node(next))
    }

    fn data(self) -> &'a NodeData {
        &self.file.nodes[self.index]
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} `{}`", self.kind(), self.text())
    }
}
