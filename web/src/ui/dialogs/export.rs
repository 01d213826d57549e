//! Taking a pipeline away, as code for another engine or as a document.

use rowplay_model::{Diagnostic, Place};
use rowplay_protocol::convert::{Converted, Format, Wanted};
use yew::{platform::spawn_local, prelude::*};

use crate::{
    browser::{
        converter::{Answered, Converter},
        files,
    },
    session::{Session, use_session},
    state::ViewAction,
    ui::{
        common::problem::problem_with,
        widgets::{Modal, icon},
    },
};

struct Choice {
    format: Format,
    name: &'static str,
    about: &'static str,
    /// What to do with the zip's files, and the command for it.
    next: (&'static str, &'static str),
}

const RUN: &str = "It holds the data too. Unzip it, and run this in its folder:";

static CHOICES: [Choice; 4] = [
    Choice {
        format: Format::DuckDb,
        name: "DuckDB",
        about: "One SQL script, to run on your own computer",
        next: (RUN, "duckdb -bail pipeline.duckdb < pipeline.sql"),
    },
    Choice {
        format: Format::Spark,
        name: "Spark",
        about: "A PySpark program, for data of any size",
        next: (RUN, "python pipeline.py"),
    },
    Choice {
        format: Format::Dbt,
        name: "dbt",
        about: "A project of models and tests, for dbt-duckdb",
        next: (RUN, "dbt build"),
    },
    Choice {
        format: Format::Mapping,
        name: "Mapping document",
        about: "Each column's sources and rules, for Excel and as Markdown",
        next: ("Unzip it, and open mapping.xlsx or mapping.md.", ""),
    },
];

enum Stage {
    Choosing,
    Working,
    /// The zip's name, and its report.
    Downloaded(String, Vec<Diagnostic>),
    Refused(Vec<Diagnostic>),
}

#[component]
pub fn ExportDialog() -> Html {
    let (session, chosen) = (use_session(), use_state(|| 0));
    let stage = use_state(|| Stage::Choosing);
    let converter = use_memo((), |()| Converter::default());
    let (choice, is_working) = (&CHOICES[*chosen], matches!(*stage, Stage::Working));
    let set_stage = stage.setter();
    let download = session.handler(move |session, _: MouseEvent| {
        if is_working {
            return;
        }
        let (run, format) = (session.run_request(), choice.format);
        let pipeline = run.pipeline;
        let answer = converter.ask(Wanted::Export { pipeline, format }, &run.uploads);
        let name = format!("{} ({}).zip", session.document().title(), choice.name);
        let set_stage = set_stage.clone();
        set_stage.set(Stage::Working);
        spawn_local(async move {
            if let Some(answer) = answer.await {
                let stage = hand_over(answer, name);
                set_stage.set(stage.unwrap_or_else(|it| Stage::Refused(vec![it])));
            }
        });
    });
    let option = |(at, choice): (usize, &Choice)| {
        let (choose, set_stage) = (chosen.setter(), stage.setter());
        let onchange = move |_| {
            choose.set(at);
            set_stage.set(Stage::Choosing);
        };
        html! {
            <label class="tick">
                <input type="radio" name="format" checked={at == *chosen} disabled={is_working}
                    data-autofocus={(at == *chosen).then_some("")} {onchange} />
                <span><b>{ choice.name }</b>{ " " }<small>{ choice.about }</small></span>
            </label>
        }
    };
    html! {
        <Modal title="Export" on_close={session.does(ViewAction::ShowDialog(None))}>
            <div class="formats" role="radiogroup" aria-label="Export as">{ for CHOICES.iter().enumerate().map(option) }</div>
            <div class="dialog-end">
                <button class="primary" aria-disabled={is_working.to_string()} onclick={download}>
                    { icon("download") }{ if is_working { "Exporting…" } else { "Download" } }
                </button>
            </div>
            <div class="exported" role="status">{ outcome(&session, &stage, choice) }</div>
        </Modal>
    }
}

fn hand_over(answer: Answered, name: String) -> Result<Stage, Diagnostic> {
    Ok(match answer? {
        (Converted::Exported(report), Some(zip)) => {
            files::download(&name, &zip)?;
            Stage::Downloaded(name, report)
        }
        (Converted::Exported(refusals), None) => Stage::Refused(refusals),
        _ => Stage::Choosing,
    })
}

fn outcome(session: &Session, stage: &Stage, choice: &Choice) -> Html {
    let (words, command) = choice.next;
    let (summary, report) = match stage {
        Stage::Choosing | Stage::Working => return Html::default(),
        Stage::Downloaded(name, report) => (
            html! {
                <>
                    <p><b>{ "Downloaded " }{ name }{ ". " }</b>{ words }</p>
                    if !command.is_empty() { <div class="code"><pre>{ command }</pre></div> }
                </>
            },
            report,
        ),
        Stage::Refused(refusals) => {
            let is_about_steps = refusals.iter().any(|it| it.place != Place::top());
            let advice =
                is_about_steps.then_some("Change what is listed here, or choose another format.");
            (
                html! { <p><b>{ "Nothing was exported. " }</b>{ advice }</p> },
                refusals,
            )
        }
    };
    html! { <>{ summary }{ for report.iter().map(|it| entry(session, it)) }</> }
}

fn entry(session: &Session, found: &Diagnostic) -> Html {
    let place = found.place.clone();
    let go = session.handler(move |session, _| {
        session.apply(ViewAction::ShowDialog(None));
        session.apply(ViewAction::GoTo(place.clone()));
    });
    let link = html! {
        if found.place != Place::top() {
            <button class="plain place" onclick={go}>{ "Go to " }{ found.place.to_string() }</button>
        }
    };
    // Its fixes are offered at the place itself.
    let mut found = found.clone();
    found.fixes.clear();
    problem_with(&found, link, |_| None)
}
