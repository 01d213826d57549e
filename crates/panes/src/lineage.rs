//! Where a column comes from and where it goes, through the whole job.

use rowplay_engine::explain::{
    Holder,
    column_lineage::{ColumnAt, Site},
};
use rowplay_model::{
    names,
    pane::{Element, Pane, PaneOptions},
};

use crate::{
    Result,
    markup::{Link, button, classed, note, select},
    request::Request,
};

const MOST_LINES: usize = 200;

pub fn pane(request: &Request) -> Result<Pane> {
    let (subject, outcome) = (request.subject()?, request.outcome);
    let known = outcome.column_names(subject.holder())?;
    let wanted = request.options.get("column").unwrap_or_default();
    let column = known
        .iter()
        .find(|it| names::same(it, wanted))
        .or(known.first());
    let column = column.ok_or("this step has no columns until its mistake is mended")?;
    let lineage = outcome.column_lineage(request.pipeline);
    let places = outcome.places_of(&lineage, subject.holder(), column)?;
    let around = lineage.around(&places);

    let mut own = subject.pinned("lineage");
    own.set("column", column);
    let choice = select(
        "Column",
        "column",
        column,
        known.iter().map(|it| (&**it, &**it)),
    );
    let mut content = vec![classed("div", "controls").holding([choice])];
    for (heading, columns) in ["Where it comes from", "Where it goes"]
        .into_iter()
        .zip(&around)
    {
        let events = lineage.events(columns);
        let more = events.len().saturating_sub(MOST_LINES);
        let lines = events
            .into_iter()
            .take(MOST_LINES)
            .map(|(column, what)| line(column, what, &own));
        let list = classed("ol", "story")
            .with("aria-label", heading)
            .holding(lines);
        if !list.children.is_empty() {
            content.extend([classed("h3", "label").text(heading), list]);
        }
        content.extend(
            (more > 0).then(|| note(&format!("{} more are not listed.", names::grouped(more)))),
        );
    }
    content.extend(
        places
            .is_empty()
            .then(|| note("no step reads or writes it.")),
    );

    let mut pane = Pane {
        title: format!("Lineage of {column} in {}", subject.label),
        content: Element::new("div").holding(content),
        ..Pane::default()
    };
    let is_lit = |at: &&usize| around.iter().any(|it| it.contains(at));
    for column in around.iter().flatten().map(|it| &lineage.columns[*it]) {
        match &*column.site {
            Site::Step { name, .. } => {
                request.light_step(name, "lit", &mut pane.lit);
                for source in column.sources.iter().filter(is_lit) {
                    if let Site::Step {
                        output: Some(output),
                        ..
                    } = &*lineage.columns[*source].site
                    {
                        pane.wires.push((output.clone(), name.clone()));
                    }
                }
            }
            Site::Task(name) => request.light_task(name, "lit", &mut pane.lit),
            _ => {}
        }
    }
    Ok(pane)
}

/// Its start leads to the step or the task, with the pane kept open.
fn line(column: &ColumnAt, what: Option<String>, pane: &PaneOptions) -> Element {
    let link = match &*column.site {
        Site::Step {
            name, output, call, ..
        } => {
            let link = Link::to(Holder::Output(output.as_ref().unwrap_or(name)));
            Some(link.with("call", call.as_deref().unwrap_or_default()))
        }
        Site::Task(name) => Some(Link::default().with("task", name)),
        Site::Table { database, table } => {
            Some(Link::to(Holder::Table(&format!("{database}.{table}"))))
        }
        Site::File(_) | Site::Script { .. } => None,
    };
    let place = format!("{} in {}", column.name, column.site);
    let place = match link {
        Some(link) => button(place, &link.opening(pane)),
        None => classed("span", "event").text(place),
    };
    let what = what.map(|it| Element::new("pre").text(it));
    let class = if column.site.is_stored() {
        "written"
    } else {
        ""
    };
    classed("li", class).holding([place]).holding(what)
}
