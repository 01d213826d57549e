//! The casts that keep an engine's arithmetic as wide and as exact as the plan's.

use std::borrow::Cow;

use rowplay_plan::{Aggregator, Arithmetic, Expr, Function, Node, WindowFunction, decimal_type};
use rowplay_table::{Decimal, Type, Value};

use super::{Dialect, Printer};

/// Past 38 digits, Spark would give up places. With these it stops on an overflow, as DuckDB does.
const SPARK_SETTINGS: [&str; 2] = [
    "SET spark.sql.decimalOperations.allowPrecisionLoss = false",
    "SET spark.sql.legacy.decimal.retainFractionDigitsOnTruncate = true",
];

impl Printer {
    /// Whether an integer is held in other than 64 bits, in a way that later steps could notice.
    pub(super) fn has_other_width(&self, expr: &Expr) -> bool {
        let mut has_sum = false;
        expr.walk(&mut |it| has_sum |= it.aggregator() == Some(Aggregator::Sum));
        let is_huge = self.dialect == Dialect::DuckDb && expr.node != Node::Cast && has_sum;
        let square_overflows = |bound: u64| bound * bound > i32::MAX as u64;
        expr.ty == Type::Integer && (is_huge || self.bound(expr).is_some_and(square_overflows))
    }

    /// How large an integer may be, if the engine holds it in 32 bits.
    fn bound(&self, expr: &Expr) -> Option<u64> {
        let highest = |parts: &mut dyn Iterator<Item = &Expr>| {
            let mut values = parts.filter(|it| !it.is_null());
            values.try_fold(0, |most, it| Some(self.bound(it)?.max(most)))
        };
        let bound = match (&expr.node, self.dialect) {
            (Node::Literal(Value::Integer(integer)), _) => integer.unsigned_abs(),
            (Node::Case, _) => highest(&mut results(expr).map(|at| &expr.args[at]))?,
            (Node::Negate | Node::Call(Function::Coalesce), _) => highest(&mut expr.args.iter())?,
            (Node::Arithmetic(operation), _) => self.bound_of(*operation, &expr.args)?,
            (Node::Call(Function::Part(_)), Dialect::Spark) => 10_000,
            (Node::Call(Function::Length | Function::Position), Dialect::Spark) => 40_000,
            (Node::Call(Function::DaysBetween | Function::CodePoint), Dialect::Spark) => 1 << 22,
            (Node::Window(it), Dialect::Spark) if it.function == WindowFunction::RowNumber => {
                i32::MAX as u64
            }
            _ => return None,
        };
        (bound <= i32::MAX as u64).then_some(bound)
    }

    fn bound_of(&self, operation: Arithmetic, sides: &[Expr]) -> Option<u64> {
        let (a, b) = (self.bound(&sides[0])?, self.bound(&sides[1])?);
        Some(match operation {
            Arithmetic::Multiply => a * b,
            Arithmetic::Add | Arithmetic::Subtract => a + b,
        })
    }

    /// The left side of a sum or a product, cast if the result would not have room otherwise.
    pub(super) fn with_room<'e>(&mut self, expr: &'e Expr) -> Cow<'e, Expr> {
        let (Node::Arithmetic(operation), [left, right]) = (&expr.node, &expr.args[..]) else {
            return Cow::Borrowed(expr);
        };
        let (whole, scale) = expr.digits();
        let ty = match expr.ty {
            Type::Integer if self.bound_of(*operation, &expr.args) > Some(i32::MAX as u64) => {
                expr.ty
            }
            Type::Decimal(_) if self.dialect == Dialect::Spark => {
                self.ask_for_places();
                return Cow::Borrowed(left);
            }
            // DuckDB keeps the product of two short decimals short.
            Type::Decimal(_)
                if *operation == Arithmetic::Multiply
                    && whole + scale > 18
                    && !is_long(left)
                    && !is_long(right) =>
            {
                decimal_type(Decimal::MAX_DIGITS, left.digits().1)
            }
            _ => return Cow::Borrowed(left),
        };
        Cow::Owned(Expr::new(Node::Cast, [left.clone()], ty))
    }

    /// Spark's own mean of decimals has only four more places than they do.
    pub(super) fn exact_mean(&self, mean: &Expr) -> Option<Expr> {
        let with = |aggregator, ty| {
            let mut other = Expr { ty, ..mean.clone() };
            let aggregate = match &mut other.node {
                Node::Aggregate(aggregate) => &mut **aggregate,
                Node::Window(window) => match &mut window.function {
                    WindowFunction::Aggregate(aggregate) => aggregate,
                    _ => return None,
                },
                _ => return None,
            };
            let own = std::mem::replace(&mut aggregate.aggregator, aggregator);
            (own == Aggregator::Average).then_some(other)
        };
        let is_needed =
            |it: &&Expr| self.dialect == Dialect::Spark && matches!(it.ty, Type::Decimal(_));
        let places = mean.args.first().filter(is_needed)?.digits().1;
        let sum = with(Aggregator::Sum, decimal_type(Decimal::MAX_DIGITS, places))?;
        Some(sum.divide(with(Aggregator::Count, Type::Integer)?.unless_zero()))
    }

    pub(super) fn ask_for_places(&mut self) {
        if self.dialect == Dialect::Spark {
            SPARK_SETTINGS.iter().for_each(|it| self.helpers.insert(it));
        }
    }

    /// For values that are compared.
    pub(super) fn keep_places(&mut self, values: &[Expr]) {
        if are_too_wide(values.iter()) {
            self.ask_for_places();
        }
    }

    /// The arguments of a `CASE`, a `coalesce` or the like. The engines would drop places to find
    /// one type for very wide decimals, and need no cast to widen any other number.
    pub(super) fn with_one_type(&self, expr: &Expr) -> Vec<Expr> {
        let mut args = expr.args.clone();
        let values = || results(expr).map(|at| &expr.args[at]);
        let is_too_wide = matches!(expr.ty, Type::Decimal(_)) && are_too_wide(values());
        let sets_type = |it: &Expr| {
            it.ty.without_size() == expr.ty.without_size()
                && it.digits().1 == expr.digits().1
                && !it.is_null()
                && before_widening(it).is_none()
        };
        let is_set = values().any(sets_type);
        for at in results(expr) {
            let value = &expr.args[at];
            match before_widening(value) {
                _ if is_too_wide && value.value().is_none() => {
                    args[at] = value.clone().cast(expr.ty)
                }
                Some(narrow) if is_set => args[at] = narrow,
                _ => {}
            }
        }
        args
    }
}

/// A whole literal needs no point beside a decimal or a float that is no literal.
pub(super) fn beside<'e>(number: &'e Expr, other: &Expr) -> Cow<'e, Expr> {
    let is_alike = other.value().is_none() && other.ty.without_size() == number.ty.without_size();
    let whole = number
        .value()
        .filter(|_| is_alike)
        .and_then(|_| before_widening(number));
    whole.map_or(Cow::Borrowed(number), Cow::Owned)
}

/// Which of its arguments an expression may give.
fn results(expr: &Expr) -> impl Iterator<Item = usize> + Clone {
    let (count, is_case) = (expr.args.len(), expr.node == Node::Case);
    (0..count).filter(move |at| !is_case || at % 2 == 1 || at + 1 == count)
}

/// The integer or the decimal that a number was made of, with nothing lost.
fn before_widening(number: &Expr) -> Option<Expr> {
    match (&number.node, &number.args[..], number.ty) {
        (Node::Literal(value), _, Type::Decimal(_) | Type::Float) => {
            let exact = value
                .as_decimal()
                .filter(|it| it.scale() == 0 && it.digits() < 10);
            let whole = Value::Integer(exact?.to_i64()?);
            (whole.as_float() == value.as_float()).then(|| Expr::literal(whole))
        }
        (Node::Cast, [inner], Type::Float) if inner.ty.is_number() => Some(inner.clone()),
        (Node::Cast, [inner], Type::Decimal(Some((19, 0)))) if inner.ty == Type::Integer => {
            Some(inner.clone())
        }
        _ => None,
    }
}

/// Whether no decimal has the whole digits and the places of them all.
fn are_too_wide<'e>(values: impl Iterator<Item = &'e Expr>) -> bool {
    let exact =
        values.filter(|it| matches!(it.ty, Type::Integer | Type::Decimal(_)) && !it.is_null());
    let widest = |(a, b): (u8, u8), (whole, scale): (u8, u8)| (a.max(whole), b.max(scale));
    let (whole, scale) = exact.map(Expr::digits).fold((0, 0), widest);
    whole + scale > Decimal::MAX_DIGITS
}

/// Whether DuckDB surely gives a number more than 18 digits.
fn is_long(number: &Expr) -> bool {
    let (whole, scale) = number.digits();
    match number.node {
        Node::Case | Node::Call(Function::Coalesce) => {
            results(number).any(|at| is_long(&number.args[at]))
        }
        Node::Call(Function::Round | Function::Truncate | Function::Floor | Function::Ceiling) => {
            is_long(&number.args[0])
        }
        _ => whole + scale > 18,
    }
}
