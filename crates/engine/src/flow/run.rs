//! Running a flow: each checked step is handed its inputs, unless its result is still cached.

use std::{collections::HashMap, mem, rc::Rc};

use rowplay_model::{
    Diagnostic, Dialect, OutputRef, Place, Setting,
    job::SetBy,
    names,
    report::{Counts, StepReport, StepState},
};
use rowplay_table::{Table, memory};

use super::{FlowChecker, Node, Wire, check::Checked};
use crate::{
    Result,
    cache::{Cache, Stamp},
    database::Database,
    load::World,
    provenance::AuthorKind,
    step::{
        Calls, Connection, ExecutedStep, Extras, Pace, RowErrors, Rows, RunContext, StepResult,
        pause,
    },
};

/// All that a step's result depends on, but for the clock.
#[derive(PartialEq)]
pub struct CacheKey {
    options: Vec<(String, Setting)>,
    columns: Vec<(String, String)>,
    dialect: Dialect,
    variables: String,
    errors_are_read: bool,
    /// The results that it reads, and which output of each.
    results: Vec<(Stamp, usize)>,
}

pub type StepCache = Cache<CacheKey, Rc<StepResult>>;

/// Databases as flows left them, by the result of the last step that wrote.
pub type WriteCache = Cache<Stamp, Rc<dyn Database>>;

/// What came of a flow. Each list has an entry for each step, in file order.
#[derive(Default)]
pub struct FlowOutcome {
    pub reports: Vec<StepReport>,

    pub executed: Vec<Option<ExecutedStep>>,
    pub diagnostics: Vec<Diagnostic>,
    pub is_out_of_memory: bool,
}

pub struct FlowRunner<'a> {
    checker: FlowChecker<'a>,
    results: Vec<Option<(Stamp, Rc<StepResult>)>>,
    /// The steps whose results were cached, and whose writes are yet to be made again.
    unwritten: Vec<usize>,
}

impl<'a> FlowRunner<'a> {
    /// Checks every step, then runs those that can. `after` gets the flow's writes and variables,
    /// unless there is an error.
    pub async fn run(mut checker: FlowChecker<'a>, after: &mut World<'_>) -> FlowOutcome {
        checker.check_all().await;
        let flow = checker.flow;
        let (results, unwritten) = (vec![None; flow.nodes.len()], Vec::new());
        let mut runner = FlowRunner {
            checker,
            results,
            unwritten,
        };
        for &index in &flow.order {
            let mut needs = flow.nodes[index].needs();
            let is_ready = needs.all(|need| runner.results[need].is_some());
            let checked = runner.checker.checked[index].take().filter(|_| is_ready);
            if let Some(checked) = &checked {
                pause().await;
                let started = runner.checker.now();
                let result = runner.run_step(index, checked).await;
                runner.results[index] = runner.checker.note(index, started, result);
            }
            runner.checker.checked[index] = checked;
        }
        after.databases = runner.checker.connections.databases(|it| it.start.clone());
        if !runner.checker.diagnostics.iter().any(Diagnostic::is_error) {
            let finished = runner.finish(after).await;
            runner.checker.diagnostics.extend(finished.err());
        }
        let checked = mem::take(&mut runner.checker.checked)
            .into_iter()
            .enumerate();
        FlowOutcome {
            executed: checked
                .map(|(index, it)| Some(runner.executed_step(index, it?)))
                .collect(),
            reports: runner.checker.reports,

            diagnostics: runner.checker.diagnostics,
            is_out_of_memory: runner.checker.is_out_of_memory,
        }
    }

    async fn finish(&mut self, after: &mut World<'_>) -> Result<()> {
        let (world, cache) = (self.checker.world, &self.checker.cache.written);
        overwritten_file(&self.checker.reports)?;
        let mut changed = self.checker.connections.all();
        changed.retain(|it| it.current().stamp != it.start.stamp);
        for connection in changed {
            let (slot, stamp) = (
                format!("{} {}", world.slot(), connection.name),
                connection.current().stamp,
            );
            if let Some((_, database)) = cache.get(&slot, &stamp, &world.clock) {
                connection.skip_to(database);
            } else {
                self.catch_up(&connection).await?;
                cache.insert(
                    slot,
                    stamp,
                    world.clock.unread(),
                    connection.current().database,
                );
            }
        }
        after.databases = self.checker.connections.databases(Connection::current);
        for &index in &self.checker.flow.order {
            let set_by = || match world.task {
                "" => SetBy::Step(self.checker.reports[index].name.clone()),
                task => SetBy::Task(task.into()),
            };
            let result = self.results[index].iter();
            for (assignment, persists) in result.flat_map(|(_, it)| &it.extras.assignments) {
                after.variables.assign(assignment, set_by())?;
                if *persists {
                    after
                        .variables
                        .save(&assignment.variable, world.files.settings.run)?;
                }
            }
        }
        Ok(())
    }

    /// Makes the writes to this database that were put off.
    async fn catch_up(&mut self, connection: &Rc<Connection>) -> Result<()> {
        for index in mem::take(&mut self.unwritten) {
            let is_on = |it: &&Checked| {
                it.declared
                    .connection
                    .as_ref()
                    .is_some_and(|own| Rc::ptr_eq(own, connection))
            };
            match self.checker.checked[index].as_ref().filter(is_on) {
                Some(checked) => {
                    self.produce(&self.checker.flow.nodes[index], checked)
                        .await?;
                    self.checker.reports[index].cached = false;
                }
                None => self.unwritten.push(index),
            }
        }
        Ok(())
    }

    fn executed_step(&self, index: usize, checked: Checked) -> ExecutedStep {
        let node = &self.checker.flow.nodes[index];
        let (inputs, lookups) = self.sources(node);
        let name = |wire: &Wire| {
            let source = &self.checker.flow.nodes[wire.step];
            OutputRef {
                step: source.step.name(),
                output: &source.outputs[wire.output],
            }
            .to_string()
        };
        ExecutedStep {
            plan: checked.plan,
            inputs,
            input_names: node.inputs.iter().map(name).collect(),
            output_names: node.outputs.clone(),
            database: checked.declared.connection.map(|it| it.draft()),
            writes: checked.declared.writes,
            shapes: checked.declared.shapes,
            lookups,
            result: self.results[index].clone().map(|(_, result)| result),
            stopped_at: checked.stopped_at.get(),
        }
    }

    async fn run_step(
        &mut self,
        index: usize,
        checked: &Checked,
    ) -> Result<(Stamp, Rc<StepResult>)> {
        let (node, declared) = (&self.checker.flow.nodes[index], &checked.declared);
        let (cache, cache_key) = (&self.checker.cache.steps, self.cache_key(node, checked));
        let slot = format!("{} {}", self.checker.world.slot(), node.full_name());
        let (stamp, result) = match cache.get(&slot, &cache_key, &self.checker.world.clock) {
            Some(cached) => {
                self.checker.reports[index].cached = true;
                self.unwritten.extend(declared.writes.then_some(index));
                cached
            }
            None => {
                if let Some(connection) = &declared.connection {
                    self.catch_up(connection).await?;
                    if declared.writes {
                        // If it fails half way, what later steps see is like nothing that is cached.
                        connection.changed_by(Stamp::new());
                    }
                }
                let result = self.produce(node, checked).await?;
                (
                    cache.insert(slot, cache_key, checked.clock.clone(), result.clone()),
                    result,
                )
            }
        };
        if let Some(connection) = declared.connection.as_ref().filter(|_| declared.writes) {
            connection.changed_by(stamp);
        }
        let report = &mut self.checker.reports[index];
        (report.state, report.counts) = (StepState::Done, result.counts);
        report.writes = result
            .extras
            .files
            .iter()
            .map(|(name, _)| name.clone())
            .collect();
        let matches = result.extras.matches.clone();
        report.remarks.extend(matches.map(|it| (String::new(), it)));
        for (output, (table, _)) in report.outputs.iter_mut().zip(&result.outputs) {
            output.rows = Some(table.len());
        }
        let warnings = result.extras.warnings.iter().cloned();
        self.checker
            .diagnostics
            .extend(warnings.map(|warning| warning.at(&node.options.place)));
        Ok((stamp, result))
    }

    fn cache_key(&self, node: &Node, checked: &Checked) -> CacheKey {
        let declared = &checked.declared;
        let stamp = |step: usize| Some(self.results[step].as_ref()?.0);
        let inputs = node
            .inputs
            .iter()
            .filter_map(|wire| Some((stamp(wire.step)?, wire.output)));
        let others = (node.calls.iter().filter_map(|lookup| stamp(*lookup)))
            .chain(declared.loaded.iter().copied())
            .chain(declared.connection.iter().map(|it| it.current().stamp));
        CacheKey {
            options: node.effective_options(),
            columns: declared.renamed.clone(),
            dialect: self.checker.dialect(node),
            variables: checked.variables.clone(),
            errors_are_read: node.errors_are_read,
            results: inputs.chain(others.map(|stamp| (stamp, 0))).collect(),
        }
    }

    /// A step's inputs, and the lookups that it calls.
    fn sources(&self, node: &Node) -> (Vec<Table>, Calls) {
        let result = |step: usize| Some(&self.results[step].as_ref()?.1);
        let input = |wire: &Wire| Some(result(wire.step)?.outputs[wire.output].0.clone());
        let inputs: Vec<Table> = node.inputs.iter().filter_map(input).collect();
        let called = node
            .calls
            .iter()
            .filter_map(|lookup| result(*lookup)?.extras.callable.clone());
        (inputs, Calls::new(called.collect()))
    }

    async fn produce(&self, node: &Node<'_>, checked: &Checked) -> Result<Rc<StepResult>> {
        let (inputs, lookups) = self.sources(node);
        let database = match &checked.declared.connection {
            Some(connection) if checked.declared.writes => Some(connection.current_to_change()?),
            Some(connection) => Some(connection.current().database),
            None => None,
        };
        if let Some(database) = &database {
            database.set_clock(checked.clock.clone());
            if checked.declared.writes {
                let kind = AuthorKind::Step(node.step.name().into());
                database.set_author(self.checker.world.author(kind));
            }
        }
        let first = inputs.first().cloned().unwrap_or_default();
        let shapes = &checked.declared.shapes;
        // The indexes of earlier steps may have reached the limit.
        memory::allow(0)?;
        let done = self.results.iter().flatten().count();
        self.checker.report_progress(node, done, None);
        let report_rows = |rows| {
            self.checker.report_progress(
                node,
                done,
                Some((rows, inputs.iter().take(1).map(Table::len).sum())),
            )
        };
        let mut run = RunContext {
            inputs: &inputs,
            lookups: &lookups,
            errors: RowErrors::new(
                &node.options.place,
                first,
                node.errors_are_read || node.skips_errors(),
            ),
            pace: Pace::new(self.checker.world.loader.stopwatch, &report_rows),
            database,
            counts: Counts::default(),
            extras: Extras::default(),
        };
        lookups.start_noting();
        let outputs = checked.plan.run(&mut run).await;
        checked.stopped_at.set(run.errors.stopped_at);
        run.extras.found = lookups.take_notes();
        let persisting = lookups.take_assignments().into_iter().map(|it| (it, true));
        run.extras.assignments.extend(persisting);
        let mut outputs = outputs?;
        // A picked table takes little memory, but one that could never be held is a mistake.
        for (rows, shape) in outputs.iter().zip(shapes) {
            memory::allow_alone(memory::size(rows.len, shape.schema.iter().map(|it| it.ty)))?;
        }
        let counted = if node.outputs[0].is_empty() {
            1
        } else {
            outputs.len()
        };
        let counts = Counts {
            rows_in: inputs.iter().map(Table::len).sum(),
            rows_out: outputs.iter().take(counted).map(|rows| rows.len).sum(),
            ..run.counts
        };
        outputs.push(match run.extras.errors.take() {
            Some(rows) => rows,
            None => run.errors.into_rows(inputs.len()),
        });
        let failed = outputs
            .last()
            .filter(|it| it.len > 0 && node.skips_errors());
        run.extras.warnings.extend(failed.and_then(skipped_rows));
        let tables = outputs
            .into_iter()
            .zip(&checked.declared.shapes)
            .map(|(rows, shape)| {
                (
                    Table::new(shape.schema.clone(), rows.columns, rows.len),
                    rows.origins,
                )
            });
        Ok(Rc::new(StepResult {
            outputs: tables.collect(),
            counts,
            extras: run.extras,
        }))
    }
}

impl FlowChecker<'_> {
    /// The checked steps, as those of a flow in which none has run.
    pub fn unrun(&self) -> FlowOutcome {
        let step = |(checked, node): (&Option<Checked>, &Node)| {
            let Checked { plan, declared, .. } = checked.as_ref()?;
            Some(ExecutedStep {
                plan: plan.clone(),
                inputs: Vec::new(),
                input_names: Vec::new(),
                output_names: node.outputs.clone(),
                database: None,
                writes: declared.writes,
                shapes: declared.shapes.clone(),
                lookups: Calls::new(Vec::new()),
                result: None,
                stopped_at: None,
            })
        };
        FlowOutcome {
            executed: self
                .checked
                .iter()
                .zip(&self.flow.nodes)
                .map(step)
                .collect(),
            reports: self.reports.clone(),
            ..FlowOutcome::default()
        }
    }
}

fn skipped_rows(failed: &Rows) -> Option<Diagnostic> {
    let (count, cause) = (
        names::count(failed.len, "failed row"),
        failed.columns.last()?.get(0),
    );
    Some(Diagnostic::warning(format!(
        "it dropped {count}; the first: {cause}"
    )))
}

/// Two steps that write one file would lose the rows of the first.
fn overwritten_file(steps: &[StepReport]) -> Result<()> {
    let mut writers = HashMap::new();
    let mut files = steps
        .iter()
        .flat_map(|step| step.writes.iter().map(move |file| (step, file)));
    let error = files.find_map(|(step, file)| {
        let first = writers.insert(file.to_lowercase(), &step.name)?;
        let error = Diagnostic::error(format!("\"{first}\" writes a file named {file} too"));
        let error = error.hint("give each its own name, or join them with a Union");
        Some(error.at(&Place::step(&step.name).join("file")))
    });
    error.map_or(Ok(()), Err)
}
