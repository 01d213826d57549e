//! Spark's readers and writers.

use rowplay_model::pattern;
use rowplay_plan::{Encoding, Header, Read, ReadFormat, Write, WriteFormat};
use rowplay_table::Field;

use super::python::string;
use crate::sql::{Dialect, Helpers};

/// What a program must set before it names an encoding that is not one of Java's own six.
const ANY_ENCODING: &str = "SET spark.sql.legacy.javaCharsets = true";

fn name(name: &str) -> String {
    Dialect::Spark.name(name)
}

fn encoding_name<'a>(encoding: &'a Encoding, helpers: &mut Helpers) -> Option<&'a str> {
    match encoding {
        Encoding::Utf8 => None,
        Encoding::Utf16 {
            is_big_endian: true,
        } => Some("UTF-16BE"),
        Encoding::Utf16 { .. } => Some("UTF-16LE"),
        Encoding::Bytes { name, .. } => {
            helpers.insert(ANY_ENCODING);
            Some(name)
        }
    }
}

fn call(function: &str, arguments: &[String]) -> String {
    match arguments {
        [only] => format!("{function}({only})"),
        _ => format!("{function}(\n    {},\n)", arguments.join(",\n    ")),
    }
}

fn select(exprs: &[&str]) -> String {
    call(
        ".selectExpr",
        &[Vec::from_iter(exprs.iter().map(|it| string(it))).join(", ")],
    )
}

/// A Python expression for the file's rows.
pub fn reader(read: &Read, helpers: &mut Helpers) -> String {
    let folder = if read.is_written { "target" } else { "source" };
    let mut options = vec![format!("{folder}({})", string(&read.file))];
    let column = |it: &Field| format!("{} {}", name(&it.name), Dialect::Spark.type_name(it.ty));
    let schema = Vec::from_iter(read.schema.iter().map(column)).join(", ");
    let schema = format!("schema={}", string(&schema));
    let encoding = encoding_name(&read.encoding, helpers);
    let is_wide = matches!(read.encoding, Encoding::Utf16 { .. });
    let csv_encoding = match encoding {
        // Its pieces could not be told apart, so one executor reads it all.
        _ if is_wide => Some(r#"encoding="UTF-16", multiLine=True"#.into()),
        encoding => encoding.map(|it| format!("encoding={}", string(it))),
    };
    let (mut columns, mut filter) = (String::from("*"), String::new());
    let function = match read.format.of_file() {
        ReadFormat::Csv {
            delimiter,
            quote,
            header,
        } => {
            let has_header = if *header == Header::None {
                "False"
            } else {
                "True"
            };
            let (sep, quote) = (
                string(&delimiter.replace('\\', r"\\")),
                string(&String::from_iter(*quote)),
            );
            options.push(format!("header={has_header}, sep={sep}, quote={quote}"));
            options.push(match header {
                Header::Names => "enforceSchema=False".into(),
                _ => schema,
            });
            options.extend(csv_encoding);
            "csv_rows"
        }
        ReadFormat::Copy {
            null,
            has_line_breaks,
        } => {
            options.extend([r#"header=True, escape='"', mode="FAILFAST""#.into(), schema]);
            options.extend((!null.is_empty()).then(|| format!("nullValue={}", string(null))));
            options.extend(has_line_breaks.then(|| r#"multiLine=True, lineSep="\n""#.into()));
            "spark.read.csv"
        }
        ReadFormat::Line { .. } if is_wide => {
            options.push(r#"sep="\x01", quote="""#.into());
            options.extend(csv_encoding);
            "spark.read.csv"
        }
        ReadFormat::Lines { skipped } | ReadFormat::Line { skipped } => {
            let line = match encoding {
                None => "value".into(),
                Some(encoding) => format!("decode(CAST(value AS BINARY), '{encoding}')"),
            };
            if encoding.is_some() || matches!(read.format, ReadFormat::Lines { .. }) {
                columns = format!("nullif({line}, '') AS {}", name(&read.schema[0].name));
            }
            if *skipped > 0 {
                let is_kept = format!("monotonically_increasing_id() >= {skipped}");
                filter = call(".where", &[string(&is_kept)]);
            }
            "spark.read.text"
        }
        ReadFormat::Json { is_array } => {
            options.extend(matches!(read.format, ReadFormat::Json { .. }).then_some(schema));
            options.push("mode=\"FAILFAST\"".into());
            options.extend(is_array.then(|| "multiLine=True".into()));
            "spark.read.json"
        }
        ReadFormat::Parquet | ReadFormat::Names(_) => {
            options.extend(pattern::is_pattern(&read.file).then(|| "mergeSchema=True".into()));
            "spark.read.parquet"
        }
    };
    let mut code = call(function, &options) + &filter;
    if let ReadFormat::Names(_) = read.format {
        return format!("columns_of({code})");
    }
    let file = read.file_column.iter().map(|column| {
        let folder = &read.file[..read.file.rfind('/').map_or(0, |slash| slash + 1)];
        let own = "url_decode(replace(_metadata.file_name, '+', '%2B'))";
        format!(
            "{} || {own} AS {}",
            Dialect::Spark.text(folder),
            name(column)
        )
    });
    let columns = Vec::from_iter([columns].into_iter().chain(file));
    let mut columns = Vec::from_iter(columns.iter().map(String::as_str));
    if pattern::is_pattern(&read.file) {
        // Spark takes the largest file first.
        columns.extend([
            "struct(_metadata.file_path, _metadata.file_block_start) AS _piece",
            "monotonically_increasing_id() AS _place",
        ]);
        code += &select(&columns);
        code += r#".sort("_piece", "_place").drop("_piece", "_place")"#;
    } else if columns != ["*"] {
        code += &select(&columns);
    }
    match read.format {
        ReadFormat::Line { .. } => format!("header_of({code})"),
        // A later step may write the file again.
        _ if read.is_written => code + ".localCheckpoint()",
        _ => code,
    }
}

/// The statement that writes a data frame's rows.
pub fn writer(write: &Write, rows: &str, helpers: &mut Helpers) -> String {
    let mut options = vec![format!("target({})", string(&write.file))];
    let mut code = String::from(rows) + if write.is_read { ".coalesce(1)" } else { "" };
    let mut settings = String::new();
    let method = match &write.format {
        WriteFormat::Lines {
            header,
            encoding,
            line_end,
        } => {
            let end = string(line_end);
            if let Some(header) = header {
                code = format!("with_header({}, {end}, {code})", string(header));
            }
            if let Some(encoding) = encoding_name(encoding, helpers) {
                // The text writer takes a string's bytes as they are.
                code += &select(&[&format!("CAST(encode(line, '{encoding}') AS STRING)")]);
                settings = format!(".options(encoding={}, lineSep={end})", string(encoding));
            } else if *line_end != "\n" {
                options.push(format!("lineSep={end}"));
            }
            ".text"
        }
        WriteFormat::Json { .. } => {
            options.push("ignoreNullFields=False".into());
            ".json"
        }
        WriteFormat::Parquet => ".parquet",
    };
    format!(
        "{code}.write.mode(\"overwrite\"){settings}{}",
        call(method, &options)
    )
}
