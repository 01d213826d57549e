//! What the engine needs to export SQL. It stands apart from [`Database`], and is handed to
//! [`Playground::lower`](crate::Playground::lower), so that a host which only runs SQL has none of it.

use rowplay_plan::{Counters, Expr, Fallible, Query, Source, Statement, TableRules};

use crate::{
    Result,
    database::{Database, TableInfo},
};

/// What SQL is lowered in.
#[derive(Clone, Copy)]
pub struct SqlScope<'a> {
    /// The database's.
    pub name: &'a str,
    /// With the tables as the SQL finds them. It is not changed.
    pub database: &'a dyn Database,
    /// The rows of one of its tables, or of one that the SQL makes. It is never asked for a view.
    pub source: &'a dyn Fn(&TableInfo) -> Source,
    /// A value for each `?`.
    pub parameters: &'a [Expr],
    /// For a [`Writer`](rowplay_plan::Writer).
    pub counters: &'a Counters,
    /// The time of the run, given whether it is wanted in UTC.
    pub now: &'a dyn Fn(bool) -> Expr,
}

/// How each of some rows is put beside those that a query gives for it.
#[derive(Clone, Copy)]
pub struct Pairing<'a> {
    /// The query's parameters may read their columns.
    pub rows: &'a Source,
    /// For each of them.
    pub limit: Option<i64>,
    /// Whether one for which the query gives no rows is kept, with NULLs.
    pub keeps_unmatched: bool,
}

pub struct LoweredScript {
    pub statements: Vec<Statement>,
    /// Its last query, to be read after the statements.
    pub rows: Option<Query>,
}

/// `rowplay-sql` provides it. An error finishes the sentence `"Step" cannot be exported: …`.
pub trait SqlLowering {
    /// A table's definition. A view has none.
    fn rules(&self, scope: SqlScope, table: &str) -> Result<TableRules>;

    /// A value as a step's write stores it in a column of a table, with that write's messages. If it
    /// `is_sought`, it is a key to look for there, and is never rounded.
    fn fitted(
        &self,
        scope: SqlScope,
        column: (&str, usize),
        value: Expr,
        is_sought: bool,
    ) -> Result<Fallible>;

    /// As [`Database::read_table`], of a table or a view.
    fn table(&self, scope: SqlScope, table: &str) -> Result<Query>;

    /// As [`Database::query`], after the statements that a script with variables or temporary tables
    /// needs first.
    fn query(&self, scope: SqlScope, sql: &str) -> Result<(Vec<Statement>, Query)>;

    /// As [`Database::prepare_query`], run for each row. The rows' columns come first.
    fn join(&self, scope: SqlScope, sql: &str, pairing: Pairing) -> Result<Query>;

    /// As [`Database::run_for_result`].
    fn script(&self, scope: SqlScope, sql: &str) -> Result<LoweredScript>;

    /// As [`Database::prepare`], run for each of the rows in turn. The parameters may read their
    /// columns.
    fn script_for_each(&self, scope: SqlScope, sql: &str, rows: &Source) -> Result<Vec<Statement>>;
}
