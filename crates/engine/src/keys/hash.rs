//! Hashes that are the same for keys that are the same, whatever their types.

use std::ops::Range;

use rowplay_table::{Array, BATCH_ROWS, Column, Decimal, HEAD_BYTES, Value, Values, head};

use crate::order::time_parts;

/// How to hash a number that has more digits than a float does.
#[derive(Clone, Copy, PartialEq)]
pub enum Numbers {
    /// By all its digits. Otherwise a thousand long IDs in a row would share one hash.
    Exact,
    /// As the nearest float, which counts as equal to it.
    Rounded,
}

/// Below this, every integer is a float.
const FLOAT_LIMIT: u64 = 1 << f64::MANTISSA_DIGITS;

pub fn hash<'a>(key: impl Iterator<Item = Value<'a>>, numbers: Numbers) -> u64 {
    key.fold(0, |hash, value| mix_value(hash, &value, numbers))
}

/// The low half of the [`hash`] of each row in a batch.
#[inline(never)]
pub fn of_rows(keys: &[Column], rows: Range<usize>, numbers: Numbers) -> [u32; BATCH_ROWS] {
    let mut hashes = [0; BATCH_ROWS];
    for key in keys {
        let (hashes, rows) = (&mut hashes, rows.clone());
        match key.array().map(|array| (array, array.values())) {
            Some((array, Values::Integer(integers))) => {
                mix_each(hashes, array, rows, |hash, row| {
                    mix_integer(hash, integers[row], numbers)
                });
            }
            Some((array, Values::Text(texts))) => {
                mix_each(hashes, array, rows, |hash, row| match texts.len_of(row) {
                    len @ ..=HEAD_BYTES => mix_piece(hash, len, texts.head(row)),
                    _ => mix_text(hash, texts.get(row)),
                })
            }
            _ => {
                for (hash, row) in hashes.iter_mut().zip(rows) {
                    *hash = mix_value(*hash, &key.scan(row), numbers);
                }
            }
        }
    }
    hashes.map(|hash| hash as u32)
}

#[inline(never)]
fn mix_each(
    hashes: &mut [u64],
    array: &Array,
    rows: Range<usize>,
    mix_row: impl Fn(u64, usize) -> u64,
) {
    let has_nulls = array.has_nulls();
    for (hash, row) in hashes.iter_mut().zip(rows) {
        *hash = match has_nulls && array.is_null(row) {
            true => mix_null(*hash),
            false => mix_row(*hash, row),
        };
    }
}

fn mix_value(hash: u64, value: &Value, numbers: Numbers) -> u64 {
    let mix_time = |(seconds, nanoseconds): (u64, u32)| mix(mix(hash, seconds), nanoseconds.into());
    match *value {
        Value::Null => mix_null(hash),
        Value::Boolean(truth) => mix(hash, truth.into()),
        Value::Integer(integer) => mix_integer(hash, integer, numbers),
        Value::Decimal(decimal) => mix_decimal(hash, decimal, numbers),
        Value::Float(float) => mix_float(hash, float),
        Value::Text(ref text) => mix_text(hash, text),
        Value::Date(date) => mix_time(time_parts(date.into())),
        Value::Timestamp(time) => mix_time(time_parts(time)),
    }
}

#[inline]
fn mix_null(hash: u64) -> u64 {
    mix(hash, 2)
}

#[inline]
fn mix_integer(hash: u64, integer: i64, numbers: Numbers) -> u64 {
    match integer.unsigned_abs() {
        ..FLOAT_LIMIT => mix_float(hash, integer as f64),
        _ => mix_decimal(hash, integer.into(), numbers),
    }
}

#[inline(never)]
fn mix_decimal(hash: u64, decimal: Decimal, numbers: Numbers) -> u64 {
    let is_long = |it: &Decimal| it.units().unsigned_abs() >= u128::from(FLOAT_LIMIT);
    let exact = Some(decimal).filter(|it| numbers == Numbers::Exact && is_long(it));
    match exact.map(Decimal::normalized).filter(is_long) {
        Some(long) => {
            let halves = [long.units() as u64, (long.units() >> 64) as u64];
            mix_piece(hash, long.scale().into(), halves)
        }
        None => mix_float(hash, decimal.to_f64()),
    }
}

/// Adding zero turns -0 into 0.
#[inline]
fn mix_float(hash: u64, float: f64) -> u64 {
    mix(hash, (float + 0.0).to_bits())
}

#[inline(never)]
fn mix_text(hash: u64, text: &str) -> u64 {
    let (whole, rest) = text
        .as_bytes()
        .split_at(text.len().saturating_sub(1) / HEAD_BYTES * HEAD_BYTES);
    let pieces = whole.chunks(HEAD_BYTES).chain([rest]);
    pieces.fold(hash, |hash, piece| {
        mix_piece(hash, piece.len(), head(piece))
    })
}

#[inline]
fn mix_piece(hash: u64, len: usize, [low, high]: [u64; 2]) -> u64 {
    mix(mix(hash.wrapping_add(len as u64), low), high)
}

/// Needs no 128-bit product, which wasm lacks.
#[inline]
fn mix(hash: u64, word: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let fold = |bits: u64| bits ^ bits >> 32;
    fold(fold(hash.wrapping_add(GOLDEN_RATIO) ^ word).wrapping_mul(GOLDEN_RATIO))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn long_numbers_in_a_row_have_hashes_of_their_own() {
        let integer = |n: i64| Value::Integer(i64::MAX - n);
        let decimal = |n: i64| Value::Decimal(Decimal::new((1 << 70) + i128::from(n), 0).unwrap());
        let ids = (0..500).flat_map(|n| [integer(n), decimal(n)]);
        let hashes: HashSet<_> = ids
            .map(|id| hash([id].into_iter(), Numbers::Exact))
            .collect();
        assert_eq!(hashes.len(), 1000);
    }
}
