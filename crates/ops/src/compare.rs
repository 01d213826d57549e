//! Telling which rows differ from others, a column at a time.

use rowplay_table::{Array, Column, Values, in_batches};

use crate::fingerprint::same;

/// Marks the places where two arrays are not the [`same`].
#[inline(never)]
pub(crate) fn mark_unlike(a: &Array, b: &Array, marks: &mut [bool]) {
    #[inline(always)]
    fn mark([a, b]: [&Array; 2], marks: &mut [bool], differ: impl Fn(usize) -> bool) {
        for (at, mark) in marks.iter_mut().enumerate() {
            *mark |= match (a.is_null(at), b.is_null(at)) {
                (false, false) => differ(at),
                (a, b) => a != b,
            }
        }
    }
    match (a.values(), b.values()) {
        (Values::Text(one), Values::Text(other)) => {
            one.prefetch(0..marks.len());
            mark([a, b], marks, |at| one.get(at) != other.get(at))
        }
        (Values::Integer(one), Values::Integer(other)) => {
            mark([a, b], marks, |at| one[at] != other[at])
        }
        _ => mark([a, b], marks, |at| !same(&a.get(at), &b.get(at))),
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
