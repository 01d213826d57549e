//! A whole job: its tasks are checked and run, and its mistakes are told from its failures.
//!
//! A failure, such as a missing file or a broken constraint, is part of a job's life: earlier writes
//! stay, and another task may deal with it. A mistake could be known before any row moved. The
//! tasks that it does not reach still run, to be looked at, but the run fails and keeps nothing.

use std::{cell::RefCell, mem};

use rowplay_model::{
    Diagnostic, Severity,
    job::{TaskReport, TaskState},
    names,
};

use super::{
    Playground,
    graph::{Job, TaskNode},
    links,
    log::Log,
    runner::{JobRunner, Tally},
    written::Written,
};
use crate::{Result, flow::FlowChecker, load::World, task};

impl Playground {
    pub(super) async fn run_tasks<'w>(
        &self,
        start: World<'w>,
        written: &RefCell<Written>,
    ) -> (Log, World<'w>) {
        let pipeline = start.files.pipeline;
        let job = Job::new(
            pipeline,
            self.drivers.load_steps,
            &(self.extension.open_ends)(pipeline),
        );
        let mut log = Log::default();
        let checked = Vec::from_iter(
            job.tasks
                .iter()
                .map(|node| self.check_task(node, &start, &mut log.diagnostics)),
        );
        let (world, tally) = (start.clone(), Tally::default());
        let mut runner = JobRunner {
            playground: self,
            job: &job,
            checked: &checked,
            written,
            world,
            log,
            tally,
        };
        let failures = runner.run_all(&job.top).await;
        let JobRunner {
            mut log, mut world, ..
        } = runner;
        world.task = "";

        let index = |node: &&TaskNode| pipeline.task_index(node.task.name());
        log.order = job.in_order().iter().filter_map(index).collect();

        let mut mistakes =
            Vec::from_iter(checked.iter().filter_map(|it| it.clone().err()).flatten());
        mistakes.extend(self.mistakes_in_flows(&job, &start, &mut log).await);
        log.diagnostics.extend(failures);
        log.add_mistakes(mistakes);
        let unreached = |(node, summary): (&TaskNode, &Result<String, _>)| TaskReport {
            name: node.task.name().into(),
            kind: node.task.kind().into(),
            summary: summary.clone().unwrap_or_default(),
            reason: Some(match node.task.is_subflow() {
                true => "it runs only where a step calls it".into(),
                false => format!("\"{}\" did not run it", node.task.inside()),
            }),
            ..TaskReport::default()
        };
        log.unreached = job.tasks.iter().zip(&checked).map(unreached).collect();
        (log, world)
    }

    /// The task's summary, or its mistakes.
    fn check_task(
        &self,
        node: &TaskNode,
        start: &World,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<String, Vec<Diagnostic>> {
        let (mut world, mut errors) = (start.clone(), node.errors.clone());
        let conditions = node.links.iter().filter(|(.., when)| when.is_set());
        errors.extend(conditions.filter_map(|(link, _, when)| {
            let error = task::condition(when, &world.environment(node.options.setting)).err()?;
            Some(links::task_variable(link, when).unwrap_or(error))
        }));
        if !errors.is_empty() {
            return Err(errors);
        }
        let (summary, said) = self.alone(node, &mut world, node.behaviour.check);
        warnings.extend(said);
        let steps = node
            .flow
            .as_ref()
            .map(|flow| names::count(flow.nodes.len(), "step"));
        summary
            .map(|own| steps.unwrap_or(own))
            .map_err(|error| vec![error])
    }

    /// Checks the flows apart from the run, unless all of them have run well.
    async fn mistakes_in_flows(
        &self,
        job: &Job<'_>,
        start: &World<'_>,
        log: &mut Log,
    ) -> Vec<Diagnostic> {
        let mut strays = FlowChecker::new(&job.strays, start, &self.flows, &());
        let mut mistakes = mem::take(&mut strays.diagnostics);
        log.note_checked(&strays);

        let mut has_run = vec![false; job.tasks.len()];
        log.tasks
            .iter()
            .for_each(|it| has_run[it.index] |= it.report.state != TaskState::Skipped);
        let unrun = Vec::from_iter(
            job.tasks
                .iter()
                .zip(has_run)
                .filter(|(it, has_run)| !has_run && !it.task.is_subflow())
                .map(|(it, _)| it.task.name()),
        );
        if unrun.is_empty() && log.flows.iter().all(|it| it.errors.is_empty()) {
            return mistakes;
        }
        let mut would_fail = Vec::new();
        let check = async |checker: &mut FlowChecker<'_>| {
            checker.check_all().await;
            let nodes = &checker.flow.nodes;
            for said in mem::take(&mut checker.diagnostics) {
                let step = nodes
                    .iter()
                    .position(|it| Some(it.step.name()) == said.place.step.as_deref());
                let is_unrun = step.is_some_and(|it| !log.indexes.contains(&nodes[it].index));
                let node = step.map(|it| &nodes[it]);
                // What a source finds, or a variable holds, may be otherwise when its turn comes.
                let is_certain = node.is_some_and(|it| {
                    !it.inputs.is_empty() && !it.step.settings.to_string().contains("${")
                });
                let has_happened = || log.flows.iter().any(|it| it.errors.contains(&said));
                if nodes.iter().any(|it| it.errors.contains(&said))
                    || said.is_error() && is_certain && (is_unrun || has_happened())
                {
                    mistakes.push(said);
                } else if is_unrun {
                    would_fail.push(said);
                }
            }
            log.note_checked(checker);
            let rehearsal = log.rehearsal.get_or_insert_default();
            rehearsal.add(checker.flow, checker.unrun(), &[]);
        };
        let of_tasks = self.rehearse(job, start, check).await.into_iter();
        would_fail.extend(of_tasks.filter(|it| {
            it.place
                .in_task()
                .is_some_and(|(task, _)| unrun.contains(&task))
        }));
        log.diagnostics.extend(would_fail.into_iter().map(|mut it| {
            if mem::replace(&mut it.severity, Severity::Warning) == Severity::Error {
                it.message = format!("if it ran now, it would fail: {}", it.message);
            }
            it
        }));
        mistakes
    }
}
