//! Every kind of file that Rowplay reads and writes. Text and workbooks are left to
//! `rowplay_table`; JSON, XML, Parquet, packed files and several files as one are here.

mod columns;
mod fence;
mod json;
mod packed;
mod parquet;
mod stack;
mod xml;

use std::rc::Rc;

use rowplay_model::Diagnostic;
use rowplay_table::{
    MAX_FILE_BYTES, Schema,
    read::{self, Format, NamedFile, Options, Part, Reading},
    write::{self, Kind, Writer},
};

pub use packed::Archive;
pub use xml::declared_encoding;

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Reads files of any kind into one table, with their columns matched by name.
///
/// Diagnostics have no place, and the places in their fixes are relative to the options.
pub fn read(files: &[NamedFile], options: &Options) -> Result<Reading> {
    let mut room = packed::Room::default();
    let files = files
        .iter()
        .map(|(name, bytes)| room.unpack(name, bytes, options));
    let unpacked = files.collect::<Result<Vec<_>>>()?;
    let files = unpacked.iter().flat_map(|it| &it.files);
    let files = Vec::from_iter(files.map(|(name, bytes)| (&**name, &**bytes)));
    let mut reading = stack::read(&files, options, read_one)?;
    if reading.table.schema().is_empty() {
        let error = Diagnostic::error("the file has no records, so its columns are not known");
        return Err(error.hint("to read it as no rows, list its columns under types"));
    }
    if let Some(first) = unpacked.first() {
        reading.found.splice(..0, first.found.clone());
        reading.warnings.splice(..0, first.warning.clone());
    }
    Ok(reading)
}

/// As [`read`], for a user with this locale.
pub fn read_in(locale: Option<String>, files: &[NamedFile], options: &Options) -> Result<Reading> {
    read(
        files,
        &Options {
            locale,
            ..options.clone()
        },
    )
}

fn read_one((name, bytes): NamedFile, options: &Options) -> Result<Reading> {
    let unfenced = fence::contents(bytes, options);
    let bytes = unfenced.as_deref().unwrap_or(bytes);
    let (reading, noun) = match Format::of(bytes, options).filter(|_| bytes.len() <= MAX_FILE_BYTES)
    {
        Some(Format::Json) => {
            let is_lines = Kind::of(name.trim_end_matches(".gz")) == Kind::JsonLines;
            let read = |text: &str| json::read(text, is_lines, options);
            (read::decoded(bytes, options, &read), "record")
        }
        Some(Format::Xml) => (xml::read(bytes, options), "record"),
        Some(Format::Parquet) => (parquet::read(bytes, options), "record"),
        _ => (read::read(bytes, options), "line"),
    };
    let mut reading = reading?;
    reading.parts.push(Part {
        file: name.into(),
        noun,
        before: 0,
    });
    Ok(reading)
}

/// A [`write::OpenWriter`] for every kind of file.
pub fn open_writer(
    file: &str,
    options: &write::Options,
    schema: &Schema,
) -> Result<Rc<dyn Writer>> {
    match Kind::of(file) {
        Kind::Parquet => Ok(Rc::new(parquet::ParquetFile)),
        _ => write::open(file, options, schema),
    }
}
