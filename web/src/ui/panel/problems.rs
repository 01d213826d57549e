//! The Problems tab.

use rowplay_model::{Diagnostic, Place, trace::Subject};
use yew::prelude::*;

use crate::{
    browser,
    session::Session,
    state::ViewAction,
    ui::{common::problem::problem, explain::ShareJust},
};

pub fn view(session: &Session) -> Html {
    if session.results.problems().next().is_none() {
        let words = match session.results.halted {
            Some(_) => "The run did not finish. Press Run to find any problems.",
            None => "No problems.",
        };
        return html! { <p class="nothing">{ words }</p> };
    }
    let entry = |found: &Diagnostic| {
        // The heading does the same for the keyboard.
        let place = found.place.clone();
        let onclick = session.handler(move |session, event: MouseEvent| {
            if place != Place::top() && !browser::is_within(&event, "button, dialog") {
                session.apply(ViewAction::GoTo(place.clone()));
            }
        });
        html! { <div {onclick}>{ problem(session, found, heading(session, found)) }</div> }
    };
    html! {
        <div class="problems">
            { for session.results.problems().map(entry) }
        </div>
    }
}

/// Where the problem is and, if rows brought it about, a way to pass it on with just those.
fn heading(session: &Session, problem: &Diagnostic) -> Html {
    let report = session.report();
    let step = problem
        .place
        .step
        .as_ref()
        .filter(|_| problem.is_error() && !report.files.is_empty());
    let step = step.and_then(|step| report.step(step));
    html! {
        <div class="heading">
            { link(session, &problem.place) }
            if let Some(step) = step.filter(|step| step.was_checked()) {
                <ShareJust subject={Subject::Error(step.name.clone())} />
            }
        </div>
    }
}

pub fn link(session: &Session, place: &Place) -> Html {
    html! {
        if *place != Place::top() {
            <button class="plain place" onclick={session.does(ViewAction::GoTo(place.clone()))}>
                { place.to_string() }
            </button>
        }
    }
}
