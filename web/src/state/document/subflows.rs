//! Making sub-flows, and finding the calls that lead into one.

use std::mem;

use rowplay_model::{
    Diagnostic, Edit, Following, OutputRef, Pipeline, Place, Setting, Step, Task, names,
    report::{ColumnReport, Report},
};
use rowplay_teach as teach;

use super::{Document, Selection, edits};
use crate::{diagram::Level, state::effect::Effect};

const NAME: &str = "Sub-flow";

impl Document {
    /// Each way into the open sub-flow: a call in a flow, and then those in the sub-flows between.
    pub fn ways_in(&self) -> Vec<Vec<Step<'_>>> {
        let (pipeline, mut ways) = (self.pipeline(), Vec::new());
        let Some(open) = self.level().task(pipeline).filter(|it| it.is_subflow()) else {
            return ways;
        };
        let calls = Vec::from_iter(pipeline.calls());
        let (mut reached, mut next) = (vec![(open, Vec::new())], 0);
        while let Some((subflow, onward)) = reached.get(next).cloned() {
            next += 1;
            for (call, _) in calls.iter().filter(|it| it.1.name() == subflow.name()) {
                let way = [&[*call], &onward[..]].concat();
                match pipeline.flow_of(*call).filter(|it| it.is_subflow()) {
                    None => ways.push(way),
                    Some(outer) if reached.iter().any(|it| it.0.name() == outer.name()) => {}
                    Some(outer) => reached.push((outer, way)),
                }
            }
        }
        ways
    }

    /// The one whose rows are on show.
    pub fn way_in(&self) -> Vec<Step<'_>> {
        let ways = self.ways_in();
        let chosen = ways.iter().position(|it| it[0].name() == self.call);
        ways.into_iter()
            .nth(chosen.unwrap_or(0))
            .unwrap_or_default()
    }

    /// What stands for an open task on the canvas above: itself, or for a sub-flow its call.
    pub fn way_back(&self, task: &str) -> Option<Selection> {
        let calls_it = |it: &Step| {
            self.pipeline()
                .called_by(*it)
                .is_some_and(|it| it.name() == task)
        };
        match self.pipeline().task(task)?.is_subflow() {
            true => Some(Selection::Step(
                self.way_in().into_iter().find(calls_it)?.name().into(),
            )),
            false => Some(Selection::Task(task.into())),
        }
    }

    /// Gives this call a new sub-flow, which takes all its columns and gives them back.
    pub(super) fn start_subflow(&mut self, call: &str, report: &Report) -> Result<(), Diagnostic> {
        let step = self.pipeline().step(call);
        let source = step.and_then(|it| report.output(it.from().next()?));
        let columns = source.iter().flat_map(|it| &*it.columns);
        let (with, name) = with_empty_subflow(self.pipeline(), columns.collect())?;
        let called = Edit::Set(Place::step(call).join(Task::SUBFLOW), name.into());
        self.commit(with.edited([called])?, Following::Carry)
    }

    /// Likewise, as part of the last change, if that added a call which has none to name.
    pub(super) fn start_first_subflow(&mut self, report: &Report) -> Result<(), Diagnostic> {
        let lacks_one =
            |it: &Step| it.kind() == Task::SUBFLOW && it.settings.get(Task::SUBFLOW).is_none();
        let Some(call) = self
            .selected_step()
            .filter(lacks_one)
            .map(|it| it.name().to_owned())
        else {
            return Ok(());
        };
        let was_joining = mem::replace(&mut self.is_joining, true);
        let started = self.start_subflow(&call, report);
        self.is_joining = was_joining;
        started
    }

    /// Moves the selected steps into a new sub-flow, and puts a call of it in their place.
    pub(super) fn extract_subflow(
        &mut self,
        report: &Report,
        effects: &mut Vec<Effect>,
    ) -> Result<(), Diagnostic> {
        let before = self.pipeline();
        let is_moved = |name: &str| {
            let step = before.step(name);
            step.is_some_and(|it| self.selection().has(it.name()))
        };
        let (moved, others): (Vec<_>, Vec<_>) = before.steps().partition(|it| is_moved(it.name()));
        let writes = |step: &&Step| {
            let ran = report.step(step.name());
            ran.is_some_and(|it| it.changes.is_some() || !it.writes.is_empty())
        };
        if let Some(writer) = moved.iter().find(writes) {
            let error = format!("a sub-flow cannot write, as \"{}\" does", writer.name());
            return Err(Diagnostic::error(error).hint("leave that step out"));
        }
        let [source] = sources(&moved, |it| !is_moved(it))[..] else {
            let error = Diagnostic::error("a sub-flow takes its rows from one wire");
            return Err(error.hint("select steps that are fed by just one other"));
        };
        let mut exits = sources(&others, is_moved);
        if exits.is_empty() {
            let ends = moved.iter().rev().filter_map(|it| report.step(it.name()));
            let mut ends = ends.filter(|it| sources(&moved, |from| from == it.name).is_empty());
            exits.extend(ends.find_map(|it| {
                let (step, output) = (&*it.name, &*it.outputs.first()?.name);
                Some(OutputRef { step, output })
            }));
        }

        let columns = report
            .output(source)
            .into_iter()
            .flat_map(|it| &*it.columns);
        let named = columns.filter(|column| moved.iter().any(|it| mentions(*it, &column.name)));
        let (mut after, name, input) = with_subflow(before, named.collect())?;
        let call = after.free_step_name("Call sub-flow");
        let mut changes = rewired(&moved, source, &input);
        for exit in &exits {
            let own = Some(exit.output).filter(|it| !it.is_empty() && exits.len() > 1);
            let output = after.free_step_name(own.unwrap_or("Output"));
            after = after.edited([end(&output, &name, &exit.to_string())])?;
            let output = if exits.len() > 1 { &output } else { "" };
            let step = &call;
            let new = OutputRef { step, output }.to_string();
            changes.extend(rewired(&others, *exit, &new));
        }
        for step in &moved {
            changes.push(Edit::Set(step.place().join("flow"), name.as_str().into()));
            changes.push(Edit::Remove(step.place().join("at")));
        }
        let mut settings = vec![
            ("name", call.as_str().into()),
            ("kind", Task::SUBFLOW.into()),
            ("from", Setting::list([source.to_string()])),
            (Task::SUBFLOW, name.into()),
        ];
        settings.extend(moved[0].settings.get("at").map(|at| ("at", at.clone())));
        let settings = edits::in_flow(&Setting::map(settings), self.level());
        // The order of steps in the file is the order of their writes.
        let place = before.steps().position(|it| is_moved(it.name()));
        changes.push(Edit::AddStep(settings));
        changes.extend(place.map(|to| Edit::Move(Place::step(&call), to)));
        self.commit(after.edited(changes)?, Following::Carry)?;
        self.show_new(Selection::Step(call), effects);
        Ok(())
    }
}

/// With a new sub-flow that takes these columns and gives them back; and its name.
pub fn with_empty_subflow(
    pipeline: &Pipeline,
    columns: Vec<&ColumnReport>,
) -> Result<(Pipeline, String), Diagnostic> {
    let (with, name, input) = with_subflow(pipeline, columns)?;
    Ok((with.edited([end("Output", &name, &input)])?, name))
}

/// With a new sub-flow that has only its input; and the names of the two.
fn with_subflow(
    pipeline: &Pipeline,
    columns: Vec<&ColumnReport>,
) -> Result<(Pipeline, String, String), Diagnostic> {
    let (name, input) = (
        pipeline.free_task_name(NAME),
        pipeline.free_step_name("Input"),
    );
    let column = |it: &ColumnReport| {
        // Without its size, so that other callers fit too.
        let ty = it.ty.split('(').next().filter(|ty| *ty != "null");
        let name = [("name", it.name.as_str().into())].into_iter();
        Setting::map(name.chain(ty.map(|ty| ("type", ty.into()))))
    };
    let step = Setting::map([
        ("name", input.as_str().into()),
        ("flow", name.as_str().into()),
        ("kind", Task::SUBFLOW_INPUT.into()),
        ("columns", Setting::list(columns.into_iter().map(column))),
    ]);
    let new = [
        edits::add_task(pipeline, &name, Task::SUBFLOW),
        Edit::AddStep(step),
    ];
    Ok((pipeline.edited(new)?, name, input))
}

fn end(name: &str, subflow: &str, source: &str) -> Edit {
    let step = Setting::map([
        ("name", name.into()),
        ("kind", Task::SUBFLOW_OUTPUT.into()),
        ("from", Setting::list([source])),
    ]);
    Edit::AddStep(edits::in_flow(&step, &Level::Steps(subflow.into())))
}

/// The outputs that these steps read of the steps that are wanted, each once.
fn sources<'a>(readers: &[Step<'a>], is_wanted: impl Fn(&str) -> bool) -> Vec<OutputRef<'a>> {
    let mut all = Vec::new();
    for source in readers.iter().flat_map(|it| it.from()) {
        if !source.step.is_empty() && is_wanted(source.step) && !all.contains(&source) {
            all.push(source);
        }
    }
    all
}

fn rewired(readers: &[Step], old: OutputRef, new: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for step in readers {
        for (input, _) in step.from().enumerate().filter(|(_, it)| *it == old) {
            edits.push(Edit::Set(step.place().join("from").join(input), new.into()));
        }
    }
    edits
}

/// Whether the column's name stands as a word among the step's options.
fn mentions(step: Step, column: &str) -> bool {
    let (column, options) = (column.to_lowercase(), step.settings.entries().iter());
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let holds_it = |text: &str| {
        let text = text.to_lowercase();
        text.match_indices(&column).any(|(at, _)| {
            !text[..at].ends_with(is_in_word) && !text[at + column.len()..].starts_with(is_in_word)
        })
    };
    options
        .filter(|(key, _)| !["name", "flow", "kind", "from", "note"].contains(&&**key))
        .any(|(_, it)| edits::any_text(it, &holds_it))
}

/// A call has one main output, or else one named after each of its sub-flow's. These edits keep
/// its wires when a sub-flow gets its second output, or loses it.
pub fn keep_wires(old: &Pipeline, new: &Pipeline) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (call, subflow) in new.calls() {
        let now = new.outputs_of(subflow);
        let before = old.task(subflow.name()).map(|it| old.outputs_of(it));
        let (from, to) = match (before.as_deref().unwrap_or_default(), &now[..]) {
            ([only], [_, _, ..]) if now.iter().any(|it| names::same(it, only)) => ("", *only),
            ([_, _, ..], [only]) => (*only, ""),
            _ => continue,
        };
        edits.extend(teach::references(new).follow_output(new, call.name(), from, to));
    }
    edits
}
