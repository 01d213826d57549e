//! How files are read and written.

use std::{collections::HashSet, fmt::Write as _};

use rowplay_model::{Diagnostic, names};
use rowplay_table::{Schema, Table, Value};

use crate::{Expr, Query, Select, Source};

#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    /// From its folder. With `*` or `?` it stands for several, in the order of their names.
    pub file: String,
    /// Whether that is the output folder, where an earlier statement wrote it.
    pub is_written: bool,
    pub format: ReadFormat,
    /// UTF-8, UTF-16 with its mark, or windows-1252.
    pub encoding: Encoding,
    /// The file's own columns.
    pub schema: Schema,
    /// One more, for the name of each row's file.
    pub file_column: Option<String>,
}

/// A file that does not keep to its format stops the run.
#[derive(Clone, Debug, PartialEq)]
pub enum ReadFormat {
    /// Cells of text, which are NULL if they are empty. A row without values is left out, unless
    /// only some of its cells have quotes, as in `"",`.
    Csv {
        delimiter: String,
        quote: Option<char>,
        header: Header,
    },
    /// What [`Read::copy`] makes.
    Copy {
        /// What stands for NULL, in quotes or not.
        null: String,
        has_line_breaks: bool,
    },
    /// One column, which is NULL for an empty line.
    Lines {
        skipped: usize,
    },
    /// Each field as text, from an array of objects or from one on each line.
    Json {
        is_array: bool,
    },
    Parquet,
    /// One value: the first line after so many, or NULL.
    Line {
        skipped: usize,
    },
    /// One value: the names of all the columns that a file of this format has, with commas between.
    /// JSON's have no order, and are sorted.
    Names(Box<ReadFormat>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Header {
    None,
    Skipped,
    /// The columns of several files are matched by it.
    Names,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Encoding {
    Utf8,
    Utf16 {
        is_big_endian: bool,
    },
    /// ASCII, and then the characters of the bytes from 128 on, with `?` for those that it lacks.
    Bytes {
        name: String,
        upper_half: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    /// From the output folder.
    pub file: String,
    pub format: WriteFormat,
    /// The definitions whose rows it holds, one after another, before their values are spelt.
    pub parts: Vec<Source>,
    /// Whether a later statement reads the file.
    pub is_read: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WriteFormat {
    /// One column `line`, as it is. The engines' own CSV would have other quotes than Rowplay's.
    Lines {
        header: Option<String>,
        encoding: Encoding,
        line_end: &'static str,
    },
    Json {
        is_array: bool,
    },
    Parquet,
}

impl ReadFormat {
    /// That of the file itself, where only its names are asked for.
    pub fn of_file(&self) -> &ReadFormat {
        match self {
            ReadFormat::Names(format) => format,
            format => format,
        }
    }
}

impl Read {
    /// A file that holds these rows exactly, and how it is read as columns of these types.
    pub fn copy(file: String, rows: &Table, schema: Schema) -> Result<(Read, Vec<u8>), Diagnostic> {
        let texts = || rows.columns().iter().flat_map(|column| column.iter());
        let is_blank = |row| rows.row(row).all(|value| value.is_null());
        let mut null = String::new();
        if texts().any(|it| it.as_text() == Some("")) || (0..rows.len()).any(is_blank) {
            let alike = |it: Value| Some(it.as_text().filter(|it| it.starts_with("NULL"))?.into());
            let taken: HashSet<String> = texts().filter_map(alike).collect();
            null = names::free("NULL", |it| taken.contains(it));
        }
        let mut text = String::new();
        push_line(&mut text, schema.names().map(Value::text), &null)?;
        for row in 0..rows.len() {
            push_line(&mut text, rows.row(row), &null)?;
        }
        let read = Read {
            file,
            is_written: false,
            format: ReadFormat::Copy {
                null,
                has_line_breaks: text.contains('\r') || text.lines().count() > rows.len() + 1,
            },
            encoding: Encoding::Utf8,
            schema,
            file_column: None,
        };
        Ok((read, text.into_bytes()))
    }
}

impl Write {
    /// Its rows, after its header if it has one.
    pub fn with_header(&self, rows: &Query) -> Query {
        match &self.format {
            WriteFormat::Lines {
                header: Some(header),
                ..
            } => {
                let header = Select::default().adding("line", Expr::text(header));
                Query::Union(vec![header.into(), rows.clone()])
            }
            _ => rows.clone(),
        }
    }
}

fn push_line<'a>(
    line: &mut String,
    values: impl Iterator<Item = Value<'a>>,
    null: &str,
) -> Result<(), Diagnostic> {
    for (at, value) in values.enumerate() {
        line.extend((at > 0).then_some(','));
        // Writing to a string cannot fail.
        _ = match value {
            Value::Null => line.write_str(null),
            Value::Text(text) if text.is_empty() || text.contains(['"', ',', '\n', '\r']) => {
                write!(line, "\"{}\"", text.replace('"', "\"\""))
            }
            // Its usual spelling has only 15 digits.
            Value::Float(float) => write!(line, "{float:?}"),
            Value::Timestamp(time) if time.nanosecond() != 0 => {
                return Err(
                    format!("{value} has nanoseconds, which the engines do not keep").into(),
                );
            }
            other => write!(line, "{other}"),
        };
    }
    line.push('\n');
    Ok(())
}
