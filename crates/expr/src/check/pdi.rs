//! PDI's operators and calls. The rest of the crate reaches its grammar, its checks and its
//! functions only through [`LoadDialect::ALL`], so a program that never names that has none of them.

use rowplay_model::{Diagnostic, Dialect, Span, names};
use rowplay_table::{Type, Value};

use super::Checker;
use crate::{
    casts::pdi::{is_truthy, order},
    environment::{Environment, LateDialect, LoadDialect},
    functions::{self, pdi},
    kernels::numbers::{Arithmetic, negate},
    signature,
    syntax::{self, Comparison, Grammar, Invocation, Operand, Operator, Syntax, SyntaxKind, Unary},
    tree::{Link, Node, NodeKind, unsized_type},
    typing::{Checked, alike, unknown},
};

pub(crate) struct Late {
    grammar: Grammar,
    /// Gives nothing for what all dialects check alike.
    pub(super) node: fn(&mut Checker, &Syntax) -> Option<Checked>,
    /// What an output port makes of its value.
    pub output: fn(Node) -> Node,
}

impl LateDialect {
    const PDI: LateDialect = LateDialect(&Late {
        grammar: syntax::PDI,
        node,
        output: without_empty_text,
    });
}

impl LoadDialect {
    pub const ALL: LoadDialect = LoadDialect(|| Ok(LateDialect::PDI));
}

impl Late {
    /// Nothing for a dialect that is always there.
    pub fn of(environment: &Environment) -> Checked<Option<&'static Late>> {
        match environment.dialect {
            Dialect::Pdi => Ok((environment.load_dialect.0)()?.0.downcast_ref()),
            _ => Ok(None),
        }
    }
}

pub(crate) fn parse(environment: &Environment, source: &str) -> Checked<Syntax> {
    let grammar = Late::of(environment)?.map(|late| &late.grammar);
    syntax::parse(environment.dialect, grammar, source)
}

fn without_empty_text(node: Node) -> Node {
    let is_filled = node
        .as_constant()
        .is_some_and(|it| it.as_text() != Some("") && node.origin.is_none());
    match node.ty {
        ty @ Type::Text(_) if !is_filled => node.through("NULL_IF_EMPTY", ty, |mut a| {
            Ok(if a.text(0).is_empty() {
                Value::Null
            } else {
                a.take(0)
            })
        }),
        _ => node,
    }
}

fn node(checker: &mut Checker, syntax: &Syntax) -> Option<Checked> {
    let span = &syntax.span;
    Some(match &*syntax.form {
        SyntaxKind::Unary(unary, inner) => checker.node(inner).map(|it| prefixed(*unary, it, span)),
        SyntaxKind::Chain(first, rest) => chain(checker, first, rest),
        SyntaxKind::Choice(parts) => choice(checker, parts, span),
        SyntaxKind::Call(call) => self::call(checker, call, span),
        _ => return None,
    })
}

fn choice(checker: &mut Checker, [test, then, other]: &[Syntax; 3], span: &Span) -> Checked {
    let parts = [
        checker.node(test)?,
        checker.node(then)?,
        checker.node(other)?,
    ];
    Ok(checker.context.loose_choice(parts, span))
}

fn call(checker: &mut Checker, call: &Invocation, span: &Span) -> Checked {
    let Some(function) = pdi::find(&call.name) else {
        if functions::aggregate(&call.name).is_some() {
            return checker.aggregate(call, span);
        }
        return Err(unknown_function(call));
    };
    let given = call.arguments.len() - usize::from(function.signature.starts_with('.'));
    signature::count_arguments(function.signature, given).map_err(|it| it.span(span.clone()))?;
    let arguments = checker.nodes(&call.arguments)?;
    (function.build)(checker.bind(function.signature, arguments, span))
}

fn unknown_function(call: &Invocation) -> Diagnostic {
    let is_method = call.name.starts_with('.');
    let known = functions::functions(Dialect::Pdi).map(|it| it.name);
    let known = known.filter(|name| name.starts_with('.') == is_method);
    let name = call.name.trim_start_matches('.');
    let nearest = names::nearest(name, known.map(|it| it.trim_start_matches('.')));
    let what = if is_method { "method" } else { "function" };
    unknown(what, name, &call.name_span, nearest, str::to_owned)
}

fn number(node: Node) -> Node {
    node.into_number().or(Value::Integer(0))
}

fn prefixed(unary: Unary, value: Node, span: &Span) -> Node {
    if unary == Unary::Not {
        return Node::implied("!", vec![value], (Type::Boolean, span), false, |a| {
            Ok(Value::Boolean(!is_truthy(a.get(0))))
        });
    }
    let value = number(value);
    let ty = value.ty;
    match unary {
        Unary::Minus => Node::implied("-", vec![value], (ty, span), true, |a| negate(a.get(0))),
        _ => Node {
            span: span.clone(),
            ..value
        },
    }
}

fn chain(checker: &mut Checker, first: &Syntax, rest: &[Operand]) -> Checked {
    // Comparisons and the like nest, where sums and conditions stay flat.
    const MOST_NESTED: usize = 8;
    let (mut left, mut nested) = (checker.node(first)?, 0);
    for operand in rest {
        let (right, before) = (checker.node(&operand.right)?, links(&left));
        left = binary(operand.operator, left, right);
        nested += usize::from(links(&left) <= before.max(1));
        if nested > MOST_NESTED && left.as_constant().is_none() {
            let error = Diagnostic::error("these operators change the value's type too often");
            return Err(error.span(operand.operator_span.clone()));
        }
    }
    Ok(left)
}

fn links(node: &Node) -> usize {
    match &node.kind {
        NodeKind::Chain(_, links) => links.len(),
        _ => 0,
    }
}

fn binary(operator: Operator, left: Node, right: Node) -> Node {
    let span = left.span.start..right.span.end;
    let text = |node: Node, null| node.into_text().or(Value::text(null));
    let is = |test: fn(Type) -> bool| test(left.ty) || test(right.ty);
    let (left, right, ty) = match operator {
        Operator::Compare(comparison) => return compare(comparison, left, right, &span),
        Operator::Concatenate => (text(left, ""), text(right, ""), Type::TEXT),
        Operator::Arithmetic(Arithmetic::Add) if is(Type::is_text) || is(Type::is_time) => {
            (text(left, "null"), text(right, "null"), Type::TEXT)
        }
        Operator::Arithmetic(operation) => {
            let (left, right) = (number(left), number(right));
            let ty = left
                .ty
                .widen(right.ty)
                .filter(|_| operation != Arithmetic::Divide);
            (left, right, ty.map_or(Type::Float, unsized_type))
        }
        // `name || "none"` gives one of its sides.
        Operator::Or if !is(|ty| ty == Type::Boolean) => {
            let (ty, sides) = alike(vec![only_if_truthy(left), right]);
            let sides = sides.into_boxed_slice().try_into();
            let kind = sides.map_or(NodeKind::Constant(Value::Null), NodeKind::Fallback);
            return Node::new(kind, ty, &span);
        }
        _ => (left.truthy(), right.truthy(), Type::Boolean),
    };
    let link = Link {
        operator,
        right,
        ty,
        span: span.clone(),
    };
    let kind = match left.kind {
        NodeKind::Chain(first, mut links) if left.span.start == first.span.start => {
            links.push(link);
            NodeKind::Chain(first, links)
        }
        _ => NodeKind::Chain(Box::new(left), vec![link]),
    };
    Node::new(kind, ty, &span)
}

fn only_if_truthy(node: Node) -> Node {
    let ty = node.ty;
    node.through("NULL_IF_FALSE", ty, |mut a| {
        Ok(if is_truthy(a.get(0)) {
            a.take(0)
        } else {
            Value::Null
        })
    })
}

fn compare(comparison: Comparison, left: Node, right: Node, span: &Span) -> Node {
    use Comparison::*;
    let name = match comparison {
        Equal => "==",
        NotEqual => "!=",
        Less => "<",
        AtMost => "<=",
        Greater => ">",
        AtLeast => ">=",
    };
    Node::implied(
        name,
        vec![left, right],
        (Type::Boolean, span),
        false,
        move |a| {
            Ok(Value::Boolean(match order(a.get(0), a.get(1)) {
                _ if a.get(0).is_null() && matches!(comparison, Less | AtMost) => false,
                Some(order) => comparison.holds(order),
                None => comparison == NotEqual,
            }))
        },
    )
}
