//! Writing rows to a table, as their marks say: one by one, or many with one mark at once.

use std::collections::BTreeMap;

use rowplay_table::Column;

use super::{
    mapping::Mapping,
    mode::{Mode, OnMiss},
};
use crate::{
    database::{Batch, Database, Statement, Write},
    sql_text::{detached, quoted},
    step::{Effect, Pick},
    steps::{common::target, prelude::*, update_strategy::Mark},
};

pub struct Writer<'a> {
    mapping: &'a Mapping,
    on_miss: OnMiss,
    database: &'a dyn Database,
    input: &'a Table,
    /// The table's names for the inserted columns, the updated ones and the keys.
    names: [Vec<String>; 3],
    /// By [`Mark`], and by the inserted columns that are left to their defaults. Each is prepared
    /// when it is first needed.
    statements: BTreeMap<(usize, Vec<usize>), Prepared<'a>>,
    /// Whether a NULL has a meaning that only writing row by row gives it.
    has_special_nulls: bool,
    values: Vec<Value<'a>>,
    pub queries: usize,
    /// The last row that failed because its key found none.
    pub last_miss: Option<usize>,
    /// One for each row that was written, if they are wanted.
    pub identities: Option<Column>,
}

/// A statement, with the columns to bind.
type Prepared<'a> = (Box<dyn Statement + 'a>, Vec<&'a Column>);

impl<'a> Writer<'a> {
    pub fn new(
        mapping: &'a Mapping,
        mode: Mode,
        database: &'a dyn Database,
        input: &'a Table,
        identities: Option<Column>,
    ) -> Writer<'a> {
        let picks = [&mapping.inserted, &mapping.updated, &mapping.keys];
        let null_keys = mapping.null_keys.iter().map(|at| &mapping.keys[*at]);
        let defaulted = mapping.defaulted.iter().map(|at| &mapping.inserted[*at]);
        let has_null = |pick: &Pick| input.column(pick.source).iter().any(|it| it.is_null());
        Writer {
            has_special_nulls: null_keys.chain(defaulted).any(has_null),
            mapping,
            on_miss: mode.on_miss,
            database,
            input,
            names: picks.map(|picks| target::names_of(picks)),
            statements: Default::default(),
            values: Vec::new(),
            queries: 0,
            last_miss: None,
            identities,
        }
    }

    fn statement(&self, mark: Mark) -> Result<Write<'_>> {
        let [inserted, columns, keys] = &self.names;
        match mark {
            Mark::Insert => Ok(Write::Insert { columns: inserted }),
            Mark::Update if columns.is_empty() && self.on_miss != OnMiss::Insert => {
                Err("only keys arrive here, so there is nothing to update".into())
            }
            Mark::Update => Ok(Write::Update { columns, keys }),
            Mark::Delete => Ok(Write::Delete { keys }),
            Mark::Reject => Err("this row is marked as rejected".into()),
        }
    }

    fn upserts(&self, mark: Mark) -> bool {
        mark == Mark::Update && self.on_miss == OnMiss::Insert
    }

    /// What a row did whose key found so many; `None` if that is an error.
    fn effect(&self, mark: Mark, found: u32) -> Option<Effect> {
        Some(match (mark, found) {
            (Mark::Insert, _) => Effect::Inserted,
            (_, 0) if self.upserts(mark) => Effect::Inserted,
            (_, 0) if self.on_miss == OnMiss::Error => return None,
            (Mark::Update, _) if self.mapping.updated.is_empty() => Effect::Kept,
            (Mark::Update, _) => Effect::Updated(found),
            _ => Effect::Deleted(found),
        })
    }

    pub fn can_write_all(&self, mark: Mark) -> bool {
        let [inserted, _, keys] = &self.names;
        // Which key a later row would find is not known until the database has made it.
        let makes_keys = self.upserts(mark) && !keys.iter().all(|key| inserted.contains(key));
        let can = |write| self.database.can_write_all(&self.mapping.table, write);
        !makes_keys && !self.has_special_nulls && self.statement(mark).is_ok_and(can)
    }

    /// The rows that an insert would refuse for their own values, as far as that is quick to tell.
    pub fn misfits(&self) -> Vec<u32> {
        let rows = target::picked(self.input, &self.mapping.inserted, 0..self.input.len());
        self.database.misfits(&self.mapping.table, &rows)
    }

    /// Writes rows with several marks in a batch for each mark, or writes none, as it must where
    /// their order could matter. The first is to be the row `author` of the step's output.
    pub fn write_mixed(
        &mut self,
        start: usize,
        marks: &[Mark],
        author: usize,
    ) -> Option<Vec<Effect>> {
        let (mapping, database) = (self.mapping, self.database);
        // Inserts come first, so that none takes a unique value that is yet to be given up.
        let mut kinds = vec![Mark::Insert, Mark::Update, Mark::Delete, Mark::Reject];
        kinds.retain(|it| marks.contains(it));
        let is_inserted = |key: &Pick| {
            (mapping.inserted.iter()).any(|it| (&it.name, it.source) == (&key.name, key.source))
        };
        let inserts = kinds.contains(&Mark::Insert);
        if kinds.len() < 2
            || self.identities.is_some()
            || !kinds.iter().all(|it| self.can_write_all(*it))
            || inserts && kinds.iter().any(|it| self.upserts(*it))
            || inserts && !mapping.keys.iter().all(is_inserted)
        {
            return None;
        }
        let rows = target::some_rows(self.input, start..start + marks.len());
        let mut keys = target::picked(&rows, &mapping.keys, 0..rows.len());
        if inserts {
            keys = database
                .fit(&mapping.table, &keys, mapping.keys.len())
                .ok()?;
        }
        let found = database.find_all(&mapping.table, &keys, &[]).ok()?;
        let mut of_key = vec![None; found.key_count];
        let mut marked = found.asked_keys.iter().zip(marks);
        if marked.any(|(key, mark)| of_key[*key as usize].get_or_insert(mark) != &mark) {
            return None;
        }
        let (mut effects, queries) = (vec![Effect::Kept; marks.len()], self.queries);
        let written = database.atomically(&mut || {
            for kind in &kinds {
                let own = (0..marks.len() as u32).filter(|row| marks[*row as usize] == *kind);
                let own = RowIndex::from_iter(own);
                database.pick_author_rows(
                    own.as_slice()
                        .iter()
                        .map(|row| author as u32 + row)
                        .collect(),
                );
                for (row, effect) in own
                    .as_slice()
                    .iter()
                    .zip(self.write_all(&rows.take(&own), *kind)?)
                {
                    effects[*row as usize] = effect;
                }
            }
            Ok(())
        });
        written
            .inspect_err(|_| self.queries = queries)
            .ok()
            .map(|()| effects)
    }

    /// Writes all of these rows of the input, or none.
    pub fn write_all(&mut self, rows: &Table, mark: Mark) -> Result<Vec<Effect>> {
        let (mapping, database) = (self.mapping, self.database);
        let [new, values, keys] = [&mapping.inserted, &mapping.updated, &mapping.keys]
            .map(|picks| target::picked(rows, picks, 0..rows.len()));
        let batch = match mark {
            Mark::Insert => Batch::Insert(new),
            _ if self.upserts(mark) => Batch::Upsert { keys, values, new },
            Mark::Update => Batch::Update { keys, values },
            _ => Batch::Delete { keys },
        };
        let mut effects = Vec::new();
        database.atomically(&mut || {
            let written = database.write_all(&mapping.table, &batch)?;
            effects = match mark {
                Mark::Insert => vec![Effect::Inserted; rows.len()],
                _ => (written.found.iter().map(|found| self.effect(mark, *found)))
                    .collect::<Option<_>>()
                    .ok_or("a key is not there")?,
            };
            if let Some(identities) = &mut self.identities {
                identities.append(&written.identities)?;
            }
            Ok(())
        })?;
        self.queries += rows.len();
        if self.upserts(mark) {
            self.queries += effects.iter().filter(|it| **it == Effect::Inserted).count();
        }
        Ok(effects)
    }

    pub fn write(&mut self, row: usize, mark: Mark) -> Result<Effect> {
        let (found, mut identity) = self.execute(row, mark)?;
        if found == 0 && self.upserts(mark) {
            (_, identity) = self.execute(row, Mark::Insert)?;
        }
        let Some(effect) = self.effect(mark, found as u32) else {
            self.last_miss = Some(row);
            let key = target::key_of(self.input, &self.mapping.keys, row).join(", ");
            let table = quoted(&self.mapping.name);
            let cause = format!("no row of {table} has {key}");
            return Err(format!("{cause}; Informatica would silently change nothing").into());
        };
        if let Some(identities) = &mut self.identities {
            identities.set(identities.len(), &identity)?;
        }
        Ok(effect)
    }

    /// How many rows it wrote to, and the identity of the first.
    fn execute(&mut self, row: usize, mark: Mark) -> Result<(usize, Value<'static>)> {
        let is_null = |at: &usize| {
            self.input
                .column(self.mapping.inserted[*at].source)
                .scan(row)
                .is_null()
        };
        let defaulted = self
            .mapping
            .defaulted
            .iter()
            .copied()
            .filter(|at| mark == Mark::Insert && is_null(at));
        let key = (mark as usize, Vec::from_iter(defaulted));
        if !self.statements.contains_key(&key) {
            let prepared = self.prepare(mark, &key.1).map_err(detached)?;
            self.statements.insert(key.clone(), prepared);
        }
        let (statement, columns) = self.statements.get_mut(&key).expect("it is prepared");
        self.values.clear();
        self.values
            .extend(columns.iter().map(|column| column.scan(row)));
        self.queries += 1;
        let changed = statement.execute(&self.values).map_err(detached)?;
        Ok((changed, statement.identity()))
    }

    fn prepare(&self, mark: Mark, defaulted: &[usize]) -> Result<Prepared<'a>> {
        let (mapping, database, input) = (self.mapping, self.database, self.input);
        let given = (0..mapping.inserted.len()).filter(|at| !defaulted.contains(at));
        let given = Vec::from_iter(given.map(|at| mapping.inserted[at].clone()));
        let columns = &target::names_of(&given);
        let write = match mark {
            Mark::Insert => Write::Insert { columns },
            _ => self.statement(mark)?,
        };
        let mut statement = database.prepare_write(&mapping.table, write)?;
        statement.match_nulls(&mapping.null_keys);
        let bound = match mark {
            Mark::Insert => [&given[..], &[]],
            Mark::Update => [&mapping.updated[..], &mapping.keys],
            _ => [&mapping.keys[..], &[]],
        };
        let source = |pick: &Pick| input.column(pick.source);
        Ok((statement, bound.into_iter().flatten().map(source).collect()))
    }
}
