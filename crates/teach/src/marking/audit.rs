//! Whether a pipeline does all that it says: in its checks, its lesson or its exercise.

use rowplay_engine::{Outcome, Playground, RunInputs, checks, options::Options};
use rowplay_model::{
    Diagnostic, OutputRef, Pipeline, Place, checks::CheckFailure, job::Turn, names,
    pane::PaneOptions,
};

use super::Result;
use super::{functions, judge::judge};
use crate::{Attempt, DataSet, Exercise, ExerciseSet, Focus, Lesson, Stop, Try, Verdict};

/// What holds, in words; or all that is wrong.
type Audit = Result<String, Vec<Diagnostic>>;

pub async fn audit(playground: &Playground, pipeline: &Pipeline, request: &RunInputs<'_>) -> Audit {
    if let Some(exercise) = Exercise::of(pipeline) {
        return audit_exercise(playground, exercise, request).await;
    } else if let Some(attempt) = Attempt::of(pipeline) {
        let set = attempt.exercise().map_err(|error| vec![error])?;
        let exercise = Exercise::of(&set).ok_or_else(Vec::new)?;
        let verdict = judge(playground, exercise, pipeline, request).await;
        return conclude(verdict.faults(), format!("it passes on {}", sets(&verdict)));
    } else if let Some(set) = ExerciseSet::of(pipeline) {
        return audit_set(playground, pipeline, set, request).await;
    }
    let checks = Options::at(pipeline, Place::top().join("checks"));
    let mut faults = faults_of(playground, &checks, pipeline, request).await;
    let mut holds = match checks.items().len() {
        0 => "it runs, and has no checks".into(),
        count => format!("{} passed", names::count(count, "check")),
    };
    if let Some(lesson) = Lesson::of(pipeline).filter(|_| faults.is_empty()) {
        for stop in lesson.stops() {
            faults.extend(audit_stop(playground, pipeline, stop, request).await);
        }
        let stops = names::count(lesson.stops().len(), "stop");
        let tries = lesson.stops().filter_map(Stop::to_try).count();
        holds = format!("{holds}; the tour holds at {stops}, {tries} of them with a try");
    }
    conclude(faults, holds)
}

/// The checks that do not hold, and the run's errors unless a check says that it fails.
async fn faults_of(
    playground: &Playground,
    checks: &Options<'_>,
    pipeline: &Pipeline,
    request: &RunInputs<'_>,
) -> Vec<Diagnostic> {
    let findings = playground.hold_to(checks, pipeline, request).await;
    let mut faults: Vec<_> = findings.iter().map(CheckFailure::diagnostic).collect();
    let may_fail = checks.items().any(|it| it.get("fails").setting.is_some());
    if !may_fail || !faults.is_empty() {
        let outcome = playground.run_keeping_all(pipeline, request).await;
        let errors: Vec<_> = checks::errors(&outcome).cloned().collect();
        faults.retain(|fault| !errors.contains(fault));
        faults.splice(..0, errors);
    }
    faults
}

async fn audit_stop(
    playground: &Playground,
    pipeline: &Pipeline,
    stop: Stop<'_>,
    request: &RunInputs<'_>,
) -> Vec<Diagnostic> {
    let focus = stop.focus();
    let seen = look(playground, pipeline, &focus, stop.place(), request);
    let mut faults = Vec::from_iter(seen.await.err());
    let Some(to_try) = stop.to_try() else {
        return faults;
    };
    let place = to_try.place();
    let tried = match to_try.edits(pipeline).and_then(|it| pipeline.edited(it)) {
        Ok(tried) => tried,
        Err(error) => return [faults, vec![error]].concat(),
    };
    if Try::changes(pipeline, &tried).is_empty() {
        faults.push(Diagnostic::error("this changes nothing").at(&place));
    }
    let checks = Options::at(pipeline, place.join("checks"));
    for mut fault in faults_of(playground, &checks, &tried, request).await {
        if !fault.place.path.starts_with(&place.path) {
            fault.message = format!("once {place} is applied, {}", fault.message);
        }
        faults.push(fault);
    }
    faults.extend(
        look(playground, &tried, &to_try.focus(), place, request)
            .await
            .err(),
    );
    faults
}

/// Whether what a stop or a `try` looks at is there.
async fn look(
    playground: &Playground,
    pipeline: &Pipeline,
    focus: &Focus,
    place: Place,
    request: &RunInputs<'_>,
) -> Result<()> {
    let request = RunInputs {
        run: focus.run,
        ..request.clone()
    };
    let mut outcome = playground.run_keeping_all(pipeline, &request).await;
    let (moment, options) = (focus.moment(pipeline), Options::at(pipeline, place));
    outcome.show(&moment);
    let has_turn = |it: &Turn| {
        outcome
            .report
            .task(&it.task)
            .is_some_and(|own| it.number < own.turns.len())
    };
    if focus
        .task
        .as_ref()
        .is_some_and(|it| pipeline.task(it).is_none())
    {
        return Err(options
            .get("task")
            .unknown("task", pipeline.tasks().map(|it| it.name())));
    } else if let Some(turn) = focus.turn.filter(|_| !moment.turns.iter().any(has_turn)) {
        return Err(options
            .get("turn")
            .error(format!("this is in no loop that has a turn {turn}")));
    }
    find(focus, &outcome, &options)
}

pub(super) async fn audit_exercise(
    playground: &Playground,
    it: Exercise<'_>,
    request: &RunInputs<'_>,
) -> Audit {
    conclude(playground.validate(it.pipeline), String::new())?;
    let start = judge(playground, it, it.pipeline, request).await;
    if start.trials.is_empty() {
        return Err(start.faults());
    }
    let mut faults = Vec::from_iter(weak_second_set(it));
    faults.extend(unknown_editable(it));
    faults.extend(functions::unknown(it, playground.drivers.find_calls));
    if start.passed() {
        let error = Diagnostic::error("the given steps pass the checks already");
        faults.push(error.hint("give fewer steps, so that there is something to solve"));
    }
    let Some(solution) = it.solution() else {
        return conclude(
            faults,
            "the given steps fail, and it has no solution".into(),
        );
    };
    let solved = solution.applied().map_err(|error| vec![error])?;
    let verdict = judge(playground, it, &solved, request).await;
    faults.extend(verdict.faults().into_iter().map(|mut fault| {
        fault.message = format!("the solution fails: {}", fault.message);
        fault
    }));
    let sets = sets(&verdict);
    let holds = format!("the solution passes on {sets}, and the given steps fail");
    conclude(faults, holds)
}

async fn audit_set(
    playground: &Playground,
    pipeline: &Pipeline,
    set: ExerciseSet<'_>,
    request: &RunInputs<'_>,
) -> Audit {
    conclude(playground.validate(pipeline), String::new())?;
    let exercises = set.exercises().collect::<Result<Vec<_>>>();
    let exercises = exercises.map_err(|error| vec![error])?;
    let mut faults = Vec::new();
    for exercise in exercises.iter().filter_map(Exercise::of) {
        let audit = audit_exercise(playground, exercise, request).await;
        faults.extend(audit.err().into_iter().flatten().map(|mut fault| {
            fault.message = format!("in \"{}\", {}", exercise.title(), fault.message);
            fault
        }));
    }
    let count = names::count(exercises.len(), "exercise");
    conclude(faults, format!("a set of {count}"))
}

fn conclude(faults: Vec<Diagnostic>, holds: String) -> Audit {
    match faults.iter().any(Diagnostic::is_error) {
        true => Err(faults),
        false => Ok(holds),
    }
}

fn sets(verdict: &Verdict) -> &'static str {
    match verdict.trials.len() {
        1 => "its one data set",
        _ => "both data sets",
    }
}

fn unknown_editable(exercise: Exercise) -> Option<Diagnostic> {
    let given = exercise.pipeline;
    let steps = given.steps().map(|it| it.name());
    let known = Vec::from_iter(steps.chain(given.tasks().map(|it| it.name())));
    let mut listed = Options::at(given, Exercise::place().join("editable")).items();
    let unknown = listed.find(|name| !known.iter().any(|it| names::same(it, name.text())))?;
    Some(unknown.unknown("given step or task", known.iter().copied()))
}

/// A second data set that a typed-in answer would pass too.
fn weak_second_set(exercise: Exercise) -> Option<Diagnostic> {
    let second = Options::at(exercise.pipeline, Exercise::place().join("second"));
    second.setting?;
    let [first, checks] =
        DataSet::ALL.map(|data| Options::at(exercise.pipeline, Exercise::checks_place(data)));
    let [expected, also] = [&first, &checks].map(|checks| {
        let expects = checks.items().map(|check| check.get("expect").text());
        expects.filter(|it| !it.is_empty()).collect::<Vec<_>>()
    });
    if !checks.is_set() {
        Some(second.error("the second data set has no checks"))
    } else if !expected.is_empty() && expected == also {
        let error = second.error("the second data set gives the same rows as the first");
        Some(error.hint("change it until an answer that was typed in would not pass"))
    } else {
        None
    }
}

fn find(focus: &Focus, outcome: &Outcome, options: &Options) -> Result<()> {
    let at = |key| move |error: Diagnostic| error.at(&options.place.join(key));
    let (pane, kinds) = (
        options.get("pane"),
        ["chart", "diagram", "lineage", "missing"],
    );
    if pane.setting.is_some() && !kinds.contains(&focus.pane.kind()) {
        return Err(pane.get("show").unknown("pane", kinds));
    }
    let rows = match (&focus.output, &focus.table) {
        (Some(output), _) => {
            let output = OutputRef::parse(output);
            // A step that has failed, or has no main output, can be selected all the same.
            if !focus.pane.0.is_empty() {
                // A pane needs the rows.
            } else if focus.row.is_none() && output.output.is_empty() {
                let step = outcome.report.step(output.step);
                let known = outcome.report.steps.iter().map(|step| step.name.as_str());
                let unknown = || options.get("output").unknown("step", known);
                return step.map(drop).ok_or_else(unknown);
            } else if focus.row.is_none() && outcome.report.output(output).is_some() {
                return Ok(());
            }
            outcome.output(output).map_err(at("output"))?
        }
        (None, Some(table)) => outcome.table(None, table).map_err(at("table"))?,
        (None, None)
            if focus.row.is_some()
                || focus.play
                || !matches!(focus.pane.kind(), "" | "diagram") =>
        {
            return Err(options.error("say which output this looks at"));
        }
        (None, None) => return Ok(()),
    };
    if let Some(row) = focus.row.filter(|row| *row > rows.len()) {
        let count = names::count(rows.len(), "row");
        let message = format!("there is no row {row} among {count}");
        return Err(options.get("row").error(message));
    }
    for option in PaneOptions::COLUMNS
        .map(|key| pane.get(key))
        .iter()
        .filter(|it| it.is_set())
    {
        option.column(rows.schema())?;
    }
    for (key, option) in pane.entries() {
        if let Some(name) = key.strip_prefix(PaneOptions::WITH) {
            option.key_column(name, rows.schema())?;
        }
    }
    if focus.column.is_some() {
        options.get("column").column(rows.schema())?;
    }
    Ok(())
}
