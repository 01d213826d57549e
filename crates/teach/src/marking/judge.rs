//! Judging an attempt, and what it earns.

use rowplay_engine::{Playground, RunInputs, checks, options::Options};
use rowplay_model::{Pipeline, checks::Expected};

use super::{
    Result, rules,
    trial::{Examiner, Run, Subject},
};
use crate::{DataSet, Exercise, Verdict};

/// Of the request, only the clock counts, and those files that the exercise asks for.
pub async fn judge(
    playground: &Playground,
    exercise: Exercise<'_>,
    attempt: &Pipeline,
    request: &RunInputs<'_>,
) -> Verdict {
    let examiner = Examiner {
        playground,
        exercise,
        request,
    };
    verdict(examiner, attempt, &examiner.run(attempt).await).await
}

/// As [`judge`], and with the points that the attempt earns.
pub async fn grade(
    playground: &Playground,
    exercise: Exercise<'_>,
    attempt: &Pipeline,
    request: &RunInputs<'_>,
) -> Verdict {
    let examiner = Examiner {
        playground,
        exercise,
        request,
    };
    let runs = examiner.run(attempt).await;
    let verdict = verdict(examiner, attempt, &runs).await;
    let share = if verdict.passed() {
        1.0
    } else if verdict.breaches.is_empty() {
        partial_credit(examiner, attempt, runs).await
    } else {
        0.0
    };
    let points = Some(in_hundredths(share * worth(exercise)));
    Verdict { points, ..verdict }
}

/// An exercise without points is worth one.
pub(super) fn worth(exercise: Exercise) -> f64 {
    exercise.points().unwrap_or(1.0)
}

pub(super) fn in_hundredths(points: f64) -> f64 {
    (points * 100.0).round() / 100.0
}

async fn verdict(examiner: Examiner<'_>, attempt: &Pipeline, runs: &[Run]) -> Verdict {
    Verdict {
        breaches: rules::breaches(examiner, attempt, runs).await,
        trials: runs.iter().map(|it| it.trial.clone()).collect(),
        points: None,
    }
}

/// The share of an attempt that does not pass. What the given steps get right is no part of it.
async fn partial_credit(examiner: Examiner<'_>, attempt: &Pipeline, runs: Vec<Run>) -> f64 {
    let own = right_subjects(&examiner.run_what_works(attempt, runs).await);
    if !own.contains(&true) {
        return 0.0;
    }
    let given = examiner.exercise.pipeline;
    let start = examiner
        .run_what_works(given, examiner.run(given).await)
        .await;
    let to_earn = own
        .into_iter()
        .zip(right_subjects(&start))
        .filter(|(_, is_given)| !is_given);
    let (all, earned) = (
        to_earn.clone().count(),
        to_earn.filter(|(is_right, _)| *is_right).count(),
    );
    // If all of them are right, something else is wrong, and that counts as one more.
    earned as f64 / all.max(earned + 1) as f64
}

/// Whether each subject of the first data set is right on both. One that the second does not check
/// could be typed in, and so needs all that the second does check.
fn right_subjects(runs: &[Run]) -> Vec<bool> {
    let (Some(first), Some(second)) = (runs.first(), runs.last()) else {
        return Vec::new();
    };
    let is_all_right = second.holds.values().all(|it| *it);
    let is_right = |(subject, holds): (&Subject, &bool)| {
        *holds && second.holds.get(subject).copied().unwrap_or(is_all_right)
    };
    first.holds.iter().map(is_right).collect()
}

/// The rows that the exercise's checks expect of its first data set.
pub fn expected_rows(exercise: Exercise) -> Result<Vec<Expected>> {
    let checks = Options::at(exercise.pipeline, Exercise::checks_place(DataSet::First));
    let expected = |check: Options| {
        let rows = checks::expectation(&check).map_err(|error| error.at(&check.place))?;
        Ok(Expected {
            subject: checks::subject(&check),
            ordered: check.get("ordered").flag(),
            rows: rows.rows(),
            columns: rows.columns,
        })
    };
    let with_rows = checks.items().filter(|check| check.get("expect").is_set());
    with_rows.map(expected).collect()
}
