//! The functions that take a format.

pub mod letters;
mod number;
pub mod picture;
mod read;
pub mod style;

use std::rc::Rc;

use rowplay_model::SqlDialect::{self, *};
use rowplay_table::{Timestamp, Value, number_format};

use super::{
    convert::to_text,
    overload::{
        Call, DATE, DECIMAL, Function, NATIONAL, Operand, Param::*, Returned, TEXT, overload, owned,
    },
    time,
};
use crate::{
    declaration::{declare, declare_with_aliases},
    types::SqlType,
};
use picture::{Fill, Picture, Piece};
use read::{Reader, Unread};

pub const FUNCTIONS: &[Function] = &[
    declare(
        "TO_CHAR(value [, format])",
        "A date or a number as text, in a format such as 'YYYY-MM-DD'.",
        &[
            overload(&[Text], TEXT, |a| Ok(a.get(0).borrowed())).of(&[Oracle]),
            overload(&[Any], TEXT, |a| plain_text(a)).of(&[Standard, SqlServer, PostgreSql, MySql]),
            overload(&[Time, Text], TEXT, |a| owned(oracle(a)?.write(a.time(0)))),
            overload(&[Number, Text], TEXT, |a| number::write(a)),
        ],
    ),
    declare(
        "TO_DATE(text [, format])",
        "Reads a date, in a format such as 'DD/MM/YYYY'.",
        &[
            overload(&[Time], DATE, |a| Ok(Value::Date(a.time(0).date()))),
            overload(&[Text, Text], read_type, |a| {
                let time = read(a)?;
                Ok(if a.dialect() == PostgreSql {
                    Value::Date(time.date())
                } else {
                    Value::Timestamp(time)
                })
            }),
        ],
    ),
    declare(
        "TO_TIMESTAMP(text [, format])",
        "Reads a date and a time. A number counts seconds since 1970 began.",
        &[
            overload(&[Time], time::fine_type, |a| {
                Ok(Value::Timestamp(a.time(0)))
            }),
            overload(&[Number], time::fine_type, time::from_unix_time),
            overload(&[Text, Text], time::fine_type, |a| {
                read(a).map(Value::Timestamp)
            }),
        ],
    ),
    declare(
        "TO_NUMBER(text [, format])",
        "Reads a number.",
        &[overload(&[Text, Text], DECIMAL, |a| number::read(a)).optional(1)],
    ),
    declare(
        "FORMAT(value, format_or_places [, culture, ...])",
        "A date or a number as text, in a format such as 'yyyy-MM-dd' or 'N2', or with so many places.",
        &[
            overload(&[Time, Text, Text], NATIONAL, |a| {
                check_culture(a)?;
                let picture =
                    a.prepared(&[a.text(1)], || letters::dotnet(a.text(1), Fill::Nothing))?;
                owned(picture.write(a.time(0)))
            })
            .optional(1),
            overload(&[Number, Text, Text], NATIONAL, |a| {
                check_culture(a)?;
                owned(number_format::write(a.get(0), a.text(1))?)
            })
            .optional(1),
            overload(&[Number, Whole, Text], TEXT, |a| with_places(a)).optional(1),
            overload(&[Number, Whole, Text], TEXT, |a| with_places(a))
                .optional(1)
                .of(&[MySql]),
            overload(&[Text, Shown], TEXT, |a| fill_in(a))
                .variadic()
                .taking_nulls()
                .of(&[PostgreSql]),
        ],
    ),
    declare(
        "STR(number [, length [, places]])",
        "A number as text, with spaces before it up to a length of 10, or another.",
        &[overload(&[Number, Whole, Whole], TEXT, |a| right_aligned(a)).optional(2)],
    ),
    declare_with_aliases(
        "DATE_FORMAT(date, format)",
        "TIME_FORMAT",
        "A date as text, in a format such as '%Y-%m-%d'.",
        &[overload(&[Clock, Text], TEXT, |a| {
            owned(mysql(a)?.write(a.time(0)))
        })],
    ),
    declare(
        "FROM_UNIXTIME(seconds [, format])",
        "The date and time so many seconds after 1970 began, or its text in a format.",
        &[
            overload(&[Number], time::fine_type, time::from_unix_time),
            overload(&[Number, Text], TEXT, |a| match time::from_unix_time(a)? {
                Value::Timestamp(time) => owned(mysql(a)?.write(time)),
                other => Ok(other),
            }),
        ],
    ),
    declare(
        "STR_TO_DATE(text, format)",
        "Reads a date, in a format such as '%d/%m/%Y', or gives NULL.",
        &[overload(&[Text, Text], mysql_type, |a| read_mysql(a))],
    ),
];

fn plain_text(args: &Call) -> Returned {
    match args.get(0) {
        Value::Decimal(decimal) => owned(decimal.normalized().to_string()),
        other => owned(to_text(
            other.borrowed(),
            SqlType::plain(other.ty()),
            args.dialect(),
        )?),
    }
}

fn oracle(args: &Call) -> Result<Rc<Picture>, String> {
    args.prepared(&[args.text(1)], || {
        letters::oracle(args.text(1), args.dialect())
    })
}

fn mysql(args: &Call) -> Result<Rc<Picture>, String> {
    args.prepared(&[args.text(1)], || letters::mysql(args.text(1)))
}

fn read_type(args: &[Operand], dialect: SqlDialect) -> SqlType {
    let picture = args[1]
        .as_text()
        .and_then(|it| letters::oracle(it, dialect).ok());
    match dialect {
        _ if picture.is_some_and(|it| !it.has_time()) => SqlType::DATE,
        PostgreSql => SqlType::DATE,
        Oracle => time::usual_type(args, dialect),
        _ => SqlType::TIMESTAMP,
    }
}

fn mysql_type(args: &[Operand], _: SqlDialect) -> SqlType {
    match args[1].as_text().and_then(|it| letters::mysql(it).ok()) {
        Some(picture) if !picture.has_time() => SqlType::DATE,
        Some(picture) if !picture.0.iter().any(Piece::is_of_date) => SqlType::TIME,
        _ => SqlType::TIMESTAMP,
    }
}

fn why_unread(args: &Call, unread: Unread) -> String {
    let (text, format) = (args.get(0).quoted(), args.text(1));
    match unread {
        Unread::Mismatch => format!("{text} does not match the date format {format}"),
        Unread::NoSuchDate => format!("{text}, read as {format}, is a date that does not exist"),
        Unread::Unsupported(what) => {
            format!("{text}, read as {format}, is {what}, which is not supported")
        }
    }
}

fn read(args: &Call) -> Result<Timestamp, String> {
    let read = Reader::new(args.session, args.text(0), false).read(&*oracle(args)?);
    read.map_err(|unread| why_unread(args, unread))
}

fn read_mysql(args: &Call) -> Returned {
    let picture = mysql(args)?;
    match Reader::new(args.session, args.text(0), true).read(&picture) {
        _ if args.text(0).trim().is_empty() => Ok(Value::Null),
        Ok(time) if picture.0.iter().any(Piece::is_of_date) => Ok(Value::Timestamp(time)),
        Ok(time) => time::time_of_day(time),
        Err(unread @ Unread::Unsupported(_)) => Err(why_unread(args, unread)),
        Err(_) => Ok(Value::Null),
    }
}

fn check_culture(args: &Call) -> Result<(), String> {
    let is_it = |name: &&str| args.text_or(2, "en-us").eq_ignore_ascii_case(name);
    match ["en-us", "en_us", "en"].iter().any(is_it) {
        true => Ok(()),
        false => Err(format!(
            "the culture {} is not supported; only en-US is",
            args.get(2).quoted()
        )),
    }
}

/// MySQL's `FORMAT`.
fn with_places(args: &Call) -> Returned {
    check_culture(args)?;
    owned(number_format::write(
        args.get(0),
        &format!("N{}", args.whole(1).clamp(0, 30)),
    )?)
}

/// PostgreSQL's `FORMAT`.
fn fill_in(args: &Call) -> Returned {
    let (mut all, mut rest, mut values) = (String::new(), args.text(0).chars(), args.0[1..].iter());
    while let Some(c) = rest.next() {
        match (c == '%').then(|| rest.next()) {
            None | Some(Some('%')) => all.push(c),
            Some(Some('s')) => all.extend(
                values
                    .next()
                    .ok_or("FORMAT has too few arguments")?
                    .as_text(),
            ),
            Some(_) => return Err("only %s and %% are supported in FORMAT".into()),
        }
    }
    Ok(if args.get(0).is_null() {
        Value::Null
    } else {
        Value::text(all)
    })
}

/// SQL Server's `STR` gives up places to stay within its length, and then writes stars.
fn right_aligned(args: &Call) -> Returned {
    let (Ok(length @ 1..=8_000), Ok(places)) = (
        usize::try_from(args.whole_or(1, 10)),
        u8::try_from(args.whole(2).min(16)),
    ) else {
        return Ok(Value::Null);
    };
    let number = args.float(0);
    // It works in floats, but rounds an exact half away from zero.
    let away = if number < 0.0 {
        f64::next_down
    } else {
        f64::next_up
    };
    let written = |places: u8| {
        let is_half = (number * 2_f64.powi(i32::from(places) + 1)).abs() % 2.0 == 1.0;
        format!(
            "{:length$.*}",
            places.into(),
            if is_half { away(number) } else { number }
        )
    };
    let fitting = (0..=places)
        .rev()
        .map(written)
        .find(|text| text.len() == length);
    owned(fitting.unwrap_or_else(|| "*".repeat(length)))
}
