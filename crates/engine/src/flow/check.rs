//! Checking a flow: each step's options become a plan, and each output gets a shape.

use std::{cell::Cell, rc::Rc};

use rowplay_expr::Environment;
use rowplay_model::{
    Diagnostic, Dialect, OutputRef,
    report::{OutputReport, Progress, StepReport, StepState},
};
use rowplay_table::{Clock, Field, MAX_COLUMNS, Type, memory};

use super::{
    Flow, FlowCache, Half, Node, Watcher, Wire,
    names::{DoubtedStep, MEANT, Reader, Scope, Scopes},
    stale, variables,
};
use crate::{
    Result,
    load::{Version, World},
    options::Options,
    sql_text::unfilled,
    step::{
        CheckContext, Connection, Connections, Declared, FileFormat, Plan, Shape, Takes, pause,
    },
    steps,
};

pub(super) struct Checked {
    pub plan: Rc<dyn Plan>,
    pub declared: Declared,
    pub clock: Clock,
    /// As [`variables::read_by`] gives them.
    pub variables: String,
    pub stopped_at: Cell<Option<usize>>,
}

pub struct FlowChecker<'a> {
    pub flow: &'a Flow<'a>,
    pub(super) world: &'a World<'a>,
    pub(super) connections: Connections<'a>,
    pub(super) cache: &'a FlowCache,

    watcher: &'a dyn Watcher,
    pub(super) checked: Vec<Option<Checked>>,
    pub(super) is_out_of_memory: bool,
    pub reports: Vec<StepReport>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> FlowChecker<'a> {
    pub fn new(
        flow: &'a Flow,
        world: &'a World,
        cache: &'a FlowCache,

        watcher: &'a dyn Watcher,
    ) -> FlowChecker<'a> {
        let errors = flow.nodes.iter().flat_map(|node| &node.errors);
        FlowChecker {
            flow,
            world,
            connections: Connections::new(world),
            cache,
            watcher,
            checked: flow.nodes.iter().map(|_| None).collect(),
            is_out_of_memory: false,
            reports: flow.nodes.iter().map(unchecked_report).collect(),
            diagnostics: errors.cloned().collect(),
        }
    }

    /// Checks each step that can be, after its inputs.
    pub async fn check_all(&mut self) {
        for (turn, &index) in self.flow.order.iter().enumerate() {
            self.reports[index].turn = turn;
            if self.can_check(index).await {
                let started = self.now();
                let checked = self.check(index);
                self.checked[index] = self.note(index, started, checked);
            }
        }
        self.diagnostics.extend(stale::reads(self));
        for (exit, node) in self.flow.nodes.iter().enumerate() {
            if let Half::Exit(entry) = node.half {
                let StepReport { offered, state, .. } = self.reports[entry].clone();
                (self.reports[exit].offered, self.reports[exit].state) = (offered, state);
            }
        }
    }

    /// Whether the step and all that it needs are sound so far. If so, it pauses first.
    pub async fn can_check(&self, index: usize) -> bool {
        let node = &self.flow.nodes[index];
        let can = node.errors.is_empty()
            && !node.is_waiting
            && node.needs().all(|need| self.checked[need].is_some());
        if can {
            // A source reads its rows while it is checked.
            if node.inputs.is_empty() {
                self.report_progress(node, 0, None);
            }
            pause().await;
        }
        can
    }

    /// Checks a step as if it had these options, and gives the columns that it offers them.
    pub fn check_as(&mut self, index: usize, options: Options) -> Option<Shape> {
        let mut offered = None;
        self.checked[index] = self.check_options(index, options, &mut offered).ok();
        offered
    }

    /// Keeps the steps after this one from being checked.
    pub fn hold_back(&mut self, index: usize) {
        self.checked[index] = None;
    }

    /// Those of a step's outputs; none unless it has been checked.
    pub fn shapes(&self, index: usize) -> &[Shape] {
        let checked = self.checked[index].as_ref();
        checked.map_or(&[], |checked| &checked.declared.shapes)
    }

    /// The world's databases, with the tables that the checked steps will create.
    pub fn drafts(&self) -> Vec<(String, Result<Version>)> {
        self.connections.databases(Connection::drafted)
    }

    /// The files that the checked steps will write, each with its format and its columns.
    pub fn files(&self) -> impl Iterator<Item = (&(String, Rc<FileFormat>), &Shape)> {
        let all = self.checked.iter().flatten().map(|it| &it.declared);
        all.filter_map(|it| it.file.as_ref().zip(it.shapes.first()))
    }

    /// The columns of a step's inputs.
    pub fn scopes(&self, index: usize) -> Scopes {
        let node = &self.flow.nodes[index];
        let shape = |wire: &Wire| self.shapes(wire.step).get(wire.output);
        let mut inputs = Vec::from_iter(node.inputs.iter().map(shape));
        if matches!(
            (node.takes(), inputs.len()),
            (Some(Takes::TwoOrCalls(..)), 1)
        ) {
            inputs.insert(0, None);
        }
        Scopes::new(&inputs, &node.options)
    }

    pub(super) fn report_progress(&self, node: &Node, done: usize, rows: Option<(usize, usize)>) {
        self.watcher.progress(Progress {
            step: Some(node.step.name().into()),
            steps: (done, self.flow.order.len()),
            rows,
        });
    }

    pub(super) fn now(&self) -> f64 {
        (self.world.loader.stopwatch)()
    }

    /// Records how long a step took, and its error.
    pub(super) fn note<T>(&mut self, index: usize, started: f64, result: Result<T>) -> Option<T> {
        self.reports[index].ms += self.now() - started;
        let refusal = memory::take_refusal().map(Diagnostic::error);
        self.is_out_of_memory |= refusal.is_some();
        let error = match (refusal, result) {
            (Some(refusal), _) => {
                refusal.hint("drop the rows and columns that you do not need in an earlier step")
            }
            (None, Ok(done)) => return Some(done),
            (None, Err(error)) => error,
        };
        let node = &self.flow.nodes[index];
        let mut error = error.at(&node.options.place);
        if let Some(caller) = node.callers.first() {
            error.message += &format!(" (called by \"{caller}\")");
        }
        // An error elsewhere, in a database's setup say, only keeps the step waiting.
        if error.place.step.is_some() {
            self.reports[index].state = StepState::Failed;
        }
        self.diagnostics.push(error);
        None
    }

    pub fn dialect(&self, node: &Node) -> Dialect {
        Dialect::set_in(node.step.settings).unwrap_or(self.flow.pipeline.dialect())
    }

    fn check(&mut self, index: usize) -> Result<Checked> {
        let (node, said) = (&self.flow.nodes[index], self.diagnostics.len());
        let mut offered = None;
        let checked = self.check_options(index, node.options.clone(), &mut offered);
        // The names in a call's options are those of its entry's input.
        if checked.is_ok() && !node.options.get(MEANT).is_set()
            || matches!(node.half, Half::Exit(_))
        {
            return checked;
        }
        let mut doubts = DoubtedStep {
            options: &node.options,
            reader: Reader::new(node, self.dialect(node)),
            scopes: self.scopes(index),
            upstream: self.upstream(index),
        };
        doubts.scopes.offered = offered.as_ref().map(Scope::of).unwrap_or_default();
        let mut errors = doubts.errors();
        let Some(last) = errors.pop() else {
            return checked;
        };
        // Whatever else was said may rest on a name that means the wrong column.
        self.diagnostics.splice(said.., errors);
        Err(last)
    }

    /// What reaches this step and each one ahead of it, nearest first.
    fn upstream(&self, index: usize) -> Vec<(&str, &Shape)> {
        let (mut steps, mut shapes) = (vec![index], Vec::new());
        for next in 0.. {
            let Some(node) = steps.get(next).map(|step| &self.flow.nodes[*step]) else {
                break;
            };
            for wire in &node.inputs {
                let shape = self.shapes(wire.step).get(wire.output);
                shapes.extend(shape.map(|shape| (node.step.name(), shape)));
                steps.extend((!steps.contains(&wire.step)).then_some(wire.step));
            }
        }
        shapes
    }

    fn check_options(
        &mut self,
        index: usize,
        options: Options,
        offered: &mut Option<Shape>,
    ) -> Result<Checked> {
        let node = &self.flow.nodes[index];
        let check_step =
            steps::check_of(node.kind.ok_or("this step has no kind")?, self.flow.load)?;
        let declared = |step: usize| self.checked[step].as_ref().map(|checked| &checked.declared);
        let inputs = node
            .inputs
            .iter()
            .filter_map(|wire| declared(wire.step)?.shapes.get(wire.output));
        let signature = |lookup: &usize| {
            declared(*lookup)
                .and_then(|it| it.signature.clone())
                .ok_or_else(|| {
                    let name = self.flow.nodes[*lookup].step.name();
                    let error = Diagnostic::error(format!(
                        "\"{name}\" has rows of its own to look up, so it cannot be called"
                    ));
                    error.hint("connect only its reference input")
                })
        };
        let inputs = Vec::from_iter(inputs);
        let environment = Environment {
            lookups: node.calls.iter().map(signature).collect::<Result<_>>()?,
            marks: inputs.first().and_then(|it| it.strategy.column()),
            ..self.world.environment(Some(node.step.settings))
        };
        let filled = variables::filled(node, &options, &environment)?;
        let options = Options {
            setting: filled.as_ref().or(options.setting),
            ..options
        };
        self.diagnostics
            .extend(unfilled(&options.get("sql"), &environment));
        let mut check = CheckContext {
            pipeline: self.flow.pipeline,
            options,
            inputs,
            entry: match node.half {
                Half::Exit(entry) => declared(entry),
                _ => None,
            },
            environment,
            world: self.world,
            connections: &self.connections,
            queries: &self.cache.queries,

            report: &mut self.reports[index],
            diagnostics: &mut self.diagnostics,
            declared: Declared::default(),
        };
        if check.option("on_error").is_set() {
            check.demand(&["on_error"]);
        }
        let (plan, mut declared) = (check_step(&mut check), check.declared);
        *offered = declared.offered.take();
        let plan = plan?;
        let is_in_subflow = || {
            self.flow
                .pipeline
                .flow_of(node.step)
                .is_some_and(|it| it.is_subflow())
        };
        if (declared.writes || declared.file.is_some()) && is_in_subflow() {
            return Err(Diagnostic::error("a sub-flow cannot write")
                .hint("give its rows back, and write them after the call"));
        }
        if declared
            .shapes
            .iter()
            .any(|shape| shape.schema.len() > MAX_COLUMNS)
        {
            return Err(format!("this step would give more than {MAX_COLUMNS} columns").into());
        }
        let failed = check
            .inputs
            .first()
            .map_or(Shape::default(), |input| input.passed());
        let errors = || failed.adding([Field::new("error", Type::TEXT)]);
        declared
            .shapes
            .push(declared.errors.take().unwrap_or_else(errors));
        let read = declared.shapes.len() - usize::from(!node.errors_are_read);
        for shape in &mut declared.shapes[..read] {
            shape.identify(&node.full_name());
        }
        let variables = variables::read_by(node, declared.reads_any_variable, &check.environment);
        let clock = check.environment.clock;
        self.keep_shapes(index, &mut declared.shapes);
        memory::allow(0)?;
        Ok(Checked {
            plan: plan.into(),
            variables,
            declared,
            clock,
            stopped_at: Cell::default(),
        })
    }

    /// Reports a step's columns. What is as in the step before is held once, or a long flow of
    /// wide rows would fill the memory with their names.
    fn keep_shapes(&mut self, index: usize, shapes: &mut [Shape]) {
        let before = self.flow.nodes[index].inputs.first().map(|wire| wire.step);
        for (at, shape) in shapes.iter_mut().enumerate() {
            let earlier = before.iter().flat_map(|step| self.shapes(*step));
            earlier.for_each(|other| shape.share_with(other));
            let columns = Rc::new(shape.report());
            let mut earlier = before.iter().flat_map(|step| &self.reports[*step].outputs);
            let same = earlier.find(|it| it.columns == columns);
            let columns = same.map_or(columns, |it| it.columns.clone());
            if let Some(output) = self.reports[index].outputs.get_mut(at) {
                output.columns = columns;
            }
        }
    }
}

fn unchecked_report(node: &Node) -> StepReport {
    let offers_errors = node.errors_are_read || node.kind.is_some_and(|kind| kind.about.can_fail);
    let listed = node
        .outputs
        .iter()
        .filter(|name| offers_errors || *name != OutputRef::ERRORS);
    let output = |name: &String| OutputReport {
        name: name.clone(),
        ..OutputReport::default()
    };
    StepReport {
        name: node.step.name().into(),
        kind: node.step.kind().into(),
        call: node.callers.first().map(|it| it.to_string()),
        state: match node.errors[..] {
            [] => StepState::Waiting,
            _ => StepState::Failed,
        },
        outputs: listed.map(output).collect(),
        ..StepReport::default()
    }
}
