//! Made-up rows. Columns that share a clue get the same value in the same row, so keys match.

use jiff::{ToSpan, civil::Date};
use rowplay_table::{DateFormat, Type};

use super::clues::{Clue, Clues};
use crate::draft::Column;

pub const ROWS: usize = 6;

const WORDS: [(&str, [&str; ROWS]); 6] = [
    (
        "mail",
        [
            "ann@example.com",
            "bo@example.com",
            "cy@example.com",
            "di@example.com",
            "ed@example.com",
            "flo@example.com",
        ],
    ),
    ("city", ["Oslo", "Lima", "Pune", "Cork", "Kobe", "Lyon"]),
    (
        "country",
        ["Norway", "Peru", "India", "Ireland", "Japan", "France"],
    ),
    ("first", ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"]),
    ("last", ["Berg", "Cruz", "Rao", "Ryan", "Sato", "Roux"]),
    (
        "phone",
        [
            "5550101", "5550102", "5550103", "5550104", "5550105", "5550106",
        ],
    ),
];

/// What its values look like, even in a text column.
pub fn look(clue: &Clue) -> Type {
    let texts = || clue.tests.iter().map(|(_, value)| value);
    let has = |parts: &str| parts.split(' ').any(|it| clue.name.contains(it));
    let ends = |parts: &str| parts.split(' ').any(|it| clue.name.ends_with(it));
    match clue.ty {
        _ if clue.mask.is_some() => Type::Date,
        Some(ty) => ty,
        None if texts().any(|it| day(it).is_some()) => Type::Date,
        None if texts().any(|it| it.parse::<f64>().is_err()) => Type::TEXT,
        None if ends("id key _sk _no number num year qty quantity count _age")
            || clue.name.starts_with("id_") =>
        {
            Type::Integer
        }
        None if has("date dob") && !has("update_ updated validate")
            || has("_date")
            || ends("_dt _at time")
            || clue.name.starts_with("dt_") =>
        {
            Type::Date
        }
        None if has("amount price cost salary total sales revenue discount") => Type::DECIMAL,
        None => Type::TEXT,
    }
}

/// Its own type, or else the likeliest.
pub fn type_of(column: &Column, clues: &Clues) -> Type {
    let likely = |clue: &Clue| match clue.ty {
        _ if clue.mask.is_some() || !clue.examples.is_empty() => Type::TEXT,
        None if clue.has_text => Type::TEXT,
        _ => look(clue),
    };
    column
        .ty
        .or(clues.get(&column.name).map(likely))
        .unwrap_or(Type::TEXT)
}

/// As many rows as the columns' conditions need, and at least [`ROWS`].
pub fn row_count(columns: &[Column], clues: &Clues) -> usize {
    let clues = columns.iter().filter_map(|it| clues.get(&it.name));
    clues.map(|it| wanted(it).len() + 1).fold(ROWS, usize::max)
}

/// With `gaps`, the last row has NULL where the pipeline tests for that.
pub fn column(column: &Column, clues: &Clues, count: usize, gaps: bool) -> Vec<String> {
    let blank = Clue {
        name: column.name.to_lowercase(),
        ..Clue::default()
    };
    let (mut clue, ty) = (
        clues.get(&column.name).cloned().unwrap_or(blank),
        type_of(column, clues),
    );
    if let Type::Text(Some(_)) = ty {
        clue.typed(ty);
    }
    let clue = &clue;
    // A column that the same name gives another kind of type goes by its own.
    let look = match look(clue) {
        look if ty.is_text() || look.is_number() && ty.is_number() => look,
        _ if ty.is_number() => Type::Integer,
        _ => ty,
    };
    let is_fit = |value: &String| match look {
        Type::Text(_) => clue
            .length
            .is_none_or(|most| value.chars().count() <= most as usize),
        Type::Integer => value.parse::<i64>().is_ok(),
        Type::Decimal(_) | Type::Float => value.parse::<f64>().is_ok(),
        Type::Date | Type::Timestamp => day(value).is_some(),
        _ => false,
    };
    let mut values = Vec::from_iter(wanted(clue).into_iter().filter(is_fit));
    let is_example = |value: &String| match ty {
        Type::Text(most) => most.is_none_or(|most| value.chars().count() <= most as usize),
        _ => !clue.is_key && clue.tests.is_empty() && (value.is_empty() || is_fit(value)),
    };
    if !clue.examples.is_empty() && clue.examples.iter().all(is_example) {
        values.clone_from(&clue.examples);
    } else {
        // A column that is tested, and is no key, has few values, as a status has.
        let distinct = if values.is_empty() || clue.is_key {
            count
        } else {
            values.len() + 1
        };
        let others = (0..count * 2).map(|row| filler(clue, look, row));
        let others = Vec::from_iter(others.filter(|it| !values.contains(it)));
        values.extend(others);
        values.truncate(distinct);
    }
    let mask = clue.mask.as_ref().filter(|_| ty.is_text());
    let mask = mask.and_then(|it| DateFormat::new(it).ok());
    let spelt = |value: &String| match mask.as_ref().zip(day(value)) {
        Some((mask, day)) => mask.format(day.at(0, 0, 0, 0)),
        None => value.clone(),
    };
    let mut values = Vec::from_iter(values.iter().cycle().take(count).map(spelt));
    if gaps && clue.is_tested_for_null && !clue.is_key {
        values.last_mut().map(String::clear);
    }
    values
}

/// Values that pass each test, and then values that fail it.
fn wanted(clue: &Clue) -> Vec<String> {
    let moved =
        |value: &str, by: i64| match (value.parse::<i64>(), value.parse::<f64>(), day(value)) {
            (Ok(number), ..) => number
                .checked_add(by)
                .filter(|it| *it >= 0)
                .map(|it| it.to_string()),
            (_, Ok(number), _) => Some((number + by as f64).to_string()),
            (.., Some(day)) => day.checked_add(by.days()).ok().map(|it| it.to_string()),
            _ => None,
        };
    let sides = clue.tests.iter().map(|(test, value)| match &**test {
        ">" | ">=" => [moved(value, 1), moved(value, -1)],
        "<" | "<=" => [moved(value, -1), moved(value, 1)],
        "!=" | "<>" | "!==" => [None, Some(value.clone())],
        _ => [Some(value.clone()), None],
    });
    let (passing, failing): (Vec<_>, Vec<_>) = sides.map(<(_, _)>::from).unzip();
    let mut values = Vec::from_iter(passing.into_iter().flatten());
    let failing = Vec::from_iter(failing.into_iter().flatten());
    if values.is_empty() && !failing.is_empty() {
        values.push(filler(clue, clue.ty.unwrap_or(Type::TEXT), 1));
    }
    values.extend(failing);
    let mut seen = std::collections::HashSet::new();
    values.retain(|it| seen.insert(it.clone()));
    values
}

fn filler(clue: &Clue, look: Type, row: usize) -> String {
    let (number, room) = (row + 1, clue.length.unwrap_or(u32::MAX) as usize);
    let is_narrow = clue.digits.is_some_and(|it| it < 4) || room < 6;
    // So that a row does not have one number in every column.
    let is_measure = !clue.is_key
        && !["id", "key", "sk", "no", "code"]
            .iter()
            .any(|it| clue.name.contains(it));
    let measure = if is_measure {
        1 + (row * 4 + clue.name.len()) % 9
    } else {
        number
    };
    let digits = clue.digits.map_or(room, usize::from).min(room).clamp(1, 9);
    let measure = measure % 10_usize.pow(digits as u32);
    let day = Date::constant(2020, 1, 6).saturating_add((row as i64 * 17).days());
    match look {
        Type::Boolean => ["true", "false"][row % 2].into(),
        Type::Date | Type::Timestamp if room >= 10 || clue.ty.is_some() || clue.mask.is_some() => {
            day.to_string()
        }
        Type::Date | Type::Timestamp if room >= 8 => day.to_string().replace('-', ""),
        _ if look.is_number() && clue.digits == Some(0) => format!("0.{}", number % 10),
        Type::Integer if clue.name.contains("year") && !is_narrow => (2015 + row).to_string(),
        Type::Decimal(_) | Type::Float if !is_narrow && is_measure => {
            format!("{}.50", 20 + measure * 37 % 100)
        }
        _ if look.is_number() => measure.to_string(),
        _ => {
            let listed = WORDS.iter().find(|(part, _)| clue.name.contains(part));
            let letter = char::from(b'A' + (row % 26) as u8);
            let texts = [
                listed
                    .and_then(|(_, words)| words.get(row))
                    .map(|it| it.to_string()),
                Some(format!("{} {number}", clue.name.replace('_', " ").trim())),
            ];
            let mut fitting = texts
                .into_iter()
                .flatten()
                .filter(|it| it.chars().count() <= room);
            fitting.next().unwrap_or(letter.into())
        }
    }
}

fn day(text: &str) -> Option<Date> {
    text.get(..10).filter(|it| it.contains('-'))?.parse().ok()
}

/// The columns' values, side by side.
pub fn csv(columns: &[Column], values: &[Vec<String>]) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let count = values.iter().map(Vec::len).min().unwrap_or(0);
    // Writing to memory cannot fail.
    _ = writer.write_record(columns.iter().map(|it| &it.name));
    (0..count).for_each(|row| _ = writer.write_record(values.iter().map(|it| &it[row])));
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into()
}
