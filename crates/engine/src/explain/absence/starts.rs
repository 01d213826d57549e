//! The places where the sought values first stand: the sources, and the steps that work them out.

use std::collections::BTreeSet;

use rowplay_model::{OutputRef, Pipeline, names};
use rowplay_table::Table;

use super::sought::Sought;
use crate::{
    explain::column_lineage::{ColumnLineage, Site},
    job::Outcome,
    step::{describe, label, row_set, rows_in_words},
};

pub struct Start<'a> {
    /// A step's output.
    pub site: &'a Site,
    /// The table that the step reads, if that is where to look.
    pub table: Option<&'a str>,
    columns: Vec<Carrier<'a>>,
    is_first: bool,
    /// The places in the lineage that its columns stem from, and their own.
    behind: BTreeSet<usize>,
    /// Each step's turn in the log, and its rows that have the values.
    pub rows: Vec<(usize, Vec<u32>)>,
    /// The sought values that those have.
    used: BTreeSet<usize>,
    pub heading: String,
}

/// A column that a sought value may stand in.
struct Carrier<'a> {
    sought: usize,
    place: usize,
    name: &'a str,
    /// Whether a rule lies between, so that the value may look quite otherwise here.
    is_worked_on: bool,
}

/// The starts in the order of the run, and the scripts on the way. `own` has each value's places.
pub fn find<'a>(
    pipeline: &Pipeline,
    lineage: &'a ColumnLineage,
    sought: &[Sought],
    own: Vec<Vec<usize>>,
) -> (Vec<Start<'a>>, Vec<&'a Site>) {
    let (mut starts, mut scripts) = (Vec::<Start>::new(), Vec::new());
    let mut add = |site: &'a Site, table: Option<&'a str>, carrier: Carrier<'a>, is_first: bool| {
        let known = starts
            .iter()
            .position(|it| it.site == site && it.table == table);
        let start = match known {
            Some(at) => &mut starts[at],
            None => starts.push_mut(Start::new(site, table)),
        };
        start.is_first |= is_first;
        start.columns.push(carrier);
    };
    for (nth, places) in own.into_iter().enumerate() {
        let mut rest = Vec::from_iter(places.into_iter().map(|it| (it, false)));
        let mut seen = BTreeSet::new();
        while let Some((place, is_worked_on)) = rest.pop() {
            if !seen.insert((place, is_worked_on)) {
                continue;
            }
            let carrier = |place: usize, is_worked_on| Carrier {
                sought: nth,
                place,
                name: &lineage.columns[place].name,
                is_worked_on,
            };
            let column = &lineage.columns[place];
            let is_changed = is_worked_on || !column.is_verbatim;
            // Text is often only tidied. A number that is worked on is another number.
            let sources = column
                .sources
                .iter()
                .filter(|_| !is_changed || sought[nth].is_text);
            let mut sources = Vec::from_iter(sources.copied());
            let table_at = |at: &usize| match &*lineage.columns[*at].site {
                Site::Table { table, .. } => Some(table.as_str()),
                _ => None,
            };
            match &*column.site {
                Site::Step {
                    name,
                    output: Some(_),
                    ..
                } => {
                    let is_source = pipeline.step(name).is_some_and(|it| it.from().len() == 0);
                    // No row is followed through a table that is only looked up.
                    sources.retain(|it| is_source || table_at(it).is_none());
                    for source in &sources {
                        if let Some(table) = table_at(source) {
                            add(
                                &column.site,
                                Some(table),
                                carrier(*source, is_changed),
                                true,
                            );
                        }
                    }
                    let is_read = |it: &usize| matches!(*lineage.columns[*it].site, Site::File(_));
                    let is_first = !column.is_verbatim || sources.iter().all(is_read);
                    add(&column.site, None, carrier(place, is_worked_on), is_first);
                }
                site @ (Site::Task(_) | Site::Script { .. }) if !scripts.contains(&site) => {
                    scripts.push(site)
                }
                _ => {}
            }
            rest.extend(sources.into_iter().map(|it| (it, is_changed)));
        }
    }
    starts.retain(|it| it.is_first);
    for start in &mut starts {
        start.behind = start
            .columns
            .iter()
            .flat_map(|it| lineage.behind(it.place))
            .collect();
    }
    starts.sort_by_key(|it| it.behind.last().copied());
    (starts, scripts)
}

/// Without those that others say more than.
pub fn worth_telling<'s, 'a>(starts: &'s [Start<'a>]) -> impl Iterator<Item = &'s Start<'a>> {
    starts.iter().filter(move |own| {
        let mut others = starts.iter().filter(|it| !std::ptr::eq(*it, *own));
        let certain = own.certain();
        match own.rows.is_empty() {
            false => !others.any(|it| own.feeds(it) && it.used.len() > own.used.len()),
            true if certain.is_empty() => false,
            true => !others.any(|it| {
                let is_told = !it.rows.is_empty() || !it.certain().is_empty();
                it.feeds(own) && is_told || it.used.is_superset(&certain)
            }),
        }
    })
}

/// A row in one turn of a step.
type Hit = (usize, u32);

impl<'a> Start<'a> {
    fn new(site: &'a Site, table: Option<&'a str>) -> Start<'a> {
        Start {
            site,
            table,
            columns: Vec::new(),
            is_first: false,
            behind: BTreeSet::new(),
            rows: Vec::new(),
            used: BTreeSet::new(),
            heading: String::new(),
        }
    }

    fn feeds(&self, other: &Start) -> bool {
        self.behind.last() < other.behind.last()
            && self
                .columns
                .iter()
                .any(|it| other.behind.contains(&it.place))
    }

    /// The sought values that would be the same here.
    fn certain(&self) -> BTreeSet<usize> {
        let columns = self.columns.iter().filter(|it| !it.is_worked_on);
        columns.map(|it| it.sought).collect()
    }

    pub fn output(&self) -> &'a str {
        match self.site {
            Site::Step {
                output: Some(output),
                ..
            } => output,
            _ => "",
        }
    }

    /// The rows to look in, in each turn that `is_wanted`.
    fn tables(&self, outcome: &Outcome, is_wanted: &dyn Fn(usize) -> bool) -> Vec<(usize, Table)> {
        let (log, wanted) = (&outcome.log, OutputRef::parse(self.output()));
        let is_own = |at: &usize| {
            matches!(self.site, Site::Step { name, call, .. }
                if (name, call) == (&log.steps[*at].name, &log.steps[*at].call))
                && !log.are_entries[*at]
                && is_wanted(*at)
        };
        let rows = |at: usize| {
            let executed = log.executed[at].as_ref()?;
            let output = executed
                .output_names
                .iter()
                .position(|it| it == wanted.output)?;
            Some(match self.table {
                Some(table) => (at, executed.lineage()?.table(table)?.1),
                None => (at, executed.outputs().get(output)?.0.clone()),
            })
        };
        (0..log.steps.len())
            .filter(is_own)
            .filter_map(rows)
            .collect()
    }

    /// Takes the rows that have the rarest of the values, and of those the ones with most others.
    pub fn search(
        &mut self,
        outcome: &Outcome,
        sought: &[Sought],
        is_wanted: &dyn Fn(usize) -> bool,
    ) {
        let tables = self.tables(outcome, is_wanted);
        let found = (0..sought.len()).filter_map(|nth| {
            let (hits, near) = self.hits(&tables, nth, &sought[nth])?;
            Some((nth, hits, near))
        });
        let mut found = Vec::from_iter(found);
        found.sort_by_key(|(_, hits, _)| hits.len());
        let (mut rows, mut nears) = (Vec::<Hit>::new(), Vec::new());
        for (nth, mut hits, near) in found {
            hits.retain(|it| self.used.is_empty() || rows.binary_search(it).is_ok());
            if !hits.is_empty() {
                rows = hits;
                self.used.insert(nth);
                nears.extend(near.filter(|_| self.certain().contains(&nth)));
            }
        }
        let by_turn = rows.chunk_by(|a, b| a.0 == b.0);
        self.rows = by_turn
            .map(|it| (it[0].0, it.iter().map(|it| it.1).collect()))
            .collect();
        self.heading = self.in_words(&tables, sought) + &nears.concat();
    }

    /// The rows that have one value, or else the nearest thing to it, with what to say of that.
    fn hits(
        &self,
        tables: &[(usize, Table)],
        nth: usize,
        sought: &Sought,
    ) -> Option<(Vec<Hit>, Option<String>)> {
        let columns = |table| {
            self.columns_of(table, nth)
                .map(move |at| Table::column(table, at))
        };
        let mut hits = Vec::new();
        for (step, table) in tables {
            let rows = row_set(columns(table).flat_map(|it| sought.rows(it)));
            hits.extend(rows.into_iter().map(|row| (*step, row)));
        }
        if !hits.is_empty() {
            return Some((hits, None));
        }
        tables.iter().find_map(|(step, table)| {
            let (column, (rows, words)) =
                columns(table).find_map(|it| Some((it, sought.near_rows(it)?)))?;
            let words = format!(
                "; in place of {}, it {words}",
                sought.value(column).quoted()
            );
            Some((
                rows.into_iter().map(|row| (*step, row)).collect(),
                Some(words),
            ))
        })
    }

    fn columns_of(&self, table: &Table, nth: usize) -> impl Iterator<Item = usize> {
        let own = self.columns.iter().filter(move |it| it.sought == nth);
        own.filter_map(|it| table.schema().find(it.name))
    }

    fn in_words(&self, tables: &[(usize, Table)], sought: &[Sought]) -> String {
        let name = self
            .table
            .map_or_else(|| label(self.output()), |it| format!("the table {it}"));
        let Some((step, rows)) = self.rows.first() else {
            let Some((_, table)) = tables.first() else {
                return format!("\"{}\" did not run", self.output());
            };
            let values = self.certain().into_iter().filter_map(|nth| {
                let column = self.columns_of(table, nth).next()?;
                let value = sought[nth].value(table.column(column)).quoted();
                Some(format!("{} {value}", table.schema()[column].name))
            });
            return format!("no row of {name} has {}", names::list(values, "or"));
        };
        let (table, row) = (
            &tables[tables.partition_point(|it| it.0 < *step)].1,
            rows[0] as usize,
        );
        let shown = |nth: &usize| {
            let has_it = |at: &usize| sought[*nth].is_in(table.column(*at), row);
            self.columns_of(table, *nth).min_by_key(|it| !has_it(it))
        };
        let values = describe(table, row, self.used.iter().filter_map(shown));
        let others = &self.certain() - &self.used;
        let others = others
            .iter()
            .filter_map(|nth| Some(sought[*nth].in_place_of(table, shown(nth)?, row)));
        let (verb, but) = if rows.len() == 1 {
            ("has", "but")
        } else {
            ("have", "but the first has")
        };
        let others = String::from_iter(others.take(3).map(|it| format!(", {but} {it}")));
        let turns = match self.rows.len() - 1 {
            0 => String::new(),
            more => format!(", as do rows in {}", names::count(more, "more turn")),
        };
        format!(
            "{} of {name} {verb} {values}{others}{turns}",
            rows_in_words(rows)
        )
    }
}
