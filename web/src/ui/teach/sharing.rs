//! What the Share dialog asks about an exercise, a set or an attempt.

use rowplay_model::{Diagnostic, Edit, Pipeline};
use rowplay_protocol::{Answer, Question};
use rowplay_teach::{self as teach, Attempt, Done, Task};
use yew::prelude::*;

use super::{fields, shows};
use crate::{
    session::{Session, use_session},
    state::{Dialog, DocumentAction, Guide},
};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub with_solutions: UseStateHandle<bool>,
    pub is_hand_in: bool,
}

#[component]
pub fn ShareOptions(props: &Props) -> Html {
    let session = use_session();
    let has_secrets = use_memo(session.pipeline().clone(), teach::has_secrets);
    let sign = session.dispatch.reform(|name: String| {
        let place = Attempt::place().join("name");
        DocumentAction::Type(place.clone(), vec![Edit::Set(place, name.into())]).into()
    });
    let label = match session.guide() {
        Some(Guide::Set) => "Include the solutions and answers",
        _ => "Include the solution and answers",
    };
    let attempt = Attempt::of(session.pipeline());
    let include = props.with_solutions.setter().to_callback();
    html! {
        <>
            if let Some(attempt) = attempt.filter(|_| props.is_hand_in) {
                <div class="signature">
                    { fields::line("Your name", attempt.name(), sign) }
                    <p class="help">{ "Send the link to your teacher, who sees this name beside your result." }</p>
                </div>
            }
            if attempt.is_some() && !props.is_hand_in {
                <p>
                    { "This link holds the exercise as it was set, and none of your steps. " }
                    <button class="plain" onclick={shows(&session, Dialog::HandIn)}>{ "Hand in your answer instead" }</button>
                </p>
            }
            if *has_secrets && !props.is_hand_in { { fields::tick(label, *props.with_solutions, Some(include)) } }
        </>
    }
}

/// A learner has such a copy already, and so needs no worker to hand it in.
pub async fn learners_copy(session: &Session, pipeline: Pipeline) -> Result<Pipeline, Diagnostic> {
    if !teach::has_secrets(&pipeline) {
        return Ok(pipeline);
    }
    let question = Question::Teach(Task::GiveOut(pipeline.to_string()), Vec::new());
    match session.engine.answer(question).await? {
        (Answer::Teach(Done::GivenOut(text)), _) => Pipeline::parse(&text),
        _ => Err("the engine answered another question".into()),
    }
}
