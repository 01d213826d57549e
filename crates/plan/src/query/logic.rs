//! Tests, and what is known about NULL.

use std::cmp::Ordering;

use rowplay_ops::matcher::Comparison;
use rowplay_table::{Type, Value};

use super::{Aggregator, Expr, Node, Question, WindowFunction};
use crate::Function;

impl Expr {
    /// Whether it is the literal NULL.
    pub fn is_null(&self) -> bool {
        self.value().is_some_and(Value::is_null)
    }

    pub fn is_never_true(&self) -> bool {
        self.value().is_some() && !self.is_always_true()
    }

    /// Whether its form shows that it is NULL on no row.
    pub fn is_never_null(&self) -> bool {
        let all = || self.args.iter().all(Expr::is_never_null);
        match &self.node {
            Node::Literal(value) => !value.is_null(),
            Node::Same | Node::IsNull | Node::Subquery(Question::Exists, _) => true,
            Node::Compare(_) | Node::In | Node::And | Node::Or | Node::Not => all(),
            Node::Arithmetic(_) | Node::Negate | Node::Cast => all(),
            Node::Case => (self.args.chunks(2)).all(|arm| arm[arm.len() - 1].is_never_null()),
            Node::Call(Function::Coalesce) => self.args.iter().any(Expr::is_never_null),
            Node::Call(Function::Concatenate | Function::Length) => all(),
            Node::Call(Function::ConcatenatePresent | Function::Quoted | Function::Now) => true,
            Node::Aggregate(aggregate) => aggregate.aggregator == Aggregator::Count,
            Node::Window(window) => window.function == WindowFunction::RowNumber,
            _ => false,
        }
    }

    /// `IS NOT NULL`.
    pub fn is_present(&self) -> Expr {
        !self.clone().null_test()
    }

    /// `IS TRUE`, which is never NULL.
    pub fn is_true(&self) -> Expr {
        match () {
            _ if self.is_null() => Expr::boolean(false),
            _ if self.is_never_null() => self.clone(),
            _ => self.clone().same_as(Expr::boolean(true)),
        }
    }

    /// `IS NOT TRUE`.
    pub fn is_not_true(&self) -> Expr {
        !self.is_true()
    }

    /// For where NULL counts as false, and so `IS TRUE` goes without saying.
    pub fn into_test(mut self) -> Expr {
        match self.node {
            Node::Same if self.args[1].is_always_true() => self.args.remove(0),
            Node::And => Expr::all(self.args.into_iter().map(Expr::into_test)),
            Node::Or => Expr::any(self.args.into_iter().map(Expr::into_test)),
            _ => self,
        }
    }

    pub fn and(self, other: Expr) -> Expr {
        Expr::all([self, other])
    }

    pub fn or(self, other: Expr) -> Expr {
        Expr::any([self, other])
    }

    pub fn below(self, other: Expr) -> Expr {
        self.compare(Comparison::Less, other)
    }

    pub fn above(self, other: Expr) -> Expr {
        self.compare(Comparison::Greater, other)
    }

    /// `IN`.
    pub fn among(self, list: impl IntoIterator<Item = Expr>) -> Expr {
        let mut args = Vec::from_iter([self].into_iter().chain(list));
        match args.len() {
            1 => Expr::boolean(false),
            2 => args.remove(0).equals(args.remove(0)),
            _ => Expr::new(Node::In, args, Type::Boolean),
        }
    }

    /// One of two results, by whether this is true.
    pub fn choose(self, then: Expr, otherwise: Expr) -> Expr {
        Expr::case([(self, then)], otherwise)
    }

    /// What [`Expr::choose`] comes to, if that is only one of the results or a `coalesce` of them.
    pub(super) fn without_case(&self, then: &Expr, otherwise: &Expr) -> Option<Expr> {
        let (value, other) = match () {
            _ if then == otherwise
                && !self
                    .has(|it| matches!(it, Node::Call(Function::Fail) | Node::Aggregate(_))) =>
            {
                return Some(then.clone());
            }
            _ if self.node == Node::IsNull && self.args[0] == *otherwise => (otherwise, then),
            _ if self.node == Node::Not && *self == then.is_present() => (then, otherwise),
            _ => return None,
        };
        let is_open = |it: &Expr| it.has(|node| matches!(node, Node::Argument(_)));
        let keeps_type = !other.is_null()
            || other.ty == Type::Null
            || other.ty.without_size() == value.ty.without_size();
        (!is_open(other) && !is_open(value) && keeps_type)
            .then(|| value.clone().or_else(other.clone()))
    }

    /// Whether their forms show that no row makes both true.
    pub fn excludes(&self, other: &Expr) -> bool {
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
        // The operands of a comparison, and the orders that it leaves possible.
        let possible = |test: &Expr| {
            let (is_negated, mut inner) = match test.node {
                Node::Not => (true, &test.args[0]),
                _ => (false, test),
            };
            if inner.node == Node::Same && inner.args[1].is_always_true() {
                inner = &inner.args[0];
            }
            let Node::Compare(comparison) = inner.node else {
                return None;
            };
            Some((
                inner.args.clone(),
                orders.map(|it| comparison.accepts(it) != is_negated),
            ))
        };
        match (&self.node, &self.args[..]) {
            (Node::And, terms) => terms.iter().any(|it| it.excludes(other)),
            _ if other.node == Node::And => other.args.iter().any(|it| self.excludes(it)),
            (Node::Not, [inner]) if inner.clone().into_test().node == Node::Or => {
                (inner.clone().into_test().args.iter()).any(|it| it.is_not_true().excludes(other))
            }
            _ if *self == !other.clone() || *self == other.is_not_true() => true,
            // Both might be true of NULL, were the second not a plain comparison.
            _ => match (possible(self), possible(other), &other.node) {
                (Some(a), Some(b), Node::Compare(_)) => {
                    a.0 == b.0 && (0..3).all(|at| !(a.1[at] && b.1[at]))
                }
                _ => false,
            },
        }
    }

    /// NULL where it equals the other.
    pub fn unless(self, other: Expr) -> Expr {
        let (ty, is_equal) = (self.ty, self.clone().equals(other.clone()));
        match is_equal.value() {
            Some(_) => is_equal.choose(Expr::null(ty), self),
            None => Expr::call(Function::NullIf, [self, other], ty),
        }
    }

    /// A function of it alone, which keeps its type.
    pub fn through(self, function: Function) -> Expr {
        let ty = if self.ty.is_text() {
            Type::TEXT
        } else {
            self.ty
        };
        Expr::call(function, [self], ty)
    }
}
