//! Reads a data file into a table, as people really save it and with no settings.
//!
//! Bytes become text (`text`, or `workbook`), and text becomes records (`records`). The first
//! records show the delimiter and the header (`layout`). Each column's cells are tried
//! in every spelling (`survey`), which settles how the column is read (`plan`) or what to ask the
//! user (`advice`). Then the columns are filled (`rows`, `cells`). Both take the usual records by the
//! `batch`, and only the others one by one.
//!
//! That is all that `plain` CSV takes, and all that the first visit's worker has. Other text is
//! first written out again as plain records (`rewrite`), and then read in `full`, as a sheet is.
//!
//! Types hold for every row, yet a large file is usually read once: a plan made from its first
//! rows is checked against each cell while filling, and only a surprise sends the survey through
//! the whole file.

mod advice;
mod batch;
mod cells;
mod choice;
mod cut;
mod date;
mod delimiter;
mod excerpt;
mod format;
mod full;
mod header;
mod headings;
mod layout;
mod legacy;
mod months;
mod number;
mod plain;
mod plan;
mod records;
mod respell;
mod rewrite;
mod rows;
mod sheet_marks;
mod spelling;
mod survey;
mod tables;
mod text;
mod workbook;

pub use excerpt::ERROR_FIELD;
pub use format::{Format, MAX_FILES, NamedFile, too_many_files};
pub use plan::typed_column;
use rowplay_model::{Diagnostic, report::FileSample};
pub use workbook::{is_archive, is_workbook, only_sheets};

use crate::{MAX_FILE_BYTES, RowIndex, Table, Type};
use {layout::Layout, records::Remainder, spelling::Conventions};

const UTF_8: &str = "UTF-8";

/// How to read a file. What is left unset is found from the file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// Some characters, `tab`, `space`, or `none` for a single column. `", "` includes the spaces
    /// after the comma. `spaces` and `ruled` are tables as a terminal shows them.
    pub delimiter: Option<String>,
    /// The character around a field that holds the delimiter, or `none`.
    pub quote: Option<String>,
    /// A backslash, or `none`.
    pub escape: Option<String>,
    /// What a comment line starts with, or `none`.
    pub comment: Option<String>,
    /// The `=` of `="01234"`, or `none`.
    pub text_mark: Option<String>,
    /// In characters. They take the place of a delimiter.
    pub widths: Vec<usize>,
    /// Whether text of a fixed width keeps the spaces around it.
    pub keeps_spaces: bool,
    /// Which of several, counted from 1.
    pub table: Option<usize>,
    /// How many rows the header takes.
    pub header_rows: Option<usize>,
    /// How many columns at the left the header leaves out.
    pub row_names: Option<usize>,
    /// By position, in place of the header's. An empty one changes nothing.
    pub names: Vec<String>,
    /// What becomes of the fields past those that `names` lists.
    pub extra_fields: ExtraFields,
    /// What a time with a zone is moved to: `UTC`, an offset, or `none` for the time as written.
    pub time_zone: Option<String>,
    /// A name such as `windows-1252`. A file that is plainly Unicode is read as that all the same.
    pub encoding: Option<String>,
    /// The user's, such as `pl-PL`. Its region helps to guess an encoding.
    pub locale: Option<String>,
    /// Counted from 1; 0 for a file without a header.
    pub header_line: Option<usize>,
    /// `.` or `,`.
    pub decimal_mark: Option<String>,
    /// A [`DateFormat`](crate::DateFormat). Columns that are spelt otherwise are still read, and
    /// take from it only what they leave open: day or month first, and the century.
    pub date_format: Option<String>,
    pub sheet: Option<String>,
    /// Where the records are in JSON or XML.
    pub path: Option<String>,
    /// The only fields of theirs to read, each a column even if no record has it.
    pub fields: Vec<String>,
    /// The name of a file in a zip, or a pattern.
    pub entry: Option<String>,
    /// The name of a last column, for the name of each row's file.
    pub file_column: Option<String>,
    pub types: Vec<(String, Type)>,
    /// What stands for NULL, besides an empty cell.
    pub null_values: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ExtraFields {
    /// Their row is rejected.
    #[default]
    Refused,
    /// The last column takes the rest of the line, delimiters and all.
    Joined,
    Dropped,
}

/// A file's rows, and how they were read.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub table: Table,
    /// The line, from 1, on which each row starts; or the number of its record.
    pub lines: RowIndex,
    /// The files that the lines are counted through. [`read`] knows no name, and gives none.
    pub parts: Vec<Part>,
    /// The rows that failed: the file's columns as text, then `error`.
    pub rejected: Table,
    pub rejected_lines: RowIndex,
    /// Each of them as a line of plain CSV, with the cells that are too many.
    pub rejected_text: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    /// By option key, what was found for the options left unset. Setting them changes nothing.
    pub found: Vec<(String, String)>,
    /// All but its `file`.
    pub sample: FileSample,
    /// Whether it is Parquet, with columns that any reader takes to mean the same.
    pub is_stored_plainly: bool,
    /// The header's, or else the first row's.
    first_line: usize,
    has_more_tables: bool,
    /// Whether the word NULL was read as NULL where it could be nothing else.
    has_null_word: bool,
}

/// One of the files that a table was read from.
#[derive(Clone, Debug)]
pub struct Part {
    pub file: String,
    /// `line` or `record`.
    pub noun: &'static str,
    /// How many the files before it have.
    pub before: u32,
}

impl Part {
    /// Its index among `parts`.
    pub fn with_line(parts: &[Part], line: u32) -> usize {
        parts
            .partition_point(|part| part.before < line)
            .saturating_sub(1)
    }
}

/// Reads a text table or a workbook.
///
/// Diagnostics have no place, and the places in their fixes are relative to the options.
pub fn read(bytes: &[u8], options: &Options) -> Result<Reading, Diagnostic> {
    if bytes.len() > MAX_FILE_BYTES {
        Err("a file may hold at most 600 MB".into())
    } else if let Err(other_kind) = text::refuse_signatures(bytes) {
        Err(other_kind)
    } else if let Some(text) = as_utf8(bytes, options) {
        text::refuse_other_kinds(text, options)?;
        read_text(text, UTF_8, options)
    } else if is_workbook(bytes) {
        read_workbook(bytes, options)
    } else {
        let decoded = text::decode(bytes, options)?;
        read_text(&decoded.text, decoded.encoding, options)
            .map(|reading| with_encoding(reading, decoded))
    }
}

/// Has `read` make a table of the file's text, which is of another format than a text table.
pub fn decoded(
    bytes: &[u8],
    options: &Options,
    read: &dyn Fn(&str) -> Result<Reading, Diagnostic>,
) -> Result<Reading, Diagnostic> {
    let delimiter = Some("none".into());
    let decoded = text::decode(
        bytes,
        &Options {
            delimiter,
            ..options.clone()
        },
    )?;
    let reading = with_source(
        read(&decoded.text)?,
        &decoded.text,
        decoded.encoding,
        options,
    );
    Ok(with_encoding(reading, decoded))
}

fn with_encoding(mut reading: Reading, decoded: text::Text) -> Reading {
    reading.sample.encoding = decoded.legacy;
    reading.warnings.splice(..0, decoded.warning);
    reading
}

/// As [`read`], if the file is plain CSV in UTF-8. A program that reads no other is far smaller.
pub fn read_utf8(bytes: &[u8], options: &Options) -> Option<Result<Reading, Diagnostic>> {
    if Format::of(bytes, options).is_some() || options.file_column.is_some() {
        return None;
    } else if let Err(other_kind) = text::refuse_signatures(bytes) {
        return Some(Err(other_kind));
    }
    let text = as_utf8(bytes, options)?;
    if let Err(other_kind) = text::refuse_other_kinds(text, options) {
        return Some(Err(other_kind));
    }
    let reading = plain::read(text, options)?;
    Some(reading.map(|reading| with_source(reading, text, UTF_8, options)))
}

fn as_utf8<'a>(bytes: &'a [u8], options: &Options) -> Option<&'a str> {
    let is_wanted = options.encoding.as_deref().is_none_or(|name| name == UTF_8);
    let is_text = is_wanted && bytes.len() <= MAX_FILE_BYTES && !format::is_zip(bytes);
    is_text.then(|| text::as_utf8(bytes))?
}

fn read_text(text: &str, encoding: &str, options: &Options) -> Result<Reading, Diagnostic> {
    let reading = plain::read(text, options).unwrap_or_else(|| rewrite::read(text, options))?;
    Ok(with_source(reading, text, encoding, options))
}

fn with_source(mut reading: Reading, text: &str, encoding: &str, options: &Options) -> Reading {
    reading.sample.first_lines = Remainder::text(text).first_lines();
    if options.encoding.is_none() {
        reading
            .found
            .insert(0, ("encoding".into(), encoding.into()));
    }
    reading
}

fn read_workbook(bytes: &[u8], options: &Options) -> Result<Reading, Diagnostic> {
    let conventions = Conventions::new(options)?;
    let sheet = workbook::open(bytes, options.sheet.as_deref(), conventions.mark)?;
    let mut reading = full::read(Layout::of_sheet(&sheet, options)?, options)?;
    reading.sample.first_lines = Remainder::sheet(&sheet.text).first_lines();
    reading.sample.sheets = sheet.all_names;
    reading.warnings.extend(sheet.warnings);
    if options.sheet.is_none() {
        reading.found.insert(0, ("sheet".into(), sheet.name));
    }
    Ok(reading)
}
