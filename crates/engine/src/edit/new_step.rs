//! The options that a step or a task starts with when it is added.

use rowplay_model::{OutputRef, Pipeline, Setting, form::Control};
use rowplay_ops::collation::Collation;
use rowplay_table::{Field, Schema, Type};

use crate::{job::Outcome, step::StartContext, steps, tasks};

impl Outcome {
    /// A step of this kind that reads `from`, with the dialect's defaults and options that suit
    /// its inputs.
    pub fn new_step(&self, pipeline: &Pipeline, kind: &str, from: &[String]) -> Setting {
        let found = steps::find(kind);
        let name = pipeline.free_step_name(found.map_or(kind, |kind| kind.about.title));
        let mut options = vec![("name", name.into()), ("kind", kind.into())];
        if !from.is_empty() {
            options.push(("from", Setting::list(from.iter().cloned())));
        }
        if let Some(kind) = found {
            if (kind.fields)()
                .iter()
                .any(|field| has_expressions(&field.control))
            {
                options.push(("dialect", pipeline.dialect().key().into()));
            }
            options.extend((kind.start)(&self.start(pipeline, from)));
        }
        Setting::map(options)
    }

    /// A task of this kind, with options to start from.
    pub fn new_task(&self, pipeline: &Pipeline, kind: &str) -> Setting {
        let found = tasks::find(kind);
        let name = pipeline.free_task_name(found.map_or(kind, |kind| kind.title));
        let mut options = vec![("name", name.into()), ("kind", kind.into())];
        options.extend(
            found
                .into_iter()
                .flat_map(|kind| (kind.start)(&self.start(pipeline, &[]))),
        );
        Setting::map(options)
    }

    fn start<'a>(&'a self, pipeline: &'a Pipeline, from: &[String]) -> StartContext<'a> {
        StartContext {
            pipeline,
            report: &self.report,
            dialect: pipeline.dialect(),
            inputs: from.iter().map(|input| self.schema(input)).collect(),
            collation: from.first().and_then(|input| self.collation(input)),
        }
    }

    fn collation(&self, output: &str) -> Option<Collation> {
        let wire = self.wire(OutputRef::parse(output)).ok()?;
        self.log.executed.get(wire.step)?.as_ref()?.shapes[wire.output].collation()
    }

    /// Known even when the step was checked but did not run.
    fn schema(&self, output: &str) -> Schema {
        let output = self.report.output(OutputRef::parse(output));
        let columns = output.iter().flat_map(|output| &*output.columns);
        columns
            .map(|it| Field::new(&it.name, it.ty.parse().unwrap_or(Type::Null)))
            .collect()
    }
}

fn has_expressions(control: &Control) -> bool {
    match control {
        Control::Expression => true,
        Control::List(item) | Control::PerVariable(item) => has_expressions(item),
        Control::Record(fields) => fields.iter().any(|field| has_expressions(&field.control)),
        _ => false,
    }
}
