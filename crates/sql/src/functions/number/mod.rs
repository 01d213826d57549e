//! Functions on numbers whose results are exact.

pub mod precise;
pub mod real;
mod short_ln;

use std::cmp::Ordering;

use rowplay_expr::kernels::numbers;
use rowplay_model::SqlDialect::{self, *};
use rowplay_table::{Decimal, Rest, Type, Value};

use super::{
    overload::{
        BIGINT, Call, FIRST, Function, INTEGER, Internal, Operand, Overload, Param::*, Returned,
        integer, overload,
    },
    time::truncate,
};
use crate::{
    declaration::{declare, declare_with_aliases},
    types::{Kind, SqlType},
};

pub const FUNCTIONS: &[Function] = &[
    declare(
        "ABS(number)",
        "The number without its sign.",
        &[overload(&[Number], FIRST, |a| {
            numbers::abs(a.get(0)).map_err(|_| format!("overflow: ABS({}) is too large", a.get(0)))
        })],
    ),
    declare(
        "SIGN(number)",
        "-1, 0 or 1.",
        &[overload(
            &[Number],
            |args, dialect| match dialect {
                SqlServer => args[0].ty,
                PostgreSql => whole_type(args, dialect),
                _ => SqlType::int(dialect),
            },
            |a| integer(numbers::sign(a.get(0))),
        )],
    ),
    declare(
        "ROUND(value [, places_or_unit [, truncate]])",
        "Rounds a number half away from zero, or a date to a unit.",
        &[
            overload(&[Number, Whole, Whole], rounded_type, |a| {
                match a.whole(2) {
                    0 => shorten(a, Rest::Rounded),
                    _ => shorten(a, Rest::CutOff),
                }
            })
            .optional(2),
            truncate::ROUND,
        ],
    ),
    declare(
        "TRUNC(value [, places_or_unit])",
        "Cuts a number off at so many places, or a date at a unit.",
        &[TRUNC, truncate::TRUNC],
    ),
    declare(
        "TRUNCATE(number [, places])",
        "Cuts a number off at so many places.",
        &[TRUNC],
    ),
    declare(
        "FLOOR(number)",
        "The next whole number down.",
        &[overload(&[Number], whole_type, |a| {
            to_whole(a, numbers::floor, f64::floor)
        })],
    ),
    declare_with_aliases(
        "CEILING(number)",
        "CEIL",
        "The next whole number up.",
        &[overload(&[Number], whole_type, |a| {
            to_whole(a, numbers::ceiling, f64::ceil)
        })],
    ),
    declare(
        "DIV(number, divisor)",
        "The whole part of a quotient.",
        &[overload(
            &[Number, Number],
            |_, dialect| match dialect {
                PostgreSql => SqlType::scaled(Some(0)),
                _ => SqlType::BIGINT,
            },
            whole_quotient,
        )],
    ),
    declare(
        "BITAND(number, other)",
        "The bits that both numbers have.",
        &[BIT_AND],
    ),
    declare(
        "WIDTH_BUCKET(number, low, high, count)",
        "Which of so many even buckets between two bounds the number is in, from 1.",
        &[overload(
            &[Number, Number, Number, Whole],
            INTEGER,
            width_bucket,
        )],
    ),
];

const TRUNC: Overload =
    overload(&[Number, Whole], rounded_type, |a| shorten(a, Rest::CutOff)).optional(1);
const BIT_AND: Overload = overload(&[Whole, Whole], BIGINT, |a| {
    bits(a, a.whole(0) & a.whole(1))
});

pub const INTERNAL: &[Internal] = &[
    ("&", BIT_AND),
    (
        "|",
        overload(&[Whole, Whole], BIGINT, |a| {
            bits(a, a.whole(0) | a.whole(1))
        }),
    ),
    ("~", overload(&[Whole], FIRST, |a| bits(a, !a.whole(0)))),
    (
        "^",
        overload(&[Whole, Whole], BIGINT, |a| {
            bits(a, a.whole(0) ^ a.whole(1))
        })
        .of(&[SqlServer, MySql]),
    ),
    (
        "<<",
        overload(&[Whole, Whole], BIGINT, |a| {
            shifted(a, |number, unit| number.checked_mul(unit))
        }),
    ),
    (
        ">>",
        overload(&[Whole, Whole], BIGINT, |a| {
            shifted(a, |number, unit| Some(number / unit))
        }),
    ),
    ("^", real::POWER.of(&[PostgreSql])),
    (
        "greatest",
        overload(&[Any], FIRST, |a| Ok(extreme(a, Ordering::Greater)))
            .variadic()
            .taking_nulls(),
    ),
    (
        "least",
        overload(&[Any], FIRST, |a| Ok(extreme(a, Ordering::Less)))
            .variadic()
            .taking_nulls(),
    ),
];

fn bits(args: &Call, result: i64) -> Returned {
    match (result, args.dialect()) {
        (..0, MySql) => Err(format!(
            "overflow: MySQL's result, {}, is too large",
            result.cast_unsigned()
        )),
        _ => integer(result),
    }
}

/// The vendors disagree once a sign is involved, or a bit is lost at the top of an `INT`.
fn shifted(args: &Call, by: fn(i64, i64) -> Option<i64>) -> Returned {
    let (number, places) = (args.whole(0), args.whole(1));
    let result = (number >= 0 && (0..31).contains(&places)).then(|| by(number, 1 << places));
    let result = result
        .flatten()
        .filter(|it| *it <= number.max(i32::MAX.into()));
    integer(result.ok_or_else(|| format!("shifting {number} by {places} bits is not supported"))?)
}

/// Oracle and MySQL give NULL for any NULL, and the others pass over NULLs.
fn extreme<'c>(args: &'c Call, wanted: Ordering) -> Value<'c> {
    let is_strict = matches!(args.dialect(), Oracle | MySql);
    let values = args.0.iter().filter(|value| is_strict || !value.is_null());
    let best = values.reduce(|best, value| {
        let order = match (value, best) {
            (Value::Text(a), Value::Text(b)) => Some(args.collation.compare(a, b)),
            _ => value.compare(best),
        };
        if value.is_null() || order == Some(wanted) {
            value
        } else {
            best
        }
    });
    best.map(Value::borrowed).unwrap_or_default()
}

fn rounded_type(args: &[Operand], dialect: SqlDialect) -> SqlType {
    let given = FIRST(args, dialect);
    let most = if dialect == Standard { 12 } else { 30 };
    match (
        given.base,
        args.get(1).map_or(Some(0), Operand::as_integer),
        dialect,
    ) {
        (Type::Integer, _, PostgreSql) if args.len() == 1 => SqlType::FLOAT,
        // The places stay, and 9.5 needs one more digit.
        (Type::Decimal(Some((digits, places))), _, SqlServer) if given.kind != Kind::Money => {
            SqlType::plain(Type::Decimal(Some((
                Decimal::MAX_DIGITS.min(digits + 1),
                places,
            ))))
        }
        (_, _, SqlServer) | (Type::Decimal(_), None, MySql) => given,
        (Type::Decimal(_), _, Oracle) => SqlType::DECIMAL,
        (Type::Decimal(_), places, _) | (Type::Integer, places, PostgreSql) => {
            SqlType::scaled(places.filter(|it| *it <= most).map(|it| it.max(0) as u8))
        }
        _ => given,
    }
}

fn whole_type(args: &[Operand], dialect: SqlDialect) -> SqlType {
    match (args[0].ty.base, dialect) {
        (Type::Decimal(Some((digits, _))), SqlServer) if args[0].ty.kind != Kind::Money => {
            SqlType::plain(Type::Decimal(Some((digits, 0))))
        }
        _ => rounded_type(args, dialect),
    }
}

fn shorten(args: &Call, rest: Rest) -> Returned {
    let (number, places, dialect) = (args.get(0), numbers::places(args.whole(1)), args.dialect());
    if let (Value::Float(float), SqlServer | PostgreSql | MySql) = (number, dialect) {
        let cut = match (rest, dialect) {
            (Rest::CutOff, _) => f64::trunc,
            (_, SqlServer) => f64::round,
            // PostgreSQL rounds to places only a number that it holds exactly.
            (_, PostgreSql) if args.count() > 1 => f64::round,
            _ => f64::round_ties_even,
        };
        let unit = 10_f64.powi(places.abs());
        let short = if places < 0 {
            cut(float / unit) * unit
        } else {
            cut(float * unit) / unit
        };
        return Ok(Value::Float(if short.is_finite() {
            short + 0.0
        } else {
            *float
        }));
    }
    exactly(number, |decimal| {
        let short = match rest {
            Rest::Rounded => decimal.round(places)?,
            Rest::CutOff => decimal.truncate(places)?,
        };
        Some(match dialect {
            Oracle => short.normalized(),
            PostgreSql => short.rescale(places.max(0) as u8).unwrap_or(short),
            _ => short,
        })
    })
}

fn exactly(number: &Value, cut: impl FnOnce(Decimal) -> Option<Decimal>) -> Returned {
    numbers::shorten(number, cut).or_else(|_| match number {
        Value::Float(float) => Ok(Value::Float(*float)),
        _ => Err(format!("overflow: {number} is too large to round")),
    })
}

/// To the databases all of a float's digits count, so 2.9999999999999996 is below 3.
fn to_whole(args: &Call, exact: fn(Decimal) -> Option<Decimal>, float: fn(f64) -> f64) -> Returned {
    match args.get(0) {
        Value::Float(number) => Ok(Value::Float(float(*number) + 0.0)),
        number => exactly(number, exact),
    }
}

fn whole_quotient(args: &Call) -> Returned {
    let (a, b) = (args.get(0), args.get(1));
    let quotient = || a.as_decimal()?.fitted_div(b.as_decimal()?, 0, Rest::CutOff);
    match (args.float(1) == 0.0, args.dialect()) {
        (true, MySql) => Ok(Value::Null),
        (true, _) => Err(format!("division by zero in {a} DIV {b}")),
        _ => quotient()
            .map(Value::Decimal)
            .ok_or_else(|| format!("overflow: {a} DIV {b} is too large")),
    }
}

fn width_bucket(args: &Call) -> Returned {
    let count = args.whole(3);
    let bucket = || {
        let [number, low, high] = [0, 1, 2].map(|at| args.get(at).as_decimal());
        let (passed, all) = (number?.fitted_add(-low?)?, high?.fitted_add(-low?)?);
        let before = passed
            .fitted_mul(count.into())?
            .fitted_div(all, 0, Rest::CutOff)?;
        let is_below = passed.units().signum() * all.units().signum() < 0;
        if is_below {
            Some(0)
        } else {
            before.min(count.into()).to_i64()?.checked_add(1)
        }
    };
    let bucket = bucket().filter(|_| count > 0);
    integer(bucket.ok_or("WIDTH_BUCKET needs two different bounds, and at least one bucket")?)
}
