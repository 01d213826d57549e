//! `GROUP BY`, and aggregates over any sets of rows.

use rowplay_engine::Origin;
use rowplay_expr::kernels::aggregate::{Moments, Variance};
use rowplay_model::SqlDialect;
use rowplay_ops::{
    allow_rows,
    fold::Sets,
    groups::{self, Groups},
};
use rowplay_table::{Array, Column, RowIndex, Value, Values};

use super::{
    Executor, Frame, Made,
    conditions::Conditions,
    frame::numbers,
    grouped_join::Joined,
    rows::stacked,
    totals::{collect, finite},
};
use crate::{
    Result, collation,
    functions::Sums,
    plan::{Aggregate, AggregateCall, Aggregator, Plan},
    types::SqlType,
};

const ABSENT: u32 = RowIndex::ABSENT;

impl Executor<'_> {
    pub(super) fn aggregate(&mut self, input: &Plan, aggregate: &Aggregate) -> Result<Made> {
        if let Some(frame) = self.quickly(|it| it.aggregate_ranges(input, aggregate)) {
            return Ok((frame, Vec::new()));
        }
        let input = match self.aggregate_join(input, aggregate)? {
            Some(Joined::Aggregated(frame)) => return Ok((frame, Vec::new())),
            Some(Joined::Paired(frame)) => frame,
            None => self.run_for_aggregate(input, aggregate)?,
        };
        let keys = aggregate
            .keys
            .iter()
            .map(|(_, key)| self.column(key, &input));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let (mut parts, mut sources, mut len) = (Vec::new(), Vec::new(), 0);
        for number in 0..aggregate.sets.len() {
            let (mut part, mut groups) = self.grouping(&input, aggregate, &keys, number)?;
            let sets = match (aggregate.outer_row, &aggregate.sets[number][..]) {
                (None, []) => Sets::All(input.len),
                _ => Sets::Groups(&groups, part.len),
            };
            for (column, call) in &aggregate.calls {
                let values = self.aggregate_call(call, column.ty, &input, sets)?;
                part.columns.push((column.id, values));
            }
            if self.traces.is_some() {
                groups.resize(input.len, 0);
                groups.iter_mut().for_each(|group| *group += len as u32);
                sources.push((input.clone(), Origin::Grouped(groups.into())));
            }
            len = allow_rows((len + part.len) as u64)?;
            parts.push(part);
        }
        let column = |(at, (id, _)): (usize, &(_, _))| {
            Ok((*id, stacked(parts.iter().map(|it| &it.columns[at].1))?))
        };
        let columns = parts[0].columns.iter().enumerate().map(column);
        Ok((Frame::new(len, columns.collect::<Result<_>>()?), sources))
    }

    /// The keys of one of the groupings, and each input row's group unless there is just one.
    pub(super) fn grouping(
        &mut self,
        input: &Frame,
        aggregate: &Aggregate,
        keys: &[Column],
        number: usize,
    ) -> Result<(Frame, Vec<u32>)> {
        let (set, mut columns) = (&aggregate.sets[number], Vec::new());
        // Without keys there is a group even for no rows.
        let (of_row, firsts) = match (aggregate.outer_row, &set[..]) {
            (None, []) => (Vec::new(), vec![ABSENT]),
            (Some(id), []) => {
                columns.push((id, numbers(0..self.outer.len as u32)));
                (input.numbers(id)?, vec![ABSENT; self.outer.len])
            }
            (outer_row, _) => {
                let outer = outer_row.map(|id| input.column(id).cloned()).transpose()?;
                let own = set.iter().map(|at| {
                    let ty = aggregate.keys[*at].1.ty;
                    collation::of(ty, self.dialect).keys(&keys[*at], ty.base)
                });
                let all = own.chain(outer.clone().map(Ok)).collect::<Result<_, _>>()?;
                let groups = Groups::of(all, input.len);
                columns.extend(outer_row.zip(outer.map(|it| it.gather(&groups.firsts).into())));
                (groups.of_row, groups.firsts)
            }
        };
        let (len, firsts) = (firsts.len(), RowIndex::from(firsts));
        for (at, (key, _)) in aggregate.keys.iter().enumerate() {
            let values = if set.contains(&at) {
                keys[at].take(&firsts)
            } else {
                Array::nulls(len).into()
            };
            columns.push((key.id, values));
        }
        let set_number = aggregate.set_number.as_ref();
        columns.extend(set_number.map(|it| (it.id, numbers(vec![number as u32; len]))));
        Ok((Frame::new(len, columns), of_row))
    }

    /// Aggregates each outer row's range as a window's frame is, without making the pairs.
    fn aggregate_ranges(&mut self, input: &Plan, aggregate: &Aggregate) -> Result<Option<Frame>> {
        let is_simple = aggregate.keys.is_empty() && aggregate.sets.len() == 1;
        let calls = || aggregate.calls.iter().map(|(_, call)| call);
        let can_slide = !calls().any(|call| call.aggregator.needs_order());
        // A range that is cut only by a value has all the rows with that value, or none.
        let dialect = self.dialect;
        let suits = |conditions: &Conditions| {
            let mut values = calls().filter(|it| it.is_distinct).map(|it| &it.args[0]);
            values.all(|it| conditions.bounds_only(1, (it, collation::of(it.ty, dialect))))
        };
        let values = calls().map(|call| &call.args[0]);
        let Some(outer_row) = aggregate.outer_row.filter(|_| is_simple && can_slide) else {
            return Ok(None);
        };
        let Some(ranges) = self.outer_ranges(input, outer_row, values, suits)? else {
            return Ok(None);
        };
        let mut frame = self.outer.numbered(outer_row);
        for (column, call) in &aggregate.calls {
            let groups = Vec::from_iter(
                call.is_distinct
                    .then(|| numbers(ranges.groups().iter().copied())),
            );
            let values =
                self.aggregate_within(call, column.ty, ranges.inner(), ranges.sets(), groups)?;
            frame.columns.push((column.id, values.take(&ranges.places)));
        }
        Ok(Some(frame))
    }

    pub(super) fn aggregate_call(
        &mut self,
        call: &AggregateCall,
        ty: SqlType,
        input: &Frame,
        sets: Sets,
    ) -> Result<Column> {
        let groups = match sets {
            Sets::Groups(of_row, _) if call.is_distinct => vec![numbers(of_row.iter().copied())],
            _ => Vec::new(),
        };
        self.aggregate_within(call, ty, input, sets, groups)
    }

    /// `DISTINCT` drops the values that an earlier row with the same `groups` has.
    pub(super) fn aggregate_within(
        &mut self,
        call: &AggregateCall,
        ty: SqlType,
        input: &Frame,
        sets: Sets,
        mut groups: Vec<Column>,
    ) -> Result<Column> {
        let (mut column, given) = (self.column(&call.args[0], input)?, call.args[0].ty);
        let collation = collation::of(given, self.dialect);
        if call.is_distinct {
            groups.push(collation.keys(&column, given.base)?);
            let firsts = Groups::of(groups, input.len).firsts.into_iter();
            column = column.take(&groups::scatter(input.len, firsts.map(|row| (row, row))));
        }
        let values = column.to_array()?;
        let is_there = |row: usize| !values.is_null(row);
        match call.aggregator {
            Aggregator::Count => {
                let counts = match values.has_nulls() {
                    true => sets.fold(0, |row| is_there(row).into(), |a, b| a + b),
                    false => sets.fold(0, |_| 1, |a, b| a + b),
                };
                Ok(Array::from_values(Values::Integer(counts)).into())
            }
            Aggregator::Sum | Aggregator::Average => {
                self.totals(&values, call.aggregator, ty, sets)
            }
            Aggregator::Any => Ok(column.take(&sets.best_rows(is_there, |_, _| false).into())),
            Aggregator::Min | Aggregator::Max => {
                let keys = collation.sort_keys(&column, given.base)?;
                let keys = keys.to_array()?;
                let better =
                    (call.aggregator == Aggregator::Max).cmp(&(call.aggregator == Aggregator::Min));
                let rows = match keys.values() {
                    Values::Integer(all) => {
                        sets.best_rows(is_there, |a, b| all[a].cmp(&all[b]) == better)
                    }
                    Values::Decimal(all) => {
                        sets.best_rows(is_there, |a, b| all[a].cmp(&all[b]) == better)
                    }
                    Values::Date(all) => {
                        sets.best_rows(is_there, |a, b| all[a].cmp(&all[b]) == better)
                    }
                    _ => sets.best_rows(is_there, |a, b| {
                        keys.get(a).compare(&keys.get(b)) == Some(better)
                    }),
                };
                Ok(column.take(&rows.into()))
            }
            Aggregator::Variance(variance) | Aggregator::Deviation(variance)
                if ty == SqlType::DECIMAL =>
            {
                let of_row = |row| {
                    values
                        .get(row)
                        .as_decimal()
                        .map(Sums::of)
                        .unwrap_or_default()
                };
                collect(
                    ty,
                    &sets.fold(Sums::default(), of_row, Sums::merged),
                    |sums| {
                        self.session.spend(10)?;
                        let result = match call.aggregator {
                            Aggregator::Variance(_) => sums.variance(variance),
                            _ => sums.deviation(variance),
                        };
                        result.map_or(Ok(Value::Null), |it| {
                            let result = it.rounded(&self.session).map(Value::Decimal);
                            result.ok_or_else(|| format!("overflow: {} is too large", call.name))
                        })
                    },
                )
            }
            Aggregator::Variance(variance) | Aggregator::Deviation(variance) => {
                let of_row = |row| {
                    values
                        .get(row)
                        .as_float()
                        .map(Moments::of)
                        .unwrap_or_default()
                };
                let states = sets.fold(Moments::default(), of_row, Moments::merged);
                collect(ty, &states, |moments| {
                    let mut result = variance.of_moments(*moments);
                    // To Oracle, a sample of one does not vary.
                    if self.dialect == SqlDialect::Oracle && !call.name.ends_with("SAMP") {
                        result = result.or(Variance::Population.of_moments(*moments));
                    }
                    let is_root = matches!(call.aggregator, Aggregator::Deviation(_));
                    let result = result.map(|it| if is_root { it.sqrt() } else { it });
                    result.map_or(Ok(Value::Null), finite)
                })
            }
            Aggregator::Concatenate | Aggregator::Percentile | Aggregator::DiscretePercentile => {
                self.of_sorted(call, ty, &values, input, sets)
            }
        }
    }
}
