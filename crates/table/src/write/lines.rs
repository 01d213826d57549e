//! The lines of plain CSV, made a batch of rows at a time.

use std::{fmt::Write, hint::black_box, io};

use super::delimited::{self, Formulas, SPECIAL_IN_CSV};
use crate::{
    Array, Texts, Value, Values,
    digits::{self, Room},
    simd::{self, STRIDE},
};

pub struct Lines<'a> {
    out: &'a mut dyn io::Write,
    delimiter: u8,
    ending: &'a str,
    formulas: Formulas,
    /// What is yet to be written is the first `len`. The rest is room, so that short cells can be
    /// copied by the word, without a care for where they end.
    bytes: Vec<u8>,
    len: usize,
    guarded: usize,
    /// Room for [`Lines::put_value`].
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
            bytes: Vec::new(),
            len: 0,
            guarded: 0,
 cell: String::new(),
        }
    }

    pub fn push_names<'n>(&mut self, names: impl Iterator<Item = &'n str>) -> io::Result<()> {
        let (mut at, mut width) = (self.len, 0);
        for name in names {
            let end = self.put_value(at, Value::text(name));
            self.bytes[end] = self.delimiter;
            (at, width) = (end + 1, width + 1);
        }
        self.end_line(at, width)
    }

    /// Each column has `len` values.
    #[inline(never)]
    pub fn push_rows(&mut self, columns: &[Array], len: usize) -> io::Result<()> {
        for column in columns {
            if let Values::Text(texts) = column.values() {
                fetch(texts, len);
            }
        }
        for row in 0..len {
            let mut at = self.len;
            for column in columns {
                let end = self.put_cell(at, column, row);
                self.bytes[end] = self.delimiter;
                at = end + 1;
            }
            self.end_line(at, columns.len())?;
        }
        Ok(())
    }

    /// Gives the number of cells that were guarded.
    pub fn finish(self) -> io::Result<usize> {
        self.out.write_all(&self.bytes[..self.len])?;
        Ok(self.guarded)
    }

    /// Ends the line of so many cells, each followed by a delimiter, that stands before `at`.
    #[inline(always)]
    fn end_line(&mut self, at: usize, width: usize) -> io::Result<()> {
        let (start, ending) = (self.len, self.ending.as_bytes());
        let mut end = at - width.min(1);
        self.make_room(at, 0);
        if at - start == width {
            // A row of NULLs must not pass for an empty line.
            self.bytes.copy_within(start..end, start + 2);
            self.bytes[start..start + 2].fill(b'"');
            end += 2;
        }
        (self.bytes[end], self.bytes[end + 1]) = (ending[0], b'\n');
        self.len = end + ending.len();
        // No file is held whole.
        if self.len >= 128 << 10 {
            self.out.write_all(&self.bytes[..self.len])?;
            self.len = 0;
        }
        Ok(())
    }

    /// For so many bytes from `at` on, and a [`Room`] after them.
    #[inline(always)]
    fn make_room(&mut self, at: usize, bytes: usize) -> &mut Room {
        let wanted = at + bytes + size_of::<Room>();
        if self.bytes.len() < wanted {
            self.grow(wanted);
        }
        let room = self.bytes[at..].first_chunk_mut();
        room.expect("it has just been made")
    }

    #[cold]
    fn grow(&mut self, wanted: usize) {
        self.bytes.resize(wanted + 4096, 0);
    }

    /// The quick path. It gives the end of the cell, as [`Lines::put_value`] does.
    #[inline(always)]
    fn put_cell(&mut self, at: usize, column: &Array, row: usize) -> usize {
        let is_exact_csv = self.delimiter == b',' && self.formulas == Formulas::Exact;
        let room = self.make_room(at, 0);
        if column.null_flags().get(row) == Some(&true) {
            return at;
        }
        at + match column.values() {
            Values::Integer(all) => digits::number(room, all[row], 0),
            Values::Decimal(all) if let Some(len) = all[row].put(room) => len,
            Values::Date(all) if all[row].year() >= 0 => digits::date(room, all[row]),
            Values::Timestamp(all) if all[row].year() >= 0 => digits::timestamp(room, all[row]),
            Values::Text(texts) if is_exact_csv => return self.put_text(at, texts, row),
            _ => return self.put_value(at, column.get(row)),
        }
    }

    #[inline(always)]
    fn put_text(&mut self, at: usize, texts: &Texts, row: usize) -> usize {
        let (bytes, len) = (texts.bytes_from(row), texts.len_of(row));
        self.make_room(at, 2 * len + 2);
        let out = &mut self.bytes[..];
        let (mut from, mut special) = (0, 0);
        while from < len {
            let chunk = simd::chunk::<STRIDE>(bytes, from);
            out[at + from..][..STRIDE].copy_from_slice(&chunk);
            let own = (1 << (len - from).min(STRIDE)) - 1;
            special |= simd::mask(&chunk, SPECIAL_IN_CSV) & own;
            from += STRIDE;
        }
        if special == 0
            && (delimited::has_plain_ends(&bytes[..len]) || !delimited::needs_quotes(texts.get(row), ','))
        {
            return at + len;
        }
        out[at] = b'"';
        let (mut from, mut to) = (0, at + 1);
        while let run = simd::copy_to_quote(bytes, from, out, to)
            && run < len - from
        {
            let quotes = usize::from(run < STRIDE);
            out[to + run + 1] = b'"';
            (from, to) = (from + run + quotes, to + run + 2 * quotes);
        }
        to += len - from;
        out[to] = b'"';
        to + 1
    }

    /// Writes any value, and gives its end.
    #[inline(never)]
    fn put_value(&mut self, at: usize, value: Value) -> usize {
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
        let len = text.len();
        self.make_room(at, len);
        self.bytes[at..at + len].copy_from_slice(self.cell.as_bytes());
        at + len
    }
}

/// Picked texts lie all over the memory. Asked for in a short loop, many are on their way at once.
fn fetch(texts: &Texts, len: usize) {
    let ends = |row| {
        let bytes = &texts.bytes_from(row)[..texts.len_of(row)];
        bytes.first().unwrap_or(&0) ^ bytes.last().unwrap_or(&0)
    };
    black_box((0..len).fold(0, |all, row| all ^ ends(row)));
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
            lines.push_rows(&[column.finish()], cells.len()).unwrap();
            lines.finish().unwrap();
            let mut lines = Lines::new(&mut plain, b',', "\r\n", Formulas::Exact);
            cells.iter().for_each(|cell| lines.push_names([&**cell].into_iter()).unwrap());
            lines.finish().unwrap();
            prop_assert_eq!(String::from_utf8(quick), String::from_utf8(plain));
        }
    }
}
