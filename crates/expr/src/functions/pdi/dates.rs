//! Dates.

use rowplay_table::{Timestamp, Type, Value};

use super::{Function, function};
use crate::{
    casts::pdi::{self, DateMask, week_of_year},
    kernels::calendar::{DatePart, DatePart::*, Length, MILLISECOND, nanoseconds},
    typing::{Call, Checked, Want::*},
};

pub(super) const FUNCTIONS: &[Function] = &[
    function(
        "Date([year, month, day, hour, minute, second, millisecond])",
        "When the run started; or the date of these parts, where January is 0; or that of one text or count of milliseconds. `new` may stand in front.",
        &[
            ("new Date()", "2020-04-05 09:30:00"),
            ("new Date(2020, 2, 0)", "2020-02-29 00:00:00"),
        ],
        new_date,
    ),
    function(
        "DATE(year, month, day)",
        "The date of these parts, where January is 1.",
        &[("DATE(2020, 2, 29)", "2020-02-29 00:00:00")],
        |call| {
            call.reads(&[Whole])?.strict(Type::Timestamp, |a| {
                Ok(Value::Timestamp(DateMask::rolled([
                    a.whole(0),
                    a.whole(1),
                    a.whole(2),
                    0,
                    0,
                    0,
                    0,
                ])?))
            })
        },
    ),
    function(
        "TODAY()",
        "The start of the day on which the run started.",
        &[("TODAY()", "2020-04-05 00:00:00")],
        |mut call| {
            call.arguments.push(call.now(false));
            moved(call, |it| it.start_of_day())
        },
    ),
    function(
        "year(date)",
        "The year.",
        &[("year(NOW())", "2020")],
        |call| part(call, |it| Year.of(it)),
    ),
    function(
        "quarter(date)",
        "The quarter, from 1 to 4.",
        &[("quarter(NOW())", "2")],
        |call| part(call, |it| Quarter.of(it)),
    ),
    function(
        "MONTH(date)",
        "The month, from 1 to 12.",
        &[("MONTH(NOW())", "4")],
        |call| part(call, |it| Month.of(it)),
    ),
    function(
        "month(date)",
        "The month as a script counts it, from 0 to 11.",
        &[("month(NOW())", "3")],
        |call| part(call, |it| Month.of(it) - 1),
    ),
    function(
        "week(date)",
        "The week of the year. Weeks start on Sunday, and the first has 1 January in it.",
        &[(r#"week("2019-12-30")"#, "1")],
        |call| part(call, |it| week_of_year(it).1),
    ),
    function(
        "WEEK_OF_YEAR_ISO8601(date)",
        "The ISO week, which starts on Monday.",
        &[("WEEK_OF_YEAR_ISO8601(NOW())", "14")],
        |call| part(call, |it| IsoWeek.of(it)),
    ),
    function(
        "YEAR_OF_DATE_ISO8601(date)",
        "The year of that week.",
        &[(r#"YEAR_OF_DATE_ISO8601("2021-01-01")"#, "2020")],
        |call| part(call, |it| it.iso_week_date().year().into()),
    ),
    function(
        "DAY_OF_YEAR(date)",
        "The day of the year.",
        &[("DAY_OF_YEAR(NOW())", "96")],
        |call| part(call, |it| DayOfYear.of(it)),
    ),
    function(
        "DAY_OF_MONTH(date)",
        "The day of the month.",
        &[("DAY_OF_MONTH(NOW())", "5")],
        |call| part(call, |it| Day.of(it)),
    ),
    function(
        "DAY_OF_WEEK(date)",
        "The weekday, where Sunday is 1.",
        &[("DAY_OF_WEEK(NOW())", "1")],
        |call| part(call, |it| Weekday.of(it)),
    ),
    function(
        ".getDay()",
        "The weekday, where Sunday is 0.",
        &[("NOW().getDay()", "0")],
        |call| part(call, |it| Weekday.of(it) - 1),
    ),
    function(
        "HOUR_OF_DAY(date)",
        "The hour.",
        &[("HOUR_OF_DAY(NOW())", "9")],
        |call| part(call, |it| Hour.of(it)),
    ),
    function(
        "MINUTE_OF_HOUR(date)",
        "The minute.",
        &[("MINUTE_OF_HOUR(NOW())", "30")],
        |call| part(call, |it| Minute.of(it)),
    ),
    function(
        "SECOND_OF_MINUTE(date)",
        "The second.",
        &[("SECOND_OF_MINUTE(NOW())", "0")],
        |call| part(call, |it| Second.of(it)),
    ),
    function(
        ".getTime()",
        "Milliseconds since 1970.",
        &[("NOW().getTime()", "1586079000000")],
        |call| part(call, pdi::milliseconds),
    ),
    function(
        "ADD_DAYS(date, days)",
        "So many days later.",
        &[("ADD_DAYS(NOW(), -5)", "2020-03-31 09:30:00")],
        |call| add(call, Day),
    ),
    function(
        "ADD_MONTHS(date, months)",
        "So many months later; a day that the new month lacks becomes its last.",
        &[(r#"ADD_MONTHS("2023-01-31", 1)"#, "2023-02-28 00:00:00")],
        |call| add(call, Month),
    ),
    function(
        "dateAdd(date, unit, amount)",
        "The same in a unit: \"y\", \"m\", \"w\", \"d\", \"hh\", \"mi\", \"ss\" or \"ms\".",
        &[(r#"dateAdd(NOW(), "hh", 2)"#, "2020-04-05 11:30:00")],
        |call| {
            let call = call.reads(&[Time, Text, Whole])?;
            let unit = call.prepare(1, unit)?;
            call.strict(Type::Timestamp, move |a| {
                Ok(Value::Timestamp(unit.get(&a)?.add(a.time(0), a.whole(2))?))
            })
        },
    ),
    function(
        "DATE_DIFF(later, earlier)",
        "How many whole days lie between the two.",
        &[(r#"DATE_DIFF(NOW(), "2020-04-03 10:00")"#, "1")],
        |call| {
            call.reads(&[Time])?.strict(Type::Integer, |a| {
                Ok(Value::Integer(between(Day, a.time(1), a.time(0))))
            })
        },
    ),
    function(
        "dateDiff(earlier, later, unit)",
        "The same in a unit of dateAdd. For years and months, how many begin.",
        &[(r#"dateDiff("2019-12-31", NOW(), "m")"#, "4")],
        |call| {
            let call = call.reads(&[Time, Time, Text])?;
            let unit = call.prepare(2, unit)?;
            call.strict(Type::Integer, move |a| {
                Ok(Value::Integer(between(
                    *unit.get(&a)?,
                    a.time(0),
                    a.time(1),
                )))
            })
        },
    ),
    function(
        "DATE_WORKING_DIFF(later, earlier)",
        "How many days from Monday to Friday there are, counting both ends.",
        &[(r#"DATE_WORKING_DIFF(NOW(), "2020-03-27")"#, "6")],
        |call| {
            call.reads(&[Time])?.strict(Type::Integer, |a| {
                let (from, to) = (a.time(0).min(a.time(1)), a.time(0).max(a.time(1)));
                let (days, first) = (between(Day, from, to) + 1, Weekday.of(from) - 1);
                let rest = (first..first + days % 7).filter(|day| !matches!(day % 7, 0 | 6));
                let count = days / 7 * 5 + rest.count() as i64;
                Ok(Value::Integer(if a.time(0) < a.time(1) {
                    -count
                } else {
                    count
                }))
            })
        },
    ),
    function(
        "REMOVE_TIME_FROM_DATE(date)",
        "The start of that day.",
        &[("REMOVE_TIME_FROM_DATE(NOW())", "2020-04-05 00:00:00")],
        |call| moved(call, |it| it.start_of_day()),
    ),
    function(
        "FIRST_DAY_OF_MONTH(date)",
        "The first of that month, at the same time.",
        &[("FIRST_DAY_OF_MONTH(NOW())", "2020-04-01 09:30:00")],
        |call| moved(call, |it| it.first_of_month()),
    ),
    function(
        "LAST_DAY_OF_MONTH(date)",
        "The last of that month, at the same time.",
        &[("LAST_DAY_OF_MONTH(NOW())", "2020-04-30 09:30:00")],
        |call| moved(call, |it| it.last_of_month()),
    ),
    function(
        "truncDate(date, level)",
        "The start of its second (0), minute (1), hour (2), day (3), month (4) or year (5).",
        &[("truncDate(NOW(), 4)", "2020-04-01 00:00:00")],
        |call| {
            call.reads(&[Time, Whole])?.strict(Type::Timestamp, |a| {
                let mut levels = (0..).zip([Second, Minute, Hour, Day, Month, Year]);
                let (_, unit) = levels
                    .find(|it| it.0 == a.whole(1))
                    .ok_or("the level is from 0 to 5")?;
                Ok(Value::Timestamp(unit.truncate(a.time(0))?))
            })
        },
    ),
];

fn new_date(call: Call) -> Checked {
    match call.arguments.len() {
        0 => Ok(call.now(false)),
        1 if !call.ty(0).is_number() => moved(call, |it| it),
        _ => call.reads(&[Whole])?.strict(Type::Timestamp, |a| {
            let mut parts = [0, 0, 1, 0, 0, 0, 0];
            (0..a.count()).for_each(|at| parts[at] = a.whole(at));
            (parts[1], parts[6]) = (
                parts[1].saturating_add(1),
                parts[6].saturating_mul(MILLISECOND),
            );
            Ok(Value::Timestamp(match a.count() {
                1 => pdi::from_milliseconds(parts[0])?,
                _ => DateMask::rolled(parts)?,
            }))
        }),
    }
}

fn part(call: Call, of: fn(Timestamp) -> i64) -> Checked {
    call.reads(&[Time])?
        .strict(Type::Integer, move |a| Ok(Value::Integer(of(a.time(0)))))
}

fn moved(call: Call, to: fn(Timestamp) -> Timestamp) -> Checked {
    call.reads(&[Time])?.strict(Type::Timestamp, move |a| {
        Ok(Value::Timestamp(to(a.time(0))))
    })
}

/// The Calculator rounds the amount.
fn add(mut call: Call, unit: DatePart) -> Checked {
    let amount = call
        .remove(1)
        .map(|it| super::conversions::convert(it, Type::Integer));
    call.arguments.extend(amount);
    call.reads(&[Time, Whole])?
        .strict(Type::Timestamp, move |a| {
            Ok(Value::Timestamp(unit.add(a.time(0), a.whole(1))?))
        })
}

pub(crate) fn unit(name: &str) -> Result<DatePart, String> {
    let units = [Year, Month, Week, Day, Hour, Minute, Second, Millisecond];
    let mut all = "y m w d hh mi ss ms".split(' ').zip(units);
    let found = all.find(|(own, _)| own.eq_ignore_ascii_case(name));
    found
        .map(|it| it.1)
        .ok_or_else(|| "the unit is y, m, w, d, hh, mi, ss or ms".into())
}

fn between(unit: DatePart, from: Timestamp, to: Timestamp) -> i64 {
    match unit.length() {
        Length::Months(_) => unit.boundaries(from, to) as i64,
        Length::Nanoseconds(length) => (nanoseconds(from, to) / i128::from(length)) as i64,
    }
}
