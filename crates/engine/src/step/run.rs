//! What a step sees while it runs.

use std::{any::Any, rc::Rc};

use rowplay_expr::Assignment;
use rowplay_model::{Diagnostic, report::Counts};
use rowplay_table::{RowIndex, Table, write};

use super::{Callable, Calls, Pace, RowErrors, Rows};
use crate::{Result, database::Database, provenance::Lineage};

pub struct RunContext<'a> {
    pub inputs: &'a [Table],
    pub lookups: &'a Calls,
    pub errors: RowErrors<'a>,
    pub pace: Pace<'a>,
    /// The step's database, if its check asked for one.
    pub database: Option<Rc<dyn Database>>,
    /// For the step to fill in `queries` and `changed`.
    pub counts: Counts,
    pub extras: Extras,
}

/// What a step may leave besides its outputs.
#[derive(Default)]
pub struct Extras {
    pub warnings: Vec<Diagnostic>,
    /// Files by name, each made of these rows of the main output, or of all.
    pub files: Vec<(String, Option<RowIndex>)>,
    /// How those are written.
    pub file_format: Option<Rc<FileFormat>>,
    /// What answers `:LKP` calls to the step.
    pub callable: Option<Rc<dyn Callable>>,
    /// The `errors` output, where that is not made of the first input's rows.
    pub errors: Option<Rows>,
    /// For each lookup that the step calls, pairs of the row that asked and the row that it found.
    pub found: Vec<Vec<(u32, u32)>>,
    /// The input rows that were kept although their statement gave no rows.
    pub unanswered: Vec<u32>,
    /// What each row of the main output did to the database.
    pub effects: Vec<Effect>,
    /// What it does to variables, if its flow succeeds, and whether later runs start from that.
    pub assignments: Vec<(Assignment, bool)>,
    /// For a step that matches rows, how many found nothing and how many were multiplied.
    pub matches: Option<String>,
    /// Whatever else the step keeps for its explanations.
    pub notes: Option<Box<dyn Any>>,
    /// Of the main output, if that was read from a database. Its first tables are the inputs.
    pub lineage: Option<Rc<dyn Lineage>>,
}

pub struct FileFormat {
    pub options: write::Options,
    pub writer: Rc<dyn write::Writer>,
    /// Whether the rows go after those that the file has already.
    pub appends: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Inserted,
    Updated(u32),
    Deleted(u32),
    /// Its key was there, and it had nothing to update.
    Kept,
    /// By a statement of the user's.
    Changed(u32),
}

impl Effect {
    pub fn rows(self) -> usize {
        match self {
            Effect::Kept => 0,
            Effect::Inserted => 1,
            Effect::Updated(rows) | Effect::Deleted(rows) | Effect::Changed(rows) => rows as usize,
        }
    }
}

impl<'a> RunContext<'a> {
    /// The first input.
    pub fn input(&self) -> &'a Table {
        &self.inputs[0]
    }

    pub fn database(&self) -> Result<Rc<dyn Database>> {
        self.database
            .clone()
            .ok_or_else(|| "this step has no database".into())
    }

    /// Puts the next write down to so many rows of the main output: the next that have an effect.
    pub fn sign(&self, rows: usize) {
        let first = self.extras.effects.len();
        if let Some(database) = &self.database {
            database.set_author_rows(first..first + rows);
        }
    }

    /// The first input's rows that have not failed.
    pub fn survivors(&self) -> Rows {
        match self.errors.is_empty() {
            true => Rows::all(self.input()),
            false => Rows::picked(self.input(), self.errors.surviving_rows()),
        }
    }
}
