//! Keeping what an exercise expects in step with its data.

use rowplay_engine::COUNTS;
use rowplay_engine::{
    Outcome, Playground, RunInputs,
    checks::{self, Expectation},
    options::Options,
};
use rowplay_model::{Edit, Setting};

use super::make::run_to_the_end;
use super::{
    Result,
    trial::{TeachersFiles, on_data},
};
use crate::Exercise;

/// The edits that make the exercise's checks expect what its solution gives now. Each check
/// keeps its form, and one that holds is left as it was written.
pub async fn refresh_checks(
    playground: &Playground,
    exercise: Exercise<'_>,
    request: &RunInputs<'_>,
) -> Result<Vec<Edit>> {
    let Some(solution) = exercise.solution() else {
        return Ok(Vec::new());
    };
    let (solved, mut edits) = (solution.applied()?, Vec::new());
    for data in exercise.data_sets() {
        let pipeline = on_data(exercise, &solved, data)?;
        let files = TeachersFiles::new(exercise, &pipeline, request);
        let checks = Options::at(exercise.pipeline, Exercise::checks_place(data));
        let (mut gone, mut last_file) = (Vec::new(), None);
        for check in checks.items().filter(|it| !it.get("fails").is_set()) {
            let run = checks::run_of(&check)?;
            let outcome = run_to_the_end(
                playground,
                &pipeline,
                &RunInputs {
                    run,
                    ..files.request()
                },
            )
            .await;
            let outcome = outcome.map_err(|mut error| {
                error.message = data.qualify(error.message.clone());
                error
            })?;
            if check.get("file").is_set() && checks::rows(&check, &outcome).is_err() {
                gone.push(Edit::Remove(check.place.clone()));
            } else if checks::judge(&check, &outcome) != Ok(None) {
                edits.extend(mend(&check, &outcome)?);
            }
            if check.get("file").is_set() {
                last_file = Some((check, outcome));
            }
        }
        // Where each value has a file of its own, the data decides which files there are.
        if let Some((model, outcome)) = last_file {
            edits.extend(for_new_files(&checks, &model, &outcome));
        }
        edits.extend(gone.into_iter().rev());
    }
    Ok(edits)
}

fn mend(check: &Options, outcome: &Outcome) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    if check.get("counts").is_set() {
        for (key, count) in COUNTS.into_iter().zip(checks::counts(check, outcome)?) {
            let own = Some(check.get("counts").get(key)).filter(Options::is_set);
            edits.extend(own.map(|own| Edit::Set(own.place, (count as i64).into())));
        }
    }
    if check.get("expect").is_set() {
        let expect = expect_like(check, &checks::rows(check, outcome)?)?;
        edits.push(Edit::Set(check.place.join("expect"), expect.into()));
    }
    if check.get("text").setting.is_some() {
        edits.push(Edit::Set(
            check.place.join("text"),
            checks::text(check, outcome)?.into(),
        ));
    }
    Ok(edits)
}

/// An `expect` for these rows, with the columns that the check is about.
fn expect_like(check: &Options, rows: &rowplay_table::Table) -> Result<String> {
    let named = checks::expectation(check)?.columns;
    let mut columns = Vec::from_iter(named.iter().filter_map(|name| rows.schema().find(name)));
    if check.get("exact").flag() || columns.is_empty() {
        columns = (0..rows.schema().len()).collect();
    }
    Ok(Expectation::write(rows, &columns))
}

/// A check like `model` for each file that is written and has none.
fn for_new_files(checks: &Options, model: &Options, outcome: &Outcome) -> Vec<Edit> {
    let is_checked = |name: &str| checks.items().any(|it| it.get("file").text() == name);
    let several = outcome
        .report
        .steps
        .iter()
        .filter(|step| step.writes.len() > 1);
    let several = Vec::from_iter(several.flat_map(|step| &step.writes));
    let mut edits = Vec::new();
    let mut place = checks.items().len();
    for (written, file) in outcome.files() {
        let name = written.name.clone();
        let expect = file.rows().and_then(|rows| expect_like(model, &rows)).ok();
        if let Some(expect) = expect.filter(|_| several.contains(&&name) && !is_checked(&name)) {
            let new = checks.place.join(place);
            edits.extend(
                model
                    .setting
                    .map(|model| Edit::Set(new.clone(), Setting::clone(model))),
            );
            edits.push(Edit::Set(new.join("file"), name.into()));
            edits.push(Edit::Set(new.join("expect"), expect.into()));
            if model.get("text").setting.is_some() {
                edits.extend(
                    file.text()
                        .map(|text| Edit::Set(new.join("text"), text.into())),
                );
            }
            place += 1;
        }
    }
    edits
}
