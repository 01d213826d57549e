//! A step's changes to one table, made many at a time with the result of making them one by one.

mod find;
mod misfits;

use std::rc::Rc;

pub use find::{matches, matching_rows};
pub use misfits::misfits;
use rowplay_engine::database::{Batch, Write, Written};
use rowplay_ops::{
    groups::{self, Members},
    index::HashIndex,
};
use rowplay_table::{Array, Column, RowIndex, Table as Rows, Type};

use crate::{
    Result,
    catalog::{Catalog, Table},
    collation,
    prepared::labels,
    store::{Cells, Signature, Store, detached},
    types::SqlType,
    write::{self, Fitted, Writer},
};

const ABSENT: u32 = RowIndex::ABSENT;

/// Whether no constraint can make one of these writes depend on another row's.
pub fn is_order_free(catalog: &Catalog, table: &Table, write: Write) -> bool {
    let refers_to_itself = table.foreign_keys.iter().any(|it| it.parent == table.id);
    let is_in_a_key = |name: &String| table.find(name).is_none_or(|at| table.is_in_a_key(at));
    match write {
        Write::Insert { .. } => !refers_to_itself,
        Write::Update { columns, .. } => !refers_to_itself && !columns.iter().any(is_in_a_key),
        Write::Delete { .. } => catalog.referrers(table.id).next().is_none(),
    }
}

pub fn write(store: &Store, table: &Rc<Table>, batch: &Batch) -> Result<Written> {
    let signature = store.signature();
    let writer = BatchWriter {
        store,
        table,
        signature: signature.as_ref(),
    };
    store.start_statement();
    let written = store.atomically(|| match batch {
        Batch::Insert(rows) => Ok(Written {
            found: Vec::new(),
            identities: writer.insert(rows)?,
        }),
        Batch::Update { keys, values } => writer.change(keys, Some(values), None),
        Batch::Upsert { keys, values, new } => writer.change(keys, Some(values), Some(new)),
        Batch::Delete { keys } => writer.change(keys, None, None),
    });
    store.sign(signature);
    written
}

struct BatchWriter<'a> {
    store: &'a Store,
    table: &'a Rc<Table>,
    /// That of the whole batch.
    signature: Option<&'a Signature>,
}

impl BatchWriter<'_> {
    /// Puts the next write down to these rows of the batch.
    fn sign(&self, rows: &[u32]) {
        self.store.sign(self.signature.map(|it| it.narrowed(rows)));
    }

    /// Gives the rows' identities.
    fn insert(&self, rows: &Rows) -> Result<Column> {
        let (store, table, len) = (self.store, self.table, rows.len());
        let identities = Writer::statement(store, |writer| {
            let mut cells = writer.complete(table, fitted(store, table, rows)?, len)?;
            writer.insert(table, &cells, len)?;
            match table.made_key() {
                Some(at) => cells.swap_remove(at).into_column(len),
                None => Ok(Array::nulls(len).into()),
            }
        })?;
        // Other rows draw other random numbers, so that a new run's IDs are new.
        if let Some(last) = len.checked_sub(1) {
            let hash = HashIndex::hash(rows.row(0).chain(rows.row(last)));
            (store.session.borrow()).stir(u64::from(hash) << 32 | last as u64);
        }
        Ok(identities)
    }

    /// Updates what the keys find, or without `values` deletes it. A key that finds nothing inserts
    /// its row of `new`, if there is one.
    ///
    /// The inserts come first. The rest goes in rounds, each with the next row of every key, so that
    /// each state that a row of the table passes through is held to the constraints.
    fn change(&self, keys: &Rows, values: Option<&Rows>, new: Option<&Rows>) -> Result<Written> {
        let (store, table) = (self.store, self.table);
        let mut found = find::find(store, table, keys)?;
        let (groups, end) = (&found.groups, store.rows(table.id).end());
        // For each key: how many rows have it, the first of them, and its next round.
        let mut states = vec![(0, ABSENT, 0); groups.len()];
        for (place, group) in found.places.iter().zip(&found.of_place) {
            let (count, first, _) = &mut states[*group as usize];
            (*count, *first) = (*count + 1, *place.min(first));
        }
        let (mut counts, mut firsts) = (vec![0; keys.len()], vec![ABSENT; keys.len()]);
        let (mut inserting, mut changing, mut rounds) = (Vec::new(), Vec::new(), Vec::new());
        for (row, group) in groups.of_row.iter().enumerate() {
            let has_null = found.sought.iter().any(|key| key.scan(row).is_null());
            let (count, first, round) = &mut states[*group as usize];
            if *count > 0 && !has_null {
                (counts[row], firsts[row]) = (*count, *first);
                changing.push(row as u32);
                rounds.push(*round);
                *round += 1;
                *count *= u32::from(values.is_some());
            } else if new.is_some() {
                (*count, *first) = (1, (end + inserting.len()) as u32);
                firsts[row] = *first;
                inserting.push(row as u32);
                found.places.push(*first);
                found.of_place.push(*group);
            }
        }
        if let Some(new) = new.filter(|_| !inserting.is_empty()) {
            self.sign(&inserting);
            let inserting = RowIndex::from(inserting);
            fitted_table(store, table, &keys.take(&inserting), keys.columns().len())?;
            self.insert(&new.take(&inserting))?;
        }
        let identities = match table.made_key() {
            Some(at) => detached(store.rows(table.id).column(at).gather(&firsts))?,
            None => Array::nulls(keys.len()).into(),
        };
        let members = Members::of_groups(&found.of_place, groups.len());
        let round_count = rounds.iter().max().map_or(0, |last| *last as usize + 1);
        for round in Members::of_groups(&rounds, round_count).iter() {
            let (mut places, mut sources) = (Vec::new(), Vec::new());
            for row in round.iter().map(|nth| changing[*nth as usize]) {
                let own = members.of(groups.of_row[row as usize] as usize);
                places.extend(own.iter().map(|nth| found.places[*nth as usize]));
                sources.resize(places.len(), row);
            }
            store.session.borrow().spend(places.len())?;
            self.sign(&sources);
            Writer::statement(store, |writer| match values {
                None => writer.delete(table, &places),
                Some(values) if values.columns().is_empty() => Ok(()),
                Some(values) => {
                    let values = fitted(store, table, &values.take(&sources.into()))?;
                    writer.update(table, &places, &values)
                }
            })?;
        }
        Ok(Written {
            found: counts,
            identities,
        })
    }
}

fn fitted(store: &Store, table: &Table, rows: &Rows) -> Result<Fitted<'static>> {
    let positions = table.writable(&labels(rows.schema().names()))?;
    let given = rows.schema().iter().zip(rows.columns());
    let fitted = positions
        .into_iter()
        .zip(given)
        .map(|(at, (field, column))| {
            let (cells, from) = (Cells::Many(column.clone()), SqlType::plain(field.ty));
            Ok((at, write::fit(table, at, cells, from, store.dialect())?))
        });
    fitted.collect()
}

/// The rows as the table would store them. Its first `keys` columns may not be rounded.
pub fn fitted_table(store: &Store, table: &Table, rows: &Rows, keys: usize) -> Result<Rows> {
    let (mut schema, mut columns) = (rows.schema().clone(), Vec::new());
    for (nth, (at, cells)) in fitted(store, table, rows)?.into_iter().enumerate() {
        let stored = cells.into_column(rows.len())?;
        if nth < keys {
            refuse_rounded_keys(store, table, at, rows.column(nth), &stored)?;
        }
        schema.set_type(nth, table.columns[at].field().ty);
        columns.push(stored);
    }
    Ok(Rows::new(schema, columns, rows.len()))
}

fn refuse_rounded_keys(
    store: &Store,
    table: &Table,
    at: usize,
    given: &Column,
    stored: &Column,
) -> Result<()> {
    let (column, dialect) = (&table.columns[at], store.dialect());
    let sought = write::sought(table, at, given, dialect)?;
    if sought.ty() == Type::Integer {
        return Ok(());
    }
    let collation = collation::of(column.ty, dialect);
    let mut pairs = sought.iter().zip(stored.iter());
    match pairs.find(|(sought, stored)| !groups::same_under(collation, sought, stored)) {
        None => Ok(()),
        Some((sought, stored)) => Err(format!(
            "column {} of {}: the key {} would be stored as {}, which is another key",
            column.name,
            table.name,
            sought.quoted(),
            stored.quoted()
        )
        .into()),
    }
}
