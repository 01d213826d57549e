//! The styles of SQL Server's `CONVERT`.

use rowplay_model::SqlDialect::SqlServer;
use rowplay_table::{Value, number_format};

use super::{
    letters,
    picture::{Fill, Picture},
};
use crate::{
    functions::{
        binary::digits,
        convert::{Conversion, Occasion, encoding::from_hex, scientific_if_long},
        overload::{BINARY, Call, Internal, Param::*, Returned, TEXT, TIMESTAMP, overload, owned},
    },
    types::SqlType,
};

pub const INTERNAL: &[Internal] = &[
    // With how many places of a second its type has: -1 for a DATETIME, and -2 for a DATE.
    (
        "write_style",
        overload(&[Time, Whole, Whole], TEXT, |a| write_date(a, false)),
    ),
    (
        "write_time_style",
        overload(&[Time, Whole, Whole], TEXT, |a| write_date(a, true)),
    ),
    (
        "write_money_style",
        overload(&[Number, Whole], TEXT, |a| {
            let format = match a.whole(1) {
                0 => "F2",
                2 | 126 => "F4",
                _ => "N2",
            };
            owned(number_format::write(a.get(0), format)?)
        }),
    ),
    (
        "write_float_style",
        overload(&[Number, Whole], TEXT, |a| write_float(a)),
    ),
    (
        "write_binary_style",
        overload(&[Binary, Whole], TEXT, |a| match a.whole(1) {
            1 => Ok(a.get(0).borrowed()),
            2 => Ok(Value::text(digits(a.text(0)))),
            _ => Err(no_style(a)),
        }),
    ),
    // With whether a failure is NULL, and whether it is for a DATETIME.
    (
        "read_style",
        overload(&[Text, Whole, Any, Any], TIMESTAMP, |a| read_date(a)),
    ),
    (
        "read_binary_style",
        overload(&[Text, Whole, Any], BINARY, |a| read_binary(a)),
    ),
];

fn no_style(args: &Call) -> String {
    no_such(args.whole(1))
}

fn no_such(style: i64) -> String {
    format!("CONVERT with style {style} is not supported for this type")
}

/// A style's formats for the day and for the time, in .NET's letters. Below 100, most have a year
/// of two digits.
fn formats(style: i64) -> Option<(&'static str, &'static str)> {
    Some(match style {
        0 | 100 => ("MMM d yyyy", " h:mmtt"),
        1 | 101 => ("MM/dd/yyyy", ""),
        2 | 102 => ("yyyy.MM.dd", ""),
        3 | 103 => ("dd/MM/yyyy", ""),
        4 | 104 => ("dd.MM.yyyy", ""),
        5 | 105 => ("dd-MM-yyyy", ""),
        6 | 106 => ("dd MMM yyyy", ""),
        7 | 107 => ("MMM dd, yyyy", ""),
        8 | 24 | 108 => ("", "HH:mm:ss"),
        9 | 109 => ("MMM d yyyy", " h:mm:ss:ftt"),
        10 | 110 => ("MM-dd-yyyy", ""),
        11 | 111 => ("yyyy/MM/dd", ""),
        12 | 112 => ("yyyyMMdd", ""),
        13 | 113 => ("dd MMM yyyy", " HH:mm:ss:f"),
        14 | 114 => ("", "HH:mm:ss:f"),
        20 | 120 => ("yyyy-MM-dd", " HH:mm:ss"),
        21 | 25 | 121 => ("yyyy-MM-dd", " HH:mm:ss.f"),
        22 => ("MM/dd/yyyy", " h:mm:ss tt"),
        23 => ("yyyy-MM-dd", ""),
        126 | 127 => ("yyyy-MM-dd", "THH:mm:ss.f"),
        _ => return None,
    })
}

fn has_short_year(style: i64) -> bool {
    matches!(style, 1..=7 | 10..=12 | 22)
}

fn write_date(args: &Call, is_time_alone: bool) -> Returned {
    let (time, style, places) = (args.time(0), args.whole(1), args.whole(2));
    let has_fraction = places != 0 && (style < 126 || time.subsec_nanosecond() != 0);
    let picture = args.prepared(
        &[&style.to_string(), if has_fraction { "f" } else { "" }],
        || picture(style, places, has_fraction, is_time_alone),
    )?;
    owned(picture.write(time))
}

/// `places` is as for `write_style`.
pub fn picture(
    style: i64,
    places: i64,
    has_fraction: bool,
    is_time_alone: bool,
) -> Result<Picture, String> {
    let (day, clock) = formats(style).ok_or_else(|| no_such(style))?;
    let day = day.replace("yyyy", if has_short_year(style) { "yy" } else { "yyyy" });
    let fraction = match places {
        _ if !has_fraction => String::new(),
        ..0 => format!("{}fff", if clock.contains(":f") { ':' } else { '.' }),
        _ => format!(".{}", "f".repeat(places.min(7) as usize)),
    };
    let clock = clock.replace(":f", ".f").replace(".f", &fraction);
    match () {
        _ if is_time_alone && clock.is_empty() => Err(no_such(style)),
        _ if is_time_alone => letters::dotnet(clock.trim_start_matches([' ', 'T']), Fill::Nothing),
        _ if places == -2 && !day.is_empty() => letters::dotnet(&day, Fill::Spaces),
        _ => letters::dotnet(&(day + &clock), Fill::Spaces),
    }
}

fn write_float(args: &Call) -> Returned {
    let places = match args.whole(1) {
        1 => 7,
        2 | 126 => 15,
        3 => 16,
        _ => return owned(scientific_if_long(args.float(0), Some(6), "e+000")),
    };
    let scientific = format!("{:.places$e}", args.float(0));
    let (mantissa, power) = scientific.split_once('e').unwrap_or_default();
    owned(format!(
        "{mantissa}e{:+04}",
        power.parse::<i32>().unwrap_or(0)
    ))
}

fn is_set(args: &Call, at: usize) -> bool {
    *args.get(at) == Value::Boolean(true)
}

/// A style only says in which order three numbers stand, and how long the year is.
fn read_date(args: &Call) -> Returned {
    let (text, style) = (args.text(0).trim(), args.whole(1));
    let (order, _) = formats(style).ok_or_else(|| no_style(args))?;
    let (day, clock) = text.split_at(text.find([' ', 'T']).unwrap_or(text.len()));
    let mut numbers = Vec::from_iter(day.split(['/', '-', '.']));
    if style == 12
        && let [all] = numbers[..]
        && all.len() == 6
        && all.is_ascii()
    {
        numbers = vec![&all[..2], &all[2..4], &all[4..]];
    }
    let is_number = |it: &&str| it.bytes().all(|byte| byte.is_ascii_digit());
    let ordered = match (&numbers[..], order.as_bytes()) {
        _ if !numbers.iter().all(is_number) || clock.starts_with('T') => None,
        // To a DATETIME, even a date that starts with its year has the day before the month.
        (&[year, day, month], [b'd', ..])
            if year.len() == 4 && is_set(args, 3) && args.dialect() == SqlServer =>
        {
            Some([year, month, day])
        }
        (&[year, _, _], _) if year.len() == 4 => None,
        (&[year, month, day], [b'y', ..]) => Some([year, month, day]),
        (&[day, month, year], [b'd', ..]) | (&[month, day, year], _) => Some([year, month, day]),
        _ => None,
    };
    let unread = || match is_set(args, 2) {
        true => Ok(Value::Null),
        false => Err(format!(
            "{} is not a date in style {style}",
            args.get(0).quoted()
        )),
    };
    let text = match ordered {
        Some([year, ..])
            if (year.len() <= 2) != has_short_year(style)
                && style % 100 != 0
                && args.dialect() == SqlServer =>
        {
            return unread();
        }
        Some([year, month, day]) => format!("{month}/{day}/{year}{clock}"),
        None => text.into(),
    };
    let dialect = if ordered.is_some() {
        SqlServer
    } else {
        args.dialect()
    };
    let (from, to, occasion) = (SqlType::TEXT, SqlType::TIMESTAMP, Occasion::TryCast);
    match (Conversion {
        from,
        to,
        occasion,
        dialect,
    })
    .apply(Value::text(text))?
    {
        Value::Null => unread(),
        time => Ok(time),
    }
}

fn read_binary(args: &Call) -> Returned {
    let digits = match args.whole(1) {
        1 => args.text(0).strip_prefix("0x"),
        2 => Some(args.text(0)),
        _ => return Err(no_style(args)),
    };
    match digits
        .filter(|it| it.len() % 2 == 0)
        .and_then(|it| from_hex(it).ok())
    {
        Some(bytes) => owned(bytes),
        None if is_set(args, 2) => Ok(Value::Null),
        None => Err(format!(
            "{} is not hexadecimal in style {}",
            args.get(0).quoted(),
            args.whole(1)
        )),
    }
}
