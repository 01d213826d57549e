//! Explanations: a row's path, how a cell got its value, and a step played row by row.

use serde::{Deserialize, Serialize};

use crate::{Place, Span, job::Turn, names, report::ColumnReport};

/// One row of `Step` or `Step:output`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowRef {
    pub output: String,
    /// From 0.
    pub row: usize,
}

/// Where a row came from, and where it went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// `EMPNO 7369, ENAME "SMITH"`.
    pub values: String,
    /// From the sources to the row itself.
    pub before: Vec<Sentence>,
    pub after: Vec<Sentence>,
    pub ending: Ending,
    /// The wires that it went along: the output at one end, and the step at the other.
    pub wires: Vec<(String, String)>,
}

/// What became of a row, on all its branches together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    /// The weightiest of the ways in which it ends.
    pub fate: Fate,
    /// `written by "Target"; dropped by "Well paid"`.
    pub text: String,
}

/// What one step did with some rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    /// Empty if it tells of a script, a loaded file or an earlier run.
    pub step: String,
    pub fate: Fate,
    /// `dropped by "Well paid"`.
    pub event: String,
    /// `SAL > 2000 is 800 > 2000`.
    pub reason: Option<String>,
    /// The SQL that ran.
    pub statement: Option<String>,
    /// The first of the rows that it tells of, if they are in an output.
    pub row: Option<RowRef>,
    /// The turns of loops that `row` is in.
    pub turns: Vec<Turn>,
    /// For a step of a sub-flow, the step that called it.
    pub call: Option<String>,
}

impl std::fmt::Display for Sentence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.event)?;
        self.reason.iter().try_for_each(|it| write!(f, ": {it}"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    /// It was read, or made.
    Started,
    #[default]
    Passed,
    /// Its values went into a file or a table.
    Written,
    /// It ran a command, or deleted rows, and so changed a database.
    Applied,
    /// Its update, deletion or command found no row to change.
    Skipped,
    /// It was written or applied, in a run that failed.
    Undone,
    /// It became part of a group's row.
    Grouped,
    /// A lookup found it in its reference.
    Used,
    Unused,
    /// By a stated rule.
    Dropped,
    /// It went to an `errors` output.
    Failed,
    /// Its error stopped the run.
    Stopped,
    /// The step that reads it has failed, or has not run.
    HeldUp,
    /// No step reads it.
    Ended,
    /// It went into a query that could not be traced.
    Unknown,
}

impl Fate {
    /// The class of its sentence in the page.
    pub fn look(self) -> Option<&'static str> {
        match self {
            Fate::Started | Fate::Passed => None,
            Fate::Written | Fate::Applied => Some("written"),
            _ if self.is_loss() => Some("lost"),
            _ => Some("ends"),
        }
    }

    /// Whether a step turned the row away.
    pub fn is_loss(self) -> bool {
        matches!(self, Fate::Dropped | Fate::Failed | Fate::Stopped)
    }

    /// Whether the row changed a file or a database, if only until the run failed.
    pub fn is_write(self) -> bool {
        matches!(self, Fate::Written | Fate::Applied | Fate::Undone)
    }
}

/// How a cell, or a variable on some row, got its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellTrace {
    pub name: String,
    pub value: String,
    /// The step that made the value, which those after it only passed on.
    pub made: Sentence,
    pub working: Option<Working>,
}

/// An expression on one row. Values are as messages show them: `NULL`, `12`, `"text"`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Working {
    /// The port, or the output that it is the condition of.
    pub name: Option<String>,
    pub source: String,
    /// With values in place of names.
    pub filled: String,
    /// Or why there is none.
    pub value: Result<String, String>,
    /// For a variable, what it held until then.
    pub before: Option<String>,
    /// The whole first, and each part before those inside it.
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// How many parts it is inside.
    pub depth: usize,
    pub span: Span,
    /// `None` if it failed.
    pub value: Option<String>,
    /// `set in row 3`.
    pub remark: Option<String>,
    /// The row, and the column or variable, that tells more.
    pub cell: Option<(RowRef, String)>,
}

/// Which moment of a step is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Position {
    Moment(usize),
    /// The one in which this row of the output is made.
    Row(usize),
}

/// One moment of a step that is played row by row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    pub step: String,
    /// From 0.
    pub number: usize,
    /// How many moments the step has.
    pub count: usize,
    pub inputs: Vec<Strip>,
    pub outputs: Vec<Strip>,
    pub sentences: Vec<Sentence>,
    /// Its variables, ports or conditions, in the order that they were worked out.
    pub workings: Vec<Working>,
}

/// The rows of an input or an output around those that a moment is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Strip {
    /// `Step`, or `Step:output`.
    pub output: String,
    /// The first columns only.
    pub columns: Vec<ColumnReport>,
    pub rows: Vec<StripRow>,
    /// How many rows it has; for an output, so far.
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StripRow {
    pub row: usize,
    /// Whether the moment is about it.
    pub is_marked: bool,
    /// Whether the step's cursor stands on it.
    pub has_cursor: bool,
    /// `None` is NULL, and long text is cut.
    pub cells: Vec<Option<String>>,
}

/// One operator of a query's plan. Each comes after those whose rows it reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlanLine {
    /// A second input, or a subquery, is one deeper than the operator that reads it.
    pub depth: usize,
    /// As the step that does the same is called, where there is one.
    pub title: String,
    pub detail: String,
    /// How many rows it gave, if it ran.
    pub rows: Option<usize>,
}

/// What a pipeline can be cut down to show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    Row(RowRef),
    /// The error that this step stopped with.
    Error(String),
}

/// Just enough of a pipeline to show a [`Subject`]. It holds `files`, `scripts` and `rest`, and
/// nothing else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    /// The pipeline file's text.
    pub pipeline: String,
    /// Where the row is in it.
    pub row: Option<RowRef>,
    pub files: Vec<ExcerptFile>,
    pub scripts: Vec<ExcerptScript>,
    /// The pipeline file's text without those: steps, variables, runs and the clock.
    pub rest: String,
    /// Whether all that could be left out was. A search gives up when it takes too long.
    pub is_complete: bool,
}

impl Excerpt {
    pub const INCOMPLETE: &str =
        "the search stopped early, so some of these rows may not be needed";

    /// All that it holds, each part under a heading.
    pub fn contents(&self) -> Vec<(String, &str)> {
        let file = |file: &ExcerptFile| match file.lines.len() {
            0 => format!("{}: only its header", file.name),
            kept => format!(
                "{}: {} of {}, from line{} {}",
                file.name,
                names::grouped(kept),
                names::count(file.rows, "row"),
                if kept == 1 { "" } else { "s" },
                names::list(file.lines.iter().map(|line| names::grouped(*line)), "and")
            ),
        };
        let files = self.files.iter().map(|it| (file(it), &*it.text));
        let scripts = self.scripts.iter().map(|it| (it.title.clone(), &*it.text));
        let rest = ("Steps, variables and other settings".into(), &*self.rest);
        files.chain(scripts).chain([rest]).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExcerptScript {
    /// `The setup SQL of the database main`.
    pub title: String,
    pub place: Place,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExcerptFile {
    pub name: String,
    /// The lines of the whole file that were kept.
    pub lines: Vec<usize>,
    /// How many rows the whole file has.
    pub rows: usize,
    pub text: String,
}
