//! What an exercise gives a learner to mend.

use rowplay_model::{Setting, Step, names};
use serde::{Deserialize, Serialize};

use crate::{Exercise, items};

/// The given steps and tasks of an exercise that has `editable` ones. Its solution has mended
/// them, so it cannot be made again from that alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Faulty {
    editable: Vec<String>,
    steps: Vec<Setting>,
    tasks: Vec<Setting>,
}

impl Faulty {
    pub(crate) fn of(exercise: Exercise) -> Faulty {
        let editable = Vec::from_iter(exercise.editable().map(String::from));
        let given = |key| match editable[..] {
            [] => Vec::new(),
            _ => items(exercise.pipeline.settings(), key).to_vec(),
        };
        Faulty {
            steps: given("steps"),
            tasks: given("tasks"),
            editable,
        }
    }

    pub(crate) fn editable(&self) -> Setting {
        Setting::list(self.editable.iter().cloned())
    }

    pub(crate) fn tasks(&self) -> Option<Vec<Setting>> {
        Some(self.tasks.clone()).filter(|it| !it.is_empty())
    }

    /// This step of the solution as it is given, and the entry of `solution.steps` that mends it.
    pub(crate) fn step(&self, mended: Step) -> Option<(Setting, Option<Setting>)> {
        let is_it = |it: &&Setting| names::same(it.text_of("name"), mended.name());
        let given = self.steps.iter().find(is_it)?;
        let options = mended.settings.entries().iter();
        let changed = options.filter(|(key, value)| key == "name" || given.get(key) != Some(value));
        let changed = Vec::from_iter(changed.cloned());
        let entry = (changed.len() > 1).then_some(Setting::Map(changed));
        Some((given.clone(), entry))
    }
}
