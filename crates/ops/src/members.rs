//! From each row's group to each group's rows, and back.

use std::ops::Range;

use rowplay_table::RowIndex;

/// The rows of each group, in order.
pub struct Members {
    starts: Vec<u32>,
    pub(crate) rows: Vec<u32>,
}

impl Members {
    /// Of each row's group, among `len` groups.
    pub fn of_groups(of_row: &[u32], len: usize) -> Members {
        let mut starts = vec![0; len + 1];
        for group in of_row {
            starts[*group as usize] += 1;
        }
        for group in 1..starts.len() {
            starts[group] += starts[group - 1];
        }
        let mut rows = vec![0; of_row.len()];
        for (row, group) in of_row.iter().enumerate().rev() {
            starts[*group as usize] -= 1;
            rows[starts[*group as usize] as usize] = row as u32;
        }
        Members { starts, rows }
    }

    pub fn of(&self, group: usize) -> &[u32] {
        &self.rows[self.starts[group] as usize..self.starts[group + 1] as usize]
    }

    /// Where a group's rows are, when all the groups' stand one after another.
    /// Empty for [`RowIndex::ABSENT`].
    #[inline]
    pub fn range(&self, group: usize) -> Range<u32> {
        let last = self.starts.len() - 1;
        self.starts[group.min(last)]..self.starts[group.saturating_add(1).min(last)]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.starts.len() - 1).map(|group| self.of(group))
    }
}

/// For each of `len` rows, the group that `pairs` of row and group give it, if any.
pub fn scatter(len: usize, pairs: impl Iterator<Item = (u32, u32)>) -> RowIndex {
    let mut groups = vec![RowIndex::ABSENT; len];
    pairs.for_each(|(row, group)| groups[row as usize] = group);
    groups.into()
}
