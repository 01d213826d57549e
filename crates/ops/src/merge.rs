//! Merging and joining two sorted inputs, with a cursor in each.

use std::{cmp::Ordering, iter};

use rowplay_table::{Value, in_batches};

use crate::{
    join::{JoinKind, NO_ROW, Pairs},
    order::{self, Criterion},
    rows,
};

/// Both inputs, in the order in which the cursors go through them.
pub struct Merge {
    keys: [Vec<Criterion>; 2],
    rows: [Vec<u32>; 2],
    kind: JoinKind,
}

/// The cursor with the earlier key takes the rows that have it. On equal keys both do.
pub struct Move<'a> {
    /// Where they stood, unless at the end.
    pub cursors: [Option<u32>; 2],
    pub order: Ordering,
    pub rows: [&'a [u32]; 2],
}

impl Merge {
    /// For two inputs of these lengths, each sorted by its keys.
    pub fn new(lens: [usize; 2], keys: [Vec<Criterion>; 2], kind: JoinKind) -> Merge {
        // The right input may have its NULLs at the other end.
        let rows = [rows::all(lens[0]), in_order(rows::all(lens[1]), &keys[1])];
        Merge { keys, rows, kind }
    }

    pub fn pairs(&self) -> Result<Pairs, String> {
        // How many rows of each side each move takes, and whether they match.
        let taken = |it: Move| (it.rows.map(|rows| rows.len() as u32), self.matches(&it));
        let moves = Vec::from_iter(self.moves().map(taken));
        Pairs::new(|pair| {
            let mut rest = self.rows.each_ref().map(Vec::as_slice);
            for (lens, is_match) in &moves {
                let rows = [0, 1].map(|side| rest[side].split_off(..lens[side] as usize));
                self.pair_up(rows.map(Option::unwrap_or_default), *is_match, pair);
            }
        })
    }

    pub fn matches(&self, taken: &Move) -> bool {
        taken.order.is_eq() && self.kind.can_match(key(&self.keys[0], taken.rows[0][0]))
    }

    /// Hands over a move's left and right rows, every one of which pairs with every other.
    pub fn pair(&self, taken: &Move, pair: &mut dyn FnMut(&[u32], &[u32])) {
        self.pair_up(taken.rows, self.matches(taken), pair);
    }

    fn pair_up(&self, rows: [&[u32]; 2], is_match: bool, pair: &mut dyn FnMut(&[u32], &[u32])) {
        let [left, right] = rows;
        if is_match {
            return pair(left, right);
        }
        if self.kind.keeps_left {
            pair(left, NO_ROW);
        }
        if self.kind.keeps_right {
            pair(NO_ROW, right);
        }
    }

    pub fn moves(&self) -> impl Iterator<Item = Move<'_>> {
        let ([left, right], mut rest) = (&self.keys, self.rows.each_ref().map(Vec::as_slice));
        iter::from_fn(move || {
            let cursors = rest.map(|rows| rows.first().copied());
            let order = match cursors {
                [Some(a), Some(b)] => compare(left, a, right, b),
                [Some(_), None] => Ordering::Less,
                [None, Some(_)] => Ordering::Greater,
                [None, None] => return None,
            };
            let rows = [0, 1].map(|side| match [order.is_le(), order.is_ge()][side] {
                true => take_equal(&self.keys[side], &mut rest[side]),
                false => &[],
            });
            Some(Move {
                cursors,
                order,
                rows,
            })
        })
    }
}

/// As [`order::sorted`], for two sorted inputs that stand one after the other.
pub fn interleaved([first, second]: [usize; 2], keys: &[Criterion]) -> Vec<u32> {
    let len = first + second;
    let sides =
        [0..first, first..len].map(|it| in_order((it.start as u32..it.end as u32).collect(), keys));
    let (mut merged, mut rest) = (Vec::with_capacity(len), sides.each_ref().map(Vec::as_slice));
    in_batches(len, |batch| {
        for _ in batch {
            let is_second = match rest {
                [[a, ..], [b, ..]] => compare(keys, *a, keys, *b).is_gt(),
                [own, _] => own.is_empty(),
            };
            merged.extend(rest[usize::from(is_second)].split_off_first());
        }
    });
    merged
}

/// The rows sorted, as they mostly are already.
fn in_order(rows: Vec<u32>, keys: &[Criterion]) -> Vec<u32> {
    let all = 0..rows.len();
    match rows.is_sorted_by(|a, b| compare(keys, *a, keys, *b).is_le()) {
        true => rows,
        false => order::sort_each(rows, iter::once(all), keys),
    }
}

fn key(side: &[Criterion], row: u32) -> impl Iterator<Item = Value<'_>> {
    side.iter().map(move |key| key.column.scan(row as usize))
}

#[inline]
fn compare(left: &[Criterion], a: u32, right: &[Criterion], b: u32) -> Ordering {
    for (key, other) in left.iter().zip(right) {
        let order = key.compare(&key.column.scan(a as usize), &other.column.scan(b as usize));
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

/// Moves a cursor past the rows that have its first row's key, and gives those rows.
fn take_equal<'a>(side: &[Criterion], rows: &mut &'a [u32]) -> &'a [u32] {
    let equal = rows[1..]
        .iter()
        .take_while(|row| compare(side, rows[0], side, **row).is_eq());
    let (taken, rest) = rows.split_at(1 + equal.count());
    *rows = rest;
    taken
}
