//! How a script takes a value of one type for another: see [`casts::pdi`](crate::casts::pdi).

use rowplay_plan::{Comparison, Expr, Function, Unit, decimal_type};
use rowplay_table::{Decimal, Type, Value};

use crate::{
    casts::pdi,
    lower::{
        functions::call::{int, text, textual},
        operators::truth,
    },
};

pub(super) fn to_text(value: Expr) -> Expr {
    match value.ty {
        Type::Float => value.cast(Type::TEXT).through(Function::PlainDigits),
        _ => value.printed_briefly(),
    }
}

/// NULL if it is no number.
pub(super) fn to_float(value: Expr) -> Expr {
    match value.ty {
        Type::Text(_) => Expr::by_macro("to_number", [("text", value)], |[value]| {
            let is_blank = value
                .clone()
                .through(Function::TrimWhitespace)
                .equals(text(""));
            is_blank.choose(Expr::float(0.0), value.convert(Type::Float).value)
        }),
        Type::Date | Type::Timestamp => milliseconds(value).cast(Type::Float),
        _ => value.convert(Type::Float).value,
    }
}

/// Never NULL.
pub(super) fn is_truthy(value: Expr) -> Expr {
    match value.ty {
        Type::Text(_) => (!value.equals(text(""))).is_true(),
        Type::Date | Type::Timestamp | Type::Null => value.is_present(),
        _ => truth(value).is_true(),
    }
}

pub(super) fn is_yes(value: Expr) -> Expr {
    value
        .through(Function::Upper)
        .among(["Y", "YES", "TRUE", "1"].map(text))
}

/// NULL if it is no time.
pub(super) fn to_time(value: Expr) -> Expr {
    if let Some(known) = value.text_value() {
        return pdi::to_time(known).map_or(Expr::null(Type::Timestamp), |it| {
            Expr::literal(Value::Timestamp(it))
        });
    }
    let dashed = textual(Function::Replace, [value, text("/"), text("-")]);
    Expr::call(Function::TimeIn, [dashed], Type::Timestamp)
}

pub(super) fn milliseconds(time: Expr) -> Expr {
    let time = if time.ty == Type::Date {
        time
    } else {
        time.start_of(Unit::Millisecond)
    };
    time.microseconds().divide_whole(int(1000))
}

/// Halves go toward the higher number.
pub(super) fn round_up(number: Expr, places: i32) -> Expr {
    if number.ty != Type::Float && places >= number.digits().1.into() {
        return number;
    }
    let unit = Expr::power_of_ten(-places);
    let name = if places == 0 {
        "round_up".into()
    } else {
        format!("round_up_{}", places.abs())
    };
    Expr::by_macro(&name, [("x", number)], |[number]| {
        let (away, cut) = (
            number.clone().round(places),
            number.clone().truncate(places),
        );
        let is_half = match number.ty {
            Type::Float => {
                let scaled =
                    (number.clone() * Expr::power_of_ten(places)).through(Function::Significant);
                scaled.remainder(int(1)).equals(Expr::float(-0.5))
            }
            _ => ((cut.clone() - number) * int(2)).equals(unit),
        };
        is_half.choose(cut, away)
    })
}

/// A side as it is compared with a value of this type. It is NULL if it cannot be.
fn like(side: Expr, other: Type) -> Expr {
    match (side.ty, other) {
        (own, _) if own.widen(other).is_some() || other.is_text() => side,
        (Type::Text(_), Type::Boolean) => is_yes(side),
        (Type::Text(_), Type::Date | Type::Timestamp) => to_time(side),
        (Type::Text(_), _) => match side.text_value().map(|it| Decimal::parse(it.trim())) {
            Some(known) => known.map_or(Expr::null(Type::DECIMAL), |it| {
                Expr::literal(Value::Decimal(it))
            }),
            None if other == Type::Float => side.convert(Type::Float).value,
            None => side
                .through(Function::NumberIn)
                .try_cast(decimal_type(20, 18)),
        },
        _ => to_float(side),
    }
}

/// NULL is the lowest value, but nothing is below it or above NULL. The result is never NULL.
pub(super) fn compare(left: Expr, comparison: Comparison, right: Expr) -> Expr {
    let (a, b) = (like(left.clone(), right.ty), like(right.clone(), left.ty));
    let (is_plain, has_no_right) = (a == left && b == right, right.clone().null_test());
    let holds = a.clone().compare(comparison, b.clone()).is_true();
    match comparison {
        Comparison::NotEqual => !compare(left, Comparison::Equal, right),
        Comparison::Equal if is_plain && !right.is_never_null() => a.same_as(b),
        Comparison::Equal => left.null_test().and(has_no_right).or(holds),
        Comparison::Greater if !right.is_never_null() => {
            left.is_present().and(has_no_right.or(holds))
        }
        Comparison::GreaterOrEqual => has_no_right.or(holds),
        _ => holds,
    }
}
