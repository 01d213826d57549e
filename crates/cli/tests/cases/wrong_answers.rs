//! The likely wrong answers to the site's exercises, each of which must be caught.
//!
//! `docs/building.md` describes the files in `tests/wrong-answers`.

use std::path::Path;

use rowplay_engine::block_on;
use rowplay_model::{Edit, Pipeline, Place, Setting, checks::CheckFailure};
use rowplay_teach::{Exercise, marking};

use crate::{
    common::{Bench, project_root},
    read,
};

/// Each must break no rule, run on the starting data, and be marked wrong. At least one must be
/// right on the starting data, so that only the second data set catches it.
pub fn are_caught(exercise: &Path) {
    let folder = project_root().join("tests/wrong-answers");
    let (set, wrong) = (
        read(exercise),
        read(&folder.join(exercise.file_name().unwrap())),
    );
    let (bench, exercise) = (Bench::new(), Exercise::of(&set).unwrap());
    let solved = exercise.solution().unwrap().applied().unwrap();
    let mut is_second_set_needed = false;
    for answer in wrong.settings().get("answers").unwrap().items() {
        let mistake = answer.text_of("mistake");
        assert!(mistake.ends_with('.'), "say what the mistake is: {answer}");
        let changes = answer.get("changes").unwrap().items().iter();
        let attempt = changes.fold(solved.clone(), changed);
        let request = bench.request();
        let verdict = block_on(marking::judge(
            &bench.playground,
            exercise,
            &attempt,
            &request,
        ));
        let first = &verdict.trials[0].findings;
        let is_error = |it: &CheckFailure| matches!(it, CheckFailure::Failed(_));
        assert_eq!(verdict.breaches, [], "{mistake}");
        assert!(!first.iter().any(is_error), "{mistake}\n{first:#?}");
        assert!(!verdict.passed(), "this passes: {mistake}");
        is_second_set_needed |= first.is_empty();
    }
    assert!(is_second_set_needed, "the starting data catches them all");
}

fn changed(pipeline: Pipeline, change: &Setting) -> Pipeline {
    let place = match change.text_of("task") {
        "" => Place::step(change.text_of("step")),
        task => Place::task(task),
    };
    let own = || pipeline.get(&place).expect("no such step or task");
    let edits = if let Some(step) = change.get("add") {
        vec![Edit::AddStep(step.clone())]
    } else if let Some(options) = change.get("set") {
        let set =
            |(key, value): &(String, Setting)| Edit::Set(place.join(key.as_str()), value.clone());
        options.entries().iter().map(set).collect()
    } else {
        let (old, new) = (change.text_of("replace"), change.text_of("with"));
        let options = own().entries().iter().filter(|(key, _)| key != "name");
        let set = |(key, value): &(String, Setting)| {
            Edit::Set(place.join(key.as_str()), replaced(value, old, new))
        };
        options.map(set).collect()
    };
    let edited = pipeline.edited(edits).unwrap();
    assert!(
        edited.settings() != pipeline.settings(),
        "this changes nothing: {change}"
    );
    edited
}

fn replaced(setting: &Setting, old: &str, new: &str) -> Setting {
    let inner = |it| replaced(it, old, new);
    match setting {
        Setting::Text(text) => text.replace(old, new).into(),
        Setting::List(items) => Setting::list(items.iter().map(inner)),
        Setting::Map(entries) => Setting::map(entries.iter().map(|(key, it)| (&**key, inner(it)))),
        other => other.clone(),
    }
}
