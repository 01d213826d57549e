//! Lowers SQL to the [plan](rowplay_plan) that is exported.
//!
//! It starts from what `compile` makes, where each rule of a dialect is already a cast, a collation
//! or an overload, and folds those operators back into as few `SELECT`s as it can. What is the same
//! for all rows is worked out here, by Rowplay itself.

mod cast;
mod change;
mod define;
mod each_row;
mod expr;
mod format;
mod from;
mod group;
mod lowerer;
mod merge;
mod numbers;
mod query;
mod rows;
mod rules;
mod script;
mod search;
mod sets;
mod spelling;
mod text;
mod time;
mod upsert;
mod variables;
mod window;

use std::any::Any;

use rowplay_engine::sql_lowering::{LoweredScript, Pairing, SqlLowering, SqlScope};
use rowplay_plan::{Expr, Fallible, Query, Select, Source, Statement, TableRules};

use crate::{
    Result,
    catalog::{Object, View},
    compile::Compiler,
    database::name_in,
    parse::{self, StatementKind},
    plan::{self as sql, Limit},
    store::Store,
};
use lowerer::Lowerer;
use rows::Rows;
use script::ScriptLowerer;

/// For the databases that [`open`](crate::open) makes.
pub struct Lowering;

/// A copy without rows, which lowering may change.
fn store_of(scope: SqlScope) -> Result<Store> {
    let store = (scope.database as &dyn Any).downcast_ref::<Store>();
    Ok(store
        .ok_or("its database is not Rowplay's own")?
        .without_rows())
}

fn with_script<T>(
    scope: SqlScope,
    sql: &str,
    work: impl FnOnce(ScriptLowerer) -> Result<T>,
) -> Result<T> {
    let store = store_of(scope)?;
    work(ScriptLowerer::new(
        scope,
        &store,
        &parse::script(sql, store.dialect())?,
    ))
}

impl Lowerer<'_> {
    fn view(&mut self, view: &View) -> Result<Query> {
        let catalog = self.catalog.clone();
        let mut compiler = Compiler::new(self.store, &catalog, &view.source, &[])
            .read_only()
            .for_export();
        self.query(&compiler.whole_view(view)?)
    }
}

impl SqlLowering for Lowering {
    fn rules(&self, scope: SqlScope, table: &str) -> Result<TableRules> {
        let store = store_of(scope)?;
        Lowerer::new(scope, &store, &[]).rules(&*store.table_named(table)?)
    }

    fn fitted(
        &self,
        scope: SqlScope,
        (table, column): (&str, usize),
        value: Expr,
        is_sought: bool,
    ) -> Result<Fallible> {
        let store = store_of(scope)?;
        let table = store.table_named(table)?;
        let (column, _) = table.live().nth(column).ok_or("the table lacks a column")?;
        Lowerer::new(scope, &store, &[]).fitted(&table, column, value, is_sought)
    }

    fn table(&self, scope: SqlScope, table: &str) -> Result<Query> {
        let store = store_of(scope)?;
        let (catalog, mut lowerer) = (store.catalog(), Lowerer::new(scope, &store, &[]));
        match catalog.get(&name_in(&catalog, table))? {
            Object::Table(table) => Ok(Select::all(&lowerer.source(table)).into()),
            Object::View(view) => lowerer.view(view),
        }
    }

    fn query(&self, scope: SqlScope, sql: &str) -> Result<(Vec<Statement>, Query)> {
        let script = with_script(scope, sql, |mut script| {
            script.wants_first = true;
            script.run()
        })?;
        Ok((script.statements, script.rows.ok_or("it has no query")?))
    }

    fn join(&self, scope: SqlScope, sql: &str, pairing: Pairing) -> Result<Query> {
        with_script(scope, sql, |mut script| {
            let mut kinds = script.script.statements.iter().map(|it| &it.kind);
            let Some(StatementKind::Query(query)) =
                kinds.find(|it| !matches!(it, StatementKind::Nothing))
            else {
                return Err("it has no query".into());
            };
            script.wants_first = true;
            let relation = script.compiled(|it| it.whole_query(query))?;
            script.lowered(|lowerer| {
                lowerer.reserve(pairing.rows);
                let ids = query::result_ids(&relation);
                let mut found = lowerer.rows(&relation.plan, &ids)?;
                if let Some(count) = pairing.limit {
                    let count = Some(sql::Expr::integer(count));
                    found = lowerer.limit(
                        &Limit {
                            count,
                            ..Limit::default()
                        },
                        found,
                        &ids,
                    )?;
                }
                let rows = lowerer.applied(
                    Rows::of(pairing.rows, []),
                    found,
                    pairing.keeps_unmatched,
                    &ids,
                )?;
                let results = lowerer.results(&relation, &rows)?;
                Ok(rows.giving(pairing.rows.columns().chain(results)).into())
            })
        })
    }

    fn script(&self, scope: SqlScope, sql: &str) -> Result<LoweredScript> {
        with_script(scope, sql, |script| script.run())
    }

    fn script_for_each(&self, scope: SqlScope, sql: &str, rows: &Source) -> Result<Vec<Statement>> {
        with_script(scope, sql, |mut script| {
            script.input = Some(rows.clone());
            Ok(script.run()?.statements)
        })
    }
}
