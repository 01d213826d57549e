//! Reading a value by a format.

use jiff::{Span, civil::Time};

use super::{DateFormat, EPOCH, JULIAN_EPOCH, Part, Piece, SEPARATORS};
use crate::{Date, Timestamp, Value, time};

impl DateFormat {
    /// Reads a value, which may have spaces around it but must otherwise match in full.
    pub fn parse(&self, text: &str) -> Result<Timestamp, String> {
        self.try_parse(text).ok_or_else(|| {
            let (value, format) = (Value::text(text).quoted(), &self.source);
            match self.fields(text) {
                Some(_) => format!("{value}, read as {format}, is a date that does not exist"),
                None => format!("{value} does not match the date format {format}"),
            }
        })
    }

    /// As [`DateFormat::parse`], without the cost of saying why not.
    pub fn try_parse(&self, text: &str) -> Option<Timestamp> {
        self.parse_usual(text.as_bytes())
            .or_else(|| self.parse_any(text))
    }

    /// The quick path, for plain numbers that each have all their digits.
    #[inline]
    fn parse_usual(&self, mut rest: &[u8]) -> Option<Timestamp> {
        let (mut parts, mut seen) = ([EPOCH.year().into(), 1, 1, 0, 0, 0], 0);
        for piece in &self.pieces {
            let (at, width) = match piece {
                Piece::Number(Part::Year, 4) => (0, 4),
                Piece::Number(Part::Month, 2) => (1, 2),
                Piece::Number(Part::Day, 2) => (2, 2),
                Piece::Number(Part::Hour24, 2) => (3, 2),
                Piece::Number(Part::Minute, 2) => (4, 2),
                Piece::Number(Part::Second, 2) => (5, 2),
                _ => {
                    let sign = match piece {
                        Piece::Separator(sign) => *sign as u8,
                        Piece::Literal(text) if let [sign] = text.as_bytes() => *sign,
                        _ => return None,
                    };
                    // Spaces at either end are dropped before a value is read.
                    let is_inner = seen != 0 && rest.len() > 1;
                    rest = rest
                        .strip_prefix(&[sign])
                        .filter(|_| is_inner && !sign.is_ascii_digit())?;
                    continue;
                }
            };
            let number = rest.split_off(..width).filter(|_| seen & 1 << at == 0)?;
            (parts[at], seen) = (time::digits(number)?, seen | 1 << at);
        }
        let [year, month, day, clock @ ..] = parts;
        let [hour, minute, second] = clock.map(|it| it as i8);
        let clock = Time::new(hour, minute, second, 0)
            .ok()
            .filter(|_| rest.is_empty())?;
        Some(time::date(year, month, day)?.to_datetime(clock))
    }

    fn parse_any(&self, text: &str) -> Option<Timestamp> {
        let fields = self.fields(text)?;
        let time = fields.date()?.to_datetime(fields.time()?);
        // Where two tokens overlap, as MM and DDD do, they must agree.
        let agrees = |part: Part| fields.get(part).is_none_or(|read| read == part.of(time));
        let overlapping = [Part::Year, Part::Month, Part::Day, Part::Hour24];
        overlapping.into_iter().all(agrees).then_some(time)
    }

    fn fields(&self, text: &str) -> Option<Fields> {
        let (mut fields, mut rest) = (Fields::default(), text.trim());
        for (at, piece) in self.pieces.iter().enumerate() {
            match *piece {
                Piece::Literal(ref literal) => rest = strip(rest, literal)?,
                Piece::Separator(_) => rest = rest.strip_prefix(SEPARATORS)?,
                Piece::Number(part, width) => {
                    let may_be_short = !matches!(part, Part::Year | Part::NearYear);
                    let (number, length) = digits(&mut rest, width)?;
                    if length < width && !(may_be_short && self.stands_apart(at)) {
                        return None;
                    }
                    let (part, number) = match part {
                        Part::NearYear if number >= 50 => (Part::Year, 1900 + number),
                        Part::Year | Part::NearYear if width < 4 => (Part::Year, 2000 + number),
                        _ => (part, number),
                    };
                    fields.set(part, number)?;
                }
                Piece::Fraction(width) => {
                    let (number, length) = digits(&mut rest, width.unwrap_or(9))?;
                    fields.nanoseconds = number * 10_i64.pow(9 - length as u32);
                }
                Piece::Name(part, names, _) => {
                    let mut numbered = (1..).zip(names);
                    let number;
                    (number, rest) =
                        numbered.find_map(|(n, name)| Some((n, strip(rest, name)?)))?;
                    fields.set(part, number)?;
                }
            }
        }
        rest.is_empty().then_some(fields)
    }
}

fn strip<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Takes one to `most` digits, and gives their value and their count.
fn digits(text: &mut &str, most: usize) -> Option<(i64, usize)> {
    let length = text
        .bytes()
        .take(most)
        .take_while(u8::is_ascii_digit)
        .count();
    let (number, rest) = text.split_at(length);
    *text = rest;
    let value = number
        .bytes()
        .fold(0, |all, digit| all * 10 + i64::from(digit - b'0'));
    (length > 0).then_some((value, length))
}

/// The numbers read from one value.
#[derive(Default)]
struct Fields {
    parts: [Option<i64>; Part::SecondOfDay as usize + 1],
    nanoseconds: i64,
}

impl Fields {
    fn get(&self, part: Part) -> Option<i64> {
        self.parts[part as usize]
    }

    /// Refuses a second, different value, as when MM was written for the minutes too.
    fn set(&mut self, part: Part, number: i64) -> Option<()> {
        (*self.parts[part as usize].get_or_insert(number) == number).then_some(())
    }

    fn date(&self) -> Option<Date> {
        let after = |day: Date, days| day.checked_add(Span::new().try_days(days).ok()?).ok();
        let year = self.get(Part::Year).unwrap_or(EPOCH.year().into());
        if let Some(julian) = self.get(Part::Julian) {
            after(EPOCH, julian - JULIAN_EPOCH).filter(|day| day.year() >= 1)
        } else if let Some(day) = self.get(Part::DayOfYear) {
            after(time::date(year, 1, 1)?, day - 1).filter(|day| i64::from(day.year()) == year)
        } else {
            let or_first = |part| self.get(part).unwrap_or(1);
            time::date(year, or_first(Part::Month), or_first(Part::Day))
        }
    }

    fn time(&self) -> Option<Time> {
        let or_zero = |part| self.get(part).unwrap_or(0);
        let hour = match (self.get(Part::Hour12), self.get(Part::Half)) {
            (Some(hour @ 1..=12), Some(half)) => hour % 12 + (half - 1) * 12,
            (Some(hour @ 0..=12), None) => hour,
            (Some(_), _) => return None,
            (None, _) => or_zero(Part::Hour24),
        };
        let parts = match self.get(Part::SecondOfDay) {
            Some(seconds) => [seconds / 3600, seconds / 60 % 60, seconds % 60],
            None => [hour, or_zero(Part::Minute), or_zero(Part::Second)],
        };
        let [hour, minute, second] = parts.map(|part| part as i8);
        Time::new(hour, minute, second, self.nanoseconds as i32).ok()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_quick_path_reads_only_what_the_plain_one_does(
            source in "[ /]?((YYYY|MM|DD|HH24|MI|SS)[ /T1]?){1,4}",
            digits in "[01][0-3]([01][0-9]){7}",
        ) {
            let mut digits = digits.chars();
            let digit_or = |sign: char| match "YMDHIS".contains(sign) {
                true => digits.next().unwrap_or('0'),
                false => sign,
            };
            let text = String::from_iter(source.replace("24", "").chars().map(digit_or));
            if let Ok(format) = DateFormat::with_any_separators(&source)
                && let Some(time) = format.parse_usual(text.as_bytes())
            {
                prop_assert_eq!(Some(time), format.parse_any(&text));
            }
        }
    }
}
