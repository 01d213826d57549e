//! What a link holds.

use rowplay_model::{Diagnostic, FileEntry, Pipeline, names};
use rowplay_teach::{self as teach, Attempt, Exercise, Lesson};

use super::Editor;
use crate::state::results::Status;

impl Editor {
    /// What a link is made from. From an attempt, that is the exercise as it was set, unless the
    /// attempt is being handed in.
    pub fn to_give(&self, is_hand_in: bool) -> Result<Pipeline, Diagnostic> {
        let pipeline = self.document().without_recording();
        match Attempt::of(pipeline) {
            Some(attempt) if !is_hand_in => attempt.exercise(),
            // An encoding that was guessed here may be guessed otherwise where the link goes.
            _ if self.status() == Status::Done => pipeline.edited(self.report().guesses.clone()),
            _ => Ok(pipeline.clone()),
        }
    }

    /// The files that travel in its link only if ticked: the uploads that it names, even if the
    /// run on show did not read them, and any that were saved inside it.
    pub fn private_files(&self, pipeline: &Pipeline) -> Vec<String> {
        let uploads = self
            .document()
            .now
            .uploads
            .iter()
            .map(|upload| &*upload.name);
        // An exercise that holds a file has no use for the learner's upload of that name.
        let is_held = |name: &str| {
            Attempt::of(self.pipeline()).is_some()
                && Exercise::of(pipeline).is_some_and(|it| !it.asks_for(name))
        };
        // A file whose name a variable gives is known only from the run.
        let is_used =
            |name: &str| teach::names_file(pipeline, name) || self.results.file(name).is_some();
        let used = uploads.filter(|name| is_used(name) && !is_held(name));
        let mut names: Vec<_> = used
            .chain(pipeline.uploads().map(|(name, _)| name))
            .collect();
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(String::from).collect()
    }

    /// The pipeline as a link carries it: with the content of the `ticked` uploads, and only the
    /// names of the rest and of their columns that it uses.
    pub fn to_share(
        &self,
        pipeline: &Pipeline,
        ticked: &[(String, Vec<u8>)],
    ) -> Result<Pipeline, Diagnostic> {
        let entry = |name: String| {
            let entry = match ticked.iter().find(|(ticked, _)| *ticked == name) {
                Some((_, bytes)) => FileEntry::Content(bytes.clone()),
                None => FileEntry::Wanted {
                    columns: self.results.columns_of(&name),
                },
            };
            (name, entry)
        };
        let files: Vec<_> = self
            .private_files(pipeline)
            .into_iter()
            .map(entry)
            .collect();
        teach::with_files(pipeline, &files)
    }

    /// What the result of [`Editor::to_share`] holds, line by line.
    pub fn describe_shared(&self, given: &Pipeline, shared: &Pipeline) -> Vec<String> {
        let count = |pipeline: &Pipeline, key: &str| {
            let setting = pipeline.settings().get(key);
            setting.map_or(0, |it| it.items().len() + it.entries().len())
        };
        let parts = ["task", "step", "database", "variable", "check"]
            .into_iter()
            .filter_map(|noun| {
                let number = count(shared, &format!("{noun}s"));
                (number > 0).then(|| names::count(number, noun))
            });
        let parts = names::list(
            parts.chain(["all the notes, SQL and settings".into()]),
            "and",
        );
        let mut lines = vec![parts];
        lines.extend(describe_teaching(shared));
        match (teach::has_scripts(shared), teach::has_scripts(given)) {
            (true, _) => lines.push("the placeholders' scripts".into()),
            (false, true) => lines.push("left out: the placeholders' scripts".into()),
            (false, false) => {}
        }
        let mut whole = Vec::new();
        for name in shared.file_names() {
            match shared.file(name) {
                Some(Ok(FileEntry::Wanted { columns })) => lines.push(match &columns[..] {
                    [] => format!("only the name of {name}"),
                    [only] => format!("only the name of {name}, and of its column {only}"),
                    several => format!(
                        "only the name of {name}, and of its columns {}",
                        several.join(", ")
                    ),
                }),
                _ => whole.push(name),
            }
        }
        lines.extend(
            (!whole.is_empty()).then(|| format!("every row of {}", names::list(whole, "and"))),
        );
        let withheld = count(given, "checks").saturating_sub(count(shared, "checks"));
        if withheld > 0 {
            let checks = names::count(withheld, "check");
            lines.push(format!(
                "left out: {checks} whose expected rows may come from your files"
            ));
        }
        if let Some(step) = self
            .selected_step()
            .filter(|_| Exercise::of(given).is_none())
        {
            let row = self
                .rows()
                .current_row()
                .map(|row| format!(", at row {}", names::grouped(row + 1)));
            lines.push(format!(
                "where it opens: {}{}",
                step.name(),
                row.unwrap_or_default()
            ));
        }
        if self.rows().has_pane() && self.stop().is_none() && Exercise::of(given).is_none() {
            let options = self
                .view
                .pane
                .0
                .iter()
                .map(|(key, value)| format!("{key} {value}"));
            lines.push(format!(
                "the open pane: {}",
                Vec::from_iter(options).join(", ")
            ));
        }
        lines
    }
}

/// What a link holds of a tour, an exercise or a set.
fn describe_teaching(shared: &Pipeline) -> Vec<String> {
    let exercises = Vec::from_iter(teach::exercises_of(shared).flatten());
    let has = |is_exam| {
        exercises
            .iter()
            .filter_map(Exercise::of)
            .any(|it| it.is_exam() == is_exam)
    };
    let is_whole = teach::has_secrets(shared);
    let lines = [
        (Lesson::of(shared).is_some(), "the guided tour"),
        (
            Attempt::of(shared).is_some(),
            "your answer: every step that is on the canvas",
        ),
        (
            is_whole,
            "all of each exercise: its hints, data sets and answers, and any solution",
        ),
        (
            !is_whole && has(false),
            "each exercise with its hints and data sets, without the solution or the second data set's answers",
        ),
        (
            !is_whole && has(true),
            "each exam with its starting data, without the solution, the hints or the second data set",
        ),
    ];
    lines
        .into_iter()
        .filter(|(is_so, _)| *is_so)
        .map(|(_, line)| line.into())
        .collect()
}
