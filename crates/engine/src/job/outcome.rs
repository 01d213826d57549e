use std::{
    cell::RefCell,
    collections::{HashMap, hash_map::Entry},
    rc::Rc,
};

use rowplay_model::{
    Diagnostic, Edit, OutputRef, Place, names,
    report::{Report, WrittenFile},
};
use rowplay_table::Table;

use super::{
    Changes, Listing, OutputFile,
    log::{Log, Moment},
};
use crate::{
    Result,
    database::Database,
    flow::{Wire, Wiring, find_output},
    load::{UsedFile, Versions},
    step::Origin,
};

/// What a run left: its report, every step's rows, and the databases.
#[derive(Default)]
pub struct Outcome {
    pub report: Report,
    pub(crate) log: Log,
    /// What the run has left.
    pub(crate) end: Moment,
    /// What is on show: that, or what a task has left.
    pub(crate) moment: Moment,
    /// For each of the pipeline's steps, its turn that is on show, in the log.
    pub(crate) shown: Vec<Option<usize>>,
    pub(super) may_fail: bool,
    /// The first that this run has failed with.
    pub(crate) error: Option<Diagnostic>,
    /// The databases that have an `after`, as that found them.
    pub(crate) unfinished: Versions,
    /// The files that this run and those before it read.
    pub(crate) used: Vec<UsedFile>,
    /// One for each of [`Report::written`].
    pub(crate) written: Vec<OutputFile>,

    /// The database tables that were read so far.
    pub(super) tables: RefCell<HashMap<(String, String), Table>>,
    pub(super) changes: RefCell<HashMap<(String, String), Rc<Changes>>>,
}

impl Outcome {
    pub(super) fn new(report: Report, log: Log, end: Moment) -> Outcome {
        Outcome {
            report,
            log,
            end,
            ..Outcome::default()
        }
    }

    pub(crate) fn refused(error: Diagnostic) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.report.diagnostics.push(error);
        outcome
    }

    /// Whether the run has `may_fail`, and has no mistake that would keep it from starting.
    pub fn has_failed_as_it_may(&self) -> bool {
        self.may_fail && !self.log.has_mistakes
    }

    /// The rows of a step's output.
    pub fn output(&self, output: OutputRef) -> Result<Table> {
        Ok(self.find(output)?.0.clone())
    }

    /// Where an output's rows come from: one origin for each of the step's connected inputs, or
    /// the lines of its file.
    pub fn origins(&self, output: OutputRef) -> Result<&[Origin]> {
        Ok(&self.find(output)?.1)
    }

    /// Whether another step reads or calls the step at this index.
    pub fn has_readers(&self, step: usize) -> bool {
        let reads = |step, it: &Wiring| {
            it.calls.contains(&step) || it.inputs.iter().any(|wire| wire.step == step)
        };
        self.shown[step]
            .is_some_and(|step| self.log.neighbours(step).iter().any(|it| reads(step, it)))
    }

    /// In the log, in the turn that is on show.
    pub(crate) fn wire(&self, output: OutputRef) -> Result<Wire> {
        let steps = &self.report.steps;
        let outputs = steps
            .iter()
            .map(|step| step.outputs.iter().map(|it| it.name.clone()));
        let outputs: Vec<Vec<String>> = outputs.map(Iterator::collect).collect();
        let named = steps
            .iter()
            .zip(&outputs)
            .map(|(step, outputs)| (&*step.name, &outputs[..]));
        let Wire { step, output: own } = find_output(output, named)?;
        let step = self.shown[step].ok_or_else(|| format!("\"{}\" did not run", output.step))?;
        Ok(Wire { step, output: own })
    }

    fn find(&self, output: OutputRef) -> Result<&(Table, Vec<Origin>)> {
        let wire = self.wire(output)?;
        let result = self.log.executed[wire.step]
            .as_ref()
            .and_then(|executed| executed.result.as_ref());
        let result = result.ok_or_else(|| format!("\"{}\" did not run", output.step))?;
        Ok(&result.outputs[wire.output])
    }

    /// The rows of a database's table. Without a database, it may be in any one, and
    /// `Database.Table` says which.
    pub fn table(&self, database: Option<&str>, table: &str) -> Result<Table> {
        let (key, database) = self.holder(database, table)?;
        if !self.tables.borrow().contains_key(&key) {
            let rows = database.read_table(&key.1)?;
            self.tables.borrow_mut().insert(key.clone(), rows);
        }
        Ok(self.tables.borrow()[&key].clone())
    }

    /// The database that has the table, with its name and the table's.
    pub(crate) fn holder(
        &self,
        database: Option<&str>,
        table: &str,
    ) -> Result<((String, String), &dyn Database)> {
        let mut holders = Vec::new();
        for (name, version) in &self.moment.after {
            let qualified = table
                .split_once('.')
                .filter(|(prefix, _)| names::same(prefix, name));
            let table = qualified
                .filter(|_| database.is_none())
                .map_or(table, |(_, table)| table);
            if database.is_none_or(|wanted| names::same(wanted, name))
                && version.database.table(table)?.is_some()
            {
                holders.push(((name.clone(), table.to_owned()), &version.database));
            }
        }
        match &holders[..] {
            [(key, database)] => Ok((key.clone(), &***database)),
            _ => Err(self.no_single_table(table, holders.iter().map(|((name, _), _)| name))),
        }
    }

    /// A database's table, with what the run, or the task in focus, did to it.
    pub fn listing(&self, database: &str, name: &str) -> Result<Listing> {
        let table = self.table(Some(database), name)?;
        let moments = [&self.end.before, &self.moment.before, &self.moment.after];
        let [start, before, after] = moments.map(|versions| {
            let found = versions.iter().find(|(own, _)| names::same(own, database));
            found.map(|(_, version)| &version.database)
        });
        let may_differ = |(before, after): &(_, _)| !Rc::ptr_eq(*before, *after);
        // A database that is not declared is in no task's world until one uses it.
        let Some((before, after)) = before.or(start).zip(after).filter(may_differ) else {
            return Ok(table.into());
        };
        let changes = match self
            .changes
            .borrow_mut()
            .entry((database.into(), name.into()))
        {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(entry) => {
                let changes = Changes::new(&**before, &**after, name, &table)?;
                entry.insert(Rc::new(changes)).clone()
            }
        };
        Ok(Listing { table, changes })
    }

    fn no_single_table<'a>(
        &self,
        table: &str,
        holders: impl Iterator<Item = &'a String>,
    ) -> Diagnostic {
        let choices: Vec<_> = holders
            .map(|database| format!("{database}.{table}"))
            .collect();
        if !choices.is_empty() {
            let error = Diagnostic::error(format!("several databases have a table \"{table}\""));
            return error.hint(format!("write {}", names::list(choices, "or")));
        }
        let tables = self
            .report
            .databases
            .iter()
            .flat_map(|database| &database.tables);
        let known = tables.map(|table| table.name.as_str());
        Diagnostic::unknown("table", table, known, |name| {
            Edit::Set(Place::top(), name.into())
        })
    }

    /// The files of every run, in the order of [`Report::written`].
    pub fn files(&self) -> impl Iterator<Item = (&WrittenFile, &OutputFile)> {
        self.report.written.iter().zip(&self.written)
    }
}
