//! What a query reads.

use std::{collections::BTreeSet, rc::Rc};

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
    /// In a stage that [repeats](Stage::repetition), the rows of its last round.
    Previous,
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

/// A query on the way to another. It is printed once under `WITH`, however often it is read, unless
/// it reads the row of an outer query or of a source before it.
#[derive(Debug)]
pub struct Stage {
    pub name: String,
    pub query: Query,
    /// If it is set, the query is a union of two, and the second runs on what it last gave, until
    /// that is nothing. The first must give each column its very type.
    pub repetition: Option<Repetition>,
    /// The column that gives its order, if it has one.
    position: Option<usize>,
    outer_aliases: BTreeSet<Alias>,
}

/// Which rows of a recursion count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Repetition {
    All,
    /// Those that were not there before.
    New,
    /// All, where each round has one: a row's number, and the values that it carries on.
    EachRow,
}

/// Stands among the outer aliases for [`Relation::Previous`], and is no source's.
const PREVIOUS: &str = "";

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
        Source::repeating(name, query.into(), None)
    }

    /// See [`Stage::repetition`].
    pub fn repeating(name: &str, query: Query, repetition: Option<Repetition>) -> Source {
        Source::staged(name, query, repetition, None)
    }

    /// A stage whose rows are in the order of this column, in which none tie.
    pub fn numbered_stage(name: &str, query: impl Into<Query>, position: Option<usize>) -> Source {
        Source::staged(name, query.into(), None, position)
    }

    fn staged(
        name: &str,
        query: Query,
        repetition: Option<Repetition>,
        position: Option<usize>,
    ) -> Source {
        let (schema, mut outer_aliases) = (query.schema(), query.outer_aliases());
        outer_aliases.retain(|it| repetition.is_none() || &**it != PREVIOUS);
        let stage = Stage {
            name: name.into(),
            query,
            repetition,
            position,
            outer_aliases,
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
        match &self.relation {
            Relation::Count(_) | Relation::Items(_) => self.last_column(),
            Relation::Stage(stage) if let Some(column) = stage.position => self.column(column),
            _ => Expr::new(Node::Position(self.alias.clone()), [], Type::Integer),
        }
    }

    /// Those that a stage reads from outside.
    pub fn outer_aliases(&self) -> BTreeSet<Alias> {
        match &self.relation {
            Relation::Stage(stage) => stage.outer_aliases.clone(),
            Relation::Previous => [PREVIOUS.into()].into(),
            _ => BTreeSet::new(),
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
