//! A database's tables as sources.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use rowplay_plan::{
    Expr, Fallible, Query, Relation, Source, Statement, TableName, TableRules, Writer,
};
use rowplay_table::{Decimal, Field, Schema, Type};

use super::LoweredWorld;
use crate::{
    Result,
    database::{Database, TableInfo},
    sql_lowering::{LoweredScript, SqlScope},
    sql_text::detached,
};

/// How many places the decimal columns get that declare none: the most that any write gives them.
#[derive(Clone, Default, PartialEq)]
pub struct Scales(RefCell<HashMap<(TableName, String), u8>>);

impl Scales {
    fn of(&self, table: &TableName, column: &str) -> u8 {
        let mut all = self.0.borrow_mut();
        *all.entry((table.clone(), column.into())).or_default()
    }

    /// Whether the column is one of those.
    pub fn has(&self, table: &TableName, column: &str) -> bool {
        let all = self.0.borrow();
        all.contains_key(&(table.clone(), column.into()))
    }

    /// Gives it at least so many places, and says whether that is more.
    pub fn widen(&self, table: &TableName, column: &str, scale: u8) -> bool {
        let is_more = self.of(table, column) < scale;
        if is_more {
            let key = (table.clone(), column.into());
            self.0.borrow_mut().insert(key, scale);
        }
        is_more
    }
}

pub struct LoweredDatabase<'a> {
    world: LoweredWorld<'a>,
    pub name: String,
    /// It has the tables' definitions.
    pub sample: Rc<dyn Database>,
}

impl<'a> LoweredDatabase<'a> {
    pub fn new(world: LoweredWorld<'a>, name: &str, sample: Rc<dyn Database>) -> Self {
        let name = name.into();
        LoweredDatabase {
            world,
            name,
            sample,
        }
    }

    pub fn name_of(&self, table: &TableInfo) -> TableName {
        TableName {
            database: self.name.clone(),
            name: table.full_name.clone(),
        }
    }

    /// The rows that a table has when a statement reads it.
    pub fn source(&self, table: &TableInfo) -> Source {
        let name = self.name_of(table);
        let settled = |field: &Field| match field.ty {
            Type::DECIMAL => {
                let scale = self.world.scales.of(&name, &field.name);
                let ty = Type::Decimal(Some((Decimal::MAX_DIGITS, scale)));
                Field::new(&field.name, ty)
            }
            _ => field.clone(),
        };
        let schema = Schema::from_iter(table.columns.iter().map(|it| settled(&it.field)));
        Source::new(Relation::Table(name), &table.name, schema)
    }

    /// Does something where SQL sees its tables, and has these values for its `?`s.
    pub fn in_scope<T>(
        &self,
        parameters: &[Expr],
        work: impl FnOnce(SqlScope) -> Result<T>,
    ) -> Result<T> {
        let scope = SqlScope {
            name: &self.name,
            database: &*self.sample,
            source: &|table| self.source(table),
            parameters,
            counters: self.world.counters,
            now: &|is_utc| self.world.variables.time(is_utc),
        };
        work(scope).map_err(detached)
    }

    pub fn rules(&self, table: &str) -> Result<TableRules> {
        self.in_scope(&[], |scope| self.world.sql.rules(scope, table))
    }

    /// Of a table or a view.
    pub fn rows(&self, table: &str) -> Result<Query> {
        self.in_scope(&[], |scope| self.world.sql.table(scope, table))
    }

    pub fn query(&self, sql: &str, parameters: &[Expr]) -> Result<(Vec<Statement>, Query)> {
        self.in_scope(parameters, |scope| self.world.sql.query(scope, sql))
    }

    pub fn script(&self, sql: &str, parameters: &[Expr]) -> Result<LoweredScript> {
        self.in_scope(parameters, |scope| self.world.sql.script(scope, sql))
    }

    /// See [`SqlLowering::fitted`](crate::sql_lowering::SqlLowering::fitted).
    pub fn fitted(
        &self,
        table: &str,
        column: usize,
        value: Expr,
        is_sought: bool,
    ) -> Result<Fallible> {
        self.in_scope(&[], |scope| {
            self.world
                .sql
                .fitted(scope, (table, column), value, is_sought)
        })
    }

    pub fn writer<'w>(&'w self, rules: &'w TableRules) -> Writer<'w> {
        Writer::new(rules, self.world.counters)
    }
}
