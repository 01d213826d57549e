//! A pane that the worker lays out: a chart, a diagram, a column's lineage, or why a row is missing.

use rowplay_model::{
    checks::{CheckTarget, Row},
    pane::{Element, PaneOptions},
};
use rowplay_protocol::{Answer, Question};
use yew::{
    prelude::*,
    virtual_dom::{AttributeOrProperty, VTag},
};

use crate::{
    browser,
    session::{Session, use_session},
    state::{Action, DocumentAction, Status, Tab, ViewAction},
    ui::{
        common::{answer::use_answer, sentence},
        widgets::{Menu, Select, TextBox, icon_button, menu_item, use_size},
    },
};

#[component]
pub fn Pane() -> Html {
    let (session, node) = (use_session(), use_node_ref());
    let (options, size) = (session.view.pane.clone(), use_size(&node));
    let mut shown = session.rows().pinned(PaneOptions::default());
    shown.set("width", &(size.x as u32).to_string());
    shown.set("height", &(size.y as u32).to_string());
    let question = (size.x > 0.0 && session.results.report_job > 0)
        .then(|| Question::Pane(options.clone(), shown));
    let answer = use_answer(question, |answer| match answer {
        Answer::Pane(pane) => Some(pane),
        _ => None,
    });
    let (content, is_current) = (
        answer.value,
        answer.is_current && session.status() == Status::Done,
    );
    let own = session.clone();
    use_effect_with((content.clone(), is_current), move |(content, _)| {
        own.apply(ViewAction::LightBy(content.clone()));
        if let Some(link) = content
            .iter()
            .find_map(|it| it.leads_to.clone())
            .filter(|_| is_current)
        {
            go(&own, link);
        }
    });
    let onclick = session.handler(|session, event: MouseEvent| {
        let target = event.target_dyn_into::<web_sys::Element>();
        let link = target.and_then(|it| it.closest("[data-go]").ok()??.get_attribute("data-go"));
        link.into_iter().for_each(|it| go(session, it));
    });
    let close = session.handler(|session, _| {
        session.apply(ViewAction::ShowPane(PaneOptions::default()));
        focus();
    });
    let title = content.as_ref().map_or("", |it| &it.title).to_owned();
    let typed = Some(&options).filter(|_| !answer.is_current);
    html! {
        <section ref={node} class={classes!("explanation", "pane", options.kind().to_owned())} tabindex="0"
            aria-label={title.clone()} aria-busy={(!is_current).to_string()} {onclick}>
            <div class="heading"><h2>{ title }</h2>{ icon_button("x", "Close the pane", Some(close)) }</div>
            { content.map(|it| draw(&session, &it.content, typed)) }
            if let Some(failure) = answer.failure { <p class="soft">{ sentence(&failure.message) }</p> }
        </section>
    }
}

fn go(session: &Session, link: String) {
    session.apply(Action::GoTo(link));
    focus();
}

/// The keyboard stays in the panel, which also brings that to the front on a phone.
fn focus() {
    browser::focus(None, ".panel [role=tab][aria-selected=true]");
}

/// `typed` has the options, while they are newer than the element.
fn draw(session: &Session, it: &Element, typed: Option<&PaneOptions>) -> Html {
    if it.tag == "select" || it.tag == "input" {
        let (name, label) = (
            it.attribute("name").to_owned(),
            it.attribute("aria-label").to_owned(),
        );
        let value = typed
            .and_then(|it| it.get(&name))
            .unwrap_or(it.attribute("value"))
            .to_owned();
        let set = session.handler(move |session, value: String| {
            let mut options = session.view.pane.clone();
            options.set(&name, &value);
            session.apply(ViewAction::ShowPane(options));
        });
        let options = it
            .children
            .iter()
            .map(|it| (it.attribute("value").into(), it.text.clone()));
        return match it.tag == "input" {
            true => html! { <TextBox {label} {value} on_input={set} /> },
            false => {
                html! { <Select {label} {value} options={Vec::from_iter(options)} on_change={set} /> }
            }
        };
    }
    let mut tag = VTag::new(it.tag.clone());
    for (name, value) in &it.attributes {
        let value = AttributeOrProperty::Attribute(value.clone().into());
        tag.attributes
            .get_mut_index_map()
            .insert(name.clone().into(), value);
    }
    tag.add_children((!it.text.is_empty()).then(|| it.text.clone().into()));
    for child in &it.children {
        tag.add_child(draw(session, child, typed));
    }
    tag.into()
}

/// Opens a pane of this kind on the rows on show, and on their current column.
pub fn opens<E: 'static>(session: &Session, kind: &'static str) -> Callback<E> {
    session.handler(move |session, _| {
        let rows = session.rows();
        let mut options = rows.anchored(PaneOptions::showing(kind));
        let current = rows.in_grid().zip(rows.current_column());
        if let Some(((_, shown), column)) = current.filter(|_| kind == "lineage") {
            options.set("column", &rows.columns_of(&shown.source)[column].name);
        }
        session.apply(ViewAction::ShowPane(options));
    })
}

/// Goes from a row that a check finds wrong to its explanation. One that is there has the `column`
/// to explain, which may be empty; one that is missing has none.
pub fn leads_from(
    session: &Session,
    of: &CheckTarget,
    columns: &[String],
    row: &Row,
    column: Option<&str>,
) -> Callback<MouseEvent> {
    let (mut options, run) = (PaneOptions::showing("wrong"), of.run);
    options.set(&of.key, &of.name);
    column.into_iter().for_each(|it| options.set("column", it));
    for (name, cell) in columns.iter().zip(row) {
        let value = cell
            .as_deref()
            .map_or("NULL", |it| if it.is_empty() { "\"\"" } else { it });
        options.set(&[PaneOptions::WITH, name].concat(), value);
    }
    session.handler(move |session, _| {
        // A check is about the end of its run, whatever task is selected.
        session.apply(ViewAction::Open(String::new()));
        session.apply(DocumentAction::ChooseRun(run));
        session.apply(ViewAction::ShowTab(Tab::Output));
        session.apply(ViewAction::ShowPane(options.clone()));
        focus();
    })
}

pub fn menu(session: &Session) -> Html {
    let item = |label, kind| menu_item(label, "", opens(session, kind));
    html! {
        <Menu label="Explore" icon="lightbulb">
            { item("Chart", "chart") }
            { item("Why is a row not here?", "missing") }
            { item("Lineage of a column", "lineage") }
            if !session.report().databases.is_empty() { { item("Diagram of the tables", "diagram") } }
        </Menu>
    }
}
