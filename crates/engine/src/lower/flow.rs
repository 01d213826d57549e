//! Lowers the steps of one flow, in the order in which they ran.

use std::collections::{HashMap, HashSet};

use rowplay_model::{OutputRef, Place, Setting, names};
use rowplay_plan::{Block, Reads, Relation, Source, Statement, TableName, settled_type};
use rowplay_table::{Field, Schema, Table};

use super::lowering::{Lowering, world};
use crate::{
    flow::{Flow, Half, Node, Wire, filled_options},
    job::Log,
    load::World,
    step::{ExecutedStep, LowerContext, LoweredOutput, OnError},
    steps,
};

/// A flow as it ran.
#[derive(Clone, Copy)]
pub struct FlowSample<'a> {
    pub flow: &'a Flow<'a>,
    /// As the flow found it.
    pub world: &'a World<'a>,
    /// One for each node.
    pub executed: &'a [Option<ExecutedStep>],
}

impl<'a> FlowSample<'a> {
    /// The log's flow of this number.
    pub fn new(flow: &'a Flow<'a>, world: &'a World<'a>, log: &'a Log, nth: usize) -> Self {
        FlowSample {
            flow,
            world,
            executed: &log.executed[log.flows[nth].steps.clone()],
        }
    }

    /// Unless it has failed, or has not run.
    pub fn done(self, step: usize) -> Option<&'a ExecutedStep> {
        self.executed[step]
            .as_ref()
            .filter(|it| it.result.is_some())
    }

    /// A source sees none of its flow's writes, so it goes ahead of them.
    fn order(self) -> Vec<usize> {
        let mut order = self.flow.order.clone();
        let writes = |step: &usize| self.done(*step).is_some_and(|it| it.writes);
        let first = order.iter().position(writes).unwrap_or(order.len());
        let reads_table = |step: &usize| self.flow.nodes[*step].step.kind() == "table_input";
        order[first..].sort_by_key(|step| !reads_table(step));
        order
    }
}

/// The sources of each step's outputs.
pub type Sources = HashMap<usize, Vec<Source>>;

impl Lowering<'_> {
    pub fn flow(&mut self, sample: FlowSample) -> Sources {
        let wires = sample.flow.nodes.iter().flat_map(|node| &node.inputs);
        let (read, mut sources) = (HashSet::from_iter(wires.copied()), Sources::new());
        let first = self.script.blocks.len();
        for index in sample.order() {
            if let Some(executed) = sample.done(index) {
                let own = self.step(sample, index, executed, &read, &sources);
                sources.insert(index, own);
            }
        }
        create_before_reading(&mut self.script.blocks[first..]);
        let assignments = self.variables.end_flow();
        if !assignments.is_empty() {
            let place = Place::top().join("variables");
            self.add(&place, "The variables that the flow sets", "", assignments);
        }
        sources
    }

    fn step(
        &mut self,
        sample: FlowSample,
        index: usize,
        executed: &ExecutedStep,
        read: &HashSet<Wire>,
        sources: &Sources,
    ) -> Vec<Source> {
        let (node, title) = (&sample.flow.nodes[index], title(&sample.flow.nodes[index]));
        let has_main = executed.output_names[0].is_empty();
        let output = |(at, output): (usize, &String)| {
            let step = &title;
            let reference = OutputRef { step, output }.to_string();
            let is_looped_over = self.pipeline.tasks().any(|task| {
                let rows = task.settings.get("rows").and_then(Setting::as_text);
                rows.is_some_and(|it| names::same(it, &reference))
            });
            let (step, output) = (index, at);
            let is_wanted = match at + 1 == executed.output_names.len() {
                true => node.errors_are_read,
                false => at == 0 || !has_main || read.contains(&Wire { step, output }),
            };
            LoweredOutput {
                name: self.names.of_output(&reference),
                reference,
                is_wanted: is_wanted || is_looped_over,
                source: None,
            }
        };
        let outputs = Vec::from_iter(executed.output_names.iter().enumerate().map(output));
        let inputs = |step: usize| {
            let input = |wire: &Wire| sources[&wire.step][wire.output].clone();
            distinctly_aliased(sample.flow.nodes[step].inputs.iter().map(input))
        };
        let call = |step: &usize| Some((sample.done(*step)?, inputs(*step)));
        let (options, world) = (&node.options, self.world(sample.world));
        (filled_options(node).iter()).for_each(|text| world.fix_those_in(text));
        self.add(&options.place, &title, options.get("note").text(), vec![]);
        let mut context = LowerContext {
            place: &options.place,
            options,
            executed,
            inputs: inputs(index),
            calls: node.calls.iter().filter_map(call).collect(),
            on_error: match () {
                _ if node.errors_are_read => OnError::Route,
                _ if options.get("on_error").is("skip") => OnError::Skip,
                _ => OnError::Stop,
            },
            world: world!(self, sample.world),
            outputs,
            script: &mut self.script,
        };
        let mut lowered = steps::lower(&mut context);
        let outputs = context.outputs;
        let is_missing = |it: &&LoweredOutput| it.is_wanted && it.source.is_none();
        if let Some(missing) = outputs.iter().find(is_missing) {
            let error = format!("no query gives the rows of \"{}\"", missing.reference);
            lowered = lowered.and(Err(error.into()));
        }
        match lowered {
            Ok(()) => self.guard_last_block(),
            Err(cause) => {
                self.script.blocks.pop();
                self.refuse(&options.place, node.step.name(), cause);
            }
        }
        // The steps after one that is refused may have refusals of their own.
        let source = |(output, (rows, _)): (LoweredOutput, &(Table, _))| {
            self.types
                .insert(output.name.clone(), rows.schema().clone());
            let relation = Relation::Defined(output.name.clone());
            let stand_in = || Source::new(relation, &output.name, settled(rows));
            let source = output.source.unwrap_or_else(stand_in);
            (self.outputs).insert(output.reference.to_lowercase(), source.clone());
            source
        };
        let pairs = outputs.into_iter().zip(executed.outputs());
        pairs.map(source).collect()
    }
}

/// A step may look at a table that a later one creates, and finds it empty.
fn create_before_reading(blocks: &mut [Block]) {
    let mut first_readers = HashMap::<TableName, usize>::new();
    for at in 0..blocks.len() {
        let creation = blocks[at]
            .statements
            .iter()
            .enumerate()
            .find_map(|(nth, it)| match it {
                Statement::Create(table) if table.may_exist => match &table.source.relation {
                    Relation::Table(name) => Some((nth, *first_readers.get(name)?)),
                    _ => None,
                },
                _ => None,
            });
        if let Some((nth, reader)) = creation {
            let creation = blocks[at].statements.remove(nth);
            blocks[reader].statements.insert(0, creation);
        }
        for table in blocks[at]
            .statements
            .iter()
            .flat_map(|it| Reads::of(it).tables)
        {
            first_readers.entry(table).or_insert(at);
        }
    }
}

fn title(node: &Node) -> String {
    let half = if node.half == Half::Entry {
        "input"
    } else {
        ""
    };
    node.full_name() + half
}

/// Its columns, each decimal with a scale.
fn settled(rows: &Table) -> Schema {
    let fields = rows.schema().iter().zip(rows.columns());
    fields
        .map(|(it, values)| Field::new(&it.name, settled_type(it.ty, values.iter())))
        .collect()
}

/// A step may read one output twice.
fn distinctly_aliased(sources: impl Iterator<Item = Source>) -> Vec<Source> {
    let mut seen = HashSet::new();
    let aliased = |(at, source): (usize, Source)| match seen.insert(source.alias.clone()) {
        true => source,
        false => source.aliased(&format!("{}_{}", source.alias, at + 1)),
    };
    sources.enumerate().map(aliased).collect()
}
