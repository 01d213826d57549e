//! Loads, checks and runs pipelines.
//!
//! Follow KING through the first scenario. *Loading* reads `emp.csv` into a table, once: the
//! [`Playground`] keeps it while the file and its options stay the same. *Checking* visits each
//! step after its inputs, and turns its options into a typed plan and the shapes of its outputs.
//! Only sources have rows by then, since a file's or a query's types come from its rows. *Running*
//! hands each plan its input tables. The union stacks KING's row above the departments. The sort
//! computes only an index, in which row 3 is input row 9, and that index is also the row's
//! [`Origin`]. The expression gathers the four columns that it reads and shares the rest. The
//! filter makes another index, and the page then asks the [`Outcome`] for the few cells that it
//! shows.
//!
//! Nothing here touches a file, a clock or a browser: they are handed in.

// Each module uses only those above it.
mod cache;

pub mod near_miss;

pub mod provenance;

pub mod database;

pub mod options;

mod sql_dialect;
pub mod sql_lowering;
mod sql_text;

mod load;

mod lowered;

mod step;

mod steps;

mod flow;

mod task;

mod tasks;

mod job;

mod lower;

pub mod checks;

mod edit;

pub mod explain;

pub use edit::Meanings;
pub use explain::functions;
pub use flow::Watcher;
pub use job::{
    COUNTS, Drivers, FormatExtension, LateJobs, Listing, Outcome, OutputFile, Playground, block_on,
    validate_check,
};
pub use load::{Files, RunInputs};
pub use step::{FileFormat, Origin, lines_in, numbered, row_set};
pub use steps::{LateSteps, catalog, declaration as kind_of_step, kinds as kinds_of_step};
pub use tasks::{catalog as task_catalog, declaration as kind_of_task};

type Result<T, E = rowplay_model::Diagnostic> = std::result::Result<T, E>;
pub use rowplay_expr::LoadDialect;
