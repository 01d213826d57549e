//! Spark's readers and writers.

use rowplay_model::pattern;
use rowplay_plan::{Encoding, Header, Read, ReadFormat, Write, WriteFormat};
use rowplay_table::Field;

use super::python::string;
use crate::sql::{Dialect, Helpers, finished};

/// What a program must set before it names an encoding that is not one of Java's own six.
const ANY_ENCODING: &str = "SET spark.sql.legacy.javaCharsets = true";

fn name(name: &str) -> String {
    finished(&Dialect::Spark.name(name))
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

fn call(method: &str, arguments: &[String]) -> String {
    match arguments {
        [only] => format!(".{method}({only})"),
        _ => format!(".{method}(\n    {},\n)", arguments.join(",\n    ")),
    }
}

fn select(exprs: &[&str]) -> String {
    call(
        "selectExpr",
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
    let (mut columns, mut filter) = (String::from("*"), String::new());
    let method = match &read.format {
        ReadFormat::Csv {
            delimiter,
            quote,
            header,
            null,
            has_line_breaks,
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
            options.push(format!(
                "header={has_header}, sep={sep}, quote={quote}, escape={quote}"
            ));
            options.push(match header {
                Header::Names => "enforceSchema=False".into(),
                _ => schema,
            });
            options.extend((!null.is_empty()).then(|| format!("nullValue={}", string(null))));
            let is_wide = matches!(read.encoding, Encoding::Utf16 { .. });
            // It could otherwise be read in pieces, by several executors.
            options.extend((*has_line_breaks || is_wide).then(|| "multiLine=True".into()));
            let encoding = encoding.map(|it| if is_wide { "UTF-16" } else { it });
            options.extend(encoding.map(|it| format!("encoding={}", string(it))));
            options.push("mode=\"FAILFAST\"".into());
            "csv"
        }
        ReadFormat::Lines { skipped } => {
            let line = match encoding {
                None => "value".into(),
                Some(encoding) => format!("decode(CAST(value AS BINARY), '{encoding}')"),
            };
            columns = format!("nullif({line}, '') AS {}", name(&read.schema[0].name));
            if *skipped > 0 {
                let is_kept = format!("monotonically_increasing_id() >= {skipped}");
                filter = call("where", &[string(&is_kept)]);
            }
            "text"
        }
        ReadFormat::Json { is_array } => {
            options.extend([schema, "mode=\"FAILFAST\"".into()]);
            options.extend(is_array.then(|| "multiLine=True".into()));
            "json"
        }
        ReadFormat::Parquet => "parquet",
    };
    let mut code = format!("spark.read{}{filter}", call(method, &options));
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
    // A later step may write the file again.
    code + if read.is_written {
        ".localCheckpoint()"
    } else {
        ""
    }
}

/// The calls that write a data frame's rows.
pub fn writer(write: &Write, helpers: &mut Helpers) -> String {
    let mut options = vec![format!("target({})", string(&write.file))];
    let mut code = String::from(if write.is_read { ".coalesce(1)" } else { "" });
    let line_sep = |end: &str| (end != "\n").then(|| format!("lineSep={}", string(end)));
    let mut settings = String::new();
    let method = match &write.format {
        WriteFormat::Csv {
            delimiter,
            null,
            line_end,
        } => {
            let has_header = if write.has_header { "True" } else { "False" };
            let sep = string(&delimiter.replace('\\', r"\\"));
            options.push(format!("header={has_header}, sep={sep}, escape='\"'"));
            options.push("ignoreLeadingWhiteSpace=False, ignoreTrailingWhiteSpace=False".into());
            options.extend((!null.is_empty()).then(|| format!("nullValue={}", string(null))));
            options.extend(line_sep(line_end));
            "csv"
        }
        WriteFormat::Lines { encoding, line_end } => {
            if let Some(encoding) = encoding_name(encoding, helpers) {
                // The text writer takes a string's bytes as they are.
                code += &select(&[&format!("CAST(encode(line, '{encoding}') AS STRING)")]);
                let end = string(line_end);
                settings = format!(".options(encoding={}, lineSep={end})", string(encoding));
            } else {
                options.extend(line_sep(line_end));
            }
            "text"
        }
        WriteFormat::Json { .. } => {
            options.push("ignoreNullFields=False".into());
            "json"
        }
        WriteFormat::Parquet => "parquet",
    };
    format!(
        "{code}.write.mode(\"overwrite\"){settings}{}",
        call(method, &options)
    )
}
