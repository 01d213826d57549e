//! What checking and lineage claim holds for the rows.

use rowplay_engine::{Origin, Outcome};
use rowplay_model::{OutputRef, Pipeline, report::OutputReport};
use rowplay_ops::collation::{Collation, Letters};
use rowplay_table::Table;

use crate::common::output;

/// A value that is passed on is in a row behind it, and what is said to be sorted is.
pub fn check(pipeline: &Pipeline, outcome: &Outcome) {
    for (step, report) in pipeline.steps().zip(&outcome.report.steps) {
        let connected = step.from().filter(|input| !input.step.is_empty());
        for port in report.outputs.iter().filter(|port| port.rows.is_some()) {
            let reference = OutputRef {
                step: step.name(),
                output: &port.name,
            };
            let (rows, origins) = (
                outcome.output(reference).unwrap(),
                outcome.origins(reference).unwrap(),
            );
            let inputs: Vec<_> = connected
                .clone()
                .map(|it| output(outcome, &it.to_string()))
                .collect();
            let place = reference.to_string();
            check_order(&rows, port, &place);
            if report.has_plan && port.name.is_empty() {
                outcome.plan(step.name()).unwrap();
            }
            if !inputs.is_empty() {
                assert_eq!(origins.len(), inputs.len(), "{place}");
                check_origins(&rows, port, &inputs, origins, &place);
            }
        }
    }
}

fn check_origins(
    rows: &Table,
    port: &OutputReport,
    inputs: &[Table],
    origins: &[Origin],
    place: &str,
) {
    // A query may work out any column, and a count of no rows has nothing behind it.
    if matches!(origins, [Origin::Queried(..), ..]) || inputs.iter().all(Table::is_empty) {
        return;
    }
    for row in 0..rows.len() {
        let behind = inputs.iter().zip(origins).flat_map(|(input, origin)| {
            origin
                .back(&[row as u32])
                .into_iter()
                .flat_map(|source| input.row(source as usize))
        });
        let behind: Vec<_> = behind.collect();
        assert!(!behind.is_empty(), "{place}: nothing is behind row {row}");
        for (value, column) in rows.row(row).zip(&*port.columns) {
            let is_there = behind
                .iter()
                .any(|it| it.compare(&value).is_some_and(|it| it.is_eq()));
            assert!(
                column.is_new || value.is_null() || is_there,
                "{place}: {value} in row {row}"
            );
        }
    }
}

fn check_order(rows: &Table, port: &OutputReport, place: &str) {
    let mut keys = port
        .columns
        .iter()
        .enumerate()
        .filter_map(|(column, it)| Some((column, it.sorted?)));
    if let (Some((column, descending)), None) = (keys.next(), keys.next()) {
        let fits = |order: std::cmp::Ordering| order.is_eq() || order.is_gt() == descending;
        let is_sorted = |letters| {
            let keys =
                Collation::new(letters).sort_keys(rows.column(column), rows.schema()[column].ty);
            let keys = keys.unwrap();
            let values = keys.iter().filter(|it| !it.is_null());
            values.is_sorted_by(|a, b| a.compare(b).is_some_and(fits))
        };
        // A report does not say under which collation.
        let all = [
            Letters::Exact,
            Letters::IgnoringCase,
            Letters::Dictionary,
            Letters::DictionaryIgnoringCase,
        ];
        assert!(all.into_iter().any(is_sorted), "{place}");
    }
}
