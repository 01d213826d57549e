//! What a database can say of where its rows, and a query's, came from.

use std::{fmt::Debug, rc::Rc};

use rowplay_model::{
    Diagnostic,
    job::Turn,
    report::Report,
    trace::{Fate, PlanLine, Sentence},
};
use rowplay_table::{RowIndex, Table};

/// What is read from a database.
#[derive(Clone, Debug)]
pub enum Reading {
    /// A table or a view, whole.
    Table(String),
    Query(String),
}

/// How the rows of a [`Reading`] relate to those of the tables. It costs nothing until it is first
/// asked, and then runs the query again, once.
///
/// A table goes by its place in [`Database::table_names`](crate::database::Database::table_names).
/// Rows are ascending, and a table's are numbered as they are read. If the query cannot be traced,
/// any row may be behind a result, and none is followed to one.
pub trait Lineage: Debug {
    /// The table's rows behind these results. Those that a subquery only consults are not.
    fn back(&self, table: usize, results: &[u32]) -> Vec<u32>;

    /// The results that these rows of the table are behind.
    fn forward(&self, table: usize, rows: &[u32]) -> Vec<u32>;

    /// Whether these rows reach the result only as members of groups.
    fn are_grouped(&self, table: usize, rows: &[u32]) -> bool;

    /// Whether a result could not be made without each of the rows behind it. A group's often could.
    fn needs_every_source(&self) -> bool;

    /// The rows behind these results, in words: `from row 3 of EMP and row 2 of DEPT`.
    fn sources(&self, results: &[u32]) -> String;

    /// What became of a row that is behind no result: a verb, its fate, and why.
    fn loss(&self, table: usize, row: u32) -> (&'static str, Fate, String);

    fn cell(&self, result: u32, column: usize) -> Option<CellSource>;

    /// What wrote the rows behind these results, table by table and the earliest first, as seen
    /// from the run of this report.
    fn history(&self, results: &[u32], report: &Report) -> Vec<Writing>;

    /// The results that stem from the writes that `wrote` picks, given a step and its row.
    fn written_by(&self, wrote: &dyn Fn(&Author, u32) -> bool) -> Vec<u32>;

    /// The place and the rows of the table that is listed under this name.
    fn table(&self, name: &str) -> Option<(usize, Table)>;

    fn plan(&self) -> Result<Vec<PlanLine>, Diagnostic>;
}

pub enum CellSource {
    /// It is a copy of a table's cell.
    Copied {
        table: usize,
        row: usize,
        column: usize,
    },
    /// `SAL * 12 is 800 * 12`.
    Worked(String),
}

/// One author's inserts or updates.
pub struct Writing {
    /// It names a row if a step of this run wrote them.
    pub sentence: Sentence,
    /// All those rows of the step's main output.
    pub rows: Vec<u32>,
}

/// What writes to a database.
#[derive(Debug)]
pub struct Author {
    /// From 0.
    pub run: usize,
    pub turns: Vec<Turn>,
    pub kind: AuthorKind,
}

#[derive(Debug)]
pub enum AuthorKind {
    /// With the line of each of its rows, and the files that those are counted through.
    File(String, RowIndex, Vec<rowplay_table::read::Part>),
    /// `setup`, `before` or `after`, with its text.
    Script(&'static str, Rc<str>),
    Step(String),
    /// A SQL task, with its text.
    Task(String, Rc<str>),
}

/// Where a column gets its values.
#[derive(Clone, Debug)]
pub struct Derivation {
    /// `None` for a plain copy.
    pub rule: Option<String>,
    pub sources: Vec<Source>,
    /// Whether its values are those of its sources, but perhaps for their type.
    pub is_verbatim: bool,
}

#[derive(Clone, Debug)]
pub enum Source {
    /// A step's input, and its column.
    Input(usize, usize),
    /// A table, as its database lists it, and its column.
    Stored(String, String),
    /// What calls to the lookup of this name give.
    Called(String),
}

impl Derivation {
    pub fn copy(input: usize, column: usize) -> Derivation {
        Derivation::copy_of(vec![Source::Input(input, column)])
    }

    /// Of any one of these.
    pub fn copy_of(sources: Vec<Source>) -> Derivation {
        Derivation {
            rule: None,
            sources,
            is_verbatim: true,
        }
    }

    /// From these columns of one input.
    pub fn of(rule: String, input: usize, columns: impl IntoIterator<Item = usize>) -> Derivation {
        let sources = columns.into_iter().map(|it| Source::Input(input, it));
        Derivation::new(rule, sources.collect())
    }

    pub fn new(rule: String, sources: Vec<Source>) -> Derivation {
        Derivation {
            rule: Some(rule),
            sources,
            is_verbatim: false,
        }
    }

    pub fn verbatim(self) -> Derivation {
        Derivation {
            is_verbatim: true,
            ..self
        }
    }
}

/// What a statement or a step does with columns. A table is named as its database lists it.
#[derive(Debug)]
pub enum ColumnFlow {
    Emptied(String),
    Written(String, Vec<(String, Derivation)>),
    Selected(Vec<(String, Derivation)>),
}

impl ColumnFlow {
    pub fn columns(&mut self) -> &mut [(String, Derivation)] {
        match self {
            ColumnFlow::Emptied(_) => &mut [],
            ColumnFlow::Written(_, columns) | ColumnFlow::Selected(columns) => columns,
        }
    }
}
