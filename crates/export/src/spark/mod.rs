//! `pipeline.py`: a temporary view for each step and each table, in Spark's SQL.

mod files;
mod python;
mod uses;

use std::collections::HashSet;

use rowplay_model::{Diagnostic, names};
use rowplay_plan::{
    Block, Query, ReadFormat, Reads, Relation, Script, Select, Statement, Table, TableName,
};

use self::uses::{Use, uses};
use crate::{
    Project, Result,
    project::slug,
    sql::{Dialect, Named, Printer, comment, failing, heading},
    versions::{self, Action},
};

/// Python functions, with two empty lines between. A program gets those that it calls.
const FUNCTIONS: &str = include_str!("functions.py");

const ONE_PARTITION: &str =
    "brings all its rows into one partition, since it works along them without a group";

struct Program {
    printer: Printer,
    /// The names of the views of files, in small letters.
    files: HashSet<String>,
}

pub fn print(script: &Script, project: &mut Project) {
    let mut program = Program {
        printer: Printer::new(Dialect::Spark, script),
        files: HashSet::new(),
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
    for function in FUNCTIONS.trim_end().split("\n\n\n") {
        let call = function
            .trim_start_matches("def ")
            .split_inclusive('(')
            .next();
        if parts
            .iter()
            .any(|code| call.is_some_and(|it| code.contains(it)))
        {
            head += &format!("\n\n{function}\n");
        }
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
        let mut notes = heading("#", block);
        if self.printer.has_whole_window {
            notes += &comment("#", &format!("This {ONE_PARTITION}."));
            let line = Diagnostic::warning(format!("in Spark, it {ONE_PARTITION}"));
            project.report.push(line.at(&block.place));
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
                    Some(name) => format!("spark.table({})", view(name)),
                    None => format!("spark.sql({})", sql(self, rows, true)?),
                };
                files::writer(write, &rows, &mut self.printer.helpers) + "\n"
            }
            Action::Require(faults) => {
                format!("require({})\n", sql(self, &failing(faults), false)?)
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
                let declaration = python::string(&format!("DECLARE OR REPLACE {own} {ty}"));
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
        for read in Reads::of_query(query).files {
            let is_taken = |name: &str| self.printer.is_taken(name) || self.files.contains(name);
            let name = match read.format {
                ReadFormat::Line { .. } | ReadFormat::Names(_) => slug(&read.file) + "_header",
                _ => slug(&read.file),
            };
            let name = names::free_with(&name, '_', is_taken);
            let reader = files::reader(&read, &mut self.printer.helpers);
            code += &format!("{reader}.createOrReplaceTempView({})\n", view(&name));
            (self.printer.bindings).insert(Named::file(&read), Dialect::Spark.name(&name));
            self.files.insert(name);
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
        let (name, mut code) = (self.view_of(name), String::new());
        for faults in table.breaches() {
            code += &self.action(&Action::Require(faults), Use::default())?;
        }
        let path = python::string(&format!("tables/{}", name.replace(['/', '\\', ':'], "_")));
        let rows = format!("spark.table({})", view(&name));
        Ok(code + &format!("{rows}.write.parquet(target({path}), mode=\"overwrite\")\n"))
    }
}

/// A view's name, as a string of Python's.
fn view(name: &str) -> String {
    python::string(&Dialect::Spark.name(name))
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
