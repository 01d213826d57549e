//! Text in a layout of the user's choice: delimited, or of fixed widths.

use std::{array, io};

use rowplay_model::{Diagnostic, Edit, Place, names};

use super::{
    contract::{Options, Reject, Writer},
    delimited::{Formulas, guard, has_plain_ends},
    encoding::Encoding,
    spelling::Spelling,
};
use crate::{Column, MAX_TEXT_BYTES, Schema, Table, Value};

pub struct TextFile {
    schema: Schema,
    spellings: Vec<Spelling>,
    layout: Layout,
    encoding: Encoding,
    /// Its names, if it has one.
    header: Option<Vec<String>>,
    has_plain_header: bool,
    null_value: String,
    line_end: &'static str,
    /// Whether a spreadsheet would open it as cells.
    is_for_spreadsheets: bool,
}

/// Text that is yet to be written, and room for a cell.
#[derive(Default)]
struct Lines {
    text: String,
    room: String,
}

enum Layout {
    Delimited(Box<Dialect>),
    Fixed(Vec<usize>),
}

struct Dialect {
    delimiter: String,
    quote: Option<char>,
    quotes_all: bool,
    is_raw: bool,
    /// The delimiter without the spaces around it.
    bare: String,
    /// For each byte, whether a cell that has it may need quotes.
    may_matter: [bool; 256],
}

fn wrong(key: &str, cause: impl Into<String>) -> Diagnostic {
    Diagnostic::error(cause).at(&Place::top().join(key))
}

impl TextFile {
    pub fn new(ending: &str, options: &Options, schema: &Schema) -> Result<TextFile, Diagnostic> {
        let encoding = Encoding::named(options.encoding.as_deref().unwrap_or("UTF-8"));
        let encoding = encoding.map_err(|cause| {
            let usual = "the usual ones are UTF-8, UTF-8 with BOM, windows-1252 and UTF-16LE";
            wrong("encoding", cause).hint(usual)
        })?;
        let name = |(column, name): (usize, &str)| {
            let width = options.widths.get(column).filter(|_| options.cuts_names);
            name.chars().take(*width.unwrap_or(&usize::MAX)).collect()
        };
        let file = TextFile {
            schema: schema.clone(),
            spellings: Spelling::all(schema, options)?,
            layout: match &options.widths[..] {
                [] => Layout::Delimited(Dialect::new(ending, options, &encoding)?.into()),
                widths => Layout::fixed(widths, schema)?,
            },
            encoding,
            header: (!options.omits_header).then(|| schema.names().enumerate().map(name).collect()),
            has_plain_header: options.has_plain_header,
            null_value: options.null_value.clone().unwrap_or_default(),
            line_end: options.line_end.as_str(),
            is_for_spreadsheets: options.widths.is_empty() || ["csv", "tsv"].contains(&ending),
        };
        if let Some(names) = &file.header {
            let names = names.iter().map(Value::text);
            let pushed = file.push_line(&mut Lines::default(), names, false, Formulas::Exact);
            pushed.map_err(|(_, cause)| {
                let leave_out = Edit::Set(Place::top().join("header"), false.into());
                Diagnostic::error(format!("in the header, {cause}"))
                    .fix("Write no header", [leave_out])
            })?;
        }
        Ok(file)
    }

    /// Gives the number of cells that were guarded, or else the column that does not fit and why.
    fn push_line<'v>(
        &self,
        Lines { text: line, room }: &mut Lines,
        values: impl Iterator<Item = Value<'v>>,
        is_plain: bool,
        formulas: Formulas,
    ) -> Result<usize, (usize, String)> {
        let (start, mut guarded, mut is_blank) = (line.len(), 0, true);
        let is_guarded = formulas == Formulas::Guarded && self.is_for_spreadsheets;
        for (column, value) in values.enumerate() {
            let (is_text, misfit) = (value.as_text().is_some(), |cause| (column, cause));
            let is_number = value.ty().is_number();
            let cell = match value {
                Value::Null => self.null_value.as_str(),
                _ => self.spellings[column].spell(&value, room).map_err(misfit)?,
            };
            self.encoding.check(cell).map_err(misfit)?;
            is_blank &= cell.is_empty();
            // A format can spell more than a number.
            let may_run = || is_text || cell.contains(['=', '@', '(', '!', '＝', '＠']);
            let safe = (is_guarded && may_run()).then(|| guard(cell, self.separator()));
            let safe = safe.as_deref().unwrap_or(cell);
            guarded += usize::from(safe.len() > cell.len());
            match &self.layout {
                Layout::Delimited(dialect) => {
                    dialect.push(line, column, safe, is_text && !is_plain)
                }
                Layout::Fixed(widths) => {
                    let width = widths[column] + safe.len() - cell.len();
                    push_padded(line, safe, width, is_number)
                }
            }
            .map_err(misfit)?;
        }
        // A row of NULLs must not pass for an empty line.
        if is_blank
            && let Some(quote) = self.quote()
            && !line[start..].starts_with(quote)
        {
            line.insert_str(start, &String::from_iter([quote; 2]));
        }
        line.push_str(self.line_end);
        Ok(guarded)
    }

    fn quote(&self) -> Option<char> {
        match &self.layout {
            Layout::Delimited(dialect) => dialect.quote,
            Layout::Fixed(_) => None,
        }
    }

    /// The delimiter, as [`guard`] wants to know it.
    fn separator(&self) -> char {
        match &self.layout {
            Layout::Delimited(dialect)
                if dialect.delimiter == "," && dialect.quote == Some('"') =>
            {
                ','
            }
            _ => ' ',
        }
    }

    #[inline(never)]
    fn push_row(
        &self,
        lines: &mut Lines,
        rows: &Table,
        row: usize,
        how: Formulas,
    ) -> Result<usize, String> {
        let values = rows.columns().iter().map(|column| column.scan(row));
        self.push_line(lines, values, false, how)
            .map_err(|(column, cause)| format!("{}: {cause}", self.schema[column].name))
    }
}

impl Writer for TextFile {
    fn write(&self, out: &mut dyn io::Write, rows: &Table, how: Formulas) -> io::Result<usize> {
        let (mut header, mut guarded) = (Lines::default(), 0);
        if let Some(names) = &self.header {
            let pushed = self.push_line(
                &mut header,
                names.iter().map(Value::text),
                self.has_plain_header,
                how,
            );
            guarded = pushed.map_err(|(_, cause)| io::Error::other(cause))?;
        }
        if self.encoding.is_marked {
            header.text.insert(0, '\u{feff}');
        }
        out.write_all(&self.encoding.encode(&header.text))?;
        Ok(guarded + self.append(out, rows, how)?)
    }

    fn append(&self, out: &mut dyn io::Write, rows: &Table, how: Formulas) -> io::Result<usize> {
        let (mut lines, mut guarded) = (Lines::default(), 0);
        for row in 0..rows.len() {
            let pushed = self.push_row(&mut lines, rows, row, how);
            guarded += pushed.map_err(io::Error::other)?;
            if lines.text.len() >= 64 << 10 || row + 1 == rows.len() {
                out.write_all(&self.encoding.encode(&lines.text))?;
                lines.text.clear();
            }
        }
        Ok(guarded)
    }

    fn check(&self, rows: &Table, reject: &mut Reject) -> Result<(), Diagnostic> {
        // With quotes, only a format or the encoding can fail.
        let holds = |(column, spelling): (&Column, &Spelling)| {
            let is_held = |value: Value| self.encoding.check(value.as_text().unwrap_or("")).is_ok();
            match spelling {
                _ if spelling.can_fail() => false,
                _ if self.encoding.is_unicode() => true,
                Spelling::Date { .. } => false,
                _ => !column.ty().is_text() || column.iter().all(is_held),
            }
        };
        if self.quote().is_some()
            && self.encoding.check(&self.null_value).is_ok()
            && rows.columns().iter().zip(&self.spellings).all(holds)
        {
            return Ok(());
        }
        let mut lines = Lines::default();
        for row in 0..rows.len() {
            lines.text.clear();
            if let Err(cause) = self.push_row(&mut lines, rows, row, Formulas::Exact) {
                reject(row, cause)?;
            }
        }
        Ok(())
    }

    fn decode(&self, bytes: Vec<u8>) -> Option<String> {
        Some(self.encoding.decode(&bytes))
    }
}

impl Layout {
    fn fixed(widths: &[usize], schema: &Schema) -> Result<Layout, Diagnostic> {
        if widths.len() != schema.len() {
            let given = names::count(widths.len(), "width");
            let columns = names::count(schema.len(), "column");
            let error = wrong("widths", format!("this has {given} for {columns}"));
            let names = names::list(schema.names(), "and");
            Err(error.hint(format!("give one for each of {names}")))
        } else if widths
            .iter()
            .fold(0, |sum: usize, it| sum.saturating_add(*it))
            > MAX_TEXT_BYTES
        {
            Err(wrong("widths", "a line may hold at most 16 MB"))
        } else {
            Ok(Layout::Fixed(widths.into()))
        }
    }
}

fn push_padded(line: &mut String, cell: &str, width: usize, is_number: bool) -> Result<(), String> {
    let (length, shown) = (cell.chars().count(), || Value::text(cell).quoted());
    if cell.bytes().any(|byte| matches!(byte, b'\n' | b'\r')) {
        return Err(format!(
            "{} has a line break, which fixed widths cannot hold",
            shown()
        ));
    }
    let Some(spare) = width.checked_sub(length) else {
        return Err(format!(
            "{} has {length} characters, and its width is {width}",
            shown()
        ));
    };
    let before = if is_number { spare } else { 0 };
    push_spaces(line, before);
    line.push_str(cell);
    push_spaces(line, spare - before);
    Ok(())
}

#[inline]
pub fn push_spaces(line: &mut String, mut count: usize) {
    const SPACES: &str = "                                ";
    // A copy of a known length is the quickest.
    while count > 0 {
        let taken = count.min(SPACES.len());
        line.push_str(SPACES);
        line.truncate(line.len() - SPACES.len() + taken);
        count -= taken;
    }
}

/// The characters that a `delimiter` stands for.
pub fn delimiter_named(name: &str) -> &str {
    match name {
        _ if names::same(name, "tab") || name == "\\t" => "\t",
        _ if names::same(name, "space") => " ",
        characters => characters,
    }
}

impl Dialect {
    fn new(ending: &str, options: &Options, encoding: &Encoding) -> Result<Dialect, Diagnostic> {
        let delimiter = match options.delimiter.as_deref() {
            None if ending == "tsv" => "\t",
            None => ",",
            Some(name) => delimiter_named(name),
        };
        let is_sign = |c: char| !c.is_alphanumeric() && !matches!(c, '\n' | '\r');
        let quote = match options.quote.as_deref().unwrap_or("\"") {
            none if names::same(none, "none") => None,
            quote => match quote.parse().ok().filter(|c| is_sign(*c) && *c != ' ') {
                None => {
                    return Err(wrong(
                        "quote",
                        "this must be one sign, such as \" or ', or none",
                    ));
                }
                sign => sign,
            },
        };
        if delimiter.chars().any(|c| !is_sign(c) || Some(c) == quote) {
            let cause = format!(
                "{} cannot be the delimiter",
                Value::text(delimiter).quoted()
            );
            let hint = "write tab, space, or signs other than the quote, such as ; or ||";
            return Err(wrong("delimiter", cause).hint(hint));
        }
        encoding
            .check(delimiter)
            .map_err(|cause| wrong("delimiter", cause))?;
        encoding
            .check(&String::from_iter(quote))
            .map_err(|cause| wrong("quote", cause))?;
        let bare = Some(delimiter.trim_matches(' ')).filter(|it| !it.is_empty());
        let bare = bare.unwrap_or(delimiter);
        let others = if bare == "," {
            "\n\r\t\x1a;|"
        } else {
            "\n\r\t\x1a"
        };
        let signs = [bare, others, &String::from_iter(quote)].concat();
        Ok(Dialect {
            delimiter: delimiter.into(),
            bare: bare.into(),
            may_matter: array::from_fn(|byte| signs.as_bytes().contains(&(byte as u8))),
            quote,
            quotes_all: options.quotes_all,
            is_raw: options.is_raw,
        })
    }

    #[inline]
    fn push(
        &self,
        line: &mut String,
        column: usize,
        cell: &str,
        is_text: bool,
    ) -> Result<(), String> {
        match self.delimiter.as_bytes() {
            _ if column == 0 => {}
            [only] => line.push(char::from(*only)),
            _ => line.push_str(&self.delimiter),
        }
        let may_need_quotes = self.quotes_all && is_text
            || self.bare.is_empty()
            || cell.bytes().any(|byte| self.may_matter[usize::from(byte)])
            || !has_plain_ends(cell.as_bytes()) && cell.trim() != cell;
        if !may_need_quotes {
            line.push_str(cell);
            return Ok(());
        }
        self.push_unusual(line, cell, is_text)
    }

    fn push_unusual(&self, line: &mut String, cell: &str, is_text: bool) -> Result<(), String> {
        let bare = &*self.bare;
        // `a|` before `||` would be cut in the wrong place.
        let is_part = |c| bare.contains(c);
        let would_part = cell.contains(['\n', '\r'])
            || cell.contains(bare)
            || cell.starts_with(is_part)
            || cell.ends_with(is_part);
        // Other readers could take these apart.
        let is_doubtful = |c| matches!(c, '\t' | '\x1a') || bare == "," && matches!(c, ';' | '|');
        match self.quote {
            Some(quote)
                if would_part
                    || self.quotes_all && is_text
                    || cell.contains(|c| c == quote || is_doubtful(c))
                    || cell.trim() != cell =>
            {
                line.push(quote);
                for piece in cell.split_inclusive(quote) {
                    line.push_str(piece);
                    line.extend(piece.ends_with(quote).then_some(quote));
                }
                line.push(quote);
            }
            None if would_part && !self.is_raw => {
                let cell = Value::text(cell).quoted();
                return Err(format!(
                    "{cell} has the delimiter or a line break, and so needs quotes"
                ));
            }
            _ => line.push_str(cell),
        }
        Ok(())
    }
}
