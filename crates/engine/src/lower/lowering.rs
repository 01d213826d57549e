//! The script so far, and the world as it leaves it.

use std::{collections::HashMap, rc::Rc};

use rowplay_model::{Diagnostic, Pipeline, Place};
use rowplay_plan::{Block, Counters, Script, Source, Statement, refusal};
use rowplay_table::{Schema, Table};

use super::names::Names;
use crate::{
    Outcome, Playground,
    load::World,
    lowered::{CellPlaces, LoweredVariables, LoweredWorld, Scales},
    sql_lowering::SqlLowering,
};

pub struct Lowering<'a> {
    pub playground: &'a Playground,
    pub pipeline: &'a Pipeline,
    pub sql: &'a dyn SqlLowering,
    pub script: Script,
    pub names: Names,
    pub variables: LoweredVariables,
    pub scales: Scales,
    pub cell_places: CellPlaces,
    /// The types that Rowplay gives each output, by its name in the script.
    pub types: HashMap<Rc<str>, Schema>,
    /// The starting rows of the tables that are filled from files, by those files.
    pub table_files: HashMap<String, Table>,
    pub counters: Counters,
    /// The rows of each output, by `step` or `step:output` in small letters.
    pub outputs: HashMap<String, Source>,
}

/// A point to go back to.
pub struct Bookmark {
    pub blocks: usize,
    pub diagnostics: usize,
    pub variables: LoweredVariables,
    pub counters: Counters,
}

/// The [`LoweredWorld`] of a lowering. It is no method, so that the script can change meanwhile.
macro_rules! world {
    ($lowering:ident, $sample:expr) => {
        crate::lowered::LoweredWorld {
            sample: $sample,
            variables: &$lowering.variables,
            scales: &$lowering.scales,
            cell_places: &$lowering.cell_places,
            counters: &$lowering.counters,
            sql: $lowering.sql,
        }
    };
}
pub(super) use world;

impl<'a> Lowering<'a> {
    pub fn new(
        playground: &'a Playground,
        pipeline: &'a Pipeline,
        sql: &'a dyn SqlLowering,
        runs: &[Outcome],
    ) -> Lowering<'a> {
        let of_tasks = runs
            .iter()
            .flat_map(|it| &it.log.tasks)
            .map(|it| &it.moment);
        let moments = runs.iter().map(|it| &it.end).chain(of_tasks);
        let versions = moments.flat_map(|it| it.before.iter().chain(&it.after));
        let tables = versions.flat_map(|(_, it)| it.database.table_names().unwrap_or_default());
        Lowering {
            playground,
            pipeline,
            sql,
            script: Script::default(),
            names: Names::avoiding(tables),
            variables: LoweredVariables::default(),
            scales: Scales::default(),
            cell_places: CellPlaces::default(),
            types: HashMap::new(),
            table_files: HashMap::new(),
            counters: Counters::default(),
            outputs: HashMap::new(),
        }
    }

    /// To start again, with what has been learnt.
    pub fn anew(self) -> Lowering<'a> {
        Lowering {
            script: Script::default(),
            variables: self.variables.anew(),
            counters: Counters::default(),
            outputs: HashMap::new(),
            ..self
        }
    }

    pub fn world<'w>(&'w self, sample: &'w World) -> LoweredWorld<'w> {
        world!(self, sample)
    }

    /// Adds a block, after the guards that its statements rest on.
    pub fn add(&mut self, place: &Place, title: &str, note: &str, statements: Vec<Statement>) {
        self.script.blocks.push(Block {
            place: place.clone(),
            title: title.into(),
            note: note.into(),
            statements,
        });
        self.guard_last_block();
    }

    pub fn guard_last_block(&mut self) {
        let (guards, lines): (Vec<_>, Vec<_>) = self.variables.take_guards().into_iter().unzip();
        if let Some(block) = self.script.blocks.last_mut() {
            block.statements.splice(..0, guards);
            let place = block.place.clone();
            lines.into_iter().for_each(|it| self.report(&place, it));
        }
    }

    pub fn report(&mut self, place: &Place, line: String) {
        let line = Diagnostic::warning(line).at(place);
        self.script.diagnostics.push(line);
    }

    pub fn refuse(&mut self, place: &Place, name: &str, cause: Diagnostic) {
        self.variables.take_guards();
        self.script.diagnostics.push(refusal(name, place, cause));
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark {
            blocks: self.script.blocks.len(),
            diagnostics: self.script.diagnostics.len(),
            variables: self.variables.clone(),
            counters: self.counters.clone(),
        }
    }

    /// Gives the blocks that were added since, or the first refusal.
    pub fn go_back(&mut self, to: Bookmark) -> Result<Vec<Block>, Diagnostic> {
        self.variables.go_back(to.variables);
        self.counters = to.counters;
        let blocks = self.script.blocks.split_off(to.blocks);
        let mut said = self.script.diagnostics.drain(to.diagnostics..);
        said.find(Diagnostic::is_error).map_or(Ok(blocks), Err)
    }
}
