//! What the operators of a plan read, and what they make.

use std::collections::BTreeSet;

use super::{
    AggregateCall, Attribute, Bound, Expr, Id, JoinKind, Operator, Plan, SortKey, WindowFunction,
};

impl AggregateCall {
    fn exprs(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.args.iter_mut().chain(keys(&mut self.order))
    }
}

fn keys(order: &mut [SortKey]) -> impl Iterator<Item = &mut Expr> {
    order.iter_mut().map(|key| &mut key.expr)
}

impl Operator {
    pub fn for_each_expr(&mut self, take: &mut dyn FnMut(&mut Expr)) {
        let mut all = |exprs: &mut dyn Iterator<Item = &mut Expr>| exprs.for_each(&mut *take);
        match self {
            Operator::Scan(_)
            | Operator::Common(..)
            | Operator::Previous(..)
            | Operator::Named(_)
            | Operator::OuterRows(_) => {}
            Operator::Values(_, rows) | Operator::Union(_, rows) => {
                all(&mut rows.iter_mut().flatten())
            }
            Operator::Filter(exprs) | Operator::Distinct(exprs) => all(&mut exprs.iter_mut()),
            Operator::Compute(columns) => all(&mut columns.iter_mut().map(|it| &mut it.1)),
            Operator::Expand(expansion) => all(&mut expansion.args.iter_mut()),
            Operator::Join(join) => all(&mut join.conditions.iter_mut()),
            Operator::Apply(apply) => all(&mut apply.arguments.iter_mut()),
            Operator::Aggregate(aggregate) => {
                all(&mut aggregate.keys.iter_mut().map(|it| &mut it.1));
                all(&mut aggregate.calls.iter_mut().flat_map(|it| it.1.exprs()));
            }
            Operator::Window(window) => {
                all(&mut window.partition.iter_mut().chain(keys(&mut window.order)));
                for (_, call) in &mut window.calls {
                    all(&mut call.args.iter_mut());
                    if let WindowFunction::Aggregate(aggregate) = &mut call.function {
                        all(&mut aggregate.exprs());
                    }
                    for bound in [&mut call.frame.start, &mut call.frame.end] {
                        if let Bound::Value(value) = bound {
                            all(&mut [value].into_iter());
                        }
                    }
                }
            }
            Operator::Sort(order) => all(&mut keys(order)),
            Operator::Limit(limit) => {
                let numbers = limit.count.iter_mut().chain(&mut limit.offset);
                all(&mut numbers.chain(keys(&mut limit.order)));
            }
            Operator::Intersect(it) => all(&mut it.keys.iter_mut().flat_map(|it| &mut it.0)),
            Operator::Recursion(recursion) => all(&mut recursion.values.iter_mut().flatten()),
            Operator::Hierarchy(tree) => {
                all(&mut tree.start.iter_mut().chain(&mut tree.conditions));
                all(&mut tree.relatives.iter_mut().map(|it| &mut it.2));
            }
        }
    }

    /// The columns that it reads, and the recursion whose rows it does.
    pub fn for_each_read(&mut self, take: &mut dyn FnMut(Id)) {
        match self {
            Operator::Previous(recursion, _) => take(*recursion),
            Operator::Aggregate(aggregate) => aggregate.outer_row.into_iter().for_each(&mut *take),
            Operator::Limit(limit) => limit.outer_row.into_iter().for_each(&mut *take),
            _ => {}
        }
        self.for_each_expr(&mut |expr| expr.for_each_column(&mut *take));
    }

    /// The columns that it makes, and the recursion that it is.
    pub fn for_each_made(&self, take: &mut dyn FnMut(Id)) {
        let mut all = |made: &mut dyn Iterator<Item = &Attribute>| made.for_each(|it| take(it.id));
        match self {
            Operator::Scan(scan) => {
                (scan.columns.iter().map(|it| it.0).chain(scan.row)).for_each(take)
            }
            Operator::Values(columns, _) | Operator::Union(columns, _) => all(&mut columns.iter()),
            Operator::Common(_, columns) => all(&mut columns.iter().map(|it| &it.0)),
            Operator::Previous(_, columns) => all(&mut columns.iter().map(|it| &it.0)),
            Operator::OuterRows(number) => take(number.id),
            Operator::Compute(columns) => all(&mut columns.iter().map(|it| &it.0)),
            Operator::Expand(it) => all(&mut [&it.value, &it.ordinal].into_iter()),
            Operator::Apply(apply) => all(&mut apply.subquery.columns.iter()),
            Operator::Aggregate(aggregate) => {
                all(&mut aggregate
                    .keys
                    .iter()
                    .map(|it| &it.0)
                    .chain(&aggregate.set_number));
                all(&mut aggregate.calls.iter().map(|it| &it.0));
            }
            Operator::Window(window) => all(&mut window.calls.iter().map(|it| &it.0)),
            Operator::Recursion(recursion) => {
                all(&mut recursion.columns.iter());
                take(recursion.id);
            }
            Operator::Hierarchy(it) => {
                all(&mut it.relatives.iter().map(|it| &it.0).chain([&it.level]))
            }
            Operator::Filter(_)
            | Operator::Join(_)
            | Operator::Distinct(_)
            | Operator::Sort(_)
            | Operator::Limit(_)
            | Operator::Named(_)
            | Operator::Intersect(_) => {}
        }
    }

    /// How many of its first inputs have their columns handed on.
    pub fn hands_on(&self) -> usize {
        match self {
            Operator::Join(join) if join.kind != JoinKind::Semi => 2,
            Operator::Aggregate(_) | Operator::Union(..) | Operator::Recursion(_) => 0,
            _ => 1,
        }
    }
}

impl Plan {
    /// The columns that its rows have.
    pub fn columns(&self) -> BTreeSet<Id> {
        let (mut columns, mut rest) = (BTreeSet::new(), vec![self]);
        while let Some(plan) = rest.pop() {
            plan.operator
                .for_each_made(&mut |id| _ = columns.insert(id));
            rest.extend(plan.inputs.iter().take(plan.operator.hands_on()));
            if let Operator::Aggregate(aggregate) = &plan.operator {
                columns.extend(aggregate.outer_row);
            }
        }
        columns
    }

    /// Each operator, after those that read its rows.
    pub fn for_each_operator(&mut self, take: &mut dyn FnMut(&mut Operator)) {
        take(&mut self.operator);
        self.inputs
            .iter_mut()
            .for_each(|it| it.for_each_operator(take));
    }

    /// What it reads but does not make, and so must have from an outer query.
    pub fn free_reads(&mut self) -> BTreeSet<Id> {
        let (mut read, mut made) = (BTreeSet::new(), BTreeSet::new());
        self.for_each_operator(&mut |operator| {
            operator.for_each_read(&mut |id| _ = read.insert(id));
            operator.for_each_made(&mut |id| _ = made.insert(id));
        });
        &read - &made
    }
}
