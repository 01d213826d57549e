//! Choosing which rows are written together. The result is always that of writing them one by one.

use std::ops::Range;

use super::{TableOutput, mode::Marks, writer::Writer};
use crate::steps::{
    common::{batches::Batches, near_miss, target},
    prelude::*,
    update_strategy::Mark,
};

/// So many rows are written one by one.
const FEW_ROWS: usize = 16;

impl TableOutput {
    /// Writes the input, which is `all` once its text is cut. Gives the rows that failed for finding none.
    pub(super) async fn load(
        &self,
        run: &mut RunContext<'_>,
        writer: &mut Writer<'_>,
        all: &Table,
    ) -> Result<Vec<usize>> {
        let (input, marks) = (run.input(), self.mode.marks);
        let mark = |row: usize| marks.of(input, row).unwrap_or(Mark::Reject);
        let marked =
            matches!(marks, Marks::Column(_)).then(|| Vec::from_iter((0..all.len()).map(mark)));
        let (mut batches, mut missed) = (Batches::new(all.len()), Vec::new());
        // Where to try again to write all the rest at once, and the rows that are best written alone.
        let (mut next_try, mut misfits) = (0, None::<Vec<u32>>);
        while let Some(mut rows) = batches.next_rows() {
            let first = mark(rows.start);
            if let Some(rest) = marked.as_ref().map(|it| &it[rows.start..]) {
                if rows.start >= next_try && rest.len() > FEW_ROWS {
                    let author = run.extras.effects.len();
                    if let Some(effects) = writer.write_mixed(rows.start, rest, author) {
                        run.extras.effects.extend(effects);
                        break;
                    }
                    next_try = rows.start + rest.len() / 2;
                }
                let alike = rest[..rows.len()].iter().take_while(|it| **it == first);
                rows.end = rows.start + alike.count();
            }
            if let Some(misfits) = &misfits
                && let Some(next) =
                    misfits.get(misfits.partition_point(|it| (*it as usize) < rows.start))
            {
                rows.end = (*next as usize).clamp(rows.start + 1, rows.end);
            }
            if rows.len() <= FEW_ROWS || !writer.can_write_all(first) {
                self.one_by_one(run, writer, rows.clone(), &mut missed)
                    .await?;
            } else {
                run.sign(rows.len());
                match writer.write_all(&target::some_rows(all, rows.clone()), first) {
                    Ok(effects) => run.extras.effects.extend(effects),
                    Err(_)
                        if misfits.is_none() && self.mode.only_inserts() && run.errors.routed =>
                    {
                        misfits = Some(writer.misfits());
                        continue;
                    }
                    Err(_) => {
                        batches.shrink(rows.len(), FEW_ROWS);
                        continue;
                    }
                }
                run.pace.tick(rows.end).await?;
            }
            batches.advance(rows.len());
        }
        Ok(missed)
    }

    async fn one_by_one(
        &self,
        run: &mut RunContext<'_>,
        writer: &mut Writer<'_>,
        rows: Range<usize>,
        missed: &mut Vec<usize>,
    ) -> Result<()> {
        let (input, mapping) = (run.input(), &self.mapping);
        for row in rows {
            run.pace.tick(row).await?;
            run.sign(1);
            let mark = self.mode.marks.of(input, row);
            match mark.and_then(|mark| writer.write(row, mark)) {
                Ok(effect) => run.extras.effects.push(effect),
                Err(mut error) => {
                    // It stops the run, so this is done once.
                    if !run.errors.routed && writer.last_miss == Some(row) {
                        let database = run.database()?;
                        error.message += &near_miss::in_table(
                            &*database,
                            &mapping.table,
                            &mapping.keys,
                            input,
                            row,
                        );
                    }
                    missed.extend(writer.last_miss.take());
                    run.errors.reject(row, error)?
                }
            }
        }
        Ok(())
    }
}
