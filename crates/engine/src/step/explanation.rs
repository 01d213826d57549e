//! What a step says about its rows, once it has run.

use std::rc::Rc;

use rowplay_expr::Working;
use rowplay_model::trace::Fate;
use rowplay_table::Value;

use super::{
    Derivations, ExecutedStep, Playback, ProbedRow, RowSet, RowsThroughStep, Samples, probe,
    rows_through::rows,
};
use crate::provenance::Lineage;

/// What a step can say about its rows, once it has run.
pub trait Explain {
    /// What it did with some rows, and why. For a row that reached no output it must give a reason.
    fn explain(&self, through: &RowsThroughStep) -> Explanation;

    /// What to add to the error of a row of its first input, if that just missed a match.
    fn near_miss(&self, _: &ExecutedStep, _row: usize) -> String {
        String::new()
    }

    /// The input whose rows are only looked up, and do not go on themselves.
    fn reference(&self) -> Option<usize> {
        None
    }

    /// The rows of a database's table that it looked up for these.
    fn consulted(&self, _: &RowsThroughStep) -> Option<(Rc<dyn Lineage>, RowSet)> {
        None
    }

    /// Its expressions as they came out on a row of its first input.
    fn work(&self, _: &ExecutedStep, _row: usize) -> Vec<Working> {
        Vec::new()
    }

    /// How it made the value in a column of the row, where there is more to say than
    /// [`Explain::explain`] does.
    fn derive_cell(&self, _: &RowsThroughStep, _column: usize) -> Option<CellDerivation> {
        None
    }

    /// Where the columns that it makes or writes get their values, if its form does not tell.
    fn derive(&self, _: &mut Derivations) {}

    /// One of its moments, when it is played while `output` is on show.
    fn playback(&self, executed: &ExecutedStep, output: usize, number: usize) -> Playback {
        Playback::of_output_row(executed, output, number)
    }

    /// What its form shows beside its expressions and SQL.
    fn probe(&self, at: &ProbedRow) -> Samples {
        let workings = at.row.map(|row| self.work(at.executed, row));
        workings.into_iter().flatten().map(probe::sample).collect()
    }
}

pub enum CellDerivation {
    Worked(Box<Working>),
    Because(String),
}

/// What a step says of a [`RowsThroughStep`].
pub struct Explanation {
    /// What comes before the step's name: `kept by`.
    pub verb: &'static str,
    pub fate: Fate,
    pub reason: Option<String>,
    pub statement: Option<String>,
}

impl Explanation {
    pub fn new(verb: &'static str, fate: Fate) -> Explanation {
        Explanation {
            verb,
            fate,
            reason: None,
            statement: None,
        }
    }

    pub fn passed(verb: &'static str) -> Explanation {
        Explanation::new(verb, Fate::Passed)
    }

    pub fn dropped() -> Explanation {
        Explanation::new("dropped by", Fate::Dropped)
    }

    pub fn because(self, reason: impl Into<Option<String>>) -> Explanation {
        let reason = reason.into();
        Explanation { reason, ..self }
    }

    pub fn running(self, statement: impl Into<Option<String>>) -> Explanation {
        let statement = statement.into();
        Explanation { statement, ..self }
    }

    /// `row 3`, or `rows 1, 2 and 5`, counting from 1.
    pub fn rows(numbers: &[u32]) -> String {
        rows(numbers)
    }

    /// `SAL > 2000 is 800 > 2000`.
    pub fn condition(working: &Working) -> String {
        let Working {
            written, filled, ..
        } = working;
        match &working.value {
            Err(failure) => failure.diagnostic.message.clone(),
            Ok(value) if written == filled => format!("{written} is {}", value.quoted()),
            Ok(Value::Null) => format!("{written} is {filled}, which is NULL, and so not true"),
            Ok(_) => format!("{written} is {filled}"),
        }
    }
}
