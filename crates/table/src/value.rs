use std::{borrow::Cow, cmp::Ordering, fmt};

use rowplay_model::names;

use crate::{Date, Decimal, Timestamp, Type, digits};

/// One cell. Text is borrowed from its column where it can be. A float is always finite.
#[derive(Clone, Debug, Default, PartialEq)]
#[repr(usize)] // no larger, and moved by whole words, which is much faster than by odd bytes
pub enum Value<'a> {
    #[default]
    Null,
    Boolean(bool),
    Integer(i64),
    Decimal(Decimal),
    Float(f64),
    Text(Cow<'a, str>),
    Date(Date),
    Timestamp(Timestamp),
}

impl<'a> Value<'a> {
    pub fn text(text: impl Into<Cow<'a, str>>) -> Value<'a> {
        Value::Text(text.into())
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    pub fn ty(&self) -> Type {
        match self {
            Value::Null => Type::Null,
            Value::Boolean(_) => Type::Boolean,
            Value::Integer(_) => Type::Integer,
            Value::Decimal(_) => Type::DECIMAL,
            Value::Float(_) => Type::Float,
            Value::Text(_) => Type::TEXT,
            Value::Date(_) => Type::Date,
            Value::Timestamp(_) => Type::Timestamp,
        }
    }

    /// The same value, without copying its text.
    #[inline]
    pub fn borrowed(&self) -> Value<'_> {
        match self {
            Value::Text(text) => Value::Text(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }

    pub fn into_owned(self) -> Value<'static> {
        match self {
            Value::Null => Value::Null,
            Value::Boolean(truth) => Value::Boolean(truth),
            Value::Integer(integer) => Value::Integer(integer),
            Value::Decimal(decimal) => Value::Decimal(decimal),
            Value::Float(float) => Value::Float(float),
            Value::Text(text) => Value::text(text.into_owned()),
            Value::Date(date) => Value::Date(date),
            Value::Timestamp(time) => Value::Timestamp(time),
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Any number as a decimal; a float counts for 15 significant digits.
    #[inline]
    pub fn as_decimal(&self) -> Option<Decimal> {
        match *self {
            Value::Integer(integer) => Some(integer.into()),
            Value::Decimal(decimal) => Some(decimal),
            Value::Float(float) => Decimal::from_f64(float),
            _ => None,
        }
    }

    /// Any number as a float.
    #[inline]
    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Value::Integer(integer) => Some(integer as f64),
            Value::Decimal(decimal) => Some(decimal.to_f64()),
            Value::Float(float) => Some(float),
            _ => None,
        }
    }

    /// A timestamp, or a date at midnight.
    pub fn as_timestamp(&self) -> Option<Timestamp> {
        match *self {
            Value::Date(date) => Some(date.into()),
            Value::Timestamp(time) => Some(time),
            _ => None,
        }
    }

    /// Orders by value, across number types and across dates and timestamps; text by code point.
    /// `None` when either is NULL or the two cannot be compared.
    #[inline(always)]
    pub fn compare(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Value::Integer(a), Value::Integer(b)) => Some(a.cmp(b)),
            (Value::Decimal(a), Value::Decimal(b)) => Some(a.cmp(b)),
            _ => self.compare_any(other),
        }
    }

    fn compare_any(&self, other: &Value) -> Option<Ordering> {
        Some(match (self, other) {
            (Value::Null, _) | (_, Value::Null) => return None,
            // `memcmp` can be very slow on an empty text, which points nowhere.
            (Value::Text(a), Value::Text(b)) if b.is_empty() => a.len().cmp(&0),
            (Value::Text(a), Value::Text(b)) => a.cmp(b),
            (Value::Boolean(a), Value::Boolean(b)) => a.cmp(b),
            (Value::Date(a), Value::Date(b)) => a.cmp(b),
            (Value::Date(_) | Value::Timestamp(_), _) => {
                self.as_timestamp()?.cmp(&other.as_timestamp()?)
            }
            (Value::Float(a), Value::Float(b)) => a.partial_cmp(b)?,
            (Value::Float(float), exact) => exact.compare_with_float(*float)?.reverse(),
            (exact, Value::Float(float)) => exact.compare_with_float(*float)?,
            _ => self.as_decimal()?.cmp(&other.as_decimal()?),
        })
    }

    /// Many long numbers round to one float, and at most one of them equals it.
    fn compare_with_float(&self, float: f64) -> Option<Ordering> {
        match self.as_float()?.partial_cmp(&float)? {
            Ordering::Equal => Some(self.as_decimal()?.cmp_with_nearest(float)),
            order => Some(order),
        }
    }

    /// Adds what it displays as, far more quickly than `write!` does.
    #[inline]
    pub fn push_to(&self, text: &mut String) {
        let room = &mut [0; _];
        let len = match self {
            Value::Null => return,
            Value::Text(own) => return text.push_str(own),
            Value::Integer(integer) => Some(digits::number(room, *integer, 0)),
            Value::Decimal(decimal) => decimal.put(room),
            Value::Date(date) if date.year() >= 0 => Some(digits::date(room, *date)),
            Value::Timestamp(time) if time.year() >= 0 => Some(digits::timestamp(room, *time)),
            _ => None,
        };
        match len.and_then(|len| str::from_utf8(&room[..len]).ok()) {
            Some(digits) => text.push_str(digits),
            // Writing to a string cannot fail.
            None => _ = fmt::write(text, format_args!("{self}")),
        }
    }

    /// As a message shows it: `NULL`, text in quotes and cut when long, anything else plainly.
    pub fn quoted(&self) -> String {
        const LONGEST: usize = 80;
        match self {
            Value::Null => "NULL".into(),
            Value::Text(text) => format!("\"{}\"", names::shortened(text, LONGEST)),
            other => other.to_string(),
        }
    }
}

/// As a file holds it: NULL is empty, and a float has 15 significant digits.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Null => Ok(()),
            Value::Boolean(truth) => write!(f, "{truth}"),
            Value::Integer(integer) => write!(f, "{integer}"),
            Value::Decimal(decimal) => write!(f, "{decimal}"),
            Value::Float(float) => write_float(*float, f),
            Value::Text(text) => f.write_str(text),
            Value::Date(date) => write!(f, "{date}"),
            Value::Timestamp(time) => write!(f, "{} {}", time.date(), time.time()),
        }
    }
}

fn write_float(float: f64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let plain = float == 0.0 || (1e-7..1e21).contains(&float.abs());
    if let Some(decimal) = Decimal::from_f64(float).filter(|_| plain) {
        return write!(f, "{decimal}");
    }
    let text = format!("{float:.14e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let digits = digits.trim_end_matches('0').trim_end_matches('.');
    write!(f, "{digits}e{exponent}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_show_fifteen_digits() {
        for (float, want) in [
            (0.1 + 0.2, "0.3"),
            (-0.0, "0"),
            (2.0 / 3.0, "0.666666666666667"),
            (1e20, "100000000000000000000"),
            (-1.5e30, "-1.5e30"),
            (1e-9, "1e-9"),
        ] {
            assert_eq!(Value::Float(float).to_string(), want);
        }
    }

    #[test]
    fn numbers_compare_across_types() {
        let tenth = Value::Decimal(Decimal::parse("0.10").unwrap());
        assert_eq!(tenth.compare(&Value::Float(0.1)), Some(Ordering::Equal));
        assert_eq!(tenth.compare(&Value::Integer(1)), Some(Ordering::Less));
        assert_eq!(tenth.compare(&Value::text("0.10")), None);
        assert_eq!(Value::Null.compare(&Value::Null), None);
    }

    #[test]
    fn a_float_equals_only_one_of_the_numbers_that_round_to_it() {
        use Ordering::*;
        for (exact, float, want) in [
            ("9007199254740993", 9007199254740992.0, Greater),
            ("9007199254740992", 9007199254740992.0, Equal),
            ("-9007199254740993", -9007199254740992.0, Less),
            ("1152921504606846976", 2_f64.powi(60), Equal),
            ("9223372036854775807", 2_f64.powi(63), Less),
            ("100000000000000000000000", 1e23, Equal),
            ("0.100000000000000000000", 0.1, Equal),
            ("0.100000000000000000001", 0.1, Greater),
            ("0.30000000000000004", 0.1 + 0.2, Equal),
            (
                "0.00000000000000000000001000000000000001",
                1.000000000000001e-23,
                Equal,
            ),
        ] {
            let (exact, float) = (
                Value::Decimal(Decimal::parse(exact).unwrap()),
                Value::Float(float),
            );
            assert_eq!(exact.compare(&float), Some(want), "{exact}");
            assert_eq!(float.compare(&exact), Some(want.reverse()), "{exact}");
        }
    }
}
