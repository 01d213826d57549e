//! The values that are asked for, as they were typed.

use rowplay_ops::{collation::Collation, groups};
use rowplay_table::{Column, Table, Type, Value};

use crate::{
    Result,
    explain::holder::unknown_column,
    near_miss::{Key, NearMiss},
};

pub struct Sought<'a> {
    /// Among the rows that were asked about.
    pub column: usize,
    pub is_text: bool,
    text: &'a str,
}

impl<'a> Sought<'a> {
    pub fn all(rows: &Table, values: &[(&str, &'a str)]) -> Result<Vec<Sought<'a>>> {
        let schema = rows.schema();
        let sought = |&(name, text): &(&str, &'a str)| {
            let column = schema.find(name);
            let column = column.ok_or_else(|| unknown_column(name, schema.names()))?;
            let is_text = schema[column].ty.is_text();
            Ok(Sought {
                column,
                is_text,
                text,
            })
        };
        values.iter().map(sought).collect()
    }

    /// As a value of this column, where it can be one.
    pub fn value(&self, column: &Column) -> Value<'a> {
        let ty = match column.ty() {
            Type::Date => Type::Timestamp,
            Type::Integer => Type::DECIMAL,
            other => other,
        };
        let as_type = |ty| Value::text(self.text).convert_without_loss(ty).ok();
        match self.text {
            "NULL" => Value::Null,
            "\"\"" => Value::text(""),
            text => as_type(column.ty())
                .or(as_type(ty))
                .unwrap_or(Value::text(text)),
        }
    }

    /// The rows of the column that have it.
    pub fn rows(&self, column: &Column) -> Vec<u32> {
        rows_equal_to(&self.value(column), column)
    }

    /// The rows that have the nearest thing to it, and how that differs.
    pub fn near_rows(&self, column: &Column) -> Option<(Vec<u32>, String)> {
        let near = NearMiss::find(&[Key::equal("", column, self.value(column), Collation::EXACT)])?;
        let rows = rows_equal_to(&column.get(near.row), column);
        Some((rows, near.in_words(|it| it.quoted())))
    }

    pub fn is_in(&self, column: &Column, row: usize) -> bool {
        is_same(&self.value(column), &column.get(row))
    }

    /// `CITY "York", not "Leeds"`.
    pub fn in_place_of(&self, rows: &Table, column: usize, row: usize) -> String {
        let (name, column) = (&rows.schema()[column].name, rows.column(column));
        let [own, sought] = [column.get(row), self.value(column)].map(|it| it.quoted());
        format!("{name} {own}, not {sought}")
    }
}

pub fn rows_with(rows: &Table, sought: &[Sought]) -> Vec<u32> {
    let mut found = Vec::from_iter(0..rows.len() as u32);
    for it in sought {
        let column = rows.column(it.column);
        let value = it.value(column);
        found.retain(|row| is_same(&value, &column.scan(*row as usize)));
    }
    found
}

fn rows_equal_to(value: &Value, column: &Column) -> Vec<u32> {
    let rows = (0..).zip(column.iter());
    let equal = rows.filter(|(_, own)| is_same(value, own));
    equal.map(|(row, _)| row).collect()
}

/// A float is typed as it is shown, which is without its last digits.
fn is_same(sought: &Value, own: &Value) -> bool {
    match (sought, own) {
        (Value::Float(a), Value::Float(b)) if a != b && (a - b).abs() <= a.abs() * 1e-14 => {
            sought.to_string() == own.to_string()
        }
        _ => groups::same(sought, own),
    }
}
