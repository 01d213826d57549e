//! How DuckDB reads and writes files.

use rowplay_model::pattern;
use rowplay_plan::{Encoding, Header, Query, Read, ReadFormat, Write, WriteFormat};
use rowplay_table::{Field, Schema};

use super::{
    Dialect, Printer,
    macros::MACRO,
    words::{bracketed, indented, listed},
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

/// Has `read_csv` give each line as it is.
const WHOLE_LINES: &str = r"header = false, delim = '\n', quote = '', escape = ''";

impl Printer {
    pub fn read(&mut self, read: &Read) -> String {
        let folder = if read.is_written { "out/" } else { "" };
        let file = text(&format!("{folder}{}", read.file));
        let (name, parameters, mut args, query) = match &read.format {
            ReadFormat::Csv {
                header: Header::Names,
                ..
            } => ("csv_rows", "file", vec![], csv_rows(read)),
            ReadFormat::Csv { .. } => (
                "csv_rows",
                "file, cells",
                vec![types(&read.schema)],
                csv_rows(read),
            ),
            ReadFormat::Line { .. } => {
                let lines = bracketed(&format!("FROM {}\nLIMIT 1", reader(read, "file")));
                (
                    "header_of",
                    "file",
                    vec![],
                    format!("SELECT any_value(header) AS header\nFROM {lines}"),
                )
            }
            ReadFormat::Names(format) => {
                let is_json = matches!(**format, ReadFormat::Json { .. });
                let order = if is_json { " ORDER BY column_name" } else { "" };
                let rows = bracketed(&format!("DESCRIBE FROM {}", reader(read, "file")));
                let query =
                    format!("SELECT string_agg(column_name, ','{order}) AS header\nFROM {rows}");
                ("columns_of", "file", vec![], query)
            }
            _ => return reader(read, &file),
        };
        let rest = format!("{parameters}) AS TABLE\n{}", indented(&query));
        args.insert(0, file);
        self.helpers.define(MACRO, name, &rest) + &bracketed(&packed(&args))
    }

    pub fn copy(&mut self, write: &Write, rows: &Query) -> Result<String> {
        let (mut query, mut options) = (
            self.whole_query(&write.with_header(rows), true)?,
            Vec::new(),
        );
        let format = match &write.format {
            WriteFormat::Lines {
                encoding, line_end, ..
            } => {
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
                    options.extend(
                        (*line_end != "\n").then(|| format!("NEW_LINE {}", escaped(line_end))),
                    );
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

/// The query for the rows of a CSV file, whose name is `file`.
fn csv_rows(read: &Read) -> String {
    let cells = match &read.file_column {
        Some(name) => format!("*COLUMNS(* EXCLUDE ({}))", Dialect::DuckDb.name(name)),
        None => "*COLUMNS(*)".into(),
    };
    format!(
        r#"SELECT nullif(COLUMNS(*), '')
FROM {}
WHERE CASE
    WHEN regexp_matches(concat({cells}), '[^\s\pZ]') THEN true
    WHEN concat({cells}) <> '' THEN error('this export cannot take a row of only spaces in ' || file)
    -- Blank rows are left out. A row of NULLs is written "",
    ELSE list_count([{cells}]) BETWEEN 1 AND len([{cells}]) - 1
END"#,
        reader(read, "file")
    )
}

/// The call that reads a file. What it left unset would be guessed.
fn reader(read: &Read, file: &str) -> String {
    let format = read.format.of_file();
    let (mut options, columns) = (
        vec![file.to_owned()],
        format!("columns = {}", types(&read.schema)),
    );
    let mut add = |more: &[&str]| options.extend(more.iter().map(|it| it.to_string()));
    let function = match format {
        ReadFormat::Csv {
            delimiter,
            quote,
            header,
        } => {
            let quote = text(&String::from_iter(*quote));
            add(&[
                &format!("header = {}", *header != Header::None),
                &format!("delim = {}", escaped(delimiter)),
                &format!("quote = {quote}, escape = {quote}"),
                "allow_quoted_nulls = false",
            ]);
            match header {
                Header::Names => {
                    add(&["comment = ''", "all_varchar = true", "union_by_name = true"])
                }
                _ => add(&["auto_detect = false", "columns = cells"]),
            }
            "read_csv"
        }
        ReadFormat::Copy { null, .. } => {
            add(&[r#"header = true, delim = ',', quote = '"', escape = '"'"#]);
            if !null.is_empty() {
                add(&[&format!("nullstr = {}", text(null))]);
            }
            add(&["auto_detect = false", &columns]);
            "read_csv"
        }
        ReadFormat::Lines { skipped } | ReadFormat::Line { skipped } => {
            add(&[WHOLE_LINES, "auto_detect = false"]);
            if *skipped > 0 {
                add(&[&format!("skip = {skipped}")]);
            }
            if let ReadFormat::Line { .. } = format {
                // Later lines may have cells with other line ends in them.
                add(&["strict_mode = false"]);
            }
            add(&[&columns]);
            "read_csv"
        }
        ReadFormat::Json { is_array } => {
            add(&[if *is_array {
                "format = 'array'"
            } else {
                "format = 'newline_delimited'"
            }]);
            match read.format {
                ReadFormat::Names(_) => add(&[
                    "sample_size = -1",
                    "union_by_name = true",
                    "map_inference_threshold = -1",
                    "field_appearance_threshold = 0",
                ]),
                _ => add(&[&columns]),
            }
            "read_json"
        }
        ReadFormat::Parquet | ReadFormat::Names(_) => {
            if pattern::is_pattern(&read.file) {
                add(&["union_by_name = true"]);
            }
            "read_parquet"
        }
    };
    options.extend(match read.encoding {
        Encoding::Utf8 => None,
        Encoding::Utf16 { .. } => Some("encoding = 'utf-16'".into()),
        // It stops at the bytes in which this differs from windows-1252.
        Encoding::Bytes { .. } => Some("encoding = 'latin-1'".into()),
    });
    if read.file.contains('=') {
        options.push("hive_partitioning = false".into());
    }
    options.extend((read.file_column.iter()).map(|it| format!("filename = {}", text(it))));
    format!("{function}{}", bracketed(&packed(&options)))
}

fn types(schema: &Schema) -> String {
    let column = |it: &Field| format!("{}: '{}'", text(&it.name), Dialect::DuckDb.type_name(it.ty));
    let columns = packed(&Vec::from_iter(schema.iter().map(column)));
    format!("{{{}}}", columns.replace('\n', "\n    "))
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
