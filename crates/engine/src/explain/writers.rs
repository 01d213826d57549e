//! Between the rows that a step wrote, and those that a source in a later flow read.

use std::collections::HashMap;

use rowplay_table::RowIndex;

use super::path::Path;
use crate::{
    flow::Wire,
    job::Outcome,
    provenance::{Author, AuthorKind, Lineage, Writing},
    step::{ExecutedStep, Origin, RowSet, row_set},
};

impl Outcome {
    /// The step, if it is a source with other flows before its own.
    fn later_source(&self, step: usize) -> Option<&ExecutedStep> {
        let is_later = self.log.flow_of(step).steps.start > 0;
        self.log.executed[step]
            .as_ref()
            .filter(|it| is_later && it.inputs.is_empty() && it.result.is_some())
    }

    /// For these rows of a step's output, the rows of this run's steps that put them in its table
    /// or its file.
    pub(super) fn writers(&self, Wire { step, output }: Wire, rows: &[u32]) -> Vec<(Wire, RowSet)> {
        match self
            .later_source(step)
            .filter(|_| output == 0)
            .map(ExecutedStep::lineage)
        {
            Some(Some(lineage)) => {
                let history = lineage.history(rows, &self.report).into_iter();
                history
                    .filter_map(|it| Some((self.writer(&it)?, it.rows)))
                    .collect()
            }
            Some(None) => {
                let parts = self.parts_of_file(step).unwrap_or_default().into_iter();
                parts
                    .map(|(wire, place, picks)| (wire, picks.back(&place.back(rows))))
                    .collect()
            }
            None => Vec::new(),
        }
    }

    /// The rows of a source that stem from the written rows of the path.
    pub(super) fn read_back(&self, step: usize, path: &Path) -> RowSet {
        let Some(source) = self.later_source(step) else {
            return Vec::new();
        };
        let Some(lineage) = source.lineage() else {
            let parts = self.parts_of_file(step).unwrap_or_default().into_iter();
            return row_set(
                parts.flat_map(|(wire, place, picks)| place.forward(&picks.forward(path.at(wire)))),
            );
        };
        self.stemming_from(path, lineage)
    }

    /// The results of a query that stem from the written rows of the path.
    pub(super) fn stemming_from(&self, path: &Path, lineage: &dyn Lineage) -> RowSet {
        let written = path
            .rows
            .iter()
            .filter(|(wire, _)| wire.output == 0 && self.log.steps[wire.step].changes.is_some());
        let mut by_step: HashMap<&str, Vec<_>> = HashMap::new();
        for (wire, rows) in written {
            by_step
                .entry(&self.log.steps[wire.step].name)
                .or_default()
                .push((&self.log.flow_of(wire.step).turns, rows));
        }
        let wrote = |author: &Author, row| match &author.kind {
            AuthorKind::Step(name) if author.run + 1 == self.report.run => {
                let mut own = by_step.get(&**name).into_iter().flatten();
                own.any(|(turns, rows)| **turns == author.turns && rows.binary_search(&row).is_ok())
            }
            _ => false,
        };
        match by_step.is_empty() {
            true => Vec::new(),
            false => lineage.written_by(&wrote),
        }
    }

    /// The output whose rows a writing tells of, if a step of this run made it.
    pub(super) fn writer(&self, writing: &Writing) -> Option<Wire> {
        let sentence = writing.sentence.row.as_ref().and(Some(&writing.sentence))?;
        let flows = self
            .log
            .flows
            .iter()
            .filter(|flow| flow.turns == sentence.turns);
        let step = flows
            .flat_map(|flow| flow.steps.clone())
            .find(|it| self.log.steps[*it].name == sentence.step)?;
        Some(Wire { step, output: 0 })
    }

    /// Each output that went into the file that a step read, with where its part is among the rows
    /// that were read, and which of its rows that part has. `None` if the rows do not line up.
    fn parts_of_file(&self, reader: usize) -> Option<Vec<(Wire, Origin, Origin)>> {
        let name = &self.log.steps[reader].reads.as_ref()?.file;
        let earlier = self
            .log
            .flows
            .iter()
            .filter(|it| it.steps.end <= reader && it.errors.is_empty());
        let mut parts: Vec<(usize, usize, Option<RowIndex>)> = Vec::new();
        for step in earlier.flat_map(|flow| flow.steps.clone()) {
            let Some(result) = self.log.executed[step]
                .as_ref()
                .and_then(|it| it.result.as_ref())
            else {
                continue;
            };
            if let Some((_, picks)) = result.extras.files.iter().find(|(own, _)| own == name) {
                if !result.extras.file_format.as_ref()?.appends {
                    parts.clear();
                }
                parts.push((
                    step,
                    picks
                        .as_ref()
                        .map_or(result.outputs[0].0.len(), RowIndex::len),
                    picks.clone(),
                ));
            }
        }
        let [(read, _), (rejected, _)] = self.log.executed[reader].as_ref()?.outputs() else {
            return None;
        };
        // Only an earlier run can have put rows ahead of these.
        let ahead = read
            .len()
            .checked_sub(parts.iter().map(|(_, len, _)| len).sum());
        let mut end =
            ahead.filter(|ahead| rejected.is_empty() && (*ahead == 0 || self.report.run > 1))?;
        let placed = |(step, len, picks): (usize, usize, Option<RowIndex>)| {
            end += len;
            (
                Wire { step, output: 0 },
                Origin::Stacked(end - len..end),
                picks.map_or(Origin::Stacked(0..len), Origin::Picked),
            )
        };
        Some(parts.into_iter().map(placed).collect())
    }
}
