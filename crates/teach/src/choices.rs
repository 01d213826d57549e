//! Turning a pipeline into an exercise, and back into the choices that did so.

use rowplay_model::{Diagnostic, Edit, Pipeline, Place, Setting, Task, names};
use serde::{Deserialize, Serialize};

use crate::{About, Exercise, Faulty, Solution, exercise::set_list, items, sparse};

/// What a teacher chooses in turning a pipeline into an exercise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ExerciseChoices {
    pub id: String,
    pub title: String,
    pub task: String,
    pub about: About,
    /// The steps that a learner starts with. The rest are the solution.
    pub given: Vec<String>,
    /// Likewise the tasks. A flow with a given step is given too, and so is what holds a given task.
    pub given_tasks: Vec<String>,
    pub faulty: Faulty,
    pub forbid: Vec<String>,
    pub require: Vec<String>,
    /// As typed: names, with anything between them.
    pub forbid_functions: String,
    /// As typed.
    pub points: String,
    pub is_exam: bool,
    pub hints: Vec<String>,
    /// Whether the order of the rows counts.
    pub ordered: bool,
    pub second_files: Vec<(String, Setting)>,
    pub second_variables: Vec<(String, Setting)>,
    pub solution_notes: String,
}

impl ExerciseChoices {
    /// The choices that made this exercise.
    pub fn of(exercise: Exercise) -> ExerciseChoices {
        let checks = items(exercise.pipeline.settings(), "checks");
        let is_ordered = |check: &Setting| check.get("ordered") == Some(&Setting::Flag(true));
        let given = exercise.pipeline.steps().map(|step| step.name().into());
        ExerciseChoices {
            id: exercise.id(),
            title: exercise.title().into(),
            task: exercise.task().into(),
            about: exercise.about(),
            given: given.collect(),
            given_tasks: exercise
                .pipeline
                .tasks()
                .map(|task| task.name().into())
                .collect(),
            faulty: Faulty::of(exercise),
            forbid: exercise.bans().map(String::from).collect(),
            require: exercise.required().map(String::from).collect(),
            forbid_functions: Vec::from_iter(exercise.banned_functions()).join(", "),
            points: exercise.points().map_or(String::new(), |it| it.to_string()),
            is_exam: exercise.is_exam(),
            hints: exercise.hints().map(String::from).collect(),
            ordered: checks.iter().any(is_ordered),
            second_files: exercise.second("files").to_vec(),
            second_variables: exercise.second("variables").to_vec(),
            solution_notes: exercise.solution().map_or("", Solution::notes).into(),
        }
    }

    pub fn gives(&self, step: &str) -> bool {
        self.given.iter().any(|given| names::same(given, step))
    }

    /// The given tasks, without their links to the others.
    fn tasks(&self, whole: &Pipeline) -> Vec<Setting> {
        let flows = whole
            .steps()
            .filter(|it| self.gives(it.name()))
            .filter_map(|it| whole.flow_of(it));
        let chosen = self
            .given_tasks
            .iter()
            .filter_map(|name| whole.task(name))
            .chain(flows);
        let given = Vec::from_iter(chosen.flat_map(|it| whole.ancestry(it)).map(Task::name));
        let is_given = |name: &str| given.iter().any(|it| names::same(it, name));
        let without_others = |task: Task| {
            let (mut settings, links) = (task.settings.clone(), items(task.settings, "after"));
            if !links.iter().all(|link| is_given(link.text_of("task"))) {
                settings.replace(&["after".into()], None);
            }
            settings
        };
        whole
            .tasks()
            .filter(|it| is_given(it.name()))
            .map(without_others)
            .collect()
    }

    /// The exercise that `whole` solves, as yet without checks.
    pub fn exercise(&self, whole: &Pipeline) -> Result<Pipeline, Diagnostic> {
        let (mut given, mut solution) = (Vec::new(), Vec::new());
        for step in whole.steps() {
            let mut options = step.settings.entries().to_vec();
            // A learner may add a second flow.
            if let Some(flow) = whole
                .flow_of(step)
                .filter(|_| step.settings.get("flow").is_none())
            {
                options.push(("flow".into(), flow.name().into()));
            }
            if !self.gives(step.name()) {
                solution.push(Setting::Map(options));
                continue;
            }
            if let Some((faulty, mended)) = self.faulty.step(step) {
                given.push(faulty);
                solution.extend(mended);
                continue;
            }
            if !step.from().all(|input| self.gives(input.step)) {
                let from = options.extract_if(.., |(key, _)| key == "from");
                let name = ("name".into(), step.name().into());
                solution.push(Setting::Map([name].into_iter().chain(from).collect()));
            }
            given.push(Setting::Map(options));
        }
        let tasks = self.faulty.tasks().unwrap_or_else(|| self.tasks(whole));
        let all_tasks = items(whole.settings(), "tasks");
        let all_tasks = Setting::List(if tasks == all_tasks {
            Vec::new()
        } else {
            all_tasks.to_vec()
        });
        let hints = self.hints.iter().map(|hint| hint.trim());
        let is_in_name = |c: char| c.is_alphanumeric() || "_.".contains(c);
        let functions = self.forbid_functions.split(|c| !is_in_name(c));
        let second = [
            ("variables", Setting::Map(self.second_variables.clone())),
            ("files", Setting::Map(self.second_files.clone())),
        ];
        let solution = [
            ("notes", self.solution_notes.trim().into()),
            ("tasks", all_tasks),
            ("steps", Setting::List(solution)),
        ];
        let exercise = sparse([
            ("id", self.id.as_str().into()),
            ("topic", self.about.topic.trim().into()),
            ("level", self.about.level.key().into()),
            ("summary", self.about.summary.trim().into()),
            ("editable", self.faulty.editable()),
            ("forbid", Setting::list(self.forbid.iter().cloned())),
            (
                "forbid_functions",
                Setting::list(functions.filter(|it| !it.is_empty())),
            ),
            ("require", Setting::list(self.require.iter().cloned())),
            ("hints", Setting::list(hints.filter(|it| !it.is_empty()))),
            ("second", sparse(second)),
            ("solution", sparse(solution)),
        ]);
        let top = Place::top();
        let stale = ["lesson", "attempt", "exercise", "checks"];
        let stale = stale.map(|key| Edit::Remove(top.join(key)));
        let made = [
            Edit::Set(top.join("title"), self.title.trim().into()),
            Edit::Set(top.join("notes"), self.task.trim().into()),
            set_list("tasks", tasks),
            Edit::Set(top.join("steps"), Setting::List(given)),
            Edit::Set(Exercise::place(), exercise),
        ];
        let stakes = Exercise::set_stakes(&self.points, self.is_exam);
        whole.edited(stale.into_iter().chain(made).chain(stakes))
    }
}
