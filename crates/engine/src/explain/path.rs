//! Follows rows back to their sources, and on to where they end.
//!
//! Rows travel as sets and each step is visited once, so a trace takes time in proportion to the
//! rows and the steps, however the wires fork and meet.

use std::collections::BTreeMap;

use rowplay_model::{
    job::Turn,
    names,
    report::StepReport,
    trace::{Fate, RowRef, Sentence, Trace},
};
use rowplay_table::Table;

use super::ending;
use crate::{
    Result,
    flow::Wire,
    job::Outcome,
    step::{
        ExecutedStep, Explanation, Origin, RowSet, RowsThroughStep, describe, row_set,
        rows_in_words,
    },
};

/// The rows on a path, by the output that they are in, and the wires between.
#[derive(Default)]
pub struct Path {
    pub rows: BTreeMap<Wire, RowSet>,
    wires: Vec<(Wire, usize)>,
}

impl Path {
    pub fn from(wire: Wire, rows: RowSet) -> Path {
        Path {
            rows: BTreeMap::from([(wire, rows)]),
            wires: Vec::new(),
        }
    }

    pub fn at(&self, wire: Wire) -> &[u32] {
        self.rows.get(&wire).map_or(&[], Vec::as_slice)
    }

    fn of_step(&self, step: usize) -> impl Iterator<Item = (&Wire, &RowSet)> {
        self.rows.range(
            Wire { step, output: 0 }..Wire {
                step: step + 1,
                output: 0,
            },
        )
    }

    pub fn add(&mut self, wire: Wire, rows: &[u32]) {
        if !rows.is_empty() {
            let all = row_set(self.at(wire).iter().chain(rows).copied());
            self.rows.insert(wire, all);
        }
    }
}

/// How far a row is followed.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// To where the row itself ends, which may be in a group or in a lookup's reference.
    Itself,
    /// On with its group's row, with the rows that look it up, and into the flows that read it back.
    Effects,
}

/// Where a called lookup holds its reference rows.
fn reference(lookup: usize) -> Wire {
    Wire {
        step: lookup,
        output: 0,
    }
}

impl Outcome {
    /// Where a row came from, and where it went.
    pub fn trace(&self, at: &RowRef) -> Result<Trace> {
        let wire = self.locate(at)?;
        let start = || Path::from(wire, vec![at.row as u32]);
        let back = self.back(start(), |_| true);
        let (on, mut after) = self.forward(start(), Reach::Effects);
        let before = self.story(&back)?;
        let own = before.last().cloned();
        let goes_on = |own: &Sentence| matches!(own.fate, Fate::Passed | Fate::Started);
        if own.as_ref().is_some_and(goes_on) {
            after.extend(self.dead_end(wire, at.row));
        }
        let mut ends = Vec::from_iter(own);
        match self.is_read(wire) {
            true => ends.extend(self.forward(start(), Reach::Itself).1),
            false => ends.extend(
                after
                    .iter()
                    .take_while(|it| it.fate != Fate::Started)
                    .cloned(),
            ),
        }
        let ending = ending::sum_up(&ends, before.len() + after.len(), self.what_failed());
        let table = &self.executed(wire.step)?.outputs()[wire.output].0;
        Ok(Trace {
            values: describe(table, at.row, 0..table.schema().len()),
            before,
            after,
            ending,
            wires: [self.wires_of(&back), self.wires_of(&on)].concat(),
        })
    }

    pub(super) fn wires_of(&self, path: &Path) -> Vec<(String, String)> {
        let named =
            |(from, to): &(Wire, usize)| (self.name_of(*from), self.log.steps[*to].name.clone());
        // The wires that lead into and out of a sub-flow are not drawn.
        let is_drawn = |(from, to): &&(Wire, usize)| {
            self.log.steps[from.step].call == self.log.steps[*to].call
        };
        path.wires.iter().filter(is_drawn).map(named).collect()
    }

    /// What each step did with the path's rows, after what wrote those that were read from tables.
    pub(super) fn story(&self, path: &Path) -> Result<Vec<Sentence>> {
        let mut sentences = Vec::new();
        for step in self.turns() {
            for (wire, rows) in path.of_step(step) {
                let executed = self.executed(step)?;
                if let Some(lineage) = executed.lineage().filter(|_| executed.inputs.is_empty()) {
                    let history = lineage.history(rows, &self.report).into_iter();
                    sentences.extend(history.map(|it| it.sentence));
                }
                let through = RowsThroughStep::to(executed, wire.output, rows.clone());
                if let Some((lineage, rows)) = executed.plan.consulted(&through) {
                    let history = lineage.history(&rows, &self.report).into_iter();
                    sentences.extend(history.map(|it| it.sentence));
                }
                let sentence = self.sentence(step, &through);
                sentences.push(if executed.inputs.is_empty() {
                    in_turn(sentence)
                } else {
                    sentence
                });
            }
        }
        Ok(sentences)
    }

    /// Every row that may be behind this one, by its output. The row itself is among them.
    pub fn rows_behind(&self, at: &RowRef) -> Result<Vec<(String, Vec<u32>)>> {
        let start = Path::from(self.locate(at)?, vec![at.row as u32]);
        Ok(self.by_name(self.back(start, |_| true)))
    }

    /// Every row that this one is known to be behind, by its output. The row itself is among them.
    pub fn rows_ahead(&self, at: &RowRef) -> Result<Vec<(String, Vec<u32>)>> {
        let start = Path::from(self.locate(at)?, vec![at.row as u32]);
        Ok(self.by_name(self.forward(start, Reach::Effects).0))
    }

    fn by_name(&self, path: Path) -> Vec<(String, Vec<u32>)> {
        let named = |(wire, rows)| (self.name_of(wire), rows);
        let shown = path
            .rows
            .into_iter()
            .filter(|(wire, _)| self.shown[self.log.indexes[wire.step]] == Some(wire.step));
        shown.map(named).collect()
    }

    /// The steps of each flow in its turn, each after its inputs. Those that did not run come last.
    pub(super) fn turns(&self) -> Vec<usize> {
        let mut steps = Vec::from_iter(0..self.log.executed.len());
        steps.sort_by_key(|step| {
            (
                self.log.flow_of(*step).steps.start,
                self.log.executed[*step].is_none(),
                self.log.steps[*step].turn,
            )
        });
        steps
    }

    /// Adds the rows behind those of the path, going through the steps that `crosses` allows.
    pub(super) fn back(&self, mut path: Path, crosses: fn(&ExecutedStep) -> bool) -> Path {
        for step in self.turns().into_iter().rev() {
            let Some(executed) = self.log.executed[step]
                .as_ref()
                .filter(|executed| crosses(executed))
            else {
                continue;
            };
            let wiring = &self.log.wiring[step];
            for output in 0..executed.outputs().len() {
                let rows = path.at(Wire { step, output }).to_vec();
                if rows.is_empty() {
                    continue;
                }
                for (writer, rows) in self.writers(Wire { step, output }, &rows) {
                    path.add(writer, &rows);
                }
                let sources = RowsThroughStep::to(executed, output, rows).sources;
                for (input, rows) in wiring.inputs.iter().zip(&sources) {
                    path.add(*input, rows);
                    path.wires
                        .extend((!rows.is_empty()).then_some((*input, step)));
                }
                for (lookup, found) in wiring.calls.iter().zip(found_by_calls(executed)) {
                    let own = found
                        .iter()
                        .filter(|(row, _)| sources[0].binary_search(row).is_ok());
                    path.add(reference(*lookup), &row_set(own.map(|(_, found)| *found)));
                }
            }
        }
        path
    }

    pub(super) fn forward(&self, mut path: Path, reach: Reach) -> (Path, Vec<Sentence>) {
        let mut sentences = Vec::new();
        for step in self.turns() {
            let wiring = &self.log.wiring[step];
            let read = (reach == Reach::Effects && wiring.inputs.is_empty())
                .then(|| self.read_back(step, &path));
            if let Some((rows, executed)) = read
                .filter(|rows| !rows.is_empty())
                .zip(self.finished(step))
            {
                path.add(Wire { step, output: 0 }, &rows);
                sentences.push(in_turn(
                    self.sentence(step, &RowsThroughStep::to(executed, 0, rows)),
                ));
            }
            let mut arrived: Vec<RowSet> = Vec::new();
            for input in &wiring.inputs {
                arrived.push(path.at(*input).to_vec());
                let is_used = !path.at(*input).is_empty();
                path.wires.extend(is_used.then_some((*input, step)));
            }
            let called = |lookup: &usize| path.at(reference(*lookup));
            let is_called = wiring.calls.iter().any(|it| !called(it).is_empty());
            if !is_called && arrived.iter().all(Vec::is_empty) {
                continue;
            }
            let Some(executed) = self.finished(step) else {
                sentences.push(self.halt(step, &arrived));
                continue;
            };
            for (lookup, found) in wiring.calls.iter().zip(found_by_calls(executed)) {
                let callers = callers_of(called(lookup), found);
                if !callers.is_empty() && reach == Reach::Effects {
                    arrived[0] = row_set(arrived[0].iter().copied().chain(callers));
                } else if !called(lookup).is_empty() {
                    sentences.push(self.say(step, self.tell_call(*lookup, &callers)));
                }
            }
            if let Some(input) = executed.plan.reference().filter(|_| reach == Reach::Itself) {
                let rows = std::mem::take(&mut arrived[input]);
                if !executed.outputs()[0].1[input].forward(&rows).is_empty() {
                    sentences.push(self.say(step, Explanation::new("used by", Fate::Used)));
                } else if let Some(row) = rows.first() {
                    sentences
                        .push(self.sentence(step, &RowsThroughStep::lost(executed, input, *row)));
                }
            }
            for (mut sentence, mut reached) in self.pass(step, &arrived) {
                let is_grouped = |(wire, _): &(Wire, RowSet)| {
                    let mut origins = executed.outputs()[wire.output].1.iter().zip(&arrived);
                    origins.all(|(it, rows)| it.groups(rows) || it.forward(rows).is_empty())
                };
                if reach == Reach::Itself && reached.as_ref().is_some_and(is_grouped) {
                    (sentence.fate, reached) = (Fate::Grouped, None);
                }
                let goes_on = sentence.fate == Fate::Passed;
                sentences.push(sentence);
                if let Some((wire, rows)) = reached {
                    path.add(wire, &rows);
                    sentences.extend(self.dead_end(wire, rows[0] as usize).filter(|_| goes_on));
                }
            }
        }
        (path, sentences)
    }

    fn finished(&self, step: usize) -> Option<&ExecutedStep> {
        self.log.executed[step]
            .as_ref()
            .filter(|executed| executed.result.is_some())
    }

    fn tell_call(&self, lookup: usize, callers: &[u32]) -> Explanation {
        if !callers.is_empty() {
            return Explanation::new("used by", Fate::Used);
        }
        let lookup = names::callable(&self.log.steps[lookup].name);
        Explanation::new("not used by the calls in", Fate::Unused)
            .because(format!("no call to :LKP.{lookup} returns it"))
    }

    /// What a step did with these rows of each input, and the rows that came of them.
    pub(super) fn pass(
        &self,
        step: usize,
        arrived: &[RowSet],
    ) -> Vec<(Sentence, Option<(Wire, RowSet)>)> {
        let Some(executed) = self.finished(step) else {
            return vec![(self.halt(step, arrived), None)];
        };
        let (mut explanation, mut lost) = (Vec::new(), arrived.to_vec());
        for through in passages(executed, arrived) {
            for (lost, sources) in lost.iter_mut().zip(&through.sources) {
                lost.retain(|row| sources.binary_search(row).is_err());
            }
            let sentence = self.sentence(step, &through);
            let wire = through.output.map(|output| Wire { step, output });
            explanation.push((sentence, wire.map(|wire| (wire, through.rows))));
        }
        for (input, rows) in lost.iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
            let mut sentence =
                self.sentence(step, &RowsThroughStep::lost(executed, input, rows[0]));
            if rows.len() > 1 {
                sentence = of_several(sentence, rows.len());
            }
            explanation.push((sentence, None));
        }
        explanation
    }

    pub(super) fn sentence(&self, step: usize, through: &RowsThroughStep) -> Sentence {
        let executed = through.executed;
        let Some(output) = through.output else {
            return self.say(step, executed.plan.explain(through));
        };
        let (wire, name) = (Wire { step, output }, &executed.output_names[output]);
        let (first, errors) = (through.rows[0], executed.outputs().len() - 1);
        let first_only = || RowsThroughStep::to(executed, output, vec![first]);
        let mut sentence = if output == errors {
            let causes = executed.outputs()[errors].0.columns().last();
            let failed = first_only().only(0).filter(|_| !executed.inputs.is_empty());
            let near = failed.map_or(String::new(), |row| executed.plan.near_miss(executed, row));
            let cause = causes.map(|causes| causes.get(first as usize).to_string() + &near);
            self.say(
                step,
                Explanation::new("failed in", Fate::Failed).because(cause),
            )
        } else if output == errors - 1 && !name.is_empty() && !self.is_read(wire) {
            // The last output takes the rows that are left over.
            self.say(
                step,
                Explanation::dropped().because(executed.plan.explain(&first_only()).reason),
            )
        } else {
            let mut sentence = self.say(step, executed.plan.explain(through));
            if !name.is_empty() {
                sentence.event = format!("sent by \"{}\" to {name}", sentence.step);
            }
            if sentence.fate.is_write() {
                self.note_undoing(step, &mut sentence);
            } else if sentence.fate != Fate::Skipped {
                sentence.event += &format!(" as {}", rows_in_words(&through.rows));
            }
            sentence
        };
        if let Some(row) = through
            .only(0)
            .filter(|_| !self.log.wiring[step].calls.is_empty())
        {
            // Working the row out again has its calls note what they miss.
            through.workings();
            let reasons = sentence
                .reason
                .take()
                .into_iter()
                .chain(executed.lookups.near_misses(row));
            sentence.reason = reasons.reduce(|all, more| format!("{all}; {more}"));
        }
        if sentence.fate.is_loss() && through.rows.len() > 1 {
            sentence = of_several(sentence, through.rows.len());
        }
        sentence.row = (!self.log.are_entries[step]).then(|| self.row_in(wire, first as usize));
        sentence
    }

    pub(super) fn say(&self, step: usize, explanation: Explanation) -> Sentence {
        let turns = self.log.flow_of(step).turns.clone();
        let StepReport { name, call, .. } = &self.log.steps[step];
        let (step, within) = (
            name.clone(),
            call.as_ref()
                .map_or(String::new(), |it| format!(" in \"{it}\"")),
        );
        Sentence {
            event: format!("{} \"{step}\"{within}", explanation.verb),
            call: call.clone(),
            step,
            fate: explanation.fate,
            reason: explanation.reason,
            statement: explanation.statement,
            row: None,
            turns,
        }
    }

    fn note_undoing(&self, step: usize, sentence: &mut Sentence) {
        if self.log.is_void || !self.log.flow_of(step).errors.is_empty() {
            sentence.fate = Fate::Undone;
            sentence.event += &match self.log.steps[step].changes {
                Some(_) => format!(", and undone when the {} failed", self.what_failed()),
                None => format!(", but not saved, since the {} failed", self.what_failed()),
            };
        }
    }

    /// What a write is undone with.
    fn what_failed(&self) -> &'static str {
        if self.log.is_void { "run" } else { "flow" }
    }

    fn is_read(&self, wire: Wire) -> bool {
        self.log.neighbours(wire.step).iter().any(|reader| {
            let called = reader.calls.iter().map(|lookup| reference(*lookup));
            reader
                .inputs
                .iter()
                .copied()
                .chain(called)
                .any(|it| it == wire)
        })
    }

    fn dead_end(&self, wire: Wire, row: usize) -> Option<Sentence> {
        let reason = format!("no step reads \"{}\"", self.name_of(wire));
        let explanation = Explanation::new("went no further than", Fate::Ended).because(reason);
        (!self.is_read(wire)).then(|| Sentence {
            row: Some(self.row_in(wire, row)),
            ..self.say(wire.step, explanation)
        })
    }

    /// For rows that reach a step which has failed, or has not run.
    fn halt(&self, step: usize, arrived: &[RowSet]) -> Sentence {
        let stopped_at = self.log.executed[step]
            .as_ref()
            .and_then(|executed| executed.stopped_at);
        let held_up = Explanation::new("held up at", Fate::HeldUp);
        let explanation = match (stopped_at, self.error_of(step)) {
            (Some(row), Some(error)) if arrived[0].contains(&(row as u32)) => {
                Explanation::new("stopped the run at", Fate::Stopped).because(error.to_owned())
            }
            (Some(_), Some(error)) => {
                held_up.because(format!("another row stopped the step: {error}"))
            }
            (_, Some(error)) => held_up.because(format!("the step failed: {error}")),
            (_, None) => held_up.because("the step has not run".to_owned()),
        };
        self.say(step, explanation)
    }

    pub(super) fn error_of(&self, step: usize) -> Option<&str> {
        let (name, mut errors) = (
            &self.log.steps[step].name,
            self.log.flow_of(step).errors.iter(),
        );
        let own = errors.find(|error| error.place.step.as_ref() == Some(name))?;
        Some(&own.message)
    }
}

/// The rows of each output that these rows of each input are behind.
fn passages<'a>(executed: &'a ExecutedStep, arrived: &[RowSet]) -> Vec<RowsThroughStep<'a>> {
    let through = |(output, (_, origins)): (usize, &(Table, Vec<Origin>))| {
        let reached = origins.iter().zip(arrived);
        let rows = row_set(reached.flat_map(|(origin, rows)| origin.forward(rows)));
        (!rows.is_empty()).then(|| RowsThroughStep::to(executed, output, rows))
    };
    executed
        .outputs()
        .iter()
        .enumerate()
        .filter_map(through)
        .collect()
}

/// The rows whose `:LKP` calls found one of these reference rows.
fn callers_of(rows: &[u32], found: &[(u32, u32)]) -> RowSet {
    let callers = found
        .iter()
        .filter(|(_, it)| rows.binary_search(it).is_ok());
    row_set(callers.map(|(row, _)| *row))
}

/// For each lookup that the step calls, pairs of the row that asked and the row that it found.
fn found_by_calls(executed: &ExecutedStep) -> &[Vec<(u32, u32)>] {
    executed.result.as_ref().map_or(&[], |it| &it.extras.found)
}

/// A sentence about the first of several rows, made to speak of them all.
pub fn of_several(sentence: Sentence, rows: usize) -> Sentence {
    Sentence {
        event: format!("{} {}", names::count(rows, "row"), sentence.event),
        reason: sentence.reason.map(|it| format!("for the first, {it}")),
        ..sentence
    }
}

/// Where a path enters a flow, it says which turn that is.
fn in_turn(mut sentence: Sentence) -> Sentence {
    if !sentence.turns.is_empty() {
        sentence.event += &format!(", in {}", Turn::in_words(&sentence.turns));
    }
    sentence
}
