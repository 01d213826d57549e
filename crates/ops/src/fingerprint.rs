//! Fingerprints: two words for any value, which are the same for values that are the same,
//! whatever their types. Most values fit in them whole, so equal fingerprints are proof enough.

use std::ops::Range;

use rowplay_table::{Column, Decimal, HEAD_BYTES, Timestamp, Value, Values, head};

/// The top byte of the second word says what kind of value it is.
#[derive(Clone, Copy, PartialEq)]
pub struct Fingerprint(u64, u64);

/// What to make of a number that has more digits than a float does.
#[derive(Clone, Copy, PartialEq)]
pub enum Numbers {
    /// Keep them all. Otherwise a thousand long IDs in a row would share one hash.
    Exact,
    /// Take the float that equals it, if there is one. Finding out is slow.
    AmongFloats,
}

/// Kinds of value. Those up to [`HEAD_BYTES`] are the lengths of short texts.
const NULL: u64 = 0x20 << 56;
const BOOLEAN: u64 = 0x21 << 56;
const NUMBER: u64 = 0x22 << 56;
const TIME: u64 = 0x23 << 56;
/// A value that does not fit, of which the fingerprint is only a hash.
const LONG: u64 = 0x24 << 56;

/// No two numbers of up to 15 digits are the same float.
const SHORT_NUMBERS: u64 = 10_u64.pow(15);

impl Fingerprint {
    pub fn of(value: &Value, numbers: Numbers) -> Fingerprint {
        let time = |(seconds, nanoseconds): (u64, u32)| {
            Fingerprint(seconds, TIME | u64::from(nanoseconds))
        };
        match *value {
            Value::Null => Fingerprint(0, NULL),
            Value::Boolean(truth) => Fingerprint(truth.into(), BOOLEAN),
            Value::Integer(integer) => Fingerprint::of_integer(integer, numbers),
            Value::Decimal(decimal) => Fingerprint::of_decimal(decimal, numbers),
            Value::Float(float) => Fingerprint::of_float(float),
            Value::Text(ref text) => Fingerprint::of_text(text),
            Value::Date(date) => time(time_parts(date.into())),
            Value::Timestamp(moment) => time(time_parts(moment)),
        }
    }

    /// As [`Fingerprint::of`] each, without making values of the commonest keys.
    #[inline(never)]
    pub fn of_rows(column: &Column, rows: Range<usize>, numbers: Numbers) -> Vec<Fingerprint> {
        let array = column.array();
        let mut fingerprints: Vec<_> = match array.map(|array| array.values()) {
            Some(Values::Integer(integers)) => (integers[rows.clone()].iter())
                .map(|integer| Fingerprint::of_integer(*integer, numbers))
                .collect(),
            Some(Values::Text(texts)) => (rows.clone())
                .map(|row| match texts.len_of(row) {
                    len @ ..HEAD_BYTES => Fingerprint::of_short_text(len, texts.head(row)),
                    _ => Fingerprint::of_text(texts.get(row)),
                })
                .collect(),
            _ => {
                return rows
                    .map(|row| Fingerprint::of(&column.scan(row), numbers))
                    .collect();
            }
        };
        if let Some(array) = array.filter(|array| array.has_nulls()) {
            let nulls = fingerprints
                .iter_mut()
                .zip(rows)
                .filter(|(_, row)| array.is_null(*row));
            nulls.for_each(|(fingerprint, _)| *fingerprint = Fingerprint(0, NULL));
        }
        fingerprints
    }

    /// Whether only values that are the same have this fingerprint.
    #[inline(always)]
    pub fn is_proof(self) -> bool {
        self.1 != LONG
    }

    /// The hash of a key that goes on with this value. It starts from 0.
    #[inline(always)]
    pub fn after(self, hash: u64) -> u64 {
        mix(hash, [self.0, self.1])
    }

    #[inline(always)]
    fn of_integer(integer: i64, numbers: Numbers) -> Fingerprint {
        match integer.unsigned_abs() {
            ..SHORT_NUMBERS => Fingerprint((integer as f64).to_bits(), NUMBER),
            _ => Fingerprint::of_decimal(integer.into(), numbers),
        }
    }

    #[inline(never)]
    fn of_decimal(decimal: Decimal, numbers: Numbers) -> Fingerprint {
        let is_long = |it: &Decimal| it.units().unsigned_abs() >= u128::from(SHORT_NUMBERS);
        let is_no_float = |it: &Decimal| {
            numbers == Numbers::Exact || !same(&Value::Decimal(*it), &Value::Float(it.to_f64()))
        };
        let long = Some(decimal).filter(is_long).map(Decimal::normalized);
        match long.filter(is_long).filter(is_no_float) {
            Some(long) => {
                let halves = [long.units() as u64, (long.units() >> 64) as u64];
                Fingerprint(mix(long.scale().into(), halves), LONG)
            }
            None => Fingerprint::of_float(decimal.to_f64()),
        }
    }

    /// Adding zero turns -0 into 0.
    fn of_float(float: f64) -> Fingerprint {
        Fingerprint((float + 0.0).to_bits(), NUMBER)
    }

    #[inline(never)]
    fn of_text(text: &str) -> Fingerprint {
        let Some(end) = text.as_bytes().last_chunk::<HEAD_BYTES>() else {
            return Fingerprint::of_short_text(text.len(), head(text.as_bytes()));
        };
        let (pieces, rest) = text.as_bytes().as_chunks::<HEAD_BYTES>();
        let mix = |hash, piece: u128| mix(hash, [piece as u64, (piece >> 64) as u64]);
        let pieces = pieces.iter().map(|it| u128::from_le_bytes(*it));
        // The rest is read with what comes before it, which spares a copy.
        let rest = u128::from_le_bytes(*end).checked_shr(8 * (HEAD_BYTES - rest.len()) as u32);
        Fingerprint(pieces.chain(rest).fold(text.len() as u64, mix), LONG)
    }

    #[inline(always)]
    fn of_short_text(len: usize, [low, high]: [u64; 2]) -> Fingerprint {
        Fingerprint(low, high | (len as u64) << 56)
    }
}

/// The same for keys that are the same.
pub fn hash<'a>(key: impl Iterator<Item = Value<'a>>, numbers: Numbers) -> u64 {
    key.fold(0, |hash, value| {
        Fingerprint::of(&value, numbers).after(hash)
    })
}

/// The hash of one number.
#[inline(always)]
pub fn mixed(number: u64) -> u64 {
    mix(0, [number, 0])
}

/// A hash table takes bits from both ends of a hash.
#[inline(always)]
pub fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Needs no 128-bit product, which wasm lacks.
#[inline(always)]
fn mix(hash: u64, words: [u64; 2]) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let stir = |bits: u64| (bits ^ bits >> 32).wrapping_mul(GOLDEN_RATIO);
    let mixed = stir(stir(hash.wrapping_add(GOLDEN_RATIO) ^ words[1]).rotate_left(23) ^ words[0]);
    mixed ^ mixed >> 32
}

/// Whether two values are the same, NULL being the same as NULL.
pub fn same(a: &Value, b: &Value) -> bool {
    match a.compare(b) {
        Some(order) => order.is_eq(),
        None => a.is_null() && b.is_null(),
    }
}

/// A number that grows with each second, and the nanoseconds.
pub fn time_parts(time: Timestamp) -> (u64, u32) {
    let parts = [
        time.month(),
        time.day(),
        time.hour(),
        time.minute(),
        time.second(),
    ];
    let seconds = parts
        .iter()
        .fold(time.year() as u64, |all, part| all << 6 | *part as u64);
    (seconds, time.subsec_nanosecond() as u32)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn keys_in_a_row_have_hashes_of_their_own() {
        let long = |n: i64| Decimal::new((1 << 70) + i128::from(n), 0).unwrap();
        let keys = |n: i64| {
            let texts = [format!("{n:15}"), format!("{n:<40}")].map(Value::text);
            let integers = [n, i64::MAX - n].map(Value::Integer);
            texts
                .into_iter()
                .chain(integers)
                .chain([Value::Decimal(long(n))])
        };
        let low_half = |key| hash([key].into_iter(), Numbers::Exact) as u32;
        let hashes: HashSet<_> = (0..1000).flat_map(keys).map(low_half).collect();
        assert_eq!(hashes.len(), 5000);
    }
}
