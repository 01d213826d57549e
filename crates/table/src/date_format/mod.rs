//! Date formats such as `DD-MON-YYYY HH24:MI`, as Informatica and Oracle write them.

mod parse;

use crate::{Date, Timestamp, Value};

/// A date format, read once and then used for many values.
///
/// No format looks at the clock: `YY` means 20xx, `RR` means 1950 to 2049, and the parts that a
/// format leaves out are those of 2000-01-01 00:00:00.
#[derive(Clone, Debug, PartialEq)]
pub struct DateFormat {
    source: String,
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Literal(String),
    /// Written as this one, and read as any of `/`, `-`, `.` and a space.
    Separator(char),
    /// With this many digits.
    Number(Part, usize),
    /// With this many digits, or with as many as there are.
    Fraction(Option<usize>),
    Name(Part, &'static [&'static str], Style),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Year,
    NearYear,
    Quarter,
    Month,
    WeekOfYear,
    WeekOfMonth,
    Julian,
    DayOfYear,
    Day,
    Weekday,
    Half,
    Hour12,
    Hour24,
    Minute,
    Second,
    SecondOfDay,
}

/// How a name is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Capitalized,
    Upper,
    Lower,
}

#[rustfmt::skip]
const MONTHS: &[&str] = &[
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
];
const SHORT_MONTHS: &[&str] = &[
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];
#[rustfmt::skip]
const DAYS: &[&str] = &[
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday",
];
const SHORT_DAYS: &[&str] = &["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

const SEPARATORS: [char; 4] = ['/', '-', '.', ' '];

/// The day that [`JULIAN_EPOCH`] numbers, and whose parts fill the gaps in a format.
pub const EPOCH: Date = Date::constant(2000, 1, 1);
pub const JULIAN_EPOCH: i64 = 2_451_545;

impl DateFormat {
    /// Reads a format. Its tokens may be in any letter case, and names come out as `Apr`.
    pub fn new(source: &str) -> Result<DateFormat, String> {
        DateFormat::read(source, |_| Style::Capitalized)
    }

    /// As [`DateFormat::new`], but a name follows the case of its token: `APR`, `Apr` or `apr`.
    pub fn following_case(source: &str) -> Result<DateFormat, String> {
        DateFormat::read(source, |token| {
            if token.starts_with(char::is_lowercase) {
                Style::Lower
            } else if token.contains(char::is_lowercase) {
                Style::Capitalized
            } else {
                Style::Upper
            }
        })
    }

    /// As [`DateFormat::new`], but between a year, a month and a day one separator passes for
    /// another. Not so in a time, where `-05` after the seconds is no fraction.
    pub fn with_any_separators(source: &str) -> Result<DateFormat, String> {
        let mut format = DateFormat::new(source)?;
        let is_of_date = |piece: &Piece| {
            use Part::*;
            matches!(
                piece,
                Piece::Number(Year | NearYear | Month | Day | DayOfYear, _)
                    | Piece::Name(Month, ..)
            )
        };
        for at in 1..format.pieces.len() {
            if let [before, Piece::Literal(text), after, ..] = &format.pieces[at - 1..]
                && let Some(sign) = text.parse().ok().filter(|sign| SEPARATORS.contains(sign))
                && is_of_date(before)
                && is_of_date(after)
            {
                format.pieces[at] = Piece::Separator(sign);
            }
        }
        Ok(format)
    }

    fn read(source: &str, style: fn(&str) -> Style) -> Result<DateFormat, String> {
        let wrong = |why| format!("{} is no date format: {why}", Value::text(source).quoted());
        let (mut pieces, mut rest) = (Vec::new(), source);
        while let Some(first) = rest.chars().next() {
            let (length, piece) = if let Some(inner) = rest.strip_prefix('"') {
                let closed = inner.split_once('"');
                let (text, _) = closed.ok_or_else(|| wrong("a quote is not closed".into()))?;
                (text.len() + 2, Piece::Literal(text.into()))
            } else if let Some(token) = token(rest, style) {
                token
            } else if first.is_ascii_alphabetic() && !first.eq_ignore_ascii_case(&'T') {
                return Err(wrong(format!(
                    "no token such as YYYY, MM, DD, HH24, MI or SS starts at {}; \
                     plain words go in double quotes",
                    Value::text(rest).quoted()
                )));
            } else {
                (first.len_utf8(), Piece::Literal(first.into()))
            };
            pieces.push(piece);
            rest = &rest[length..];
        }
        let source = source.into();
        Ok(DateFormat { source, pieces })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// Whether the format has any part of the time of day.
    pub fn has_time(&self) -> bool {
        use Part::*;
        self.pieces.iter().any(|piece| match piece {
            Piece::Number(part, _) => {
                matches!(part, Hour12 | Hour24 | Minute | Second | SecondOfDay)
            }
            other => matches!(other, Piece::Fraction(_)),
        })
    }

    pub fn format(&self, time: Timestamp) -> String {
        let mut text = String::with_capacity(self.source.len());
        for piece in &self.pieces {
            match *piece {
                Piece::Literal(ref literal) => text += literal,
                Piece::Separator(sign) => text.push(sign),
                Piece::Number(part, width) => {
                    let (number, limit) = (part.of(time), 10_i64.pow(width as u32));
                    // Few need the division, which is slow.
                    push_padded(
                        &mut text,
                        if number < limit {
                            number
                        } else {
                            number % limit
                        },
                        width,
                    )
                }
                Piece::Fraction(width) => {
                    let width = width.unwrap_or(6);
                    let digits = time.subsec_nanosecond() / 10_i32.pow(9 - width as u32);
                    push_padded(&mut text, digits.into(), width)
                }
                Piece::Name(part, names, style) => {
                    let name = names[part.of(time) as usize - 1];
                    match style {
                        Style::Capitalized => text += name,
                        Style::Upper => text += &name.to_ascii_uppercase(),
                        Style::Lower => text += &name.to_ascii_lowercase(),
                    }
                }
            }
        }
        text
    }

    /// Whether it is plain where this piece ends even when it lacks a leading zero.
    pub fn stands_apart(&self, at: usize) -> bool {
        let is_number = |piece: &Piece| matches!(piece, Piece::Number(..) | Piece::Fraction(_));
        match self.pieces.get(at + 1) {
            Some(next) => !is_number(next),
            None => !self.pieces[..at].last().is_some_and(is_number),
        }
    }
}

/// Adds a number that is not negative, with zeros before it up to a width.
pub fn push_padded(text: &mut String, number: i64, width: usize) {
    let digit = |number: i64| char::from(b'0' + (number % 10) as u8);
    if number >= 100 || width > 2 {
        push_padded(text, number / 100, width.saturating_sub(2));
    }
    if number >= 10 || width > 1 {
        text.push(digit(number / 10));
    }
    text.push(digit(number));
}

/// The token that `text` starts with, and its length.
fn token(text: &str, style: fn(&str) -> Style) -> Option<(usize, Piece)> {
    use {Part::*, Piece::*};
    (1..=5).rev().find_map(|length| {
        let token = text.get(..length)?;
        let name = |part, names| Name(part, names, style(token));
        let piece = match token.to_ascii_uppercase().as_str() {
            "YYYY" | "YYY" | "YY" | "Y" | "RRRR" => Number(Year, length),
            "RR" => Number(NearYear, 2),
            "Q" => Number(Quarter, 1),
            "MM" => Number(Month, 2),
            "MON" => name(Month, SHORT_MONTHS),
            "MONTH" => name(Month, MONTHS),
            "WW" => Number(WeekOfYear, 2),
            "W" => Number(WeekOfMonth, 1),
            "J" => Number(Julian, 7),
            "DDD" => Number(DayOfYear, 3),
            "DD" => Number(Day, 2),
            "D" => Number(Weekday, 1),
            "DY" => name(Weekday, SHORT_DAYS),
            "DAY" => name(Weekday, DAYS),
            "AM" | "PM" => name(Half, &["AM", "PM"]),
            "A.M." | "P.M." => name(Half, &["A.M.", "P.M."]),
            "HH" | "HH12" => Number(Hour12, 2),
            "HH24" => Number(Hour24, 2),
            "MI" => Number(Minute, 2),
            "SS" => Number(Second, 2),
            "SSSSS" => Number(SecondOfDay, 5),
            "MS" => Fraction(Some(3)),
            "US" => Fraction(Some(6)),
            "NS" => Fraction(Some(9)),
            "FF" => Fraction(None),
            other => match other.as_bytes() {
                [b'F', b'F', digit @ b'1'..=b'9'] => Fraction(Some((digit - b'0').into())),
                _ => return None,
            },
        };
        Some((length, piece))
    })
}

impl Part {
    fn of(self, time: Timestamp) -> i64 {
        let (hour, minute) = (i64::from(time.hour()), i64::from(time.minute()));
        match self {
            Part::Year | Part::NearYear => time.year().into(),
            Part::Quarter => (i64::from(time.month()) + 2) / 3,
            Part::Month => time.month().into(),
            Part::WeekOfYear => (i64::from(time.day_of_year()) + 6) / 7,
            Part::WeekOfMonth => (i64::from(time.day()) + 6) / 7,
            Part::Julian => JULIAN_EPOCH + time.date().duration_since(EPOCH).as_hours() / 24,
            Part::DayOfYear => time.day_of_year().into(),
            Part::Day => time.day().into(),
            Part::Weekday => time.weekday().to_sunday_one_offset().into(),
            Part::Half => hour / 12 + 1,
            Part::Hour12 => (hour + 11) % 12 + 1,
            Part::Hour24 => hour,
            Part::Minute => minute,
            Part::Second => time.second().into(),
            Part::SecondOfDay => hour * 3600 + minute * 60 + i64::from(time.second()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time;

    fn parsed(text: &str, format: &str) -> String {
        let time = DateFormat::new(format).and_then(|format| format.parse(text));
        time.map_or_else(|error| error, |time| Value::Timestamp(time).to_string())
    }

    #[test]
    fn every_token_is_written() {
        let time = time::parse_timestamp("1999-12-31 13:02:03.456789").unwrap();
        for (format, want) in [
            ("YYYY YYY YY Y RR Q", "1999 999 99 9 99 4"),
            ("mm Mon MONTH ww w", "12 Dec December 53 5"),
            ("J DDD DD D DY DAY", "2451544 365 31 6 Fri Friday"),
            ("HH HH24:MI:SS AM p.m. SSSSS", "01 13:02:03 PM P.M. 46923"),
            ("MS US NS FF FF2", "456 456789 456789000 456789 45"),
            ("YYYYMMDDTHH24 \"o'clock\"", "19991231T13 o'clock"),
        ] {
            assert_eq!(DateFormat::new(format).unwrap().format(time), want);
        }
        let cased = DateFormat::following_case("MON Mon mon").unwrap();
        assert_eq!(cased.format(time), "DEC Dec dec");
    }

    #[test]
    fn values_are_read() {
        for (text, format, want) in [
            ("17-DEC-80", "DD-MON-RR", "1980-12-17 00:00:00"),
            ("1/2/49", "MM/DD/RR", "2049-01-02 00:00:00"),
            (" 80-1-2 ", "YY-MM-DD", "2080-01-02 00:00:00"),
            ("2415021", "J", "1900-01-01 00:00:00"),
            ("2020366 03723", "YYYYDDD SSSSS", "2020-12-31 01:02:03"),
            ("12:30am", "HH:MIAM", "2000-01-01 00:30:00"),
            ("9:05:07.25", "HH24:MI:SS.FF", "2000-01-01 09:05:07.25"),
        ] {
            assert_eq!(parsed(text, format), want);
        }
    }

    #[test]
    fn what_does_not_fit_is_refused_with_the_reason() {
        for (text, format, cause) in [
            ("2020120", "YYYYMMDD", "does not match"),
            ("04/01/98", "MM/DD/YYYY", "does not match"),
            ("2020-04-01 09", "YYYY-MM-DD", "does not match"),
            ("04 09:30", "MM HH24:MM", "does not match"),
            ("02/30/2020", "MM/DD/YYYY", "does not exist"),
            ("2021366", "YYYYDDD", "does not exist"),
            ("13:00", "HH:MI", "does not exist"),
            ("x", "YYYY-XX", "starts at \"XX\""),
            ("x", "\"open", "not closed"),
        ] {
            let message = parsed(text, format);
            assert!(message.contains(cause), "{message}");
        }
    }
}
