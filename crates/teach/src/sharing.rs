//! The parts of a lesson or an exercise that sharing has to reach.

use rowplay_model::{Diagnostic, Edit, FileEntry, Pipeline, Place, link};

use crate::{
    Attempt, DataSet, Exercise, ExerciseSet, mentions,
    references::{check_lists, references},
    set::parse_exercise,
};

/// Whether the pipeline names this file anywhere, if only in an exercise that it holds.
pub fn names_file(pipeline: &Pipeline, file: &str) -> bool {
    let asks = |held: &Pipeline| Exercise::of(held).is_some_and(|it| it.asks_for(file));
    mentions(pipeline.settings(), file) || held(pipeline).any(|(_, held)| asks(&held))
}

/// Whether it holds anything that a learner's copy does not.
pub fn has_secrets(pipeline: &Pipeline) -> bool {
    let has = |key| pipeline.get(&Exercise::place().join(key)).is_some();
    let tells = |check: Place| {
        Exercise::ANSWERS
            .iter()
            .any(|key| pipeline.get(&check.join(*key)).is_some())
    };
    has("solution")
        || Exercise::of(pipeline).is_some_and(Exercise::is_exam) && (has("hints") || has("second"))
        || pipeline
            .items(Exercise::checks_place(DataSet::Second))
            .any(tells)
        || held(pipeline).any(|(_, exercise)| has_secrets(&exercise))
}

/// Whether it, or an exercise that it holds, has [a placeholder's script](Pipeline::is_script).
pub fn has_scripts(pipeline: &Pipeline) -> bool {
    pipeline.scripts().next().is_some() || held(pipeline).any(|(_, it)| has_scripts(&it))
}

pub fn without_scripts(pipeline: &Pipeline) -> Result<Pipeline, Diagnostic> {
    let held = rewrite_held(pipeline, |it| without_scripts(it.pipeline))?;
    pipeline.edited(pipeline.scripts().map(Edit::Remove).chain(held))
}

/// Puts what `change` makes of it in place of each exercise that is held as text.
pub(crate) fn rewrite_held(
    pipeline: &Pipeline,
    change: impl Fn(Exercise) -> Result<Pipeline, Diagnostic>,
) -> Result<Vec<Edit>, Diagnostic> {
    let rewrite = |(place, held): (Place, Pipeline)| {
        let changed = change(Exercise::of(&held)?);
        Some(changed.map(|changed| Edit::Set(place, changed.to_string().into())))
    };
    held(pipeline).filter_map(rewrite).collect()
}

/// The exercises that it holds as text, each with its place.
fn held(pipeline: &Pipeline) -> impl Iterator<Item = (Place, Pipeline)> {
    let texts = pipeline.items(ExerciseSet::place());
    let places = texts.chain([Attempt::place().join("exercise")]);
    places.filter_map(|place| {
        let exercise = parse_exercise(pipeline.get(&place)?.as_text()?).ok()?;
        Some((place, exercise))
    })
}

/// As [`link::with_files`], for the checks of a lesson and an exercise too, and for the exercises
/// that the pipeline holds.
pub fn with_files(
    pipeline: &Pipeline,
    files: &[(String, FileEntry)],
) -> Result<Pipeline, Diagnostic> {
    let left_out = link::left_out(pipeline, files);
    // The second data set has nothing of a file that it replaces.
    let replaced = Exercise::of(pipeline).map_or(&[][..], |it| it.second("files"));
    let is_replaced = |file: &String| replaced.iter().any(|(name, _)| name == file);
    let may_tell = |list: &Place| {
        let is_second = *list == Exercise::checks_place(DataSet::Second);
        left_out
            .iter()
            .any(|file| !(is_second && is_replaced(file)))
    };
    let lists = check_lists(pipeline).filter(may_tell);
    let mut edits =
        Vec::from_iter(lists.flat_map(|list| link::without_expected_rows(pipeline, list)));
    edits.extend(rewrite_held(pipeline, |exercise| {
        let wanted = left_out.iter().map(|name| {
            // The exercise knows best which columns it needs.
            let own = exercise.pipeline.file(name).and_then(Result::ok);
            let given = files
                .iter()
                .find(|(listed, _)| listed == name)
                .map(|it| it.1.clone());
            (
                name.clone(),
                own.or(given)
                    .unwrap_or(FileEntry::Wanted { columns: vec![] }),
            )
        });
        let ticked = files
            .iter()
            .filter(|(name, _)| !left_out.contains(name))
            .cloned();
        let asked = wanted
            .chain(ticked)
            .filter(|(name, _)| exercise.asks_for(name));
        with_files(exercise.pipeline, &Vec::from_iter(asked))
    })?);
    link::with_files(&pipeline.edited(edits)?, files)
}

/// As [`link::sheets_read`], with those that a lesson or an exercise in the pipeline reads.
pub fn sheets_read(pipeline: &Pipeline, file: &str) -> Vec<Option<String>> {
    let mut sheets = link::sheets_read(pipeline, &references(pipeline), file);
    sheets.extend(held(pipeline).flat_map(|(_, exercise)| sheets_read(&exercise, file)));
    sheets
}
