//! Prints a pipeline's [plan](rowplay_plan) as code for other engines.
//!
//! `sql` prints queries in the SQL of DuckDB or of Spark. Each target's module puts them into files.

// Each module uses only those above it.
mod project;

mod order;

mod sql;

mod versions;

mod dbt;
mod duckdb;
mod spark;

mod part;

pub mod mapping;

pub use part::sql_of;
pub use project::Project;
use rowplay_model::Diagnostic;
use rowplay_plan::Script;

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    DuckDb,
    Spark,
    Dbt,
}

/// The code and its data, or an error for each step that would not give the same rows there.
pub fn export(script: &Script, target: Target) -> Result<Project, Vec<Diagnostic>> {
    let mut project = Project::new(script);
    match target {
        Target::DuckDb => duckdb::print(script, &mut project),
        Target::Spark => spark::print(script, &mut project),
        Target::Dbt => dbt::print(script, &mut project),
    }
    project.checked()
}
