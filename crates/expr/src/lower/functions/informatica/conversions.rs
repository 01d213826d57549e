//! From one type to another.

use rowplay_plan::{Expr, Fallible, Function, decimal_type};
use rowplay_table::{DateFormat, Decimal, Type};

use crate::lower::{
    Lowered,
    functions::{
        call::{Call, int, text, textual},
        patterns::replace_all,
    },
    operators::truth,
};

const NUMBER: &str = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][+-]?\d+)?";
const DEFAULT_DATE: &str =
    r"(\d\d?)[-/. ](\d\d?)[-/. ](\d{4})( (?:[01]?\d|2[0-3]):[0-5]?\d:[0-5]?\d(?:\.\d{1,9})?)?";

pub(super) fn function(call: &mut Call, name: &str) -> Lowered<Option<Expr>> {
    let is_of_date = call.args[0].ty.is_time();
    Ok(Some(match name {
        "TO_CHAR" if call.count() == 1 => to_text(call.arg(0)),
        "TO_CHAR" => {
            let format = call.read(1, "format", DateFormat::new)?;
            call.shared(0).format_time(&format)
        }
        "TO_DATE" if is_of_date => call.arg(0).only_if(call.are_present(&call.arg(0))),
        "TO_DATE" => to_date(call)?,
        "IS_DATE" if is_of_date => int(1).only_if(call.are_present(&int(1))),
        "IS_DATE" => read_date(call)?
            .0
            .is_present()
            .only_if(call.arg(0).is_present()),
        "TO_INTEGER" | "TO_BIGINT" => {
            let integer = to_integer(call)?;
            if name == "TO_BIGINT" {
                return Ok(Some(integer));
            }
            let integer = call.walker.shared(integer);
            let is_large = !integer.clone().between(i32::MIN.into(), i32::MAX.into());
            let words = [
                text("overflow: "),
                integer.clone().printed(),
                text(" needs more than 32 bits"),
            ];
            call.fail(is_large, Expr::concatenate(words));
            integer
        }
        "TO_DECIMAL" => to_decimal(call)?,
        "TO_FLOAT" if call.args[0].ty.is_text() => {
            Expr::by_macro("to_float", [("text", call.arg(0))], |[value]| {
                let float = leading_number(value.clone()).cast(Type::Float);
                let message = value.followed_by(" is too large for a float");
                Fallible::from(float.clone())
                    .failing(float.is_infinite(), message)
                    .or_stop()
            })
        }
        "TO_FLOAT" => call.arg(0).cast(Type::Float),
        "IS_NUMBER" => Expr::by_macro("is_number", [("text", call.arg(0))], |[value]| {
            value
                .through(Function::TrimWhitespace)
                .matches(text(NUMBER))
        }),
        _ => return Ok(None),
    }))
}

/// As `TO_CHAR` and `||` write a value.
pub(in crate::lower) fn to_text(value: Expr) -> Expr {
    if let Some(known) = value.value() {
        return Expr::literal(crate::casts::informatica::to_text(known.borrowed()))
            .cast(Type::TEXT);
    }
    match value.ty {
        Type::Date | Type::Timestamp => value.strftime("%m/%d/%Y %H:%M:%S.%f"),
        Type::Float => Expr::by_macro("float_to_char", [("x", value)], |[float]| {
            let size = float.clone().through(Function::Abs);
            let is_plain =
                (!size.clone().below(Expr::float(1e-16))).and(size.below(Expr::float(1e16)));
            let digits = textual(Function::Scientific, [float.clone()]);
            let short = replace_all(digits.clone(), r"\.?0*e", "e");
            let with_exponent = replace_all(short, r"(e[+-])(\d\d)$", r"\10\2");
            (float.equals(int(0)).or(is_plain))
                .choose(digits.through(Function::PlainDigits), with_exponent)
        }),
        _ => value.printed_briefly(),
    }
}

/// A timestamp or NULL, and the format if one is given.
fn read_date(call: &mut Call) -> Lowered<(Expr, Option<DateFormat>)> {
    let value = call.shared(0);
    if call.count() == 1 {
        let read = |[value]: [Expr; 1]| value.read_time(DEFAULT_DATE, r"\3-\1-\2\4");
        return Ok((Expr::by_macro("read_date", [("text", value)], read), None));
    }
    let format = call.read(1, "format", DateFormat::with_any_separators)?;
    let time = value.parse_time(&format).map_err(|it| call.because(it))?;
    Ok((time, Some(format)))
}

fn to_date(call: &mut Call) -> Lowered {
    let ((time, format), value) = (read_date(call)?, call.arg(0));
    let cause = match &format {
        None => text(" is not a date in MM/DD/YYYY"),
        Some(format) => value.clone().looks_like_time(format).choose(
            text(&format!(
                ", read as {}, is a date that does not exist",
                format.source()
            )),
            text(&format!(
                " does not match the date format {}",
                format.source()
            )),
        ),
    };
    let message = Expr::concatenate([value.clone().quoted(), cause]);
    Ok(call.take(Fallible::tried(&value, time, message)))
}

/// The digits that a text starts with, or else `0`.
fn leading_number(value: Expr) -> Expr {
    Expr::by_macro("leading_number", [("text", value)], |[value]| {
        let trimmed = value.clone().through(Function::TrimWhitespace);
        let digits = trimmed.extract(text(&format!("^{NUMBER}")), 0);
        let digits = textual(Function::Translate, [digits, text("dD"), text("ee")]);
        digits.or_else(text("0").only_if(value.is_present()))
    })
}

/// The first argument as a decimal, rounded to so many places.
fn decimal(call: &mut Call, places: u8) -> Expr {
    let (value, ty) = (call.arg(0), decimal_type(Decimal::MAX_DIGITS, places));
    match value.ty {
        Type::Text(_) => leading_number(value).cast(ty),
        Type::Float => textual(Function::Scientific, [value]).cast(ty),
        _ => value
            .clone()
            .cast(decimal_type(value.digits().0 + 1, places)),
    }
}

fn to_integer(call: &mut Call) -> Lowered {
    let truncates = truth(call.arg_or(1, int(0)));
    let mut whole = |truncates: bool| match call.args[0].ty {
        Type::Text(_) if truncates => decimal(call, 18).truncate(0),
        Type::Text(_) => decimal(call, 0),
        _ if truncates => call.arg(0).truncate(0),
        _ => call.arg(0).round(0),
    };
    let arms = [(truncates.clone(), whole(true)), (!truncates, whole(false))];
    let whole = Expr::case(arms, Expr::null(Type::Integer));
    if !call.args[0].ty.is_text() {
        return Ok(whole.cast(Type::Integer));
    }
    // A long run of digits is a likely fault of text, and no mere overflow.
    let whole = call.walker.shared(whole);
    let message = text(&crate::kernels::numbers::overflow(Type::Integer).message);
    Ok(call.take(Fallible::tried(
        &whole,
        whole.clone().try_cast(Type::Integer),
        message,
    )))
}

fn to_decimal(call: &mut Call) -> Lowered {
    if call.count() == 1 {
        if call.args[0].ty.is_text() {
            call.args[0] = leading_number(call.arg(0));
            let (places, digits) = (call.places(), call.shared(0));
            return Ok(call.take(digits.with_places(places)));
        }
        return call.converted(Type::DECIMAL);
    }
    let scale = Expr::literal(call.fixed(1, "scale")?).integer_value();
    Ok(match scale.and_then(|it| u8::try_from(it).ok()) {
        Some(scale @ ..=Decimal::MAX_DIGITS) => decimal(call, scale),
        _ => {
            call.fail(Expr::boolean(true), text("the scale must be from 0 to 38"));
            Expr::null(Type::DECIMAL)
        }
    })
}
