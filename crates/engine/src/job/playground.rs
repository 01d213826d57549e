//! Running a whole pipeline: each of its `[[runs]]`, on the databases that the one before left.

use std::{
    cell::RefCell,
    collections::HashSet,
    mem,
    pin::pin,
    rc::Rc,
    task::{Context, Poll, Waker},
};

use rowplay_model::{
    Diagnostic, Pipeline, Place, Severity, SqlDialect, job::Focus, names, report::Report,
};
use rowplay_table::{memory, write::OpenWriter};

use super::{FormatExtension, LateJobs, Outcome, format, written::Written};
use crate::{
    database::{Database, DetectDialect, FindCalls, OpenDatabase, Stopwatch},
    flow::{FlowCache, Watcher},
    load::{self, DatabaseCache, FileCache, ReadFile, RunInputs},
    options::Options,
    step::pause,
    steps::LoadSteps,
    task::ScriptCache,
};

const MAX_RUNS: usize = 1000;
const MAX_STEPS: usize = 500;
const MAX_TASKS: usize = 500;

/// The parts that are large enough for a host to load late.
#[derive(Clone, Copy)]
pub struct Drivers {
    pub open_database: OpenDatabase,
    pub detect_dialect: DetectDialect,
    pub find_calls: FindCalls,
    pub load_steps: LoadSteps,
    pub load_dialect: rowplay_expr::LoadDialect,
    pub load_jobs: fn() -> crate::Result<LateJobs>,
    pub read_file: ReadFile,
    pub open_writer: OpenWriter,
}

/// Runs pipelines, and keeps what the next run may be able to use again.
pub struct Playground {
    pub drivers: Drivers,
    pub(super) extension: FormatExtension,
    pub(super) stopwatch: Stopwatch,
    pub(crate) watcher: Rc<dyn Watcher>,
    pub(super) files: FileCache,
    pub(super) databases: DatabaseCache,
    pub(crate) flows: FlowCache,
    pub(super) scripts: ScriptCache,
}

impl Playground {
    pub fn new(drivers: Drivers, extension: FormatExtension, stopwatch: Stopwatch) -> Playground {
        Playground {
            drivers,
            extension,
            stopwatch,
            watcher: Rc::new(()),
            files: FileCache::default(),
            databases: DatabaseCache::default(),
            flows: FlowCache::default(),
            scripts: ScriptCache::default(),
        }
    }

    pub fn watched_by(self, watcher: Rc<dyn Watcher>) -> Playground {
        Playground { watcher, ..self }
    }

    /// Another playground, which has kept nothing.
    pub(crate) fn empty(&self) -> Playground {
        Playground::new(self.drivers, self.extension, self.stopwatch.clone())
    }

    /// The mistakes in everything but the steps.
    pub fn validate(&self, pipeline: &Pipeline) -> Vec<Diagnostic> {
        format::validate(pipeline, &self.extension)
    }

    /// The outcome of the last run, or of the first that fails and may not.
    ///
    /// The future needs no executor. It pauses between steps and between batches of statements,
    /// and dropping it there stops the run and harms nothing.
    pub async fn run(&self, pipeline: &Pipeline, request: &RunInputs<'_>) -> Outcome {
        let had_results = memory::in_use() > 0;
        let mut outcome = self.run_keeping_all(pipeline, request).await;
        if outcome.log.is_out_of_memory && had_results {
            drop(outcome);
            self.watcher.needs_memory();
            outcome = self.run_keeping_all(pipeline, request).await;
        }
        self.files.sweep();
        self.databases.sweep();
        self.flows.sweep();
        self.scripts.sweep();
        outcome
    }

    /// As [`Playground::run`], but what this run does not use stays cached.
    pub async fn run_keeping_all(&self, pipeline: &Pipeline, request: &RunInputs<'_>) -> Outcome {
        self.run_each(pipeline, request, &mut drop).await
    }

    /// The same, and `earlier` is handed the outcome of each run but the last.
    pub(crate) async fn run_each(
        &self,
        pipeline: &Pipeline,
        request: &RunInputs<'_>,
        earlier: &mut dyn FnMut(Outcome),
    ) -> Outcome {
        let started = (self.stopwatch)();
        let listed = Options::new(pipeline.settings(), Place::top()).get("runs");
        let runs = request.run.unwrap_or(listed.items().len()).max(1);
        if let Err(error) = within_limits(pipeline, runs) {
            return Outcome::refused(error);
        }
        let (files, written) = (RefCell::default(), RefCell::<Written>::default());
        let (mut outcome, mut said) = (Outcome::default(), Vec::new());
        for run in 0..runs {
            pause().await;
            let next = self
                .run_once(pipeline, request, run, &outcome, &files, &written)
                .await;
            let previous = mem::replace(&mut outcome, next);
            if run > 0 {
                earlier(previous);
            }
            let stops = outcome.report.failed() && !outcome.has_failed_as_it_may();
            outcome.log.has_stopped = stops;
            said.push(mem::take(&mut outcome.report.diagnostics));
            if stops {
                break;
            }
        }
        let (mut written, log) = (written.into_inner(), &outcome.log);
        if log.is_void && log.tasks.is_empty() {
            // They are not saved, but can be looked at.
            _ = written.add(outcome.report.run, &log.steps, &log.executed, true);
        }
        let name = |(n, run): (usize, Options)| match run.get("name").optional_text() {
            Some(name) => name.into(),
            None => format!("run {}", n + 1),
        };
        if outcome.log.is_out_of_memory {
            self.forget();
        }
        outcome.report.run_names = listed.items().enumerate().map(name).collect();
        outcome.report.diagnostics = of_all_runs(said, &outcome.report);
        outcome.report.files = files.into_inner();
        outcome.report.guesses = load::guesses(&outcome.used);
        (outcome.report.written, outcome.written) = written.named(outcome.report.run);
        outcome.show(&Focus::default());
        self.watcher.finished();
        outcome.report.ms = (self.stopwatch)() - started;
        outcome
    }

    /// After a lack of memory: among the results may be a refusal, which would not hold another time.
    pub(crate) fn forget(&self) {
        self.files.clear();
        self.databases.clear();
        self.flows.clear();
        self.scripts.clear();
    }

    pub(crate) fn open_database(&self, dialect: SqlDialect) -> crate::Result<Box<dyn Database>> {
        (self.drivers.open_database)(self.stopwatch.clone(), dialect)
    }
}

pub fn within_limits(pipeline: &Pipeline, runs: usize) -> crate::Result<()> {
    let sizes = [
        (pipeline.steps().len(), MAX_STEPS, "step"),
        (pipeline.tasks().len(), MAX_TASKS, "task"),
    ];
    match sizes.into_iter().find(|(size, most, _)| size > most) {
        Some((size, most, what)) => Err(format!(
            "this pipeline has {}; the limit is {most}",
            names::count(size, what)
        )
        .into()),
        None if runs > MAX_RUNS => Err(format!("the limit is {MAX_RUNS} runs in a row").into()),
        None => Ok(()),
    }
}

/// What the last run said, then what only earlier ones did: a file that they alone read may have
/// been misread, and its rows are in the database.
fn of_all_runs(said: Vec<Vec<Diagnostic>>, report: &Report) -> Vec<Diagnostic> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for (before, diagnostics) in said.into_iter().enumerate().rev() {
        for mut it in diagnostics {
            if seen.insert((it.place.clone(), it.message.clone())) {
                if before + 1 < report.run {
                    it.message = format!("in {}, {}", report.run_name(before + 1), it.message);
                    // That run was allowed to fail.
                    it.severity = Severity::Warning;
                }
                all.push(it);
            }
        }
    }
    all
}

/// Runs one of the engine's futures to its end, without using its pauses.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(done) = future
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()))
        {
            return done;
        }
    }
}
