//! Dates and their parts.

use std::array;

use rowplay_table::{Timestamp, Type, Value};

use super::Function;
use crate::{
    kernels::{
        calendar::{self, DAY, DatePart, Length, nanoseconds, time_as},
        numbers::finite,
    },
    typing::{Call, Checked, Want::*},
};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        signature: "ADD_TO_DATE(date, part, amount)",
        help: "Adds years, months, days and so on; a day that the new month lacks becomes \
               its last.",
        examples: &[
            (
                "ADD_TO_DATE(TO_DATE('2023-01-31', 'YYYY-MM-DD'), 'MM', 1)",
                "2023-02-28",
            ),
            ("ADD_TO_DATE(SYSDATE, 'HH', -10)", "2020-04-04 23:30:00"),
        ],
        build: |call| change(call, DatePart::add),
    },
    Function {
        signature: "DATE_DIFF(later, earlier, part)",
        help: "The first date minus the second, with a fraction; spare days count as a share of \
               the later date's month, or of the earlier's if that month lacks its day.",
        examples: &[
            (
                "DATE_DIFF(TO_DATE('03/02/2020 12:00:00'), TO_DATE('02/28/2020'), 'DD')",
                "3.5",
            ),
            (
                "DATE_DIFF(TO_DATE('04/16/2020'), TO_DATE('01/01/2020'), 'MM')",
                "3.5",
            ),
        ],
        build: |call| {
            let call = call.takes(&[Time, Time, Text])?;
            let part = call.prepare(2, part_named)?;
            call.strict(Type::Float, move |a| {
                let (to, from) = (a.time(0), a.time(1));
                finite(match part.get(&a)?.length() {
                    Length::Months(length) => months(from, to) / length as f64,
                    Length::Nanoseconds(length) => in_units(nanoseconds(from, to), length),
                })
            })
        },
    },
    Function {
        signature: "DATE_COMPARE(first, second)",
        help: "-1 if the first date is earlier, 0 if they are equal, and 1 if it is later.",
        examples: &[("DATE_COMPARE(TO_DATE('01/01/1997'), SYSDATE)", "-1")],
        build: |call| {
            call.takes(&[Time])?.strict(Type::Integer, |a| {
                Ok(Value::Integer(a.time(0).cmp(&a.time(1)) as i64))
            })
        },
    },
    Function {
        signature: "LAST_DAY(date)",
        help: "The last day of the month, at the same time of day.",
        examples: &[(
            "LAST_DAY(TO_DATE('2024-02-10', 'YYYY-MM-DD'))",
            "2024-02-29",
        )],
        build: |call| {
            let ty = call.ty(0);
            call.takes(&[Time])?
                .strict(ty, move |a| Ok(time_as(ty, a.time(0).last_of_month())))
        },
    },
    Function {
        signature: "GET_DATE_PART(date, part)",
        help: "The year, the month, the day of the month and so on, as a number.",
        examples: &[("GET_DATE_PART(SYSDATE, 'MM')", "4")],
        build: |call| {
            let call = call.takes(&[Time, Text])?;
            let part = call.prepare(1, part_named)?;
            call.strict(Type::Integer, move |a| {
                Ok(Value::Integer(part.get(&a)?.of(a.time(0))))
            })
        },
    },
    Function {
        signature: "SET_DATE_PART(date, part, value)",
        help: "The date with one part changed; the row fails if there is no such date.",
        examples: &[("SET_DATE_PART(SYSDATE, 'DD', 30)", "2020-04-30 09:30:00")],
        build: |call| change(call, set),
    },
    Function {
        signature: "MAKE_DATE_TIME(year, month, day [, hour [, minute [, second [, nanosecond]]]])",
        help: "The date with these parts.",
        examples: &[
            ("MAKE_DATE_TIME(2002, 10, 27)", "2002-10-27"),
            ("MAKE_DATE_TIME(2002, 10, 27, 8, 36)", "2002-10-27 08:36:00"),
        ],
        build: |call| {
            let ty = if call.arguments.len() == 3 {
                Type::Date
            } else {
                Type::Timestamp
            };
            call.takes(&[Whole])?.strict(ty, move |a| {
                Ok(time_as(
                    ty,
                    calendar::timestamp(array::from_fn(|at| a.whole(at)))?,
                ))
            })
        },
    },
    Function {
        signature: "SYSTIMESTAMP([precision])",
        help: "When the run started, as is `SYSDATE`; cut to a part such as `'SS'` if one \
               is given.",
        examples: &[("SYSTIMESTAMP()", "2020-04-05 09:30:00")],
        build: |call| {
            let mut call = call.takes(&[Text])?.or_default(0, Value::text("US"));
            let now = call.now(false);
            call.arguments.insert(0, now);
            truncate(call)
        },
    },
];

/// The parts that make up a date, in order.
const PARTS: [DatePart; 7] = {
    use DatePart::*;
    [Year, Month, Day, Hour, Minute, Second, Nanosecond]
};

pub(crate) fn part_named(name: &str) -> Result<DatePart, String> {
    Ok(match name.to_ascii_uppercase().as_str() {
        "Y" | "YY" | "YYY" | "YYYY" | "RR" => DatePart::Year,
        "MM" | "MON" | "MONTH" => DatePart::Month,
        "D" | "DD" | "DDD" | "DY" | "DAY" | "J" => DatePart::Day,
        "HH" | "HH12" | "HH24" => DatePart::Hour,
        "MI" => DatePart::Minute,
        "SS" => DatePart::Second,
        "MS" => DatePart::Millisecond,
        "US" => DatePart::Microsecond,
        "NS" => DatePart::Nanosecond,
        _ => {
            let name = Value::text(name).quoted();
            return Err(format!(
                "{name} is no part of a date; the parts are YYYY, MM, DD, HH, MI, SS, MS, US and NS"
            ));
        }
    })
}

type NewTime = Result<Timestamp, String>;

/// A function of a date, a part and a number. A date gains a time only if the part may need one.
fn change(call: Call, how: fn(DatePart, Timestamp, i64) -> NewTime) -> Checked {
    let call = call.takes(&[Time, Text, Whole])?;
    let part = call.prepare(1, part_named)?;
    let ty = match part.constant() {
        Some(part) if !part.is_time_of_day() && call.ty(0) != Type::Timestamp => Type::Date,
        _ => Type::Timestamp,
    };
    call.strict(ty, move |a| {
        Ok(time_as(ty, how(*part.get(&a)?, a.time(0), a.whole(2))?))
    })
}

pub(super) fn truncate(call: Call) -> Checked {
    align(call, DatePart::truncate)
}

pub(super) fn round(call: Call) -> Checked {
    align(call, |part, time| {
        let start = part.truncate(time)?;
        let past_half = match part.length() {
            Length::Months(12) => time.month() > 6,
            Length::Months(_) => time.day() > 15,
            Length::Nanoseconds(length) => nanoseconds(start, time) * 2 >= i128::from(length),
        };
        part.add(start, past_half.into())
    })
}

fn align(call: Call, how: fn(DatePart, Timestamp) -> NewTime) -> Checked {
    let call = call.takes(&[Time, Text])?.or_default(1, Value::text("DD"));
    let (ty, part) = (call.ty(0), call.prepare(1, part_named)?);
    call.strict(ty, move |a| {
        Ok(time_as(ty, how(*part.get(&a)?, a.time(0))?))
    })
}

fn set(part: DatePart, time: Timestamp, value: i64) -> NewTime {
    let (part, value) = match part.length() {
        Length::Nanoseconds(length) if part > DatePart::Second => {
            (DatePart::Nanosecond, value.saturating_mul(length))
        }
        _ => (part, value),
    };
    calendar::timestamp(PARTS.map(|each| if each == part { value } else { each.of(time) }))
}

fn months(from: Timestamp, to: Timestamp) -> f64 {
    let (earlier, later) = (from.min(to), from.max(to));
    // As a share of February, the 30 days before January 31 would be more than a month.
    let lacks_the_day = earlier.day() > later.days_in_month();
    let month = i64::from(if lacks_the_day { earlier } else { later }.days_in_month()) * DAY;
    let (whole, rest) = calendar::months_between(from, to);
    whole as f64 + in_units(rest, month)
}

/// Divides in two steps, so that a whole result is exact however large.
fn in_units(nanoseconds: i128, unit: i64) -> f64 {
    let (whole, rest) = (
        nanoseconds / i128::from(unit),
        nanoseconds % i128::from(unit),
    );
    whole as f64 + rest as f64 / unit as f64
}
