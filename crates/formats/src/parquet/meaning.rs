//! What a column's stored values stand for.

use std::fmt::Write;

use jiff::{SignedDuration, civil::Time, tz::Offset};
use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical},
    schema::types::ColumnDescriptor,
};
use rowplay_table::{Date, Decimal, Timestamp, Type, Value};

pub const EPOCH: Timestamp = Date::constant(1970, 1, 1).at(0, 0, 0, 0);
pub const SECOND: i128 = 1_000_000_000;
pub const DAY: i128 = 86_400 * SECOND;

/// A value as it is stored.
pub enum Stored<'a> {
    Boolean(bool),
    Integer(i128),
    Float(f64),
    Bytes(&'a [u8]),
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Plain(Type),
    /// Of so many bits.
    Unsigned(u8),
    /// The type, and the scale.
    Decimal(Type, i32),
    /// A date or a timestamp, in units of so many nanoseconds.
    Since1970(Type, i128),
    TimeOfDay(i128),
    Uuid,
    HalfFloat,
    Interval,
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor) -> Meaning {
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(time)), _) => {
                Meaning::Since1970(Type::Timestamp, nanos(&time.unit))
            }
            (Some(LogicalType::Time(time)), _) => Meaning::TimeOfDay(nanos(&time.unit)),
            (Some(LogicalType::Uuid), _) => Meaning::Uuid,
            (Some(LogicalType::Float16), _) => Meaning::HalfFloat,
            (Some(LogicalType::Unknown), _) => Meaning::Plain(Type::Null),
            (_, ConvertedType::DATE) => Meaning::Since1970(Type::Date, DAY),
            (_, ConvertedType::TIMESTAMP_MILLIS) => Meaning::Since1970(Type::Timestamp, 1_000_000),
            (_, ConvertedType::TIMESTAMP_MICROS) => Meaning::Since1970(Type::Timestamp, 1_000),
            (_, ConvertedType::TIME_MILLIS) => Meaning::TimeOfDay(1_000_000),
            (_, ConvertedType::TIME_MICROS) => Meaning::TimeOfDay(1_000),
            (_, ConvertedType::UINT_32) => Meaning::Unsigned(32),
            (_, ConvertedType::UINT_64) => Meaning::Unsigned(64),
            (_, ConvertedType::INTERVAL) => Meaning::Interval,
            (_, ConvertedType::DECIMAL) => {
                let (digits, scale) = (column.type_precision(), column.type_scale());
                Meaning::Decimal(
                    format!("decimal({digits},{scale})")
                        .parse()
                        .unwrap_or(Type::DECIMAL),
                    scale,
                )
            }
            _ => match column.physical_type() {
                Physical::BOOLEAN => Meaning::Plain(Type::Boolean),
                Physical::INT32 | Physical::INT64 => Meaning::Plain(Type::Integer),
                Physical::INT96 => Meaning::Since1970(Type::Timestamp, 1),
                Physical::FLOAT | Physical::DOUBLE => Meaning::Plain(Type::Float),
                Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY => Meaning::Plain(Type::TEXT),
            },
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Meaning::Plain(ty) | Meaning::Decimal(ty, _) | Meaning::Since1970(ty, _) => ty,
            Meaning::Unsigned(32) => Type::Integer,
            Meaning::Unsigned(_) => Type::DECIMAL,
            Meaning::HalfFloat => Type::Float,
            Meaning::TimeOfDay(_) | Meaning::Uuid | Meaning::Interval => Type::TEXT,
        }
    }

    /// An error is a word for a value that no type holds, such as `NaN`.
    #[inline(always)]
    pub fn value(self, stored: Stored<'_>) -> Result<Value<'_>, &'static str> {
        match (self, &stored) {
            (Meaning::Plain(Type::Integer), Stored::Integer(it)) => Ok(Value::Integer(*it as i64)),
            (Meaning::Decimal(_, scale @ 0..=38), Stored::Integer(units))
                if let Some(it) = Decimal::new(*units, scale as u8) =>
            {
                Ok(Value::Decimal(it))
            }
            _ => self.any_value(stored),
        }
    }

    fn any_value(self, stored: Stored<'_>) -> Result<Value<'_>, &'static str> {
        let decimal = |units: Option<i128>, scale: i32| {
            let decimal = units.and_then(|units| Decimal::new(units, scale.try_into().ok()?));
            decimal
                .map(Value::Decimal)
                .ok_or("a number of over 38 digits")
        };
        Ok(match (self, stored) {
            (Meaning::Plain(Type::Null), _) => Value::Null,
            (Meaning::Unsigned(32), Stored::Integer(bits)) => Value::Integer((bits as u32).into()),
            (Meaning::Unsigned(_), Stored::Integer(bits)) => {
                decimal(Some((bits as u64).into()), 0)?
            }
            (Meaning::Decimal(_, scale), Stored::Integer(units)) => decimal(Some(units), scale)?,
            (Meaning::Decimal(_, scale), Stored::Bytes(bytes)) => {
                let sign = -i128::from(bytes.first().is_some_and(|first| *first >= 0x80));
                let next =
                    |units: i128, byte: &u8| units.checked_mul(256)?.checked_add((*byte).into());
                decimal(bytes.iter().try_fold(sign, next), scale)?
            }
            (Meaning::Since1970(ty, unit), Stored::Integer(count)) => {
                let time = since_1970(count, unit).ok_or("a date outside the years 1 to 9999")?;
                if ty == Type::Date {
                    Value::Date(time.date())
                } else {
                    Value::Timestamp(time)
                }
            }
            (Meaning::TimeOfDay(unit), Stored::Integer(count)) => {
                let time = Time::midnight()
                    .wrapping_add(SignedDuration::from_nanos((count * unit % DAY) as i64));
                Value::text(if count * unit == DAY {
                    "24:00:00".into()
                } else {
                    time.to_string()
                })
            }
            (Meaning::Uuid, Stored::Bytes(bytes)) if bytes.len() == 16 => Value::text(
                [0..4, 4..6, 6..8, 8..10, 10..16]
                    .map(|part| hex(&bytes[part]))
                    .join("-"),
            ),
            (Meaning::HalfFloat, Stored::Bytes(&[low, high])) => {
                float(half_float(u16::from_le_bytes([low, high])))?
            }
            (Meaning::Interval, Stored::Bytes(bytes))
                if let ([months, days, millis], []) = bytes.as_chunks() =>
            {
                let [months, days, millis] =
                    [months, days, millis].map(|it| u32::from_le_bytes(*it));
                Value::text(format!("P{months}M{days}DT{}S", f64::from(millis) / 1000.0))
            }
            (_, Stored::Boolean(truth)) => Value::Boolean(truth),
            (_, Stored::Integer(integer)) => Value::Integer(integer as i64),
            (_, Stored::Float(number)) => float(number)?,
            // Older writers do not say which bytes are text.
            (_, Stored::Bytes(bytes)) => match str::from_utf8(bytes) {
                Ok(text) => Value::text(text),
                Err(_) => Value::text(format!("0x{}", hex(bytes))),
            },
        })
    }
}

/// Whether any reader gives the column the name and the values that we do.
pub fn is_plain(column: &ColumnDescriptor) -> bool {
    let has_plain_name = column.path().parts() == [column.name().trim()];
    let is_local =
        |it: &LogicalType| matches!(it, LogicalType::Timestamp(it) if !it.is_adjusted_to_u_t_c);
    let has_plain_type = match Meaning::of(column) {
        Meaning::Plain(Type::Text(_)) => column.converted_type() == ConvertedType::UTF8,
        Meaning::Plain(Type::Float) => column.physical_type() == Physical::DOUBLE,
        Meaning::Plain(ty) => ty != Type::Null,
        Meaning::Decimal(ty, _) => ty != Type::DECIMAL,
        Meaning::Since1970(Type::Timestamp, unit) => {
            unit > 1 && column.logical_type_ref().is_some_and(is_local)
        }
        Meaning::Since1970(..) => true,
        _ => false,
    };
    has_plain_name && has_plain_type && column.max_rep_level() == 0
}

fn since_1970(count: i128, unit: i128) -> Option<Timestamp> {
    // Dividing 128 bits is slow.
    let (seconds, nanos) = match (i64::try_from(count), unit) {
        (Ok(days), DAY) => (days.checked_mul(86_400)?, 0),
        (Ok(micros), 1_000) => (micros / 1_000_000, micros % 1_000_000 * 1_000),
        _ => (
            (count * unit / SECOND).try_into().ok()?,
            (count * unit % SECOND) as i64,
        ),
    };
    let time = match jiff::Timestamp::new(seconds, nanos as i32) {
        Ok(time) => Offset::UTC.to_datetime(time),
        // jiff's instants leave out the last day of 9999.
        Err(_) => EPOCH
            .checked_add(SignedDuration::new(seconds, nanos as i32))
            .ok()?,
    };
    Some(time).filter(|time| time.year() >= 1)
}

fn float(number: f64) -> Result<Value<'static>, &'static str> {
    match number {
        f64::INFINITY => Err("Infinity"),
        f64::NEG_INFINITY => Err("-Infinity"),
        _ if number.is_nan() => Err("NaN"),
        _ => Ok(Value::Float(number)),
    }
}

fn half_float(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let size = match exponent {
        0 => fraction * 2_f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (fraction + 1024.0) * 2_f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { size } else { -size }
}

fn hex(bytes: &[u8]) -> String {
    let mut text = String::new();
    bytes.iter().for_each(|byte| _ = write!(text, "{byte:02x}"));
    text
}
