//! CSV, and the tab-separated text of a clipboard.

use std::io;

use super::{delimited::Formulas, lines::Lines};
use crate::{BATCH_ROWS, Column, Table};

/// Exact values as plain UTF-8, with a header.
pub fn csv(table: &Table) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Writing to memory cannot fail.
    _ = csv_to(&mut bytes, table);
    bytes
}

/// As [`csv`], a piece at a time.
pub fn csv_to(out: &mut dyn io::Write, table: &Table) -> io::Result<()> {
    write(out, table, b',', "\n", Formulas::Exact, true).map(drop)
}

/// CSV with the byte-order mark that Excel needs to get accents right. Gives the number of cells
/// that were guarded, names included.
pub fn csv_download(
    out: &mut dyn io::Write,
    table: &Table,
    formulas: Formulas,
) -> io::Result<usize> {
    out.write_all("\u{feff}".as_bytes())?;
    write(out, table, b',', "\r\n", formulas, true)
}

/// As [`csv_download`], but tab-separated text, which pastes into a spreadsheet as cells.
pub fn clipboard(out: &mut dyn io::Write, table: &Table, formulas: Formulas) -> io::Result<usize> {
    write(out, table, b'\t', "\n", formulas, true)
}

pub(super) fn write(
    out: &mut dyn io::Write,
    table: &Table,
    delimiter: u8,
    ending: &str,
    formulas: Formulas,
    has_header: bool,
) -> io::Result<usize> {
    let mut lines = Lines::new(out, delimiter, ending, formulas);
    if has_header {
        lines.push_names(table.schema().names())?;
    }
    // Other picked columns are gathered a batch at a time, and never held whole.
    table.columns().iter().for_each(Column::gather_if_scattered);
    let size = (4 * BATCH_ROWS / table.columns().len().max(1)).clamp(16, BATCH_ROWS);
    for start in (0..table.len()).step_by(size) {
        let rows = Vec::from_iter(start as u32..table.len().min(start + size) as u32);
        let gather = |column: &Column| column.gather_ascending(&rows);
        lines.push_rows(
            &Vec::from_iter(table.columns().iter().map(gather)),
            0..rows.len(),
        )?;
    }
    lines.finish()
}
