use std::{borrow::Cow, cell::OnceCell, iter, rc::Rc};

use crate::{
    Array, ArrayBuilder, RowIndex, Type, Value,
    memory::{self, Charge},
    try_in_batches,
};

/// A column, cheap to clone. A change to it leaves its clones as they are.
#[derive(Clone, Debug)]
pub struct Column(Rc<Storage>);

#[derive(Debug)]
enum Storage {
    Stored(Counted),
    Picked {
        source: Column,
        index: RowIndex,
        gathered: OnceCell<Counted>,
        /// For itself, which matters where there are thousands of columns.
        _charge: Charge,
    },
}

type Counted = (Array, Charge);

impl Column {
    /// The rows that `index` names. Nothing is copied until they are all read.
    pub fn take(&self, index: &RowIndex) -> Column {
        Column(Rc::new(Storage::Picked {
            source: self.clone(),
            index: index.clone(),
            gathered: OnceCell::new(),
            _charge: Charge::new(size_of::<Storage>()),
        }))
    }

    pub fn len(&self) -> usize {
        match &*self.0 {
            Storage::Stored((array, _)) => array.len(),
            Storage::Picked { index, .. } => index.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One value, found without gathering the column.
    pub fn get(&self, mut row: usize) -> Value<'_> {
        let mut column = self;
        loop {
            match column.state() {
                Ok(array) => return array.get(row),
                Err((source, index)) => match index.get(row) {
                    Some(earlier) => (column, row) = (source, earlier),
                    None => return Value::Null,
                },
            }
        }
    }

    /// As [`Column::get`], for a caller that will read most of the rows.
    #[inline(always)]
    pub fn scan(&self, row: usize) -> Value<'_> {
        match self.array() {
            Some(array) => array.get(row),
            None => self.get(row),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        (0..self.len()).map(|row| self.scan(row))
    }

    /// All the values, gathered once. `None` while memory is too short for that: gathering
    /// only saves time, so the caller reads them one by one instead.
    #[inline(always)]
    pub fn array(&self) -> Option<&Array> {
        self.state().ok().or_else(|| self.gather_all())
    }

    #[cold]
    fn gather_all(&self) -> Option<&Array> {
        let Storage::Picked {
            index, gathered, ..
        } = &*self.0
        else {
            return None;
        };
        // Columns in between stay ungathered.
        let sources = iter::successors(self.state().err(), |(source, _)| source.state().err());
        let stored = sources.clone().last()?.0.state().ok()?;
        let bytes = memory::size(index.len(), [stored.ty()]);
        if !memory::can_spare(bytes) {
            return None;
        }
        let earlier = sources.skip(1).map(|(_, earlier)| earlier.clone());
        let array = stored.gather(index.through(earlier.collect()).as_slice());
        let charge = Charge::new(array.size());
        Some(&gathered.get_or_init(|| (array, charge)).0)
    }

    /// Gathers it now, if its rows seem to lie all over a large source. That source then stays in
    /// the processor's cache, as it does not while several columns take turns.
    pub(crate) fn gather_if_scattered(&self) {
        const FITS_IN_CACHE: usize = 1 << 15;
        let mut column = self;
        let mut rows = Vec::from_iter(0..self.len().min(64) as u32);
        while let Err((source, index)) = column.state() {
            index.follow(&mut rows);
            column = source;
        }
        rows.retain(|row| *row != RowIndex::ABSENT);
        if column.len() > FITS_IN_CACHE && !rows.is_sorted() {
            self.array();
        }
    }

    /// These rows, found without gathering the others. [`RowIndex::ABSENT`] gives NULL.
    pub fn gather(&self, rows: &[u32]) -> Array {
        let (mut column, mut rows) = (self, Cow::Borrowed(rows));
        loop {
            match column.state() {
                Ok(array) => return array.gather(&rows),
                Err((source, index)) => {
                    index.follow(rows.to_mut());
                    column = source;
                }
            }
        }
    }

    /// As [`Column::gather`], of rows that ascend.
    pub fn gather_ascending(&self, rows: &[u32]) -> Array {
        match (self.state(), rows) {
            (Ok(array), [first, .., last]) if (last - first) as usize == rows.len() - 1 => {
                array.slice(*first as usize..*last as usize + 1)
            }
            _ => self.gather(rows),
        }
    }

    /// As [`Column::array`], for a caller that cannot do without.
    pub fn to_array(&self) -> Result<Cow<'_, Array>, String> {
        if let Some(array) = self.array() {
            return Ok(Cow::Borrowed(array));
        }
        memory::allow(memory::size(self.len(), [self.ty()]))?;
        Ok(Cow::Owned(
            self.gather(&Vec::from_iter(0..self.len() as u32)),
        ))
    }

    /// The type of its values, without a length or a precision. NULLs alone may have none.
    pub fn ty(&self) -> Type {
        let mut column = self;
        loop {
            match column.state() {
                Ok(array) => return array.ty(),
                Err((source, _)) => column = source,
            }
        }
    }

    /// Replaces a row's value by one of its type, or adds a row at the end.
    pub fn set(&mut self, row: usize, value: &Value) -> Result<(), String> {
        self.edit(|array| array.set(row, value))
    }

    /// As [`Column::set`] of each row.
    pub fn set_all(&mut self, rows: &[u32], values: &Array) -> Result<(), String> {
        self.edit(|array| {
            try_in_batches(rows.len(), &mut |mut batch| {
                batch.try_for_each(|at| array.set(rows[at] as usize, &values.get(at)))
            })
        })
    }

    /// Adds values of the same type at the end.
    pub fn append(&mut self, more: &Column) -> Result<(), String> {
        if self.is_empty() {
            *self = more.clone();
            return Ok(());
        }
        let more = more.to_array()?;
        self.edit(|array| array.append(&more))
    }

    /// Forgets all but the first `len` values.
    pub fn truncate(&mut self, len: usize) {
        let is_longer = self.len() > len;
        match Rc::get_mut(&mut self.0) {
            Some(Storage::Stored((array, _))) => array.truncate(len),
            _ if len == 0 => *self = Array::nulls(0).into(),
            _ if is_longer => *self = self.take(&(0..len as u32).collect()),
            _ => {}
        }
    }

    /// The values are copied first, if anything else still has them.
    #[inline]
    fn edit(
        &mut self,
        change: impl FnOnce(&mut Array) -> Result<(), String>,
    ) -> Result<(), String> {
        if let Some(Storage::Stored((array, charge))) = Rc::get_mut(&mut self.0) {
            change(array)?;
            return charge.cover(array.size() + array.text_size());
        }
        memory::allow(memory::size(self.len(), [self.ty()]))?;
        let mut array = match self.state() {
            Ok(array) => array.clone(),
            Err(_) => self.gather(&Vec::from_iter(0..self.len() as u32)),
        };
        change(&mut array)?;
        *self = array.into();
        Ok(())
    }

    /// The columns one after another, [widened](Value::widen) to `ty`.
    pub fn concat(ty: Type, columns: &[Column]) -> Result<Column, String> {
        let rows = columns.iter().map(Column::len).sum();
        memory::allow(memory::size(rows, [ty]))?;
        let mut all = ArrayBuilder::with_capacity(ty, rows);
        for column in columns {
            match column.state() {
                Ok(array) if ty != Type::Float => all.extend(array)?,
                _ => (0..column.len()).try_for_each(|row| all.push(column.get(row).widen(ty)?))?,
            }
        }
        Ok(all.finish().into())
    }

    /// Its values, or else what they are yet to be gathered from.
    #[inline(always)]
    fn state(&self) -> Result<&Array, (&Column, &RowIndex)> {
        match &*self.0 {
            Storage::Stored((array, _)) => Ok(array),
            Storage::Picked {
                source,
                index,
                gathered,
                ..
            } => gathered
                .get()
                .map(|(array, _)| array)
                .ok_or((source, index)),
        }
    }
}

impl From<Array> for Column {
    fn from(array: Array) -> Column {
        let charge = Charge::new(array.size() + array.text_size());
        Column(Rc::new(Storage::Stored((array, charge))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WANT: [&str; 5] = ["\"a\"", "NULL", "NULL", "\"ç\"", "NULL"];

    /// A picked column, and one picked from that.
    fn picked() -> [Column; 2] {
        let mut words = ArrayBuilder::new(Type::TEXT);
        for value in [Value::text("a"), Value::Null, Value::text("ç")] {
            words.push(value).unwrap();
        }
        let once = Column::from(words.finish()).take(&vec![2, 1, RowIndex::ABSENT, 0].into());
        let twice = once.take(&vec![3, 2, 1, 0, RowIndex::ABSENT].into());
        [once, twice]
    }

    #[test]
    fn a_picked_column_reads_the_same_before_and_after_gathering() {
        let [once, twice] = picked();
        assert!((0..5).map(|row| twice.get(row).quoted()).eq(WANT));
        assert!(twice.state().is_err());
        assert!(twice.iter().map(|value| value.quoted()).eq(WANT));
        assert!(twice.state().is_ok() && once.state().is_err());
    }

    #[test]
    fn a_column_is_read_without_gathering_where_that_would_pass_the_limit() {
        let [_, twice] = picked();
        let before = memory::in_use();
        memory::set_limit(before + 10);
        assert!(twice.iter().map(|value| value.quoted()).eq(WANT));
        assert_eq!((memory::in_use(), memory::take_refusal()), (before, None));
    }
}
