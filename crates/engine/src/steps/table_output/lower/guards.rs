//! Requirements for what depends on the order of the rows, and would not show in the end.

use rowplay_plan::{
    Aggregate, Aggregator, Fault, ForeignKey, Frame, JoinKind, Select, Source, Statement,
    UniqueKey, Window, WindowFunction,
};

use super::{Load, actions::Actions};
use crate::steps::{
    common::{lowering, stored::picked, worksheet::Sheet},
    prelude::*,
};

impl Load<'_> {
    pub fn guard(
        &mut self,
        lower: &mut LowerContext,
        sheet: &Sheet,
        actions: &Actions,
    ) -> Result<()> {
        let [inserts, updates] =
            [&actions.inserts, &actions.updates].map(|it| sheet.sound().filtered(it.clone()));
        let mut guards = self.passing_breaches(&updates)?;
        for key in self.own_references() {
            guards.extend(self.early_children(key, &inserts)?);
        }
        let (own, mut left) = (self.unique_key().map(|it| it.columns.clone()), Vec::new());
        for key in &self.table.rules.keys {
            let is_moving = own.as_ref() != Some(&key.columns) && !self.stays(key);
            let guard = is_moving.then(|| self.clashes_on_the_way(key, sheet, actions));
            match guard.transpose()?.flatten() {
                Some(guard) => guards.push(guard),
                None => left.push(key.clone()),
            }
        }
        // Between the statements, two rows may have a value that one hands to the other.
        self.table.rules.keys = left;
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

    /// Rows that take a value of another unique key while a second row still has it.
    fn clashes_on_the_way(
        &self,
        key: &UniqueKey,
        sheet: &Sheet,
        actions: &Actions,
    ) -> Result<Option<Select>> {
        let (table, (_, known)) = (&self.table, self.new_row()?);
        let (name, (_, touched, settled)) =
            (table.rules.name(), self.changed_row(&self.stored_row()));
        let read = [key.columns.clone(), table.rules.read_by(&key.applies)].concat();
        let is_touched = read.iter().any(|at| touched.contains(at));
        let is_filtered = read.iter().any(|at| !key.columns.contains(at));
        if !is_touched && !key.columns.iter().all(|at| known.contains(at)) {
            return Ok(None);
        } else if self.sheet.sets_aside
            && (is_filtered || is_touched && !read.iter().all(|at| settled.contains(at)))
        {
            return Err(format!(
                "whether a row breaks a unique key of {name} depends on every row before it"
            )
            .into());
        }
        let states = self.states(key, sheet, actions)?;
        let [born, place, turn] = [0, 1, 2].map(|at| states.column(at));
        let next = Window::new(
            WindowFunction::Lead,
            vec![born, place],
            vec![turn.clone().into()],
        );
        let until = next
            .of([turn], Type::Integer)
            .or_else(Expr::integer(i64::MAX));
        let spans = Source::stage("spans", Select::all(&states).adding("held_until", until));

        let value = (4..states.schema.len())
            .map(|at| spans.column(at))
            .collect();
        let latest = WindowFunction::Aggregate(Aggregate::new(Aggregator::Max));
        let latest = Window::new(latest, value, vec![spans.column(2).into()]).framed(Frame::BEFORE);
        let claims = Select::all(&spans).filtered(spans.column(3));
        let claims = claims.adding(
            "taken_until",
            latest.of([spans.last_column()], Type::Integer),
        );
        let claims = Source::stage("claims", claims);
        let columns = names::list(key.columns.iter().map(|at| table.name_of(*at)), "and");
        let clashes = Select::all(&claims).filtered(claims.last_column().above(claims.column(2)));
        Ok(Some(clashes.saying(&format!(
            "{name} would have two rows with the same {columns}"
        ))))
    }

    /// Each row of the table, as it starts and after each change: the turn at which it was inserted,
    /// its place if it was there before, the turn of this state, whether it is in the key, and its value.
    fn states(&self, key: &UniqueKey, sheet: &Sheet, actions: &Actions) -> Result<Source> {
        let (table, turn) = (&self.table, &self.sheet.row);
        let whole = |rows: Select, row: Vec<Expr>, [born, place]: [Expr; 2]| {
            let names = table.rows.schema.names().map(String::from);
            rows.giving(names.zip(row))
                .adding("born", born)
                .adding("place", place)
        };
        let first = [Expr::integer(-1), table.rows.position()];
        let mut rows = vec![whole(Select::all(&table.rows), self.stored_row(), first)];
        if !actions.inserts.is_never_true() {
            let inserts = sheet.sound().filtered(actions.inserts.clone());
            rows.push(whole(
                inserts,
                self.new_row()?.0,
                [turn.clone(), Expr::integer(0)],
            ));
        }
        let rows = Source::stage("all_rows", lowering::union(rows));
        let old = Vec::from_iter(
            rows.columns()
                .map(|(_, it)| it)
                .take(table.rows.schema.len()),
        );
        let [born, place] = lowering::added(&rows, &table.rows);
        let state = |rows: Select, row: &[Expr], turn: &Expr, is_there: Expr| -> Result<Select> {
            let values = picked(row, &key.columns);
            // An identity that is yet to be given is NULL here.
            let is_known = ForeignKey::applies_to(if key.is_primary { &values } else { &[] });
            let is_in = Expr::all([is_there, is_known, table.rules.on_row(&key.applies, row)]);
            let own = [
                ("born", &born),
                ("place", &place),
                ("turn", turn),
                ("is_in_key", &is_in),
            ];
            let rows = rows.giving(own.map(|(name, it)| (name.into(), it.clone())));
            let parts = table.keys(&key.columns, &values)?.into_iter();
            Ok(parts.fold(rows, |rows, part| rows.adding("part", part)))
        };
        let finds = self.finds(table.own_keys(&self.sought.columns, &rows)?);
        let changes = sheet
            .sound()
            .filtered(actions.updates.clone().or(actions.deletes.clone()));
        let changes = changes.joined(
            JoinKind::Inner,
            &rows,
            finds.and(born.clone().below(turn.clone())),
        );
        let states = [
            state(Select::all(&rows), &old, &born, Expr::boolean(true))?,
            state(
                changes,
                &self.changed_row(&old).0,
                turn,
                actions.updates.clone(),
            )?,
        ];
        Ok(Source::stage("states", lowering::union(states)))
    }
}
