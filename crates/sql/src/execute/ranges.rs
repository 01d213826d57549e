//! Subqueries in which each outer row matches a range of the inner rows, as in a running total or
//! a search for the latest earlier row. The pairs, which may be quadratic, are never made.

use std::{array, ops::Range};

use rowplay_ops::{allow_rows, fold::Sets, groups, order};
use rowplay_table::RowIndex;

use super::{Executor, Frame, conditions::Conditions, pairs::Build};
use crate::{
    Result,
    plan::{Expr, Id, JoinKind, Limit, Operator, Plan},
};

/// For fewer outer rows, the pairs cost less than sorting.
const FEW_OUTER_ROWS: usize = 100;
/// The most rows that a limit can keep of each range.
const MOST_FIRSTS: usize = 10;

pub struct OuterRanges {
    pub inner: Frame,
    build: Build,
    /// In an order in which they move forward. `None` where they are just the inner rows' groups.
    ranges: Option<Vec<Range<u32>>>,
    /// For each outer row, which is its range.
    pub places: RowIndex,
}

impl OuterRanges {
    /// Of each inner row. No range reaches beyond one.
    pub fn groups(&self) -> &[u32] {
        &self.build.matcher.groups().of_row
    }

    pub fn sets(&self) -> Sets<'_> {
        match &self.ranges {
            Some(ranges) => Sets::Ranges(self.build.matcher.rows(), ranges),
            None => Sets::Groups(self.groups(), self.build.matcher.groups().len() + 1),
        }
    }
}

impl Executor<'_> {
    /// `None` unless the plan is such a join, and `values` are all of the inner rows.
    pub(super) fn outer_ranges<'e>(
        &mut self,
        plan: &Plan,
        outer_row: Id,
        mut values: impl Iterator<Item = &'e Expr>,
        suits: impl Fn(&Conditions) -> bool,
    ) -> Result<Option<OuterRanges>> {
        let Operator::Join(join) = &plan.operator else {
            return Ok(None);
        };
        let outer = self.outer.numbered(outer_row);
        let conditions = Conditions::of(&join.conditions, &outer);
        let is_it = join.kind == JoinKind::Inner
            && matches!(plan.inputs[0].operator, Operator::OuterRows(_))
            && conditions.can_be_ranges()
            && suits(&conditions)
            && !values.any(|value| value.reads(|id| id == outer_row));
        if !is_it || self.traces_apply || outer.len < FEW_OUTER_ROWS {
            return Ok(None);
        }
        let [outer, inner] = self.sides(plan, join, &[])?;
        let build = self.build_sorted(&inner, 1, &conditions, 0)?;
        if conditions.bounds.is_empty() {
            // A group that no outer row asks for must not be worked out, since it might overflow.
            let (found, len) = (
                self.groups_in(&build, &outer, &conditions)?,
                build.matcher.groups().len(),
            );
            let places = RowIndex::from_iter(found.iter().map(|group| (len as u32).min(*group)));
            let mut are_asked = vec![false; len + 1];
            places
                .as_slice()
                .iter()
                .for_each(|group| are_asked[*group as usize] = true);
            if !are_asked[..len].contains(&false) {
                return Ok(Some(OuterRanges {
                    inner,
                    build,
                    ranges: None,
                    places,
                }));
            }
        }
        let (ranges, _) = self.ranges(&build, &outer, &conditions)?;
        let mut order = outer.all();
        order.sort_unstable_by_key(|at| (ranges[*at as usize].start, ranges[*at as usize].end));
        Ok(Some(OuterRanges {
            inner,
            build,
            ranges: Some(
                order
                    .iter()
                    .map(|at| ranges[*at as usize].clone())
                    .collect(),
            ),
            places: groups::scatter(outer.len, order.into_iter().zip(0..)),
        }))
    }

    /// For `TOP n`: the first rows of each range are those whose places in the order are least.
    pub(super) fn first_of_ranges(&mut self, input: &Plan, limit: &Limit) -> Result<Option<Frame>> {
        let count = limit
            .plain_count()
            .filter(|it| (1..=MOST_FIRSTS).contains(it));
        let Some((outer_row, count)) = limit.outer_row.zip(count) else {
            return Ok(None);
        };
        let suits = |it: &Conditions| count == 1 || !it.bounds.is_empty();
        let Some(ranges) = self.outer_ranges(
            input,
            outer_row,
            limit.order.iter().map(|it| &it.expr),
            suits,
        )?
        else {
            return Ok(None);
        };
        let sorted = order::sorted(
            ranges.inner.len,
            &self.criteria(&limit.order, &ranges.inner)?,
        );
        let places = groups::scatter(sorted.len(), sorted.iter().copied().zip(0..));
        let (least, stride) = match count {
            1 => (least::<1>(ranges.sets(), places.as_slice()), 1),
            _ => (
                least::<MOST_FIRSTS>(ranges.sets(), places.as_slice()),
                MOST_FIRSTS,
            ),
        };
        let (mut outer, mut inner) = (Vec::new(), Vec::new());
        for (row, range) in (0..).zip(ranges.places.as_slice()) {
            let own = &least[*range as usize * stride..][..count];
            inner.extend(
                own.iter()
                    .map_while(|place| sorted.get(*place as usize).copied()),
            );
            outer.resize(inner.len(), row);
        }
        allow_rows(inner.len() as u64)?;
        let outer = self.outer.numbered(outer_row).take(&outer.into());
        Ok(Some(outer.with(ranges.inner.take(&inner.into()).columns)))
    }
}

/// For each set in turn, the `N` least of its rows' places, filled up with [`RowIndex::ABSENT`].
fn least<const N: usize>(sets: Sets, places: &[u32]) -> Vec<u32> {
    let of_row = |row: usize| {
        array::from_fn(|at| {
            if at == 0 {
                places[row]
            } else {
                RowIndex::ABSENT
            }
        })
    };
    let merged = |a: [u32; N], b: [u32; N]| {
        let mut of_a = 0;
        array::from_fn(|at| {
            let (a, b) = (a[of_a], b[at - of_a]);
            of_a += usize::from(a < b);
            a.min(b)
        })
    };
    sets.fold([RowIndex::ABSENT; N], of_row, merged)
        .into_flattened()
}
