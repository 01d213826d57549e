//! Finding a group's first or last row whose values lie in some ranges.
//!
//! The group is sorted for the first test, which then leaves a range of it. Binary trees over the
//! sorted rows tell which parts of that range may have a row that passes the other tests, and
//! that is wanted more than those found so far.

use std::{cmp::Ordering, ops::Range};

use rowplay_table::{Array, Column, RowIndex, Value};

use crate::matcher::{Comparison, Extremes, Matcher, first_not, tree_of};

const ABSENT: u32 = RowIndex::ABSENT;

pub(crate) struct RangeIndex {
    /// The first test with its sorted values, if it is a bound.
    sorted: Option<(Array, Comparison)>,
    others: Vec<Test>,
    wants_last: bool,
    /// For each node, the best [rank](RangeIndex::rank) under it.
    ranks: Vec<u32>,
}

struct Test {
    /// If a row under a node passes, one of these does.
    ends: Vec<Extremes>,
    /// For each node, a place under it with NULL. Empty unless NULL passes as equal to NULL.
    nulls: Vec<u32>,
}

impl Test {
    fn new(values: Array, comparison: Comparison) -> Test {
        let null = |at: usize| {
            if values.is_null(at) {
                at as u32
            } else {
                ABSENT
            }
        };
        let ends = match comparison {
            Comparison::NotEqual => vec![Comparison::Less, Comparison::Greater],
            bound => vec![bound],
        };
        Test {
            ends: Vec::from_iter(ends.into_iter().map(|it| Extremes::new(values.clone(), it))),
            nulls: match values.has_nulls() && comparison.accepts(Ordering::Equal) {
                true => tree_of(values.len(), null, u32::min),
                false => Vec::new(),
            },
        }
    }

    #[inline]
    fn passes_under(&self, node: usize, bound: &Value) -> bool {
        match bound {
            Value::Null => self.nulls.get(node).is_some_and(|at| *at != ABSENT),
            _ => self.ends.iter().any(|it| it.has_one(node, bound)),
        }
    }
}

/// The best ranks so far. Only the first counts, unless two are wanted.
struct Search<'a> {
    bounds: &'a [Value<'a>],
    wants_two: bool,
    best: [u32; 2],
}

impl RangeIndex {
    /// It sorts the matcher's groups. Each test is `column COMPARISON bound`, and no equality.
    pub fn new(matcher: &mut Matcher, tests: &[(Column, Comparison)], wants_last: bool) -> Self {
        let first = tests.first().filter(|(_, it)| it.is_bound());
        let sorted = first.map(|(column, comparison)| (matcher.sort_by(column), *comparison));
        let (rows, others) = (matcher.rows(), &tests[usize::from(sorted.is_some())..]);
        let test = |(column, it): &(Column, Comparison)| Test::new(column.gather(rows), *it);
        let rank = |at: usize| RangeIndex::rank(rows[at], wants_last);
        RangeIndex {
            sorted,
            others: others.iter().map(test).collect(),
            wants_last,
            ranks: tree_of(rows.len(), rank, u32::min),
        }
    }

    /// Lower for a row that is wanted more. The rank of a rank is its row.
    fn rank(row: u32, wants_last: bool) -> u32 {
        match wants_last && row != ABSENT {
            true => ABSENT - 1 - row,
            false => row,
        }
    }

    /// Of a group's range of the matcher's rows, the first or the last that passes, and if two are
    /// wanted the next; or else [`RowIndex::ABSENT`]. There is a bound for each test.
    pub fn find(&self, group: Range<u32>, bounds: &[Value], wants_two: bool) -> [u32; 2] {
        let (range, bounds) = match (&self.sorted, bounds) {
            (Some((values, it)), [Value::Null, rest @ ..]) if it.accepts(Ordering::Equal) => {
                let nulls = first_not(group.clone(), |at| !values.is_null(at as usize));
                (nulls..group.end, rest)
            }
            (Some((values, it)), [bound, rest @ ..]) => (it.narrow(values, group, bound), rest),
            _ => (group, bounds),
        };
        let mut search = Search {
            bounds,
            wants_two,
            best: [ABSENT; 2],
        };
        // The largest nodes that make up the range, from its end.
        let leaves = self.ranks.len() / 2;
        let (start, mut end) = (leaves + range.start as usize, leaves + range.end as usize);
        while start < end {
            let height = end.trailing_zeros().min((end - start).ilog2());
            end -= 1 << height;
            if self.is_worth(end >> height, &search) {
                self.search(end >> height, &mut search);
            }
        }
        let [first, second] = search.best.map(|it| RangeIndex::rank(it, self.wants_last));
        [first, if wants_two { second } else { ABSENT }]
    }

    #[inline(always)]
    fn is_worth(&self, node: usize, search: &Search) -> bool {
        let mut tests = self.others.iter().zip(search.bounds);
        self.ranks[node] < search.best[usize::from(search.wants_two)]
            && tests.all(|(test, bound)| test.passes_under(node, bound))
    }

    /// Under a node that is worth it.
    fn search(&self, node: usize, search: &mut Search) {
        if node >= self.ranks.len() / 2 || self.others.is_empty() && !search.wants_two {
            let (best, rank) = (search.best[0], self.ranks[node]);
            search.best = [best.min(rank), best.max(rank)];
            return;
        }
        let better = 2 * node + usize::from(self.ranks[2 * node] != self.ranks[node]);
        for half in [better, better ^ 1] {
            if self.is_worth(half, search) {
                self.search(half, search);
            }
        }
    }
}
