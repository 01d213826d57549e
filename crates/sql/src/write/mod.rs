//! The one way in which rows change, and so the one place where types and constraints hold.

mod constraints;
mod fit;
mod statement;
mod trigger;
mod upsert;

use std::{ops::Range, rc::Rc};

use rowplay_model::SqlDialect;
use rowplay_ops::groups;
use rowplay_table::{ArrayBuilder, Decimal, Type, Value};

pub use constraints::{has_foreign_keys_on, verify};
pub use fit::{fit, fit_value, seeking, sought, sought_value};
pub use statement::{apply, truncate};

use crate::{
    Result,
    catalog::Table,
    execute::{Executor, Frame},
    parse::{Event, Identity},
    plan::{Expr, Id},
    store::{Cells, Store},
    types::SqlType,
};

/// Cells that have been [fitted](fit), each with the position of its column.
pub type Fitted<'v> = Vec<(usize, Cells<'v>)>;

/// Writes for one statement, and notes what is to be checked at its end.
pub struct Writer<'a> {
    store: &'a Store,
    /// Whether the next identity value follows the highest that was given.
    pub follows_given: bool,
    written: Vec<(Rc<Table>, Vec<u32>)>,
    leaving: Vec<constraints::RemovedKeys>,
}

impl<'a> Writer<'a> {
    /// All of the work is done, or none.
    pub fn statement<T>(
        store: &'a Store,
        work: impl FnOnce(&mut Writer<'a>) -> Result<T>,
    ) -> Result<T> {
        store.atomically(|| {
            let mut writer = Writer {
                store,
                follows_given: true,
                written: Vec::new(),
                leaving: Vec::new(),
            };
            let result = work(&mut writer)?;
            writer.settle().map(|()| result)
        })
    }

    /// Cells for every column of new rows, from the given ones and the defaults.
    pub fn complete<'v>(
        &self,
        table: &Table,
        given: Fitted<'v>,
        len: usize,
    ) -> Result<Vec<Cells<'v>>> {
        let mut all = vec![None; table.columns.len()];
        given
            .into_iter()
            .for_each(|(at, cells)| all[at] = Some(cells));
        let filled =
            all.into_iter()
                .zip(&table.columns)
                .enumerate()
                .map(
                    |(at, (given, column))| match (given, column.identity, &column.default) {
                        (given, Some(identity), _) => {
                            self.identities(table, at, identity, given, len)
                        }
                        (Some(given), ..) => Ok(given),
                        (None, ..) if let Some(why) = &column.refused_default => Err(format!(
                            "the default of {} of {} cannot be used: {why}",
                            column.name, table.name
                        )
                        .into()),
                        (None, _, Some(default)) => {
                            self.computed(table, at, default, &Frame::new(len, Vec::new()))
                        }
                        (None, ..) => Ok(Cells::Same(Value::Null)),
                    },
                );
        let mut all = filled.collect::<Result<Vec<_>>>()?;
        for (at, expr) in table.computed() {
            let columns = (0..)
                .zip(&all)
                .filter(|(id, _)| expr.reads(|read| read == *id));
            let columns = columns.map(|(id, cells)| Ok((id, cells.clone().into_column(len)?)));
            all[at] = self.computed(
                table,
                at,
                expr,
                &Frame::new(len, columns.collect::<Result<_>>()?),
            )?;
        }
        Ok(all)
    }

    /// One of a table's own expressions, for a column.
    pub fn computed(
        &self,
        table: &Table,
        at: usize,
        expr: &Expr,
        rows: &Frame,
    ) -> Result<Cells<'static>> {
        let cells = Executor::new(self.store, &[]).cells(expr, rows)?;
        fit(table, at, cells, expr.ty, self.store.dialect())?.detached()
    }

    pub fn identities<'v>(
        &self,
        table: &Table,
        at: usize,
        identity: Identity,
        given: Option<Cells<'v>>,
        len: usize,
    ) -> Result<Cells<'v>> {
        let (mut last, mut is_filled) = (self.store.counter(table.id), false);
        let fills_zero = self.store.session.borrow().fills_zero.get();
        let asks = |it: &Value| it.is_null() || fills_zero && *it == Value::Integer(0);
        let mut values = ArrayBuilder::with_capacity(Type::Integer, len);
        for row in 0..len {
            let value = given.as_ref().map(|cells| cells.get(row));
            let Some(value) = value.filter(|it| !(identity.fills_null && asks(it))) else {
                let next = last.map_or(Some(identity.seed), |last| last.checked_add(identity.step));
                let next = next.ok_or_else(|| {
                    format!(
                        "overflow: the identity column of {} has no values left",
                        table.name
                    )
                })?;
                // MySQL tells the first value that it has made, and the others the last row's.
                if !is_filled && self.store.dialect() == SqlDialect::MySql {
                    self.note_identity(Some(next));
                }
                (last, is_filled) = (Some(next), true);
                values.push(Value::Integer(next))?;
                continue;
            };
            let reached = last.unwrap_or(identity.seed);
            let is_further = |it: &i64| *it == reached || (*it > reached) == (identity.step > 0);
            if self.follows_given {
                last = value
                    .as_decimal()
                    .and_then(Decimal::to_i64)
                    .filter(is_further)
                    .or(last);
            }
            if identity.fills_null {
                values.push(value)?;
            }
        }
        self.store.set_counter(table.id, last);
        match given {
            Some(given) if !is_filled => Ok(given),
            _ => fit(
                table,
                at,
                Cells::Many(values.finish().into()),
                SqlType::BIGINT,
                self.store.dialect(),
            ),
        }
    }

    fn note_identity(&self, value: Option<i64>) {
        let session = self.store.session.borrow();
        session.identity.set(value);
        session.scope_identity.set(value);
    }

    /// Adds rows that are [complete](Writer::complete), and gives their places.
    pub fn insert(&mut self, table: &Rc<Table>, cells: &[Cells], len: usize) -> Result<Range<u32>> {
        trigger::refuse(self.store, table, Event::Insert, &[])?;
        for (at, cells) in cells.iter().enumerate() {
            fit::require(table, at, cells, len)?;
            if table.columns[at].identity.is_some()
                && len > 0
                && self.store.dialect() != SqlDialect::MySql
            {
                self.note_identity(cells.get(len - 1).as_decimal().and_then(Decimal::to_i64));
            }
        }
        let start = self.store.rows(table.id).end() as u32;
        self.store.insert(table.id, cells, len)?;
        self.store
            .record_insert(table.id, start..start + len as u32)?;
        self.note_written(table, start..start + len as u32)?;
        Ok(start..start + len as u32)
    }

    /// Each of the rows must be named once. Keys need be unique only when all have changed.
    pub fn update(&mut self, table: &Rc<Table>, rows: &[u32], values: &Fitted) -> Result<()> {
        trigger::refuse(self.store, table, Event::Update, values)?;
        self.stamp(table, rows, values)?;
        let computed = table.computed().map(|(at, _)| at);
        let changed = Vec::from_iter(values.iter().map(|(at, _)| *at).chain(computed));
        self.note_leaving(table, Some(&changed), rows);
        for (at, cells) in values {
            fit::require(table, *at, cells, rows.len())?;
            self.store.update(table.id, *at, rows, cells)?;
            if let Some(identity) = table.columns[*at].identity {
                self.identities(table, *at, identity, Some(cells.clone()), rows.len())?;
            }
        }
        for (at, expr) in table.computed() {
            let cells = self.computed(table, at, expr, &stored(self.store, table, rows, 0..))?;
            fit::require(table, at, &cells, rows.len())?;
            self.store.update(table.id, at, rows, &cells)?;
        }
        self.store.record_update(table.id, rows)?;
        self.note_written(table, rows.iter().copied())
    }

    /// Gives the columns with `ON UPDATE` their value, in the rows that these values will change.
    fn stamp(&self, table: &Table, rows: &[u32], values: &Fitted) -> Result<()> {
        for (at, column) in table.live() {
            let Some(expr) = column
                .on_update
                .as_ref()
                .filter(|_| values.iter().all(|it| it.0 != at))
            else {
                continue;
            };
            let (stored, is_mysql) = (
                self.store.rows(table.id),
                self.store.dialect() == SqlDialect::MySql,
            );
            let changes = |(nth, row): &(usize, &u32)| {
                let differs = |(at, cells): &(usize, Cells)| {
                    !groups::same(&stored.get(*at, **row), &cells.get(*nth))
                };
                !is_mysql || values.iter().any(differs)
            };
            let changed = Vec::from_iter(rows.iter().enumerate().filter(changes).map(|it| *it.1));
            drop(stored);
            let cells = self.computed(table, at, expr, &Frame::new(changed.len(), Vec::new()))?;
            self.store.update(table.id, at, &changed, &cells)?;
        }
        Ok(())
    }

    pub fn delete(&mut self, table: &Rc<Table>, rows: &[u32]) -> Result<()> {
        trigger::refuse(self.store, table, Event::Delete, &[])?;
        if !rows.is_empty() {
            self.note_leaving(table, None, rows);
            self.store.delete(table.id, rows)?;
        }
        Ok(())
    }
}

/// Some rows of a table, with an id for the column in each position. It must be gone before the
/// table is next written to, or its columns are copied.
pub fn stored(
    store: &Store,
    table: &Table,
    rows: &[u32],
    ids: impl IntoIterator<Item = Id>,
) -> Frame {
    let (stored, rows) = (store.rows(table.id), rows.to_vec().into());
    let columns = ids.into_iter().zip(0..table.columns.len());
    Frame::new(
        stored.end(),
        columns.map(|(id, at)| (id, stored.column(at))).collect(),
    )
    .take(&rows)
}
