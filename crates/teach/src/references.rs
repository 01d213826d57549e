//! Where a lesson and an exercise name things, so that a rename can reach them.

use rowplay_model::{Edit, Pipeline, Place, References};

use crate::{Attempt, DataSet, Exercise, Lesson};

/// All of a pipeline's references, with those of its lesson and its exercise.
pub fn references(pipeline: &Pipeline) -> References {
    let mut all = References::of(pipeline);
    let checks = check_lists(pipeline).flat_map(|list| pipeline.items(list));
    all.lookers
        .extend(checks.chain(stops(pipeline)).chain(tries(pipeline)));
    for change in changes(pipeline) {
        all.spare_options
            .push((change.join("step"), change.join("set")));
        all.task_options
            .push((change.join("task"), change.join("set")));
        let file = pipeline.text(&change.join("file"));
        all.stand_ins
            .extend(file.map(|file| (file.into(), change.join("text"))));
    }
    let solution = pipeline.items(Exercise::place().join("solution").join("steps"));
    all.spare_options
        .extend(solution.map(|step| (step.join("name"), step)));
    let solution = pipeline.items(Exercise::place().join("solution").join("tasks"));
    all.task_options
        .extend(solution.map(|task| (task.join("name"), task)));
    // These are only names, with no options to go with them.
    for name in pipeline.items(Exercise::place().join("editable")) {
        all.spare_options.push((name.clone(), name.clone()));
        all.task_options.push((name.clone(), name));
    }
    let second = Exercise::place().join("second").join("files");
    let files = pipeline.entries(&second).iter();
    all.stand_ins
        .extend(files.map(|(file, _)| (file.clone(), second.join(&**file))));
    if let Some(Ok(exercise)) = Attempt::of(pipeline).map(Attempt::exercise) {
        let is_fixed = |name: &&str| !Exercise::of(&exercise).is_some_and(|it| it.lets_edit(name));
        let fixed = exercise.steps().map(|step| step.name()).filter(is_fixed);
        all.fixed_steps.extend(fixed.map(String::from));
    }
    all
}

/// Renames a step, and all its [`references`].
pub fn rename_step(pipeline: &Pipeline, from: &str, to: &str) -> Vec<Edit> {
    let mut edits = references(pipeline).follow_step(pipeline, from, to);
    let (from, to) = (from.into(), to.into());
    edits.push(Edit::RenameStep { from, to });
    edits
}

/// The lists of checks besides the pipeline's own.
pub(crate) fn check_lists(pipeline: &Pipeline) -> impl Iterator<Item = Place> {
    let tries = tries(pipeline).map(|it| it.join("checks"));
    tries.chain([Exercise::checks_place(DataSet::Second)])
}

/// Each change that a `try` makes, or that puts one back.
pub fn changes(pipeline: &Pipeline) -> Vec<Place> {
    let holders = tries(pipeline).chain([Lesson::place().join("tried")]);
    let all = holders.flat_map(|holder| pipeline.items(holder.join("changes")));
    all.collect()
}

fn stops(pipeline: &Pipeline) -> impl Iterator<Item = Place> {
    pipeline.items(Lesson::place().join("stops"))
}

fn tries(pipeline: &Pipeline) -> impl Iterator<Item = Place> {
    stops(pipeline).map(|stop| stop.join("try"))
}
