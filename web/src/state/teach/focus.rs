//! What a stop looks at: noting it from the view, and bringing the view to it.

use rowplay_model::{inspect::Cell, names};
use rowplay_protocol::RowSource;
use rowplay_teach::{Focus, Lesson, Try};

use super::TeachHandler;
use crate::state::{
    document::Selection,
    results::Status,
    view::{GridAction, Tab, ViewAction, VisibleRows},
};

/// What the user is looking at.
pub fn focus_on(rows: VisibleRows) -> Focus {
    let tab = match rows.view.tab {
        Tab::Problems | Tab::Import | Tab::Text => Tab::Output,
        tab => tab,
    };
    let (document, task) = (rows.document, rows.document.task_in_hand());
    let turn = task.and_then(|it| document.turn(document.pipeline().loop_around(it)?.name()));
    // A step's rows are the same after any task.
    let task = task.filter(|_| tab == Tab::Database || document.selected_step().is_none());
    let mut focus = Focus {
        run: document.run,
        task: task.map(|it| it.name().into()),
        turn: turn.map(|it| it + 1),
        ..Focus::default()
    };
    // A stop names its rows itself.
    let pane = rows
        .view
        .pane
        .0
        .iter()
        .filter(|(key, _)| rows.has_pane() && key != "output" && key != "table");
    focus.pane.0.extend(pane.cloned());
    match rows.choice_in(tab) {
        Some(choice) if tab == Tab::Database => focus.table = Some(choice.label),
        Some(choice) => {
            if let RowSource::Output(output) = choice.source {
                focus.output = Some(output);
            }
        }
        None => focus.output = rows.document.selected_step().map(|step| step.name().into()),
    }
    if let Some(row) = rows.current_row() {
        let (names, column) = (column_names(rows), rows.current_column());
        focus.row = Some(row + 1);
        focus.column = column.and_then(|it| names.get(it)).map(|&it| it.into());
    }
    focus
}

fn column_names(rows: VisibleRows<'_>) -> Vec<&str> {
    let choice = rows.choice_in(rows.view.tab);
    let columns = choice.map_or(&[][..], |choice| rows.columns_of(&choice.source));
    columns.iter().map(|column| &*column.name).collect()
}

impl TeachHandler<'_> {
    /// Starts to show the stop. [`TeachHandler::show_pending_focus`] does the rest.
    pub(super) fn go_to_stop(&mut self) {
        let Some(stop) = self.stop() else { return };
        let is_tried = Lesson::of(self.pipeline()).and_then(Lesson::tried) == Some(stop.index);
        let to_try = stop.to_try().filter(|_| is_tried);
        let focus = to_try.map_or(stop.focus(), Try::focus);
        if focus.run != self.page.document.run {
            self.page.document.choose_run(focus.run);
        }
        self.page.document.turns = focus.moment(self.pipeline()).turns;
        if let Some(output) = &focus.output {
            self.page.handle(ViewAction::SelectOutput(output.clone()));
        } else if self.pipeline().is_job() {
            self.page.handle(ViewAction::Open(String::new()));
            self.page.handle(ViewAction::Select(
                focus.task.clone().map(Selection::Task).unwrap_or_default(),
            ));
            self.page.handle(ViewAction::ShowTab(Tab::Output));
        }
        self.page.handle(ViewAction::SelectRow(None));
        self.page.view.pane.0.clear();
        self.teaching.pending_focus = Some(focus);
    }

    /// Picks out the table, the row and the cell of a stop, if the run has finished.
    pub fn show_pending_focus(&mut self) {
        let is_done = self.page.results.status() == Status::Done;
        let Some(focus) = self.teaching.pending_focus.take_if(|_| is_done) else {
            return;
        };
        let (tab, name) = match (&focus.output, &focus.table) {
            (Some(output), _) => (Tab::Output, output),
            (None, Some(table)) => (Tab::Database, table),
            (None, None) => return self.page.handle(ViewAction::ShowPane(focus.pane)),
        };
        // The file may spell a name in another case, and a table with or without its database.
        let is_meant = |source: &RowSource| match source {
            RowSource::Output(output) => names::same(output, name),
            RowSource::Table { database, table } => {
                names::same(table, name) || names::same(&format!("{database}.{table}"), name)
            }
        };
        let mut sources = self
            .page
            .rows()
            .choices(tab)
            .into_iter()
            .map(|choice| choice.source);
        if let Some(source) = sources.find(is_meant) {
            self.page.handle(ViewAction::ShowTab(tab));
            self.page.handle(ViewAction::Choose(source));
        }
        if let Some(row) = focus.row {
            let named = |column: &String| {
                let mut known = column_names(self.page.rows()).into_iter();
                known.position(|known| names::same(known, column))
            };
            let column = focus.column.as_ref().and_then(named);
            let row = row - 1;
            let go = column.map_or(GridAction::Row(row), |column| {
                GridAction::At(Cell { row, column })
            });
            self.page.handle(ViewAction::Grid(go));
        }
        if focus.row.is_some() || focus.play {
            self.page.handle(ViewAction::Explain(true));
        }
        self.page.handle(ViewAction::Play(focus.play));
        let pane = self.page.rows().anchored(focus.pane);
        self.page.handle(ViewAction::ShowPane(pane));
    }
}
