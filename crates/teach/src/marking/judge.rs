//! Judging an attempt: the learner's steps, with everything else as the teacher set it.

use std::rc::Rc;

use rowplay_engine::{
    Files, Playground, RunInputs, checks, kind_of_step, kind_of_task, options::Options,
};
use rowplay_model::{
    FileEntry, Pipeline, Place, Setting, SqlDialect,
    checks::{CheckFailure, Expected},
    form::{Control, Field},
    names,
};

use super::Result;
use crate::{Breach, DataSet, Exercise, Rule, Trial, Verdict};

/// The options of a given step or task that are the learner's to change.
const FREE: [&str; 9] = [
    "name", "from", "flow", "after", "needs", "inside", "at", "note", "dialect",
];

/// Of the request, only the clock counts, and those files that the exercise asks for.
pub async fn judge(
    playground: &Playground,
    exercise: Exercise<'_>,
    attempt: &Pipeline,
    request: &RunInputs<'_>,
) -> Verdict {
    let mut trials = Vec::new();
    for data in exercise.data_sets() {
        let findings = match on_data(exercise, attempt, data) {
            Ok(pipeline) => {
                let files = TeachersFiles::new(exercise, &pipeline, request);
                let checks = Options::at(exercise.pipeline, Exercise::checks_place(data));
                playground
                    .hold_to(&checks, &pipeline, &files.request())
                    .await
            }
            Err(error) => vec![CheckFailure::Failed(error)],
        };
        trials.push(Trial { data, findings });
    }
    let breaches = breaches(exercise, attempt);
    Verdict { breaches, trials }
}

/// The rows that the exercise's checks expect of its first data set.
pub fn expected_rows(exercise: Exercise) -> Result<Vec<Expected>> {
    let checks = Options::at(exercise.pipeline, Exercise::checks_place(DataSet::First));
    let expected = |check: Options| {
        let rows = checks::expectation(&check).map_err(|error| error.at(&check.place))?;
        Ok(Expected {
            subject: checks::subject(&check),
            ordered: check.get("ordered").flag(),
            rows: rows.rows(),
            columns: rows.columns,
        })
    };
    let with_rows = checks.items().filter(|check| check.get("expect").is_set());
    with_rows.map(expected).collect()
}

/// The pipeline that is run for an answer on one data set.
pub(super) fn on_data(exercise: Exercise, answer: &Pipeline, data: DataSet) -> Result<Pipeline> {
    exercise.answered(answer)?.edited(exercise.data_edits(data))
}

/// The outside files that an exercise names and does not hold. An upload can thus neither stand
/// in for a data set, nor bring in an answer.
pub(super) struct TeachersFiles<'a> {
    exercise: Exercise<'a>,
    /// With the data set in place.
    run: &'a Pipeline,
    outside: &'a RunInputs<'a>,
}

impl<'a> TeachersFiles<'a> {
    pub fn new(exercise: Exercise<'a>, run: &'a Pipeline, outside: &'a RunInputs<'a>) -> Self {
        TeachersFiles {
            exercise,
            run,
            outside,
        }
    }

    pub fn request(&self) -> RunInputs<'_> {
        RunInputs {
            files: self,
            clock: self.outside.clock.clone(),
            run: None,
            variables: &[],
        }
    }
}

impl Files for TeachersFiles<'_> {
    fn get(&self, name: &str) -> Result<Option<Rc<Vec<u8>>>> {
        let is_held = matches!(self.run.file(name), Some(Ok(FileEntry::Content(_))));
        match !is_held && self.exercise.asks_for(name) {
            true => self.outside.files.get(name),
            false => Ok(None),
        }
    }

    fn names(&self, pattern: &str) -> Result<Vec<String>> {
        let mut names = self.outside.files.names(pattern)?;
        names.retain(|name| self.exercise.asks_for(name));
        Ok(names)
    }
}

/// A step or a task.
#[derive(Clone, Copy)]
struct Part<'a> {
    settings: &'a Setting,
    is_task: bool,
}

impl<'a> Part<'a> {
    fn all(pipeline: &'a Pipeline) -> impl Iterator<Item = Part<'a>> {
        let steps = pipeline.steps().map(|it| (it.settings, false));
        let tasks = pipeline.tasks().map(|it| (it.settings, true));
        steps
            .chain(tasks)
            .map(|(settings, is_task)| Part { settings, is_task })
    }

    fn name(self) -> &'a str {
        self.settings.text_of("name")
    }

    fn namesake(self, pipeline: &Pipeline) -> Option<Part<'_>> {
        Part::all(pipeline)
            .find(|it| it.is_task == self.is_task && names::same(it.name(), self.name()))
    }

    fn breach(self, rule: Rule) -> Breach {
        Breach {
            name: self.name().into(),
            is_task: self.is_task,
            rule,
        }
    }
}

fn breaches(exercise: Exercise, attempt: &Pipeline) -> Vec<Breach> {
    let given = exercise.pipeline;
    let is_fixed = |it: &Part| it.namesake(given).is_some() && !exercise.lets_edit(it.name());
    let fixed = Part::all(given).filter(is_fixed);
    let tampered = fixed.filter_map(|it| Some(it.breach(tampering(it, attempt)?)));
    let own = Part::all(attempt).filter(|it| !is_fixed(it));
    let banned = own.filter_map(|it| Some(it.breach(banned(exercise, it)?)));
    tampered.chain(banned).collect()
}

/// A learner may set the options that a given step or task leaves open, and change none that it sets.
fn tampering(given: Part, attempt: &Pipeline) -> Option<Rule> {
    let Some(kept) = given.namesake(attempt) else {
        return Some(Rule::Missing);
    };
    let options = Options::new(given.settings, Place::top());
    // A SQL step's dialect is part of what its query means.
    let has_sql_dialect = SqlDialect::set_in(given.settings).is_some();
    let is_free = |key: &str| FREE.contains(&key) && !(key == "dialect" && has_sql_dialect);
    let (key, _) = options.entries().find(|(key, option)| {
        option.is_set() && !is_free(key) && kept.settings.get(key) != option.setting
    })?;
    Some(Rule::Changed(key.into()))
}

fn banned(exercise: Exercise, own: Part) -> Option<Rule> {
    let declaration = if own.is_task {
        kind_of_task
    } else {
        kind_of_step
    };
    // A kind that is not known fails the run.
    let kind = declaration(own.settings.text_of("kind"))?;
    let options = Options::new(own.settings, Place::top());
    let has_sql = |field: &Field| field.control == Control::Sql && options.get(&field.key).is_set();
    if exercise.bans().any(|ban| names::same(ban, &kind.kind)) {
        Some(Rule::Forbidden(kind.title))
    } else {
        (exercise.forbids_sql() && kind.fields.iter().any(has_sql)).then_some(Rule::Sql)
    }
}
