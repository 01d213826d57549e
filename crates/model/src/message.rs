//! What the page and its worker say to each other.
//!
//! A message travels as an array: a [`Request`] or a [`Reply`], then any `File`s or `Blob`s that
//! go with it. Every [`Job`] is complete, so a restarted worker needs to be told nothing else.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{
    Diagnostic, Setting,
    assist::{Function, Probed, Prompted},
    form::{StepKind, Term},
    inspect::{Cell, ChangedRow, Finding, Profile, Search, Whole},
    report::{ColumnReport, Progress, Report},
    teach::{Done, Task},
    trace::{CellTrace, Excerpt, Moment, Position, RowRef, Subject, Trace},
};

/// From the page to the worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Drops the run in progress, and starts this one. A `File` goes with it for each upload.
    Run(Job),
    Stop,
    /// Answered, under the same number, from the last run that finished.
    Ask(u32, Question),
    /// Shows whether the worker is listening.
    Ping(u32),
}

impl Request {
    /// The uploads whose `File`s go with it.
    pub fn uploads(&self) -> &[Upload] {
        match self {
            Request::Run(Job { uploads, .. }) | Request::Ask(_, Question::Teach(_, uploads)) => {
                uploads
            }
            _ => &[],
        }
    }
}

/// From the worker to the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    /// The worker's first message: the kinds of step that it knows.
    Ready(Vec<StepKind>),
    Progress(u32, Progress),
    /// The job with this id has run. The page is likely to ask for the same cells as last time,
    /// so they come along, and are drawn in the same frame as the report.
    Finished(u32, Report, Option<Box<(Question, Answer)>>),
    /// Follows `Finished`: the job's `[[checks]]` that do not hold.
    Checked(u32, Vec<Diagnostic>),
    Answer(u32, Result<Answer, Diagnostic>),
    Pong(u32),
    /// The light worker cannot do this, and what it says from here on is void.
    NeedsFull,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: u32,
    /// The pipeline file's text.
    pub pipeline: String,
    /// Which of the pipeline's `[[runs]]` to end on, or how many times to run, from 1.
    pub run: Option<usize>,
    /// The only files that the pipeline can read, besides its own.
    pub uploads: Vec<Upload>,
}

/// One of the user's own files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    /// What the pipeline calls it.
    pub name: String,
    /// Stands for its content: a newer file of the same name has another id.
    pub id: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {
    Window {
        source: Source,
        rows: Range<usize>,
        columns: Range<usize>,
    },
    Cell(Source, Cell),
    /// Of the column with this number.
    Profile(Source, usize),
    Find(Source, Search),
    /// How many of a table's rows the run changed.
    Changes(Source),
    Export(Export),
    /// Gathers every column of the source, so that a benchmark leaves no work undone.
    Gather(Source),
    /// The functions of SQL and of each expression dialect.
    Functions,
    /// What a step's expressions come to on a row of this output, or else on its first row.
    Probe {
        step: String,
        row: Option<(String, usize)>,
    },
    /// Runs SQL on a copy of a database.
    Prompt {
        database: String,
        sql: String,
    },
    /// What the search explains, besides the kinds of step.
    Terms,
    Trace(RowRef),
    /// How a column or a variable got its value on this row.
    TraceCell(RowRef, String),
    /// A moment of the step that gives this output.
    Play(String, Position),
    Excerpt(Subject),
    /// About an exercise, which may read these uploads. The last run plays no part.
    Teach(Task, Vec<Upload>),
    /// A step of this kind that reads `from`, with sensible starting options.
    NewStep {
        pipeline: String,
        kind: String,
        from: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Window(Window),
    Functions(Vec<Function>),
    Probe(Probed),
    Prompt(Prompted),
    Terms(Vec<Term>),
    Teach(Done),
    /// `None` if there is no such cell.
    Cell(Option<Whole>),
    Profile(Option<Profile>),
    Find(Finding),
    /// In the order of [`Change::ALL`](crate::inspect::Change::ALL).
    Changes([usize; 3]),
    Trace(Trace),
    TraceCell(CellTrace),
    Play(Moment),
    Excerpt(Excerpt),
    /// A `Blob` goes with it. `guarded` counts the cells that were kept from running as formulas.
    Export {
        name: String,
        guarded: usize,
    },
    Gathered,
    NewStep(Setting),
}

/// Rows that can be looked at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// `Step`, or `Step:output`.
    Output(String),
    Table {
        database: String,
        table: String,
    },
}

/// A rectangle of cells, as text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// The job that made these rows.
    pub job: u32,
    pub source: Source,
    /// How many rows the source has, with those that the run deleted, which come last.
    pub total_rows: usize,
    /// For every column of the source, about how many characters it needs.
    pub widths: Vec<usize>,
    pub first_row: usize,
    pub first_column: usize,
    pub columns: Vec<ColumnReport>,
    /// Row by row. `None` is NULL, and long text is cut.
    pub cells: Vec<Vec<Option<String>>>,
    /// Those of these rows that the run changed.
    pub changed: Vec<ChangedRow>,
}

impl Window {
    pub fn row(&self, row: usize) -> Option<&[Option<String>]> {
        Some(self.cells.get(row.checked_sub(self.first_row)?)?)
    }

    pub fn has(&self, cell: Cell) -> bool {
        let columns = self.first_column..self.first_column + self.columns.len();
        self.row(cell.row).is_some() && columns.contains(&cell.column)
    }
}

/// Something to hand back to the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Export {
    pub content: Content,
    /// Whether to leave cells that a spreadsheet would run as formulas unguarded.
    pub exact: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Csv(Source),
    Workbook(Source),
    /// Tab-separated text, for the clipboard.
    Cells(Source),
    /// These of the files that the pipeline writes; several come as a zip.
    Files(Vec<String>),
}
