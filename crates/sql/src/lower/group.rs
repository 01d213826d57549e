//! `GROUP BY`, `DISTINCT` and aggregates.

use rowplay_expr::kernels::aggregate::Variance::Population;
use rowplay_model::SqlDialect;
use rowplay_ops::collation::{Collation, Letters};
use rowplay_plan::{Aggregate, Aggregator, Expr, Function, Node, SortKey};
use rowplay_table::{Type, Value};

use super::{
    lowerer::Lowerer,
    query::then_by,
    rows::{Ids, Rows},
};
use crate::{
    Result, collation,
    plan::{self as sql, AggregateCall, Attribute},
    types::SqlType,
};

/// Makes an aggregate one of a group's rows, or of a window's.
pub type Over<'o> = &'o dyn Fn(Aggregate, Vec<Expr>, Type) -> Expr;

const OF_GROUP: Over = &|aggregate, args, ty| aggregate.of(args, ty);

/// The value in the first of the rows, in this order.
fn first(value: Expr, order: Vec<SortKey>, filter: Option<Expr>, over: Over) -> Expr {
    let (ty, filter) = (
        value.ty,
        filter.filter(|it| !it.is_always_true()).map(Box::new),
    );
    over(
        Aggregate {
            order,
            filter,
            ..Aggregate::new(Aggregator::First)
        },
        vec![value],
        ty,
    )
}

impl Lowerer<'_> {
    /// Whether values of this type are equal only if they are the same.
    pub fn is_exact(&self, ty: SqlType) -> bool {
        let Collation {
            letters,
            ignores_trailing_spaces,
        } = collation::of(ty, self.dialect);
        matches!(letters, Letters::Exact | Letters::Dictionary) && !ignores_trailing_spaces
    }

    pub fn key(&self, value: Expr, ty: SqlType) -> Result<Expr> {
        value.equality_key(collation::of(ty, self.dialect))
    }

    /// The rows, where `GROUP BY` can follow, with the values of these keys.
    fn keyed(
        &mut self,
        keys: &[&sql::Expr],
        mut rows: Rows,
        ids: &Ids,
        has_sets: bool,
    ) -> Result<(Rows, Vec<Expr>)> {
        let is_placed = matches!(&rows.select.order[..], [only] if only.nulls_first.is_none() && !only.descends && rows.select.has_no_ties);
        if !rows.is_plain() || !(rows.select.order.is_empty() || is_placed) {
            rows = self.staged(rows, ids)?;
        }
        let values = keys.iter().map(|key| self.expr(key, &rows));
        let values = values.collect::<Result<Vec<_>>>()?;
        // An engine must tell where a key is used again, and a set must leave its arguments be.
        let needs_column = |value: &Expr| match has_sets {
            true => {
                !matches!(value.node, Node::Column(..))
                    || values.iter().filter(|it| *it == value).count() > 1
            }
            false => value.has(|it| matches!(it, Node::Subquery(..))),
        };
        if !values.iter().any(needs_column) {
            return Ok((rows, values));
        }
        let own = || (sql::Id::MAX - values.len() as sql::Id)..sql::Id::MAX;
        rows.columns
            .extend(own().zip(values.iter().map(|it| ("key".into(), it.clone()))));
        let mut rows = self.staged(rows, &ids.iter().copied().chain(own()).collect())?;
        let values = own()
            .filter_map(|id| rows.columns.remove(&id))
            .map(|it| it.1);
        let values = values.collect();
        Ok((rows, values))
    }

    /// The groups, which have no columns yet.
    fn groups(rows: &Rows, keys: Vec<Expr>) -> Rows {
        let mut select = rows.select.clone().grouped(keys);
        for key in &mut select.order {
            key.expr = Aggregate::new(Aggregator::Min).of([key.expr.clone()], Type::Integer);
        }
        Rows {
            select,
            ..Rows::default()
        }
    }

    pub fn distinct(&mut self, keys: &[sql::Expr], rows: Rows, ids: &Ids) -> Result<Rows> {
        let (rows, values) = self.keyed(&Vec::from_iter(keys), rows, ids, false)?;
        let group = values
            .iter()
            .zip(keys)
            .map(|(value, key)| self.key(value.clone(), key.ty));
        let group = group.collect::<Result<Vec<_>>>()?;
        let mut groups = Self::groups(&rows, group.clone());
        for (id, (name, value)) in rows.columns.iter().filter(|it| ids.contains(it.0)) {
            let key = keys.iter().position(|it| it.column() == Some(*id));
            let value = match key.map_or(value, |at| &values[at]).clone() {
                value if group.contains(&value) || value.value().is_some() => value,
                value => first(value, rows.select.row_order(), None, OF_GROUP),
            };
            groups.columns.insert(*id, (name.clone(), value));
        }
        groups.key = keys.iter().map(sql::Expr::column).collect();
        Ok(groups)
    }

    pub fn aggregate(&mut self, aggregate: &sql::Aggregate, rows: Rows, ids: &Ids) -> Result<Rows> {
        let (keys, has_sets) = (&aggregate.keys, aggregate.sets.len() > 1);
        if has_sets && keys.is_empty() {
            return Err("its grouping sets have no key".into());
        }
        let (rows, values) = self.keyed(
            &Vec::from_iter(keys.iter().map(|it| &it.1)),
            rows,
            ids,
            has_sets,
        )?;
        let group = values
            .iter()
            .zip(keys)
            .map(|(value, key)| self.key(value.clone(), key.1.ty));
        let group = group.collect::<Result<Vec<_>>>()?;
        let (mut groups, order) = (Self::groups(&rows, group.clone()), rows.select.row_order());
        let totals =
            |key: &Expr| Aggregate::new(Aggregator::Grouping).of([key.clone()], Type::Integer);
        for (((column, written), value), key) in keys.iter().zip(values).zip(&group) {
            let is_in_set = match has_sets {
                true => totals(key).equals(Expr::integer(0)),
                false => Expr::boolean(true),
            };
            let value = match value {
                value if value == *key || value.value().is_some() => value,
                value => first(value, order.clone(), None, OF_GROUP).only_if(is_in_set),
            };
            self.note_places(column.id, [written]);
            groups.add(column, value);
        }
        for (column, call) in aggregate.calls.iter().filter(|it| ids.contains(&it.0.id)) {
            let value = self.aggregate_call(call, column, &rows, &order, OF_GROUP)?;
            groups.add(column, value);
        }
        let number = match has_sets {
            true => set_number(&aggregate.sets, group.iter().map(totals).collect())?,
            false => Expr::integer(0),
        };
        if has_sets {
            groups.select.sets = aggregate.sets.clone();
            groups.select.order.insert(0, number.clone().into());
        } else {
            groups.key = Some(keys.iter().map(|it| it.0.id).collect());
        }
        aggregate
            .set_number
            .iter()
            .for_each(|it| groups.add(it, number.clone()));
        Ok(groups)
    }

    /// `order` is that of the rows.
    pub fn aggregate_call(
        &mut self,
        call: &AggregateCall,
        column: &Attribute,
        rows: &Rows,
        order: &[SortKey],
        over: Over,
    ) -> Result<Expr> {
        use sql::Aggregator::*;
        let (args, given) = (self.exprs(&call.args, rows)?, call.args[0].ty);
        let (value, is_distinct) = (args[0].clone(), call.is_distinct);
        let is_own = |node: &Node| matches!(node, Node::Column(alias, _) if rows.select.sources().any(|it| it.alias == *alias));
        let is_outer = value.has(|it| matches!(it, Node::Column(..))) && !value.has(is_own);
        if is_outer {
            return Err(format!("{} is only of an outer query's values", call.name).into());
        } else if call.aggregator != Count {
            self.note_places(column.id, [&call.args[0]]);
        }
        let plain = |aggregator, args, ty| {
            over(
                Aggregate {
                    is_distinct,
                    ..Aggregate::new(aggregator)
                },
                args,
                ty,
            )
        };
        let count = |value| plain(Aggregator::Count, vec![value], Type::Integer);
        let sum = |value: Expr| {
            let ty = match value.ty {
                Type::Decimal(_) => rowplay_plan::decimal_type(38, value.digits().1),
                ty => ty,
            };
            plain(Aggregator::Sum, vec![value], ty)
        };
        let present = Some(value.is_present());
        Ok(match call.aggregator {
            Count if !is_distinct && value.value() == Some(&Value::Boolean(true)) => {
                plain(Aggregator::Count, Vec::new(), Type::Integer)
            }
            Count if is_distinct => count(self.key(value, given)?),
            Count => count(value),
            _ if value.is_null() => Expr::null(column.ty.base),
            Sum => super::cast::in_range(sum(value), column.ty),
            Average if value.ty == Type::Float => plain(Aggregator::Average, args, Type::Float),
            Average => {
                if self.rounds_quotients(column.ty) {
                    self.inexact.insert(column.id);
                }
                self.quotient(sum(value.clone()), count(value).unless_zero(), column.ty)
            }
            Min | Max => {
                let (key, ty) = (
                    value
                        .clone()
                        .order_key(collation::of(given, self.dialect))?,
                    value.ty,
                );
                let (aggregator, descends) = if call.aggregator == Min {
                    (Aggregator::Min, false)
                } else {
                    (Aggregator::Max, true)
                };
                match key == value || value.value().is_some() {
                    true => over(Aggregate::new(aggregator), vec![value], ty),
                    false => first(
                        value,
                        then_by(
                            vec![SortKey {
                                descends,
                                ..key.into()
                            }],
                            order,
                        ),
                        present,
                        over,
                    ),
                }
            }
            Any => first(value, order.to_vec(), present, over),
            Concatenate => {
                let mut order = then_by(self.sort_keys(&call.order, rows)?, order);
                if is_distinct {
                    order.truncate(1);
                }
                let is_sorted_by_itself = order.first().is_some_and(|it| it.expr == value);
                if args[1].value().is_none()
                    || is_distinct && !(is_sorted_by_itself && self.is_exact(given))
                {
                    return Err(format!("this {} has no export", call.name).into());
                }
                let args = vec![value, args[1].clone().or_else(Expr::text(""))];
                over(
                    Aggregate {
                        is_distinct,
                        order,
                        ..Aggregate::new(Aggregator::Concatenate)
                    },
                    args,
                    Type::TEXT,
                )
            }
            Variance(kind) | Deviation(kind) if column.ty.base == Type::Float => {
                let count = count(value.clone());
                let sample = plain(
                    Aggregator::Variance,
                    vec![value.cast(Type::Float)],
                    Type::Float,
                );
                let of_one = Expr::float(0.0).only_if(count.clone().above(Expr::integer(0)));
                let variance = match kind {
                    Population => (sample * (count.clone() - Expr::integer(1)))
                        .divide(count.unless_zero())
                        .or_else(of_one),
                    // To Oracle, a sample of one does not vary.
                    _ if self.dialect == SqlDialect::Oracle && !call.name.ends_with("SAMP") => {
                        sample.or_else(of_one)
                    }
                    _ => sample,
                };
                match call.aggregator {
                    Deviation(_) => variance.through(Function::SquareRoot),
                    _ => variance,
                }
            }
            Percentile
                if column.ty.base == Type::Float
                    && given.base != Type::Float
                    && args[1].value().and_then(Value::as_float) == Some(0.5) =>
            {
                plain(
                    Aggregator::Median,
                    vec![value.cast(Type::Float)],
                    Type::Float,
                )
            }
            _ => return Err(format!("this {} has no export", call.name).into()),
        })
    }
}

/// Which of the sets a row is of, given for each key whether the row totals over it.
fn set_number(sets: &[Vec<usize>], totals: Vec<Expr>) -> Result<Expr> {
    let keys = 0..totals.len();
    let bits = |set: &Vec<usize>| {
        keys.clone().fold(0_i64, |bits, at| {
            bits.wrapping_mul(2) + i64::from(!set.contains(&at))
        })
    };
    let all = Vec::from_iter(sets.iter().map(bits));
    if totals.len() > 30 || std::collections::HashSet::<&i64>::from_iter(&all).len() < all.len() {
        return Err("it has a grouping set twice, or more than 30 keys in its sets".into());
    }
    let is_rollup = all
        .iter()
        .zip(0..)
        .all(|(bits, at)| at < 31 && *bits == (1 << at) - 1);
    let weight = |at: usize| {
        if is_rollup {
            1
        } else {
            1 << (keys.end - 1 - at)
        }
    };
    let terms = totals
        .into_iter()
        .enumerate()
        .map(|(at, it)| it * Expr::integer(weight(at)));
    let number = terms.fold(Expr::integer(0), |sum, term| sum + term);
    if is_rollup || all.iter().copied().eq(0..all.len() as i64) {
        return Ok(number);
    }
    let arm = |(bits, at): (&i64, i64)| {
        (
            number.clone().equals(Expr::integer(*bits)),
            Expr::integer(at),
        )
    };
    Ok(Expr::case(
        all.iter().zip(0..).skip(1).map(arm),
        Expr::integer(0),
    ))
}
