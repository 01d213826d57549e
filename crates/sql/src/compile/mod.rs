//! From the user's syntax tree to a plan, with every name resolved and every type known.

mod aggregate;
mod aggregate_functions;
mod arguments;
mod call;
mod cast;
mod catalog_views;
mod change;
mod choosers;
mod compare;
mod expr;
mod filter;
mod from;
mod group;
mod hierarchy;
mod insert;
mod interval;
mod merge;
mod named;
mod operator;
mod pivot;
mod query;
mod registry;
mod returning;
mod scope;
mod select;
mod set_operation;
mod special;
mod subquery;
mod system;
mod table_function;
mod variable;
mod window;

use std::collections::HashMap;

use rowplay_model::{Diagnostic, Span, SqlDialect};
use rowplay_table::{Field, Schema, Type};
use sqlparser::ast;

pub use change::{Action, Given, Upsert, UpsertUpdate, WriteClause, WritePlan};
pub use registry::{find_calls, function_help};
pub use returning::Returning;
use scope::{Clause, Origin, Scope, StoredTable};

use crate::{
    Result,
    catalog::{Catalog, CheckConstraint, Special, Table},
    context::Context,
    declaration::Declaration,
    functions::Occasion,
    optimize::Optimizer,
    parse::{self, ScriptText},
    plan::{Attribute, Expr, Extent, Id, Limit, Operator, Plan},
    store::{MAX_COLUMNS, Store},
    types::SqlType,
    within,
};

/// How deeply expressions, queries and views may nest, all counted together.
const MAX_NESTING: usize = 64;
/// Of a plan, with its expressions. Wasm has 1 MB of stack.
const MAX_DEPTH: u32 = 600;
/// In nodes. Views on views can double the work at each level, and so can an operand that is used
/// twice.
const MAX_WORK: usize = 2_000_000;

/// Compiles one statement.
pub struct Compiler<'a> {
    store: &'a Store,
    catalog: &'a Catalog,
    dialect: SqlDialect,
    source: &'a ScriptText,
    /// The type of each `?`.
    parameters: &'a [SqlType],
    context: Option<&'a Context>,
    /// Whether it has read something that the next run of the statement may find changed.
    pub is_fleeting: bool,
    /// The sequences that it advances, each with whether it does so in the row in hand.
    advanced: HashMap<usize, bool>,
    special: HashMap<Id, Special>,
    /// One for each query that is being compiled, the innermost last.
    scopes: Vec<Scope>,
    ctes: Vec<named::NamedTable>,
    /// Whether the statement only reads, and its rows go to the caller.
    is_read_only: bool,
    /// Whether plans stay as they were written: not optimized, and with subqueries still correlated.
    is_for_export: bool,
    clock_reads: usize,
    last_id: Id,
    nesting: usize,
    work: usize,
}

/// A function that is written out as other expressions. It is given as many arguments as its
/// signature allows.
type Inline = Declaration<fn(&mut Compiler, Vec<Expr>) -> Result<Expr>>;

/// A function with a grammar of its own, such as `CAST`, which never arrives as a call.
type SpecialForm = Declaration<()>;

/// A compiled query.
#[derive(Clone, Debug, Default)]
pub struct Relation {
    pub plan: Plan,
    pub columns: Vec<Output>,
    /// The columns that it is sorted by, each with whether it descends.
    pub order: Vec<(usize, bool)>,
    /// The tables of which each of its rows has just one row, so that they can be changed through it.
    stored: Vec<StoredTable>,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub name: String,
    pub column: Attribute,
    origin: Option<Origin>,
}

impl From<Attribute> for Output {
    fn from(column: Attribute) -> Output {
        Output {
            name: column.name.to_string(),
            column,
            origin: None,
        }
    }
}

impl Relation {
    fn new(plan: Plan, columns: impl IntoIterator<Item = Attribute>) -> Relation {
        Relation {
            plan,
            columns: columns.into_iter().map(Output::from).collect(),
            ..Relation::default()
        }
    }

    pub fn schema(&self) -> Schema {
        let field = |output: &Output| Field::new(&output.name, output.column.ty.outward());
        self.columns.iter().map(field).collect()
    }

    fn attributes(&self) -> Vec<Attribute> {
        self.columns.iter().map(|it| it.column.clone()).collect()
    }

    fn exprs(&self) -> Vec<Expr> {
        self.columns.iter().map(|it| it.column.expr()).collect()
    }
}

impl<'a> Compiler<'a> {
    pub fn new(
        store: &'a Store,
        catalog: &'a Catalog,
        source: &'a ScriptText,
        parameters: &'a [SqlType],
    ) -> Compiler<'a> {
        Compiler {
            store,
            catalog,
            dialect: store.dialect(),
            source,
            parameters,
            context: None,
            is_fleeting: false,
            advanced: HashMap::new(),
            special: HashMap::new(),
            scopes: Vec::new(),
            ctes: Vec::new(),
            is_read_only: false,
            is_for_export: false,
            clock_reads: 0,
            // In a table's own expressions, a column's id is its position.
            last_id: MAX_COLUMNS as Id,
            nesting: 0,
            work: 0,
        }
    }

    pub fn read_only(mut self) -> Self {
        self.is_read_only = true;
        self
    }

    /// Its plans are then not to be run.
    pub fn for_export(mut self) -> Self {
        self.is_for_export = true;
        self
    }

    /// A query that is ready to run.
    pub fn whole_query(&mut self, query: &ast::Query) -> Result<Relation> {
        let relation = self.query(query)?;
        Ok(self.optimized(relation))
    }

    /// The same, for no more than its first rows.
    pub fn start_of_query(&mut self, query: &ast::Query, rows: i64) -> Result<Relation> {
        let mut relation = self.query(query)?;
        let (plan, order) = match relation.plan.operator {
            Operator::Sort(order) => (relation.plan.inputs.remove(0), order),
            _ => (relation.plan, Vec::new()),
        };
        let limit = Limit {
            count: Some(Expr::integer(rows)),
            ..Limit::default()
        };
        relation.plan = query::ordered(plan, order, limit);
        Ok(self.optimized(relation))
    }

    fn optimized(&self, mut relation: Relation) -> Relation {
        let needed = relation.columns.iter().map(|it| it.column.id);
        self.optimizer().plan(&mut relation.plan, needed);
        relation
    }

    /// A condition outside any query, ready to run.
    pub fn whole_condition(&mut self, condition: &ast::Expr) -> Result<Expr> {
        let mut condition = self.condition(condition)?;
        self.optimizer().expr(&mut condition);
        Ok(condition)
    }

    fn optimizer(&self) -> Optimizer<'a> {
        Optimizer::new(self.store, self.dialect, !self.is_for_export)
    }

    /// What a table keeps: a default, or with the table in scope, a check or a computed column.
    pub fn of_table<T>(
        &mut self,
        table: Option<&Table>,
        compile: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let columns = table.map(|table| {
            let ids = (0..).zip(&table.columns).map(|(at, _)| at);
            scope::table_columns(table, &table.name, &Vec::from_iter(ids), None)
        });
        self.scoped(
            Scope::new(columns.unwrap_or_default(), Clause::Definition),
            compile,
        )
    }

    /// A `CHECK` constraint, whose brackets are at `span`.
    pub fn check(
        &mut self,
        table: &Table,
        name: Option<String>,
        condition: &ast::Expr,
        span: &Span,
    ) -> Result<CheckConstraint> {
        let condition = self.of_table(Some(table), |compiler| compiler.condition(condition))?;
        let is_read = |at: &usize| condition.reads(|id| id as usize == *at);
        Ok(CheckConstraint {
            name,
            text: self
                .source
                .text
                .get(span.clone())
                .unwrap_or_default()
                .into(),
            columns: (0..table.columns.len()).filter(is_read).collect(),
            condition,
        })
    }

    /// A value for a column. By the steps' rules the time of day is dropped only from the clock,
    /// as in `DATE DEFAULT GETDATE()`, where nobody has typed a time that could be lost.
    pub fn value_for(&mut self, expr: &ast::Expr, ty: SqlType) -> Result<Expr> {
        let before = self.clock_reads;
        let value = self.expr(expr)?;
        match (value.ty.base, ty.base) {
            (Type::Timestamp, Type::Date) if self.clock_reads > before => {
                self.cast(value, ty, Occasion::Cast)
            }
            _ => Ok(value),
        }
    }

    fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    fn attribute(&mut self, name: &str, ty: SqlType) -> Attribute {
        Attribute {
            id: self.new_id(),
            name: name.into(),
            ty,
        }
    }

    fn spend(&mut self, nodes: u32) -> Result<()> {
        self.work = self.work.saturating_add(nodes as usize);
        match self.work {
            ..=MAX_WORK => Ok(()),
            _ => Err("the statement is too large to run".into()),
        }
    }

    /// Of an operand that is needed once more.
    fn copy(&mut self, expr: &Expr) -> Result<Expr> {
        self.spend(expr.extent.size).map(|()| expr.clone())
    }

    /// Every recursion goes through here.
    fn nested<T>(&mut self, compile: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(4)?;
        if self.nesting == MAX_NESTING {
            return Err(parse::TOO_DEEP.into());
        }
        self.nesting += 1;
        let result = compile(self);
        self.nesting -= 1;
        result
    }
}

fn allow_depth(extent: Extent) -> Result<()> {
    match extent.depth {
        ..=MAX_DEPTH => Ok(()),
        _ => Err("the statement has too many operators in a row".into()),
    }
}

fn error_at(span: &Span, message: impl Into<String>) -> Diagnostic {
    within(span)(Diagnostic::error(message))
}

/// Refuses the first clause that is there.
fn refuse_any<const N: usize>(clauses: [(bool, &str); N]) -> Result<()> {
    match clauses.into_iter().find(|(is_there, _)| *is_there) {
        Some((_, clause)) => Err(crate::unsupported(clause)),
        None => Ok(()),
    }
}
