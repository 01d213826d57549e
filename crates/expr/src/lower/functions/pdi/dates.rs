//! Dates.

use rowplay_plan::{Expr, Function, Part, Unit};
use rowplay_table::{Type, Value};

use super::{conversions::from_milliseconds, loose};
use crate::{
    functions::pdi::dates::unit,
    kernels::calendar::{DatePart, Length},
    lower::{
        Lowered,
        functions::{
            call::{Call, int, text},
            time::{boundaries, last_of_month, microseconds_between, padded, start_of},
        },
    },
};

pub(super) fn function(call: &mut Call, name: &str) -> Lowered<Option<Expr>> {
    let time = call.arg(0);
    Ok(Some(match name {
        "Date" if time.ty.is_time() => time,
        "Date" if call.count() == 1 => from_milliseconds(call, time),
        "Date" | "DATE" => {
            let mut parts: [Expr; 7] =
                std::array::from_fn(|at| call.arg_or(at, int((at == 2).into())));
            parts[1] = parts[1].clone() + int((name == "Date").into());
            parts[6] = parts[6].clone() * int(1000);
            parts[0] = call.shared(0);
            let year = padded(parts[0].clone(), 4);
            let message = Expr::concatenate([text("there is no date "), year, text("-01-01")]);
            call.fail(!parts[0].clone().between(1, 9999), message);
            call.within_years(rolled(parts))
        }
        "year" => time.part(Part::Year),
        "quarter" => time.part(Part::Quarter),
        "MONTH" => time.part(Part::Month),
        "month" => time.part(Part::Month) - int(1),
        "week" => week_of_year(time).1,
        "WEEK_OF_YEAR_ISO8601" => time.part(Part::IsoWeek),
        "YEAR_OF_DATE_ISO8601" => time.part(Part::IsoYear),
        "DAY_OF_YEAR" => time.part(Part::DayOfYear),
        "DAY_OF_MONTH" => time.part(Part::Day),
        "DAY_OF_WEEK" => time.part(Part::Weekday),
        ".getDay" => time.part(Part::Weekday) - int(1),
        "HOUR_OF_DAY" => time.part(Part::Hour),
        "MINUTE_OF_HOUR" => time.part(Part::Minute),
        "SECOND_OF_MINUTE" => time.part(Part::Second),
        ".getTime" => loose::milliseconds(time),
        "ADD_DAYS" => call.later(DatePart::Day, time, call.arg(1))?,
        "ADD_MONTHS" => call.later(DatePart::Month, time, call.arg(1))?,
        "dateAdd" => {
            let unit = call.read(1, "unit", unit)?;
            call.later(unit, time, call.arg(2))?
        }
        "DATE_DIFF" => between(DatePart::Day, call.arg(1), time),
        "dateDiff" => between(call.read(2, "unit", unit)?, time, call.arg(1)),
        "DATE_WORKING_DIFF" => working_days(call.arg(1), time),
        "TODAY" | "REMOVE_TIME_FROM_DATE" => start_of(DatePart::Day, time),
        "FIRST_DAY_OF_MONTH" => call
            .shared(0)
            .later(Unit::Day, int(1) - call.arg(0).part(Part::Day)),
        "LAST_DAY_OF_MONTH" => last_of_month(time),
        "truncDate" => {
            use DatePart::*;
            match call.fixed(1, "level")? {
                Value::Integer(level @ 0..=5) => start_of(
                    [Second, Minute, Hour, Day, Month, Year][level as usize],
                    time,
                ),
                _ => return Err(call.refusal("has a level that is not from 0 to 5")),
            }
        }
        _ => return Ok(None),
    }))
}

/// The week's year and its number. Weeks start on Sunday, and the first has 1 January in it.
pub(super) fn week_of_year(time: Expr) -> (Expr, Expr) {
    let saturday = Expr::by_macro("saturday_of", [("t", time)], |[time]| {
        time.clone()
            .later(Unit::Day, int(7) - time.part(Part::Weekday))
    });
    let week = (saturday.clone().part(Part::DayOfYear) + int(6)).divide_whole(int(7));
    (saturday.part(Part::Year), week)
}

/// As [`Expr::make_time`], but a part that is too large carries into the next.
pub(super) fn rolled([year, rest @ ..]: [Expr; 7]) -> Expr {
    use Unit::*;
    let start = Expr::call(Function::MakeDate, [year, int(1), int(1)], Type::Date);
    let units = [
        (Month, 1),
        (Day, 1),
        (Hour, 0),
        (Minute, 0),
        (Second, 0),
        (Microsecond, 0),
    ];
    let later =
        |time: Expr, ((unit, first), amount): (_, Expr)| time.later(unit, amount - int(first));
    units.into_iter().zip(rest).fold(start, later)
}

fn between(unit: DatePart, from: Expr, to: Expr) -> Expr {
    match unit.length() {
        Length::Months(_) => boundaries(unit, from, to),
        _ if unit == DatePart::Day && (from.ty, to.ty) == (Type::Date, Type::Date) => {
            from.days_until(to)
        }
        Length::Nanoseconds(length) => {
            microseconds_between(from, to).divide_whole(int(length / 1000))
        }
    }
}

fn working_days(from: Expr, to: Expr) -> Expr {
    let times = [
        ("t1", from.cast(Type::Timestamp)),
        ("t2", to.cast(Type::Timestamp)),
    ];
    Expr::by_macro("working_days", times, |[from, to]| {
        let first = Expr::call(Function::Least, [from.clone(), to.clone()], Type::Timestamp);
        let first = first.part(Part::Weekday) - int(1);
        let days = between(DatePart::Day, from.clone(), to.clone()).through(Function::Abs) + int(1);
        // Of so many days from a Sunday on, all but the Sundays and the Saturdays.
        let since_sunday = |days: Expr| {
            Expr::by_macro("weekdays_among", [("n", days)], |[days]| {
                days.clone()
                    - (days.clone() + int(6)).divide_whole(int(7))
                    - days.divide_whole(int(7))
            })
        };
        let count = since_sunday(first.clone() + days) - since_sunday(first);
        count * to.below(from).choose(int(-1), int(1))
    })
}
