//! Taking an input through the dimension, a batch at a time.

use std::{ops::Range, rc::Rc};

use rowplay_ops::dimension::{
    self, Arrivals, Holder, NONE, Plan, Rules, Stored,
    outcome::{self, Fault, Outcome},
};
use rowplay_table::{Array, Column, Decimal, Schema};

use super::{
    layout::{Layout, OnMiss},
    write::Writer,
};
use crate::{
    database::{Database, Matches, Write},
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
    rules: Rules,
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
            rules: rules(layout),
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
        let plan = Plan::new(
            &self.rules,
            &arrivals,
            (&matches.asked_keys, matches.key_count),
            &stored_versions(layout, &matches),
        )?;
        let (stored, failed) = (
            matches.found.columns(),
            outcome::failed_rows(&plan.outcomes),
        );
        let (mut surrogates, mut changed) = (stored[stored.len() - 1].clone(), 0);
        let author = |row: u32| self.passed + row - failed.partition_point(|it| *it < row) as u32;
        if rows.len() > 1 && self.depends_on_order(&plan, matches.found.len()) {
            return Err("these rows must be written in smaller batches".into());
        }
        database.atomically(&mut || {
            let mut writer = Writer {
                layout,
                database,
                arrivals: &arrivals,
                plan: &plan,
                author: &author,
                changed: 0,
            };
            surrogates = writer.write(&surrogates, self.highest)?;
            changed = writer.changed;
            Ok(())
        })?;
        let made = plan.versions.len() - matches.found.len();
        self.highest = self.highest.saturating_add(made as i64);
        self.passed += (rows.len() - failed.len()) as u32;
        self.changed += changed;
        self.notes.goes_back |= plan.goes_back;
        self.notes.add(plan.outcomes, &surrogates, stored)?;
        Ok(Vec::from_iter(
            failed.iter().map(|row| rows.start + *row as usize),
        ))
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
        let (mut surrogates, unknown) = (notes.surrogates.clone(), notes.surrogates.len());
        if let Some(OnMiss::Key(key)) = &layout.on_miss {
            surrogates.set(unknown, key)?;
        }
        let versions = outcome::versions(&notes.outcomes, unknown as u32);
        let mut added = vec![surrogates.take(&versions.into())];
        if !layout.is_lookup() {
            let words = column(Type::TEXT, outcome::CHANGES.map(Value::text))?;
            added.push(words.take(&outcome::changes(&notes.outcomes).into()));
        } else if !layout.returns.is_empty() {
            let found = outcome::stored_versions(&notes.outcomes).into();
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

fn rules(layout: &Layout) -> Rules {
    let info = |at: &usize| layout.column(&layout.attributes[*at].name);
    let attributes = || 0..layout.attributes.len();
    Rules {
        history: layout.history.clone(),
        fixed: layout.fixed.clone(),
        overwrite_current: layout.overwrite_current.clone(),
        overwrite: layout.overwrite.clone(),
        required: attributes().filter(|at| info(at).is_required).collect(),
        without_default: attributes().filter(|at| !info(at).has_default).collect(),
        has_start: layout.valid_from.is_some(),
        has_end: layout.valid_to.is_some(),
        has_number: layout.version.is_some(),
        has_current_flag: layout.current.is_some(),
        has_inferred_flag: layout.inferred.is_some(),
        first_from: layout.first_from,
        open_to: layout.open_to,
        inferred_from: layout.inferred_from,
        on_miss: layout.on_miss.as_ref().map(|it| match it {
            OnMiss::Error => dimension::OnMiss::Error,
            OnMiss::Key(_) => dimension::OnMiss::Key,
            OnMiss::Infer => dimension::OnMiss::Infer,
        }),
    }
}

fn stored_versions<'a>(layout: &Layout, matches: &'a Matches) -> Stored<'a> {
    let rows = &matches.found;
    let column = |field: &Option<NewColumn>| -> Option<&'a Column> {
        Some(rows.column(rows.schema().find(&field.as_ref()?.name)?))
    };
    let flag = |field: &Option<NewColumn>| {
        column(field).zip(field.as_ref().map(|field| layout.flag(field, true)))
    };
    Stored {
        rows,
        members: &matches.found_keys,
        from: column(&layout.valid_from),
        to: column(&layout.valid_to),
        number: column(&layout.version),
        current: flag(&layout.current),
        inferred: flag(&layout.inferred),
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
