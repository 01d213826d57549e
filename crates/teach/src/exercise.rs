//! A task that checks itself.

use rowplay_model::{
    Diagnostic, Edit, FileEntry, Pipeline, Place, Setting, Step, Task,
    form::{Control, Field, StepKind},
    names,
};
use serde::{Deserialize, Serialize};

use crate::{About, DataSet, Faulty, entries, items, mentions, sparse, text, texts};

/// A pipeline with an `[exercise]`, as its teacher set it: its steps are the given ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exercise<'a> {
    pub pipeline: &'a Pipeline,
    settings: &'a Setting,
}

impl<'a> Exercise<'a> {
    /// To forbid this kind of step is to forbid SQL in every kind.
    pub const SQL: &'static str = "sql";
    /// How an id starts that was first a digest.
    pub const DIGEST: &'static str = "digest-";

    pub fn of(pipeline: &'a Pipeline) -> Option<Exercise<'a>> {
        let settings = pipeline.settings().get("exercise")?;
        Some(Exercise { pipeline, settings })
    }

    pub fn place() -> Place {
        Place::top().join("exercise")
    }

    pub fn title(self) -> &'a str {
        let title = self.pipeline.title().filter(|title| !title.is_empty());
        title.unwrap_or("Untitled exercise")
    }

    /// What it is known by, whatever becomes of its title or its data. One that has no `id` is
    /// known by a digest of what it asks.
    pub fn id(self) -> String {
        if let Some(id) = self.own_id() {
            return id.into();
        }
        let steps = self
            .pipeline
            .steps()
            .flat_map(|step| [step.name(), step.kind()]);
        let checks = items(self.pipeline.settings(), "checks").iter();
        let texts = [text(self.settings, "topic"), self.title(), self.task()].into_iter();
        let texts = texts
            .chain(steps)
            .chain(checks.map(|check| text(check, "expect")));
        // FNV-1a, since stored progress depends on the digest never changing.
        let bytes = texts.flat_map(|text| text.bytes().filter(|byte| *byte != b'\r').chain([0]));
        let digest = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |digest, byte| {
            (digest ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        format!("{}{digest:016x}", Exercise::DIGEST)
    }

    pub fn own_id(self) -> Option<&'a str> {
        Some(text(self.settings, "id")).filter(|id| !id.is_empty())
    }

    pub fn set_id(id: String) -> Edit {
        Edit::Set(Exercise::place().join("id"), id.into())
    }

    /// The edit that has an exercise known as it was, after a change that would alter its digest.
    pub fn keep_id(old: &Pipeline, new: &Pipeline) -> Option<Edit> {
        let (old, new) = (Exercise::of(old)?.id(), Exercise::of(new)?);
        (new.own_id().is_none() && new.id() != old).then(|| Exercise::set_id(old))
    }

    /// Markdown.
    pub fn task(self) -> &'a str {
        text(self.pipeline.settings(), "notes")
    }

    pub fn about(self) -> About {
        About::read(self.settings)
    }

    /// Markdown.
    pub fn hints(self) -> impl Iterator<Item = &'a str> {
        texts(self.settings, "hints")
    }

    /// The kinds of step and of task that it lists under `forbid`.
    pub fn bans(self) -> impl Iterator<Item = &'a str> {
        texts(self.settings, "forbid")
    }

    /// The given steps and tasks that a learner may change or remove, to mend a fault in them.
    pub fn editable(self) -> impl Iterator<Item = &'a str> {
        texts(self.settings, "editable")
    }

    pub fn lets_edit(self, name: &str) -> bool {
        self.editable().any(|it| names::same(it, name))
    }

    pub fn forbids_sql(self) -> bool {
        self.bans().any(|ban| names::same(ban, Exercise::SQL))
    }

    /// Whether an answer may not add such a step: it is listed, or it is no use without SQL.
    pub fn forbids(self, kind: &StepKind) -> bool {
        let needs_sql = |field: &Field| field.required && field.control == Control::Sql;
        self.bans().any(|ban| names::same(ban, &kind.kind))
            || (self.forbids_sql() && kind.fields.iter().any(needs_sql))
    }

    /// Whether it names this file without holding it, so that the file must come from outside.
    pub fn asks_for(self, file: &str) -> bool {
        match self.pipeline.file(file) {
            Some(entry) => matches!(entry, Ok(FileEntry::Wanted { .. })),
            None => mentions(self.pipeline.settings(), file),
        }
    }

    /// Where the checks for a data set are.
    pub fn checks_place(data: DataSet) -> Place {
        match data {
            DataSet::First => Place::top().join("checks"),
            DataSet::Second => Exercise::place().join("second").join("checks"),
        }
    }

    /// The data sets that it has checks for.
    pub fn data_sets(self) -> impl Iterator<Item = DataSet> {
        DataSet::ALL.into_iter().filter(move |data| {
            let checks = self.pipeline.get(&Exercise::checks_place(*data));
            checks.is_some_and(|checks| !checks.items().is_empty())
        })
    }

    /// The files and the variables that the second data set has in place of the first's.
    pub fn second(self, key: &str) -> &'a [(String, Setting)] {
        let second = self.settings.get("second");
        second.map_or(&[], |second| entries(second, key))
    }

    /// Puts a data set in place.
    pub fn data_edits(self, data: DataSet) -> Vec<Edit> {
        let set_all = |key: &'static str| {
            self.second(key).iter().map(move |(name, value)| {
                // Variables match in any letter case, and the first of a name counts.
                let known = entries(self.pipeline.settings(), key).iter();
                let mut known = known.map(|(known, _)| known).filter(|_| key == "variables");
                let name = known.find(|known| names::same(known, name)).unwrap_or(name);
                Edit::Set(Place::top().join(key).join(name.as_str()), value.clone())
            })
        };
        match data {
            DataSet::First => Vec::new(),
            DataSet::Second => set_all("files").chain(set_all("variables")).collect(),
        }
    }

    /// The exercise with the steps and tasks of an answer in place of its own. Nothing else is
    /// taken from the answer, except their language, the variables that it adds, and which persist.
    pub fn answered(self, answer: &Pipeline) -> Result<Pipeline, Diagnostic> {
        let mut edits = work_of(answer);
        edits.extend(further_variables(
            self.pipeline,
            entries(answer.settings(), "variables"),
        ));
        if answer.dialect() != self.pipeline.dialect() {
            let dialect = answer.dialect().key().into();
            edits.push(Edit::Set(Place::top().join("dialect"), dialect));
        }
        self.pipeline.edited(edits)
    }

    /// Puts the given steps and tasks in place of whatever an attempt has.
    pub fn given_edits(self) -> Vec<Edit> {
        let dialect = self.pipeline.dialect().key().into();
        let dialect = Edit::Set(Place::top().join("dialect"), dialect);
        [work_of(self.pipeline), vec![dialect]].concat()
    }

    pub fn solution(self) -> Option<Solution<'a>> {
        let (given, settings) = (self.pipeline, self.settings.get("solution")?);
        Some(Solution { given, settings })
    }
}

/// Puts this pipeline's steps and tasks, and its list of what persists, in place of another's.
fn work_of(pipeline: &Pipeline) -> Vec<Edit> {
    let list = |key| items(pipeline.settings(), key).to_vec();
    let steps = Edit::Set(Place::top().join("steps"), Setting::List(list("steps")));
    vec![
        set_list("persist", list("persist")),
        set_list("tasks", list("tasks")),
        steps,
    ]
}

fn set_list(key: &str, items: Vec<Setting>) -> Edit {
    match items[..] {
        [] => Edit::Remove(Place::top().join(key)),
        _ => Edit::Set(Place::top().join(key), Setting::List(items)),
    }
}

/// Declares those of the variables that the pipeline lacks.
fn further_variables(pipeline: &Pipeline, variables: &[(String, Setting)]) -> Vec<Edit> {
    let declared = entries(pipeline.settings(), "variables");
    let new = variables
        .iter()
        .filter(|(name, _)| declared.iter().all(|(own, _)| !names::same(own, name)));
    new.map(|(name, value)| Edit::Set(Place::top().join("variables").join(&**name), value.clone()))
        .collect()
}

/// An exercise's `[exercise.solution]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solution<'a> {
    given: &'a Pipeline,
    settings: &'a Setting,
}

impl<'a> Solution<'a> {
    /// Markdown.
    pub fn notes(self) -> &'a str {
        text(self.settings, "notes")
    }

    /// The exercise, with the solution among its steps.
    pub fn applied(self) -> Result<Pipeline, Diagnostic> {
        let edits = items(self.settings, "steps").iter().flat_map(|settings| {
            let Some(given) = self.given.step(Step { settings }.name()) else {
                return vec![Edit::AddStep(settings.clone())];
            };
            let options = settings.entries().iter().filter(|(key, _)| key != "name");
            let set = |(key, value): &(String, Setting)| {
                Edit::Set(given.place().join(key.as_str()), value.clone())
            };
            options.map(set).collect()
        });
        // The order of tasks matters, so a solution that has any lists them all.
        let whole = |key| {
            Some(Edit::Set(
                Place::top().join(key),
                self.settings.get(key)?.clone(),
            ))
        };
        self.given
            .edited(edits.chain(["tasks", "persist"].into_iter().filter_map(whole)))
    }

    /// Puts the given steps and the solution's in place of whatever steps an attempt has.
    pub fn edits(self) -> Result<Vec<Edit>, Diagnostic> {
        let solved = self.applied()?;
        Ok(Exercise::of(&solved).map_or(Vec::new(), Exercise::given_edits))
    }
}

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
            ("hints", Setting::list(hints.filter(|it| !it.is_empty()))),
            ("second", sparse(second)),
            ("solution", sparse(solution)),
        ]);
        let top = Place::top();
        let stale = ["lesson", "attempt", "exercise", "checks"];
        let stale = stale.map(|key| Edit::Remove(top.join(key)));
        whole.edited(stale.into_iter().chain([
            Edit::Set(top.join("title"), self.title.trim().into()),
            Edit::Set(top.join("notes"), self.task.trim().into()),
            set_list("tasks", tasks),
            Edit::Set(top.join("steps"), Setting::List(given)),
            Edit::Set(Exercise::place(), exercise),
        ]))
    }
}
