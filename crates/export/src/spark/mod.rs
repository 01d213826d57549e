//! `pipeline.py`: a temporary view for each step and each table, in Spark's SQL.

mod files;
mod python;
mod uses;

use std::collections::HashSet;

use rowplay_model::{Diagnostic, names};
use rowplay_plan::{Block, Query, Relation, Script, Select, Statement, Table, TableName};

use self::uses::{Use, uses};
use crate::{
    Project, Result,
    sql::{Dialect, Named, Printer, comment, finished},
    versions::{self, Action},
};

const REQUIRE: &str = r#"
def require(query: str) -> None:
    """Runs a query whose rows raise errors."""
    spark.sql(query).write.format("noop").mode("overwrite").save()
"#;

const ONE_PARTITION: &str =
    "brings all its rows into one partition, since it works along them without a group";

struct Program {
    printer: Printer,
    /// The names of the views of files, in small letters.
    files: HashSet<String>,
    has_requirements: bool,
}

pub fn print(script: &Script, project: &mut Project) {
    let mut program = Program {
        printer: Printer::new(Dialect::Spark, script),
        files: HashSet::new(),
        has_requirements: false,
    };
    let (blocks, mut parts) = (versions::actions(script), Vec::new());
    let mut uses = uses(blocks.iter().flat_map(|(_, actions)| actions)).into_iter();
    for (block, actions) in blocks.iter().filter(|(_, actions)| !actions.is_empty()) {
        let uses = Vec::from_iter(uses.by_ref().take(actions.len()));
        match program.block(block, actions, &uses, project) {
            Ok(code) => parts.push(code),
            Err(cause) => project.refuse(block, cause),
        }
    }
    let tables = versions::final_tables(script).into_iter();
    match tables
        .map(|(name, table)| program.saved(name, table))
        .collect::<Result<String>>()
    {
        Ok(code) if code.is_empty() => {}
        Ok(code) => parts.push(format!("# The tables, as the pipeline leaves them\n{code}")),
        Err(cause) => project.report.push(cause),
    }
    let mut head = String::from(include_str!("head.py"));
    if program.has_requirements {
        head += &format!("\n{REQUIRE}");
    }
    let helpers = program.printer.helpers.iter();
    let helpers = helpers.map(|it| format!("spark.sql({})\n", python::sql(it)));
    let parts = [comment("#", &script.title)]
        .into_iter()
        .chain(helpers)
        .chain(parts);
    project.add(
        "pipeline.py",
        format!("{head}\n\n{}", Vec::from_iter(parts).join("\n")),
    );
}

impl Program {
    fn block(
        &mut self,
        block: &Block,
        actions: &[Action],
        uses: &[Use],
        project: &mut Project,
    ) -> Result<String> {
        self.printer.has_whole_window = false;
        let code = actions
            .iter()
            .zip(uses)
            .map(|(action, used)| self.action(action, *used));
        let code = code.collect::<Result<Vec<_>>>()?.concat();
        let mut notes = crate::sql::heading("#", block);
        if self.printer.has_whole_window {
            notes += &comment("#", &format!("This {ONE_PARTITION}."));
            let line = Diagnostic::warning(format!("\"{}\" {ONE_PARTITION}", block.title));
            project.note(line.at(&block.place));
        }
        Ok(notes + &code)
    }

    fn action(&mut self, action: &Action, used: Use) -> Result<String> {
        let mut code = String::new();
        let mut sql = |program: &mut Program, query: &Query, is_ordered| -> Result<String> {
            code += &program.views_of_files(query)?;
            Ok(python::sql(
                &program.printer.whole_query(query, is_ordered)?,
            ))
        };
        let define = |name: &str, sql: String| {
            let keep = if used.is_kept { ", keep=True" } else { "" };
            format!("define({}, {sql}{keep})\n", python::string(name))
        };
        let call = match action {
            Action::Replace(table, rows) => {
                let (name, sql) = (self.view_of(table), sql(self, rows, used.is_ordered)?);
                let named = Named::Table((*table).clone());
                self.printer
                    .bindings
                    .insert(named, Dialect::Spark.name(&name));
                define(&name, sql)
            }
            Action::Other(Statement::Define(it)) => {
                define(&it.name, sql(self, &it.query, used.is_ordered)?)
            }
            Action::Other(Statement::Write(write, rows)) => {
                let rows = match whole_definition(rows) {
                    Some(name) => format!(
                        "table({})",
                        python::string(&finished(&Dialect::Spark.name(name)))
                    ),
                    None => format!("sql({})", sql(self, rows, true)?),
                };
                format!(
                    "spark.{rows}{}\n",
                    files::writer(write, &mut self.printer.helpers)
                )
            }
            Action::Other(Statement::Require(faults)) => {
                self.has_requirements = true;
                format!(
                    "require({})\n",
                    sql(self, &crate::sql::failing(faults), false)?
                )
            }
            Action::Other(Statement::Set(name, value)) => {
                let (own, ty) = (
                    Dialect::Spark.name(name),
                    Dialect::Spark.type_name(value.ty),
                );
                let named = Named::Variable(name.clone());
                let is_new = self
                    .printer
                    .bindings
                    .insert(named, format!("session.{own}"))
                    .is_none();
                let declaration =
                    python::string(&finished(&format!("DECLARE OR REPLACE {own} {ty}")));
                let assignment = format!("SET VAR {own} = {}", self.printer.whole_expr(value)?);
                let calls = is_new
                    .then_some(declaration)
                    .into_iter()
                    .chain([python::sql(&assignment)]);
                calls.map(|it| format!("spark.sql({it})\n")).collect()
            }
            Action::Other(_) => String::new(),
        };
        Ok(code + &call)
    }

    /// Makes a view of each file that the query reads.
    fn views_of_files(&mut self, query: &Query) -> Result<String> {
        let mut code = String::new();
        for source in crate::order::Needs::of(query, false).sources {
            if let Relation::File(read) = &source.0.relation {
                let is_taken =
                    |name: &str| self.printer.is_taken(name) || self.files.contains(name);
                let name =
                    names::free(&crate::project::slug(&read.file), is_taken).replace(' ', "_");
                let reader = files::reader(read, &mut self.printer.helpers);
                let view = python::string(&Dialect::Spark.name(&name));
                code += &format!("{reader}.createOrReplaceTempView({view})\n");
                self.printer
                    .bindings
                    .insert(Named::file(read), Dialect::Spark.name(&name));
                self.files.insert(name);
            }
        }
        Ok(code)
    }

    fn view_of(&self, table: &TableName) -> String {
        match self.printer.has_several_databases {
            true => format!("{}.{}", table.database, table.name),
            false => table.name.clone(),
        }
    }

    /// Holds a table to its constraints, and writes it.
    fn saved(&mut self, name: &TableName, table: &Table) -> Result<String> {
        let (view, mut code) = (self.view_of(name), String::new());
        for faults in constraints(name, table) {
            code += &self.action(
                &Action::Other(&Statement::Require(faults.into())),
                Use::default(),
            )?;
        }
        let rows = python::string(&finished(&Dialect::Spark.name(&view)));
        let path = python::string(&format!("tables/{}", view.replace(['/', '\\', ':'], "_")));
        Ok(code
            + &format!("spark.table({rows}).write.parquet(target({path}), mode=\"overwrite\")\n"))
    }
}

/// Queries for the rows that a database would not have taken.
fn constraints(name: &TableName, table: &Table) -> Vec<Select> {
    use rowplay_plan::{Aggregate, Aggregator, Comparison, Expr};
    let (rows, mut all) = (&table.source, Vec::new());
    let fault = |what: &str| {
        let message = Expr::text(&format!("{} {what}", name.name));
        Select::all(rows).giving([("fault".into(), message)])
    };
    if !table.required.is_empty() {
        let lacks = Expr::any(table.required.iter().map(|it| rows.column(*it).null_test()));
        all.push(fault("has NULL in a column that is NOT NULL").filtered(lacks));
    }
    if !table.primary_key.is_empty() {
        let count = Aggregate::new(Aggregator::Count).of([], rowplay_table::Type::Integer);
        let key = table
            .primary_key
            .iter()
            .map(|it| rows.column(*it))
            .collect();
        all.push(Select {
            having: Some(count.compare(Comparison::Greater, Expr::integer(1))),
            ..fault("has a primary key twice").grouped(key)
        });
    }
    all
}

/// The name of the definition, if the query is just all of one.
fn whole_definition(query: &Query) -> Option<&str> {
    let [select] = query.selects()[..] else {
        return None;
    };
    let source = select
        .from
        .as_ref()
        .filter(|it| *select == Select::all(it))?;
    match &source.relation {
        Relation::Defined(name) => Some(name),
        _ => None,
    }
}
