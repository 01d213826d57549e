//! Statements that run once per row.

use std::rc::Rc;

use rowplay_engine::database::{Statement, Write};
use rowplay_model::names;
use rowplay_ops::collation::Collation;
use rowplay_table::Value;

use crate::{
    Result,
    catalog::{Catalog, Table},
    compile::{Compiler, WritePlan},
    name::Identifier,
    parse::{self, Script, StatementKind},
    run::{self, Plans, ScriptRunner},
    store::{Cells, Store},
    types::SqlType,
    within,
    write::{self, Fitted, Writer},
};

/// The user's SQL. Its meaning depends on the types of its parameters, so it is compiled for the
/// values that it is given, and again if their types change.
pub struct PreparedSql<'a> {
    store: &'a Store,
    script: Script,
    /// NULL fits any type, so a type is known from the last value that was not NULL.
    types: Vec<SqlType>,
    compiled: Option<(Rc<Catalog>, WritePlan)>,
    /// For SQL that is more than one change.
    plans: Plans,
}

impl<'a> PreparedSql<'a> {
    pub fn new(store: &'a Store, sql: &str) -> Result<PreparedSql<'a>> {
        let script = parse::script(sql, store.dialect())?;
        if script.statements.is_empty() {
            return Err("there is no statement to run".into());
        }
        let (catalog, types) = (store.catalog(), vec![SqlType::NULL; script.parameters]);
        for statement in &script.statements {
            let mut compiler = Compiler::new(store, &catalog, &script.source, &types);
            let checked = match &statement.kind {
                StatementKind::Query(query) => compiler.whole_query(query).map(drop),
                StatementKind::Change(ctes, change) => compiler.change(ctes, change).map(drop),
                StatementKind::Truncate { names, .. } => names
                    .iter()
                    .try_for_each(|name| catalog.table(name).map(drop)),
                StatementKind::Rollback if script.statements.len() == 1 => {
                    Err(run::NO_ROLLBACK.into())
                }
                StatementKind::Call(call) => run::check_call(&catalog, call),
                StatementKind::Nothing
                | StatementKind::Begin
                | StatementKind::Commit
                | StatementKind::Rollback => Ok(()),
                // What follows may depend on it, and can be checked only when it runs.
                _ => break,
            };
            checked.map_err(within(&statement.span))?;
            if matches!(statement.kind, StatementKind::Call(_)) {
                break;
            }
        }
        Ok(PreparedSql {
            store,
            script,
            types,
            compiled: None,
            plans: Plans::default(),
        })
    }
}

impl Statement for PreparedSql<'_> {
    fn parameter_count(&self) -> usize {
        self.types.len()
    }

    fn execute(&mut self, parameters: &[Value]) -> Result<usize> {
        check_count(self.types.len(), parameters)?;
        let (store, catalog) = (self.store, self.store.catalog());
        for (ty, value) in self.types.iter_mut().zip(parameters) {
            if !value.is_null() && std::mem::replace(&mut ty.base, value.ty()) != value.ty() {
                self.compiled = None;
            }
        }
        let mut working = self.script.statements.iter().filter(|statement| {
            !matches!(
                statement.kind,
                StatementKind::Nothing | StatementKind::Begin | StatementKind::Commit
            )
        });
        let (
            Some(parse::Statement {
                kind: StatementKind::Change(ctes, change),
                span,
            }),
            None,
        ) = (working.next(), working.next())
        else {
            let runner = || {
                ScriptRunner::new(store, &self.script, &mut self.plans)
                    .given(parameters, &self.types)
                    .run()
            };
            return store.atomically(runner);
        };
        let (_, plan) = match &mut self.compiled {
            Some(compiled) if Rc::ptr_eq(&compiled.0, &catalog) => compiled,
            stale => {
                let mut compiler = Compiler::new(store, &catalog, &self.script.source, &self.types);
                let plan = compiler.change(ctes, change).map_err(within(span))?;
                if compiler.is_fleeting {
                    store.start_statement();
                    return write::apply(store, &plan, parameters);
                }
                stale.insert((catalog.clone(), plan))
            }
        };
        store.start_statement();
        write::apply(store, plan, parameters)
    }
}

/// A change to one table, by a step that writes no SQL.
pub struct PreparedWrite<'a> {
    store: &'a Store,
    table: Rc<Table>,
    columns: Vec<usize>,
    /// Empty for an insert.
    key: Vec<(usize, Collation)>,
    /// The places in `key` where NULL finds NULL.
    null_keys: Vec<usize>,
    deletes: bool,
    made_key: Option<usize>,
    identity: Value<'static>,
}

impl<'a> PreparedWrite<'a> {
    pub fn new(store: &'a Store, table: Rc<Table>, write: Write) -> Result<PreparedWrite<'a>> {
        let (columns, keys) = match write {
            Write::Insert { columns } => (columns, &[][..]),
            Write::Update { keys: [], .. } | Write::Delete { keys: [] } => {
                return Err(format!("changing rows of {} needs a key", table.name).into());
            }
            Write::Update { columns, keys } => (columns, keys),
            Write::Delete { keys } => (&[][..], keys),
        };
        let [columns, keys] = [columns, keys].map(|names| labels(names.iter().map(String::as_str)));
        Ok(PreparedWrite {
            store,
            columns: table.writable(&columns)?,
            key: table.key(&table.positions(&keys)?, store.dialect()),
            null_keys: Vec::new(),
            deletes: matches!(write, Write::Delete { .. }),
            made_key: table.made_key(),
            identity: Value::Null,
            table,
        })
    }

    fn identity_of(&self, row: Option<u32>) -> Value<'static> {
        let value = |(at, row)| self.store.rows(self.table.id).get(at, row).into_owned();
        self.made_key.zip(row).map(value).unwrap_or_default()
    }
}

impl Statement for PreparedWrite<'_> {
    fn match_nulls(&mut self, keys: &[usize]) {
        self.null_keys = keys.into();
    }

    fn identity(&self) -> Value<'static> {
        self.identity.clone()
    }

    fn parameter_count(&self) -> usize {
        self.columns.len() + self.key.len()
    }

    fn execute(&mut self, parameters: &[Value]) -> Result<usize> {
        check_count(self.parameter_count(), parameters)?;
        let (store, table, (values, keys)) = (
            self.store,
            &self.table,
            parameters.split_at(self.columns.len()),
        );
        let fitted = || {
            let fit = |(at, value): (&usize, _)| {
                Ok((
                    *at,
                    Cells::Same(write::fit_value(table, *at, value, store.dialect())?),
                ))
            };
            self.columns
                .iter()
                .zip(values.iter().map(Value::borrowed))
                .map(fit)
                .collect::<Result<Fitted>>()
        };
        store.start_statement();
        if self.key.is_empty() {
            let insert = |writer: &mut Writer| {
                writer.insert(table, &writer.complete(table, fitted()?, 1)?, 1)
            };
            let row = Writer::statement(store, insert)?.start;
            self.identity = self.identity_of(Some(row));
            return Ok(1);
        }
        let keys =
            self.key.iter().zip(keys).map(|((at, _), key)| {
                write::sought_value(table, *at, key.borrowed(), store.dialect())
            });
        let (keys, mut rows) = (keys.collect::<Result<Vec<_>>>()?, Vec::new());
        let finds = |(at, key): (usize, &Value)| !key.is_null() || self.null_keys.contains(&at);
        if keys.iter().enumerate().all(finds) {
            store.rows(table.id).find(&self.key, &keys, &mut rows)?;
        }
        rows.sort_unstable();
        rows.dedup();
        let identity = self.identity_of(rows.first().copied());
        Writer::statement(store, |writer| match (&rows[..], &self.columns[..]) {
            ([_, ..], _) if self.deletes => writer.delete(table, &rows),
            ([], _) | (_, []) => Ok(()),
            _ => writer.update(table, &rows, &fitted()?),
        })?;
        self.identity = identity;
        Ok(rows.len())
    }
}

pub fn labels<'n>(names: impl Iterator<Item = &'n str>) -> Vec<Identifier> {
    names
        .map(|name| Identifier {
            text: name.into(),
            span: 0..0,
        })
        .collect()
}

fn check_count(expected: usize, parameters: &[Value]) -> Result<()> {
    match parameters.len() {
        given if given == expected => Ok(()),
        given => {
            let (expected, given) = (
                names::count(expected, "parameter"),
                names::count(given, "value"),
            );
            Err(format!("the statement has {expected}, but is given {given}").into())
        }
    }
}
