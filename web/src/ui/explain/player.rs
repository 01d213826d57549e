//! Plays a step: what goes in, what it works out and what comes out, one moment at a time.

use gloo::timers::callback::Timeout;
use rowplay_model::{
    names,
    trace::{Moment, Position},
};
use rowplay_protocol::{Answer, Question};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{strip::Rows, told, working};
use crate::{
    browser,
    session::use_session,
    state::ViewAction,
    ui::{
        common::{answer::use_answer, sentence},
        widgets::{icon, icon_button},
    },
};

/// How many milliseconds each moment stays while the rows play.
const BEAT: u32 = 1100;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub output: String,
}

/// It starts at the current row, and keeps the current row on the one that it has just made.
#[component]
pub fn Player(Props { output }: &Props) -> Html {
    let session = use_session();
    let start = session.rows().current_row();
    let position = use_state_eq(|| start.map_or(Position::Moment(0), Position::Row));
    let is_running = use_state_eq(|| false);
    let answer = use_answer(
        Question::Play(output.clone(), *position),
        |answer| match answer {
            Answer::Play(moment) => Some(moment),
            _ => None,
        },
    );
    let (moment, is_current) = (answer.value, answer.is_current);
    let (shown, count) = moment.as_ref().map_or((0, 0), |it| (it.number, it.count));
    let last = count.saturating_sub(1);
    // Keys may come faster than answers.
    let number = match *position {
        Position::Moment(number) => number.min(last),
        Position::Row(_) => shown,
    };

    let made = moment.as_ref().map(|moment| made_row(moment, output));
    let dispatch = session.dispatch.clone();
    use_effect_with(made, move |made| {
        made.iter()
            .for_each(|row| dispatch.emit(ViewAction::SelectRow(*row).into()))
    });
    let (advance, running) = (position.setter(), is_running.setter());
    use_effect_with(
        (*is_running && is_current, number, last),
        move |&(is_due, number, last)| {
            if is_due && number == last {
                running.set(false);
            }
            let next = move || advance.set(Position::Moment(number + 1));
            let timer = (is_due && number < last).then(|| Timeout::new(BEAT, next));
            move || drop(timer)
        },
    );

    let go = {
        let (position, is_running) = (position.setter(), is_running.setter());
        Callback::from(move |number: usize| {
            is_running.set(false);
            position.set(Position::Moment(number.min(last)));
        })
    };
    let toggle = {
        let (position, is_running) = (position.setter(), is_running.clone());
        move |_| {
            if number == last {
                position.set(Position::Moment(0));
            }
            is_running.set(!*is_running);
        }
    };
    let slide = go.reform(|event: InputEvent| {
        let slider: HtmlInputElement = event.target_unchecked_into();
        slider.value_as_number() as usize - 1
    });
    let close = session.handler(|session, _| {
        session.apply(ViewAction::Play(false));
        browser::focus(None, "#tab-Output");
    });
    let (symbol, verb) = if *is_running {
        ("pause", "Pause")
    } else {
        ("play", "Play")
    };
    let place = format!(
        "{} of {}",
        names::grouped(count.min(number + 1)),
        names::grouped(count)
    );
    html! {
        <section class="player" aria-label="Player" aria-busy={(!is_current).to_string()}>
            <div class="transport">
                { icon_button("chevron-left", "Step back", Some(go.reform(move |_| number.saturating_sub(1)))) }
                <button class="small toggle" onclick={toggle}>{ icon(symbol) }{ verb }</button>
                { icon_button("chevron-right", "Step forward", Some(go.reform(move |_| number + 1))) }
                <input type="range" aria-label="Moment" aria-valuetext={place.clone()} min="1"
                    max={count.max(1).to_string()} value={(number + 1).to_string()} oninput={slide} />
                <span class="place">{ place }</span>
                { icon_button("x", "Close the player", Some(close)) }
            </div>
            if let Some(failure) = answer.failure {
                <p class="nothing">{ sentence(&failure.message) }</p>
            } else if let Some(moment) = moment.as_deref().filter(|_| count > 0) {
                <ol class="story" aria-label="What happens" aria-live={if *is_running { "off" } else { "polite" }}>
                    for it in &moment.sentences { <li class={it.fate.look()}>{ told(&session, it) }</li> }
                </ol>
                { scene(moment) }
            } else if is_current {
                <p class="nothing">{ "There are no rows to play." }</p>
            }
        </section>
    }
}

fn scene(moment: &Moment) -> Html {
    let side = |strips: &[_], is_output: bool| {
        html! {
            if !strips.is_empty() {
                <div class="side">for strip in strips { <Rows strip={Clone::clone(strip)} {is_output} /> }</div>
            }
        }
    };
    html! {
        <div class="scene">
            { side(&moment.inputs, false) }
            if !moment.workings.is_empty() {
                <ul class="workings" aria-label="Worked out" tabindex="0">{ for moment.workings.iter().map(working::line) }</ul>
            }
            { side(&moment.outputs, true) }
        </div>
    }
}

fn made_row(moment: &Moment, output: &str) -> Option<usize> {
    let strip = moment
        .outputs
        .iter()
        .find(|strip| names::same(&strip.output, output))?;
    Some(strip.rows.iter().find(|row| row.is_marked)?.row)
}
