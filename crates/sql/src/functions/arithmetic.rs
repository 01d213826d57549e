//! `+`, `-`, `*`, `/` and `%`: exact, with each dialect's places, and failing rather than
//! overflowing.

use rowplay_expr::kernels::numbers::Arithmetic::{self, *};
use rowplay_model::SqlDialect::{self, *};
use rowplay_table::{Decimal, Rest, Type, Value};

use super::{Operand, Returned};
use crate::{
    session::Session,
    types::{Kind, SqlType},
};

/// The most places that a product has by the steps' rules. Past that it is rounded.
const MOST_PLACES: u8 = 12;
/// How many more places MySQL shows of a quotient than of its dividend.
const MYSQL_MORE_PLACES: u8 = 4;

/// Of two numbers.
pub fn result_type(operation: Arithmetic, [a, b]: [Operand; 2], dialect: SqlDialect) -> SqlType {
    let scale = |of: fn(u8, u8) -> u8| a.ty.scale().zip(b.ty.scale()).map(|(a, b)| of(a, b));
    let wide = a.ty.widen(b.ty, dialect).unwrap_or(SqlType::NULL);
    match (wide.base, operation, dialect) {
        (Type::Null | Type::Float, ..) => SqlType::plain(wide.base),
        (_, Divide, MySql) => SqlType::scaled(a.ty.scale().map(|it| it + MYSQL_MORE_PLACES)),
        (_, Divide, Oracle) | (Type::Decimal(_), _, Oracle) => SqlType::DECIMAL,
        (Type::Integer | Type::Boolean, ..) if *wide.range().end() > i64::from(i32::MAX) => {
            SqlType::BIGINT
        }
        (Type::Integer | Type::Boolean, ..) => SqlType::int(dialect),
        (_, _, SqlServer) if wide.kind == Kind::Money => SqlType::MONEY,
        (_, _, SqlServer) => sql_server_type(operation, a, b).unwrap_or(SqlType::DECIMAL),
        (_, Divide, _) => SqlType::DECIMAL,
        (_, Multiply, _) => {
            let most = if dialect == Standard { MOST_PLACES } else { 30 };
            SqlType::scaled(scale(|a, b| a + b).filter(|it| *it <= most))
        }
        _ => SqlType::scaled(scale(u8::max)),
    }
}

/// Precision and scale follow from the operands', and past 38 digits the places give way.
fn sql_server_type(operation: Arithmetic, a: Operand, b: Operand) -> Option<SqlType> {
    let size = |it: Operand| {
        let written = it.as_integer().map(|it| Decimal::from(it).digits().max(1));
        let (precision, scale) = (written.or(it.ty.precision())?, it.ty.scale()?);
        Some((precision - scale, scale))
    };
    let ((whole_a, scale_a), (whole_b, scale_b)) = (size(a)?, size(b)?);
    let (whole, scale) = match operation {
        Add | Subtract => (whole_a.max(whole_b) + 1, scale_a.max(scale_b)),
        Multiply => (whole_a + whole_b + 1, scale_a + scale_b),
        Divide => (whole_a + scale_b, 6.max(scale_a + whole_b + scale_b + 1)),
        Remainder => (whole_a.min(whole_b), scale_a.max(scale_b)),
    };
    let most = Decimal::MAX_DIGITS;
    let scale = match operation {
        _ if whole + scale <= most => scale,
        Add | Subtract => scale.min(most + 1 - whole),
        _ => scale.min(most.saturating_sub(whole).max(6)),
    };
    let precision = (whole + scale).clamp(1, most);
    Some(SqlType::plain(Type::Decimal(Some((precision, scale)))))
}

/// `None` for overflow, and for a zero divisor.
#[inline(always)]
pub fn on_decimals(
    operation: Arithmetic,
    [a, b]: [Decimal; 2],
    ty: SqlType,
    session: &Session,
) -> Option<Decimal> {
    let dialect = session.dialect;
    let result = match operation {
        _ if dialect == Standard && operation != Divide => return operation.on_decimals(a, b),
        Add => a.fitted_add(b),
        Subtract => a.fitted_add(-b),
        Multiply => a.fitted_mul(b),
        Divide => divide(a, b, ty, session),
        Remainder => a.checked_rem(b),
    }?;
    match (dialect, ty.scale()) {
        (SqlServer, Some(scale)) => result.rescale(scale),
        (Oracle, _) => Some(result.normalized()),
        (PostgreSql, _) => Some(
            session.noted(
                result,
                match operation {
                    Multiply => a.scale() + b.scale(),
                    _ => a.scale().max(b.scale()),
                }
                .into(),
            ),
        ),
        _ => Some(result),
    }
}

/// Whether [`on_decimals`] leaves these exact results as they are.
pub fn keeps_places(results: &[Decimal], ty: SqlType, dialect: SqlDialect) -> bool {
    match (dialect, ty.scale()) {
        (SqlServer, Some(scale)) => results.iter().all(|it| it.scale() == scale),
        _ => dialect != Oracle,
    }
}

/// For a result of this type.
pub fn divide(a: Decimal, b: Decimal, ty: SqlType, session: &Session) -> Option<Decimal> {
    match (session.dialect, ty.scale()) {
        (SqlServer, Some(scale)) => a.fitted_div(b, scale, Rest::CutOff),
        // It works in groups of nine places, and so 1 / 3 * 3 shows as 1.0000.
        (MySql, _) => {
            let [a_places, b_places] = [a, b].map(|it| it.scale().next_multiple_of(9));
            let least = a.scale() + b.scale() + MYSQL_MORE_PLACES;
            let places = least.next_multiple_of(9).max(a_places + b_places);
            a.fitted_div(b, places, Rest::CutOff)
        }
        (Oracle, _) => Some(
            a.fitted_div(b, Decimal::MAX_DIGITS, Rest::Rounded)?
                .normalized(),
        ),
        (PostgreSql, _) => {
            let places =
                places_of_quotient([a, b].map(first_group)).max(a.scale().max(b.scale()).into());
            let most = places.min(Decimal::MAX_DIGITS.into()) as u8;
            Some(session.noted(a.fitted_div(b, most, Rest::Rounded)?, places))
        }
        _ => (a
            .checked_div(b)
            .or_else(|| a.fitted_div(b, MOST_PLACES, Rest::Rounded)))
        .map(Decimal::normalized),
    }
}

/// PostgreSQL's: enough for 16 digits, by a guess from each operand's [`first_group`].
pub fn places_of_quotient([(place_a, group_a), (place_b, group_b)]: [(i32, u128); 2]) -> u32 {
    let place = place_a - place_b - i32::from(group_a <= group_b);
    (16 - 4 * place).max(0) as u32
}

/// The place and value of a number's first group of four digits.
fn first_group(number: Decimal) -> (i32, u128) {
    if number.is_zero() {
        return (0, 0);
    }
    let place = (number.magnitude() - 1).div_euclid(4);
    let after = i32::from(number.scale()) + 4 * place;
    let units = number.units().unsigned_abs();
    match u32::try_from(after) {
        Ok(after) => (place, units / 10_u128.pow(after)),
        Err(_) => (place, units * 10_u128.pow(after.unsigned_abs())),
    }
}

/// On any two numbers, for a result of this type.
pub fn apply(
    operation: Arithmetic,
    [a, b]: [&Value; 2],
    ty: SqlType,
    session: &Session,
) -> Returned {
    let sign = operation.symbol();
    if a.is_null() || b.is_null() {
        return Ok(Value::Null);
    } else if matches!(operation, Divide | Remainder) && b.as_float() == Some(0.0) {
        return match session.dialect {
            MySql => Ok(Value::Null),
            Oracle if operation == Remainder => Ok(a.clone().convert(ty.base)?.into_owned()),
            _ => Err(format!("division by zero in {a} {sign} {b}")),
        };
    }
    let result = match (a, b, ty.base) {
        (Value::Integer(a), Value::Integer(b), Type::Integer) => (operation.on_integers(*a, *b))
            .filter(|it| ty.range().contains(it))
            .map(Value::Integer),
        (_, _, Type::Float) => (a.as_float().zip(b.as_float()))
            .map(|(a, b)| operation.on_floats(a, b))
            .filter(|float| float.is_finite())
            .map(Value::Float),
        _ => (a.as_decimal().zip(b.as_decimal()))
            .and_then(|(a, b)| on_decimals(operation, [a, b], ty, session))
            .map(Value::Decimal),
    };
    result.ok_or_else(|| match ty.kind {
        Kind::Signed(_) => {
            format!("overflow: {a} {sign} {b} is too large for an INT; CAST one side to BIGINT")
        }
        _ => format!("overflow: {a} {sign} {b} is too large"),
    })
}
