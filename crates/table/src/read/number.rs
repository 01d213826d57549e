//! Numbers as files spell them: `-1234.5`, `1.234,50`, `1 234`, `(7.25)`.

use crate::{Decimal, Value};

/// What stands between a number's whole part and its places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub fn as_str(self) -> &'static str {
        match self {
            Mark::Point => ".",
            Mark::Comma => ",",
        }
    }

    fn byte(self) -> u8 {
        self.as_str().as_bytes()[0]
    }
}

/// The number, if that is surely what the cell is and its type holds all of it.
#[inline]
pub fn exact(cell: &str, mark: Mark) -> Option<Value<'static>> {
    plain(cell, mark).or_else(|| {
        let (text, _) = respell(cell, mark).filter(|(_, may_be_code)| !may_be_code)?;
        match text.contains(['.', 'e']) {
            true => Decimal::parse(&text).map(Value::Decimal),
            false => text.parse().ok().map(Value::Integer),
        }
    })
}

/// The cell of a column that the user says holds numbers, ready to be converted to its type.
pub fn declared(cell: &str, mark: Mark) -> Option<Value<'static>> {
    plain(cell, mark).or_else(|| Some(Value::text(respell(cell, mark)?.0)))
}

/// The quick way for the commonest spelling: up to 18 digits that count, a minus and a mark.
#[inline]
pub fn plain(cell: &str, mark: Mark) -> Option<Value<'static>> {
    match plain_digits(cell, mark)? {
        (units, 0) => Some(Value::Integer(units)),
        (units, places) => Decimal::new(units.into(), places).map(Value::Decimal),
    }
}

/// The units and the places of a [plain] number.
#[inline(always)]
pub fn plain_digits(cell: &str, mark: Mark) -> Option<(i64, u8)> {
    let digits = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
    if !(1..=24).contains(&digits.len()) || matches!(digits, [b'0', b'0'..=b'9', ..]) {
        return None;
    }
    let (mut units, mut places) = (0_i64, 0);
    for (at, &byte) in digits.iter().enumerate() {
        if byte.is_ascii_digit() && units < 10_i64.pow(17) {
            units = units * 10 + i64::from(byte - b'0');
        } else if byte == mark.byte() && places == 0 && at > 0 && at + 1 < digits.len() {
            places = digits.len() - at - 1;
        } else {
            return None;
        }
    }
    let is_negative = digits.len() < cell.len();
    Some((if is_negative { -units } else { units }, places as u8))
}

/// As [`plain_digits`] of a whole number with no sign, in the lowest `len` bytes of `word`. They are
/// all read at once, and with no branch that depends on them.
#[inline(always)]
pub fn short_integer(word: u64, len: u32) -> Option<i64> {
    let short = Short::new(word, len);
    (short.may_be_number & (short.others == 0)).then_some(value_of(short.digits))
}

/// As [`short_integer`], for a number that may have places.
#[inline(always)]
pub fn short_digits(word: u64, len: u32, mark: Mark) -> Option<(i64, u8)> {
    let short = Short::new(word, len);
    let (digits, at_mark) = (short.digits, short.others >> 7);
    let (own, before) = (at_mark.wrapping_mul(0xFF), at_mark.saturating_sub(1));
    let is_mark = digits & own == at_mark.wrapping_mul((mark.byte() ^ b'0').into());
    let is_inside = (word as u8).is_ascii_digit() & (at_mark >> 56 == 0);
    let places = short.others.leading_zeros() as u8 / 8 % 8;
    let units = value_of(digits & !(own | before) | (digits & before) << 8);
    (short.may_be_number & (at_mark & before == 0) & is_mark & is_inside).then_some((units, places))
}

struct Short {
    /// Whether it has one to eight bytes, and does not start as a code such as `007` does.
    may_be_number: bool,
    /// The value of each digit, with the last in the highest byte.
    digits: u64,
    /// The top bit of each of those bytes that is no digit.
    others: u64,
}

impl Short {
    #[inline(always)]
    fn new(word: u64, len: u32) -> Short {
        const ONES: u64 = u64::MAX / 255;
        let values = word ^ (ONES * u64::from(b'0'));
        let digits = values.wrapping_shl(len.wrapping_neg().wrapping_mul(8));
        Short {
            may_be_number: (1..=8).contains(&len) & ((values as u16).swap_bytes() > 9),
            digits,
            others: (digits.wrapping_add(ONES * (127 - 9)) | digits) & ONES << 7,
        }
    }
}

/// The number that eight digits make.
#[inline(always)]
fn value_of(digits: u64) -> i64 {
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF_00FF_00FF;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32).cast_signed()
}

/// The number spelt as `-1234.5e3`, and whether the cell could as well be a code: `007`,
/// `+15550100`, `12E3`, `(1)`.
fn respell(cell: &str, mark: Mark) -> Option<(String, bool)> {
    let bracketed = || cell.strip_prefix('(')?.strip_suffix(')');
    let minus_first = cell.strip_prefix(['-', '−']);
    let negative = minus_first.or_else(bracketed).or(cell.strip_suffix('-'));
    let unsigned = negative.or(cell.strip_prefix('+')).unwrap_or(cell);
    let (digits, exponent) = split(unsigned, |c| matches!(c, 'e' | 'E'));
    let (whole, places) = split(digits, |c| c == char::from(mark.byte()));
    let power = exponent.map(|power| power.strip_prefix(['-', '+']).unwrap_or(power));
    let is_grouped = !whole.bytes().all(|byte| byte.is_ascii_digit());
    if (is_grouped && !is_well_grouped(whole))
        || (whole.is_empty() && (places.is_none() || mark == Mark::Comma))
        || !places.is_none_or(is_digits)
        || !power.is_none_or(is_digits)
    {
        return None;
    }
    let has_odd_sign = minus_first.is_none() && unsigned.len() < cell.len();
    let is_amount = is_grouped && negative.is_some();
    let may_be_code = matches!(whole.as_bytes(), [b'0', _, ..])
        || places.is_none() && (has_odd_sign && !is_amount || power.is_some() && power == exponent);
    let mut text = String::from(if negative.is_some() { "-" } else { "" });
    text.extend(whole.chars().filter(char::is_ascii_digit));
    text.extend(places.into_iter().flat_map(|places| [".", places]));
    text.extend(exponent.into_iter().flat_map(|exponent| ["e", exponent]));
    Some((text, may_be_code))
}

fn split(text: &str, at: impl Fn(char) -> bool) -> (&str, Option<&str>) {
    let parts = text.split_once(at);
    parts.map_or((text, None), |(before, after)| (before, Some(after)))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether digits stand in threes, or as in India's `12,34,567`.
fn is_well_grouped(whole: &str) -> bool {
    let separator = whole.chars().find(|c| !c.is_ascii_digit());
    let Some(separator @ (',' | '.' | '\'' | '’' | ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}')) =
        separator
    else {
        return false;
    };
    let mut groups = whole.split(separator);
    let (first, last) = (groups.next(), groups.next_back());
    let in_groups_of = |size| {
        let is_full = |group: &str| group.len() == size && is_digits(group);
        first.is_some_and(|first| first.len() <= size && is_digits(first))
            && groups.clone().all(is_full)
    };
    !whole.starts_with('0')
        && last.is_some_and(|last| last.len() == 3 && is_digits(last))
        && (in_groups_of(3) || separator == ',' && in_groups_of(2))
}

/// Whether it could be a number in any spelling.
pub fn is_number(cell: &str) -> bool {
    declared(cell, Mark::Point).is_some() || declared(cell, Mark::Comma).is_some()
}

/// As [`is_number`], with or without a currency or percent sign.
pub fn is_amount(cell: &str) -> bool {
    if cell.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return false;
    }
    let bare = currency_sign(cell).map(|sign| without_sign(cell, sign));
    is_number(bare.as_deref().unwrap_or(cell).trim_end_matches(['%', ' ']))
}

/// `555 123 456` or `192.168.100.200`: a column of nothing else holds no amounts.
pub fn is_like_a_phone_number(cell: &str) -> bool {
    let is_three_digits = |group: &str| group.len() == 3 && is_digits(group);
    cell.len() >= 11 && cell.split([' ', '.']).all(is_three_digits)
}

pub fn currency_sign(cell: &str) -> Option<char> {
    if cell.bytes().all(|byte| byte.is_ascii() && byte != b'$') {
        return None;
    }
    cell.chars()
        .find(|c| matches!(c, '$' | '¢'..='¥' | '₠'..='₿'))
}

/// `-£ 5` and `-5 £` become `-5`.
pub fn without_sign(cell: &str, sign: char) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    match cell.split_once(sign) {
        Some((before, after)) if !(before.contains(is_digit) && after.contains(is_digit)) => {
            [before.trim(), after.trim()].concat()
        }
        _ => cell.to_owned(),
    }
}
