//! Subqueries in which each outer row matches a range of the inner rows, as in a running total or
//! a search for the latest earlier row.

use std::array;

use rowplay_ops::{
    allow_rows,
    fold::Sets,
    groups,
    matcher::{Comparison, Matcher},
    order,
};
use rowplay_table::{Column, RowIndex};

use super::{
    Executor, Frame,
    build::Build,
    conditions::{Conditions, as_ranges},
    matches::Matches,
};
use crate::{
    Result,
    plan::{Attribute, Expr, Id, JoinKind, Limit, Operator, Plan, Subquery, Test},
};

/// For fewer rows, the pairs cost less than sorting.
pub const FEW_OUTER_ROWS: usize = 100;
/// The most rows that a limit can keep of each range.
const MOST_FIRSTS: usize = 10;

pub struct OuterRanges {
    build: Build,
    /// `None` where they are just the inner rows' groups.
    matches: Option<Matches>,
    /// For each outer row, which is its set.
    pub places: RowIndex,
}

impl OuterRanges {
    pub fn inner(&self) -> &Frame {
        &self.build.rows
    }

    /// Of each inner row. No range reaches beyond one, unless there are alternatives.
    pub fn groups(&self) -> &[u32] {
        &self.build.matcher.groups().of_row
    }

    pub fn sets(&self) -> Sets<'_> {
        match &self.matches {
            Some(matches) => matches.sets(self.places.len()),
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
        let is_it = join.kind == JoinKind::Inner
            && matches!(plan.inputs[0].operator, Operator::OuterRows(_))
            && !values.any(|value| value.reads(|id| id == outer_row));
        if !is_it || self.traces_apply || self.outer.len < FEW_OUTER_ROWS {
            return Ok(None);
        }
        let outer = self.outer.numbered(outer_row);
        let conditions = Conditions::of(&join.conditions, &outer);
        let alternatives = as_ranges(&join.conditions, &outer, 1);
        let Some(alternatives) = alternatives.filter(|_| suits(&conditions)) else {
            return Ok(None);
        };
        let [outer, inner] = self.sides(plan, join, &[])?;
        let each_its_own = |(matches, build)| OuterRanges {
            build,
            matches: Some(matches),
            places: outer.all().into(),
        };
        if !conditions.is_plain() {
            return Ok(self
                .matches([&outer, &inner], 1, &alternatives)?
                .map(each_its_own));
        }
        let build = self.build(&inner, 1, &conditions)?;
        let found = self.groups_in(&build, &outer, &conditions)?;
        let len = build.matcher.groups().len();
        let places = RowIndex::from_iter(found.iter().map(|group| (len as u32).min(*group)));
        let mut are_asked = vec![false; len + 1];
        places
            .as_slice()
            .iter()
            .for_each(|group| are_asked[*group as usize] = true);
        // A group that no outer row asks for must not be worked out, since it might overflow.
        if are_asked[..len].contains(&false) {
            let mut matches = Matches::default();
            matches.add(build.matcher.rows(), &build.matcher.ranges_of(&found));
            return Ok(Some(each_its_own((matches, build))));
        }
        let matches = None;
        Ok(Some(OuterRanges {
            build,
            matches,
            places,
        }))
    }

    /// For `ANY` and `IN`: a few of each outer row's values that give the same answer as all of them
    /// do, and the outer row of each.
    pub(super) fn witnesses(
        &mut self,
        subquery: &Subquery,
        test: Test,
        operands: &Column,
    ) -> Result<Option<(Column, Vec<u32>)>> {
        let (plan, computed) = beneath_values(subquery);
        let exprs = || computed.iter().map(|it| &it.1);
        let Some(outer_row) = subquery
            .outer_row
            .filter(|_| !exprs().any(Expr::is_volatile))
        else {
            return Ok(None);
        };
        let Some(ranges) = self.outer_ranges(plan, outer_row, exprs(), |it| !it.is_plain())? else {
            return Ok(None);
        };
        let mut inner = ranges.inner().clone();
        for (column, expr) in computed {
            let values = self.column(expr, &inner)?;
            inner.columns.push((column.id, values));
        }
        let (values, sets) = (inner.column(subquery.columns[0].id)?, ranges.sets());
        let keys = test.collation.sort_keys(values, values.ty())?;
        let keys = keys.to_array()?;
        let beats = |by: Comparison, a, b| by.holds(&keys.get(a), &keys.get(b));
        let is_there = |row| !keys.is_null(row);
        let mut found = Vec::new();
        for rows in [
            sets.best_rows(is_there, |a, b| beats(Comparison::Less, a, b)),
            sets.best_rows(is_there, |a, b| beats(Comparison::Greater, a, b)),
            sets.best_rows(|row| !is_there(row), |_, _| false),
        ] {
            found.extend(
                rows.into_iter()
                    .zip(0..)
                    .filter(|it| it.0 != RowIndex::ABSENT),
            );
        }
        if let (Comparison::Equal, Some(matches)) = (test.comparison, &ranges.matches) {
            let [listed, wanted] = [&values.gather(&matches.rows).into(), operands]
                .map(|it: &Column| test.collation.keys(it, it.ty()));
            let by_value = Matcher::new(vec![listed?], matches.rows.len());
            let equals = by_value.ranges(&[wanted?], operands.len());
            for (range, owner) in matches.ranges.iter().zip(&matches.owners) {
                let own = &equals[*owner as usize];
                let places = &by_value.rows()[own.start as usize..own.end as usize];
                let first = places.get(places.partition_point(|at| *at < range.start));
                let within = first.filter(|at| range.contains(at));
                found.extend(within.map(|at| (matches.rows[*at as usize], *owner)));
            }
        }
        let (rows, owners): (Vec<_>, _) = found.into_iter().unzip();
        Ok(Some((values.take(&rows.into()), owners)))
    }

    /// For `TOP n`: the first rows of each range are those whose places in the order are least.
    pub(super) fn first_of_ranges(&mut self, input: &Plan, limit: &Limit) -> Result<Option<Frame>> {
        let count = limit
            .plain_count()
            .filter(|it| (1..=MOST_FIRSTS).contains(it));
        let Some((outer_row, count)) = limit.outer_row.zip(count) else {
            return Ok(None);
        };
        let suits = |it: &Conditions| count == 1 || !it.is_plain();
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
            ranges.inner().len,
            &self.criteria(&limit.order, ranges.inner())?,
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
        Ok(Some(outer.with(ranges.inner().take(&inner.into()).columns)))
    }
}

/// The plan that a subquery's one column is computed from, and how. What only sorts the values, or
/// drops those that repeat, is passed over.
fn beneath_values(subquery: &Subquery) -> (&Plan, Vec<&(Attribute, Expr)>) {
    let (mut plan, mut computed) = (&subquery.plan, Vec::new());
    let mut value = subquery.columns[0].expr();
    loop {
        match &plan.operator {
            Operator::Compute(columns) => {
                let source = columns.iter().find(|it| Some(it.0.id) == value.column());
                value = source.map_or(value, |it| it.1.clone());
                computed.splice(..0, columns);
            }
            Operator::Distinct(keys) if keys.contains(&value) => {}
            Operator::Sort(_) => {}
            _ => return (plan, computed),
        }
        plan = &plan.inputs[0];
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
