//! The rows of one side that each row of the other matches, as ranges. The pairs, which may be
//! quadratic, are never made.

use std::ops::Range;

use rowplay_ops::fold::Sets;

use super::{Executor, Frame, build::Build, conditions::Conditions};
use crate::{Result, plan::Expr};

#[derive(Default)]
pub struct Matches {
    pub rows: Vec<u32>,
    /// Of those, in an order in which they move forward.
    pub ranges: Vec<Range<u32>>,
    /// For each range, the row that matches it.
    pub owners: Vec<u32>,
}

impl Matches {
    /// For each of `len` owners, its matches.
    pub fn sets(&self, len: usize) -> Sets<'_> {
        Sets::Unions {
            rows: &self.rows,
            ranges: &self.ranges,
            owners: &self.owners,
            len,
        }
    }

    /// How many pairs they stand for.
    pub fn count(&self) -> u64 {
        self.ranges.iter().map(|it| it.len() as u64).sum()
    }

    /// Adds each owner's range of these rows.
    pub fn add(&mut self, rows: &[u32], ranges: &[Range<u32>]) {
        let shift = self.rows.len() as u32;
        let filled = ranges.iter().zip(0..).filter(|it| !it.0.is_empty());
        let mut order = Vec::from_iter(filled.map(|(it, owner)| ((it.start, it.end), owner)));
        order.sort_unstable_by_key(|((start, end), _)| (u64::from(*start) << 32) + u64::from(*end));
        let shifted = |((start, end), _): &((u32, u32), u32)| start + shift..end + shift;
        self.ranges.extend(order.iter().map(shifted));
        self.owners.extend(order.iter().map(|it| it.1));
        self.rows.extend(rows);
    }
}

impl Executor<'_> {
    /// On this side, by the alternatives of [`as_ranges`](super::conditions::as_ranges), with the
    /// build for the last of them. `None` where the pairs have to be tried after all.
    pub(super) fn matches(
        &mut self,
        sides: [&Frame; 2],
        side: usize,
        alternatives: &[Vec<Expr>],
    ) -> Result<Option<(Matches, Build)>> {
        let (mut matches, mut last) = (Matches::default(), None);
        for conditions in alternatives {
            let conditions = Conditions::of(conditions, sides[0]);
            let build = self.build_sorted(sides[side], side, &conditions, 0)?;
            let (ranges, rest) = self.ranges(&build, sides[1 - side], &conditions)?;
            if !rest.is_empty() {
                return Ok(None);
            }
            matches.add(build.matcher.rows(), &ranges);
            last = Some(build);
        }
        Ok(last.map(|build| (matches, build)))
    }
}
