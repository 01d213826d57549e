//! Which rows break the table's constraints.
//!
//! What a row alone decides is a fault of that row. The rest is left to the verification that
//! follows each statement, which stops the run.

use rowplay_plan::{Fault, ForeignKey, Frame, JoinKind, Reaction, Select, Source, Statement};

use super::{Load, actions::Actions};
use crate::steps::{
    common::{
        lowering,
        stored::{exists, picked},
        worksheet::Sheet,
    },
    prelude::*,
    table_output::mode::Marks,
    update_strategy::Mark,
};

/// Each list is in the order in which the database would find them.
#[derive(Default)]
pub struct Faults {
    /// Of an insert, before its unique keys and after them.
    pub of_values: Vec<Fault>,
    pub of_new_row: Vec<Fault>,
    pub of_update: Vec<Fault>,
    pub of_delete: Vec<Fault>,
    /// The new row, with NULL for an identity that is yet to be given.
    row: Vec<Expr>,
}

impl Load<'_> {
    pub fn constraint_faults(&mut self, lower: &mut LowerContext) -> Result<Faults> {
        let mut faults = Faults {
            of_values: self.inserted.faults.clone(),
            of_update: self.updated.faults.clone(),
            ..Faults::default()
        };
        if self.step.mode.only_inserts() && !self.sheet.sets_aside {
            return Ok(faults);
        }
        let (rules, mut left) = (self.table.rules.clone(), self.table.rules.clone());
        let (row, known) = self.new_row()?;
        let (changed, touched, settled) = self.changed_row(&self.unknown_row());
        faults
            .of_values
            .extend(self.table.null_faults(&row, &known));
        faults
            .of_update
            .extend(self.table.null_faults(&changed, &touched));
        let is_in = |all: &[usize], columns: &[usize]| columns.iter().all(|at| all.contains(at));
        let may_insert = self.step.mode.may_insert();
        // Whether an insert and an update can be judged, and whether that leaves nothing open.
        let judged = |columns: &[usize]| {
            let is_touched = columns.iter().any(|at| touched.contains(at));
            let (new, old) = (
                is_in(&known, columns),
                is_touched && is_in(&settled, columns),
            );
            (new, old, (new || !may_insert) && (old || !is_touched))
        };
        left.checks.clear();
        for check in &rules.checks {
            let (new, old, is_all) = judged(&rules.read_by(&check.1));
            faults
                .of_new_row
                .extend(new.then(|| self.table.check_fault(check, &row)));
            faults
                .of_update
                .extend(old.then(|| self.table.check_fault(check, &changed)));
            left.checks.extend((!is_all).then(|| check.clone()));
        }
        left.foreign_keys.clear();
        for key in &rules.foreign_keys {
            let is_own = |table: &Source| table.relation == rules.source().relation;
            let mut is_all = false;
            if !is_own(&key.parent) {
                let (new, old, all) = judged(&key.columns);
                is_all = all;
                if new {
                    faults.of_new_row.push(self.orphan_fault(key, &row)?);
                }
                if old {
                    faults.of_update.push(self.orphan_fault(key, &changed)?);
                }
            } else if !is_own(&key.child)
                && key.on_delete == Reaction::Refuse
                && self.sheet.sets_aside
                && is_in(&self.sought.columns, &key.parent_columns)
            {
                let (is_referred, message) = self.table.referred(key, &changed)?;
                let is_referred = self.sheet.add("is_referred_to", is_referred);
                faults.of_delete.push(Fault::new(is_referred, message));
            }
            left.foreign_keys.extend((!is_all).then(|| key.clone()));
        }
        if self.sheet.sets_aside && (!left.checks.is_empty() || left.references().count() > 0) {
            lower.report(format!(
                "a row that breaks a constraint of {} together with other rows stops the script, and is not set aside",
                rules.name()
            ));
        }
        (self.table.rules, faults.row) = (left, row);
        Ok(faults)
    }

    fn orphan_fault(&mut self, key: &ForeignKey, row: &[Expr]) -> Result<Fault> {
        let (is_there, message) = self.table.reference(key, row)?;
        let is_there = self
            .sheet
            .add(&format!("is_in_{}", key.parent.alias), is_there);
        let applies = ForeignKey::applies_to(&picked(row, &key.columns));
        Ok(Fault::new(applies.and(!is_there), message))
    }

    fn unknown_row(&self) -> Vec<Expr> {
        let columns = self.table.rows.schema.iter();
        columns.map(|it| Expr::null(it.ty)).collect()
    }

    /// The row that an insert makes, and its columns that are known beforehand.
    fn new_row(&self) -> Result<(Vec<Expr>, Vec<usize>)> {
        if !self.step.mode.may_insert() {
            return Ok((self.unknown_row(), Vec::new()));
        }
        let (rules, given) = (&self.table.rules, self.inserted.pairs());
        let made = rules
            .identity
            .filter(|_| self.is_numbered())
            .map(|it| it.column);
        let mut row = self.table.writer().completed(given, Expr::integer(1))?;
        if let Some(at) = made {
            row[at] = Expr::null(row[at].ty);
            rules.compute(&mut row);
        }
        let is_known = |at: &usize| made.is_none_or(|it| !self.parts(*at).contains(&it));
        Ok((row.clone(), (0..row.len()).filter(is_known).collect()))
    }

    /// What an update makes of a row, the columns that it may change, and those that it settles.
    fn changed_row(&self, old: &[Expr]) -> (Vec<Expr>, Vec<usize>, Vec<usize>) {
        let (mut row, updated) = (old.to_vec(), &self.updated.columns);
        for (at, value) in self.sought.pairs().into_iter().chain(self.updated.pairs()) {
            row[at] = value;
        }
        self.table.rules.compute(&mut row);
        let is_given = |at: &usize| updated.contains(at) || self.sought.columns.contains(at);
        let all = || 0..row.len();
        let touched = all().filter(|at| self.parts(*at).iter().any(|it| updated.contains(it)));
        let settled = all().filter(|at| self.parts(*at).iter().all(is_given));
        let (touched, settled) = (Vec::from_iter(touched), Vec::from_iter(settled));
        (row, touched, settled)
    }

    /// The columns that it is computed from, or else itself.
    fn parts(&self, column: usize) -> Vec<usize> {
        let (rules, own) = (&self.table.rules, &self.table.rules.columns[column]);
        own.computed
            .as_ref()
            .map_or(vec![column], |it| rules.read_by(it))
    }

    /// The faults of a new row whose unique key is there already. `repeats_key` says whether that
    /// is so of the key by which rows are found.
    pub fn clashes(
        &mut self,
        faults: &Faults,
        repeats_key: Expr,
        inserts: &Expr,
    ) -> Result<Vec<Fault>> {
        let (row, only_inserts) = (&faults.row, self.step.mode.only_inserts());
        if row.is_empty() || !self.step.mode.may_insert() {
            return Ok(Vec::new());
        }
        let own = self
            .unique_key()
            .filter(|_| self.inserts_key())
            .map(|it| it.columns.clone());
        let (mut clashes, mut others) = (Vec::new(), Vec::new());
        for key in self.table.rules.keys.clone() {
            let message = self.table.duplicate_message(&key, row);
            let made = self.table.rules.identity.filter(|_| self.is_numbered());
            if Some(&key.columns) == own.as_ref() && !only_inserts {
                clashes.push(Fault::new(repeats_key.clone(), message));
            } else if self.sheet.sets_aside
                && made.is_none_or(|it| !key.columns.contains(&it.column))
                && self.stays(&key)
            {
                let keys = self.table.keys(&key.columns, &picked(row, &key.columns))?;
                let applies = self.table.rules.on_row(&key.applies, row);
                let is_stored = self.is_taken(&key, &keys)?;
                others.push((clashes.len(), keys, applies.clone()));
                clashes.push(Fault::new(applies.and(is_stored), message));
            }
        }
        if only_inserts {
            self.add_earlier_rows(faults, &mut clashes, &others, inserts);
        }
        Ok(clashes)
    }

    /// Whether the stored rows keep their values in a key, whatever is written.
    fn stays(&self, key: &plan::UniqueKey) -> bool {
        let (_, touched, _) = self.changed_row(&self.unknown_row());
        let mut columns = self.table.rules.read_by(&key.applies);
        columns.extend(&key.columns);
        !matches!(
            self.step.mode.marks,
            Marks::Column(_) | Marks::All(Mark::Delete)
        ) && !columns.iter().any(|at| touched.contains(at))
    }

    fn is_taken(&mut self, key: &plan::UniqueKey, keys: &[Expr]) -> Result<Expr> {
        if self.step.truncate {
            return Ok(Expr::boolean(false));
        }
        let rows = &self.table.rows;
        let own = Vec::from_iter(rows.columns().map(|(_, it)| it));
        let mut on = self.table.matches(&key.columns, keys, !key.is_primary)?;
        if !key.is_primary {
            on = on.and(self.table.rules.on_row(&key.applies, &own));
        }
        let is_stored = exists(rows, on);
        Ok(self.sheet.add("is_stored", is_stored))
    }

    /// A row also clashes with an earlier one that has been inserted.
    fn add_earlier_rows(
        &mut self,
        faults: &Faults,
        clashes: &mut [Fault],
        keys: &[(usize, Vec<Expr>, Expr)],
        inserts: &Expr,
    ) {
        let all = [&faults.of_values[..], clashes, &faults.of_new_row].concat();
        let is_fit = inserts.clone().and(Fault::any(&all).is_not_true());
        let is_fit = self.sheet.add("is_fit", is_fit);
        let mut repeats = Vec::new();
        for (at, keys, applies) in keys {
            let earlier = self
                .sheet
                .along(keys)
                .any(&is_fit.clone().and(applies.clone()), Frame::BEFORE);
            let is_repeat = self.sheet.add("is_repeat", applies.clone().and(earlier));
            clashes[*at].when = clashes[*at].when.clone().or(is_repeat.clone());
            repeats.push(is_repeat);
        }
        // With several keys, the earlier row may have been turned away for another.
        let is_taken_in = is_fit.and(Expr::any(repeats.clone()).is_not_true());
        for ((_, own, applies), is_repeat) in keys.iter().zip(repeats).filter(|_| keys.len() > 1) {
            let counts = is_taken_in.clone().and(applies.clone());
            let is_sure = self.sheet.along(own).any(&counts, Frame::BEFORE);
            let is_sure = self.sheet.add("follows_new_row", is_sure);
            let message = "a row repeats a key of one that is itself turned away for another key";
            self.sheet.stop(is_repeat.and(!is_sure), message);
        }
    }

    /// Requirements for what depends on the order of the rows, and would not show in the end.
    pub fn order_guards(
        &self,
        lower: &mut LowerContext,
        sheet: &Sheet,
        actions: &Actions,
    ) -> Result<()> {
        let (rules, stored) = (&self.table.rules, &self.table.rows);
        let (name, mut guards) = (rules.name(), Vec::new());
        let written = |does: &Expr| sheet.sound().filtered(does.clone());
        let (new, known) = self.new_row()?;
        let old = Vec::from_iter(stored.columns().map(|(_, it)| it));
        let (changed, touched, settled) = self.changed_row(&old);
        for check in &rules.checks {
            if rules
                .read_by(&check.1)
                .iter()
                .any(|at| touched.contains(at))
            {
                let on = self
                    .table
                    .matches(&self.sought.columns, &self.keys, false)?;
                let Fault { when, message, .. } = self.table.check_fault(check, &changed);
                let pairs = written(&actions.updates).joined(JoinKind::Inner, stored, on);
                guards.push(pairs.filtered(when).adding("fault", message));
            }
        }
        for key in rules
            .references()
            .filter(|it| it.parent.relation == stored.relation)
        {
            if key
                .columns
                .iter()
                .chain(&key.parent_columns)
                .all(|at| known.contains(at))
            {
                let parents = key.parent_columns.iter().map(|at| (*at, new[*at].clone()));
                let mut row = self.unknown_row();
                parents.for_each(|(at, value)| row[at] = value);
                let names = stored.schema.names().map(String::from);
                let earlier = written(&actions.inserts).giving(names.zip(row));
                let earlier =
                    Source::stage("earlier", earlier.adding("row_no", self.sheet.row.clone()));
                let (values, (is_stored, message)) =
                    (picked(&new, &key.columns), self.table.reference(key, &new)?);
                let on = key
                    .finds(&earlier, &values)?
                    .and(!earlier.last_column().above(self.sheet.row.clone()));
                let orphans = written(&actions.inserts).joined(JoinKind::Anti, &earlier, on);
                let is_orphan = ForeignKey::applies_to(&values).and(!is_stored);
                guards.push(orphans.filtered(is_orphan).adding("fault", message));
            }
        }
        let own = self.unique_key().map(|it| &it.columns);
        for key in rules
            .keys
            .iter()
            .filter(|it| Some(&it.columns) != own && !self.stays(it))
        {
            let is_touched = key.columns.iter().any(|at| touched.contains(at));
            let is_new = key.columns.iter().all(|at| known.contains(at));
            let is_filtered =
                (rules.read_by(&key.applies).iter()).any(|at| !key.columns.contains(at));
            if is_filtered || is_touched && !key.columns.iter().all(|at| settled.contains(at)) {
                lower.report(format!(
                    "a unique key of {name} is checked when all rows are written, and a row that breaks it stops the script"
                ));
                continue;
            } else if !is_touched && !is_new {
                continue;
            }
            let holders = |rows: Select, row: &[Expr]| -> Result<Select> {
                let value = self.table.keys(&key.columns, &picked(row, &key.columns))?;
                let owner = self
                    .table
                    .keys(&self.sought.columns, &picked(row, &self.sought.columns))?;
                let columns = value.into_iter().chain(owner).enumerate();
                let rows = rows.filtered(rules.on_row(&key.applies, row));
                Ok(rows.giving(columns.map(|(at, it)| (format!("part_{}", at + 1), it))))
            };
            let mut parts = vec![holders(Select::all(stored), &old)?];
            if is_new {
                parts.push(holders(written(&actions.inserts), &new)?);
            }
            if is_touched {
                parts.push(holders(written(&actions.updates), &changed)?);
            }
            let all = Source::stage("claims", lowering::union(parts));
            let columns = Vec::from_iter(all.columns().map(|(_, it)| it));
            let distinct = Source::stage("holders", Select::all(&all).grouped(columns));
            let value = (0..key.columns.len())
                .map(|at| distinct.column(at))
                .collect();
            let columns = names::list(key.columns.iter().map(|at| self.table.name_of(*at)), "and");
            let message = format!(
                "a row takes the {columns} of another row of {name}, which no export can follow"
            );
            guards.push(lowering::repeated(Select::all(&distinct), value, &message));
        }
        for guard in guards {
            lower.statement(Statement::Require(guard.into()));
        }
        Ok(())
    }

    /// Whether [`Load::order_guards`] reads the order of the rows.
    pub fn refers_to_itself(&self) -> bool {
        let mut references = self.table.rules.references();
        references.any(|it| it.parent.relation == self.table.rows.relation)
    }
}
