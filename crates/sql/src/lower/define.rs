//! The statements that make, alter, empty and drop tables. Each is carried out on a database without
//! rows, and what that does to its catalog is what the export has to do.

use std::rc::Rc;

use rowplay_model::SqlDialect;
use rowplay_plan::{Expr, Query, Relation, Select, Statement, TableName, TableRules, Writer};
use sqlparser::ast;

use super::{change::define, rows::Rows, rules::place, script::ScriptLowerer};
use crate::{
    Result,
    catalog::{Catalog, Object, Table},
    name::{Identifier, Name},
    parse::{self, Alteration, Definition, StatementKind},
    plan as sql, run,
};

fn name_of(rules: &TableRules) -> Option<TableName> {
    match &rules.source().relation {
        Relation::Table(name) => Some(name.clone()),
        _ => None,
    }
}

impl ScriptLowerer<'_> {
    fn rules(&mut self, table: &Table) -> Result<TableRules> {
        self.lowered(|it| it.rules(table))
    }

    pub fn define(&mut self, statement: &parse::Statement) -> Result<()> {
        let before = self.store.catalog();
        let parts = match &statement.kind {
            StatementKind::Define(Definition::TableAs {
                name,
                if_missing,
                columns,
                query,
            }) if !if_missing || before.position(name).is_none() => {
                return self.make_table_as(name, columns, query);
            }
            StatementKind::DeclareTable(name, _) if before.position(name).is_some() => {
                return Err(format!("{name} is declared twice").into());
            }
            StatementKind::Define(Definition::Alter { parts, .. })
                if parts.iter().any(|it| matches!(it, Alteration::Restart(_))) =>
            {
                return Err("restarting an identity has no export".into());
            }
            StatementKind::Define(Definition::Alter { parts, .. }) => &parts[..],
            StatementKind::Define(Definition::Sequence { is_new: false, .. }) => {
                return Err("ALTER SEQUENCE has no export".into());
            }
            _ => &[],
        };

        run::definition(self.store, self.script, self.source.clone(), statement)?;
        let after = self.store.catalog();
        if !matches!(statement.kind, StatementKind::DeclareTable(..))
            && !Rc::ptr_eq(&before, &after)
            || self.input.is_some()
        {
            self.require_always("a statement that makes, alters or drops something")?;
        }
        for table in before.tables() {
            let new = after.by_id(table.id).ok();
            if new.is_some_and(|it| Rc::ptr_eq(table, it)) {
                continue;
            }
            let was = self.lowered(|lowerer| {
                lowerer.catalog = before.clone();
                lowerer.rules(table)
            })?;

            match new {
                Some(new) => self.alter((table, &was), new, parts)?,
                None => self.emit(name_of(&was).map(Statement::Drop)),
            }
        }
        for table in after.tables().filter(|it| before.by_id(it.id).is_err()) {
            self.create(table)?;
        }
        self.make_views(&before, &after);
        Ok(())
    }

    fn create(&mut self, table: &Table) -> Result<TableRules> {
        let (rules, counters) = (self.rules(table)?, self.scope.counters);
        counters.restart(&rules);
        self.emit([Statement::Create(rules.table.clone())]);
        self.emit(counters.start(&rules, [].into_iter()));
        Ok(rules)
    }

    /// No statement reads a view, so one that has no query stands in nobody's way.
    fn make_views(&mut self, before: &Catalog, after: &Catalog) {
        for object in &after.objects {
            let Object::View(view) = object else { continue };
            if !matches!(before.find(&view.name), Some(Object::View(old)) if Rc::ptr_eq(old, view))
                && let Ok(rows) = self.lowered(|it| it.view(view))
            {
                let (database, name) = (self.scope.name.into(), view.name.to_string());
                self.emit([Statement::View(TableName { database, name }, rows)]);
            }
        }
    }

    fn make_table_as(
        &mut self,
        name: &Name,
        columns: &[Identifier],
        query: &ast::Query,
    ) -> Result<()> {
        self.require_always("a statement that makes a table")?;
        let mut relation = self.compiled(|it| it.whole_query(query))?;
        relation.rename(columns)?;
        let rows = self.lowered(|it| it.query(&relation))?;
        let rules = self.create(&*run::create_table_for(self.store, name, &relation)?)?;
        self.emit([Statement::Insert(rules.source().clone(), rows)]);
        Ok(())
    }

    /// The table is made anew if its columns change.
    fn alter(
        &mut self,
        (old, was): (&Table, &TableRules),
        table: &Table,
        parts: &[Alteration],
    ) -> Result<()> {
        let rules = self.rules(table)?;
        let is_renamed = name_of(was) != name_of(&rules);
        let counter = |it: &TableRules| it.identity.map(|it| (it.seed, it.step));
        if was.identity.is_some()
            && rules.identity.is_some()
            && (is_renamed || counter(was) != counter(&rules))
        {
            return Err(format!("it renames {}, or restarts its identity", old.name).into());
        }
        let (own, earlier) = (&rules.table, &was.table);
        let is_retyped = old
            .columns
            .iter()
            .zip(&table.columns)
            .any(|(a, b)| a.ty != b.ty);
        let all = Vec::from_iter(0..own.source.schema.len());
        if own.source == earlier.source
            && (&own.required, &own.primary_key) == (&earlier.required, &earlier.primary_key)
            && !is_retyped
            && old.columns.len() == table.columns.len()
        {
            let is_trusted = parts.iter().any(|it| matches!(it, Alteration::TrustRows));
            if table.constraints().count() > old.constraints().count() && !is_trusted {
                self.emit(rules.verification(&all)?);
            }
            return Ok(());
        }
        let mut statements = Vec::new();
        let kept = define(
            format!("{}:before", old.name),
            Select::all(was.source()),
            &mut statements,
        );
        statements.extend(name_of(was).filter(|_| is_renamed).map(Statement::Drop));
        statements.push(Statement::Create(own.clone()));
        let fills = self.store.dialect() != SqlDialect::SqlServer
            || parts.iter().any(|it| matches!(it, Alteration::FillRows));
        let (rows, mut values) = (
            Rows::of(&kept, old.live().map(|(at, _)| at as sql::Id)),
            Vec::new(),
        );
        for (at, column) in table.live().filter(|(_, it)| it.computed.is_none()) {
            let value = match old.columns.get(at) {
                Some(own) => sql::Attribute {
                    id: at as sql::Id,
                    name: "".into(),
                    ty: own.ty,
                }
                .expr(),
                None if fills || column.is_required || column.identity.is_some() => continue,
                None => sql::Expr::null(),
            };
            values.push((
                place(table, at),
                (
                    column.name.clone(),
                    self.lowered(|it| it.stored(table, at, &value, &rows))?,
                ),
            ));
        }
        let (columns, values): (Vec<_>, Vec<_>) = values.into_iter().unzip();
        statements.extend(
            Writer::new(&rules, self.scope.counters)
                .insert(&columns, Query::from(rows.giving(values)))?,
        );
        // Rows that an earlier constraint has let stand are not checked again.
        if parts.len() == 1
            && !is_retyped
            && table.constraints().count() <= old.constraints().count()
        {
            statements.retain(|it| !matches!(it, Statement::Require(_)));
        }
        self.emit(statements);
        Ok(())
    }

    pub fn truncate(&mut self, names: &[Name], restarts: bool, cascades: bool) -> Result<()> {
        let catalog = self.store.catalog();
        let mut tables = names
            .iter()
            .map(|it| catalog.table(it))
            .collect::<Result<Vec<_>>>()?;
        if cascades {
            tables = catalog.with_referrers(tables);
        }
        let mut statements = Vec::new();
        for table in &tables {
            let (rules, guard) = (self.rules(table)?, self.guard());
            let (writer, restarts) = (
                Writer::new(&rules, self.scope.counters),
                restarts && table.identity().is_some(),
            );
            if restarts || self.input.is_some() {
                self.require_always("TRUNCATE")?;
            }
            statements.extend(match guard {
                guard if guard == Expr::boolean(true) => writer.truncate(restarts)?,
                guard => writer.delete(rules.source(), guard)?,
            });
        }
        // The foreign keys hold once all are empty.
        statements.sort_by_key(|it| matches!(it, Statement::Require(_)));
        self.emit(statements);
        Ok(())
    }

    pub fn drop_tables(&mut self, is_dropped: impl Fn(&Table) -> bool) -> Result<()> {
        let catalog = self.store.catalog();
        for table in catalog.tables().filter(|it| is_dropped(it)) {
            let rules = self.rules(table)?;
            self.emit(name_of(&rules).map(Statement::Drop));
        }
        run::drop_tables(self.store, is_dropped);
        Ok(())
    }
}
