//! Finds the pairs of rows that meet a join's conditions, without trying every pair.
//!
//! The [build](super::build) of one side leaves some candidates for each row of the other, and only
//! the conditions that it did not serve are tried on those.

use rowplay_ops::{allow_rows, join::Pairs};
use rowplay_table::{RowIndex, in_batches, try_in_batches};

use super::{
    Executor, Frame,
    build::{BATCH_PAIRS, Build, Candidates, SMALL_GROUP},
    conditions::{Conditions, bounded},
    patterns::Patterns,
};
use crate::{Result, plan::Expr};

/// With so many pairs to try for each row, an `OR` is worth joining an arm at a time, and a
/// `LIKE` worth an index.
const MANY_FOR_A_ROW: u64 = 32;
/// Past this many, a subquery takes its outer rows a part at a time.
const MANY_PAIRS: usize = 2_000_000;

#[derive(Clone, Copy)]
pub struct Wanted {
    /// For each left row.
    pub is_one_enough: bool,
    pub can_be_split: bool,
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
        let is_plain = conditions.is_plain();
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

    pub(super) fn probe(
        &mut self,
        build: &Build,
        sides: [&Frame; 2],
        conditions: &Conditions,
        wanted: Wanted,
    ) -> Result<Pairs> {
        let (own, rows) = (1 - build.side, build.matcher.rows());
        if conditions.is_plain() && build.matcher.groups().len() == rows.len() {
            return self.pairs_by_key(build, sides, conditions);
        }
        let (ranges, rest) = self.ranges(build, sides[own], conditions)?;
        let count = ranges.iter().map(|it| it.len() as u64).sum();
        let many = MANY_FOR_A_ROW * (sides[0].len + sides[1].len) as u64;
        let are_many = count > many;
        // Only the left side's rows can stop at their first match.
        let most_candidates = |own| match wanted.is_one_enough && own == 1 {
            true => many,
            false => count / 2,
        };
        if are_many
            && build.extremes.is_none()
            && let Some(either) = conditions.narrowing(sides[0])
        {
            // An arm may fail on a row that the other conditions would have kept from it.
            let pairs = self.pairs_of_any(sides, conditions, either, wanted);
            if pairs.is_ok() || self.outer.are_too_many {
                return pairs;
            }
        } else if are_many
            && let Some(patterns) = rest.iter().find_map(|it| Patterns::of(it, sides, self))
            && let Some(candidates) = patterns.candidates(most_candidates(patterns.own))
        {
            let all = Vec::from_iter(conditions.all());
            return self.try_candidates(candidates, sides, &all, wanted);
        }
        let second = match &build.extremes {
            Some((extremes, at)) => {
                let bound = bounded(&conditions.bounds[*at], own);
                Some((extremes, self.bound_values(bound, sides[own])?))
            }
            None => None,
        };
        if rest.is_empty() && second.is_none() && !(wanted.is_one_enough && own == 0) {
            self.allow_pairs(count, sides, wanted)?;
            return Ok(Pairs::of_ranges(&ranges, rows, own == 1).in_order(sides[0].len));
        }
        let candidates = Candidates {
            own,
            owners: None,
            ranges,
            rows,
            second,
        };
        self.try_candidates(candidates, sides, &rest, wanted)
    }

    fn try_candidates(
        &mut self,
        Candidates {
            own,
            owners,
            mut ranges,
            rows,
            second,
        }: Candidates,
        sides: [&Frame; 2],
        conditions: &[&Expr],
        wanted: Wanted,
    ) -> Result<Pairs> {
        let owner = |at: usize| owners.as_ref().map_or(at as u32, |all| all[at]);
        let (mut found, mut batch) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
        // Where one match is enough, each row tries ever more of its candidates in each round.
        let stops_early = wanted.is_one_enough && own == 0;
        let mut tries = if stops_early { 1 } else { usize::MAX };
        while ranges.iter().any(|range| !range.is_empty()) {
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
                        batch[own].push(owner(probe));
                        batch[1 - own].push(rows[at as usize]);
                        if batch[0].len() == BATCH_PAIRS {
                            self.try_pairs(&mut batch, &mut found, sides, conditions, wanted)?;
                        }
                    }
                }
                Ok(())
            })?;
            self.try_pairs(&mut batch, &mut found, sides, conditions, wanted)?;
            if stops_early {
                let mut has_match = vec![false; sides[0].len];
                found[0]
                    .iter()
                    .for_each(|left| has_match[*left as usize] = true);
                let settled = (0..ranges.len()).filter(|at| has_match[owner(*at) as usize]);
                settled.for_each(|at| ranges[at] = 0..0);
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
