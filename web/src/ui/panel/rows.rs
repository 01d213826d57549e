//! The tabs that show rows: which rows, why there are none, and their downloads.

use rowplay_model::{
    job::{TaskReport, TaskState},
    names,
    report::{Counts, StepState},
};
use rowplay_protocol::{Content, RowSource};
use yew::prelude::*;

use super::{
    changes::{ChangeCounts, ChangeDots, further_runs},
    details::Details,
    find::Find,
    grid::Grid,
    job, sql,
};
use crate::{
    session::Session,
    state::{Action, Editor, GridAction, Selection, SourceChoice, Status, Tab, ViewAction},
    ui::{
        explain::{self, Explanation, Plan, Player},
        widgets::{Menu, icon, menu_item},
    },
};

/// A larger table is compared with its earlier self only when it is on show.
const MOST_ROWS_UNASKED: usize = 50_000;

pub fn view(session: &Session) -> Html {
    if let Some(output) = played(session) {
        // A row that is chosen from elsewhere, as by a lesson, starts the player afresh.
        return html! { <Player key={format!("{} {output}", session.view.grid_cursor.moves)} output={output.clone()} /> };
    }
    let (tab, shown) = session.rows().in_grid().unzip();
    let tab = tab.unwrap_or(session.view.tab);
    let is_stand_in = tab != session.view.tab && session.status() == Status::Done;
    html! {
        <>
            if is_stand_in {
                <p class="banner">{ "This step has no output yet. These are the rows that reach it." }</p>
            }
            { chips(session, tab, shown.as_ref()) }
            if let Some(choice) = shown {
                { rows(session, choice.source) }
            } else {
                <p class="nothing">{ why_empty(session) }</p>
            }
        </>
    }
}

fn played(session: &Session) -> Option<String> {
    explain::played_output(session).filter(|_| session.view.explaining.is_playing)
}

/// The tab's sets of rows, and what there is to say about the one on show.
fn chips(session: &Session, tab: Tab, shown: Option<&SourceChoice>) -> Html {
    let is_database = tab == Tab::Database;
    let chip = |choice: &SourceChoice| {
        let is_shown = Some(choice) == shown;
        let is_compared = choice
            .rows
            .is_some_and(|n| is_shown || n <= MOST_ROWS_UNASKED);
        html! {
            <button class="chip" aria-pressed={is_shown.to_string()}
                onclick={session.does(ViewAction::Choose(choice.source.clone()))}>
                { &choice.label }{ " " }<small>{ choice.rows.map(names::grouped) }</small>
                if is_database && is_compared { <ChangeDots source={choice.source.clone()} /> }
            </button>
        }
    };
    let mut choices = session.rows().choices(tab);
    if choices.len() == 1 && !is_database {
        choices.clear();
    }
    let aside = match (tab, shown) {
        (Tab::Database, Some(SourceChoice { source, .. })) => Some(html! {
            <>{ job::moment(session) }<ChangeCounts source={source.clone()} />{ dialect(session, source) }{ further_runs(session) }</>
        }),
        (Tab::Output, _) => database_work(session),
        _ => None,
    };
    html! {
        if !choices.is_empty() || aside.is_some() {
            <div class="chips">
                <div class="choices">{ for choices.iter().map(chip) }</div>
                if let Some(aside) = aside { <div class="aside">{ aside }</div> }
            </div>
        }
    }
}

fn dialect(editor: &Editor, source: &RowSource) -> Option<Html> {
    let RowSource::Table { database, .. } = source else {
        return None;
    };
    let dialect = editor.report().database(database)?.dialect;
    Some(html! { <span>{ "Dialect: " }{ dialect.title() }</span> })
}

fn rows(session: &Session, source: RowSource) -> Html {
    let (looking, row) = (&session.view.grid_cursor, session.rows().current_row());
    let column = session.rows().current_column();
    html! {
        <div class="rows">
            <Grid source={source.clone()} {row} {column} moves={looking.moves}
                sought={looking.text.clone()} on_look={session.dispatch.reform(Action::from)} />
            if looking.is_detailed {
                <Details {source} />
            } else if let Some(step) = explain::planned_step(session).filter(|_| session.view.explaining.shows_plan) {
                <Plan {step} />
            } else if let Some((choice, row)) = session.rows().explained() {
                <Explanation {choice} {row} />
            }
        </div>
    }
}

/// What can be done with the rows on show.
pub fn tools(session: &Session) -> Html {
    let is_detailed = session.view.grid_cursor.is_detailed;
    html! {
        <div class="panel-tools">
            { explain::tools(session) }
            { sql::button(session) }
            if session.rows().in_grid().is_some() && played(session).is_none() {
                <Find />
                <button class="icon-button" aria-label="Profile" title="Profile of the column"
                    aria-pressed={is_detailed.to_string()}
                    onclick={session.does(GridAction::Details(!is_detailed))}>
                    { icon("chart-column") }
                </button>
                { explain::menu(session) }
            }
            { downloads(session) }
        </div>
    }
}

/// How many statements the selected step ran, and how many rows it changed or matched.
fn database_work(editor: &Editor) -> Option<Html> {
    let report = editor.report().step(editor.selected_step()?.name())?;
    let Counts {
        queries, changed, ..
    } = report.counts;
    let ran = (queries > 0).then(|| format!("{} run", names::count(queries, "statement")));
    let changes = report
        .changes
        .as_ref()
        .filter(|_| report.state == StepState::Done);
    let changed = changes.map(|name| format!("{} changed in {name}", names::count(changed, "row")));
    let matches = report.matches().map(names::sentence);
    let parts: Vec<String> = ran.into_iter().chain(changed).chain(matches).collect();
    (!parts.is_empty()).then(|| html! { <p>{ parts.join(" · ") }</p> })
}

fn why_empty(editor: &Editor) -> &'static str {
    let step = editor
        .selected_step()
        .and_then(|s| editor.report().step(s.name()));
    let open = editor.document().level().task(editor.pipeline());
    let is_in_subflow = open.is_some_and(|it| it.is_subflow());
    let is_skipped = |it: &TaskReport| {
        it.name == editor.document().level().name() && it.state == TaskState::Skipped
    };
    match (
        editor.status(),
        editor.view.tab,
        step.map(|step| step.state),
    ) {
        (Status::Starting | Status::Running, ..) => "Running…",
        (Status::Stopped | Status::Crashed | Status::NotRun, ..) => {
            "The run did not finish. Change something, or press Run."
        }
        (_, Tab::Database, _) if editor.results.focus.task.is_some() => {
            "There are no tables yet, after this task."
        }
        (_, Tab::Database, _) => {
            "There are no tables. Add a database, or a step that writes to one."
        }
        _ if editor.document().level().has_tasks() => {
            "No rows pass between tasks. Open a flow to see its rows."
        }
        _ if *editor.selection() == Selection::Pipeline => {
            "Select a step or a wire to see its rows."
        }
        _ if editor.selection().steps().len() > 1 => "Select a single step to see its rows.",
        (_, Tab::Input, _) if editor.rows().choices(Tab::Input).is_empty() => {
            "Nothing flows into this."
        }
        (_, Tab::Output, Some(StepState::Failed)) => "This step has an error, so it has no rows.",
        _ if is_in_subflow && editor.document().way_in().is_empty() => {
            "Nothing calls this sub-flow yet. Add Call sub-flow to a flow, to send rows through it."
        }
        _ if !is_in_subflow && editor.report().tasks.iter().any(is_skipped) => {
            "This flow was skipped. Its task says why."
        }
        _ => "No rows get this far. Problems says why.",
    }
}

fn downloads(session: &Session) -> Html {
    const MOST_LISTED: usize = 8;
    let shown = session
        .rows()
        .choice_in(session.view.tab)
        .filter(|choice| choice.rows.is_some());
    let (report, files) = (session.report(), &session.report().written);
    if session.results.halted.is_some() || (shown.is_none() && files.is_empty()) {
        return Html::default();
    }
    let item =
        |label: &str, aside: &str, content| menu_item(label, aside, session.exports(content));
    let run_of = |run| {
        Some(report.run_name(run))
            .filter(|_| report.run > 1)
            .unwrap_or_default()
    };
    html! {
        <Menu label="Download" icon="download">
            if let Some(SourceChoice { source, .. }) = shown {
                <p role="presentation">{ "These rows" }</p>
                { item("CSV", ".csv", Content::Csv(source.clone())) }
                { item("Excel workbook", ".xlsx", Content::Workbook(source.clone())) }
                { item("Copy to the clipboard", "", Content::Cells(source)) }
            }
            if !files.is_empty() { <p role="presentation">{ "What the pipeline writes" }</p> }
            if files.len() > 1 {
                { item(&format!("All {} files", files.len()), ".zip", Content::Files(None)) }
            }
            for file in files.iter().filter(|_| files.len() <= MOST_LISTED) {
                { item(&file.name, &run_of(file.run), Content::File(file.name.clone())) }
            }
        </Menu>
    }
}
