//! What a cell needs in delimited text: quotes, and a guard against running as a formula.

use std::borrow::Cow;

use crate::Decimal;

/// What to do with text that a spreadsheet would run as a formula, such as `=1+1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formulas {
    /// Put an apostrophe before it, so that it stays text.
    Guarded,
    Exact,
}

/// What a cell of CSV may hold only in quotes. On a clipboard, the first three need none.
pub(super) const SPECIAL_IN_CSV: [u8; 8] = *b",;|\"\n\r\t\x1a";

/// Quotes the cell if any reader could take it apart, whichever delimiter it assumes.
pub(crate) fn push_cell(text: &mut String, cell: &str, delimiter: char) {
    if needs_quotes(cell, delimiter) {
        text.extend(["\"", &cell.replace('"', "\"\""), "\""]);
    } else {
        text.push_str(cell);
    }
}

pub(super) fn needs_quotes(cell: &str, delimiter: char) -> bool {
    const fn table(mut special: &[u8]) -> [bool; 256] {
        let mut table = [false; 256];
        while let [first, rest @ ..] = special {
            (table[*first as usize], special) = (true, rest);
        }
        table
    }
    let is_special = match delimiter {
        ',' => const { &table(&SPECIAL_IN_CSV) },
        _ => const { &table(SPECIAL_IN_CSV.split_at(3).1) },
    };
    cell.bytes()
        .fold(false, |any, byte| any | is_special[usize::from(byte)])
        || !has_plain_ends(cell.as_bytes()) && has_odd_ends(cell)
}

/// Whether it needs quotes for its spaces, or because bare it would show another dialect.
pub(super) fn has_odd_ends(cell: &str) -> bool {
    cell.trim().len() != cell.len() || matches!(cell.as_bytes(), b"\\N" | [b'\'', .., b'\''])
}

/// If so, it surely has no odd ends.
#[inline]
pub(super) fn has_plain_ends(cell: &[u8]) -> bool {
    let is_plain = |byte: &u8| matches!(byte, b'('..=b'[' | b']'..=b'~');
    cell.first().is_none_or(is_plain) && cell.last().is_none_or(u8::is_ascii_graphic)
}

/// The cell with an apostrophe wherever a formula could start: in CSV if the delimiter is a comma,
/// on the clipboard if it is a tab, and otherwise in a file that a spreadsheet may cut up anyhow.
pub(super) fn guard(cell: &str, delimiter: char) -> Cow<'_, str> {
    // The last starts the signs of full width.
    if !cell
        .bytes()
        .any(|byte| matches!(byte, b'=' | b'+' | b'-' | b'@' | 0xEF))
    {
        return cell.into();
    }
    // Where Excel expects semicolons, it does not see a CSV's quotes, and cuts cells at these.
    let ends_piece = |c| match c {
        ';' | '\n' | '\r' => delimiter != '\t',
        ',' | '\t' => !matches!(delimiter, ',' | '\t'),
        _ => false,
    };
    let mut safe = String::with_capacity(cell.len());
    for piece in cell.split_inclusive(ends_piece) {
        let is_first = safe.is_empty();
        let start = if is_first { cell.trim_start() } else { piece };
        // Where quotes are not escaped, a spreadsheet takes them off.
        let is_bare = !matches!(delimiter, ',' | '\t');
        if is_formula(if is_bare {
            start.trim_start_matches('"')
        } else {
            start
        }) {
            safe.push('\'');
        }
        safe.push_str(piece);
    }
    safe.into()
}

fn is_formula(text: &str) -> bool {
    let is_harmless = text == "-" || text.starts_with('-') && Decimal::parse(text).is_some();
    text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_harmless
}
