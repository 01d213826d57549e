//! The mapping document: where each column that a pipeline writes comes from, and by which rules.
//!
//! It needs no query, and so describes any pipeline as far as that can be checked. `contents`
//! gathers what it says, and `workbook` and `markdown` lay that out.

// Each module uses only those above it.
mod options;

mod rows;

mod contents;

mod diagram;

mod markdown;
mod workbook;

use std::rc::Rc;

use rowplay_engine::{Outcome, Playground, RunInputs};
use rowplay_model::{Edit, Pipeline, Place, Setting, Task};

use self::contents::Contents;
use crate::{Project, Result};

/// `mapping.xlsx`, `mapping.md`, and a drawing of each canvas. It holds none of the pipeline's rows.
pub async fn document(
    playground: &Playground,
    pipeline: &Pipeline,
    request: &RunInputs<'_>,
) -> Result<Project> {
    let (ran, outcome) = run(playground, pipeline, request).await?;
    let contents = Contents::of(&ran, &outcome);
    let drawings = diagram::draw(pipeline, &outcome.report);
    let texts = [
        ("mapping.xlsx".into(), workbook::write(&contents)?),
        (
            "mapping.md".into(),
            markdown::write(&contents, &drawings).into(),
        ),
    ];
    let drawings = drawings.into_iter().map(|it| (it.path, it.svg.into()));
    let files = texts.into_iter().chain(drawings);
    Ok(Project {
        files: files.map(|(path, bytes)| (path, Rc::new(bytes))).collect(),
        report: contents.gaps,
        ..Project::default()
    })
}

/// A flow that fails keeps nothing of the steps that it did not reach, unless it is a job's: that
/// is rehearsed too. So such a flow is run again as a job of one task.
async fn run(
    playground: &Playground,
    pipeline: &Pipeline,
    request: &RunInputs<'_>,
) -> Result<(Pipeline, Outcome)> {
    let outcome = playground.run(pipeline, request).await;
    if pipeline.is_job() || !outcome.report.failed() {
        return Ok((pipeline.clone(), outcome));
    }
    drop(outcome);
    let name = pipeline.free_task_name("Flow");
    let flow = Setting::map([("name", name.into()), ("kind", Task::FLOW.into())]);
    let tasks = pipeline.tasks().map(|it| it.settings.clone()).chain([flow]);
    let job = pipeline.edited([Edit::Set(Place::top().join("tasks"), Setting::list(tasks))])?;
    let outcome = playground.run(&job, request).await;
    Ok((job, outcome))
}
