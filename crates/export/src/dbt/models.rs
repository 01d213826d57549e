//! Turns statements in order into models, which dbt orders by what each reads.

use std::collections::{BTreeSet, HashMap, HashSet};

use rowplay_model::{names, pattern};
use rowplay_plan::{
    Block, Check, Query, ReadFormat, Reads, Script, Select, Statement, Subject, TableName,
};

use super::{checks, jinja};
use crate::{
    Project, Result,
    project::slug,
    sql::{Dialect, Named, Printer, failing, heading},
    versions::{self, Action},
};

pub struct Model {
    pub name: String,
    /// `staging`, `intermediate`, `guards` or `targets`.
    pub folder: &'static str,
    pub sql: String,
    /// The statement that writes its rows to a file.
    pub hook: Option<String>,
}

pub struct Models {
    pub printer: Printer,
    pub models: Vec<Model>,
    /// Each file's name as a source, and the code that reads it.
    pub sources: Vec<(String, String)>,
    /// Each test's name and query.
    pub tests: Vec<(String, String)>,
    /// The model of each table as the pipeline leaves it.
    pub tables: HashMap<TableName, String>,
    /// The code for the rows that a check may be about.
    subjects: HashMap<Subject, String>,
    /// The last model that wrote each file, which the next has to wait for.
    writers: HashMap<String, String>,
    /// A model that stops the run on a fault, which the next has to wait for.
    guard: Option<String>,
    taken: HashSet<String>,
}

impl Models {
    pub fn of(script: &Script, project: &mut Project) -> Models {
        let mut models = Models {
            printer: Printer::new(Dialect::DuckDb, script),
            models: Vec::new(),
            sources: Vec::new(),
            tests: Vec::new(),
            tables: HashMap::new(),
            subjects: HashMap::new(),
            writers: HashMap::new(),
            guard: None,
            taken: HashSet::new(),
        };
        models.printer.has_row_ids = true;
        for (table, _) in versions::final_tables(script) {
            let name = match models.printer.has_several_databases {
                true => models.free_name(&format!("{}_{}", table.database, table.name)),
                false => models.free_name(&table.name),
            };
            models.tables.insert(table.clone(), name);
        }
        let blocks = versions::actions(script);
        let mut changes: HashMap<&TableName, usize> = HashMap::new();
        for action in blocks.iter().flat_map(|(_, actions)| actions) {
            if let Action::Replace(table, _) = action {
                *changes.entry(table).or_default() += 1;
            }
        }
        for (done, (block, actions)) in (1..).zip(&blocks) {
            let added = actions
                .iter()
                .try_for_each(|it| models.add(block, it, &mut changes));
            added.unwrap_or_else(|cause| project.refuse(block, cause));
            let due = script.checks.iter().filter(|it| it.after == done);
            due.for_each(|check| models.add_check(check));
        }
        models
    }

    /// `changes` has how many changes to each table are still to come.
    fn add<'a>(
        &mut self,
        block: &Block,
        action: &Action<'a>,
        changes: &mut HashMap<&'a TableName, usize>,
    ) -> Result<()> {
        match action {
            Action::Replace(table, rows) => {
                let left = changes.get_mut(table).map_or(0, |left| {
                    *left -= 1;
                    *left
                });
                let (name, folder) = match self.tables.get(table).filter(|_| left == 0) {
                    Some(name) => (name.clone(), "targets"),
                    None => (
                        self.free_name(&format!("int_{}_version", table.name)),
                        "intermediate",
                    ),
                };
                let model = self.model(block, name, folder, rows)?;
                self.subjects
                    .insert(Subject::Table((*table).clone()), model.clone());
                self.printer
                    .bindings
                    .insert(Named::Table((*table).clone()), model);
            }
            Action::Other(Statement::Define(it)) => {
                let (prefix, folder) = match Reads::of_query(&it.query).files.is_empty() {
                    true => ("int", "intermediate"),
                    false => ("stg", "staging"),
                };
                let name = self.free_name(&format!("{prefix}_{}", it.name));
                let model = self.model(block, name, folder, &it.query)?;
                let subject = it.output.clone().map(Subject::Output);
                self.subjects.extend(subject.zip(Some(model.clone())));
                self.printer
                    .bindings
                    .insert(Named::Defined(it.name.clone()), model);
            }
            Action::Other(Statement::Write(write, rows)) => {
                let name = self.free_name(&write.file);
                let values = Query::Union(
                    write
                        .parts
                        .iter()
                        .map(|it| Select::all(it).into())
                        .collect(),
                );
                let model = self.model(block, name, "targets", &values)?;
                let hook = self.printer.copy(write, rows)?;
                let own = self.models.last_mut().expect("it has just been added");
                own.hook = Some(hook);
                if let Some(earlier) = self.writers.insert(write.file.clone(), model.clone()) {
                    own.sql = format!("-- depends_on: {earlier}\n{}", own.sql);
                }
                // A check is about the values, and not their spelling.
                let (file, parts) = (Subject::File(write.file.clone()), &write.parts[..]);
                let named = Named::of(&parts[0].relation).filter(|_| parts.len() == 1);
                match named.and_then(|it| self.printer.bindings.get(&it)) {
                    Some(rows) => self.subjects.insert(file, rows.clone()),
                    None => self.subjects.remove(&file),
                };
            }
            Action::Require(faults) => {
                let name = self.free_name(&format!("guard_{}", block.title));
                self.guard = Some(self.model(block, name, "guards", &failing(faults))?);
            }
            Action::Other(Statement::Set(variable, value)) => {
                let row = Select::default().adding("value", value.clone()).into();
                let name = self.free_name(&format!("var_{variable}"));
                let model = self.model(block, name, "intermediate", &row)?;
                let named = Named::Variable(variable.clone());
                self.printer
                    .bindings
                    .insert(named, format!("(SELECT value FROM {model})"));
            }
            Action::Other(_) => {}
        }
        Ok(())
    }

    /// Adds a model, and gives the code that reads it.
    fn model(
        &mut self,
        block: &Block,
        name: String,
        folder: &'static str,
        rows: &Query,
    ) -> Result<String> {
        let sql = heading("--", block) + &self.sql(rows, folder != "guards")?;
        let code = jinja::expression(&format!("ref('{name}')"));
        self.models.push(Model {
            name,
            folder,
            sql,
            hook: None,
        });
        Ok(code)
    }

    fn sql(&mut self, query: &Query, is_ordered: bool) -> Result<String> {
        let mut waits = BTreeSet::from_iter(self.guard.take());
        for read in Reads::of_query(query).files {
            let code = self.printer.read(&read);
            let known = self.sources.iter().find(|(_, own)| *own == code);
            let name = known.map(|(name, _)| name.clone()).unwrap_or_else(|| {
                let is_header =
                    matches!(read.format, ReadFormat::Line { .. } | ReadFormat::Names(_));
                let name = self.free_name(&format!(
                    "{}{}",
                    read.file,
                    if is_header { " header" } else { "" }
                ));
                self.sources.push((name.clone(), code));
                name
            });
            let code = jinja::expression(&format!("source('files', '{name}')"));
            self.printer.bindings.insert(Named::file(&read), code);
            let writers = self.writers.iter().filter(|_| read.is_written);
            let writers = writers.filter(|it| pattern::means(&read.file, it.0));
            waits.extend(writers.map(|it| it.1.clone()));
        }
        let waits = String::from_iter(waits.iter().map(|it| format!("-- depends_on: {it}\n")));
        Ok(waits + &self.printer.whole_query(query, is_ordered)? + "\n")
    }

    fn add_check(&mut self, check: &Check) {
        let (Subject::Output(name) | Subject::File(name) | Subject::Table(TableName { name, .. })) =
            &check.subject;
        if let Some(model) = self.subjects.get(&check.subject) {
            let sql = checks::test(check, model);
            let name = self.free_name(&format!("check_{name}"));
            self.tests.push((name, sql));
        }
    }

    fn free_name(&mut self, title: &str) -> String {
        let name = names::free_with(&slug(title), '_', |it| self.taken.contains(it));
        self.taken.insert(name.clone());
        name
    }
}
