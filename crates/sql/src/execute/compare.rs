//! Comparisons of a batch of rows.

use std::{cmp::Ordering, convert::identity};

use rowplay_ops::matcher::Comparison;
use rowplay_table::{Array, Date, Value, Values};

use super::evaluate::Vector;
use crate::{Result, plan::Test};

impl Test {
    pub fn on(self, a: &Value, b: &Value) -> Option<bool> {
        let order = match (a, b) {
            (Value::Text(a), Value::Text(b)) => self.text_order(a, b),
            (Value::Null, _) | (_, Value::Null) if self.nulls_match => {
                a.is_null().cmp(&b.is_null())
            }
            _ => a.compare(b)?,
        };
        Some(self.comparison.accepts(order))
    }

    /// Which of two unequal texts is first is found only if it matters.
    #[inline(always)]
    fn text_order(self, a: &str, b: &str) -> Ordering {
        match self.comparison {
            Comparison::Equal | Comparison::NotEqual => self.collation.equal(a, b).cmp(&true),
            _ => self.collation.compare(a, b),
        }
    }
}

/// Empty if neither side has a NULL.
pub fn either_null(sides: [(&Array, usize); 2], len: usize) -> Vec<bool> {
    let [(a, mask_a), (b, mask_b)] = sides;
    match (a.null_flags(), b.null_flags()) {
        (only, _) if only.len() == len && !b.has_nulls() => only.to_vec(),
        _ if !a.has_nulls() && !b.has_nulls() => Vec::new(),
        _ => (0..len)
            .map(|row| a.is_null(row & mask_a) | b.is_null(row & mask_b))
            .collect(),
    }
}

/// A side that is short of `len` has one value for all rows.
#[inline]
fn ordered<T: Copy, K: Ord>(
    test: Test,
    sides: [&[T]; 2],
    len: usize,
    key: impl Fn(T) -> K,
) -> Vec<bool> {
    let accepted = |comparison: Comparison| {
        let [less, equal, greater] =
            [Ordering::Less, Ordering::Equal, Ordering::Greater].map(|it| comparison.accepts(it));
        move |order: Ordering| {
            less & order.is_lt() | equal & order.is_eq() | greater & order.is_gt()
        }
    };
    let (accepts, many, one) = match sides {
        [a, [b]] if len > 1 => (accepted(test.comparison), a, key(*b)),
        [[a], b] => (accepted(test.comparison.mirrored()), b, key(*a)),
        [a, b] => {
            let accepts = accepted(test.comparison);
            return a
                .iter()
                .zip(b)
                .map(|(a, b)| accepts(key(*a).cmp(&key(*b))))
                .collect();
        }
    };
    many.iter().map(|it| accepts(key(*it).cmp(&one))).collect()
}

/// Orders as the date does, without a branch for each part.
#[inline(always)]
fn day(date: Date) -> i32 {
    i32::from(date.year()) << 16 | i32::from(date.month()) << 8 | i32::from(date.day())
}

pub fn compare(test: Test, [left, right]: [Vector; 2], len: usize) -> Result<Vector> {
    #[inline(always)]
    fn zip(
        test: Test,
        [a, b]: [usize; 2],
        len: usize,
        order: impl Fn(usize, usize) -> Ordering,
    ) -> Vec<bool> {
        (0..len)
            .map(|row| test.comparison.accepts(order(row & a, row & b)))
            .collect()
    }
    if let (Vector::Same(a), Vector::Same(b)) = (&left, &right) {
        return Ok(Vector::Same(
            test.on(a, b).map_or(Value::Null, Value::Boolean),
        ));
    }
    let ((left, mask_a), (right, mask_b)) = (left.masked()?, right.masked()?);
    let masks = [mask_a, mask_b];
    let mut truths = match (left.values(), right.values()) {
        (Values::Integer(a), Values::Integer(b)) => ordered(test, [a, b], len, identity),
        (Values::Decimal(a), Values::Decimal(b)) => ordered(test, [a, b], len, identity),
        (Values::Date(a), Values::Date(b)) => ordered(test, [a, b], len, day),
        (Values::Timestamp(a), Values::Timestamp(b)) => {
            ordered(test, [a, b], len, |it| (day(it.date()), it.time()))
        }
        (Values::Text(a), Values::Text(b)) => {
            zip(test, masks, len, |i, j| test.text_order(a.get(i), b.get(j)))
        }
        _ => zip(test, masks, len, |i, j| {
            left.get(i)
                .compare(&right.get(j))
                .unwrap_or(Ordering::Equal)
        }),
    };
    let mut nulls = either_null([(&left, mask_a), (&right, mask_b)], len);
    if test.nulls_match {
        for (row, _) in nulls.drain(..).enumerate().filter(|(_, is_null)| *is_null) {
            truths[row] = test.on(&left.get(row & mask_a), &right.get(row & mask_b)) == Some(true);
        }
    }
    Ok(Vector::Many(Array::new(Values::Boolean(truths), nulls)))
}
