//! Turns a subquery that is meant for one outer row into one that serves them all at once.
//!
//! The outer rows are joined in at the leaves, and their number then keeps them apart through
//! every operator. A condition on an outer column thus becomes an ordinary join condition.

use std::{collections::BTreeSet, mem};

use rowplay_ops::collation::Collation;

use crate::{
    plan::{Attribute, Expr, Id, JoinKind, Node, Operator, Plan, Relative},
    types::SqlType,
};

pub struct Decorrelation<'a> {
    /// What comes from outside: columns, and recursions that are being rewritten.
    free: BTreeSet<Id>,
    last_id: &'a mut Id,
    /// The outer columns, as they are met.
    arguments: Vec<Expr>,
}

impl<'a> Decorrelation<'a> {
    /// Gives the plan's arguments, and the column that numbers the outer rows.
    pub fn of(plan: &mut Plan, free: BTreeSet<Id>, last_id: &'a mut Id) -> (Vec<Expr>, Id) {
        let mut rewrite = Decorrelation {
            free,
            last_id,
            arguments: Vec::new(),
        };
        let number;
        (*plan, number) = rewrite.numbered(mem::take(plan));
        (rewrite.arguments, number.id)
    }

    fn new_number(&mut self) -> Attribute {
        *self.last_id += 1;
        Attribute {
            id: *self.last_id,
            name: Attribute::OUTER_ROW.into(),
            ty: SqlType::BIGINT,
        }
    }

    fn is_correlated(&self, plan: &mut Plan) -> bool {
        let mut found = false;
        plan.for_each_operator(&mut |it| {
            it.for_each_read(&mut |id| found |= self.free.contains(&id))
        });
        found
    }

    fn rewrite(&mut self, expr: &mut Expr, number: &Attribute) {
        take_arguments(expr, &self.free, &mut self.arguments, &[number.expr()]);
    }

    /// The plan's rows for every outer row, with that row's number.
    fn numbered(&mut self, mut plan: Plan) -> (Plan, Attribute) {
        if !self.is_correlated(&mut plan) {
            let number = self.new_number();
            let outer = Plan::leaf(Operator::OuterRows(number.clone()));
            return match &plan.operator {
                Operator::Values(columns, rows) if columns.is_empty() && rows.len() == 1 => {
                    (outer, number)
                }
                _ => (outer.joined(JoinKind::Inner, plan, Vec::new()), number),
            };
        }
        let (mut operator, mut inputs) = (plan.operator, plan.inputs);
        match &mut operator {
            Operator::Join(_) => return self.join(operator, inputs),
            Operator::Values(columns, rows) => {
                inputs = vec![Plan::one_row(); rows.len()];
                operator = Operator::Union(mem::take(columns), mem::take(rows));
            }
            Operator::Recursion(recursion) => _ = self.free.insert(recursion.id),
            _ => {}
        }
        let (inputs, numbers): (Vec<_>, Vec<_>) =
            inputs.into_iter().map(|it| self.numbered(it)).unzip();
        let own = self.new_number();
        let mut extend = |columns: &mut Vec<Attribute>, values: &mut [Vec<Expr>]| {
            for (values, number) in values.iter_mut().zip(&numbers) {
                values.iter_mut().for_each(|it| self.rewrite(it, number));
                values.insert(0, number.expr());
            }
            columns.insert(0, own.clone());
        };
        match &mut operator {
            Operator::Union(columns, values) => extend(columns, values),
            Operator::Recursion(recursion) => extend(&mut recursion.columns, &mut recursion.values),
            Operator::Previous(_, columns) => {
                columns.iter_mut().for_each(|(_, at)| *at += 1);
                columns.push((own.clone(), 0));
            }
            Operator::Intersect(intersect) => {
                let sides = [0, 1].map(|side| numbers[side].expr());
                intersect.keys.push((sides, Collation::EXACT));
                return (Plan::new(operator, inputs), numbers[0].clone());
            }
            _ => {
                operator.for_each_expr(&mut |expr| self.rewrite(expr, &numbers[0]));
                keep_apart(&mut operator, &numbers[0], own);
                return (Plan::new(operator, inputs), numbers[0].clone());
            }
        }
        (Plan::new(operator, inputs), own)
    }

    fn join(&mut self, mut operator: Operator, mut inputs: Vec<Plan>) -> (Plan, Attribute) {
        let Operator::Join(join) = &mut operator else {
            return (Plan::new(operator, inputs), self.new_number());
        };
        let [left, right] = [0, 1].map(|side| self.is_correlated(&mut inputs[side]));
        let sides = match join.kind {
            JoinKind::Inner if right && !left => 1..2,
            JoinKind::Full => 0..2,
            _ => 0..1 + usize::from(right),
        };
        let mut numbers = Vec::new();
        for input in &mut inputs[sides] {
            let number;
            (*input, number) = self.numbered(mem::take(input));
            numbers.push(number);
        }
        join.conditions
            .iter_mut()
            .for_each(|it| self.rewrite(it, &numbers[0]));
        if let [left, right] = &numbers[..] {
            join.conditions.push(Expr::equal(left.expr(), right.expr()));
        }
        let is_full = join.kind == JoinKind::Full;
        let plan = Plan::new(operator, inputs);
        if !is_full {
            return (plan, numbers.remove(0));
        }
        let (own, both) = (self.new_number(), numbers.iter().map(Attribute::expr));
        let either = Expr::new(Node::Coalesce, both.collect(), own.ty);
        (plan.computing(vec![(own.clone(), either)]), own)
    }
}

/// Has an expression read the `free` columns as arguments, which it adds to those that are known.
pub fn take_arguments(
    expr: &mut Expr,
    free: &BTreeSet<Id>,
    arguments: &mut Vec<Expr>,
    row: &[Expr],
) {
    expr.replace(&mut |part| {
        let Node::Column(column) = &part.node else {
            return None;
        };
        free.get(&column.id)?;
        let known = arguments.iter().position(|known| known == part);
        let at = known.unwrap_or_else(|| {
            arguments.push(part.clone());
            arguments.len() - 1
        });
        let outer = Node::Outer(at, column.name.clone());
        Some(Expr::new(outer, row.to_vec(), part.ty))
    });
}

/// Keeps an operator that looks at several rows from mixing those of different outer rows.
fn keep_apart(operator: &mut Operator, number: &Attribute, spare: Attribute) {
    match operator {
        Operator::Aggregate(aggregate) => aggregate.outer_row = Some(number.id),
        Operator::Limit(limit) => limit.outer_row = Some(number.id),
        Operator::Window(window) => window.partition.insert(0, number.expr()),
        Operator::Distinct(keys) => keys.insert(0, number.expr()),
        Operator::Hierarchy(tree) => {
            tree.conditions
                .push(Expr::equal(spare.expr(), number.expr()));
            tree.relatives
                .push((spare, Relative::Parent, number.expr()));
        }
        _ => {}
    }
}
