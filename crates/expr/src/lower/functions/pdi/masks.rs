//! Java's masks for dates and numbers.

use rowplay_plan::{Expr, Function, Part, Unit, Written, decimal_type, literal_pattern};
use rowplay_table::{Decimal, Type};

use super::dates::{rolled, week_of_year};
use crate::{
    casts::pdi::{DateMask, Days, MONTHS, Marks, NumberMask, Piece, WEEKDAYS},
    lower::{
        Lowered,
        functions::{
            call::{int, text, textual},
            patterns::replace_all,
            time::padded,
        },
    },
};

pub(super) fn write_date(time: Expr, mask: &DateMask) -> Expr {
    let pieces = mask.pieces.iter().flat_map(|piece| match *piece {
        Piece::Literal(letter) => vec![Written::Text(letter.into())],
        Piece::Part('S', count @ 3..=9) => time.written_fraction(count),
        Piece::Part(letter, count) => vec![write_part(letter, count, &time)],
    });
    time.write_time(pieces.collect())
}

fn write_part(letter: char, count: usize, time: &Expr) -> Written {
    const CODES: &str = "y4%Y y2%y M1%-m M2%m M3%b L1%-m L2%m L3%b d1%-d d2%d D1%-j D3%j H1%-H H2%H \
        h1%-I h2%I m1%-M m2%M s1%-S s2%S";
    let own = format!("{letter}{count}");
    let mut codes = CODES.split(' ').map(|it| it.split_at(2));
    if let Some((_, code)) = codes.find(|it| it.0 == own) {
        return Written::Code(code);
    }
    let of = |part| time.clone().part(part);
    let number = match letter {
        'M' | 'L' => return Written::Code("%B"),
        'E' => return Written::Code(if count > 3 { "%A" } else { "%a" }),
        'a' => return Written::Code("%p"),
        'G' => return Written::Text("AD".into()),
        'z' => return Written::Text("UTC".into()),
        'Z' => return Written::Text("+0000".into()),
        'X' => return Written::Text("Z".into()),
        'y' => of(Part::Year),
        'Y' if count == 2 => week_of_year(time.clone()).0.remainder(int(100)),
        'Y' => week_of_year(time.clone()).0,
        'w' => week_of_year(time.clone()).1,
        'W' => (of(Part::Day) + int(13) - of(Part::Weekday)).divide_whole(int(7)),
        'D' => of(Part::DayOfYear),
        'd' => of(Part::Day),
        'F' => (of(Part::Day) + int(6)).divide_whole(int(7)),
        'u' => (of(Part::Weekday) + int(5)).remainder(int(7)) + int(1),
        'H' => of(Part::Hour),
        'k' => (of(Part::Hour) + int(23)).remainder(int(24)) + int(1),
        'K' => of(Part::Hour).remainder(int(12)),
        'h' => (of(Part::Hour) + int(11)).remainder(int(12)) + int(1),
        'm' => of(Part::Minute),
        's' => of(Part::Second),
        _ if count < 3 => of(Part::Microsecond).divide_whole(int(1000)),
        _ => of(Part::Microsecond) * int(1000),
    };
    Written::Value(match count {
        1 => number.printed(),
        _ => padded(number, count as i64),
    })
}

/// A pattern with a group for each part, and the letter and the count of each.
fn date_pattern(mask: &DateMask) -> Lowered<(String, Vec<(char, usize)>)> {
    let (mut pattern, mut parts) = (String::from(r"^[\s\pZ]*"), Vec::new());
    let names = |all: &'static str| {
        let short = all.split(' ').map(|it| &it[..3]);
        format!(
            "((?i:{}))",
            Vec::from_iter(all.split(' ').chain(short)).join("|")
        )
    };
    for (at, piece) in mask.pieces.iter().enumerate() {
        let (letter, count) = match *piece {
            Piece::Part(letter, count) => (if letter == 'L' { 'M' } else { letter }, count),
            Piece::Literal(letter) => {
                pattern += &literal_pattern(&letter.to_string());
                continue;
            }
        };
        let is_followed = mask.pieces.get(at + 1).is_some_and(Piece::is_number);
        pattern += r"[ \t]*";
        pattern += &match letter {
            'Y' | 'w' | 'z' | 'Z' | 'X' | 'G' => {
                return Err(
                    format!("its mask reads {letter}, a week, an era or a time zone").into(),
                );
            }
            // All of its digits, so that it cannot hand one back to the next part.
            _ if piece.is_number() && is_followed => format!(r"(\d{{{count}}})"),
            _ if piece.is_number() => r"(\d{1,15})".into(),
            'M' => names(MONTHS),
            'E' => names(WEEKDAYS),
            _ => "((?i:[AP]M))".into(),
        };
        parts.push((letter, count));
    }
    Ok((pattern, parts))
}

/// A timestamp, or NULL.
pub(super) fn read_date(value: Expr, mask: &DateMask, days: Days, this_year: Expr) -> Lowered {
    let (pattern, parts) = date_pattern(mask)?;
    let this_year = if mask.has_short_year() {
        this_year
    } else {
        int(0)
    };
    let arguments = [
        ("text", value),
        ("pattern", text(&pattern)),
        ("this_year", this_year),
    ];
    Ok(Expr::by_macro(
        "read_masked_time",
        arguments,
        |[value, pattern, this_year]| {
            let (mut time, mut exists) = ([1970, 1, 1, 0, 0, 0, 0].map(int), Expr::boolean(true));
            let (mut afternoon, mut day_of_year) = (int(0), int(1));
            for (at, (letter, count)) in parts.iter().copied().enumerate() {
                let digits = value.clone().extract(pattern.clone(), at + 1);
                let number = digits.clone().cast(Type::Integer);
                match letter {
                    'y' if count <= 2 => {
                        let first = this_year.clone() - int(80);
                        let near = first.clone()
                            + (number.clone() + int(10_000) - first).remainder(int(100));
                        time[0] = digits.length().equals(int(2)).choose(near, number);
                    }
                    'y' => time[0] = number,
                    'M' if count > 2 => time[1] = digits.month_number(),
                    'M' => time[1] = number,
                    'd' => time[2] = number,
                    'D' => day_of_year = number,
                    'h' | 'k' => {
                        let last = int(if letter == 'h' { 12 } else { 24 });
                        if letter == 'h' && days == Days::Strict {
                            exists = !number.clone().above(last.clone());
                        }
                        time[3] = number.clone().equals(last).choose(int(0), number);
                    }
                    'H' | 'K' => time[3] = number,
                    'm' => time[4] = number,
                    's' => time[5] = number,
                    'S' if count > 3 => time[6] = digits.microseconds_of_fraction(),
                    'S' => time[6] = number * int(1000),
                    'a' => afternoon = digits.matches(text("[pP].")).choose(int(12), int(0)),
                    _ => exists = exists.and(digits.is_present()),
                }
            }
            if parts.iter().any(|it| "hK".contains(it.0)) {
                time[3] = time[3].clone() + afternoon;
            }
            let time = match days {
                Days::Strict => Expr::make_time(time),
                Days::RollOver => rolled(time),
            };
            time.later(Unit::Day, day_of_year - int(1)).only_if(exists)
        },
    ))
}

/// As JavaScript's: the float's exact value counts, and an exact half goes away from zero.
pub(super) fn to_fixed(number: Expr, places: u8) -> Expr {
    Expr::by_macro(
        &format!("to_fixed_{places}"),
        [("x", number)],
        |[number]| {
            let doubled = number.clone() * Expr::float(2_f64.powi(i32::from(places) + 1));
            let is_half = doubled
                .through(Function::Abs)
                .remainder(int(2))
                .equals(int(1));
            let nudged = is_half.choose(
                number.clone() * Expr::float(1.0 + 2.0 * f64::EPSILON),
                number.clone(),
            );
            let digits = textual(
                Function::FixedDigits,
                [nudged.through(Function::Abs), int(places.into())],
            );
            let digits = digits
                .cast(decimal_type(Decimal::MAX_DIGITS, places))
                .printed();
            Expr::concatenate([number.below(int(0)).choose(text("-"), text("")), digits])
        },
    )
}

/// A number that is not negative, with halves to the even digit and exactly so many places.
fn digits(size: Expr, places: u8) -> Expr {
    let rounded = match size.ty {
        Type::Float => textual(Function::FixedDigits, [size, int(places.into())]),
        _ if size.digits().1 <= places => size,
        _ => {
            let unit = Expr::power_of_ten(-i32::from(places));
            let is_half_past_even = (size.clone() * int(2))
                .remainder(unit.clone() * int(4))
                .equals(unit);
            is_half_past_even.choose(
                size.clone().truncate(places.into()),
                size.round(places.into()),
            )
        }
    };
    rounded
        .cast(decimal_type(Decimal::MAX_DIGITS, places))
        .printed()
}

pub(super) fn write_number(number: Expr, mask: &NumberMask, marks: Marks) -> Lowered {
    if mask.exponent_digits > 0 || mask.most_places > 20 {
        return Err("its mask has an exponent, or more than 20 places".into());
    }
    let (least, least_whole) = (mask.least_places, mask.least_whole);
    // No zeros are written only to be taken off again.
    let most = match number.ty {
        Type::Float => mask.most_places,
        _ => mask.most_places.min(least.max(number.digits().1.into())),
    };
    Ok(Expr::by_macro(
        "write_masked_number",
        [("x", number)],
        |[number]| {
            let size =
                number.clone().through(Function::Abs) * int(if mask.is_percent { 100 } else { 1 });
            let mut written = digits(size, most as u8);
            let mut rewrite = |is_needed: bool, pattern: &str, new: &str| {
                if is_needed {
                    written = replace_all(written.clone(), pattern, new);
                }
            };
            rewrite(most > least, &format!(r"(\.\d{{{least}}}\d*?)0*$"), r"\1");
            rewrite(most > 0 && least == 0, r"\.$", "");
            rewrite(least_whole == 0 && most > 0, r"^0\.", ".");
            rewrite(mask.ends_in_point, r"^(\d+)$", r"\1.");
            rewrite(least_whole > 1, "^", &"0".repeat(least_whole));
            rewrite(
                least_whole > 1,
                &format!(r"^0*(\d{{{least_whole}}})"),
                r"\1",
            );
            if mask.group > 0 {
                written = Expr::by_macro("with_groups", [("digits", written)], |[digits]| {
                    let whole = digits
                        .clone()
                        .extract(text(r"^\d*"), 0)
                        .through(Function::Reverse);
                    let grouped = replace_all(whole, &format!(r"(\d{{{}}})\B", mask.group), r"\1,");
                    Expr::concatenate([
                        grouped.through(Function::Reverse),
                        replace_all(digits, r"^\d+", ""),
                    ])
                });
            }
            let own = String::from_iter([marks.decimal, marks.group]);
            if own != ".," {
                written = textual(Function::Translate, [written, text(".,"), text(&own)]);
            }
            let affix = |negative: &str, positive: &str| match negative == positive {
                true => text(positive),
                false => number
                    .clone()
                    .below(int(0))
                    .choose(text(negative), text(positive)),
            };
            let before = affix(&mask.negative.0, &mask.positive.0);
            Expr::concatenate([before, written, affix(&mask.negative.1, &mask.positive.1)])
        },
    ))
}

/// The digits of the number that a text is, or that it starts with. NULL if there is none.
pub(super) fn read_number(value: Expr, mask: &NumberMask, marks: Marks, is_whole: bool) -> Lowered {
    if mask.is_percent {
        return Err("its mask reads a percentage".into());
    }
    let has_groups = mask.group > 0 && marks.group != marks.decimal;
    let group = String::from_iter(has_groups.then_some(marks.group));
    let (point, between) = (
        literal_pattern(&marks.decimal.to_string()),
        literal_pattern(&group),
    );
    let digits =
        format!(r"((?:\d|{between})*(?:{point}\d*)?(?:E-?\d+)?)").replace(r"(?:\d|)", r"\d");
    let end = if is_whole { r"[\s\pZ]*$" } else { "" };
    let mut signs = [("", &mask.positive), ("-", &mask.negative)];
    signs.sort_by_key(|(_, (before, after))| usize::MAX - before.trim().len() - after.len());
    Ok(Expr::by_macro(
        "read_masked_number",
        [("text", value)],
        |[value]| {
            let [first, second] = signs.map(|(sign, (before, after))| {
                let [before, after] = [before, after].map(|it| literal_pattern(it.trim()));
                let pattern = format!(r"^[\s\pZ]*{before}\s*{digits}\s*{after}{end}");
                let mut found = value.clone().extract(text(&pattern), 1);
                if has_groups || marks.decimal != '.' {
                    let old = text(&format!("{}{group}", marks.decimal));
                    found = textual(Function::Translate, [found, old, text(".")]);
                }
                Expr::concatenate([text(sign), found]).through(Function::NumberIn)
            });
            first.or_else(second)
        },
    ))
}
