//! How DuckDB reads and writes files.

use rowplay_model::pattern;
use rowplay_plan::{Encoding, Header, Read, ReadFormat, Write, WriteFormat};
use rowplay_table::{Field, Schema};

use super::{
    Dialect, Printer,
    words::{bracketed, listed},
};
use crate::Result;

const SINGLE_BYTES: &str = "CREATE OR REPLACE MACRO single_bytes(text, upper_half) AS
    if(strlen(text) = length(text), encode(text), unhex(array_to_string(list_transform(
        regexp_extract_all(text, '(?s).'),
        lambda c: printf('%02x', CASE
            WHEN unicode(c) < 128 THEN unicode(c)
            WHEN contains(upper_half, c) THEN 127 + instr(upper_half, c)
            ELSE error('the encoding lacks the character ' || c)
        END)
    ), '')))";

const UTF_16: &str = r"CREATE OR REPLACE MACRO utf_16(text, byte_order) AS
    unhex(regexp_replace(array_to_string(list_transform(
        regexp_extract_all(text, '(?s).'),
        lambda c: CASE
            WHEN unicode(c) < 65536 THEN printf('%04x', unicode(c))
            ELSE printf('%04x%04x', 55232 + unicode(c) // 1024, 56320 + unicode(c) % 1024)
        END
    ), ''), '(..)(..)', byte_order, 'g'))";

fn text(text: &str) -> String {
    Dialect::DuckDb.text(text)
}

/// The options of files take these escapes.
fn escaped(signs: &str) -> String {
    text(&(signs.replace('\t', r"\t").replace('\n', r"\n")).replace('\r', r"\r"))
}

impl Printer {
    pub fn read(&self, read: &Read) -> Result<String> {
        let folder = if read.is_written { "out/" } else { "" };
        let mut options = vec![text(&format!("{folder}{}", read.file))];
        let function = match &read.format {
            ReadFormat::Csv {
                delimiter,
                quote,
                header,
                null,
                ..
            } => {
                let quote = text(&String::from_iter(*quote));
                options.extend([
                    format!("header = {}", *header != Header::None),
                    format!("delim = {}", escaped(delimiter)),
                    format!("quote = {quote}"),
                    format!("escape = {quote}"),
                ]);
                options.extend((!null.is_empty()).then(|| format!("nullstr = {}", text(null))));
                // What is left unset would be guessed.
                options.extend(match header {
                    Header::Names => vec!["comment = ''".into(), "all_varchar = true".into()],
                    _ => vec!["auto_detect = false".into(), columns(&read.schema)],
                });
                "read_csv"
            }
            ReadFormat::Lines { skipped } => {
                options.push("header = false, delim = '', quote = '', auto_detect = false".into());
                options.extend((*skipped > 0).then(|| format!("skip = {skipped}")));
                options.push(columns(&read.schema));
                "read_csv"
            }
            ReadFormat::Json { is_array } => {
                let format = if *is_array {
                    "array"
                } else {
                    "newline_delimited"
                };
                options.extend([format!("format = '{format}'"), columns(&read.schema)]);
                "read_json"
            }
            ReadFormat::Parquet => "read_parquet",
        };
        options.extend(match read.encoding {
            Encoding::Utf8 => None,
            Encoding::Utf16 { .. } => Some("encoding = 'utf-16'".into()),
            // It stops at the bytes in which this differs from windows-1252.
            Encoding::Bytes { .. } => Some("encoding = 'latin-1'".into()),
        });
        if pattern::is_pattern(&read.file) && read.is_by_name() {
            options.push("union_by_name = true".into());
        }
        if read.file.contains('=') {
            options.push("hive_partitioning = false".into());
        }
        options.extend((read.file_column.iter()).map(|it| format!("filename = {}", text(it))));
        Ok(format!("{function}{}", bracketed(&packed(&options))))
    }

    pub fn copy(&mut self, write: &Write, query: &str) -> Result<String> {
        let (mut query, mut options) = (query.to_owned(), Vec::new());
        let new_line = |end: &str| (end != "\n").then(|| format!("NEW_LINE {}", escaped(end)));
        let format = match &write.format {
            WriteFormat::Csv {
                delimiter,
                null,
                line_end,
            } => {
                options.extend((!write.has_header).then(|| "HEADER false".into()));
                options.extend((delimiter != ",").then(|| format!("DELIM {}", escaped(delimiter))));
                options.extend((!null.is_empty()).then(|| format!("NULLSTR {}", text(null))));
                options.extend(new_line(line_end));
                "csv"
            }
            WriteFormat::Lines { encoding, line_end } => {
                let (helper, function, argument) = match encoding {
                    Encoding::Utf8 => (None, "", ""),
                    Encoding::Utf16 {
                        is_big_endian: true,
                    } => (Some(UTF_16), "utf_16", r"\1\2"),
                    Encoding::Utf16 { .. } => (Some(UTF_16), "utf_16", r"\2\1"),
                    Encoding::Bytes { upper_half, .. } => {
                        (Some(SINGLE_BYTES), "single_bytes", &**upper_half)
                    }
                };
                if let Some(helper) = helper {
                    self.helpers.insert(helper);
                    let args = listed(&[format!("line || {}", text(line_end)), text(argument)]);
                    query = format!(
                        "SELECT {function}{}\nFROM {}",
                        bracketed(&args),
                        bracketed(&query)
                    );
                    "blob"
                } else {
                    options.push("HEADER false, QUOTE '', ESCAPE ''".into());
                    options.extend(new_line(line_end));
                    "csv"
                }
            }
            WriteFormat::Json { is_array } => {
                options.extend(is_array.then(|| "ARRAY true".into()));
                "json"
            }
            WriteFormat::Parquet => "parquet",
        };
        // It would go by the name's ending.
        let is_packed = [".gz", ".zst"].iter().any(|it| write.file.ends_with(it));
        options.extend(is_packed.then(|| "COMPRESSION 'none'".into()));
        options.insert(0, format!("FORMAT {format}"));
        let file = text(&format!("out/{}", write.file));
        Ok(format!(
            "COPY {} TO {file} ({})",
            bracketed(&query),
            options.join(", ")
        ))
    }
}

fn columns(schema: &Schema) -> String {
    let column = |it: &Field| format!("{}: '{}'", text(&it.name), Dialect::DuckDb.type_name(it.ty));
    let columns = packed(&Vec::from_iter(schema.iter().map(column)));
    format!("columns = {{{}}}", columns.replace('\n', "\n    "))
}

/// As many to a line as fit.
fn packed(items: &[String]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() < super::words::WIDTH - 12 => {
                *line += &format!(", {item}");
            }
            _ => lines.push(item.clone()),
        }
    }
    lines.join(",\n")
}
