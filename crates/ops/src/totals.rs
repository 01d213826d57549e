//! The quick way to each group's sum, least or greatest, where the numbers are all short and have
//! the same places, and to its count of different values.

use rowplay_table::{Array, Column, Decimal, Value, Values, try_in_batches};

use crate::groups::Groups;

#[derive(Clone, Copy)]
pub enum Total {
    Sum,
    Least,
    Greatest,
}

/// No table has enough rows for a sum of such units to overflow.
const MOST_UNITS: i64 = 1 << 38;

/// For each of `len` groups, or NULL if it has no numbers. `None` if there is no quick way.
pub fn of_groups(
    total: Total,
    values: &Column,
    of_row: &[u32],
    len: usize,
) -> Option<Vec<Value<'static>>> {
    let array = values.array()?;
    let scale = match array.values() {
        Values::Integer(_) => None,
        Values::Decimal(all) => Some(all[(0..all.len()).find(|row| !array.is_null(*row))?].scale()),
        _ => return None,
    };
    // No total comes to this, so it stays only in a group without numbers.
    let none = match total {
        Total::Least => i64::MAX,
        Total::Sum | Total::Greatest => i64::MIN,
    };
    let mut states = vec![none; len];
    try_in_batches(of_row.len(), &mut |rows| {
        let nulls = array.null_flags().get(rows.clone()).unwrap_or_default();
        let batch = (
            array.values(),
            scale.unwrap_or(0),
            nulls,
            rows.start,
            &of_row[rows],
        );
        match total {
            Total::Sum => take_in(&mut states, batch, |a, b| if a == none { b } else { a + b }),
            Total::Least => take_in(&mut states, batch, i64::min),
            Total::Greatest => take_in(&mut states, batch, i64::max),
        }
    })
    .ok()?;
    let value = |units: i64| match scale {
        _ if units == none => Some(Value::Null),
        Some(scale) => Decimal::new(units.into(), scale).map(Value::Decimal),
        None => Some(Value::Integer(units)),
    };
    states.into_iter().map(value).collect()
}

/// The values and their places, and of some rows the NULLs, the first and the groups.
type Batch<'a> = (&'a Values, u8, &'a [bool], usize, &'a [u32]);

#[inline(always)]
fn take_in(
    states: &mut [i64],
    (values, scale, nulls, first, groups): Batch,
    combine: impl Fn(i64, i64) -> i64,
) -> Result<(), ()> {
    let mut take = |(at, group): (usize, &u32), units: i64, is_plain: bool| {
        if nulls.get(at) != Some(&true) {
            if !is_plain || !(-MOST_UNITS..MOST_UNITS).contains(&units) {
                return Err(());
            }
            let state = &mut states[*group as usize];
            *state = combine(*state, units);
        }
        Ok(())
    };
    let rows = groups.iter().enumerate();
    match values {
        Values::Integer(all) => rows
            .zip(&all[first..])
            .try_for_each(|(row, it)| take(row, *it, true)),
        Values::Decimal(all) => rows.zip(&all[first..]).try_for_each(|(row, it)| {
            let units = it.units() as i64;
            take(
                row,
                units,
                (it.scale() == scale) & (i128::from(units) == it.units()),
            )
        }),
        _ => Err(()),
    }
}

/// How many different values each of `len` groups has, not counting NULL.
pub fn distinct_counts(values: &Column, of_row: &[u32], len: usize) -> Vec<i64> {
    let groups = Values::Integer(of_row.iter().map(|it| i64::from(*it)).collect());
    let keys = vec![Array::from_values(groups).into(), values.clone()];
    let mut counts = vec![0; len];
    for row in Groups::of(keys, of_row.len()).firsts {
        counts[of_row[row as usize] as usize] += i64::from(!values.scan(row as usize).is_null());
    }
    counts
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};
    use rowplay_table::{ArrayBuilder, Type};

    use super::*;

    const KINDS: [(Type, &str, bool); 5] = [
        (Type::Integer, "-?[0-9]{1,11}", true),
        (Type::DECIMAL, "-?[0-9]{1,9}\\.[0-9]{2}", true),
        (Type::Integer, "-?[0-9]{1,18}", false),
        (Type::DECIMAL, "[0-9]\\.[05]0?", false),
        (Type::DECIMAL, "1|18446744073709551617", false),
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn quick_totals_are_those_of_the_decimals(
            (ty, is_quick, rows) in select(&KINDS[..]).prop_flat_map(|(ty, pattern, is_quick)| {
                (Just(ty), Just(is_quick), vec((option::weighted(0.8, pattern), 0..4_u32), 9))
            })
        ) {
            let mut values = ArrayBuilder::new(ty);
            for (cell, _) in &rows {
                values.push(cell.as_deref().map_or(Value::Null, Value::text)).unwrap();
            }
            let (values, of_row) = (values.finish().into(), Vec::from_iter(rows.iter().map(|it| it.1)));
            for total in [Total::Sum, Total::Least, Total::Greatest] {
                let want = (0..4).map(|group| {
                    let cells = rows.iter().filter(|it| it.1 == group);
                    let numbers = cells.filter_map(|it| Decimal::parse(it.0.as_ref()?));
                    let result = numbers.reduce(|a, b| match total {
                        Total::Sum => a.checked_add(b).unwrap(),
                        Total::Least => a.min(b),
                        Total::Greatest => a.max(b),
                    });
                    result.map_or(String::new(), |it| it.to_string())
                });
                match of_groups(total, &values, &of_row, 4) {
                    Some(got) => prop_assert!(got.iter().map(Value::to_string).eq(want)),
                    None => prop_assert!(!is_quick),
                }
            }
        }
    }
}
