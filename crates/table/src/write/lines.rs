//! The lines of plain CSV, made a batch of rows at a time: each column's cells are spelt in one
//! loop, and then all are put in the order of the rows.

use std::{fmt::Write, io, ops::Range};

use super::{
    delimited::{self, Formulas},
    pieces::{Buffer, Piece, copy, spell_each, spell_texts, text_size},
};
use crate::{Array, Value, Values, digits};

/// A batch with more text is cut in two.
const MOST_TEXT: usize = 1 << 20;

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
            piece.1 *= usize::from(!is_null);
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
        (start, len)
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
            copy(&spelt[from..], len, &mut out[at..]);
            out[at + len] = delimiter;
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
