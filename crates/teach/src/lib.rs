//! Lessons and exercises, which are pipelines with a `[lesson]` or an `[exercise]`.
//!
//! As in the model, what is missing or malformed reads as empty. `marking` says what is wrong with
//! it, and has all that needs the engine.

mod attempt;
mod choices;
mod class;
mod exercise;
mod faulty;
mod gallery;
mod hand_in;
mod lesson;
#[cfg(feature = "marking")]
pub mod marking;
mod references;
mod set;
mod sharing;
mod task;
mod verdict;

pub use attempt::Attempt;
pub use choices::ExerciseChoices;
pub use class::{ClassTable, Mark};
pub use exercise::{Exercise, Solution};
pub use faulty::Faulty;
pub use gallery::{Gallery, GalleryEntry, Track, Unit};
pub use hand_in::HandIn;
pub use lesson::{Focus, Lesson, Stop, Try};
pub use references::{changes, references, rename_step};
use serde::{Deserialize, Serialize};
pub use set::ExerciseSet;
pub use sharing::{has_scripts, has_secrets, names_file, sheets_read, with_files, without_scripts};
pub use task::{Done, Task};
pub use verdict::{Breach, DataSet, Rule, Trial, Verdict};

use rowplay_model::{Diagnostic, Pipeline, Setting, names};

/// The exercise that a pipeline is, or answers.
pub fn exercise_of(pipeline: &Pipeline) -> Option<Result<Pipeline, Diagnostic>> {
    let own = Exercise::of(pipeline).map(|it| Ok(it.pipeline.clone()));
    own.or_else(|| Some(Attempt::of(pipeline)?.exercise()))
}

/// Those of a set, or else the one that a pipeline is or answers.
pub fn exercises_of(pipeline: &Pipeline) -> impl Iterator<Item = Result<Pipeline, Diagnostic>> {
    let set = ExerciseSet::of(pipeline).into_iter();
    set.flat_map(ExerciseSet::exercises)
        .chain(exercise_of(pipeline))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Level {
    #[default]
    Beginner,
    Intermediate,
    Advanced,
}

impl Level {
    pub const ALL: [Level; 3] = [Level::Beginner, Level::Intermediate, Level::Advanced];

    /// As a pipeline file spells it.
    pub fn key(self) -> &'static str {
        match self {
            Level::Beginner => "beginner",
            Level::Intermediate => "intermediate",
            Level::Advanced => "advanced",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Level::Beginner => "Beginner",
            Level::Intermediate => "Intermediate",
            Level::Advanced => "Advanced",
        }
    }

    pub fn parse(key: &str) -> Option<Level> {
        let mut all = Level::ALL.into_iter();
        all.find(|level| names::same(level.key(), key))
    }
}

/// What the gallery says of a lesson or an exercise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    pub topic: String,
    pub level: Level,
    pub summary: String,
}

impl About {
    fn read(settings: &Setting) -> About {
        About {
            topic: text(settings, "topic").into(),
            level: Level::parse(text(settings, "level")).unwrap_or_default(),
            summary: text(settings, "summary").into(),
        }
    }
}

fn text<'a>(settings: &'a Setting, key: &str) -> &'a str {
    let text = settings.get(key).and_then(Setting::as_text);
    text.unwrap_or_default()
}

fn items<'a>(settings: &'a Setting, key: &str) -> &'a [Setting] {
    settings.get(key).map_or(&[], Setting::items)
}

fn entries<'a>(settings: &'a Setting, key: &str) -> &'a [(String, Setting)] {
    settings.get(key).map_or(&[], Setting::entries)
}

fn texts<'a>(settings: &'a Setting, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    items(settings, key).iter().filter_map(Setting::as_text)
}

fn mentions(setting: &Setting, text: &str) -> bool {
    let values = setting.entries().iter().map(|(_, value)| value);
    let mut inner = values.chain(setting.items());
    setting
        .as_text()
        .is_some_and(|it| rowplay_model::pattern::means(it, text))
        || inner.any(|inner| mentions(inner, text))
}

/// A whole number from 1 up.
fn ordinal(settings: &Setting, key: &str) -> Option<usize> {
    match settings.get(key)? {
        Setting::Number(digits) | Setting::Text(digits) => digits.parse().ok().filter(|n| *n > 0),
        _ => None,
    }
}

/// A map of those entries that hold something.
fn sparse<'a>(entries: impl IntoIterator<Item = (&'a str, Setting)>) -> Setting {
    Setting::map(entries.into_iter().filter(|(_, value)| match value {
        Setting::Text(text) => !text.is_empty(),
        Setting::List(items) => !items.is_empty(),
        Setting::Map(entries) => !entries.is_empty(),
        _ => true,
    }))
}
