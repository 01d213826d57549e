//! The cache, as rows pass through it.
//!
//! Each cached column has the reference's value for each key, followed by the stream's values, and
//! an entry holds places in those.

use std::{collections::HashMap, iter, slice};

use rowplay_ops::groups::{self, Groups};
use rowplay_table::{ArrayBuilder, Column, Decimal};

use super::layout::Layout;
use crate::{
    step::column,
    steps::{common::fields::OnMultiple, prelude::*},
};

const ABSENT: u32 = RowIndex::ABSENT;

/// Its number is `NewLookupRow`.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    None,
    Inserted,
    Updated,
}

/// Each list has an entry for each row of the main output.
pub struct Notes {
    pub changes: Vec<Change>,
    /// The stream's row that last wrote to the entry before it.
    pub writers: RowIndex,
    /// For each of the layout's pairs, its values before and after.
    pub values: Vec<[Column; 2]>,
}

/// What the cache has for one key.
#[derive(Clone, Copy)]
struct Entry {
    /// A row of the reference, or past those the number of the insert.
    origin: u32,
    /// Another row of the reference that has the key, if that is an error.
    rival: u32,
    writer: u32,
}

pub struct Cache<'a> {
    layout: &'a Layout,
    reference: &'a Table,
    /// One for each pair.
    columns: Vec<Column>,
    /// The stream's rows that do not fit those.
    misfits: HashMap<usize, String>,
    /// The stream's rows by key. Each key has an entry, and a place for each pair.
    keys: Groups,
    entries: Vec<Entry>,
    places: Vec<u32>,
    inserts: u32,
    /// For each row that has passed: what it did, the entry's origin and last writer, and for each
    /// pair its place before and after.
    changes: Vec<Change>,
    origins: Vec<u32>,
    writers: Vec<u32>,
    seen: Vec<[Vec<u32>; 2]>,
}

impl<'a> Cache<'a> {
    pub fn new(layout: &'a Layout, stream: &Table, reference: &'a Table) -> Result<Cache<'a>> {
        let (mut sides, mut misfits) = (Vec::new(), HashMap::new());
        let (mut asked, mut stored) = (Vec::new(), Vec::new());
        for (nth, pair) in layout.pairs.iter().enumerate() {
            let NewColumn { name, ty } = &layout.cache[pair.right];
            let mut arriving = stream.column(pair.left).clone();
            if arriving.ty() != *ty {
                let mut fitted = ArrayBuilder::with_capacity(*ty, stream.len());
                for (row, value) in arriving.iter().enumerate() {
                    if let Err(cause) = value.widen(*ty).and_then(|it| fitted.push(it)) {
                        misfits.entry(row).or_insert(format!("{name}: {cause}"));
                        fitted.push_null();
                    }
                }
                arriving = fitted.finish().into();
            }
            let own = match reference.column(pair.right) {
                own if own.ty() == *ty => own.clone(),
                own => Column::concat(*ty, slice::from_ref(own))?,
            };
            if nth < layout.keys().len() {
                stored.push(layout.collation.keys(&own, *ty)?);
                asked.push(layout.collation.keys(&arriving, *ty)?);
            }
            sides.push([own, arriving]);
        }
        let (keys, [origin, rival, writer]) = (Groups::of(asked, stream.len()), [ABSENT; 3]);
        let mut entries = vec![
            Entry {
                origin,
                rival,
                writer
            };
            keys.len()
        ];
        for (row, key) in (0..).zip(keys.find_each(&stored, reference.len())) {
            match (entries.get_mut(key as usize), layout.on_multiple) {
                (Some(entry), _) if entry.origin == ABSENT => entry.origin = row,
                (Some(entry), OnMultiple::Last) => entry.origin = row,
                (Some(entry), OnMultiple::Error) => entry.rival = entry.rival.min(row),
                _ => {}
            }
        }
        let (origins, mut columns) = (
            Vec::from_iter(entries.iter().map(|it| it.origin)),
            Vec::new(),
        );
        for [own, arriving] in sides {
            let mut all = Column::from(own.gather(&origins).unshared()?);
            all.append(&arriving)?;
            columns.push(all);
        }
        let places = |key| iter::repeat_n(key, columns.len());
        Ok(Cache {
            layout,
            reference,
            places: (0..keys.len() as u32).flat_map(places).collect(),
            seen: vec![Default::default(); columns.len()],
            columns,
            misfits,
            keys,
            entries,
            inserts: 0,
            changes: Vec::new(),
            origins: Vec::new(),
            writers: Vec::new(),
        })
    }

    /// A row that fails leaves the cache as it was.
    pub fn take_in(&mut self, row: usize) -> Result<(), String> {
        if let Some(cause) = self.misfits.get(&row) {
            return Err(cause.clone());
        }
        let (layout, columns, key) = (self.layout, &self.columns, self.keys.of_row[row] as usize);
        let (entry, own) = (&mut self.entries[key], self.keys.len() + row);
        if entry.rival != ABSENT {
            let rows = Explanation::rows(&[entry.origin, entry.rival]);
            return Err(format!(
                "{rows} of the reference both have its key, and on_multiple does not say which to take"
            ));
        }
        let places = &mut self.places[key * columns.len()..][..columns.len()];
        let is_given = |nth: usize| {
            nth >= layout.keys().len()
                && !(layout.pairs[nth].ignores_null && columns[nth].get(own).is_null())
        };
        let differs = |nth: usize| {
            let (old, new) = (
                columns[nth].get(places[nth] as usize),
                columns[nth].get(own),
            );
            layout.pairs[nth].is_compared && is_given(nth) && !groups::same(&old, &new)
        };
        let change = if entry.origin == ABSENT {
            entry.origin = self.reference.len() as u32 + self.inserts;
            self.inserts += 1;
            Change::Inserted
        } else if layout.updates && (0..columns.len()).any(differs) {
            Change::Updated
        } else {
            Change::None
        };
        for (nth, (place, [before, after])) in places.iter_mut().zip(&mut self.seen).enumerate() {
            before.push(*place);
            if change == Change::Inserted || change == Change::Updated && is_given(nth) {
                *place = own as u32;
            }
            after.push(*place);
        }
        self.changes.push(change);
        self.origins.push(entry.origin);
        self.writers.push(entry.writer);
        if change != Change::None {
            entry.writer = row as u32;
        }
        Ok(())
    }

    /// The columns to add, and the reference's row behind each row.
    pub fn finish(self) -> Result<(Vec<Column>, RowIndex, Notes)> {
        let (layout, reference) = (self.layout, self.reference);
        let values = self.columns.iter().zip(self.seen);
        let values = Vec::from_iter(values.map(|(all, seen)| seen.map(|it| all.take(&it.into()))));
        let stored = |origin: &u32| {
            if (*origin as usize) < reference.len() {
                *origin
            } else {
                ABSENT
            }
        };
        let found = RowIndex::from_iter(self.origins.iter().map(stored));
        let origins = RowIndex::from(self.origins);
        let returned = |at: &usize| -> Result<Column> {
            Ok(
                match layout.pairs.iter().position(|pair| pair.right == *at) {
                    Some(nth) => values[nth][usize::from(!layout.gives_old_values)].clone(),
                    None if layout.sequence == Some(*at) => {
                        numbered_on(reference.column(*at), &layout.cache[*at], self.inserts)?
                            .take(&origins)
                    }
                    None => reference.column(*at).take(&found),
                },
            )
        };
        let mut added = layout
            .returns
            .iter()
            .map(returned)
            .collect::<Result<Vec<_>>>()?;
        let changes = self.changes.iter().map(|it| Value::Integer(*it as i64));
        added.push(column(Type::Integer, changes)?);
        let notes = Notes {
            changes: self.changes,
            writers: self.writers.into(),
            values,
        };
        Ok((added, found, notes))
    }
}

/// The numbers, and so many that follow their highest.
fn numbered_on(numbers: &Column, field: &NewColumn, count: u32) -> Result<Column> {
    let highest = numbers.iter().filter_map(|it| it.as_decimal()).max();
    let highest = highest.map_or(Some(0), Decimal::to_i64);
    let Some(highest) = highest.filter(|it| it.checked_add(count.into()).is_some()) else {
        return Err(format!("{} has no numbers left", field.name).into());
    };
    let more = (1..=i64::from(count)).map(|nth| Value::Integer(highest + nth));
    column(field.ty, numbers.iter().chain(more))
}
