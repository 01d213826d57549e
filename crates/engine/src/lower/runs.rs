//! Lowers each run: its variables, its databases' `before`, its flow or its tasks, and their `after`.

use std::{collections::HashSet, mem};

use rowplay_model::{Place, names};
use rowplay_plan::{Reads, Statement};
use rowplay_table::Value;

use super::{checks, files, flow::FlowSample, job::JobSample, lowering::Lowering};
use crate::{
    Outcome, RunInputs,
    job::Job,
    load::{Versions, World},
};

impl Lowering<'_> {
    pub async fn runs(&mut self, request: &RunInputs<'_>, runs: &[Outcome]) {
        let (playground, pipeline, nothing) = (self.playground, self.pipeline, Outcome::default());
        let (last, mut starts) = (&runs[runs.len() - 1], Vec::new());
        self.script.title = pipeline.title().unwrap_or("Untitled").into();
        for (run, outcome) in runs.iter().enumerate() {
            let previous = run.checked_sub(1).map_or(&nothing, |it| &runs[it]);
            let title = match last.report.run_name(run + 1) {
                _ if runs.len() == 1 => "Parameters".into(),
                name if name.starts_with("run ") => format!("Run {}", run + 1),
                name => format!("Run {}: {name}", run + 1),
            };
            starts.push(self.script.blocks.len());
            let work = async |world: &World, loaded: &Versions| {
                self.start(world, loaded, &title);
                self.run(world, loaded, outcome).await;
            };
            (playground.in_world(pipeline, request, run, previous, work)).await;
            if run + 1 < runs.len() {
                let blocks = &mut self.script.blocks[starts[run]..];
                files::rename(blocks, run + 1, &last.report.written);
            }
            checks::lower(pipeline, outcome, run + 1 == runs.len(), &mut self.script);
        }
        self.drop_unread_parameters(&starts);
        self.drop_created_tables();
        let errors = last.report.diagnostics.iter().filter(|it| it.is_error());
        let errors = errors.filter(|_| last.log.has_stopped).cloned();
        let (all, mut seen) = (
            errors.chain(mem::take(&mut self.script.diagnostics)),
            HashSet::new(),
        );
        let once = all.filter(|it| seen.insert((it.place.clone(), it.message.clone())));
        self.script.diagnostics = once.collect();
    }

    /// Its variables, and the tables that it is given.
    fn start(&mut self, world: &World, loaded: &Versions, title: &str) {
        let settings = world.files.settings;
        let time =
            (settings.is_clock_fixed).then(|| Value::Timestamp(settings.clock.unread().now()));
        let mut statements = self.variables.start_clock(time);
        let entry = settings.top.get("runs").items().nth(settings.run);
        let given = Vec::from_iter(entry.iter().flat_map(|it| it.get("variables").entries()));
        for (name, value) in settings.variables.owned() {
            let is_given = given.iter().any(|(own, _)| names::same(own, &name));
            statements.extend(self.variables.start(&name, value, is_given));
        }
        self.add(
            &Place::top().join("runs").join(settings.run),
            title,
            "",
            statements,
        );
        for (name, version) in loaded {
            match settings.run {
                0 => self.setup(world, name, version),
                _ => self.reload(world, name, version),
            }
        }
        if settings.run == 0 {
            self.add(&Place::top().join("databases"), "", "", Vec::new());
        }
    }

    async fn run(&mut self, world: &World<'_>, loaded: &Versions, outcome: &Outcome) {
        let (log, start, mut end) = (&outcome.log, self.bookmark(), world.clone());
        for (name, version) in loaded {
            self.script_of(world, name, version, "before");
        }
        let title = format!("run {}", outcome.report.run);
        let place = Place::top().join("runs").join(outcome.report.run - 1);
        if let Some(error) = &outcome.error
            && !log.has_stopped
            && error.place.step.is_none()
            && error.place.in_task().is_none()
        {
            let cause = format!("it fails outside any step or task: {}", error.message);
            return self.refuse(&place, &title, cause.into());
        }
        if self.pipeline.is_job() {
            let job = &Job::new(self.pipeline, self.playground.drivers.load_steps, &[]);
            self.job(JobSample { job, world, log }).await;
        } else if !log.flows.is_empty() {
            let flow = self.playground.only_flow(self.pipeline);
            if log.is_void && !log.has_stopped {
                let lowered = self.failed_flow(start, &flow, world, (log, 0)).await;
                return lowered.unwrap_or_else(|cause| self.refuse(&place, &title, cause));
            }
            self.flow(FlowSample::new(&flow, world, log, 0));
        }
        if outcome.error.is_some() {
            return;
        }
        end.variables = outcome.end.variables.clone();
        for (name, version) in &outcome.unfinished {
            self.script_of(&end, name, version, "after");
        }
        for name in world.files.settings.top.get("persist").items() {
            self.variables.save(name.text());
        }
        let saved = self.variables.saved();
        if !saved.is_empty() {
            let line = format!(
                "nothing keeps {} when the script ends: set the value to start with at its top",
                names::list(saved, "and")
            );
            self.report(&Place::top().join("persist"), line);
        }
    }

    /// `starts` has the first block of each run.
    fn drop_unread_parameters(&mut self, starts: &[usize]) {
        let mut reads = Reads::default();
        self.script.statements().for_each(|it| reads.add(it));
        let is_read = |it: &Statement| matches!(it, Statement::Set(name, _) if reads.variables.contains(name));
        for start in starts {
            let block = &mut self.script.blocks[*start];
            block.statements.retain(is_read);
            if starts.len() == 1 && block.statements.is_empty() {
                block.title.clear();
            }
        }
    }
}
