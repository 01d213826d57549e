//! Combining the values of many sets of rows, in time that is about linear however the sets overlap.

use std::ops::Range;

use rowplay_table::{RowIndex, in_batches};

#[derive(Clone, Copy)]
pub enum Sets<'a> {
    /// This many rows, all in one set.
    All(usize),
    /// Each row's group, and how many groups there are.
    Groups(&'a [u32], usize),
    /// Some rows, and ranges of them. It is quickest while the ranges move forward, as a window does.
    Ranges(&'a [u32], &'a [Range<u32>]),
    /// As `Ranges`, but each range is a part of its owner, which is one of `len` sets.
    Unions {
        rows: &'a [u32],
        ranges: &'a [Range<u32>],
        owners: &'a [u32],
        len: usize,
    },
}

impl Sets<'_> {
    /// For each set, what `merge` makes of its rows' states, in their order.
    #[inline]
    pub fn fold<S: Clone>(
        self,
        empty: S,
        of_row: impl Fn(usize) -> S,
        merge: impl Fn(S, S) -> S,
    ) -> Vec<S> {
        match self {
            Sets::All(len) => {
                let mut state = empty;
                in_batches(len, |rows| {
                    state = rows.map(&of_row).fold(state.clone(), &merge)
                });
                vec![state]
            }
            Sets::Groups(groups, len) => {
                let mut states = vec![empty; len];
                in_batches(groups.len(), |rows| {
                    for (row, group) in rows.clone().zip(&groups[rows]) {
                        let state = &mut states[*group as usize];
                        *state = merge(state.clone(), of_row(row));
                    }
                });
                states
            }
            Sets::Ranges(rows, ranges) => of_ranges(rows, ranges, empty, &of_row, &merge),
            Sets::Unions {
                rows,
                ranges,
                owners,
                len,
            } => {
                let parts = of_ranges(rows, ranges, empty.clone(), &of_row, &merge);
                let mut states = vec![empty; len];
                for (part, owner) in parts.into_iter().zip(owners) {
                    let state = &mut states[*owner as usize];
                    *state = merge(state.clone(), part);
                }
                states
            }
        }
    }

    /// For each set, the lowest row that counts and that no other `beats`; or [`RowIndex::ABSENT`].
    pub fn best_rows(
        self,
        counts: impl Fn(usize) -> bool,
        beats: impl Fn(usize, usize) -> bool,
    ) -> Vec<u32> {
        const ABSENT: u32 = RowIndex::ABSENT;
        let of_row = |row: usize| if counts(row) { row as u32 } else { ABSENT };
        self.fold(ABSENT, of_row, |a, b| match (a, b) {
            (ABSENT, only) | (only, ABSENT) => only,
            _ if beats(a.max(b) as usize, a.min(b) as usize) => a.max(b),
            _ => a.min(b),
        })
    }
}

#[inline]
fn of_ranges<S: Clone>(
    rows: &[u32],
    ranges: &[Range<u32>],
    empty: S,
    of_row: impl Fn(usize) -> S,
    merge: impl Fn(S, S) -> S,
) -> Vec<S> {
    let at = |at: u32| of_row(rows[at as usize] as usize);
    match moves_forward(ranges) {
        true => slide(ranges, empty, at, merge),
        false => from_tree(ranges, rows.len(), &empty, &at, &merge),
    }
}

/// Whether [`slide`] would seldom have to go through a range again.
fn moves_forward(ranges: &[Range<u32>]) -> bool {
    let (mut last, mut again) = (0..0, 0_u64);
    for range in ranges.iter().filter(|it| !it.is_empty()) {
        if range.start < last.start || range.end < last.end {
            again += range.len() as u64;
        }
        last = range.clone();
    }
    again <= 16 * ranges.len() as u64
}

/// By the states of pairs of rows, of pairs of those, and so on. Any range is made of a few of them.
fn from_tree<S: Clone>(
    ranges: &[Range<u32>],
    len: usize,
    empty: &S,
    at: &dyn Fn(u32) -> S,
    merge: &dyn Fn(S, S) -> S,
) -> Vec<S> {
    let mut tree = vec![empty.clone(); len];
    tree.extend((0..len as u32).map(at));
    for node in (1..len).rev() {
        tree[node] = merge(tree[2 * node].clone(), tree[2 * node + 1].clone());
    }
    let state = |range: &Range<u32>| {
        let (mut start, mut end) = (len + range.start as usize, len + range.end as usize);
        let (mut before, mut after) = (empty.clone(), empty.clone());
        while start < end {
            if start % 2 == 1 {
                before = merge(before, tree[start].clone());
            }
            if end % 2 == 1 {
                after = merge(tree[end - 1].clone(), after);
            }
            (start, end) = (start.div_ceil(2), end / 2);
        }
        merge(before, after)
    };
    ranges.iter().map(state).collect()
}

/// A range is cut in two at `middle`. The state of what follows grows a row at a time. For what
/// comes before, the state from each row on was worked out once, so nothing is ever taken back.
fn slide<S: Clone>(
    ranges: &[Range<u32>],
    empty: S,
    at: impl Fn(u32) -> S,
    merge: impl Fn(S, S) -> S,
) -> Vec<S> {
    let mut states = Vec::with_capacity(ranges.len());
    let (mut before, mut middle, mut after, mut end) = (vec![empty.clone()], 0, empty.clone(), 0);
    in_batches(ranges.len(), |batch| {
        for range in &ranges[batch] {
            if range.is_empty() {
                states.push(empty.clone());
                continue;
            }
            let is_known =
                range.start <= middle && ((middle - range.start) as usize) < before.len();
            if !is_known || range.end < end {
                before.truncate(1);
                for place in range.clone().rev() {
                    before.push(merge(at(place), before[before.len() - 1].clone()));
                }
                (middle, after, end) = (range.end, empty.clone(), range.end);
            }
            after = (end..range.end).map(&at).fold(after.clone(), &merge);
            end = range.end;
            states.push(merge(
                before[(middle - range.start) as usize].clone(),
                after.clone(),
            ));
        }
    });
    states
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn any_ranges_give_their_own_rows_in_order() {
        let rows = [1, 2, 3, 4, 5, 6];
        let ranges = [0..1, 0..3, 1..3, 2..5, 4..4, 4..6, 1..2, 0..6, 5..6];
        let digits = |(a, _): (usize, usize), (b, tens): (usize, usize)| a * tens + b;
        let merge = |a: (usize, usize), b: (usize, usize)| (digits(a, b), a.1 * b.1);
        let states = Sets::Ranges(&rows, &ranges).fold((0, 1), |row| (row, 10), merge);
        let numbers = Vec::from_iter(states.iter().map(|it| it.0));
        assert_eq!(numbers, [1, 123, 23, 345, 0, 56, 2, 123456, 6]);
    }

    #[test]
    fn ranges_inside_each_other_are_not_gone_through_again() {
        let (rows, merges) = (Vec::from_iter(0..999), Cell::new(0));
        let ranges = Vec::from_iter((0..500).map(|start| start..999 - start));
        let merge = |a: Vec<usize>, b| {
            merges.set(merges.get() + 1);
            [a, b].concat()
        };
        let states = Sets::Ranges(&rows, &ranges).fold(Vec::new(), |row| vec![row], merge);
        for (state, range) in states.iter().zip(&ranges) {
            assert!(state.iter().map(|row| *row as u32).eq(range.clone()));
        }
        assert!(merges.get() < 20 * 500);
    }

    #[test]
    fn a_wide_window_looks_at_each_row_twice() {
        let (rows, looks) = (Vec::from_iter(0..1000), Cell::new(0));
        let ranges = Vec::from_iter((0..700).map(|start| start..start + 300));
        let look = |_| looks.set(looks.get() + 1);
        Sets::Ranges(&rows, &ranges).fold((), look, |(), ()| ());
        assert!(looks.get() <= 2000);
    }
}
