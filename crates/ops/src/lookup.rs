//! Finding the one row of a reference that each key takes.

use std::{borrow::Cow, ops::Range};

use rowplay_table::{Column, RowIndex, Value};

use crate::{
    collation::Collation,
    matcher::{Comparison, Matcher},
    range_index::RangeIndex,
};

const ABSENT: u32 = RowIndex::ABSENT;

/// `column COMPARISON key[argument]`.
pub struct Test {
    pub column: Column,
    pub comparison: Comparison,
    pub argument: usize,
    pub collation: Collation,
}

/// Which of the rows that match is taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Taken {
    First,
    Last,
    /// The first, with the second as its rival.
    Only,
}

/// Each is a row of the reference, or [`RowIndex::ABSENT`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Found {
    pub row: u32,
    pub rival: u32,
}

const NOTHING: Found = Found {
    row: ABSENT,
    rival: ABSENT,
};

pub struct Lookup {
    equalities: Vec<Test>,
    others: Vec<Test>,
    taken: Taken,
    nulls_match: bool,
    matcher: Matcher,
    /// For the other tests, if there are any.
    index: Option<RangeIndex>,
}

impl Lookup {
    /// In a reference of `len` rows.
    pub fn new(
        tests: impl Iterator<Item = Test>,
        len: usize,
        taken: Taken,
        nulls_match: bool,
    ) -> Result<Lookup, String> {
        let (equalities, mut others): (Vec<_>, Vec<_>) =
            tests.partition(|it| it.comparison == Comparison::Equal);
        if let Some(bound) = others.iter().position(|it| it.comparison.is_bound()) {
            others.swap(0, bound);
        }
        let keys = equalities.iter().map(|it| it.keys(&it.column));
        let mut matcher = Matcher::new(keys.collect::<Result<_, _>>()?, len);
        let bounded = |it: &Test| Ok((it.keys(&it.column)?, it.comparison));
        let bounded = others
            .iter()
            .map(bounded)
            .collect::<Result<Vec<_>, String>>()?;
        let index = (!others.is_empty())
            .then(|| RangeIndex::new(&mut matcher, &bounded, taken == Taken::Last));
        Ok(Lookup {
            equalities,
            others,
            taken,
            nulls_match,
            matcher,
            index,
        })
    }

    pub fn find(&self, key: &[Value]) -> Found {
        if !self.nulls_match && key.iter().any(Value::is_null) {
            return NOTHING;
        }
        let range = (self.matcher).range(self.equalities.iter().map(|it| it.key(key)));
        let bounds = Vec::from_iter(self.others.iter().map(|it| it.key(key)));
        self.among(range, &bounds)
    }

    /// As [`Lookup::find`] for some rows, with a column for each part of the key.
    pub fn find_each(&self, key: &[Column], rows: Range<usize>) -> Result<Vec<Found>, String> {
        let rows = RowIndex::from_iter(rows.start as u32..rows.end as u32);
        let key = Vec::from_iter(key.iter().map(|it| it.take(&rows)));
        let keys = |tests: &[Test]| -> Result<Vec<_>, String> {
            tests.iter().map(|it| it.keys(&key[it.argument])).collect()
        };
        let mut ranges = self.matcher.ranges(&keys(&self.equalities)?, rows.len());
        for part in key.iter().filter(|_| !self.nulls_match) {
            let values = part.to_array()?;
            if values.has_nulls() {
                let nulls = (0..rows.len()).filter(|row| values.is_null(*row));
                nulls.for_each(|row| ranges[row] = 0..0);
            }
        }
        let (columns, mut bounds) = (keys(&self.others)?, Vec::new());
        let find = |(row, range)| {
            bounds.clear();
            bounds.extend(columns.iter().map(|it| it.scan(row)));
            self.among(range, &bounds)
        };
        Ok(ranges.into_iter().enumerate().map(find).collect())
    }

    /// Among the matcher's rows that pass the equalities.
    #[inline]
    fn among(&self, range: Range<u32>, bounds: &[Value]) -> Found {
        let equals = &self.matcher.rows()[range.start as usize..range.end as usize];
        let [row, rival] = match (&self.index, self.taken, equals) {
            (.., []) => return NOTHING,
            (Some(index), taken, _) => index.find(range, bounds, taken == Taken::Only),
            (None, Taken::Only, [first, second, ..]) => [*first, *second],
            (None, Taken::Last, [.., row]) | (None, _, [row, ..]) => [*row, ABSENT],
        };
        Found { row, rival }
    }
}

impl Test {
    /// What it compares in place of a column's values.
    fn keys(&self, column: &Column) -> Result<Column, String> {
        match self.comparison {
            Comparison::Equal => self.collation.keys(column, column.ty()),
            _ => self.collation.sort_keys(column, column.ty()),
        }
    }

    /// The same, for its part of one key.
    #[inline]
    fn key<'a>(&self, key: &'a [Value]) -> Value<'a> {
        match &key[self.argument] {
            Value::Text(text) if self.collation != Collation::EXACT => {
                Value::Text(match self.comparison {
                    Comparison::Equal => self.collation.key(text),
                    _ => Cow::Owned(self.collation.sort_key(text)),
                })
            }
            other => other.borrowed(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cmp::Ordering;

    use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};
    use rowplay_table::{Array, ArrayBuilder, Type, Values};

    use super::{Comparison::*, *};
    use crate::collation::Letters;

    const KINDS: [(Type, Type, &str); 4] = [
        (Type::Integer, Type::Integer, "[0-4]"),
        (Type::DECIMAL, Type::Integer, "[0-3](\\.[05])?"),
        (Type::Date, Type::Date, "2020-01-0[1-5]"),
        (Type::TEXT, Type::TEXT, "[aAbB]{1,2}"),
    ];
    const COMPARISONS: [Comparison; 6] =
        [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual];
    const KEYS: usize = 12;

    fn column(ty: Type, pattern: &'static str, len: usize) -> impl Strategy<Value = Column> {
        vec(option::weighted(0.85, pattern), len).prop_map(move |cells| {
            let mut values = ArrayBuilder::new(ty);
            for cell in cells {
                values.push(cell.map_or(Value::Null, Value::text)).unwrap();
            }
            values.finish().into()
        })
    }

    /// A reference's column, how it is tested, and the keys' column.
    fn test(len: usize) -> impl Strategy<Value = (Column, Comparison, Column)> {
        select(&KINDS[..]).prop_flat_map(move |(own, key, pattern)| {
            let comparison = select(&COMPARISONS[..]);
            (
                column(own, pattern, len),
                comparison,
                column(key, pattern, KEYS),
            )
        })
    }

    /// Trying every band would take many minutes.
    #[test]
    fn many_keys_find_their_bands_among_many() {
        const LEN: usize = 60_000;
        let band = |row: usize| (row * 7919 % LEN) as i64;
        let numbers = |more: i64| {
            let numbers = (0..LEN).map(|row| band(row) * 10 + more).collect();
            Column::from(Array::from_values(Values::Integer(numbers)))
        };
        let tests = [(0, LessOrEqual), (8, GreaterOrEqual)].map(|(more, comparison)| Test {
            column: numbers(more),
            comparison,
            argument: 0,
            collation: Collation::EXACT,
        });
        let lookup = Lookup::new(tests.into_iter(), LEN, Taken::Only, false).unwrap();
        let own = (0..LEN as u32).map(|row| Found { row, ..NOTHING });
        assert!(own.eq(lookup.find_each(&[numbers(8)], 0..LEN).unwrap()));
        let between = lookup.find_each(&[numbers(9)], 0..LEN).unwrap();
        assert!(between.iter().all(|it| *it == NOTHING));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 400,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_lookup_finds_what_a_search_does(
            tests in (0..40_usize).prop_flat_map(|len| vec(test(len), 1..4)),
            (taken, letters) in (0..3_usize, select(&[Letters::Exact, Letters::IgnoringCase][..])),
            nulls_match: bool,
        ) {
            let (len, collation) = (tests[0].0.len(), Collation::new(letters));
            let taken = [Taken::First, Taken::Last, Taken::Only][taken];
            let given = tests.iter().enumerate().map(|(argument, (column, comparison, _))| {
                Test { column: column.clone(), comparison: *comparison, argument, collation }
            });
            let lookup = Lookup::new(given, len, taken, nulls_match).unwrap();
            let keys = Vec::from_iter(tests.iter().map(|it| it.2.clone()));
            for (at, found) in (1..).zip(lookup.find_each(&keys, 1..KEYS).unwrap()) {
                let passes = |row: &u32| tests.iter().all(|(own, comparison, key)| {
                    let order = match (own.get(*row as usize), key.get(at)) {
                        (Value::Null, Value::Null) => nulls_match.then_some(Ordering::Equal),
                        (Value::Text(a), Value::Text(b)) => Some(collation.compare(&a, &b)),
                        (a, b) => a.compare(&b),
                    };
                    order.is_some_and(|it| comparison.accepts(it))
                });
                let mut rows = (0..len as u32).filter(passes);
                let row = if taken == Taken::Last { rows.next_back() } else { rows.next() };
                let rival = rows.next().filter(|_| taken == Taken::Only);
                let [row, rival] = [row, rival].map(|it| it.unwrap_or(ABSENT));
                prop_assert_eq!(found, Found { row, rival });
                let key = Vec::from_iter(keys.iter().map(|it| it.get(at)));
                prop_assert_eq!(lookup.find(&key), found);
            }
        }
    }
}
