//! Finding the rows that have equal keys.

use std::{cell::OnceCell, iter, ops::Range};

use hashbrown::HashTable;
use rowplay_table::{Array, Column, RowIndex, Table, Type, Value, Values, in_batches};

use crate::{
    collation::Collation,
    compare::{mark_unlike, run_starts},
    fingerprint::{Fingerprint, Numbers, hash},
    group_index::{Index, Packed},
    rows,
};
pub use crate::{
    fingerprint::same,
    members::{Members, scatter},
};

const ABSENT: u32 = RowIndex::ABSENT;
/// How many fingerprints are kept, at 16 bytes each. With more groups, values are compared.
const MOST_FINGERPRINTS: usize = 1 << 21;

/// A table's rows, grouped by the values of some columns. NULL equals NULL here, numbers compare
/// by value whatever their types, and groups are numbered in order of first appearance.
pub struct Groups {
    keys: Vec<Column>,
    types: Vec<Type>,
    /// For each key, its fingerprint in each group.
    fingerprints: Vec<Vec<Fingerprint>>,
    /// Empty where `packed` serves.
    exact: Index,
    packed: Option<Packed>,
    /// Made when a float is first sought among other numbers, or the reverse, or a key in other units
    /// among packed ones.
    among_floats: OnceCell<Index>,
    /// Each row's group.
    pub of_row: Vec<u32>,
    /// Each group's first row.
    pub firsts: Vec<u32>,
}

/// Some rows' keys.
struct Batch<'a> {
    keys: &'a [Column],
    rows: Range<usize>,
    /// For each key, its fingerprint in each row.
    fingerprints: Vec<Vec<Fingerprint>>,
    hashes: Vec<u64>,
}

impl<'a> Batch<'a> {
    #[inline(never)]
    fn new(keys: &'a [Column], rows: Range<usize>, numbers: Numbers) -> Batch<'a> {
        let fingerprints = |key| Fingerprint::of_rows(key, rows.clone(), numbers);
        let fingerprints: Vec<_> = keys.iter().map(fingerprints).collect();
        let mut hashes = vec![0; rows.len()];
        for fingerprints in &fingerprints {
            for (hash, fingerprint) in hashes.iter_mut().zip(fingerprints) {
                *hash = fingerprint.after(*hash);
            }
        }
        Batch {
            keys,
            rows,
            fingerprints,
            hashes,
        }
    }
}

impl Groups {
    pub fn new(table: &Table, keys: &[usize]) -> Groups {
        Groups::of(table.columns_at(keys), table.len())
    }

    /// With text compared by a collation. What is sought among these must be its keys.
    pub fn collated(table: &Table, keys: &[usize], collation: Collation) -> Result<Groups, String> {
        Ok(Groups::new(&collation.keyed(table, keys)?, keys))
    }

    /// With each run of neighbouring rows as a group of its own. Its key is the run's number.
    pub fn runs(table: &Table, keys: &[usize], collation: Collation) -> Result<Groups, String> {
        let keys = collation.keyed(table, keys)?.columns_at(keys);
        let mut number = 0;
        let numbers = run_starts(&keys, &rows::all(table.len()))
            .into_iter()
            .map(|starts| {
                number += i64::from(starts);
                number
            });
        let numbers = Array::from_values(Values::Integer(numbers.collect()));
        Ok(Groups::of(vec![numbers.into()], table.len()))
    }

    /// Of a column of text, if a sample shows that it pays to work on each value only once.
    pub fn of_repeated_text(column: &Column) -> Option<Groups> {
        // A sample of this size has that many repeats if each value is in about five rows.
        let (len, repeats) = (column.len(), 128);
        if len <= repeats || !column.ty().is_text() {
            return None;
        }
        let sample = RowIndex::from_iter((0..len as u32).step_by(len.isqrt() / 8));
        let values = Groups::of(vec![column.take(&sample)], sample.len()).len();
        (values + repeats <= sample.len()).then(|| Groups::of(vec![column.clone()], len))
    }

    /// Of `len` rows with these keys.
    pub fn of(keys: Vec<Column>, len: usize) -> Groups {
        let mut groups = Groups {
            types: keys.iter().map(Column::ty).collect(),
            fingerprints: vec![Vec::new(); keys.len()],
            exact: Index::default(),
            among_floats: OnceCell::new(),
            packed: None,
            of_row: Vec::with_capacity(len),
            firsts: Vec::new(),
            keys,
        };
        let keys = groups.keys.clone();
        let packed = Packed::new(&keys, len).and_then(|it| Some((it.packing.arrays(&keys)?, it)));
        let Some((arrays, mut packed)) = packed else {
            in_batches(len, |rows| groups.add(&keys, rows, len));
            return groups;
        };
        in_batches(len, |rows| {
            packed.index.expect(rows.clone(), len);
            let codes = packed.packing.codes(&arrays, rows.clone());
            groups
                .of_row
                .extend(rows.zip(codes).map(|(row, code)| match packed.find(code) {
                    ABSENT => {
                        packed.add(code, groups.firsts.len() as u32);
                        groups.firsts.push(row as u32);
                        groups.firsts.len() as u32 - 1
                    }
                    group => group,
                }))
        });
        groups.packed = Some(packed);
        groups
    }

    fn add(&mut self, keys: &[Column], rows: Range<usize>, len: usize) {
        self.exact.expect(rows.clone(), len);
        let batch = Batch::new(keys, rows.clone(), Numbers::Exact);
        let mut found = self.find_most(&batch);
        // Unlike `contains`, this looks at many at a time.
        if found.iter().fold(true, |all, it| all & (*it != ABSENT)) {
            return self.of_row.extend(found);
        }
        let unknown = found
            .iter_mut()
            .enumerate()
            .filter(|(_, it)| **it == ABSENT);
        for (at, group) in unknown {
            let (row, hash) = (rows.start + at, batch.hashes[at]);
            let key = self.keys.iter().map(|key| key.scan(row));
            *group = self.find_in(&self.exact, hash, key).unwrap_or_else(|| {
                if self.len() * self.keys.len() < MOST_FINGERPRINTS {
                    for (own, fingerprints) in self.fingerprints.iter_mut().zip(&batch.fingerprints)
                    {
                        own.push(fingerprints[at]);
                    }
                }
                self.exact.add(hash, self.len() as u32);
                self.firsts.push(row as u32);
                self.len() as u32 - 1
            });
        }
        self.of_row.extend(found);
    }

    pub fn len(&self) -> usize {
        self.firsts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.firsts.is_empty()
    }

    /// The group with this key.
    pub fn find<'a>(&self, key: impl Iterator<Item = Value<'a>> + Clone) -> Option<usize> {
        if let Some(packed) = &self.packed
            && let Some(code) = packed.packing.code(key.clone())
        {
            let group = packed.find(code);
            return (group != ABSENT).then_some(group as usize);
        }
        let (index, numbers) = self.index_for(key.clone().map(|value| value.ty()));
        let group = self.find_in(index, hash(key.clone(), numbers), key);
        group.map(|group| group as usize)
    }

    /// For each row of another table, the group that has its key.
    pub fn find_all(&self, table: &Table, keys: &[usize]) -> Vec<Option<u32>> {
        let groups = self.find_each(&table.columns_at(keys), table.len());
        Vec::from_iter(groups.into_iter().map(|it| (it != ABSENT).then_some(it)))
    }

    /// For each of `len` rows with these keys, its group or [`RowIndex::ABSENT`].
    pub fn find_each(&self, keys: &[Column], len: usize) -> Vec<u32> {
        let mut all = Vec::with_capacity(len);
        if let Some(packed) = &self.packed
            && let Some(arrays) = packed.packing.arrays(keys)
        {
            let groups = |rows| {
                packed
                    .packing
                    .codes(&arrays, rows)
                    .into_iter()
                    .map(|it| packed.find(it))
            };
            in_batches(len, |rows| all.extend(groups(rows)));
            return all;
        }
        let (index, numbers) = self.index_for(keys.iter().map(Column::ty));
        in_batches(len, |rows| {
            let batch = Batch::new(keys, rows.clone(), numbers);
            let found = match numbers {
                Numbers::Exact => self.find_most(&batch),
                Numbers::AmongFloats => vec![ABSENT; rows.len()],
            };
            let settle = |((row, group), hash)| match group {
                ABSENT => self.find_in(index, hash, keys.iter().map(|key| key.scan(row))),
                _ => Some(group),
            };
            let settled = rows.zip(found).zip(batch.hashes).map(settle);
            all.extend(settled.map(|group| group.unwrap_or(ABSENT)));
        });
        all
    }

    /// Where to look for a key of these types, and how to hash it.
    fn index_for(&self, types: impl Iterator<Item = Type>) -> (&Index, Numbers) {
        let is_mixed = |(own, other): (&Type, Type)| {
            other.is_number() && (*own == Type::Float) != (other == Type::Float)
        };
        if self.packed.is_none() && !self.types.iter().zip(types).any(is_mixed) {
            return (&self.exact, Numbers::Exact);
        }
        let among_floats = self.among_floats.get_or_init(|| {
            let mut index = Index::default();
            for (group, first) in (0..).zip(&self.firsts) {
                let key = self.keys.iter().map(|key| key.scan(*first as usize));
                index.add(hash(key, Numbers::AmongFloats), group);
            }
            index
        });
        (among_floats, Numbers::AmongFloats)
    }

    fn find_in<'a>(
        &self,
        index: &Index,
        hash: u64,
        key: impl Iterator<Item = Value<'a>> + Clone,
    ) -> Option<u32> {
        index.find(hash, |group| {
            let first = self.firsts[group as usize] as usize;
            let mut pairs = self.keys.iter().zip(key.clone());
            pairs.all(|(own, other)| same(&own.scan(first), &other))
        })
    }

    /// The quick way to a batch's groups: guess by the hash alone, and confirm a key at a time. A
    /// row that is left `ABSENT` may yet have a group.
    #[inline(never)]
    fn find_most(&self, batch: &Batch) -> Vec<u32> {
        let guess = |hash: &u64| self.exact.find(*hash, |_| true).unwrap_or(ABSENT);
        let mut groups: Vec<_> = batch.hashes.iter().map(guess).collect();
        for (key, fingerprints) in batch.fingerprints.iter().enumerate() {
            let own = &self.fingerprints[key][..];
            let are_proof = own.len() == self.len()
                && groups.iter_mut().zip(fingerprints).all(|(group, it)| {
                    if it.is_proof() && own.get(*group as usize) != Some(it) {
                        *group = ABSENT;
                    }
                    it.is_proof()
                });
            if !are_proof {
                self.confirm_by_values(key, batch, &mut groups);
            }
        }
        groups
    }

    #[inline(never)]
    fn confirm_by_values(&self, key: usize, batch: &Batch, groups: &mut [u32]) {
        let first = |group: &u32| *self.firsts.get(*group as usize).unwrap_or(&ABSENT);
        let own = self.keys[key].gather(&Vec::from_iter(groups.iter().map(first)));
        let rows = Vec::from_iter(batch.rows.start as u32..batch.rows.end as u32);
        let mut are_unlike = vec![false; groups.len()];
        mark_unlike(&own, &batch.keys[key].gather(&rows), &mut are_unlike);
        let unlike = groups.iter_mut().zip(are_unlike).filter(|it| it.1);
        unlike.for_each(|(group, _)| *group = ABSENT);
    }

    /// Cuts a list of rows wherever the group changes.
    pub fn chunks<'a>(&self, rows: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
        rows.chunk_by(|a, b| self.of_row[*a as usize] == self.of_row[*b as usize])
    }

    pub fn members(&self) -> Members {
        Members::of_groups(&self.of_row, self.len())
    }
}

/// As [`same`], with text compared by a collation.
pub fn same_under(collation: Collation, a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Text(a), Value::Text(b)) => collation.equal(a, b),
        _ => same(a, b),
    }
}

/// Each value's first row and how many rows have it, unless there are over `most` values.
pub fn tally<'a>(
    column: &Column,
    values: impl Iterator<Item = (usize, Value<'a>)>,
    most: usize,
) -> Option<Vec<(usize, usize)>> {
    let mut seen: HashTable<(u64, usize, usize)> = HashTable::new();
    for (row, value) in values {
        let hash = hash(iter::once(value.borrowed()), Numbers::Exact);
        let is_it = |(_, first, _): &(_, usize, _)| same(&column.get(*first), &value);
        let entry = seen.entry(hash, is_it, |(hash, ..)| *hash);
        entry.or_insert((hash, row, 0)).into_mut().2 += 1;
        if seen.len() > most {
            return None;
        }
    }
    Some(seen.iter().map(|&(_, first, rows)| (first, rows)).collect())
}

#[cfg(test)]
mod tests {
    use std::{collections::HashMap, iter};

    use proptest::{prelude::*, sample::select, test_runner::RngSeed};

    use rowplay_table::{BATCH_ROWS, Field, TableBuilder};

    use super::*;

    fn table_of(ty: Type, values: impl IntoIterator<Item = Value<'static>>) -> Table {
        let mut table = TableBuilder::new([Field::new("A", ty)].into_iter().collect());
        values.into_iter().for_each(|it| table.push([it]).unwrap());
        table.finish()
    }

    const NUMBERS: &str = "-?[0-2]|900719925474099[2-4]";
    /// Some of these are one float.
    const LONG: &str = "900719925474099[2-5]";
    const TEXTS: &str = "(a{7}|a{14}|a{31})?[aé\\x00]{0,2}";
    const KINDS: [(Type, Type, &str); 9] = [
        (Type::Integer, Type::Integer, NUMBERS),
        (Type::Integer, Type::DECIMAL, NUMBERS),
        (Type::Float, Type::DECIMAL, "-?[0-2](\\.[01]0?)?"),
        (Type::Float, Type::Integer, LONG),
        (
            Type::Integer,
            Type::Float,
            "1152921504606846976|900719925474099[24]",
        ),
        (
            Type::DECIMAL,
            Type::DECIMAL,
            "(90071992547409930)?[12](\\.[01]0{0,17})?",
        ),
        (Type::TEXT, Type::TEXT, TEXTS),
        (Type::Date, Type::Timestamp, "202[01]-0[12]-01"),
        (Type::Boolean, Type::Boolean, "true|false"),
    ];

    fn table(ty: Type, pattern: &'static str) -> impl Strategy<Value = Table> {
        let cells = prop::collection::vec(prop::option::weighted(0.9, pattern), 30);
        let value = |cell: Option<String>| cell.map_or(Value::Null, Value::text);
        cells.prop_map(move |cells| table_of(ty, cells.into_iter().map(value)))
    }

    #[test]
    fn keys_that_share_a_hash_stay_apart() {
        let mut seen = HashMap::new();
        let earlier = |n: i64| {
            let hash = hash([Value::Integer(n)].into_iter(), Numbers::Exact) as u32;
            Some([seen.insert(hash, n)?, n])
        };
        let [a, b] = (0..).find_map(earlier).unwrap();
        let numbers = iter::repeat_n(a, BATCH_ROWS).chain([b, a, b]);
        let table = table_of(Type::Integer, numbers.map(Value::Integer));
        let groups = Groups::new(&table, &[0]);
        assert_eq!(groups.of_row[BATCH_ROWS..], [1, 0, 1]);
        assert_eq!(
            groups.find_all(&table, &[0])[BATCH_ROWS..],
            [1, 0, 1].map(Some)
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 100,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn hashing_finds_what_a_search_does(
            (own, other) in select(&KINDS[..])
                .prop_flat_map(|(a, b, pattern)| (table(a, pattern), table(b, pattern)))
        ) {
            let groups = Groups::new(&own, &[0]);
            let first_row = |group: u32| groups.firsts[group as usize] as usize;
            let search = |key: Value| own.column(0).iter().position(|it| same(&it, &key));
            for (row, group) in groups.of_row.iter().enumerate() {
                prop_assert_eq!(Some(first_row(*group)), search(own.column(0).get(row)));
            }
            // Enough rows for several batches.
            let other = other.take(&(0..2100).map(|row| row % 30).collect());
            for (row, group) in groups.find_all(&other, &[0]).into_iter().enumerate() {
                let key = other.column(0).get(row);
                prop_assert_eq!(group.map(first_row), search(key.clone()));
                prop_assert_eq!(groups.find([key].into_iter()), group.map(|it| it as usize));
            }
        }
    }
}
