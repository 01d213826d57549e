//! An exercise, as a learner works on it.

use std::rc::Rc;

use rowplay_model::{Diagnostic, Edit, Pipeline, names};
use rowplay_teach::{Attempt, Exercise, Solution};
use web_sys::Element;
use yew::{platform::spawn_local, prelude::*};

use super::{
    earlier::Earlier, guide::Pane, points, remark, shows, tables::ExpectedRows, use_exercise,
    use_teach_worker, verdict,
};
use crate::{
    browser::learning_record::{Fact, LearningRecord},
    session::{Session, use_session},
    state::{Dialog, DocumentAction, TeachAction},
    ui::widgets::{Markdown, icon, icon_button},
};

#[component]
pub fn AttemptGuide() -> Html {
    let session = use_session();
    match use_exercise() {
        Some(Ok(exercise)) => html! { <AttemptPane {exercise} /> },
        Some(Err(error)) => html! {
            <Pane kind="Exercise" symbol="graduation-cap" caption="Exercise" buttons={html!()}>
                { remark(&session, &error) }
            </Pane>
        },
        None => html!(),
    }
}

#[derive(Properties, PartialEq)]
struct Props {
    exercise: Pipeline,
}

#[component]
fn AttemptPane(props: &Props) -> Html {
    let session = use_session();
    let teach_worker = use_teach_worker();
    let exercise = Exercise::of(&props.exercise);
    // A teacher who looks at a learner's attempt makes no progress by it.
    let way_back = session.storage.current.way_back;
    let is_own = !way_back.is_some_and(|way| way.to_class);
    let progress = exercise.filter(|_| is_own).map(LearningRecord::of_exercise);
    let hints = use_state(|| progress.as_ref().map_or(0, |it| it.get(Fact::Hints)));
    let has_solution = use_state(|| false);
    let is_checking = use_state(|| false);
    use_effect_with(
        (progress.clone(), session.storage.current.is_own()),
        |(progress, is_changed)| {
            if let Some(progress) = progress.as_ref().filter(|_| *is_changed) {
                progress.set(Fact::Begun, 1);
            }
        },
    );
    let judged = session.teaching().verdict.as_ref();
    let verdict_node = use_reveal(judged.map(|(_, verdict)| Rc::as_ptr(verdict) as usize));
    let hint_node = use_reveal(Some(*hints));
    let solution_node = use_reveal(has_solution.then_some(1));
    let Some(exercise) = exercise else {
        return html!();
    };

    let check = session.handler({
        let (set, progress, busy) = (
            props.exercise.clone(),
            progress.clone(),
            is_checking.setter(),
        );
        // A fault often has just one cure, so there the solution's steps may be the learner's own.
        let may_be_copied = *has_solution || exercise.editable().next().is_none();
        move |session: &Session, _| {
            let (session, teach_worker) = (session.clone(), teach_worker.clone());
            let (set, progress, busy) = (set.clone(), progress.clone(), busy.clone());
            busy.set(true);
            spawn_local(async move {
                let (attempt, uploads) = (session.pipeline(), &session.document().now.uploads);
                match teach_worker.judge(&set, attempt, uploads).await {
                    Some(Ok(verdict)) => {
                        let is_copied = may_be_copied && is_the_solution(&set, attempt);
                        let is_solved = verdict.passed() && !is_copied;
                        if let Some(progress) = progress.filter(|_| is_solved) {
                            progress.set(Fact::Done, 1);
                        }
                        let judged = TeachAction::Judged(
                            session.document().id,
                            attempt.clone(),
                            verdict.into(),
                        );
                        session.apply(judged);
                    }
                    Some(Err(error)) => session.notify(error),
                    None => return,
                }
                busy.set(false);
            });
        }
    });
    let (shown, count) = (*hints, exercise.hints().count());
    let next_hint = Callback::from(move |_| {
        hints.set(shown + 1);
        if let Some(progress) = &progress {
            progress.set(Fact::Hints, shown + 1);
        }
    });
    let buttons = html! {
        <>
            if count > 0 {
                <button disabled={shown >= count} onclick={next_hint}>{ icon("lightbulb") }{ "Hint" }</button>
            }
            <button onclick={shows(&session, Dialog::HandIn)}>{ icon("send") }{ "Hand in" }</button>
            <button class="primary" aria-busy={is_checking.to_string()} onclick={check}>
                { icon(if *is_checking { "loader-circle" } else { "check" }) }{ "Check" }
            </button>
        </>
    };
    let restart = edits(&session, &props.exercise, |it| Ok(it.given_edits()));
    let tools = icon_button("rotate-ccw", "Start over", Some(restart));
    let name = Attempt::of(session.pipeline()).map_or("", Attempt::name);
    let caption = match name {
        "" if exercise.is_exam() => "Exam".into(),
        "" => format!("Exercise · {}", exercise.about().level.title()),
        name => format!("Attempt by {name}"),
    };
    let reveal = Callback::from({
        let has_solution = has_solution.setter();
        move |_| has_solution.set(true)
    });
    html! {
        <Pane kind="Exercise" symbol="graduation-cap" {caption} {tools} {buttons}>
            <Earlier exercise={props.exercise.clone()} />
            { task(&session, exercise) }
            <div role="status" aria-label="Verdict" ref={verdict_node}>
                if let Some((attempt, verdict)) = judged {
                    { verdict::view(&session, exercise, verdict, !Attempt::same_steps(attempt, session.pipeline())) }
                }
            </div>
            if way_back.is_none() && judged.is_some_and(|(_, verdict)| verdict.passed()) {
                <button onclick={shows(&session, Dialog::Gallery)}>{ "What next" }{ icon("chevron-right") }</button>
            }
            <div class="hints" aria-live="polite">
                for (index, hint) in exercise.hints().take(shown).enumerate() {
                    <div class="hint" key={index} ref={if index + 1 == shown { hint_node.clone() } else { NodeRef::default() }}>
                        <h3 class="label">{ format!("Hint {} of {count}", index + 1) }</h3>
                        <Markdown text={hint.to_owned()} />
                    </div>
                }
            </div>
            <ExpectedRows exercise={props.exercise.clone()} />
            if let Some(solution) = exercise.solution() {
                <div class="solution" ref={solution_node}>
                    if *has_solution {
                        { worked(&session, &props.exercise, solution) }
                    } else {
                        <button class="plain" onclick={reveal}>{ "Show the solution" }</button>
                    }
                </div>
            }
        </Pane>
    }
}

/// The title, the task, the rules and the points.
pub fn task(session: &Session, exercise: Exercise) -> Html {
    let is_listed =
        |kind: &str| kind != Exercise::SQL && exercise.bans().any(|it| names::same(it, kind));
    let kinds = session
        .document()
        .catalog
        .iter()
        .filter(|kind| is_listed(&kind.kind));
    let sql = exercise.forbids_sql().then_some("SQL");
    let has = |key| exercise.pipeline.settings().get(key).is_some();
    let bans: Vec<_> = kinds.map(|kind| &*kind.title).chain(sql).collect();
    let title = |kind: &str| {
        let mut catalog = session.document().catalog.iter();
        catalog
            .find(|it| names::same(&it.kind, kind))
            .map(|it| &*it.title)
    };
    let required = names::list(exercise.required().filter_map(title), "and");
    let functions = names::list(exercise.banned_functions(), "or");
    let rules = [
        ("list-checks", "Must use ", required, ""),
        ("ban", "No ", names::list(bans, "or"), ""),
        ("ban", "No function ", functions, ", by any name"),
        (
            "trophy",
            "",
            exercise.points().map_or(String::new(), points),
            "",
        ),
    ];
    html! {
        <>
            <h2>{ exercise.title() }</h2>
            <Markdown text={exercise.task().to_owned()} />
            for (symbol, before, what, after) in rules.into_iter().filter(|it| !it.2.is_empty()) {
                <p class={classes!("bans", (symbol != "ban").then_some("calm"))}>{ icon(symbol) }{ format!("{before}{what}{after}") }</p>
            }
            if has("databases") { <p class="help">{ "The Database tab shows its tables." }</p> }
            if has("runs") { <p class="help">{ "The list in the top bar shows each of its runs." }</p> }
        </>
    }
}

fn worked(session: &Session, set: &Pipeline, solution: Solution) -> Html {
    let apply = edits(session, set, |it| {
        it.solution().map_or(Ok(Vec::new()), Solution::edits)
    });
    html! {
        <>
            <h3 class="label">{ "Solution" }</h3>
            <Markdown text={solution.notes().to_owned()} />
            <button onclick={apply}>{ "Put it on the canvas" }</button>
            <p class="help">{ "It takes the place of your steps. Undo brings them back." }</p>
        </>
    }
}

/// A handler that makes these edits, as one change that can be undone.
fn edits(
    session: &Session,
    set: &Pipeline,
    make: fn(Exercise) -> Result<Vec<Edit>, Diagnostic>,
) -> Callback<MouseEvent> {
    let set = set.clone();
    session.handler(move |session, _| match Exercise::of(&set).map(make) {
        Some(Ok(edits)) => session.apply(DocumentAction::Replace(edits)),
        Some(Err(error)) => session.notify(error),
        None => {}
    })
}

fn is_the_solution(set: &Pipeline, attempt: &Pipeline) -> bool {
    let solution = Exercise::of(set).and_then(Exercise::solution);
    let solved = solution.and_then(|solution| solution.applied().ok());
    solved.is_some_and(|solved| Attempt::same_steps(&solved, attempt))
}

/// A node that is scrolled into view whenever `what` changes to something, but not at first.
#[hook]
fn use_reveal(what: Option<usize>) -> NodeRef {
    let (node, has_started) = (use_node_ref(), use_mut_ref(|| false));
    let target = node.clone();
    use_effect_with(what, move |what| {
        let is_news = has_started.replace(true) && what.is_some();
        if let Some(element) = target.cast::<Element>().filter(|_| is_news) {
            element.scroll_into_view();
        }
    });
    node
}
