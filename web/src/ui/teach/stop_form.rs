//! A lesson's stop, as its author edits it.

use rowplay_model::{Edit, Place};
use rowplay_teach::{Focus, Stop};
use yew::prelude::*;

use super::fields;
use crate::{
    session::Session,
    state::{DocumentAction, TeachAction},
    ui::widgets::{icon, icon_button},
};

pub fn view(session: &Session, stop: Stop, count: usize) -> Html {
    if session.document().now.recording.is_some() {
        return recording(session);
    }
    let (place, focus) = (stop.place(), stop.focus());
    let moves = |to: Option<usize>| {
        let to = to.filter(|to| *to < count)?;
        Some(session.does(TeachAction::MoveStop(to)))
    };
    let (play, here) = (place.join("play"), session.focus());
    let plays = session.dispatch.reform(move |on| match on {
        true => DocumentAction::Edit(vec![Edit::Set(play.clone(), true.into())]).into(),
        false => DocumentAction::Edit(vec![Edit::Remove(play.clone())]).into(),
    });
    let is_aimed = Focus {
        play: focus.play,
        ..here
    } == focus;
    let looks = html! {
        <>
            <p>{ describe(&focus) }</p>
            <button class="small" disabled={is_aimed} onclick={session.does(TeachAction::Aim)}>
                { "Use what is selected now" }
            </button>
            { fields::tick("Open the player", focus.play, focus.output.is_some().then_some(plays)) }
        </>
    };
    html! {
        <div class="stop-form" key={stop.index}>
            <h2>{ "Editing this stop" }</h2>
            { fields::line("Stop title", stop.title(), types(session, place.join("title"))) }
            { fields::prose("Stop notes", "Markdown.", stop.notes(), types(session, place.join("notes"))) }
            { fields::field("It shows", "", looks) }
            { something_to_try(session, stop) }
            <div class="field stop-tools">
                { icon_button("arrow-up", "Move this stop earlier", moves(stop.index.checked_sub(1))) }
                { icon_button("arrow-down", "Move this stop later", moves(Some(stop.index + 1))) }
                { icon_button("trash", "Remove this stop", Some(session.does(TeachAction::RemoveStop))) }
            </div>
        </div>
    }
}

fn something_to_try(session: &Session, stop: Stop) -> Html {
    let Some(to_try) = stop.to_try() else {
        let record = html! {
            <button class="small" onclick={session.does(TeachAction::Record)}>
                { icon("flask-conical") }{ "Record a change" }
            </button>
        };
        let help = "The reader applies it with one click, and puts it back with another.";
        return fields::field("Something to try", help, record);
    };
    let place = to_try.place();
    let remove = session.handler({
        let place = place.clone();
        move |session, _| {
            session.apply(TeachAction::PutBack);
            session.apply(DocumentAction::Edit(vec![Edit::Remove(place.clone())]));
        }
    });
    html! {
        <>
            { fields::line("Button to try", to_try.label(), types(session, place.join("label"))) }
            { fields::prose("What happens, and why", "", to_try.notes(), types(session, place.join("notes"))) }
            <button class="small" onclick={remove}>{ "Remove the change" }</button>
        </>
    }
}

fn recording(session: &Session) -> Html {
    html! {
        <div class="try tried">
            <h2 class="label">{ "Recording" }</h2>
            <p>
                { "Change steps' options, wires or typed-in data. Then select what the reader \
                   should look at. The pipeline goes back to how it was." }
            </p>
            <div class="buttons">
                <button class="primary" onclick={session.does(TeachAction::EndRecording(true))}>{ "Keep the change" }</button>
                <button onclick={session.does(TeachAction::EndRecording(false))}>{ "Cancel" }</button>
            </div>
        </div>
    }
}

fn types(session: &Session, place: Place) -> Callback<String> {
    session.dispatch.reform(move |text: String| {
        DocumentAction::Type(place.clone(), vec![Edit::Set(place.clone(), text.into())]).into()
    })
}

fn describe(focus: &Focus) -> String {
    let table = focus
        .table
        .as_ref()
        .map(|table| format!("The table {table}"));
    let after = focus.task.as_ref().filter(|_| table.is_some());
    let Some(subject) = focus.output.clone().or(table).or(focus.task.clone()) else {
        return "Nothing in particular".into();
    };
    let parts = [
        Some(subject),
        focus.row.map(|row| format!("row {row}")),
        focus.column.clone(),
        focus
            .pane
            .get("show")
            .map(|it| format!("with its {it} pane")),
        after.map(|task| format!("after {task}")),
        focus.turn.map(|turn| format!("in turn {turn}")),
        focus.run.map(|run| format!("in run {run}")),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}
