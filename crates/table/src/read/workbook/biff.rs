//! What calamine does not say of the records of an `.xls`: the format of each number, without which
//! `01234` would lose its zero, and how much text the cells hold, before it copies all of that.

use std::collections::HashMap;

use super::format::Format;
use crate::MAX_FILE_BYTES;

const FORMULA: usize = 0x06;
const END: usize = 0x0A;
const CONTINUE: usize = 0x3C;
const SHEET: usize = 0x85;
const NUMBERS: usize = 0xBD;
const STYLE: usize = 0xE0;
const STRINGS: usize = 0xFC;
const STRING_CELL: usize = 0xFD;
const NUMBER: usize = 0x203;
const SHORT_NUMBER: usize = 0x27E;
const FORMAT: usize = 0x41E;
const START: usize = 0x809;

#[derive(Default)]
pub struct Formats {
    /// That of each style.
    styles: Vec<Format>,
    /// For each sheet, its numbers' rows, columns and styles, in order.
    sheets: Vec<Vec<[u16; 3]>>,
}

impl Formats {
    /// `None` if the cells hold more than a file may.
    pub fn of(stream: &[u8]) -> Option<Formats> {
        let (mut formats, mut starts, mut lengths) = (Formats::default(), Vec::new(), Vec::new());
        let (mut own, mut styles) = (HashMap::new(), Vec::new());
        let (mut globals, mut is_unicode) = (records(stream).peekable(), true);
        while let Some((kind, data)) = globals.next() {
            match kind {
                START => is_unicode = word(data, 0) >= 0x600,
                SHEET => starts.push(word(data, 0) | word(data, 2) << 16),
                STYLE => styles.push(word(data, 2)),
                FORMAT => {
                    // Only ASCII matters, so both widths of character are read alike.
                    let code = data
                        .iter()
                        .skip(if is_unicode { 5 } else { 3 })
                        .filter(|byte| **byte != 0);
                    let code = String::from_iter(code.map(|byte| char::from(*byte)));
                    own.insert(word(data, 0), Format::of(&code));
                }
                STRINGS => {
                    let more =
                        std::iter::from_fn(|| globals.next_if(|(kind, _)| *kind == CONTINUE));
                    lengths = string_lengths(
                        data.get(8..).unwrap_or(&[]),
                        &mut more.map(|(_, data)| data),
                    );
                }
                _ => {}
            }
        }
        let format = |id| {
            own.get(&id)
                .copied()
                .unwrap_or_else(|| Format::built_in(id))
        };
        formats.styles = styles.into_iter().map(format).collect();
        let mut room = MAX_FILE_BYTES;
        for start in starts {
            let mut cells = Vec::new();
            for (kind, data) in records(stream.get(start..).unwrap_or(&[])) {
                let cell = |next: usize, style| {
                    [word(data, 0), word(data, 2) + next, word(data, style)].map(|it| it as u16)
                };
                let mut text = 0;
                match kind {
                    NUMBER | SHORT_NUMBER | FORMULA => cells.push(cell(0, 4)),
                    NUMBERS => cells.extend(
                        (0..data.len().saturating_sub(6) / 6).map(|at| cell(at, 4 + at * 6)),
                    ),
                    STRING_CELL => {
                        text = lengths
                            .get(word(data, 6) | word(data, 8) << 16)
                            .copied()
                            .unwrap_or(0)
                    }
                    _ => {}
                }
                room = room.checked_sub(4 + data.len() + text)?;
            }
            cells.sort_unstable();
            formats.sheets.push(cells);
        }
        Some(formats)
    }

    pub fn at(&self, sheet: usize, row: usize, column: usize) -> Format {
        let format = || {
            let cells = self.sheets.get(sheet)?;
            let at = cells
                .binary_search_by_key(&(row, column), |it| (it[0].into(), it[1].into()))
                .ok()?;
            self.styles.get(usize::from(cells[at][2])).copied()
        };
        format().unwrap_or_default()
    }
}

fn word(data: &[u8], at: usize) -> usize {
    let bytes = data.get(at..).and_then(<[u8]>::first_chunk);
    bytes.map_or(0, |bytes| u16::from_le_bytes(*bytes).into())
}

/// The kind and the data of each record of a sheet, with any chart in it; or of the part before the sheets.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut depth = 0_usize;
    std::iter::from_fn(move || {
        let (kind, data);
        (kind, (data, stream)) = (
            word(stream, 0),
            stream.get(4..)?.split_at_checked(word(stream, 2))?,
        );
        depth += usize::from(kind == START);
        if kind == END {
            depth = depth.checked_sub(1).filter(|depth| *depth > 0)?;
        }
        Some((kind, data))
    })
}

/// The bytes of each shared string. One may go on in the next record, with another width of character.
fn string_lengths<'a>(mut data: &'a [u8], more: &mut dyn Iterator<Item = &'a [u8]>) -> Vec<usize> {
    let mut lengths = Vec::new();
    let mut next = || -> Option<usize> {
        while data.is_empty() {
            data = more.next()?;
        }
        let (mut left, flags) = (word(data, 0), *data.get(2)?);
        let (runs, phonetics) = (
            usize::from(flags & 8 != 0) * 2,
            usize::from(flags & 4 != 0) * 4,
        );
        let mut extra = if runs > 0 { word(data, 3) * 4 } else { 0 };
        if phonetics > 0 {
            extra = extra.saturating_add(word(data, 3 + runs) | word(data, 5 + runs) << 16);
        }
        let (mut width, mut length) = (usize::from(flags & 1) + 1, 0);
        data = data.get(3 + runs + phonetics..)?;
        loop {
            let taken = left.min(data.len() / width);
            (data, left, length) = (&data[taken * width..], left - taken, length + taken * width);
            if left == 0 {
                break;
            }
            let (flags, rest) = more.next()?.split_first()?;
            (width, data) = (usize::from(flags & 1) + 1, rest);
        }
        while extra > data.len() {
            extra -= data.len();
            data = more.next()?;
        }
        data = &data[extra..];
        Some(length)
    };
    lengths.extend(std::iter::from_fn(&mut next));
    lengths
}
