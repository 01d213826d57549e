//! What an exercise asks of an answer besides the right rows.

use rowplay_engine::{kind_of_step, kind_of_task, options::Options};
use rowplay_model::{
    Dialect, Edit, Pipeline, Place, Setting, SqlDialect,
    form::{Control, Field, Filled, StepKind},
    names,
};

use super::{
    functions::{Bans, Code},
    trial::{Examiner, Run, downstream, removal},
};
use crate::{Breach, Exercise, Rule, items};

/// The options of a given step or task that are the learner's to change.
const FREE: [&str; 9] = [
    "name", "from", "flow", "after", "needs", "inside", "at", "note", "dialect",
];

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

    fn kind(self) -> Option<StepKind> {
        let declaration = if self.is_task {
            kind_of_task
        } else {
            kind_of_step
        };
        declaration(self.settings.text_of("kind"))
    }

    /// Its expressions and its SQL, but for those that it is given.
    fn code(self, exercise: Exercise, attempt: &Pipeline) -> Vec<Code> {
        let given = self
            .namesake(exercise.pipeline)
            .filter(|_| !exercise.lets_edit(self.name()));
        let is_own =
            |key: &str| given.is_none_or(|it| it.settings.get(key) != self.settings.get(key));
        let dialect = Dialect::set_in(self.settings).unwrap_or(attempt.dialect());
        let mut fields = self.kind().map_or(Vec::new(), |kind| kind.fields);
        fields.retain(|field| is_own(&field.key));
        let code = |option: Filled| match option.control {
            Control::Expression => Some(Code::Expression(dialect, option.text().into())),
            Control::Sql => Some(Code::Sql(option.text().into())),
            Control::Choice(_) if option.place.path.last() == Some(&"function".into()) => {
                Some(Code::Chosen(option.text().into()))
            }
            _ => None,
        };
        let options = Filled::all(&fields, self.settings, &Place::top())
            .into_iter()
            .filter_map(code);
        let given_links = given.map_or(&[][..], |it| items(it.settings, "after"));
        let links = items(self.settings, "after")
            .iter()
            .filter(|it| !given_links.contains(it));
        let conditions = links.map(|it| Code::Expression(dialect, it.text_of("when").into()));
        options.chain(conditions).collect()
    }

    fn breach(self, rule: Rule) -> Breach {
        Breach {
            name: self.name().into(),
            is_task: self.is_task,
            rule,
        }
    }
}

/// `runs` are the attempt's.
pub(super) async fn breaches(
    examiner: Examiner<'_>,
    attempt: &Pipeline,
    runs: &[Run],
) -> Vec<Breach> {
    let (exercise, given) = (examiner.exercise, examiner.exercise.pipeline);
    let is_fixed = |it: &Part| it.namesake(given).is_some() && !exercise.lets_edit(it.name());
    let fixed = Part::all(given).filter(is_fixed);
    let tampered = fixed.filter_map(|it| Some(it.breach(tampering(it, attempt)?)));
    let own = Part::all(attempt).filter(|it| !is_fixed(it));
    let banned = own.filter_map(|it| Some(it.breach(banned(exercise, it)?)));
    let mut breaches = Vec::from_iter(tampered.chain(banned));
    if let Some(bans) = Bans::of(exercise, attempt, examiner.playground.drivers.find_calls) {
        let calls = |it: Part| Some(it.breach(bans.broken_by(&it.code(exercise, attempt))?));
        breaches.extend(Part::all(attempt).filter_map(calls));
    }
    let required = exercise.required();
    for kind in required.filter_map(|kind| kind_of_step(kind).or_else(|| kind_of_task(kind))) {
        if !depends_on(examiner, attempt, runs, &kind.kind).await {
            let (is_task, rule) = (kind.holds().is_some(), Rule::Unused);
            breaches.push(Breach {
                name: kind.title,
                is_task,
                rule,
            });
        }
    }
    breaches
}

/// Whether a step or a task of this kind has a part in what is checked: it feeds a given step, or
/// the checks come out otherwise without it.
async fn depends_on(examiner: Examiner<'_>, attempt: &Pipeline, runs: &[Run], kind: &str) -> bool {
    let steps = attempt.steps().filter(|it| names::same(it.kind(), kind));
    let fed = downstream(attempt, steps.map(|it| it.name()));
    let mut given = examiner.exercise.pipeline.steps();
    if given.any(|it| fed.contains(&it.name().to_lowercase())) {
        return true;
    }
    let tasks = attempt
        .tasks()
        .enumerate()
        .rev()
        .filter(|(_, it)| names::same(it.kind(), kind));
    let mut edits =
        Vec::from_iter(tasks.map(|(at, _)| Edit::Remove(Place::top().join("tasks").join(at))));
    edits.extend((!fed.is_empty()).then(|| removal(attempt, &fed)));
    match attempt.edited(edits) {
        Ok(rest) if rest != *attempt => {
            let without = examiner
                .run_what_works(&rest, examiner.run(&rest).await)
                .await;
            without != examiner.run_what_works(attempt, runs.to_vec()).await
        }
        _ => false,
    }
}

/// A learner may set the options that a given step or task leaves open, and change none that it sets.
fn tampering(given: Part, attempt: &Pipeline) -> Option<Rule> {
    let Some(kept) = given.namesake(attempt) else {
        return Some(Rule::Missing);
    };
    let options = Options::new(given.settings, Place::top());
    // A SQL step's dialect is part of what its query means.
    let has_sql_dialect = SqlDialect::set_in(given.settings).is_some();
    let is_free = |key: &str| {
        FREE.contains(&key) && !(key == "dialect" && has_sql_dialect)
            || Pipeline::is_script(given.settings, key)
    };
    let (key, _) = options.entries().find(|(key, option)| {
        option.is_set() && !is_free(key) && kept.settings.get(key) != option.setting
    })?;
    Some(Rule::Changed(key.into()))
}

fn banned(exercise: Exercise, own: Part) -> Option<Rule> {
    // A kind that is not known fails the run.
    let kind = own.kind()?;
    let options = Options::new(own.settings, Place::top());
    let has_sql = |field: &Field| field.control == Control::Sql && options.get(&field.key).is_set();
    if exercise.bans().any(|ban| names::same(ban, &kind.kind)) {
        Some(Rule::Forbidden(kind.title))
    } else {
        (exercise.forbids_sql() && kind.fields.iter().any(has_sql)).then_some(Rule::Sql)
    }
}
