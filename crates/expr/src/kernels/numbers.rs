//! Arithmetic and rounding, which fail rather than overflow.

use rowplay_model::Diagnostic;
use rowplay_table::{Decimal, Type, Value};

/// A value, or why there is none. The caller adds the span.
pub type Computed<'a> = Result<Value<'a>, Diagnostic>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Arithmetic {
    pub fn symbol(self) -> &'static str {
        match self {
            Arithmetic::Add => "+",
            Arithmetic::Subtract => "-",
            Arithmetic::Multiply => "*",
            Arithmetic::Divide => "/",
            Arithmetic::Remainder => "%",
        }
    }

    #[inline]
    pub fn on_integers(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Arithmetic::Add => a.checked_add(b),
            Arithmetic::Subtract => a.checked_sub(b),
            Arithmetic::Multiply => a.checked_mul(b),
            Arithmetic::Divide => a.checked_div(b),
            // 0, where the quotient alone would overflow.
            Arithmetic::Remainder => (b != 0).then(|| a.wrapping_rem(b)),
        }
    }

    #[inline]
    pub fn on_decimals(self, a: Decimal, b: Decimal) -> Option<Decimal> {
        match self {
            Arithmetic::Add => a.checked_add(b),
            Arithmetic::Subtract => a.checked_sub(b),
            Arithmetic::Multiply => a.checked_mul(b),
            Arithmetic::Divide => a.checked_div(b),
            Arithmetic::Remainder => a.checked_rem(b),
        }
    }

    /// The quick way to `len` exact sums, differences or products, of a few digits and at most 12
    /// places each. A side may have one number for all rows. `None` unless all are so short.
    #[inline(never)]
    pub fn on_short_decimals(self, sides: [&[Decimal]; 2], len: usize) -> Option<Vec<Decimal>> {
        const POWERS: [i64; 7] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000];
        let sign = match self {
            Arithmetic::Add => 1,
            Arithmetic::Subtract => -1,
            Arithmetic::Multiply => 0,
            Arithmetic::Divide | Arithmetic::Remainder => return None,
        };
        let mut results = vec![Decimal::default(); len];
        for (row, result) in results.iter_mut().enumerate() {
            let (a, b) = (
                sides[0][row.min(sides[0].len() - 1)],
                sides[1][row.min(sides[1].len() - 1)],
            );
            let units = |it: Decimal| i32::try_from(it.units()).ok().map(i64::from);
            let (units, scale) = if sign == 0 {
                (units(a)? * units(b)?, a.scale() + b.scale())
            } else {
                let scale = a.scale().max(b.scale());
                let units =
                    |it: Decimal| Some(units(it)? * POWERS.get(usize::from(scale - it.scale()))?);
                (units(a)? + sign * units(b)?, scale)
            };
            *result = Decimal::new(units.into(), Some(scale).filter(|it| *it <= 12)?)?;
        }
        Some(results)
    }

    #[inline]
    pub fn on_floats(self, a: f64, b: f64) -> f64 {
        match self {
            Arithmetic::Add => a + b,
            Arithmetic::Subtract => a - b,
            Arithmetic::Multiply => a * b,
            Arithmetic::Divide => a / b,
            Arithmetic::Remainder => a % b,
        }
    }
}

/// A condition's truth: unknown for NULL, and false for zero.
#[inline]
pub fn truth(value: &Value) -> Option<bool> {
    match *value {
        Value::Boolean(truth) => Some(truth),
        Value::Integer(integer) => Some(integer != 0),
        Value::Decimal(decimal) => Some(!decimal.is_zero()),
        Value::Float(float) => Some(float != 0.0),
        _ => None,
    }
}

/// Divides whole units where it can, so that `0.3 / 3` rounds once and equals `0.1`.
pub fn ratio(a: Decimal, b: Decimal) -> f64 {
    let scale = a.scale().max(b.scale());
    let units = |number: Decimal| i64::try_from(number.rescale(scale)?.units()).ok();
    match (units(a), units(b)) {
        (Some(a), Some(b)) => a as f64 / b as f64,
        _ => a.to_f64() / b.to_f64(),
    }
}

pub fn negate(value: &Value) -> Computed<'static> {
    Ok(match *value {
        Value::Integer(n) => {
            Value::Integer(n.checked_neg().ok_or_else(|| overflow(Type::Integer))?)
        }
        Value::Decimal(decimal) => Value::Decimal(-decimal),
        Value::Float(float) => Value::Float(0.0 - float),
        _ => Value::Null,
    })
}

pub fn abs(number: &Value) -> Computed<'static> {
    match sign(number) {
        ..0 => negate(number),
        _ => Ok(number.clone().into_owned()),
    }
}

pub fn sign(number: &Value) -> i64 {
    let order = number.compare(&Value::Integer(0));
    order.map_or(0, |order| order as i64)
}

/// Shortens a number and keeps its type. A float counts for 15 significant digits.
pub fn shorten(number: &Value, how: impl FnOnce(Decimal) -> Option<Decimal>) -> Computed<'static> {
    let Some(decimal) = number.as_decimal() else {
        // A float of more than 38 digits has no places to lose.
        return Ok(number.clone().into_owned());
    };
    let short = how(decimal).ok_or_else(|| overflow(Type::DECIMAL))?;
    Ok(Value::Decimal(short).convert(number.ty())?)
}

/// A count of decimal places. Beyond what any number has, more makes no difference.
pub fn places(count: i64) -> i32 {
    count.clamp(-100, 100) as i32
}

pub fn floor(number: Decimal) -> Option<Decimal> {
    let whole = number.truncate(0)?;
    whole.checked_sub(i64::from(whole > number).into())
}

pub fn ceiling(number: Decimal) -> Option<Decimal> {
    floor(-number).map(|whole| -whole)
}

#[inline]
pub fn finite(float: f64) -> Computed<'static> {
    match float.is_finite() {
        true => Ok(Value::Float(float + 0.0)), // adding zero turns -0 into 0
        false => Err(overflow(Type::Float)),
    }
}

pub fn overflow(ty: Type) -> Diagnostic {
    match ty {
        Type::Integer => Diagnostic::error("overflow: the result is too large for an integer")
            .hint("multiply a value by 1.0 first, to work in decimals of up to 38 digits"),
        Type::Float => "overflow: the result is too large for a float".into(),
        _ => "overflow: the result has more than 38 digits".into(),
    }
}
