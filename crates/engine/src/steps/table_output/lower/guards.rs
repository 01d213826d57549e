//! Requirements for what depends on the order of the rows, and would not show in the end.

use rowplay_plan::{Fault, ForeignKey, JoinKind, Select, Source, Statement, UniqueKey};

use super::{Load, actions::Actions};
use crate::steps::{
    common::{lowering, stored::picked, worksheet::Sheet},
    prelude::*,
};

impl Load<'_> {
    pub fn guard(&self, lower: &mut LowerContext, sheet: &Sheet, actions: &Actions) -> Result<()> {
        let [inserts, updates] =
            [&actions.inserts, &actions.updates].map(|it| sheet.sound().filtered(it.clone()));
        let (mut guards, own) = (self.passing_breaches(&updates)?, self.unique_key());
        for key in self.own_references() {
            guards.extend(self.early_children(key, &inserts)?);
        }
        for key in &self.table.rules.keys {
            if own.is_none_or(|it| it.columns != key.columns) && !self.stays(key) {
                guards.extend(self.handovers(lower, key, [&inserts, &updates])?);
            }
        }
        (guards.into_iter()).for_each(|it| lower.statement(Statement::Require(it.into())));
        Ok(())
    }

    /// The foreign keys by which the table refers to itself.
    pub fn own_references(&self) -> impl Iterator<Item = &ForeignKey> {
        let references = self.table.rules.references();
        references.filter(|it| it.parent.relation == self.table.rows.relation)
    }

    fn stored_row(&self) -> Vec<Expr> {
        self.table.rows.columns().map(|(_, it)| it).collect()
    }

    /// Updates that break a check with what is stored, though a later one may mend that.
    fn passing_breaches(&self, updates: &Select) -> Result<Vec<Select>> {
        let (table, (changed, touched, _)) = (&self.table, self.changed_row(&self.stored_row()));
        let on = self.finds_stored()?;
        let pairs = updates.clone().joined(JoinKind::Inner, &table.rows, on);
        let is_touched =
            |check: &Expr| (table.rules.read_by(check).iter()).any(|it| touched.contains(it));
        let checks = table.rules.checks.iter().filter(|it| is_touched(&it.1));
        let guard =
            |Fault { when, message, .. }| pairs.clone().filtered(when).adding("fault", message);
        Ok(checks
            .map(|it| guard(table.check_fault(it, &changed)))
            .collect())
    }

    /// New rows that refer to one that comes after them.
    fn early_children(&self, key: &ForeignKey, inserts: &Select) -> Result<Option<Select>> {
        let (new, known) = self.new_row()?;
        if !(key.columns.iter().chain(&key.parent_columns)).all(|at| known.contains(at)) {
            return Ok(None);
        }
        let (names, row) = (self.table.rows.schema.names(), &self.sheet.row);
        let parents = inserts
            .clone()
            .giving(names.map(String::from).zip(new.clone()));
        let parents = Source::stage("earlier", parents.adding("row_no", row.clone()));
        let (is_stored, message) = self.table.reference(key, &new)?;
        let values = picked(&new, &key.columns);
        let on = (key.finds(&parents, &values)?).and(!parents.last_column().above(row.clone()));
        let orphans = inserts.clone().joined(JoinKind::Anti, &parents, on);
        let is_orphan = ForeignKey::applies_to(&values).and(!is_stored);
        Ok(Some(orphans.filtered(is_orphan).adding("fault", message)))
    }

    /// Values of another unique key that go from one row to another.
    fn handovers(
        &self,
        lower: &mut LowerContext,
        key: &UniqueKey,
        [inserts, updates]: [&Select; 2],
    ) -> Result<Option<Select>> {
        let (table, old, (new, known)) = (&self.table, self.stored_row(), self.new_row()?);
        let (name, (changed, touched, settled)) = (table.rules.name(), self.changed_row(&old));
        let is_touched = key.columns.iter().any(|at| touched.contains(at));
        let is_new = key.columns.iter().all(|at| known.contains(at));
        let is_filtered =
            (table.rules.read_by(&key.applies).iter()).any(|at| !key.columns.contains(at));
        if is_filtered || is_touched && !key.columns.iter().all(|at| settled.contains(at)) {
            if self.sheet.sets_aside {
                return Err(format!(
                    "whether a row breaks a unique key of {name} depends on every row before it"
                )
                .into());
            }
            lower.report(format!(
                "a unique key of {name} is checked when all rows are written, and not after each"
            ));
            return Ok(None);
        } else if !is_touched && !is_new {
            return Ok(None);
        }
        let (mut claims, stored) = (Vec::new(), Select::all(&table.rows));
        for (rows, row, counts) in [
            (&stored, &old, true),
            (inserts, &new, is_new),
            (updates, &changed, is_touched),
        ] {
            let keys = |columns: &[usize]| table.keys(columns, &picked(row, columns));
            let parts = [keys(&key.columns)?, keys(&self.sought.columns)?].concat();
            let parts = (1..)
                .zip(parts)
                .map(|(nth, it)| (format!("part_{nth}"), it));
            let rows = rows.clone().filtered(table.rules.on_row(&key.applies, row));
            claims.extend(counts.then(|| rows.giving(parts)));
        }
        let claims = Source::stage("claims", lowering::union(claims));
        let holders = Select::all(&claims).grouped(claims.columns().map(|(_, it)| it).collect());
        let holders = Source::stage("holders", holders);
        let value = (0..key.columns.len())
            .map(|at| holders.column(at))
            .collect();
        let columns = names::list(key.columns.iter().map(|at| table.name_of(*at)), "and");
        let message = format!(
            "a row takes the {columns} of another row of {name}, which no export can follow"
        );
        Ok(Some(lowering::repeated(
            Select::all(&holders),
            value,
            &message,
        )))
    }
}
