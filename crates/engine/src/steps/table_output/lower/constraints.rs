//! Which rows break the table's constraints.
//!
//! What a row alone decides is a fault of that row. The rest is left to the verification that
//! follows each statement, which stops the run.

use rowplay_plan::{Fault, ForeignKey, Frame, Reaction, Source};

use super::Load;
use crate::steps::{
    common::stored::picked, prelude::*, table_output::mode::Marks, update_strategy::Mark,
};

/// Each list is in the order in which the database would find them.
#[derive(Default)]
pub struct Faults {
    /// Of an insert, in three parts.
    of_values: Vec<Fault>,
    of_keys: Vec<Clash>,
    of_new_row: Vec<Fault>,
    pub of_update: Vec<Fault>,
    pub of_delete: Vec<Fault>,
}

/// The fault of a new row whose unique key is there already.
struct Clash {
    fault: Fault,
    /// Whether it is the key by which rows are found.
    is_sought: bool,
    keys: Vec<Expr>,
    /// Whether a row must be compared with the other new rows.
    applies: Expr,
}

impl Faults {
    pub fn of_insert(&self) -> Vec<Fault> {
        let of_keys = Vec::from_iter(self.of_keys.iter().map(|it| it.fault.clone()));
        [&self.of_values[..], &of_keys, &self.of_new_row].concat()
    }
}

impl Load<'_> {
    pub fn constraint_faults(&mut self, lower: &mut LowerContext) -> Result<Faults> {
        let mut faults = Faults {
            of_values: self.inserted.faults.clone(),
            of_update: self.updated.faults.clone(),
            ..Faults::default()
        };
        if self.mode.only_inserts() && !self.sheet.sets_aside {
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
        let may_insert = self.mode.may_insert();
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
        if may_insert {
            faults.of_keys = self.clashes(&row, &known)?;
        }
        self.table.rules = left;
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

    pub fn unknown_row(&self) -> Vec<Expr> {
        let columns = self.table.rows.schema.iter();
        columns.map(|it| Expr::null(it.ty)).collect()
    }

    /// The row that an insert makes, and its columns that are known beforehand.
    pub fn new_row(&self) -> Result<(Vec<Expr>, Vec<usize>)> {
        if !self.mode.may_insert() {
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
    pub fn changed_row(&self, old: &[Expr]) -> (Vec<Expr>, Vec<usize>, Vec<usize>) {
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

    /// With the rows that the table starts with.
    fn clashes(&mut self, row: &[Expr], known: &[usize]) -> Result<Vec<Clash>> {
        let (sought, mut clashes) = (self.unique_key().map(|it| it.columns.clone()), Vec::new());
        let stored = Vec::from_iter(self.table.rows.columns().map(|(_, it)| it));
        for key in self.table.rules.keys.clone() {
            let is_sought = Some(&key.columns) == sought.as_ref() && self.inserts_key();
            if !(is_sought || self.stays(&key) && key.columns.iter().all(|it| known.contains(it))) {
                continue;
            }
            let keys = self.table.keys(&key.columns, &picked(row, &key.columns))?;
            let applies_to = |row: &[Expr]| self.table.rules.on_row(&key.applies, row);
            let is_whole = ForeignKey::applies_to(&picked(row, &key.columns));
            let applies = match applies_to(row) {
                _ if !self.sheet.sets_aside => Expr::boolean(false),
                // A key with NULL in it is never found, but some databases allow it only once.
                own if is_sought && (key.is_primary || own == is_whole) => Expr::boolean(false),
                own if is_sought => own.and(!is_whole),
                own => own,
            };
            let is_same = self.table.matches(&key.columns, &keys, !key.is_primary)?;
            let is_same = is_same.and(applies_to(&stored));
            let message = self.table.duplicate_message(&key, row);
            clashes.push(Clash {
                fault: Fault::new(applies.clone().and(self.is_stored(is_same)), message),
                applies: applies.and(Expr::boolean(is_sought || self.mode.only_inserts())),
                is_sought,
                keys,
            });
        }
        Ok(clashes)
    }

    /// Whether the stored rows keep their values in a key, whatever is written.
    pub fn stays(&self, key: &plan::UniqueKey) -> bool {
        let (_, touched, _) = self.changed_row(&self.unknown_row());
        let mut columns = self.table.rules.read_by(&key.applies);
        columns.extend(&key.columns);
        !matches!(self.mode.marks, Marks::Column(_) | Marks::All(Mark::Delete))
            && !columns.iter().any(|at| touched.contains(at))
    }

    /// A row also clashes with an earlier one that has been inserted. `repeats_key` says whether it
    /// has a key that would be found.
    pub fn add_repeats(&mut self, faults: &mut Faults, repeats_key: Expr, inserts: &Expr) {
        let is_fit = inserts
            .clone()
            .and(Fault::any(&faults.of_insert()).is_not_true());
        let (is_fit, mut repeats) = (self.sheet.add("is_fit", is_fit), Vec::new());
        let mut follows = |name: &str, clash: &Clash, rows: &Expr| {
            let counts = rows.clone().and(clash.applies.clone());
            let any = self.sheet.along(&clash.keys).any(&counts, Frame::BEFORE);
            self.sheet.add(name, clash.applies.clone().and(any))
        };
        for clash in &mut faults.of_keys {
            let is_repeat = follows("is_repeat", clash, &is_fit);
            let is_found = repeats_key.clone().and(Expr::boolean(clash.is_sought));
            clash.fault.when = Expr::any([clash.fault.when.clone(), is_repeat.clone(), is_found]);
            repeats.push(is_repeat);
        }
        if repeats.iter().filter(|it| !it.is_never_true()).count() > 1 {
            // The earlier row may have been turned away for another key.
            let is_new = is_fit.and(Expr::any(repeats.clone()).is_not_true());
            let is_doubtful = |(clash, is_repeat): (&Clash, Expr)| {
                is_repeat.and(!follows("follows_new_row", clash, &is_new))
            };
            let is_doubtful = Expr::any(faults.of_keys.iter().zip(repeats).map(is_doubtful));
            let message = "a row repeats a key of one that is itself turned away for another key";
            self.sheet.stop(is_doubtful, message);
        }
    }
}
