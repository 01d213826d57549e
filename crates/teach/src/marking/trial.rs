//! Running an answer: the learner's steps, with everything else as the teacher set it.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    rc::Rc,
};

use rowplay_engine::{Files, Outcome, Playground, RunInputs, checks, options::Options};
use rowplay_model::{Edit, FileEntry, Pipeline, Place, Setting, checks::CheckFailure};

use super::{Result, seal};
use crate::{DataSet, Exercise, Trial};

/// How often steps that fail are taken out. A run stops at the first that fails on its rows.
const MAX_RETRIES: usize = 5;

/// What a check looks at: a name in lower case, and a run.
pub(super) type Subject = (String, Option<usize>);

/// An answer's run on one data set.
#[derive(Clone, PartialEq)]
pub(super) struct Run {
    pub trial: Trial,
    /// For each subject, whether all its checks hold.
    pub holds: BTreeMap<Subject, bool>,
}

/// Runs answers to one exercise.
#[derive(Clone, Copy)]
pub(super) struct Examiner<'a> {
    pub playground: &'a Playground,
    pub exercise: Exercise<'a>,
    pub request: &'a RunInputs<'a>,
}

impl Examiner<'_> {
    /// On each data set that has checks.
    pub async fn run(self, answer: &Pipeline) -> Vec<Run> {
        let mut runs = Vec::new();
        for data in self.exercise.data_sets() {
            runs.push(self.run_on(answer, data).await);
        }
        runs
    }

    async fn run_on(self, answer: &Pipeline, data: DataSet) -> Run {
        let set = self.exercise.pipeline;
        let listed = Options::at(set, Exercise::checks_place(data));
        let open = Setting::list(
            listed
                .items()
                .filter_map(|it| it.setting.map(seal::without_seal)),
        );
        let (open, mut held) = (Options::new(&open, listed.place.clone()), HashSet::new());
        let mut judge = |check: &Options, outcome: &Outcome| {
            let finding = seal::judge(
                check,
                &Options::at(set, check.place.join(seal::KEY)),
                outcome,
            )?;
            held.extend(finding.is_none().then(|| check.place.clone()));
            Ok(finding)
        };
        let findings = match on_data(self.exercise, answer, data) {
            Ok(pipeline) => {
                let files = TeachersFiles::new(self.exercise, &pipeline, self.request);
                self.playground
                    .hold_by(&open, &pipeline, &files.request(), &mut judge)
                    .await
            }
            Err(error) => vec![CheckFailure::Failed(error)],
        };
        let mut holds = BTreeMap::new();
        for check in open.items() {
            let subject = checks::subject(&check);
            *holds
                .entry((subject.name.to_lowercase(), subject.run))
                .or_insert(true) &= held.contains(&check.place);
        }
        Run {
            trial: Trial { data, findings },
            holds,
        }
    }

    /// The runs of an answer without the steps that fail, and those that they feed. A target that
    /// is left open fails the whole run, but says nothing against the other targets.
    pub async fn run_what_works(self, answer: &Pipeline, mut runs: Vec<Run>) -> Vec<Run> {
        let mut answer = answer.clone();
        for _ in 0..MAX_RETRIES {
            let findings = runs.iter().flat_map(|it| &it.trial.findings);
            let failed = findings.filter_map(|it| match it {
                CheckFailure::Failed(error) => error.place.step.as_deref(),
                _ => None,
            });
            match answer.edited([removal(&answer, &downstream(&answer, failed))]) {
                Ok(rest) if rest.steps().len() < answer.steps().len() => answer = rest,
                _ => break,
            }
            runs = self.run(&answer).await;
        }
        runs
    }
}

/// The names, in lower case, of these steps and of all that they feed.
pub(super) fn downstream<'a>(
    pipeline: &Pipeline,
    steps: impl Iterator<Item = &'a str>,
) -> HashSet<String> {
    let mut readers = HashMap::<_, Vec<_>>::new();
    for step in pipeline.steps() {
        for input in step.from() {
            readers
                .entry(input.step.to_lowercase())
                .or_default()
                .push(step.name().to_lowercase());
        }
    }
    let (mut found, mut waiting) = (HashSet::new(), Vec::from_iter(steps.map(str::to_lowercase)));
    while let Some(name) = waiting.pop() {
        waiting.extend(readers.remove(&name).into_iter().flatten());
        found.insert(name);
    }
    found
}

/// Takes out the steps that have these names in lower case.
pub(super) fn removal(pipeline: &Pipeline, names: &HashSet<String>) -> Edit {
    let kept = pipeline
        .steps()
        .filter(|it| !names.contains(&it.name().to_lowercase()));
    Edit::Set(
        Place::top().join("steps"),
        Setting::list(kept.map(|it| it.settings.clone())),
    )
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
