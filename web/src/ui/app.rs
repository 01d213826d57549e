//! The root: holds the editor, and keeps the worker in step with it.

use gloo::{timers::callback::Timeout, utils::document};
use yew::prelude::*;

use super::{
    crash_marks::use_crash_marks, embed::Embed, frame::Frame, keys_sheet::KeysSheet,
    library::Library, notice::NoticeBar, page_events::PageEvents, share::Share, teach,
    widgets::IconSprite,
};
use crate::{
    browser::{address, crashes},
    session::Session,
    state::{Action, Dialog, Status},
};

/// Once runs are slow, the next one waits this many milliseconds for more typing.
const TYPING_PAUSE: u32 = 300;

#[component]
pub fn App() -> Html {
    let redraw = use_force_update();
    let start = |_: &()| Session::start(move || redraw.force_update());
    let session = use_memo((), start).current();
    use_runs(session.clone());
    use_crash_marks(session.clone());
    use_effect_with(session.work.title().to_owned(), |title| {
        document().set_title(&format!("{title} · Rowplay"));
    });
    html! {
        <ContextProvider<Session> context={session.clone()}>
            <IconSprite />
            if session.work.id == 0 {
                // Nothing is open until the storage has answered.
            } else if address::is_compact() {
                <Embed key={session.work.id} />
            } else {
                // Another pipeline starts with fresh components: no draft or view carries over.
                <Frame key={session.work.id} />
            }
            <NoticeBar />
            <PageEvents />
            <teach::Dialogs />
            if session.dialog == Some(Dialog::Keys) {
                <KeysSheet />
            }
            if session.dialog == Some(Dialog::Library) {
                <Library />
            }
            if session.dialog == Some(Dialog::Share) {
                <Share />
            }
        </ContextProvider<Session>>
    }
}

/// Sends each new job to the worker, and tells it of Stop. An effect would wait until the whole
/// page is drawn, and this way the worker runs meanwhile.
#[hook]
fn use_runs(session: Session) {
    let is_stopped = session.status() == Status::Stopped;
    let last_work = use_mut_ref(|| 0);
    use_memo((session.job, is_stopped), move |_| {
        let mut pause = None;
        let has_just_opened = last_work.replace(session.work.id) != session.work.id;
        if has_just_opened && let Some(reason) = crashes::reason_to_hold(&session.work) {
            session.engine.stop();
            session.apply(Action::Hold(reason));
        } else if is_stopped || session.work.id == 0 {
            session.engine.stop();
        } else if session.results.is_slow() {
            let run = move || session.engine.run(session.to_job());
            pause = Some(Timeout::new(TYPING_PAUSE, run));
        } else {
            session.engine.run(session.to_job());
        }
        pause
    });
}
