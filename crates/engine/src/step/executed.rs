//! What is kept of a step that has run.

use std::rc::Rc;

use rowplay_model::report::Counts;
use rowplay_table::Table;

use super::{Calls, Extras, Origin, Plan, Shape};
use crate::{database::Database, provenance::Lineage};

/// All that a step made.
pub struct StepResult {
    /// One for each output, with its origins in each input.
    pub outputs: Vec<(Table, Vec<Origin>)>,
    pub counts: Counts,
    pub extras: Extras,
}

/// A step that has run, or has failed while running.
pub struct ExecutedStep {
    pub plan: Rc<dyn Plan>,
    pub inputs: Vec<Table>,
    /// As its `from` has them.
    pub input_names: Vec<String>,
    pub output_names: Vec<String>,
    pub shapes: Vec<Shape>,
    pub lookups: Calls,
    /// One with the tables that it has seen, if it uses a database in its turn.
    pub database: Option<Rc<dyn Database>>,
    pub writes: bool,
    /// `None` if it failed.
    pub result: Option<Rc<StepResult>>,
    /// The row of its first input on which it failed.
    pub stopped_at: Option<usize>,
}

impl ExecutedStep {
    /// The first input.
    pub fn input(&self) -> &Table {
        &self.inputs[0]
    }

    /// Of its query, or of the table that it read.
    pub fn lineage(&self) -> Option<&dyn Lineage> {
        self.result.as_ref()?.extras.lineage.as_deref()
    }

    /// What it left in [`Extras::notes`].
    pub fn notes<T: 'static>(&self) -> Option<&T> {
        self.result.as_ref()?.extras.notes.as_ref()?.downcast_ref()
    }

    /// With `errors` last. A step that failed has none.
    pub fn outputs(&self) -> &[(Table, Vec<Origin>)] {
        self.result.as_ref().map_or(&[], |it| &it.outputs)
    }
}
