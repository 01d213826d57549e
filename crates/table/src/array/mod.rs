//! A column's values, side by side in memory.

mod builder;
mod edit;

use std::{ops::Range, rc::Rc};

pub use builder::ArrayBuilder;

use crate::{Date, Decimal, MAX_TEXT_BYTES, RowIndex, Timestamp, Type, Value, try_in_batches};

/// Values of one type, any of which may be NULL.
#[derive(Clone, Debug)]
pub struct Array {
    values: Values,
    /// True where the row is NULL. Empty when none is.
    nulls: Vec<bool>,
}

/// An array's values by type. A NULL row holds a placeholder, which for text is empty.
#[derive(Clone, Debug)]
pub enum Values {
    /// This many rows, all NULL.
    Null(usize),
    Boolean(Vec<bool>),
    Integer(Vec<i64>),
    Decimal(Vec<Decimal>),
    Float(Vec<f64>),
    Text(Texts),
    Date(Vec<Date>),
    Timestamp(Vec<Timestamp>),
}

/// Pieces of one string. Arrays gathered from this one share the string.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    all: Rc<String>,
    spans: Vec<(u32, u32)>,
}

impl Texts {
    #[inline]
    pub fn get(&self, row: usize) -> &str {
        let (start, end) = self.spans[row];
        &self.all[start as usize..end as usize]
    }

    /// The length in bytes, found without a look at the text.
    #[inline]
    pub fn len_of(&self, row: usize) -> usize {
        let (start, end) = self.spans[row];
        (end - start) as usize
    }

    /// The row's text and whatever follows it, for a caller that reads whole words.
    #[inline]
    pub(crate) fn bytes_from(&self, row: usize) -> &[u8] {
        &self.all.as_bytes()[self.spans[row].0 as usize..]
    }

    /// Brings these rows' texts into the processor's cache. In so short a loop, the waits overlap.
    pub fn prefetch(&self, rows: Range<usize>) {
        let bytes = self.all.as_bytes();
        let ends = |&(start, end): &(u32, u32)| {
            let byte = |at: u32| bytes.get(at as usize).copied().unwrap_or(0);
            byte(start) ^ byte(end)
        };
        std::hint::black_box(
            self.spans[rows]
                .iter()
                .map(ends)
                .fold(0, |all, it| all ^ it),
        );
    }

    /// Whether the pieces are the whole string, in order.
    fn is_whole(&self) -> bool {
        let follow = |at, &(start, end): &(u32, u32)| (at == start).then_some(end);
        self.spans.iter().try_fold(0, follow) == Some(self.all.len() as u32)
    }

    /// As [`head`] of the row's text, but with no branch on its length, which is hard to predict.
    #[inline(always)]
    pub fn head(&self, row: usize) -> [u64; 2] {
        const MASKS: [[u64; 2]; HEAD_BYTES + 1] = {
            let mut masks = [[0; 2]; HEAD_BYTES + 1];
            let mut len = 1;
            while len <= HEAD_BYTES {
                let mask = u128::MAX >> (8 * (HEAD_BYTES - len));
                masks[len] = [mask as u64, (mask >> 64) as u64];
                len += 1;
            }
            masks
        };
        let rest = self.all.as_bytes().get(self.spans[row].0 as usize..);
        let Some(bytes) = rest.and_then(<[u8]>::first_chunk) else {
            return head(self.get(row).as_bytes());
        };
        let ([low, high], mask) = (words(*bytes), MASKS[self.len_of(row).min(HEAD_BYTES)]);
        [low & mask[0], high & mask[1]]
    }
}

pub const HEAD_BYTES: usize = 16;

/// The first [`HEAD_BYTES`] as numbers, padded with zeros.
#[inline(never)]
pub fn head(text: &[u8]) -> [u64; 2] {
    let (mut bytes, len) = ([0; HEAD_BYTES], text.len().min(HEAD_BYTES));
    bytes[..len].copy_from_slice(&text[..len]);
    words(bytes)
}

#[inline(always)]
fn words(bytes: [u8; HEAD_BYTES]) -> [u64; 2] {
    let both = u128::from_le_bytes(bytes);
    [both as u64, (both >> 64) as u64]
}

impl Array {
    pub fn nulls(len: usize) -> Array {
        let (values, nulls) = (Values::Null(len), Vec::new());
        Array { values, nulls }
    }

    /// `nulls` has a flag for each value, or none.
    pub fn new(values: Values, nulls: Vec<bool>) -> Array {
        Array { values, nulls }
    }

    /// An array with no NULL in it.
    pub fn from_values(values: Values) -> Array {
        let nulls = Vec::new();
        Array { values, nulls }
    }

    /// For each row, the texts of all the parts that are not NULL, if any is. `None` unless the
    /// parts are text, and come to at most `limit` bytes.
    pub fn joined(parts: &[Array], limit: usize) -> Option<Array> {
        let texts = parts.iter().map(|part| match &part.values {
            Values::Text(texts) => Some(texts),
            _ => None,
        });
        let (texts, len): (Vec<_>, _) = (texts.collect::<Option<_>>()?, parts.first()?.len());
        let (mut all, mut spans) = (String::new(), Vec::with_capacity(len));
        for row in 0..len {
            let start = all.len() as u32;
            for part in &texts {
                if all.len() + part.len_of(row) > limit.min(MAX_TEXT_BYTES) {
                    return None;
                }
                all.push_str(part.get(row));
            }
            spans.push((start, all.len() as u32));
        }
        let is_null = |row| parts.iter().all(|part| part.is_null(row));
        let has_nulls = parts.iter().all(|part| !part.nulls.is_empty());
        Some(Array {
            values: Values::Text(Texts {
                all: all.into(),
                spans,
            }),
            nulls: (0..if has_nulls { len } else { 0 }).map(is_null).collect(),
        })
    }

    /// With NULL also where `other` has it.
    pub fn with_nulls_of(mut self, other: &Array) -> Array {
        if let Values::Null(len) = other.values {
            self.nulls = vec![true; len];
        }
        self.nulls
            .resize(self.nulls.len().max(other.nulls.len()), false);
        for (own, other) in self.nulls.iter_mut().zip(&other.nulls) {
            *own |= other;
        }
        self
    }

    #[inline]
    pub fn values(&self) -> &Values {
        &self.values
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.values {
            Values::Null(len) => *len,
            Values::Boolean(values) => values.len(),
            Values::Integer(values) => values.len(),
            Values::Decimal(values) => values.len(),
            Values::Float(values) => values.len(),
            Values::Text(texts) => texts.spans.len(),
            Values::Date(values) => values.len(),
            Values::Timestamp(values) => values.len(),
        }
    }

    /// Without a length or a precision.
    pub(crate) fn ty(&self) -> Type {
        match self.values {
            Values::Null(_) => Type::Null,
            Values::Boolean(_) => Type::Boolean,
            Values::Integer(_) => Type::Integer,
            Values::Decimal(_) => Type::DECIMAL,
            Values::Float(_) => Type::Float,
            Values::Text(_) => Type::TEXT,
            Values::Date(_) => Type::Date,
            Values::Timestamp(_) => Type::Timestamp,
        }
    }

    /// The bytes that it holds, without its text.
    pub(crate) fn size(&self) -> usize {
        let values = match &self.values {
            Values::Null(_) => 0,
            Values::Boolean(values) => size_of_val(&values[..]),
            Values::Integer(values) => size_of_val(&values[..]),
            Values::Decimal(values) => size_of_val(&values[..]),
            Values::Float(values) => size_of_val(&values[..]),
            Values::Text(texts) => size_of_val(&texts.spans[..]),
            Values::Date(values) => size_of_val(&values[..]),
            Values::Timestamp(values) => size_of_val(&values[..]),
        };
        values + self.nulls.len()
    }

    /// The bytes of its text, which arrays gathered from it share.
    pub(crate) fn text_size(&self) -> usize {
        match &self.values {
            Values::Text(texts) => texts.all.len(),
            _ => 0,
        }
    }

    /// True where a value stands for NULL. It may be empty if none does.
    pub fn null_flags(&self) -> &[bool] {
        &self.nulls
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// If not, no row is NULL.
    pub fn has_nulls(&self) -> bool {
        !self.nulls.is_empty() || matches!(self.values, Values::Null(_))
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.get(row) == Some(&true) || matches!(self.values, Values::Null(_))
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Value<'_> {
        match &self.values {
            _ if self.nulls.get(row) == Some(&true) => Value::Null,
            Values::Null(_) => Value::Null,
            Values::Boolean(values) => Value::Boolean(values[row]),
            Values::Integer(values) => Value::Integer(values[row]),
            Values::Decimal(values) => Value::Decimal(values[row]),
            Values::Float(values) => Value::Float(values[row]),
            Values::Text(texts) => Value::text(texts.get(row)),
            Values::Date(values) => Value::Date(values[row]),
            Values::Timestamp(values) => Value::Timestamp(values[row]),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        (0..self.len()).map(|row| self.get(row))
    }

    /// If all its numbers have the same places, and units that fit in 64 bits.
    pub fn common_scale(&self) -> Option<u8> {
        let all = match &self.values {
            Values::Integer(_) => return Some(0),
            Values::Decimal(all) => all,
            _ => return None,
        };
        let scale = all[(0..all.len()).find(|row| !self.is_null(*row))?].scale();
        let is_plain = |it: Decimal| it.scale() == scale && i64::try_from(it.units()).is_ok();
        self.all_or_null(|row| is_plain(all[row])).then_some(scale)
    }

    /// Whether each row that is not NULL passes the test.
    #[inline]
    pub fn all_or_null(&self, test: impl Fn(usize) -> bool) -> bool {
        let passes = |row| test(row) || self.is_null(row);
        try_in_batches(self.len(), &mut |mut rows| {
            rows.all(passes).then_some(()).ok_or(())
        })
        .is_ok()
    }

    /// As [`Array::gather`] of these rows.
    pub fn slice(&self, rows: Range<usize>) -> Array {
        let nulls = self.nulls.get(rows.clone()).unwrap_or_default().to_vec();
        let values = match &self.values {
            Values::Null(_) => Values::Null(rows.len()),
            Values::Boolean(values) => Values::Boolean(values[rows].to_vec()),
            Values::Integer(values) => Values::Integer(values[rows].to_vec()),
            Values::Decimal(values) => Values::Decimal(values[rows].to_vec()),
            Values::Float(values) => Values::Float(values[rows].to_vec()),
            Values::Date(values) => Values::Date(values[rows].to_vec()),
            Values::Timestamp(values) => Values::Timestamp(values[rows].to_vec()),
            Values::Text(texts) => Values::Text(Texts {
                all: texts.all.clone(),
                spans: texts.spans[rows].to_vec(),
            }),
        };
        Array { values, nulls }
    }

    /// These rows, with NULL for [`RowIndex::ABSENT`].
    pub fn gather(&self, rows: &[u32]) -> Array {
        fn pick<T: Copy>(values: &[T], rows: &[u32], absent: T) -> Vec<T> {
            let value = |row: &u32| *values.get(*row as usize).unwrap_or(&absent);
            rows.iter().map(value).collect()
        }
        let values = match &self.values {
            Values::Null(_) => return Array::nulls(rows.len()),
            Values::Boolean(values) => Values::Boolean(pick(values, rows, false)),
            Values::Integer(values) => Values::Integer(pick(values, rows, 0)),
            Values::Decimal(values) => Values::Decimal(pick(values, rows, Decimal::default())),
            Values::Float(values) => Values::Float(pick(values, rows, 0.0)),
            Values::Date(values) => Values::Date(pick(values, rows, Date::default())),
            Values::Timestamp(times) => Values::Timestamp(pick(times, rows, Timestamp::default())),
            Values::Text(texts) => Values::Text(Texts {
                all: texts.all.clone(),
                spans: pick(&texts.spans, rows, (0, 0)),
            }),
        };
        let nulls = if !self.nulls.is_empty() {
            pick(&self.nulls, rows, true)
        } else if rows.contains(&RowIndex::ABSENT) {
            rows.iter().map(|row| *row == RowIndex::ABSENT).collect()
        } else {
            Vec::new()
        };
        Array { values, nulls }
    }
}
