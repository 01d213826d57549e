//! Which row is being explained, and whether its step is being played.

use rowplay_model::{OutputRef, inspect::Cell, names, pane::PaneOptions, trace::RowRef};
use rowplay_protocol::RowSource;

use super::{GridAction, SourceChoice, Tab, ViewAction, ViewHandler, VisibleRows};

#[derive(Clone, Debug, Default)]
pub struct Explaining {
    /// Whether the user has put explanations away.
    pub is_hidden: bool,
    pub is_playing: bool,
    /// Whether a query's plan stands in place of the explanation.
    pub shows_plan: bool,
    /// A variable that the user followed to this row. It has no column to be current.
    variable: Option<(RowRef, String)>,
}

impl VisibleRows<'_> {
    /// The current row, if explanations are wanted. A table's deleted rows have none.
    pub fn explained(&self) -> Option<(SourceChoice, usize)> {
        let (_, choice) = self
            .in_grid()
            .filter(|_| !self.view.explaining.is_hidden && !self.has_pane())?;
        let row = self.current_row().filter(|row| Some(*row) < choice.rows)?;
        Some((choice, row))
    }

    /// Whether a pane is open, and this tab has a place for it.
    pub fn has_pane(&self) -> bool {
        match self.view.pane.kind() {
            "" => false,
            "chart" => self.in_grid().is_some(),
            _ => matches!(self.view.tab, Tab::Output | Tab::Input | Tab::Database),
        }
    }

    /// The options, with the `output` or the `table` that is on show.
    pub fn pinned(&self, mut options: PaneOptions) -> PaneOptions {
        let shown = self
            .in_grid()
            .map(|(_, it)| it)
            .or(self.choice_in(self.view.tab));
        match shown.map(|it| it.source) {
            Some(RowSource::Output(output)) => options.set("output", &output),
            Some(RowSource::Table { database, table }) => {
                options.set("table", &format!("{database}.{table}"))
            }
            None => {}
        }
        options
    }

    /// Has a pane that lights a way stay with these rows, while the user looks along that way.
    pub fn anchored(&self, options: PaneOptions) -> PaneOptions {
        match options.kind() {
            "lineage" | "missing" => self.pinned(options),
            _ => options,
        }
    }

    /// The current row, if it is a step's and is explained.
    pub fn explained_row(&self) -> Option<RowRef> {
        let (choice, row) = self.explained()?;
        let RowSource::Output(output) = choice.source else {
            return None;
        };
        Some(RowRef { output, row })
    }

    /// The column or variable whose value on that row is explained.
    pub fn explained_name(&self) -> Option<String> {
        let at = self.explained_row()?;
        let columns = &self
            .results
            .report
            .output(OutputRef::parse(&at.output))?
            .columns;
        match (self.current_column(), &self.view.explaining.variable) {
            (Some(column), _) => Some(columns.get(column)?.name.clone()),
            (None, Some((row, name))) if *row == at => Some(name.clone()),
            (None, _) => None,
        }
    }
}

impl ViewHandler<'_> {
    pub(super) fn show_pane(&mut self, options: PaneOptions) {
        let view = &mut *self.view;
        if !options.0.is_empty() {
            (
                view.explaining.is_playing,
                view.explaining.shows_plan,
                view.grid_cursor.is_detailed,
            ) = (false, false, false);
            view.shows_sql = false;
        }
        if options.kind() == "diagram" {
            view.tab = Tab::Database;
        }
        view.pane = options;
    }

    /// Selects a row's step and the row, and in it a column or a variable.
    pub(super) fn follow(&mut self, at: RowRef, name: Option<String>) {
        let output = self.results.report.output(OutputRef::parse(&at.output));
        let mut columns = output.iter().flat_map(|output| &*output.columns);
        let column = name
            .as_ref()
            .and_then(|name| columns.position(|it| names::same(&it.name, name)));
        let row = at.row;
        self.handle(ViewAction::SelectOutput(at.output.clone()));
        self.handle_grid(column.map_or(GridAction::Row(row), |column| {
            GridAction::At(Cell { row, column })
        }));
        self.view.explaining = Explaining {
            variable: name.filter(|_| column.is_none()).map(|name| (at, name)),
            ..Explaining::default()
        };
    }
}
