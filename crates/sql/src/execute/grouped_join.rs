//! `GROUP BY` over a join on bounds, as in a running total by a join of a table with itself. One
//! side gives the groups, and the other's ranges are aggregated without making the pairs.

use rowplay_ops::{collation::Collation, fold::Sets};
use rowplay_table::{Array, MAX_ROWS, RowIndex, Type, Values};

use super::{
    Executor, Frame,
    conditions::{Conditions, as_ranges},
    frame::numbers,
    join::joined,
    ranges::FEW_OUTER_ROWS,
};
use crate::{
    Result, collation,
    plan::{Aggregate, AggregateCall, Aggregator::*, Join, JoinKind, Operator, Plan},
};

const ABSENT: u32 = RowIndex::ABSENT;

pub enum Joined {
    Aggregated(Frame),
    /// The rows of the join, which are yet to be grouped.
    Paired(Frame),
}

/// What an aggregate is worked out from.
#[derive(PartialEq)]
enum Source {
    /// The rows that give the groups, however many matches each has.
    Owners,
    /// The same, each as many times as it has matches.
    Counts,
    Matches,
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
                let sides = sides.each_ref();
                if let Some(frame) =
                    self.quickly(|it| it.aggregate_matches(sides, own, join, aggregate))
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
        let (owners, others) = (sides[own], sides[1 - own]);
        let conditions = Conditions::of(&join.conditions, sides[0]);
        let source = |(_, call): &(_, _)| self.source_of(call, sides, own, &conditions);
        let sources: Option<Vec<_>> = aggregate.calls.iter().map(source).collect();
        let has_keys = aggregate.keys.iter().all(|(_, key)| owners.gives(key));
        let Some(sources) = sources.filter(|_| has_keys) else {
            return Ok(None);
        };
        let Some(alternatives) = as_ranges(&join.conditions, sides[0], 1 - own) else {
            return Ok(None);
        };
        let Some((mut matches, build)) = self.matches(sides, 1 - own, &alternatives)? else {
            return Ok(None);
        };
        // A trace makes the pairs, and must come to the same result wherever it can make them.
        let shows_order = |(_, call): &(_, AggregateCall)| self.shows_order(call);
        if aggregate.calls.iter().any(shows_order) && matches.count() <= MAX_ROWS as u64 {
            return Ok(None);
        }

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
        let calls = || aggregate.calls.iter().zip(&sources);
        let is_distinct = |((_, call), source): (&(_, AggregateCall), _)| {
            call.is_distinct && source == &Source::Matches
        };
        if frame.len < owners.len && calls().any(is_distinct) {
            return Ok(None);
        }
        let counts = if sources.contains(&Source::Counts) {
            matches
                .sets(group_of.len())
                .fold(0, |_| 1_i64, |a, b| a + b)
        } else {
            Vec::new()
        };
        matches
            .owners
            .iter_mut()
            .for_each(|it| *it = group_of[*it as usize]);
        let (of_owners, of_matches) = (Sets::Groups(&groups, frame.len), matches.sets(frame.len));
        for ((column, call), source) in calls() {
            let values = match source {
                Source::Owners => self.aggregate_call(call, column.ty, &owners, of_owners)?,
                Source::Matches => {
                    // The row that stands for no match is in a group of its own.
                    let of_row = build.matcher.groups().of_row.iter().copied();
                    let keys = || numbers(of_row.chain([ABSENT]).take(others.len));
                    let keys = Vec::from_iter(call.is_distinct.then(keys));
                    self.aggregate_within(call, column.ty, &others, of_matches, keys)?
                }
                Source::Counts => {
                    let values = self.column(&call.args[0], &owners)?;
                    let count = |row| {
                        i64::from(!values.scan(row).is_null())
                            * counts[kept.as_slice()[row] as usize]
                    };
                    Array::from_values(Values::Integer(of_owners.fold(0, count, |a, b| a + b)))
                        .into()
                }
            };
            frame.columns.push((column.id, values));
        }
        Ok(Some(frame))
    }

    /// `None` if it needs the pairs.
    fn source_of(
        &self,
        call: &AggregateCall,
        sides: [&Frame; 2],
        own: usize,
        conditions: &Conditions,
    ) -> Option<Source> {
        let value = &call.args[0];
        let sorted = (value, collation::of(value.ty, self.dialect));
        match call.aggregator {
            Min | Max | Any if sides[own].gives(value) => Some(Source::Owners),
            it if it == Any || it.needs_order() => None,
            // A range that is cut only by a value has all the rows with that value, or none.
            _ if call.is_distinct && !conditions.bounds_only(1 - own, sorted) => None,
            _ if sides[1 - own].gives(value) => Some(Source::Matches),
            Count if !call.is_distinct && sides[own].gives(value) => Some(Source::Counts),
            _ => None,
        }
    }

    /// Whether its result may depend on the order of its values: by rounding, or as one of two
    /// that are equal but look different.
    fn shows_order(&self, call: &AggregateCall) -> bool {
        let ty = call.args[0].ty;
        match call.aggregator {
            Count => false,
            Min | Max => {
                let has_own_places = matches!(ty.base, Type::Decimal(_)) && ty.scale().is_none();
                has_own_places || collation::of(ty, self.dialect) != Collation::EXACT
            }
            Sum | Average => ty.base == Type::Float,
            _ => call.aggregator != Any,
        }
    }
}
