//! Lowers the steps of one flow, in the order in which they ran.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    rc::Rc,
};

use rowplay_model::{Diagnostic, OutputRef, Pipeline};
use rowplay_plan::{Block, Relation, Script, Source, settled_type};
use rowplay_table::{Field, Schema, Table};

use crate::{
    flow::Wire,
    job::Log,
    options::Options,
    sql_lowering::SqlLowering,
    step::{LowerContext, LoweredOutput, OnError},
    steps,
};

/// Names the outputs of steps, which share one list of names with the tables.
pub struct Names {
    taken: HashSet<String>,
    given: HashMap<String, Rc<str>>,
}

impl Names {
    pub fn avoiding<'a>(tables: impl Iterator<Item = &'a str>) -> Names {
        Names {
            taken: tables.map(str::to_lowercase).collect(),
            given: HashMap::new(),
        }
    }

    /// The same each time that it is asked.
    fn of(&mut self, output: String) -> Rc<str> {
        let free = |output: &String| {
            let mut name = output.clone();
            while !self.taken.insert(name.to_lowercase()) {
                name += "_rows";
            }
            name.into()
        };
        self.given.entry(output).or_insert_with_key(free).clone()
    }
}

pub fn lower(
    pipeline: &Pipeline,
    log: &Log,
    flow: Range<usize>,
    names: &mut Names,
    sql: &dyn SqlLowering,
    script: &mut Script,
) {
    let read: HashSet<_> = (flow.clone().flat_map(|step| &log.wiring[step].inputs))
        .map(|wire| (wire.step, wire.output))
        .collect();
    let own_steps = Vec::from_iter(pipeline.steps());
    let mut sources: HashMap<usize, Vec<Source>> = HashMap::new();
    let mut order = Vec::from_iter(flow);
    order.sort_by_key(|step| log.steps[*step].turn);
    for index in order {
        let Some(executed) = &log.executed[index] else {
            continue;
        };
        let (report, step) = (&log.steps[index], own_steps[log.indexes[index]]);
        let options = Options::new(step.settings, step.place());
        let title = match (&report.call, log.are_entries[index]) {
            (Some(call), false) => format!("{call}:{}", report.name),
            (Some(call), true) => format!("{call}:{}:input", report.name),
            (None, true) => format!("{}:input", report.name),
            (None, false) => report.name.clone(),
        };
        let has_main = executed.output_names[0].is_empty();
        let output = |(at, output): (usize, &String)| {
            let reference = OutputRef {
                step: &title,
                output,
            }
            .to_string();
            let is_errors = at + 1 == executed.output_names.len();
            LoweredOutput {
                name: names.of(reference.clone()),
                reference,
                is_wanted: at == 0 || read.contains(&(index, at)) || !has_main && !is_errors,
                source: None,
            }
        };
        let outputs = Vec::from_iter(executed.output_names.iter().enumerate().map(output));
        let inputs = |step: usize| {
            let input = |wire: &Wire| sources[&wire.step][wire.output].clone();
            distinctly_aliased(log.wiring[step].inputs.iter().map(input))
        };
        let call = |step: &usize| Some((log.executed[*step].as_ref()?, inputs(*step)));
        script.blocks.push(Block {
            place: step.place(),
            title,
            note: options.get("note").text().into(),
            statements: Vec::new(),
        });
        let mut context = LowerContext {
            place: &options.place,
            executed,
            inputs: inputs(index),
            calls: log.wiring[index].calls.iter().filter_map(call).collect(),
            on_error: match outputs.last() {
                Some(errors) if errors.is_wanted => OnError::Route,
                _ if options.get("on_error").is("skip") => OnError::Skip,
                _ => OnError::Stop,
            },
            sql,
            outputs,
            script,
        };
        let mut lowered = steps::lower(&mut context);
        let outputs = context.outputs;
        let is_missing = |it: &&LoweredOutput| it.is_wanted && it.source.is_none();
        if let Some(missing) = outputs.iter().find(is_missing) {
            let error = format!("no query gives the rows of \"{}\"", missing.reference);
            lowered = lowered.and(Err(error.into()));
        }
        if let Err(cause) = lowered {
            script.blocks.pop();
            script
                .diagnostics
                .push(refusal(&report.name, cause).at(&options.place));
        }
        // The steps after one that is refused may have refusals of their own.
        let source = |(output, (rows, _)): (LoweredOutput, &(Table, _))| {
            let relation = Relation::Defined(output.name.clone());
            (output.source).unwrap_or_else(|| Source::new(relation, &output.name, settled(rows)))
        };
        sources.insert(
            index,
            outputs
                .into_iter()
                .zip(executed.outputs())
                .map(source)
                .collect(),
        );
    }
}

fn refusal(name: &str, mut cause: Diagnostic) -> Diagnostic {
    cause.message = format!("\"{name}\" cannot be exported: {}", cause.message);
    cause
}

/// Its columns, each decimal with a scale.
pub fn settled(rows: &Table) -> Schema {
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
