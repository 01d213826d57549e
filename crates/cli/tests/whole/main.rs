//! Tests of the whole: the engine with its databases, and the command.

mod absences;
mod against_sqlite;
mod caching;
mod changes;
mod checks;
mod classes;
mod collations;
mod column_lineage;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod dialects;
mod excerpts;
mod explaining;
mod files;
mod importing;
mod jobs;
mod limits;
mod mapping;
mod marking;
mod mistakes;
mod near_misses;
mod panes;
mod playing;
mod probes;
mod queries;
mod reference;
mod renaming;
mod step_sql;
mod stored;
mod teaching;
mod tracing;
mod triggers;
mod warehouse;

use common::{Bench, lines, output, pipeline, project_root};
