//! Rows go to standard output, and messages to standard error.

use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
};

use rowplay_model::{Diagnostic, Pipeline, Setting, report::Report};
use rowplay_table::{Column, Field, Table, Value, write};
use unicode_width::UnicodeWidthStr;

use crate::Result;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// Aligned for reading
    #[default]
    Table,
    Csv,
    Json,
}

pub fn rows(table: &Table, format: Format) -> Result<ExitCode> {
    stream(|out| match format {
        Format::Table => aligned(out, table),
        Format::Csv => write::csv_to(out, table),
        Format::Json => write::json(out, table),
    })
}

pub fn output(bytes: &[u8]) -> Result<ExitCode> {
    stream(|out| out.write_all(bytes))
}

fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<ExitCode> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

pub fn message(text: &str) {
    for line in text.lines() {
        // There is nowhere to report a failure to report.
        let _ = writeln!(io::stderr(), "{}", harmless(line));
    }
}

pub fn diagnostics(report: &Report, pipeline: &Pipeline) {
    if report.failed() && report.run > 1 {
        message(&format!("in {}:", report.run_name(report.run)));
    }
    for it in &report.diagnostics {
        diagnostic(it, pipeline.get(&it.place).and_then(Setting::as_text));
    }
}

/// `source` is the text that the diagnostic's span is in.
pub fn diagnostic(diagnostic: &Diagnostic, source: Option<&str>) {
    message(&diagnostic.to_string());
    if let Some(excerpt) = source.and_then(|source| excerpt(source, diagnostic)) {
        message(&excerpt);
    }
}

/// The line that holds the span, with the span underlined.
fn excerpt(source: &str, diagnostic: &Diagnostic) -> Option<String> {
    const LONGEST: usize = 200;
    let span = diagnostic.span.clone()?;
    let before = harmless(source.get(..span.start)?.rsplit('\n').next()?);
    let rest = source.get(span.start..)?.lines().next().unwrap_or_default();
    let marked = harmless(rest.get(..span.len()).unwrap_or(rest));
    let (indent, marks) = (
        " ".repeat(before.width()),
        "^".repeat(marked.width().max(1)),
    );
    (before.len() + rest.len() <= LONGEST)
        .then(|| format!("  | {before}{rest}\n  | {indent}{marks}"))
}

/// Text with its control characters spelt out, so that data cannot steer the terminal.
pub fn harmless(text: &str) -> String {
    let spelt = |c: char| {
        if c.is_control() {
            c.escape_default().collect()
        } else {
            c.to_string()
        }
    };
    text.chars().map(spelt).collect()
}

pub fn aligned(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    const WIDEST: usize = 60;
    let cell = |value: Value| match value {
        Value::Null => "NULL".into(),
        Value::Text(text) if text == "NULL" => "\"NULL\"".into(),
        value => harmless(&value.to_string()),
    };
    let width = |(field, column): (&Field, &Column)| {
        let cells = column.iter().map(cell).chain([harmless(&field.name)]);
        cells
            .map(|cell| cell.width())
            .max()
            .unwrap_or(0)
            .min(WIDEST)
    };
    let fields = table.schema();
    let widths: Vec<_> = fields.iter().zip(table.columns()).map(width).collect();
    let mut line = |cells: &mut dyn Iterator<Item = String>| {
        let mut line = String::new();
        for ((cell, field), width) in cells.zip(fields.iter()).zip(&widths) {
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            line.extend(match field.ty.is_number() {
                true => [&padding, &cell, "  "],
                false => [&cell, &padding, "  "],
            });
        }
        writeln!(out, "{}", line.trim_end())
    };
    line(&mut fields.names().map(harmless))?;
    line(&mut widths.iter().map(|width| "-".repeat(*width)))?;
    (0..table.len()).try_for_each(|row| line(&mut table.row(row).map(cell)))
}
