//! Sums and averages of sets of rows.

use std::cell::Cell;

use rowplay_ops::fold::Sets;
use rowplay_table::{Array, ArrayBuilder, Column, Decimal, Value, Values, try_in_batches};

use super::Executor;
use crate::{
    Result,
    functions::arithmetic,
    plan::Aggregator,
    types::{Kind, SqlType},
};

impl Executor<'_> {
    pub(super) fn totals(
        &self,
        values: &Array,
        aggregator: Aggregator,
        ty: SqlType,
        sets: Sets,
    ) -> Result<Column> {
        let count = |row: usize| i64::from(!values.is_null(row));
        let finish = |sum: Option<Decimal>, count: i64| {
            let result = match aggregator {
                _ if count == 0 => return Ok(Value::Null),
                Aggregator::Sum => sum,
                _ => sum.and_then(|sum| arithmetic::divide(sum, count.into(), ty, &self.session)),
            };
            match (
                result.map(|it| Value::Decimal(it).convert(ty.base)),
                ty.kind,
            ) {
                (Some(Ok(Value::Integer(sum))), Kind::Signed(_)) if !ty.range().contains(&sum) => {
                    Err(format!(
                        "overflow: the sum {sum} is too large for an INT; CAST the values to BIGINT"
                    ))
                }
                (Some(Ok(value)), _) => Ok(value),
                _ => Err("overflow: the sum is too large".into()),
            }
        };
        if let Some((totals, scale)) = short_totals(values, sets) {
            let decimal = |units: i64| Decimal::new(units.into(), scale);
            let sums = match aggregator {
                Aggregator::Sum if ty == SqlType::BIGINT && scale == 0 => {
                    Values::Integer(totals.iter().map(|it| it.0).collect())
                }
                Aggregator::Sum if ty == SqlType::scaled(Some(scale)) => Values::Decimal(
                    totals
                        .iter()
                        .map(|it| decimal(it.0).unwrap_or_default())
                        .collect(),
                ),
                _ => {
                    return collect(ty, &totals, |(units, count)| {
                        finish(decimal(*units), *count)
                    });
                }
            };
            let nulls = Vec::from_iter(totals.iter().map(|it| it.1 == 0));
            return Ok(Array::new(
                sums,
                if nulls.contains(&true) {
                    nulls
                } else {
                    Vec::new()
                },
            )
            .into());
        }
        match values.values() {
            Values::Integer(_) | Values::Decimal(_) => {
                let of_row = |row| {
                    (
                        Some(values.get(row).as_decimal().unwrap_or_default()),
                        count(row),
                    )
                };
                let sum = |(a, b): (Decimal, Decimal)| {
                    Some(
                        self.session
                            .noted(a.fitted_add(b)?, a.scale().max(b.scale()).into()),
                    )
                };
                let add = |a: (Option<Decimal>, i64), b: (Option<Decimal>, i64)| {
                    (a.0.zip(b.0).and_then(sum), a.1 + b.1)
                };
                let states = sets.fold((Some(Decimal::default()), 0), of_row, add);
                collect(ty, &states, |(sum, count)| finish(*sum, *count))
            }
            _ => {
                let of_row = |row| (values.get(row).as_float().unwrap_or(0.0), count(row));
                let states = sets.fold((0.0, 0), of_row, |a, b| (a.0 + b.0, a.1 + b.1));
                collect(ty, &states, |&(sum, count)| match aggregator {
                    _ if count == 0 => Ok(Value::Null),
                    Aggregator::Sum => finite(sum),
                    _ => finite(sum / count as f64),
                })
            }
        }
    }
}

/// For each set, the sum of its units and the count of its numbers; and the places of all of them.
/// `None` unless they have the same places, and every sum fits in 64 bits.
fn short_totals(values: &Array, sets: Sets) -> Option<(Vec<(i64, i64)>, u8)> {
    let (is_odd, nulls) = (Cell::new(false), values.null_flags());
    let add = |a: (i64, i64), b: (i64, i64)| {
        let (sum, overflows) = a.0.overflowing_add(b.0);
        if overflows {
            is_odd.set(true);
        }
        (sum, a.1 + b.1)
    };
    let counted = |row: usize, units: i64| {
        let count = i64::from(nulls.get(row) != Some(&true));
        (units * count, count)
    };
    let totals = match values.values() {
        Values::Integer(all) => (sets.fold((0, 0), |row| counted(row, all[row]), add), 0),
        Values::Decimal(all) => {
            let scale = all[(0..all.len()).find(|row| !values.is_null(*row))?].scale();
            let of_row = |row: usize| {
                let (number, units) = (all[row], all[row].units() as i64);
                if (number.scale() != scale || number.units() != i128::from(units))
                    && !values.is_null(row)
                {
                    is_odd.set(true);
                }
                counted(row, units)
            };
            (sets.fold((0, 0), of_row, add), scale)
        }
        _ => return None,
    };
    (!is_odd.get()).then_some(totals)
}

pub fn collect<S>(
    ty: SqlType,
    states: &[S],
    mut finish: impl FnMut(&S) -> Result<Value<'static>, String>,
) -> Result<Column> {
    let mut values = ArrayBuilder::with_capacity(ty.without_size(), states.len());
    try_in_batches(states.len(), &mut |batch| {
        states[batch]
            .iter()
            .try_for_each(|it| values.push(finish(it)?))
    })?;
    Ok(values.finish().into())
}

pub fn finite(float: f64) -> Result<Value<'static>, String> {
    rowplay_expr::kernels::numbers::finite(float).map_err(|error| error.message.clone())
}
