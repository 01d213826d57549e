//! Keys of whole numbers, days, seconds and short decimals, packed into one number for each row.
//!
//! The numbers are equal, and in order, just as the keys are. They are far quicker to sort and to
//! look up, and where they lie close together they need no hash.

use std::{borrow::Cow, hint::select_unpredictable, ops::Range};

use rowplay_table::{Array, Column, Date, Decimal, Timestamp, Type, Value, Values, in_batches};

/// Set in the code of a key that lies outside those that the packing was made for.
pub const OUTSIDE: u64 = 1 << 63;

#[derive(Default)]
pub struct Packing(Vec<Field>);

struct Field {
    unit: Unit,
    least: i64,
    /// How many numbers there are from the least to the greatest.
    span: u64,
    descends: bool,
    nulls_first: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Places(u8),
    Day,
    Second,
}

/// `None` unless all its values are whole numbers of one unit.
fn unit(column: &Column) -> Option<(Unit, &Array)> {
    let array = Some(column).filter(|it| Packing::may_take(it))?.array()?;
    Some((unit_of(array)?, array))
}

fn unit_of(array: &Array) -> Option<Unit> {
    match array.values() {
        Values::Date(_) => Some(Unit::Day),
        Values::Timestamp(all) => {
            let is_whole = array.all_or_null(|row| all[row].subsec_nanosecond() == 0);
            is_whole.then_some(Unit::Second)
        }
        _ => array.common_scale().map(Unit::Places),
    }
}

/// Grows with each day, though not always by one.
#[inline(always)]
fn day(date: Date) -> i64 {
    i64::from(date.year()) * 372 + i64::from(date.month()) * 31 + i64::from(date.day())
}

#[inline(always)]
fn second(time: Timestamp) -> i64 {
    let minute = (day(time.date()) * 24 + i64::from(time.hour())) * 60 + i64::from(time.minute());
    minute * 60 + i64::from(time.second())
}

fn numbers(array: &Array, rows: Range<usize>) -> Cow<'_, [i64]> {
    match array.values() {
        Values::Integer(all) => all[rows].into(),
        Values::Decimal(all) => all[rows].iter().map(|it| it.units() as i64).collect(),
        Values::Date(all) => all[rows].iter().map(|it| day(*it)).collect(),
        Values::Timestamp(all) => all[rows].iter().map(|it| second(*it)).collect(),
        _ => Cow::default(),
    }
}

/// The numbers that stand for the values of both, if they are all whole numbers of one unit.
pub fn numbers_alike(both: [&Array; 2]) -> Option<[Cow<'_, [i64]>; 2]> {
    (unit_of(both[0])? == unit_of(both[1])?).then(|| both.map(|it| numbers(it, 0..it.len())))
}

impl Field {
    #[inline(always)]
    fn code(&self, number: Option<i64>) -> u64 {
        let Some(number) = number else {
            return if self.nulls_first { 0 } else { self.span };
        };
        let place = number.wrapping_sub(self.least) as u64;
        let code = match self.descends {
            true => self.span.wrapping_sub(place).wrapping_sub(1),
            false => place,
        };
        select_unpredictable(
            place < self.span,
            code.wrapping_add(self.nulls_first.into()),
            OUTSIDE,
        )
    }

    /// The code of a key that goes on with this number.
    #[inline(always)]
    fn after(&self, code: u64, number: Option<i64>) -> u64 {
        ((code & !OUTSIDE) * (self.span + 1) + self.code(number)) | code & OUTSIDE
    }
}

impl Packing {
    /// By its type alone.
    pub fn may_take(column: &Column) -> bool {
        matches!(
            column.ty(),
            Type::Integer | Type::DECIMAL | Type::Date | Type::Timestamp
        )
    }

    /// Takes in one more key, unless its values are of another kind, or there is no room for them.
    pub fn add(&mut self, column: &Column, descends: bool, nulls_first: bool) -> Option<()> {
        let (unit, array) = unit(column)?;
        let (mut least, mut most) = (i64::MAX, i64::MIN);
        in_batches(array.len(), |rows| {
            let nulls = array.null_flags().get(rows.clone()).unwrap_or_default();
            for (at, number) in numbers(array, rows).iter().enumerate() {
                if nulls.get(at) != Some(&true) {
                    (least, most) = (least.min(*number), most.max(*number));
                }
            }
        });
        let span = u64::try_from(most.checked_sub(least)?).ok()? + 1;
        self.size()
            .checked_mul(span + 1)
            .filter(|size| *size < OUTSIDE)?;
        self.0.push(Field {
            unit,
            least,
            span,
            descends,
            nulls_first,
        });
        Some(())
    }

    /// How many keys it has taken in.
    pub fn width(&self) -> usize {
        self.0.len()
    }

    /// All codes are below this.
    pub fn size(&self) -> u64 {
        self.0.iter().map(|field| field.span + 1).product()
    }

    /// The values of these keys, if they are in its units.
    pub fn arrays<'c>(&self, keys: impl IntoIterator<Item = &'c Column>) -> Option<Vec<&'c Array>> {
        let array = |(field, key): (&Field, _)| Some(unit(key).filter(|it| it.0 == field.unit)?.1);
        self.0.iter().zip(keys).map(array).collect()
    }

    /// Of some rows of its [arrays](Packing::arrays).
    #[inline(never)]
    pub fn codes(&self, keys: &[&Array], rows: Range<usize>) -> Vec<u64> {
        let mut codes = vec![0; rows.len()];
        for (field, array) in self.0.iter().zip(keys) {
            let nulls = array.null_flags().get(rows.clone()).unwrap_or_default();
            for (at, (code, number)) in codes
                .iter_mut()
                .zip(&*numbers(array, rows.clone()))
                .enumerate()
            {
                *code = field.after(
                    *code,
                    Some(*number).filter(|_| nulls.get(at) != Some(&true)),
                );
            }
        }
        codes
    }

    /// Of one key, if it is in its units.
    pub fn code<'a>(&self, key: impl Iterator<Item = Value<'a>>) -> Option<u64> {
        self.0.iter().zip(key).try_fold(0, |code, (field, value)| {
            let units = |it: Decimal| {
                it.units()
                    .try_into()
                    .ok()
                    .filter(|_| field.unit == Unit::Places(it.scale()))
            };
            let number = match value {
                Value::Null => None,
                Value::Integer(integer) => Some(units(integer.into())?),
                Value::Decimal(decimal) => Some(units(decimal)?),
                Value::Date(date) if field.unit == Unit::Day => Some(day(date)),
                Value::Timestamp(time)
                    if field.unit == Unit::Second && time.subsec_nanosecond() == 0 =>
                {
                    Some(second(time))
                }
                _ => return None,
            };
            Some(field.after(code, number))
        })
    }
}
