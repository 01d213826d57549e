//! Telling which rows differ from others, a column at a time.

use rowplay_table::{Array, Column, Values, in_batches};

use crate::fingerprint::same;

/// Marks the places where two arrays are not the [`same`].
#[inline(never)]
pub(crate) fn mark_unlike(a: &Array, b: &Array, marks: &mut [bool]) {
    let marks = marks.iter_mut().enumerate();
    match (a.values(), b.values()) {
        (Values::Text(one), Values::Text(other)) => marks.for_each(|(at, mark)| {
            *mark |= match (a.is_null(at), b.is_null(at)) {
                (false, false) => one.get(at) != other.get(at),
                (a, b) => a != b,
            }
        }),
        _ => marks.for_each(|(at, mark)| *mark |= !same(&a.get(at), &b.get(at))),
    }
}

/// For each place in two lists of rows, whether the rows there differ in one of the columns.
pub fn unlike(columns: &[Column], a: &[u32], b: &[u32]) -> Vec<bool> {
    let mut marks = vec![false; a.len()];
    in_batches(a.len(), |batch| {
        for column in columns {
            let [a, b] = [a, b].map(|rows| column.gather(&rows[batch.clone()]));
            mark_unlike(&a, &b, &mut marks[batch.clone()]);
        }
    });
    marks
}

/// For each of a list of rows, whether it is the first, or differs from the one before.
pub fn run_starts(columns: &[Column], rows: &[u32]) -> Vec<bool> {
    let Some(later) = rows.get(1..) else {
        return Vec::new();
    };
    let mut starts = unlike(columns, later, rows);
    starts.insert(0, true);
    starts
}
