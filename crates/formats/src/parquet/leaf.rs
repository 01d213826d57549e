//! One stored column of a row group, an entry at a time.

use parquet::{
    basic::Type as Physical,
    column::reader::ColumnReaderImpl,
    data_type::{
        BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
        Int64Type, Int96, Int96Type,
    },
    errors::Result,
    schema::types::ColumnDescPtr,
};
use rowplay_table::{ArrayBuilder, MAX_TEXT_BYTES, Type, Value};

use super::{
    meaning::{DAY, Meaning, Stored},
    pages::{Pages, wrong},
};

pub struct Leaf {
    batches: Box<dyn Batches>,
    column: ColumnDescPtr,
    meaning: Meaning,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    /// How many entries the batch has, the next of them, and the next of its values.
    len: usize,
    entry: usize,
    value: usize,
}

impl Leaf {
    pub fn new(column: ColumnDescPtr, pages: Pages) -> Leaf {
        let own = column.clone();
        let batches = match column.physical_type() {
            Physical::BOOLEAN => typed::<BoolType>(own, pages, |it| Stored::Boolean(*it)),
            Physical::INT32 => typed::<Int32Type>(own, pages, |it| Stored::Integer((*it).into())),
            Physical::INT64 => typed::<Int64Type>(own, pages, |it| Stored::Integer((*it).into())),
            Physical::INT96 => {
                typed::<Int96Type>(own, pages, |it| Stored::Integer(nanoseconds(it)))
            }
            // By way of its digits, so that 1.1 does not become 1.10000002384186.
            Physical::FLOAT => typed::<FloatType>(own, pages, |it| {
                Stored::Float(format!("{it:e}").parse().unwrap_or(f64::NAN))
            }),
            Physical::DOUBLE => typed::<DoubleType>(own, pages, |it| Stored::Float(*it)),
            Physical::BYTE_ARRAY => {
                typed::<ByteArrayType>(own, pages, |it| Stored::Bytes(it.data()))
            }
            Physical::FIXED_LEN_BYTE_ARRAY => {
                typed::<FixedLenByteArrayType>(own, pages, |it| Stored::Bytes(it.data()))
            }
        };
        let (meaning, definitions, repetitions) = (Meaning::of(&column), Vec::new(), Vec::new());
        Leaf {
            batches,
            column,
            meaning,
            definitions,
            repetitions,
            len: 0,
            entry: 0,
            value: 0,
        }
    }

    /// The definition and repetition levels of the next entry, if there is one.
    pub fn peek(&mut self) -> Result<Option<(i16, i16)>> {
        if self.entry == self.len {
            self.definitions.clear();
            self.repetitions.clear();
            (self.entry, self.value) = (0, 0);
            self.len = self
                .batches
                .read(&mut self.definitions, &mut self.repetitions)?;
        }
        let level = |levels: &[i16]| levels.get(self.entry).copied().unwrap_or(0);
        Ok((self.len > 0).then(|| (level(&self.definitions), level(&self.repetitions))))
    }

    /// The next entry's value, or a word for it if no type holds it.
    pub fn take(&mut self) -> Result<Result<Value<'_>, &'static str>> {
        let ended = || wrong("a column has too few values");
        let (definition, _) = self.peek()?.ok_or_else(ended)?;
        self.entry += 1;
        if definition != self.column.max_def_level() {
            return Ok(Ok(Value::Null));
        }
        self.value += 1;
        Ok(self
            .meaning
            .value(self.batches.get(self.value - 1).ok_or_else(ended)?))
    }

    /// The quick path: pushes at most so many entries of one batch, and gives their number. It
    /// stops before any that no type holds, or that is refused.
    pub fn take_usual(&mut self, most: usize, builder: &mut ArrayBuilder) -> Result<usize> {
        self.peek()?;
        let entries = self.entry..self.len.min(self.entry + most);
        let levels = self.definitions.get(entries.clone()).unwrap_or_default();
        let batch = Entries {
            len: entries.len(),
            levels,
            defined: self.column.max_def_level(),
            meaning: self.meaning,
        };
        let taken = self.batches.push(batch, &mut self.value, builder);
        self.entry += taken;
        Ok(taken)
    }
}

/// Since 1970, from those of the day and the Julian day.
fn nanoseconds(time: &Int96) -> i128 {
    let [low, high, day] = [0, 1, 2].map(|at| time.data()[at]);
    (i128::from(day as i32) - 2_440_588) * DAY + (i128::from(high as i32) << 32 | i128::from(low))
}

/// Some of a batch, with their definition levels, if the column has any.
struct Entries<'a> {
    len: usize,
    levels: &'a [i16],
    defined: i16,
    meaning: Meaning,
}

impl Entries<'_> {
    #[inline]
    fn is_null(&self, entry: usize) -> bool {
        self.levels.get(entry).is_some_and(|it| *it != self.defined)
    }
}

trait Batches {
    /// Gives the number of entries.
    fn read(&mut self, definitions: &mut Vec<i16>, repetitions: &mut Vec<i16>) -> Result<usize>;

    fn get(&self, value: usize) -> Option<Stored<'_>>;

    /// Gives the number of entries that were pushed, and moves `value` past theirs.
    fn push(&self, entries: Entries, value: &mut usize, builder: &mut ArrayBuilder) -> usize;
}

struct Typed<T: DataType, F> {
    reader: ColumnReaderImpl<T>,
    values: Vec<T::T>,
    stored: F,
}

fn typed<T: DataType>(
    column: ColumnDescPtr,
    pages: Pages,
    stored: impl Fn(&T::T) -> Stored + 'static,
) -> Box<dyn Batches> {
    Box::new(Typed {
        reader: ColumnReaderImpl::<T>::new(column, Box::new(pages)),
        values: Vec::new(),
        stored,
    })
}

impl<T: DataType, F: Fn(&T::T) -> Stored> Typed<T, F> {
    /// Pushes all the entries, if they are text, and gives the number of their values. Bytes are
    /// checked far more quickly together.
    fn push_texts(
        &self,
        entries: &Entries,
        first: usize,
        builder: &mut ArrayBuilder,
    ) -> Option<usize> {
        let nulls = Vec::from_iter((0..entries.len).map(|entry| entries.is_null(entry)));
        let (mut all, mut spans, mut next) = (Vec::new(), Vec::with_capacity(nulls.len()), first);
        for is_null in &nulls {
            let start = all.len() as u32;
            if !is_null {
                let Stored::Bytes(bytes) = self.get(next)? else {
                    return None;
                };
                (all.len() + bytes.len() <= MAX_TEXT_BYTES)
                    .then(|| all.extend_from_slice(bytes))?;
                next += 1;
            }
            spans.push((start, all.len() as u32));
        }
        let all = simdutf8::basic::from_utf8(&all).ok()?;
        let are_whole = spans
            .iter()
            .all(|(start, _)| all.is_char_boundary(*start as usize));
        let nulls = if next - first < nulls.len() {
            &nulls[..]
        } else {
            &[]
        };
        are_whole.then(|| builder.extend_with_texts(all, &spans, nulls).ok())??;
        Some(next - first)
    }
}

impl<T: DataType, F: Fn(&T::T) -> Stored> Batches for Typed<T, F> {
    fn read(&mut self, definitions: &mut Vec<i16>, repetitions: &mut Vec<i16>) -> Result<usize> {
        self.values.clear();
        Ok(self
            .reader
            .read_records(256, Some(definitions), Some(repetitions), &mut self.values)?
            .2)
    }

    fn get(&self, value: usize) -> Option<Stored<'_>> {
        self.values.get(value).map(&self.stored)
    }

    fn push(&self, entries: Entries, value: &mut usize, builder: &mut ArrayBuilder) -> usize {
        if matches!(entries.meaning, Meaning::Plain(Type::TEXT))
            && let Some(count) = self.push_texts(&entries, *value, builder)
        {
            *value += count;
            return entries.len;
        }
        for entry in 0..entries.len {
            if entries.is_null(entry) {
                builder.push_null();
                continue;
            }
            let meant = self.get(*value).map(|it| entries.meaning.value(it));
            if !meant.is_some_and(|it| it.is_ok_and(|it| builder.push(it).is_ok())) {
                return entry;
            }
            *value += 1;
        }
        entries.len
    }
}
