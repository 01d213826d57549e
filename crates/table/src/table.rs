use std::{collections::HashMap, rc::Rc};

use crate::{
    ArrayBuilder, Column, Field, MAX_ROWS, RowIndex, Schema, Value,
    memory::{self, Charge},
};

/// Rows under a schema: immutable, and cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Table {
    schema: Rc<Schema>,
    columns: Rc<[Column]>,
    len: usize,
}

impl Table {
    /// `columns` has one column of `len` rows for each field of `schema`.
    pub fn new(schema: impl Into<Rc<Schema>>, columns: Vec<Column>, len: usize) -> Table {
        let schema = schema.into();
        debug_assert_eq!(schema.len(), columns.len());
        Table {
            schema,
            columns: columns.into(),
            len,
        }
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn column(&self, column: usize) -> &Column {
        &self.columns[column]
    }

    pub fn columns_at(&self, columns: &[usize]) -> Vec<Column> {
        columns.iter().map(|at| self.columns[*at].clone()).collect()
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = Value<'_>> {
        self.columns.iter().map(move |column| column.get(row))
    }

    /// The rows that `index` names, sharing this table's values.
    pub fn take(&self, index: &RowIndex) -> Table {
        if index.is_all_of(self.len) {
            return self.clone();
        }
        // Most steps have an empty output for errors, and its columns differ only in type.
        let mut empty = HashMap::new();
        let take = |(column, field): (&Column, &Field)| match index.is_empty() {
            true => (empty.entry(field.ty).or_insert_with(|| column.take(index))).clone(),
            false => column.take(index),
        };
        let columns = self.columns.iter().zip(self.schema.iter()).map(take);
        Table::new(self.schema.clone(), columns.collect(), index.len())
    }
}

/// Builds a [`Table`] a row at a time.
#[derive(Debug)]
pub struct TableBuilder {
    schema: Schema,
    columns: Vec<ArrayBuilder>,
    len: usize,
    row_size: usize,
    for_rows: Charge,
}

impl TableBuilder {
    pub fn new(schema: Schema) -> TableBuilder {
        let columns = schema.iter().map(|field| ArrayBuilder::new(field.ty));
        TableBuilder {
            columns: columns.collect(),
            row_size: memory::size(1, schema.iter().map(|field| field.ty)),
            for_rows: Charge::default(),
            schema,
            len: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Adds a row, [converted](Value::convert) to the columns' types and padded with NULL.
    /// An error names the column, and leaves the whole row out.
    pub fn push<'a>(&mut self, row: impl IntoIterator<Item = Value<'a>>) -> Result<(), String> {
        if self.len == MAX_ROWS {
            return Err("a table may have at most 25 million rows".into());
        }
        self.for_rows.cover((self.len + 1) * self.row_size)?;
        let mut row = row.into_iter();
        for column in 0..self.columns.len() {
            if let Err(cause) = self.columns[column].push(row.next().unwrap_or_default()) {
                self.truncate(self.len);
                return Err(format!("{}: {cause}", self.schema[column].name));
            }
        }
        self.len += 1;
        Ok(())
    }

    /// Forgets all but the first `len` rows.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        for column in &mut self.columns {
            column.truncate(len);
        }
    }

    pub fn finish(self) -> Table {
        let columns = self.columns.into_iter().map(|built| built.finish().into());
        Table::new(self.schema, columns.collect(), self.len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;

    #[test]
    fn a_refused_row_leaves_nothing_behind() {
        let fields = [Field::new("A", Type::TEXT), Field::new("N", Type::Integer)];
        let mut table = TableBuilder::new(Schema::from_iter(fields));
        let refused = table.push([Value::Null, Value::text("x")]);
        assert_eq!(refused.unwrap_err(), "N: \"x\" is not a number");
        table.push([Value::text("kept")]).unwrap();
        let table = table.finish();
        assert_eq!(table.len(), 1);
        assert!(table.row(0).eq([Value::text("kept"), Value::Null]));
    }
}
