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
    let mut stdout = BufWriter::with_capacity(64 << 10, io::stdout().lock());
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
    let (fields, mut room) = (table.schema(), String::new());
    let width = |(field, column): (&Field, &Column)| {
        let cells = column.iter().map(|value| cell(&value, &mut room).1);
        cells
            .fold(harmless(&field.name).width(), usize::max)
            .min(WIDEST)
    };
    let widths: Vec<_> = fields.iter().zip(table.columns()).map(width).collect();
    let mut text = String::new();
    let mut push = |column: usize, (cell, width): (&str, usize)| {
        let padding = widths[column].saturating_sub(width);
        let before = if fields[column].ty.is_number() {
            padding
        } else {
            0
        };
        write::push_spaces(&mut text, before);
        text.push_str(cell);
        if column + 1 < widths.len() {
            write::push_spaces(&mut text, padding - before + 2);
            return Ok(());
        }
        text.truncate(text.trim_end().len());
        text.push('\n');
        out.write_all(text.as_bytes()).map(|()| text.clear())
    };
    for (column, name) in fields.names().map(harmless).enumerate() {
        push(column, (&name, name.width()))?;
    }
    for (column, width) in widths.iter().enumerate() {
        push(column, (&"-".repeat(*width), *width))?;
    }
    for row in 0..table.len() {
        for (at, column) in table.columns().iter().enumerate() {
            push(at, cell(&column.scan(row), &mut room))?;
        }
    }
    Ok(())
}

/// A value as a table shows it, and how many places that takes.
#[inline]
fn cell<'a>(value: &'a Value, room: &'a mut String) -> (&'a str, usize) {
    room.clear();
    match value {
        Value::Null => ("NULL", 4),
        Value::Text(text) if text == "NULL" => ("\"NULL\"", 6),
        Value::Text(text)
            if text
                .bytes()
                .fold(true, |all, it| all & matches!(it, b' '..=b'~')) =>
        {
            (text, text.len())
        }
        Value::Text(text) if !text.contains(char::is_control) => (text, text.width()),
        Value::Text(text) => {
            *room = harmless(text);
            (room, room.width())
        }
        other => {
            other.push_to(room);
            (room, room.len())
        }
    }
}
