//! Indexes, which are made when they are first worth it, and catch up with changes when next used.
//!
//! They may name rows that no longer have a value, so each row that they give is looked at again.

use std::{cell::RefCell, cmp::Ordering, iter, ops::Range, rc::Rc};

use rowplay_ops::{
    collation::Collation,
    groups,
    index::HashIndex,
    matcher::{Comparison, Extremes, Matcher},
};
use rowplay_table::{Array, Value, try_in_batches};

use super::Rows;
use crate::Result;

/// Some columns, each with how it is compared.
pub type Key = [(usize, Collation)];

/// Making an index costs about as much as this many scans.
const SCANS_FOR_HASHING: u32 = 8;
const SCANS_FOR_SORTING: u32 = 32;

#[derive(Clone, Default)]
pub struct Indexes {
    hashed: RefCell<Vec<Index<HashIndex>>>,
    sorted: RefCell<Vec<Index<Sorted>>>,
}

/// Rows in order, the values that they had, and the least and the greatest of a second column's.
type Sorted = (Vec<u32>, Array, Option<[Extremes; 2]>);

#[derive(Clone)]
struct Index<T> {
    key: Vec<(usize, Collation)>,
    /// How often a scan has had to do without it.
    scans: u32,
    entries: Option<Rc<T>>,
    /// It has yet to take in the rows from `end` on, and those that `changed`.
    end: usize,
    changed: Vec<u32>,
}

impl<T> Index<T> {
    fn among<'i>(all: &'i mut Vec<Index<T>>, key: &Key) -> &'i mut Index<T> {
        let at = all.iter().position(|index| index.key == key);
        let at = at.unwrap_or_else(|| {
            all.push(Index {
                key: key.to_vec(),
                scans: 0,
                entries: None,
                end: 0,
                changed: Vec::new(),
            });
            all.len() - 1
        });
        &mut all[at]
    }

    fn forget(&mut self) {
        (self.scans, self.entries, self.end, self.changed) = (0, None, 0, Vec::new());
    }

    fn note_changed(&mut self, column: Option<usize>, rows: &[u32]) {
        if column.is_none_or(|column| self.key.iter().any(|it| it.0 == column)) {
            let known = rows.iter().filter(|row| (**row as usize) < self.end);
            self.changed.extend(known);
        }
        if self.changed.len() > self.end / 2 {
            self.forget();
        }
    }

    fn is_worth_making(&mut self, scans: u32) -> bool {
        self.scans = self.scans.saturating_add(1);
        self.entries.is_some() || self.scans > scans
    }
}

impl Indexes {
    /// Without a column, all of them have.
    pub(super) fn note_changed(&mut self, column: Option<usize>, rows: &[u32]) {
        self.hashed
            .get_mut()
            .iter_mut()
            .for_each(|it| it.note_changed(column, rows));
        self.sorted
            .get_mut()
            .iter_mut()
            .for_each(|it| it.note_changed(column, rows));
    }

    pub(super) fn truncate(&mut self, end: usize) {
        self.hashed
            .get_mut()
            .iter_mut()
            .for_each(|it| it.end = it.end.min(end));
        self.sorted
            .get_mut()
            .iter_mut()
            .for_each(|it| it.end = it.end.min(end));
    }
}

fn hash<'v>(key: &Key, value: impl Fn(usize) -> Value<'v>) -> u32 {
    HashIndex::hash(
        key.iter()
            .enumerate()
            .map(|(at, (_, collation))| match value(at) {
                Value::Text(text) if *collation != Collation::EXACT => {
                    Value::text(collation.key(&text).into_owned())
                }
                other => other,
            }),
    )
}

impl Rows {
    /// Counts a scan that an index could have spared.
    pub fn is_worth_indexing(&self, key: &Key) -> bool {
        Index::among(&mut self.indexes.hashed.borrow_mut(), key).is_worth_making(SCANS_FOR_HASHING)
    }

    /// Adds the rows that have these values, in no order and some maybe twice. NULL equals NULL.
    pub fn find(&self, key: &Key, values: &[Value], found: &mut Vec<u32>) -> Result<()> {
        let index = self.catch_up(key, &mut Vec::new())?;
        found.extend(self.holders(&index, key, |at| values[at].borrowed()));
        Ok(())
    }

    /// Any one of the rows that have these values.
    pub fn find_one(&self, key: &Key, values: &[Value]) -> Result<Option<u32>> {
        let index = self.catch_up(key, &mut Vec::new())?;
        Ok(self.holders(&index, key, |at| values[at].borrowed()).next())
    }

    /// Of the rows that are new or changed since the key was last used, the first that `counts`
    /// and has another's values.
    pub fn first_duplicate(&self, key: &Key, counts: impl Fn(u32) -> bool) -> Result<Option<u32>> {
        let mut suspects = Vec::new();
        let index = self.catch_up(key, &mut suspects)?;
        Ok(suspects.into_iter().find(|row| {
            let mut holders = self.holders(&index, key, |at| self.get(key[at].0, *row));
            counts(*row) && holders.any(|other| other != *row)
        }))
    }

    /// The same rows, whose keys will all be looked at again.
    pub fn without_indexes(&self) -> Rows {
        let mut rows = self.clone();
        rows.indexes = Indexes::default();
        rows
    }

    fn holders<'v>(
        &self,
        index: &HashIndex,
        key: &Key,
        value: impl Fn(usize) -> Value<'v>,
    ) -> impl Iterator<Item = u32> {
        index.rows(hash(key, &value)).filter(move |row| {
            let has = |(at, (column, collation)): (usize, &(usize, Collation))| match (
                self.get(*column, *row),
                value(at),
            ) {
                (Value::Text(own), Value::Text(other)) => collation.equal(&own, &other),
                (own, other) => groups::same(&own, &other),
            };
            self.is_live(*row) && key.iter().enumerate().all(has)
        })
    }

    /// `suspects` gets the rows that it takes in whose hash was there before.
    fn catch_up(&self, key: &Key, suspects: &mut Vec<u32>) -> Result<Rc<HashIndex>> {
        let mut all = self.indexes.hashed.borrow_mut();
        let index = Index::among(&mut all, key);
        if index
            .entries
            .as_ref()
            .is_some_and(|it| it.len() > 2 * self.len() + 1000)
        {
            index.forget();
        }
        let shared = index.entries.get_or_insert_default();
        if index.end == self.end() && index.changed.is_empty() {
            return Ok(shared.clone());
        }
        let (entries, new) = (Rc::make_mut(shared), index.end as u32..self.end() as u32);
        entries.reserve(new.len());
        let mut add = |hash: u32, row: u32| {
            if self.is_live(row) && entries.add(hash, row) {
                suspects.push(row);
            }
        };
        let few = if new.len() < 8 { new.clone() } else { 0..0 };
        for row in index
            .changed
            .drain(..)
            .chain(few.clone())
            .filter(|row| self.is_live(*row))
        {
            add(hash(key, |at| self.get(key[at].0, row)), row);
        }
        try_in_batches::<String>(new.len() - few.len(), &mut |batch| {
            let rows = Vec::from_iter(batch.map(|at| new.start + at as u32));
            let keys = key.iter().map(|(column, collation)| {
                let values = rowplay_table::Column::from(self.column(*column).gather(&rows));
                collation.keys(&values, values.ty())
            });
            let keys = keys.collect::<Result<Vec<_>, _>>()?;
            HashIndex::hashes(&keys, 0..rows.len())
                .zip(rows)
                .for_each(|(hash, row)| add(hash, row));
            Ok(())
        })?;
        index.end = self.end();
        Ok(shared.clone())
    }

    /// At least the rows whose value is within all the bounds; `None` if a scan will do as well.
    /// `second` bounds another column, as where a value must lie between two.
    pub fn within(
        &self,
        column: usize,
        bounds: &[(Comparison, Value)],
        second: Option<(usize, Comparison, Value)>,
    ) -> Result<Option<Vec<u32>>> {
        let other = second.as_ref().map(|it| it.0);
        self.search(
            column,
            other,
            bounds,
            |(rows, _, extremes), range, unsorted| {
                let few =
                    extremes
                        .as_ref()
                        .zip(second)
                        .and_then(|(ends, (_, comparison, bound))| {
                            let end = &ends[usize::from(comparison.accepts(Ordering::Greater))];
                            let from = |start: u32| end.first(start..range.end, &bound);
                            let mut places = iter::successors(from(range.start), |at| from(at + 1));
                            let few = Vec::from_iter(places.by_ref().take(self.len() / 32));
                            places.next().is_none().then_some(few)
                        });
                let places =
                    few.or_else(|| (range.len() < self.len() / 8).then(|| range.collect()))?;
                let found = places
                    .into_iter()
                    .map(|at| rows[at as usize])
                    .chain(unsorted);
                Some(found.filter(|row| self.is_live(*row)).collect())
            },
        )
    }

    /// About the nth value within the bounds, from the least or the greatest, if an index has it.
    pub fn nth_within(
        &self,
        column: usize,
        bounds: &[(Comparison, Value)],
        nth: usize,
        descends: bool,
    ) -> Result<Option<Value<'static>>> {
        self.search(column, None, bounds, |(_, values, _), mut range, _| {
            let at = if descends {
                range.nth_back(nth)
            } else {
                range.nth(nth)
            };
            Some(values.get(at? as usize).into_owned())
        })
    }

    /// `read` gets the index, its range within the bounds, and the rows that it has yet to sort.
    fn search<T>(
        &self,
        column: usize,
        second: Option<usize>,
        bounds: &[(Comparison, Value)],
        read: impl FnOnce(&Sorted, Range<u32>, &mut dyn Iterator<Item = u32>) -> Option<T>,
    ) -> Result<Option<T>> {
        let mut all = self.indexes.sorted.borrow_mut();
        let columns = iter::once(column).chain(second);
        let key = Vec::from_iter(columns.map(|it| (it, Collation::EXACT)));
        let index = Index::among(&mut all, &key);
        if index.entries.is_some() && index.changed.len() + self.end() - index.end > self.len() / 16
        {
            index.forget();
        }
        if !index.is_worth_making(SCANS_FOR_SORTING) {
            return Ok(None);
        }
        let sorted @ (rows, values, _) = match &mut index.entries {
            Some(entries) => &**entries,
            missing => {
                let mut matcher = Matcher::new(Vec::new(), self.end());
                let values = matcher.sort_by(&self.column(column)).unshared()?;
                let others = second.map(|it| self.column(it).gather(matcher.rows()));
                let ends = [Comparison::LessOrEqual, Comparison::GreaterOrEqual];
                let extremes = (others.map(Array::unshared).transpose()?)
                    .map(|others| ends.map(|end| Extremes::new(others.clone(), end)));
                index.end = self.end();
                &**missing.insert(Rc::new((matcher.rows().to_vec(), values, extremes)))
            }
        };
        let narrow = |range, (comparison, bound): &(Comparison, Value)| {
            comparison.narrow(values, range, bound)
        };
        let range = bounds.iter().fold(0..rows.len() as u32, narrow);
        let mut unsorted = index
            .changed
            .iter()
            .copied()
            .chain(index.end as u32..self.end() as u32);
        Ok(read(sorted, range, &mut unsorted))
    }
}
