//! Makes one side of a join ready for the other: grouped by what must be equal, and sorted by what
//! must lie within bounds. The matches of a row are then within a range of it.

use std::ops::Range;

use rowplay_ops::matcher::{Extremes, Matcher, without_nulls};
use rowplay_table::{Array, Column, RowIndex};

use super::{
    Executor, Frame,
    band::Band,
    conditions::{Bounded, Conditions, bounded},
};
use crate::{Result, plan::Expr};

/// Groups up to this size are not worth sorting.
pub const SMALL_GROUP: usize = 16;
/// How many pairs are tried at a time.
pub const BATCH_PAIRS: usize = 8192;

pub struct Build {
    pub side: usize,
    pub rows: Frame,
    pub matcher: Matcher,
    /// The values that it is sorted by, which are the conditions' most bounded.
    sorted: Option<Array>,
    /// For one more of the bounds.
    pub extremes: Option<(Extremes, usize)>,
}

/// Ranges of one side's rows, each to be tried with a row of the other.
pub struct Candidates<'a> {
    /// That other side.
    pub own: usize,
    /// Its row for each range, unless each row has one range.
    pub owners: Option<Vec<u32>>,
    pub ranges: Vec<Range<u32>>,
    pub rows: &'a [u32],
    /// A bound that spares a look at some of them, with its value for each range.
    pub second: Option<(&'a Extremes, Column)>,
}

impl Executor<'_> {
    pub(super) fn bound_values(
        &mut self,
        (value, collation): Bounded,
        rows: &Frame,
    ) -> Result<Column> {
        Ok(collation.sort_keys(&self.column(value, rows)?, value.ty.base)?)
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
        let (bounds, best) = (&conditions.bounds, conditions.most_bounded(side));
        if let Some((best, _)) = best.filter(|_| matcher.largest_group() > unsorted) {
            match self.bound_values(best, rows) {
                Ok(values) => sorted = Some(matcher.sort_by(&values)),
                // An earlier condition may keep a band from the rows that it fails on.
                Err(_) if conditions.bands[side].iter().any(|it| it.value == best.0) => {}
                Err(error) => return Err(error),
            }
            if let Some(other) = bounds.iter().position(|it| bounded(it, side) != best) {
                let values = self.bound_values(bounded(&bounds[other], side), rows)?;
                let comparison = bounds[other].from(side).test.comparison;
                extremes = Some((
                    Extremes::new(values.gather(matcher.rows()), comparison),
                    other,
                ));
            }
        }
        Ok(Build {
            side,
            rows: rows.clone(),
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
        let (mut ranges, mut rest) = (build.matcher.ranges_of(&groups), Vec::new());
        let best = conditions.most_bounded(build.side).map(|it| it.0);
        for (at, term) in conditions.bounds.iter().enumerate() {
            match (&build.sorted, &build.extremes) {
                (Some(sorted), _) if Some(bounded(term, build.side)) == best => {
                    let bounds = self.bound_values(bounded(term, side), rows)?;
                    let comparison = term.from(build.side).test.comparison;
                    comparison.narrow_each(sorted, &mut ranges, &*bounds.to_array()?);
                }
                (_, Some((_, served))) if *served == at => {}
                _ => rest.push(term.whole),
            }
        }
        rest.extend(&conditions.rest);
        // These may fail on a row, or on a pair, that the other conditions would have kept from them.
        let filters = &conditions.filters[side];
        if !filters.is_empty()
            && let Ok(passed) = self.select(filters.iter().copied(), rows)
        {
            let mut kept = vec![0..0; rows.len];
            passed
                .iter()
                .for_each(|row| kept[*row as usize] = ranges[*row as usize].clone());
            ranges = kept;
            rest.retain(|it| !filters.iter().any(|filter| std::ptr::eq(*it, *filter)));
        }
        for band in &conditions.bands[build.side] {
            if let Some(sorted) = &build.sorted
                && best.is_some_and(|it| it.0 == band.value)
                && self
                    .narrow(band, (build, sorted), rows, &mut ranges)
                    .is_ok()
                && band.is_exact()
            {
                rest.retain(|it| !std::ptr::eq(*it, band.term.whole));
            }
        }
        Ok((ranges, rest))
    }

    /// Cuts each row's range down to what lies within the band, by halving all of a batch together.
    fn narrow(
        &mut self,
        band: &Band,
        (build, sorted): (&Build, &Array),
        rows: &Frame,
        ranges: &mut [Range<u32>],
    ) -> Result<()> {
        for range in &mut *ranges {
            *range = without_nulls(sorted, range.clone());
        }
        let middle = |range: &Range<u32>| range.start.midpoint(range.end);
        for (edge, is_low) in band.edges() {
            for (first, ranges) in (0..)
                .step_by(BATCH_PAIRS)
                .zip(ranges.chunks_mut(BATCH_PAIRS))
            {
                let (mut unsure, mut open) = (ranges.to_vec(), Vec::from_iter(0..ranges.len()));
                loop {
                    open.retain(|at| !unsure[*at].is_empty());
                    if open.is_empty() {
                        break;
                    }
                    let own = open.iter().map(|at| (first + at) as u32);
                    let other = |at: &usize| build.matcher.rows()[middle(&unsure[*at]) as usize];
                    let others = build.rows.take(&open.iter().map(other).collect());
                    let pairs = rows.take(&own.collect()).with(others.columns);
                    let truths = self.vector(&edge, &pairs, &pairs.all())?;
                    for (at, holds) in open.iter().zip(truths.is(true, pairs.len)) {
                        let (tried, range) = (middle(&unsure[*at]), &mut unsure[*at]);
                        match holds == is_low {
                            true => range.start = tried + 1,
                            false => range.end = tried,
                        }
                    }
                }
                for (range, found) in ranges.iter_mut().zip(unsure) {
                    match is_low {
                        true => range.end = found.start,
                        false => range.start = found.start,
                    }
                }
            }
        }
        Ok(())
    }
}
