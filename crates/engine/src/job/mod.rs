//! A whole pipeline: its tasks, its `[[runs]]`, the SQL around each, and what they leave.

mod changes;
mod dialects;
mod focus;
mod format;
mod graph;
mod late;
mod links;
mod listing;
mod log;
mod outcome;
mod output_file;
mod playground;
mod rehearsal;
mod run;
mod runner;
mod subflows;
mod tasks;
mod written;

pub use changes::Changes;
pub use format::{COUNTS, FormatExtension, validate_check};
pub(crate) use graph::{Job, TaskNode};
pub use late::LateJobs;
pub(crate) use late::{Boxed, Visitor};
pub use listing::Listing;
#[cfg(test)]
pub(crate) use listing::table_of;
pub(crate) use log::{Log, TaskRun};
pub use outcome::Outcome;
pub use output_file::OutputFile;
pub(crate) use playground::within_limits;
pub use playground::{Drivers, Playground, block_on};
