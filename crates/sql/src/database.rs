//! The engine's [`Database`], on a [`Store`].

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
    rc::Rc,
};

use rowplay_engine::{
    database::{
        Batch, ColumnInfo, Database, Matches, Query, Reference, RowSink, ScriptPart, ScriptResult,
        Statement, TableInfo, Write, Written,
    },
    provenance::{Author, ColumnFlow, Derivation, Lineage, Reading, Source},
};
use rowplay_model::{Diagnostic, SqlDialect};
use rowplay_table::{Clock, Field, MAX_ROWS, RowIndex, Schema, Table, Type, Value};

use crate::{
    Result, batch,
    catalog::{self, Catalog, Object, View},
    collation,
    compile::{Compiler, Relation},
    execute::{Executor, Frame},
    explain::{Columns, QueryLineage},
    name::Name,
    parse::{self, StatementKind},
    plan::{Operator, Plan, Scan},
    prepared::{PreparedSql, PreparedWrite},
    run,
    store::Store,
    types::SqlType,
    within, write,
};

impl Database for Store {
    fn copy(&self) -> Result<Box<dyn Database>> {
        Ok(Box::new(self.duplicate()))
    }

    fn copy_without_rows(&self) -> Box<dyn Database> {
        Box::new(self.without_rows())
    }

    fn set_clock(&self, clock: Clock) {
        self.session.borrow_mut().clock = clock;
    }

    fn random_state(&self) -> u64 {
        self.session.borrow().seed.get()
    }

    fn set_neighbours(&self, names: Vec<String>) {
        self.edit_catalog(|catalog| catalog.neighbours = names);
    }

    fn run_script(&self, script: &str) -> Result<()> {
        run::script(self, script)
    }

    fn run_for_result(&self, script: &str) -> Result<ScriptResult> {
        let (changed, last) = run::for_result(self, script)?;
        let rows = last
            .map(|(relation, rows)| result(self, &relation, &rows))
            .transpose()?;
        Ok(ScriptResult { changed, rows })
    }

    fn run_definitions(&self, script: &str) -> Result<()> {
        run::definitions(self, script)
    }

    fn split_script(&self, script: &str) -> Option<Vec<ScriptPart>> {
        parse::split(script, self.dialect())
    }

    fn table_names(&self) -> Result<Vec<String>> {
        Ok(self.catalog().names())
    }

    fn table(&self, name: &str) -> Result<Option<TableInfo>> {
        let catalog = self.catalog();
        let Some(object) = catalog.find(&name_in(&catalog, name)) else {
            return Ok(None);
        };
        let view = match object {
            Object::Table(table) => {
                let references = references(table, &catalog);
                return Ok(Some(TableInfo {
                    references,
                    ..table_info(table, self.dialect())
                }));
            }
            Object::View(view) => view,
        };
        let info = |(field, ty): (&Field, SqlType)| ColumnInfo {
            field: field.clone(),
            collation: collation::of(ty, self.dialect()),
            is_identity: false,
            is_key: false,
            has_default: false,
            is_required: false,
            is_checked: false,
        };
        let relation = self.compile_view(view)?;
        let types = relation.columns.iter().map(|it| it.column.ty);
        Ok(Some(TableInfo {
            name: view.name.name.clone(),
            full_name: view.name.to_string(),
            columns: relation.schema().iter().zip(types).map(info).collect(),
            identity: None,
            is_view: true,
            unique: Vec::new(),
            references: Vec::new(),
        }))
    }

    fn count_rows(&self, table: &str) -> Result<usize> {
        let catalog = self.catalog();
        match catalog.get(&name_in(&catalog, table))? {
            Object::Table(table) => Ok(self.count(table.id)),
            Object::View(_) => Ok(self.read_table(table)?.len()),
        }
    }

    fn read_table(&self, table: &str) -> Result<Table> {
        let catalog = self.catalog();
        let table = match catalog.get(&name_in(&catalog, table))? {
            Object::Table(table) => table,
            Object::View(view) => {
                return self.for_reading(table).read(&self.compile_view(view)?, &[]);
            }
        };
        let rows = self.rows(table.id);
        let schema = Schema::from_iter(table.live().map(|(_, column)| column.field()));
        let all = Table::new(
            schema,
            table.live().map(|(at, _)| rows.column(at)).collect(),
            rows.end(),
        );
        Ok(rows.live().map_or(all.clone(), |live| all.take(live)))
    }

    fn row_ids(&self, table: &str) -> Result<Option<Vec<i64>>> {
        let catalog = self.catalog();
        let Some(Object::Table(table)) = catalog.find(&name_in(&catalog, table)) else {
            return Ok(None);
        };
        let rows = self.rows(table.id);
        // A table that is made anew has none of the old one's ids.
        let id = |row| ((table.id as i64) << 40) + rows.id(row);
        Ok(Some(rows.places().into_iter().map(id).collect()))
    }

    fn create_table(&self, name: &str, schema: &Schema) -> Result<()> {
        let columns = schema
            .iter()
            .map(|field| (&*field.name, SqlType::plain(field.ty)));
        run::create_table(self, &name_in(&self.catalog(), name), columns).map(drop)
    }

    fn try_insert_all(&self, table: &str, rows: &Table) -> bool {
        self.can_write_all(table, Write::Insert { columns: &[] })
            && self.write_all(table, &Batch::Insert(rows.clone())).is_ok()
    }

    fn can_write_all(&self, table: &str, write: Write) -> bool {
        let table = self.table_named(table);
        table.is_ok_and(|table| batch::is_order_free(&self.catalog(), &table, write))
    }

    fn write_all(&self, table: &str, batch: &Batch) -> Result<Written> {
        batch::write(self, &self.table_named(table)?, batch)
    }

    fn misfits(&self, table: &str, rows: &Table) -> Vec<u32> {
        let misfits = self
            .table_named(table)
            .and_then(|it| batch::misfits(self, &it, rows));
        misfits.unwrap_or_default()
    }

    fn atomically(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        Store::atomically(self, work)
    }

    fn fit(&self, table: &str, rows: &Table, keys: usize) -> Result<Table> {
        batch::fitted_table(self, &*self.table_named(table)?, rows, keys)
    }

    fn find_all(&self, table: &str, keys: &Table, columns: &[String]) -> Result<Matches> {
        batch::matches(self, &*self.table_named(table)?, keys, columns)
    }

    fn read_matching(&self, table: &str, keys: &Table) -> Result<(Table, RowIndex)> {
        match self.table_named(table) {
            Ok(table) if !keys.columns().is_empty() => batch::matching_rows(self, &table, keys),
            _ => {
                let all = self.read_table(table)?;
                let numbers = (0..all.len() as u32).collect();
                Ok((all, numbers))
            }
        }
    }

    fn truncate(&self, table: &str) -> Result<usize> {
        write::truncate(self, &[self.table_named(table)?], true)
    }

    fn query(&self, sql: &str) -> Result<Table> {
        match self.compile_query(sql) {
            Ok(relation) => self.detached_if_few(self.for_reading(sql).read(&relation, &[])?),
            Err(error) => self.rows_of_script(sql, error),
        }
    }

    fn describe(&self, sql: &str) -> Result<Schema> {
        let schema = self.compile_query(sql).map(|relation| relation.schema());
        schema.or_else(|error| Ok(self.rows_of_script(sql, error)?.schema().clone()))
    }

    fn sort_order(&self, sql: &str) -> Vec<(usize, bool)> {
        self.compile_query(sql)
            .map(|relation| relation.order)
            .unwrap_or_default()
    }

    fn lineage(&self, reading: Reading, labels: Vec<String>) -> Rc<dyn Lineage> {
        let prepare = move |store: &Store| {
            let (Reading::Table(text) | Reading::Query(text)) = &reading;
            let copy = store.for_reading(text);
            copy.session.borrow_mut().is_explaining = true;
            let relation = match &reading {
                Reading::Table(name) => copy.compile_table(name)?,
                Reading::Query(sql) => copy.compile_query(sql)?,
            };
            Ok((copy, relation))
        };
        Rc::new(QueryLineage::new(self, labels, Box::new(prepare)))
    }

    fn survey(&self, reading: &Reading, parameters: &[Type]) -> Vec<ColumnFlow> {
        let (catalog, types) = (
            self.catalog(),
            parameters.iter().copied().map(SqlType::plain),
        );
        let name = match reading {
            Reading::Query(sql) => return run::survey(self, sql, &Vec::from_iter(types)),
            Reading::Table(name) => name,
        };
        let columns = catalog
            .get(&name_in(&catalog, name))
            .and_then(|object| match object {
                Object::View(view) => {
                    Ok(Columns::new(&catalog, &[]).of_query(&self.compile_view(view)?))
                }
                Object::Table(table) => {
                    let copy = |(_, column): (_, &catalog::Column)| {
                        let sources =
                            vec![Source::Stored(table.name.to_string(), column.name.clone())];
                        (column.name.clone(), Derivation::copy_of(sources))
                    };
                    Ok(table.live().map(copy).collect())
                }
            });
        Vec::from_iter(columns.map(ColumnFlow::Selected))
    }

    fn set_author(&self, author: Author) {
        Store::set_author(self, author);
    }

    fn set_author_rows(&self, rows: Range<usize>) {
        self.set_part(rows);
    }

    fn pick_author_rows(&self, rows: RowIndex) {
        self.pick_part(rows);
    }

    fn for_each_row(&self, sql: &str, limit: usize, sink: RowSink) -> Result<usize> {
        let rows = match self.compile_query_given(sql, &[], limit) {
            Ok(relation) => self.read(&relation, &[]),
            Err(error) => self.rows_of_script(sql, error),
        };
        let (rows, mut values) = (rows?, Vec::new());
        for row in 0..rows.len().min(limit) {
            values.clear();
            values.extend(rows.row(row));
            sink(&values)?;
        }
        Ok(rows.columns().len())
    }

    fn prepare(&self, sql: &str) -> Result<Box<dyn Statement + '_>> {
        Ok(Box::new(PreparedSql::new(self, sql)?))
    }

    fn prepare_query(
        &self,
        sql: &str,
        types: &[Type],
        limit: usize,
    ) -> Result<Box<dyn Query + '_>> {
        let types = Vec::from_iter(types.iter().copied().map(SqlType::plain));
        let relation = self.compile_query_given(sql, &types, limit)?;
        Ok(Box::new(PreparedQuery(self, relation)))
    }

    fn prepare_write(&self, table: &str, write: Write) -> Result<Box<dyn Statement + '_>> {
        let table = self.table_named(table)?;
        Ok(Box::new(PreparedWrite::new(self, table, write)?))
    }
}

struct PreparedQuery<'a>(&'a Store, Relation);

impl Query for PreparedQuery<'_> {
    fn schema(&self) -> Schema {
        self.1.schema()
    }

    fn rows(&self, parameters: &[Value]) -> Result<Table> {
        self.0.read(&self.1, parameters)
    }
}

impl Store {
    pub(crate) fn table_named(&self, name: &str) -> Result<Rc<catalog::Table>> {
        let catalog = self.catalog();
        catalog.table(&name_in(&catalog, name))
    }

    /// A copy whose random numbers depend on the query, and not on what has been read before.
    pub(crate) fn for_reading(&self, query: &str) -> Store {
        let (copy, mut hasher) = (self.duplicate(), DefaultHasher::new());
        query.bytes().for_each(|byte| byte.hash(&mut hasher));
        copy.session.borrow().stir(hasher.finish());
        copy
    }

    fn read(&self, relation: &Relation, parameters: &[Value]) -> Result<Table> {
        self.start_statement();
        result(
            self,
            relation,
            &Executor::new(self, parameters).run(&relation.plan)?,
        )
    }

    /// The rows of a table, without their columns, or those of a view.
    fn compile_table(&self, name: &str) -> Result<Relation> {
        let catalog = self.catalog();
        let table = match catalog.get(&name_in(&catalog, name))? {
            Object::Table(table) => table,
            Object::View(view) => return self.compile_view(view),
        };
        let mut relation = Relation::default();
        relation.plan = Plan::leaf(Operator::Scan(Scan {
            table: table.id,
            name: table.name.to_string(),
            columns: Vec::new(),
            row: None,
        }));
        Ok(relation)
    }

    /// For SQL that is not one query, for this reason. It may be a script that only reads.
    fn rows_of_script(&self, sql: &str, reason: Diagnostic) -> Result<Table> {
        let copy = self.for_reading(sql);
        let (relation, rows) = run::first_result(&copy, sql).ok_or(reason)??;
        result(&copy, &relation, &rows)
    }

    fn compile_view(&self, view: &View) -> Result<Relation> {
        let catalog = self.catalog();
        Compiler::new(self, &catalog, &view.source, &[])
            .read_only()
            .whole_view(view)
    }

    pub(crate) fn compile_query(&self, sql: &str) -> Result<Relation> {
        self.compile_query_given(sql, &[], usize::MAX)
    }

    fn compile_query_given(
        &self,
        sql: &str,
        parameters: &[SqlType],
        limit: usize,
    ) -> Result<Relation> {
        let (script, catalog) = (parse::script(sql, self.dialect())?, self.catalog());
        let mut statements = script
            .statements
            .iter()
            .filter(|statement| !matches!(statement.kind, StatementKind::Nothing));
        let (first, second) = (
            statements.next().ok_or("there is no query to run")?,
            statements.next(),
        );
        let refusal =
            |message, span: &rowplay_model::Span| Diagnostic::error(message).span(span.clone());
        let StatementKind::Query(query) = &first.kind else {
            let verb = sql[first.span.clone()]
                .split_whitespace()
                .next()
                .unwrap_or_default()
                .to_uppercase();
            let error = refusal(
                format!("only a query can run here, but this {verb} statement writes"),
                &first.span,
            );
            return Err(error.hint("change a database with a Table output or SQL command step"));
        };
        if let Some(second) = second {
            return Err(refusal(
                "only one query can run here, but a second statement follows".into(),
                &second.span,
            ));
        }
        let mut compiler = Compiler::new(self, &catalog, &script.source, parameters).read_only();
        let relation = match limit {
            ..MAX_ROWS => compiler.start_of_query(query, limit as i64),
            _ => compiler.whole_query(query),
        };
        relation.map_err(within(&first.span))
    }
}

/// Without its foreign keys, which take the other tables.
pub fn table_info(table: &catalog::Table, dialect: SqlDialect) -> TableInfo {
    let info = table.live().map(|(at, column)| ColumnInfo {
        field: column.field(),
        collation: collation::of(column.ty, dialect),
        // A step leaves both kinds to the database.
        is_identity: column.identity.is_some() || column.computed.is_some(),
        is_key: table
            .primary_key()
            .is_some_and(|key| key.columns.contains(&at)),
        has_default: column.identity.is_some() || column.default.is_some(),
        is_required: column.is_required,
        is_checked: table.is_checked(at),
    });
    let made = table.made_key();
    let unique = table.keys.iter().filter(|it| !it.is_primary);
    TableInfo {
        is_view: false,
        unique: unique.map(|it| names_at(table, &it.columns)).collect(),
        references: Vec::new(),
        name: table.name.name.clone(),
        full_name: table.name.to_string(),
        columns: info.collect(),
        identity: table.live().position(|(at, _)| Some(at) == made),
    }
}

fn result(store: &Store, relation: &Relation, rows: &Frame) -> Result<Table> {
    let columns = relation
        .columns
        .iter()
        .map(|it| rows.column(it.column.id).cloned());
    let table = Table::new(
        relation.schema(),
        columns.collect::<Result<_, _>>()?,
        rows.len,
    );
    let values = table
        .columns()
        .iter()
        .flat_map(|it| (0..rows.len).map(|row| it.scan(row)));
    store.session.borrow().allow_places(values)?;
    Ok(table)
}

/// A name as [`Database::table_names`] gives it, or as SQL writes it.
pub fn name_in(catalog: &Catalog, text: &str) -> Name {
    let mut known = catalog.objects.iter().map(Object::name);
    let listed = known.find(|name| rowplay_model::names::same(&name.to_string(), text));
    listed.map_or_else(
        || parse::table_name(text),
        |name| Name {
            span: 0..0,
            ..name.clone()
        },
    )
}

fn references(table: &catalog::Table, catalog: &Catalog) -> Vec<Reference> {
    let references = table.foreign_keys.iter().filter_map(|key| {
        let parent = catalog.by_id(key.parent).ok()?;
        Some(Reference {
            columns: names_at(table, &key.columns),
            table: parent.name.to_string(),
            parent_columns: names_at(parent, &key.parent_columns),
        })
    });
    references.collect()
}

fn names_at(table: &catalog::Table, columns: &[usize]) -> Vec<String> {
    columns
        .iter()
        .map(|at| table.columns[*at].name.clone())
        .collect()
}
