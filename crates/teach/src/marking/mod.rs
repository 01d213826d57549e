//! What takes the engine: the form of lessons and exercises, making and auditing them, a learner's
//! copy, judging an attempt, and marking a class.

mod audit;
mod class;
mod form;
mod functions;
mod gradebook;
mod judge;
mod make;
mod mistakes;
mod refresh;
mod rules;
mod seal;
mod trial;

pub use audit::audit;
pub use class::{check_fit_to_mark, mark, unmarked};
pub use gradebook::Gradebook;
pub use judge::{expected_rows, grade, judge};
pub use make::make_exercise;
pub use refresh::refresh_checks;
use rowplay_engine::FormatExtension;
pub use seal::learners_copy;

/// Lets a playground take files that have a lesson or an exercise.
pub const EXTENSION: FormatExtension = FormatExtension {
    keys: &form::KEYS,
    validate: form::validate,
    is_task: |it| crate::Exercise::of(it).is_some() || crate::Attempt::of(it).is_some(),
    ..FormatExtension::NONE
};

/// The same for a host in which exercises are worked on, where a given step may wait for an input.
pub const EXTENSION_FOR_EDITING: FormatExtension = FormatExtension {
    open_ends: |pipeline| {
        let exercise = crate::exercise_of(pipeline).and_then(Result::ok);
        let given = exercise.iter().flat_map(|it| it.steps());
        given.map(|step| step.name().into()).collect()
    },
    ..EXTENSION
};

type Result<T, E = rowplay_model::Diagnostic> = std::result::Result<T, E>;
