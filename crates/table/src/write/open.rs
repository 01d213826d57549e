//! Chooses how a file is written, by its name and its options.

use std::{io, rc::Rc};

use rowplay_model::Diagnostic;

use super::{
    contract::{Options, Writer},
    delimited::Formulas,
    json, plain,
    text::TextFile,
    xlsx,
};
use crate::{Schema, Table};

/// What a file holds, as the ending of its name says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Delimited, or of fixed widths.
    Text,
    Workbook,
    Json,
    JsonLines,
    Parquet,
}

impl Kind {
    pub fn of(file: &str) -> Kind {
        match &*stem_and_ending(file).1 {
            "xlsx" => Kind::Workbook,
            "json" => Kind::Json,
            "jsonl" | "ndjson" => Kind::JsonLines,
            "parquet" => Kind::Parquet,
            _ => Kind::Text,
        }
    }
}

/// A file's name without its folders and its ending, and that ending in small letters.
pub fn stem_and_ending(file: &str) -> (&str, String) {
    let name = file.rsplit(['/', '\\']).next().unwrap_or(file);
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    (stem, ending.to_ascii_lowercase())
}

/// The writer of a file with this name, options and columns. The places in an error are relative
/// to the options.
pub type OpenWriter = fn(&str, &Options, &Schema) -> Result<Rc<dyn Writer>, Diagnostic>;

/// An [`OpenWriter`] for all but Parquet.
pub fn open(file: &str, options: &Options, schema: &Schema) -> Result<Rc<dyn Writer>, Diagnostic> {
    if let Some(plain) = open_plain(file, options) {
        return Ok(plain);
    }
    let (stem, ending) = stem_and_ending(file);
    Ok(match Kind::of(file) {
        Kind::Text => Rc::new(TextFile::new(&ending, options, schema)?),
        Kind::Workbook => Rc::new(Workbook { sheet: stem.into() }),
        Kind::Json => Rc::new(Json(json::json)),
        Kind::JsonLines => Rc::new(Json(json::json_lines)),
        Kind::Parquet => return Err("this program cannot write Parquet".into()),
    })
}

/// As [`open`], if the file is plain CSV. A program that writes no other is far smaller.
pub fn open_plain(file: &str, options: &Options) -> Option<Rc<dyn Writer>> {
    let is_csv = Kind::of(file) == Kind::Text && stem_and_ending(file).1 != "tsv";
    (is_csv && *options == Options::default()).then(|| Rc::new(PlainCsv) as _)
}

struct PlainCsv;

impl Writer for PlainCsv {
    fn write(&self, out: &mut dyn io::Write, rows: &Table, how: Formulas) -> io::Result<usize> {
        plain::write(out, rows, b',', "\n", how, true)
    }

    fn append(&self, out: &mut dyn io::Write, rows: &Table, how: Formulas) -> io::Result<usize> {
        plain::write(out, rows, b',', "\n", how, false)
    }
}

struct Workbook {
    sheet: String,
}

impl Writer for Workbook {
    fn write(&self, out: &mut dyn io::Write, rows: &Table, _: Formulas) -> io::Result<usize> {
        let bytes = xlsx::xlsx(rows, &self.sheet).map_err(io::Error::other)?;
        out.write_all(&bytes).map(|()| 0)
    }

    fn decode(&self, _: Vec<u8>) -> Option<String> {
        None
    }
}

struct Json(fn(&mut dyn io::Write, &Table) -> io::Result<()>);

impl Writer for Json {
    fn write(&self, out: &mut dyn io::Write, rows: &Table, _: Formulas) -> io::Result<usize> {
        self.0(out, rows).map(|()| 0)
    }
}
