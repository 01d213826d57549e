//! A float that grows too large stops Rowplay, and becomes infinity in the engines.

use rowplay_plan::{Aggregator, Arithmetic, Expr, Function, Node};
use rowplay_table::Type;

use super::{
    Dialect, Printer,
    expr::{Binding, Code},
    words::{WIDTH, bracketed},
};

/// It stops by a cast, as DuckDB allows no `error` in the order of a window.
const IN_DUCKDB: &str = "CREATE OR REPLACE MACRO no_overflow(x) AS
    if(isfinite(x), x, CAST('overflow: the result is too large for a float: ' || x AS DOUBLE))";

/// No exact number is larger, and no table has so many rows.
const MOST_EXACT: f64 = 1e38;

impl Printer {
    /// The expression's code, with a guard if it may overflow.
    pub(super) fn without_overflow(&mut self, expr: &Expr, code: Code) -> Code {
        if largest_result(expr) <= f64::MAX {
            return code;
        }
        let in_spark = |x: &str| {
            let stop = "raise_error('overflow: the result is too large for a float')";
            (
                format!("if(abs({x}) > {:e}, {stop}, {x})", f64::MAX),
                Binding::Atom,
            )
        };
        match self.dialect {
            Dialect::DuckDb => {
                self.helpers.insert(IN_DUCKDB);
                (format!("no_overflow{}", bracketed(&code.0)), Binding::Atom)
            }
            Dialect::Spark if code.0.len() < WIDTH / 4 || !self.can_bind(&expr.args) => {
                in_spark(&code.0)
            }
            Dialect::Spark => self.with_bound(in_spark("_float"), vec![(code.0, "_float".into())]),
        }
    }
}

/// Whether it needs no guard of its own in a sum or a product, since an overflow shows in theirs.
pub(super) fn is_term(expr: &Expr) -> bool {
    matches!(expr.node, Node::Arithmetic(_))
}

/// How large a number may be before its own guard.
fn largest_result(expr: &Expr) -> f64 {
    let term = |it: &Expr| {
        if is_term(it) {
            largest_result(it)
        } else {
            largest(it)
        }
    };
    match (&expr.node, &expr.args[..]) {
        (Node::Literal(value), _) => value.as_float().map_or(0.0, f64::abs),
        _ if expr.ty != Type::Float => MOST_EXACT,
        (Node::Cast | Node::Negate, [value]) if value.ty.is_number() => largest(value),
        (Node::Arithmetic(Arithmetic::Multiply), [a, b]) => term(a) * term(b),
        (Node::Arithmetic(_), [a, b]) => term(a) + term(b),
        (Node::Call(Function::Divide | Function::Ratio), [a, b, ..]) => largest(a) / smallest(b),
        (_, [value]) => match expr.aggregator() {
            Some(Aggregator::Sum | Aggregator::Average) => largest(value) * MOST_EXACT,
            Some(Aggregator::Variance) => largest(value).powi(2) * MOST_EXACT,
            _ => f64::MAX,
        },
        _ => f64::MAX,
    }
}

fn largest(expr: &Expr) -> f64 {
    largest_result(expr).min(f64::MAX)
}

/// Of a divisor, which is not zero.
fn smallest(expr: &Expr) -> f64 {
    match (&expr.node, expr.ty) {
        (Node::Literal(value), _) => value.as_float().map_or(1.0, f64::abs),
        (Node::Cast | Node::Call(Function::NullIf), Type::Float) if expr.args[0].ty.is_number() => {
            smallest(&expr.args[0])
        }
        (_, Type::Float) => f64::MIN_POSITIVE * f64::EPSILON,
        _ => 0.1_f64.powi(expr.digits().1.into()),
    }
}
