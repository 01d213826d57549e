//! A class's marks, as they travel between the page and its worker.

use serde::{Deserialize, Serialize};

/// One link or file that was handed in, and what became of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// The line or the file that it came from.
    pub source: String,
    /// Empty if the learner gave none.
    pub name: String,
    /// The pipeline's text.
    pub attempt: String,
    /// The index of the exercise to mark it by. Without one it cannot be marked.
    pub exercise: Option<usize>,
    /// `None` until it is marked.
    pub points: Option<f64>,
    /// The first thing that is wrong with it, or why it is not marked. Empty if it passes.
    pub reason: String,
    /// Each sort of mistake in it, in words that are the same for all who make it, with an example.
    pub mistakes: Vec<(String, String)>,
}

impl Mark {
    pub fn has_passed(&self) -> bool {
        self.points.is_some() && self.reason.is_empty()
    }

    /// The learner's name, or else where it came from.
    pub fn whose(&self) -> &str {
        if self.name.is_empty() {
            &self.source
        } else {
            &self.name
        }
    }
}

/// The gradebook, in words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassTable {
    pub summary: String,
    /// The commonest.
    pub mistakes: Vec<String>,
    pub headings: Vec<String>,
    /// A name, points, and then notes. An exercise's cell has the index of the mark that counts.
    pub rows: Vec<Vec<(String, Option<usize>)>>,
}
