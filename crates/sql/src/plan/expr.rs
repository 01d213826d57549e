//! Expressions, with every name resolved and every type known.

use std::rc::Rc;

use rowplay_expr::kernels::numbers::Arithmetic;
use rowplay_model::Span;
use rowplay_ops::{collation::Collation, matcher::Comparison};
use rowplay_table::Value;

use super::Plan;
use crate::{
    functions::{Conversion, Memo, Operand, Overload},
    types::SqlType,
};

/// Tells apart the columns of one statement, wherever in its plan they are made.
pub type Id = u32;

/// A column that an operator makes.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub id: Id,
    /// For a reader of the plan.
    pub name: Rc<str>,
    pub ty: SqlType,
}

impl Attribute {
    /// The name of the column that keeps apart the outer rows of a subquery.
    pub const OUTER_ROW: &str = "the outer row";

    pub fn expr(&self) -> Expr {
        let (id, name) = (self.id, self.name.clone());
        Expr::leaf(
            Node::Column(Reference {
                id,
                name,
                span: 0..0,
            }),
            self.ty,
        )
    }
}

#[derive(Clone, Debug)]
pub struct Reference {
    pub id: Id,
    pub name: Rc<str>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub node: Node,
    pub args: Vec<Expr>,
    pub ty: SqlType,
    pub extent: Extent,
    pub wording: Option<Rc<Wording>>,
}

/// How a condition was written, for a query that is being explained.
#[derive(Debug)]
pub struct Wording {
    pub clause: &'static str,
    pub text: String,
}

/// How far a tree reaches, so that one is refused before it exhausts the stack or the time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub depth: u32,
    pub size: u32,
}

impl Extent {
    /// Of a node above these.
    pub fn above(parts: impl IntoIterator<Item = Extent>) -> Extent {
        let add = |all: Extent, part: Extent| Extent {
            depth: all.depth.max(part.depth + 1),
            size: all.size.saturating_add(part.size),
        };
        parts.into_iter().fold(Extent { depth: 1, size: 1 }, add)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Literal(Value<'static>),
    Column(Reference),
    /// A `?` or a variable, by its place among the statement's values.
    Parameter(usize),
    /// In a subquery, this one of its arguments. Its own argument numbers the outer row.
    Outer(usize, Rc<str>),
    Compare(Test),
    And,
    Or,
    Not,
    IsNull,
    /// Conditions and results in turn, and last the result for the other rows.
    Case,
    Coalesce,
    Arithmetic(Arithmetic),
    Cast(Conversion),
    Call(Rc<Function>),
    /// The next value of the sequence with this id.
    NextValue(usize, Rc<str>),
    /// Its arguments are what it is compared with, and then the subquery's own.
    Subquery(Question, Box<Subquery>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    pub comparison: Comparison,
    pub collation: Collation,
    /// Whether NULL is a value like any other, as in `IS NOT DISTINCT FROM`.
    pub nulls_match: bool,
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub overload: &'static Overload,
    pub collation: Collation,
    pub memo: Memo,
}

/// What is asked of a subquery's rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    Value,
    Exists,
    /// Whether any row passes a test for each of its columns.
    Any(Vec<Test>),
}

/// It runs once for all the outer rows that differ in its arguments, and not once for each.
#[derive(Clone, Debug)]
pub struct Subquery {
    pub id: Id,
    pub plan: Plan,
    pub columns: Vec<Attribute>,
    /// If it has arguments, the column that says which outer row each result is for.
    pub outer_row: Option<Id>,
}

impl PartialEq for Reference {
    fn eq(&self, other: &Reference) -> bool {
        self.id == other.id
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Function) -> bool {
        std::ptr::eq(self.overload, other.overload) && self.collation == other.collation
    }
}

impl PartialEq for Subquery {
    fn eq(&self, other: &Subquery) -> bool {
        self.id == other.id
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        self.node == other.node && self.args == other.args
    }
}

impl Expr {
    pub fn new(node: Node, args: Vec<Expr>, ty: SqlType) -> Expr {
        let own = match &node {
            Node::Subquery(_, subquery) => Some(subquery.plan.extent),
            Node::Literal(Value::Text(text)) => Some(Extent {
                depth: 0,
                size: text.len() as u32 / 256,
            }),
            _ => None,
        };
        let extent = Extent::above(args.iter().map(|arg| arg.extent).chain(own));
        Expr {
            node,
            args,
            ty,
            extent,
            wording: None,
        }
    }

    pub fn leaf(node: Node, ty: SqlType) -> Expr {
        Expr::new(node, Vec::new(), ty)
    }

    pub fn literal(value: Value<'static>) -> Expr {
        let ty = SqlType::plain(value.ty());
        Expr::leaf(Node::Literal(value), ty)
    }

    pub fn null() -> Expr {
        Expr::literal(Value::Null)
    }

    pub fn integer(integer: i64) -> Expr {
        Expr::literal(Value::Integer(integer))
    }

    pub fn string(text: &str) -> Expr {
        Expr::literal(Value::text(text.to_owned()))
    }

    pub fn condition(node: Node, args: Vec<Expr>) -> Expr {
        Expr::new(node, args, SqlType::BOOLEAN)
    }

    /// `And` or `Or` of some terms, in one level.
    pub fn logical(node: Node, terms: impl IntoIterator<Item = Expr>) -> Expr {
        let mut all = Vec::new();
        for term in terms {
            match term.node == node {
                true if all.is_empty() => all = term.args,
                true => all.extend(term.args),
                false => all.push(term),
            }
        }
        match all.len() {
            0 => Expr::literal(Value::Boolean(node == Node::And)),
            1 => all.remove(0),
            _ => Expr::condition(node, all),
        }
    }

    /// Of two values that are equal only if they are the same.
    pub fn equal(left: Expr, right: Expr) -> Expr {
        let test = Test {
            comparison: Comparison::Equal,
            collation: Collation::EXACT,
            nulls_match: false,
        };
        Expr::condition(Node::Compare(test), vec![left, right])
    }

    pub fn null_test(self) -> Expr {
        Expr::condition(Node::IsNull, vec![self])
    }

    pub fn negated_if(self, is_negated: bool) -> Expr {
        match is_negated {
            true => Expr::condition(Node::Not, vec![self]),
            false => self,
        }
    }

    /// The value where the condition holds, and otherwise NULL.
    pub fn only_if(self, condition: Expr) -> Expr {
        let ty = self.ty;
        Expr::new(Node::Case, vec![condition, self, Expr::null()], ty)
    }

    /// The terms of `a AND b AND c`.
    pub fn conjuncts(&self) -> &[Expr] {
        match self.node {
            Node::And => &self.args,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn into_conjuncts(self) -> Vec<Expr> {
        match self.node {
            Node::And => self.args,
            _ => vec![self],
        }
    }

    pub fn value(&self) -> Option<&Value<'static>> {
        match &self.node {
            Node::Literal(value) => Some(value),
            _ => None,
        }
    }

    pub fn operand(&self) -> Operand<'_> {
        Operand {
            ty: self.ty,
            value: self.value(),
        }
    }

    /// If it is just a column.
    pub fn column(&self) -> Option<Id> {
        match &self.node {
            Node::Column(reference) => Some(reference.id),
            _ => None,
        }
    }

    /// Whether it or a part of it passes the test. A subquery's plan is no part.
    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }

    pub fn reads(&self, mut is_it: impl FnMut(Id) -> bool) -> bool {
        self.any(&mut |part| part.column().is_some_and(&mut is_it))
    }

    pub fn for_each_column(&self, mut take: impl FnMut(Id)) {
        self.reads(|id| {
            take(id);
            false
        });
    }

    pub fn is_volatile(&self) -> bool {
        self.any(&mut |part| match &part.node {
            Node::Call(function) => function.overload.is_volatile,
            node => matches!(node, Node::NextValue(..)),
        })
    }

    /// Whether it has one value for all rows.
    pub fn is_fixed(&self) -> bool {
        !self.reads(|_| true) && !self.is_volatile()
    }

    pub fn reads_parameter(&self) -> bool {
        self.any(&mut |part| matches!(part.node, Node::Parameter(_)))
    }

    pub fn has_subquery(&self) -> bool {
        self.any(&mut |part| matches!(part.node, Node::Subquery(..)))
    }

    /// Each with its own arguments.
    pub fn for_each_subquery(&mut self, take: &mut dyn FnMut(&mut Subquery, &[Expr])) {
        self.args
            .iter_mut()
            .for_each(|it| it.for_each_subquery(take));
        match &mut self.node {
            Node::Subquery(Question::Any(tests), it) => take(it, &self.args[tests.len()..]),
            Node::Subquery(_, it) => take(it, &self.args),
            _ => {}
        }
    }

    /// Replaces the outermost parts for which `by` has a replacement.
    pub fn replace(&mut self, by: &mut impl FnMut(&Expr) -> Option<Expr>) {
        match by(self) {
            Some(new) => {
                *self = Expr {
                    ty: self.ty,
                    wording: self.wording.take(),
                    ..new
                }
            }
            None => {
                self.args.iter_mut().for_each(|arg| arg.replace(by));
                let below = Extent::above(self.args.iter().map(|arg| arg.extent));
                self.extent.depth = self.extent.depth.max(below.depth);
                self.extent.size = self.extent.size.max(below.size);
            }
        }
    }
}
