//! The rows between two operators.

use rowplay_table::{Array, Column, RowIndex, Values};

use crate::plan::{Expr, Id};

#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub len: usize,
    pub columns: Vec<(Id, Column)>,
    /// Which of the executor's traces tells how it was made.
    pub trace: Option<usize>,
}

impl Frame {
    pub fn new(len: usize, columns: Vec<(Id, Column)>) -> Frame {
        Frame {
            len,
            columns,
            trace: None,
        }
    }

    pub fn has(&self, id: Id) -> bool {
        self.columns.iter().any(|column| column.0 == id)
    }

    /// Whether each of its rows settles the expression's value.
    pub fn gives(&self, expr: &Expr) -> bool {
        !expr.reads(|id| !self.has(id)) && !expr.is_volatile()
    }

    pub fn column(&self, id: Id) -> Result<&Column, String> {
        let found = self.columns.iter().rfind(|column| column.0 == id);
        found
            .map(|column| &column.1)
            .ok_or_else(|| "a column cannot be used at this place".into())
    }

    pub fn with(mut self, columns: impl IntoIterator<Item = (Id, Column)>) -> Frame {
        self.columns.extend(columns);
        self
    }

    pub fn take(&self, rows: &RowIndex) -> Frame {
        if rows.is_all_of(self.len) {
            return Frame::new(self.len, self.columns.clone());
        }
        let columns = self
            .columns
            .iter()
            .map(|(id, column)| (*id, column.take(rows)));
        Frame::new(rows.len(), columns.collect())
    }

    pub fn all(&self) -> Vec<u32> {
        (0..self.len as u32).collect()
    }

    /// A column of [row numbers](numbers), with NULL as [`RowIndex::ABSENT`].
    pub fn numbers(&self, id: Id) -> Result<Vec<u32>, String> {
        let array = self.column(id)?.to_array()?;
        let Values::Integer(integers) = array.values() else {
            return Ok(vec![RowIndex::ABSENT; self.len]);
        };
        let mut numbers = Vec::from_iter(integers.iter().map(|it| *it as u32));
        for (number, _) in numbers
            .iter_mut()
            .zip(array.null_flags())
            .filter(|it| *it.1)
        {
            *number = RowIndex::ABSENT;
        }
        Ok(numbers)
    }
}

pub fn numbers(numbers: impl IntoIterator<Item = u32>) -> Column {
    Array::from_values(Values::Integer(
        numbers.into_iter().map(i64::from).collect(),
    ))
    .into()
}
