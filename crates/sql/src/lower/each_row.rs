//! An `UPDATE` or a `DELETE` that runs once for each row of a step, as one statement for them all.

use rowplay_expr::kernels::numbers::Arithmetic;
use rowplay_plan::{
    Aggregate, Aggregator, Expr, Node, Select, SortKey, Source, Statement, Update, Window,
    WindowFunction,
};
use rowplay_table::Type;

use super::{
    change::{Target, count},
    expr::{beyond, exists},
    lowerer::Lowerer,
    merge::Finder,
    rows::{Ids, Rows},
    rules::place,
};
use crate::{
    Result,
    compile::{Action, WritePlan},
    plan::{self as sql, Id},
};

impl Lowerer<'_> {
    pub fn change_for_each(
        &mut self,
        plan: &WritePlan,
        target: &mut Target,
        ids: &Ids,
    ) -> Result<()> {
        let rows = self.rows(&plan.source, ids)?;
        let (Some(table), Some(input), [clause]) = (
            self.stored_rows(target, &rows),
            self.input.clone(),
            &plan.clauses[..],
        ) else {
            return Err("each row's statement joins tables, or has a limit; load the rows into a table, and run it once".into());
        };
        let condition = Expr::all(rows.select.filter.clone());
        let Action::Update(values) = &clause.action else {
            let is_named = exists(Rows::of(&input, []).filtered(self.guard.clone().and(condition)));
            let statements = self.writer(target).delete(&table, is_named)?;
            target.statements.extend(statements);
            return Ok(());
        };
        let mut pairs = self.for_input(rows, ids)?;
        let mut assigned = Vec::from_iter(values.iter().map(|it| place(&target.table, it.0)));
        assigned.extend(target.table.computed().map(|it| place(&target.table, it.0)));
        let reads_assigned = |expr: &Expr| {
            reads(expr, &table, |name| {
                table
                    .schema
                    .find(name)
                    .is_some_and(|it| assigned.contains(&it))
            })
        };
        let terms = if condition.node == Node::And {
            condition.args
        } else {
            vec![condition]
        };
        let moved = Expr::all(terms.into_iter().filter(&reads_assigned));
        if reads(&moved, &input, |_| true) {
            return Err("each row's UPDATE finds rows by a column that it changes".into());
        }
        let finder = Finder::new(plan, target, &pairs)?;
        let keys = Vec::from_iter(finder.keys.iter().map(|it| it.1.clone()));
        let (mut lowered, mut builds_on_last) = (Vec::new(), false);
        for (at, value) in values {
            let own = self.stored(&target.table, *at, value, &pairs)?;
            let total = match reads_assigned(&own) && moved.is_always_true() {
                true => self.total(
                    target,
                    (*at, value),
                    &mut pairs,
                    (&table, plan.row),
                    &reads_assigned,
                )?,
                false => None,
            };
            builds_on_last |= reads_assigned(&own) && total.is_none();
            lowered.push((place(&target.table, *at), total.unwrap_or(own)));
        }
        let mut order = vec![SortKey {
            descends: true,
            ..input.position().into()
        }];
        if builds_on_last
            || !moved.is_always_true()
                && (moved.has(|it| matches!(it, Node::Subquery(..)))
                    || target.table.computed().next().is_some())
        {
            let turns = Aggregate {
                is_distinct: true,
                ..Aggregate::new(Aggregator::Count)
            };
            let having = Some(
                turns
                    .of([input.position()], Type::Integer)
                    .above(Expr::integer(1)),
            );
            let message = beyond(&format!(
                "two rows that change one row of {}, where each builds on the last",
                target.table.name
            ));
            let repeated = Select {
                having,
                ..pairs.select.clone().grouped(keys.clone())
            };
            target
                .statements
                .push(Statement::Require(repeated.saying(&message).into()));
        } else if !moved.is_always_true() {
            // The first row after which the condition no longer holds has the last word.
            let mut row = Vec::from_iter(table.columns().map(|it| it.1));
            lowered
                .iter()
                .for_each(|(at, value)| row[*at] = value.clone());
            let goes_on = target.rules.on_row(&moved, &row).is_true();
            order.insert(
                0,
                SortKey::new(input.position().only_if(!goes_on), false, false),
            );
        }
        let turn = ("turn".into(), Expr::row_number(keys, order));
        let columns = finder
            .keys
            .iter()
            .cloned()
            .chain(target.named(&lowered))
            .chain([turn]);
        let changes = Source::stage("changes", pairs.giving(columns));
        let values = lowered
            .iter()
            .zip(finder.keys.len()..)
            .map(|(it, at)| (it.0, changes.column(at)));
        let update = Update {
            values: values.collect(),
            condition: finder
                .finds(&changes)
                .and(changes.last_column().equals(Expr::integer(1))),
            from: Some(changes),
            table: finder.table,
        };
        let statements = self.writer(target).update(update)?;
        target.statements.extend(statements);
        Ok(())
    }

    /// What a column comes to if each row adds to it, and nothing is rounded on the way.
    fn total(
        &mut self,
        target: &Target,
        (at, value): (usize, &sql::Expr),
        pairs: &mut Rows,
        (table, row): (&Source, Option<Id>),
        reads_assigned: &dyn Fn(&Expr) -> bool,
    ) -> Result<Option<Expr>> {
        let (sql::Node::Arithmetic(Arithmetic::Add | Arithmetic::Subtract), Some(row)) =
            (&value.node, row)
        else {
            return Ok(None);
        };
        let (old, amount) = (
            self.expr(&value.args[0], pairs)?,
            self.expr(&value.args[1], pairs)?,
        );
        let is_exact = |it: &Expr| matches!(it.ty, Type::Integer | Type::Decimal(_));
        let keeps_places = target.table.columns[at]
            .ty
            .scale()
            .is_none_or(|it| amount.digits().1 <= it);
        if old != table.column(place(&target.table, at))
            || reads_assigned(&amount)
            || !(is_exact(&old) && is_exact(&amount) && keeps_places)
        {
            return Ok(None);
        }
        let partition = vec![pairs.value(row)?];
        let over = |aggregator, args: Vec<Expr>, ty| {
            Window::new(
                WindowFunction::Aggregate(Aggregate::new(aggregator)),
                partition.clone(),
                Vec::new(),
            )
            .of(args, ty)
        };
        let ty = if amount.ty == Type::Integer {
            amount.ty
        } else {
            rowplay_plan::decimal_type(38, amount.digits().1)
        };
        let mut sum = over(Aggregator::Sum, vec![amount.clone()], ty);
        if !amount.is_never_null() {
            sum = sum.only_if(
                over(Aggregator::Count, vec![amount], count().ty).equals(over(
                    Aggregator::Count,
                    Vec::new(),
                    count().ty,
                )),
            );
        }
        let column = sql::Attribute {
            id: Id::MAX,
            name: "total".into(),
            ty: value.args[1].ty,
        };
        pairs.add(&column, sum);
        let mut value = value.clone();
        value.args[1] = column.expr();
        self.stored(&target.table, at, &value, pairs).map(Some)
    }
}

/// Whether it reads such a column of the source. A subquery that reads the source may read any.
fn reads(expr: &Expr, source: &Source, is_it: impl Fn(&str) -> bool) -> bool {
    expr.has(|node| match node {
        Node::Column(alias, name) => *alias == source.alias && is_it(name),
        Node::Subquery(_, query) => query.outer_aliases().contains(&source.alias),
        _ => false,
    })
}
