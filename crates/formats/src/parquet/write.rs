//! Writes a table as Parquet, with its types.

use std::{io, ops::Range, sync::Arc};

use bytes::Bytes;
use parquet::{
    basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical},
    data_type::{
        BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, Int32Type,
        Int64Type,
    },
    errors::{ParquetError, Result},
    file::{
        properties::WriterProperties,
        writer::{SerializedColumnWriter, SerializedFileWriter},
    },
    schema::types,
};
use rowplay_model::Diagnostic;
use rowplay_table::{
    Column, Decimal, Table, Type, Value,
    write::{Formulas, Reject, Writer},
};

use super::meaning::{DAY, EPOCH};

const GROUP_ROWS: usize = 1 << 17;
/// Few, since their texts are copied.
const BATCH_ROWS: usize = 256;

pub struct ParquetFile;

impl Writer for ParquetFile {
    fn write(&self, out: &mut dyn io::Write, rows: &Table, _: Formulas) -> io::Result<usize> {
        let storages = Storage::all(rows);
        let fields = rows
            .schema()
            .names()
            .zip(&storages)
            .map(|(name, it)| it.field(name).map(Arc::new));
        let schema =
            types::Type::group_type_builder("schema").with_fields(fields.collect::<Result<_>>()?);
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
        let mut file = SerializedFileWriter::new(
            Vec::new(),
            schema.build()?.into(),
            properties.build().into(),
        )?;
        for start in (0..rows.len()).step_by(GROUP_ROWS) {
            let mut group = file.next_row_group()?;
            for (storage, column) in storages.iter().zip(rows.columns()) {
                let Some(mut writer) = group.next_column()? else {
                    break;
                };
                let end = rows.len().min(start + GROUP_ROWS);
                for first in (start..end).step_by(BATCH_ROWS) {
                    storage.write(&mut writer, column, first..end.min(first + BATCH_ROWS))?;
                }
                writer.close()?;
            }
            group.close()?;
            out.write_all(&std::mem::take(file.inner_mut()))?;
        }
        out.write_all(&file.into_inner()?).map(|()| 0)
    }

    fn check(&self, rows: &Table, reject: &mut Reject) -> Result<(), Diagnostic> {
        let mut numbered = Vec::from_iter(Storage::all(rows).into_iter().enumerate());
        numbered.retain(|(at, storage)| {
            let is_misfit = |it: Value| !it.is_null() && storage.number(&it).is_none();
            matches!(storage, Storage::Decimal { .. } | Storage::Time { unit: 1 })
                && rows.column(*at).iter().any(is_misfit)
        });
        for row in (0..rows.len()).take_while(|_| !numbered.is_empty()) {
            let misfit = |(at, storage): &(usize, Storage)| {
                let value = Some(rows.column(*at).get(row)).filter(|it| !it.is_null())?;
                let cause = storage
                    .number(&value)
                    .is_none()
                    .then(|| storage.misfit(&value))?;
                Some(format!("{}: {cause}", rows.schema()[*at].name))
            };
            numbered
                .iter()
                .find_map(misfit)
                .map_or(Ok(()), |cause| reject(row, cause))?;
        }
        Ok(())
    }

    fn decode(&self, _: Vec<u8>) -> Option<String> {
        None
    }
}

/// How a column is stored.
#[derive(Clone, Copy)]
enum Storage {
    Plain(Type),
    Decimal {
        digits: u8,
        scale: u8,
    },
    /// In so many nanoseconds.
    Time {
        unit: i128,
    },
}

impl Storage {
    fn all(rows: &Table) -> Vec<Storage> {
        let columns = rows.schema().iter().zip(rows.columns());
        columns
            .map(|(field, column)| Storage::of(field.ty, column))
            .collect()
    }

    fn of(ty: Type, column: &Column) -> Storage {
        let is_fine = |time: Value| time.as_timestamp().is_some_and(|it| it.nanosecond() != 0);
        match ty {
            Type::Decimal(Some((digits, scale))) => Storage::Decimal { digits, scale },
            // A column has one scale here: its values' largest, unless only zeros need that.
            Type::Decimal(None) => {
                let (digits, numbers) = (Decimal::MAX_DIGITS, || {
                    column.iter().filter_map(|it| it.as_decimal())
                });
                let written = numbers().map(Decimal::scale).max().unwrap_or(0);
                let scale = match numbers().all(|it| it.rescale(written).is_some()) {
                    true => written,
                    false => numbers()
                        .map(|it| it.normalized().scale())
                        .max()
                        .unwrap_or(0),
                };
                Storage::Decimal { digits, scale }
            }
            Type::Date => Storage::Time { unit: DAY },
            Type::Timestamp if column.iter().any(is_fine) => Storage::Time { unit: 1 },
            Type::Timestamp => Storage::Time { unit: 1_000 },
            _ => Storage::Plain(ty),
        }
    }

    fn types(self) -> (Physical, Option<LogicalType>) {
        match self {
            Storage::Plain(Type::Null) => (Physical::INT32, Some(LogicalType::Unknown)),
            Storage::Plain(Type::Boolean) => (Physical::BOOLEAN, None),
            Storage::Plain(Type::Integer) => (Physical::INT64, None),
            Storage::Plain(Type::Float) => (Physical::DOUBLE, None),
            Storage::Plain(_) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            Storage::Decimal { digits, scale } => {
                let physical = match digits {
                    ..=9 => Physical::INT32,
                    10..=18 => Physical::INT64,
                    _ => Physical::FIXED_LEN_BYTE_ARRAY,
                };
                (
                    physical,
                    Some(LogicalType::decimal(scale.into(), digits.into())),
                )
            }
            Storage::Time { unit: DAY } => (Physical::INT32, Some(LogicalType::Date)),
            Storage::Time { unit: 1 } => (
                Physical::INT64,
                Some(LogicalType::timestamp(false, TimeUnit::NANOS)),
            ),
            Storage::Time { .. } => (
                Physical::INT64,
                Some(LogicalType::timestamp(false, TimeUnit::MICROS)),
            ),
        }
    }

    fn field(self, name: &str) -> Result<types::Type> {
        let (physical, logical) = self.types();
        let mut field = types::Type::primitive_type_builder(name, physical)
            .with_repetition(Repetition::OPTIONAL);
        if let Storage::Decimal { digits, scale } = self {
            field = field.with_precision(digits.into()).with_scale(scale.into());
        }
        let length = if physical == Physical::FIXED_LEN_BYTE_ARRAY {
            16
        } else {
            -1
        };
        field.with_length(length).with_logical_type(logical).build()
    }

    /// The whole number that stands for a value.
    #[inline]
    fn number(self, value: &Value) -> Option<i128> {
        match self {
            Storage::Time { unit } => {
                let since = value.as_timestamp()?.duration_since(EPOCH);
                // Dividing 128 bits is slow.
                let count = match unit {
                    DAY => (since.as_secs() / 86_400).into(),
                    1_000 => since.as_micros(),
                    _ => since.as_nanos(),
                };
                i64::try_from(count).is_ok().then_some(count)
            }
            Storage::Decimal { scale, .. } => Some(value.as_decimal()?.rescale(scale)?.units()),
            Storage::Plain(_) => Some(value.as_decimal().map_or(0, Decimal::units)),
        }
    }

    /// Why no number does.
    fn misfit(self, value: &Value) -> String {
        match self {
            Storage::Decimal { scale, .. } => format!(
                "{value} has over 38 digits with the {scale} places that other rows need; \
                 give the column a type such as decimal(18,4)"
            ),
            _ => format!(
                "{value} is among times with nanoseconds, which Parquet holds only from 1678 to 2261"
            ),
        }
    }

    #[inline(never)]
    fn write(
        self,
        writer: &mut SerializedColumnWriter,
        column: &Column,
        rows: Range<usize>,
    ) -> Result<()> {
        let mut values = Vec::from_iter(rows.map(|row| column.scan(row)));
        let levels = Vec::from_iter(values.iter().map(|it| i16::from(!it.is_null())));
        values.retain(|it| !it.is_null());
        let numbers = || {
            let number = |it| {
                self.number(it)
                    .ok_or_else(|| ParquetError::General(self.misfit(it)))
            };
            values.iter().map(number).collect::<Result<Vec<_>>>()
        };
        let values = values.iter();
        match self.types().0 {
            Physical::BOOLEAN => put::<BoolType>(
                writer,
                &levels,
                values.map(|it| *it == Value::Boolean(true)),
            ),
            Physical::INT32 => {
                put::<Int32Type>(writer, &levels, numbers()?.iter().map(|it| *it as i32))
            }
            Physical::INT64 => {
                put::<Int64Type>(writer, &levels, numbers()?.iter().map(|it| *it as i64))
            }
            Physical::DOUBLE => put::<DoubleType>(
                writer,
                &levels,
                values.map(|it| it.as_float().unwrap_or(0.0)),
            ),
            Physical::BYTE_ARRAY => {
                let texts = Vec::from_iter(values.map(|it| it.as_text().unwrap_or("").as_bytes()));
                put::<ByteArrayType>(writer, &levels, pieces(&texts))
            }
            _ => {
                let numbers = Vec::from_iter(numbers()?.into_iter().map(i128::to_be_bytes));
                put::<FixedLenByteArrayType>(writer, &levels, pieces(&numbers).map(Into::into))
            }
        }
    }
}

/// Copies of them, which share one allocation.
fn pieces(all: &[impl AsRef<[u8]>]) -> impl Iterator<Item = ByteArray> {
    let mut joined = Vec::with_capacity(all.iter().map(|it| it.as_ref().len()).sum());
    all.iter()
        .for_each(|it| joined.extend_from_slice(it.as_ref()));
    let mut joined = Bytes::from(joined);
    all.iter()
        .map(move |it| joined.split_to(it.as_ref().len()).into())
}

fn put<T: DataType>(
    writer: &mut SerializedColumnWriter,
    levels: &[i16],
    values: impl Iterator<Item = T::T>,
) -> Result<()> {
    let values = Vec::from_iter(values);
    writer
        .typed::<T>()
        .write_batch(&values, Some(levels), None)
        .map(drop)
}
