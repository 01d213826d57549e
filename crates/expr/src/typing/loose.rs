//! PDI converts a value to what is wanted of it, where the other dialects refuse it.

use rowplay_model::Span;
use rowplay_table::{Type, Value};

use super::{Call, Checked, Context, Want};
use crate::{
    casts::pdi,
    kernels::numbers::{overflow, shorten},
    tree::{Apply, Body, Callee, If, Node, NodeKind, Operation},
};

impl Node {
    /// An operation that the author did not write as a call. It sees NULL unless it is `strict`.
    pub fn implied(
        name: &'static str,
        arguments: Vec<Node>,
        (ty, span): (Type, &Span),
        strict: bool,
        body: impl Body,
    ) -> Node {
        let fixed = Vec::new();
        let apply = Apply {
            known: 0,
            operation: Operation::Function(Callee {
                name,
                fixed,
                is_implied: true,
            }),
            body: Box::new(body),
            arguments,
            strict,
        };
        Node::apply(apply, ty, span)
    }

    pub fn through(self, name: &'static str, ty: Type, body: impl Body) -> Node {
        let span = self.span.clone();
        Node::implied(name, vec![self], (ty, &span), true, body)
    }

    /// Whether a script takes it for true, which is never NULL.
    pub fn truthy(self) -> Node {
        if self.ty == Type::Boolean && !self.may_be_null() {
            return self;
        }
        let span = self.span.clone();
        Node::implied("Boolean", vec![self], (Type::Boolean, &span), false, |a| {
            Ok(Value::Boolean(pdi::is_truthy(a.get(0))))
        })
    }

    /// With `value` in place of NULL.
    pub fn or(self, value: Value<'static>) -> Node {
        if !self.may_be_null() {
            return self;
        }
        let (ty, span) = (
            self.ty.widen(value.ty()).unwrap_or(self.ty),
            self.span.clone(),
        );
        let other = Node::constant(value, &span).widen(ty);
        Node::new(NodeKind::Fallback(Box::new([self, other])), ty, &span)
    }

    fn may_be_null(&self) -> bool {
        match &self.kind {
            NodeKind::Constant(value) => value.is_null(),
            NodeKind::Chain(..) => false,
            NodeKind::Apply(apply) => apply.strict || self.ty != Type::Boolean,
            _ => true,
        }
    }

    pub fn into_text(self) -> Node {
        match self.ty {
            Type::Null | Type::Text(_) => self,
            _ => self.through("String", Type::TEXT, |mut a| Ok(pdi::to_text(a.take(0)))),
        }
    }

    pub fn into_number(self) -> Node {
        match self.ty {
            Type::Boolean => self.convert(Type::Integer),
            Type::Date | Type::Timestamp => self.through("Number", Type::Integer, |a| {
                Ok(Value::Integer(pdi::milliseconds(a.time(0))))
            }),
            Type::Text(_) => self.through("Number", Type::Float, |a| {
                let number = pdi::to_float(a.get(0)).map(Value::Float);
                number.ok_or_else(|| format!("{} is not a number", a.get(0).quoted()).into())
            }),
            _ => self,
        }
    }

    /// Without its fraction.
    pub fn into_whole(self) -> Node {
        match self.into_number() {
            whole if matches!(whole.ty, Type::Integer | Type::Null) => whole,
            number => number.through("Math.trunc", Type::Integer, |a| {
                let whole = shorten(a.get(0), |it| it.truncate(0))?.convert(Type::Integer);
                whole.map_err(|_| overflow(Type::Integer))
            }),
        }
    }
}

impl Context<'_> {
    fn coerce(self, who: &str, want: Want, node: Node) -> Checked {
        Ok(match want {
            Want::Any => node,
            Want::Text => node.into_text(),
            Want::Truth => node.truthy(),
            Want::Number | Want::Whole | Want::Integer if node.ty.is_time() => {
                return Err(self.mismatch(who, want, &node));
            }
            Want::Number => node.into_number(),
            Want::Whole | Want::Integer => node.into_whole(),
            Want::Time if node.ty.is_text() => node.through("Date", Type::Timestamp, |a| {
                let time = pdi::to_time(a.text(0)).map(Value::Timestamp);
                time.ok_or_else(|| format!("{} is not a date", a.get(0).quoted()).into())
            }),
            Want::Time => self.fit(who, want, node)?,
        })
    }

    /// `? :` or `IF`.
    pub fn loose_choice(self, [test, then, otherwise]: [Node; 3], span: &Span) -> Node {
        let (ty, mut results) = alike(vec![then, otherwise]);
        let choice = If {
            test: test.truthy(),
            otherwise: results.remove(1),
            then: results.remove(0),
            strict: false,
        };
        Node::new(NodeKind::If(Box::new(choice)), ty, span)
    }
}

/// As one type, which is text if they have no other in common.
pub(crate) fn alike(nodes: Vec<Node>) -> (Type, Vec<Node>) {
    let ty = nodes
        .iter()
        .try_fold(Type::Null, |ty, node| ty.widen(node.ty));
    let fit = |node: Node| match ty {
        Some(ty) => node.widen(ty),
        None => node.into_text().widen(Type::TEXT),
    };
    (
        ty.unwrap_or(Type::TEXT),
        nodes.into_iter().map(fit).collect(),
    )
}

impl Call<'_> {
    /// As [`Call::takes`], but converts the arguments.
    pub fn reads(mut self, wants: &[Want]) -> Checked<Self> {
        for (at, node) in std::mem::take(&mut self.arguments).into_iter().enumerate() {
            let want = *wants.get(at).or(wants.last()).unwrap_or(&Want::Any);
            self.arguments
                .push(self.context.coerce(self.name(), want, node)?);
        }
        Ok(self)
    }
}
