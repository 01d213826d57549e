//! What the page and its worker say to each other.
//!
//! A message travels as an array: a [`Request`] or a [`Reply`], then any `File`s or `Blob`s that
//! go with it. Every [`RunRequest`] is complete, so a restarted worker needs to be told nothing else.

pub mod convert;

use std::ops::Range;

use rowplay_model::{
    Diagnostic, Edit, Following, Setting,
    assist::{Function, Probed, Prompted},
    form::StepKind,
    inspect::{Cell, ChangedRow, Finding, Profile, Search, Whole},
    job::Focus,
    pane::{Pane, PaneOptions},
    report::{ColumnReport, Progress, Report},
    trace::{CellTrace, Excerpt, Moment, PlanLine, Position, RowRef, Subject, Trace},
};
use rowplay_teach::{Done, Task};
use serde::{Deserialize, Serialize};

/// From the page to the worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Drops the run in progress, and starts this one. A `File` goes with it for each upload.
    Run(RunRequest),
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
            Request::Run(RunRequest { uploads, .. })
            | Request::Ask(_, Question::Teach(_, uploads)) => uploads,
            Request::Ask(_, Question::Sheets(upload, _)) => std::slice::from_ref(upload),
            _ => &[],
        }
    }
}

/// From the worker to the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    /// The worker's first message: the kinds of step and of task that it knows.
    Ready(Vec<StepKind>),
    Progress(u32, Progress),
    /// The job with this id is about to run, with these edits made.
    Followed(u32, Vec<Edit>, Meanings),
    /// The job with this id has run. The page is likely to ask for the same cells as last time,
    /// so they come along, and are drawn in the same frame as the report.
    Finished(u32, Report, Option<Box<Foreseen>>),
    /// Follows `Finished`: the job's `[[checks]]` that do not hold.
    Checked(u32, Vec<Diagnostic>),
    Answer(u32, Result<Answer, Diagnostic>),
    Pong(u32),
    /// The light worker cannot do this, and what it says from here on is void.
    NeedsFull,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunRequest {
    pub id: u32,
    /// The pipeline file's text.
    pub pipeline: String,
    /// Which of the pipeline's `[[runs]]` to end on, or how many times to run, from 1.
    pub run: Option<usize>,
    /// The moment of a job that the report and later answers are about.
    pub focus: Focus,
    /// The only files that the pipeline can read, besides its own.
    pub uploads: Vec<Upload>,
    /// As of the last job that was followed.
    pub meanings: Meanings,
    pub following: Following,
    /// Whether the edit is to an exercise's checks, which then do not follow its data.
    pub has_typed_checks: bool,
}

/// What a pipeline's names stand for. The page only keeps it; the engine reads and writes it.
pub type Meanings = serde_bytes::ByteBuf;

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
        source: RowSource,
        rows: Range<usize>,
        columns: Range<usize>,
    },
    Cell(RowSource, Cell),
    /// Of the column with this number.
    Profile(RowSource, usize),
    Find(RowSource, Search),
    /// How many of a table's rows the run changed.
    Changes(RowSource),
    Export(Export),
    /// Gathers every column of the source, so that a benchmark leaves no work undone.
    Gather(RowSource),
    /// The functions of each expression dialect, and from the full worker SQL's too.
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
    /// Of this row, from 0.
    Trace(RowSource, usize),
    /// How a column or a variable got its value on this row.
    TraceCell(RowRef, String),
    /// A moment of the step that gives this output.
    Play(String, Position),
    /// The plan of this step's query.
    Plan(String),
    Excerpt(Subject),
    /// A pane with these options, where the second says what is on show and how much room there is.
    Pane(PaneOptions, PaneOptions),
    /// About an exercise, which may read these uploads. The last run plays no part.
    Teach(Task, Vec<Upload>),
    /// A copy of a workbook with only [these sheets](rowplay_teach::sheets_read).
    Sheets(Upload, Vec<Option<String>>),

    /// A step of this kind that reads `from`, with sensible starting options.
    NewStep {
        pipeline: String,
        kind: String,
        from: Vec<String>,
    },
    /// Likewise a task.
    NewTask {
        pipeline: String,
        kind: String,
    },
}

impl Question {
    /// Whether it waits for the job: a worker that takes over for it has yet to make its rows.
    pub fn needs_rows(&self) -> bool {
        matches!(self, Self::Excerpt(_) | Self::Export(_) | Self::Pane(..))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Window(Window),
    Functions(Vec<Function>),
    Probe(Probed),
    Prompt(Prompted),
    Teach(Done),
    /// `None` if there is no such cell.
    Cell(Option<Whole>),
    Profile(Option<Profile>),
    Find(Finding),
    /// In the order of [`Change::ALL`](rowplay_model::inspect::Change::ALL).
    Changes([usize; 3]),
    Trace(Trace),
    TraceCell(CellTrace),
    Play(Moment),
    Plan(Vec<PlanLine>),
    Excerpt(Excerpt),
    Pane(Pane),
    /// A `Blob` goes with it. `guarded` counts the cells that were kept from running as formulas.
    Export {
        name: String,
        guarded: usize,
        /// Whether it got a byte-order mark that the exact file lacks.
        is_marked: bool,
    },
    /// Their names. A `Blob` goes with it, unless the file is a zip of other files.
    Sheets(Vec<String>),

    Gathered,
    NewStep(Setting),
}

/// Rows that can be looked at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RowSource {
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
    pub source: RowSource,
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

/// The answer to a [`Question::Window`] of these rows and columns, before it is asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Foreseen {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub window: Window,
}

impl Foreseen {
    pub fn into_parts(self) -> (Question, Answer) {
        let question = Question::Window {
            source: self.window.source.clone(),
            rows: self.rows,
            columns: self.columns,
        };
        (question, Answer::Window(self.window))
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
    Csv(RowSource),
    Workbook(RowSource),
    /// Tab-separated text, for the clipboard.
    Cells(RowSource),
    /// One of the files that the pipeline writes.
    File(String),
    /// Those that this step writes, or all of them; several come as a zip.
    Files(Option<String>),
}
