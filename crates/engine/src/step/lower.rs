//! What a step is given when it is lowered to the plan that is exported, and what it gives back.

use std::rc::Rc;

use rowplay_model::{Diagnostic, Place};
use rowplay_plan::{Definition, Query, Relation, Script, Source, Statement};

use super::ExecutedStep;
use crate::{
    Result,
    lowered::{LoweredDatabase, LoweredWorld},
    options::Options,
};

/// Says in [`rowplay_plan`]'s terms what a checked step does.
pub trait Lower {
    /// It must give the same rows in the same order on any data of these types, or else refuse.
    /// An error finishes the sentence `"Step" cannot be exported: …`.
    fn lower(&self, lower: &mut LowerContext) -> Result<()>;
}

/// What becomes of a row that fails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnError {
    Stop,
    Skip,
    /// A step reads the `errors` output.
    Route,
}

/// One of a step's outputs.
pub struct LoweredOutput {
    pub name: Rc<str>,
    /// `Step` or `Step:output`.
    pub reference: String,
    /// Whether it is the main one, or something reads it.
    pub is_wanted: bool,
    /// Once it is defined.
    pub source: Option<Source>,
}

pub struct LowerContext<'a> {
    pub place: &'a Place,
    /// As they are written, with any `${name}` in them.
    pub options: &'a Options<'a>,
    /// Its variables and its databases.
    pub world: LoweredWorld<'a>,
    /// As it ran on the pipeline's own data. Only types may be taken from its rows.
    pub executed: &'a ExecutedStep,
    /// No two have the same alias.
    pub inputs: Vec<Source>,
    /// The lookups that its expressions call, each with its inputs.
    pub calls: Vec<(&'a ExecutedStep, Vec<Source>)>,
    pub on_error: OnError,
    /// With `errors` last.
    pub outputs: Vec<LoweredOutput>,
    /// The step's block is its last.
    pub script: &'a mut Script,
}

impl<'a> LowerContext<'a> {
    /// The one that its `connection` names, with the tables that the step has seen.
    pub fn database(&self) -> Result<LoweredDatabase<'a>> {
        let mut database = self.world.database(&self.options.get("connection"))?;
        database.sample = self.executed.database.clone().unwrap_or(database.sample);
        Ok(database)
    }

    /// The first input.
    pub fn input(&self) -> Source {
        self.inputs[0].clone()
    }

    pub fn statement(&mut self, statement: Statement) {
        let block = self.script.blocks.last_mut();
        block
            .expect("a step has a block")
            .statements
            .push(statement);
    }

    /// Defines an output, if it is wanted. Its columns get the names of its shape.
    pub fn output(&mut self, output: usize, query: impl Into<Query>) -> Option<Source> {
        let own = self.outputs.get(output).filter(|it| it.is_wanted)?;
        let schema = &self.executed.shapes[output].schema;
        let (name, reference) = match schema.is_empty() {
            // A table must have a column, so none can be the step's own.
            true => (format!("{}:row_count", own.name).into(), None),
            false => (own.name.clone(), Some(own.reference.clone())),
        };
        let query = query.into().named(schema.names());
        let source = Source::new(Relation::Defined(name.clone()), &name, query.schema());
        self.outputs[output].source = Some(source.clone());
        self.statement(Statement::Define(Definition {
            name,
            output: reference,
            query,
        }));
        Some(source)
    }

    /// Defines the first output, which is always wanted.
    pub fn rows(&mut self, query: impl Into<Query>) -> Source {
        self.output(0, query).expect("the first output is wanted")
    }

    /// Defines the `errors` output, if it is wanted.
    pub fn errors(&mut self, query: impl Into<Query>) {
        self.output(self.outputs.len() - 1, query);
    }

    /// Adds a line to the export's report.
    pub fn report(&mut self, message: impl Into<String>) {
        let line = Diagnostic::warning(message).at(self.place);
        self.script.diagnostics.push(line);
    }
}
