//! Loads, checks and runs pipelines.
//!
//! Follow KING through the first scenario. *Loading* reads `emp.csv` into a table, once: the
//! [`Playground`] keeps it while the file and its options stay the same. *Checking* visits each
//! step after its inputs, and turns its options into a typed plan and the shapes of its outputs;
//! no row moves. *Running* hands each plan its input tables. The union stacks KING's row above
//! the departments. The sort computes only an index, in which row 3 is input row 9, and that
//! index is also the row's [`Origin`]. The expression gathers the four columns that it reads and
//! shares the rest. The filter makes another index, and the page then asks the [`Outcome`] for the
//! few cells that it shows.
//!
//! Nothing here touches a file, a clock or a browser: they are handed in.

mod check;
mod compare;
pub mod database;
mod graph;
pub mod inspect;
mod keys;
mod lineage;
mod load;
mod memo;
mod options;
mod order;
mod outcome;
mod pass;
mod playground;
mod probe;
mod prompt;
mod run;
mod shape;
mod sql_help;
mod sql_text;
mod step;
mod steps;
mod teach;
mod trace;
mod verify;

pub use lineage::Origin;
pub use load::Files;
pub use outcome::Outcome;
pub use playground::{Drivers, Playground, Request, Watcher, block_on};
pub use probe::functions;
pub use sql_help::sql_functions;
pub use steps::{catalog, terms};
pub use teach::expected_rows;

type Result<T, E = rowplay_model::Diagnostic> = std::result::Result<T, E>;
