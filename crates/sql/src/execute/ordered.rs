//! The aggregates that need each set's values in an order.

use std::ops::Range;

use rowplay_expr::kernels::{numbers::Arithmetic, text};
use rowplay_ops::{
    fold::Sets,
    groups::{self, Members},
    order::{self, Criterion},
};
use rowplay_table::{Array, Column, Value};

use super::{Executor, Frame, totals::collect};
use crate::{
    Result,
    functions::arithmetic,
    plan::{AggregateCall, Aggregator},
    store::Cells,
    types::SqlType,
};

/// How many rows a set has, and which is at each place in the order.
type Sorted<'s> = (usize, &'s dyn Fn(usize) -> u32);

impl Executor<'_> {
    pub(super) fn of_sorted(
        &mut self,
        call: &AggregateCall,
        ty: SqlType,
        values: &Array,
        input: &Frame,
        sets: Sets,
    ) -> Result<Column> {
        let (second, criteria) = (
            self.cells(&call.args[1], input)?,
            self.criteria(&call.order, input)?,
        );
        let finish = |sorted: Sorted| match call.aggregator {
            _ if sorted.0 == 0 => Ok(Value::Null),
            Aggregator::Concatenate => self.concatenation(sorted, values, &second),
            _ => self.percentile(call, ty, sorted, values, &second),
        };
        let is_there = |row: &u32| !values.is_null(*row as usize);
        let members = match sets {
            Sets::All(len) => Members::of_groups(&vec![0; len], 1),
            Sets::Groups(of_row, len) => Members::of_groups(of_row, len),
            Sets::Unions { .. } => return Err("these rows have no one order".into()),
            Sets::Ranges(rows, ranges) => {
                let mut window = Sliding::new(rows, input.len, &criteria, is_there);
                return collect(ty, ranges, |range| {
                    self.session.spend(window.move_to(range))?;
                    finish((window.len, &|nth| window.nth(nth)))
                });
            }
        };
        let mut rows = Vec::with_capacity(input.len);
        let ranges = Vec::from_iter(members.iter().map(|own| {
            let start = rows.len();
            rows.extend(own.iter().copied().filter(is_there));
            start..rows.len()
        }));
        let rows = order::sort_each(rows, ranges.iter().cloned(), &criteria);
        collect(ty, &ranges, |it| {
            finish((it.len(), &|nth| rows[it.start + nth]))
        })
    }

    fn concatenation(
        &self,
        (len, nth): Sorted,
        values: &Array,
        separators: &Cells,
    ) -> Result<Value<'static>, String> {
        self.session.spend(len)?;
        let mut all = String::new();
        for at in 0..len {
            let row = nth(at) as usize;
            all.extend(separators.get(row).as_text().filter(|_| at > 0));
            all.extend(values.get(row).as_text());
            text::check_length(all.len())?;
        }
        Ok(Value::text(all))
    }

    fn percentile(
        &self,
        call: &AggregateCall,
        ty: SqlType,
        (len, nth): Sorted,
        values: &Array,
        shares: &Cells,
    ) -> Result<Value<'static>, String> {
        let value = |at: usize| values.get(nth(at) as usize);
        let share = shares.get(nth(0) as usize).as_decimal();
        let share = share.filter(|it| (0.into()..=1.into()).contains(it));
        let share = share.ok_or("a percentile must be from 0 to 1")?;
        if call.aggregator == Aggregator::DiscretePercentile {
            let count = (share.to_f64() * len as f64).ceil() as usize;
            return Ok(value(count.max(1) - 1).into_owned());
        }
        let place = share
            .fitted_mul((len as i64 - 1).into())
            .unwrap_or_default();
        let below = place.truncate(0).unwrap_or_default();
        let fraction = Value::Decimal(place.checked_sub(below).unwrap_or_default().normalized());
        let [low, high] = [0, 1].map(|more| value((below.units() as usize + more).min(len - 1)));
        let work = |operation, a: &Value, b: &Value| {
            arithmetic::apply(operation, [a, b], ty, &self.session)
        };
        let part = work(
            Arithmetic::Multiply,
            &work(Arithmetic::Subtract, &high, &low)?,
            &fraction,
        )?;
        Ok(match work(Arithmetic::Add, &low, &part)? {
            Value::Decimal(decimal) => Value::Decimal(decimal.normalized()),
            other => other,
        })
    }
}

/// The rows of a moving range, in sorted order. Each takes logarithmic time to add, drop or find.
struct Sliding {
    sorted: Vec<u32>,
    /// For each place in the ranges, its row's place in `sorted`, unless that row does not count.
    ranks: Vec<Option<u32>>,
    /// A Fenwick tree: `counts[n]` is how many are in range, of the ranks from `n & (n + 1)` to `n`.
    counts: Vec<u32>,
    range: Range<u32>,
    len: usize,
}

impl Sliding {
    fn new(
        rows: &[u32],
        len: usize,
        criteria: &[Criterion],
        counts: impl Fn(&u32) -> bool,
    ) -> Sliding {
        let sorted = order::sorted(len, criteria);
        let ranks = groups::scatter(len, sorted.iter().copied().zip(0..));
        let rank = |row: &u32| counts(row).then(|| ranks.as_slice()[*row as usize]);
        Sliding {
            ranks: rows.iter().map(rank).collect(),
            counts: vec![0; len],
            range: 0..0,
            len: 0,
            sorted,
        }
    }

    /// Gives how many rows came or went.
    fn move_to(&mut self, new: &Range<u32>) -> usize {
        let old = std::mem::replace(&mut self.range, new.clone());
        let mut moved = 0;
        for (own, other, change) in [(&old, new, -1), (new, &old, 1)] {
            for at in (own.start..own.end.min(other.start)).chain(own.start.max(other.end)..own.end)
            {
                moved += 1;
                let Some(mut node) = self.ranks[at as usize] else {
                    continue;
                };
                self.len = self.len.wrapping_add_signed(change as isize);
                while let Some(count) = self.counts.get_mut(node as usize) {
                    *count = count.wrapping_add_signed(change);
                    node |= node + 1;
                }
            }
        }
        moved
    }

    fn nth(&self, mut nth: usize) -> u32 {
        let mut rank = 0;
        for bit in (0..=self.counts.len().ilog2()).rev() {
            let passed = self
                .counts
                .get(rank + (1 << bit) - 1)
                .map(|it| *it as usize);
            if let Some(passed) = passed.filter(|it| *it <= nth) {
                (rank, nth) = (rank + (1 << bit), nth - passed);
            }
        }
        self.sorted[rank]
    }
}
