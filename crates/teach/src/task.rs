//! What the page asks of a worker about exercises. Pipelines travel as their text.

use rowplay_model::{Diagnostic, checks::Expected};
use serde::{Deserialize, Serialize};

use crate::{ClassTable, ExerciseChoices, Mark, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// The rows that this exercise expects. Nothing is run.
    Expected(String),
    Judge {
        exercise: String,
        attempt: String,
    },
    /// Makes the exercise that `whole` solves.
    Set {
        whole: String,
        draft: Box<ExerciseChoices>,
    },
    /// Makes a learner's copy of an exercise, a set or an attempt.
    GiveOut(String),
    /// Finds the attempts at an exercise or a set in the text that follows it.
    Collect(String, String),
    /// Marks an attempt at this exercise.
    Mark(String, Mark),
    /// Makes the gradebook of an exercise or a set: as a file with this ending, or else to show.
    Gradebook(String, Vec<Mark>, Option<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Done {
    Expected(Vec<Expected>),
    Judged(Verdict),
    Set(Result<String, Vec<Diagnostic>>),
    GivenOut(String),
    Marks(Vec<Mark>),
    Table(ClassTable),
    File(Vec<u8>),
}
