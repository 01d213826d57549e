//! Dates as files spell them: `2020-04-21`, `21.04.2020 09:30`, `4/21/20 9:30 PM`, `21 Apr 2020`.
//!
//! A time with a zone is none of these, since a timestamp would lose the zone.

use jiff::civil::Time;

use crate::{Date, Value, time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

/// The first of the hundred years that a year of two digits falls in.
pub type Century = i64;
/// The century of the format `RR`.
pub const NEAR_CENTURY: Century = 1950;

/// A date's parts, before it is known whether the day or the month comes first.
#[derive(Clone, Copy)]
pub struct DateParts {
    year: i64,
    pub has_short_year: bool,
    /// The month and the day, unless the shape is `Numbers`.
    pair: (i64, i64),
    time: Option<Time>,
    pub shape: Shape,
    pub separator: char,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    YearFirst,
    /// Two numbers, then the year.
    Numbers,
    Named(Order),
}

impl DateParts {
    pub fn scan(cell: &str) -> Option<DateParts> {
        if !(6..=60).contains(&cell.len()) {
            return None;
        }
        let (day, time) = split_time(cell)?;
        let day = without_weekday(day);
        let (first, after_first, rest) = word(day)?;
        let (second, after_second, rest) = word(rest)?;
        let (third, after_third, rest) = word(rest)?;
        if !rest.is_empty() || !matches!(after_third, "" | "." | "日") {
            return None;
        }
        let separator = after_first.chars().next().unwrap_or('-');
        let (shape, year, pair) = match (month(first), month(second)) {
            (Some(month), _) => (
                Shape::Named(Order::MonthFirst),
                third,
                (month, small(second)?),
            ),
            (_, Some(month)) if first.len() == 4 && small(first).is_none() => {
                (Shape::YearFirst, first, (month, small(third)?))
            }
            (_, Some(month)) => (Shape::Named(Order::DayFirst), third, (month, small(first)?)),
            _ => {
                let is_even = after_first == after_second && "-/.".contains(separator);
                // `1.2.10` and `2020.1.2` are versions.
                let is_version = separator == '.' && third.len() < 4 && day.len() < 8
                    || separator == '.' && first.len() == 4 && day.len() < 10;
                if !(is_even && !is_version || (after_first, after_second) == ("年", "月")) {
                    return None;
                } else if first.len() == 4 {
                    (Shape::YearFirst, first, (small(second)?, small(third)?))
                } else {
                    (Shape::Numbers, third, (small(first)?, small(second)?))
                }
            }
        };
        Some(DateParts {
            year: year.parse().ok().filter(|_| matches!(year.len(), 2 | 4))?,
            has_short_year: year.len() == 2,
            pair,
            time,
            shape,
            separator,
        })
    }

    /// `None` if there is no such day, or if it hangs on an order or a century that is not given.
    pub fn value(self, order: Option<Order>, century: Option<Century>) -> Option<Value<'static>> {
        let (month, day) = match (self.shape, order, self.pair) {
            (Shape::Numbers, Some(Order::DayFirst), (day, month)) => (month, day),
            (Shape::Numbers, None, (first, second)) if first != second => return None,
            (_, _, pair) => pair,
        };
        let year = match self.has_short_year {
            true => century? + (self.year - century?).rem_euclid(100),
            false => self.year,
        };
        let date = time::date(year, month, day)?;
        let with_time = |time| Value::Timestamp(date.to_datetime(time));
        Some(self.time.map_or(Value::Date(date), with_time))
    }

    /// A date format for this spelling, with `year` as the year's token.
    pub fn format(self, order: Order, year: &str) -> String {
        let is_plain = self.separator.is_ascii();
        let s = if is_plain { self.separator } else { '-' };
        match (self.shape, order) {
            (Shape::YearFirst, _) => format!("{year}{s}MM{s}DD"),
            (Shape::Numbers, Order::DayFirst) => format!("DD{s}MM{s}{year}"),
            (Shape::Numbers, Order::MonthFirst) => format!("MM{s}DD{s}{year}"),
            (Shape::Named(Order::DayFirst), _) => format!("DD{s}MON{s}{year}"),
            (Shape::Named(Order::MonthFirst), _) => format!("MON{s}DD{s}{year}"),
        }
    }
}

/// The quick way for the commonest spelling: `2020-04-21`, with or without a time.
#[inline]
pub fn plain(cell: &str) -> Option<Value<'static>> {
    match cell.len() {
        10 => time::parse_date(cell).map(Value::Date),
        _ => time::parse_timestamp(cell).map(Value::Timestamp),
    }
}

/// The quick way for `21.04.2020` and `4/21/2020`.
pub fn in_numbers(cell: &str, order: Order) -> Option<Date> {
    let ([pair @ .., separator @ (b'-' | b'/' | b'.')], year) =
        cell.as_bytes().split_last_chunk::<4>()?
    else {
        return None;
    };
    let (first, second) = match pair {
        [_, between, ..] if between == separator => (&pair[..1], &pair[2..]),
        [_, _, between, ..] if between == separator => (&pair[..2], &pair[3..]),
        _ => return None,
    };
    let (first, second) = (
        time::digits(first)?,
        time::digits(second).filter(|_| second.len() <= 2)?,
    );
    match order {
        Order::DayFirst => time::date(time::digits(year)?, second, first),
        Order::MonthFirst => time::date(time::digits(year)?, first, second),
    }
}

/// `20200421`, which is a date only where the user says so.
pub fn compact(cell: &str) -> Option<Value<'static>> {
    let digits: i64 = cell.parse().ok().filter(|_| cell.len() == 8)?;
    time::date(digits / 10_000, digits / 100 % 100, digits % 100).map(Value::Date)
}

fn split_time(cell: &str) -> Option<(&str, Option<Time>)> {
    let Some((to_hour, _)) = cell.split_once(':') else {
        return Some((cell, None));
    };
    let day = to_hour.trim_end_matches(|c: char| c.is_ascii_digit());
    let clock = cell[day.len()..].trim_end_matches(|c: char| !c.is_ascii_digit());
    let half = cell[day.len() + clock.len()..].trim_start();
    let is = |names: [&str; 2]| names.iter().any(|name| name.eq_ignore_ascii_case(half));
    let time = time::parse_time(clock)?;
    let hour = match time.hour() {
        hour if half.is_empty() => hour,
        hour @ 1..=12 if is(["am", "a.m."]) => hour % 12,
        hour @ 1..=12 if is(["pm", "p.m."]) => hour % 12 + 12,
        _ => return None,
    };
    let day = day.strip_suffix([' ', 'T'])?.trim_end_matches([' ', ',']);
    Some((day, Some(time.with().hour(hour).build().ok()?)))
}

fn without_weekday(day: &str) -> &str {
    const DAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
    match word(day) {
        Some((name, _, rest)) if position(name, DAYS).is_some() => rest,
        _ => day,
    }
}

/// A run of digits or of letters, the punctuation after it, and the rest. `21st` is one word.
fn word(text: &str) -> Option<(&str, &str, &str)> {
    let run = |text: &str, is: fn(&u8) -> bool| text.bytes().take_while(is).count();
    let length = match run(text, u8::is_ascii_digit) {
        0 => run(text, u8::is_ascii_alphabetic),
        digits
            if matches!(
                text.get(digits..digits + 2),
                Some("st" | "nd" | "rd" | "th")
            ) =>
        {
            digits + 2
        }
        digits => digits,
    };
    let (word, after) = text.split_at(length);
    let rest = after.trim_start_matches(['-', '/', '.', ',', ' ', '年', '月', '日']);
    (length > 0).then(|| (word, &after[..after.len() - rest.len()], rest))
}

/// A day or a month in digits.
fn small(word: &str) -> Option<i64> {
    let digits = word.trim_end_matches(char::is_alphabetic);
    digits.parse().ok().filter(|_| digits.len() <= 2)
}

fn month(word: &str) -> Option<i64> {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    position(word, MONTHS).map(|position| position as i64 + 1)
}

/// Which of the names the word is, in full or cut to three letters or more.
fn position(word: &str, names: &str) -> Option<usize> {
    if word.len() < 3 || !word.starts_with(char::is_alphabetic) {
        return None;
    }
    let mut starts = names.split(' ').map(|name| name.get(..word.len()));
    starts.position(|start| start.is_some_and(|start| start.eq_ignore_ascii_case(word)))
}
