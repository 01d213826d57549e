//! Every way that the user looks elsewhere. None of them can fail, or changes the pipeline.

use rowplay_model::{
    OutputRef, Place,
    pane::{Pane, PaneOptions},
    trace::RowRef,
};
use rowplay_protocol::RowSource;

use super::{GridAction, Project, Tab, ViewState, VisibleRows};
use crate::state::{
    document::{Document, Selection},
    notice::{Dialog, Notice},
    results::Results,
};

#[derive(Clone, Debug)]
pub enum ViewAction {
    Select(Selection),
    /// Shows what this task holds; with no name, the top of the job.
    Open(String),
    /// Shows the sub-flow that this step calls, with the rows of that call.
    OpenCall(String),
    /// Goes from inside this task to the canvas that it was opened from.
    Leave(String),
    /// In a sub-flow, shows the rows of this step's call.
    ShowCall(String),
    /// Shows this turn of a loop, from 0, or else its last.
    ShowTurn(String, Option<usize>),
    /// Goes to the field for this setting.
    GoTo(Place),
    /// Selects a step, and shows this output of it.
    SelectOutput(String),
    /// Selects `Task` or `Task:failure`, for a new task or link to start from.
    SelectOutcome(String),
    ShowTab(Tab),
    Choose(RowSource),
    /// Makes this the current row, among the rows on show, from 0.
    SelectRow(Option<usize>),
    Grid(GridAction),
    /// Whether the current row is explained.
    Explain(bool),
    /// Whether the selected step is played.
    Play(bool),
    /// Whether the plan of the selected step's query is shown.
    ShowPlan(bool),
    /// Whether the selected step or task is shown as SQL.
    ShowSql(bool),
    /// Opens a pane that the worker lays out, changes its options, or with none closes it.
    ShowPane(PaneOptions),
    LightBy(Option<std::rc::Rc<Pane>>),
    /// Goes to this row, and to a column or a variable of it.
    Follow(RowRef, Option<String>),
    ShowDialog(Option<Dialog>),
    KeepProject(std::rc::Rc<Project>),
    Notify(Option<Notice>),
}

/// The view, with what its actions need. Of the document they change only what is selected and on show.
pub struct ViewHandler<'a> {
    pub view: &'a mut ViewState,
    pub document: &'a mut Document,
    pub results: &'a Results,
}

impl ViewHandler<'_> {
    pub fn rows(&self) -> VisibleRows<'_> {
        VisibleRows {
            view: self.view,
            document: self.document,
            results: self.results,
        }
    }

    pub fn handle(&mut self, action: ViewAction) {
        let view = &mut *self.view;
        // What is asked for next takes the pane's place.
        let is_diagram = view.pane.kind() == "diagram";
        match action {
            ViewAction::Play(true)
            | ViewAction::ShowPlan(true)
            | ViewAction::ShowSql(true)
            | ViewAction::Explain(true)
            | ViewAction::Grid(GridAction::Details(true)) => view.pane.0.clear(),
            ViewAction::SelectRow(Some(_)) | ViewAction::Grid(GridAction::Profile(_)) => {
                view.pane.0.clear()
            }
            ViewAction::Choose(_) | ViewAction::ShowTab(_) if is_diagram => view.pane.0.clear(),
            _ => {}
        }
        match action {
            ViewAction::Select(selection) => self.select(selection),
            ViewAction::Open(task) => {
                self.document.open(&task);
                view.follow_selection();
            }
            ViewAction::OpenCall(step) => self.open_call(step),
            ViewAction::Leave(task) => match self.document.way_back(&task) {
                Some(selection) => self.select(selection),
                None => self.handle(ViewAction::Open(String::new())),
            },
            ViewAction::ShowCall(step) => self.document.call = step,
            ViewAction::ShowTurn(task, number) => self.document.choose_turn(task, number),
            ViewAction::GoTo(place) => {
                let task = place
                    .in_task()
                    .map(|(task, _)| Selection::Task(task.into()));
                self.select(
                    place
                        .step
                        .clone()
                        .map(Selection::Step)
                        .or(task)
                        .unwrap_or_default(),
                );
                self.view.sought_field = Some(place.into());
            }
            ViewAction::SelectOutput(output) => {
                self.select(Selection::Step(OutputRef::parse(&output).step.into()));
                self.view.tab = Tab::Output;
                self.handle(ViewAction::Choose(RowSource::Output(output)));
            }
            ViewAction::SelectOutcome(source) => {
                self.select(Selection::Task(OutputRef::parse(&source).step.into()));
                self.view.chosen_source = Some(RowSource::Output(source));
            }
            ViewAction::ShowTab(tab) => view.tab = tab,
            ViewAction::Choose(source) => (view.chosen_source, view.row) = (Some(source), None),
            ViewAction::SelectRow(row) => view.row = row.map(|row| (view.tab, row)),
            ViewAction::Grid(action) => self.handle_grid(action),
            ViewAction::Explain(is_wanted) => view.explaining.is_hidden = !is_wanted,
            ViewAction::Play(is_playing) => view.explaining.is_playing = is_playing,
            ViewAction::ShowPlan(is_wanted) => view.explaining.shows_plan = is_wanted,
            ViewAction::ShowSql(is_wanted) => {
                (view.shows_sql, view.row, view.grid_cursor.is_detailed) = (is_wanted, None, false);
                (view.explaining.is_playing, view.explaining.shows_plan) = (false, false);
            }
            ViewAction::ShowPane(options) => self.show_pane(options),
            ViewAction::LightBy(pane) => view.lit_by = pane,
            ViewAction::Follow(at, name) => self.follow(at, name),
            ViewAction::KeepProject(project) => view.project = Some(project),
            ViewAction::ShowDialog(dialog) => view.dialog = dialog,
            ViewAction::Notify(notice) => view.notice = notice,
        }
    }

    fn open_call(&mut self, step: String) {
        let pipeline = self.document.pipeline();
        let Some(subflow) = pipeline.step(&step).and_then(|it| pipeline.called_by(it)) else {
            return;
        };
        // A call inside a sub-flow has the rows of whatever called that.
        let outer = self.document.way_in().first().map(|it| it.name().into());
        let subflow = subflow.name().into();
        self.document.call = outer.unwrap_or(step);
        self.handle(ViewAction::Open(subflow));
    }

    fn select(&mut self, selection: Selection) {
        if self.document.change_selection(selection) {
            self.view.follow_selection();
        }
    }
}
