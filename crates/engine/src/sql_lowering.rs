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
    /// With the tables as the SQL finds them. It is not changed.
    pub database: &'a dyn Database,
    /// The rows of one of its tables, or of one that the SQL makes. It is never asked for a view.
    pub source: &'a dyn Fn(&TableInfo) -> Source,
    /// A value for each `?`.
    pub parameters: &'a [Expr],
    /// For a [`Writer`](rowplay_plan::Writer).
    pub counters: &'a Counters,
    /// The time of the run.
    pub now: &'a dyn Fn() -> Expr,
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

    /// As [`Database::query`].
    fn query(&self, scope: SqlScope, sql: &str) -> Result<Query>;

    /// As [`Database::run_for_result`].
    fn script(&self, scope: SqlScope, sql: &str) -> Result<LoweredScript>;
}
