//! All that ran in one run, in order. A step or a task in a loop is here once for each turn.

use std::ops::Range;

use rowplay_model::{
    Diagnostic,
    job::{TaskReport, Turn},
    report::StepReport,
};

use crate::{
    flow::{Flow, FlowChecker, FlowOutcome, Half, Wiring},
    load::{Variables, Versions},
    step::ExecutedStep,
};

#[derive(Default)]
pub struct Log {
    /// One of each for each time that a step had its turn. Wires hold indexes into these.
    pub steps: Vec<StepReport>,
    pub wiring: Vec<Wiring>,
    pub executed: Vec<Option<ExecutedStep>>,
    /// Which of the pipeline's steps it is.
    pub indexes: Vec<usize>,
    /// Whether it is only the first half of a call of a sub-flow.
    pub are_entries: Vec<bool>,
    pub flows: Vec<FlowRun>,
    /// In the order in which they ended.
    pub tasks: Vec<TaskRun>,
    /// One for each task of the pipeline, to show if its container has not run it.
    pub unreached: Vec<TaskReport>,
    /// What checking alone has found of steps, by their places in the pipeline.
    pub checked: Vec<(usize, StepReport)>,
    /// The pipeline's tasks, in the order in which they would start.
    pub order: Vec<usize>,
    /// The flows as they were checked apart from the run, if any was skipped or has failed.
    pub rehearsal: Option<Box<Log>>,
    pub diagnostics: Vec<Diagnostic>,
    pub is_out_of_memory: bool,
    /// Whether something is wrong that no data could mend.
    pub has_mistakes: bool,
    /// Whether the run is to keep nothing of what it did.
    pub is_void: bool,
    /// Whether it has failed, and no run may follow.
    pub has_stopped: bool,
}

pub struct FlowRun {
    pub steps: Range<usize>,
    pub turns: Vec<Turn>,
    /// What it failed with, even if a task has dealt with that.
    pub errors: Vec<Diagnostic>,
}

pub struct TaskRun {
    /// Which of the pipeline's tasks it is.
    pub index: usize,
    pub report: TaskReport,
    pub moment: Moment,
    /// As it started with them.
    pub variables: Variables,
    /// The log's flows and other tasks that ran within it.
    pub flows: Range<usize>,
    pub tasks: Range<usize>,
}

/// What a task or a run has left.
#[derive(Clone, Default)]
pub struct Moment {
    /// The databases as it started on them.
    pub before: Versions,
    pub after: Versions,
    pub variables: Variables,
}

impl Log {
    /// Gives the flow's diagnostics back.
    pub fn add(&mut self, flow: &Flow, outcome: FlowOutcome, turns: &[Turn]) -> Vec<Diagnostic> {
        let first = self.steps.len();
        self.steps.extend(outcome.reports);
        self.executed.extend(outcome.executed);
        self.are_entries
            .extend(flow.nodes.iter().map(|node| node.half == Half::Entry));
        self.indexes
            .extend(flow.nodes.iter().map(|node| node.index));
        self.wiring
            .extend(flow.nodes.iter().map(|node| node.wiring(first)));
        self.is_out_of_memory |= outcome.is_out_of_memory;
        self.flows.push(FlowRun {
            steps: first..self.steps.len(),
            turns: turns.to_vec(),
            errors: outcome
                .diagnostics
                .iter()
                .filter(|it| it.is_error())
                .cloned()
                .collect(),
        });
        outcome.diagnostics
    }

    pub fn note_checked(&mut self, checker: &FlowChecker) {
        let all = checker.flow.nodes.iter().zip(&checker.reports);
        let own = all.filter(|(node, _)| node.callers.is_empty() && node.half != Half::Entry);
        self.checked
            .extend(own.map(|(node, report)| (node.index, report.clone())));
    }

    /// Each takes the place of what was said of it when the run met it.
    pub fn add_mistakes(&mut self, mistakes: Vec<Diagnostic>) {
        let is_among = |it: &Diagnostic| {
            mistakes
                .iter()
                .any(|own| own.place == it.place && it.message.starts_with(&own.message))
        };
        self.diagnostics.retain(|it| !is_among(it));
        self.has_mistakes |= !mistakes.is_empty();
        self.diagnostics.splice(..0, mistakes);
    }

    /// The wiring of the steps that ran in one flow with this one.
    pub fn neighbours(&self, step: usize) -> &[Wiring] {
        &self.wiring[self.flow_of(step).steps.clone()]
    }

    pub fn flow_of(&self, step: usize) -> &FlowRun {
        &self.flows[self.flows.partition_point(|flow| flow.steps.end <= step)]
    }
}
