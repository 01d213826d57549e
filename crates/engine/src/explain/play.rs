//! A step played moment by moment.

use rowplay_model::{
    OutputRef,
    trace::{Moment, Position, Strip, StripRow},
};
use rowplay_table::Table;

use crate::{
    Result,
    flow::Wire,
    job::Outcome,
    step::{RowsThroughStep, Spotlight, probe, row_set},
};

const MOST_ROWS: usize = 16;
const MOST_COLUMNS: usize = 40;

impl Outcome {
    /// One moment of the step that gives `output`. A position past the end gives the last.
    pub fn play(&self, output: OutputRef, position: Position) -> Result<Moment> {
        let Wire { step, output } = self.wire(output)?;
        let executed = self.executed(step)?;
        let playback = |number| executed.plan.playback(executed, output, number);
        let count = playback(0).count;
        let number = match position {
            Position::Moment(number) => number,
            Position::Row(row) => first(count, |number| playback(number).made_so_far(output) > row),
        };
        let mut moment = Moment {
            step: self.log.steps[step].name.clone(),
            number: number.min(count.saturating_sub(1)),
            count,
            ..Moment::default()
        };
        if count == 0 {
            return Ok(moment);
        }
        let playback = playback(moment.number);
        for (input, wire) in self.log.wiring[step].inputs.iter().enumerate() {
            let (table, marked) = (&executed.inputs[input], &playback.inputs[input]);
            let cursor = playback.cursors.get(input).copied().flatten();
            moment
                .inputs
                .push(self.strip(*wire, table, table.len(), marked, cursor));
        }
        for (own, marked, so_far) in &playback.outputs {
            let (table, wire) = (&executed.outputs()[*own].0, Wire { step, output: *own });
            if *own + 1 < executed.outputs().len() || !table.is_empty() {
                moment
                    .outputs
                    .push(self.strip(wire, table, *so_far, marked, None));
            }
        }
        match playback.focus {
            Spotlight::Explanation(explanation) => {
                moment.sentences.push(self.say(step, explanation))
            }
            Spotlight::OutputRow => {
                let through = RowsThroughStep::to(executed, output, vec![moment.number as u32]);
                moment.sentences.push(self.sentence(step, &through));
            }
            Spotlight::InputRow => {
                let passed = self.pass(step, &playback.inputs).into_iter();
                moment
                    .sentences
                    .extend(passed.map(|(sentence, _)| sentence));
                let workings = executed.plan.work(executed, moment.number).into_iter();
                let shown = |working| self.shown(step, Some(moment.number), working);
                moment.workings = workings.map(shown).collect();
            }
        }
        Ok(moment)
    }

    /// The marked rows and those around them, among the first `len`.
    fn strip(
        &self,
        wire: Wire,
        table: &Table,
        len: usize,
        marked: &[u32],
        cursor: Option<u32>,
    ) -> Strip {
        let mut shown = row_set(marked.iter().copied().take(MOST_ROWS - 1).chain(cursor));
        // With nothing in hand, the latest rows are of most interest.
        let near = shown.first().map_or(len, |row| *row as usize);
        let start = near
            .saturating_sub(MOST_ROWS / 2)
            .min(len.saturating_sub(MOST_ROWS));
        let around = (start as u32..len as u32).filter(|row| !shown.contains(row));
        let around = Vec::from_iter(around.take(MOST_ROWS - shown.len()));
        shown = row_set(shown.into_iter().chain(around));
        let row = |row: u32| StripRow {
            row: row as usize,
            is_marked: marked.binary_search(&row).is_ok(),
            has_cursor: cursor == Some(row),
            cells: table
                .row(row as usize)
                .take(MOST_COLUMNS)
                .map(|it| probe::shown(&it))
                .collect(),
        };
        let reported = self.log.steps[wire.step].outputs.get(wire.output);
        let columns = reported.iter().flat_map(|output| &*output.columns);
        Strip {
            output: self.name_of(wire),
            columns: columns.take(MOST_COLUMNS).cloned().collect(),
            rows: shown.into_iter().map(row).collect(),
            total: len,
        }
    }
}

/// The first number below `count` from which on `holds` is true, or else `count`.
fn first(count: usize, holds: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low.midpoint(high);
        match holds(middle) {
            true => high = middle,
            false => low = middle + 1,
        }
    }
    low
}
