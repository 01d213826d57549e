//! The operators.

use rowplay_model::Span;
use rowplay_plan::{Comparison, Expr, Fallible, Function, Node, Places};
use rowplay_table::{Decimal, Rest, Type, Value};

use super::{Lowered, functions::informatica_text, nodes::as_kind, walker::Walker};
use crate::{
    kernels::numbers::{self, Arithmetic},
    run::operators::{arithmetic as on_values, binary},
    syntax::{self, Bits, Operator},
    tree::Link,
};

/// The name of the macro for Informatica's `||`.
pub(super) const JOINED: &str = "joined";
/// Where products and quotients are rounded, unless an operand has more places.
const ROUNDED_PLACES: u8 = 12;

/// A boolean or a number, as a condition.
pub(super) fn truth(value: Expr) -> Expr {
    match value.value() {
        Some(known) => numbers::truth(known).map_or(Expr::null(Type::Boolean), Expr::boolean),
        None if value.ty == Type::Boolean => value,
        None => compare(value, Comparison::NotEqual, Expr::integer(0)),
    }
}

/// It sees through a condition that was made 1 or 0.
pub(super) fn compare(left: Expr, comparison: Comparison, right: Expr) -> Expr {
    let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
    if left.value().is_some() && right.value().is_none() && is_equality {
        return compare(right, comparison, left);
    }
    let (zero, one) = (Expr::integer(0), Expr::integer(1));
    let flag = match (&left.node, &left.args[..]) {
        (Node::Cast, [test]) if test.ty == Type::Boolean => Some((test.clone(), &one, &zero)),
        (Node::Case, [test, then, otherwise]) => Some((test.is_true(), then, otherwise)),
        _ => None,
    };
    let holds = |value: &Expr| {
        Some(comparison.holds(value.value().filter(|it| !it.is_null())?, right.value()?))
    };
    match flag.filter(|_| left.ty.is_number() && !right.is_null()) {
        Some((test, then, otherwise)) => match (holds(then), holds(otherwise)) {
            (Some(true), Some(false)) => test,
            (Some(false), Some(true)) => !test,
            _ => left.compare(comparison, right),
        },
        None => left.compare(comparison, right),
    }
}

pub(super) fn comparison(own: syntax::Comparison) -> Comparison {
    match own {
        syntax::Comparison::Equal => Comparison::Equal,
        syntax::Comparison::NotEqual => Comparison::NotEqual,
        syntax::Comparison::Less => Comparison::Less,
        syntax::Comparison::AtMost => Comparison::LessOrEqual,
        syntax::Comparison::Greater => Comparison::Greater,
        syntax::Comparison::AtLeast => Comparison::GreaterOrEqual,
    }
}

pub(super) fn link(walker: &mut Walker, left: Expr, link: &Link) -> Lowered {
    if let Operator::And | Operator::Or = link.operator {
        let is_and = link.operator == Operator::And;
        let goes_on = if is_and {
            is_not_false
        } else {
            Expr::is_not_true
        };
        let (left, right) = walker.assuming((truth(left), goes_on), |it| it.value(&link.right))?;
        let join = if is_and { Expr::and } else { Expr::or };
        return Ok(join(left, truth(right)));
    }
    let right = walker.value(&link.right)?;
    if let (Some(a), Some(b)) = (left.value(), right.value())
        && let Ok(value) = binary(link.operator, link.ty, a.borrowed(), b.borrowed())
    {
        return Ok(Expr::literal(value));
    }
    Ok(match link.operator {
        Operator::Compare(own) => compare(left, comparison(own), right),
        Operator::Concatenate => concatenate(informatica_text(left), informatica_text(right)),
        _ if left.is_null() || right.is_null() => Expr::null(link.ty),
        Operator::Arithmetic(_) if link.ty.is_text() => Expr::concatenate([left, right]),
        Operator::Arithmetic(operation) => {
            arithmetic(walker, operation, [left, right], (link.ty, &link.span))?
        }
        Operator::Bits(Bits::And) => Expr::call(Function::BitAnd, [left, right], Type::Integer),
        Operator::Bits(Bits::Or) => Expr::call(Function::BitOr, [left, right], Type::Integer),
        _ => Expr::call(Function::BitXor, [left, right], Type::Integer),
    })
}

fn is_not_false(test: &Expr) -> Expr {
    match test.is_never_null() {
        true => test.clone(),
        false => !test.clone().same_as(Expr::boolean(false)),
    }
}

/// Skips a side that is NULL.
pub(super) fn concatenate(left: Expr, right: Expr) -> Expr {
    match (left.is_never_null(), right.is_never_null()) {
        _ if left.is_null() => right,
        _ if right.is_null() => left,
        (true, true) if left.node != Node::Call(Function::ConcatenatePresent) => {
            Expr::concatenate([left, right])
        }
        (false, false) => Expr::by_macro(JOINED, [("a", left), ("b", right)], |[a, b]| {
            let is_any = a.is_present().or(b.is_present());
            concatenate_present([a, b]).only_if(is_any)
        }),
        _ => concatenate_present([left, right]),
    }
}

/// With NULL as empty text.
pub(super) fn concatenate_present(parts: impl IntoIterator<Item = Expr>) -> Expr {
    fn flat(part: Expr) -> Vec<Expr> {
        match &part.node {
            Node::Call(Function::ConcatenatePresent) => part.args,
            Node::Call(Function::Concatenate) if part.is_never_null() => part.args,
            Node::Macro(it) if it.name == JOINED => part.args.into_iter().flat_map(flat).collect(),
            _ => vec![part],
        }
    }
    let parts = Vec::from_iter(parts.into_iter().flat_map(flat));
    Expr::call(Function::ConcatenatePresent, parts, Type::TEXT)
}

/// Neither side is the literal NULL.
pub(super) fn arithmetic(
    walker: &mut Walker,
    operation: Arithmetic,
    [mut left, mut right]: [Expr; 2],
    (ty, span): (Type, &Span),
) -> Lowered {
    let is_decimal = matches!(ty, Type::Decimal(_));
    let places = ROUNDED_PLACES.max(left.digits().1).max(right.digits().1);
    if let (Some(a), Some(b)) = (left.value(), right.value()) {
        let result = match on_values(operation, ty, a, b) {
            Ok(value) => Expr::literal(value).into(),
            Err(cause) => failed(ty, &cause.message),
        };
        return Ok(walker.take(result, span));
    }
    let rounds = match operation {
        Arithmetic::Multiply => left.digits().1 + right.digits().1 > places,
        _ => operation == Arithmetic::Divide,
    };
    if is_decimal && rounds && places > ROUNDED_PLACES {
        let why =
            "is rounded to as many places as each value has, which a column in SQL does not keep";
        let sets_places = |it: &&mut Expr| it.digits().1 == places && walker.has_even_places(it);
        let side = [&mut left, &mut right].into_iter().find(sets_places);
        let side = side.ok_or_else(|| walker.refusal(span, why))?;
        if matches!(side.node, Node::Column(..)) {
            *side = side
                .clone()
                .through(Function::Having(Places::Fixed(places)));
        }
    }
    let result = match operation {
        Arithmetic::Add => return Ok(left + right),
        Arithmetic::Subtract => return Ok(left - right),
        Arithmetic::Multiply => match left.digits().1 + right.digits().1 {
            _ if !is_decimal || !rounds => return Ok(left * right),
            exact if exact > Decimal::MAX_DIGITS - 8 => {
                return Err(walker.refusal(span, "has more places than an engine's decimals hold"));
            }
            _ => {
                let exact = walker.shared(left * right);
                let rounded = exact.clone().round(places.into());
                let is_tiny = exact.clone().through(Function::Abs).below(tiny(places));
                let is_cut = !rounded.clone().equals(exact);
                Fallible::from(rounded).stopping(is_tiny.and(is_cut), &too_small(places))
            }
        },
        Arithmetic::Divide | Arithmetic::Remainder => {
            if right.exact_value().is_none_or(Decimal::is_zero) {
                (left, right) = (walker.shared(left), walker.shared(right));
            }
            let is_zero = right
                .clone()
                .equals(Expr::integer(0))
                .and(left.is_present());
            let divisor = right.unless_zero();
            let result = match ty {
                _ if divisor.is_null() => Expr::null(ty).into(),
                _ if operation == Arithmetic::Remainder => left.remainder(divisor).into(),
                Type::Integer => left.divide_whole(divisor).into(),
                Type::Decimal(_) => quotient(walker.shared(left), divisor, places),
                _ => left.divide(divisor).into(),
            };
            result.failing(is_zero, Expr::text("division by zero"))
        }
    };
    Ok(as_kind(walker.take(result, span), ty))
}

fn quotient(left: Expr, right: Expr, places: u8) -> Fallible {
    let size = |number: &Expr| match number.exact_value() {
        Some(known) => Expr::literal(Value::Decimal(known.max(-known))),
        None => number.clone().through(Function::Abs),
    };
    let is_tiny = size(&left).divide(size(&right)).below(tiny(places));
    let is_tiny = is_tiny.and(!left.clone().equals(Expr::integer(0)));
    let rounded = left.quotient(right, places, Rest::Rounded);
    Fallible::from(rounded).stopping(is_tiny, &too_small(places))
}

/// Rowplay gives a result below this more places, so as to keep six digits.
fn tiny(places: u8) -> Expr {
    Expr::power_of_ten(6 - i32::from(places))
}

fn too_small(places: u8) -> String {
    format!("this export cannot take a result that is too small for {places} places")
}

/// What fails on every row that reaches it.
pub(super) fn failed(ty: Type, message: &str) -> Fallible {
    Fallible::from(Expr::null(ty)).failing(Expr::boolean(true), Expr::text(message))
}
