//! Conversions.

use rowplay_plan::{Expr, Fallible, Function, Unit, decimal_type};
use rowplay_table::{Date, Decimal, Type, Value};

use super::{loose, masks};
use crate::{
    casts::pdi::{DATE_MASK, DateMask, Days, Marks, NumberMask},
    functions::pdi::conversions::usual_mask,
    lower::{
        Lowered,
        functions::call::{Call, int, text, textual},
        nodes::as_kind,
    },
    tree::Callee,
};

pub(super) fn function(call: &mut Call, callee: &Callee) -> Lowered<Option<Expr>> {
    let from = call.args[0].ty;
    Ok(Some(match callee.name {
        "String" => loose::to_text(call.arg(0)),
        "Number" if call.node.ty == Type::Integer => loose::milliseconds(call.arg(0)),
        "Number" if callee.is_implied => {
            let number = loose::to_float(call.shared(0));
            call.found(number, "a number")
        }
        "Number" => loose::to_float(call.arg(0)),
        "Date" if callee.is_implied => {
            let time = loose::to_time(call.shared(0));
            call.found(time, "a date")
        }
        "str2date" => read_date(call, Days::RollOver)?,
        "str2num" => {
            let digits = read_digits(call, false)?;
            call.found(digits, "a number").cast(Type::Float)
        }
        "parseFloat" => Expr::by_macro("parse_float", [("text", call.arg(0))], |[value]| {
            let pattern = text(r"^\s*\+*\s*(-?\s*(?:\d+\.?\d*|\.\d+)(?:[eE]-?\d+)?)");
            let digits = textual(
                Function::Replace,
                [value.extract(pattern, 1), text(" "), text("")],
            );
            digits.try_cast(Type::Float)
        }),
        "parseInt" => match call.fixed(1, "radix")? {
            Value::Null | Value::Integer(10) => call
                .arg(0)
                .extract(text(r"^[\s\pZ]*([+-]?\d+)"), 1)
                .try_cast(Type::Integer),
            _ => return Err(call.refusal("reads a number in another radix than 10")),
        },
        ".toFixed" => {
            let places = call.fixed_places()?.clamp(0, 20) as u8;
            masks::to_fixed(call.arg(0).cast(Type::Float), places)
        }
        "convert" | "toText" | "toNumber" | "toBigNumber" | "toInteger" | "toDate"
        | "toBoolean" | "date2str" | "num2str" => match (from, call.node.ty) {
            _ if call.count() == 1 => change(call)?,
            (_, Type::Timestamp) if call.known(1) == Some(Value::text(DATE_MASK)) => {
                let (value, mask) = (call.shared(0), DateMask::new(DATE_MASK)?);
                let masked = masks::read_date(value.clone(), &mask, Days::Strict, int(0));
                found_date(call, loose::to_time(value).or_else(masked?), &mask)
            }
            (_, Type::Timestamp) => read_date(call, Days::Strict)?,
            (Type::Text(_), _) => {
                let digits = read_digits(call, true)?;
                number(call, digits)
            }
            (Type::Date | Type::Timestamp, _) => {
                let mask = call.read(1, "mask", DateMask::new)?;
                masks::write_date(call.shared(0), &mask)
            }
            _ => {
                let (mask, marks) = (call.read(1, "mask", NumberMask::new)?, marks(call)?);
                masks::write_number(call.arg(0), &mask, marks).map_err(|it| call.because(it))?
            }
        },
        _ => return Ok(None),
    }))
}

impl Call<'_, '_, '_> {
    /// What the first argument was read as. The row fails where that is NULL.
    fn found(&mut self, read: Expr, what: &str) -> Expr {
        let message = self.arg(0).quoted().followed_by(&format!(" is not {what}"));
        self.take(Fallible::tried(&self.arg(0), read, message))
    }

    /// The first argument, unless it is only white space.
    fn filled(&mut self) -> Expr {
        self.shared(0)
            .through(Function::TrimWhitespace)
            .unless(text(""))
    }
}

fn marks(call: &mut Call) -> Lowered<Marks> {
    let [decimal, group] = [call.fixed(2, "marks")?, call.fixed(3, "marks")?];
    Ok(Marks::new(&decimal.to_string(), &group.to_string()))
}

fn read_digits(call: &mut Call, is_whole: bool) -> Lowered {
    let (mask, marks) = (call.read(1, "mask", NumberMask::new)?, marks(call)?);
    masks::read_number(call.shared(0), &mask, marks, is_whole).map_err(|it| call.because(it))
}

/// From the digits that were read in the first argument.
fn number(call: &mut Call, digits: Expr) -> Expr {
    let message = call.arg(0).quoted().followed_by(" is not a number");
    let filled = call.filled();
    let digits = call.take(Fallible::tried(&filled, digits, message));
    match call.node.ty {
        Type::Float => digits.cast(Type::Float),
        Type::Integer => digits
            .cast(decimal_type(Decimal::MAX_DIGITS, 18))
            .truncate(0),
        _ => call.take(digits.with_places(call.places())),
    }
}

fn read_date(call: &mut Call, days: Days) -> Lowered {
    let mask = call.read(1, "mask", DateMask::new)?;
    let this_year = call
        .walker
        .lowering
        .host
        .now(false)
        .part(rowplay_plan::Part::Year);
    let time = masks::read_date(call.shared(0), &mask, days, this_year);
    let time = time.map_err(|it| call.because(it))?;
    Ok(found_date(call, time, &mask))
}

fn found_date(call: &mut Call, time: Expr, mask: &DateMask) -> Expr {
    let (filled, words) = (
        call.filled(),
        format!(" is no date in the mask {}", mask.written),
    );
    let message = filled.clone().quoted().followed_by(&words);
    call.take(Fallible::tried(&filled, time, message))
}

/// A conversion that no mask has a part in, or that takes the usual one.
fn change(call: &mut Call) -> Lowered {
    let (value, to, marks) = (call.arg(0), call.node.ty, Marks::new("", ""));
    Ok(match (value.ty, to) {
        (Type::Text(_), Type::Text(_)) | (Type::Boolean, Type::Boolean) => value,
        (Type::Text(_), Type::Boolean) => loose::is_yes(value.unless(text(""))),
        (Type::Text(_), Type::Timestamp) => {
            call.args[0] = call.shared(0).unless(text(""));
            call.found(loose::to_time(call.arg(0)), "a date")
        }
        (Type::Text(_), _) => {
            let digits = masks::read_number(call.shared(0), &NumberMask::new("0")?, marks, true)?;
            number(call, digits)
        }
        (Type::Boolean, Type::Text(_)) => {
            let flag = call.shared(0);
            Expr::case(
                [(flag.clone(), text("Y")), (!flag, text("N"))],
                Expr::null(to),
            )
        }
        (Type::Date | Type::Timestamp, Type::Text(_)) => {
            masks::write_date(value, &DateMask::new(DATE_MASK)?)
        }
        (from, Type::Text(_)) => {
            masks::write_number(value, &NumberMask::new(usual_mask(from))?, marks)?
        }
        (_, Type::Boolean) => !loose::to_float(value).through(Function::Abs).below(int(1)),
        (Type::Date | Type::Timestamp, _) if to.is_number() => {
            as_kind(loose::milliseconds(value), to)
        }
        (from, Type::Timestamp) if from.is_number() => from_milliseconds(call, value.truncate(0)),
        (Type::Float | Type::Decimal(_), Type::Integer) => loose::round_up(value, 0),
        _ => call.converted(to)?,
    })
}

pub(super) fn from_milliseconds(call: &mut Call, count: Expr) -> Expr {
    let epoch = Expr::literal(Value::Date(Date::constant(1970, 1, 1)));
    call.within_years(epoch.later(Unit::Millisecond, count.cast(Type::Integer)))
}
