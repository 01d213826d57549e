//! The world as the statements so far leave it, while a pipeline is lowered for export.

mod database;
mod expressions;
mod places;
mod sql;
mod task;
mod variables;

pub use database::{LoweredDatabase, Scales};
pub use expressions::Surroundings;
pub use places::{CellPlaces, own_places};
use rowplay_model::names;
use rowplay_plan::{Counters, Expr};
pub use sql::Parameters;
pub use task::LowerTask;
pub use variables::LoweredVariables;

use crate::{Result, load::World, options::Options, sql_lowering::SqlLowering};

#[derive(Clone, Copy)]
pub struct LoweredWorld<'a> {
    /// As it was on the pipeline's own data. Only names and types may be taken from it.
    pub sample: &'a World<'a>,
    pub variables: &'a LoweredVariables,
    pub scales: &'a Scales,
    pub cell_places: &'a CellPlaces,
    pub counters: &'a Counters,
    pub sql: &'a dyn SqlLowering,
}

impl<'a> LoweredWorld<'a> {
    /// The database that a `connection` option names.
    pub fn database(self, option: &Options) -> Result<LoweredDatabase<'a>> {
        let (name, version) = self.sample.database(option)?;
        Ok(LoweredDatabase::new(self, &name, version.database))
    }

    /// The value that a declared variable has here.
    pub fn variable(self, name: &str) -> Option<Expr> {
        self.variables.get(name)
    }

    /// The time of the run.
    pub fn now(self) -> Expr {
        self.variables.time(false)
    }

    /// For code that has the value that a variable had in the sample written into it.
    pub fn fix(self, name: &str) {
        let mut all = self.sample.variables.owned().into_iter();
        if let Some((name, value)) = all.find(|(own, _)| names::same(own, name)) {
            self.variables.fix(&name, value);
        }
    }

    /// The same, for each `${name}` in a text.
    pub fn fix_those_in(self, text: &str) {
        let marks = text.split("${").skip(1).filter_map(|it| it.split_once('}'));
        marks.for_each(|(name, _)| self.fix(name));
    }
}
