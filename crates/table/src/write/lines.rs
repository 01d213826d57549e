//! The lines of plain CSV, made a batch of rows at a time: each column's cells are spelt in one
//! loop, and then all are put in the order of the rows.
//!
//! Buffers have room to spare, so that short cells are copied by the word, wherever they end.

use std::{fmt::Write, hint::black_box, io, ops::Range};

use super::delimited::{self, Formulas, SPECIAL_IN_CSV};
use crate::{
    Array, Texts, Value, Values,
    digits::{self, Room},
    simd::{self, STRIDE},
};

/// How many bytes are copied for a cell that has no more.
const SHORT: usize = 48;
/// A batch with more text is cut in two.
const MOST_TEXT: usize = 1 << 20;

/// Where a cell starts among the spelt ones, and its length.
type Piece = (u32, u32);

pub struct Lines<'a> {
    out: &'a mut dyn io::Write,
    delimiter: u8,
    ending: &'a str,
    formulas: Formulas,
    guarded: usize,
    spelt: Buffer,
    /// A column after another.
    pieces: Vec<Piece>,
    lines: Buffer,
    /// Room for [`Lines::spell`].
    cell: String,
}

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    /// How many of them are in use.
    len: usize,
}

impl Buffer {
    /// The bytes that are not in use: so many, and a [`SHORT`] to spare.
    fn room(&mut self, more: usize) -> &mut [u8] {
        if self.bytes.len() < self.len + more + SHORT {
            self.bytes.resize(self.len + more + SHORT, 0);
        }
        &mut self.bytes[self.len..]
    }
}

impl<'a> Lines<'a> {
    pub fn new(
        out: &'a mut dyn io::Write,
        delimiter: u8,
        ending: &'a str,
        formulas: Formulas,
    ) -> Lines<'a> {
        Lines {
            out,
            delimiter,
            ending,
            formulas,
            guarded: 0,
            spelt: Buffer::default(),
            pieces: Vec::new(),
            lines: Buffer::default(),
            cell: String::new(),
        }
    }

    pub fn push_names<'n>(&mut self, names: impl Iterator<Item = &'n str>) -> io::Result<()> {
        for name in names {
            let piece = self.spell(Value::text(name));
            self.pieces.push(piece);
        }
        self.make_lines(1)
    }

    pub fn push_rows(&mut self, columns: &[Array], rows: Range<usize>) -> io::Result<()> {
        let size = |column: &Array| match column.values() {
            Values::Text(texts) => text_size(texts, rows.clone()),
            _ => 0,
        };
        if rows.len() > 1 && columns.iter().map(size).fold(0, usize::saturating_add) > MOST_TEXT {
            let middle = rows.start + rows.len() / 2;
            self.push_rows(columns, rows.start..middle)?;
            return self.push_rows(columns, middle..rows.end);
        }
        for column in columns {
            self.spell_column(column, rows.clone());
        }
        self.make_lines(rows.len())
    }

    /// Gives the number of cells that were guarded.
    pub fn finish(self) -> io::Result<usize> {
        self.out.write_all(&self.lines.bytes[..self.lines.len])?;
        Ok(self.guarded)
    }

    /// The quick path. A cell that it leaves empty is spelt by [`Lines::spell`].
    fn spell_column(&mut self, column: &Array, rows: Range<usize>) {
        let first = self.pieces.len();
        self.pieces.resize(first + rows.len(), (0, 0));
        let (spelt, pieces) = (&mut self.spelt, &mut self.pieces[first..]);
        let is_exact_csv = self.delimiter == b',' && self.formulas == Formulas::Exact;
        let is_whole = match column.values() {
            Values::Integer(all) => spell_each(&all[rows.clone()], spelt, pieces, |it, room| {
                Some(digits::number(room, it, 0))
            }),
            Values::Decimal(all) => {
                spell_each(&all[rows.clone()], spelt, pieces, |it, room| it.put(room))
            }
            Values::Date(all) => spell_each(&all[rows.clone()], spelt, pieces, |it, room| {
                (it.year() >= 0).then(|| digits::date(room, it))
            }),
            Values::Timestamp(all) => spell_each(&all[rows.clone()], spelt, pieces, |it, room| {
                (it.year() >= 0).then(|| digits::timestamp(room, it))
            }),
            Values::Text(texts) if is_exact_csv => {
                spell_texts(texts, rows.clone(), spelt, pieces);
                true
            }
            _ => false,
        };
        let nulls = column.null_flags().get(rows.clone()).unwrap_or_default();
        for (piece, is_null) in pieces.iter_mut().zip(nulls) {
            piece.1 *= u32::from(!is_null);
        }
        for (at, row) in (first..).zip(rows).take_while(|_| !is_whole) {
            if self.pieces[at].1 == 0 {
                self.pieces[at] = self.spell(column.get(row));
            }
        }
    }

    #[inline(never)]
    fn spell(&mut self, value: Value) -> Piece {
        let (delimiter, text) = (char::from(self.delimiter), &mut self.cell);
        text.clear();
        match value {
            Value::Text(cell) if self.formulas == Formulas::Guarded => {
                let safe = delimited::guard(&cell, delimiter);
                self.guarded += usize::from(safe.len() > cell.len());
                delimited::push_cell(text, &safe, delimiter);
            }
            Value::Text(cell) => delimited::push_cell(text, &cell, delimiter),
            // Writing to a string cannot fail.
            other => _ = write!(text, "{other}"),
        }
        let (start, len) = (self.spelt.len, text.len());
        self.spelt.room(len)[..len].copy_from_slice(text.as_bytes());
        self.spelt.len += len;
        (start as u32, len as u32)
    }

    /// Makes so many lines of the pieces.
    fn make_lines(&mut self, rows: usize) -> io::Result<()> {
        let room = self
            .lines
            .room(self.spelt.len + self.pieces.len() + 4 * rows);
        let marks = (self.delimiter, self.ending.as_bytes());
        self.lines.len += interleave(&self.spelt.bytes, &self.pieces, rows, marks, room);
        self.spelt.len = 0;
        self.pieces.clear();
        // No file is held whole.
        if self.lines.len >= 128 << 10 {
            self.out.write_all(&self.lines.bytes[..self.lines.len])?;
            self.lines.len = 0;
        }
        Ok(())
    }
}

/// Gives false if `put` leaves any value out.
#[inline(never)]
fn spell_each<T: Copy>(
    values: &[T],
    spelt: &mut Buffer,
    pieces: &mut [Piece],
    put: impl Fn(T, &mut Room) -> Option<usize>,
) -> bool {
    let (size, mut is_whole) = (size_of::<Room>(), true);
    let starts = (spelt.len as u32..).step_by(size);
    let rooms = spelt.room(values.len() * size).as_chunks_mut().0;
    for ((value, piece), (room, start)) in
        values.iter().zip(pieces).zip(rooms.iter_mut().zip(starts))
    {
        match put(*value, room) {
            Some(len) => *piece = (start, len as u32),
            None => is_whole = false,
        }
    }
    spelt.len += values.len() * size;
    is_whole
}

fn text_size(texts: &Texts, rows: Range<usize>) -> usize {
    let size: u64 = rows.map(|row| texts.len_of(row) as u64).sum();
    size.try_into().unwrap_or(usize::MAX)
}

#[inline(never)]
fn spell_texts(texts: &Texts, rows: Range<usize>, spelt: &mut Buffer, pieces: &mut [Piece]) {
    // Picked texts lie all over the memory. Asked for in a short loop, many are on their way at once.
    let first_byte = |row| *texts.bytes_from(row).first().unwrap_or(&0);
    black_box(rows.clone().fold(0, |all, row| all ^ first_byte(row)));

    // Each cell is looked at as far as the longest, so that the processor can foresee how far.
    let longest = rows.clone().map(|row| texts.len_of(row)).max();
    let reach = longest.unwrap_or(0).min(SHORT);
    let (start, mut at) = (spelt.len, 0);
    let out = spelt.room(2 * (text_size(texts, rows.clone()) + rows.len()) + SHORT);
    for (row, piece) in rows.zip(pieces) {
        let (bytes, len, out) = (texts.bytes_from(row), texts.len_of(row), &mut out[at..]);
        let (mut special, mut quotes, mut from) = (0, 0, 0);
        while from < len.max(reach) {
            let chunk = simd::chunk::<16>(bytes, from);
            out[1 + from..][..16].copy_from_slice(&chunk);
            let own = (1 << len.saturating_sub(from).min(16)) - 1;
            special |= simd::mask(&chunk, SPECIAL_IN_CSV) & own;
            quotes |= simd::mask(&chunk, [b'"']) & own;
            from += 16;
        }
        let end = match quotes {
            0 => 1 + len,
            _ => 1 + copy_doubling_quotes(bytes, len, &mut out[1..]),
        };
        // Every cell gets quotes, and the piece leaves them out if they are not needed.
        (out[0], out[end]) = (b'"', b'"');
        let is_odd =
            !delimited::has_plain_ends(&bytes[..len]) && delimited::has_odd_ends(texts.get(row));
        let bare = usize::from((special == 0) & !is_odd);
        *piece = ((start + at + bare) as u32, (end + 1 - 2 * bare) as u32);
        at += end + 1;
    }
    spelt.len += at;
}

/// Gives the length of the copy.
#[inline(always)]
fn copy_doubling_quotes(bytes: &[u8], len: usize, out: &mut [u8]) -> usize {
    let (mut from, mut to) = (0, 0);
    while let run = simd::copy_to_quote(bytes, from, out, to)
        && run < len - from
    {
        let quotes = usize::from(run < STRIDE);
        out[to + run + 1] = b'"';
        (from, to) = (from + run + quotes, to + run + 2 * quotes);
    }
    to + len - from
}

/// Gives the length of the lines.
#[inline(never)]
fn interleave(
    spelt: &[u8],
    pieces: &[Piece],
    rows: usize,
    (delimiter, ending): (u8, &[u8]),
    out: &mut [u8],
) -> usize {
    let (width, mut at) = (pieces.len() / rows, 0);
    for row in 0..rows {
        let (start, mut next) = (at, row);
        while let Some(&(from, len)) = pieces.get(next) {
            let (from, len) = (from as usize, len as usize);
            if len < SHORT {
                let to = &mut out[at..at + SHORT];
                to.copy_from_slice(&spelt[from..from + SHORT]);
                to[len] = delimiter;
            } else {
                out[at..at + len].copy_from_slice(&spelt[from..from + len]);
                out[at + len] = delimiter;
            }
            (at, next) = (at + len + 1, next + rows);
        }
        if at - start == width {
            // A row of NULLs must not pass for an empty line.
            out[start..at + 2].fill(delimiter);
            out[start..start + 2].fill(b'"');
            at += 2 + usize::from(width == 0);
        }
        // In place of the last delimiter.
        (out[at - 1], out[at]) = (ending[0], b'\n');
        at += ending.len() - 1;
    }
    at
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::{ArrayBuilder, Type};

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn texts_are_written_as_they_are_one_by_one(
            cells in vec(r#"[\\'N é　\x0b]{0,3}|[aé]{0,40}[",;|\t\r\n\x1a]?[a"]{0,2}a{0,40}"#, 12),
        ) {
            let mut column = ArrayBuilder::new(Type::TEXT);
            cells.iter().for_each(|cell| column.push(Value::text(cell)).unwrap());
            let (mut quick, mut plain) = (Vec::new(), Vec::new());
            let mut lines = Lines::new(&mut quick, b',', "\r\n", Formulas::Exact);
            lines.push_rows(&[column.finish()], 0..cells.len()).unwrap();
            lines.finish().unwrap();
            let mut lines = Lines::new(&mut plain, b',', "\r\n", Formulas::Exact);
            cells.iter().for_each(|cell| lines.push_names([&**cell].into_iter()).unwrap());
            lines.finish().unwrap();
            prop_assert_eq!(String::from_utf8(quick), String::from_utf8(plain));
        }
    }
}
