//! The cells that the page shows, as text.

use std::ops::Range;

use rowplay_engine::{Listing, Outcome};
use rowplay_model::{
    Diagnostic, OutputRef,
    inspect::{Cell, ChangedRow},
    names,
    report::ColumnReport,
};
use rowplay_protocol::{RowSource, Window};
use rowplay_table::{Table, Value};

/// The most characters of one value that the page is sent.
const LONGEST: usize = 300;
/// The most characters that a column makes room for.
const WIDEST: usize = 64;
/// The room between an old value and a new one.
const ARROW: usize = 3;
/// About how many cells are read to choose the columns' widths.
const SAMPLE: usize = 4000;

pub fn table(outcome: &Outcome, source: &RowSource) -> Result<Table, Diagnostic> {
    match source {
        RowSource::Output(output) => outcome.output(OutputRef::parse(output)),
        RowSource::Table { database, table } => outcome.table(Some(database), table),
    }
}

/// Only the full worker has tables, and the code that compares them.
pub fn listing<const IS_FULL: bool>(
    outcome: &Outcome,
    source: &RowSource,
) -> Result<Listing, Diagnostic> {
    match source {
        RowSource::Table { database, table } if IS_FULL => outcome.listing(database, table),
        _ => table(outcome, source).map(Listing::from),
    }
}

/// As much of these rows and columns as the source has.
pub fn cut<const IS_FULL: bool>(
    outcome: &Outcome,
    job: u32,
    source: RowSource,
    rows: Range<usize>,
    columns: Range<usize>,
) -> Result<Window, Diagnostic> {
    let listing = listing::<IS_FULL>(outcome, &source)?;
    let within = |range: Range<usize>, len: usize| range.start.min(len)..range.end.min(len);
    let (rows, columns) = (
        within(rows, listing.rows()),
        within(columns, listing.columns()),
    );
    let reported = match &source {
        RowSource::Output(output) => outcome.report.output(OutputRef::parse(output)),
        RowSource::Table { .. } => None,
    };
    let heading = |column: usize| {
        let reported = reported.and_then(|output| output.columns.get(column));
        let field = &listing.table.schema()[column];
        ColumnReport {
            name: field.name.clone(),
            ty: field.ty.to_string(),
            is_number: field.ty.is_number(),
            ..reported.cloned().unwrap_or_default()
        }
    };
    let row = |row: usize| {
        columns
            .clone()
            .map(|column| text(listing.get(Cell { row, column })))
            .collect()
    };
    let changed = |row: usize| {
        let old = |column| Some((column, text(listing.old(Cell { row, column })?)));
        Some(ChangedRow {
            row,
            change: listing.change(row)?,
            old: columns.clone().filter_map(old).collect(),
        })
    };
    let width = |column: usize| width(&listing, column, &heading(column));
    Ok(Window {
        job,
        total_rows: listing.rows(),
        widths: (0..listing.columns()).map(width).collect(),
        first_row: rows.start,
        first_column: columns.start,
        columns: columns.clone().map(heading).collect(),
        changed: rows.clone().filter_map(changed).collect(),
        cells: rows.map(row).collect(),
        source,
    })
}

fn text(value: Value) -> Option<String> {
    Some(match value {
        Value::Null => return None,
        Value::Text(text) => {
            let shown = names::shortened(&text, LONGEST);
            // A row is one line high, and must not hide that a value goes on.
            shown.replace("\r\n", "↵").replace(['\n', '\r'], "↵")
        }
        other => other.to_string(),
    })
}

/// Room for the heading, for rows taken from all over the table, and for old values beside new.
fn width(listing: &Listing, column: usize, heading: &ColumnReport) -> usize {
    let samples = (SAMPLE / listing.columns()).max(4);
    let spread = (0..listing.rows())
        .rev()
        .step_by(listing.rows() / samples + 1);
    let length = |value| text(value).map_or("NULL".len(), |text| text.chars().count());
    let lengths = spread
        .chain(listing.changes.updated_rows().take(samples))
        .map(|row| {
            let cell = Cell { row, column };
            length(listing.get(cell)) + listing.old(cell).map_or(0, |old| length(old) + ARROW)
        });
    // A name is in bold, and a sorted column's has an arrow after it.
    let name = (heading.name.chars().count() * 5).div_ceil(4) + heading.sorted.map_or(0, |_| 2);
    let least = name.max(heading.ty.len()).max("NULL".len());
    lengths.fold(least, usize::max).min(WIDEST)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_one_short_line_and_null_is_none() {
        assert_eq!(text(Value::Null), None);
        assert_eq!(text(Value::text("")).unwrap(), "");
        assert_eq!(text(Value::text("a\r\nb\nc")).unwrap(), "a↵b↵c");
        let long = text(Value::text("é".repeat(LONGEST + 1))).unwrap();
        assert_eq!(long, "é".repeat(LONGEST) + "…");
    }
}
