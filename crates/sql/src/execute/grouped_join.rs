//! `GROUP BY` over a join on bounds, as in a running total by a join of a table with itself. One
//! side gives the groups, and the other's ranges are aggregated without making the pairs.

use rowplay_ops::fold::Sets;
use rowplay_table::RowIndex;

use super::{
    Executor, Frame,
    conditions::{Conditions, as_ranges},
    join::joined,
    ranges::FEW_OUTER_ROWS,
};
use crate::{
    Result,
    plan::{Aggregate, AggregateCall, Aggregator, Join, JoinKind, Operator, Plan},
};

const ABSENT: u32 = RowIndex::ABSENT;

pub enum Joined {
    Aggregated(Frame),
    /// The rows of the join, which are yet to be.
    Paired(Frame),
}

impl Executor<'_> {
    /// `None` if it has not run the plan.
    pub(super) fn aggregate_join(
        &mut self,
        plan: &Plan,
        aggregate: &Aggregate,
    ) -> Result<Option<Joined>> {
        let Operator::Join(join) = &plan.operator else {
            return Ok(None);
        };
        let owners = match join.kind {
            _ if plan.varies || self.traces.is_some() || aggregate.sets.len() > 1 => {
                return Ok(None);
            }
            JoinKind::Inner => 0..2,
            JoinKind::Left => 0..1,
            _ => return Ok(None),
        };
        let sides = self.sides(plan, join, &[])?;
        let conditions = Conditions::of(&join.conditions, &sides[0]);
        if !conditions.is_plain() && sides.iter().all(|it| it.len >= FEW_OUTER_ROWS) {
            for own in owners {
                // A value may fail on a row that has no match, and so is not asked for.
                if let Ok(Some(frame)) =
                    self.aggregate_matches(sides.each_ref(), own, join, aggregate)
                {
                    return Ok(Some(Joined::Aggregated(frame)));
                }
            }
        }
        let pairs = self.pairs(sides.each_ref(), &conditions, self.wanted(plan, join))?;
        Ok(Some(Joined::Paired(joined(sides, pairs, join.kind)?.0)))
    }

    /// `None` unless the keys are all of the side `own`.
    fn aggregate_matches(
        &mut self,
        sides: [&Frame; 2],
        own: usize,
        join: &Join,
        aggregate: &Aggregate,
    ) -> Result<Option<Frame>> {
        use Aggregator::*;
        let (owners, others) = (sides[own], sides[1 - own]);
        // These do not depend on how many matches a row has.
        let is_of_owners = |call: &AggregateCall| {
            matches!(call.aggregator, Min | Max | Any) && owners.gives(&call.args[0])
        };
        let is_of_others = |call: &AggregateCall| {
            let has_order = call.aggregator == Any || call.args.len() > 1;
            !has_order && !call.is_distinct && others.gives(&call.args[0])
        };
        let suits = aggregate.keys.iter().all(|(_, key)| owners.gives(key))
            && aggregate
                .calls
                .iter()
                .all(|(_, it)| is_of_owners(it) || is_of_others(it));
        let alternatives = as_ranges(&join.conditions, sides[0], 1 - own).filter(|_| suits);
        let found = alternatives.map(|it| self.matches(sides, 1 - own, &it));
        let Some((mut matches, _)) = found.transpose()?.flatten() else {
            return Ok(None);
        };

        let firsts = matches
            .sets(owners.len)
            .fold(ABSENT, |row| row as u32, u32::min);
        let (mut kept, mut others) = (owners.all(), others.clone());
        if join.kind == JoinKind::Left {
            let unmatched = Vec::from_iter(firsts.iter().map(|it| 0..u32::from(*it == ABSENT)));
            matches.add(&[others.len as u32], &unmatched);
            others = others.take(&(0..others.len as u32).chain([ABSENT]).collect());
        } else {
            kept.retain(|row| firsts[*row as usize] != ABSENT);
        }
        // Groups stand as the pairs would, which is in the left side's order.
        if own == 1 {
            kept.sort_by_key(|row| firsts[*row as usize]);
        }
        let (kept, mut group_of) = (RowIndex::from(kept), vec![0; owners.len]);
        let owners = owners.take(&kept);

        let keys = aggregate
            .keys
            .iter()
            .map(|(_, key)| self.column(key, &owners));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let (mut frame, mut groups) = self.grouping(&owners, aggregate, &keys, 0)?;
        groups.resize(owners.len, 0);
        for (row, group) in kept.as_slice().iter().zip(&groups) {
            group_of[*row as usize] = *group;
        }
        matches
            .owners
            .iter_mut()
            .for_each(|it| *it = group_of[*it as usize]);
        for (column, call) in &aggregate.calls {
            let (rows, sets) = match is_of_owners(call) {
                true => (&owners, Sets::Groups(&groups, frame.len)),
                false => (&others, matches.sets(frame.len)),
            };
            let values = self.aggregate_call(call, column.ty, rows, sets)?;
            frame.columns.push((column.id, values));
        }
        Ok(Some(frame))
    }
}
