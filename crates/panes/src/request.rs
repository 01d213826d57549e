//! What a pane is asked to show, and of which rows.

use rowplay_engine::{Outcome, explain::Holder};
use rowplay_model::{OutputRef, Pipeline, form::StepKind, pane::PaneOptions};

use crate::{Result, markup::Link};

pub struct Request<'a> {
    pub pipeline: &'a Pipeline,
    pub outcome: &'a Outcome,
    pub options: &'a PaneOptions,
    pub shown: &'a PaneOptions,
}

/// An output, or a table with its database.
pub struct Subject {
    is_table: bool,
    name: String,
    pub label: String,
}

impl Subject {
    pub fn holder(&self) -> Holder<'_> {
        match self.is_table {
            true => Holder::Table(&self.name),
            false => Holder::Output(&self.name),
        }
    }

    /// The options of a pane of this kind that stays with it, whatever is selected.
    pub fn pinned(&self, kind: &str) -> PaneOptions {
        let mut options = PaneOptions::showing(kind);
        options.set(if self.is_table { "table" } else { "output" }, &self.name);
        options
    }
}

impl Request<'_> {
    /// The rows that the options name or, if those are gone, the ones on show.
    pub fn subject(&self) -> Result<Subject> {
        let found = self
            .subject_in(self.options)
            .or_else(|| self.subject_in(self.shown));
        found.ok_or_else(|| "select a step or a table first".into())
    }

    pub fn subject_in(&self, options: &PaneOptions) -> Option<Subject> {
        let report = &self.outcome.report;
        if let Some(table) = options.get("table") {
            let (database, info) = self.outcome.declared(table).ok()?;
            return Some(Subject {
                is_table: true,
                name: format!("{database}.{}", info.full_name),
                label: info.full_name,
            });
        }
        let writer = |file| {
            report
                .written
                .iter()
                .find(|it| it.name == file)
                .map(|it| &*it.step)
        };
        let wanted = OutputRef::parse(
            options
                .get("output")
                .or_else(|| writer(options.get("file")?))?,
        );
        let (step, output) = (
            &report.step(wanted.step)?.name,
            &report.output(wanted)?.name,
        );
        let name = OutputRef { step, output }.to_string();
        Some(Subject {
            is_table: false,
            label: name.clone(),
            name,
        })
    }

    /// To these rows, in the call of their sub-flow that is on show.
    pub fn link(&self, subject: &Subject) -> Link {
        let step = self
            .outcome
            .report
            .step(OutputRef::parse(&subject.name).step);
        let call = step
            .filter(|_| !subject.is_table)
            .and_then(|it| it.call.as_ref());
        call.into_iter()
            .fold(Link::to(subject.holder()), |link, call| {
                link.with("call", call)
            })
    }

    /// In pixels, within what is sensible.
    pub fn size(&self, key: &str, least: f64) -> f64 {
        let size = self.shown.get(key).and_then(|it| it.parse::<u32>().ok());
        f64::from(size.unwrap_or(0)).clamp(least, 4000.0)
    }

    /// A step with this class, and the tasks that it is in.
    pub fn light_step(&self, name: &str, class: &str, lit: &mut Vec<(String, String)>) {
        let flow = self
            .pipeline
            .step(name)
            .and_then(|it| self.pipeline.flow_of(it));
        light(name.into(), class, lit);
        flow.into_iter()
            .for_each(|it| self.light_task(it.name(), class, lit));
    }

    pub fn light_task(&self, name: &str, class: &str, lit: &mut Vec<(String, String)>) {
        let tasks = self.pipeline.task(name).into_iter();
        for task in tasks.flat_map(|it| self.pipeline.ancestry(it)) {
            light([StepKind::TASK, task.name()].concat(), class, lit);
        }
    }
}

/// Of several classes, the one that says most stays.
fn light(name: String, class: &str, lit: &mut Vec<(String, String)>) {
    match lit.iter_mut().find(|it| it.0 == name) {
        Some((_, known)) if known.len() < class.len() => *known = class.into(),
        Some(_) => {}
        None => lit.push((name, class.into())),
    }
}
