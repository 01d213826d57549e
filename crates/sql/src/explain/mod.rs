//! Explains a query's rows, by running it again with a trace of every operator.
//!
//! `rows` follows rows through the traces, `loss` says why one went no further, `cell` where a
//! value came from, `outline` lists the operators, and `history` tells what wrote a table's rows.
//! `columns` needs no trace: it reads from a plan where each column gets its values.

mod cell;
mod columns;
mod history;
mod loss;
mod outline;
mod rows;
mod traced;

use std::{cell::OnceCell, fmt};

pub use columns::Columns;
use rowplay_engine::row_set;
use rowplay_engine::{
    database::Database,
    numbered,
    provenance::{Author, CellSource, Lineage, Writing},
};
use rowplay_model::{
    names,
    report::Report,
    trace::{Fate, PlanLine},
};
use rowplay_table::{Table, memory};
use traced::{Source, Traced};

use crate::{Result, catalog::Object, compile::Relation, plan::Operator, store::Store};

/// Gives the store to run on, and the query.
type Prepare = Box<dyn Fn(&Store) -> Result<(Store, Relation)>>;

pub struct QueryLineage {
    store: Store,
    prepare: Prepare,
    /// What to call the first tables, in place of their names.
    labels: Vec<String>,
    traced: OnceCell<Result<Traced>>,
}

impl QueryLineage {
    pub fn new(store: &Store, labels: Vec<String>, prepare: Prepare) -> QueryLineage {
        QueryLineage {
            store: store.duplicate(),
            prepare,
            labels,
            traced: OnceCell::new(),
        }
    }

    /// One for each table and view.
    fn tables(&self) -> Vec<Source> {
        let source = |(at, object): (usize, &Object)| Source {
            id: match object {
                Object::Table(table) => Some(table.id),
                _ => None,
            },
            label: (self.labels.get(at).cloned()).unwrap_or_else(|| object.name().to_string()),
        };
        let catalog = self.store.catalog();
        catalog.objects.iter().enumerate().map(source).collect()
    }

    fn traced(&self) -> Result<&Traced> {
        let trace = || {
            let (store, relation) = (self.prepare)(&self.store)?;
            // A lack of memory here is no fault of the next run.
            Traced::new(store, relation, self.tables()).inspect_err(|_| _ = memory::take_refusal())
        };
        let traced = self.traced.get_or_init(trace).as_ref();
        traced.map_err(|error| format!("the query cannot be traced: {}", error.message).into())
    }
}

impl fmt::Debug for QueryLineage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryLineage").finish_non_exhaustive()
    }
}

impl Lineage for QueryLineage {
    fn back(&self, table: usize, results: &[u32]) -> Vec<u32> {
        match (self.traced(), self.tables()[table].id) {
            (Ok(traced), _) => traced.back(results).swap_remove(table),
            (_, Some(id)) if !results.is_empty() => (0..self.store.rows(id).len() as u32).collect(),
            _ => Vec::new(),
        }
    }

    fn forward(&self, table: usize, rows: &[u32]) -> Vec<u32> {
        let traced = self.traced().ok();
        let results = traced.and_then(|it| it.forward(table, rows, |_| true).pop());
        results.unwrap_or_default()
    }

    fn are_grouped(&self, table: usize, rows: &[u32]) -> bool {
        self.traced().is_ok_and(|it| {
            let mut ungrouped = it.forward(table, rows, |it| !is_aggregate(it));
            ungrouped.pop().is_some_and(|it| it.is_empty())
        })
    }

    fn needs_every_source(&self) -> bool {
        self.traced().is_ok_and(|it| {
            let mut traces = it.traces.iter().zip(&it.is_main);
            !traces.any(|(trace, is_main)| *is_main && is_aggregate(&trace.operator))
        })
    }

    fn sources(&self, results: &[u32]) -> String {
        let traced = match self.traced() {
            Ok(traced) => traced,
            Err(error) => return format!("any row may be behind it, since {}", error.message),
        };
        let sources = traced.back(results).into_iter().zip(&traced.tables);
        let sources = sources.filter(|(rows, _)| !rows.is_empty());
        let words =
            sources.map(|(rows, it)| format!("{} of {}", numbered("row", &rows, 1), it.label));
        match names::list(words, "and") {
            none if none.is_empty() => "made by the query, from no table's rows".into(),
            words => format!("from {words}"),
        }
    }

    fn loss(&self, table: usize, row: u32) -> (&'static str, Fate, String) {
        match self.traced() {
            Ok(traced) => traced.loss(table, row),
            Err(error) => ("went into", Fate::Unknown, error.message.clone()),
        }
    }

    fn cell(&self, result: u32, column: usize) -> Option<CellSource> {
        self.traced().ok()?.cell(result, column)
    }

    fn history(&self, results: &[u32], report: &Report) -> Vec<Writing> {
        let Ok(traced) = self.traced() else {
            return Vec::new();
        };
        let sources = traced.back(results).into_iter().zip(&traced.tables);
        let of_table =
            |(rows, table): (Vec<u32>, _)| history::of(&self.store, table, &rows, report);
        sources.flat_map(of_table).collect()
    }

    fn written_by(&self, wrote: &dyn Fn(&Author, u32) -> bool) -> Vec<u32> {
        let tables = self
            .traced()
            .into_iter()
            .flat_map(|it| it.tables.iter().enumerate());
        row_set(tables.flat_map(|(at, table)| {
            self.forward(at, &history::rows_from(&self.store, table, wrote))
        }))
    }

    fn table(&self, name: &str) -> Option<(usize, Table)> {
        let place = self
            .store
            .catalog()
            .names()
            .iter()
            .position(|it| it == name)?;
        Some((place, self.store.read_table(name).ok()?))
    }

    fn plan(&self) -> Result<Vec<PlanLine>> {
        Ok(self.traced()?.outline.clone())
    }
}

fn is_aggregate(operator: &Operator) -> bool {
    matches!(operator, Operator::Aggregate(_))
}
