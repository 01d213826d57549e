//! What is known while one statement is lowered.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use rowplay_engine::sql_lowering::SqlScope;
use rowplay_model::{SqlDialect, names};
use rowplay_plan::{Alias, Expr, Source};

use crate::{
    Result,
    catalog::{Catalog, Table},
    plan::Id,
    store::Store,
};

pub struct Lowerer<'a> {
    pub scope: SqlScope<'a>,
    /// Has the catalog as the statement finds it.
    pub store: &'a Store,
    pub catalog: Rc<Catalog>,
    pub dialect: SqlDialect,
    /// The value of each `?`, and then of each variable.
    pub parameters: &'a [Expr],
    /// Those of the subquery in hand.
    pub arguments: Vec<Expr>,
    /// Whether anything depends on the order of the rows in hand.
    pub is_ordered: bool,
    /// Those of the sources that an expression may see.
    aliases: Vec<Alias>,
    /// The tables of `WITH`, by their ids and those of the columns that are read.
    pub common: HashMap<(Id, Vec<Id>), Source>,
    /// What the last round of each recursion is read as.
    pub previous: HashMap<Id, Source>,
    /// The columns that have more places in Rowplay than in an export.
    pub inexact: HashSet<Id>,
    /// The id of a table for each time that one is read.
    pub scanned: Vec<usize>,
    /// Whether it has read anything that another run may find changed.
    pub varies: bool,
    /// The rows for each of which a change is made, if it is not made just once.
    pub input: Option<Source>,
    /// A change is made only where this is true.
    pub guard: Expr,
}

impl<'a> Lowerer<'a> {
    pub fn new(scope: SqlScope<'a>, store: &'a Store, parameters: &'a [Expr]) -> Lowerer<'a> {
        let mut aliases = Vec::new();
        for parameter in parameters {
            parameter.walk(&mut |part| {
                if let rowplay_plan::Node::Column(alias, _) = &part.node {
                    aliases.push(alias.clone());
                }
            });
        }
        Lowerer {
            scope,
            store,
            catalog: store.catalog(),
            dialect: store.dialect(),
            parameters,
            arguments: Vec::new(),
            is_ordered: true,
            aliases,
            common: HashMap::new(),
            previous: HashMap::new(),
            inexact: HashSet::new(),
            scanned: Vec::new(),
            varies: false,
            input: None,
            guard: Expr::boolean(true),
        }
    }

    /// All of a table's rows.
    pub fn source(&self, table: &Table) -> Source {
        (self.scope.source)(&crate::database::table_info(table, self.dialect))
    }

    /// Under this alias, or one like it if that is taken.
    pub fn aliased(&mut self, source: &Source, alias: &str) -> Source {
        let is_taken = |name: &str| self.aliases.iter().any(|it| names::same(it, name));
        let numbered = (2..).map(|number| format!("{alias}_{number}"));
        let mut all = [alias.to_owned()].into_iter().chain(numbered);
        let source = source.aliased(&all.find(|it| !is_taken(it)).unwrap_or_default());
        self.reserve(&source);
        source
    }

    pub fn reserve(&mut self, source: &Source) {
        self.aliases.push(source.alias.clone());
    }

    /// Lowers a query whose aliases are not seen outside it.
    pub fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.aliases.len();
        let lowered = lower(self);
        self.aliases.truncate(outer);
        lowered
    }

    /// The same, where it sees none from outside either.
    pub fn apart<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let is_column = |it: &Expr| it.has(|it| matches!(it, rowplay_plan::Node::Column(..)));
        if self.arguments.iter().chain(self.parameters).any(is_column) {
            return self.nested(lower);
        }
        let outer = std::mem::take(&mut self.aliases);
        let lowered = lower(self);
        self.aliases = outer;
        lowered
    }
}
