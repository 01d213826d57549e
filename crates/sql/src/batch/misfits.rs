//! Foreseeing which rows an insert will refuse, so that those between them can go in batches.

use rowplay_table::{ArrayBuilder, Table as Rows};

use crate::{
    Result,
    catalog::Table,
    execute::{Executor, Frame},
    prepared::labels,
    store::{Cells, Store},
    types::SqlType,
    write,
};

pub fn misfits(store: &Store, table: &Table, rows: &Rows) -> Result<Vec<u32>> {
    let (mut is_misfit, mut given) = (vec![false; rows.len()], Frame::new(rows.len(), Vec::new()));
    let positions = table.writable(&labels(rows.schema().names()))?;
    for (at, values) in positions.into_iter().zip(rows.columns()) {
        let own = &table.columns[at];
        let (all, from) = (Cells::Many(values.clone()), SqlType::plain(values.ty()));
        let fitted = match write::fit(table, at, all, from, store.dialect()) {
            Ok(fitted) => fitted.into_column(rows.len())?,
            Err(_) => {
                let mut fitted = ArrayBuilder::with_capacity(own.ty.without_size(), rows.len());
                for (value, is_misfit) in values.iter().zip(&mut is_misfit) {
                    let value = write::fit_value(table, at, value, store.dialect());
                    *is_misfit |= value.is_err();
                    fitted.push(value.unwrap_or_default())?;
                }
                fitted.finish().into()
            }
        };
        if own.is_required && own.identity.is_none() {
            let pairs = fitted.iter().zip(&mut is_misfit);
            pairs.for_each(|(value, is_misfit)| *is_misfit |= value.is_null());
        }
        given.columns.push((at as u32, fitted));
    }
    for check in table.checks.iter().filter(|it| !it.condition.is_volatile()) {
        // It fails if it reads a column that the database fills.
        let broken = check.condition.clone().negated_if(true);
        let rows = Executor::new(store, &[]).select([&broken], &given);
        (rows.unwrap_or_default().iter()).for_each(|row| is_misfit[*row as usize] = true);
    }
    Ok((0..rows.len() as u32)
        .filter(|row| is_misfit[*row as usize])
        .collect())
}
