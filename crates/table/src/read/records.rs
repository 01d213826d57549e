//! Cuts text into records, each with its line.
//!
//! Our own code finds where each record ends, and the `csv` crate splits it. That is handed one
//! record at a time, because left alone it skips blank lines and lets an unclosed quote swallow the
//! rows that follow. Plain records, which are nearly all, go by the `batch` instead.

use std::collections::VecDeque;

use csv::StringRecord;
use memchr::{memchr, memchr2, memchr3};
use rowplay_model::{Diagnostic, names};

use crate::{in_batches, simd};

/// The delimiter of a file with one column: a byte that no UTF-8 text holds.
pub const NO_DELIMITER: u8 = 0xFF;
const MAX_RECORD_BYTES: usize = 64 << 20;

/// Text from the start of a line on.
#[derive(Clone, Copy)]
pub struct Remainder<'a> {
    pub text: &'a str,
    pub line: usize,
    pub delimiter: u8,
    /// A sheet's lines are its rows, even where a cell holds a line break.
    pub is_sheet: bool,
}

impl<'a> Remainder<'a> {
    /// Before a record of a sheet, this stands for a line that has none of its own.
    pub const GAP: char = '\r';

    pub fn text(text: &'a str) -> Remainder<'a> {
        // Old DOS programs end a file with Ctrl+Z, and a table copied from a README has a fence.
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\x1a');
        let fenced = text
            .trim_end()
            .strip_suffix("\n```")
            .filter(|_| text.starts_with("```"));
        Remainder {
            text: fenced.map_or(text, |text| text.trim_end_matches('\r')),
            line: 1,
            delimiter: NO_DELIMITER,
            is_sheet: false,
        }
    }

    pub fn sheet(text: &'a str) -> Remainder<'a> {
        Remainder {
            text,
            line: 1,
            delimiter: b'\t',
            is_sheet: true,
        }
    }

    pub fn records(self) -> Records<'a> {
        let mut csv = csv::ReaderBuilder::new();
        csv.delimiter(self.delimiter);
        csv.has_headers(false).flexible(true);
        Records {
            rest: self,
            // A blank first line keeps `csv` from looking for a byte-order mark.
            csv: csv.from_reader(VecDeque::from([b'\n'])),
            record: Record::default(),
        }
    }

    /// Takes one line as it stands.
    pub fn take_line(&mut self) -> Option<&'a str> {
        let (text, bytes) = (self.text, self.text.as_bytes());
        let end = match self.is_sheet {
            true => copy_record(self, &mut VecDeque::new()).0,
            false => memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len()),
        };
        self.pass(end);
        (!text.is_empty()).then(|| &text[..end])
    }

    pub fn first_lines(mut self) -> Vec<String> {
        let lines = std::iter::from_fn(|| self.take_line()).take(20);
        lines.map(|line| names::shortened(line, 500)).collect()
    }

    /// Moves past `length` bytes, the line end that follows them, and any gaps.
    pub fn pass(&mut self, length: usize) {
        self.text = &self.text[length + ending(&self.text.as_bytes()[length..])..];
        self.line += 1;
        self.pass_gaps();
    }

    pub fn pass_gaps(&mut self) {
        while self.is_sheet
            && let Some(text) = self.text.strip_prefix(Self::GAP)
        {
            (self.text, self.line) = (text, self.line + 1);
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quotes {
    #[default]
    Sound,
    /// A field starts with a quote that is part of its text, as in `"Big" Joe`.
    Stray,
    Unclosed,
}

#[derive(Default)]
pub struct Record {
    pub line: usize,
    pub cells: StringRecord,
    pub quotes: Quotes,
    /// Nothing but delimiters and spaces, or `"",""`. A row of NULLs is written `"",` instead.
    pub is_blank: bool,
}

pub struct Records<'a> {
    pub rest: Remainder<'a>,
    csv: csv::Reader<VecDeque<u8>>,
    /// The one read last.
    pub record: Record,
}

impl Records<'_> {
    pub fn read(&mut self) -> Result<Option<&Record>, Diagnostic> {
        let (rest, record) = (&mut self.rest, &mut self.record);
        // The quick path stops at them.
        rest.pass_gaps();
        let bytes = rest.text.as_bytes();
        if bytes.is_empty() {
            return Ok(None);
        }
        let feed = self.csv.get_mut();
        let end = memchr3(b'\n', b'\r', b'"', bytes).unwrap_or(bytes.len());
        let has_quote = bytes.get(end) == Some(&b'"');
        let (end, quotes) = if has_quote {
            copy_record(rest, feed)
        } else {
            feed.extend(&bytes[..end]);
            (end, Quotes::Sound)
        };
        let (raw, line) = (&rest.text[..end], rest.line);
        if end > MAX_RECORD_BYTES {
            return Err(format!("line {line} is too long: a row may hold at most 64 MB").into());
        } else if raw.is_empty() {
            record.cells.clear();
        } else {
            feed.push_back(b'\n');
            let split = self.csv.read_record(&mut record.cells);
            split.map_err(|error| format!("line {line} cannot be read: {error}"))?;
        }
        let cells = &record.cells;
        record.is_blank = match has_quote {
            true => cells.len() > 1 && cells.as_slice().is_empty() && end == cells.len() * 3 - 1,
            false => cells.as_slice().chars().all(char::is_whitespace),
        };
        (record.line, record.quotes) = (line, quotes);
        if has_quote && !rest.is_sheet {
            rest.line += breaks(raw);
        }
        rest.pass(end);
        Ok(Some(record))
    }
}

/// The length of the line end that the bytes start with.
#[inline]
pub fn ending(bytes: &[u8]) -> usize {
    match bytes {
        [] => 0,
        [b'\r', b'\n', ..] => 2,
        // What Windows makes of "\r\n" written in text mode.
        [b'\r', b'\r', b'\n', ..] => 3,
        _ => 1,
    }
}

/// How many line ends the text holds, of any kind.
pub fn breaks(text: &str) -> usize {
    let (bytes, mut count) = (text.as_bytes(), 0);
    in_batches(bytes.len().div_ceil(64), |blocks| {
        for at in blocks.map(|block| block * 64) {
            let block = simd::chunk::<64>(bytes, at);
            let (feeds, returns) = (simd::mask(&block, [b'\n']), simd::mask(&block, [b'\r']));
            let before_feed = feeds >> 1 | u64::from(bytes.get(at + 64) == Some(&b'\n')) << 63;
            count += (feeds | returns & !before_feed).count_ones() as usize;
        }
    });
    count
}

/// Copies the first record in a form that `csv` cannot misread, and gives its length.
///
/// Spaces around a quoted field are left out. A quote that does not enclose its field is text, so
/// an unclosed one spoils only its own line.
fn copy_record(source: &Remainder, copy: &mut VecDeque<u8>) -> (usize, Quotes) {
    let (bytes, delimiter) = (source.text.as_bytes(), source.delimiter);
    let is_padding = |byte: &&u8| **byte == b' ' && delimiter != b' ';
    let past_spaces = |at: usize| at + bytes[at..].iter().take_while(is_padding).count();
    let field_end = |at: usize| {
        let length = memchr3(delimiter, b'\n', b'\r', &bytes[at..]);
        length.map_or(bytes.len(), |length| at + length)
    };
    let ends_field = |at: usize| {
        let next = bytes.get(at);
        next.is_none_or(|next| [delimiter, b'\n', b'\r'].contains(next))
    };
    let (mut start, mut quotes) = (0, Quotes::Sound);
    loop {
        let open = past_spaces(start);
        let closed = (bytes.get(open) == Some(&b'"')).then(|| past_closing_quote(bytes, open));
        let end = match closed {
            None => {
                let end = field_end(start);
                copy.extend(&bytes[start..end]);
                end
            }
            Some(Some(closed)) if ends_field(past_spaces(closed)) => {
                copy.extend(&bytes[open..closed]);
                past_spaces(closed)
            }
            Some(closed) => {
                let end = field_end(start);
                quotes = quotes.max(match closed {
                    Some(closed) if closed <= end => Quotes::Stray,
                    _ => Quotes::Unclosed,
                });
                copy.push_back(b'"');
                for &byte in &bytes[start..end] {
                    copy.extend(std::iter::repeat_n(byte, if byte == b'"' { 2 } else { 1 }));
                }
                copy.push_back(b'"');
                end
            }
        };
        if bytes.get(end) != Some(&delimiter) {
            return (end, quotes);
        }
        copy.push_back(delimiter);
        start = end + 1;
    }
}

fn past_closing_quote(bytes: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at += memchr(b'"', &bytes[at..])? + 1;
        match bytes.get(at) {
            Some(b'"') => at += 1,
            _ => return Some(at),
        }
    }
}
