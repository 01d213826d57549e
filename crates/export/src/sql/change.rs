//! Making and changing tables, which only DuckDB does.

use rowplay_plan::{Expr, Query, Relation, Source, Table, Update};

use super::{
    Printer,
    query::Scope,
    words::{bracketed, clause, listed},
};
use crate::{Result, order::Needs};

impl Printer {
    pub fn create(&self, table: &Table) -> String {
        let (schema, mut lines) = (&table.source.schema, Vec::new());
        for (at, field) in schema.iter().enumerate() {
            let (name, ty) = (
                self.dialect.name(&field.name),
                self.dialect.type_name(field.ty),
            );
            let required = if table.required.contains(&at) {
                " NOT NULL"
            } else {
                ""
            };
            lines.push(format!("{name} {ty}{required}"));
        }
        let key = table
            .primary_key
            .iter()
            .map(|at| self.dialect.name(&schema[*at].name));
        let key = Vec::from_iter(key);
        lines.extend((!key.is_empty()).then(|| format!("PRIMARY KEY ({})", key.join(", "))));
        let mut code = String::new();
        if let (Relation::Table(name), true) = (&table.source.relation, self.has_several_databases)
        {
            code = format!(
                "CREATE SCHEMA IF NOT EXISTS {};\n",
                self.dialect.name(&name.database)
            );
        }
        let (name, lines) = (self.target(&table.source), bracketed(&lines.join(",\n")));
        let words = match table.may_exist {
            true => "CREATE TABLE IF NOT EXISTS",
            false => "CREATE OR REPLACE TABLE",
        };
        code + &format!("{words} {name} {lines}")
    }

    pub fn insert(&mut self, table: &Source, query: &Query) -> Result<String> {
        let query = self.whole_query(query, true)?;
        Ok(format!("INSERT INTO {}\n{query}", self.target(table)))
    }

    pub fn update(&mut self, update: &Update) -> Result<String> {
        let values = update.values.iter().map(|(_, value)| value);
        let sources = [&update.table].into_iter().chain(&update.from);
        self.change(sources, values.chain([&update.condition]), |printer| {
            let mut values = Vec::new();
            for (column, value) in &update.values {
                let name = printer.dialect.name(&update.table.schema[*column].name);
                values.push(format!("{name} = {}", printer.expr(value)?));
            }
            let table = printer.source(&update.table, false)?;
            let mut code = format!("UPDATE {table}\n{}", clause("SET", &listed(&values)));
            if let Some(from) = &update.from {
                code += &format!("\nFROM {}", printer.source(from, false)?);
            }
            Ok(code + &printer.condition(&update.condition)?)
        })
    }

    pub fn delete(&mut self, table: &Source, condition: &Expr) -> Result<String> {
        self.change([table], [condition], |printer| {
            let table = printer.source(table, false)?;
            Ok(format!(
                "DELETE FROM {table}{}",
                printer.condition(condition)?
            ))
        })
    }

    /// An expression that is no part of a query.
    pub fn whole_expr(&mut self, expr: &Expr) -> Result<String> {
        self.change([], [expr], |printer| printer.typed_expr(expr))
    }

    fn change<'a>(
        &mut self,
        sources: impl IntoIterator<Item = &'a Source>,
        exprs: impl IntoIterator<Item = &'a Expr>,
        print: impl FnOnce(&mut Self) -> Result<String>,
    ) -> Result<String> {
        let sources = Vec::from_iter(sources.into_iter().cloned());
        self.needs = Needs::default();
        sources
            .iter()
            .for_each(|it| self.needs.visit_source(it, false));
        exprs
            .into_iter()
            .for_each(|it| self.needs.visit_subqueries(it));
        (self.withs, self.scopes) = (Vec::new(), vec![Scope::of(sources)]);
        self.with(print)
    }

    fn condition(&mut self, condition: &Expr) -> Result<String> {
        Ok(match condition.is_always_true() {
            true => String::new(),
            false => format!("\n{}", clause("WHERE", &self.expr(condition)?)),
        })
    }

    fn target(&self, table: &Source) -> String {
        match &table.relation {
            Relation::Table(name) => self.table_name(name),
            _ => self.dialect.name(&table.alias),
        }
    }
}
