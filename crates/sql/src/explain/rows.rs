//! Follows sets of rows through the traces, each of which is visited once.

use std::mem;

use rowplay_engine::row_set;

use super::traced::Traced;
use crate::plan::Operator;

impl Traced {
    /// For each table, its rows behind these results.
    pub fn back(&self, results: &[u32]) -> Vec<Vec<u32>> {
        self.back_from(self.traces.len() - 1, results)
    }

    /// The same, of the rows of one trace.
    pub fn back_from(&self, start: usize, results: &[u32]) -> Vec<Vec<u32>> {
        let mut behind = vec![Vec::new(); start];
        behind.push(results.to_vec());
        let mut tables = vec![Vec::new(); self.tables.len()];
        for (at, trace) in self.traces[..=start].iter().enumerate().rev() {
            let rows = row_set(mem::take(&mut behind[at]));
            for (source, origin) in trace.links().filter(|_| !rows.is_empty()) {
                behind[source].extend(origin.back(&rows));
            }
            if let Some(table) = self.table_of(trace) {
                tables[table].extend(rows);
            }
        }
        tables.into_iter().map(row_set).collect()
    }

    /// For each trace, its rows that these rows of a table are behind, by way of the operators that
    /// it `crosses`.
    pub fn forward(
        &self,
        table: usize,
        rows: &[u32],
        crosses: impl Fn(&Operator) -> bool,
    ) -> Vec<Vec<u32>> {
        let mut ahead: Vec<Vec<u32>> = Vec::with_capacity(self.traces.len());
        for trace in &self.traces {
            let links = trace.links().filter(|_| crosses(&trace.operator));
            let reached = links.flat_map(|(source, it)| it.forward(&ahead[source]));
            let reached = match self.table_of(trace) == Some(table) {
                true => rows.to_vec(),
                false => row_set(reached),
            };
            ahead.push(reached);
        }
        ahead
    }
}
