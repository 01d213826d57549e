//! What a run tells the page: everything but the rows.

use std::fmt;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::{
    Diagnostic, Edit, OutputRef, SqlDialect,
    job::{TaskReport, VariableReport},
    names,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// One for each step of the pipeline, in file order.
    pub steps: Vec<StepReport>,
    /// One for each task, in file order.
    pub tasks: Vec<TaskReport>,
    /// As the run, or the task in [focus](crate::job::Focus), left them.
    pub variables: Vec<VariableReport>,
    /// The files that the pipeline reads.
    pub files: Vec<FileReport>,
    /// The files that this run and those before it wrote.
    pub written: Vec<WrittenFile>,
    /// Edits that set the encodings that were guessed, so that every region reads the files alike.
    pub guesses: Vec<Edit>,
    /// As the run, or the task in focus, left them.
    pub databases: Vec<DatabaseReport>,
    /// Errors first.
    pub diagnostics: Vec<Diagnostic>,
    /// The names of the pipeline's `[[runs]]`.
    pub run_names: Vec<String>,
    /// Which run this is, from 1.
    pub run: usize,
    /// The time on its clock, and that time a day later, as a pipeline file has them.
    pub now: String,
    pub tomorrow: String,
    pub ms: f64,
}

impl Report {
    /// Whether there was an error.
    pub fn failed(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The name of a run, counted from 1.
    pub fn run_name(&self, run: usize) -> String {
        let name = self.run_names.get(run.wrapping_sub(1)).cloned();
        name.unwrap_or_else(|| format!("run {run}"))
    }

    pub fn database(&self, name: &str) -> Option<&DatabaseReport> {
        self.databases.iter().find(|it| names::same(&it.name, name))
    }

    /// Edits that set each database's dialect, so that other SQL cannot change it.
    pub fn dialect_edits(&self) -> impl Iterator<Item = Edit> {
        self.databases.iter().map(|it| it.dialect.set_on(&it.name))
    }

    pub fn step(&self, name: &str) -> Option<&StepReport> {
        self.steps.iter().find(|step| names::same(&step.name, name))
    }

    pub fn task(&self, name: &str) -> Option<&TaskReport> {
        self.tasks.iter().find(|task| names::same(&task.name, name))
    }

    pub fn output(&self, output: OutputRef) -> Option<&OutputReport> {
        let mut outputs = self.step(output.step)?.outputs.iter();
        outputs.find(|known| names::same(&known.name, output.output))
    }
}

/// How far a run has got.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The step or the task that is at work. `None` while databases are built.
    pub step: Option<String>,
    /// How many steps have run, and how many there are.
    pub steps: (usize, usize),
    /// For a step that works row by row, how many rows it has done, and how many it has.
    pub rows: Option<(usize, usize)>,
}

impl Progress {
    /// From 0 to 1, counting every step alike.
    pub fn fraction(&self) -> f64 {
        let share = |(done, all): (usize, usize)| done as f64 / all.max(1) as f64;
        let (done, all) = self.steps;
        (done as f64 + self.rows.map_or(0.0, share)) / all.max(1) as f64
    }
}

/// `Load: 12,000 of 50,000 rows`.
impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.step.as_deref().unwrap_or("Building the databases"))?;
        match self.rows {
            Some((done, all)) => write!(
                f,
                ": {} of {}",
                names::grouped(done),
                names::count(all, "row")
            ),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StepReport {
    pub name: String,
    pub kind: String,
    pub state: StepState,
    /// A few words for the canvas: `DEPTNO ↑`.
    pub summary: String,
    /// The main output (if it has one), further ones, then `errors` (if a row can fail).
    /// A step that could not be checked still lists their names, without columns.
    pub outputs: Vec<OutputReport>,
    /// The columns for pickers of [`Columns::Offered`](crate::form::Columns::Offered).
    pub offered: Vec<ColumnReport>,
    /// What the step worked out for options that were left unset, or for ports, by the option's
    /// key or the port's name: `("delimiter", ";")`, `("OLD_DEPTNO", "integer")`.
    pub found: Vec<(String, String)>,
    /// The keys of the options [on demand](crate::form::Field::is_on_demand) that matter to it.
    pub demands: Vec<String>,
    /// What comes of some options as they stand, by their keys: `Left out: COMM.`
    /// The one without a key is about its rows: see [`StepReport::matches`].
    pub remarks: Vec<(String, String)>,
    /// The file that it reads, and how.
    pub reads: Option<FileSample>,
    /// The names of the files that it writes.
    pub writes: Vec<String>,
    /// The database that it changes. Such steps run in the order of `turn`.
    pub changes: Option<String>,
    /// The table that it creates or could use, because that database has none of the name.
    pub creates: Option<TableReport>,
    /// Whether it runs one query, whose plan can be shown.
    pub has_plan: bool,
    /// In a sub-flow, the step whose call this is about.
    pub call: Option<String>,
    /// Its place in the order in which steps run.
    pub turn: usize,
    pub counts: Counts,
    /// Whether its rows were kept from an earlier run.
    pub cached: bool,
    pub ms: f64,
}

impl StepReport {
    /// For a join or a lookup that has run: `2 of 5 rows found no match`.
    pub fn matches(&self) -> Option<&str> {
        let found = self.remarks.iter().find(|(key, _)| key.is_empty());
        found
            .filter(|_| self.state == StepState::Done)
            .map(|(_, it)| &**it)
    }

    /// Whether its options are sound. If it has failed even so, that was on its rows.
    pub fn was_checked(&self) -> bool {
        self.outputs.iter().any(|output| !output.columns.is_empty())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StepState {
    /// A step before it has an error.
    #[default]
    Waiting,
    Failed,
    Done,
}

/// A step's line of the summary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub rows_in: usize,
    /// On its main output; on all of them, if it has no main one.
    pub rows_out: usize,
    /// Statements run for rows.
    pub queries: usize,
    /// Database rows inserted, updated or deleted.
    pub changed: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OutputReport {
    /// Empty for the main output.
    pub name: String,
    pub columns: Rc<Vec<ColumnReport>>,
    /// `None` unless the step ran.
    pub rows: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ColumnReport {
    pub name: String,
    pub ty: String,
    pub is_number: bool,
    /// Whether the step added it or changed its values.
    pub is_new: bool,
    /// `Some(descending)` if the rows are known to be sorted by it.
    pub sorted: Option<bool>,
}

/// The start of a file as it was saved, to show beside what was read from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileSample {
    pub file: String,
    pub first_lines: Vec<String>,
    /// Lines that hold no row and are not the header, counted from 1. Only the first are listed.
    pub skipped_lines: Vec<usize>,
    pub skipped: usize,
    /// A workbook's sheets.
    pub sheets: Vec<String>,
    /// Only for text in a legacy encoding, whose bytes do not say which.
    pub encoding: Option<LegacyEncoding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LegacyEncoding {
    /// Whether no option set it.
    pub is_guessed: bool,
    pub used: Decoded,
    /// Other plausible encodings, in which the word reads otherwise.
    pub others: Vec<Decoded>,
}

/// A word of a file, as one encoding has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decoded {
    pub encoding: String,
    pub word: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrittenFile {
    /// As its step has it; with the folder `run-1/` in front if a later run followed.
    pub name: String,
    pub step: String,
    /// The last that wrote to it, counted from 1.
    pub run: usize,
    pub rows: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileReport {
    pub name: String,
    pub source: FileSource,
    /// As it was read; for a missing file, those that a link asked for.
    pub columns: Vec<String>,
    pub rows: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileSource {
    #[default]
    Missing,
    /// Under the pipeline's `[files]`.
    Inline,
    /// An upload, or a file on disk.
    Given,
    /// By an earlier task.
    Written,
    /// It is missing, and made-up rows stand in.
    MadeUp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DatabaseReport {
    pub name: String,
    /// As it was set, or else detected.
    pub dialect: SqlDialect,
    pub tables: Vec<TableReport>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TableReport {
    pub name: String,
    pub columns: Vec<ColumnReport>,
    pub rows: usize,
}
