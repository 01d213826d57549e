//! The statements that leave the table as the rows would, one by one.

use std::mem;

use rowplay_plan::{Aggregate, Aggregator, JoinKind, Question, Select, Source, Statement};

use super::{Load, actions::Actions};
use crate::steps::{
    common::{
        stored::{self, Values},
        worksheet::{Along, Sheet, Worksheet},
    },
    prelude::*,
    table_output::mode::Marks,
};

impl Load<'_> {
    pub fn write(mut self, lower: &mut LowerContext, actions: &Actions) -> Result<()> {
        let is_marked = matches!(self.mode.marks, Marks::Column(_));
        let along = self.sheet.along(&self.keys);
        let mut needed = [&self.inserted.values[..], &self.updated.values, &self.keys].concat();
        needed.extend(self.sought.values.iter().cloned());
        needed.extend([&actions.inserts, &actions.updates, &actions.deletes].map(Expr::clone));
        needed.extend(
            actions
                .new_identity
                .iter()
                .chain(&actions.returned)
                .cloned(),
        );
        if is_marked {
            needed.push(actions.is_undone.clone());
            needed.extend((!self.inserts_key()).then(|| actions.misses.clone()));
        }
        if !self.updated.columns.is_empty() || is_marked || self.own_references().count() > 0 {
            needed.push(self.sheet.row.clone());
        }
        let blank = Worksheet::new(lower);
        let sheet = mem::replace(&mut self.sheet, blank).finish(lower, "changes", &needed);
        sheet.pass_on(lower, actions.returned.clone());
        self.guard(lower, &sheet, actions)?;

        if let Some(identity) = actions.new_identity.as_ref().filter(|_| is_marked) {
            self.guard_new_identities(lower, &sheet, actions, identity)?;
        }
        if !actions.deletes.is_never_true() {
            let on = self.finds_stored()?;
            let is_deleted = Expr::all(
                [on, actions.deletes.clone()]
                    .into_iter()
                    .chain(sheet.sound().filter),
            );
            let is_deleted = stored::exists(&sheet.rows, is_deleted);
            stored::add(
                lower,
                self.table.writer().delete(&self.table.rows, is_deleted)?,
            );
        }
        let mut new = sheet.sound().filtered(actions.inserts.clone());
        let mut values = self.inserted.pairs();
        let identity = self.table.rules.identity.map(|it| it.column);
        values.extend(identity.zip(actions.new_identity.clone()));
        if self.inserts_key() {
            new = new.filtered(!actions.is_undone.clone());
        }
        if self.updated.columns.is_empty() {
            return self.table.insert(lower, new, values);
        }
        let last = self.last_updates(&sheet, actions, &along);
        // An update reaches the rows that were inserted before it. Only where a key may repeat can
        // one be inserted after it.
        if self.inserts_key() && (!is_marked || self.unique_key().is_some()) {
            self.table.insert(lower, new, values)?;
            return self.update(lower, last);
        }
        self.update(lower, last.clone())?;
        if self.inserts_key() {
            new = self.with_later_updates(new, &mut values, last);
        }
        self.table.insert(lower, new, values)
    }

    /// For each key, the last row that updates it.
    fn last_updates(&self, sheet: &Sheet, actions: &Actions, along: &Along) -> Select {
        let updates = actions.updates.clone().and(!actions.is_undone.clone());
        let updates = sheet.sound().filtered(updates).giving(sheet.rows.columns());
        let updates = Source::stage(
            "updates",
            updates.adding("from_last", along.backwards().number()),
        );
        let updates = updates.aliased(&sheet.rows.alias);
        Select::all(&updates).filtered(updates.last_column().equals(Expr::integer(1)))
    }

    fn update(&self, lower: &mut LowerContext, last: Select) -> Result<()> {
        let on = self.finds_stored()?;
        self.table.update(lower, last, on, self.updated.pairs())
    }

    /// Gives new rows the values of the last update that follows them.
    fn with_later_updates(&self, new: Select, values: &mut Values, last: Select) -> Select {
        let parts = self
            .keys
            .iter()
            .chain(&self.updated.values)
            .chain([&self.sheet.row]);
        let last = parts.fold(last.giving([]), |all, part| {
            let name = match &part.node {
                plan::Node::Column(_, name) => name,
                _ => "value",
            };
            all.adding(name, part.clone())
        });
        let last = Source::stage("later", last);
        let keys = (0..self.keys.len()).map(|at| last.column(at)).collect();
        let is_later = last.last_column().above(self.sheet.row.clone());
        for (at, value) in values {
            if let Some(nth) = self.updated.columns.iter().position(|it| it == at) {
                *value = is_later
                    .clone()
                    .choose(last.column(self.keys.len() + nth), value.clone());
            }
        }
        let on = self.finds(keys);
        new.joined(JoinKind::Lookup, &last, on)
    }

    /// A marked row may find, or delete, one that the database has just numbered.
    fn guard_new_identities(
        &self,
        lower: &mut LowerContext,
        sheet: &Sheet,
        actions: &Actions,
        identity: &Expr,
    ) -> Result<()> {
        let new = sheet.sound().filtered(actions.inserts.clone());
        let Some(rule) = self.table.rules.identity else {
            return Ok(());
        };
        if self.inserts_key() {
            let furthest = if rule.step < 0 {
                Aggregator::Min
            } else {
                Aggregator::Max
            };
            let last = Aggregate::new(furthest).of([identity.clone()], identity.ty);
            let last = new.grouped(vec![]).adding("last", last);
            let last = Expr::subquery(Question::Value, last, vec![]);
            lower.statement(self.table.writer().pass_identity(last)?);
            return Ok(());
        }
        let at = self.sought.columns.iter().position(|it| *it == rule.column);
        let sought = &self.sought.values[at.ok_or("it finds rows by a computed column")?];
        let new = new
            .adding("identity", identity.clone())
            .adding("row_no", self.sheet.row.clone());
        let new = Source::stage("inserted", new);
        let on = sought
            .clone()
            .equals(new.column(0))
            .and(new.column(1).below(self.sheet.row.clone()));
        let guesses = Select::all(&sheet.rows).joined(JoinKind::Semi, &new, on);
        let message = "a row is to change one that the database has numbered in the same load";
        let guesses = guesses.filtered(actions.misses.clone()).saying(message);
        lower.statement(Statement::Require(guesses.into()));
        Ok(())
    }
}
