//! Foreseeing which rows an insert will refuse, so that those between them can go in batches.

use rowplay_table::{ArrayBuilder, Column, Table as Rows};

use crate::{
    Result,
    catalog::Table,
    execute::{Executor, Frame},
    prepared::labels,
    store::Store,
    write,
};

pub fn misfits(store: &Store, table: &Table, rows: &Rows) -> Result<Vec<u32>> {
    let (mut is_misfit, mut given) = (vec![false; rows.len()], Frame::new(rows.len(), Vec::new()));
    let positions = table.writable(&labels(rows.schema().names()))?;
    for (at, values) in positions.into_iter().zip(rows.columns()) {
        let own = &table.columns[at];
        let mut fitted = ArrayBuilder::with_capacity(own.ty.without_size(), rows.len());
        for (value, is_misfit) in values.iter().zip(&mut is_misfit) {
            let value = write::fit_value(table, at, value, store.dialect());
            let is_needed = own.is_required && own.identity.is_none();
            *is_misfit |= value.as_ref().map_or(true, |it| is_needed && it.is_null());
            fitted.push(value.unwrap_or_default())?;
        }
        given
            .columns
            .push((at as u32, Column::from(fitted.finish())));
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
