//! What to say after a miss, of the row that nearly matched: see [`NearMiss::after`].

use crate::{database::Database, step::Pick, steps::prelude::*};

/// Among the rows of an input, for a value in each of these columns.
pub fn among<'a>(
    rows: &'a Table,
    columns: &[usize],
    values: impl Iterator<Item = Value<'a>>,
    collation: Collation,
    find: fn(&[Key]) -> Option<NearMiss>,
) -> String {
    let key = |(at, value): (&usize, _)| {
        Key::equal(&rows.schema()[*at].name, rows.column(*at), value, collation)
    };
    let keys = Vec::from_iter(columns.iter().zip(values).map(key));
    NearMiss::after(find(&keys), "row")
}

/// Among the rows of a table, for the key of a row of `input`. The table may have that by now.
pub fn in_table(
    database: &dyn Database,
    table: &str,
    keys: &[Pick],
    input: &Table,
    row: usize,
) -> String {
    let (Ok(Some(info)), Ok(rows)) = (database.table(table), database.read_table(table)) else {
        return String::new();
    };
    let keys = keys.iter().filter_map(|key| {
        let (at, value) = (
            rows.schema().find(&key.name)?,
            input.column(key.source).get(row),
        );
        Some(Key::equal(
            &key.name,
            rows.column(at),
            value,
            info.columns[at].collation,
        ))
    });
    NearMiss::after(NearMiss::find_other(&Vec::from_iter(keys)), "row")
}
