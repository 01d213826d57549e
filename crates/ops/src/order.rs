//! Putting rows in order, and finding out whether they are.

use std::{cmp::Ordering, iter, ops::Range};

use rowplay_table::{Array, Column, Decimal, Timestamp, Value, Values, in_batches};

use crate::{
    fingerprint::time_parts,
    groups::{self, Groups},
    packing::Packing,
    radix,
};

/// One column to sort by.
#[derive(Clone, Debug)]
pub struct Criterion {
    pub column: Column,
    pub descending: bool,
    pub nulls_first: bool,
}

impl Criterion {
    /// With NULL below every value.
    pub fn new(column: &Column, descending: bool) -> Criterion {
        Criterion {
            column: column.clone(),
            descending,
            nulls_first: !descending,
        }
    }

    #[inline]
    pub fn compare(&self, a: &Value, b: &Value) -> Ordering {
        match a.compare(b) {
            Some(order) if self.descending => order.reverse(),
            Some(order) => order,
            None if self.nulls_first => b.is_null().cmp(&a.is_null()),
            None => a.is_null().cmp(&b.is_null()),
        }
    }
}

/// The numbers of `len` rows in sorted order. Ties keep their order.
///
/// Each value is cut into chunks that order as integers. Rows are sorted by their first chunk,
/// and only those that tie go on to the next, so a later column may never be gathered at all.
pub fn sorted(len: usize, criteria: &[Criterion]) -> Vec<u32> {
    sort_each((0..len as u32).collect(), iter::once(0..len), criteria)
}

/// The start of [`sorted`]: at least `count` rows, and all that tie with the last of those.
pub fn sorted_start(len: usize, criteria: &[Criterion], count: usize) -> Vec<u32> {
    let Some(first) = criteria.first().filter(|_| (1..len / 8).contains(&count)) else {
        return sorted(len, criteria);
    };
    let (mut kept, mut last, mut room) = (Vec::new(), u128::MAX, 2 * count);
    let (_, packed) = packed(&criteria[..1], len);
    let code = |row: usize| {
        packed
            .get(row)
            .map_or_else(|| code(first, row, 0), |it| (*it).into())
    };
    in_batches(len, |rows| {
        let coded = rows.map(|row| (code(row), row as u32));
        kept.extend(coded.filter(|(code, _)| *code <= last));
        if kept.len() > room {
            last = kept.select_nth_unstable(count - 1).1.0;
            kept.retain(|(code, _)| *code <= last);
            room = 2 * kept.len();
        }
    });
    let all = iter::once(0..kept.len());
    sort_each(
        kept.into_iter().map(|(_, row)| row).collect(),
        all,
        criteria,
    )
}

/// Sorts each of these ranges of the rows on its own. Ties come by their numbers.
pub fn sort_each(
    mut rows: Vec<u32>,
    ranges: impl IntoIterator<Item = Range<usize>>,
    criteria: &[Criterion],
) -> Vec<u32> {
    let (mut coded, (packing, packed)) = (Vec::<u128>::new(), packed(criteria, rows.len()));
    // Each has the criterion that is next, and the chunk of its values.
    let (width, mut unsorted) = (packing.width(), Vec::new());
    for range in ranges.into_iter().filter(|range| range.len() > 1) {
        let (start, own) = (range.start, &mut rows[range.clone()]);
        if width == 0 || own.len() < radix::FEWEST_ROWS || !own.is_sorted() {
            unsorted.push((range, 0, 0));
            continue;
        }
        let next = if packing.size() > radix::MOST_CODES {
            0
        } else {
            width
        };
        radix::sort(own, &packed, packing.size(), &mut |tied| {
            if next < criteria.len() {
                unsorted.push((start + tied.start..start + tied.end, next, 0));
            }
        });
    }
    while let Some((range, key, depth)) = unsorted.pop() {
        let Some(criterion) = criteria.get(key) else {
            continue;
        };
        let code = |row: &u32| match key < width {
            true => u128::from(packed[*row as usize]) << 32 | u128::from(*row),
            false => code(criterion, *row as usize, depth) << 32 | u128::from(*row),
        };
        coded.clear();
        coded.reserve(range.len());
        let ranged = &rows[range.clone()];
        in_batches(ranged.len(), |batch| {
            coded.extend(ranged[batch].iter().map(code))
        });
        coded.sort_unstable();
        let mut start = range.start;
        for tied in coded.chunk_by(|a, b| a >> 32 == b >> 32) {
            let range = start..start + tied.len();
            start = range.end;
            for (row, code) in rows[range.clone()].iter_mut().zip(tied) {
                *row = *code as u32;
            }
            if tied.len() > 1 {
                unsorted.push(
                    match has_more(&criterion.column.scan(rows[range.start] as usize), depth) {
                        _ if key < width => (range, width, 0),
                        true => (range, key, depth + 1),
                        false => (range, key + 1, 0),
                    },
                );
            }
        }
    }
    rows
}

/// The rows group by group, each group sorted by the criteria.
pub fn sorted_within(groups: &Groups, criteria: impl IntoIterator<Item = Criterion>) -> Vec<u32> {
    let members = groups.members();
    let ranges = (0..groups.len()).map(|group| members.range(group));
    let ranges = Vec::from_iter(ranges.map(|it| it.start as usize..it.end as usize));
    sort_each(members.rows, ranges, &Vec::from_iter(criteria))
}

/// The packing of as many of the first criteria as can be packed, and each row's code. That takes a
/// look at every row, and so is done only if many of them are to be sorted.
fn packed(criteria: &[Criterion], sorted: usize) -> (Packing, Vec<u64>) {
    let (mut packing, mut columns, mut codes) = (Packing::default(), Vec::new(), Vec::new());
    let len = criteria.first().map_or(0, |first| first.column.len());
    if sorted > len / 8 {
        criteria.iter().try_for_each(|it| {
            // Past this size few rows may tie, and then few need their text looked at.
            let column = match it.column.ty().is_text() && packing.size() < len as u64 {
                true => ranks(&it.column)?,
                false => it.column.clone(),
            };
            packing.add(&column, it.descending, it.nulls_first)?;
            columns.push(column);
            Some(())
        });
    }
    let arrays = packing.arrays(&columns).unwrap_or_default();
    if !arrays.is_empty() {
        codes.reserve(len);
        in_batches(len, |rows| codes.extend(packing.codes(&arrays, rows)));
    }
    (packing, codes)
}

/// Numbers that order as the values do, if those repeat enough that it pays to sort each only once.
fn ranks(column: &Column) -> Option<Column> {
    let (groups, nulls) = (
        Groups::of_repeated_text(column)?,
        column.array()?.null_flags(),
    );
    let values = column.take(&groups.firsts.into());
    let order = sorted(values.len(), &[Criterion::new(&values, false)]);
    let ranks = groups::scatter(order.len(), order.into_iter().zip(0..));
    let ranks = groups
        .of_row
        .iter()
        .map(|it| ranks.as_slice()[*it as usize].into());
    Some(Array::new(Values::Integer(ranks.collect()), nulls.to_vec()).into())
}

const CHUNK_BITS: u32 = 95;
const TEXT_CHUNK: usize = 11;

/// A chunk of the row's value, under a bit that sets NULLs apart.
fn code(criterion: &Criterion, row: usize, depth: usize) -> u128 {
    let value = criterion.column.scan(row);
    let last = u128::from(value.is_null() != criterion.nulls_first) << CHUNK_BITS;
    let flip = if criterion.descending {
        (1 << CHUNK_BITS) - 1
    } else {
        0
    };
    last | (chunk(&value, depth) ^ flip)
}

fn chunk(value: &Value, depth: usize) -> u128 {
    match value {
        Value::Null => 0,
        Value::Boolean(truth) => u128::from(*truth),
        Value::Integer(integer) => (integer.cast_unsigned() ^ 1 << 63).into(),
        Value::Decimal(decimal) => decimal_chunk(*decimal, depth),
        Value::Float(float) => {
            let bits = (float + 0.0).to_bits();
            (if *float < 0.0 { !bits } else { bits | 1 << 63 }).into()
        }
        Value::Date(date) => time_chunk((*date).into()),
        Value::Timestamp(time) => time_chunk(*time),
        Value::Text(text) => {
            let rest = text
                .as_bytes()
                .get(depth * TEXT_CHUNK..)
                .unwrap_or_default();
            let (mut bytes, taken) = ([0; 16], rest.len().min(TEXT_CHUNK));
            bytes[..taken].copy_from_slice(&rest[..taken]);
            // The length tells "a" from "a\0", and whether more follows.
            u128::from_be_bytes(bytes) >> 36 | rest.len().min(TEXT_CHUNK + 1) as u128
        }
    }
}

fn has_more(value: &Value, depth: usize) -> bool {
    match value {
        Value::Text(text) => text.len() > (depth + 1) * TEXT_CHUNK,
        Value::Decimal(_) => depth == 0,
        _ => false,
    }
}

/// First the sign, the exponent and the top half of the digits, then the bottom half.
fn decimal_chunk(decimal: Decimal, depth: usize) -> u128 {
    const ZERO: u128 = 1 << 80;
    let digits = decimal.digits();
    let mantissa = decimal.padded_digits();
    let exponent = u128::from(digits + Decimal::MAX_DIGITS - decimal.scale());
    let size = match depth {
        0 => exponent << 64 | mantissa >> 64,
        _ => u128::from(mantissa as u64),
    };
    match decimal.units().cmp(&0) {
        Ordering::Less => ZERO - size,
        Ordering::Equal => ZERO,
        Ordering::Greater => ZERO + size,
    }
}

fn time_chunk(time: Timestamp) -> u128 {
    let (seconds, nanoseconds) = time_parts(time);
    u128::from(seconds) << 32 | u128::from(nanoseconds)
}

/// Checks that rows are in the criteria's order, with each column's NULLs either all first or all
/// last. Gives, per column, whether they are first, where the rows tell; or else the first row
/// that is out of order.
pub fn null_places(len: usize, criteria: &[Criterion]) -> Result<Vec<Option<bool>>, usize> {
    let mut nulls_first = vec![None; criteria.len()];
    for row in 1..len {
        for (key, Criterion { column, .. }) in criteria.iter().enumerate() {
            let (before, here) = (column.scan(row - 1), column.scan(row));
            let order = if before.is_null() == here.is_null() {
                criteria[key].compare(&before, &here)
            } else if *nulls_first[key].get_or_insert(before.is_null()) == before.is_null() {
                Ordering::Less
            } else {
                Ordering::Greater
            };
            match order {
                Ordering::Less => break,
                Ordering::Equal => {}
                Ordering::Greater => return Err(row),
            }
        }
    }
    Ok(nulls_first)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use rowplay_table::{ArrayBuilder, Type};

    use super::*;

    fn column(len: usize) -> impl Strategy<Value = Criterion> {
        let spelling = prop_oneof![
            Just((Type::Integer, "-?[0-2]|-?9[0-9]{17}")),
            Just((
                Type::DECIMAL,
                "-?[0-2]0?\\.[01]{0,3}|-?1{25}\\.[01]{1,9}|0\\.0{37}[01]"
            )),
            Just((Type::Float, "-?[0-2](e-?[1-9]0)?")),
            Just((Type::TEXT, "(a{10}|a{21})?[aé\\x00]{0,3}")),
            Just((Type::Integer, "-?[0-2]|[12]0{11}[0-2]")),
            Just((Type::Timestamp, "[19]999-[01]1-[02]1( [02]3:[05]9:5[89])?")),
            Just((Type::Boolean, "true|false")),
            Just((
                Type::Timestamp,
                "[19]999-[01]1-[02]1( [02]3:59:59(\\.[19]{9})?)?"
            )),
        ];
        spelling.prop_flat_map(move |(ty, pattern)| {
            let cells = prop::collection::vec(prop::option::weighted(0.8, pattern), len);
            (cells, any::<[bool; 2]>()).prop_map(move |(cells, [descending, nulls_first])| {
                let mut values = ArrayBuilder::new(ty);
                for cell in cells {
                    values.push(cell.map_or(Value::Null, Value::text)).unwrap();
                }
                Criterion {
                    column: values.finish().into(),
                    descending,
                    nulls_first,
                }
            })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 100,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn chunks_order_as_values_do(
            mut criteria in prop::collection::vec(column(30), 1..4),
            // Many rows are sorted in other ways.
            len in prop_oneof![Just(30), Just(1500_usize)],
        ) {
            let rows = (0..len as u32).map(|row| row * 7 % 31 % 30).collect();
            criteria.iter_mut().for_each(|it| it.column = it.column.take(&rows));
            let mut want: Vec<u32> = (0..len as u32).collect();
            want.sort_by(|a, b| {
                let compare = |key: &Criterion| {
                    key.compare(&key.column.get(*a as usize), &key.column.get(*b as usize))
                };
                criteria.iter().map(compare).fold(Ordering::Equal, Ordering::then)
            });
            prop_assert_eq!(sorted(len, &criteria), want);
        }
    }
}
