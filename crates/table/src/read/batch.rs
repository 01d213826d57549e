//! Plain records, cut many at a time and handed over a column at a time.
//!
//! A record is plain if it has a cell for each column, is not blank, and has quotes only around
//! cells or doubled inside them. `records` would give the same cells, and takes all the others.

use std::borrow::Cow;

use super::{
    cut::Cut,
    records::{self, Remainder},
    spelling::Conventions,
};
use crate::{BATCH_ROWS, MAX_TEXT_BYTES, simd};

/// Where a cell starts and ends.
pub type Span = (u32, u32);

#[derive(Default)]
pub struct Batch<'a> {
    text: &'a str,
    width: usize,
    cut: Cut,
    /// Where each row starts, and then what follows them.
    starts: Vec<u32>,
    /// The line of each of those.
    lines: Vec<u32>,
    spans: Vec<Span>,
    copy: Vec<u8>,
}

impl<'a> Batch<'a> {
    pub fn new(width: usize) -> Batch<'a> {
        Batch {
            width,
            ..Batch::default()
        }
    }

    /// Takes the plain records at the start of `source`, and none that ends in its last `tail` bytes.
    /// Gives false if it stopped for another reason than that it had enough.
    #[inline(never)]
    pub fn take(&mut self, source: &Remainder<'a>, tail: usize, most: usize) -> bool {
        // Work on the rows after one that fails is lost, so a batch is large only where few do.
        let largest = (16 * BATCH_ROWS / self.width).clamp(16, BATCH_ROWS);
        let wanted = (2 * self.len()).clamp(1, largest).min(most);
        let (bytes, width) = (source.text.as_bytes(), self.width);
        // No cell can then be too long.
        let length = (bytes.len().saturating_sub(tail)).min(MAX_TEXT_BYTES);
        (self.cut).find(&bytes[..length], source.delimiter, wanted, width);

        let is_break = |at: &u32| matches!(bytes[*at as usize], b'\n' | b'\r');
        let rows = self.cut.ends().chunks_exact(width);
        let is_even =
            rows.len() == self.cut.line_ends && rows.clone().all(|it| is_break(&it[width - 1]));
        let counts_breaks = self.cut.has_quoted_breaks && !source.is_sheet;
        let (mut start, mut line) = (0, source.line);
        self.text = source.text;
        self.starts.clear();
        self.lines.clear();
        for ends in rows.take(most) {
            let end = ends[width - 1] as usize;
            let has_width = is_even || ends.iter().position(is_break) == Some(width - 1);
            if !has_width || !has_content(&bytes[start..end], source.delimiter) {
                break;
            }
            self.starts.push(start as u32);
            self.lines.push(line as u32);
            if counts_breaks {
                line += records::breaks(&source.text[start..end]);
            }
            (start, line) = (end + records::ending(&bytes[end..]), line + 1);
        }
        self.starts.push(start as u32);
        self.lines.push(line as u32);
        self.len() >= wanted
    }

    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// The line on which each row starts.
    pub fn lines(&self) -> &[u32] {
        &self.lines[..self.len()]
    }

    /// How many bytes its rows take.
    pub fn size(&self) -> usize {
        self.starts[self.len()] as usize
    }

    /// Gives back all but the first `len` rows.
    pub fn truncate(&mut self, len: usize) {
        self.starts.truncate(len + 1);
    }

    /// Moves the `source` that it was taken from past its rows.
    pub fn pass(&self, source: &mut Remainder<'a>) {
        source.text = &self.text[self.size()..];
        source.line = self.lines[self.len()] as usize;
    }

    #[inline(never)]
    pub fn column(&mut self, at: usize, conventions: &Conventions) -> Cells<'_> {
        let (len, size) = (self.len(), self.size());
        let rows = self.cut.ends()[..len * self.width].chunks_exact(self.width);
        self.spans.clear();
        match at.checked_sub(1) {
            None => (self.spans).extend(
                rows.zip(&self.starts)
                    .map(|(ends, start)| (*start, ends[0])),
            ),
            Some(before) => (self.spans).extend(rows.map(|ends| (ends[before] + 1, ends[at]))),
        }
        if self.cut.has_quotes {
            for (start, end) in &mut self.spans {
                let quotes = u32::from(self.text.as_bytes()[*start as usize] == b'"');
                (*start, *end) = (*start + quotes, *end - quotes);
            }
        }
        if !conventions.null_values.is_empty() {
            for span in &mut self.spans {
                if conventions.is_null(&cell(self.text, *span, self.cut.has_quotes)) {
                    span.1 = span.0;
                }
            }
        }
        if self.copy.len() < size + simd::STRIDE {
            self.copy.resize(size + simd::STRIDE, 0);
        }
        Cells {
            text: self.text,
            spans: &self.spans,
            lines: &self.lines[..len],
            has_quotes: self.cut.has_quotes,
            copy: &mut self.copy,
        }
    }
}

/// Whether the record is surely not blank. One that starts with a line end follows a blank line.
#[inline(always)]
fn has_content(record: &[u8], delimiter: u8) -> bool {
    // A character that starts with one of the bytes left out may be a space.
    let is_content = |byte: &u8| {
        byte.is_ascii_graphic() && ![delimiter, b'"'].contains(byte)
            || matches!(byte, 0xC3..=0xE0 | 0xE4..)
    };
    !matches!(record, [b'\n' | b'\r', ..]) && record.iter().any(is_content)
}

#[inline(always)]
fn cell(text: &str, (start, end): Span, has_quotes: bool) -> Cow<'_, str> {
    let cell = &text[start as usize..end as usize];
    match has_quotes && text.as_bytes()[end as usize] == b'"' && cell.contains('"') {
        true => cell.replace("\"\"", "\"").into(),
        false => cell.into(),
    }
}

/// One column of a batch.
pub struct Cells<'a> {
    pub text: &'a str,
    /// Without the quotes around a cell, but with those that are doubled. A NULL is empty.
    pub spans: &'a [Span],
    pub lines: &'a [u32],
    has_quotes: bool,
    copy: &'a mut [u8],
}

impl<'a> Cells<'a> {
    #[inline]
    pub fn get(&self, row: usize) -> Cow<'a, str> {
        cell(self.text, self.spans[row], self.has_quotes)
    }

    /// All of them as one text, and where each is in that.
    #[inline(never)]
    pub fn joined(&mut self) -> Option<(&str, Vec<Span>)> {
        let (bytes, copy, mut to) = (self.text.as_bytes(), &mut *self.copy, 0);
        let mut spans = self.spans.to_vec();
        for span in &mut spans {
            let (start, mut from, end) = (to, span.0 as usize, span.1 as usize);
            while let run = simd::copy_to_quote(bytes, from, copy, to)
                && run < end - from
            {
                let quotes = usize::from(run < simd::STRIDE);
                (from, to) = (from + run + 2 * quotes, to + run + quotes);
            }
            to += end - from;
            *span = (start as u32, to as u32);
        }
        Some((simdutf8::basic::from_utf8(&copy[..to]).ok()?, spans))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select, test_runner::RngSeed};

    use super::*;
    use crate::read::records::{NO_DELIMITER, Quotes};

    /// Mostly rows of two cells, with every way of not being one.
    const ROWS: &str = concat!(
        r#"((([a+é ]{0,40}|"([a,é \n\r]|""){0,40}"),([a　 ]{0,3}|"([a,]|""){0,3}")"#,
        r#"(\n|\n|\r\n|\r|\r\r\n)){1,6}([\r\n", a]{0,3})){1,6}"#
    );

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 600,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_plain_record_is_the_one_that_csv_reads(
            text in ROWS,
            (delimiter, width) in select(&[(b',', 2), (b',', 2), (b',', 3), (b' ', 2), (NO_DELIMITER, 1)][..]),
            is_sheet: bool,
        ) {
            let source = Remainder { delimiter, is_sheet, ..Remainder::text(&text) };
            let (mut records, mut batch) = (source.records(), Batch::new(width));
            loop {
                let mut rest = records.rest;
                batch.take(&rest, 0, usize::MAX);
                for row in 0..batch.len() {
                    let record = records.read().unwrap().unwrap();
                    prop_assert!(record.quotes == Quotes::Sound && !record.is_blank);
                    prop_assert_eq!(record.line, batch.lines()[row] as usize);
                    prop_assert_eq!(record.cells.len(), width);
                    for (at, want) in record.cells.iter().enumerate() {
                        let mut cells = batch.column(at, &Conventions::default());
                        prop_assert_eq!(cells.get(row), want);
                        let (all, spans) = cells.joined().unwrap();
                        prop_assert_eq!(&all[spans[row].0 as usize..spans[row].1 as usize], want);
                    }
                }
                batch.pass(&mut rest);
                rest.pass_gaps();
                records.rest.pass_gaps();
                prop_assert_eq!((rest.text, rest.line), (records.rest.text, records.rest.line));
                if records.read().unwrap().is_none() {
                    break;
                }
            }
        }
    }

    #[test]
    fn quotes_and_any_line_end_are_plain() {
        for ending in ["\n", "\r\n", "\r", "\r\r\n"] {
            let text = format!("1,\"a \"\"b\"\",\nc\",{ending}").repeat(100);
            let mut batch = Batch::new(3);
            while batch.take(
                &Remainder {
                    delimiter: b',',
                    ..Remainder::text(&text)
                },
                0,
                1000,
            ) {}
            assert!(batch.len() > 90, "{ending:?}");
        }
    }
}
