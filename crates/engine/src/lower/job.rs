//! Lowers a job's tasks to statements in order.
//!
//! A task whose links depend on the data has that condition put on its writes. Where that cannot
//! be, the script follows the path that the sample took, and stops if the data takes another.

use std::collections::HashMap;

use rowplay_model::{
    Diagnostic, On, OutputRef,
    form::Holds,
    job::{TaskState, Turn},
    names,
};
use rowplay_plan::{Expr, Query, Reads, Statement};

use super::{
    conditions::make_conditional,
    failures::has_rows,
    flow::FlowSample,
    lowering::{Lowering, world},
};
use crate::{
    Result, flow,
    job::{Job, Log, TaskNode, TaskRun},
    load::{Variables, Versions, World},
    lowered::LowerTask,
    tasks,
};

/// Each turn of a loop is written out.
const MOST_TURNS: usize = 200;
const MOST_BLOCKS: usize = 10_000;

/// A job as it ran.
#[derive(Clone, Copy)]
pub struct JobSample<'a> {
    pub job: &'a Job<'a>,
    /// As the job found it.
    pub world: &'a World<'a>,
    pub log: &'a Log,
}

/// A task in one of its turns.
#[derive(Clone, Copy)]
struct TaskSample<'a> {
    all: JobSample<'a>,
    node: &'a TaskNode<'a>,
    ran: &'a TaskRun,
}

/// Where a link lets its task run, as it stood after so many of the script's blocks.
type Links = HashMap<(usize, usize), (Expr, usize)>;

impl<'a> TaskSample<'a> {
    fn world(self, databases: &Versions, variables: &Variables) -> World<'a> {
        let mut world = World {
            variables: variables.clone(),
            task: self.node.task.name(),
            turns: self.ran.report.within.clone(),
            ..self.all.world.clone()
        };
        for (name, version) in databases {
            world.set_database(name, version.clone());
        }
        world
    }

    fn start(self) -> World<'a> {
        self.world(&self.ran.moment.before, &self.ran.variables)
    }

    fn title(self) -> String {
        match &self.ran.report.within[..] {
            [] => self.node.task.name().into(),
            turns => format!("{}, in {}", self.node.task.name(), Turn::in_words(turns)),
        }
    }
}

impl Lowering<'_> {
    pub async fn job(&mut self, sample: JobSample<'_>) {
        let all = sample.log.tasks.iter();
        let top = Vec::from_iter(all.filter(|it| sample.job.top.contains(&it.index)));
        self.tasks(sample, &top).await;
    }

    /// Those of one container.
    async fn tasks(&mut self, all: JobSample<'_>, tasks: &[&TaskRun]) {
        let (mut links, mut outgoing) = (Links::new(), HashMap::<_, Vec<_>>::new());
        for to in tasks.iter().map(|it| it.index) {
            for (nth, (_, from, _)) in all.job.tasks[to].links.iter().enumerate() {
                outgoing.entry(*from).or_default().push((to, nth));
            }
        }
        for ran in tasks {
            let node = &all.job.tasks[ran.index];
            let task = TaskSample { all, node, ran };
            let condition = self.condition(node, ran.index, &mut links);
            let (state, runs) = Box::pin(self.task(task, condition)).await;
            let sample = task.world(&ran.moment.after, &ran.moment.variables);
            for (to, nth) in outgoing.remove(&ran.index).unwrap_or_default() {
                let next = &all.job.tasks[to];
                match self.link(&sample, next, nth, state) {
                    Ok(is_met) => {
                        let link = (runs.clone().and(is_met), self.script.blocks.len());
                        links.insert((to, nth), link);
                    }
                    Err(cause) => self.refuse(&next.options.place, next.task.name(), cause),
                }
            }
        }
    }

    /// Where a task's link of this number is met, once the task that it comes from has ended so.
    fn link(
        &mut self,
        sample: &World,
        to: &TaskNode,
        nth: usize,
        state: TaskState,
    ) -> Result<Expr> {
        let (link, _, when) = &to.links[nth];
        match (state, link.on) {
            (TaskState::Done, On::Failure) => {
                let (own, other) = (to.task.name(), link.task);
                let line = format!(
                    "if \"{other}\" fails, the script stops, and does not go on with \"{own}\""
                );
                self.report(&to.options.place, line);
                Ok(Expr::boolean(false))
            }
            (TaskState::Skipped, _) | (TaskState::Failed, On::Success) => Ok(Expr::boolean(false)),
            _ if when.is_set() => self.world(sample).condition(&to.options, when),
            _ => Ok(Expr::boolean(true)),
        }
    }

    /// Where a task's links let it run.
    fn condition(&mut self, node: &TaskNode, index: usize, links: &mut Links) -> Expr {
        let mut terms = Vec::new();
        for nth in 0..node.links.len() {
            let (mut term, after) = links
                .remove(&(index, nth))
                .unwrap_or((Expr::boolean(false), 0));
            // A link sees the variables as the task that it comes from has left them.
            let read = Reads::of_expr(&term).variables;
            let changes =
                |it: &Statement| matches!(it, Statement::Set(name, _) if read.contains(name));
            let (earlier, since) = self.script.blocks.split_at_mut(after);
            if let Some(block) = earlier.last_mut()
                && since.iter().flat_map(|it| &it.statements).any(changes)
            {
                let name = format!("{} follows {}", node.task.name(), node.links[nth].0.task);
                term = self.variables.hold_data(&name, term, &mut block.statements);
            }
            terms.push(term);
        }
        match node.task.needs_any() && !terms.is_empty() {
            true => Expr::any(terms),
            false => Expr::all(terms),
        }
    }

    /// Gives how it ends where it runs, and where that is.
    async fn task(&mut self, task: TaskSample<'_>, condition: Expr) -> (TaskState, Expr) {
        let (state, name) = (task.ran.report.state, task.node.task.name());
        let (place, note) = (&task.node.options.place, task.node.options.get("note"));
        if !self.variables.is_constant(&condition) {
            if let Some(ending) = self.conditional(task, &condition).await {
                return ending;
            }
            match state {
                TaskState::Skipped => {
                    let what = format!("\"{name}\" is skipped");
                    self.variables.rely_on(condition.is_not_true(), &what);
                    self.add(place, &task.title(), note.text(), Vec::new());
                }
                _ => (self.variables).rely_on(condition, &format!("\"{name}\" runs")),
            }
        }
        let lowered = match state {
            TaskState::Skipped => Ok(()),
            _ if self.script.blocks.len() > MOST_BLOCKS => {
                Err("with all its loops written out, the job is too long".into())
            }
            _ => self.work(task).await,
        };
        lowered.unwrap_or_else(|cause| self.refuse(place, name, cause));
        (state, Expr::boolean(true))
    }

    /// Lowers a task so that it does nothing unless the condition holds, if it can be.
    async fn conditional(
        &mut self,
        task: TaskSample<'_>,
        condition: &Expr,
    ) -> Option<(TaskState, Expr)> {
        let (node, start, mut held) = (task.node, self.bookmark(), Vec::new());
        let is_container = matches!(node.holds, Holds::Tasks | Holds::Loop);
        if is_container || task.ran.report.state == TaskState::Failed {
            return None;
        }
        let always_fails = tasks::always_fails(node.task.kind());
        let runs = match always_fails {
            true => condition.clone(),
            false => {
                let name = format!("{} runs", node.task.name());
                self.variables.hold(&name, condition.clone(), &mut held)
            }
        };
        self.variables.set_condition(Some(runs.clone()));
        let lowered = self.work(task).await;
        self.variables.set_condition(None);
        let blocks = &mut self.script.blocks[start.blocks..];
        let mut statements = blocks.iter_mut().flat_map(|it| &mut it.statements);
        let is_sound = lowered.is_ok()
            && statements.all(|it| make_conditional(it, &runs))
            && self.counters.goes_on_from(&start.counters)
            && !(self.script.diagnostics[start.diagnostics..].iter()).any(Diagnostic::is_error);
        let Some(first) = blocks.first_mut().filter(|_| is_sound) else {
            _ = self.go_back(start);
            return None;
        };
        first.statements.splice(..0, held);
        Some(match always_fails {
            true => (TaskState::Skipped, Expr::boolean(false)),
            false => (TaskState::Done, runs),
        })
    }

    /// What a task does when it runs.
    async fn work(&mut self, task: TaskSample<'_>) -> Result<()> {
        let (node, ran, log, sample) = (task.node, task.ran, task.all.log, task.start());
        let has_failed = ran.report.state == TaskState::Failed;
        if let Some(flow) = &node.flow {
            self.own_work(task, &sample, 0)?;
            match (ran.flows.clone().next(), ran.report.state) {
                (Some(nth), TaskState::Failed) if !log.has_stopped => {
                    return self
                        .failed_flow(self.bookmark(), flow, &sample, (log, nth))
                        .await;
                }
                (Some(nth), _) => _ = self.flow(FlowSample::new(flow, &sample, log, nth)),
                (None, TaskState::Skipped) => {
                    let (outcome, _) = flow::run(flow, &sample, &self.playground.flows, &()).await;
                    if let Some(error) = outcome.diagnostics.iter().find(|it| it.is_error()) {
                        return Err(error.clone());
                    }
                    let (world, executed, first) =
                        (&sample, &outcome.executed, self.script.blocks.len());
                    self.flow(FlowSample {
                        flow,
                        world,
                        executed,
                    });
                    // The sample has no such rows.
                    let blocks = self.script.blocks[first..].iter_mut();
                    for statement in blocks.flat_map(|it| &mut it.statements) {
                        if let Statement::Define(it) = statement {
                            it.output = None;
                        }
                    }
                }
                (None, _) => return Err("the condition of its link fails".into()),
            }
            return Ok(());
        }
        if node.holds == Holds::Nothing {
            return match has_failed && !log.has_stopped {
                true => self.failed_task(task, &sample),
                false => self.own_work(task, &sample, 0),
            };
        }
        if ran.report.turns.len() > MOST_TURNS {
            let turns = names::grouped(ran.report.turns.len());
            let error = format!(
                "each of its {turns} turns would be written out, and the limit is {MOST_TURNS}"
            );
            return Err(Diagnostic::error(error).hint("a flow takes all the rows at once"));
        }
        let inner = log.tasks[ran.tasks.clone()].iter();
        let inner = Vec::from_iter(inner.filter(|it| node.inside.contains(&it.index)));
        let turns = match node.inside.len() {
            // A loop that holds nothing still sets its variables.
            0 => vec![&[][..]; ran.report.turns.len()],
            count => Vec::from_iter(inner.chunks(count)),
        };
        let has_failed_inside = |it: &&TaskRun| it.report.state == TaskState::Failed;
        if has_failed
            && !turns
                .last()
                .is_some_and(|it| it.iter().any(has_failed_inside))
        {
            return Err("it fails on the pipeline's own data".into());
        }
        for (turn, tasks) in turns.iter().enumerate() {
            self.own_work(task, &sample, turn)?;
            self.tasks(task.all, tasks).await;
        }
        match node.holds == Holds::Loop && !has_failed {
            true => self.own_work(task, &sample, ran.report.turns.len()),
            false => Ok(()),
        }
    }

    /// Adds the block of what a task does itself, before this turn of what it holds.
    fn own_work(&mut self, task: TaskSample, sample: &World, turn: usize) -> Result<()> {
        let (options, name) = (
            &task.node.options,
            self.names.of_task(task.node.task.name()),
        );
        let output = |it: OutputRef| self.outputs.get(&it.to_string().to_lowercase()).cloned();
        let mut context = LowerTask {
            options,
            world: world!(self, sample),
            name: &name,
            turn,
            turns: &task.ran.report.turns,
            output: &output,
            statements: Vec::new(),
            lines: Vec::new(),
        };
        tasks::lower(task.node.task.kind(), &mut context)?;
        let (statements, lines) = (context.statements, context.lines);
        let title = match task.ran.report.turns.get(turn) {
            Some(about) => format!("{}, turn {}: {about}", task.title(), turn + 1),
            None if task.node.holds == Holds::Loop => format!("{} ends", task.title()),
            None => task.title(),
        };
        let note = options.get("note").optional_text().filter(|_| turn == 0);
        self.add(&options.place, &title, note.unwrap_or_default(), statements);
        // A block without statements is only a heading, for what follows within the task.
        let is_heading = match task.node.holds {
            Holds::Nothing => false,
            Holds::Loop => turn < task.ran.report.turns.len(),
            _ => true,
        };
        let block = self.script.blocks.last_mut();
        if let Some(block) = block.filter(|it| it.statements.is_empty() && !is_heading) {
            block.title.clear();
        }
        (lines.into_iter()).for_each(|it| self.report(&options.place, it));
        Ok(())
    }

    /// A task that holds nothing has failed, and the pipeline goes on.
    fn failed_task(&mut self, task: TaskSample, sample: &World) -> Result<()> {
        let (place, name) = (&task.node.options.place, task.node.task.name());
        if tasks::always_fails(task.node.task.kind()) {
            let reason = task.ran.report.reason.as_deref().unwrap_or_default();
            self.add(
                place,
                &task.title(),
                &format!("It fails: {reason}"),
                Vec::new(),
            );
            return Ok(());
        }
        self.add(place, &task.title(), "", Vec::new());
        let start = self.bookmark();
        self.own_work(task, sample, 0)?;
        let blocks = self.go_back(start)?;
        let (mut faults, mut is_plain) = (Vec::new(), true);
        for statement in blocks.iter().flat_map(|it| &it.statements) {
            match statement {
                Statement::Require(Query::Select(rows)) => faults.push(has_rows((**rows).clone())),
                Statement::Define(_) => {}
                _ => is_plain = false,
            }
        }
        match is_plain && !faults.is_empty() {
            true => self.rely_on_failure(blocks, Expr::any(faults), place, name),
            false => Err(super::failures::UNKNOWABLE.into()),
        }
    }
}
