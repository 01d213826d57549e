//! What an import leaves in a pipeline.

use crate::{Pipeline, Place, Setting, names};

const SCRIPT: &str = "source";

impl Pipeline {
    /// The kind of step, and of task, that stands for what cannot be run.
    pub const PLACEHOLDER: &'static str = "placeholder";
    /// The key, of a step, a task or the file, that lists what an import changed or left out.
    pub const IMPORT_NOTES: &'static str = "import_notes";

    /// Those in the settings of a step, a task or the file.
    pub fn import_notes(settings: &Setting) -> impl Iterator<Item = &str> {
        let notes = settings
            .get(Pipeline::IMPORT_NOTES)
            .map_or(&[][..], Setting::items);
        notes.iter().filter_map(Setting::as_text)
    }

    /// Every task and step, with its settings.
    pub fn parts(&self) -> impl Iterator<Item = (Place, &Setting)> {
        let tasks = self.tasks().map(|it| (it.place(), it.settings));
        tasks.chain(self.steps().map(|it| (it.place(), it.settings)))
    }

    pub fn placeholders(&self) -> impl Iterator<Item = (Place, &Setting)> {
        self.parts().filter(|(_, it)| is_placeholder(it))
    }

    /// Whether this key of a step or a task is a placeholder's script. No rule can tell every
    /// secret in a script from its other words, so a link holds one only if its sender says so.
    pub fn is_script(settings: &Setting, key: &str) -> bool {
        key == SCRIPT && is_placeholder(settings)
    }

    /// Where those scripts are.
    pub fn scripts(&self) -> impl Iterator<Item = Place> {
        let with_script = self.placeholders().filter(|it| it.1.get(SCRIPT).is_some());
        with_script.map(|(place, _)| place.join(SCRIPT))
    }

    /// Whether the place is in a placeholder.
    pub fn is_placeholder(&self, place: &Place) -> bool {
        let task = || Some(self.task(place.in_task()?.0)?.settings);
        let step = place.step.as_ref().and_then(|it| self.step(it));
        step.map(|it| it.settings)
            .or_else(task)
            .is_some_and(is_placeholder)
    }
}

fn is_placeholder(settings: &Setting) -> bool {
    names::same(settings.text_of("kind"), Pipeline::PLACEHOLDER)
}
