//! The dialog that turns a pipeline into an exercise.

mod rules;

use std::rc::Rc;

use rowplay_model::{Diagnostic, Pipeline, Setting, Step, form::Group, names};
use rowplay_teach::{Done, Exercise, ExerciseChoices, Task};
use yew::{platform::spawn_local, prelude::*};

use super::{fields, remark, use_exercise, use_teach_worker};
use crate::{
    browser::unique_key,
    session::{Session, use_session},
    state::{Editor, Guide, Opened, StorageAction, TeachAction, ViewAction},
    ui::widgets::{Code, Modal, TextBox, icon, icon_button},
};

#[component]
pub fn ExerciseEditor() -> Html {
    let session = use_session();
    let teach_worker = use_teach_worker();
    let set = use_exercise().and_then(Result::ok);
    let start = use_memo((), |()| starting_point(&session, set.as_ref()));
    let faults = use_state(Vec::<Diagnostic>::new);
    let is_busy = use_state(|| false);
    let form = Form {
        draft: session.teaching().draft.clone().unwrap_or(start.1.clone()),
        whole: start.0.clone(),
        session: session.clone(),
    };

    let make = {
        let (form, faults, busy) = (form.clone(), faults.setter(), is_busy.setter());
        Callback::from(move |_| {
            let (form, teach_worker) = (form.current(), teach_worker.clone());
            let (faults, busy) = (faults.clone(), busy.clone());
            busy.set(true);
            spawn_local(async move {
                let (whole, draft) = (form.whole.to_string(), Box::new(form.finished()));
                let uploads = &form.session.document().now.uploads;
                match teach_worker.ask(Task::Set { whole, draft }, uploads).await {
                    Some(Ok(Done::Set(Ok(text)))) => keep(&form.session, text),
                    Some(Ok(Done::Set(Err(found)))) => faults.set(found),
                    Some(Err(error)) => faults.set(vec![error]),
                    _ => return,
                }
                busy.set(false);
            });
        })
    };
    let is_edit = session.guide() == Some(Guide::Exercise);
    let title = if is_edit {
        "Edit the exercise"
    } else {
        "Make an exercise"
    };
    let draft = &form.draft;
    html! {
        <Modal {title} on_close={session.does(ViewAction::ShowDialog(None))}>
            <p class="soft">{ "This pipeline is the solution, and what it writes becomes the expected rows." }</p>
            <div class="setter">
                <div>
                    { fields::line("Exercise title", &draft.title, form.sets(|it, title| it.title = title)) }
                    { fields::prose("Task", "Markdown. Name the columns that you expect.", &draft.task, form.sets(|it, task| it.task = task)) }
                    <div class="field">
                        { fields::tick("The order of the rows counts", draft.ordered, Some(form.sets(|it, on| it.ordered = on))) }
                    </div>
                    { form.given() }
                    { form.given_tasks() }
                    { form.required() }
                    { form.banned_functions() }
                    { form.bans() }
                </div>
                <div>
                    { form.stakes() }
                    { form.hints() }
                    { form.second_data() }
                    { fields::prose("Notes on the solution", "", &draft.solution_notes, form.sets(|it, notes| it.solution_notes = notes)) }
                </div>
            </div>
            <div class="dialog-end">
                <div role="alert">for fault in faults.iter().take(3) { { remark(&session, fault) } }</div>
                <button class="primary" aria-busy={is_busy.to_string()} onclick={make}>
                    if *is_busy { { icon("loader-circle") } }
                    { if is_edit { "Save the exercise" } else { "Make the exercise" } }
                </button>
            </div>
        </Modal>
    }
}

/// The pipeline that solves the exercise, and the choices to start from.
fn starting_point(editor: &Editor, set: Option<&Pipeline>) -> (Pipeline, Rc<ExerciseChoices>) {
    let (pipeline, exercise) = (editor.pipeline(), set.and_then(Exercise::of));
    if let Some(exercise) = exercise {
        let solved = exercise.solution().and_then(|it| it.applied().ok());
        let whole = solved.unwrap_or_else(|| pipeline.clone());
        let mut draft = ExerciseChoices::of(exercise);
        // What is made from an attempt is another exercise.
        if editor.guide() != Some(Guide::Exercise) {
            draft.id = unique_key();
        }
        return (whole, Rc::new(draft));
    }
    let is_end = |step: &Step| {
        let group = editor.document().kind(step.kind()).map(|kind| kind.group);
        matches!(group, Some(Group::Read | Group::Write))
    };
    let given = pipeline.steps().filter(is_end);
    let draft = ExerciseChoices {
        id: unique_key(),
        title: pipeline.title().unwrap_or_default().into(),
        given: given.map(|step| step.name().into()).collect(),
        ..ExerciseChoices::default()
    };
    (pipeline.clone(), Rc::new(draft))
}

/// The teacher's copy takes the place of the one that was edited, or else opens beside the work.
fn keep(session: &Session, text: String) {
    match Pipeline::parse(&text) {
        Ok(pipeline) if session.guide() == Some(Guide::Exercise) => {
            session.apply(TeachAction::Revise(pipeline));
        }
        Ok(pipeline) => {
            let opened = Opened::fresh(pipeline, session.document().now.uploads.clone());
            session.apply(StorageAction::OpenOwn(opened.into()));
        }
        Err(error) => session.notify(error),
    }
}

#[derive(Clone)]
struct Form {
    session: Session,
    whole: Pipeline,
    draft: Rc<ExerciseChoices>,
}

impl Form {
    /// With every keystroke so far.
    fn current(&self) -> Form {
        let session = self.session.current();
        let draft = session.teaching().draft.as_ref().unwrap_or(&self.draft);
        Form {
            draft: draft.clone(),
            whole: self.whole.clone(),
            session,
        }
    }

    fn sets<T: 'static>(&self, change: impl Fn(&mut ExerciseChoices, T) + 'static) -> Callback<T> {
        let form = self.clone();
        Callback::from(move |value| {
            let mut draft = form.current().draft;
            change(Rc::make_mut(&mut draft), value);
            form.session.apply(TeachAction::Draft(Some(draft)));
        })
    }

    /// The draft without the parts of its second data set that are no different from the first.
    fn finished(&self) -> ExerciseChoices {
        let mut draft = ExerciseChoices::clone(&self.draft);
        let differs = |key: &'static str| {
            move |(name, value): &(String, Setting)| {
                *value != "".into() && self.first(key, name) != Some(value)
            }
        };
        draft.second_files.retain(differs("files"));
        draft.second_variables.retain(differs("variables"));
        draft
    }

    fn first(&self, key: &str, name: &str) -> Option<&Setting> {
        let is_uploaded = key == "files" && self.session.document().upload(name).is_some();
        self.whole
            .settings()
            .get(key)?
            .get(name)
            .filter(|_| !is_uploaded)
    }

    fn given(&self) -> Html {
        let step = |step: Step| {
            let name = step.name().to_owned();
            let writes = self
                .session
                .report()
                .step(&name)
                .is_some_and(|it| !it.writes.is_empty());
            let toggle = self.sets(move |draft, on| toggle(&mut draft.given, &name, on));
            fields::tick(
                step.name(),
                writes || self.draft.gives(step.name()),
                (!writes).then_some(toggle),
            )
        };
        let ticks = html! {
            <div class="ticks" role="group" aria-label="Given steps">{ for self.whole.steps().map(step) }</div>
        };
        let help =
            "A learner starts with these. If the pipeline writes nothing, a target is added.";
        fields::field("Given steps", help, ticks)
    }

    fn given_tasks(&self) -> Html {
        let task = |name: &str| {
            let is_given = self
                .draft
                .given_tasks
                .iter()
                .any(|it| names::same(it, name));
            let own = name.to_owned();
            fields::tick(
                name,
                is_given,
                Some(self.sets(move |draft, on| toggle(&mut draft.given_tasks, &own, on))),
            )
        };
        let ticks = html! {
            <div class="ticks" role="group" aria-label="Given tasks">{ for self.whole.tasks().map(|it| task(it.name())) }</div>
        };
        let help = "A flow with a given step is given too, and so is what holds a given task.";
        html! { if self.whole.tasks().len() > 0 { { fields::field("Given tasks", help, ticks) } } }
    }

    fn hints(&self) -> Html {
        let hint = |(index, hint): (usize, &String)| {
            let on_input = self.sets(move |draft, text| {
                if let Some(hint) = draft.hints.get_mut(index) {
                    *hint = text;
                }
            });
            let remove = self.sets(move |draft, _| {
                if index < draft.hints.len() {
                    draft.hints.remove(index);
                }
            });
            html! {
                <div class="removable">
                    <Code class="prose" label={format!("Hint {}", index + 1)} value={hint.clone()} {on_input} />
                    { icon_button("x", &format!("Remove hint {}", index + 1), Some(remove)) }
                </div>
            }
        };
        let add = self.sets(|draft, _| draft.hints.push(String::new()));
        let list = html! {
            <>
                <div>{ for self.draft.hints.iter().enumerate().map(hint) }</div>
                <button class="small" onclick={add}>{ icon("plus") }{ "Add a hint" }</button>
            </>
        };
        fields::field("Hints", "A learner reveals them one by one.", list)
    }

    fn second_data(&self) -> Html {
        let value = |second: &[(String, Setting)], key, name: &str| {
            let own = second.iter().find(|(own, _)| own == name).map(|(_, it)| it);
            match own.or(self.first(key, name)) {
                Some(Setting::Text(text) | Setting::Number(text) | Setting::Time(text)) => {
                    text.clone()
                }
                Some(Setting::Flag(flag)) => flag.to_string(),
                _ => String::new(),
            }
        };
        let file = |name: &str| {
            let (value, owned) = (
                value(&self.draft.second_files, "files", name),
                name.to_owned(),
            );
            let on_input =
                self.sets(move |it, text: String| put(&mut it.second_files, &owned, text.into()));
            let header = self
                .session
                .results
                .file(name)
                .map(|file| file.columns.join(","));
            html! {
                <>
                    <p class="caption">{ name }</p>
                    <div class="data"><Code class="tall" label={format!("Second {name}")} {value} placeholder={header} {on_input} /></div>
                </>
            }
        };
        let variable = |(name, first): &(String, Setting)| {
            let value = value(&self.draft.second_variables, "variables", name);
            let (owned, first) = (name.clone(), first.clone());
            let on_input = self
                .sets(move |it, text| put(&mut it.second_variables, &owned, like(&first, text)));
            html! {
                <div class="variable">
                    <span>{ name }</span><TextBox label={format!("Second {name}")} {value} {on_input} />
                </div>
            }
        };
        let variables = self.whole.settings().get("variables");
        let (files, variables) = (
            &self.session.report().files,
            variables.map_or(&[][..], Setting::entries),
        );
        let finished = self.finished();
        let help = match finished.second_files.is_empty() && finished.second_variables.is_empty() {
            _ if files.is_empty() && variables.is_empty() => {
                "This pipeline has no file or variable to vary, so an answer that is typed in would pass."
            }
            true => "Change some of this. Until you do, an answer that is typed in would pass.",
            false if self.draft.is_exam => {
                "Attempts are marked on this too. It stays in your copy."
            }
            false => {
                "Attempts are run on this too. It travels in the link, and its answers do not."
            }
        };
        let controls = html! {
            <>{ for files.iter().map(|it| file(&it.name)) }{ for variables.iter().map(variable) }</>
        };
        fields::field("Second data set", help, controls)
    }
}

fn toggle(list: &mut Vec<String>, name: &str, on: bool) {
    list.retain(|known| !names::same(known, name));
    list.extend(on.then(|| name.into()));
}

fn put(entries: &mut Vec<(String, Setting)>, name: &str, value: Setting) {
    entries.retain(|(known, _)| known != name);
    entries.push((name.into(), value));
}

/// What was typed, as a value of the same sort as `other` where it can be one.
fn like(other: &Setting, text: String) -> Setting {
    match other {
        _ if text.is_empty() => text.into(),
        Setting::Number(_) => Setting::Number(text),
        Setting::Time(_) => Setting::Time(text),
        Setting::Flag(_) => text.parse().map_or(text.into(), Setting::Flag),
        _ => text.into(),
    }
}
