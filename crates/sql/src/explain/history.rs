//! Tells what wrote some rows of a table.

use std::{ops::Range, rc::Rc};

use rowplay_engine::{
    numbered,
    provenance::{Author, AuthorKind, Writing},
    row_set,
};
use rowplay_model::{
    SqlDialect,
    job::Turn,
    names,
    report::Report,
    trace::{Fate, RowRef, Sentence},
};

use super::traced::Source;
use crate::{
    parse::{self, ChangeKind, Insert, Rows, StatementKind},
    store::{Change, Signature, Store},
};

/// A row may have been updated in each of a thousand runs.
const MOST_WRITINGS: usize = 10;

/// The inserts or the updates of one author.
struct Batch {
    author: Rc<Author>,
    is_insert: bool,
    rows: Vec<u32>,
    /// The author's rows, or for a script where they stand in it.
    parts: Vec<u32>,
}

/// What wrote these rows, in order, and whether some updates are not known.
fn batches(store: &Store, table: &Source, rows: &[u32]) -> (Vec<Batch>, bool) {
    let Some(stored) = table
        .id
        .filter(|_| !rows.is_empty())
        .map(|id| store.rows(id))
    else {
        return Default::default();
    };
    let place = |row: &u32| {
        stored
            .live()
            .map_or(*row, |it| it.as_slice()[*row as usize])
    };
    let (places, mut batches) = (Vec::from_iter(rows.iter().map(place)), Vec::<Batch>::new());
    let mut is_untold = false;
    for (signature, change) in stored.history.records.iter() {
        is_untold |= matches!(change, Change::Untold);
        let hits = among(change, &places);
        if hits.is_empty() {
            continue;
        }
        let (author, is_insert) = (&signature.author, matches!(change, Change::Inserted(_)));
        let mut own = (0..batches.len())
            .rev()
            .take_while(|at| Rc::ptr_eq(&batches[*at].author, author));
        let at = own.find(|at| batches[*at].is_insert == is_insert);
        let at = at.unwrap_or_else(|| {
            let (rows, parts) = Default::default();
            batches.push(Batch {
                author: author.clone(),
                is_insert,
                rows,
                parts,
            });
            batches.len() - 1
        });
        let own_parts = match change {
            Change::Inserted(all) => own_parts(signature, all.len(), store.dialect()),
            _ => None,
        };
        let offset = |nth: usize| match &signature.picks {
            Some(picks) => picks.as_slice()[nth],
            None => own_parts.as_ref().map_or(0, |it| it(nth)) as u32,
        };
        let part = |nth| signature.part.start + offset(nth);
        batches[at]
            .rows
            .extend(hits.iter().map(|(_, hit)| rows[*hit]));
        batches[at]
            .parts
            .extend(hits.iter().map(|(nth, _)| part(*nth)));
    }
    (batches, is_untold)
}

/// The table's rows that `wrote` picks, given a step and its row.
pub fn rows_from(store: &Store, table: &Source, wrote: &dyn Fn(&Author, u32) -> bool) -> Vec<u32> {
    let all = Vec::from_iter(0..table.id.map_or(0, |id| store.rows(id).len()) as u32);
    let (batches, _) = batches(store, table, &all);
    let of_steps = batches
        .iter()
        .filter(|it| matches!(it.author.kind, AuthorKind::Step(_)));
    row_set(of_steps.flat_map(|it| {
        let pairs = it.rows.iter().zip(&it.parts);
        pairs
            .filter(|(_, part)| wrote(&it.author, **part))
            .map(|(row, _)| *row)
    }))
}

pub fn of(store: &Store, table: &Source, rows: &[u32], report: &Report) -> Vec<Writing> {
    let (mut batches, is_untold) = batches(store, table, rows);
    let left_out = batches.len().saturating_sub(MOST_WRITINGS);
    if left_out > 0 {
        batches.drain(1..=left_out);
    }
    let mut writings = Vec::from_iter(batches.into_iter().map(|it| it.told(&table.label, report)));
    if left_out > 0 {
        let event = format!("{} left out", names::count(left_out, "further write"));
        writings.insert(1, writing(event, None));
    }
    if is_untold {
        let reason = "there were too many to keep track of".to_owned();
        let event = format!("later updates of {} are left out", table.label);
        writings.push(writing(event, Some(reason)));
    }
    writings
}

/// For each of the places that it wrote to, which of its rows and which of the places that is.
fn among(change: &Change, places: &[u32]) -> Vec<(usize, usize)> {
    match change {
        Change::Inserted(own) | Change::Updated(own) => {
            let [start, end] = [own.start, own.end].map(|it| places.partition_point(|at| *at < it));
            let hits = (start..end).map(|hit| ((places[hit] - own.start) as usize, hit));
            hits.collect()
        }
        Change::UpdatedSome(own) => {
            let hit = |(nth, place)| Some((nth, places.binary_search(place).ok()?));
            own.iter().enumerate().filter_map(hit).collect()
        }
        Change::Untold => Vec::new(),
    }
}

/// If each of so many new rows came from its own part of the author, how far on that is.
fn own_parts(
    signature: &Signature,
    count: usize,
    dialect: SqlDialect,
) -> Option<impl Fn(usize) -> usize> {
    let Range { start, end } = signature.part;
    let listed = match &signature.author.kind {
        _ if count == 1 => return None,
        AuthorKind::Script(_, text) | AuthorKind::Task(_, text) => Some(listed_rows(
            text.get(start as usize..end as usize)?,
            dialect,
        )?),
        _ => None,
    };
    let len = listed.as_ref().map_or(signature.part.len(), Vec::len);
    (len == count).then_some(move |nth: usize| listed.as_ref().map_or(nth, |it| it[nth]))
}

/// Where each row of an `INSERT … VALUES` starts.
fn listed_rows(statement: &str, dialect: SqlDialect) -> Option<Vec<usize>> {
    let script = parse::script(statement, dialect).ok()?;
    let StatementKind::Change(_, change) = &script.statements.first()?.kind else {
        return None;
    };
    let ChangeKind::Insert(Insert {
        rows: Rows::Values(rows),
        ..
    }) = &change.kind
    else {
        return None;
    };
    Some(rows.iter().map(|(span, _)| span.start).collect())
}

impl Batch {
    fn told(self, table: &str, report: &Report) -> Writing {
        let (rows, mut parts) = (row_set(self.rows), row_set(self.parts));
        parts.pop_if(|it| *it == rowplay_table::RowIndex::ABSENT);
        let was = if rows.len() == 1 { "was" } else { "were" };
        let verb = if self.is_insert {
            "inserted"
        } else {
            "updated"
        };
        let lines = |line: &dyn Fn(usize) -> u32| {
            numbered(
                "line",
                &row_set(parts.iter().map(|it| line(*it as usize))),
                0,
            )
        };
        let lines_in = |text: &str| {
            let breaks = Vec::from_iter(text.match_indices('\n').map(|(at, _)| at));
            lines(&|byte| breaks.partition_point(|at| *at < byte) as u32 + 1)
        };
        let (how, mut reason) = match &self.author.kind {
            AuthorKind::File(name, all, files) => (
                format!("loaded from {name}"),
                rowplay_engine::lines_in(
                    files,
                    &row_set(parts.iter().map(|row| all.as_slice()[*row as usize])),
                    name,
                ),
            ),
            AuthorKind::Script(key, text) => {
                (format!("{verb} by the {key} script"), lines_in(text))
            }
            AuthorKind::Task(name, text) => {
                (format!("{verb} by the task \"{name}\""), lines_in(text))
            }
            AuthorKind::Step(name) if parts.is_empty() => (
                format!("{verb} by \"{name}\""),
                "it stands for no member".into(),
            ),
            AuthorKind::Step(name) => (
                format!("{verb} by \"{name}\""),
                format!("its {}", numbered("row", &parts, 1)),
            ),
        };
        if !self.author.turns.is_empty() {
            reason += &format!(", in {}", Turn::in_words(&self.author.turns));
        }
        let run = self.author.run + 1;
        if run != report.run && !matches!(self.author.kind, AuthorKind::Script("setup", _)) {
            reason += &format!(", in {}", report.run_name(run));
        }
        let event = format!("{} of {table} {was} {how}", numbered("row", &rows, 1));
        let mut writing = writing(event, Some(reason));
        if let AuthorKind::Step(name) = &self.author.kind
            && run == report.run
            && !parts.is_empty()
        {
            let (output, row) = (name.clone(), parts[0] as usize);
            writing.sentence.step = name.clone();
            writing.sentence.row = Some(RowRef { output, row });
            writing.sentence.turns.clone_from(&self.author.turns);
            writing.rows = parts;
        }
        writing
    }
}

fn writing(event: String, reason: Option<String>) -> Writing {
    let sentence = Sentence {
        step: String::new(),
        fate: Fate::Started,
        event,
        reason,
        statement: None,
        row: None,
        turns: Vec::new(),
        call: None,
    };
    let rows = Vec::new();
    Writing { sentence, rows }
}
