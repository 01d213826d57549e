//! The SQL of one step or task, to show beside its rows.

use std::collections::HashSet;

use rowplay_model::{Diagnostic, Pipeline, Place, names};
use rowplay_plan::{Block, Script};

use crate::duckdb;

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
    let is_called = |block: &Block| {
        let call = block
            .title
            .split_once(':')
            .filter(|_| block.place.step.is_some());
        call.is_some_and(|(call, _)| steps.contains(&call.to_lowercase()))
    };
    let mut seen = HashSet::new();
    let blocks = script.blocks.iter().rev();
    let blocks = blocks.filter(|it| is_within(&it.place) || is_called(it));
    let blocks = Vec::from_iter(blocks.filter(|it| seen.insert((&it.place.step, &it.title))));

    let report = script.diagnostics.iter().filter(|it| is_within(&it.place));
    let mut report = Vec::from_iter(report.cloned());
    let (mut printer, mut parts) = (duckdb::printer(script), Vec::new());
    for block in blocks.iter().rev().filter(|it| !it.statements.is_empty()) {
        match duckdb::print_block(block, &mut printer) {
            Ok(code) => parts.push(code),
            Err(error) => report.push(error.at(&block.place)),
        }
    }
    parts.splice(..0, printer.helpers.iter().map(|it| format!("{it};\n")));
    (parts.join("\n"), report)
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
