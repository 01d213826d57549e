//! Dates and their parts.

use rowplay_plan::{Expr, Function, Part};
use rowplay_table::Type;

use crate::{
    functions::informatica::dates::part_named,
    kernels::calendar::{DAY, DatePart, Length},
    lower::{
        Lowered,
        functions::{
            call::{Call, counted, int},
            time::{self, boundaries, days_in_month, microseconds_between, part_of, start_of},
        },
    },
};

pub(super) fn function(call: &mut Call, name: &str) -> Lowered<Option<Expr>> {
    let part = |call: &mut Call, at| call.read(at, "part of a date", part_named);
    Ok(Some(match name {
        "ADD_TO_DATE" => {
            let part = part(call, 1)?;
            call.later(part, call.arg(0), call.arg(2))?
        }
        "DATE_DIFF" => {
            let part = part(call, 2)?;
            difference(part, call.arg(1), call.arg(0))
        }
        "DATE_COMPARE" => counted(
            Function::Sign,
            [microseconds_between(call.arg(1), call.arg(0))],
        ),
        "LAST_DAY" => time::last_of_month(call.arg(0)),
        "GET_DATE_PART" => part_of(part(call, 1)?, call.arg(0)),
        "SET_DATE_PART" => {
            let part = part(call, 1)?;
            set(call, part)?
        }
        "MAKE_DATE_TIME" => {
            let mut parts = std::array::from_fn(|at| call.arg_or(at, int(0)));
            parts[6] = match parts[6].integer_value() {
                Some(nanoseconds) if nanoseconds % 1000 == 0 => int(nanoseconds / 1000),
                _ => return Err(call.nanoseconds()),
            };
            call.time_of(parts)
        }
        "SYSTIMESTAMP" | "TRUNC" => start_of(part(call, 1)?, call.arg(0)),
        "ROUND" => {
            let (part, time) = (part(call, 1)?, call.shared(0));
            let start = start_of(part, time.clone());
            let is_past_half = match part.length() {
                _ if start == time => return Ok(Some(time)),
                Length::Months(12) => time.part(Part::Month).above(int(6)),
                Length::Months(_) => time.part(Part::Day).above(int(15)),
                Length::Nanoseconds(length) => {
                    !microseconds_between(start.clone(), time).below(int(length / 2000))
                }
            };
            call.later(part, start, is_past_half.cast(Type::Integer))?
        }
        _ => return Ok(None),
    }))
}

fn difference(part: DatePart, from: Expr, to: Expr) -> Expr {
    match part.length() {
        Length::Months(1) => months(from, to),
        Length::Months(length) => months(from, to).divide(int(length)),
        Length::Nanoseconds(DAY) if (from.ty, to.ty) == (Type::Date, Type::Date) => {
            from.days_until(to)
        }
        Length::Nanoseconds(1) => microseconds_between(from, to).cast(Type::Float) * int(1000),
        Length::Nanoseconds(length) => microseconds_between(from, to).divide(int(length / 1000)),
    }
}

/// Spare days count as a share of the later date's month, or of the earlier's if that lacks its day.
fn months(from: Expr, to: Expr) -> Expr {
    let times = [
        ("t1", from.cast(Type::Timestamp)),
        ("t2", to.cast(Type::Timestamp)),
    ];
    Expr::by_macro("months_from", times, |[from, to]| {
        let end = |function| Expr::call(function, [from.clone(), to.clone()], Type::Timestamp);
        let (earlier, later) = (end(Function::Least), end(Function::Greatest));
        let lacks_the_day = earlier
            .clone()
            .part(Part::Day)
            .above(days_in_month(later.clone()));
        let days = days_in_month(lacks_the_day.choose(earlier, later));
        let into_month = |time: &Expr| {
            microseconds_between(start_of(DatePart::Month, time.clone()), time.clone())
        };
        let share = (into_month(&to) - into_month(&from)).divide(days * int(DAY / 1000));
        boundaries(DatePart::Month, from, to) + share
    })
}

fn set(call: &mut Call, part: DatePart) -> Lowered {
    use DatePart::*;
    let (time, value) = (call.shared(0), call.shared(2));
    let (part, value) = match part {
        Nanosecond => return Err(call.nanoseconds()),
        Millisecond => (Microsecond, value * int(1000)),
        _ => (part, value),
    };
    let parts = [Year, Month, Day, Hour, Minute, Second, Microsecond].map(|each| match each {
        _ if each == part => value.clone(),
        _ if each.is_time_of_day() && time.ty == Type::Date => int(0),
        _ => part_of(each, time.clone()),
    });
    Ok(call.time_of(parts))
}
