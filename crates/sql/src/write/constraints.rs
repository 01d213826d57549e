//! Keys, checks and foreign keys.

use std::rc::Rc;

use rowplay_model::{SqlDialect, names};
use rowplay_table::Value;

use super::{Writer, fit, stored};
use crate::{
    Result,
    catalog::{ForeignKey, Key, Table},
    execute::Executor,
    parse::ReferentialAction,
    store::{Cells, Rows, Store},
};

/// Keys that are being deleted or changed, and to which rows may refer.
pub(super) struct RemovedKeys {
    parent: Rc<Table>,
    child: Rc<Table>,
    foreign_key: ForeignKey,
    is_delete: bool,
    /// The place and the old key of each row.
    keys: Vec<(u32, Vec<Value<'static>>)>,
}

impl Writer<'_> {
    /// Keys are checked at once, and the rest when the statement ends.
    pub(super) fn note_written(
        &mut self,
        table: &Rc<Table>,
        rows: impl Iterator<Item = u32>,
    ) -> Result<()> {
        for key in &table.keys {
            if let Some(values) = duplicate(self.store, table, key)? {
                let kind = if key.is_primary {
                    "primary key"
                } else {
                    "unique constraint"
                };
                let (table, name) = (&table.name, after_space(&key.name));
                return Err(format!("{table} already has a row with {values}, and its {kind}{name} allows no duplicate").into());
            }
        }
        match self.written.last_mut() {
            _ if table.checks.is_empty() && table.foreign_keys.is_empty() => {}
            Some((last, written)) if last.id == table.id => written.extend(rows),
            _ => self.written.push((table.clone(), rows.collect())),
        }
        Ok(())
    }

    /// Called before these columns of the rows change or, without columns, before the rows go.
    pub(super) fn note_leaving(
        &mut self,
        parent: &Rc<Table>,
        columns: Option<&[usize]>,
        rows: &[u32],
    ) {
        if !has_foreign_keys_on(self.store, parent) {
            return;
        }
        let (catalog, stored) = (self.store.catalog(), self.store.rows(parent.id));
        for (child, foreign_key) in catalog.referrers(parent.id) {
            let key = &foreign_key.parent_columns;
            if columns.is_none_or(|columns| columns.iter().any(|at| key.contains(at))) {
                let keys = rows.iter().map(|row| (*row, owned(&stored, key, *row)));
                self.leaving.push(RemovedKeys {
                    parent: parent.clone(),
                    child: child.clone(),
                    foreign_key: foreign_key.clone(),
                    is_delete: columns.is_none(),
                    keys: keys
                        .filter(|(_, key)| !key.contains(&Value::Null))
                        .collect(),
                });
            }
        }
    }

    pub(super) fn settle(&mut self) -> Result<()> {
        // A cascade may yet remove the rows that another foreign key would refuse to leave behind.
        let mut refusing = Vec::new();
        while let Some(leaving) = self.leaving.pop() {
            match leaving.reaction() {
                ReferentialAction::Refuse => refusing.push(leaving),
                _ => self.cascade(&leaving)?,
            }
        }
        refusing
            .iter()
            .try_for_each(|leaving| leaving.refuse(self.store))?;
        for (table, rows) in &mut self.written {
            let stored = self.store.rows(table.id);
            rows.retain(|row| stored.is_live(*row));
            verify_rows(self.store, table, rows)?;
        }
        Ok(())
    }

    fn cascade(&mut self, leaving: &RemovedKeys) -> Result<()> {
        let RemovedKeys {
            parent,
            child,
            foreign_key,
            ..
        } = leaving;
        let (parents, children) = (self.store.rows(parent.id), self.store.rows(child.id));
        let (key, sets_null) = (
            child.key(&foreign_key.columns, self.store.dialect()),
            leaving.reaction() == ReferentialAction::SetNull,
        );
        // Each row that refers to one, with its new key.
        let mut changes = Vec::new();
        for (row, old) in &leaving.keys {
            let new = if leaving.is_delete {
                Vec::new()
            } else {
                owned(&parents, &foreign_key.parent_columns, *row)
            };
            let mut found = Vec::new();
            if new != *old {
                children.find(&key, old, &mut found)?;
            }
            changes.extend(
                found
                    .into_iter()
                    .map(|row| (row, if sets_null { Vec::new() } else { new.clone() })),
            );
        }
        drop((parents, children));
        changes.sort_by_key(|change| change.0);
        changes.dedup_by_key(|change| change.0);
        let rows = Vec::from_iter(changes.iter().map(|change| change.0));
        if rows.is_empty() {
            return Ok(());
        } else if leaving.is_delete && !sets_null {
            return self.delete(child, &rows);
        }
        let values = foreign_key.columns.iter().enumerate().map(|(nth, at)| {
            let new = changes
                .iter()
                .map(|(_, new)| new.get(nth).cloned().unwrap_or_default());
            let fitted = new.map(|value| fit::fit_value(child, *at, value, self.store.dialect()));
            Ok((*at, fit::collect(child, *at, fitted)?))
        });
        let values = values.collect::<Result<_>>()?;
        self.update(child, &rows, &values)
    }
}

impl RemovedKeys {
    fn reaction(&self) -> ReferentialAction {
        if self.is_delete {
            self.foreign_key.on_delete
        } else {
            self.foreign_key.on_update
        }
    }

    fn refuse(&self, store: &Store) -> Result<()> {
        let ForeignKey {
            columns,
            parent_columns,
            name,
            ..
        } = &self.foreign_key;
        let (children, key) = (
            store.rows(self.child.id),
            self.child.key(columns, store.dialect()),
        );
        let (parents, parent_key) = (
            store.rows(self.parent.id),
            self.parent.key(parent_columns, store.dialect()),
        );
        for (_, old) in &self.keys {
            if children.find_one(&key, old)?.is_some()
                && parents.find_one(&parent_key, old)?.is_none()
            {
                return Err(format!(
                    "the row of {} with {} cannot be {}: {} refers to it by the foreign key{}",
                    self.parent.name,
                    shown(&self.parent, parent_columns, old),
                    if self.is_delete { "deleted" } else { "changed" },
                    self.child.name,
                    called(name, &self.child, columns),
                )
                .into());
            }
        }
        Ok(())
    }
}

/// Holds all of a table's rows to its constraints, as when it is given a new one.
pub fn verify(store: &Store, table: &Table) -> Result<()> {
    store.replace_rows(table.id, Some(store.rows(table.id).without_indexes()));
    let rows = store.rows(table.id).places();
    for (at, (_, column)) in stored(store, table, &rows, 0..)
        .columns
        .into_iter()
        .enumerate()
    {
        fit::require(table, at, &Cells::Many(column), rows.len())?;
    }
    for key in &table.keys {
        if let Some(values) = duplicate(store, table, key)? {
            return Err(format!(
                "{} has duplicate rows with {values}, so that cannot be a unique key",
                table.name
            )
            .into());
        }
    }
    verify_rows(store, table, &rows)
}

/// Values that two rows have had in a key since it was last looked at.
fn duplicate(store: &Store, table: &Table, key: &Key) -> Result<Option<String>> {
    let (rows, dialect) = (store.rows(table.id), store.dialect());
    let counts = |row: u32| {
        let mut are_null = key.columns.iter().map(|at| rows.get(*at, row).is_null());
        match dialect {
            _ if key.is_filtered && are_null.next_back() == Some(true) => false,
            SqlDialect::SqlServer => true,
            SqlDialect::Oracle => are_null.any(|is_null| !is_null),
            _ => are_null.all(|is_null| !is_null),
        }
    };
    let row = rows.first_duplicate(&table.key(&key.columns, dialect), counts)?;
    let columns = &key.columns[..key.columns.len() - usize::from(key.is_filtered)];
    Ok(row.map(|row| shown(table, columns, &owned(&rows, columns, row))))
}

fn verify_rows(store: &Store, table: &Table, rows: &[u32]) -> Result<()> {
    let own = store.rows(table.id);
    for check in &table.checks {
        let broken = check.condition.clone().negated_if(true);
        if let Some(at) = Executor::new(store, &[])
            .select([&broken], &stored(store, table, rows, 0..))?
            .first()
        {
            let name = check
                .name
                .as_ref()
                .map(|name| format!("{name}, "))
                .unwrap_or_default();
            let values = shown(
                table,
                &check.columns,
                &owned(&own, &check.columns, rows[*at as usize]),
            );
            let (table, text) = (&table.name, &check.text);
            return Err(format!(
                "a row of {table} with {values} breaks the constraint {name}CHECK {text}"
            )
            .into());
        }
    }
    let catalog = store.catalog();
    for foreign_key in table
        .foreign_keys
        .iter()
        .filter(|_| has_foreign_keys_on(store, table))
    {
        let (parent, parents) = (
            catalog.by_id(foreign_key.parent)?,
            store.rows(foreign_key.parent),
        );
        let (key, mut values) = (
            parent.key(&foreign_key.parent_columns, store.dialect()),
            Vec::new(),
        );
        for row in rows {
            values.clear();
            values.extend(foreign_key.columns.iter().map(|at| own.get(*at, *row)));
            if !values.contains(&Value::Null) && parents.find_one(&key, &values)?.is_none() {
                return Err(format!(
                    "a row of {} breaks the foreign key{}: {} has no row with {}",
                    table.name,
                    called(&foreign_key.name, table, &foreign_key.columns),
                    parent.name,
                    shown(parent, &foreign_key.parent_columns, &values),
                )
                .into());
            }
        }
    }
    Ok(())
}

pub fn has_foreign_keys_on(store: &Store, table: &Table) -> bool {
    !table.ignores_foreign_keys && store.session.borrow().checks_foreign_keys.get()
}

fn owned(rows: &Rows, columns: &[usize], row: u32) -> Vec<Value<'static>> {
    columns
        .iter()
        .map(|at| rows.get(*at, row).into_owned())
        .collect()
}

/// `ID 3 and Name "Bo"`.
fn shown(table: &Table, columns: &[usize], values: &[Value]) -> String {
    let pairs = columns.iter().zip(values);
    names::list(
        pairs.map(|(&at, value)| format!("{} {}", table.columns[at].name, value.quoted())),
        "and",
    )
}

fn after_space(name: &Option<String>) -> String {
    name.as_ref()
        .map(|name| format!(" {name}"))
        .unwrap_or_default()
}

/// ` fk_dept on DEPTNO`.
fn called(name: &Option<String>, table: &Table, columns: &[usize]) -> String {
    let columns = names::list(columns.iter().map(|&at| &table.columns[at].name), "and");
    format!("{} on {columns}", after_space(name))
}
