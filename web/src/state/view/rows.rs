//! Which rows the panel under the canvas offers, and which it shows.

use rowplay_model::{OutputRef, report::ColumnReport};
use rowplay_protocol::RowSource;

use super::{Tab, ViewState};
use crate::state::{
    document::{Document, Selection},
    results::Results,
};

/// One set of rows that a tab offers.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceChoice {
    pub source: RowSource,
    pub label: String,
    /// `None` if there are none to show, as after an error.
    pub rows: Option<usize>,
}

/// The view, with what it takes to tell which rows that comes to.
#[derive(Clone, Copy)]
pub struct VisibleRows<'a> {
    pub view: &'a ViewState,
    pub document: &'a Document,
    pub results: &'a Results,
}

impl<'a> VisibleRows<'a> {
    pub fn choices(&self, tab: Tab) -> Vec<SourceChoice> {
        let output = |output: OutputRef, label: String| SourceChoice {
            source: RowSource::Output(output.to_string()),
            label,
            rows: self.results.row_count(output),
        };
        let inputs = |name: &str| {
            let step = self.document.pipeline().step(name);
            step.into_iter().flat_map(|step| step.from())
        };
        let input = |input: OutputRef| output(input, input.to_string());
        match (tab, self.document.selection()) {
            (Tab::Output, Selection::Step(step)) => {
                let outputs = self.results.report.step(step).into_iter();
                let names = outputs.flat_map(|step| &step.outputs).map(|o| &o.name);
                let choice = |name: &String| {
                    let label = if name.is_empty() { "main" } else { name };
                    output(OutputRef { step, output: name }, label.into())
                };
                let mut choices: Vec<SourceChoice> = names.map(choice).collect();
                // Most steps have an output for errors, and most of those are empty.
                let errors = OutputRef {
                    step,
                    output: OutputRef::ERRORS,
                };
                let errors = RowSource::Output(errors.to_string());
                if self.view.chosen_source.as_ref() != Some(&errors) {
                    choices.retain(|choice| choice.source != errors || choice.rows > Some(0));
                }
                choices
            }
            (Tab::Input, Selection::Step(step)) => {
                let connected = inputs(step).filter(|input| !input.step.is_empty());
                connected.map(input).collect()
            }
            (Tab::Output, Selection::Wire(step, index)) => {
                inputs(step).nth(*index).map(input).into_iter().collect()
            }
            (Tab::Database, _) => self.tables(),
            _ => Vec::new(),
        }
    }

    /// The tab's choice that the user made, or else its first.
    pub fn choice_in(&self, tab: Tab) -> Option<SourceChoice> {
        let choices = self.choices(tab);
        let is_chosen =
            |choice: &SourceChoice| Some(&choice.source) == self.view.chosen_source.as_ref();
        let index = choices.iter().position(is_chosen).unwrap_or(0);
        choices.into_iter().nth(index)
    }

    /// The rows in the grid, and the tab that they belong to. A broken step still shows the rows
    /// that its options are about.
    pub fn in_grid(&self) -> Option<(Tab, SourceChoice)> {
        let of = |tab| {
            Some((
                tab,
                self.choice_in(tab).filter(|choice| choice.rows.is_some())?,
            ))
        };
        of(self.view.tab).or_else(|| of(Tab::Input).filter(|_| self.view.tab == Tab::Output))
    }

    pub fn columns_of(&self, source: &RowSource) -> &'a [ColumnReport] {
        let columns = match source {
            RowSource::Output(output) => {
                let output = self.results.report.output(OutputRef::parse(output));
                output.map(|output| &*output.columns)
            }
            RowSource::Table { database, table } => {
                let databases = self.results.report.databases.iter();
                let mut tables = databases
                    .filter(|it| it.name == *database)
                    .flat_map(|it| &it.tables);
                tables
                    .find(|it| it.name == *table)
                    .map(|table| &table.columns)
            }
        };
        columns.map_or(&[], Vec::as_slice)
    }

    /// The current row among the rows on show, from 0. It outlasts an edit, unless that leaves
    /// too few rows.
    pub fn current_row(&self) -> Option<usize> {
        let (_, row) = self.view.row.filter(|(tab, _)| *tab == self.view.tab)?;
        let rows = self.choice_in(self.view.tab).and_then(|choice| choice.rows);
        // A table's deleted rows come after those that it has.
        (self.view.tab == Tab::Database || rows.is_none_or(|rows| row < rows)).then_some(row)
    }

    fn tables(&self) -> Vec<SourceChoice> {
        let databases = &self.results.report.databases;
        let mut choices = Vec::new();
        for database in databases {
            choices.extend(database.tables.iter().map(|table| SourceChoice {
                source: RowSource::Table {
                    database: database.name.clone(),
                    table: table.name.clone(),
                },
                label: match databases.len() {
                    1 => table.name.clone(),
                    _ => format!("{}.{}", database.name, table.name),
                },
                rows: self.results.halted.is_none().then_some(table.rows),
            }));
        }
        choices
    }
}
