//! Beside the grid: the current cell whole, and its column's profile.

use rowplay_model::{
    inspect::{Bar, Cell, Profile, Whole},
    names,
};
use rowplay_protocol::{Answer, Question, RowSource};
use yew::prelude::*;

use super::{
    GRID,
    cells::{look, shown},
};
use crate::{
    browser,
    session::use_session,
    state::GridAction,
    ui::{common::answer::use_answer, widgets::icon_button},
};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub source: RowSource,
}

#[component]
pub fn Details(Props { source }: &Props) -> Html {
    let session = use_session();
    let column = session.rows().current_column().unwrap_or(0);
    let question = Question::Profile(source.clone(), column);
    let answer = use_answer(question, |answer| match answer {
        Answer::Profile(profile) => profile,
        _ => None,
    });
    let (profile, is_current) = (answer.value.as_deref(), answer.is_current);
    let close = session.handler(|session, _| {
        session.apply(GridAction::Details(false));
        browser::focus(None, GRID);
    });
    html! {
        <section class="details" aria-label="Profile" tabindex="0" aria-busy={(!is_current).to_string()}>
            <div class="heading">
                <h2>{ profile.map_or("Profile", |it| &it.name) }{ " " }<small>{ profile.map(|it| &*it.ty) }</small></h2>
                { icon_button("x", "Close the profile", Some(close)) }
            </div>
            if let Some(cell) = session.rows().current_cell() {
                <WholeCell source={source.clone()} {cell} />
            }
            { profile.map(facts) }
            { profile.map(chart) }
            <button class="plain" onclick={crate::ui::explain::opens(&session, "lineage")}>{ "Lineage of this column" }</button>
        </section>
    }
}

#[derive(Properties, PartialEq)]
struct CellProps {
    source: RowSource,
    cell: Cell,
}

#[component]
fn WholeCell(CellProps { source, cell }: &CellProps) -> Html {
    let question = Question::Cell(source.clone(), *cell);
    let answer = use_answer(question, |answer| match answer {
        Answer::Cell(whole) => whole,
        _ => None,
    });
    let Some(whole) = answer.value else {
        return Html::default();
    };
    let value = |label: &str, whole: &Whole| {
        let length = whole
            .text
            .as_ref()
            .map(|_| names::count(whole.characters, "character"));
        html! {
            <figure class="whole">
                <figcaption><span class="label">{ label }</span><small>{ length }</small></figcaption>
                <pre><span class={look(&whole.text)}>{ shown(&whole.text) }</span></pre>
                if whole.is_cut { <small>{ "This is its start. Download the rows to have it all." }</small> }
            </figure>
        }
    };
    html! {
        <>
            { value("This cell", &whole) }
            { whole.old.as_ref().map(|old| value("Before the run", old)) }
        </>
    }
}

fn facts(profile: &Profile) -> Html {
    let share = |rows: usize| match rows * 100 / profile.rows.max(1) {
        _ if rows == 0 => "0".into(),
        0 => format!("{} (under 1%)", names::grouped(rows)),
        percent => format!("{} ({percent}%)", names::grouped(rows)),
    };
    let too_many = || format!("over {}", names::grouped(Profile::MOST_DISTINCT));
    let (least, greatest) = profile.range.clone().unzip();
    let facts = [
        ("Rows", Some(names::grouped(profile.rows))),
        ("NULLs", Some(share(profile.nulls))),
        (
            "Empty text",
            (profile.empty_texts > 0).then(|| share(profile.empty_texts)),
        ),
        (
            "Distinct values",
            Some(profile.distinct.map_or_else(too_many, names::grouped)),
        ),
        ("Least", least),
        ("Greatest", greatest),
    ];
    html! {
        <dl>
            for (name, value) in facts {
                if let Some(value) = value { <div><dt>{ name }</dt><dd>{ value }</dd></div> }
            }
        </dl>
    }
}

fn chart(profile: &Profile) -> Html {
    let bars = profile.histogram.iter().chain(&profile.commonest);
    let most = bars.map(|bar| bar.rows).max().unwrap_or(1) as f64;
    let size = |bar: &Bar| format!("--size:{:.1}%", bar.rows as f64 * 100.0 / most);
    let column = |bar: &Bar| {
        let told =
            (bar.rows > 0).then(|| format!("{}: {}", bar.label, names::count(bar.rows, "row")));
        html! { <li style={size(bar)} aria-hidden={told.is_none().then_some("true")} aria-label={told.clone()} title={told} /> }
    };
    html! {
        if let Some((least, greatest)) = profile.range.as_ref().filter(|_| !profile.histogram.is_empty()) {
            <ul class="histogram" aria-label="Histogram">{ for profile.histogram.iter().map(column) }</ul>
            <div class="heading" aria-hidden="true"><small>{ least }</small><small>{ greatest }</small></div>
        } else if !profile.commonest.is_empty() {
            <h3 class="label">{ "Commonest" }</h3>
            <ul class="commonest" aria-label="Commonest values">
                for bar in &profile.commonest {
                    <li style={size(bar)}><span>{ &bar.label }</span>{ " " }<small>{ names::grouped(bar.rows) }</small></li>
                }
            </ul>
        }
    }
}
