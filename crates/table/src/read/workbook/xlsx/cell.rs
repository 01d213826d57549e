//! A cell as its sheet has it.

use std::borrow::Cow;

/// The most rows and columns of a sheet.
pub const ROWS: usize = 1 << 20;
const COLUMNS: usize = 1 << 14;

#[derive(Clone, Copy, Default)]
pub struct Tag {
    /// Its row and column, unless it just follows the one before.
    pub place: Option<(usize, usize)>,
    pub style: usize,
    pub kind: Kind,
    pub has_formula: bool,
}

/// What its value stands for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    /// A number, if it can be one.
    #[default]
    Unstated,
    Number,
    Boolean,
    /// The index of a string.
    Shared,
    /// Nothing: the cell has its own string.
    Inline,
    /// The text that a formula gave.
    Text,
    /// An error, or a date in ISO's spelling.
    Verbatim,
}

pub enum Content<'a> {
    None,
    Value(&'a str),
    Shared(usize),
    String(Cow<'a, str>),
}

impl Kind {
    #[inline(always)]
    pub fn named(name: &[u8]) -> Option<Kind> {
        Some(match name {
            b"s" => Kind::Shared,
            b"n" => Kind::Number,
            b"b" => Kind::Boolean,
            b"inlineStr" | b"is" => Kind::Inline,
            b"str" => Kind::Text,
            b"e" | b"d" => Kind::Verbatim,
            _ => return None,
        })
    }
}

/// The row and column, from 0, of a leading `B12`; and what follows that.
#[inline(always)]
pub fn place(mut bytes: &[u8]) -> Option<((usize, usize), &[u8])> {
    let mut column = 0;
    while let [letter @ (b'A'..=b'Z' | b'a'..=b'z'), rest @ ..] = bytes
        && column <= COLUMNS
    {
        (column, bytes) = (column * 26 + usize::from(letter & 31), rest);
    }
    let (row, rest) = digits(bytes)?;
    let is_in_sheet = (1..=ROWS).contains(&row) && (1..=COLUMNS).contains(&column);
    is_in_sheet.then(|| ((row - 1, column - 1), rest))
}

/// The number in up to nine leading digits, and what follows those.
#[inline(always)]
pub fn digits(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let (mut number, mut len) = (0, 0);
    while let Some(digit @ b'0'..=b'9') = bytes.get(len)
        && len < 9
    {
        (number, len) = (number * 10 + usize::from(digit - b'0'), len + 1);
    }
    (len > 0).then(|| (number, &bytes[len..]))
}
