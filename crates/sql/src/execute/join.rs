//! Runs the two sides of a join, and makes rows of the pairs that match.

use rowplay_engine::Origin;
use rowplay_ops::{allow_rows, join::Pairs};
use rowplay_table::RowIndex;

use super::{
    Executor, Frame, Made, address, build::Build, conditions::Conditions, pairs::Wanted, picked,
    seek::Wish,
};
use crate::{
    Result,
    optimize::rejects_nulls,
    plan::{Expr, Join, JoinKind, Node, Plan},
};

impl Executor<'_> {
    pub(super) fn join(&mut self, plan: &Plan, join: &Join, wishes: &[Wish]) -> Result<Made> {
        let (sides, pairs) = match [0, 1].map(|side| plan.inputs[side].varies) {
            [a, b] if a != b && self.joins.contains_key(&address(plan)) => {
                self.pair_again(plan, join, usize::from(a))?
            }
            _ => {
                let sides = self.sides(plan, join, wishes)?;
                let conditions = Conditions::of(&join.conditions, &sides[0]);
                let mut wanted = self.wanted(plan, join);
                wanted.is_one_enough |=
                    self.traces.is_none() && drops_matches(join, &sides[1], wishes);
                let pairs = self.pairs(sides.each_ref(), &conditions, wanted)?;
                (sides, pairs)
            }
        };
        if plan.varies {
            self.joins.entry(address(plan)).or_default();
        }
        joined(sides, pairs, join.kind)
    }

    /// The first side's keys may spare the second a scan.
    pub(super) fn sides(
        &mut self,
        plan: &Plan,
        join: &Join,
        wishes: &[Wish],
    ) -> Result<[Frame; 2]> {
        let own = |side: usize| match (join.kind, side) {
            (JoinKind::Inner, _) | (JoinKind::Left | JoinKind::Semi, 0) => wishes.to_vec(),
            _ => Vec::new(),
        };
        let start = usize::from(join.starts_right);
        let first = self.run_for(&plan.inputs[start], &own(start))?;
        let mut wishes = own(1 - start);
        if join.kind != JoinKind::Full {
            let keys = Conditions::of(&join.conditions, &first).keys.into_iter();
            let keys = keys
                .filter_map(|key| Some((key.sides[1].column()?, key.test.collation, key.sides[0])));
            wishes.insert(0, Wish::Matching(&first, keys.collect()));
        }
        let second = self.run_for(&plan.inputs[1 - start], &wishes)?;
        Ok(if start == 0 {
            [first, second]
        } else {
            [second, first]
        })
    }

    /// The `fixed` side is the same each time, as in the rounds of a recursion.
    fn pair_again(
        &mut self,
        plan: &Plan,
        join: &Join,
        fixed: usize,
    ) -> Result<([Frame; 2], Pairs)> {
        let build: Option<Build> = self.joins.get_mut(&address(plan)).and_then(Option::take);
        let rows = match &build {
            Some(build) => build.rows.clone(),
            None => self.run(&plan.inputs[fixed])?,
        };
        let mut sides = [self.run(&plan.inputs[1 - fixed])?, rows.clone()];
        sides.rotate_left(1 - fixed);
        let conditions = Conditions::of(&join.conditions, &sides[0]);
        let build = build.map_or_else(|| self.build(&rows, fixed, &conditions), Ok)?;
        let wanted = self.wanted(plan, join);
        let pairs = match conditions.alternatives() {
            Some(_) => self.pairs(sides.each_ref(), &conditions, wanted),
            None => self.probe(&build, sides.each_ref(), &conditions, wanted),
        };
        self.joins.insert(address(plan), Some(build));
        Ok((sides, pairs?))
    }

    pub(super) fn wanted(&self, plan: &Plan, join: &Join) -> Wanted {
        Wanted {
            is_one_enough: join.kind == JoinKind::Semi,
            can_be_split: plan.varies && self.outer.len > 1,
        }
    }
}

/// Whether only rows without a match are wished for, as in `LEFT JOIN b ... WHERE b.id IS NULL`.
fn drops_matches(join: &Join, right: &Frame, wishes: &[Wish]) -> bool {
    let is_set_in_a_match = |id| {
        let Ok(column) = right.column(id) else {
            return false;
        };
        join.conditions
            .iter()
            .any(|it| rejects_nulls(it, &|other| other == id))
            || column.array().is_some_and(|it| !it.has_nulls())
    };
    let drops =
        |it: &Expr| it.node == Node::IsNull && it.args[0].column().is_some_and(is_set_in_a_match);
    join.kind == JoinKind::Left
        && wishes
            .iter()
            .any(|wish| matches!(wish, Wish::Passing(all) if all.iter().any(drops)))
}

pub fn joined([left, right]: [Frame; 2], mut pairs: Pairs, kind: JoinKind) -> Result<Made> {
    if kind == JoinKind::Semi {
        pairs.left.dedup();
        return Ok(picked(left, pairs.left, Vec::new()));
    } else if kind != JoinKind::Inner {
        pairs = pairs.keeping_left(left.len);
    }
    if kind == JoinKind::Full {
        pairs.keep_right(right.len);
    }
    allow_rows(pairs.left.len() as u64)?;
    let [lefts, rights] = [pairs.left, pairs.right].map(RowIndex::from);
    let frame = left.take(&lefts).with(right.take(&rights).columns);
    Ok((
        frame,
        vec![
            (left, Origin::Picked(lefts)),
            (right, Origin::Picked(rights)),
        ],
    ))
}
