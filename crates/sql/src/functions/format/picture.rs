//! A date's format, whichever vendor's letters it was spelt in, and writing a date by it.

use std::fmt::Write;

use rowplay_expr::kernels::calendar::DatePart;
use rowplay_table::{Timestamp, date_format::push_padded};

use crate::functions::time::{
    UNIX_EPOCH,
    unit::{DAYS, MONTHS, week},
};

#[derive(Clone, Debug, Default)]
pub struct Picture(pub Vec<Piece>);

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Literal(char),
    /// With this many digits.
    Number(Field, usize, Fill),
    /// Of a second, with this many digits, or with as many as there are.
    Fraction(Option<usize>, Fill),
    Name(Names, Case, Fill),
    /// The `st` of `1st`.
    Ordinal(Field, Case),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    Part(DatePart),
    /// Oracle's `RR`.
    NearYear,
    Century,
    /// In one of MySQL's modes.
    Week(i64),
    YearOfWeek(i64),
    /// Sevens of days, by their numbers in this part.
    Sevens(DatePart),
    Julian,
    /// With this number for Sunday.
    Weekday(i64),
    Hour12,
    SecondOfDay,
}

/// What brings a piece to its full width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fill {
    Zeros,
    Spaces,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Names {
    Months,
    ShortMonths,
    Days,
    ShortDays,
    /// Of the day.
    Halves([&'static str; 2]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Case {
    Capitalized,
    Upper,
    Lower,
}

/// The Julian day of 1 January 1970.
pub const JULIAN_EPOCH: i64 = 2_440_588;

impl Field {
    pub fn of(self, time: Timestamp) -> i64 {
        match self {
            Field::Part(part) => part.of(time),
            Field::NearYear => time.year().into(),
            Field::Century => (i64::from(time.year()) + 99) / 100,
            Field::Week(mode) => week(time, mode).1,
            Field::YearOfWeek(mode) => week(time, mode).0,
            Field::Sevens(part) => (part.of(time) + 6) / 7,
            Field::Julian => JULIAN_EPOCH + DatePart::Day.boundaries(UNIX_EPOCH, time) as i64,
            Field::Weekday(sunday) => match time.weekday().to_sunday_zero_offset() {
                0 => sunday,
                day => day.into(),
            },
            Field::Hour12 => (i64::from(time.hour()) + 11) % 12 + 1,
            Field::SecondOfDay => DatePart::Second.boundaries(time.start_of_day(), time) as i64,
        }
    }
}

impl Names {
    fn of(self, time: Timestamp) -> &'static str {
        let month = MONTHS[time.month() as usize - 1];
        let day = || DAYS[time.weekday().to_sunday_zero_offset() as usize];
        match self {
            Names::Months => month,
            Names::ShortMonths => &month[..3],
            Names::Days => day(),
            Names::ShortDays => &day()[..3],
            Names::Halves(halves) => halves[time.hour() as usize / 12],
        }
    }
}

impl Piece {
    pub fn is_of_time(&self) -> bool {
        match self {
            Piece::Number(Field::Part(part), ..) => part.is_time_of_day(),
            Piece::Number(field, ..) => matches!(field, Field::Hour12 | Field::SecondOfDay),
            Piece::Name(names, ..) => matches!(names, Names::Halves(_)),
            other => matches!(other, Piece::Fraction(..)),
        }
    }

    pub fn is_of_date(&self) -> bool {
        !self.is_of_time() && !matches!(self, Piece::Literal(_))
    }
}

impl Picture {
    pub fn has_time(&self) -> bool {
        self.0.iter().any(Piece::is_of_time)
    }

    pub fn write(&self, time: Timestamp) -> String {
        let mut text = String::with_capacity(4 * self.0.len());
        for piece in &self.0 {
            let start = text.len();
            // Writing to a string cannot fail.
            _ = match *piece {
                Piece::Literal(literal) => text.write_char(literal),
                Piece::Number(field, width, fill) => {
                    let number = field.of(time) % 10_i64.pow(width as u32);
                    match fill {
                        Fill::Zeros => {
                            push_padded(&mut text, number, width);
                            continue;
                        }
                        Fill::Spaces => write!(text, "{number:width$}"),
                        Fill::Nothing => write!(text, "{number}"),
                    }
                }
                Piece::Fraction(width, fill) => {
                    let all = format!("{:09}", time.subsec_nanosecond());
                    let digits = &all[..width.unwrap_or(6)];
                    let digits = if fill == Fill::Zeros {
                        digits
                    } else {
                        digits.trim_end_matches('0')
                    };
                    if digits.is_empty() && text.ends_with('.') {
                        text.pop();
                    }
                    text.write_str(digits)
                }
                Piece::Name(names @ (Names::Months | Names::Days), _, Fill::Spaces) => {
                    write!(text, "{:9}", names.of(time))
                }
                Piece::Name(names, ..) => text.write_str(names.of(time)),
                Piece::Ordinal(field, _) => {
                    text.write_str(match (field.of(time) / 10 % 10, field.of(time) % 10) {
                        (1, _) | (_, 0 | 4..) => "th",
                        (_, 1) => "st",
                        (_, 2) => "nd",
                        _ => "rd",
                    })
                }
            };
            match piece {
                Piece::Name(_, Case::Upper, _) | Piece::Ordinal(_, Case::Upper) => {
                    text[start..].make_ascii_uppercase()
                }
                Piece::Name(_, Case::Lower, _) => text[start..].make_ascii_lowercase(),
                _ => {}
            }
        }
        text
    }
}
