//! Rows that a step could not deal with.

use rowplay_expr::Failure;
use rowplay_model::{Diagnostic, Edit, OutputRef, Place, Setting, names};
use rowplay_ops::rows;
use rowplay_table::{ArrayBuilder, Column, RowIndex, Table, Type, Value};

use super::{Origin, Rows};
use crate::Result;

/// The failed rows of a step's first input.
pub struct RowErrors<'a> {
    step: &'a Place,
    input: Table,
    /// Whether another step reads them. If none does, the first one stops the run.
    pub routed: bool,
    /// For each row, the place of its cause, or [`RowIndex::ABSENT`]. Empty until one fails.
    failed: Vec<u32>,
    causes: ArrayBuilder,
    count: u32,
    /// The row that stopped the run.
    pub stopped_at: Option<usize>,
}

impl<'a> RowErrors<'a> {
    pub fn new(step: &'a Place, input: Table, routed: bool) -> RowErrors<'a> {
        RowErrors {
            step,
            input,
            routed,
            failed: Vec::new(),
            causes: ArrayBuilder::new(Type::TEXT),
            count: 0,
            stopped_at: None,
        }
    }

    /// Sends the row to the `errors` output, or gives the error that stops the run.
    pub fn reject(&mut self, row: usize, cause: impl Into<Diagnostic>) -> Result<()> {
        let cause = cause.into();
        // A trigger is no fault of the row's.
        if crate::database::switch_off(&cause).is_some() {
            return Err(self.stop_at(row, cause));
        }
        if !self.routed {
            let error = self.stop_at(row, cause);
            return Err(self.offering_route(error));
        }
        if !self.has(row as u32) {
            self.causes.push(Value::text(&*cause.message))?;
            self.failed.resize(self.input.len(), RowIndex::ABSENT);
            self.failed[row] = self.count;
            self.count += 1;
        }
        Ok(())
    }

    /// As [`RowErrors::reject`], for an expression's failure.
    pub fn fail(&mut self, row: usize, failure: Failure) -> Result<()> {
        match failure.aborts {
            true => Err(self.stop_at(row, failure.diagnostic)),
            false => self.reject(row, failure.diagnostic),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.failed.is_empty()
    }

    pub fn has(&self, row: u32) -> bool {
        self.failed
            .get(row as usize)
            .is_some_and(|it| *it != RowIndex::ABSENT)
    }

    pub fn surviving_rows(&self) -> Vec<u32> {
        self.surviving(rows::all(self.input.len()))
    }

    /// Those of these rows that have not failed.
    pub fn surviving(&self, mut rows: Vec<u32>) -> Vec<u32> {
        if !self.is_empty() {
            rows.retain(|row| !self.has(*row));
        }
        rows
    }

    fn stop_at(&mut self, row: usize, mut error: Diagnostic) -> Diagnostic {
        self.stopped_at = Some(row);
        let values = describe(&self.input, row, 0..self.input.schema().len());
        error.message = format!("{}, in row {} ({values})", error.message, row + 1);
        error.at(self.step)
    }

    /// Adds the offer to send failed rows to a file and carry on.
    pub fn offering_route(&self, error: Diagnostic) -> Diagnostic {
        let step = self.step.step.as_deref().unwrap_or_default();
        let output = OutputRef {
            step,
            output: OutputRef::ERRORS,
        };
        let file = format!("{}_errors.csv", names::callable(step).to_lowercase());
        let target = Setting::map([
            ("name", format!("{step} errors").into()),
            ("kind", "file_output".into()),
            ("from", Setting::list([output.to_string()])),
            ("file", file.into()),
        ]);
        let offer = format!("to set such rows aside and go on, connect a step to \"{output}\"");
        let hint = error
            .hint
            .as_ref()
            .map_or(offer.clone(), |hint| format!("{hint}; {offer}"));
        let error = error.at(self.step).hint(hint);
        error.fix("Send failed rows to a file", [Edit::AddStep(target)])
    }

    /// The `errors` output of a step with this many inputs.
    pub fn into_rows(self, inputs: usize) -> Rows {
        let failed = (0..).zip(self.failed).filter(|it| it.1 != RowIndex::ABSENT);
        let (index, places): (Vec<u32>, Vec<u32>) = failed.unzip();
        let causes = Column::from(self.causes.finish()).take(&places.into());
        let mut rows = Rows::picked(&self.input, index).adding([causes]);
        rows.origins.resize(inputs, Origin::NONE);
        rows
    }
}

/// `ID 9, Name "Emil"`: some of a row's values, for a message.
pub fn describe(table: &Table, row: usize, columns: impl IntoIterator<Item = usize>) -> String {
    const MOST: usize = 12;
    let mut columns = columns.into_iter();
    let pair = |column: usize| {
        let value = table.column(column).get(row).quoted();
        format!("{} {value}", table.schema()[column].name)
    };
    let mut pairs: Vec<_> = columns.by_ref().take(MOST).map(pair).collect();
    pairs.extend(columns.next().map(|_| "…".into()));
    pairs.join(", ")
}
