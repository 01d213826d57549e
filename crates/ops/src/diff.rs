//! Comparing the old and the new rows of a table, key by key.

use std::mem;

use rowplay_table::{RowIndex, Table};

use crate::{compare::unlike, groups::Groups};

const ABSENT: u32 = RowIndex::ABSENT;

#[derive(Clone, Copy)]
pub enum Change {
    Identical,
    Changed,
    New,
    Deleted,
}

/// An entry for each key: those of the new rows in their order, then those that are gone.
#[derive(Default)]
pub struct Differences {
    /// The key's newest row among all the rows.
    pub rows: Vec<u32>,
    pub changes: Vec<Change>,
    /// Its row among the old rows, and among the new ones, or else [`RowIndex::ABSENT`].
    pub olds: Vec<u32>,
    pub news: Vec<u32>,
}

/// Two old rows or two new ones that have one key, by their numbers among all the rows.
pub struct RepeatedKey(pub [u32; 2]);

/// `both` has `old_len` old rows, and the new ones below them.
pub fn diff(
    both: &Table,
    old_len: u32,
    keys: &[usize],
    compared: &[usize],
) -> Result<Differences, RepeatedKey> {
    let groups = Groups::new(both, keys);
    // Each key's old row and new row, among all the rows.
    let (mut sides, mut repeats) = (vec![[ABSENT; 2]; groups.len()], false);
    for (row, group) in (0..).zip(&groups.of_row) {
        let side = &mut sides[*group as usize][usize::from(row >= old_len)];
        repeats |= mem::replace(side, row) != ABSENT;
    }
    let rows = (old_len..both.len() as u32).chain(0..old_len);
    if repeats && let Some(repeated) = first_repeated(&groups, rows.clone(), old_len) {
        return Err(repeated);
    }
    let mut all = Differences::default();
    for row in rows {
        let [old, new] = sides[groups.of_row[row as usize] as usize];
        if row >= old_len || new == ABSENT {
            all.rows.push(row);
            all.olds.push(old);
            all.news
                .push(if new == ABSENT { new } else { new - old_len });
        }
    }
    let are_unlike = unlike(&both.columns_at(compared), &all.olds, &all.rows);
    let change = |((old, new), is_unlike): ((&u32, &u32), bool)| match (*old, *new) {
        (ABSENT, _) => Change::New,
        (_, ABSENT) => Change::Deleted,
        _ if is_unlike => Change::Changed,
        _ => Change::Identical,
    };
    all.changes = Vec::from_iter(all.olds.iter().zip(&all.news).zip(are_unlike).map(change));
    Ok(all)
}

fn first_repeated(
    groups: &Groups,
    mut rows: impl Iterator<Item = u32>,
    old_len: u32,
) -> Option<RepeatedKey> {
    let members = groups.members();
    rows.find_map(|row| {
        let equals = members.of(groups.of_row[row as usize] as usize);
        let (olds, news) = equals.split_at(equals.partition_point(|it| *it < old_len));
        Some(RepeatedKey(*olds.first_chunk().or(news.first_chunk())?))
    })
}
