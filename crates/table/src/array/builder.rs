//! Making an array.

use std::rc::Rc;

use super::{Array, Texts, Values};
use crate::{
    Date, Decimal, MAX_TEXT_BYTES, Timestamp, Type, Value,
    memory::{self, Charge},
};

/// Builds an [`Array`] a value at a time.
#[derive(Debug)]
pub struct ArrayBuilder {
    ty: Type,
    array: Array,
    text: String,
    for_text: Charge,
}

impl ArrayBuilder {
    /// The most text in one column, in bytes.
    const MAX_COLUMN_TEXT: usize = 1 << 30;

    pub fn new(ty: Type) -> ArrayBuilder {
        ArrayBuilder::with_capacity(ty, 0)
    }

    pub fn with_capacity(ty: Type, rows: usize) -> ArrayBuilder {
        let values = match ty {
            Type::Null => Values::Null(0),
            Type::Boolean => Values::Boolean(Vec::with_capacity(rows)),
            Type::Integer => Values::Integer(Vec::with_capacity(rows)),
            Type::Decimal(_) => Values::Decimal(Vec::with_capacity(rows)),
            Type::Float => Values::Float(Vec::with_capacity(rows)),
            Type::Date => Values::Date(Vec::with_capacity(rows)),
            Type::Timestamp => Values::Timestamp(Vec::with_capacity(rows)),
            Type::Text(_) => Values::Text(Texts {
                all: Rc::default(),
                spans: Vec::with_capacity(rows),
            }),
        };
        let (array, text) = (Array::from_values(values), String::new());
        ArrayBuilder {
            ty,
            array,
            text,
            for_text: Charge::default(),
        }
    }

    /// Adds the value, [converted](Value::convert) to the column's type. After an error nothing
    /// was added.
    #[inline(always)]
    pub fn push(&mut self, value: Value) -> Result<(), String> {
        match (self.ty, &value) {
            (Type::TEXT, Value::Text(text)) => self.push_text(text),
            (Type::Integer, Value::Integer(_))
            | (Type::DECIMAL, Value::Decimal(_))
            | (Type::Date, Value::Date(_))
            | (Type::Boolean, Value::Boolean(_))
            | (Type::Float, Value::Float(_))
            | (Type::Timestamp, Value::Timestamp(_))
            | (_, Value::Null) => self.push_as_it_is(&value),
            (Type::Decimal(Some((precision, scale))), Value::Decimal(it))
                if it.scale() == scale && it.digits() <= precision =>
            {
                self.push_as_it_is(&value)
            }
            _ => self.push_converted(value),
        }
    }

    #[inline(never)]
    fn push_converted(&mut self, value: Value) -> Result<(), String> {
        self.push_as_it_is(&value.convert(self.ty)?)
    }

    #[inline(always)]
    fn push_as_it_is(&mut self, value: &Value) -> Result<(), String> {
        match (&mut self.array.values, value) {
            (Values::Boolean(values), Value::Boolean(value)) => values.push(*value),
            (Values::Integer(values), Value::Integer(value)) => values.push(*value),
            (Values::Decimal(values), Value::Decimal(value)) => values.push(*value),
            (Values::Float(values), Value::Float(value)) => values.push(*value),
            (Values::Date(values), Value::Date(value)) => values.push(*value),
            (Values::Timestamp(values), Value::Timestamp(value)) => values.push(*value),
            (_, Value::Text(text)) => return self.push_text(text),
            _ => self.push_null(),
        }
        Ok(())
    }

    /// As [`ArrayBuilder::push`], for a column of text of any length.
    #[inline]
    pub fn push_text(&mut self, text: &str) -> Result<(), String> {
        let start = self.text.len();
        Self::allow_value(text)?;
        Self::allow_text(start + text.len())?;
        self.for_text.cover(start + text.len())?;
        if let Values::Text(texts) = &mut self.array.values {
            self.text.push_str(text);
            texts.spans.push((start as u32, self.text.len() as u32));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn allow_value(text: &str) -> Result<(), String> {
        match text.len() > MAX_TEXT_BYTES {
            true => Err("a text value may hold at most 16 MB".into()),
            false => Ok(()),
        }
    }

    #[inline]
    pub(super) fn allow_text(bytes: usize) -> Result<(), String> {
        match bytes > Self::MAX_COLUMN_TEXT {
            true => Err("a column may hold at most 1 GB of text".into()),
            false => Ok(()),
        }
    }

    pub fn push_null(&mut self) {
        let row = self.array.len();
        match &mut self.array.values {
            Values::Null(len) => return *len += 1,
            Values::Boolean(values) => values.push(false),
            Values::Integer(values) => values.push(0),
            Values::Decimal(values) => values.push(Decimal::default()),
            Values::Float(values) => values.push(0.0),
            Values::Text(texts) => texts
                .spans
                .push((self.text.len() as u32, self.text.len() as u32)),
            Values::Date(values) => values.push(Date::default()),
            Values::Timestamp(values) => values.push(Timestamp::default()),
        }
        if self.array.nulls.len() < row {
            self.array.nulls.resize(row, false);
        }
        self.array.nulls.push(true);
    }

    /// As [`ArrayBuilder::push`] of each value.
    pub fn extend(&mut self, more: &Array) -> Result<(), String> {
        let len = self.array.len();
        match (self.ty, &mut self.array.values, &more.values) {
            (_, Values::Null(len), Values::Null(more)) => *len += more,
            (_, Values::Integer(values), Values::Integer(more)) => values.extend(more),
            (_, Values::Date(values), Values::Date(more)) => values.extend(more),
            (_, Values::Timestamp(values), Values::Timestamp(more)) => values.extend(more),
            (_, Values::Boolean(values), Values::Boolean(more)) => values.extend(more),
            (Type::DECIMAL, Values::Decimal(values), Values::Decimal(more)) => values.extend(more),
            (Type::TEXT, _, Values::Text(texts))
                if texts.is_whole()
                    && self.text.len() + texts.all.len() <= Self::MAX_COLUMN_TEXT =>
            {
                return self.extend_with_texts(&texts.all, &texts.spans, &more.nulls);
            }
            _ => return more.iter().try_for_each(|value| self.push(value)),
        }
        self.flag_nulls(len, &more.nulls);
        Ok(())
    }

    /// Adds texts that follow one another in `all`, and fit the column's type. `nulls` has a flag
    /// for each, or none.
    pub fn extend_with_texts(
        &mut self,
        all: &str,
        spans: &[(u32, u32)],
        nulls: &[bool],
    ) -> Result<(), String> {
        let (len, shift) = (self.len(), self.text.len() as u32);
        Self::allow_text(self.text.len() + all.len())?;
        self.for_text.cover(self.text.len() + all.len())?;
        if let Values::Text(texts) = &mut self.array.values {
            let shifted = |(start, end): &(u32, u32)| (start + shift, end + shift);
            texts.spans.extend(spans.iter().map(shifted));
            self.text.push_str(all);
        }
        self.flag_nulls(len, nulls);
        Ok(())
    }

    fn flag_nulls(&mut self, from: usize, nulls: &[bool]) {
        if !nulls.is_empty() {
            self.array.nulls.resize(from, false);
            self.array.nulls.extend(nulls);
        }
    }

    /// Makes room for about so many times its text, so that it need not be moved as it grows.
    pub(crate) fn expect_text(&mut self, times: f64) {
        let bytes = (self.text.len() as f64 * times) as usize;
        if memory::has_room(bytes) {
            _ = self.text.try_reserve_exact(bytes);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.array.len()
    }

    /// How many bytes of text it holds.
    #[inline]
    pub fn text_bytes(&self) -> usize {
        self.text.len()
    }

    /// Forgets all but the first `len` values.
    pub fn truncate(&mut self, len: usize) {
        self.array.truncate(len);
        if let Values::Text(texts) = &self.array.values {
            let end = texts.spans.last().map_or(0, |(_, end)| *end);
            self.text.truncate(end as usize);
        }
    }

    pub fn finish(mut self) -> Array {
        if !self.array.nulls.is_empty() {
            self.array.nulls.resize(self.array.len(), false);
        }
        if let Values::Text(texts) = &mut self.array.values {
            self.text.shrink_to_fit();
            texts.all = Rc::new(self.text);
        }
        self.array
    }
}
