//! Marking what a class hands in. Each attempt is marked by itself, so that a host can stop one.

use rowplay_engine::{Playground, RunInputs};
use rowplay_model::{Diagnostic, Pipeline, checks::CheckFailure, names};

use super::{Result, judge::grade, mistakes::mistakes, trial::Examiner};
use crate::{Attempt, Exercise, ExerciseSet, HandIn, Mark};

/// Refuses exercises that would give a whole class the wrong marks.
pub async fn check_fit_to_mark(
    playground: &Playground,
    exercises: &[Pipeline],
    request: &RunInputs<'_>,
) -> Result<()> {
    if exercises.is_empty() {
        return Err("this is not an exercise, or a set of them".into());
    }
    for exercise in exercises.iter().filter_map(Exercise::of) {
        let unfit = |why: &str| {
            Diagnostic::error(format!(
                "\"{}\" cannot be marked by this copy: {why}",
                exercise.title()
            ))
        };
        if exercise.lacks_second() {
            let error = unfit("it is a learner's, and lacks the exam's second data set");
            return Err(error.hint("use the copy that you made it in"));
        } else if exercise.data_sets().next().is_none() {
            return Err(unfit("it has no checks"));
        } else if let Some(Ok(solved)) = exercise.solution().map(|it| it.applied()) {
            let runs = Examiner {
                playground,
                exercise,
                request,
            }
            .run(&solved)
            .await;
            for finding in runs.iter().flat_map(|it| &it.trial.findings) {
                if let CheckFailure::Failed(error) = finding {
                    return Err(unfit(&format!(
                        "its own solution fails, as {}",
                        error.message
                    )));
                }
            }
        }
    }
    Ok(())
}

/// What was handed in, with the exercise to mark it by, or else the reason that it has none.
pub fn unmarked(hand_in: &HandIn, source: String, exercises: &[Pipeline]) -> Mark {
    let name = Vec::from_iter(hand_in.name().unwrap_or_default().split_whitespace()).join(" ");
    let mut mark = Mark {
        source,
        name: names::shortened(&name, 100),
        ..Mark::default()
    };
    match exercise_for(hand_in, exercises) {
        Ok((exercise, attempt)) => {
            (mark.exercise, mark.attempt) = (Some(exercise), attempt.to_string())
        }
        Err(error) => mark.reason = names::shortened(&error.message, 300),
    }
    mark
}

fn exercise_for<'a>(hand_in: &'a HandIn, exercises: &[Pipeline]) -> Result<(usize, &'a Pipeline)> {
    let attempt = hand_in.attempt.as_ref().map_err(Diagnostic::clone)?;
    let meant = hand_in.find_exercise(exercises);
    let is_unanswered =
        Exercise::of(attempt).is_some() && meant.is_some_and(|it| Attempt::same_steps(it, attempt));
    if is_unanswered || ExerciseSet::of(attempt).is_some() {
        return Err("this is what was given out, and holds no answer".into());
    }
    let index = exercises.iter().position(|it| Some(it) == meant);
    // The only exercise may have been made anew since it was given out.
    let index = index.or((exercises.len() == 1).then_some(0));
    Ok((index.ok_or_else(|| stray(hand_in))?, attempt))
}

fn stray(hand_in: &HandIn) -> String {
    let title = names::shortened(&hand_in.answers().unwrap_or_default(), 100);
    format!("this answers another exercise, \"{title}\"")
}

/// Marks an attempt by the exercise that [`unmarked`] has chosen for it.
pub async fn mark(
    playground: &Playground,
    set: &Pipeline,
    mut mark: Mark,
    request: &RunInputs<'_>,
) -> Result<Mark> {
    let exercise = Exercise::of(set).ok_or("this pipeline is not an exercise")?;
    let attempt = Pipeline::parse(&mark.attempt)?;
    let verdict = grade(playground, exercise, &attempt, request).await;
    let hand_in = HandIn::whole(Ok(attempt));
    if hand_in.find_exercise(std::slice::from_ref(set)).is_none() && !verdict.passed() {
        mark.reason = stray(&hand_in);
    } else {
        mark.reason = names::shortened(&verdict.reason().unwrap_or_default(), 300);
        (mark.points, mark.mistakes) = (verdict.points, mistakes(exercise, &verdict));
    }
    Ok(mark)
}
