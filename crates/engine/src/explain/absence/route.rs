//! Follows rows on, and keeps to what leads towards the rows that were asked about.

use std::collections::{BTreeMap, BTreeSet};

use rowplay_model::{
    OutputRef, names,
    trace::{Ending, Fate, Sentence},
};
use rowplay_table::Table;

use super::{Lead, sought::Sought, starts::Start};
use crate::{
    Result,
    explain::{
        Holder,
        column_lineage::{ColumnLineage, Site},
        path::{Path, Reach, of_several},
    },
    flow::Wire,
    job::Outcome,
    provenance::Reading,
    step::{Explanation, RowSet, label, row_set},
};

const MOST_SENTENCES: usize = 40;
/// Of the rows that arrive, so many are compared with the sought one.
const MOST_COMPARED: usize = 10_000;

pub struct Route<'a> {
    outcome: &'a Outcome,
    holder: Holder<'a>,
    /// `None` for a table.
    end: Option<Wire>,
    /// The steps on the way, each with its call, and the outputs that lead on from them.
    steps: BTreeSet<(&'a String, &'a Option<String>)>,
    outputs: BTreeSet<Wire>,
    /// The rows that have been followed so far.
    told: Path,
    pub wires: Vec<(String, String)>,
}

impl<'a> Route<'a> {
    /// `places` are those of all the holder's columns.
    pub fn new(
        outcome: &'a Outcome,
        lineage: &'a ColumnLineage,
        holder: Holder<'a>,
        places: &[usize],
    ) -> Result<Route<'a>> {
        let end = match holder {
            Holder::Output(output) => Some(outcome.wire(OutputRef::parse(output))?),
            Holder::Table(_) => None,
        };
        let behind = places.iter().flat_map(|it| lineage.behind(*it));
        let steps = behind.filter_map(|at| match &*lineage.columns[at].site {
            Site::Step { name, call, .. } => Some((name, call)),
            _ => None,
        });
        let (mut steps, mut outputs) = (BTreeSet::from_iter(steps), BTreeSet::from_iter(end));
        // An input may decide on rows without giving them a column.
        let log = &outcome.log;
        let key = |step: usize| (&log.steps[step].name, &log.steps[step].call);
        for step in outcome.turns().into_iter().rev() {
            if steps.contains(&key(step)) {
                outputs.extend(&log.wiring[step].inputs);
                steps.extend(log.wiring[step].inputs.iter().map(|it| key(it.step)));
            }
        }
        Ok(Route {
            outcome,
            holder,
            end,
            steps,
            outputs,
            told: Path::default(),
            wires: Vec::new(),
        })
    }

    /// Whether a step's rows are not those of another turn of a loop that the end is in.
    pub fn is_in_turn(&self, step: usize) -> bool {
        let turns = |step| self.outcome.log.flow_of(step).turns.iter();
        let mut both = self
            .end
            .iter()
            .flat_map(|end| turns(end.step).zip(turns(step)));
        both.all(|(a, b)| a.task != b.task || a.number == b.number)
    }

    /// `None` if the rows have been followed already, from further up.
    pub fn follow(
        &mut self,
        start: &Start,
        rows: &Table,
        sought: &[Sought],
    ) -> Result<Option<Lead>> {
        let (mut path, mut sentences) = (Path::default(), Vec::new());
        for (step, found) in &start.rows {
            let (wire, mut found) = self.enter(start, *step, found, &mut sentences)?;
            found.retain(|row| self.told.at(wire).binary_search(row).is_err());
            path.add(wire, &found);
        }
        self.tell(&start.heading, path, sentences, rows, sought)
    }

    /// What was lost of each source's rows. A total may be wrong for the lack of any of them.
    pub fn all_losses(&mut self, rows: &Table, sought: &[Sought]) -> Result<Vec<Lead>> {
        let (log, mut sources) = (&self.outcome.log, BTreeMap::<_, Vec<_>>::new());
        for (step, report) in log.steps.iter().enumerate() {
            let is_source = log.wiring[step].inputs.is_empty() && self.is_in_turn(step);
            if is_source && self.steps.contains(&(&report.name, &report.call)) {
                let len = report.outputs.first().and_then(|it| it.rows).unwrap_or(0);
                sources
                    .entry(&report.name)
                    .or_default()
                    .push((Wire { step, output: 0 }, len as u32));
            }
        }
        let mut leads = Vec::new();
        for (name, turns) in sources {
            let mut path = Path::default();
            for (wire, len) in turns {
                let is_new = |row: &u32| self.told.at(wire).binary_search(row).is_err();
                path.add(wire, &Vec::from_iter((0..len).filter(is_new)));
            }
            let heading = format!(
                "the values are worked out, so any row of {} may count",
                label(name)
            );
            leads.extend(self.tell(&heading, path, Vec::new(), rows, sought)?);
        }
        leads.retain(|it| it.ending.fate.is_loss());
        Ok(leads)
    }

    fn tell(
        &mut self,
        heading: &str,
        path: Path,
        mut sentences: Vec<Sentence>,
        rows: &Table,
        sought: &[Sought],
    ) -> Result<Option<Lead>> {
        let outcome = self.outcome;
        if path.rows.is_empty() && sentences.is_empty() {
            return Ok(None);
        }
        sentences.extend(outcome.story(&path)?);
        let (path, later) = outcome.forward(path, Reach::Effects);
        sentences.extend(
            later
                .into_iter()
                .filter(|it| it.fate != Fate::Ended && self.steps.contains(&(&it.step, &it.call))),
        );
        self.mark_turnings(&path, &mut sentences);

        let is_on_the_way = |(_, to): &(String, String)| self.steps.iter().any(|it| it.0 == to);
        let wires = Vec::from_iter(outcome.wires_of(&path).into_iter().filter(is_on_the_way));
        self.wires.extend(wires);
        let arrived = self.arrived(&path)?;
        path.rows
            .iter()
            .for_each(|(wire, rows)| self.told.add(*wire, rows));

        let lacks = |row: usize| {
            sought
                .iter()
                .filter(move |it| !it.is_in(rows.column(it.column), row))
        };
        let compared = arrived.iter().take(MOST_COMPARED).map(|it| *it as usize);
        let arrival = compared.min_by_key(|row| lacks(*row).count());
        let arrives = arrival.map(|row| {
            let others = lacks(row).map(|it| it.in_place_of(rows, it.column, row));
            let others = Vec::from_iter(others.take(3)).join("; ");
            let which = if others.is_empty() {
                ""
            } else {
                ", which has "
            };
            format!("arrived as row {}{which}{others}", names::grouped(row + 1))
        });
        let ending = sum_up(&sentences, arrives);
        if sentences.len() > MOST_SENTENCES {
            sentences.retain(|it| ends_here(it.fate));
            sentences.truncate(MOST_SENTENCES);
        }
        Ok(Some(Lead {
            heading: heading.into(),
            sentences,
            ending,
            arrival,
        }))
    }

    /// The output and the rows that these are, or that a query makes of them. It tells of the rest.
    fn enter(
        &self,
        start: &Start,
        step: usize,
        rows: &[u32],
        sentences: &mut Vec<Sentence>,
    ) -> Result<(Wire, RowSet)> {
        let executed = self.outcome.executed(step)?;
        let name = OutputRef::parse(start.output()).output;
        let output = executed
            .output_names
            .iter()
            .position(|it| it == name)
            .unwrap_or(0);
        let wire = Wire { step, output };
        let read = start.table.zip(executed.lineage());
        let Some((table, lineage)) = read.and_then(|(name, it)| Some((it.table(name)?.0, it)))
        else {
            return Ok((wire, rows.to_vec()));
        };
        let results = lineage.forward(table, rows);
        let kept = lineage.back(table, &results);
        let lost = Vec::from_iter(rows.iter().filter(|it| kept.binary_search(it).is_err()));
        if let Some(first) = lost.first() {
            let (verb, fate, reason) = lineage.loss(table, **first);
            let sentence = self
                .outcome
                .say(step, Explanation::new(verb, fate).because(reason));
            sentences.push(if lost.len() > 1 {
                of_several(sentence, lost.len())
            } else {
                sentence
            });
        }
        Ok((wire, results))
    }

    /// A row that takes another output is lost to the route, unless it takes this one too.
    fn mark_turnings(&self, path: &Path, sentences: &mut Vec<Sentence>) {
        let outcome = self.outcome;
        let behind = |wire: &Wire| {
            let outputs = outcome.log.executed[wire.step].as_ref()?.outputs();
            Some(outputs[wire.output].1.first()?.back(path.at(*wire)))
        };
        let (mut lost, mut copied) = (BTreeSet::new(), BTreeSet::new());
        for wire in path.rows.keys().filter(|it| !self.outputs.contains(it)) {
            let first = Wire { output: 0, ..*wire };
            let own = Vec::from_iter(
                self.outputs
                    .range(first..)
                    .take_while(|it| it.step == wire.step),
            );
            let kept = row_set(own.iter().filter_map(|it| behind(it)).flatten());
            match behind(wire)
                .unwrap_or_default()
                .iter()
                .all(|it| kept.binary_search(it).is_ok())
            {
                // It writes.
                _ if own.is_empty() => false,
                true => copied.insert(outcome.name_of(*wire)),
                false => lost.insert(outcome.name_of(*wire)),
            };
        }
        sentences.retain_mut(|it| {
            let Some(row) = it.row.as_ref().filter(|_| it.fate == Fate::Passed) else {
                return true;
            };
            if lost.contains(&row.output) {
                it.fate = Fate::Dropped;
            }
            lost.contains(&row.output) || !copied.contains(&row.output)
        });
    }

    fn arrived(&self, path: &Path) -> Result<RowSet> {
        let Holder::Table(table) = self.holder else {
            return Ok(self.end.map_or(Vec::new(), |end| path.at(end).to_vec()));
        };
        let ((_, name), database) = self.outcome.holder(None, table)?;
        let lineage = database.lineage(Reading::Table(name), Vec::new());
        Ok(self.outcome.stemming_from(path, &*lineage))
    }
}

fn ends_here(fate: Fate) -> bool {
    use Fate::*;
    fate.is_loss() || matches!(fate, HeldUp | Unused | Skipped | Undone | Unknown)
}

fn sum_up(sentences: &[Sentence], arrives: Option<String>) -> Ending {
    let ends = sentences.iter().filter(|it| ends_here(it.fate));
    let mut clauses = Vec::from_iter(ends.map(|it| it.event.clone()));
    clauses.dedup();
    clauses.truncate(5);
    let fate = if clauses.is_empty() {
        Fate::Passed
    } else {
        Fate::Dropped
    };
    clauses.extend(arrives);
    let last = sentences.last().filter(|_| clauses.is_empty());
    clauses.extend(last.map(|it| format!("{}, and not seen after that", it.event)));
    let text = clauses.join("; ");
    Ending { fate, text }
}
