//! Where in its pipeline a link opens: `&step=Sort&row=3`, after the pipeline itself.

use rowplay_model::{
    OutputRef,
    pane::PaneOptions,
    trace::{RowRef, Subject},
};
use rowplay_protocol::RowSource;

use super::Editor;
use crate::state::{
    document::Selection,
    view::{Tab, ViewAction, ViewHandler},
};

impl Editor {
    /// The selected step or task, the turns and rows on show, the current row, the run and the pane, as the end of a link.
    /// In a tour it is the stop, or the first one while the tour is being edited.
    pub fn deep_link(&self) -> String {
        match self.stop() {
            Some(_) if self.teaching().is_editing => return "&stop=1".into(),
            Some(stop) => return format!("&stop={}", stop.index + 1),
            None => {}
        }
        let shown = self
            .rows()
            .choice_in(self.view.tab)
            .map(|choice| choice.source);
        let step = match (self.selected_step(), &shown) {
            (Some(step), _) => Some(step.name()),
            // A wire shows the rows of the step that it leaves.
            (None, Some(RowSource::Output(output))) => Some(OutputRef::parse(output).step),
            (None, _) => None,
        };
        let row = self.rows().current_row().map(|row| (row + 1).to_string());
        let run = self.document().run.map(|run| run.to_string());
        let turns = self.document().turns.iter();
        let turns = Vec::from_iter(turns.map(|it| format!("{}:{}", it.task, it.number + 1)));
        let task = self.document().task_in_hand().filter(|_| step.is_none());
        let mut parts = Vec::from_iter(step.map(|step| ("step", step)));
        parts.extend(task.map(|task| ("task", task.name())));
        parts.extend(turns.iter().map(|turn| ("turn", &**turn)));
        parts.extend(
            self.document()
                .way_in()
                .first()
                .map(|it| ("call", it.name())),
        );
        match &shown {
            Some(RowSource::Output(input)) if self.view.tab == Tab::Input => {
                parts.push(("input", input))
            }
            Some(RowSource::Output(output)) if step != Some(output) => {
                parts.push(("output", output))
            }
            Some(RowSource::Table { database, table }) => {
                parts.extend([("database", &**database), ("table", &**table)]);
            }
            _ => {}
        }
        parts.extend(row.as_deref().map(|row| ("row", row)));
        parts.extend(run.as_deref().map(|run| ("run", run)));
        let pane = self.view.pane.0.iter().filter(|_| self.rows().has_pane());
        let pane =
            Vec::from_iter(pane.map(|(key, value)| ([PaneOptions::IN_LINK, key].concat(), value)));
        parts.extend(pane.iter().map(|(key, value)| (&**key, &***value)));
        encode(&parts)
    }
}

/// Goes to where a link says that it opens. What makes no sense is passed over.
pub(super) fn go_to(link: &str, page: &mut ViewHandler) {
    let (_, ending) = link.split_once('&').unwrap_or_default();
    let get = |key: &str| {
        let found = form_urlencoded::parse(ending.as_bytes()).find(|(k, _)| k == key);
        found.map(|(_, value)| value.into_owned())
    };
    if let Some(step) = get("step").filter(|step| page.document.pipeline().step(step).is_some()) {
        page.handle(ViewAction::Select(Selection::Step(step)));
    }
    page.document.call = get("call").unwrap_or_default();
    if let Some(task) = get("task") {
        page.handle(ViewAction::Select(Selection::Task(task)));
    }
    for (_, turn) in form_urlencoded::parse(ending.as_bytes()).filter(|(key, _)| key == "turn") {
        let (task, number) = turn.rsplit_once(':').unwrap_or_default();
        let number = number
            .parse::<usize>()
            .ok()
            .and_then(|it| it.checked_sub(1));
        page.handle(ViewAction::ShowTurn(task.into(), number));
    }
    if let Some((database, table)) = get("database").zip(get("table")) {
        (page.view.tab, page.view.chosen_source) =
            (Tab::Database, Some(RowSource::Table { database, table }));
    } else if let Some(input) = get("input") {
        (page.view.tab, page.view.chosen_source) = (Tab::Input, Some(RowSource::Output(input)));
    } else {
        (page.view.tab, page.view.chosen_source) =
            (Tab::Output, get("output").map(RowSource::Output));
    }
    let number = |key| get(key)?.parse::<usize>().ok().filter(|n| *n > 0);
    page.document.run = number("run").or(page.document.run);
    let row = number("row").map(|row| row - 1);
    page.handle(ViewAction::SelectRow(row));
    if let Some((row, column)) = row.zip(get("column")) {
        page.handle(ViewAction::Explain(true));
        if let Some(output) = get("output") {
            let column = Some(column).filter(|it| !it.is_empty());
            page.handle(ViewAction::Follow(RowRef { output, row }, column));
        }
    }
    let mut pane = PaneOptions::default();
    for (key, value) in form_urlencoded::parse(ending.as_bytes()) {
        if let Some(key) = key.strip_prefix(PaneOptions::IN_LINK) {
            pane.set(key, &value);
        }
    }
    page.handle(ViewAction::ShowPane(pane));
}

/// The end of a link that opens on this row, or on the step with this error.
pub fn deep_link_to(subject: &Subject) -> String {
    match subject {
        Subject::Error(step) => encode(&[("step", step)]),
        Subject::Row(RowRef { output, row }) => {
            let (step, row) = (OutputRef::parse(output).step, (row + 1).to_string());
            encode(&[("step", step), ("output", output), ("row", &row)])
        }
    }
}

fn encode(parts: &[(&str, &str)]) -> String {
    let escape = |text: &str| String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()));
    let part = |(key, value): &(&str, &str)| format!("&{key}={}", escape(value));
    parts.iter().map(part).collect()
}

/// The index of the tour's stop that a link ends in.
pub(super) fn stop(link: &str) -> Option<usize> {
    let number = link
        .split('&')
        .find_map(|part| part.strip_prefix("stop="))?;
    number.parse::<usize>().ok()?.checked_sub(1)
}
