//! Writes all the rows at once, with the result of writing them one by one.
//!
//! `actions` works out what each row does, from the table and the earlier rows of its key, and
//! `constraints` whether it may. `guards` stops a load that they cannot follow. `statements` then deletes, inserts and updates, once each.

mod actions;
mod constraints;
mod guards;
mod statements;

use rowplay_plan::{Fault, Query, Statement};

use super::{
    TableOutput,
    mode::{Marks, Mode, OnMiss},
};
use crate::{
    step::Pick,
    steps::{
        common::{
            lowering,
            stored::{self, Stored, Values},
            worksheet::Worksheet,
        },
        prelude::*,
        update_strategy::Mark,
    },
};

/// The arriving rows, as the table would take them.
struct Load<'a> {
    step: &'a TableOutput,
    mode: Mode,
    table: Stored<'a>,
    sheet: Worksheet,
    inserted: Given,
    updated: Given,
    /// The keys by which a row finds others.
    sought: Given,
    /// The same as they arrive, and as the table compares them.
    arriving_keys: Vec<Expr>,
    keys: Vec<Expr>,
}

/// Values for some of the table's columns, and the faults of converting them.
#[derive(Default)]
struct Given {
    columns: Vec<usize>,
    values: Vec<Expr>,
    faults: Vec<Fault>,
}

impl Given {
    fn pairs(&self) -> Values {
        self.columns
            .iter()
            .copied()
            .zip(self.values.clone())
            .collect()
    }
}

impl Lower for TableOutput {
    fn lower(&self, lower: &mut LowerContext) -> Result<()> {
        let table = Stored::new(lower, &self.mapping.table)?;
        if self.create.is_some() {
            let mut made = table.rules.table.clone();
            made.may_exist = true;
            lower.statement(Statement::Create(made));
        }
        if self.truncate {
            stored::add(lower, table.writer().truncate(true)?);
        }
        let mut load = Load {
            step: self,
            mode: self.mode_of(lower),
            table,
            sheet: Worksheet::new(lower),
            inserted: Given::default(),
            updated: Given::default(),
            sought: Given::default(),
            arriving_keys: Vec::new(),
            keys: Vec::new(),
        };
        load.convert()?;
        let actions = load.actions(lower)?;
        load.write(lower, &actions)
    }
}

impl TableOutput {
    /// Rows that are all marked to update, or all to delete, need far less code.
    fn mode_of(&self, lower: &LowerContext) -> Mode {
        let (Marks::Column(at), Some(Query::Select(rows))) =
            (self.mode.marks, lower.script.definition(&lower.input()))
        else {
            return self.mode;
        };
        let marks = match rows.columns[at].1.value().map(Mark::read) {
            Some(Ok(Mark::Update)) => Marks::All(Mark::Update),
            Some(Ok(Mark::Delete)) if self.mode.on_miss != OnMiss::Insert => {
                Marks::All(Mark::Delete)
            }
            _ => self.mode.marks,
        };
        Mode { marks, ..self.mode }
    }
}

impl Load<'_> {
    fn convert(&mut self) -> Result<()> {
        let (mapping, mode) = (&self.step.cutting.mapping, self.mode);
        self.sheet.stage("converted");
        let arriving = self.step.cutting.lower(&mut self.sheet);
        if mode.may_insert() {
            self.inserted = self.given(&mapping.inserted, &arriving, false)?;
            for nth in &mapping.defaulted {
                self.default_for_null(*nth, &arriving[mapping.inserted[*nth].source])?;
            }
        }
        if !matches!(mode.marks, Marks::All(Mark::Insert | Mark::Delete)) {
            self.updated = self.given(&mapping.updated, &arriving, false)?;
        }
        self.sought = self.given(&mapping.keys, &arriving, true)?;
        self.arriving_keys =
            Vec::from_iter(mapping.keys.iter().map(|it| arriving[it.source].clone()));
        let keys = self.table.keys(&self.sought.columns, &self.sought.values)?;
        for (key, pick) in keys.into_iter().zip(&mapping.keys) {
            let key = self.sheet.add(&format!("{}_key", pick.name), key);
            self.keys.push(key);
        }
        Ok(())
    }

    fn given(&mut self, picks: &[Pick], arriving: &[Expr], are_sought: bool) -> Result<Given> {
        let mut given = Given {
            columns: self.table.columns(picks),
            ..Given::default()
        };
        for (at, pick) in given.columns.iter().zip(picks) {
            let value = arriving[pick.source].clone();
            let (converted, word) = match are_sought {
                true => (self.table.sought(*at, value)?, "sought"),
                false => (self.table.fitted(*at, value)?, "new"),
            };
            given.faults.extend(converted.faults.clone());
            given
                .values
                .push(match self.mode.only_inserts() && !self.sheet.sets_aside {
                    // Nothing but the insert reads it.
                    true => converted.value,
                    false => self
                        .sheet
                        .add(&format!("{word}_{}", pick.name), converted.value),
                });
        }
        Ok(given)
    }

    fn default_for_null(&mut self, nth: usize, arriving: &Expr) -> Result<()> {
        let (at, is_null) = (self.inserted.columns[nth], arriving.clone().null_test());
        let (rules, name) = (&self.table.rules, self.table.name_of(at));
        if rules.identity.is_some_and(|it| it.column == at) {
            self.sheet.stop(
                is_null,
                &format!("a row brings no {name}, though others may"),
            );
            return Ok(());
        }
        let value = is_null.choose(
            rules.columns[at].default.clone()?,
            self.inserted.values[nth].clone(),
        );
        self.inserted.values[nth] = self.sheet.add(&format!("filled_{name}"), value);
        Ok(())
    }

    /// Whether the row's keys find these.
    fn finds(&self, keys: Vec<Expr>) -> Expr {
        let test = |(nth, (own, other)): (usize, (Expr, Expr))| {
            let nulls_match = self.step.mapping.null_keys.contains(&nth);
            lowering::test(other, plan::Comparison::Equal, own, nulls_match)
        };
        Expr::all(self.keys.iter().cloned().zip(keys).enumerate().map(test))
    }

    fn finds_stored(&self) -> Result<Expr> {
        Ok(self.finds(
            self.table
                .own_keys(&self.sought.columns, &self.table.rows)?,
        ))
    }

    /// Whether this holds for a row that the table has before the first is written.
    fn is_stored(&mut self, condition: Expr) -> Expr {
        let condition = condition.and(Expr::boolean(!self.step.truncate));
        (self.sheet).add("is_stored", stored::exists(&self.table.rows, condition))
    }

    /// Whether the database numbers the new rows.
    fn is_numbered(&self) -> bool {
        let identity = self.table.rules.identity;
        identity.is_some_and(|it| !self.inserted.columns.contains(&it.column))
    }

    /// Whether a row that is inserted has the key by which it would find others.
    fn inserts_key(&self) -> bool {
        (self.sought.columns.iter()).all(|at| self.inserted.columns.contains(at))
    }

    /// The unique key by which rows are found, if it is one.
    fn unique_key(&self) -> Option<&plan::UniqueKey> {
        let sought = &self.sought.columns;
        self.table.rules.keys.iter().find(|key| {
            let is_partial = self.table.rules.read_by(&key.applies);
            key.columns.len() == sought.len()
                && self.step.mapping.null_keys.is_empty()
                && (key.columns.iter().chain(&is_partial)).all(|at| sought.contains(at))
        })
    }
}
