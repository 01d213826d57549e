//! Recursive tables of `WITH`, and `CONNECT BY`.

use std::{iter, mem, rc::Rc};

use rowplay_engine::Origin;
use rowplay_expr::kernels::text;
use rowplay_ops::{allow_rows, groups::Members};
use rowplay_table::{ArrayBuilder, Column, RowIndex, Type, Value};

use super::{
    Executor, Frame, Made, Trace, conditions::Conditions, frame::numbers, pairs::Wanted, picked,
};
use crate::{
    Result, collation,
    plan::{Attribute, Hierarchy, Id, Limit, Operator, Plan, Recursion, Relative},
    store::{Cells, Rows, detached},
};

const ABSENT: u32 = RowIndex::ABSENT;

impl Executor<'_> {
    pub(super) fn previous(&self, recursion: Id, columns: &[(Attribute, usize)]) -> Made {
        let rows = self.frames.get(&recursion).cloned().unwrap_or_default();
        let own = columns
            .iter()
            .map(|(own, at)| (own.id, rows.columns[*at].1.clone()));
        let (frame, all) = (
            Frame::new(rows.len, own.collect()),
            Origin::Stacked(0..rows.len),
        );
        (frame, vec![(rows, all)])
    }

    pub(super) fn recursion(&mut self, inputs: &[Plan], recursion: &Recursion) -> Result<Made> {
        let key = recursion
            .columns
            .iter()
            .map(|it| collation::of(it.ty, self.dialect));
        let key = Vec::from_iter(key.enumerate());
        let (mut all, mut sources) = (Rows::default(), Vec::new());
        for side in iter::once(0).chain(iter::repeat(1)) {
            let (input, start) = (self.run(&inputs[side])?, all.end());
            let cells = recursion.values[side]
                .iter()
                .map(|it| self.cells(it, &input));
            let cells = cells.collect::<Result<Vec<_>>>()?;
            let mut kept = Vec::new();
            if !recursion.is_distinct {
                all.insert(&cells, input.len)?;
                kept = input.all();
            }
            for row in (0..input.len).filter(|_| recursion.is_distinct) {
                let values = Vec::from_iter(cells.iter().map(|it| it.get(row)));
                if all.find_one(&key, &values)?.is_none() {
                    all.insert(&Vec::from_iter(values.into_iter().map(Cells::Same)), 1)?;
                    kept.push(row as u32);
                }
            }
            let new = Vec::from_iter(start as u32..all.end() as u32);
            let columns = (0..key.len()).map(|at| Ok((0, detached(all.column(at).gather(&new))?)));
            let mut round = Frame::new(new.len(), columns.collect::<Result<_>>()?);
            if self.traces.is_some() {
                let operator = Operator::Recursion(recursion.clone().into());
                let own = vec![(input, Origin::Picked(kept.into()))];
                self.record(&mut round, Trace::NO_PLAN, &operator, own)?;
                sources.push((round.clone(), Origin::Stacked(start..all.end())));
            }
            let is_reached =
                |(id, most): &mut (Id, usize)| *id == recursion.id && all.end() >= *most;
            if new.is_empty() || self.cutoff.take_if(is_reached).is_some() {
                break;
            }
            self.frames.insert(recursion.id, round);
        }
        let columns = recursion
            .columns
            .iter()
            .enumerate()
            .map(|(at, it)| (it.id, all.column(at)));
        Ok((Frame::new(all.end(), columns.collect()), sources))
    }

    /// Runs a limit's input. A recursion there may have no end but the limit, so it is tried for
    /// ever more rows until there are enough.
    pub(super) fn run_enough(&mut self, input: &Plan, limit: &Limit) -> Result<Frame> {
        let (Some(wanted), Some((table, recursion))) = (limit.rows_needed(), only_recursion(input))
        else {
            return self.run(input);
        };
        let mut most = wanted.max(1);
        loop {
            let (outer, earlier) = (self.cutoff.replace((recursion, most)), self.trace_count());
            let rows = self.run(input);
            let is_whole = mem::replace(&mut self.cutoff, outer).is_some();
            self.frames.remove(&table);
            if is_whole || rows.as_ref().map_or(true, |rows| rows.len >= wanted) {
                return rows;
            }
            self.give_up_traces(earlier);
            most = most.saturating_add(most);
        }
    }

    pub(super) fn hierarchy(&mut self, input: Frame, hierarchy: &Hierarchy) -> Result<Made> {
        let values = hierarchy
            .relatives
            .iter()
            .map(|(_, _, expr)| self.column(expr, &input));
        let values = values.collect::<Result<Vec<_>>>()?;
        let tree = self.grow(&input, hierarchy, &values)?;
        // Children follow their parent, and the roots are the children of a node past the last.
        let len = tree.rows.len();
        let parents = Vec::from_iter(tree.parents.iter().map(|it| (*it).min(len as u32)));
        let children = Members::of_groups(&parents, len + 1);
        let (mut order, mut rest) = (Vec::with_capacity(len), vec![len as u32]);
        while let Some(node) = rest.pop() {
            order.extend(Some(node as usize).filter(|node| *node < len));
            rest.extend(children.of(node as usize).iter().rev());
        }
        let row_of = |node: u32| tree.rows.get(node as usize).copied().unwrap_or(ABSENT);
        let mut columns = vec![(
            hierarchy.level.id,
            numbers(order.iter().map(|node| tree.levels[*node])),
        )];
        for ((column, relative, _), values) in hierarchy.relatives.iter().zip(&values) {
            let values = match relative {
                Relative::Parent => values.take(
                    &order
                        .iter()
                        .map(|node| row_of(tree.parents[*node]))
                        .collect(),
                ),
                Relative::Root => {
                    let roots = order.iter().scan(ABSENT, |root, node| {
                        *root = if tree.levels[*node] == 1 {
                            tree.rows[*node]
                        } else {
                            *root
                        };
                        Some(*root)
                    });
                    values.take(&roots.collect())
                }
                Relative::IsLeaf => numbers(
                    order
                        .iter()
                        .map(|node| children.of(*node).is_empty().into()),
                ),
                Relative::Path => paths(
                    order
                        .iter()
                        .map(|node| (tree.levels[*node], values.scan(tree.rows[*node] as usize))),
                )?,
            };
            columns.push((column.id, values));
        }
        let rows = RowIndex::from_iter(order.iter().map(|node| tree.rows[*node]));
        Ok(picked(input, rows, columns))
    }

    /// A level at a time. `values` has those of the relatives, for each input row.
    fn grow(&mut self, input: &Frame, hierarchy: &Hierarchy, values: &[Column]) -> Result<Tree> {
        let relatives = hierarchy.relatives.iter().zip(values);
        let priors = Vec::from_iter(relatives.filter(|((column, ..), _)| {
            hierarchy
                .conditions
                .iter()
                .any(|it| it.reads(|id| id == column.id))
        }));
        // A random prior is the usual way to let a row be its own child.
        let can_loop =
            !priors.is_empty() && !priors.iter().any(|((_, _, expr), _)| expr.is_volatile());
        let prior_rows = Frame::new(
            input.len,
            priors
                .iter()
                .map(|((it, ..), values)| (it.id, (*values).clone()))
                .collect(),
        );
        let level_of = |level, len| [(hierarchy.level.id, numbers(vec![level; len]))];
        let conditions = Conditions::of(
            &hierarchy.conditions,
            &prior_rows.clone().with(level_of(1, 0)),
        );
        let build = self.build(input, 1, &conditions)?;
        let rows = self.select(
            &hierarchy.start,
            &input.clone().with(level_of(1, input.len)),
        )?;
        let mut tree = Tree {
            parents: vec![ABSENT; rows.len()],
            levels: vec![1; rows.len()],
            rows,
        };
        let (mut is_seen, mut start) = (vec![false; input.len], 0);
        tree.rows
            .iter()
            .for_each(|row| is_seen[*row as usize] = true);
        for level in 2.. {
            let last = RowIndex::from(tree.rows[start..].to_vec());
            if last.is_empty() {
                break;
            }
            let parents = prior_rows.take(&last).with(level_of(level, last.len()));
            let wanted = Wanted {
                is_one_enough: false,
                can_be_split: false,
            };
            let pairs = self.probe(&build, [&parents, input], &conditions, wanted)?;
            allow_rows((tree.rows.len() + pairs.left.len()) as u64)?;
            self.session.spend(16)?;
            for (parent, row) in pairs
                .left
                .into_iter()
                .map(|it| it + start as u32)
                .zip(pairs.right)
            {
                if std::mem::replace(&mut is_seen[row as usize], true)
                    && can_loop
                    && tree.has_above(parent, row)
                {
                    if hierarchy.skips_cycles {
                        continue;
                    }
                    return Err(
                        "CONNECT BY has met a loop in the rows; add NOCYCLE to stop at it".into(),
                    );
                }
                tree.rows.push(row);
                tree.parents.push(parent);
                tree.levels.push(level);
            }
            start += last.len();
        }
        Ok(tree)
    }
}

/// The table of `WITH` and its recursion, if the plan reads that row by row, and nothing else does.
fn only_recursion(plan: &Plan) -> Option<(Id, Id)> {
    fn source(plan: &Plan) -> &Operator {
        match plan.operator {
            Operator::Filter(_) | Operator::Compute(_) => source(&plan.inputs[0]),
            _ => &plan.operator,
        }
    }
    match source(plan) {
        Operator::Common(table, _) if Rc::strong_count(table) == 1 => {
            match source(&table.plan.borrow()) {
                Operator::Recursion(recursion) => Some((table.id, recursion.id)),
                _ => None,
            }
        }
        _ => None,
    }
}

/// For each node, its input row, its parent and its level.
struct Tree {
    rows: Vec<u32>,
    parents: Vec<u32>,
    levels: Vec<u32>,
}

impl Tree {
    /// Whether this node or one above it is of this row.
    fn has_above(&self, node: u32, row: u32) -> bool {
        let parent = |node: &u32| Some(self.parents[*node as usize]).filter(|it| *it != ABSENT);
        iter::successors(Some(node), parent).any(|node| self.rows[node as usize] == row)
    }
}

/// Of the levels and texts of nodes, each of which follows its parent or its sibling's descendants.
fn paths<'v>(nodes: impl Iterator<Item = (u32, Value<'v>)>) -> Result<Column> {
    let (mut paths, mut path, mut ends) = (ArrayBuilder::new(Type::TEXT), String::new(), vec![0]);
    for (level, text) in nodes {
        ends.truncate(level as usize);
        path.truncate(ends[ends.len() - 1]);
        path.extend(text.as_text());
        text::check_length(path.len())?;
        ends.push(path.len());
        paths.push(Value::text(&*path))?;
    }
    Ok(paths.finish().into())
}
