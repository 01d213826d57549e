//! One run: the databases are loaded, then come their `before`, the flow or the tasks, and their `after`.

use std::{cell::RefCell, collections::HashSet};

use rowplay_model::{
    Diagnostic, Edit, Pipeline,
    report::{FileReport, Progress, Report, StepReport, StepState},
};
use rowplay_table::memory;

use super::{
    Outcome, Playground, dialects,
    log::{Log, Moment},
    written::Written,
};
use crate::{
    Result,
    flow::{self, Flow, Node},
    load::{DatabaseLoader, FileLoader, Layers, RunInputs, Settings, Version, Versions, World},
    options::Options,
};

impl Playground {
    /// Run number `run`, from 0, after the one that left `previous`.
    pub(super) async fn run_once(
        &self,
        pipeline: &Pipeline,
        request: &RunInputs<'_>,
        run: usize,
        previous: &Outcome,
        reports: &RefCell<Vec<FileReport>>,
        written: &RefCell<Written>,
    ) -> Outcome {
        let (mut diagnostics, is_job) = (self.validate(pipeline), pipeline.is_job());
        let settings = Settings::new(
            pipeline,
            request,
            run,
            self.drivers.load_dialect,
            &mut diagnostics,
        )
        .following(&previous.end.variables);
        let layers = Layers {
            written,
            given: request.files,
        };
        let request = RunInputs {
            files: if is_job { &layers } else { request.files },
            ..request.clone()
        };
        let files = self.file_loader(pipeline, &settings, &request, reports);
        files.used.replace(previous.used.clone());
        let loader = self.database_loader(&files, &mut diagnostics);
        if loader.declared().next().is_some() {
            let steps = (0, pipeline.steps().len());
            self.watcher.progress(Progress {
                steps,
                ..Progress::default()
            });
        }
        let (world, mut loaded) = start(&loader, &previous.end.after);
        diagnostics.extend(
            world
                .databases
                .iter()
                .filter_map(|(_, it)| it.clone().err()),
        );
        let was_out_of_memory = memory::take_refusal().is_some();
        let (was_written, is_unsound) = (
            written.borrow().clone(),
            diagnostics.iter().any(Diagnostic::is_error),
        );

        let (mut log, mut world) = match (pipeline.tasks().len() > 0).then(self.drivers.load_jobs) {
            None => self.run_flow(world, written).await,
            Some(Ok(jobs)) => (jobs.run)(self, world, written).await,
            Some(Err(error)) => return Outcome::refused(error),
        };
        diagnostics.append(&mut log.diagnostics);
        diagnostics.extend(files.load_warnings());
        // The first step or task that needs it makes `main`, if none is declared.
        if let ([], [(main, _)]) = (&loaded[..], &world.databases[..]) {
            loaded.extend(loader.load(main, None).map(|it| (main.clone(), it)));
        }
        let mut unfinished = world.versions();
        unfinished.retain(|(name, _)| loader.options(name).get("after").is_set());
        if !diagnostics.iter().any(Diagnostic::is_error) {
            diagnostics.extend(finish(&mut world).err());
        }

        // A run that fails outside any task leaves everything as it found it.
        log.has_mistakes |= is_unsound;
        log.is_void = log.has_mistakes || !is_job && diagnostics.iter().any(Diagnostic::is_error);
        let mut end = Moment {
            before: loaded,
            after: world.versions(),
            variables: world.variables,
        };
        if log.is_void {
            for (name, version) in &mut end.before {
                *version = earlier(&previous.end.after, name)
                    .unwrap_or(version)
                    .clone();
            }
            (end.after, end.variables) = (end.before.clone(), settings.variables.clone());
            written.replace(was_written);
        }

        let now = settings.clock.unread().now();
        let [now, tomorrow] = [now, now.tomorrow().unwrap_or(now)]
            .map(|time| format!("{}T{:.0}", time.date(), time.time()));
        for diagnostic in &mut diagnostics {
            loader.offer_to_switch_off(pipeline, diagnostic);
        }
        let report = Report {
            diagnostics: tidied(diagnostics),
            run: run + 1,
            now,
            tomorrow,
            ..Report::default()
        };
        log.is_out_of_memory |= was_out_of_memory;
        let error = report.diagnostics.iter().find(|it| it.is_error()).cloned();
        let mut outcome = Outcome::new(report, log, end);
        (outcome.error, outcome.unfinished) = (error, unfinished);
        (outcome.used, outcome.may_fail) = (files.used.take(), settings.may_fail());
        outcome
    }

    /// All the steps but those of sub-flows.
    pub(crate) fn only_flow<'p>(&self, pipeline: &'p Pipeline) -> Flow<'p> {
        Flow::new(
            pipeline,
            &|step| pipeline.flow_of(step).is_none(),
            self.drivers.load_steps,
        )
    }

    /// Runs a pipeline that is no job.
    pub(super) async fn run_flow<'w>(
        &self,
        world: World<'w>,
        written: &RefCell<Written>,
    ) -> (Log, World<'w>) {
        let pipeline = world.files.pipeline;
        let (mut flow, mut log) = (self.only_flow(pipeline), Log::default());
        flow.let_wait(&(self.extension.open_ends)(pipeline));
        let (mut outcome, after) = flow::run(&flow, &world, &self.flows, &*self.watcher).await;
        written
            .borrow_mut()
            .save(world.files.settings.run, &mut outcome);
        let is_unsound = |(node, report): (&Node, &StepReport)| {
            !node.errors.is_empty()
                || !node.inputs.is_empty()
                    && report.state == StepState::Failed
                    && !report.was_checked()
        };
        log.has_mistakes = flow.nodes.iter().zip(&outcome.reports).any(is_unsound);
        log.diagnostics = log.add(&flow, outcome, &[]);
        let strays = flow
            .nodes
            .iter()
            .filter(|node| node.callers.is_empty())
            .map(|node| node.options.get("flow"))
            .filter(Options::is_set);
        log.diagnostics.extend(strays.map(|it| {
            it.unknown("flow", [])
                .fix("Remove it", [Edit::Remove(it.place)])
        }));
        (log, after)
    }

    /// Does something in the world that the pipeline's first run starts in.
    pub(crate) async fn in_first_world<T>(
        &self,
        pipeline: &Pipeline,
        request: &RunInputs<'_>,
        work: impl AsyncFnOnce(&World) -> T,
    ) -> T {
        let work = async |world: &World, _: &Versions| work(world).await;
        (self.in_world(pipeline, request, 0, &Outcome::default(), work)).await
    }

    /// The same for any run, from 0. `work` also gets the databases ahead of their `before`.
    pub(crate) async fn in_world<T>(
        &self,
        pipeline: &Pipeline,
        request: &RunInputs<'_>,
        run: usize,
        previous: &Outcome,
        work: impl AsyncFnOnce(&World, &Versions) -> T,
    ) -> T {
        let (load_dialect, reports) = (self.drivers.load_dialect, RefCell::default());
        let settings = Settings::new(pipeline, request, run, load_dialect, &mut Vec::new());
        let settings = settings.following(&previous.end.variables);
        let files = self.file_loader(pipeline, &settings, request, &reports);
        let loader = self.database_loader(&files, &mut Vec::new());
        let (world, loaded) = start(&loader, &previous.end.after);
        let done = work(&world, &loaded).await;
        if memory::take_refusal().is_some() {
            self.forget();
        }
        done
    }

    fn file_loader<'a>(
        &'a self,
        pipeline: &'a Pipeline,
        settings: &'a Settings,
        request: &RunInputs<'a>,
        reports: &'a RefCell<Vec<FileReport>>,
    ) -> FileLoader<'a> {
        FileLoader {
            read: self.drivers.read_file,
            open_writer: self.drivers.open_writer,
            pipeline,
            settings,
            given: request.files,
            cache: &self.files,
            reports,
            used: RefCell::default(),
        }
    }

    fn database_loader<'a>(
        &'a self,
        files: &'a FileLoader,
        warnings: &mut Vec<Diagnostic>,
    ) -> DatabaseLoader<'a> {
        let (pipeline, detect) = (files.pipeline, self.drivers.detect_dialect);
        let reads_steps = !(self.extension.is_task)(pipeline);
        DatabaseLoader {
            open: self.drivers.open_database,
            detect,
            dialects: dialects::of_databases(pipeline, reads_steps, detect, warnings),
            stopwatch: &self.stopwatch,
            cache: &self.databases,
            files,
        }
    }
}

fn earlier<'a>(previous: &'a [(String, Version)], name: &str) -> Option<&'a Version> {
    let found = previous.iter().find(|(own, _)| own == name);
    found.map(|(_, version)| version)
}

/// The world that a run starts in, and its databases as they were ahead of their `before`.
/// What differs from those is the run's doing.
fn start<'a>(
    loader: &'a DatabaseLoader<'a>,
    previous: &[(String, Version)],
) -> (World<'a>, Versions) {
    let mut names = Vec::from_iter(loader.declared().map(|(name, _)| name));
    if names.is_empty() {
        names.extend(previous.iter().map(|(main, _)| main.as_str()));
    }
    let (mut databases, mut all_loaded) = (Vec::new(), Vec::new());
    for name in names {
        let started = loader
            .load(name, earlier(previous, name))
            .and_then(|loaded| {
                let started = loader.script(
                    name,
                    "before",
                    loaded.clone(),
                    &loader.files.settings.variables,
                )?;
                all_loaded.push((name.into(), loaded));
                Ok(started)
            });
        databases.push((name.into(), started));
    }
    let world = World {
        files: loader.files,
        databases,
        loader,
        variables: loader.files.settings.variables.clone(),
        clock: loader.files.settings.clock.clone(),
        task: "",
        turns: Vec::new(),
    };
    (world, all_loaded)
}

/// Runs every database's `after`, or none, and saves the variables that persist.
fn finish(world: &mut World) -> Result<()> {
    let after = |(name, version): (String, _)| {
        let version = world
            .loader
            .script(&name, "after", version, &world.variables)?;
        Ok((name, Ok(version)))
    };
    world.databases = world
        .versions()
        .into_iter()
        .map(after)
        .collect::<Result<_>>()?;
    let settings = world.files.settings;
    let mut persisting = settings.top.get("persist").items();
    persisting.try_for_each(|name| world.variables.save(name.text(), settings.run))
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
