//! What a cell's number format says of its number, and how that is written out.

use std::fmt::Write;

use calamine::{ExcelDateTime, ExcelDateTimeType};

use crate::{
    Decimal, Value,
    read::number::{Mark, plain_digits},
};

#[derive(Clone, Copy, Default)]
pub struct Format {
    /// The format `00000` pads a number, and `0.00` adds places.
    width: u8,
    places: u8,
    pub moment: Option<ExcelDateTimeType>,
    has_clock: bool,
}

impl Format {
    pub fn of(code: &str) -> Format {
        let is_padding = code.bytes().all(|byte| byte == b'0');
        let fraction = code.split_once("0.").filter(|_| !code.contains(['%', 'E']));
        let fraction = fraction.map_or("", |(_, rest)| rest).bytes();
        let places = fraction.take_while(|it| *it == b'0').count();
        Format {
            moment: moment_in(code),
            has_clock: code.contains(':'),
            ..Format::padded(if is_padding { code.len() } else { 0 }, places)
        }
    }

    pub fn padded(width: usize, places: usize) -> Format {
        const MOST_ZEROS: usize = 30;
        Format {
            width: if width <= MOST_ZEROS { width as u8 } else { 0 },
            places: places.min(MOST_ZEROS) as u8,
            ..Format::default()
        }
    }

    /// One of those that every workbook has without saying so.
    pub fn built_in(id: usize) -> Format {
        Format::of(match id {
            2 | 4 | 7 | 8 | 39 | 40 | 43 | 44 => "0.00",
            14..=17 | 27..=36 | 47 | 50..=58 => "d",
            18..=22 | 45 => "h:mm",
            46 => "[h]:mm",
            _ => "",
        })
    }

    /// To 15 digits, as Excel shows it.
    pub fn push_number(self, text: &mut String, float: f64) {
        let is_whole = float.fract() == 0.0 && float.abs() < 2_f64.powi(53);
        let exact = match is_whole {
            true => Some(Decimal::from(float as i64)),
            false => Decimal::from_f64(float).filter(|_| float.abs() > 1e-20),
        };
        match exact {
            None => Value::Float(float).push_to(text),
            Some(_) if is_whole && float >= 0.0 && self.width > 0 => {
                // Writing to a string cannot fail.
                _ = write!(text, "{:01$}", float as i64, self.width.into())
            }
            Some(exact) => {
                let padded = exact.rescale(exact.scale().max(self.places));
                Value::Decimal(padded.unwrap_or(exact)).push_to(text)
            }
        }
    }

    /// Whether [`Format::push_number`] would give just these digits, as it mostly does.
    #[inline]
    pub fn keeps(self, digits: &str) -> bool {
        plain_digits(digits, Mark::Point).is_some_and(|(units, places)| {
            let has_its_places = places == self.places || places > self.places && units % 10 != 0;
            has_its_places && units != 0 && digits.len() <= 15 && self.width <= 1
        })
    }

    /// A date, a timestamp, or a time of day or duration such as `36:00:00`.
    pub fn push_moment(self, text: &mut String, time: &ExcelDateTime) {
        const LAST_DAY: f64 = 2_958_466.0;
        let days = time.as_f64();
        if !(0.0..LAST_DAY).contains(&days) {
            return Format::default().push_number(text, days);
        }
        let millis = (days * 86_400_000.0).round() as u64;
        if time.is_duration() || days < 1.0 {
            let seconds = millis / 1000;
            _ = write!(text, "{:02}", seconds / 3600);
            return push_minutes(text, seconds / 60 % 60, seconds % 60, millis % 1000);
        }
        let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
        push_pair(text, "", (year / 100).into());
        push_pair(text, "", (year % 100).into());
        push_pair(text, "-", month.into());
        push_pair(text, "-", day.into());
        if !millis.is_multiple_of(86_400_000) || self.has_clock {
            push_pair(text, " ", hour.into());
            push_minutes(text, minute.into(), second.into(), milli.into());
        }
    }
}

fn push_minutes(text: &mut String, minute: u64, second: u64, milli: u64) {
    push_pair(text, ":", minute);
    push_pair(text, ":", second);
    if milli > 0 {
        _ = write!(text, ".{milli:03}");
    }
}

#[inline(always)]
fn push_pair(text: &mut String, before: &str, number: u64) {
    text.push_str(before);
    text.push(char::from(b'0' + (number / 10 % 10) as u8));
    text.push(char::from(b'0' + (number % 10) as u8));
}

/// Whether the first part of a format has a sign for a date, a time or a duration.
fn moment_in(code: &str) -> Option<ExcelDateTimeType> {
    let code = code.to_ascii_lowercase().replace("general", "");
    let (mut rest, mut is_after_a) = (code.chars(), false);
    let date = Some(ExcelDateTimeType::DateTime);
    loop {
        match rest.next()? {
            ';' => return None,
            '\\' | '_' | '*' => _ = rest.next(),
            '"' => _ = rest.find(|c| *c == '"'),
            '[' => {
                let (inner, after) = rest.as_str().split_once(']')?;
                let is_run_of = |unit| inner.chars().all(|c| c == unit);
                if !inner.is_empty() && ['h', 'm', 's'].into_iter().any(is_run_of) {
                    return Some(ExcelDateTimeType::TimeDelta);
                }
                rest = after.chars();
            }
            // A weekday in Japanese. Any other `a` starts `AM/PM` or `A/P`, or else a word.
            'a' if rest.as_str().starts_with("aa") => return date,
            'a' => is_after_a = true,
            'm' | 'p' | '/' if is_after_a => return date,
            _ if is_after_a => {}
            'e' if rest.as_str().starts_with(['+', '-']) => {}
            'y' | 'm' | 'd' | 'h' | 's' | 'b' | 'e' | 'g' => return date,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn digits_that_are_kept_are_those_that_would_be_written(
            digits in "-?[0019]{1,9}(\\.[0019]{1,3}|\\.[0-9]{1,9})?",
            code in select(&["", "0", "000", "0.0", "0.00", "0.000%"][..]),
        ) {
            let (format, mut written) = (Format::of(code), String::new());
            format.push_number(&mut written, digits.parse().unwrap());
            prop_assert!(!format.keeps(&digits) || written == digits, "{written}");
        }
    }
}
