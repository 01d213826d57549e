//! What the page and the engine share: the pipeline document and its edits, links, diagnostics,
//! the forms of steps, and the report of a run.

pub mod assist;
pub mod checks;
mod diagnostic;
mod edit;
pub mod form;
pub mod inspect;
pub mod job;
pub mod link;
pub mod names;
pub mod pane;
pub mod pattern;
mod pipeline;
pub mod report;
mod setting;
pub mod sort;
mod sql_dialect;
pub mod trace;

pub use diagnostic::{Details, Diagnostic, Fix, Severity};
pub use edit::{Edit, Following};
pub use pipeline::{Dialect, FileEntry, Link, On, OutputRef, Pipeline, References, Step, Task};
pub use setting::{Key, Place, Setting, Span};
pub use sql_dialect::SqlDialect;
