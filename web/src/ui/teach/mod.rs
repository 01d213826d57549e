//! Lessons and exercises: the gallery, the guide beside the canvas, and the teacher's dialogs.

mod attempt;
mod class;
mod earlier;
mod exercise_editor;
pub mod fields;
mod gallery;
mod guide;
mod set;
mod set_editor;
mod sharing;
mod stop_form;
mod tables;
mod teachers_copy;
mod tour;
mod verdict;

use std::rc::Rc;

pub use guide::GuidePane;
use rowplay_model::{Diagnostic, Pipeline, Setting, names};
use rowplay_teach::{Attempt, Exercise};
pub use sharing::{ShareOptions, learners_copy};
use yew::prelude::*;

use super::{common::problem::problem, widgets::menu_item};
use crate::{
    browser::{address, teach_worker::TeachWorker},
    session::{Session, use_session},
    state::{Dialog, Guide, StorageAction, TeachAction, ViewAction},
};

#[component]
pub fn Dialogs() -> Html {
    match use_session().view.dialog {
        Some(Dialog::Gallery) => html! { <gallery::GalleryDialog /> },
        Some(Dialog::Exercise) => html! { <exercise_editor::ExerciseEditor /> },
        Some(Dialog::Set) => html! { <set_editor::SetEditor /> },
        Some(Dialog::Class) => html! { <class::Class /> },
        _ => html!(),
    }
}

/// The File menu's section for teachers.
pub fn menu_items(session: &Session) -> Html {
    let (lesson, exercise) = match session.guide() {
        None | Some(Guide::Tour) if session.has_tour() => {
            (Some("Add a stop to the lesson"), Some("Make an exercise…"))
        }
        None | Some(Guide::Tour) => (Some("Make a lesson"), Some("Make an exercise…")),
        Some(Guide::Attempt) => (None, Some("Make an exercise from this…")),
        Some(Guide::Exercise) => (None, Some("Edit the exercise…")),
        Some(Guide::Set) => (None, None),
    };
    html! {
        <>
            <p role="presentation">{ "Teach" }</p>
            if let Some(label) = lesson { { menu_item(label, "", session.does(TeachAction::AddStop)) } }
            if let Some(label) = exercise { { menu_item(label, "", shows(session, Dialog::Exercise)) } }
            { menu_item("Make a set of exercises…", "", shows(session, Dialog::Set)) }
            if class::can_be_marked(session) {
                { menu_item("Mark a class…", "", shows(session, Dialog::Class)) }
            }
        </>
    }
}

/// The notes to show above the canvas. A guide takes their place; the compact view has none, and
/// shows an exercise's task there.
pub fn notes(session: &Session) -> Option<String> {
    if session.guide().is_some() && !address::is_compact() {
        return None;
    }
    let exercise = session.exercise().and_then(Result::ok);
    let notes = exercise
        .as_ref()
        .unwrap_or(session.pipeline())
        .settings()
        .get("notes");
    let notes = notes.and_then(Setting::as_text).map(str::trim);
    let offer = offers_tour(session).then_some("This pipeline has a guided tour.");
    let offer = offer.or(session
        .storage
        .current
        .way_back
        .map(|_| "This is an example. Your own pipeline is still open."));
    notes
        .filter(|it| !it.is_empty())
        .or(offer)
        .map(String::from)
}

fn offers_tour(session: &Session) -> bool {
    session.has_tour() && !address::is_compact()
}

/// The buttons on the pipeline's notes: into its lesson, and back to where it was opened from.
pub fn notes_buttons(session: &Session) -> Html {
    let way_back = session.storage.current.way_back;
    let left = way_back.and_then(|way| session.storage.find(way.id));
    html! {
        <>
        if let Some((way, left)) = way_back.zip(left) {
            <button class="take-tour" onclick={session.does(StorageAction::GoBack(way))}>
                { format!("Back to “{}”", names::shortened(left.document.title(), 40)) }
            </button>
        }
        if offers_tour(session) {
            <button class="take-tour" onclick={session.does(TeachAction::Visit(Some(0)))}>{ "Take the tour" }</button>
        }
        </>
    }
}

/// The exercise that the pipeline is or answers, read only when its text changes.
#[hook]
pub fn use_exercise() -> Option<Result<Pipeline, Diagnostic>> {
    let session = use_session();
    let held = Attempt::of(session.pipeline()).map(|it| it.exercise_text().to_owned());
    let own = Exercise::of(session.pipeline()).map(|it| it.pipeline.clone());
    Rc::unwrap_or_clone(use_memo((held, own), |_| session.exercise()))
}

/// A worker that starts when it is first asked, and ends with the component.
#[hook]
fn use_teach_worker() -> TeachWorker {
    let teach_worker = TeachWorker::clone(&use_memo((), |()| TeachWorker::default()));
    let ending = teach_worker.clone();
    use_effect_with((), move |()| move || ending.close());
    teach_worker
}

/// `1 point`, or `2.5 points`.
fn points(number: f64) -> String {
    format!("{number} point{}", if number == 1.0 { "" } else { "s" })
}

fn shows<E: 'static>(session: &Session, dialog: Dialog) -> Callback<E> {
    session.does(ViewAction::ShowDialog(Some(dialog)))
}

/// A problem that is not about the pipeline on show, whose fixes therefore do not apply.
fn remark(session: &Session, diagnostic: &Diagnostic) -> Html {
    let mut diagnostic = diagnostic.clone();
    diagnostic.fixes.clear();
    let step = diagnostic.place.step.clone();
    problem(
        session,
        &diagnostic,
        html! { if let Some(step) = step { <b>{ step }</b> } },
    )
}
