//! The casts.

use rowplay_plan::{Expr, Fallible, Function, Part, Unit, Written};
use rowplay_table::{Date, Type, Value};

use crate::{
    casts::ssis::{CastTarget, SsisType},
    kernels::calendar::{DAY, MILLISECOND},
    lower::{
        Lowered,
        functions::call::{Call, int, text, textual},
        operators::truth,
    },
};

pub(in crate::lower) fn cast(call: &mut Call, ty: &SsisType) -> Lowered {
    Ok(match ty.target {
        CastTarget::Plain(ty) => convert(call, ty)?,
        CastTarget::Integer(lowest, highest) if call.args[0].ty == Type::Boolean => {
            // True has every bit set.
            call.arg(0).cast(Type::Integer) * int(if lowest == 0 { highest } else { -1 })
        }
        CastTarget::Integer(lowest, highest) => {
            let integer = convert(call, Type::Integer)?;
            if is_small(&integer) && lowest < 0 && highest >= i64::from(i32::MAX) {
                return Ok(integer);
            }
            let integer = call.walker.shared(integer);
            let words = format!(
                " does not fit {}, which holds {lowest} to {highest}",
                ty.name
            );
            let message = integer.clone().printed().followed_by(&words);
            call.fail(!integer.clone().between(lowest, highest), message);
            integer
        }
        CastTarget::Single => convert(call, Type::Float)?.through(Function::Single),
        CastTarget::Guid => {
            let value = call.shared(0);
            let message = value.clone().quoted().followed_by(" is not a GUID");
            let guid = if value.ty.is_text() {
                guid(value.clone())
            } else {
                Expr::null(Type::TEXT)
            };
            call.take(Fallible::tried(&value, guid, message))
        }
        CastTarget::Timestamp(6..) => timestamp(call),
        CastTarget::Timestamp(digits) => {
            let (time, unit) = (timestamp(call), 10_i64.pow(6 - digits));
            let time = call
                .walker
                .shared(time.later(Unit::Microsecond, int(unit / 2)));
            let extra = time.clone().part(Part::Microsecond).remainder(int(unit));
            call.within_years(time.later(Unit::Microsecond, -extra))
        }
        CastTarget::TimeOfDay(digits) => {
            let value = call.shared(0);
            let time = match value.ty.is_text() {
                true => {
                    let alone = [
                        text("2000-01-01 "),
                        value.clone().through(Function::TrimWhitespace),
                    ];
                    let time = read_time(Expr::concatenate(alone)).or_else(read_time(value));
                    found_date(call, time)
                }
                false => timestamp(call),
            };
            let (time, mut pieces) = (call.walker.shared(time), vec![Written::Code("%H:%M:%S")]);
            if digits > 0 {
                pieces.push(Written::Text(".".into()));
                pieces.extend(time.written_fraction(digits as usize));
            }
            time.write_time(pieces)
        }
    })
}

/// Whether it is a part of a date, or a length.
fn is_small(integer: &Expr) -> bool {
    use rowplay_plan::Node::Call;
    matches!(
        integer.node,
        Call(Function::Part(_) | Function::Length | Function::DaysBetween)
    )
}

pub(in crate::lower) fn convert(call: &mut Call, ty: Type) -> Lowered {
    match (call.args[0].ty, ty) {
        (_, Type::Date | Type::Timestamp) => return Ok(timestamp(call).cast(ty)),
        (Type::Boolean, Type::Boolean) => return Ok(call.arg(0)),
        (Type::Boolean, Type::Text(_)) => {
            let truth = call.shared(0);
            let words = [(truth.clone(), text("True")), (!truth, text("False"))];
            call.args[0] = Expr::case(words, Expr::null(Type::TEXT));
        }
        (Type::Boolean, _) => call.args[0] = -call.arg(0).cast(Type::Integer),
        (Type::Timestamp, Type::Text(_)) => {
            call.args[0] = Expr::by_macro("time_to_text", [("t", call.arg(0))], |[time]| {
                let is_whole = time.clone().part(Part::Microsecond).equals(int(0));
                is_whole.choose(
                    time.clone().printed(),
                    time.strftime("%Y-%m-%d %H:%M:%S.%f000"),
                )
            });
        }
        (Type::Text(_), Type::Boolean) => {
            let value = call.shared(0);
            let read = Expr::by_macro("read_boolean", [("text", value.clone())], |[value]| {
                let number = value.clone().convert(Type::Float).value;
                truth(number).or_else(value.convert(Type::Boolean).value)
            });
            let message = value.clone().quoted().followed_by(" is not true or false");
            return Ok(call.take(Fallible::tried(&value, read, message)));
        }
        (_, Type::Boolean) => return Ok(truth(call.arg(0))),
        _ => {}
    }
    let converted = call.converting(ty)?;
    Ok(call.take(converted.after(if ty.is_text() { "truncation: " } else { "" })))
}

/// A date, or a timestamp. A number counts days from 30 December 1899.
fn timestamp(call: &mut Call) -> Expr {
    match call.args[0].ty {
        Type::Date | Type::Timestamp => call.arg(0),
        Type::Text(_) => {
            let time = read_time(call.shared(0));
            found_date(call, time)
        }
        _ => {
            let origin = Expr::literal(Value::Date(Date::constant(1899, 12, 30)));
            let milliseconds = (call.arg(0) * int(DAY / MILLISECOND)).round(0);
            call.within_years(origin.later(Unit::Millisecond, milliseconds.cast(Type::Integer)))
        }
    }
}

fn found_date(call: &mut Call, time: Expr) -> Expr {
    let message = call.arg(0).quoted().followed_by(" is not a date");
    call.take(Fallible::tried(&call.arg(0), time, message))
}

/// In any of the forms that SSIS reads, or else NULL.
fn read_time(value: Expr) -> Expr {
    const DATE: &str =
        r"^(\d{4}(?:-\d\d?-|/\d\d?/)\d\d?|\d\d?(?:/\d\d?/|-\d\d?-|-[A-Za-z]{3}-)\d{4})(?: |$)";
    const CLOCK: &str = r"(?i)(?:[01]?\d|2[0-3]):[0-5]?\d(?::[0-5]?\d(?:\.\d{1,6})?)?|(?:0?[1-9]|1[0-2]):[0-5]?\d(?::[0-5]?\d)? [AP]M";
    let in_any = |value: Expr, formats: &[&str]| {
        let read = |format: &&str| {
            Expr::call(
                Function::ParseTime,
                [value.clone(), text(format)],
                Type::Timestamp,
            )
        };
        Expr::call(
            Function::Coalesce,
            Vec::from_iter(formats.iter().map(read)),
            Type::Timestamp,
        )
    };
    Expr::by_macro("read_any_time", [("text", value)], |[value]| {
        let trimmed = value.clone().through(Function::TrimWhitespace);
        let date = textual(
            Function::Replace,
            [trimmed.clone().extract(text(DATE), 1), text("/"), text("-")],
        );
        let date = Expr::by_macro("read_any_date", [("text", date)], |[date]| {
            in_any(date, &["%Y-%-m-%-d", "%-m-%-d-%Y", "%-d-%b-%Y"])
        });
        let clock = trimmed.extract(text("(?s) (.*)"), 1).or_else(text("0:0"));
        let clock = Expr::by_macro("microseconds_of_day", [("text", clock)], |[clock]| {
            let formats = [
                "%-H:%-M",
                "%-H:%-M:%-S",
                "%-H:%-M:%-S.%f",
                "%-I:%-M %p",
                "%-I:%-M:%-S %p",
            ];
            let formats = formats.map(|it| format!("%Y {it}"));
            let time = Expr::concatenate([text("1970 "), clock.clone()]);
            let time = in_any(time, &formats.each_ref().map(String::as_str));
            time.microseconds().only_if(clock.matches(text(CLOCK)))
        });
        let standard = Expr::call(Function::TimeIn, [value], Type::Timestamp);
        standard.or_else(date.later(Unit::Microsecond, clock))
    })
}

fn guid(value: Expr) -> Expr {
    const DIGITS: &str = "[0-9A-F]{8}(?:-[0-9A-F]{4}){3}-[0-9A-F]{12}";
    Expr::by_macro("read_guid", [("text", value)], |[value]| {
        let value = value
            .through(Function::TrimWhitespace)
            .through(Function::Upper);
        let whole = value.extract(text(&format!(r"\A(?:{DIGITS}|\{{{DIGITS}\}})\z")), 0);
        Expr::concatenate([
            text("{"),
            textual(Function::Trim, [whole, text("{}")]),
            text("}"),
        ])
    })
}
