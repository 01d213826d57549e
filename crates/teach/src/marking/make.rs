//! Turning a pipeline into an exercise, whose expected rows are those that the pipeline gives.

use rowplay_engine::kind_of_step;
use rowplay_engine::{
    Outcome, Playground, RunInputs,
    checks::{self, Expectation},
    options::Options,
};
use rowplay_model::{
    Diagnostic, Edit, FileEntry, OutputRef, Pipeline, Place, Setting, Step,
    form::Control,
    job::TaskReport,
    names,
    report::{FileSource, StepReport},
};

use super::{
    Result,
    trial::{TeachersFiles, on_data},
};
use super::{audit::audit_exercise, judge::judge};
use crate::{DataSet, Exercise, ExerciseChoices, Solution, sparse};

/// The exercise that `whole` solves, once it has passed the audit.
///
/// What the pipeline writes is what is checked, so the steps that write files are always
/// given. If it writes nothing, each of its loose ends gets such a step.
pub async fn make_exercise(
    playground: &Playground,
    whole: &Pipeline,
    draft: &ExerciseChoices,
    request: &RunInputs<'_>,
) -> Result<Pipeline, Vec<Diagnostic>> {
    let made = with_checks(playground, whole, draft.clone(), request).await;
    let made = made.map_err(|error| vec![error])?;
    if let Some(exercise) = Exercise::of(&made) {
        audit_exercise(playground, exercise, request).await?;
        for wired in plain_wirings(exercise) {
            if judge(playground, exercise, &wired, request).await.passed() {
                let error =
                    Diagnostic::error("wiring the given steps straight together passes already");
                return Err(vec![error.hint("change the data until the solution's steps make a difference, or give fewer steps")]);
            }
        }
    }
    Ok(made)
}

async fn with_checks(
    playground: &Playground,
    whole: &Pipeline,
    mut draft: ExerciseChoices,
    request: &RunInputs<'_>,
) -> Result<Pipeline> {
    let outcome = run_to_the_end(playground, whole, request).await?;
    let (mut edits, report) = (targets(whole, &outcome), outcome.report);
    edits.extend(report.dialect_edits());
    // An upload takes the place of any typed-in data of its name, as it did for the teacher.
    for file in &report.files {
        if file.source == FileSource::Given {
            let place = Place::top().join("files").join(file.name.as_str());
            let columns = file.columns.clone();
            edits.push(Edit::Set(place, FileEntry::Wanted { columns }.to_setting()));
        }
    }
    if whole.settings().get("now").is_none() {
        // Rows that hold the time would otherwise never be the expected ones again.
        let now = request.clock.unread().now().strftime("%Y-%m-%dT%H:%M:%S");
        let now = Setting::Time(now.to_string());
        edits.push(Edit::Set(Place::top().join("now"), now));
    }
    let whole = whole.edited(edits)?;
    let report = run_to_the_end(playground, &whole, request).await?.report;
    let writers = report.steps.iter().filter(|step| writes_files(step));
    draft.given.extend(writers.map(|step| step.name.clone()));

    let made = draft.exercise(&whole)?;
    let exercise = Exercise::of(&made).ok_or("this is no exercise")?;
    let has_second = !(draft.second_files.is_empty() && draft.second_variables.is_empty());
    let mut edits = Vec::new();
    for data in DataSet::ALL.into_iter().take(1 + usize::from(has_second)) {
        let pipeline = on_data(exercise, &whole, data)?;
        let files = TeachersFiles::new(exercise, &pipeline, request);
        let outcome = run_to_the_end(playground, &pipeline, &files.request()).await;
        let outcome = outcome.map_err(|mut error| {
            error.message = data.qualify(error.message.clone());
            error
        })?;
        let checks = checks(&pipeline, &outcome, draft.ordered)?;
        edits.push(Edit::Set(Exercise::checks_place(data), checks));
    }
    made.edited(edits)
}

pub(super) async fn run_to_the_end(
    playground: &Playground,
    pipeline: &Pipeline,
    request: &RunInputs<'_>,
) -> Result<Outcome> {
    let outcome = playground.run_keeping_all(pipeline, request).await;
    let error = checks::errors(&outcome).next().cloned();
    error.map_or(Ok(outcome), Err)
}

/// The given steps with each open input fed by one of the others: in every way if there are few,
/// and otherwise all by the same one.
fn plain_wirings(exercise: Exercise) -> Vec<Pipeline> {
    const MOST: usize = 64;
    let given = exercise.pipeline;
    let Some(Ok(solved)) = exercise.solution().map(Solution::applied) else {
        return Vec::new();
    };
    let (open, sources): (Vec<_>, Vec<_>) = given.steps().partition(|step| {
        solved
            .step(step.name())
            .is_some_and(|it| it.from().len() > step.from().len())
    });
    let is_read = |step: &Step| {
        given
            .steps()
            .flat_map(Step::from)
            .any(|it| names::same(it.step, step.name()))
    };
    // An open step in the middle can feed the ones after it.
    let middles = open
        .iter()
        .filter(|it| !names::same(it.kind(), FILE_OUTPUT) && !is_read(it));
    let sources = Vec::from_iter(sources.iter().chain(middles).map(|step| step.name()));
    let inputs = open
        .iter()
        .flat_map(|step| solved.items(step.place().join("from")));
    let inputs = Vec::from_iter(inputs);
    let (count, all) = (
        sources.len(),
        sources.len().checked_pow(inputs.len() as u32),
    );
    let all = all.filter(|all| *all <= MOST);
    let wire = |way: usize| {
        let source = |input: u32| all.map_or(way, |_| way / count.pow(input) % count);
        let edits = inputs
            .iter()
            .zip(0..)
            .map(|(place, input)| Edit::Set(place.clone(), sources[source(input)].into()));
        given.edited(edits).ok()
    };
    (0..all.unwrap_or(count)).filter_map(wire).collect()
}

fn writes_files(step: &StepReport) -> bool {
    names::same(&step.kind, FILE_OUTPUT)
}

const FILE_OUTPUT: &str = "file_output";

/// Adds a target to each loose end of a pipeline that writes nothing.
fn targets(pipeline: &Pipeline, outcome: &Outcome) -> Vec<Edit> {
    let report = &outcome.report;
    let stages = |step: &StepReport| {
        pipeline
            .step(&step.name)
            .is_some_and(|it| is_scratch(pipeline, it.settings.text_of("table")))
    };
    let writes = |step: &StepReport| step.changes.is_some() && !stages(step) || writes_files(step);
    let scripts_write = |task: &TaskReport| {
        task.rows > 0 && pipeline.get(&Place::task(&task.name).join("sql")).is_some()
    };
    if report.steps.iter().any(writes) || report.tasks.iter().any(scripts_write) {
        return Vec::new();
    }
    let steps = report.steps.iter().enumerate();
    let ends = steps.filter(|(index, step)| !outcome.has_readers(*index) && step.changes.is_none());
    let outputs = ends.flat_map(|(_, step)| {
        let has_main = step.outputs.iter().any(|output| output.name.is_empty());
        let names = step.outputs.iter().map(|output| output.name.as_str());
        let names = names.filter(move |it| *it != OutputRef::ERRORS && it.is_empty() == has_main);
        names.map(|output| OutputRef {
            step: &step.name,
            output,
        })
    });
    let target = |(index, from): (usize, OutputRef)| {
        let name = match index {
            0 => "Answer".into(),
            _ => format!("Answer {}", index + 1),
        };
        let file = format!("{}.csv", names::callable(&name).to_lowercase());
        let flow = pipeline
            .step(from.step)
            .and_then(|step| pipeline.flow_of(step));
        Edit::AddStep(sparse([
            ("name", name.into()),
            ("flow", flow.map_or("", |it| it.name()).into()),
            ("kind", FILE_OUTPUT.into()),
            ("from", Setting::list([from.to_string()])),
            ("file", file.into()),
        ]))
    };
    outputs.enumerate().map(target).collect()
}

/// What a job's loops and scripts leave, besides these subjects.
fn of_job(
    pipeline: &Pipeline,
    outcome: &Outcome,
    known: &[(&str, String)],
) -> Vec<(&'static str, String)> {
    let report = &outcome.report;
    let files = report
        .written
        .iter()
        .filter(|it| it.run == report.run && !report.tasks.is_empty());
    let has_script = pipeline
        .tasks()
        .any(|task| task.settings.get("sql").is_some());
    let tables = report
        .databases
        .iter()
        .filter(|_| has_script)
        .flat_map(|database| {
            database
                .tables
                .iter()
                .map(|table| match report.databases.len() {
                    1 => table.name.clone(),
                    _ => format!("{}.{}", database.name, table.name),
                })
        });
    let is_new = |table: &String| {
        !known
            .iter()
            .any(|(key, it)| *key == "table" && names::same(it, table))
    };
    let tables = tables.filter(is_new).map(|table| ("table", table));
    files
        .map(|it| ("file", it.name.clone()))
        .chain(tables)
        .collect()
}

/// Whether a job makes this table only to read it again. A learner may stage rows under any name.
fn is_scratch(pipeline: &Pipeline, table: &str) -> bool {
    let table = table.rsplit('.').next().unwrap_or_default();
    let names_it = |settings: &Setting| {
        let text = settings.to_string().replace("\\n", " ");
        text.split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| names::same(word, table))
    };
    let sources = pipeline
        .steps()
        .filter(|it| it.from().len() == 0)
        .map(|it| it.settings);
    let mut readers = sources.chain(pipeline.tasks().filter_map(|it| it.settings.get("sql")));
    let is_written_by_step = pipeline
        .steps()
        .any(|it| it.from().len() > 0 && names::same(it.settings.text_of("table"), table));
    pipeline.is_job()
        && is_written_by_step
        && !pipeline.settings().get("databases").is_some_and(names_it)
        && readers.any(names_it)
}

/// A check for each file and each table that the pipeline writes.
fn checks(pipeline: &Pipeline, outcome: &Outcome, ordered: bool) -> Result<Setting> {
    let mut subjects = Vec::new();
    for (step, report) in pipeline.steps().zip(&outcome.report.steps) {
        if writes_files(report) {
            subjects.push(("output", report.name.clone()));
        }
        if report.writes.len() > 1 && outcome.report.tasks.is_empty() {
            subjects.extend(report.writes.iter().map(|file| ("file", file.clone())));
        }
        let databases = &outcome.report.databases;
        let changed = databases
            .iter()
            .find(|it| Some(&it.name) == report.changes.as_ref());
        let Some(database) = changed else { continue };
        let fields = kind_of_step(step.kind()).map_or(Vec::new(), |kind| kind.fields);
        let named = fields.iter().find(|field| field.control == Control::Table);
        let named = named.and_then(|field| step.settings.get(&field.key)?.as_text());
        // SQL may write to any table.
        let all = database.tables.iter().map(|table| table.name.as_str());
        for table in named.map_or(all.collect(), |table| vec![table]) {
            let table = match databases.len() {
                1 => ("table", table.into()),
                _ => ("table", format!("{}.{table}", database.name)),
            };
            if !subjects
                .iter()
                .any(|(key, it)| *key == table.0 && names::same(it, &table.1))
            {
                subjects.push(table);
            }
        }
    }
    // A script that only counts or empties the last table does not make it a stage.
    let last = subjects.last().cloned();
    subjects.extend(of_job(pipeline, outcome, &subjects));
    subjects.retain(|(key, name)| *key != "table" || !is_scratch(pipeline, name));
    if subjects.is_empty() {
        subjects.extend(last);
    }

    let check = |(key, name): (&str, String)| {
        let mut check = vec![(key, name.into())];
        let subject = Setting::map(check.clone());
        let rows = checks::rows(&Options::new(&subject, Place::top()), outcome)?;
        // A table's rows have no order.
        if ordered && key != "table" {
            check.push(("ordered", true.into()));
        }
        let expect = Expectation::write(&rows, &Vec::from_iter(0..rows.schema().len()));
        check.extend([("exact", true.into()), ("expect", expect.into())]);
        Ok(Setting::map(check))
    };
    subjects
        .into_iter()
        .map(check)
        .collect::<Result<_>>()
        .map(Setting::List)
}
