//! Where lessons and exercises come from: the site's own files, and the user's stored pipelines.

use gloo::utils::window;
use rowplay_model::{Diagnostic, Pipeline};
use rowplay_protocol::Upload;
use rowplay_teach::{Attempt, Exercise, ExerciseSet, Gallery, GalleryEntry};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::Response;

use super::{files, store};
use crate::state::StoredPipeline;

pub async fn index() -> Result<Gallery, Diagnostic> {
    Gallery::read_index(&fetch(Gallery::INDEX).await?)
}

pub async fn pipeline(listing: &GalleryEntry) -> Result<Pipeline, Diagnostic> {
    Pipeline::parse(&fetch(&listing.path).await?)
}

/// One of the site's own files.
pub async fn fetch(path: &str) -> Result<String, Diagnostic> {
    let text = async {
        let response = JsFuture::from(window().fetch_with_str(path)).await.ok()?;
        let response = response.dyn_into().ok().filter(Response::ok)?;
        JsFuture::from(response.text().ok()?)
            .await
            .ok()?
            .as_string()
    };
    text.await.ok_or_else(|| {
        Diagnostic::error(format!("{path} could not be loaded"))
            .hint("check your connection, and try again")
    })
}

/// The stored pipelines whose text has this word in it, latest first.
async fn stored(word: &str) -> impl Iterator<Item = (StoredPipeline, Pipeline)> {
    let records = store::list().await.unwrap_or_default().into_iter();
    let likely = records.filter(move |record| record.text.contains(word));
    likely
        .filter_map(|record| Some((Pipeline::parse(&record.text).ok()?, record)))
        .map(|(pipeline, record)| (record, pipeline))
}

/// The key of the user's latest attempt at this exercise, or at an earlier version of it.
pub async fn attempt_at(exercise: &Pipeline) -> Option<String> {
    let is_at_it = |attempt: Attempt| {
        attempt
            .exercise()
            .is_ok_and(|held| are_same(&held, exercise))
    };
    let mut attempts = stored("attempt").await;
    let found = attempts.find(|(_, it)| Attempt::of(it).is_some_and(is_at_it));
    found.map(|(record, _)| record.key)
}

/// The latest of the user's sets that has this exercise.
pub async fn set_with(exercise: &Pipeline) -> Option<StoredPipeline> {
    let has_it = |set: ExerciseSet| set.exercises().flatten().any(|it| are_same(&it, exercise));
    let mut sets = stored("exercises").await;
    let found = sets.find(|(_, it)| ExerciseSet::of(it).is_some_and(has_it));
    found.map(|(record, _)| record)
}

pub async fn is_stored(pipeline: &Pipeline) -> bool {
    let (text, records) = (
        pipeline.to_string(),
        store::list().await.unwrap_or_default(),
    );
    records.iter().any(|record| record.text == text)
}

fn are_same(one: &Pipeline, other: &Pipeline) -> bool {
    Exercise::of(one).map(Exercise::id) == Exercise::of(other).map(Exercise::id)
}

/// The exercises that the user has set.
pub async fn own_exercises() -> Vec<StoredPipeline> {
    let all = stored("exercise").await;
    let exercises = all.filter(|(_, pipeline)| Exercise::of(pipeline).is_some());
    exercises.map(|(record, _)| record).collect()
}

/// Adds a stored exercise's uploads to those of its set.
pub async fn add_uploads(
    record: &StoredPipeline,
    uploads: &mut Vec<Upload>,
) -> Result<(), Diagnostic> {
    for stored in &record.uploads {
        let name = &stored.name;
        match uploads.iter().find(|known| known.name == *name) {
            Some(known) if files::key(known) == stored.file => {}
            Some(_) => {
                let error = format!("two of these exercises have different uploads named {name}");
                return Err(Diagnostic::error(error).hint("give one of the files another name"));
            }
            None => {
                let content = store::file(&stored.file).await.ok().flatten();
                let content = content.ok_or_else(|| format!("this browser did not keep {name}"))?;
                uploads.push(files::hold(content, name.clone(), stored.file.clone()));
            }
        }
    }
    Ok(())
}
