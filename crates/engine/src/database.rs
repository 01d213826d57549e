//! What the engine needs of a database. `rowplay-sql` provides it, in memory.
//!
//! The rule is *right or refused*: a value comes back as it went in, and SQL gives the result that
//! its author's database would give, or an error. An error's span is in the SQL that was passed.

use std::{any::Any, ops::Range, rc::Rc};

use rowplay_model::{Diagnostic, SqlDialect};
use rowplay_ops::collation::Collation;
use rowplay_table::{Clock, Column, Field, RowIndex, Schema, Table, Type, Value};

use crate::provenance::{Author, ColumnFlow, Lineage, Reading};

/// Milliseconds since some fixed moment, for timing steps and enforcing limits.
pub type Stopwatch = Rc<dyn Fn() -> f64>;

/// Opens an empty database.
pub type OpenDatabase = fn(Stopwatch, SqlDialect) -> Result<Box<dyn Database>, Diagnostic>;

/// Finds the one vendor that all of these scripts point to, if there is one.
pub type DetectDialect = fn(&[&str]) -> Option<Detected>;

/// Finds the built-in functions that SQL calls. Each has all its names, the one in the SQL first.
pub type FindCalls = fn(&str) -> Vec<Vec<&'static str>>;

#[derive(Clone, Debug, PartialEq)]
pub struct Detected {
    pub dialect: SqlDialect,
    /// The first sign that is more than a borrowed function: its script's index, and its text.
    pub plain_sign: Option<(usize, String)>,
}

/// How the hint of a write that a trigger stands in the way of begins. A statement follows.
pub const SWITCH_OFF: &str = "to go on without it, add to the setup: ";
pub const SWITCH_OFF_LABEL: &str = "Switch the trigger off";

/// The statement that switches off the trigger that this error is about, if it is about one.
pub fn switch_off(error: &Diagnostic) -> Option<&str> {
    error.hint.as_ref()?.strip_prefix(SWITCH_OFF)
}

/// Takes one row of a result. An error ends the query, and is its error.
pub type RowSink<'a> = &'a mut dyn FnMut(&[Value]) -> Result<(), Diagnostic>;

/// A run writes to a [copy](Database::copy), and a failed run's copy is thrown away. So nothing
/// here commits or rolls back, except that a statement which fails changes nothing.
///
/// Table names match in any letter case, and may be written as in SQL: `dbo.[Order Lines]`.
pub trait Database: Any {
    /// An independent database with the same tables, rows, identity counters and clock.
    fn copy(&self) -> Result<Box<dyn Database>, Diagnostic>;

    /// The same tables, empty, to check a job on before it runs.
    fn copy_without_rows(&self) -> Box<dyn Database>;

    /// The time for `SYSDATE`, `GETDATE()` and the like. It is read only when one of them runs.
    fn set_clock(&self, clock: Clock);

    /// It changes when a random number is drawn. Until then a query gives the same rows again.
    fn random_state(&self) -> u64;

    /// The names of the pipeline's other databases. SQL that names a table of theirs is refused.
    fn set_neighbours(&self, names: Vec<String>);

    /// Runs statements as pasted from SQL Server, Oracle or PostgreSQL.
    fn run_script(&self, script: &str) -> Result<(), Diagnostic>;

    /// As [`Database::run_script`], and tells what came of it.
    fn run_for_result(&self, script: &str) -> Result<ScriptResult, Diagnostic>;

    /// Makes and alters the tables that the script would, and leaves out its work on rows. Only a
    /// script that cannot be read is an error.
    fn run_definitions(&self, script: &str) -> Result<(), Diagnostic>;

    /// A script's statements and the rows in them, without its comments and what has no bearing on
    /// rows; `None` if it cannot be read. It may have `${name}` in place of a name or a value.
    fn split_script(&self, script: &str) -> Option<Vec<ScriptPart>>;

    /// The names of the tables and views, in the order they were made.
    fn table_names(&self) -> Result<Vec<String>, Diagnostic>;

    /// `None` if there is no such table or view.
    fn table(&self, name: &str) -> Result<Option<TableInfo>, Diagnostic>;

    fn count_rows(&self, table: &str) -> Result<usize, Diagnostic>;

    /// Every row, with the declared types, in an order that is the same on every run.
    fn read_table(&self, table: &str) -> Result<Table, Diagnostic>;

    /// An id for each row of [`Database::read_table`], ascending; `None` unless there is such a
    /// table. A row keeps its id when updated or copied, and a new row's is higher than any before.
    fn row_ids(&self, table: &str) -> Result<Option<Vec<i64>>, Diagnostic>;

    /// A table without constraints, whose columns give back these names and types.
    fn create_table(&self, name: &str, schema: &Schema) -> Result<(), Diagnostic>;

    /// Inserts all the rows, as [`Write::Insert`] would one by one, but faster. If it cannot, it
    /// changes nothing and returns false, and inserting them one by one tells whether one is at fault.
    fn try_insert_all(&self, table: &str, rows: &Table) -> bool;

    /// Whether a [`Batch`] of such writes succeeds only if they all would one by one. It may not
    /// where a constraint ties one row to another.
    fn can_write_all(&self, table: &str, write: Write) -> bool;

    /// Writes all the rows, each seeing what those before it wrote, or else changes nothing.
    fn write_all(&self, table: &str, batch: &Batch) -> Result<Written, Diagnostic>;

    /// The rows that an insert would refuse for a value's type, a NULL or a check, in order. It is
    /// only a hint, and may leave some out.
    fn misfits(&self, table: &str, rows: &Table) -> Vec<u32>;

    /// All that `work` writes is kept, or none of it.
    fn atomically(
        &self,
        work: &mut dyn FnMut() -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic>;

    /// The rows as the table's columns of these names would store them. The first `keys` columns
    /// may not be rounded, or they could not be found again.
    fn fit(&self, table: &str, rows: &Table, keys: usize) -> Result<Table, Diagnostic>;

    /// These columns of the rows that have one of the keys, as the table compares them. NULL equals
    /// NULL here.
    fn find_all(
        &self,
        table: &str,
        keys: &Table,
        columns: &[String],
    ) -> Result<Matches, Diagnostic>;

    /// At least the rows of a table or view that have one of the keys, in its order, each with its
    /// number in [`Database::read_table`].
    fn read_matching(&self, table: &str, keys: &Table) -> Result<(Table, RowIndex), Diagnostic>;

    /// Removes every row and restarts the identity column. Returns how many rows there were.
    fn truncate(&self, table: &str) -> Result<usize, Diagnostic>;

    /// The result of one query. A column whose type is not declared and cannot be inferred gets it
    /// from its values. A statement that writes is refused.
    fn query(&self, sql: &str) -> Result<Table, Diagnostic>;

    /// The columns that [`Database::query`] would give, running as little as it can.
    fn describe(&self, sql: &str) -> Result<Schema, Diagnostic>;

    /// The result columns that a query's own ORDER BY sorts by, each with whether it descends.
    /// Ends at the first key that is not a plain result column in code-point order.
    fn sort_order(&self, sql: &str) -> Vec<(usize, bool)>;

    /// For these rows as they would be read now. `labels` are what its words call the first tables.
    fn lineage(&self, reading: Reading, labels: Vec<String>) -> Rc<dyn Lineage>;

    /// What a script does with columns, on any of its branches, or what a table or a view is made
    /// of. It makes the tables that the script would, so it is for a [copy](Database::copy_without_rows).
    /// A `?` has a value of one of these types, and counts as that column of the first input.
    fn survey(&self, reading: &Reading, parameters: &[Type]) -> Vec<ColumnFlow>;

    /// Later writes are put down to this author. A copy has none.
    fn set_author(&self, author: Author);

    /// The author's rows that later writes come from: one for all, or one for each row inserted.
    /// [`RowIndex::ABSENT`] is none of them.
    fn set_author_rows(&self, rows: Range<usize>);

    /// The author's row for each row of the next [`Batch`].
    fn pick_author_rows(&self, rows: RowIndex);

    /// As [`Database::query`], but hands over the first `limit` rows one by one, and returns how
    /// many columns the result has. Called once per input row, so it must be quick, even when the
    /// statements differ only in their literals.
    fn for_each_row(&self, sql: &str, limit: usize, sink: RowSink) -> Result<usize, Diagnostic>;

    /// Prepares SQL to run once per row, with a value for each `?`.
    fn prepare(&self, sql: &str) -> Result<Box<dyn Statement + '_>, Diagnostic>;

    /// Prepares a query to run once per row, with a value of each of these types for its `?`s.
    /// It gives no more than its first `limit` rows.
    fn prepare_query(
        &self,
        sql: &str,
        types: &[Type],
        limit: usize,
    ) -> Result<Box<dyn Query + '_>, Diagnostic>;

    /// Prepares a change to one table, to run once per row.
    fn prepare_write(
        &self,
        table: &str,
        write: Write,
    ) -> Result<Box<dyn Statement + '_>, Diagnostic>;
}

#[derive(Clone)]
pub struct ScriptResult {
    /// How many rows it inserted, updated or deleted.
    pub changed: usize,
    /// Those of its last query.
    pub rows: Option<Table>,
}

/// A statement, or one of the rows that a statement lists.
#[derive(Debug)]
pub struct ScriptPart {
    pub text: String,
    /// For a row or another change to rows: its table, or nothing if that is not plain to see.
    pub row_of: Option<String>,
    /// What it stands in, the outermost first.
    pub frames: Vec<Rc<Frame>>,
}

/// The text around some parts: `INSERT INTO T VALUES `, a comma between rows, and nothing after.
#[derive(Debug)]
pub struct Frame {
    pub head: String,
    pub separator: String,
    pub tail: String,
}

impl ScriptPart {
    pub fn whole(script: &str) -> ScriptPart {
        ScriptPart {
            text: script.into(),
            row_of: None,
            frames: Vec::new(),
        }
    }
}

/// The script that has only these parts, which are in their order.
pub fn script_of<'a>(parts: impl IntoIterator<Item = &'a ScriptPart>) -> String {
    let (mut script, mut open) = (String::new(), &[][..]);
    let tails = |frames: &[Rc<Frame>]| String::from_iter(frames.iter().rev().map(|it| &*it.tail));
    for part in parts {
        let pairs = open.iter().zip(&part.frames);
        let shared = pairs.take_while(|(a, b)| Rc::ptr_eq(a, b)).count();
        script += &tails(&open[shared..]);
        script.extend(open[..shared].last().map(|it| &*it.separator));
        script.extend(part.frames[shared..].iter().map(|it| &*it.head));
        script += &part.text;
        open = &part.frames;
    }
    script + &tails(open)
}

/// A change to one table. Its parameters are `columns`, then `keys`.
#[derive(Clone, Copy, Debug)]
pub enum Write<'a> {
    /// An identity column takes the given value if it is listed, and its next value if not.
    Insert {
        columns: &'a [String],
    },
    /// Without columns, it only counts the rows.
    Update {
        columns: &'a [String],
        keys: &'a [String],
    },
    Delete {
        keys: &'a [String],
    },
}

/// Many changes to one table, a row for each. Columns are named as the table's are.
pub enum Batch {
    Insert(Table),
    Update {
        keys: Table,
        values: Table,
    },
    /// An update, in which a row that finds none inserts its row of `new`. That has the keys too.
    Upsert {
        keys: Table,
        values: Table,
        new: Table,
    },
    Delete {
        keys: Table,
    },
}

/// What each row of a [`Batch`] did.
pub struct Written {
    /// How many rows its key found. It is empty for inserts.
    pub found: Vec<u32>,
    /// As [`Statement::identity`].
    pub identities: Column,
}

/// What [`Database::find_all`] finds. Keys are numbered from 0, and equal ones share a number.
pub struct Matches {
    pub key_count: usize,
    /// For each row that was asked for.
    pub asked_keys: Vec<u32>,
    /// A copy, which does not hold up later writes. A key's rows are in the table's order.
    pub found: Table,
    pub found_keys: Vec<u32>,
}

pub trait Query {
    fn schema(&self) -> Schema;

    fn rows(&self, parameters: &[Value]) -> Result<Table, Diagnostic>;
}

pub trait Statement {
    fn parameter_count(&self) -> usize;

    /// Runs it, and returns how many rows it changed. A value that does not
    /// [convert](Value::convert) to its column's type is an error, as is a broken constraint.
    fn execute(&mut self, parameters: &[Value]) -> Result<usize, Diagnostic>;

    /// Has NULL find NULL in the keys of a [`Write`] that are at these places.
    fn match_nulls(&mut self, _keys: &[usize]) {}

    /// After a [`Write`], the [identity](TableInfo::identity) of the first row that it wrote to.
    fn identity(&self) -> Value<'static> {
        Value::Null
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableInfo {
    /// As it was declared, without a schema.
    pub name: String,
    /// As [`Database::table_names`] has it.
    pub full_name: String,
    pub columns: Vec<ColumnInfo>,
    /// The key that the database makes: an identity column, or a primary key with a default.
    pub identity: Option<usize>,
    pub is_view: bool,
    /// The columns of each key but the primary one.
    pub unique: Vec<Vec<String>>,
    pub references: Vec<Reference>,
}

/// A foreign key.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub columns: Vec<String>,
    /// As [`TableInfo::full_name`].
    pub table: String,
    pub parent_columns: Vec<String>,
}

impl TableInfo {
    pub fn schema(&self) -> Schema {
        self.columns.iter().map(|it| it.field.clone()).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnInfo {
    pub field: Field,
    /// How its text is compared.
    pub collation: Collation,
    pub is_identity: bool,
    /// Part of the primary key.
    pub is_key: bool,
    /// Whether the database fills it when an insert leaves it out.
    pub has_default: bool,
    /// `NOT NULL`.
    pub is_required: bool,
    /// Whether a check, a foreign key or a computed column depends on it.
    pub is_checked: bool,
}
