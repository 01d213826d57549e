//! The masks of Java's `DecimalFormat`, such as `#,##0.00`.

use std::iter::repeat_n;

use rowplay_table::{Decimal, Value};

/// Where a number goes that lies halfway.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Halves {
    Away,
    /// Toward the higher number.
    Up,
    Even,
}

pub(crate) fn round(number: Decimal, places: i32, halves: Halves) -> Option<Decimal> {
    if i32::from(number.scale()) <= places {
        return Some(number);
    }
    let (away, cut) = (number.round(places)?, number.truncate(places)?);
    let is_half = away.checked_sub(number)? == number.checked_sub(cut)?;
    let unit = 10_i128.checked_pow((i32::from(away.scale()) - places).max(0) as u32);
    let is_odd = unit.is_some_and(|unit| away.units() / unit % 2 != 0);
    Some(match halves {
        Halves::Up if is_half && number.units() < 0 => cut,
        Halves::Even if is_half && is_odd => cut,
        _ => away,
    })
}

/// What stands in the text for a mask's `.` and `,`.
#[derive(Clone, Copy)]
pub(crate) struct Marks {
    pub decimal: char,
    pub group: char,
}

impl Marks {
    pub fn new(decimal: &str, group: &str) -> Marks {
        Marks {
            decimal: decimal.chars().next().unwrap_or('.'),
            group: group.chars().next().unwrap_or(','),
        }
    }
}

#[derive(Default)]
pub(crate) struct NumberMask {
    /// What stands before and after a positive number, and a negative one.
    pub positive: (String, String),
    pub negative: (String, String),
    pub least_whole: usize,
    pub least_places: usize,
    pub most_places: usize,
    /// How many digits make a group; 0 for no groups.
    pub group: usize,
    pub ends_in_point: bool,
    pub exponent_digits: usize,
    pub is_percent: bool,
}

impl NumberMask {
    pub fn new(mask: &str) -> Result<NumberMask, String> {
        if mask.len() > 400 {
            return Err("a mask may be at most 400 characters long".into());
        }
        let (first, second) = mask.split_once(';').unwrap_or((mask, ""));
        let (before, digits, after) = split(first);
        let (digits, exponent) = digits.split_once('E').unwrap_or((&digits, ""));
        let (whole, places) = digits.split_once('.').unwrap_or((digits, ""));
        if places.contains(['.', ',']) {
            let mask = Value::text(mask).quoted();
            return Err(format!(
                "{mask} is no number mask: write the point as . and the groups as ,"
            ));
        }
        let positive = (before, after);
        let negative = match split(second) {
            (before, _, after)
                if !second.is_empty() && (&before, &after) != (&positive.0, &positive.1) =>
            {
                (before, after)
            }
            _ => (format!("-{}", positive.0), positive.1.clone()),
        };
        let zeros = |text: &str| text.matches('0').count();
        // Java reads `#.#` as `0.#`, and `.#` as `.0`.
        let has_no_zero = zeros(digits) == 0 && digits.contains('.');
        Ok(NumberMask {
            is_percent: positive.0.contains('%') || positive.1.contains('%'),
            positive,
            negative,
            least_whole: zeros(whole).max((has_no_zero && !whole.is_empty()).into()),
            least_places: zeros(places).max((has_no_zero && whole.is_empty()).into()),
            most_places: places.len(),
            group: whole.rsplit_once(',').map_or(0, |(_, last)| last.len()),
            ends_in_point: digits.ends_with('.'),
            exponent_digits: exponent.len(),
        })
    }

    pub fn write(&self, number: &Value, marks: Marks) -> String {
        let is_negative = number.as_float().is_some_and(|it| it < 0.0);
        let (before, after) = if is_negative {
            &self.negative
        } else {
            &self.positive
        };
        let (digits, exponent) = self.digits(number);
        let digits = digits.trim_start_matches('-');
        let (whole, places) = digits.split_once('.').unwrap_or((digits, ""));
        let (whole, places) = (whole.trim_start_matches('0'), places.trim_end_matches('0'));
        let place_count = places.len().max(self.least_places);
        let count = whole
            .len()
            .max(self.least_whole)
            .max((place_count == 0).into());
        let mut text = String::with_capacity(32) + before;
        for (at, digit) in repeat_n('0', count - whole.len())
            .chain(whole.chars())
            .enumerate()
        {
            if at > 0 && self.group > 0 && (count - at) % self.group == 0 {
                text.push(marks.group);
            }
            text.push(digit);
        }
        if self.ends_in_point || place_count > 0 {
            text.push(marks.decimal);
        }
        text += places;
        text.extend(repeat_n('0', place_count - places.len()));
        text + &exponent + after
    }

    /// The rounded number, and its exponent if the mask has one.
    fn digits(&self, number: &Value) -> (String, String) {
        let (places, factor) = (self.most_places, if self.is_percent { 100 } else { 1 });
        let float = number.as_float().unwrap_or_default() * f64::from(factor);
        if self.exponent_digits > 0 {
            let written = format!("{float:.places$e}");
            let (digits, power) = written.split_once('e').unwrap_or_default();
            let (sign, power) = power.split_at(power.starts_with('-').into());
            return (
                digits.into(),
                format!("E{sign}{power:0>0$}", self.exponent_digits),
            );
        }
        let exact = number
            .as_decimal()
            .filter(|_| !matches!(number, Value::Float(_)));
        let exact = exact.and_then(|it| it.checked_mul(Decimal::new(factor.into(), 0)?));
        let digits = match exact.and_then(|it| round(it, places.min(38) as i32, Halves::Even)) {
            Some(rounded) => rounded.to_string(),
            // A float has its shortest digits, unless those are too many.
            None => Some(float.to_string())
                .filter(|it| it.split_once('.').is_none_or(|it| it.1.len() <= places))
                .unwrap_or_else(|| format!("{float:.places$}")),
        };
        (digits, String::new())
    }

    /// The number that the text starts with, as Rust spells one, and the rest of the text.
    pub fn read<'t>(&self, text: &'t str, marks: Marks) -> Option<(String, &'t str)> {
        let mut signs = [("", &self.positive), ("-", &self.negative)];
        signs.sort_by_key(|(_, (before, after))| usize::MAX - before.trim().len() - after.len());
        signs.into_iter().find_map(|(sign, (before, after))| {
            let rest = past(text, before)?.trim_start();
            let (digits, rest) = self.read_digits(rest, marks)?;
            let rest = past(rest, after)?;
            let digits = match self.is_percent {
                true => Decimal::parse(&digits)?
                    .checked_mul(Decimal::new(1, 2)?)?
                    .to_string(),
                false => digits,
            };
            Some((format!("{sign}{digits}"), rest))
        })
    }

    fn read_digits<'t>(&self, text: &'t str, marks: Marks) -> Option<(String, &'t str)> {
        let (mut digits, mut has_point, mut end) = (String::new(), false, 0);
        for letter in text.chars() {
            match letter {
                '0'..='9' => digits.push(letter),
                _ if has_point => break,
                _ if letter == marks.decimal => {
                    has_point = true;
                    digits.push('.');
                }
                _ if letter == marks.group && self.group > 0 => {}
                _ => break,
            }
            end += letter.len_utf8();
        }
        let mut rest = &text[end..];
        if let Some(power) = rest.strip_prefix('E') {
            let unsigned = power.strip_prefix('-').unwrap_or(power);
            let after = unsigned.trim_start_matches(|c: char| c.is_ascii_digit());
            if after.len() < unsigned.len() {
                digits += &rest[..rest.len() - after.len()];
                rest = after;
            }
        }
        digits.parse::<f64>().is_ok().then_some((digits, rest))
    }
}

/// What follows a mask's word, which may have spaces before it.
fn past<'t>(text: &'t str, word: &str) -> Option<&'t str> {
    word.trim()
        .chars()
        .try_fold(text.trim_start(), str::strip_prefix)
}

/// What stands before the digits, the digits, and what follows them.
fn split(mask: &str) -> (String, String, String) {
    let (mut before, mut digits, mut after) = (String::new(), String::new(), String::new());
    let (mut is_quoted, mut letters) = (false, mask.chars().peekable());
    while let Some(letter) = letters.next() {
        let is_exponent = letter == 'E' && !digits.is_empty() && letters.peek() == Some(&'0');
        let outside = if digits.is_empty() {
            &mut before
        } else {
            &mut after
        };
        match letter {
            '\'' if letters.next_if_eq(&'\'').is_some() => outside.push('\''),
            '\'' => is_quoted = !is_quoted,
            _ if is_quoted => outside.push(letter),
            _ if is_exponent || "#0,.".contains(letter) => digits.push(letter),
            '¤' => outside.push('$'),
            _ => outside.push(letter),
        }
    }
    (before, digits, after)
}
