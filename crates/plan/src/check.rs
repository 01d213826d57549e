//! What a pipeline's author says must hold of its rows.

use rowplay_table::{Schema, Value};

use crate::TableName;

#[derive(Clone, Debug)]
pub struct Check {
    /// How many of the script's blocks have run when it holds.
    pub after: usize,
    pub subject: Subject,
    /// The columns that it is about. With none, it is about the number of rows.
    pub columns: Schema,
    pub rows: Vec<Vec<Value<'static>>>,
    pub is_ordered: bool,
    /// Whether empty text differs from NULL.
    pub is_exact: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// `Step` or `Step:output`.
    Output(String),
    Table(TableName),
    File(String),
}
