//! Why a row is not there, and the way from a wrong row of an exercise to its explanation.

use rowplay_engine::{
    explain::{Holder, Lead},
    numbered,
};
use rowplay_model::{
    names,
    pane::{Element, Pane, PaneOptions},
    trace::Sentence,
};

use crate::{
    Result,
    markup::{Link, button, classed, labelled, note, select},
    request::Request,
};

/// So many columns have a box from the start.
const FIRST_COLUMNS: usize = 6;
const MOST_LEADS: usize = 10;

/// Each column that a value has been typed for, if only once, with that value.
fn typed(options: &PaneOptions) -> impl Iterator<Item = (&str, &str)> {
    let pairs = options.0.iter();
    pairs.filter_map(|(key, value)| Some((key.strip_prefix(PaneOptions::WITH)?, &**value)))
}

pub fn pane(request: &Request) -> Result<Pane> {
    let (subject, outcome) = (request.subject()?, request.outcome);
    let known = outcome.column_names(subject.holder())?;
    let value = |column: &str| {
        typed(request.options)
            .find(|it| names::same(it.0, column))
            .map(|it| it.1)
    };
    let values = known
        .iter()
        .filter_map(|it| Some((&**it, value(it).filter(|it| !it.is_empty())?)));
    let values = Vec::from_iter(values);

    let has_box = |(at, name): &(usize, &String)| {
        *at < FIRST_COLUMNS || value(name).is_some() || request.options.get("column") == Some(name)
    };
    let (boxed, others): (Vec<_>, Vec<_>) = known.iter().enumerate().partition(has_box);
    let boxes = boxed.into_iter().map(|(_, name)| {
        let input = Element::new("input").with("name", [PaneOptions::WITH, name].concat());
        labelled(name, input.with("value", value(name).unwrap_or_default()))
    });
    let choices = others.iter().map(|(_, it)| (&***it, &***it));
    let more = (!others.is_empty()).then(|| {
        select(
            "Another column",
            "column",
            "",
            [("", "Choose…")].into_iter().chain(choices),
        )
    });
    let controls = classed("div", "controls").holding(boxes).holding(more);

    let mut pane = Pane {
        title: format!("Why is a row not in {}?", subject.label),
        ..Pane::default()
    };
    let mut answer = Element::new("div")
        .with("role", "status")
        .with("aria-atomic", false);
    if values.is_empty() {
        answer.children.push(note(
            "type one or more of its values. NULL stands for no value.",
        ));
    } else {
        let absence = outcome.absence(request.pipeline, subject.holder(), &values)?;
        let link = request.link(&subject);
        if let Some(first) = absence.here.first() {
            let here = format!("It is here: {}", numbered("row", &absence.here, 1));
            let here = button(here, &link.clone().row(*first as usize, ""));
            answer.children.push(
                classed("div", "story ending").holding([classed("p", "written").holding([here])]),
            );
        }
        let leads = absence.leads.iter().take(MOST_LEADS);
        answer.children.extend(leads.map(|it| lead(it, &link)));
        answer
            .children
            .extend(absence.notes.iter().map(|it| note(&format!("{it}."))));
        for it in absence
            .leads
            .iter()
            .flat_map(|it| &it.sentences)
            .filter(|it| !it.step.is_empty())
        {
            let class = if it.fate.is_loss() { "lit lost" } else { "lit" };
            for step in it.call.iter().chain([&it.step]) {
                request.light_step(step, class, &mut pane.lit);
            }
        }
        pane.wires = absence.wires;
    }
    pane.content = Element::new("div").holding([controls, answer]);
    Ok(pane)
}

fn lead(lead: &Lead, here: &Link) -> Element {
    let (heading, ending) = (
        names::sentence(&lead.heading),
        names::sentence(&lead.ending.text),
    );
    let loss = lead
        .sentences
        .iter()
        .find(|it| it.event == lead.ending.text);
    let ending = match lead.arrival {
        Some(row) => button(ending, &here.clone().row(row, "")),
        None => classed("b", "event").text(ending + loss.and_then(reason).map_or("", |_| ":")),
    };
    let ending = classed("p", lead.ending.fate.look().unwrap_or_default())
        .holding([ending])
        .holding(loss.and_then(reason));
    let list = classed("ol", "story").with("aria-label", &heading);
    classed("div", "lead").holding([
        Element::new("h3").text(heading),
        classed("div", "story ending").holding([ending]),
        list.holding(lead.sentences.iter().map(told)),
    ])
}

fn told(it: &Sentence) -> Element {
    let event = names::sentence(&it.event) + it.reason.as_ref().map_or("", |_| ":");
    let event = match &it.row {
        Some(at) => {
            let link = Link::to(Holder::Output(&at.output)).row(at.row, "");
            let link = link.with("call", it.call.as_deref().unwrap_or_default());
            let turns = it
                .turns
                .iter()
                .map(|it| format!("{}:{}", it.task, it.number + 1));
            button(
                event,
                &turns.fold(link, |link, turn| link.with("turn", &turn)),
            )
        }
        None => classed("span", "event").text(event),
    };

    classed("li", it.fate.look().unwrap_or_default())
        .holding([event])
        .holding(reason(it))
}

fn reason(it: &Sentence) -> Option<Element> {
    Some(classed("span", "reason").text(format!(" {}", it.reason.as_ref()?)))
}

/// Leads to the row with the given values, in the given `column`. Without that option, or if
/// there is no such row, it leads to why the row is missing.
pub fn wrong_row(request: &Request) -> Result<Pane> {
    let subject = request
        .subject_in(request.options)
        .ok_or("these rows are no longer made")?;
    let (link, values) = (
        request.link(&subject),
        Vec::from_iter(typed(request.options)),
    );
    let rows = request.outcome.rows_with(subject.holder(), &values)?;
    // Of equal rows, it is the last that is one too many.
    let link = match request.options.get("column").zip(rows.last()) {
        Some((column, row)) => link.row(*row as usize, column),
        None => {
            let mut missing = subject.pinned("missing");
            for (column, value) in values {
                missing.set(&[PaneOptions::WITH, column].concat(), value);
            }
            link.opening(&missing)
        }
    };
    Ok(Pane {
        leads_to: Some(link.0),
        content: Element::new("div"),
        ..Pane::default()
    })
}
