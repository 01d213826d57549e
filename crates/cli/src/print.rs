//! Rows go to standard output, and messages to standard error.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use rowplay_model::{Diagnostic, Pipeline, Setting, report::Report};
use rowplay_table::{Table, Value, write};
use unicode_width::UnicodeWidthStr;

use crate::Result;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    /// Aligned for reading
    #[default]
    Table,
    Csv,
    Json,
}

pub fn rows(table: &Table, format: Format) -> Result<ExitCode> {
    match format {
        Format::Table => output(aligned(table).as_bytes()),
        Format::Csv => output(&write::csv(table)),
        Format::Json => output(write::json(table).as_bytes()),
    }
}

pub fn output(bytes: &[u8]) -> Result<ExitCode> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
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
        let name = report.run_names.get(report.run - 1);
        message(&format!(
            "in {}:",
            name.unwrap_or(&format!("run {}", report.run))
        ));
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

fn aligned(table: &Table) -> String {
    const WIDEST: usize = 60;
    let cell = |value: Value| match value {
        Value::Null => "NULL".into(),
        Value::Text(text) if text == "NULL" => "\"NULL\"".into(),
        value => harmless(&value.to_string()),
    };
    let mut lines = vec![String::new(); table.len() + 2];
    for (field, column) in table.schema().iter().zip(table.columns()) {
        let mut cells = vec![harmless(&field.name)];
        cells.extend(column.iter().map(cell));
        let width = cells
            .iter()
            .map(|cell| cell.width())
            .max()
            .unwrap_or(0)
            .min(WIDEST);
        cells.insert(1, "-".repeat(width));
        for (line, cell) in lines.iter_mut().zip(cells) {
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            let parts = if field.ty.is_number() {
                [padding, cell]
            } else {
                [cell, padding]
            };
            line.extend([&parts[0], &parts[1], "  "]);
        }
    }
    lines
        .iter()
        .flat_map(|line| [line.trim_end(), "\n"])
        .collect()
}
