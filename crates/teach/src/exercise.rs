//! A task that checks itself.

use rowplay_model::{
    Diagnostic, Edit, FileEntry, Pipeline, Place, Setting, Step,
    form::{Control, Field, StepKind},
    names,
};

use crate::{About, DataSet, entries, items, mentions, text, texts};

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
    /// The keys of a check that tell what the answer is.
    pub(crate) const ANSWERS: [&'static str; 5] =
        ["expect", "text", "counts", "tasks", "variables"];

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

    /// The functions that an answer may not call, by these names or any other.
    pub fn banned_functions(self) -> impl Iterator<Item = &'a str> {
        texts(self.settings, "forbid_functions")
    }

    /// The kinds of step and of task that an answer must use.
    pub fn required(self) -> impl Iterator<Item = &'a str> {
        texts(self.settings, "require")
    }

    /// What a right answer earns, if the teacher has said.
    pub fn points(self) -> Option<f64> {
        let (Setting::Number(digits) | Setting::Text(digits)) = self.settings.get("points")? else {
            return None;
        };
        Exercise::points_in(digits)
    }

    pub fn points_in(digits: &str) -> Option<f64> {
        digits.parse().ok().filter(|it| (0.0..=1000.0).contains(it))
    }

    /// Whether a learner's copy has no hints and no second data set.
    pub fn is_exam(self) -> bool {
        self.settings.get("exam") == Some(&Setting::Flag(true))
    }

    /// Whether this is a learner's copy of an exam, and the teacher's has a second data set.
    pub fn lacks_second(self) -> bool {
        self.settings.get("withheld") == Some(&Setting::Flag(true))
    }

    /// Gives an exercise these points, unless they are blank, and makes it an exam if it is to be one.
    pub fn set_stakes(points: &str, is_exam: bool) -> impl Iterator<Item = Edit> + use<> {
        let (place, points) = (Exercise::place(), points.trim());
        let points = (!points.is_empty())
            .then(|| Edit::Set(place.join("points"), Setting::Number(points.into())));
        let exam = is_exam.then(|| Edit::Set(place.join("exam"), true.into()));
        points.into_iter().chain(exam)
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

pub(crate) fn set_list(key: &str, items: Vec<Setting>) -> Edit {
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
