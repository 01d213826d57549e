//! Running a job's tasks, one at a time.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
};

use rowplay_model::{
    Diagnostic, OutputRef, Place, Severity,
    form::Holds,
    job::{TaskReport, TaskState, Turn},
    names,
    report::Progress,
};
use rowplay_table::{Table, memory};

use super::{
    Playground,
    graph::{Job, TaskNode},
    links::{Decision, Endings, decide},
    log::{Log, Moment, TaskRun},
    written::Written,
};
use crate::{
    Result,
    flow::{self, Flow, Watcher},
    load::World,
    step::pause,
    task::{Next, TaskContext, TaskNotes},
};

/// How often tasks may run in one run. Loops inside loops multiply.
const MAX_TASK_RUNS: usize = 100_000;
/// Of one option. A loop may have something new to say in every turn.
const MOST_WARNINGS: usize = 5;

pub struct JobRunner<'a, 'w> {
    pub playground: &'a Playground,
    pub job: &'a Job<'w>,
    /// For each task, its summary or its mistakes.
    pub checked: &'a [Result<String, Vec<Diagnostic>>],
    pub written: &'a RefCell<Written>,
    pub world: World<'w>,
    pub log: Log,
    pub tally: Tally,
}

#[derive(Default)]
pub struct Tally {
    warnings: HashMap<Place, usize>,
    /// About how much memory the log takes, apart from its tables.
    bytes: usize,
    /// When the watcher last heard of the run.
    told: Cell<f64>,
    /// How many of the tasks at the top have ended.
    ended: usize,
    /// Once a limit is passed, no task runs, whatever its links say.
    is_stopped: bool,
}

impl<'w> JobRunner<'_, 'w> {
    /// Runs the tasks of one container, and gives the errors that none of them has dealt with.
    pub async fn run_all(&mut self, tasks: &[usize]) -> Vec<Diagnostic> {
        let (mut endings, mut failures) = (Endings::new(), BTreeMap::new());
        for &index in tasks {
            let (node, before) = (&self.job.tasks[index], self.world.versions());
            let (started, first) = ((self.playground.stopwatch)(), self.log.tasks.len());
            let (first_flow, given) = (self.log.flows.len(), self.world.variables.clone());
            let mut report = self.blank_report(index);
            self.world.task = node.task.name();
            let errors = match (decide(node, &endings, &self.world), &self.checked[index]) {
                _ if self.tally.is_stopped => {
                    skip(&mut report, "the run was stopped at a limit".into())
                }
                (Ok(Decision::Skip(reason)), _) => skip(&mut report, reason),
                (_, Err(mistakes)) => Some(mistakes.clone()),
                (Err(error), _) => Some(vec![error]),
                (Ok(Decision::Run(handled)), _) => {
                    for errors in handled.iter().filter_map(|task| failures.remove(task)) {
                        self.note_handled(errors, node);
                    }
                    Some(Box::pin(self.run(node, &mut report)).await)
                }
            };
            if let Some(errors) = errors {
                (report.state, report.times) = (TaskState::Done, 1);
                report.ms = (self.playground.stopwatch)() - started;
                let inner = self.log.tasks[first..]
                    .iter()
                    .filter(|it| node.inside.contains(&it.index));
                for inner in inner.filter(|it| it.report.times > 0) {
                    report.rows += inner.report.rows;
                    report.cached &= inner.report.cached;
                }
                if let Some(error) = errors.first() {
                    (report.state, report.reason) = (TaskState::Failed, Some(cause(error, node)));
                    failures.insert(index, errors);
                }
            }
            let (after, variables) = (self.world.versions(), self.world.variables.clone());
            // The other tool would not have failed at a placeholder, so that meets no link.
            let pipeline = self.world.files.pipeline;
            let mut errors = failures.get(&index).into_iter().flatten();
            let is_stuck = errors.any(|it| pipeline.is_placeholder(&it.place));
            let ending = (!is_stuck).then_some(report.state);
            endings.insert(index, (ending, variables.clone()));
            self.tally.ended += usize::from(self.job.top.contains(&index));
            self.log.tasks.push(TaskRun {
                index,
                report,
                variables: given,
                flows: first_flow..self.log.flows.len(),
                tasks: first..self.log.tasks.len(),
                moment: Moment {
                    before,
                    after,
                    variables,
                },
            });
        }
        failures.into_values().flatten().collect()
    }

    fn blank_report(&self, index: usize) -> TaskReport {
        let task = self.job.tasks[index].task;
        TaskReport {
            name: task.name().into(),
            kind: task.kind().into(),
            summary: self.checked[index].clone().unwrap_or_default(),
            within: self.world.turns.clone(),
            ..TaskReport::default()
        }
    }

    /// Gives what the task has failed with.
    async fn run(&mut self, node: &TaskNode<'w>, report: &mut TaskReport) -> Vec<Diagnostic> {
        let mut notes = TaskNotes::default();
        report.cached = true;
        for turn in 0.. {
            self.world.task = node.task.name();
            self.progress(Progress::default());
            pause().await;
            let errors = match self.advance(node, turn, &mut notes) {
                Err(error) => vec![self.in_turns(error.at(&node.options.place))],
                Ok(Next::Done) => break,
                Ok(Next::Inside(about)) if node.holds == Holds::Loop => {
                    report.turns.push(about);
                    self.world.turns.push(Turn {
                        task: report.name.clone(),
                        number: turn,
                    });
                    let errors = self.run_all(&node.inside).await;
                    self.world.turns.pop();
                    errors
                }
                Ok(Next::Inside(_)) => match &node.flow {
                    Some(flow) => self.run_flow(flow, report).await,
                    None => self.run_all(&node.inside).await,
                },
            };
            if !errors.is_empty() {
                return errors;
            }
        }
        report.rows += notes.changed;
        report.message = notes.message;
        report.cached &= !notes.has_worked;
        notes.warnings.into_iter().for_each(|it| self.warn(it));
        Vec::new()
    }

    fn advance(&mut self, node: &TaskNode, turn: usize, notes: &mut TaskNotes) -> Result<Next> {
        let mut world = self.world.clone();
        let next = match memory::allow(self.tally.bytes) {
            _ if self.log.tasks.len() >= MAX_TASK_RUNS => {
                self.tally.is_stopped = true;
                let most = names::grouped(MAX_TASK_RUNS);
                Err(format!("the job was stopped at the limit of {most} tasks in one run, counting every turn").into())
            }
            Err(refusal) => Err(refusal.into()),
            Ok(()) => (node.behaviour.advance)(&mut TaskContext {
                options: &node.options,
                world: &mut world,
                turn,
                output: &|output| self.rows_of(output),
                scripts: &self.playground.scripts,
                notes,
            }),
        };
        if let Some(refusal) = memory::take_refusal() {
            (self.log.is_out_of_memory, self.tally.is_stopped) = (true, true);
            return Err(refusal.into());
        }
        next.inspect(|_| self.world = world)
    }

    async fn run_flow(&mut self, flow: &Flow<'_>, report: &mut TaskReport) -> Vec<Diagnostic> {
        let (mut outcome, after) = flow::run(flow, &self.world, &self.playground.flows, self).await;
        self.written
            .borrow_mut()
            .save(self.world.files.settings.run, &mut outcome);
        report.cached = outcome.reports.iter().all(|it| it.cached);
        let rows = outcome
            .reports
            .iter()
            .map(|it| it.counts.changed + it.counts.rows_out * usize::from(!it.writes.is_empty()));
        let rows: usize = rows.sum();
        let columns = outcome
            .reports
            .iter()
            .flat_map(|it| &it.outputs)
            .map(|it| it.columns.len());
        self.tally.bytes += 3000 * outcome.reports.len() + 400 * columns.sum::<usize>();
        self.tally.is_stopped |= outcome.is_out_of_memory;

        let said = self.log.add(flow, outcome, &self.world.turns).into_iter();
        let (errors, warnings): (Vec<_>, Vec<_>) = said.partition(Diagnostic::is_error);
        warnings.into_iter().for_each(|it| self.warn(it));
        if errors.is_empty() {
            (self.world, report.rows) = (after, rows);
        }
        errors.into_iter().map(|it| self.in_turns(it)).collect()
    }

    /// As the last flow that has the step, and has not failed, gave them.
    fn rows_of(&self, output: OutputRef) -> Result<Table> {
        let mut steps = (0..self.log.steps.len()).rev();
        let found = steps.find(|it| {
            !self.log.are_entries[*it] && names::same(&self.log.steps[*it].name, output.step)
        });
        let found = found.filter(|it| self.log.flow_of(*it).errors.is_empty());
        let executed = found.and_then(|it| self.log.executed[it].as_ref());
        let executed = executed.ok_or_else(|| {
            format!(
                "the flow of \"{}\" has not run before this task, or has failed",
                output.step
            )
        })?;
        let wire = flow::find_output(
            output,
            [(output.step, &executed.output_names[..])].into_iter(),
        )?;
        Ok(executed.outputs()[wire.output].0.clone())
    }

    fn in_turns(&self, mut error: Diagnostic) -> Diagnostic {
        if !self.world.turns.is_empty() {
            error.message += &format!(" (in {})", Turn::in_words(&self.world.turns));
        }
        error
    }

    fn note_handled(&mut self, errors: Vec<Diagnostic>, handler: &TaskNode) {
        for mut error in errors {
            error.severity = Severity::Warning;
            error.message += &format!("; the job went on with \"{}\"", handler.task.name());
            self.warn(error);
        }
    }

    fn warn(&mut self, warning: Diagnostic) {
        let count = self
            .tally
            .warnings
            .entry(warning.place.clone())
            .or_default();
        let is_repeat = !self.world.turns.is_empty() && *count >= MOST_WARNINGS;
        *count += 1;
        self.log.diagnostics.extend((!is_repeat).then_some(warning));
    }
}

/// A loop of quick turns would drown the watcher, so it hears only now and then, and of tasks.
impl Watcher for JobRunner<'_, '_> {
    fn progress(&self, progress: Progress) {
        const QUIET_MS: f64 = 50.0;
        let now = (self.playground.stopwatch)();
        if self.world.turns.is_empty() || now - self.tally.told.get() >= QUIET_MS {
            self.tally.told.set(now);
            let step = progress.step.or_else(|| Some(self.world.task.into()));
            let steps = (self.tally.ended, self.job.top.len());
            self.playground.watcher.progress(Progress {
                step,
                steps,
                ..progress
            });
        }
    }
}

/// An error's message, with the step or the inner task that it is about.
fn cause(error: &Diagnostic, node: &TaskNode) -> String {
    let inner = error
        .place
        .in_task()
        .map(|(task, _)| task)
        .filter(|it| *it != node.task.name());
    match error.place.step.as_deref().or(inner) {
        Some(name) => format!("\"{name}\": {}", error.message),
        None => error.message.clone(),
    }
}

fn skip(report: &mut TaskReport, reason: String) -> Option<Vec<Diagnostic>> {
    report.reason = Some(reason);
    None
}
