//! Queries: where each operator goes, and those that filter, sort and limit.

use rowplay_plan::{
    Aggregate, Aggregator, Comparison, Expr, Node, Query, SortKey, Window, WindowFunction,
};
use rowplay_table::{Type, Value};

use super::{
    cast::conformed,
    lowerer::Lowerer,
    rows::{Ids, Rows},
};
use crate::{
    Result, collation,
    compile::Relation,
    plan::{self as sql, Attribute, Operator, Plan},
};

impl Lowerer<'_> {
    pub fn query(&mut self, relation: &Relation) -> Result<Query> {
        let rows = self.rows(&relation.plan, &result_ids(relation))?;
        let columns = self.results(relation, &rows)?;
        Ok(rows.query(columns))
    }

    /// Each with the name and the type that Rowplay gives it.
    pub fn results(&self, relation: &Relation, rows: &Rows) -> Result<Vec<(String, Expr)>> {
        let schema = relation.schema();
        let result = |(name, column): (&str, &Attribute)| {
            self.require_exact(&column.expr())?;
            if name.is_empty() {
                return Err("a column of its query has no name; give it one with AS".into());
            }
            Ok((name.into(), conformed(rows.value(column.id)?, column.ty)))
        };
        let columns = relation.columns.iter().map(|it| &it.column);
        schema.names().zip(columns).map(result).collect()
    }

    /// Of their columns, only those that are `needed` are sure to be there.
    pub fn rows(&mut self, plan: &Plan, needed: &Ids) -> Result<Rows> {
        let (mut ids, mut has_subquery) = (needed.clone(), false);
        plan.operator.clone().for_each_expr(&mut |expr| {
            expr.for_each_column(|id| _ = ids.insert(id));
            has_subquery |= expr
                .any(&mut |it| matches!(it.node, sql::Node::Subquery(..)) && !it.args.is_empty());
        });
        let inputs = &plan.inputs[..];
        match &plan.operator {
            Operator::Named(named) => self.named(named, &inputs[0], &ids),
            Operator::Values(columns, rows) => self.values(columns, rows),
            Operator::Join(join) => self.join(join, inputs, &ids),
            Operator::Union(columns, values) => self.union(columns, values, inputs),
            Operator::Intersect(intersect) => self.intersect(intersect, inputs, &ids),
            Operator::Recursion(recursion) => self.recursion(recursion, inputs),
            Operator::Hierarchy(_) => {
                Err("CONNECT BY has no export; write it as a recursive WITH".into())
            }
            operator => {
                let input = inputs.first().ok_or("a table of its query has no name")?;
                let was_ordered = self.is_ordered;
                self.is_ordered |= self.depends_on_order(operator);
                let mut rows = self.rows(input, &ids)?;
                // A subquery would take an aggregate of the outer rows for its own.
                if has_subquery && (rows.is_grouped() || rows.has_windows) {
                    rows = self.staged(rows, &ids)?;
                }
                let rows = self.operate(operator, rows, &ids);
                self.is_ordered = was_ordered;
                rows
            }
        }
    }

    /// Not inlined, so that deep plans take little stack.
    #[inline(never)]
    fn operate(&mut self, operator: &Operator, mut rows: Rows, ids: &Ids) -> Result<Rows> {
        match operator {
            Operator::Filter(conditions) => self.filter(conditions, rows, ids),
            Operator::Compute(columns) => {
                for (column, value) in columns {
                    let lowered = self.expr(value, &rows)?;
                    self.note_places(column.id, [value]);
                    rows.add(column, lowered);
                }
                Ok(rows)
            }
            Operator::Expand(expansion) => self.expand(expansion, "items", rows, ids),
            Operator::Apply(apply) => self.apply(apply, rows, ids),
            Operator::Aggregate(aggregate) => self.aggregate(aggregate, rows, ids),
            Operator::Window(window) => self.window(window, rows, ids),
            Operator::Distinct(keys) => self.distinct(keys, rows, ids),
            Operator::Sort(order) => self.sort(order, rows, ids),
            Operator::Limit(limit) => self.limit(limit, rows, ids),
            _ => Err("its query has an operator that no export has".into()),
        }
    }

    /// Whether which rows it gives, or which values, may depend on the order of its input.
    fn depends_on_order(&self, operator: &Operator) -> bool {
        let has_spellings = |it: &sql::Expr| !self.is_exact(it.ty);
        match operator {
            Operator::Limit(_) | Operator::Window(_) => true,
            Operator::Distinct(keys) => keys.iter().any(has_spellings),
            Operator::Aggregate(it) => {
                let picks = |call: &sql::AggregateCall| match call.aggregator {
                    sql::Aggregator::Any | sql::Aggregator::Concatenate => true,
                    sql::Aggregator::Count => false,
                    _ => has_spellings(&call.args[0]),
                };
                it.keys.iter().any(|it| has_spellings(&it.1))
                    || it.calls.iter().any(|it| picks(&it.1))
            }
            _ => false,
        }
    }

    pub fn filter(&mut self, conditions: &[sql::Expr], mut rows: Rows, ids: &Ids) -> Result<Rows> {
        if rows.is_limited() || rows.has_windows {
            rows = self.staged(rows, ids)?;
        }
        let condition = self.conditions(conditions, &rows)?;
        Ok(rows.filtered(condition))
    }

    pub fn sort_keys(&mut self, order: &[sql::SortKey], rows: &Rows) -> Result<Vec<SortKey>> {
        let mut keys = Vec::new();
        for key in order {
            let value = self.expr(&key.expr, rows)?;
            let nulls_first = Some(key.nulls_first).filter(|_| !self.is_never_null(&value, rows));
            let expr = value.order_key(collation::of(key.expr.ty, self.dialect))?;
            if expr.value().is_none() {
                keys.push(SortKey {
                    expr,
                    descends: key.descends,
                    nulls_first,
                });
            }
        }
        Ok(keys)
    }

    /// Whether it is a column of a primary key that no outer join or grouping set may empty.
    fn is_never_null(&self, value: &Expr, rows: &Rows) -> bool {
        let is_it = |table: &std::rc::Rc<crate::catalog::Table>| {
            let (Some(from), Node::Column(alias, name)) = (&rows.select.from, &value.node) else {
                return false;
            };
            *alias == from.alias
                && table
                    .find(name)
                    .is_some_and(|at| table.columns[at].is_required)
                && self.source(table).relation == from.relation
        };
        let keeps_right = |it: &rowplay_plan::Join| it.kind == rowplay_plan::JoinKind::Full;
        let mut scanned = self
            .scanned
            .iter()
            .filter_map(|id| self.catalog.by_id(*id).ok());
        let is_whole = rows.select.sets.is_empty() && !rows.select.joins.iter().any(keeps_right);
        value.is_never_null() || is_whole && scanned.any(is_it)
    }

    pub fn sort(&mut self, order: &[sql::SortKey], mut rows: Rows, ids: &Ids) -> Result<Rows> {
        if rows.is_limited() && !order.is_empty() {
            rows = self.staged(rows, ids)?;
        }
        let keys = self.sort_keys(order, &rows)?;
        rows.select.order = then_by(keys, &rows.select.order);
        if self.tell_apart(order, &rows) {
            let own = self.sort_keys(order, &rows)?;
            (rows.select.order, rows.select.has_no_ties) = (then_by(own, &[]), true);
        }
        Ok(rows)
    }

    /// Whether no two rows tie in this order.
    pub fn tell_apart(&self, order: &[sql::SortKey], rows: &Rows) -> bool {
        let is_key = |id: &sql::Id| {
            let has_own_collation = |key: &sql::SortKey| key.expr.ty.collation.is_some();
            order
                .iter()
                .any(|it| it.expr.column() == Some(*id) && !has_own_collation(it))
        };
        rows.key.as_ref().is_some_and(|it| it.iter().all(is_key))
    }

    pub fn limit(&mut self, limit: &sql::Limit, mut rows: Rows, ids: &Ids) -> Result<Rows> {
        if rows.is_limited() {
            rows = self.staged(rows, ids)?;
        }
        let mut rows = self.sort(&limit.order, rows, ids)?;
        let mut number = |it: &Option<sql::Expr>| match it {
            Some(number) => self.row_count(number, &rows),
            None => Ok(Expr::null(Type::Integer)),
        };
        let (count, offset) = (number(&limit.count)?, number(&limit.offset)?);
        let offset = offset.or_else(Expr::integer(0));
        let is_fixed = count.value().is_some() && offset.value().is_some();
        if is_fixed && !limit.is_percent && !limit.with_ties {
            if rows.is_correlated() {
                rows.spell_out_order();
            }
            rows.select.limit = count.integer_value().map(i64::unsigned_abs);
            rows.select.offset = offset.integer_value().unwrap_or(0).unsigned_abs();
            return Ok(rows);
        }
        if rows.has_windows || rows.select.order.iter().any(|it| it.expr.may_fail()) {
            rows = self.staged(rows, ids)?;
            rows = self.sort(&limit.order, rows, ids)?;
        }
        let place = Expr::row_number(Vec::new(), rows.select.row_order());
        let rank = Window::new(
            WindowFunction::Rank,
            Vec::new(),
            self.sort_keys(&limit.order, &rows)?,
        );
        let all = WindowFunction::Aggregate(Aggregate::new(Aggregator::Count));
        let all = Window::new(all, Vec::new(), Vec::new()).of([], Type::Integer);
        let rank = if limit.with_ties {
            rank.of([], Type::Integer)
        } else {
            place.clone()
        };
        let (mut rows, [place, rank, all]) = self.staged_with(
            rows,
            ids,
            [("place", place), ("rank", rank), ("row_count", all)],
        )?;
        let (taken, hundred) = (rank - offset.clone(), Expr::integer(100));
        let is_within = match limit.is_percent {
            true => ((taken - Expr::integer(1)) * hundred).below(count.clone() * all),
            false => taken.compare(Comparison::LessOrEqual, count.clone()),
        };
        let is_within = count
            .clone()
            .null_test()
            .or(is_within.and(count.above(Expr::integer(0))));
        (rows.select.order, rows.select.has_no_ties) = (vec![place.clone().into()], true);
        let is_skipping = offset.integer_value() != Some(0);
        let is_past = is_skipping.then(|| place.above(offset));
        Ok(rows.filtered(Expr::all(is_past.into_iter().chain([is_within]))))
    }

    fn row_count(&mut self, number: &sql::Expr, rows: &Rows) -> Result<Expr> {
        let number = self.expr(number, rows)?;
        let is_negative = number.clone().below(Expr::literal(Value::Integer(0)));
        Ok(super::expr::unless(
            is_negative,
            "a number of rows cannot be negative",
            number,
        ))
    }
}

pub fn result_ids(relation: &Relation) -> Ids {
    relation.columns.iter().map(|it| it.column.id).collect()
}

/// The keys, and then the later ones, each once.
pub fn then_by(keys: Vec<SortKey>, later: &[SortKey]) -> Vec<SortKey> {
    let mut all: Vec<SortKey> = Vec::new();
    for key in keys.into_iter().chain(later.iter().cloned()) {
        if all.iter().all(|it| it.expr != key.expr) {
            all.push(key);
        }
    }
    all
}
