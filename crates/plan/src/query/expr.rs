use std::{ops::Not, rc::Rc};

use rowplay_ops::matcher::Comparison;
use rowplay_table::{Type, Value};

use super::{Aggregate, Alias, Arithmetic, Macro, Query, Window, common_type, settled_type};
use crate::Function;

/// Its type is the one that the printed code gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub node: Node,
    pub args: Vec<Expr>,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Literal(Value<'static>),
    Column(Alias, String),
    /// A number that rises with the order of a source's rows. It may start anywhere, and skip.
    Position(Alias),
    /// As [`Statement::Set`](crate::Statement::Set) last left it.
    Variable(String),
    Compare(Comparison),
    /// `IS NOT DISTINCT FROM`.
    Same,
    /// A text, a pattern, and perhaps a literal escape character. There is none otherwise.
    Like,
    /// Whether the first is among the others.
    In,
    And,
    Or,
    Not,
    IsNull,
    /// Conditions and results in turn, and last the result for the other rows.
    Case,
    Arithmetic(Arithmetic),
    Negate,
    /// By the target's rules, so only for conversions on which all agree.
    Cast,
    /// The same, but NULL where it fails.
    TryCast,
    Call(Function),
    Macro(Rc<Macro>),
    /// What a [`Macro`] is given.
    Argument(String),
    Aggregate(Box<Aggregate>),
    Window(Box<Window>),
    Subquery(Question, Rc<Query>),
}

/// What is asked of a subquery's rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Question {
    Value,
    Exists,
    /// Whether the argument is among them.
    In,
}

impl Expr {
    pub fn new(node: Node, args: impl Into<Vec<Expr>>, ty: Type) -> Expr {
        let args = args.into();
        Expr { node, args, ty }
    }

    pub fn literal(value: Value) -> Expr {
        let ty = settled_type(value.ty(), [value.borrowed()]);
        Expr::new(Node::Literal(value.into_owned()), [], ty)
    }

    pub fn null(ty: Type) -> Expr {
        Expr::new(Node::Literal(Value::Null), [], settled_type(ty, []))
    }

    pub fn integer(integer: i64) -> Expr {
        Expr::literal(Value::Integer(integer))
    }

    pub fn text(text: &str) -> Expr {
        Expr::literal(Value::text(text))
    }

    pub fn boolean(truth: bool) -> Expr {
        Expr::literal(Value::Boolean(truth))
    }

    pub fn call(function: Function, args: impl Into<Vec<Expr>>, ty: Type) -> Expr {
        Expr::new(Node::Call(function), args, ty)
    }

    pub fn value(&self) -> Option<&Value<'static>> {
        match &self.node {
            Node::Literal(value) => Some(value),
            _ => None,
        }
    }

    pub fn compare(self, comparison: Comparison, other: Expr) -> Expr {
        match (self.value(), other.value()) {
            _ if self.is_null() || other.is_null() => Expr::null(Type::Boolean),
            (Some(a), Some(b)) => Expr::boolean(comparison.holds(a, b)),
            _ => Expr::new(Node::Compare(comparison), [self, other], Type::Boolean),
        }
    }

    pub fn equals(self, other: Expr) -> Expr {
        self.compare(Comparison::Equal, other)
    }

    /// As [`Expr::equals`], but NULL is a value like any other.
    pub fn same_as(self, other: Expr) -> Expr {
        match () {
            _ if other.is_null() => self.null_test(),
            _ if self.is_null() => other.null_test(),
            _ if self.is_never_null() && other.is_never_null() => self.equals(other),
            _ => Expr::new(Node::Same, [self, other], Type::Boolean),
        }
    }

    pub fn null_test(self) -> Expr {
        match self.value() {
            Some(value) => Expr::boolean(value.is_null()),
            None if self.is_never_null() => Expr::boolean(false),
            None => Expr::new(Node::IsNull, [self], Type::Boolean),
        }
    }

    pub fn all(terms: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::logical(Node::And, terms)
    }

    pub fn any(terms: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::logical(Node::Or, terms)
    }

    fn logical(node: Node, terms: impl IntoIterator<Item = Expr>) -> Expr {
        let (neutral, mut all) = (node == Node::And, Vec::new());
        for term in terms {
            match term.value() {
                Some(Value::Boolean(truth)) if *truth == neutral => {}
                Some(Value::Boolean(_)) => return term,
                _ if all.last() == Some(&term) => {}
                _ if term.node == node => all.extend(term.args),
                _ => all.push(term),
            }
        }
        match all.len() {
            0 => Expr::boolean(neutral),
            1 => all.remove(0),
            _ => Expr::new(node, all, Type::Boolean),
        }
    }

    pub fn is_always_true(&self) -> bool {
        self.value() == Some(&Value::Boolean(true))
    }

    /// The result of the first condition that is true.
    pub fn case(arms: impl IntoIterator<Item = (Expr, Expr)>, mut otherwise: Expr) -> Expr {
        let (mut args, mut ty) = (Vec::new(), otherwise.ty);
        for (condition, result) in arms {
            if condition.is_always_true() {
                otherwise = result;
                break;
            } else if condition.value().is_none() {
                ty = common_type(ty, result.ty);
                args.extend([condition, result]);
            }
        }
        if args.is_empty() {
            return otherwise;
        }
        let ty = common_type(ty, otherwise.ty);
        if let [condition, result] = &args[..]
            && let Some(plain) = condition.without_case(result, &otherwise)
        {
            return plain;
        }
        match otherwise.node {
            Node::Case => args.extend(otherwise.args),
            _ => args.push(otherwise),
        }
        Expr::new(Node::Case, args, ty)
    }

    /// The value where the condition holds, and otherwise NULL.
    pub fn only_if(self, condition: Expr) -> Expr {
        let null = Expr::null(self.ty);
        Expr::case([(condition, self)], null)
    }

    /// The value, unless it is NULL.
    pub fn or_else(self, other: Expr) -> Expr {
        let ty = common_type(self.ty, other.ty);
        match self.value() {
            Some(Value::Null) => other,
            _ if self.is_never_null() || other.is_null() => self,
            _ => Expr::call(Function::Coalesce, [self, other], ty),
        }
    }

    /// See [`Node::Cast`].
    pub fn cast(self, ty: Type) -> Expr {
        match self.value() {
            Some(Value::Null) => Expr::null(ty),
            _ if self.ty == ty || self.ty.is_text() && ty.is_text() => self,
            _ => Expr::new(Node::Cast, [self], ty),
        }
    }

    /// Stops the run with this message, on any row that reaches it.
    pub fn failure(message: Expr, ty: Type) -> Expr {
        Expr::call(Function::Fail, [message], ty)
    }

    pub fn subquery(question: Question, query: impl Into<Query>, args: Vec<Expr>) -> Expr {
        let query = query.into();
        let ty = match question {
            Question::Value => query.schema()[0].ty,
            Question::Exists | Question::In => Type::Boolean,
        };
        Expr::new(Node::Subquery(question, Rc::new(query)), args, ty)
    }

    /// Its arguments, and the other expressions in it. Those of a subquery are not among them.
    pub fn parts(&self) -> Vec<&Expr> {
        let mut parts = Vec::from_iter(&self.args);
        match &self.node {
            Node::Aggregate(aggregate) => parts.extend(aggregate.parts()),
            Node::Window(window) => parts.extend(window.parts()),
            _ => {}
        }
        parts
    }

    /// How many parts it has, however deep.
    pub fn size(&self) -> usize {
        1 + self.parts().into_iter().map(Expr::size).sum::<usize>()
    }

    /// With what `new` gives in place of a part. It is asked about the whole first.
    pub fn replacing(mut self, new: &dyn Fn(&Expr) -> Option<Expr>) -> Expr {
        if let Some(new) = new(&self) {
            return new;
        }
        let mut parts = Vec::from_iter(&mut self.args);
        match &mut self.node {
            Node::Aggregate(aggregate) => parts.extend(aggregate.parts_mut()),
            Node::Window(window) => parts.extend(window.parts_mut()),
            _ => {}
        }
        for part in parts {
            *part = std::mem::replace(part, Expr::boolean(true)).replacing(new);
        }
        self
    }

    /// Visits it, and all its parts.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        self.parts().into_iter().for_each(|part| part.walk(visit));
    }

    /// Whether it has a guard that stops the run.
    pub fn may_fail(&self) -> bool {
        self.has(|node| match node {
            Node::Macro(definition) => definition.body.may_fail(),
            _ => *node == Node::Call(Function::Fail),
        })
    }

    /// Whether it or a part of it is such a node.
    pub fn has(&self, is_it: impl Fn(&Node) -> bool) -> bool {
        let mut is_found = false;
        self.walk(&mut |part| is_found |= is_it(&part.node));
        is_found
    }
}

impl Not for Expr {
    type Output = Expr;

    fn not(mut self) -> Expr {
        match self.node {
            Node::Not => self.args.remove(0),
            Node::Literal(Value::Boolean(truth)) => Expr::boolean(!truth),
            Node::Literal(Value::Null) => self,
            _ => Expr::new(Node::Not, [self], Type::Boolean),
        }
    }
}
