//! Walks a file's rows, and fills its columns by a plan.

use std::mem;

use rowplay_model::{Diagnostic, names, report::FileSample};

use super::{
    Options, Reading, advice,
    batch::Batch,
    layout::Layout,
    plan::{ColumnPlan, ReadPlan},
    records::{self, Quotes, Record, Records},
    spelling::Conventions,
    tables::Outline,
};
use crate::{ArrayBuilder, Field, MAX_ROWS, Schema, Table, TableBuilder, Type, Value, memory};

/// How many rows a first plan is made from.
const FIRST_ROWS: usize = 1_000;
/// So much of a file shows how much text each column will have.
const SAMPLE_BYTES: usize = 64 << 10;
pub const MOST_SKIPPED_LINES: usize = 100;

/// The records below the header that are rows.
pub struct Rows<'a> {
    records: Records<'a>,
    keeps_blanks: bool,
    outline: Option<&'a Outline>,
    /// The header line of the table that ends this one.
    next_table: Option<usize>,
    /// How many bytes follow the last value.
    tail: usize,
    sample: FileSample,
    batch: Batch<'a>,
}

impl<'a> Rows<'a> {
    pub fn new(layout: &'a Layout) -> Rows<'a> {
        let (body, titles) = (layout.body, 1..layout.first_line);
        let is_blank = |byte: &u8| byte.is_ascii_whitespace() || *byte == body.delimiter;
        Rows {
            records: body.records(),
            batch: Batch::new(layout.columns.len()),
            outline: layout.outline.as_ref(),
            next_table: None,
            keeps_blanks: layout.is_one_column,
            tail: body.text.bytes().rev().take_while(is_blank).count(),
            sample: FileSample {
                skipped: titles.len(),
                skipped_lines: titles.take(MOST_SKIPPED_LINES).collect(),
                ..FileSample::default()
            },
        }
    }

    #[inline]
    pub fn read(&mut self) -> Result<Option<&Record>, Diagnostic> {
        let mut is_first_blank = true;
        while let Some(&Record { line, is_blank, .. }) = self.records.read()? {
            if !is_blank || self.keeps_blanks && !self.is_past_values() {
                return Ok(Some(&self.records.record));
            }
            self.skip(line);
            if mem::take(&mut is_first_blank) && self.is_at_another_table()? {
                break;
            }
        }
        Ok(None)
    }

    fn skip(&mut self, line: usize) {
        self.sample.skipped += 1;
        if self.sample.skipped <= MOST_SKIPPED_LINES {
            self.sample.skipped_lines.push(line);
        }
    }

    #[cold]
    fn is_at_another_table(&mut self) -> Result<bool, Diagnostic> {
        if let Some(outline) = self.outline {
            self.next_table = outline.next_table(&mut self.records)?;
        }
        Ok(self.next_table.is_some())
    }

    /// The header line of the table that ends this one, if any does.
    pub fn next_table(mut self) -> Result<Option<usize>, Diagnostic> {
        while self.read()?.is_some() {}
        Ok(self.next_table)
    }

    fn skip_the_rest(&mut self) {
        while let line = self.records.rest.line
            && self.records.rest.take_line().is_some()
        {
            self.skip(line);
        }
    }

    /// Hands over up to `most` rows by the batch, and gives the number that were taken. Stops before
    /// a row that is not plain, is the last, or is cut from its batch.
    pub fn skim(&mut self, most: usize, take: &mut dyn FnMut(&mut Batch)) -> usize {
        let (rest, batch, mut taken) = (&mut self.records.rest, &mut self.batch, 0);
        while taken < most {
            let (is_full, len) = (batch.take(rest, self.tail, most - taken), batch.len());
            if len > 0 {
                take(batch);
                batch.pass(rest);
                taken += batch.len();
            }
            if !is_full || batch.len() < len {
                break;
            }
        }
        taken
    }

    fn is_past_values(&self) -> bool {
        self.records.rest.text.len() <= self.tail
    }
}

/// What is wrong with a row, whatever its types. Empty cells past the last column do no harm.
#[inline]
pub fn flaw(row: &Record, layout: &Layout) -> Option<String> {
    let width = layout.columns.len();
    if let Some(cause) = layout.flaw_at(row.line) {
        return Some(cause.into());
    } else if row.quotes == Quotes::Sound && row.cells.len() <= width {
        return None;
    }
    let extra = row.cells.iter().skip(width);
    let too_long = extra.clone().any(|cell| !cell.trim().is_empty()).then(|| {
        let extra: Vec<_> = extra.map(|cell| format!("\"{cell}\"")).collect();
        let (fields, columns) = (
            names::count(row.cells.len(), "field"),
            names::count(width, "column"),
        );
        format!(
            "{fields} for {columns}, which leaves over {}",
            extra.join(", ")
        )
    });
    match (row.quotes, too_long) {
        (Quotes::Unclosed, Some(too_long)) => {
            Some(format!("a quote is not closed, and {too_long}"))
        }
        (Quotes::Unclosed, None) => Some("a quote is not closed".into()),
        (_, too_long) => too_long,
    }
}

pub fn read(
    layout: &Layout,
    conventions: &Conventions,
    options: &Options,
) -> Result<Reading, Diagnostic> {
    let first = ReadPlan::new(layout, conventions, options, FIRST_ROWS)?;
    if (first.is_final || first.is_promising)
        && let Some(reading) = fill(layout, conventions, first)?
    {
        return Ok(reading);
    }
    let plan = ReadPlan::new(layout, conventions, options, usize::MAX)?;
    // A final plan meets no surprise.
    Ok(fill(layout, conventions, plan)?.unwrap_or_default())
}

/// Reads every row. `None` if a cell surprises a plan that was made from the first rows only.
fn fill(
    layout: &Layout,
    conventions: &Conventions,
    plan: ReadPlan,
) -> Result<Option<Reading>, Diagnostic> {
    let (width, capacity) = (plan.columns.len(), capacity(layout, &plan)?);
    let builder = |column: &ColumnPlan| ArrayBuilder::with_capacity(column.ty, capacity);
    let mut builders: Vec<_> = plan.columns.iter().map(builder).collect();
    let mut rejected = TableBuilder::new(layout.columns.with([Field::new("error", Type::TEXT)]));
    let (mut lines, mut rejected_lines) = (Vec::with_capacity(capacity), Vec::new());
    let mut rejected_text = Vec::new();
    let (mut rows, mut warnings) = (Rows::new(layout), plan.warnings);

    let mut size = 0;
    loop {
        rows.skim(usize::MAX, &mut |batch| {
            for (at, (column, builder)) in plan.columns.iter().zip(&mut builders).enumerate() {
                let pushed = column.push_all(batch.column(at, conventions), conventions, builder);
                batch.truncate(pushed);
            }
            lines.extend(batch.lines());
            truncate(&mut builders, lines.len());
            if size < SAMPLE_BYTES && size + batch.size() >= SAMPLE_BYTES {
                let times = layout.body.text.len() as f64 / (size + batch.size()) as f64;
                builders
                    .iter_mut()
                    .for_each(|it| it.expect_text(times * 1.05));
            }
            size += batch.size();
        });
        let Some(row) = rows.read()? else { break };
        let (line, mut failure) = (row.line, flaw(row, layout));
        if failure.is_none() {
            let cells = row.cells.iter().chain(std::iter::repeat(""));
            let columns = plan.columns.iter().zip(&mut builders).zip(cells);
            for (at, ((column, builder), cell)) in columns.enumerate() {
                if let Err(cause) = column.push(cell, conventions, builder) {
                    if !plan.is_final {
                        return Ok(None);
                    }
                    failure = Some(format!("{}: {cause}", layout.columns[at].name));
                    break;
                }
            }
        }
        if let Some(cause) = failure {
            truncate(&mut builders, lines.len());
            let cells = (0..width).map(|at| match row.cells.get(at) {
                None | Some("") => Value::Null,
                Some(cell) => Value::text(cell),
            });
            let error = Value::text(format!("line {line}: {cause}"));
            let pushed = rejected.push(cells.chain([error]));
            pushed.map_err(|cause| format!("line {line}: {cause}"))?;
            rejected_lines.push(line as u32);
            let is_open = row.quotes == Quotes::Unclosed || layout.flaw_at(line).is_some();
            rejected_text.push(super::excerpt::as_csv(&row.cells, is_open));
        } else {
            lines.push(line as u32);
            if rows.is_past_values() && lines.len() > 1 {
                warnings.extend(advice::on_footer(&rows.records.record, width));
            }
        }
    }
    rows.skip_the_rest();
    let kept = kept_columns(layout, &plan.columns);
    let fields = kept
        .clone()
        .map(|at| Field::new(&layout.columns[at].name, plan.columns[at].ty));
    let columns = builders.drain(kept).map(|builder| builder.finish().into());
    Ok(Some(Reading {
        parts: Vec::new(),
        table: Table::new(Schema::from_iter(fields), columns.collect(), lines.len()),
        lines: lines.into(),
        rejected: rejected.finish(),
        rejected_lines: rejected_lines.into(),
        rejected_text,
        warnings,
        found: [layout.found.clone(), plan.found].concat(),
        sample: rows.sample,
        is_stored_plainly: false,
        first_line: layout.first_line,
        has_more_tables: rows.next_table.is_some(),
        has_null_word: plan.columns.iter().any(|column| column.reads_null_word),
    }))
}

/// Takes back the cells of a row that failed halfway.
fn truncate(builders: &mut [ArrayBuilder], rows: usize) {
    for builder in builders {
        builder.truncate(rows);
    }
}

/// All but the columns at either edge that have neither a name nor a value.
fn kept_columns(layout: &Layout, columns: &[ColumnPlan]) -> std::ops::Range<usize> {
    let mut used =
        (0..columns.len()).filter(|&at| layout.is_named[at] || columns[at].ty != Type::Null);
    match used.next() {
        Some(first) => first..used.next_back().unwrap_or(first) + 1,
        None => 0..columns.len(),
    }
}

/// Room for every row, or a refusal before any memory is taken.
fn capacity(layout: &Layout, plan: &ReadPlan) -> Result<usize, Diagnostic> {
    let types = || plan.columns.iter().map(|column| column.ty);
    let mut count = records::breaks(layout.body.text) + 1;
    // Lines are quickly counted, but a file of many may have far fewer rows.
    if count > MAX_ROWS || !memory::has_room(memory::size(count, types())) {
        let mut rows = Rows::new(layout);
        count = 0;
        while count <= MAX_ROWS && rows.read()?.is_some() {
            count += 1;
        }
    }
    if count > MAX_ROWS {
        return Err("the file has too many rows: a table may have at most 25 million".into());
    }
    memory::allow(memory::size(count, types()))?;
    Ok(count)
}
