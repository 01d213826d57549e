//! Each row's place among the rows of its group.

use std::slice;

use rowplay_table::{Column, RowIndex, Table};

use crate::{
    compare::run_starts,
    groups::{self, Groups},
    order::{self, Criterion},
};

/// A table's rows group by group, each group in its order.
pub struct Partitions {
    groups: Groups,
    rows: Vec<u32>,
}

/// A row's place in its group, counted from 1 as SQL's functions of these names count.
pub struct Ranks {
    pub row_number: usize,
    pub rank: usize,
    pub dense_rank: usize,
}

impl Partitions {
    pub fn new(
        table: &Table,
        keys: &[usize],
        order_by: impl IntoIterator<Item = Criterion>,
    ) -> Partitions {
        let groups = Groups::new(table, keys);
        let rows = order::sorted_within(&groups, order_by);
        Partitions { groups, rows }
    }

    /// For each row, how many come before it in its group.
    pub fn places(&self) -> RowIndex {
        let places = self.placed().map(|(group, at)| (group[at], at as u32));
        groups::scatter(self.rows.len(), places)
    }

    /// For each row, the one that is this many further on in its group.
    pub fn neighbours(&self, offset: isize) -> RowIndex {
        let pair = |(group, at): (&[u32], usize)| {
            Some((group[at], *group.get(at.checked_add_signed(offset)?)?))
        };
        groups::scatter(self.rows.len(), self.placed().filter_map(pair))
    }

    /// Hands over the rows in their order. Neighbours with the same value in `column` tie.
    pub fn for_each_ranked(&self, column: &Column, mut take: impl FnMut(u32, Ranks)) {
        let starts = run_starts(slice::from_ref(column), &self.rows);
        let (mut rank, mut dense_rank) = (0, 0);
        for ((group, at), starts) in self.placed().zip(starts) {
            match at {
                0 => (rank, dense_rank) = (1, 1),
                _ if starts => (rank, dense_rank) = (at + 1, dense_rank + 1),
                _ => {}
            }
            let ranks = Ranks {
                row_number: at + 1,
                rank,
                dense_rank,
            };
            take(group[at], ranks);
        }
    }

    /// Each row as its group's rows, and its place among them.
    fn placed(&self) -> impl Iterator<Item = (&[u32], usize)> {
        let groups = self.groups.chunks(&self.rows);
        groups.flat_map(|group| (0..group.len()).map(move |place| (group, place)))
    }
}
