//! A whole pipeline, as statements in order.

use std::{collections::BTreeMap, rc::Rc};

use rowplay_model::{Diagnostic, Place};

use crate::{Check, Expr, Query, Relation, Source, TableName, Write};

#[derive(Debug, Default)]
pub struct Script {
    pub title: String,
    pub blocks: Vec<Block>,
    pub checks: Vec<Check>,
    /// How many checks the pipeline has, of any kind.
    pub stated_checks: usize,
    /// The files that it reads, by name.
    pub data: BTreeMap<String, Rc<Vec<u8>>>,
    /// An error for each part that could not be lowered, and a warning for what its user must know.
    pub diagnostics: Vec<Diagnostic>,
}

/// What one step, task or database comes to.
#[derive(Debug, Default)]
pub struct Block {
    pub place: Place,
    pub title: String,
    /// Its author's.
    pub note: String,
    pub statements: Vec<Statement>,
}

/// Spark and dbt cannot change a table, so there each change is printed as a query for the table's
/// next rows. A change must therefore leave nothing to the database: no default, and no next key.
#[derive(Clone, Debug)]
pub enum Statement {
    Define(Definition),
    Write(Write, Query),
    /// Stops the run if the query has a row. Its first column is the message.
    Require(Query),
    Set(String, Expr),
    /// It starts empty, and takes the place of any table of its name.
    Create(Table),
    Drop(TableName),
    /// A database's view. No statement reads it, since each has the view's query in its place.
    View(TableName, Query),
    /// The query has all the table's columns.
    Insert(Source, Query),
    Update(Update),
    /// The rows of a table for which this is true.
    Delete(Source, Expr),
}

/// Names the rows that a query gives now.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: Rc<str>,
    /// `Step` or `Step:output`, if these are its rows.
    pub output: Option<String>,
    pub query: Query,
}

#[derive(Clone, Debug)]
pub struct Table {
    /// The table's name and columns.
    pub source: Source,
    /// The columns that are `NOT NULL`.
    pub required: Vec<usize>,
    pub primary_key: Vec<usize>,
    /// Whether a table of its name that is there before the script starts is used as it is.
    pub may_exist: bool,
}

#[derive(Clone, Debug)]
pub struct Update {
    pub table: Source,
    /// No more than one of its rows meets the condition for a row of the table.
    pub from: Option<Source>,
    pub condition: Expr,
    pub values: Vec<(usize, Expr)>,
}

/// The error for a step or a task that no code gives the same rows as.
pub fn refusal(name: &str, place: &Place, mut cause: Diagnostic) -> Diagnostic {
    cause.message = format!("\"{name}\" cannot be exported: {}", cause.message);
    cause.at(place)
}

impl Script {
    /// The query that last gave these rows their name.
    pub fn definition(&self, rows: &Source) -> Option<&Query> {
        self.statements()
            .rev()
            .find_map(|it| match (it, &rows.relation) {
                (Statement::Define(it), Relation::Defined(name)) if it.name == *name => {
                    Some(&it.query)
                }
                _ => None,
            })
    }

    pub fn statements(&self) -> impl DoubleEndedIterator<Item = &Statement> {
        self.blocks.iter().flat_map(|block| &block.statements)
    }
}
