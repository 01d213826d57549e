//! The class table: every pasted link, marked by the teacher's own copy of its exercise.

use std::rc::Rc;

use rowplay_model::{Diagnostic, Edit, Pipeline};
use rowplay_teach::{Attempt, ClassTable, Done, Exercise, Mark, Task, exercises_of};
use web_sys::HtmlTextAreaElement;
use yew::{platform::spawn_local, prelude::*};

use super::{remark, use_teach_worker, verdict};
use crate::{
    browser::{files, teach_worker::TeachWorker},
    session::{Session, use_session},
    state::{ClassMarks, Editor, Guide, StorageAction, TeachAction, ViewAction, WayBack},
    ui::{
        common::sentence,
        widgets::{Modal, icon},
    },
};

/// An attempt that has been handed in holds the learner's copy of the exercise, which is not one
/// to mark others by.
pub fn can_be_marked(editor: &Editor) -> bool {
    match editor.guide() {
        Some(Guide::Exercise | Guide::Set) => true,
        Some(Guide::Attempt) => {
            Attempt::of(editor.pipeline()).is_some_and(|it| it.name().is_empty())
        }
        _ => false,
    }
}

enum Stage {
    /// With what to say meanwhile.
    Marking(String),
    Marked(Rc<ClassMarks>, ClassTable),
    Failed(Diagnostic),
}

#[component]
pub fn Class() -> Html {
    let session = use_session();
    let worker = use_teach_worker();
    let pasted = session.teaching().pasted.clone();
    let stage = use_state(|| None);
    use_effect_with(pasted.clone(), {
        let (session, worker, show) = (session.clone(), worker.clone(), stage.setter());
        move |pasted| {
            let (working, has_text) = (worker.clone(), !pasted.trim().is_empty());
            show.set(has_text.then(|| Stage::Marking("Marking…".into())));
            spawn_local(async move {
                if has_text && let Some(end) = mark_all(&session, &working, &show).await {
                    show.set(Some(end));
                }
            });
            move || worker.close()
        }
    });

    let oninput = session.dispatch.reform(|event: InputEvent| {
        let text = event.target_unchecked_into::<HtmlTextAreaElement>().value();
        TeachAction::Paste(text.into()).into()
    });
    let (summary, below) = match &*stage {
        None => ("", html!()),
        Some(Stage::Marking(progress)) => (&**progress, html!()),
        Some(Stage::Failed(error)) => ("", remark(&session, error)),
        Some(Stage::Marked(_, table)) if table.rows.is_empty() => {
            ("There is no link in this text.", html!())
        }
        Some(Stage::Marked(marked, table)) => {
            (&*table.summary, results(&session, &worker, marked, table))
        }
    };
    let is_busy = matches!(*stage, Some(Stage::Marking(_)));
    html! {
        <Modal title="Mark a class" on_close={session.does(ViewAction::ShowDialog(None))}>
            <p class="soft">
                { "Paste your learners' links, with any text around them. Only their steps are used: \
                   the data, the checks and the rules are those of " }<b>{ session.document().title() }</b>{ "." }
            </p>
            <textarea class="links" aria-label="The class's links" data-autofocus="" rows="3"
                spellcheck="false" value={pasted} {oninput} />
            <p role="status" aria-label="Marks" aria-busy={is_busy.to_string()}><b>{ summary }</b></p>
            { below }
        </Modal>
    }
}

/// `None` if the marking was cut short.
async fn mark_all(
    session: &Session,
    worker: &TeachWorker,
    show: &UseStateSetter<Option<Stage>>,
) -> Option<Stage> {
    let (pipeline, uploads) = (
        session.pipeline().clone(),
        session.document().now.uploads.clone(),
    );
    let collect = Task::Collect(pipeline.to_string(), session.teaching().pasted.to_string());
    let mut marks = match worker.ask(collect, &uploads).await? {
        Ok(Done::Marks(marks)) => marks,
        other => return other.err().map(Stage::Failed),
    };
    let earlier = session.teaching().marked.as_ref();
    let earlier = earlier.filter(|it| it.pipeline == pipeline && it.uploads == uploads);
    let (exercises, count) = (
        Vec::from_iter(exercises_of(&pipeline).flatten()),
        marks.len(),
    );
    for (index, mark) in marks.iter_mut().enumerate() {
        let Some(exercise) = mark.exercise.and_then(|it| exercises.get(it)) else {
            continue;
        };
        let known = earlier.and_then(|it| it.marks.get(index));
        if let Some(known) =
            known.filter(|it| it.attempt == mark.attempt && it.source == mark.source)
        {
            mark.clone_from(known);
            continue;
        }
        show.set(Some(Stage::Marking(format!("Marked {index} of {count}…"))));
        match worker
            .ask(Task::Mark(exercise.to_string(), mark.clone()), &uploads)
            .await?
        {
            Ok(Done::Marks(mut one)) => *mark = one.pop()?,
            other => mark.reason.clone_from(&other.err()?.message),
        }
    }
    let gradebook = Task::Gradebook(pipeline.to_string(), marks.clone(), None);
    let marked = Rc::new(ClassMarks {
        pipeline,
        uploads,
        marks,
    });
    session.apply(TeachAction::Marked(marked.clone()));
    match worker.ask(gradebook, &[]).await? {
        Ok(Done::Table(table)) => Some(Stage::Marked(marked, table)),
        other => other.err().map(Stage::Failed),
    }
}

/// What a button does with the marks.
#[derive(Clone, Copy)]
enum Errand {
    /// The attempt with this index.
    Open(usize),
    /// A file with this ending.
    Download(&'static str),
}

fn results(
    session: &Session,
    worker: &TeachWorker,
    marked: &Rc<ClassMarks>,
    table: &ClassTable,
) -> Html {
    let does = |errand| {
        let (worker, marked) = (worker.clone(), marked.clone());
        session.handler(move |session, _| {
            let (session, worker, marked) = (session.clone(), worker.clone(), marked.clone());
            spawn_local(async move {
                let done = match errand {
                    Errand::Open(index) => {
                        open(&session, &worker, &marked, &marked.marks[index]).await
                    }
                    Errand::Download(ending) => download(&session, &worker, &marked, ending).await,
                };
                if let Err(error) = done {
                    session.notify(error);
                }
            });
        })
    };
    let cell = |(at, (text, counted)): (usize, &(String, Option<usize>))| match *counted {
        _ if at == 0 => html! { <th scope="row">{ text }</th> },
        None => html! { <td><span class="why">{ sentence(text) }</span></td> },
        Some(index) => {
            let mark = &marked.marks[index];
            html! {
                <td>
                    <button class="small grade" title={format!("Open {}'s attempt. {}", mark.whose(), sentence(&mark.reason))}
                        onclick={does(Errand::Open(index))}>
                        if mark.points.is_some() { { verdict::mark(mark.has_passed()) }{ text } } else { { "Open" } }
                    </button>
                </td>
            }
        }
    };
    html! {
        <>
            if !table.mistakes.is_empty() {
                <div class="mistakes" role="group" aria-label="Commonest mistakes" tabindex="0">
                    <h3 class="label">{ "Commonest mistakes" }</h3>
                    for line in &table.mistakes { <p>{ line }</p> }
                </div>
            }
            <div class="class-table" tabindex="0" role="group" aria-label="Results">
                <table>
                    <thead><tr>for heading in &table.headings { <th scope="col">{ heading }</th> }</tr></thead>
                    <tbody>for row in &table.rows { <tr>{ for row.iter().enumerate().map(cell) }</tr> }</tbody>
                </table>
            </div>
            <div class="dialog-end">
                <div class="help">{ "Press a mark to open the attempt." }</div>
                for (label, ending) in [("Download CSV", "csv"), ("Download Excel", "xlsx")] {
                    <button onclick={does(Errand::Download(ending))}>{ icon("download") }{ label }</button>
                }
            </div>
        </>
    }
}

async fn download(
    session: &Session,
    worker: &TeachWorker,
    marked: &ClassMarks,
    ending: &str,
) -> Result<(), Diagnostic> {
    let task = Task::Gradebook(
        marked.pipeline.to_string(),
        marked.marks.clone(),
        Some(ending.into()),
    );
    if let Some(Done::File(bytes)) = worker.ask(task, &[]).await.transpose()? {
        let name = format!("{} marks.{ending}", session.document().title());
        files::download(&name, &files::from_bytes(&name, &bytes)?.into())?;
    }
    Ok(())
}

/// Opens the learner's steps on the teacher's data, with the verdict in view.
async fn open(
    session: &Session,
    worker: &TeachWorker,
    marked: &ClassMarks,
    mark: &Mark,
) -> Result<(), Diagnostic> {
    let set = mark
        .exercise
        .and_then(|it| exercises_of(&marked.pipeline).nth(it))
        .transpose()?;
    let exercise = set
        .as_ref()
        .and_then(Exercise::of)
        .ok_or("this answers none of these exercises")?;
    let attempt = Attempt::with_steps(exercise, &Pipeline::parse(&mark.attempt)?)?;
    let attempt = attempt.edited([Edit::Set(
        Attempt::place().join("name"),
        mark.whose().into(),
    )])?;
    // One that is not marked may never end.
    let mut verdict = None;
    if mark.points.is_some() {
        let Some(judged) = worker
            .judge(exercise.pipeline, &attempt, &marked.uploads)
            .await
        else {
            return Ok(());
        };
        verdict = Some(judged?);
    }
    let (id, to_class) = (session.document().id, true);
    session.apply(StorageAction::OpenBeside(
        attempt.clone(),
        Some(WayBack { id, to_class }),
    ));
    if let Some(verdict) = verdict {
        session.apply(TeachAction::Judged(
            session.current().document().id,
            attempt,
            verdict.into(),
        ));
    }
    Ok(())
}
