//! Cuts a file into cells as strictly as the engines do. What they would read otherwise, or differ
//! on, gives `None`.

use std::{borrow::Cow, io::Read};

use rowplay_plan::Encoding;
use rowplay_table::{read::ExtraFields, simd};

/// How many records are kept. The guards in the query see to the cells of the rest.
const MOST_KEPT: usize = 20_000;

#[derive(Clone)]
pub enum Cut {
    Delimited {
        /// A line break, where there is one column.
        delimiter: String,
        quote: Option<char>,
    },
    Fixed {
        widths: Vec<usize>,
        keeps_spaces: bool,
    },
}

pub struct TextLayout {
    pub cut: Cut,
    /// 0 if there is none.
    pub header_line: usize,
    pub comment: Option<String>,
    pub extra_fields: ExtraFields,
}

pub struct Record<'a> {
    pub line: usize,
    /// `None` is NULL.
    pub cells: Vec<Option<Cow<'a, str>>>,
}

#[derive(Default)]
pub struct Records<'a> {
    /// As it is written, and cut.
    pub header: Option<(&'a str, Record<'a>)>,
    /// The first of them.
    pub rows: Vec<Record<'a>>,
    pub count: usize,
    /// Whether a row has another number of cells than the file has columns.
    pub is_ragged: bool,
    pub has_line_breaks: bool,
    /// Whether a row has only spaces, which may have been in quotes, or a quote that lacks its pair.
    /// The engines' readers stop at those.
    pub has_odd_rows: bool,
}

/// The text of a file whose options or bytes show this encoding, and how the engines read it.
pub fn decoded<'a>(name: &str, bytes: &'a [u8], label: &str) -> Option<(Cow<'a, str>, Encoding)> {
    if name.ends_with(".gz") {
        let mut unpacked = Vec::new();
        (flate2::read::MultiGzDecoder::new(bytes).read_to_end(&mut unpacked)).ok()?;
        let (text, encoding) = decoded("", &unpacked, label)?;
        return Some((text.into_owned().into(), encoding));
    }
    let named = rowplay_table::write::Encoding::named(label).ok()?;
    match (str::from_utf8(bytes), bytes) {
        (_, [0xFF, 0xFE, rest @ ..]) => {
            let units = rest.as_chunks().0.iter().map(|it| u16::from_le_bytes(*it));
            let text = char::decode_utf16(units)
                .collect::<Result<String, _>>()
                .ok()?;
            Some((
                text.into(),
                Encoding::Utf16 {
                    is_big_endian: false,
                },
            ))
        }
        (Ok(text), _) if !text.is_ascii() || named.label() == "UTF-8" => Some((
            text.strip_prefix('\u{feff}').unwrap_or(text).into(),
            Encoding::Utf8,
        )),
        // DuckDB has only Latin-1.
        _ if named.label() == "windows-1252"
            && !bytes.iter().any(|it| (0x80..0xA0).contains(it)) =>
        {
            let (name, upper_half) = (named.label().into(), named.upper_half()?);
            let text = String::from_iter(bytes.iter().map(|it| char::from(*it)));
            Some((text.into(), Encoding::Bytes { name, upper_half }))
        }
        _ => None,
    }
}

impl<'a> Records<'a> {
    fn push(&mut self, record: Record<'a>) {
        self.count += 1;
        self.rows
            .extend((self.count <= MOST_KEPT).then_some(record));
    }

    /// Of flat objects that have none but these fields.
    pub fn of_json(text: &str, is_array: bool, names: &[&str]) -> Option<Records<'a>> {
        use serde_json::{Map, Value, from_str};
        let mut records = Records::default();
        let mut push = |mut object: Map<String, Value>| {
            let cell = |name: &&str| match object.remove(*name).unwrap_or_default() {
                Value::Null => Some(None),
                Value::String(text) => Some(Some(text.into())),
                Value::Array(_) | Value::Object(_) => None,
                other => Some(Some(other.to_string().into())),
            };
            let (cells, line) = (
                names.iter().map(cell).collect::<Option<_>>()?,
                records.count + 1,
            );
            records.push(Record { line, cells });
            object.is_empty().then_some(())
        };
        match is_array {
            true => from_str::<Vec<_>>(text)
                .ok()?
                .into_iter()
                .try_for_each(push)?,
            false => (text.lines().filter(|it| !it.trim().is_empty()))
                .try_for_each(|line| push(from_str(line).ok()?))?,
        }
        Some(records)
    }

    /// Of a file with so many columns.
    pub fn of_text(text: &'a str, layout: &TextLayout, width: usize) -> Option<Records<'a>> {
        let line_end = match text.find(['\n', '\r']) {
            Some(at) if text[at..].starts_with("\r\n") => "\r\n",
            _ => "\n",
        };
        let (mut records, mut rest, mut line) = (Records::default(), text, 1);
        let mut blanks = Vec::new();
        while !rest.is_empty() {
            let is_comment = layout
                .comment
                .as_ref()
                .is_some_and(|it| rest.starts_with(it));
            let is_skipped = line < layout.header_line || is_comment;
            let (length, mut cells) = match &layout.cut {
                Cut::Delimited { delimiter, quote } if !is_skipped => {
                    split(rest, delimiter, *quote, width)?
                }
                Cut::Fixed {
                    widths,
                    keeps_spaces,
                } if !is_skipped => {
                    let length = line_length(rest);
                    (length, cut(&rest[..length], widths, *keeps_spaces))
                }
                _ => (line_length(rest), Vec::new()),
            };
            let (raw, after) = rest.split_at(length);
            rest = after
                .strip_prefix(line_end)
                .or(after.is_empty().then_some(""))?;
            match (layout.extra_fields, &layout.cut) {
                _ if cells.len() <= width => {}
                (ExtraFields::Refused, _) => {}
                (
                    ExtraFields::Joined,
                    Cut::Delimited {
                        delimiter,
                        quote: None,
                    },
                ) => {
                    cells.truncate(width - 1);
                    cells.push(raw.splitn(width, delimiter).last().map(Cow::from));
                }
                (ExtraFields::Joined, _) => return None,
                (ExtraFields::Dropped, _) => cells.truncate(width),
            }
            let record = Record { line, cells };
            line += 1;
            if line_length(raw) < raw.len() {
                line += raw.matches('\n').count();
                records.has_line_breaks = true;
            }
            if is_skipped {
                continue;
            } else if record.line == layout.header_line {
                records.header = Some((raw, record));
                continue;
            }
            records.is_ragged |= record.cells.len() != width && !raw.is_empty();
            let is_empty = record.cells.iter().flatten().all(|it| it.trim().is_empty());
            let quotes = match layout.cut {
                Cut::Delimited {
                    quote: Some(it), ..
                } => raw.bytes().filter(|byte| char::from(*byte) == it).count(),
                _ => 0,
            };
            records.has_odd_rows |=
                is_empty && record.cells.iter().any(Option::is_some) || quotes % 2 == 1;
            if is_empty && quotes == 0 {
                // In a single column, a blank line above a value is NULL.
                blanks.extend((width == 1).then_some(record));
            } else {
                blanks
                    .drain(..)
                    .chain([record])
                    .for_each(|it| records.push(it));
            }
        }
        Some(records)
    }
}

fn line_length(text: &str) -> usize {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())
}

fn filled(cell: Cow<str>) -> Option<Cow<str>> {
    Some(cell).filter(|it| !it.is_empty())
}

/// The first record's length and cells.
fn split<'a>(
    text: &'a str,
    delimiter: &str,
    quote: Option<char>,
    width: usize,
) -> Option<(usize, Vec<Option<Cow<'a, str>>>)> {
    let (mut rest, mut cells) = (text, Vec::with_capacity(width));
    let first = *delimiter.as_bytes().first()?;
    quote.is_none_or(|it| it.is_ascii()).then_some(())?;
    let quote = quote.map(|it| it as u8);
    let ends_line = |text: &str| matches!(text.as_bytes(), [] | [b'\n' | b'\r', ..]);
    // Far quicker than a pattern of `str` that is not known beforehand.
    let after = |text: &'a str, byte: u8| text.get(1..).filter(|_| text.as_bytes()[0] == byte);
    let after_delimiter = |text: &'a str| match delimiter.len() {
        1 => after(text, first),
        _ => text.strip_prefix(delimiter),
    };
    let up_to = |text: &'a str, quote: u8| {
        let end = simd::find(text.as_bytes(), 0, [quote]);
        Some((&text[..end], text.get(end + 1..)?))
    };
    loop {
        let (cell, end): (Cow<str>, _) = match quote {
            Some(quote) if let Some(inner) = after(rest, quote) => {
                let (piece, mut end) = up_to(inner, quote)?;
                let mut cell = Cow::from(piece);
                while let Some(open) = after(end, quote) {
                    let piece;
                    (piece, end) = up_to(open, quote)?;
                    cell.to_mut().push(quote.into());
                    cell.to_mut().push_str(piece);
                }
                (cell, end)
            }
            Some(quote)
                if delimiter != " " && after(rest.trim_start_matches(' '), quote).is_some() =>
            {
                return None;
            }
            _ => {
                let find = |from| simd::find(rest.as_bytes(), from, [b'\n', b'\r', first]);
                let mut end = find(0);
                while !ends_line(&rest[end..]) && after_delimiter(&rest[end..]).is_none() {
                    end = find(end + 1);
                }
                (rest[..end].into(), &rest[end..])
            }
        };
        cells.push(filled(cell));
        if ends_line(end) {
            return Some((text.len() - end.len(), cells));
        }
        rest = after_delimiter(end)?;
    }
}

/// What is left over is one more cell.
fn cut<'a>(mut line: &'a str, widths: &[usize], keeps_spaces: bool) -> Vec<Option<Cow<'a, str>>> {
    let mut cells = Vec::new();
    for width in widths {
        let end = line
            .char_indices()
            .nth(*width)
            .map_or(line.len(), |(at, _)| at);
        let cell;
        (cell, line) = line.split_at(end);
        cells.push(filled(if keeps_spaces { cell } else { cell.trim() }.into()));
    }
    cells.extend(filled(line.trim().into()).map(Some));
    cells
}
