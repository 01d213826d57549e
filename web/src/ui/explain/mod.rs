//! Explaining the current row and cell, showing a query's plan, playing a step, and sharing just a row.

mod excerpt;
mod pane;
mod plan;
mod player;
mod strip;
mod working;

use std::rc::Rc;

pub use excerpt::ShareJust;
pub use pane::{Pane, leads_from, menu, opens};
pub use plan::Plan;
pub use player::Player;
use rowplay_model::{
    OutputRef,
    job::Turn,
    names,
    report::StepState,
    trace::{Fate, RowRef, Sentence, Subject, Trace},
};
use rowplay_protocol::{Answer, Question, RowSource};
use yew::{html::ChildrenProps, prelude::*};

use super::{
    common::{
        answer::{LatestAnswer, use_answer},
        sentence,
    },
    widgets::{icon, icon_button},
};
use crate::{
    browser,
    session::{Session, use_session},
    state::{GridAction, SourceChoice, Tab, ViewAction},
};

/// The way that the current row takes, or what the open pane is about, for the canvas to light.
#[derive(Default)]
pub struct Path(Option<Rc<Trace>>, Option<Rc<rowplay_model::pane::Pane>>);

impl Path {
    pub fn has_wire(&self, source: &str, step: &str) -> bool {
        let wires = self.0.iter().flat_map(|trace| &trace.wires);
        let mut wires = wires.chain(self.1.iter().flat_map(|pane| &pane.wires));
        wires.any(|(from, to)| names::same(from, source) && to == step)
    }

    /// The class of a step that is on it, or of a task after its prefix.
    pub fn look_of(&self, step: &str) -> Option<&str> {
        if let Some(pane) = &self.1 {
            return pane.lit.iter().find(|it| it.0 == step).map(|it| &*it.1);
        }
        let trace = self.0.as_ref()?;
        let told = trace.before.iter().chain(&trace.after);
        let mut own = told.filter(|it| it.step == step).peekable();
        own.peek()?;
        let stops = own.all(|it| it.fate.is_loss());
        Some(if stops { "lit lost" } else { "lit" })
    }
}

#[hook]
pub fn use_path() -> Path {
    let session = use_session();
    let is_explained = session.rows().explained().is_some();
    Path(
        use_trace().value.filter(|_| is_explained),
        session
            .view
            .lit_by
            .clone()
            .filter(|_| session.rows().has_pane()),
    )
}

/// Asks for the current row's trace once, for the canvas and the explanation inside it.
#[component]
pub fn Tracer(props: &ChildrenProps) -> Html {
    let explained = use_session().rows().explained();
    let question = explained.map(|(choice, row)| Question::Trace(choice.source, row));
    let context = use_answer(question, |answer| match answer {
        Answer::Trace(trace) => Some(trace),
        _ => None,
    });
    html! { <ContextProvider<LatestAnswer<Trace>> {context}>{ props.children.clone() }</ContextProvider<LatestAnswer<Trace>>> }
}

#[hook]
fn use_trace() -> LatestAnswer<Trace> {
    use_context().expect("the canvas and the panel are inside a tracer")
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub choice: SourceChoice,
    pub row: usize,
}

/// Beside the grid: how the current cell got its value, and the current row's path.
#[component]
pub fn Explanation(Props { choice, row }: &Props) -> Html {
    let session = use_session();
    let trace = use_trace();
    let name = session.rows().explained_name();
    let at = session.rows().explained_row();
    let asked = at.clone().zip(name.clone());
    let asked = asked.map(|(at, name)| Question::TraceCell(at, name));
    let holder = at.as_ref().map_or(&choice.label, |at| &at.output);
    let cell = use_answer(asked, |answer| match answer {
        Answer::TraceCell(cell) => Some(cell),
        _ => None,
    });
    let is_current = trace.is_current && (name.is_none() || cell.is_current);
    // Where a value was only read, the row's path says all there is to say.
    let cell = cell
        .value
        .filter(|cell| name.is_some() && cell.made.fate != Fate::Started);
    let close = session.handler(|session, _| {
        session.apply(ViewAction::Explain(false));
        browser::focus(None, ".rows [role=grid]");
    });
    let list = |heading: &'static str, sentences: &[Sentence]| {
        html! {
            if !sentences.is_empty() {
                <h3 class="label">{ heading }</h3>
                <ol class="story" aria-label={heading}>
                    for it in sentences { <li class={it.fate.look()}>{ told(&session, it) }</li> }
                </ol>
            }
        }
    };
    html! {
        <section class="explanation" aria-label="Explanation" tabindex="0" aria-busy={(!is_current).to_string()}>
            <div class="heading">
                <h2>{ format!("Row {} of {}", names::grouped(row + 1), holder) }</h2>
                if let Some(at) = &at { <ShareJust subject={Subject::Row(at.clone())} /> }
                { icon_button("x", "Put explanations away", Some(close)) }
            </div>
            if let Some(cell) = cell {
                <div class="cell" role="group" aria-label={format!("How {} got its value", cell.name)}>
                    <p><b>{ &cell.name }</b>{ " is " }<code class="value">{ &cell.value }</code></p>
                    <div>{ told(&session, &cell.made) }</div>
                    { cell.working.as_ref().map(|it| working::parts(&session, it)) }
                </div>
            }
            if let Some(trace) = trace.value {
                if !trace.ending.text.is_empty() {
                    <div class="story ending">
                        <p class={trace.ending.fate.look()}><b class="event">{ "In the end: " }</b>{ &trace.ending.text }</p>
                    </div>
                } else if trace.before.is_empty() {
                    <p class="soft">{ "No table's rows are behind it." }</p>
                }
                { list("Where it came from", &trace.before) }
                { list("Where it went", &trace.after) }
            }
            if let Some(failure) = trace.failure { <p class="soft">{ sentence(&failure.message) }</p> }
        </section>
    }
}

/// The buttons that bring explanations back, show a query's plan, and start the player.
pub fn tools(session: &Session) -> Html {
    let (is_hidden, is_playing) = (
        session.view.explaining.is_hidden,
        session.view.explaining.is_playing,
    );
    let shows_plan = session.view.explaining.shows_plan && !session.view.grid_cursor.is_detailed;
    let show_plan = session.handler(move |session, _| {
        session.apply(GridAction::Details(false));
        session.apply(ViewAction::ShowPlan(!shows_plan));
    });
    html! {
        <>
            if is_hidden {
                <button class="small" id="explain" title="Explain the row that you click" onclick={session.does(ViewAction::Explain(true))}>{ icon("route") }{ "Explain" }</button>
            }
            if planned_step(session).is_some() && !is_playing {
                <button class="small" id="plan" title="Show the query as steps, with their rows" aria-pressed={shows_plan.to_string()}
                    onclick={show_plan}>
                    { icon("workflow") }{ "Plan" }
                </button>
            }
            if played_output(session).is_some() && !is_playing {
                <button class="small" id="play" title="Play this step row by row" onclick={session.does(ViewAction::Play(true))}>
                    { icon("play") }{ "Play" }
                </button>
            }
        </>
    }
}

/// The output whose step the player would play.
pub fn played_output(session: &Session) -> Option<String> {
    let shown = session
        .rows()
        .choice_in(session.view.tab)
        .filter(|_| session.view.tab == Tab::Output)?;
    let RowSource::Output(output) = shown.source else {
        return None;
    };
    let step = session.report().step(OutputRef::parse(&output).step)?;
    // A step that failed on a row plays as far as that row.
    (step.was_checked() && step.state != StepState::Waiting).then_some(output)
}

/// The step on show, if it has run a query.
pub fn planned_step(session: &Session) -> Option<String> {
    let output = played_output(session)?;
    let step = session.report().step(OutputRef::parse(&output).step)?;
    (step.has_plan && step.state == StepState::Done).then(|| step.name.clone())
}

fn follow(session: &Session, row: RowRef, told: &Sentence) -> Callback<MouseEvent> {
    let (turns, call) = (told.turns.clone(), told.call.clone());
    session.handler(move |session, _| {
        for Turn { task, number } in turns.clone() {
            session.apply(ViewAction::ShowTurn(task, Some(number)));
        }
        if let Some(call) = call.clone() {
            session.apply(ViewAction::ShowCall(call));
        }
        session.apply(ViewAction::Follow(row.clone(), None));
    })
}

/// A sentence, whose start leads to the row that it tells of.
fn told(session: &Session, it: &Sentence) -> Html {
    let colon = it.reason.as_ref().map(|_| ":");
    let event = html! { <>{ sentence(&it.event) }<span aria-hidden="true">{ colon }</span></> };
    html! {
        <>
            if let Some(row) = &it.row {
                <button class="plain event" onclick={follow(session, row.clone(), it)}>{ event }</button>
            } else {
                <span class="event">{ event }</span>
            }
            if let Some(reason) = &it.reason { <span class="reason">{ " " }{ reason }</span> }
            if let Some(statement) = &it.statement { <pre>{ statement.trim() }</pre> }
        </>
    }
}
