//! What a query reads.

use std::rc::Rc;

use rowplay_table::{Field, Schema, Type};

use super::{Expr, Node, Query};
use crate::Read;

/// What a query's expressions call a source. No two that an expression can see have the same.
pub type Alias = Rc<str>;

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub relation: Relation,
    pub alias: Alias,
    pub schema: Rc<Schema>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Relation {
    /// What a [`Definition`](crate::Definition) last gave this name.
    Defined(Rc<str>),
    /// A database's table as it is now, in the order in which its rows were inserted.
    Table(TableName),
    File(Rc<Read>),
    Stage(Rc<Stage>),
    Values(Rc<Vec<Vec<Expr>>>),
    /// One column of the integers from 1 to this.
    Count(Box<Expr>),
    /// A row for each item of a list, which may be made of the sources before it: the item, and its
    /// number from 1.
    Items(Box<Expr>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TableName {
    pub database: String,
    pub name: String,
}

/// A query on the way to another. It is printed once under `WITH`, however often it is read.
#[derive(Debug)]
pub struct Stage {
    pub name: String,
    pub query: Query,
}

impl PartialEq for Stage {
    fn eq(&self, other: &Stage) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Source {
    pub fn new(relation: Relation, alias: &str, schema: impl Into<Rc<Schema>>) -> Source {
        let (alias, schema) = (alias.into(), schema.into());
        Source {
            relation,
            alias,
            schema,
        }
    }

    /// Name it for what its rows are, as `numbered`.
    pub fn stage(name: &str, query: impl Into<Query>) -> Source {
        let query = query.into();
        let schema = query.schema();
        let stage = Stage {
            name: name.into(),
            query,
        };
        Source::new(Relation::Stage(Rc::new(stage)), name, schema)
    }

    pub fn aliased(&self, alias: &str) -> Source {
        let alias = alias.into();
        Source {
            alias,
            ..self.clone()
        }
    }

    pub fn column(&self, column: usize) -> Expr {
        let Field { name, ty } = self.schema[column].clone();
        Expr::new(Node::Column(self.alias.clone(), name), [], ty)
    }

    /// The last column, which is often the one that a stage has added.
    pub fn last_column(&self) -> Expr {
        self.column(self.schema.len() - 1)
    }

    /// Each with its name.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = (String, Expr)> {
        let names = self.schema.iter().map(|field| field.name.clone());
        names.enumerate().map(|(at, name)| (name, self.column(at)))
    }

    /// See [`Node::Position`].
    pub fn position(&self) -> Expr {
        match self.relation {
            Relation::Count(_) | Relation::Items(_) => self.last_column(),
            _ => Expr::new(Node::Position(self.alias.clone()), [], Type::Integer),
        }
    }

    pub(super) fn exprs(&self) -> Vec<&Expr> {
        match &self.relation {
            Relation::Values(rows) => rows.iter().flatten().collect(),
            Relation::Count(expr) | Relation::Items(expr) => vec![expr],
            _ => Vec::new(),
        }
    }
}
