//! The root: holds the editor, and keeps the worker in step with it.

mod crash_marks;
mod page_events;

use gloo::{timers::callback::Timeout, utils::document};
use yew::prelude::*;

use self::{crash_marks::use_crash_marks, page_events::PageEvents};
use super::{
    dialogs::{export::ExportDialog, keys_sheet::KeysSheet, library::Library, share::Share},
    layout::{embed::Embed, frame::Frame, notice::NoticeBar},
    teach,
    widgets::IconSprite,
};
use crate::{
    browser::{address, crashes},
    session::Session,
    state::{Dialog, Redraw, ResultsAction, Status},
};

/// Once runs are slow, the next one waits this many milliseconds for more typing.
const TYPING_PAUSE: u32 = 300;

#[component]
pub fn App() -> Html {
    let session = use_memo((), |()| Session::start()).current();
    session.watch(Redraw::Page, use_force_update());
    use_runs(session.clone());
    use_crash_marks(session.clone());
    use_awaited_export(session.clone());
    use_effect_with(session.document().title().to_owned(), |title| {
        document().set_title(&format!("{title} · Rowplay"));
    });
    html! {
        <ContextProvider<Session> context={session.clone()}>
            <IconSprite />
            if session.document().id == 0 {
                // Nothing is open until the storage has answered.
            } else if address::is_compact() {
                <Embed key={session.document().id} />
            } else {
                // Another pipeline starts with fresh components: no draft or view carries over.
                <Frame key={session.document().id} />
            }
            <NoticeBar />
            <PageEvents />
            <teach::Dialogs />
            if session.view.dialog == Some(Dialog::Keys) {
                <KeysSheet />
            }
            if session.view.dialog == Some(Dialog::Project) {
                <super::dialogs::project::ProjectDialog />
            }
            if session.view.dialog == Some(Dialog::Export) {
                <ExportDialog />
            }
            if session.view.dialog == Some(Dialog::Library) {
                <Library />
            }
            if let Some(dialog @ (Dialog::Share | Dialog::HandIn)) = session.view.dialog {
                <Share key={(dialog == Dialog::HandIn).to_string()} is_hand_in={dialog == Dialog::HandIn} />
            }
        </ContextProvider<Session>>
    }
}

/// Starts the download that has been waiting for the run, once that is over.
#[hook]
fn use_awaited_export(session: Session) {
    let awaited = session.results.awaited.clone();
    use_effect_with((awaited, session.status()), move |(awaited, status)| {
        if let Some(export) = awaited
            .clone()
            .filter(|_| !matches!(status, Status::Starting | Status::Running))
        {
            session.apply(ResultsAction::AwaitExport(None));
            session.current().continue_export(export);
        }
    });
}

/// Sends each new job to the worker, and tells it of Stop. An effect would wait until the whole
/// page is drawn, and this way the worker runs meanwhile.
#[hook]
fn use_runs(session: Session) {
    let is_stopped = session.status() == Status::Stopped;
    let last_id = use_mut_ref(|| 0);
    use_memo((session.results.job, is_stopped), move |_| {
        let mut pause = None;
        let has_just_opened = last_id.replace(session.document().id) != session.document().id;
        if has_just_opened && let Some(reason) = crashes::reason_to_hold(session.document()) {
            session.engine.stop();
            session.apply(ResultsAction::Hold(reason));
        } else if is_stopped || session.document().id == 0 {
            session.engine.stop();
        } else if session.results.is_slow() {
            let run = move || session.engine.run(session.run_request());
            pause = Some(Timeout::new(TYPING_PAUSE, run));
        } else {
            session.engine.run(session.run_request());
        }
        pause
    });
}
