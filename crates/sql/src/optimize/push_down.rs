//! Moves each condition as near to the tables as it can go, where it may become a join's.

use std::mem;

use rowplay_ops::collation::Collation;

use super::Optimizer;
use crate::{
    collation,
    plan::{Attribute, Expr, Id, JoinKind, Node, Operator, Plan},
};

impl Optimizer<'_> {
    /// The plan's rows that meet the conditions.
    pub(super) fn push_down(&mut self, plan: Plan, mut conditions: Vec<Expr>) -> Plan {
        let (mut operator, mut inputs) = (plan.operator, plan.inputs);
        let mut below = vec![Vec::new(); inputs.len()];
        match &mut operator {
            Operator::Filter(own) => {
                // A condition may guard those that were written after it.
                let mut all = mem::take(own);
                all.append(&mut conditions);
                let volatile = Vec::from_iter(all.extract_if(.., |it| it.is_volatile()));
                return self.push_down(inputs.remove(0), all).filtered(volatile);
            }
            Operator::Join(join) if join.kind == JoinKind::Inner => {
                return self.order_joins(Plan::new(operator, inputs), conditions);
            }
            Operator::Join(join) if join.kind == JoinKind::Left => {
                let [left, right] = [0, 1].map(|side| inputs[side].columns());
                if conditions
                    .iter()
                    .any(|it| rejects_nulls(it, &|id| right.contains(&id)))
                {
                    join.kind = JoinKind::Inner;
                    return self.push_down(Plan::new(operator, inputs), conditions);
                }
                let is_of_right =
                    |it: &mut Expr| !it.reads(|id| left.contains(&id)) && !it.is_volatile();
                below[0]
                    .extend(conditions.extract_if(.., |it| !it.reads(|id| right.contains(&id))));
                below[1].extend(join.conditions.extract_if(.., is_of_right));
            }
            Operator::Compute(columns) if !columns.iter().any(|it| it.1.is_volatile()) => {
                below[0] = substituted(&mut conditions, columns, |_| true);
            }
            Operator::Aggregate(aggregate)
                if aggregate.sets.len() == 1 && !aggregate.keys.is_empty() =>
            {
                let keys = Vec::from_iter(
                    aggregate
                        .keys
                        .iter()
                        .filter(|it| self.is_exact(&it.1))
                        .cloned(),
                );
                below[0] =
                    substituted(&mut conditions, &keys, |id| Some(id) == aggregate.outer_row);
            }
            Operator::Window(window) => {
                let is_key = |id| {
                    window
                        .partition
                        .iter()
                        .any(|it| it.column() == Some(id) && self.is_exact(it))
                };
                below[0] = substituted(&mut conditions, &[], is_key);
            }
            Operator::Union(columns, values) if !conditions.iter().any(Expr::has_subquery) => {
                for (below, values) in below.iter_mut().zip(values) {
                    let columns = Vec::from_iter(columns.iter().cloned().zip(values.clone()));
                    *below = conditions.clone();
                    below.iter_mut().for_each(|it| substitute(it, &columns));
                }
                conditions.clear();
            }
            Operator::Expand(_) | Operator::Apply(_) | Operator::Sort(_) => {
                let columns = inputs[0].columns();
                below[0] = substituted(&mut conditions, &[], |id| columns.contains(&id));
            }
            Operator::Limit(_) if let Operator::Compute(columns) = &inputs[0].operator => {
                // Only the rows that are kept need what the order does not.
                let mut is_needed = false;
                operator
                    .for_each_read(&mut |id| is_needed |= columns.iter().any(|it| it.0.id == id));
                if !is_needed {
                    let compute = inputs.remove(0);
                    let limited = self.push_down(Plan::new(operator, compute.inputs), Vec::new());
                    return limited.then(compute.operator).filtered(conditions);
                }
            }
            _ => {}
        }
        let inputs = inputs
            .into_iter()
            .zip(below)
            .map(|(input, below)| self.push_down(input, below));
        let mut plan = Plan::new(operator, inputs.collect());
        self.choose_start(&mut plan);
        plan.filtered(conditions)
    }

    /// Whether only keys that are the same share a group.
    fn is_exact(&self, key: &Expr) -> bool {
        collation::of(key.ty, self.dialect) == Collation::EXACT
    }
}

/// Takes out the conditions that can be tested before `columns` are computed. They may read other
/// columns where those `are_there`.
fn substituted(
    conditions: &mut Vec<Expr>,
    columns: &[(Attribute, Expr)],
    are_there: impl Fn(Id) -> bool,
) -> Vec<Expr> {
    // What takes work is not worked out twice.
    let is_dear = |id| match columns.iter().find(|it| it.0.id == id) {
        Some((_, expr)) => expr.extent.size > 3 || expr.has_subquery(),
        None => !are_there(id),
    };
    let mut movable = Vec::from_iter(conditions.extract_if(.., |it| !it.reads(is_dear)));
    movable.iter_mut().for_each(|it| substitute(it, columns));
    movable
}

fn substitute(condition: &mut Expr, columns: &[(Attribute, Expr)]) {
    condition.replace(&mut |part| {
        let id = part.column()?;
        Some(columns.iter().find(|it| it.0.id == id)?.1.clone())
    });
}

/// Whether the condition cannot hold where the marked columns are all NULL.
pub fn rejects_nulls(condition: &Expr, is_marked: &dyn Fn(Id) -> bool) -> bool {
    let is_column = |it: &Expr| it.column().is_some_and(is_marked);
    match &condition.node {
        Node::Compare(test) => !test.nulls_match && condition.args.iter().any(is_column),
        _ => false,
    }
}
