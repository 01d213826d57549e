//! Goes through every branch of a script once, noting what its statements do with columns. It
//! makes the tables that the script would, and moves no row.

use rowplay_engine::provenance::ColumnFlow;
use sqlparser::ast::Query;

use super::{ScriptRunner, chain::shadow, with_runner};
use crate::{
    Result,
    compile::{Compiler, Relation},
    explain::Columns,
    name::{Identifier, Name},
    parse::{Definition, Statement, StatementKind},
    store::Store,
    types::SqlType,
};

/// A statement that cannot be compiled is passed over.
pub fn survey(store: &Store, text: &str, parameters: &[SqlType]) -> Vec<ColumnFlow> {
    let flows = with_runner(store, text, |runner| {
        let mut runner = runner.given(&vec![Default::default(); parameters.len()], parameters);
        runner.flows = Some(Vec::new());
        _ = runner.run();
        Ok(runner.flows)
    });
    flows.ok().flatten().unwrap_or_default()
}

impl ScriptRunner<'_> {
    #[inline(never)]
    pub(super) fn survey(&mut self, statement: &Statement) -> Result<()> {
        use StatementKind::*;
        let store = self.store;
        match &statement.kind {
            If(_, first, second) | Try(first, second) => {
                let start = self.noted().len();
                self.all(first).and(self.all(second))?;
                // The rows may as well stay.
                if matches!(statement.kind, If(..)) {
                    let own = self.noted().split_off(start).into_iter();
                    let own = own.filter(|it| !matches!(it, ColumnFlow::Emptied(_)));
                    self.noted().extend(own);
                }
            }
            While(_, body) => _ = self.all(body)?,
            Query(_) | Change(..) => self.survey_part(store, None, statement)?,
            Chain(parts) => {
                let reader = store.duplicate();
                for (name, part) in parts {
                    self.survey_part(&reader, name.as_ref(), part)?;
                }
            }
            Truncate { names, .. } => names.iter().for_each(|it| self.note_emptied(it)),
            Define(Definition::TableAs { name, query, .. }) => {
                let relation = self.relation(store, query)?;
                let derived = self.columns(store, |it| it.of_query(&relation));
                self.plain(statement)?;
                self.note_emptied(name);
                let table = store.catalog().table(name)?;
                let columns = table.columns.iter().zip(derived);
                let columns = columns.map(|(column, (_, it))| (column.name.clone(), it));
                let written = ColumnFlow::Written(table.name.to_string(), columns.collect());
                self.noted().push(written);
            }
            Define(Definition::Table {
                name,
                if_missing: false,
                ..
            }) => {
                self.plain(statement)?;
                self.note_emptied(name);
            }
            Rollback | Throw(_) | RaiseError(_) => {}
            _ => _ = self.steer(statement)?,
        }
        Ok(())
    }

    /// What a part with a name gives is noted as a table of that name.
    fn survey_part(
        &mut self,
        store: &Store,
        name: Option<&Identifier>,
        part: &Statement,
    ) -> Result<()> {
        let (given, types) = match &part.kind {
            StatementKind::Query(query) => {
                let relation = self.relation(store, query)?;
                let types = Vec::from_iter(relation.columns.iter().map(|it| it.column.ty));
                (self.columns(store, |it| it.of_query(&relation)), types)
            }
            StatementKind::Change(ctes, change) => {
                let plan = self.compile_in(store, |it| it.change(ctes, change))?;
                let (flows, given) = self.columns(store, |it| it.of_write(&plan));
                self.noted().extend(flows);
                let items = plan.returning.iter().flat_map(|it| &it.items);
                (given, items.map(|(_, it)| it.ty).collect())
            }
            _ => return Ok(()),
        };
        match name {
            Some(name) => {
                shadow(store, name, given.iter().map(|it| &*it.0).zip(types))?;
                let written = ColumnFlow::Written(name.text.clone(), given);
                self.noted().push(written);
            }
            None if given.is_empty() => {}
            None => self.noted().push(ColumnFlow::Selected(given)),
        }
        Ok(())
    }

    fn relation(&self, store: &Store, query: &Query) -> Result<Relation> {
        self.compile_in(store, |it| it.whole_query(query))
    }

    fn compile_in<T>(&self, store: &Store, compile: impl FnOnce(&mut Compiler) -> T) -> T {
        let catalog = store.catalog();
        compile(&mut Compiler::new(store, &catalog, &self.source, &[]).in_context(&self.context))
    }

    fn columns<T>(&self, store: &Store, derive: impl FnOnce(Columns) -> T) -> T {
        derive(Columns::new(
            &store.catalog(),
            &self.context.variables.names,
        ))
    }

    fn noted(&mut self) -> &mut Vec<ColumnFlow> {
        self.flows.get_or_insert_default()
    }

    fn note_emptied(&mut self, name: &Name) {
        let table = self.store.catalog().table(name);
        let emptied = table.map(|it| ColumnFlow::Emptied(it.name.to_string()));
        self.noted().extend(emptied);
    }
}
