//! .NET's formats for numbers, as in `N2` or `#,##0.00`, for the United States.

use crate::{Decimal, Type, Value};

/// A number's digits, rounded to some places.
pub struct Digits {
    pub is_negative: bool,
    /// Without leading zeros, and so perhaps empty.
    pub whole: String,
    pub places: String,
}

impl Digits {
    pub fn of(number: &Value, places: usize) -> Result<Digits, String> {
        let rounded = number.as_decimal().and_then(|it| it.round(places as i32));
        let rounded = rounded.ok_or_else(|| format!("{number} is too large for its format"))?;
        let text = rounded.max(-rounded).to_string();
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        Ok(Digits {
            is_negative: rounded.units() < 0,
            whole: whole.trim_start_matches('0').into(),
            places: format!("{fraction:0<places$}"),
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    /// `0` always has a digit, and `#` only one that counts.
    Digit {
        is_kept: bool,
    },
    Point,
    Comma,
    Percent,
    Literal(char),
}

pub fn write(number: &Value, format: &str) -> Result<String, String> {
    let refusal = || {
        format!(
            "the number format {} is not supported",
            Value::text(format).quoted()
        )
    };
    let custom = spelt_out(number, format)
        .filter(|it| it.len() <= 200)
        .ok_or_else(refusal)?;
    let sections = Vec::from_iter(custom.split(';').map(marks));
    let sections = sections
        .into_iter()
        .collect::<Option<Vec<_>>>()
        .ok_or_else(refusal)?;
    // There may be one for negative numbers, which then have no minus, and one for zero.
    let section = |at: usize| sections.get(at).filter(|it| !it.is_empty());
    let own = section(1).filter(|_| number.as_float() < Some(0.0));
    let digits = digits_for(number, own.unwrap_or(&sections[0]))?;
    Ok(match own {
        _ if digits.whole.is_empty() && digits.places.bytes().all(|it| it == b'0') => {
            let marks = section(2).unwrap_or(&sections[0]);
            fill(marks, &digits_for(&Value::Integer(0), marks)?)
        }
        Some(marks) => fill(marks, &digits),
        None => [
            if digits.is_negative { "-" } else { "" },
            &fill(&sections[0], &digits),
        ]
        .concat(),
    })
}

/// The custom format for a standard one such as `N2`.
pub fn spelt_out(number: &Value, format: &str) -> Option<String> {
    let standard = format.split_at_checked(1).filter(|(letter, size)| {
        letter.starts_with(char::is_alphabetic)
            && size.len() <= 2
            && size.bytes().all(|it| it.is_ascii_digit())
    });
    let Some((letter, size)) = standard else {
        return (!format.is_empty()).then(|| format.into());
    };
    let zeros = |usual: usize| "0".repeat(size.parse().unwrap_or(usual));
    Some(match letter.to_uppercase().as_str() {
        "N" => format!("#,##0.{}", zeros(2)),
        "F" => format!("0.{}", zeros(2)),
        "C" => format!("$#,##0.{0};($#,##0.{0})", zeros(2)),
        "P" => format!("#,##0.{}%", zeros(2)),
        "D" if number.ty() == Type::Integer => format!("{:0>1}", zeros(1)),
        "G" if size.is_empty() && number.ty() != Type::Float => {
            format!("0.{}", "0".repeat(number.as_decimal()?.scale().into()))
        }
        _ => return None,
    })
}

fn marks(section: &str) -> Option<Vec<Mark>> {
    let (mut marks, mut rest) = (Vec::with_capacity(section.len()), section.chars());
    while let Some(c) = rest.next() {
        match c {
            '0' | '#' => marks.push(Mark::Digit { is_kept: c == '0' }),
            '.' if marks.contains(&Mark::Point) => {}
            '.' => marks.push(Mark::Point),
            ',' => marks.push(Mark::Comma),
            '%' => marks.push(Mark::Percent),
            '\\' => marks.push(Mark::Literal(rest.next()?)),
            '\'' | '"' => marks.extend(rest.by_ref().take_while(|it| *it != c).map(Mark::Literal)),
            '‰' => return None,
            'e' | 'E' if rest.as_str().starts_with(['0', '+', '-']) => return None,
            _ => marks.push(Mark::Literal(c)),
        }
    }
    Some(marks)
}

fn is_digit(mark: &Mark) -> bool {
    matches!(mark, Mark::Digit { .. })
}

/// The marks before the point, and those from it on.
fn halves(marks: &[Mark]) -> (&[Mark], &[Mark]) {
    marks.split_at(
        marks
            .iter()
            .position(|it| *it == Mark::Point)
            .unwrap_or(marks.len()),
    )
}

/// `%` multiplies by 100, and a comma right after the whole digits divides by 1,000.
fn digits_for(number: &Value, marks: &[Mark]) -> Result<Digits, String> {
    let (whole, places) = halves(marks);
    let after = whole
        .iter()
        .rposition(is_digit)
        .map_or(&[][..], |last| &whole[last + 1..]);
    let thousands = after.iter().take_while(|it| **it == Mark::Comma).count() as i32;
    let hundreds = marks.iter().filter(|it| **it == Mark::Percent).count() as i32;
    let factor = match 2 * hundreds - 3 * thousands {
        0 => Some(1.into()),
        power => Decimal::parse(&format!("1e{power}")),
    };
    let scaled = number
        .as_decimal()
        .zip(factor)
        .and_then(|(a, b)| a.fitted_mul(b));
    let scaled = scaled.ok_or_else(|| format!("{number} is too large for its format"))?;
    Digits::of(
        &Value::Decimal(scaled),
        places.iter().filter(|it| is_digit(it)).count(),
    )
}

fn fill(marks: &[Mark], digits: &Digits) -> String {
    const ZERO: Mark = Mark::Digit { is_kept: true };
    let (whole, places) = halves(marks);
    let count = |marks: &[Mark]| marks.iter().filter(|it| is_digit(it)).count();
    let least = whole
        .iter()
        .position(|it| *it == ZERO)
        .map_or(0, |at| count(&whole[at..]));
    let kept = places
        .iter()
        .rposition(|it| *it == ZERO)
        .map_or(0, |at| count(&places[..=at]));
    let is_grouped = (0..whole.len())
        .any(|at| whole[at] == Mark::Comma && count(&whole[..at]) * count(&whole[at..]) > 0);
    let (before, after) = (
        format!("{:0>least$}", digits.whole),
        format!("{:0<kept$}", digits.places.trim_end_matches('0')),
    );
    let (mut text, mut before, mut after) = (
        String::with_capacity(2 * marks.len()),
        before.as_str(),
        after.chars(),
    );
    let mut room = count(whole);
    for mark in marks {
        match mark {
            // The first takes all the digits that the others have no room for.
            Mark::Digit { .. } | Mark::Point if room > 0 || !before.is_empty() => {
                room = room.saturating_sub(1);
                while before.len() > room {
                    text += &before[..1];
                    before = &before[1..];
                    text.extend(
                        (is_grouped && !before.is_empty() && before.len() % 3 == 0).then_some(','),
                    );
                }
            }
            Mark::Digit { .. } => text.extend(after.next()),
            Mark::Percent => text.push('%'),
            Mark::Literal(c) => text.push(*c),
            Mark::Point | Mark::Comma => {}
        }
        if *mark == Mark::Point && !after.as_str().is_empty() {
            text.push('.');
        }
    }
    text
}
