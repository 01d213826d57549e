//! Conditions on how far apart two values are, such as `ABS(a - b) < 5` or
//! `DATEDIFF(day, a, b) <= 7`.
//!
//! Among rows that are sorted by `a`, those that match are a range. Its ends are found by trying the
//! condition itself on some pairs, so rounding is the same as if every pair were tried.

use std::cmp::Ordering;

use rowplay_expr::kernels::numbers::Arithmetic::{Add, Divide, Multiply, Subtract};
use rowplay_ops::matcher::Comparison::{self, *};
use rowplay_table::Type;

use super::term::Term;
use crate::{
    functions::Occasion,
    plan::{Expr, Id, Node, Test},
};

#[derive(Clone, Copy)]
pub struct Band<'e> {
    /// The distance first, and then its limit.
    pub term: Term<'e>,
    /// What the side that is sorted puts into the distance.
    pub value: &'e Expr,
    /// Whether the distance, with its sign, grows with that value. Otherwise it falls.
    rises: bool,
}

impl<'e> Band<'e> {
    /// `is_own` tells the columns of the side that is sorted.
    pub fn of(whole: &'e Expr, is_own: &dyn Fn(Id) -> bool) -> Option<Band<'e>> {
        let term = Term::of(whole, |it| it.reads(is_own), |it| !it.reads(is_own))?;
        let signed = inside_abs(term.sides[0]);
        let is_one_range = match term.test.comparison {
            NotEqual => false,
            Greater | GreaterOrEqual => signed.is_none(),
            _ => !term.test.nulls_match,
        };
        if !is_one_range
            || !whole.reads(|id| !is_own(id))
            || whole.is_volatile()
            || whole.has_subquery()
        {
            return None;
        }
        let (value, rises) = slope(signed.unwrap_or(term.sides[0]), is_own)?;
        Some(Band { term, value, rises })
    }

    /// Whether all the rows within its edges match. `ABS(a - b) = 5` holds only at the edges.
    pub fn is_exact(&self) -> bool {
        self.term.test.comparison != Equal || inside_abs(self.term.sides[0]).is_none()
    }

    pub fn edge_count(&self) -> usize {
        let is_closed = self.term.test.comparison == Equal;
        1 + usize::from(is_closed || inside_abs(self.term.sides[0]).is_some())
    }

    /// Conditions that each hold for the lowest values (`true`) or for the highest, and no others.
    pub fn edges(&self) -> Vec<(Expr, bool)> {
        let ([distance, limit], test) = (self.term.sides, self.term.test);
        let compared = |a: &Expr, comparison: Comparison, b: &Expr| {
            let node = Node::Compare(Test { comparison, ..test });
            Expr::condition(node, vec![a.clone(), b.clone()])
        };
        let is_low = |comparison: Comparison| comparison.accepts(Ordering::Less) == self.rises;
        let bounds = match test.comparison {
            Equal => vec![LessOrEqual, GreaterOrEqual],
            bound => vec![bound],
        };
        let Some(signed) = inside_abs(distance) else {
            let edge = |bound| (compared(distance, bound, limit), is_low(bound));
            return bounds.into_iter().map(edge).collect();
        };
        let near_or = |sign| {
            let near = compared(distance, bounds[0], limit);
            let either = [compared(signed, sign, &Expr::integer(0)), near];
            (Expr::logical(Node::Or, either), is_low(sign))
        };
        vec![near_or(Less), near_or(Greater)]
    }
}

fn is_call(expr: &Expr, name: &str) -> bool {
    matches!(&expr.node, Node::Call(function) if function.name == name)
}

fn is_positive(expr: &Expr) -> bool {
    expr.value().and_then(|it| it.as_float()) > Some(0.0)
}

/// `x`, if the expression grows with `ABS(x)` and depends on nothing else.
fn inside_abs(expr: &Expr) -> Option<&Expr> {
    match (&expr.node, &expr.args[..]) {
        (_, [signed]) if is_call(expr, "ABS") => Some(signed),
        (Node::Cast(_), [inner]) if matches!(expr.ty.base, Type::DECIMAL | Type::Float) => {
            inside_abs(inner)
        }
        (Node::Arithmetic(Multiply | Divide), [inner, factor]) if is_positive(factor) => {
            inside_abs(inner)
        }
        (Node::Arithmetic(Multiply), [factor, inner]) if is_positive(factor) => inside_abs(inner),
        (_, [inner, places @ ..])
            if is_call(expr, "ROUND") && places.iter().all(Expr::is_fixed) =>
        {
            inside_abs(inner)
        }
        _ => None,
    }
}

/// The one value of its own that an expression depends on, if it never turns round as that grows;
/// and whether it rises.
fn slope<'e>(expr: &'e Expr, is_own: &dyn Fn(Id) -> bool) -> Option<(&'e Expr, bool)> {
    if !matches!(expr.node, Node::Cast(_)) && !expr.reads(|id| !is_own(id)) {
        return (expr.ty.is_number() || expr.ty.is_time()).then_some((expr, true));
    }
    let mut own = elapsed_times(expr).unwrap_or(&expr.args).iter().enumerate();
    let (at, arg) = own.find(|(_, it)| it.reads(is_own))?;
    if own.any(|(_, it)| it.reads(is_own)) {
        return None;
    }
    let rises = match (&expr.node, &expr.args[..]) {
        _ if elapsed_times(expr).is_some() => at == 0,
        (Node::Arithmetic(Add), _) => true,
        (Node::Arithmetic(Subtract), _) => at == 0,
        (Node::Arithmetic(Multiply), both) if both.iter().any(is_positive) => true,
        (Node::Arithmetic(Divide), [_, divisor]) if is_positive(divisor) => true,
        (Node::Cast(conversion), _) if conversion.occasion != Occasion::TryCast => {
            let is_fraction = matches!(expr.ty.base, Type::Decimal(_) | Type::Float);
            if !(is_fraction && arg.ty.is_number() || expr.ty.is_time() && arg.ty.is_time()) {
                let is_all_own = !expr.reads(|id| !is_own(id));
                let has_order = expr.ty.is_number() || expr.ty.is_time();
                return (is_all_own && has_order).then_some((expr, true));
            }
            true
        }
        (Node::Call(function), args) => match (&*function.name, args.len(), at) {
            ("DATEDIFF" | "DATEDIFF_BIG" | "TIMESTAMPDIFF", 3, 1..) => at == 2,
            ("DATEDIFF" | "days_between", 2, _) => at == 0,
            _ => return None,
        },
        _ => return None,
    };
    slope(arg, is_own).map(|(value, inner)| (value, inner == rises))
}

/// `a` and `b`, if it is the length of the interval `a - b`.
fn elapsed_times(expr: &Expr) -> Option<&[Expr]> {
    let [.., months, days, seconds] = &expr.args[..] else {
        return None;
    };
    let unit = expr.args[0].operand().as_text();
    let is_length = is_call(expr, "interval_length")
        || is_call(expr, "interval_part")
            && unit.is_some_and(|it| it.eq_ignore_ascii_case("epoch"));
    let is_elapsed = is_call(days, "elapsed_days") && is_call(seconds, "elapsed_seconds");
    (is_length && is_elapsed && months.is_fixed() && days.args == seconds.args)
        .then_some(&days.args)
}
