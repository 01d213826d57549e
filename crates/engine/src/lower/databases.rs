//! The tables that a pipeline starts with, and the SQL around each run.

use std::rc::Rc;

use rowplay_model::{Place, names};
use rowplay_plan::{Expr, Query, Read, Relation, Select, Source, Statement, TableName, TableRules};
use rowplay_table::{Field, Table, Type, Value};

use super::lowering::{Lowering, world};
use crate::{
    Result,
    database::TableInfo,
    load::{Version, World},
    lowered::{LoweredDatabase, Parameters},
    options::Options,
};

/// More rows than these go into a file.
const FEW_ROWS: usize = 30;

/// The most places that a column is given, which leaves it ten digits before them.
const MOST_PLACES: u8 = 28;

impl Lowering<'_> {
    /// Makes a database's tables, as its setup and the files that it loads have left them.
    pub fn setup(&mut self, sample: &World, name: &str, version: &Version) {
        let options = sample.loader.options(name);
        self.world(sample).fix_those_in(options.get("setup").text());
        let tables = version.database.table_names().unwrap_or_default();
        let mut statements = Vec::new();
        for table in &tables {
            match self.made(sample, name, version, table) {
                Ok(own) => statements.extend(own),
                Err(cause) => self.refuse(&options.place, table, cause),
            }
        }
        if !statements.is_empty() {
            let title = format!("Sample tables of the database {name}");
            let note =
                "Delete this part to work on your own tables: it replaces any of these names.";
            self.add(&options.place, &title, note, statements);
        }
    }

    fn made(
        &mut self,
        sample: &World,
        name: &str,
        version: &Version,
        table: &str,
    ) -> Result<Vec<Statement>> {
        let world = world!(self, sample);
        let database = LoweredDatabase::new(world, name, version.database.clone());
        if table.is_empty() {
            return Err("the engines take no table without a name".into());
        } else if version.database.row_ids(table)?.is_none() {
            // No statement reads a view, so one that has no query stands in nobody's way.
            let view = database.rows(table).map(|rows| {
                let (database, name) = (name.into(), table.into());
                Statement::View(TableName { database, name }, rows)
            });
            let Err(cause) = view else {
                return Ok(Vec::from_iter(view));
            };
            let line = format!("the view {table} is left out: {}", cause.message);
            self.report(&sample.loader.options(name).place, line);
            return Ok(Vec::new());
        }
        let (rules, filling) = self.filling(sample, name, version, table)?;
        Ok([vec![Statement::Create(rules.table)], filling].concat())
    }

    /// A step adds to a table that it would create if that is there, so the sample starts without.
    pub fn drop_created_tables(&mut self) {
        let mut created = Vec::new();
        for statement in self.script.statements() {
            if let Statement::Create(table) = statement
                && let (Relation::Table(name), true) = (&table.source.relation, table.may_exist)
                && !created.contains(name)
            {
                created.push(name.clone());
            }
        }
        let place = Place::top().join("databases");
        let block = self.script.blocks.iter_mut().find(|it| it.place == place);
        if let Some(block) = block.filter(|_| !created.is_empty()) {
            block.title = "The sample has none of the tables that steps create".into();
            block.note = "Delete this part to work on your own tables: it drops these.".into();
            block.statements = created.into_iter().map(Statement::Drop).collect();
        }
    }

    /// Fills again the tables whose files a later run replaces.
    pub fn reload(&mut self, sample: &World, name: &str, version: &Version) {
        let settings = sample.files.settings;
        for (table, file) in sample.loader.options(name).get("load").entries() {
            if settings.replaces(file.text()) {
                match self.filling(sample, name, version, table) {
                    Ok((rules, mut statements)) => {
                        let all = Statement::Delete(rules.table.source, Expr::boolean(true));
                        statements.insert(0, all);
                        let title = format!("Sample rows of {}", settings.file_for(file.text()));
                        self.add(&file.place, &title, "", statements);
                    }
                    Err(cause) => self.refuse(&file.place, table, cause),
                }
            }
        }
    }

    /// Gives an empty table the rows that it has in this version.
    fn filling(
        &mut self,
        sample: &World,
        name: &str,
        version: &Version,
        table: &str,
    ) -> Result<(TableRules, Vec<Statement>)> {
        let database = LoweredDatabase::new(world!(self, sample), name, version.database.clone());
        let info: TableInfo = version.database.table(table)?.ok_or("it is gone")?;
        let (rows, name) = (version.database.read_table(table)?, database.name_of(&info));
        for (field, values) in rows.schema().iter().zip(rows.columns()) {
            if field.ty == Type::DECIMAL {
                let places = values
                    .iter()
                    .filter_map(|it| Some(it.as_decimal()?.scale()));
                (self.scales).widen(&name, &field.name, places.max().unwrap_or(0));
            }
        }
        let (rules, mut statements) = (database.rules(table)?, Vec::new());
        let table = rules.source().clone();
        let relation = match rows.len() {
            0 => None,
            1..=FEW_ROWS => Some(Relation::Values(Rc::new(literals(&rows, &table)))),
            _ => {
                let safe = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "_");
                let stem = format!("tables/{}_{}", safe(&name.database), safe(&name.name));
                let file = |stem: &str| format!("{}.csv", stem.replace(' ', "_"));
                let is_taken = |it: &str| {
                    self.script
                        .data
                        .keys()
                        .any(|own| names::same(own, &file(it)))
                };
                let file = file(&names::free(&stem, is_taken));
                let (read, bytes) = Read::copy(file.clone(), &rows, (*table.schema).clone())?;
                self.table_files.insert(file.clone(), rows.clone());
                self.script.data.insert(file, Rc::new(bytes));
                Some(Relation::File(Rc::new(read)))
            }
        };
        let source = relation.map(|it| Source::new(it, "sample", table.schema.clone()));
        statements.extend(source.map(|it| Statement::Insert(table, Select::all(&it).into())));
        self.counters.restart(&rules);
        if let Some(identity) = rules.identity {
            let values = rows.column(identity.column).iter();
            let values = values.filter_map(|it| it.as_decimal()?.to_i64());
            statements.extend(self.counters.start(&rules, values));
        }
        Ok((rules, statements))
    }

    /// A database's `before` or `after`, which finds this version.
    pub fn script_of(&mut self, sample: &World, name: &str, version: &Version, key: &str) {
        let (option, world) = (sample.loader.options(name).get(key), self.world(sample));
        if !option.is_set() {
            return;
        }
        let database = LoweredDatabase::new(world, name, version.database.clone());
        let owner = Options::new(self.pipeline.settings(), option.place.clone());
        let script = world.with_sql(&owner, &option, Parameters::Values(&[]), |sql, values| {
            database.script(sql, values)
        });
        let title = format!("The SQL {key} the run, on {name}");
        match script {
            Ok(script) => self.add(&option.place, &title, "", script.statements),
            Err(cause) => self.refuse(&option.place, &title, cause),
        }
    }

    /// Gives the decimal columns of no fixed scale the places that the script writes to them, and
    /// says whether any has more now. Where they may not have, a value that needs more stops the run.
    pub fn settle_scales(&mut self, may_widen: bool) -> bool {
        let mut has_widened = false;
        let mut settle = |table: &Source, at: usize, value: &mut Expr| {
            let (Relation::Table(name), Field { name: column, ty }) =
                (&table.relation, &table.schema[at])
            else {
                return;
            };
            let places = value.digits().1;
            if !self.scales.has(name, column) || places <= table.column(at).digits().1 {
                return;
            }
            has_widened |= may_widen && self.scales.widen(name, column, places.min(MOST_PLACES));
            let (kept, cause) = (value.clone().cast(*ty), "has more places than are kept");
            let failure = Expr::failure(Expr::text(&format!("a value for {column} {cause}")), *ty);
            *value = (!kept.clone().equals(value.clone())).choose(failure, kept);
        };
        let blocks = self.script.blocks.iter_mut();
        for statement in blocks.flat_map(|it| &mut it.statements) {
            match statement {
                Statement::Insert(table, rows) => {
                    for select in Query::selects_mut(rows) {
                        let values = select.columns.iter_mut().enumerate();
                        values.for_each(|(at, (_, value))| settle(table, at, value));
                    }
                }
                Statement::Update(update) => {
                    let values = update.values.iter_mut();
                    values.for_each(|(at, value)| settle(&update.table, *at, value));
                }
                _ => {}
            }
        }
        has_widened
    }
}

fn literals(rows: &Table, table: &Source) -> Vec<Vec<Expr>> {
    let literal = |(value, field): (Value, &Field)| match value {
        Value::Null => Expr::null(field.ty),
        value => Expr::literal(value),
    };
    let row = |row| {
        rows.row(row)
            .zip(table.schema.iter())
            .map(literal)
            .collect()
    };
    (0..rows.len()).map(row).collect()
}
