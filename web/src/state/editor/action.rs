//! Hands each action to its part, carries out its effects, and says what must be drawn again.

use rowplay_model::{Diagnostic, link};

use super::{Editor, deep_link};
use crate::state::{
    document::DocumentAction,
    effect::Effect,
    notice::{Notice, NoticeButton},
    results::{ResultsAction, Status},
    storage::StorageAction,
    teach::{TeachAction, TeachHandler},
    view::{GridAction, Tab, ViewAction, ViewHandler},
};

#[derive(Clone, Debug)]
pub enum Action {
    Results(ResultsAction),
    Document(DocumentAction),
    View(ViewAction),
    Teach(TeachAction),
    Storage(StorageAction),
    /// Opens a link's fragment, from the `#` on. That takes every part.
    OpenLink(String),
    /// Goes to where the end of a link says, in the open pipeline.
    GoTo(String),
}

/// How much of the page an action has outdated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Redraw {
    Nothing,
    Progress,
    /// The progress, and the canvas's mark on the step that is running.
    RunningStep,
    SaveStatus,
    Page,
}

impl Redraw {
    pub fn includes(self, other: Redraw) -> bool {
        self == other || (self, other) == (Redraw::RunningStep, Redraw::Progress)
    }
}

impl Editor {
    /// An action that cannot be carried out leaves a notice that says why.
    pub fn apply(&mut self, action: impl Into<Action>) -> Redraw {
        let action = action.into();
        let redraw = self.least_redraw(&action);
        let before = (self.document().changes, self.view.notice.clone());
        let (job, mut effects) = (self.results.job, Vec::new());
        let outcome = self.handle(action, &mut effects);
        if let Err(problem) = outcome.and(self.carry_out(effects)) {
            if self.document().is_half_typed() {
                self.view.tab = Tab::Text;
            }
            self.view.notice = Some(problem.into());
        }
        let is_refocused = self.refocus(job);
        self.teach_handler().show_pending_focus();
        match !is_refocused && before.0 == self.document().changes && before.1 == self.view.notice {
            true => redraw,
            false => Redraw::Page,
        }
    }

    /// Has a new job ask for the moment on show. If only that has changed, asks for it once the run
    /// has ended, and says so.
    fn refocus(&mut self, last_job: u32) -> bool {
        let moment = self.document().moment();
        let is_due = self.status() == Status::Done && moment != self.results.focus;
        if is_due {
            self.results.start_job();
        }
        if self.results.job != last_job {
            self.results.focus = moment;
        }
        is_due
    }

    /// What the action outdates if it changes neither the pipeline nor the notice. Those that are
    /// singled out come with each keystroke, each move of the focus, or many times in a run.
    fn least_redraw(&self, action: &Action) -> Redraw {
        let has_typed = self.document().is_typing() || self.document().typed.is_some();
        match action {
            Action::Results(ResultsAction::Progress(job, new)) => {
                let old = self.results.progress().filter(|_| *job == self.results.job);
                match old.is_some_and(|old| old.step == new.step) {
                    true => Redraw::Progress,
                    false => Redraw::RunningStep,
                }
            }
            Action::Results(ResultsAction::Followed(..)) => Redraw::Nothing,
            Action::Results(news) if self.results.ignores(news) => Redraw::Nothing,
            Action::Document(DocumentAction::EndTyping) if !has_typed => Redraw::Nothing,
            // A dialog may list what is stored.
            Action::Storage(StorageAction::Saved(..)) if self.view.dialog.is_none() => {
                Redraw::SaveStatus
            }
            _ => Redraw::Page,
        }
    }

    fn handle(&mut self, action: Action, effects: &mut Vec<Effect>) -> Result<(), Diagnostic> {
        let document = &mut self.storage.current.document;
        match action {
            Action::Results(action) => self.results.handle(action, effects)?,
            Action::Document(action) => document.handle(action, &self.results, effects)?,
            Action::View(action) => self.view_handler().handle(action),
            Action::Teach(action) => self.teach_handler().handle(action)?,
            Action::Storage(action) => self.storage.handle(action, effects)?,
            Action::OpenLink(fragment) => self.open_link(fragment)?,
            Action::GoTo(ending) => deep_link::go_to(&ending, &mut self.view_handler()),
        }
        Ok(())
    }

    fn carry_out(&mut self, effects: Vec<Effect>) -> Result<(), Diagnostic> {
        if self.storage.current.document.take_needs_run() {
            self.results.start_job();
        }
        for effect in effects {
            let (document, view) = (&mut self.storage.current.document, &mut self.view);
            match effect {
                Effect::Ready(catalog) => document.catalog = catalog.into(),
                Effect::Followed(edits, meanings) => document.followed(edits, meanings)?,
                Effect::Finished => self.take_in_report()?,
                Effect::Switched => {
                    view.clear();
                    self.results.clear();
                    self.results.start_job();
                }
                Effect::SelectionChanged => view.follow_selection(),
                Effect::StepRenamed { from, to } => {
                    self.results.rename_step(&from, &to);
                    view.rename_step(&from, &to);
                }
                Effect::ShowOutputTab => view.tab = Tab::Output,
                Effect::ShowTextTab => view.tab = Tab::Text,
                Effect::ShowDialog(dialog) => view.dialog = dialog,
                Effect::Notify(notice) => view.notice = notice,
                Effect::Withdraw(button) => {
                    view.notice
                        .take_if(|it| it.button.as_ref() == Some(&button));
                }
            }
        }
        Ok(())
    }

    fn take_in_report(&mut self) -> Result<(), Diagnostic> {
        let open = &mut self.storage.current;
        if open.is_own() {
            open.document.pin_guesses(&self.results.report)?;
        }
        if let Some(warning) = open.document.replaced_files_warning(&self.results) {
            let button = self.view.notice.take().and_then(|it| it.button);
            self.view.notice = Some(Notice {
                button: button.filter(|it| matches!(it, NoticeButton::KeepBoth(_))),
                ..warning.into()
            });
        }
        Ok(())
    }

    fn open_link(&mut self, fragment: String) -> Result<(), Diagnostic> {
        let (left, mut effects) = (&self.storage.current, Vec::new());
        let notice = left.is_own().then(|| left.still_open_notice());
        self.storage.open(link::decode(&fragment)?, &mut effects);
        self.carry_out(effects)?;
        deep_link::go_to(&fragment, &mut self.view_handler());
        self.teach_handler().begin(deep_link::stop(&fragment))?;
        self.view.notice = notice;
        self.storage.set_link(fragment.into());
        Ok(())
    }

    fn view_handler(&mut self) -> ViewHandler<'_> {
        self.teach_handler().page
    }

    fn teach_handler(&mut self) -> TeachHandler<'_> {
        let open = &mut self.storage.current;
        TeachHandler {
            teaching: &mut open.teaching,
            page: ViewHandler {
                view: &mut self.view,
                document: &mut open.document,
                results: &self.results,
            },
        }
    }
}

impl From<ResultsAction> for Action {
    fn from(action: ResultsAction) -> Action {
        Action::Results(action)
    }
}

impl From<DocumentAction> for Action {
    fn from(action: DocumentAction) -> Action {
        Action::Document(action)
    }
}

impl From<ViewAction> for Action {
    fn from(action: ViewAction) -> Action {
        Action::View(action)
    }
}

impl From<GridAction> for Action {
    fn from(action: GridAction) -> Action {
        Action::View(ViewAction::Grid(action))
    }
}

impl From<TeachAction> for Action {
    fn from(action: TeachAction) -> Action {
        Action::Teach(action)
    }
}

impl From<StorageAction> for Action {
    fn from(action: StorageAction) -> Action {
        Action::Storage(action)
    }
}
