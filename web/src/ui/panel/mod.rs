//! The panel under the canvas: rows, tables, problems and the pipeline's text.

mod cells;
mod changes;
mod details;
mod find;
mod grid;
mod import;
mod job;
mod problems;
mod rows;
mod sql;
mod text;
mod viewport;

use rowplay_model::names;
use yew::prelude::*;

use crate::{
    browser,
    session::{Session, use_session},
    state::{Tab, ViewAction},
};

/// Selects the grid of the rows on show.
const GRID: &str = ".rows [role=grid]";

const TABS: [(Tab, &str); 6] = [
    (Tab::Output, "Output"),
    (Tab::Input, "Input"),
    (Tab::Database, "Database"),
    (Tab::Problems, "Problems"),
    (Tab::Import, "Import"),
    (Tab::Text, "Text"),
];

#[component]
pub fn Panel() -> Html {
    let session = use_session();
    let import_lines = import::lines(&session);
    let imported = import_lines.len();
    let onkeydown = session.handler(move |session, event: KeyboardEvent| {
        let tabs = tabs(session, imported);
        let by = match event.key().as_str() {
            "ArrowRight" => 1,
            "ArrowLeft" => tabs.len() - 1,
            _ => return,
        };
        let current = tabs.iter().position(|(tab, _)| *tab == session.view.tab);
        let (tab, title) = tabs[(current.unwrap_or(0) + by) % tabs.len()];
        session.apply(ViewAction::ShowTab(tab));
        browser::focus(None, &format!("#tab-{title}"));
    });
    let current = TABS.iter().find(|(tab, _)| *tab == session.view.tab);
    html! {
        <section class="panel" aria-label="Results" onkeydown={session.handler(find_key)}>
            <div class="panel-bar">
                <div role="tablist" aria-label="Results" {onkeydown}>
                    for (tab, title) in tabs(&session, imported) { { tab_button(&session, tab, title, imported) } }
                </div>
                { rows::tools(&session) }
            </div>
            <div class="panel-body">
                <div role="tabpanel" aria-label={current.map(|(_, title)| *title)}>
                    { match session.view.tab {
                        Tab::Output if session.document().level().has_tasks() => job::view(&session),
                        Tab::Output | Tab::Input | Tab::Database => rows::view(&session),
                        Tab::Problems => problems::view(&session),
                        Tab::Import => import::view(&session, import_lines),
                        Tab::Text => text::view(&session),
                    } }
                </div>
                if session.view.shows_sql { <sql::Sql /> }
                if session.rows().has_pane() { <super::explain::Pane key={session.view.pane.kind().to_owned()} /> }
            </div>
        </section>
    }
}

/// `imported` is how many lines the Import tab has.
fn tabs(session: &Session, imported: usize) -> Vec<(Tab, &'static str)> {
    let has_import = session.view.tab == Tab::Import || imported > 0;
    TABS.into_iter()
        .filter(|(tab, _)| *tab != Tab::Import || has_import)
        .collect()
}

/// Ctrl+F is the browser's everywhere else, but the browser sees only the cells in view.
fn find_key(session: &Session, event: KeyboardEvent) {
    let is_held = event.ctrl_key() || event.meta_key();
    if is_held && event.key() == "f" && session.rows().in_grid().is_some() {
        event.prevent_default();
        browser::focus(None, "#find");
    }
}

fn tab_button(session: &Session, tab: Tab, title: &'static str, imported: usize) -> Html {
    let count = match tab {
        Tab::Output | Tab::Input => session.rows().choice_in(tab).and_then(|choice| choice.rows),
        Tab::Problems => Some(session.results.problems().count()),
        Tab::Import => Some(imported),
        Tab::Database | Tab::Text => None,
    };
    let is_alarming = tab == Tab::Problems && session.results.problems().any(|p| p.is_error());
    let is_current = tab == session.view.tab;
    html! {
        <button role="tab" id={format!("tab-{title}")} aria-selected={is_current.to_string()}
            tabindex={if is_current { "0" } else { "-1" }} onclick={session.does(ViewAction::ShowTab(tab))}>
            { title }
            if let Some(count) = count {
                { " " }<small class={classes!(is_alarming.then_some("bad"), (count > 999).then_some("long"))}>{ names::grouped(count) }</small>
            }
        </button>
    }
}
