//! One side of a join, made ready for the other: grouped by the keys that must be equal, and
//! sorted by a value that must lie within bounds. A row's matches are then a range of its rows.

use std::{cmp::Ordering, hint::select_unpredictable, ops::Range};

use rowplay_table::{Array, Column, RowIndex, Value, Values, in_batches};

use crate::{
    groups::{Groups, Members},
    order::{self, Criterion},
    packing,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    #[inline(always)]
    pub fn accepts(self, order: Ordering) -> bool {
        let orders: u8 = match self {
            Comparison::Less => 0b001,
            Comparison::Equal => 0b010,
            Comparison::LessOrEqual => 0b011,
            Comparison::Greater => 0b100,
            Comparison::NotEqual => 0b101,
            Comparison::GreaterOrEqual => 0b110,
        };
        orders >> (order as i8 + 1) & 1 == 1
    }

    /// Not for NULL.
    #[inline(always)]
    pub fn holds(self, a: &Value, b: &Value) -> bool {
        a.compare(b).is_some_and(|order| self.accepts(order))
    }

    /// The same with its sides exchanged.
    pub fn mirrored(self) -> Comparison {
        match self {
            Comparison::Less => Comparison::Greater,
            Comparison::LessOrEqual => Comparison::GreaterOrEqual,
            Comparison::Greater => Comparison::Less,
            Comparison::GreaterOrEqual => Comparison::LessOrEqual,
            other => other,
        }
    }

    pub fn negated(self) -> Comparison {
        match self {
            Comparison::Equal => Comparison::NotEqual,
            Comparison::NotEqual => Comparison::Equal,
            Comparison::Less => Comparison::GreaterOrEqual,
            Comparison::LessOrEqual => Comparison::Greater,
            Comparison::Greater => Comparison::LessOrEqual,
            Comparison::GreaterOrEqual => Comparison::Less,
        }
    }

    pub fn is_bound(self) -> bool {
        !matches!(self, Comparison::Equal | Comparison::NotEqual)
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Comparison::Equal => "=",
            Comparison::NotEqual => "<>",
            Comparison::Less => "<",
            Comparison::LessOrEqual => "<=",
            Comparison::Greater => ">",
            Comparison::GreaterOrEqual => ">=",
        }
    }

    /// The part of a range of ascending values, with NULLs last, that is within the bound.
    pub fn narrow(self, sorted: &Array, range: Range<u32>, bound: &Value) -> Range<u32> {
        let range = without_nulls(sorted, range);
        let is_before = |order| self.is_before_edge(order);
        let edge = match (sorted.values(), bound) {
            (Values::Integer(all), Value::Integer(bound)) => {
                first_not(range.clone(), |at| is_before(all[at as usize].cmp(bound)))
            }
            (Values::Date(all), Value::Date(bound)) => {
                first_not(range.clone(), |at| is_before(all[at as usize].cmp(bound)))
            }
            (_, Value::Null) => return range.start..range.start,
            _ => first_not(range.clone(), |at| {
                sorted
                    .get(at as usize)
                    .compare(bound)
                    .is_some_and(is_before)
            }),
        };
        self.part(range, edge)
    }

    /// As [`Comparison::narrow`] of each range, by its own bound.
    pub fn narrow_each(self, sorted: &Array, ranges: &mut [Range<u32>], bounds: &Array) {
        let are_many = 16 * ranges.len() >= sorted.len();
        let Some(Some([all, wanted])) = are_many.then(|| packing::numbers_alike([sorted, bounds]))
        else {
            return in_batches(ranges.len(), |batch| {
                for at in batch {
                    ranges[at] = self.narrow(sorted, ranges[at].clone(), &bounds.get(at));
                }
            });
        };
        in_batches(ranges.len(), |batch| {
            let (wanted, ranges) = (&wanted[batch.clone()], &mut ranges[batch.clone()]);
            for (range, at) in ranges.iter_mut().zip(batch) {
                *range = match bounds.is_null(at) {
                    true => range.start..range.start,
                    false => without_nulls(sorted, range.clone()),
                };
            }
            let is_before =
                |own: usize, at: u32| self.is_before_edge(all[at as usize].cmp(&wanted[own]));
            let edges = each_first_not(ranges, is_before);
            for (range, edge) in ranges.iter_mut().zip(edges) {
                *range = self.part(range.clone(), edge);
            }
        });
    }

    /// Whether a value that stands in this order to the bound is on the same side as the lowest.
    #[inline(always)]
    fn is_before_edge(self, order: Ordering) -> bool {
        self.accepts(order) == self.accepts(Ordering::Less)
    }

    fn part(self, range: Range<u32>, edge: u32) -> Range<u32> {
        match self.accepts(Ordering::Less) {
            true => range.start..edge,
            false => edge..range.end,
        }
    }
}

/// Of ascending values, with NULLs last.
#[inline]
pub fn without_nulls(sorted: &Array, range: Range<u32>) -> Range<u32> {
    let is_there = |at: u32| !sorted.is_null(at as usize);
    match range.clone().next_back().is_none_or(is_there) {
        true => range,
        false => range.start..first_not(range, is_there),
    }
}

/// As [`first_not`] of each range. They take turns, so that their waits for memory overlap.
#[inline(always)]
fn each_first_not(ranges: &[Range<u32>], holds: impl Fn(usize, u32) -> bool) -> Vec<u32> {
    let mut edges = Vec::from_iter(ranges.iter().map(|it| it.start));
    let mut open = Vec::from_iter((0..).zip(ranges.iter().map(|it| it.len() as u32)));
    open.retain(|(_, len)| *len > 0);
    while !open.is_empty() {
        let mut kept = 0;
        for at in 0..open.len() {
            let (own, len) = open[at];
            let (start, half) = (edges[own], len / 2);
            edges[own] = select_unpredictable(holds(own, start + half), start + len - half, start);
            open[kept] = (own, half);
            kept += usize::from(half > 0);
        }
        open.truncate(kept);
    }
    edges
}

/// By halving: `holds` is true up to some place, and false from there on.
#[inline(always)]
pub fn first_not(range: Range<u32>, holds: impl Fn(u32) -> bool) -> u32 {
    let (mut start, mut len) = (range.start, range.len() as u32);
    while len > 0 {
        let half = len / 2;
        start = select_unpredictable(holds(start + half), start + len - half, start);
        len = half;
    }
    start
}

pub struct Matcher {
    groups: Groups,
    members: Members,
}

impl Matcher {
    pub fn new(keys: Vec<Column>, len: usize) -> Matcher {
        let groups = Groups::of(keys, len);
        let members = groups.members();
        Matcher { groups, members }
    }

    /// Its rows, which ranges are ranges of.
    pub fn rows(&self) -> &[u32] {
        &self.members.rows
    }

    pub fn groups(&self) -> &Groups {
        &self.groups
    }

    pub fn largest_group(&self) -> usize {
        self.members.iter().map(<[u32]>::len).max().unwrap_or(0)
    }

    /// Sorts each group, and gives the values in that order, to [narrow](Comparison::narrow) by.
    pub fn sort_by(&mut self, column: &Column) -> Array {
        let criterion = Criterion {
            nulls_first: false,
            ..Criterion::new(column, false)
        };
        self.members.rows = order::sorted_within(&self.groups, [criterion]);
        column.gather(self.rows())
    }

    /// The rows with this key. NULL equals NULL here.
    pub fn range<'a>(&self, key: impl Iterator<Item = Value<'a>> + Clone) -> Range<u32> {
        self.groups
            .find(key)
            .map_or(0..0, |it| self.members.range(it))
    }

    /// For each row of the other side, the rows with its key. NULL equals NULL here.
    pub fn ranges(&self, keys: &[Column], len: usize) -> Vec<Range<u32>> {
        self.ranges_of(&self.groups.find_each(keys, len))
    }

    pub fn range_of(&self, group: usize) -> Range<u32> {
        self.members.range(group)
    }

    /// The rows of each of these groups.
    pub fn ranges_of(&self, groups: &[u32]) -> Vec<Range<u32>> {
        let (len, mut ranges) = (groups.len(), Vec::with_capacity(groups.len()));
        let range = |group: &u32| self.members.range(*group as usize);
        in_batches(len, |rows| ranges.extend(groups[rows].iter().map(range)));
        ranges
    }
}

/// A binary tree over `len` places, in which the children of node `n` are `2n` and `2n + 1`. The
/// leaves are its second half, and those past the places are [`RowIndex::ABSENT`].
pub(crate) fn tree_of(
    len: usize,
    leaf: impl Fn(usize) -> u32,
    parent: impl Fn(u32, u32) -> u32,
) -> Vec<u32> {
    let leaves = len.next_power_of_two();
    let mut tree = vec![RowIndex::ABSENT; 2 * leaves];
    (0..len).for_each(|at| tree[leaves + at] = leaf(at));
    for node in (1..leaves).rev() {
        tree[node] = parent(tree[2 * node], tree[2 * node + 1]);
    }
    tree
}

/// Finds the values that are within a bound, without sorting them, and without a look at most of
/// the others. It serves for a second bound, as where periods must overlap.
#[derive(Clone)]
pub struct Extremes {
    values: Array,
    comparison: Comparison,
    /// A binary tree over the places. Each node has the place of its likeliest value.
    tree: Vec<u32>,
}

impl Extremes {
    pub fn new(values: Array, comparison: Comparison) -> Extremes {
        let place = |at: usize| match values.is_null(at) {
            true => RowIndex::ABSENT,
            false => at as u32,
        };
        let tree = tree_of(values.len(), place, |a, b| match (a, b) {
            (RowIndex::ABSENT, only) | (only, RowIndex::ABSENT) => only,
            _ if comparison.holds(&values.get(a as usize), &values.get(b as usize)) => a,
            _ => b,
        });
        Extremes {
            values,
            comparison,
            tree,
        }
    }

    /// Whether a value under the node is within the bound.
    #[inline(always)]
    pub(crate) fn has_one(&self, node: usize, bound: &Value) -> bool {
        let at = self.tree[node];
        at != RowIndex::ABSENT && self.comparison.holds(&self.values.get(at as usize), bound)
    }

    /// The first place in the range whose value is within the bound.
    pub fn first(&self, range: Range<u32>, bound: &Value) -> Option<u32> {
        let leaves = self.tree.len() / 2;
        let has_one = |node: usize| self.has_one(node, bound);
        let mut node = leaves + range.clone().next()? as usize;
        // On to the right, in ever larger strides, and then down.
        while !has_one(node) {
            node = (node + 1) >> (node + 1).trailing_zeros();
            if node == 1 {
                return None;
            }
        }
        while node < leaves {
            node = 2 * node + usize::from(!has_one(2 * node));
        }
        Some((node - leaves) as u32).filter(|at| *at < range.end)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select, test_runner::RngSeed};
    use rowplay_table::{ArrayBuilder, Type};

    use super::{Comparison::*, *};

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 200,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn bounds_find_what_a_search_does(
            numbers in prop::collection::vec(prop::option::weighted(0.8, 0..9_i64), 0..20),
            comparison in select(&[Less, LessOrEqual, Greater, GreaterOrEqual][..]),
            bound in prop::option::weighted(0.9, 0..9_i64),
            start in 0..20_u32,
        ) {
            let value = |number: Option<i64>| number.map_or(Value::Null, Value::Integer);
            let mut values = ArrayBuilder::new(Type::Integer);
            numbers.iter().for_each(|it| values.push(value(*it)).unwrap());
            let (values, bound, len) = (values.finish(), value(bound), numbers.len() as u32);
            let holds = |row: &u32| comparison.holds(&values.get(*row as usize), &bound);

            let extremes = Extremes::new(values.clone(), comparison);
            prop_assert_eq!(extremes.first(start..len, &bound), (start..len).find(holds));

            let mut matcher = Matcher::new(Vec::new(), numbers.len());
            let sorted = matcher.sort_by(&values.clone().into());
            let range = comparison.narrow(&sorted, 0..len, &bound);
            let mut each = [0..len, 0..len];
            comparison.narrow_each(&sorted, &mut each, &Array::repeated(&bound, 2).unwrap());
            prop_assert_eq!(&each[1], &range);
            let mut found = Vec::from_iter(range.map(|at| matcher.rows()[at as usize]));
            found.sort_unstable();
            prop_assert_eq!(found, Vec::from_iter((0..len).filter(holds)));
        }
    }
}
