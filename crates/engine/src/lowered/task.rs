//! What a task is given when it is lowered.

use rowplay_model::OutputRef;
use rowplay_plan::{Definition, Expr, Query, Question, Relation, Select, Source, Statement};

use super::LoweredWorld;
use crate::{Result, options::Options};

/// A loop is lowered before each of its turns, and once more when it ends.
pub struct LowerTask<'a> {
    pub options: &'a Options<'a>,
    pub world: LoweredWorld<'a>,
    /// The name for rows that it defines.
    pub name: &'a str,
    /// How many times what it holds has run.
    pub turn: usize,
    /// What each turn was about, on the pipeline's own data.
    pub turns: &'a [String],
    /// The rows of an output of an earlier flow.
    pub output: &'a dyn Fn(OutputRef) -> Option<Source>,
    pub statements: Vec<Statement>,
    /// For the export's report.
    pub lines: Vec<String>,
}

impl<'a> LowerTask<'a> {
    pub fn option(&self, key: &str) -> Options<'a> {
        self.options.get(key)
    }

    pub fn set(&mut self, variable: &str, value: Expr) {
        let statements = self.world.variables.set(variable, value);
        self.statements.extend(statements);
    }

    /// Names rows, for several statements to read.
    pub fn define(&mut self, query: impl Into<Query>) -> Source {
        let query = query.into();
        let rows = Relation::Defined(self.name.into());
        let rows = Source::new(rows, self.name, query.schema());
        self.statements.push(Statement::Define(Definition {
            name: self.name.into(),
            output: None,
            query,
        }));
        rows
    }

    /// Gives each variable under `into` the value in its place, of a query with one row at most.
    pub fn set_from(&mut self, row: &Select) {
        let pairs = self.option("into").items().zip(&row.columns);
        for (name, column) in pairs.filter(|(name, _)| name.is_set()) {
            let value = row.clone().giving([column.clone()]);
            self.set(name.text(), Expr::subquery(Question::Value, value, vec![]));
        }
    }

    /// What an option's expression comes to. A failure stops the run.
    pub fn value(&self, option: &Options) -> Result<Expr> {
        self.world.value(self.options, option)
    }
}
