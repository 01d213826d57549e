//! Arithmetic with each dialect's places, and the functions of numbers.

use rowplay_expr::kernels::numbers::Arithmetic::{self, *};
use rowplay_model::SqlDialect::*;
use rowplay_plan::{Expr, Function, Node, common_type};
use rowplay_table::{Decimal, Rest, Type, Value};

use super::{
    cast::{in_range, unchecked},
    expr::{beyond, unless},
    lowerer::Lowerer,
};
use crate::{
    Result, collation,
    plan::{self as sql, Id},
    types::SqlType,
};

/// Of a quotient or a product by the steps' rules, unless an operand has more.
const STANDARD_PLACES: u8 = 12;
/// Of a quotient for which Oracle or PostgreSQL has more, and that is yet to be rounded.
const WORKING_PLACES: u8 = 18;
/// An engine's decimal would have too few digits before its point with more.
const MOST_PLACES: u8 = 28;

impl Lowerer<'_> {
    pub fn arithmetic(
        &mut self,
        operation: Arithmetic,
        expr: &sql::Expr,
        sides: [Expr; 2],
    ) -> Result<Expr> {
        let ty = expr.ty;
        let [a, b] = match operation {
            Add | Subtract | Multiply if ty == SqlType::INT => sides.map(unchecked),
            _ => sides,
        };
        let (places, is_decimal) = (
            a.digits().1 + b.digits().1,
            matches!(ty.base, Type::Decimal(_)),
        );
        let result = match operation {
            _ if a.is_null() || b.is_null() => return Ok(Expr::null(ty.base)),
            Add => a + b,
            Subtract
                if a.exact_value()
                    .is_some_and(|it| it.is_zero() && it.scale() == 0) =>
            {
                -b
            }
            Subtract => a - b,
            Multiply if !is_decimal => a * b,
            Multiply if places > MOST_PLACES && self.is_inexact(expr) => {
                let half = (MOST_PLACES / 2).into();
                a.round(half) * b.round(half)
            }
            Multiply if places > MOST_PLACES => {
                return Err("a product has more places than an engine's decimals hold".into());
            }
            Multiply if self.dialect == Standard => standard_product(a, b),
            Multiply => a * b,
            Remainder if self.dialect == Oracle && may_be_zero(&b) => {
                Expr::by_macro("remainder_or_all", [("a", a), ("b", b)], |[a, b]| {
                    b.clone()
                        .equals(Expr::integer(0))
                        .choose(a.clone(), a.remainder(b.unless_zero()))
                })
            }
            Remainder => self.dividing("remainder_of", [a, b], Expr::remainder),
            Divide => {
                let divide = |a: Expr, b: Expr| match ty.base {
                    Type::Integer => a.divide_whole(b),
                    Type::Float => a.divide(b),
                    _ => self.quotient(a, b, ty),
                };
                return Ok(self.dividing("divided", [a, b], divide));
            }
        };
        Ok(match (self.dialect, ty.scale()) {
            (SqlServer, Some(scale)) if is_decimal => result.round(scale.into()),
            _ if operation == Remainder => result,
            _ => in_range(result, ty),
        })
    }

    /// What `divide` gives, with the dialect's answer to a divisor of zero.
    fn dividing(
        &self,
        name: &str,
        [a, b]: [Expr; 2],
        divide: impl FnOnce(Expr, Expr) -> Expr,
    ) -> Expr {
        match self.dialect {
            _ if !may_be_zero(&b) => divide(a, b),
            MySql => divide(a, b.unless_zero()),
            _ => Expr::by_macro(name, [("a", a), ("b", b)], |[a, b]| {
                let is_zero = b.clone().equals(Expr::integer(0)).and(a.is_present());
                unless(is_zero, "division by zero", divide(a, b))
            }),
        }
    }

    /// Of exact numbers, for a result of this type. The divisor is not zero.
    pub fn quotient(&self, a: Expr, b: Expr, ty: SqlType) -> Expr {
        let (scale, other) = (a.digits().1, b.digits().1);
        let (places, rest) = match (self.dialect, ty.scale()) {
            _ if ty.base == Type::Integer => return a.cast(Type::Integer).divide_whole(b),
            (SqlServer, Some(scale)) => (scale, Rest::CutOff),
            (MySql, _) => {
                let groups = scale.next_multiple_of(9) + other.next_multiple_of(9);
                (
                    (scale + other + 4).next_multiple_of(9).max(groups),
                    Rest::CutOff,
                )
            }
            (Oracle | PostgreSql, _) => (WORKING_PLACES.max(scale), Rest::Rounded),
            _ => (STANDARD_PLACES.max(scale).max(other), Rest::Rounded),
        };
        let is_unbounded = self.rounds_quotients(ty);
        match b.exact_value().and_then(reciprocal) {
            Some(factor) if is_unbounded || scale + factor.scale() <= places => {
                a * Expr::literal(Value::Decimal(factor))
            }
            _ if self.dialect != Standard => a.quotient(b, places.min(MOST_PLACES), rest),
            _ => Expr::by_macro("quotient", [("a", a), ("b", b)], |[a, b]| {
                let size = |it: &Expr| it.clone().through(Function::Abs);
                let is_tiny = size(&a).divide(size(&b)).below(tiny(places));
                let is_tiny = is_tiny.and(!a.clone().equals(Expr::integer(0)));
                unless(is_tiny, &too_small(places), a.quotient(b, places, rest))
            }),
        }
    }

    /// Whether a quotient of this type has as many places as its dialect has room for.
    pub fn rounds_quotients(&self, ty: SqlType) -> bool {
        matches!(self.dialect, Oracle | PostgreSql) && matches!(ty.base, Type::Decimal(_))
    }

    /// Whether Rowplay has more of its places than an export does.
    fn is_inexact(&self, expr: &sql::Expr) -> bool {
        use sql::Node::*;
        let is_cut = match &expr.node {
            _ if !matches!(expr.ty.base, Type::Decimal(_)) => true,
            Column(column) => return self.inexact.contains(&column.id),
            Subquery(_, it) => return it.columns.iter().any(|it| self.inexact.contains(&it.id)),
            Outer(at, _) => return self.arguments[*at].digits().1 >= WORKING_PLACES,
            Arithmetic(Divide) if let Some(Ok(Value::Decimal(known))) = self.constant(expr) => {
                return known.scale() > MOST_PLACES;
            }
            Arithmetic(Divide) if self.rounds_quotients(expr.ty) => {
                let divisor = expr.args[1].value().and_then(Value::as_decimal);
                return divisor.and_then(reciprocal).is_none() || self.is_inexact(&expr.args[0]);
            }
            Call(it) if it.name == "days_between" => return true,
            Cast(it) => it.to.scale().is_some_and(|it| it <= STANDARD_PLACES),
            Call(it)
                if [
                    "ROUND", "TRUNC", "TRUNCATE", "FLOOR", "CEIL", "CEILING", "SIGN",
                ]
                .contains(&&*it.name) =>
            {
                let places = expr
                    .args
                    .get(1)
                    .map_or(Some(0), |it| it.operand().as_integer());
                places.is_some_and(|it| it <= i64::from(STANDARD_PLACES))
            }
            _ => false,
        };
        !is_cut && expr.args.iter().any(|it| self.is_inexact(it))
    }

    /// For a column that has these values.
    pub fn note_places<'e>(&mut self, id: Id, values: impl IntoIterator<Item = &'e sql::Expr>) {
        if values.into_iter().any(|it| self.is_inexact(it)) {
            self.inexact.insert(id);
        }
    }

    /// For a value that is shown or stored.
    pub fn require_exact(&self, value: &sql::Expr) -> Result<()> {
        match self.is_inexact(value) {
            true => Err(format!(
                "{} gives a quotient more digits than the engines do; ROUND it",
                match self.dialect {
                    Standard => "Rowplay",
                    vendor => vendor.title(),
                }
            )
            .into()),
            false => Ok(()),
        }
    }

    pub fn number_call(
        &mut self,
        function: &sql::Function,
        call: &sql::Expr,
        args: &[Expr],
    ) -> Result<Option<Expr>> {
        let (name, ty) = (function.name.as_str(), call.ty.base);
        if let "greatest" | "least" = name {
            return self.extreme(name == "greatest", args, call.ty).map(Some);
        }
        let Some(x) = args.first().filter(|it| it.ty.is_number()).cloned() else {
            return Ok(None);
        };
        let whole = |at: usize| args.get(at).map_or(Some(0), Expr::integer_value);
        let of = |function, ty| Expr::call(function, args, ty);
        let real = |function, is_outside: fn(Expr) -> Expr| {
            Expr::by_macro(
                &format!("checked_{}", name.to_lowercase()),
                [("x", x.clone().cast(Type::Float))],
                |[x]| {
                    unless(
                        is_outside(x.clone()),
                        &format!("{name} has no value for this number"),
                        x.through(function),
                    )
                },
            )
        };
        let is_not_positive = |x: Expr| !x.above(Expr::integer(0));
        Ok(Some(match (name, whole(1), whole(2)) {
            ("ABS", ..) => x.through(Function::Abs),
            ("SIGN", ..) => of(Function::Sign, Type::Integer),
            ("ROUND", Some(places @ -18..=30), Some(0)) => {
                self.shortened(x, places as i32, Rest::Rounded, args.len())
            }
            ("ROUND" | "TRUNC" | "TRUNCATE", Some(places @ -18..=30), Some(_)) => {
                self.shortened(x, places as i32, Rest::CutOff, args.len())
            }
            ("FLOOR", ..) if x.ty == Type::Float => x.through(Function::Floor),
            ("CEIL" | "CEILING", ..) if x.ty == Type::Float => x.through(Function::Ceiling),
            ("FLOOR", ..) => x.floor(),
            ("CEIL" | "CEILING", ..) => x.ceiling(),
            ("DIV", ..) if args.iter().all(|it| it.ty != Type::Float) => self.dividing(
                "divided_whole",
                [x, args[1].clone()],
                |a, b| match common_type(a.ty, b.ty) {
                    Type::Integer => a.divide_whole(b),
                    _ => a.quotient(b, 0, Rest::CutOff),
                },
            ),
            ("&" | "BITAND", ..) if self.dialect != MySql => of(Function::BitAnd, ty),
            ("|", ..) if self.dialect != MySql => of(Function::BitOr, ty),
            ("^", ..) if self.dialect == SqlServer => of(Function::BitXor, ty),
            ("POWER" | "POW", Some(times @ 1..=4), _) if ty == Type::Integer => {
                let power =
                    |[x]: [Expr; 1]| (1..times).fold(x.clone(), |power, _| power * x.clone());
                in_range(
                    Expr::by_macro(&format!("to_power_{times}"), [("x", x)], power),
                    call.ty,
                )
            }
            _ if ty != Type::Float => return Ok(None),
            ("POWER" | "POW" | "^", ..) => finite(of(Function::Power, ty), name),
            ("SQUARE", ..) => Expr::call(Function::Power, [x, Expr::integer(2)], ty),
            ("EXP", ..) => finite(of(Function::Exp, ty), name),
            ("SQRT", ..) if self.dialect != MySql => {
                real(Function::SquareRoot, |x| x.below(Expr::integer(0)))
            }
            ("LN", ..) if self.dialect != MySql => real(Function::Ln, is_not_positive),
            ("LOG10", ..) if self.dialect != MySql => real(Function::Log10, is_not_positive),
            _ => return Ok(None),
        }))
    }

    /// `count` is that of the call's arguments.
    fn shortened(&self, x: Expr, places: i32, rest: Rest, count: usize) -> Expr {
        if x.ty != Type::Float || matches!(self.dialect, Standard | Oracle) {
            return match rest {
                Rest::Rounded => x.round(places),
                Rest::CutOff => x.truncate(places),
            };
        }
        let cut: fn(Expr) -> Expr = match (rest, self.dialect) {
            (Rest::CutOff, _) => toward_zero,
            (_, SqlServer) => half_away,
            (_, PostgreSql) if count > 1 => half_away,
            _ => half_even,
        };
        let unit = Expr::float(10_f64.powi(places.abs()));
        match places {
            0 => cut(x),
            ..0 => cut(x.divide(unit.clone())) * unit,
            _ => cut(x * unit.clone()).divide(unit),
        }
    }

    fn extreme(&self, is_greatest: bool, args: &[Expr], ty: SqlType) -> Result<Expr> {
        let collation = collation::of(ty, self.dialect);
        let is_strict = matches!(self.dialect, Oracle | MySql);
        let function = if is_greatest {
            Function::Greatest
        } else {
            Function::Least
        };
        let own = args.iter().map(|it| it.ty).fold(Type::Null, common_type);
        let best = match collation == rowplay_ops::collation::Collation::EXACT {
            true => Expr::call(function, args, own),
            false => {
                let name = if is_greatest {
                    "later_text"
                } else {
                    "earlier_text"
                };
                let better = |a: Expr, b: Expr| -> Result<Expr> {
                    let [first, second] =
                        ["a", "b"].map(|it| Expr::argument(it, Type::TEXT).order_key(collation));
                    let beats = if is_greatest {
                        second?.above(first?)
                    } else {
                        second?.below(first?)
                    };
                    Ok(Expr::by_macro(name, [("a", a), ("b", b)], |[a, b]| {
                        a.clone().null_test().or(beats).choose(b, a)
                    }))
                };
                args[1..]
                    .iter()
                    .cloned()
                    .try_fold(args[0].clone(), better)?
            }
        };
        Ok(best.only_if(Expr::all(
            args.iter().filter(|_| is_strict).map(Expr::is_present),
        )))
    }
}

fn may_be_zero(number: &Expr) -> bool {
    match (&number.node, &number.args[..]) {
        (Node::Call(Function::NullIf), [_, zero]) => {
            zero.value().and_then(Value::as_float) != Some(0.0)
        }
        (Node::Cast, [inner]) if number.ty == Type::Float => may_be_zero(inner),
        _ => number
            .value()
            .and_then(Value::as_float)
            .is_none_or(|it| it == 0.0),
    }
}

/// One divided by it, if that has few places.
fn reciprocal(divisor: Decimal) -> Option<Decimal> {
    let one = Decimal::from(1);
    let factor = one.fitted_div(divisor, 6, Rest::CutOff)?.normalized();
    (factor.fitted_mul(divisor)? == one).then_some(factor)
}

/// By the steps' rules a result below this has more places, so as to keep six digits.
fn tiny(places: u8) -> Expr {
    Expr::power_of_ten(6 - i32::from(places))
}

fn too_small(places: u8) -> String {
    beyond(&format!(
        "a result that is too small for its {places} places"
    ))
}

fn standard_product(a: Expr, b: Expr) -> Expr {
    let places = STANDARD_PLACES.max(a.digits().1).max(b.digits().1);
    if a.digits().1 + b.digits().1 <= places {
        return a * b;
    }
    Expr::by_macro("rounded_product", [("exact", a * b)], |[exact]| {
        let rounded = exact.clone().round(places.into());
        let is_tiny = exact.clone().through(Function::Abs).below(tiny(places));
        unless(
            is_tiny.and(!rounded.clone().equals(exact)),
            &too_small(places),
            rounded,
        )
    })
}

fn finite(result: Expr, name: &str) -> Expr {
    Expr::by_macro("finite", [("x", result)], |[x]| {
        let is_finite = x
            .clone()
            .through(Function::Abs)
            .below(Expr::float(f64::MAX));
        unless(
            !is_finite,
            &format!("{name} has no value for these numbers"),
            x,
        )
    })
}

/// Here and in the next two, all of a float's digits count.
pub fn toward_zero(x: Expr) -> Expr {
    Expr::by_macro("toward_zero", [("x", x)], |[x]| {
        x.clone() - x.remainder(Expr::integer(1))
    })
}

fn half_away(x: Expr) -> Expr {
    Expr::by_macro("round_half_away", [("x", x)], |[x]| {
        let fraction = x.clone().remainder(Expr::integer(1));
        toward_zero(x) + toward_zero(fraction * Expr::integer(2))
    })
}

pub fn half_even(x: Expr) -> Expr {
    Expr::by_macro("round_half_even", [("x", x)], |[x]| {
        let rest = x.clone().remainder(Expr::integer(2)).through(Function::Abs);
        rest.equals(Expr::float(0.5))
            .choose(toward_zero(x.clone()), half_away(x))
    })
}
