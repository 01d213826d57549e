//! Runs the statements of a script.

mod alter;
mod call;
mod chain;
mod column;
mod constraint;
mod control;
mod define;
mod objects;
mod one_database;
mod plans;
mod sequence;
mod survey;
mod transaction;
mod variables;

use std::rc::Rc;

use rowplay_engine::{
    database::{SWITCH_OFF_LABEL, switch_off},
    provenance::ColumnFlow,
};
use rowplay_model::{Diagnostic, Edit, Place, SqlDialect};
use rowplay_table::Value;

pub use call::{check_call, drop_tables, paired};
pub use define::{create_table, create_table_for};
pub use plans::Plans;
pub use survey::survey;
pub use transaction::NO_ROLLBACK;
pub use variables::type_of;

use crate::{
    Result,
    compile::{Relation, WritePlan},
    context::{Caught, Context, Variables},
    execute::{Executor, Frame},
    name::Name,
    parse::{self, Definition, Script, ScriptText, Statement, StatementKind},
    store::{Mark, Store},
    types::SqlType,
    within,
    write::{apply, truncate},
};

/// Of statements in statements, through all calls. Wasm has 1 MB of stack.
const MAX_DEPTH: usize = 100;

/// A query, and its rows.
type Queried = (Rc<Relation>, Frame);

/// A `ROLLBACK` reaches no further back than the start of its own script.
pub fn script(store: &Store, text: &str) -> Result<()> {
    with_runner(store, text, |mut runner| runner.run().map(drop))
}

/// As [`script`]. Gives how many rows changed, and the rows of the last query.
pub fn for_result(store: &Store, text: &str) -> Result<(usize, Option<Queried>)> {
    with_runner(store, text, |mut runner| {
        runner.results = Some(Vec::new());
        Ok((runner.run()?, runner.results.and_then(|mut all| all.pop())))
    })
}

/// Makes and alters what the script does, as far as it can without rows. Only what cannot be read
/// is an error.
pub fn definitions(store: &Store, text: &str) -> Result<()> {
    with_runner(store, text, |mut runner| {
        runner.only_defines = true;
        runner.run().map(drop).or(Ok(()))
    })
}

/// Carries out one statement that needs no variables, whose text is in `source`.
pub fn definition(
    store: &Store,
    script: &Script,
    source: Rc<ScriptText>,
    statement: &Statement,
) -> Result<()> {
    let mut plans = Plans::default();
    let mut runner = ScriptRunner {
        source,
        ..ScriptRunner::new(store, script, &mut plans)
    };
    let done = runner.plain(statement);
    store.release();
    done.map(drop)
}

fn with_runner<T>(
    store: &Store,
    text: &str,
    work: impl FnOnce(ScriptRunner) -> Result<T>,
) -> Result<T> {
    let run = |script: Script| {
        one_database::check(&script.statements, text)?;
        work(ScriptRunner::new(store, &script, &mut Plans::default()))
    };
    parse::script(text, store.dialect())
        .and_then(run)
        .map_err(|error| with_line(error, text))
}

/// The rows of the first query that a script runs, which may write only to temporary tables.
/// `None` unless it has variables, calls or such tables, and so is more than a list of queries.
pub fn first_result(store: &Store, text: &str) -> Option<Result<Queried>> {
    use StatementKind::*;
    let script = parse::script(text, store.dialect()).ok()?;
    let steers = |it: &Statement| match &it.kind {
        Define(definition) => definition.made().is_some_and(Name::is_temporary),
        Declare(_) | DeclareTable(..) | Set(_) | Call(_) | Execute(_) => true,
        _ => it.inner().next().is_some(),
    };
    script.statements.iter().any(steers).then(|| {
        let mut plans = Plans::default();
        let mut runner = ScriptRunner::new(store, &script, &mut plans);
        (runner.only_reads, runner.results) = (true, Some(Vec::new()));
        runner.run()?;
        let first = runner.results.and_then(|all| all.into_iter().next());
        first.ok_or_else(|| "there is no query to run".into())
    })
}

fn works_on_rows(kind: &StatementKind) -> bool {
    use StatementKind::*;
    matches!(
        kind,
        Query(_) | Change(..) | Chain(_) | While(..) | Throw(_) | RaiseError(_)
    )
}

fn line_at(text: &str, at: usize) -> Option<usize> {
    Some(text.get(..at)?.matches('\n').count() + 1)
}

fn with_line(mut error: Diagnostic, text: &str) -> Diagnostic {
    if let Some(line) = error
        .span
        .as_ref()
        .and_then(|span| line_at(text, span.start))
    {
        error.message = format!("line {line}: {}", error.message);
    }
    error
}

/// What follows a statement.
enum Flow {
    Next,
    Break,
    Continue,
    Return(i64),
}

/// One run through a script.
pub struct ScriptRunner<'a> {
    store: &'a Store,
    script: &'a Script,
    /// Of the script, the procedure or the text that is running.
    source: Rc<ScriptText>,
    context: Context,
    plans: &'a mut Plans,
    /// What a `ROLLBACK` goes back to.
    committed: Mark,
    /// Whether it has begun a transaction or changed something. Until then, a `ROLLBACK` is meant
    /// for the work of others.
    has_begun: bool,
    changed: usize,
    depth: usize,
    /// How many loops are running, and how many calls. All that they do shares one time limit.
    loops: usize,
    calls: usize,
    /// Whether the whole script runs again and again.
    repeats: bool,
    only_reads: bool,
    only_defines: bool,
    /// In a survey, what the statements so far do with columns.
    flows: Option<Vec<ColumnFlow>>,
    /// If they are wanted, the rows of the queries so far.
    results: Option<Vec<Queried>>,
    /// Of an error on its way up, what a `CATCH` would learn of it.
    raised: Option<Caught>,
}

impl<'a> ScriptRunner<'a> {
    pub fn new(store: &'a Store, script: &'a Script, plans: &'a mut Plans) -> ScriptRunner<'a> {
        let autocommits = !matches!(store.dialect(), SqlDialect::Oracle | SqlDialect::Standard);
        ScriptRunner {
            store,
            script,
            source: script.source.clone(),
            context: Context {
                autocommits,
                ..Context::default()
            },
            plans,
            committed: store.mark(),
            has_begun: false,
            changed: 0,
            depth: 0,
            loops: 0,
            calls: 0,
            repeats: false,
            only_reads: false,
            only_defines: false,
            flows: None,
            results: None,
            raised: None,
        }
    }

    /// For one of many runs, with a value for each `?`.
    pub fn given(mut self, values: &[Value], types: &[SqlType]) -> Self {
        self.context.variables = Variables {
            names: vec![String::new(); values.len()],
            types: types.to_vec(),
            values: values.iter().map(|it| it.clone().into_owned()).collect(),
            loose: Vec::new(),
        };
        self.repeats = true;
        self
    }

    /// Returns how many rows changed.
    pub fn run(&mut self) -> Result<usize> {
        let result = self.batches(&self.script.statements, self.context.variables.values.len());
        self.store.release();
        result.map(|_| self.changed)
    }

    /// The first `kept` variables last through all of them. Gives what the last has returned.
    fn batches(&mut self, statements: &[Statement], kept: usize) -> Result<i64> {
        let mut status = 0;
        for batch in statements.split(|it| matches!(it.kind, StatementKind::EndOfBatch)) {
            let flow = self.all(batch);
            self.context.variables.truncate(kept);
            drop_tables(self.store, |table| is_table_variable(&table.name));
            status = match flow? {
                Flow::Next => 0,
                Flow::Return(status) => status,
                Flow::Break | Flow::Continue => {
                    return Err("BREAK and CONTINUE need a WHILE".into());
                }
            };
        }
        Ok(status)
    }

    fn all(&mut self, statements: &[Statement]) -> Result<Flow> {
        if self.depth == MAX_DEPTH {
            return Err(parse::TOO_DEEP.into());
        }
        for statement in statements {
            if self.only_defines && works_on_rows(&statement.kind) {
                continue;
            }
            if self.loops + self.calls == 0 {
                self.store.start_statement();
            }
            // What a procedure writes is put down to its call.
            if self.calls == 0 {
                self.store.set_statement(statement.span.clone());
            }
            self.depth += 1;
            let flow = match self.flows {
                Some(_) => {
                    _ = self.survey(statement);
                    Ok(Flow::Next)
                }
                None => self.steer(statement),
            };
            self.depth -= 1;
            match flow.map_err(|error| self.blame(error, statement))? {
                Flow::Next => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    fn blame(&self, error: Diagnostic, statement: &Statement) -> Diagnostic {
        let (mut error, start) = (within(&statement.span)(error), statement.span.start);
        if let Some(switch) = switch_off(&error).filter(|_| self.depth == 0) {
            let edit = Edit::Splice(Place::top(), start..start, format!("{switch}\n"));
            error = error.fix(SWITCH_OFF_LABEL, [edit]);
        }
        error
    }

    /// A statement that has no others in it. Gives how many rows it has read or changed.
    /// Not inlined, so that nested statements take little stack.
    #[inline(never)]
    fn plain(&mut self, statement: &Statement) -> Result<usize> {
        use StatementKind::*;
        let store = self.store;
        self.has_begun |= matches!(
            statement.kind,
            Change(..) | Chain(_) | Truncate { .. } | Define(_) | Begin | Commit
        );
        match &statement.kind {
            Query(query) => {
                let relation = self.compiled(&**query, |it| it.whole_query(query))?;
                let rows = self.executor().run(&relation.plan)?;
                let count = rows.len;
                self.results
                    .iter_mut()
                    .for_each(|all| all.push((relation.clone(), rows.clone())));
                return Ok(count);
            }
            Change(ctes, change) => {
                let plan = self.compiled(&**change, |it| it.change(ctes, change))?;
                self.allow_plan(&plan)?;
                let count = apply(store, &plan, &self.context.variables.values)?;
                self.changed += if is_table_variable(&plan.table.name) {
                    0
                } else {
                    count
                };
                return Ok(count);
            }
            Truncate {
                names,
                restarts,
                cascades,
            } => {
                let catalog = store.catalog();
                let mut tables = names
                    .iter()
                    .map(|name| catalog.table(name))
                    .collect::<Result<Vec<_>>>()?;
                if *cascades {
                    tables = catalog.with_referrers(tables);
                }
                tables
                    .iter()
                    .try_for_each(|it| self.allow_write(&it.name))?;
                self.changed += truncate(store, &tables, *restarts)?;
            }
            Define(definition) => {
                self.allow_definition(definition)?;
                store.atomically(|| self.define(definition, statement))?;
                self.commit_definition();
                if let Definition::TableAs { name, .. } = definition {
                    return Ok(store
                        .catalog()
                        .table(name)
                        .map_or(0, |it| store.rows(it.id).len()));
                }
            }
            DeclareTable(name, parts) if store.catalog().position(name).is_none() => {
                store.atomically(|| self.make_table(name, parts))?
            }
            Declare(variables) => return self.declare(variables),
            Set(assignments) => return self.set(assignments).map(|()| 1),
            Assign(variables, query) => return self.assign_from(variables, query),
            SetSequence(query) => self.set_sequence(query)?,
            Reseed(table, value) => self.reseed(table, value.as_deref())?,
            Throw(values) => return Err(self.throw(values)?),
            RaiseError(values) => self.raise_error(values)?,
            Refused(error) => return Err(skippable(error.clone(), statement)),
            Begin => self.begin(),
            Commit => self.commit(),
            Rollback => self.roll_back()?,
            _ => {}
        }
        Ok(0)
    }

    fn executor(&self) -> Executor<'_> {
        Executor::new(self.store, &self.context.variables.values)
    }

    fn allow_write(&self, name: &Name) -> Result<()> {
        if !self.only_reads || name.is_temporary() {
            return Ok(());
        }
        let error = Diagnostic::error(format!(
            "this writes to {name}, which is not supported where only a query can run"
        ));
        Err(error.hint("change a database with a Table output or SQL command step"))
    }

    fn allow_plan(&self, plan: &WritePlan) -> Result<()> {
        let into = plan
            .returning
            .iter()
            .filter_map(|it| it.into.as_ref())
            .map(|it| &it.0);
        into.chain([&plan.table])
            .try_for_each(|table| self.allow_write(&table.name))
    }

    fn allow_definition(&self, definition: &Definition) -> Result<()> {
        match definition {
            Definition::Drop { names, .. } => names.iter().try_for_each(|it| self.allow_write(it)),
            Definition::Alter { table, .. } => self.allow_write(table),
            other => self.allow_write(other.made().unwrap_or(&Name::plain("the database"))),
        }
    }
}

/// Those of the callers have more than one `@`.
fn is_table_variable(name: &Name) -> bool {
    name.name.starts_with('@') && !name.name.starts_with("@@")
}

/// Offers to go on without a statement that cannot be run.
fn skippable(error: Diagnostic, statement: &Statement) -> Diagnostic {
    let edit = Edit::Splice(Place::top(), statement.span.clone(), String::new());
    error.fix("Leave it out", [edit])
}
