//! What a database does with the rows that are written to a table.

use rowplay_ops::collation::Collation;

use crate::{Expr, Source, Table};

/// A table with its defaults and constraints, which the plan's own statements know nothing of.
/// Its expressions read the columns of `table.source`.
#[derive(Clone, Debug)]
pub struct TableRules {
    pub table: Table,
    /// One for each of the table's.
    pub columns: Vec<ColumnRules>,
    pub identity: Option<Identity>,
    /// The primary key, and the unique constraints.
    pub keys: Vec<UniqueKey>,
    /// Each as a message names it: `ck_pay, CHECK (PAY > 0)`. A row breaks one only if it is false.
    pub checks: Vec<(String, Expr)>,
    /// Its own, and those of other tables that refer to it.
    pub foreign_keys: Vec<ForeignKey>,
    /// Why no row can be inserted or updated, if one of its rules could not be lowered.
    pub refusal: Option<String>,
}

/// Each expression has the column's type.
#[derive(Clone, Debug)]
pub struct ColumnRules {
    pub collation: Collation,
    /// For an insert that leaves it out. An error is a refusal of such an insert.
    pub default: Result<Expr, String>,
    /// Worked out again after every write.
    pub computed: Option<Expr>,
    /// What it takes when another column of its row changes.
    pub on_update: Option<Expr>,
}

#[derive(Clone, Copy, Debug)]
pub struct Identity {
    pub column: usize,
    pub seed: i64,
    pub step: i64,
    /// The value that the next follows, as the database is now.
    pub last: Option<i64>,
    /// Whether NULL asks for the next value, as with `AUTO_INCREMENT`.
    pub fills_null: bool,
}

#[derive(Clone, Debug)]
pub struct UniqueKey {
    pub name: Option<String>,
    pub columns: Vec<usize>,
    pub is_primary: bool,
    /// The rows that it holds for. Among those, NULL equals NULL.
    pub applies: Expr,
}

/// Each row of `child` whose columns are all set has a row of `parent` with those values.
#[derive(Clone, Debug)]
pub struct ForeignKey {
    pub name: Option<String>,
    pub child: Source,
    pub columns: Vec<usize>,
    pub parent: Source,
    pub parent_columns: Vec<usize>,
    /// Those of `parent_columns`.
    pub collations: Vec<Collation>,
    pub on_delete: Reaction,
    pub on_update: Reaction,
}

/// What becomes of the rows that refer to one that goes, or whose key changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reaction {
    Refuse,
    Cascade,
    SetNull,
}
