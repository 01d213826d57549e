//! An exercise as its teacher keeps it: with its hints in view, and the ways to give it out.

use std::rc::Rc;

use rowplay_model::{Diagnostic, Edit, Place};
use rowplay_teach::{Attempt, DataSet, Exercise, ExerciseChoices};
use yew::{platform::spawn_local, prelude::*};

use super::{attempt::task, guide::Pane, learners_copy, shows, tables::ExpectedRows};
use crate::{
    session::{Session, use_session},
    state::{Dialog, StorageAction, TeachAction, WayBack},
    ui::widgets::{Markdown, icon, icon_button},
};

#[component]
pub fn TeachersCopy() -> Html {
    let session = use_session();
    let Some(exercise) = Exercise::of(session.pipeline()) else {
        return html!();
    };
    let start = session.handler(|session, _| {
        let session = session.clone();
        spawn_local(async move {
            if let Err(error) = start(&session).await {
                session.notify(error);
            }
        });
    });
    let open_solution = session.handler(|session, _| {
        if let Some(Err(error)) =
            Exercise::of(session.pipeline()).map(|it| open_solution(session, it))
        {
            session.notify(error);
        }
    });
    let buttons = html! {
        <>
            <button onclick={start}>{ icon("play") }{ "Start" }</button>
            <button onclick={shows(&session, Dialog::Class)}>{ icon("users") }{ "Mark a class" }</button>
            <button class="primary" onclick={shows(&session, Dialog::Share)}>{ "Give out" }</button>
        </>
    };
    let tools = icon_button(
        "pencil",
        "Edit the exercise",
        Some(shows(&session, Dialog::Exercise)),
    );
    let has_second = exercise.data_sets().any(|data| data == DataSet::Second);
    html! {
        <Pane kind="Teacher's copy" symbol="graduation-cap" caption="Exercise · Teacher's copy" {tools} {buttons}>
            { task(&session, exercise) }
            <p class="soft">
                { "The canvas shows the steps that a learner is given. " }
                { if has_second { "Attempts are also run on a second data set." } else { "There is no second data set, so an answer that is typed in would pass." } }
                if exercise.is_exam() { { " It is an exam, so learners get no hints, and only the starting data." } }
            </p>
            for (index, hint) in exercise.hints().enumerate() {
                <div class="hint">
                    <h3 class="label">{ format!("Hint {}", index + 1) }</h3>
                    <Markdown text={hint.to_owned()} />
                </div>
            }
            <ExpectedRows exercise={session.pipeline().clone()} />
            if let Some(solution) = exercise.solution() {
                <div class="solution">
                    <h3 class="label">{ "Solution" }</h3>
                    <Markdown text={solution.notes().to_owned()} />
                    <button onclick={open_solution}>{ "Open it as a pipeline" }</button>
                    <p class="help">{ "Change it there, and make the exercise again from the File menu." }</p>
                </div>
            }
        </Pane>
    }
}

async fn start(session: &Session) -> Result<(), Diagnostic> {
    let copy = learners_copy(session, session.pipeline().clone()).await?;
    let exercise = Exercise::of(&copy).ok_or("this is no exercise")?;
    let open = StorageAction::OpenBeside(
        Attempt::start(exercise)?,
        Some(WayBack::to(session.document())),
    );
    session.apply(open);
    Ok(())
}

fn open_solution(session: &Session, exercise: Exercise) -> Result<(), Diagnostic> {
    let solved = exercise.solution().ok_or("it has no solution")?.applied()?;
    let own = [Exercise::place(), Place::top().join("checks")];
    let whole = solved.edited(own.map(Edit::Remove))?;
    session.apply(StorageAction::OpenBeside(whole, None));
    session.apply(TeachAction::Draft(Some(Rc::new(ExerciseChoices::of(
        exercise,
    )))));
    Ok(())
}
