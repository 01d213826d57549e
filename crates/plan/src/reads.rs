//! What a statement reads by name.

use std::{collections::HashSet, rc::Rc};

use crate::{Expr, Node, Query, Read, Relation, Source, Stage, Statement, TableName};

#[derive(Default)]
pub struct Reads {
    pub variables: HashSet<String>,
    pub definitions: HashSet<Rc<str>>,
    pub tables: HashSet<TableName>,
    pub files: Vec<Rc<Read>>,
    stages: HashSet<*const Stage>,
}

impl Reads {
    pub fn of(statement: &Statement) -> Reads {
        let mut reads = Reads::default();
        reads.add(statement);
        reads
    }

    pub fn of_query(query: &Query) -> Reads {
        let mut reads = Reads::default();
        reads.add_query(query);
        reads
    }

    pub fn of_expr(expr: &Expr) -> Reads {
        let mut reads = Reads::default();
        reads.add_expr(expr);
        reads
    }

    pub fn has_rows(&self) -> bool {
        !self.files.is_empty() || !self.tables.is_empty() || !self.definitions.is_empty()
    }

    pub fn add(&mut self, statement: &Statement) {
        match statement {
            Statement::Define(it) => self.add_query(&it.query),
            Statement::Write(_, query)
            | Statement::Require(query)
            | Statement::View(_, query)
            | Statement::Insert(_, query) => self.add_query(query),
            Statement::Set(_, expr) | Statement::Delete(_, expr) => self.add_expr(expr),
            Statement::Update(update) => {
                update.from.iter().for_each(|it| self.add_source(it));
                update.values.iter().for_each(|(_, it)| self.add_expr(it));
                self.add_expr(&update.condition);
            }
            Statement::Create(_) | Statement::Drop(_) => {}
        }
    }

    fn add_query(&mut self, query: &Query) {
        for select in query.selects() {
            select.sources().for_each(|it| self.add_source(it));
            select.exprs().for_each(|it| self.add_expr(it));
        }
    }

    fn add_source(&mut self, source: &Source) {
        match &source.relation {
            Relation::Defined(name) => _ = self.definitions.insert(name.clone()),
            Relation::Table(table) => _ = self.tables.insert(table.clone()),
            Relation::File(read) => self.files.push(read.clone()),
            Relation::Previous => {}
            Relation::Stage(stage) => {
                if self.stages.insert(Rc::as_ptr(stage)) {
                    self.add_query(&stage.query);
                }
            }
            Relation::Values(rows) => rows.iter().flatten().for_each(|it| self.add_expr(it)),
            Relation::Count(expr) | Relation::Items(expr) => self.add_expr(expr),
        }
    }

    fn add_expr(&mut self, expr: &Expr) {
        expr.walk(&mut |part| match &part.node {
            Node::Variable(name) => _ = self.variables.insert(name.clone()),
            Node::Subquery(_, query) => self.add_query(query),
            _ => {}
        });
    }
}
