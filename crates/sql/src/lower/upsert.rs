//! Inserts whose rows may find their keys taken.

use rowplay_plan::{
    Aggregate, Aggregator, Expr, JoinKind, Query, Question, Select, SortKey, Source, Statement,
    Update,
};
use rowplay_table::Type;

use super::{
    change::Target,
    expr::{beyond, exists},
    lowerer::Lowerer,
    rows::Rows,
    rules::place,
};
use crate::{
    Result,
    compile::{Upsert, UpsertUpdate},
};

impl Lowerer<'_> {
    /// The rows have a value for each of these columns.
    pub fn upsert(
        &mut self,
        upsert: &Upsert,
        target: &mut Target,
        columns: &[usize],
        rows: Query,
    ) -> Result<()> {
        let mut indexed = upsert.keys.iter().flat_map(|it| &it.columns);
        if indexed.any(|at| target.table.columns[*at].is_dropped) {
            return Err("a new row may clash on an index with a condition or an expression".into());
        }
        let made = target
            .rules
            .identity
            .map(|it| it.column)
            .filter(|it| !columns.contains(it));
        let keys = upsert
            .keys
            .iter()
            .map(|key| Vec::from_iter(key.columns.iter().map(|at| place(&target.table, *at))));
        // A new identity is in nobody's way.
        let keys = Vec::from_iter(keys.filter(|key| made.is_none_or(|it| !key.contains(&it))));
        let key = match &keys[..] {
            [] => {
                let statements = self.writer(target).insert(columns, rows)?;
                target.statements.extend(statements);
                return Ok(());
            }
            [only] => only,
            _ => {
                return Err(format!(
                    "a new row of {} may clash on several keys",
                    target.table.name
                )
                .into());
            }
        };
        let (stored, width) = (
            target.rules.source().aliased("stored"),
            target.rules.columns.len(),
        );
        let rules = target.rules.clone();
        let keys_of = |rows: &Source| {
            key.iter()
                .map(|at| rules.key(*at, rows.column(*at)))
                .collect::<Result<Vec<_>, _>>()
        };
        let is_keyed =
            |rows: &Source| Expr::all(key.iter().map(|at| rows.column(*at).is_present()));
        let clashes = |rows: &Source| -> Result<Expr> {
            let pairs = keys_of(&stored)?.into_iter().zip(keys_of(rows)?);
            Ok(Expr::all(pairs.map(|(own, other)| own.equals(other))))
        };

        let given = Source::stage("given", rows);
        let values = columns.iter().copied().zip(given.columns().map(|it| it.1));
        let number = Expr::row_number(Vec::new(), vec![given.position().into()]);
        let row = self.writer(target).completed(values.collect(), number)?;
        let proposed = Select::all(&given).giving(stored.schema.names().map(String::from).zip(row));
        let proposed = Source::stage("proposed", proposed);
        let is_end = |descends| -> Result<Expr> {
            let order = vec![SortKey {
                descends,
                ..proposed.position().into()
            }];
            Ok(Expr::row_number(keys_of(&proposed)?, order).equals(Expr::integer(1)))
        };
        let is_new = is_end(false)?.and(stored.column(key[0]).null_test());
        let new = Select::all(&proposed)
            .joined(JoinKind::Lookup, &stored, clashes(&proposed)?)
            .adding("is_new", (!is_keyed(&proposed)).or(is_new))
            .adding("is_last", (!is_keyed(&proposed)).or(is_end(true)?));
        let new = target.define("new", new).aliased("excluded");
        let (is_new, is_last) = (new.column(width), new.column(width + 1));

        if let Some(update) = &upsert.update {
            let message = match update.may_repeat || self.input.is_some() {
                true if self.is_order_free(update) => None,
                true => Some(beyond(&format!(
                    "two rows with one key of {}, where each builds on the last",
                    target.table.name
                ))),
                false => Some(target.changed_twice()),
            };
            let repeated = Select::all(&new).filtered(!is_last.clone());
            target
                .statements
                .extend(message.map(|it| Statement::Require(repeated.saying(&it).into())));
        }
        if upsert.replaces {
            let is_replaced = exists(Rows::of(&new, []).filtered(clashes(&new)?));
            let statements = self.writer(target).delete(&stored, is_replaced)?;
            target.statements.extend(statements);
        }
        let inserted = Select::all(&new).filtered(if upsert.replaces {
            is_last.clone()
        } else {
            is_new.clone()
        });
        let inserted = inserted.giving(new.columns().take(width));
        let statements = self
            .writer(target)
            .insert(&Vec::from_iter(0..width), inserted.into())?;
        target.statements.extend(statements);
        if let Some(update) = &upsert.update {
            let condition = Expr::all([clashes(&new)?, !is_new, is_last]);
            self.update_holders(update, target, [&stored, &new], key, condition)?;
        }
        // A row that is not inserted uses up an identity all the same.
        if let Some((at, identity)) = made.zip(target.rules.identity) {
            let last = Aggregate::new(if identity.step < 0 {
                Aggregator::Min
            } else {
                Aggregator::Max
            });
            let last = [(
                "last".into(),
                last.of([new.column(at).cast(Type::Integer)], Type::Integer),
            )];
            let last = Expr::subquery(
                Question::Value,
                Select::all(&new).grouped(Vec::new()).giving(last),
                Vec::new(),
            );
            let statement = self.writer(target).pass_identity(last)?;
            target.statements.push(statement);
        }
        Ok(())
    }

    /// Whether the last of several updates of a row leaves what it would have left alone.
    fn is_order_free(&self, update: &UpsertUpdate) -> bool {
        let is_assigned = |id| update.values.iter().any(|(at, _)| update.ids[0][*at] == id);
        update.conditions.is_empty()
            && update
                .values
                .iter()
                .all(|(_, value)| !value.reads(is_assigned))
    }

    /// `sides` are the table and the new rows.
    fn update_holders(
        &mut self,
        update: &UpsertUpdate,
        target: &mut Target,
        sides: [&Source; 2],
        key: &[usize],
        condition: Expr,
    ) -> Result<()> {
        let mut rows = Rows::default();
        for (side, ids) in sides.into_iter().zip(&update.ids) {
            rows.columns
                .append(&mut Rows::of(side, target.table.live().map(|(at, _)| ids[at])).columns);
            self.reserve(side);
        }
        let mut exprs = update
            .values
            .iter()
            .map(|it| &it.1)
            .chain(&update.conditions);
        if self.input.is_some() && exprs.any(crate::plan::Expr::reads_parameter) {
            return Err("its update has a ? of its own; take the value from the new row, with EXCLUDED or VALUES".into());
        }
        let values = self.values_for(target, &update.values, &rows)?;
        if values.iter().any(|(at, value)| {
            key.contains(at) && *value != sides[0].column(*at) && *value != sides[1].column(*at)
        }) {
            return Err("its update changes the key that the rows clash on".into());
        }
        let condition = condition.and(self.conditions(&update.conditions, &rows)?);
        let (table, from) = (sides[0].clone(), Some(sides[1].clone()));
        let statements = self.writer(target).update(Update {
            table,
            from,
            condition,
            values,
        })?;
        target.statements.extend(statements);
        Ok(())
    }
}
