//! The contract between a step and the engine: what a step is given, and what it gives back.
//! Nothing here knows of any one kind of step.

mod calls;
mod check;
mod connection;
mod contract;
mod derivation;
mod executed;
mod explanation;
mod identity;
mod lineage;
mod lower;
mod lower_faults;
mod match_counts;
mod pace;
mod playback;
pub mod probe;
mod row_errors;
mod rows;
mod rows_through;
mod run;
mod shape;

pub use calls::{Callable, Calls};
pub use check::{CheckContext, Declared, QueryCache};
pub use connection::{Connection, Connections};
pub use contract::{
    Check, Description, Part, Plan, Registration, StartContext, Takes, Transformation, example_file,
};
pub use derivation::Derivations;
pub use executed::{ExecutedStep, StepResult};
pub use explanation::{CellDerivation, Explain, Explanation};
pub use identity::{ColumnId, Identity};
pub use lineage::{Origin, RowSet, row_set};
pub use lower::{Lower, LowerContext, LoweredOutput, OnError};
pub use match_counts::MatchCounts;
pub use pace::{Pace, pause};
pub use playback::{Playback, Spotlight};
pub use probe::{ProbedRow, Samples};
pub use row_errors::{RowErrors, describe};
pub use rows::{Rows, column};
pub use rows_through::{RowsThroughStep, label, lines_in, numbered, rows as rows_in_words};
pub use run::{Effect, Extras, FileFormat, RunContext};
pub use shape::{ColumnSource, Pick, Shape, SortKey, Strategy};
