//! Finds the pairs of rows that meet a join's conditions, without trying every pair.
//!
//! One side is grouped by what must be equal, and sorted by what must lie within bounds. Only the
//! other conditions are tried on the pairs that are left.

use std::ops::Range;

use rowplay_ops::{
    allow_rows,
    join::Pairs,
    matcher::{Extremes, Matcher},
};
use rowplay_table::{Array, Column, RowIndex, in_batches, try_in_batches};

use super::{
    Executor, Frame,
    conditions::{Conditions, Term, bounds_the_same},
};
use crate::{Result, plan::Expr};

/// Groups up to this size are not worth sorting.
const SMALL_GROUP: usize = 16;
/// How many pairs are tried at a time.
const BATCH_PAIRS: usize = 8192;
/// With so many pairs to try for each row, an `OR` is worth joining an arm at a time.
const MANY_FOR_A_ROW: u64 = 32;
/// Past this many, a subquery takes its outer rows a part at a time.
const MANY_PAIRS: usize = 2_000_000;

#[derive(Clone, Copy)]
pub struct Wanted {
    /// For each left row.
    pub is_one_enough: bool,
    pub can_be_split: bool,
}

/// One side, made ready for the other's rows.
pub struct Build {
    side: usize,
    pub matcher: Matcher,
    /// The values that it is sorted by, and which of the bounds are on those.
    sorted: Option<(Array, Vec<usize>)>,
    /// For one more of the bounds.
    extremes: Option<(Extremes, usize)>,
}

impl Executor<'_> {
    /// In the order of the left rows, and then of the right.
    pub(super) fn pairs(
        &mut self,
        sides: [&Frame; 2],
        conditions: &Conditions,
        wanted: Wanted,
    ) -> Result<Pairs> {
        if sides.iter().any(|side| side.len == 0) {
            return Ok(Pairs::default());
        } else if let Some(either) = conditions
            .alternatives()
            .filter(|_| sides.iter().all(|it| it.len > SMALL_GROUP))
        {
            return self.pairs_of_any(sides, conditions, either, wanted);
        }
        let is_plain = conditions.bounds.is_empty() && conditions.rest.is_empty();
        let bounded = [0, 1].map(|side| conditions.most_bounded(side).map(|it| it.1));
        let side = match () {
            _ if wanted.is_one_enough && (!is_plain || conditions.keys.is_empty()) => 1,
            _ if conditions.keys.is_empty() && bounded[0] != bounded[1] => {
                usize::from(bounded[1] > bounded[0])
            }
            _ => usize::from(2 * sides[0].len > sides[1].len),
        };
        let build = self.build(sides[side], side, conditions)?;
        self.probe(&build, sides, conditions, wanted)
    }

    fn pairs_of_any(
        &mut self,
        sides: [&Frame; 2],
        conditions: &Conditions,
        either: &Expr,
        wanted: Wanted,
    ) -> Result<Pairs> {
        let mut all = Pairs::default();
        for arm in &either.args {
            let others = conditions.all().filter(|it| !std::ptr::eq(*it, either));
            let (mut terms, mut rows) = (
                Vec::from_iter(arm.conjuncts().iter().chain(others)),
                Vec::new(),
            );
            for side in sides {
                let own = Vec::from_iter(terms.extract_if(.., |it| !it.reads(|id| !side.has(id))));
                rows.push(RowIndex::from(self.select(own, side)?));
            }
            let [left, right] = [0, 1].map(|side| sides[side].take(&rows[side]));
            let pairs = self.pairs([&left, &right], &Conditions::of(terms, &left), wanted)?;
            all.left
                .extend(pairs.left.iter().map(|at| rows[0].as_slice()[*at as usize]));
            all.right.extend(
                pairs
                    .right
                    .iter()
                    .map(|at| rows[1].as_slice()[*at as usize]),
            );
            self.allow_pairs(all.left.len() as u64, sides, wanted)?;
        }
        Ok(all.in_order(sides[0].len).without_repeats())
    }

    fn bound_values(&mut self, term: &Term, side: usize, rows: &Frame) -> Result<Column> {
        let values = self.column(term.sides[side], rows)?;
        Ok(term
            .test
            .collation
            .sort_keys(&values, term.sides[side].ty.base)?)
    }

    pub(super) fn build(
        &mut self,
        rows: &Frame,
        side: usize,
        conditions: &Conditions,
    ) -> Result<Build> {
        self.build_sorted(rows, side, conditions, SMALL_GROUP)
    }

    /// It is sorted for the bounds if any group has more rows than `unsorted`.
    pub(super) fn build_sorted(
        &mut self,
        rows: &Frame,
        side: usize,
        conditions: &Conditions,
        unsorted: usize,
    ) -> Result<Build> {
        let keys = conditions
            .keys
            .iter()
            .map(|key| self.keys(key.sides[side], rows, key.test.collation));
        let mut matcher = Matcher::new(keys.collect::<Result<_>>()?, rows.len);
        let (mut sorted, mut extremes) = (None, None);
        let bounds = &conditions.bounds;
        if let Some((best, _)) = conditions
            .most_bounded(side)
            .filter(|_| matcher.largest_group() > unsorted)
        {
            let (served, others): (Vec<_>, Vec<_>) = (0..bounds.len())
                .partition(|at| bounds_the_same(&bounds[*at], &bounds[best], side));
            sorted = Some((
                matcher.sort_by(&self.bound_values(&bounds[best], side, rows)?),
                served,
            ));
            if let Some(&other) = others.first() {
                let values = self
                    .bound_values(&bounds[other], side, rows)?
                    .gather(matcher.rows());
                extremes = Some((
                    Extremes::new(values, bounds[other].from(side).test.comparison),
                    other,
                ));
            }
        }
        Ok(Build {
            side,
            matcher,
            sorted,
            extremes,
        })
    }

    /// For each row of the other side, the group that has its key, or [`RowIndex::ABSENT`].
    pub(super) fn groups_in(
        &mut self,
        build: &Build,
        rows: &Frame,
        conditions: &Conditions,
    ) -> Result<Vec<u32>> {
        let keys = conditions
            .keys
            .iter()
            .map(|key| self.keys(key.sides[1 - build.side], rows, key.test.collation));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let mut groups = build.matcher.groups().find_each(&keys, rows.len);
        for (column, _) in keys
            .iter()
            .zip(&conditions.keys)
            .filter(|(_, key)| !key.test.nulls_match)
        {
            let values = column.to_array()?;
            if values.has_nulls() {
                (0..rows.len)
                    .filter(|row| values.is_null(*row))
                    .for_each(|row| groups[row] = RowIndex::ABSENT);
            }
        }
        Ok(groups)
    }

    /// For each row of the other side, the range of its matches, and what else they must meet.
    pub(super) fn ranges<'e>(
        &mut self,
        build: &Build,
        rows: &Frame,
        conditions: &Conditions<'e>,
    ) -> Result<(Vec<Range<u32>>, Vec<&'e Expr>)> {
        let (side, groups) = (1 - build.side, self.groups_in(build, rows, conditions)?);
        let mut ranges = build.matcher.ranges_of(&groups);
        let mut rest = Vec::new();
        for (at, term) in conditions.bounds.iter().enumerate() {
            match (&build.sorted, &build.extremes) {
                (Some((sorted, served)), _) if served.contains(&at) => {
                    let (bounds, comparison) = (
                        self.bound_values(term, side, rows)?,
                        term.from(build.side).test.comparison,
                    );
                    in_batches(rows.len, |batch| {
                        for row in batch {
                            ranges[row] =
                                comparison.narrow(sorted, ranges[row].clone(), &bounds.scan(row));
                        }
                    });
                }
                (_, Some((_, served))) if *served == at => {}
                _ => rest.push(term.whole),
            }
        }
        rest.extend(&conditions.rest);
        Ok((ranges, rest))
    }

    pub(super) fn probe(
        &mut self,
        build: &Build,
        sides: [&Frame; 2],
        conditions: &Conditions,
        wanted: Wanted,
    ) -> Result<Pairs> {
        let (own, rows) = (1 - build.side, build.matcher.rows());
        let is_plain = conditions.bounds.is_empty() && conditions.rest.is_empty();
        if is_plain && build.matcher.groups().len() == rows.len() {
            return self.pairs_by_key(build, sides, conditions);
        }
        let (mut ranges, rest) = self.ranges(build, sides[own], conditions)?;
        let count = ranges.iter().map(|it| it.len() as u64).sum();
        if build.extremes.is_none()
            && count > MANY_FOR_A_ROW * (sides[0].len + sides[1].len) as u64
            && let Some(either) = conditions.narrowing(sides[0])
        {
            // An arm may fail on a row that the other conditions would have kept from it.
            let pairs = self.pairs_of_any(sides, conditions, either, wanted);
            if pairs.is_ok() || self.outer.are_too_many {
                return pairs;
            }
        }
        let second = match &build.extremes {
            Some((extremes, at)) => Some((
                extremes,
                self.bound_values(&conditions.bounds[*at], own, sides[own])?,
            )),
            None => None,
        };
        let stops_early = wanted.is_one_enough && own == 0;
        if rest.is_empty() && second.is_none() && !stops_early {
            self.allow_pairs(count, sides, wanted)?;
            return Ok(Pairs::of_ranges(&ranges, rows, own == 1).in_order(sides[0].len));
        }
        let (mut found, mut batch) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
        // Where one match is enough, each row tries ever more of its candidates in each round.
        let mut tries = if stops_early { 1 } else { usize::MAX };
        while ranges.iter().any(|range| !range.is_empty()) {
            let settled = found[0].len();
            try_in_batches(ranges.len(), &mut |probes| -> Result<()> {
                for probe in probes {
                    for _ in 0..tries {
                        let range = &mut ranges[probe];
                        if let Some((extremes, bounds)) = &second {
                            range.start = extremes
                                .first(range.clone(), &bounds.scan(probe))
                                .unwrap_or(range.end);
                        }
                        let Some(at) = range.next() else { break };
                        batch[own].push(probe as u32);
                        batch[1 - own].push(rows[at as usize]);
                        if batch[0].len() == BATCH_PAIRS {
                            self.try_pairs(&mut batch, &mut found, sides, &rest, wanted)?;
                        }
                    }
                }
                Ok(())
            })?;
            self.try_pairs(&mut batch, &mut found, sides, &rest, wanted)?;
            if stops_early {
                found[0][settled..]
                    .iter()
                    .for_each(|left| ranges[*left as usize] = 0..0);
            }
            tries = tries.saturating_mul(4);
        }
        let [left, right] = found;
        Ok(Pairs { left, right }.in_order(sides[0].len))
    }

    /// Where each row that was built on has a key of its own, and so its group's number.
    fn pairs_by_key(
        &mut self,
        build: &Build,
        sides: [&Frame; 2],
        conditions: &Conditions,
    ) -> Result<Pairs> {
        let mut found = self.groups_in(build, sides[1 - build.side], conditions)?;
        let (mut own, mut end) = (vec![0; found.len()], 0);
        in_batches(found.len(), |batch| {
            let (own, found, mut next) = (&mut own[..], &mut found[..], end);
            // Without a branch, which could not be predicted.
            for row in batch {
                let other = found[row];
                (own[next], found[next]) = (row as u32, other);
                next += usize::from(other != RowIndex::ABSENT);
            }
            end = next;
        });
        own.truncate(end);
        found.truncate(end);
        Ok(match build.side {
            0 => Pairs {
                left: found,
                right: own,
            }
            .in_order(sides[0].len),
            _ => Pairs {
                left: own,
                right: found,
            },
        })
    }

    /// Moves the pairs that meet the conditions from `batch` to `found`.
    fn try_pairs(
        &mut self,
        batch: &mut [Vec<u32>; 2],
        found: &mut [Vec<u32>; 2],
        sides: [&Frame; 2],
        conditions: &[&Expr],
        wanted: Wanted,
    ) -> Result<()> {
        self.session.spend(batch[0].len())?;
        if conditions.is_empty() {
            (0..2).for_each(|side| found[side].append(&mut batch[side]));
        } else {
            let rows = std::mem::take(batch).map(RowIndex::from);
            let both = sides[0]
                .take(&rows[0])
                .with(sides[1].take(&rows[1]).columns);
            let kept = self.select(conditions.iter().copied(), &both)?;
            for (found, rows) in found.iter_mut().zip(rows) {
                found.extend(kept.iter().map(|at| rows.as_slice()[*at as usize]));
            }
        }
        self.allow_pairs(found[0].len() as u64, sides, wanted)
    }

    fn allow_pairs(&mut self, count: u64, sides: [&Frame; 2], wanted: Wanted) -> Result<()> {
        if wanted.can_be_split && count > (MANY_PAIRS + 2 * (sides[0].len + sides[1].len)) as u64 {
            self.outer.are_too_many = true;
            return Err("a join in a subquery gives too many rows".into());
        }
        Ok(allow_rows(count).map(drop)?)
    }
}
