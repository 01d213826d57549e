//! A set of exercises, to choose from.

use rowplay_model::{Pipeline, names};
use rowplay_teach::{Exercise, ExerciseSet};
use yew::{platform::spawn_local, prelude::*};

use super::{
    gallery::{self, Card},
    guide::Pane,
    remark, shows,
};
use crate::{
    browser::{
        gallery::is_stored,
        learning_record::{Fact, LearningRecord},
    },
    session::{Session, use_session},
    state::{Dialog, StorageAction, WayBack},
    ui::widgets::{Markdown, icon},
};

#[component]
pub fn SetGuide() -> Html {
    let session = use_session();
    let exercises = use_memo(session.pipeline().clone(), |pipeline| {
        Vec::from_iter(
            ExerciseSet::of(pipeline)
                .into_iter()
                .flat_map(ExerciseSet::exercises),
        )
    });
    let card = |exercise: Exercise| {
        let set: Pipeline = exercise.pipeline.clone();
        let onclick = session.handler(move |session: &Session, _| {
            let (session, exercise) = (session.clone(), set.clone());
            spawn_local(async move {
                // A set that came as a link would be gone after a reload.
                if !is_stored(session.pipeline()).await {
                    session.apply(StorageAction::MakeOwn);
                }
                let way_back = Some(WayBack::to(session.document()));
                gallery::open_exercise(session, exercise, way_back).await;
            });
        });
        let (title, progress) = (
            exercise.title().to_owned(),
            LearningRecord::of_exercise(exercise),
        );
        html! { <Card {title} about={exercise.about()} {progress} {onclick} /> }
    };
    let readable = exercises.iter().flatten().filter_map(Exercise::of);
    let solved = readable
        .clone()
        .filter(|it| LearningRecord::of_exercise(*it).has(Fact::Done));
    let caption = format!(
        "{} · {} solved",
        names::count(exercises.len(), "exercise"),
        solved.count()
    );
    let buttons = html! {
        <>
            <button onclick={shows(&session, Dialog::Class)}>{ icon("users") }{ "Mark a class" }</button>
            <button onclick={shows(&session, Dialog::Share)}>{ "Give out" }</button>
        </>
    };
    let notes = session
        .pipeline()
        .settings()
        .get("notes")
        .and_then(|it| it.as_text());
    html! {
        <Pane kind="Set" symbol="graduation-cap" {caption} {buttons} is_main=true>
            <h2>{ session.document().title() }</h2>
            if let Some(notes) = notes { <Markdown text={notes.to_owned()} /> }
            <ul class="listings">{ for readable.map(card) }</ul>
            for error in exercises.iter().filter_map(|it| it.as_ref().err()) { { remark(&session, error) } }
        </Pane>
    }
}
