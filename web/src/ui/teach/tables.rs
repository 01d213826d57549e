//! Small tables: the rows that an exercise expects, and how an attempt's differ.

use rowplay_model::{
    Pipeline,
    checks::{CheckTarget, Difference, Expected, FirstFew, Row},
    names,
};
use rowplay_protocol::{Answer, Question};
use rowplay_teach::{Done, Task};
use yew::prelude::*;

use super::remark;
use crate::{
    session::{Session, use_session},
    ui::explain::leads_from,
};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub exercise: Pipeline,
}

#[component]
pub fn ExpectedRows(props: &Props) -> Html {
    let session = use_session();
    let answer = use_state(|| None);
    let (engine, answered) = (session.engine.clone(), answer.setter());
    use_effect_with(props.exercise.clone(), move |exercise| {
        let question = Question::Teach(Task::Expected(exercise.to_string()), Vec::new());
        engine.ask(question, move |answer| answered.set(Some(answer)));
    });
    let one = |it: &Expected| {
        let order = if it.ordered {
            "in this order"
        } else {
            "in any order"
        };
        let name = format!("Expected in {}", subject(&it.subject));
        let rows = it
            .rows
            .first
            .iter()
            .map(|row| html! { <tr>{ cells(row) }</tr> });
        html! {
            <div>
                <p class="caption">
                    <b>{ subject(&it.subject) }</b>
                    { format!(" {}, {order}", names::count(it.rows.total, "row")) }
                </p>
                { table(&name, None, &it.columns, rows.collect()) }
                { more(&it.rows, "row") }
            </div>
        }
    };
    match &*answer {
        Some(Ok((Answer::Teach(Done::Expected(all)), _))) if !all.is_empty() => html! {
            <><h3 class="label">{ "Expected rows" }</h3>{ for all.iter().map(one) }</>
        },
        Some(Err(error)) => remark(&session, error),
        _ => html!(),
    }
}

/// With a session, each wrong row leads to its explanation.
pub fn difference(session: Option<&Session>, of: &CheckTarget, it: &Difference) -> Html {
    let line = |look: &'static str, label: &str, row: &Row, column: Option<&str>, cells: Html| {
        let onclick = session.map(|session| leads_from(session, of, &it.columns, row, column));
        html! {
            <tr class={look}>
                <th scope="row">
                    if onclick.is_some() { <button class="plain" title="Show why" {onclick}>{ label }</button> } else { { label } }
                </th>
                { cells }
            </tr>
        }
    };
    let nearly = |(expected, found, wrong): &(Row, Row, Vec<usize>)| {
        let cell = |(index, (expected, found)): (usize, (&Option<String>, &Option<String>))| {
            html! {
                if wrong.contains(&index) {
                    <td><del>{ value(found) }</del>{ " → " }<ins>{ value(expected) }</ins></td>
                } else {
                    <td>{ value(found) }</td>
                }
            }
        };
        let cells = expected.iter().zip(found).enumerate().map(cell);
        let column = wrong.first().map_or("", |at| &it.columns[*at]);
        line("differs", "Differs", found, Some(column), cells.collect())
    };
    let mut rows: Vec<_> = it.differing.first.iter().map(nearly).collect();
    rows.extend(
        it.missing
            .first
            .iter()
            .map(|row| line("missing", "Missing", row, None, cells(row))),
    );
    rows.extend(
        it.extra
            .first
            .iter()
            .map(|row| line("extra", "Extra", row, Some(""), cells(row))),
    );
    if let Some(first) = &it.misplaced {
        rows.push(line(
            "missing",
            "Expected",
            &first.expected,
            Some(""),
            cells(&first.expected),
        ));
        rows.push(line(
            "extra",
            "Yours",
            &first.found,
            Some(""),
            cells(&first.found),
        ));
    }
    let name = format!("Differences in {}", subject(of));
    html! {
        <div>
            <p class="caption"><b>{ subject(of) }</b>{ format!(" has {}", it.summary()) }</p>
            { table(&name, Some("Row"), &it.columns, rows.into_iter().collect()) }
            { more(&it.differing, "differing row") }
            { more(&it.missing, "missing row") }
            { more(&it.extra, "extra row") }
            if session.is_some() { <p class="help">{ "Press a row's first word to see why." }</p> }
            if it.differing.total > 0 {
                <p class="help"><del>{ "Yours" }</del>{ " → " }<ins>{ "Expected" }</ins></p>
            }
        </div>
    }
}

fn subject(it: &CheckTarget) -> String {
    match it.run {
        Some(run) => format!("{}, after run {run}", it.name),
        None => it.name.clone(),
    }
}

fn table(name: &str, corner: Option<&str>, columns: &[String], rows: Html) -> Html {
    let headings = corner.into_iter().chain(columns.iter().map(String::as_str));
    html! {
        <div class="small-table few-rows" tabindex="0" role="group" aria-label={name.to_owned()}>
            <table>
                <thead><tr>for heading in headings { <th scope="col">{ heading }</th> }</tr></thead>
                <tbody>{ rows }</tbody>
            </table>
        </div>
    }
}

fn cells(row: &Row) -> Html {
    html! { for cell in row { <td>{ value(cell) }</td> } }
}

fn value(cell: &Option<String>) -> Html {
    match cell.as_deref() {
        None => html! { <span class="null">{ "NULL" }</span> },
        // A space at either end is often all that is wrong, and would not show.
        Some(text) if text.is_empty() || text.trim() != text => html! { { format!("\"{text}\"") } },
        Some(text) => html! { { text } },
    }
}

fn more<T>(rows: &FirstFew<T>, noun: &str) -> Html {
    let more = rows.total - rows.first.len();
    html! { if more > 0 { <p class="help">{ format!("Not shown: {}", names::count(more, noun)) }</p> } }
}
