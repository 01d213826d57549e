//! Functions that give the start of the day, month or other unit that a date is in, or is near.

use rowplay_expr::kernels::calendar::{self, DatePart as Part, Length};
use rowplay_model::SqlDialect::{self, *};
use rowplay_table::{Timestamp, Type, Value};

use super::{
    parts::{Field, unit},
    unit::{ISO_WEEKS, date_part, week},
};
use crate::{
    declaration::declare,
    functions::overload::{Call, FIRST, Function, Operand, Overload, Param::*, overload},
    types::SqlType,
};

pub const FUNCTIONS: &[Function] = &[
    declare(
        "DATETRUNC(unit, date)",
        "The start of the day, month or other unit that the date is in.",
        &[overload(
            &[DatePart, Time],
            |args, _| args[1].ty,
            |a| unit(a)?.truncate(a.time(1)).map(Value::Timestamp),
        )],
    ),
    declare(
        "DATE_TRUNC(unit, date)",
        "The start of the day, month or other unit that the date is in.",
        &[overload(
            &[Text, Time],
            |args, dialect| match (args[1].ty.base, dialect) {
                (Type::Date, PostgreSql) => SqlType::TIMESTAMP,
                _ => args[1].ty,
            },
            |a| match Field::of(a)? {
                Field::Part(part) => part.truncate(a.time(1)).map(Value::Timestamp),
                _ => Err(format!(
                    "DATE_TRUNC to {} is not supported",
                    a.get(0).quoted()
                )),
            },
        )],
    ),
];

/// Declared with the `TRUNC` of numbers.
pub const TRUNC: Overload = overload(&[Time, Text], truncated_type, |a| {
    Unit::of(a)?.truncate(a.time(0)).map(Value::Timestamp)
})
.optional(1);

/// Declared with the `ROUND` of numbers.
pub const ROUND: Overload = overload(&[Time, Text], truncated_type, |a| {
    Unit::of(a)?.round(a.time(0)).map(Value::Timestamp)
})
.optional(1);

/// One of Oracle's.
#[derive(Clone, Copy)]
enum Unit {
    Plain(Part),
    /// Seven days, counted from the start of the year or the month.
    WeekOf(Part),
    IsoYear,
}

impl Unit {
    fn named(name: &str) -> Result<Unit, String> {
        Ok(Unit::Plain(match name.to_lowercase().as_str() {
            "ww" => return Ok(Unit::WeekOf(Part::Year)),
            "w" => return Ok(Unit::WeekOf(Part::Month)),
            "iyyy" | "iyy" | "iy" | "i" => return Ok(Unit::IsoYear),
            "y" | "yyy" | "syyyy" | "syear" | "rr" | "rrrr" => Part::Year,
            "rm" => Part::Month,
            "day" | "dy" | "d" => Part::Week,
            "ddd" | "j" => Part::Day,
            "hh12" => Part::Hour,
            _ => date_part(name)?,
        }))
    }

    fn of(args: &Call) -> Result<Unit, String> {
        let name = args.text_or(1, "DD");
        args.prepared(&[name], || Unit::named(name)).map(|it| *it)
    }

    fn truncate(self, time: Timestamp) -> Result<Timestamp, String> {
        match self {
            Unit::Plain(part) => part.truncate(time),
            Unit::WeekOf(part) => {
                let start = part.truncate(time)?;
                Part::Week.add(start, Part::Day.boundaries(start, time) as i64 / 7)
            }
            Unit::IsoYear => {
                Part::IsoWeek.truncate(calendar::date(week(time, ISO_WEEKS).0, 1, 4)?.into())
            }
        }
    }

    /// Months turn on their 16th day.
    fn round(self, time: Timestamp) -> Result<Timestamp, String> {
        let part = match self {
            Unit::Plain(part) => part,
            Unit::WeekOf(_) => Part::Week,
            Unit::IsoYear => return Err("ROUND to an ISO year is not supported".into()),
        };
        let start = self.truncate(time)?;
        let middle = match part.length() {
            Length::Months(months) => {
                Part::Day.add(Part::Month.add(start, months / 2)?, months % 2 * 15)?
            }
            Length::Nanoseconds(length) => Part::Nanosecond.add(start, length / 2)?,
        };
        part.add(start, (time >= middle).into())
    }
}

/// The part that one of Oracle's units is, if it is a plain one.
pub fn truncated_part(unit: &str) -> Option<Part> {
    match Unit::named(unit) {
        Ok(Unit::Plain(part)) => Some(part),
        _ => None,
    }
}

fn truncated_type(args: &[Operand], dialect: SqlDialect) -> SqlType {
    match args
        .get(1)
        .map_or(Some("DD"), Operand::as_text)
        .map(Unit::named)
    {
        Some(Ok(Unit::Plain(part))) if part.is_time_of_day() => FIRST(args, dialect),
        Some(_) => SqlType::DATE,
        None => FIRST(args, dialect),
    }
}
