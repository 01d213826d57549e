//! Beside the rows, on request: the selected step or task as SQL.

use rowplay_model::{Diagnostic, Place};
use rowplay_protocol::convert::{Converted, Wanted};
use yew::{platform::spawn_local, prelude::*};

use crate::{
    browser::{self, converter::Converter},
    session::{Session, use_session},
    state::{DocumentAction, Selection, Status, Tab, ViewAction},
    ui::{
        common::problem::problem_with,
        widgets::{Language, coloured, icon, icon_button},
    },
};

/// The step or the task whose SQL can be shown.
fn subject(session: &Session) -> Option<Place> {
    match session.selection() {
        _ if !matches!(session.view.tab, Tab::Output | Tab::Input) => None,
        Selection::Step(name) => Some(Place::step(name)),
        Selection::Task(name) => Some(Place::task(name)),
        _ => None,
    }
}

/// It gives way to whatever else is asked for beside the rows, and comes back after that.
fn is_shown(session: &Session) -> bool {
    let (view, explaining) = (&session.view, &session.view.explaining);
    let is_covered = view.grid_cursor.is_detailed
        || explaining.is_playing
        || explaining.shows_plan
        || session.rows().explained().is_some();
    view.shows_sql && !is_covered
}

pub fn button(session: &Session) -> Html {
    let is_shown = is_shown(session);
    html! {
        if subject(session).is_some() {
            <button class="small" id="as-sql" title="Show the same work as SQL" aria-pressed={is_shown.to_string()}
                onclick={session.does(ViewAction::ShowSql(!is_shown))}>{ "SQL" }</button>
        }
    }
}

#[derive(Default)]
struct Printed {
    /// The job and the place that it is about.
    about: Option<(u32, Place)>,
    code: String,
    report: Vec<Diagnostic>,
}

/// The latest SQL, and whether that is of this place in the pipeline as it is now.
///
/// It is asked of a worker of its own, once the run is over, and one question at a time: so no edit
/// waits for it, and a run that never ends does not hold it up.
#[hook]
fn use_sql(session: Session, place: Option<Place>) -> (UseStateHandle<Printed>, bool) {
    let converter = use_memo((), |()| Converter::default());
    let (printed, is_waiting) = (use_state(Printed::default), use_mut_ref(|| false));
    let wanted = place.map(|place| (session.results.job, place));
    let is_current = wanted == printed.about;
    let due = wanted.filter(|_| !is_current && session.status() == Status::Done);
    let set_printed = printed.setter();
    use_effect_with((due, printed.about.clone()), move |(due, _)| {
        let Some((job, place)) = due.clone().filter(|_| !is_waiting.replace(true)) else {
            return;
        };
        let (request, about) = (session.run_request(), Some((job, place.clone())));
        let (pipeline, run) = (request.pipeline, request.run);
        let answer = converter.ask(
            Wanted::Sql {
                pipeline,
                run,
                place,
            },
            &request.uploads,
        );
        spawn_local(async move {
            let (code, report) = match answer.await {
                Some(Ok((Converted::Sql(code, report), _))) => (code, report),
                Some(Err(cause)) => (String::new(), vec![cause]),
                _ => return,
            };
            is_waiting.replace(false);
            set_printed.set(Printed {
                about,
                code,
                report,
            });
        });
    });
    (printed, is_current)
}

#[component]
pub fn Sql() -> Html {
    let session = use_session();
    let place = subject(&session).filter(|_| is_shown(&session));
    let (printed, is_current) = use_sql(session.clone(), place.clone());
    let copied = use_state(|| None);
    // Colouring a long script again at each keystroke would slow the page.
    let code = use_memo(printed.code.clone(), |code| {
        coloured(Language::Sql, code, None)
    });
    if place.is_none() {
        return Html::default();
    }
    let close = session.handler(|session, _| {
        session.apply(ViewAction::ShowSql(false));
        browser::focus(None, "#as-sql");
    });
    let (text, set_copied) = (printed.code.clone(), copied.setter());
    let copy = session.handler(move |session, _| {
        let (session, text, set_copied) = (session.clone(), text.clone(), set_copied.clone());
        spawn_local(async move {
            set_copied.set(session.or_notify(browser::copy(&text).await).map(|()| text));
        });
    });
    let has_code = !printed.code.is_empty();
    let words = match &printed.report[..] {
        _ if session.results.halted.is_some() => {
            Some("The run did not finish. Press Run to see the SQL.")
        }
        _ if has_code => None,
        _ if printed.about.is_none() => Some("Writing the SQL…"),
        [] => Some("This needs no SQL of its own, or it did not run."),
        _ => Some("There is no SQL for this:"),
    };
    let entry = |found: &Diagnostic| {
        let is_elsewhere = found.place != Place::top() && Some(&found.place) != place.as_ref();
        let link = is_elsewhere.then(|| super::problems::link(&session, &found.place));
        // A fix holds only for the text that it was worked out from.
        problem_with(found, link.unwrap_or_default(), |edits| {
            is_current.then(|| session.does(DocumentAction::Edit(edits.to_vec())))
        })
    };
    html! {
        <section class="explanation as-sql" aria-label="The same in DuckDB" tabindex="0" aria-busy={(!is_current).to_string()}>
            <div class="heading">
                <h2>{ "As SQL " }<small>{ "for DuckDB" }</small></h2>
                if has_code {
                    <button class="small" onclick={copy}>
                        if copied.as_ref() == Some(&printed.code) { { icon("check") }{ "Copied" } } else { { "Copy" } }
                    </button>
                }
                { icon_button("x", "Put the code away", Some(close)) }
            </div>
            if let Some(words) = words { <p class="soft">{ words }</p> }
            { for printed.report.iter().map(entry) }
            if has_code { <div class="code"><pre>{ (*code).clone() }</pre></div> }
        </section>
    }
}
