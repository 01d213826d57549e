//! How PDI and its scripts turn a value of one type into another.

mod date_mask;
mod number_mask;

use std::cmp::Ordering;

use rowplay_table::{Date, Decimal, Timestamp, Value, time};

pub(crate) use date_mask::{DateMask, Days, MONTHS, Piece, WEEKDAYS, week_of_year};
pub(crate) use number_mask::{Halves, Marks, NumberMask, round};

use crate::kernels::calendar::{DatePart, MILLISECOND, nanoseconds};

pub(crate) const DATE_MASK: &str = "yyyy/MM/dd HH:mm:ss.SSS";
const EPOCH: Timestamp = Date::constant(1970, 1, 1).at(0, 0, 0, 0);

/// As a script writes it.
pub(crate) fn to_text(value: Value) -> Value {
    match value {
        Value::Null | Value::Text(_) => value,
        Value::Float(float) => Value::text((float + 0.0).to_string()),
        Value::Decimal(decimal) => Value::text(decimal.normalized().to_string()),
        other => Value::text(other.to_string()),
    }
}

/// As a script reads it. `None` is JavaScript's NaN.
pub(crate) fn to_float(value: &Value) -> Option<f64> {
    match value {
        Value::Boolean(flag) => Some(u8::from(*flag).into()),
        Value::Text(text) if text.trim().is_empty() => Some(0.0),
        Value::Text(text) => text.trim().parse().ok().filter(|it: &f64| it.is_finite()),
        Value::Date(_) | Value::Timestamp(_) => Some(milliseconds(value.as_timestamp()?) as f64),
        number => number.as_float(),
    }
}

/// Whether a script takes it for true.
pub(crate) fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Text(text) => !text.is_empty(),
        Value::Date(_) | Value::Timestamp(_) => true,
        other => to_float(other).is_some_and(|number| number != 0.0),
    }
}

pub(crate) fn is_yes(text: &str) -> bool {
    let mut words = ["Y", "YES", "TRUE", "1"].into_iter();
    words.any(|word| word.eq_ignore_ascii_case(text))
}

/// From the year on, with `-` or `/` in the date.
pub(crate) fn to_time(text: &str) -> Option<Timestamp> {
    time::parse_timestamp(&text.trim().replace('/', "-"))
}

pub(crate) fn milliseconds(time: Timestamp) -> i64 {
    nanoseconds(EPOCH, time).div_euclid(MILLISECOND.into()) as i64
}

pub(crate) fn from_milliseconds(count: i64) -> Result<Timestamp, String> {
    DatePart::Millisecond.add(EPOCH, count)
}

/// NULL is lowest, and text is read as what it is compared with. `None` if it cannot be.
pub(crate) fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Null, _) | (_, Value::Null) => Some(right.is_null().cmp(&left.is_null())),
        (Value::Text(_), Value::Text(_)) => left.compare(right),
        (Value::Text(_), _) => order(right, left).map(Ordering::reverse),
        (Value::Boolean(flag), Value::Text(text)) => Some(flag.cmp(&is_yes(text))),
        (Value::Date(_) | Value::Timestamp(_), Value::Text(text)) => {
            left.compare(&Value::Timestamp(to_time(text)?))
        }
        (_, Value::Text(text)) => left.compare(&Value::Decimal(Decimal::parse(text.trim())?)),
        _ => (left.compare(right)).or_else(|| to_float(left)?.partial_cmp(&to_float(right)?)),
    }
}
