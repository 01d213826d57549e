//! A lesson's guided tour.

use rowplay_teach::{Lesson, Stop, Try};
use yew::prelude::*;

use super::{guide::Pane, shows, stop_form};
use crate::{
    browser::learning_record::{Fact, LearningRecord},
    session::{Session, use_session},
    state::{Dialog, TeachAction, ViewAction},
    ui::widgets::{Markdown, icon, icon_button},
};

#[component]
pub fn Tour() -> Html {
    let session = use_session();
    let lesson = Lesson::of(session.pipeline());
    let about = lesson.map(Lesson::about).unwrap_or_default();
    let progress = LearningRecord::of_lesson(session.document().title(), &about);
    let (index, count) = (
        session.stop().map_or(0, |stop| stop.index),
        lesson.map_or(0, |lesson| lesson.stops().len()),
    );
    let is_editing = session.teaching().is_editing;
    use_effect_with((index, is_editing), move |_| {
        if !is_editing {
            progress.set(Fact::Begun, index + 1);
            if index + 1 == count {
                progress.set(Fact::Done, 1);
            }
        }
    });
    let Some((lesson, stop)) = lesson.zip(session.stop()) else {
        return html!();
    };

    let visit = |index| session.does(TeachAction::Visit(Some(index)));
    let is_recording = session.document().now.recording.is_some();
    let finish = session.handler(|session, _| {
        session.apply(TeachAction::Visit(None));
        session.apply(ViewAction::ShowDialog(Some(Dialog::Gallery)));
    });
    let (label, onward) = match index + 1 {
        next if next < count => ("Next", visit(next)),
        _ if is_editing => ("Share", shows(&session, Dialog::Share)),
        _ => ("What next", finish),
    };
    let buttons = html! {
        <>
            <button disabled={index == 0 || is_recording} onclick={index.checked_sub(1).map(visit)}>
                { "Back" }
            </button>
            if is_editing {
                <button disabled={is_recording} onclick={session.does(TeachAction::AddStop)}>
                    { icon("plus") }{ "Add a stop" }
                </button>
            }
            <button class="primary" disabled={is_recording} onclick={onward}>{ label }</button>
        </>
    };
    let edit = Some(session.does(TeachAction::EditTour(!is_editing)));
    let end = (!is_recording).then(|| session.does(TeachAction::Visit(None)));
    let tools = html! {
        <>
            { if is_editing { icon_button("check", "Finish editing", edit) } else { icon_button("pencil", "Edit the lesson", edit) } }
            { icon_button("x", "End the tour", end) }
        </>
    };
    let mark = |other: Stop| {
        let name = format!("Stop {}: {}", other.index + 1, other.title());
        html! {
            <button class={classes!((other.index <= index).then_some("passed"))}
                aria-current={(other.index == index).then_some("step")} disabled={is_recording}
                aria-label={name.clone()} title={name} onclick={visit(other.index)} />
        }
    };
    let caption = format!("Stop {} of {count}", index + 1);
    html! {
        <Pane kind="Lesson" symbol="book-open" {caption} {tools} {buttons} page={index}>
            <div class="stops" role="group" aria-label="Stops">{ for lesson.stops().map(mark) }</div>
            if is_editing || is_recording {
                { stop_form::view(&session, stop, count) }
            } else {
                <div class="tour-stop" aria-live="polite">
                    <h2>{ stop.title() }</h2>
                    <Markdown text={stop.notes().to_owned()} />
                    if let Some(to_try) = stop.to_try() {
                        { invitation(&session, to_try, lesson.tried() == Some(index)) }
                    }
                </div>
            }
        </Pane>
    }
}

fn invitation(session: &Session, to_try: Try, is_tried: bool) -> Html {
    let label = Some(to_try.label()).filter(|label| !label.is_empty());
    let label = label.unwrap_or("Change something");
    let (symbol, name, teach) = match is_tried {
        true => ("undo-2", "Put it back", TeachAction::PutBack),
        false => ("flask-conical", label, TeachAction::Try),
    };
    html! {
        <div class={classes!("try", is_tried.then_some("tried"))}>
            <h3 class="label">{ if is_tried { "What happened" } else { "Try it" } }</h3>
            <div>if is_tried { <Markdown text={to_try.notes().to_owned()} /> }</div>
            <button onclick={session.does(teach)}>{ icon(symbol) }{ name }</button>
        </div>
    }
}
