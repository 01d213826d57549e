//! What Check found.

use rowplay_model::checks::CheckFailure;
use rowplay_teach::{DataSet, Exercise, Trial, Verdict};
use yew::prelude::*;

use super::{points, remark, tables};
use crate::{
    session::Session,
    ui::{common::sentence, widgets::icon},
};

pub fn view(session: &Session, exercise: Exercise, verdict: &Verdict, is_stale: bool) -> Html {
    let passes = |data| {
        let mut trials = verdict.trials.iter();
        trials.any(|trial| trial.data == data && trial.findings.is_empty())
    };
    let trial = |trial: &Trial| {
        let name = match trial.data {
            DataSet::First => "The starting data",
            DataSet::Second => "The second data set",
        };
        let holds = trial.findings.is_empty();
        // A mistake that has nothing to do with the data is the same on both.
        let is_repeat = trial.data == DataSet::Second
            && verdict.trials[0].data == DataSet::First
            && verdict.trials[0].findings == trial.findings;
        html! {
            <div role="group" aria-label={name}>
                <p class="trial">{ mark(holds) }{ name }{ if holds { ": right" } else if is_repeat { ": the same" } else { "" } }</p>
                if !is_repeat { for it in &trial.findings { { finding(session, it, trial.data) } } }
                if !holds && passes(DataSet::First) {
                    <p class="help">{ "An answer has to work on other rows too. Does the task mention a case that the starting data lacks?" }</p>
                }
            </div>
        }
    };
    let passed = verdict.passed();
    let heading = match (passed, exercise.lacks_second()) {
        (false, _) => "Not yet",
        (true, false) => "Solved",
        (true, true) => "Right so far",
    };
    html! {
        <div class={classes!("verdict", passed.then_some("passed"))}>
            <h3>{ mark(passed) }{ heading }</h3>
            if let Some((earned, all)) = verdict.points.zip(exercise.points()) { <p>{ format!("{earned} of {}", points(all)) }</p> }
            if exercise.lacks_second() { <p class="soft">{ "Your teacher will mark it on other data too." }</p> }
            if is_stale { <p class="soft">{ "You have changed the steps since this check." }</p> }
            for breach in &verdict.breaches {
                <p class="trial">{ icon("ban") }{ sentence(&breach.to_string()) }</p>
            }
            if verdict.trials.is_empty() {
                <p>{ "This link holds no expected rows, since they come from a file that was left out. \
                      Hand in your attempt, and your teacher can check it." }</p>
            }
            { for verdict.trials.iter().map(trial) }
        </div>
    }
}

pub fn mark(is_right: bool) -> Html {
    let (look, symbol) = match is_right {
        true => ("right", "circle-check"),
        false => ("wrong", "circle-x"),
    };
    html! { <span class={classes!("outcome", look)}>{ icon(symbol) }</span> }
}

fn finding(session: &Session, finding: &CheckFailure, data: DataSet) -> Html {
    match finding {
        CheckFailure::Failed(error) | CheckFailure::Other(error) => remark(session, error),
        CheckFailure::Rows {
            subject,
            difference,
            ..
        } => {
            // The canvas has only the starting data.
            tables::difference(
                Some(session).filter(|_| data == DataSet::First),
                subject,
                difference,
            )
        }
    }
}
