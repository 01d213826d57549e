use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    pin::pin,
    rc::Rc,
    task::{Context, Poll, Waker},
};

use rowplay_model::{
    Diagnostic, Pipeline, Place,
    report::{FileReport, Progress, Report, StepReport},
};
use rowplay_table::{Clock, memory};

use crate::{
    Files, Outcome,
    check::QueryCache,
    database::{OpenDatabase, Stopwatch},
    graph::{Graph, Node},
    load::{self, DatabaseCache, Databases, FileCache, FileLoader, ReadFile, Settings},
    options::Options,
    pass::{Pass, StepCache},
    run::pause,
    trace::Wiring,
};

/// The parts that are large enough for a host to load late.
#[derive(Clone, Copy)]
pub struct Drivers {
    pub open_database: OpenDatabase,
    pub read_file: ReadFile,
}

/// Runs pipelines, and keeps what the next run may be able to use again.
pub struct Playground {
    drivers: Drivers,
    stopwatch: Stopwatch,
    watcher: Rc<dyn Watcher>,
    files: FileCache,
    databases: DatabaseCache,
    queries: QueryCache,
    steps: StepCache,
}

/// Hears from runs while they go on.
pub trait Watcher {
    fn progress(&self, _: Progress) {}

    fn finished(&self) {}

    /// A run is about to try again. Any [`Outcome`] that is still held takes memory from it.
    fn needs_memory(&self) {}
}

impl Watcher for () {}

/// All that a run gets from outside the pipeline.
#[derive(Clone)]
pub struct Request<'a> {
    pub files: &'a dyn Files,
    pub clock: Clock,
    /// How many times to run on the same databases. By default once, or once for each of the
    /// pipeline's `[[runs]]`.
    pub run: Option<usize>,
    /// Other values for declared variables, as text.
    pub variables: &'a [(String, String)],
}

const MAX_RUNS: usize = 1000;

impl Playground {
    pub fn new(drivers: Drivers, stopwatch: Stopwatch) -> Playground {
        Playground {
            drivers,
            stopwatch,
            watcher: Rc::new(()),
            files: FileCache::default(),
            databases: DatabaseCache::default(),
            queries: QueryCache::default(),
            steps: StepCache::default(),
        }
    }

    pub fn watched_by(self, watcher: Rc<dyn Watcher>) -> Playground {
        Playground { watcher, ..self }
    }

    /// Another playground, which has kept nothing.
    pub(crate) fn empty(&self) -> Playground {
        Playground::new(self.drivers, self.stopwatch.clone())
    }

    /// The outcome of the last run, or of the first that fails.
    ///
    /// The future needs no executor. It pauses between steps and between batches of statements,
    /// and dropping it there stops the run and harms nothing.
    pub async fn run(&self, pipeline: &Pipeline, request: &Request<'_>) -> Outcome {
        let had_results = memory::in_use() > 0;
        let mut outcome = self.run_keeping_all(pipeline, request).await;
        if outcome.is_out_of_memory && had_results {
            drop(outcome);
            self.watcher.needs_memory();
            outcome = self.run_keeping_all(pipeline, request).await;
        }
        self.files.sweep();
        self.databases.sweep();
        self.queries.sweep();
        self.steps.sweep();
        outcome
    }

    /// As [`Playground::run`], but what this run does not use stays cached.
    pub(crate) async fn run_keeping_all(
        &self,
        pipeline: &Pipeline,
        request: &Request<'_>,
    ) -> Outcome {
        let started = (self.stopwatch)();
        let listed = Options::new(pipeline.settings(), Place::top()).get("runs");
        let runs = request.run.unwrap_or(listed.items().len()).max(1);
        let graph = match Graph::new(pipeline) {
            Ok(_) if runs > MAX_RUNS => {
                return Outcome::refused(format!("the limit is {MAX_RUNS} runs in a row").into());
            }
            Ok(graph) => graph,
            Err(error) => return Outcome::refused(error),
        };
        let files = RefCell::default();
        let mut outcome = Outcome::default();
        for run in 0..runs {
            pause().await;
            outcome = self
                .run_once(pipeline, &graph, request, run, &outcome, &files)
                .await;
            if outcome.report.failed() {
                break;
            }
        }
        let name = |(n, run): (usize, Options)| match run.get("name").optional_text() {
            Some(name) => name.into(),
            None => format!("run {}", n + 1),
        };
        if outcome.is_out_of_memory {
            // Among the results may be a refusal, which would not hold another time.
            self.files.clear();
            self.databases.clear();
            self.queries.clear();
            self.steps.clear();
        }
        outcome.report.run_names = listed.items().enumerate().map(name).collect();
        outcome.report.files = files.into_inner();
        outcome.report_databases();
        self.watcher.finished();
        outcome.report.ms = (self.stopwatch)() - started;
        outcome
    }

    async fn run_once(
        &self,
        pipeline: &Pipeline,
        graph: &Graph<'_>,
        request: &Request<'_>,
        run: usize,
        previous: &Outcome,
        reports: &RefCell<Vec<FileReport>>,
    ) -> Outcome {
        let mut diagnostics = load::validate(pipeline);
        let settings = &Settings::new(pipeline, request, run, &mut diagnostics);
        let files = &FileLoader {
            read: self.drivers.read_file,
            pipeline,
            settings,
            given: request.files,
            cache: &self.files,
            reports,
            used: RefCell::new(previous.used.clone()),
        };
        let databases = Databases {
            open: self.drivers.open_database,
            stopwatch: &self.stopwatch,
            cache: &self.databases,
            settings,
            files,
            previous: &previous.databases,
            opened: RefCell::default(),
        };
        let declared = databases.declared();
        if databases.declared().next().is_some() {
            let steps = (0, graph.order.len());
            self.watcher.progress(Progress {
                steps,
                ..Progress::default()
            });
        }
        diagnostics.extend(declared.filter_map(|(name, _)| databases.connection(name).err()));
        let mut pass = Pass::new(pipeline, graph, &databases, &*self.watcher);
        pass.is_out_of_memory = memory::take_refusal().is_some();
        pass.go(&self.queries, &self.steps).await;
        diagnostics.extend(pass.diagnostics);
        diagnostics.extend(overwritten_file(&pass.reports));
        let (loaded, databases) = (databases.loaded(), databases.close(&mut diagnostics));
        let now = settings.clock.unread().now();
        let [now, tomorrow] = [now, now.tomorrow().unwrap_or(now)]
            .map(|time| format!("{}T{:.0}", time.date(), time.time()));
        let report = Report {
            steps: pass.reports,
            diagnostics: tidied(diagnostics),
            run: run + 1,
            now,
            tomorrow,
            ..Report::default()
        };
        let mut outcome = Outcome::new(report, loaded, databases);
        let wiring = |node: &Node| Wiring {
            inputs: node.inputs.clone(),
            calls: node.calls.clone(),
        };
        outcome.wiring = graph.nodes.iter().map(wiring).collect();
        (outcome.ran, outcome.used) = (pass.ran, files.used.take());
        outcome.is_out_of_memory = pass.is_out_of_memory;
        outcome.variables = settings.variables.clone();
        outcome
    }
}

/// Two steps that write one file would lose the rows of the first.
fn overwritten_file(steps: &[StepReport]) -> Option<Diagnostic> {
    let mut writers = HashMap::new();
    let mut files = steps
        .iter()
        .flat_map(|step| step.writes.iter().map(move |file| (step, file)));
    files.find_map(|(step, file)| {
        let first = writers.insert(file.to_lowercase(), &step.name)?;
        let error = Diagnostic::error(format!("\"{first}\" writes a file named {file} too"));
        let error = error.hint("give each its own name, or join them with a Union");
        Some(error.at(&Place::step(&step.name).join("file")))
    })
}

/// Errors first, and each once: every step that needs a broken database reports its error.
fn tidied(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::new();
    let is_new = |it: &Diagnostic| seen.insert((it.place.clone(), it.message.clone()));
    let mut tidied: Vec<_> = diagnostics.into_iter().filter(is_new).collect();
    tidied.sort_by_key(|diagnostic| diagnostic.severity);
    // A warning that has come true, of unsorted input say, offers the same fix as its error.
    let errors = tidied.iter().filter(|it| it.is_error());
    let fixes: Vec<_> = errors.flat_map(|error| error.fixes.clone()).collect();
    tidied.retain(|it| it.is_error() || !it.fixes.iter().any(|fix| fixes.contains(fix)));
    tidied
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
