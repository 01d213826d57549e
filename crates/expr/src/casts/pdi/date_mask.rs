//! The masks of Java's `SimpleDateFormat`, such as `yyyy-MM-dd HH:mm:ss`.

use rowplay_table::{Timestamp, Value, date_format::push_padded};

use crate::kernels::calendar::{self, DatePart};

pub(crate) const MONTHS: &str =
    "January February March April May June July August September October November December";
pub(crate) const WEEKDAYS: &str = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday";

/// What becomes of 30 February.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Days {
    Strict,
    RollOver,
}

pub(crate) enum Piece {
    Literal(char),
    /// A letter, and how often it stands there.
    Part(char, usize),
}

pub(crate) struct DateMask {
    pub written: String,
    pub pieces: Vec<Piece>,
}

/// The week's year and its number. Weeks start on Sunday, and the first has 1 January in it.
pub(crate) fn week_of_year(time: Timestamp) -> (i64, i64) {
    let saturday = DatePart::Day.add(time, 7 - DatePart::Weekday.of(time));
    let saturday = saturday.unwrap_or(time);
    (
        DatePart::Year.of(saturday),
        (DatePart::DayOfYear.of(saturday) + 6) / 7,
    )
}

impl Piece {
    pub fn is_number(&self) -> bool {
        match *self {
            Piece::Part('M' | 'L', count) => count < 3,
            Piece::Part(letter, _) => !matches!(letter, 'G' | 'E' | 'a' | 'z' | 'Z' | 'X'),
            Piece::Literal(_) => false,
        }
    }
}

impl DateMask {
    pub fn new(mask: &str) -> Result<DateMask, String> {
        let (mut pieces, mut is_quoted) = (Vec::new(), false);
        let (written, mut letters) = (Value::text(mask).quoted(), mask.chars().peekable());
        while let Some(letter) = letters.next() {
            match letter {
                '\'' if letters.next_if_eq(&'\'').is_some() => pieces.push(Piece::Literal('\'')),
                '\'' => is_quoted = !is_quoted,
                _ if is_quoted || !letter.is_ascii_alphabetic() => {
                    pieces.push(Piece::Literal(letter))
                }
                _ if "GyYMLwWDdFEuaHkKhmsSzZX".contains(letter) => {
                    let more = std::iter::from_fn(|| letters.next_if_eq(&letter)).count();
                    pieces.push(Piece::Part(letter, more.min(100) + 1));
                }
                _ => {
                    return Err(format!(
                        "{letter} means nothing in the date mask {written}: put words in single quotes"
                    ));
                }
            }
        }
        Ok(DateMask { written, pieces })
    }

    fn has(&self, wanted: impl Fn(char, usize) -> bool) -> bool {
        let mut pieces = self.pieces.iter();
        pieces.any(|it| matches!(*it, Piece::Part(letter, count) if wanted(letter, count)))
    }

    pub fn has_short_year(&self) -> bool {
        self.has(|letter, count| "yY".contains(letter) && count <= 2)
    }

    /// Whether what it gives depends on the language.
    pub fn has_names(&self) -> bool {
        self.has(|letter, count| letter == 'E' || ("ML".contains(letter) && count > 2))
    }

    pub fn write(&self, time: Timestamp) -> String {
        let mut text = String::with_capacity(4 * self.pieces.len());
        for piece in &self.pieces {
            match *piece {
                Piece::Literal(letter) => text.push(letter),
                Piece::Part(letter, count) if piece.is_number() => {
                    push_padded(&mut text, number(letter, count, time), count)
                }
                Piece::Part(letter, count) => text += word(letter, count, time),
            }
        }
        text
    }

    /// Ignores what follows the date. A year of two digits lies within 80 years before `this_year`
    /// and 20 after it.
    pub fn read(&self, text: &str, days: Days, this_year: i64) -> Result<Timestamp, String> {
        self.try_read(text, days, this_year).ok_or_else(|| {
            let text = Value::text(text).quoted();
            format!("{text} is no date in the mask {}", self.written)
        })
    }

    fn try_read(&self, mut rest: &str, days: Days, this_year: i64) -> Option<Timestamp> {
        let mut parts = [1970, 1, 1, 0, 0, 0, 0];
        let (mut afternoon, mut day_of_year, mut offset, mut week) = (0, 1, 0, None);
        let mut weekday = 1;
        for (at, piece) in self.pieces.iter().enumerate() {
            let (letter, count) = match *piece {
                Piece::Part(letter, count) => (letter, count),
                Piece::Literal(letter) => {
                    rest = rest.strip_prefix(letter)?;
                    continue;
                }
            };
            rest = rest.trim_start_matches([' ', '\t']);
            if !piece.is_number() {
                match letter {
                    'M' | 'L' => parts[1] = read_name(&mut rest, MONTHS)? + 1,
                    'E' => weekday = read_name(&mut rest, WEEKDAYS)? + 1,
                    'a' => afternoon = 12 * read_name(&mut rest, "AM PM")?,
                    'G' => _ = read_name(&mut rest, "AD")?,
                    _ => offset = read_zone(&mut rest)?,
                }
                continue;
            }
            let is_followed = self.pieces.get(at + 1).is_some_and(Piece::is_number);
            let (number, digits) = read_number(&mut rest, if is_followed { count } else { 18 })?;
            match letter {
                'y' | 'Y' if count <= 2 && digits == 2 => {
                    parts[0] = this_year - 80 + (number - (this_year - 80)).rem_euclid(100);
                }
                'y' | 'Y' => parts[0] = number,
                'M' | 'L' => parts[1] = number,
                'd' => parts[2] = number,
                'D' => day_of_year = number,
                'w' => week = Some(number),
                'u' => weekday = number % 7 + 1,
                'h' if number > 12 && days == Days::Strict => return None,
                'h' if number == 12 => parts[3] = 0,
                'k' if number == 24 => parts[3] = 0,
                'H' | 'h' | 'K' | 'k' => parts[3] = number,
                'm' => parts[4] = number,
                's' => parts[5] = number,
                'S' if count > 3 => {
                    parts[6] = number.checked_mul(10_i64.pow(9_u32.checked_sub(digits)?))?
                }
                'S' => parts[6] = number.checked_mul(calendar::MILLISECOND)?,
                _ => {}
            }
        }
        if self.has(|letter, _| matches!(letter, 'h' | 'K')) {
            parts[3] += afternoon;
        }
        // With a week's year, as in the common slip `YYYY-MM-dd`, Java ignores the month and day.
        if week.is_some() || self.has(|letter, _| letter == 'Y') {
            (parts[1], parts[2]) = (1, 1);
            let first = DatePart::Weekday.of(calendar::date(parts[0], 1, 1).ok()?.into());
            day_of_year = 7 * (week.unwrap_or(1) - 1) + weekday - first + 1;
        }
        let time = match days {
            Days::Strict => calendar::timestamp(parts),
            Days::RollOver => DateMask::rolled(parts),
        };
        let time = DatePart::Day.add(time.ok()?, day_of_year - 1).ok()?;
        DatePart::Minute.add(time, -offset).ok()
    }

    /// As [`calendar::timestamp`], but a part that is too large carries into the next.
    pub fn rolled(parts: [i64; 7]) -> Result<Timestamp, String> {
        use DatePart::*;
        let start = calendar::date(parts[0], 1, 1)?.into();
        let units = [
            (Month, 1),
            (Day, 1),
            (Hour, 0),
            (Minute, 0),
            (Second, 0),
            (Nanosecond, 0),
        ];
        let mut amounts = units.into_iter().zip(&parts[1..]);
        amounts.try_fold(start, |time, ((unit, first), amount)| {
            unit.add(time, amount.saturating_sub(first))
        })
    }
}

fn word(letter: char, count: usize, time: Timestamp) -> &'static str {
    let name = |names: &'static str, part: DatePart| {
        let name = names
            .split_ascii_whitespace()
            .nth(part.of(time) as usize - 1)
            .unwrap_or("   ");
        if count > 3 { name } else { &name[..3] }
    };
    match letter {
        'M' | 'L' => name(MONTHS, DatePart::Month),
        'E' => name(WEEKDAYS, DatePart::Weekday),
        'a' if time.hour() < 12 => "AM",
        'a' => "PM",
        'G' => "AD",
        'z' => "UTC",
        'Z' => "+0000",
        _ => "Z",
    }
}

fn number(letter: char, count: usize, time: Timestamp) -> i64 {
    use DatePart::*;
    let year = |year: i64| if count == 2 { year % 100 } else { year };
    match letter {
        'y' => year(Year.of(time)),
        'Y' => year(week_of_year(time).0),
        'M' | 'L' => Month.of(time),
        'w' => week_of_year(time).1,
        'W' => (Day.of(time) + 13 - Weekday.of(time)) / 7,
        'D' => DayOfYear.of(time),
        'd' => Day.of(time),
        'F' => (Day.of(time) + 6) / 7,
        'u' => (Weekday.of(time) + 5) % 7 + 1,
        'H' => Hour.of(time),
        'k' => (Hour.of(time) + 23) % 24 + 1,
        'K' => Hour.of(time) % 12,
        'h' => (Hour.of(time) + 11) % 12 + 1,
        'm' => Minute.of(time),
        's' => Second.of(time),
        _ => i64::from(time.subsec_nanosecond()) / 10_i64.pow(9 - count.clamp(3, 9) as u32),
    }
}

/// A number of at most so many digits, and how many it has.
fn read_number(rest: &mut &str, most: usize) -> Option<(i64, u32)> {
    let count = rest
        .bytes()
        .take(most.min(15))
        .take_while(u8::is_ascii_digit)
        .count();
    let number = rest[..count].parse().ok()?;
    *rest = &rest[count..];
    Some((number, count as u32))
}

/// Which of the names, or of their first three letters, comes next.
fn read_name(rest: &mut &str, names: &str) -> Option<i64> {
    let short = names.split(' ').map(|name| name.get(..3).unwrap_or(name));
    let mut all = (0..).zip(names.split(' ')).chain((0..).zip(short));
    let starts = |name: &str| {
        rest.get(..name.len())
            .is_some_and(|it| it.eq_ignore_ascii_case(name))
    };
    let (at, name) = all.find(|(_, name)| starts(name))?;
    *rest = &rest[name.len()..];
    Some(at)
}

/// Minutes ahead of UTC.
fn read_zone(rest: &mut &str) -> Option<i64> {
    let is_named = read_name(rest, "Z UTC GMT").is_some();
    let Some(sign) = read_name(rest, "+ -") else {
        return is_named.then_some(0);
    };
    let (hours, _) = read_number(rest, 2)?;
    *rest = rest.trim_start_matches(':');
    let (minutes, _) = read_number(rest, 2).unwrap_or_default();
    Some((1 - 2 * sign) * (60 * hours + minutes))
}
