//! Taking a stream through a lookup.

use rowplay_table::{Array, BATCH_ROWS, Column};

use super::finder::{Finder, Rules};
use crate::steps::prelude::*;

pub struct Stream {
    /// One for each part of the key.
    pub columns: Vec<usize>,
    pub routes_misses: bool,
}

impl Stream {
    /// Gives the outputs, with only the stream as their origin, and what each row of the first found.
    /// `reference` gives all its rows, of which the finder may have only some.
    pub async fn run(
        &self,
        run: &mut RunContext<'_>,
        finder: &Finder,
        reference: &dyn Fn() -> Result<Table>,
    ) -> Result<(Vec<Rows>, RowIndex)> {
        let stream = run.input();
        let keys = stream.columns_at(&self.columns);
        let (mut kept, mut found, mut missed) = (Vec::new(), Vec::new(), Vec::new());
        let mut misses = 0;
        for start in (0..stream.len()).step_by(BATCH_ROWS) {
            run.pace.tick(start).await?;
            let rows = start..stream.len().min(start + BATCH_ROWS);
            for (row, result) in (start..).zip(finder.lookup.find_each(&keys, rows)?) {
                let is_miss = result.row == RowIndex::ABSENT;
                misses += usize::from(is_miss);
                if finder.is_error(result) {
                    let key = self.key(stream, row);
                    let mut cause = finder.cause(&key, result);
                    // It stops the run, so this is done once.
                    if is_miss && !run.errors.routed {
                        cause += &finder.rules.near_miss(&key, &reference()?);
                    }
                    run.errors.reject(row, cause)?;
                } else if is_miss && self.routes_misses {
                    missed.push(row as u32);
                } else {
                    kept.push(row as u32);
                    found.push(result.row);
                }
            }
        }
        run.extras.matches = Some(MatchCounts::new(stream.len(), misses).in_words("row"));
        let found = RowIndex::from(found);
        let returns = finder.rules.returns.iter().zip(&finder.rules.defaults);
        let added =
            returns.map(|(at, default)| take_or(finder.reference.column(*at), &found, default));
        let added = added.collect::<Result<Vec<_>>>()?;
        let mut outputs = vec![Rows::picked(stream, kept).adding(added)];
        outputs.extend(self.routes_misses.then(|| Rows::picked(stream, missed)));
        Ok((outputs, found))
    }

    pub fn key<'a>(&self, stream: &'a Table, row: usize) -> Vec<Value<'a>> {
        let values = self.columns.iter().map(|it| stream.column(*it).get(row));
        values.collect()
    }

    /// For the one row that went in, which found nothing for this reason.
    pub fn explain_miss(
        &self,
        rules: &Rules,
        through: &RowsThroughStep,
        miss: String,
    ) -> Explanation {
        let has_defaults = rules.defaults.iter().any(|it| !it.is_null());
        let near = through
            .only(0)
            .map(|row| through.executed.plan.near_miss(through.executed, row));
        let reason = match through.new_values() {
            _ if self.routes_misses => miss,
            Some(values) if has_defaults => format!("{miss}, so it gets the defaults: {values}"),
            _ => format!("{miss}, so the columns that it looks up are NULL"),
        };
        Explanation::passed("kept by").because(reason + &near.unwrap_or_default())
    }
}

fn take_or(column: &Column, rows: &RowIndex, default: &Value) -> Result<Column> {
    if default.is_null() {
        return Ok(column.take(rows));
    }
    let (last, mut all) = (column.len() as u32, column.clone());
    all.append(&Array::repeated(default, 1)?.into())?;
    // `ABSENT` is the highest number.
    Ok(all.take(&rows.as_slice().iter().map(|row| last.min(*row)).collect()))
}
