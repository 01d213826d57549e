//! The SQL of one step or task, to show beside its rows.

use std::collections::HashSet;

use rowplay_model::{Diagnostic, Pipeline, Place, names};
use rowplay_plan::{Block, Script};

use crate::duckdb;

/// About how many bytes of code are worth showing. A loop repeats its blocks for each turn.
const MOST_BYTES: usize = 200_000;

/// DuckDB's SQL for the step or the task at `place`, with all that it holds or calls, and what
/// the export's report says of those. What runs several times is printed as it last ran.
pub fn sql_of(place: &Place, pipeline: &Pipeline, script: &Script) -> (String, Vec<Diagnostic>) {
    let (steps, tasks) = members(place, pipeline);
    let is_within = |at: &Place| match (&at.step, at.in_task()) {
        (Some(step), _) => steps.contains(&step.to_lowercase()),
        (_, Some((task, _))) => tasks.contains(&task.to_lowercase()),
        _ => false,
    };
    // The steps of a sub-flow have a block for each call, whose title starts with the caller's name.
    let is_own = |block: &&Block| {
        let call = block.place.step.as_ref().and(block.title.split_once(':'));
        is_within(&block.place) || call.is_some_and(|it| steps.contains(&it.0.to_lowercase()))
    };
    // Between two times that it runs stands the heading of a run, a turn or a task.
    let latest = script.blocks.iter().rev().skip_while(|it| !is_own(it));
    let latest = latest.take_while(|it| is_own(it) || it.place.step.is_some());
    let blocks = Vec::from_iter(latest.filter(is_own));

    let report = script.diagnostics.iter().filter(|it| is_within(&it.place));
    let mut report = Vec::from_iter(report.cloned());
    let (mut printer, mut code) = (duckdb::printer(script), String::new());
    for block in blocks.iter().rev().filter(|it| !it.statements.is_empty()) {
        if code.len() > MOST_BYTES {
            report.push(Diagnostic::warning("this is only the start").hint("an export has it all"));
            break;
        }
        match duckdb::print_block(block, &mut printer) {
            Ok(own) => code.extend([if code.is_empty() { "" } else { "\n" }, &own]),
            Err(error) => report.push(error.at(&block.place)),
        }
    }
    if blocks.is_empty() && report.is_empty() {
        // The run may have stopped before it.
        report.extend(script.diagnostics.iter().find(|it| it.is_error()).cloned());
    }
    let helpers = printer.helpers.iter().map(|it| format!("{it};\n\n"));
    (helpers.chain([code]).collect(), report)
}

/// The names of its steps and of its tasks, in small letters.
fn members(place: &Place, pipeline: &Pipeline) -> (HashSet<String>, HashSet<String>) {
    let Some((own, _)) = place.in_task() else {
        let step = place.step.iter().map(|it| it.to_lowercase());
        return (step.collect(), HashSet::new());
    };
    let tasks = pipeline.tasks();
    let tasks = tasks.filter(|it| pipeline.ancestry(*it).any(|it| names::same(it.name(), own)));
    let tasks = HashSet::from_iter(tasks.map(|it| it.name().to_lowercase()));
    let steps = pipeline.steps().filter(|step| {
        let flow = pipeline.flow_of(*step);
        flow.is_some_and(|it| tasks.contains(&it.name().to_lowercase()))
    });
    (steps.map(|it| it.name().to_lowercase()).collect(), tasks)
}
