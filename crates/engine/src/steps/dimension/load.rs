//! Taking an input through the dimension, a batch at a time.

use std::{ops::Range, rc::Rc};

use rowplay_table::{Array, Column, Decimal, Schema};

use super::{
    layout::{Layout, OnMiss},
    plan::{Arrivals, Event, Fault, Outcome, Plan},
    versions::{Holder, NONE},
    write::Writer,
};
use crate::{
    database::{Database, Write},
    step::column,
    steps::{common::target, prelude::*},
};

/// What became of the rows. Rows, versions and stored values are numbered through all the batches.
pub struct Notes {
    /// One for each row of the input.
    pub outcomes: Vec<Outcome>,
    /// For each version.
    pub surrogates: Column,
    /// [`Layout::stored_columns`], as they were read.
    pub stored: Vec<Column>,
    /// As the step left it, for tracing the versions that it found, and those that it just missed.
    pub database: Option<Rc<dyn Database>>,
    /// See [`Plan::goes_back`].
    pub goes_back: bool,
}

pub struct Load<'a> {
    layout: &'a Layout,
    database: &'a dyn Database,
    input: &'a Table,
    stored_columns: Vec<String>,
    /// The highest surrogate, where the step numbers them.
    highest: i64,
    /// How many rows have not failed.
    passed: u32,
    pub changed: usize,
    pub notes: Notes,
}

impl<'a> Load<'a> {
    pub fn new(
        layout: &'a Layout,
        database: &'a dyn Database,
        input: &'a Table,
    ) -> Result<Load<'a>> {
        let (stored_columns, empty) = (layout.stored_columns(), Column::from(Array::nulls(0)));
        let inserts = layout
            .on_miss
            .as_ref()
            .is_none_or(|it| *it == OnMiss::Infer);
        Ok(Load {
            layout,
            database,
            input,
            highest: match inserts && !layout.is_identity {
                true => highest_surrogate(layout, database)?,
                false => 0,
            },
            passed: 0,
            changed: 0,
            notes: Notes {
                outcomes: Vec::new(),
                stored: vec![empty.clone(); stored_columns.len()],
                surrogates: empty,
                database: None,
                goes_back: false,
            },
            stored_columns,
        })
    }

    /// Deals with all of the next rows, and gives those that failed; or else changes nothing.
    pub fn batch(&mut self, rows: Range<usize>) -> Result<Vec<usize>> {
        let (layout, database) = (self.layout, self.database);
        let arrivals = self.arrivals(rows.clone())?;
        let matches = database.find_all(&layout.table, &arrivals.keys, &self.stored_columns)?;
        let plan = Plan::new(layout, &arrivals, &matches)?;
        let (stored, mut passed) = (matches.found.columns(), self.passed);
        let (mut surrogates, mut changed) = (stored[stored.len() - 1].clone(), 0);
        let mut faults = Vec::new();
        let mut author = |(row, outcome): (usize, &Outcome)| {
            match outcome.has_failed() {
                true => faults.push(row),
                false => passed += 1,
            }
            passed.saturating_sub(1)
        };
        let authors = Vec::from_iter(rows.clone().zip(&plan.outcomes).map(&mut author));
        if rows.len() > 1 && self.depends_on_order(&plan, matches.found.len()) {
            return Err("these rows must be written in smaller batches".into());
        }
        database.atomically(&mut || {
            let mut writer = Writer {
                layout,
                database,
                arrivals: &arrivals,
                plan: &plan,
                authors: &authors,
                changed: 0,
            };
            surrogates = writer.write(&surrogates, self.highest)?;
            changed = writer.changed;
            Ok(())
        })?;
        let made = plan.versions.len() - matches.found.len();
        self.highest = self.highest.saturating_add(made as i64);
        (self.passed, self.changed) = (passed, self.changed + changed);
        self.notes.goes_back |= plan.goes_back;
        self.notes.add(plan.outcomes, &surrogates, stored)?;
        Ok(faults)
    }

    /// The next row has failed.
    pub fn skip_row(&mut self) {
        self.notes.outcomes.push(Outcome::failed(Fault::Refused));
    }

    /// Attributes are compared as they would be stored, or a value that the table rounds would
    /// seem to change on every run.
    fn arrivals(&self, rows: Range<usize>) -> Result<Arrivals> {
        let (layout, input) = (self.layout, self.input);
        let fit = |rows: &Table, keys| self.database.fit(&layout.table, rows, keys);
        let keys = target::picked(input, &layout.keys, rows.clone());
        let dates = |field: &NewColumn| -> Result<Column> {
            let mut dates = match layout.as_of {
                Some(as_of) if rows.len() == input.len() => input.column(as_of).clone(),
                Some(as_of) => {
                    (input.column(as_of)).take(&rows.clone().map(|it| it as u32).collect())
                }
                None => Array::repeated(&Value::Timestamp(layout.clock.now()), rows.len())?.into(),
            };
            if (field.ty, dates.ty()) == (Type::Date, Type::Timestamp) {
                let day = |it: Value| {
                    it.as_timestamp()
                        .map_or(Value::Null, |it| Value::Date(it.date()))
                };
                dates = column(Type::Date, dates.iter().map(day))?;
            }
            let schema = Schema::from_iter([NewColumn::new(&field.name, dates.ty())]);
            Ok(fit(&Table::new(schema, vec![dates], rows.len()), 0)?
                .column(0)
                .clone())
        };
        Ok(Arrivals {
            keys: match layout.is_lookup() {
                true => keys,
                false => fit(&keys, layout.keys.len())?,
            },
            attributes: fit(&target::picked(input, &layout.attributes, rows.clone()), 0)?,
            dates: layout.valid_from.as_ref().map(dates).transpose()?,
        })
    }

    /// Only the state after a batch is written. Would a constraint miss a state on the way to it?
    fn depends_on_order(&self, plan: &Plan, stored: usize) -> bool {
        let layout = self.layout;
        let columns = &target::names_of(&layout.attributes[layout.fixed.end..]);
        let can = |write| self.database.can_write_all(&layout.table, write);
        let overwrites = || {
            plan.versions
                .iter()
                .any(|it| it.overwritten_by != NONE || it.amended_by != NONE)
        };
        plan.versions.len() > stored && !can(Write::Insert { columns })
            || !can(Write::Update { columns, keys: &[] }) && overwrites()
            || plan.overwrites_twice && columns.iter().any(|it| layout.column(it).is_checked)
    }

    /// For the rows that have not failed: the surrogate, then `CHANGE` or what a lookup returns.
    pub fn added_columns(&self) -> Result<Vec<Column>> {
        let (layout, notes) = (self.layout, &self.notes);
        let index = |of: &dyn Fn(&Outcome) -> u32| -> RowIndex {
            notes
                .outcomes
                .iter()
                .filter(|it| !it.has_failed())
                .map(of)
                .collect()
        };
        let (mut surrogates, unknown) = (notes.surrogates.clone(), notes.surrogates.len());
        if let Some(OnMiss::Key(key)) = &layout.on_miss {
            surrogates.set(unknown, key)?;
        }
        let mut added = vec![surrogates.take(&index(&|it| it.version.min(unknown as u32)))];
        if !layout.is_lookup() {
            let words = ["new", "history", "overwritten", "unchanged"];
            let changes = index(&|it| match it.event {
                Event::New => 0,
                Event::History | Event::Late => 1,
                Event::Unchanged => 3,
                _ => 2,
            });
            added.push(column(Type::TEXT, words.map(Value::text))?.take(&changes));
        } else if !layout.returns.is_empty() {
            let found = index(&|it| match it.before[0] {
                Some(Holder::Stored(row)) => row,
                _ => NONE,
            });
            let returned = notes.stored.iter().take(layout.returns.len());
            added.extend(returned.map(|column| column.take(&found)));
        }
        Ok(added)
    }
}

impl Notes {
    fn add(
        &mut self,
        mut outcomes: Vec<Outcome>,
        surrogates: &Column,
        stored: &[Column],
    ) -> Result<()> {
        let [rows, versions, read] = [
            self.outcomes.len(),
            self.surrogates.len(),
            self.stored[0].len(),
        ]
        .map(|it| it as u32);
        if rows == 0 {
            self.outcomes = outcomes;
        } else {
            for outcome in &mut outcomes {
                // NONE is the highest number, and so stays as it is.
                outcome.version = outcome.version.saturating_add(versions);
                outcome.other = outcome.other.saturating_add(versions);
                for holder in outcome.before.iter_mut().flatten() {
                    match holder {
                        Holder::Stored(row) => *row += read,
                        Holder::Arriving(row) => *row += rows,
                    }
                }
            }
            self.outcomes.extend(outcomes);
        }
        self.surrogates.append(surrogates)?;
        for (all, more) in self.stored.iter_mut().zip(stored) {
            all.append(more)?;
        }
        Ok(())
    }
}

/// Gives how many rows it added.
pub fn add_unknown_member(layout: &Layout, database: &dyn Database) -> Result<usize> {
    let Some(key) = layout.unknown_member else {
        return Ok(0);
    };
    let (table, values) = (&layout.table, [key, 1].map(Value::Integer));
    let fields = [&layout.surrogate].into_iter().chain(&layout.version);
    let columns = &Vec::from_iter(fields.map(|it| it.name.clone()));
    let count = Write::Update {
        columns: &[],
        keys: &columns[..1],
    };
    if database
        .prepare_write(table, count)?
        .execute(&values[..1])?
        > 0
    {
        return Ok(0);
    }
    database.set_author_rows(NONE as usize..NONE as usize);
    database
        .prepare_write(table, Write::Insert { columns })?
        .execute(&values[..columns.len()])
}

fn highest_surrogate(layout: &Layout, database: &dyn Database) -> Result<i64> {
    let rows = database.read_table(&layout.table)?;
    let surrogates = rows
        .schema()
        .find(&layout.surrogate.name)
        .map(|at| rows.column(at));
    let numbers = surrogates.into_iter().flat_map(Column::iter);
    let highest = numbers.filter_map(|it| it.as_decimal()).max();
    Ok(highest.and_then(Decimal::to_i64).unwrap_or(0))
}
